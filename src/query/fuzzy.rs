//! Letters in order, within a short span. Without the span, a long line matches almost anything.

use std::ops::Range;

use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;

/// A match spans at most this many bytes for each byte typed.
const STRETCH: usize = 3;
/// From common to rare in apiserver logs; anything else is rarer still.
const BY_FREQUENCY: &[u8] = b" etaisro0cn1:.-/ld2p\"u3m4569f78bgvhkywxqjz";

#[derive(Clone, Debug)]
pub struct Fuzzy {
    letters: String,
    ignores_case: bool,
    /// The index of the rarest letter, which is the one searched for.
    anchor: usize,
}

impl Fuzzy {
    pub fn new(letters: &str) -> Option<Self> {
        let rarity = |byte: u8| BY_FREQUENCY.iter().position(|&common| common == byte).unwrap_or(usize::MAX);
        let (anchor, _) = letters.bytes().enumerate().max_by_key(|&(_, byte)| rarity(byte))?;
        Some(Self { letters: letters.to_owned(), ignores_case: !letters.contains(char::is_uppercase), anchor })
    }

    /// The shortest match around the first anchor that has one. No match crosses a line.
    pub fn find(&self, text: &[u8]) -> Option<Range<usize>> {
        let (before, rest) = self.letters.as_bytes().split_at(self.anchor);
        let (&anchor, after) = rest.split_first()?;
        let other_case = if self.ignores_case { anchor.to_ascii_uppercase() } else { anchor };
        let room = self.letters.len() * STRETCH - 1;
        memchr::memchr2_iter(anchor, other_case, text).find_map(|at| {
            let ahead = self.reach(after.iter(), text[at + 1..].iter().take(room - before.len()))?;
            let behind = self.reach(before.iter().rev(), text[..at].iter().rev().take(room - ahead))?;
            Some(at - behind..at + 1 + ahead)
        })
    }

    /// How many bytes of `text` it takes to meet all the letters.
    #[inline]
    fn reach<'a>(
        &self,
        mut letters: impl Iterator<Item = &'a u8>,
        text: impl Iterator<Item = &'a u8>,
    ) -> Option<usize> {
        let Some(mut wanted) = letters.next() else { return Some(0) };
        for (passed, &byte) in text.enumerate() {
            if *wanted == if self.ignores_case { byte.to_ascii_lowercase() } else { byte } {
                let Some(next) = letters.next() else { return Some(passed + 1) };
                wanted = next;
            } else if byte == b'\n' {
                return None;
            }
        }
        None
    }

    pub fn highlights(&self, text: &str) -> Vec<Range<usize>> {
        let Some((start, span)) = self.find(text.as_bytes()).and_then(|span| Some((span.start, text.get(span)?)))
        else {
            return Vec::new();
        };
        let (_, chosen) = SkimMatcherV2::default().smart_case().fuzzy_indices(span, &self.letters).unwrap_or_default();
        let letters = span.char_indices().enumerate().filter(|(index, _)| chosen.contains(index));
        letters.map(|(_, (at, letter))| start + at..start + at + letter.len_utf8()).collect()
    }
}
