//! Divides a block into records and has each one read.

use super::output::Output;
use super::reader::RecordReader;
use crate::base::bytes::{at_most, trim_end};
use crate::base::names::{Interner, Names};
use crate::frame::boundary::{self, Layout, Opening};
use crate::limits;
use crate::parse::milestones::MilestoneRules;
use crate::parse::parsed::Parsed;
use crate::parse::profile::{ProfileInterner, Profiles};
use crate::parse::record::{Kind, Record};
use crate::parse::trouble::rules::TroubleRules;
use crate::syntax::klog;

/// One thread's parser. It reuses its buffers, so a record costs no allocation.
pub struct BlockParser<'a> {
    /// The result for the block that was parsed last.
    pub parsed: Parsed,
    interner: Interner,
    profiles: ProfileInterner,
    reader: RecordReader<'a>,
}

impl<'a> BlockParser<'a> {
    pub fn new(names: &Names, profiles: &Profiles, rules: &'a MilestoneRules, trouble_rules: &'a TroubleRules) -> Self {
        Self {
            parsed: Parsed::default(),
            interner: Interner::new(names),
            profiles: ProfileInterner::new(profiles),
            reader: RecordReader::new(rules, trouble_rules),
        }
    }

    /// Replaces `parsed` with what the block holds.
    pub fn parse(&mut self, block: &[u8], layout: Layout) {
        self.parsed.clear();
        // The list is taken out so that a record can be filled in while its details are added.
        let mut records = std::mem::take(&mut self.parsed.records);
        // Framing comes first, in a loop of its own: two short loops run faster than one long one.
        self.parsed.has_suspect_line = frame(block, layout, &mut records);
        self.read_records(block, &mut records);
        self.parsed.records = records;
    }

    #[inline]
    fn read_records(&mut self, block: &[u8], records: &mut [Record]) {
        self.reader.start_block(&mut self.parsed);
        let mut output = Output {
            parsed: &mut self.parsed,
            interner: &mut self.interner,
            profiles: &mut self.profiles,
            record_index: 0,
        };
        for index in 0..records.len() {
            let end = records.get(index + 1).map_or(block.len(), |next| next.start as usize);
            let record = &mut records[index];
            let whole = trim_end(&block[record.start as usize..end]);
            let text = at_most(whole, limits::RECORD_BYTES);
            record.oversized = text.len() < whole.len();
            output.record_index = index;
            self.reader.read(record, text, &mut output);
        }
    }
}

/// Adds the records of a block, as yet unread. Returns whether it has a suspect line.
#[inline(never)]
fn frame(block: &[u8], layout: Layout, records: &mut Vec<Record>) -> bool {
    boundary::for_each_start(
        block,
        layout,
        #[inline(always)]
        |start, opening| records.push(new_record(start, opening)),
    )
}

/// A record that holds only what its opening says.
#[inline(always)]
fn new_record(start: usize, opening: Opening<'_>) -> Record {
    let record = Record { start: start as u32, message_start: start as u32, ..Record::default() };
    match opening {
        Opening::Klog(klog::Header { severity, stamp, pid, len, .. }) => {
            Record { kind: Kind::Message, severity, stamp, pid, message_start: (start + len) as u32, ..record }
        }
        Opening::Crash => Record { kind: Kind::Crash, ..record },
        Opening::Line => record,
    }
}
