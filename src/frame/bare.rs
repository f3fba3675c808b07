//! Notices where text that began without wrappers takes one on, so that it cannot be read in place.
//!
//! This sees every byte of a large file, so it makes no pass of its own over most blocks. The loop that frames
//! records passes every byte anyway, and says whether a block needs a closer look.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::boundary::AUDIT_OPENING;
use super::clean::clean;
use super::console_record::ConsoleRecord;
use super::fields::{Field, NAMES};
use super::json_object::JsonObject;
use super::logfmt::Logfmt;
use super::{envelope, json_record, section};
use crate::base::bytes::{first_line, lossy};

/// Every JSON record and envelope has one of these keys, which etcd's lines lack.
static WRAPPER_KEY: LazyLock<Regex> = LazyLock::new(|| {
    let messages: Vec<String> = NAMES.of(Field::Message).map(|name| regex::escape(&lossy(name))).collect();
    let pattern = format!(r#"(?-u)"ts"\s*:\s*[^"\s]|[".](?i:{})"\s*:"#, messages.join("|"));
    Regex::new(&pattern).expect("the pattern is valid")
});

/// Whether unwrapping would leave a block as it is, given that its stream's form is bare.
/// `has_suspect_line` is what `boundary::for_each_start` returned for the block.
pub fn is_bare(block: &[u8], has_suspect_line: bool) -> bool {
    if !has_suspect_line {
        return true;
    }
    if *clean(block) != *block {
        return false;
    }
    let line_starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', block).map(|newline| newline + 1));
    let mut suspects =
        line_starts.map(|start| &block[start..]).filter(|rest| matches!(rest, [b'a'..=b'{' | b'=' | b'2', ..]));
    !suspects.any(|rest| is_wrapped(first_line(rest)))
}

/// Whether a line is a heading, a record to be rewritten or an envelope.
fn is_wrapped(line: &[u8]) -> bool {
    if section::dump_heading(line).is_some() {
        return true;
    }
    if ConsoleRecord::parse(line).is_some() || Logfmt::parse(line).is_some_and(|pairs| pairs.enclosed().is_some()) {
        return true;
    }
    if !line.starts_with(b"{") || line.starts_with(AUDIT_OPENING) || !WRAPPER_KEY.is_match(line) {
        return false;
    }
    JsonObject::parse(line)
        .is_some_and(|object| json_record::time(&object).is_some() || envelope::open(&object).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::boundary::{self, Layout};

    fn is_bare_between(before: &str, line: &str, after: &str) -> bool {
        let block = format!("{before}{line}\n{after}").into_bytes();
        is_bare(&block, boundary::for_each_start(&block, Layout::Lines, |_, _| {}))
    }

    #[test]
    fn a_wrapper_is_noticed_wherever_it_falls() {
        let wrapped = [
            "\x1b[31mred",
            "dos\r",
            "\u{feff}bom",
            "no\u{a0}break",
            "==== END logs for container a of pod b ====",
            r#"{"ts":1776646800000.5,"msg":"m"}"#,
            r#"{"log":"m\n","stream":"stderr"}"#,
            r#"{"MESSAGE":"m"}"#,
            r#"time="2026-04-20 01:00:00" level=info msg=m component=etcd stream=stderr"#,
            r#"level=info msg="I0420 01:00:00.000000       1 a.go:1] m""#,
            "2026-04-20 01:00:00\tINFO\ta/b.go:1\tm",
            r#"{"properties":{"log":"m"}}"#,
            r#"{"message":"m","podName":"p"}"#,
        ];
        let bare = ["took 5µs", "==== title", "\x1b]0;", r#"{"level":"warn","ts":"2026-04-20T01:00:00Z","msg":"m"}"#];
        let record = "I0420 01:00:00.000000       1 a.go:1] m\n";
        for (before, after) in [("", ""), ("", record), (record, ""), (record, record), ("\0\n", "cut short")] {
            for line in wrapped {
                assert!(!is_bare_between(before, line, after), "{line:?} after {before:?}");
            }
            for line in bare {
                assert!(is_bare_between(before, line, after), "{line:?} after {before:?}");
            }
        }
    }
}
