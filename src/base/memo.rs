//! Remembers what was worked out from a text, since logs say the same things again and again.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, Hasher};

use foldhash::fast::RandomState;

/// Stands for all the inputs of one result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoKey(u64);

/// Takes a key as its own hash, since it already is one.
#[derive(Default)]
struct KeyHasher(u64);

impl Hasher for KeyHasher {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.first_chunk().copied().map_or(0, u64::from_ne_bytes);
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0
    }
}

/// Results by a hash of their inputs. It forgets them all when it is full.
pub struct Memo<V> {
    /// Seeded anew for each run, so that no log can be written to make two inputs collide.
    hasher: RandomState,
    results: HashMap<MemoKey, V, BuildHasherDefault<KeyHasher>>,
    capacity: usize,
}

impl<V> Memo<V> {
    pub fn new(capacity: usize) -> Self {
        Self { hasher: RandomState::default(), results: HashMap::default(), capacity }
    }

    /// The key of some texts, and of a number that holds any other inputs.
    #[inline(always)]
    pub fn key<const N: usize>(&self, texts: [&[u8]; N], number: u64) -> MemoKey {
        // The hasher mixes in each text's length itself, which a derived hash would write again.
        let mut hasher = self.hasher.build_hasher();
        for text in texts {
            hasher.write(text);
        }
        hasher.write_u64(number);
        MemoKey(hasher.finish())
    }

    #[inline(always)]
    pub fn get(&self, key: MemoKey) -> Option<&V> {
        self.results.get(&key)
    }

    fn is_full(&self) -> bool {
        self.results.len() == self.capacity
    }

    pub fn clear(&mut self) {
        self.results.clear();
    }

    pub fn insert(&mut self, key: MemoKey, result: V) {
        if self.is_full() {
            self.clear();
        }
        self.results.insert(key, result);
    }
}
