//! What the fuzz targets share.

use std::sync::{Arc, LazyLock};

use klogscope::analysis::troubles::{Cover, Troubles};
use klogscope::analysis::{Analysis, Scope};
use klogscope::index::log::Log;
use klogscope::load::{self, Options};
use klogscope::report::document::Markup;
use klogscope::report::filtered::Reported;
use klogscope::report::{events, perfetto, summary, summary_json};
use klogscope::source::argument::Argument;

static OPTIONS: LazyLock<Options> = LazyLock::new(|| Options { threads: 1, ..Options::default() });

pub fn read(bytes: &[u8], block_bytes: usize) -> Arc<Log> {
    let options = Options { block_bytes, ..OPTIONS.clone() };
    load::read(vec![Argument::from_bytes("fuzz.log", bytes.to_vec())], &options, |_, _| {})
}

/// Every headless output of a log, which must be valid text without escape characters.
pub fn outputs(log: Arc<Log>) -> Vec<u8> {
    let analysis = Analysis::of(Scope::whole(log.clone()));
    let reported = Reported::whole(&analysis);
    let mut out = Vec::new();
    events::write_json(&log, &Troubles::of(&log, Cover::Everything), 0..log.event_count(), &mut out).unwrap();
    klogscope::wording::events::write_text(&log, 0..log.event_count(), &mut out).unwrap();
    summary::document(&reported, 20).write(Markup::Text, &mut out).unwrap();
    summary_json::write(&reported, 20, &mut out).unwrap();
    perfetto::write(&analysis, &mut out).unwrap();
    assert!(std::str::from_utf8(&out).is_ok_and(|text| !text.contains('\x1b')));
    out
}
