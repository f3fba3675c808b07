//! Finds the last record that had an audit id.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::time::Time;

/// A map holds this many ids.
const MAPPED_IDS: usize = 4096;
/// A request seldom has more than two records, so that these reach as far back as a map does.
const UNFILED_RECORDS: usize = 2 * MAPPED_IDS;
/// Going through this many records is quicker than keeping a map, which the threads take turns to write.
const SCANNED: usize = 64;

#[derive(Clone, Copy, Debug)]
struct Seen {
    audit_hash: u64,
    row: u32,
    /// The latest end of this record and of all before it.
    reach: Time,
}

/// The rows of recent audit ids. They are put in a map only while many slow requests overlap.
#[derive(Clone, Debug, Default)]
pub struct RecentIds {
    /// The newest records, which are in neither map.
    unfiled: VecDeque<Seen>,
    /// The latest row of each id, by its hash.
    newer: HashMap<u64, u32>,
    /// What `newer` held when it was last full.
    older: HashMap<u64, u32>,
    /// The latest end of all records, and of those that were put in a map.
    reach: Option<Time>,
    filed_reach: Option<Time>,
}

impl RecentIds {
    /// Remembers a record, and returns the row of the last one with its id. That may be left out if it, and all
    /// before it, ended before `earliest`.
    #[inline]
    pub fn replace(&mut self, audit_hash: u64, row: u32, end: Time, earliest: Time) -> Option<u32> {
        let reach = self.reach.map_or(end, |reach| reach.max(end));
        self.reach = Some(reach);
        let beyond_scan = self.unfiled.len().checked_sub(SCANNED + 1).map(|index| self.unfiled[index].reach);
        if beyond_scan.or(self.filed_reach) >= Some(earliest) {
            while let Some(seen) = self.unfiled.pop_front() {
                self.file(seen.audit_hash, seen.row);
            }
            self.filed_reach = self.reach;
            return self.file(audit_hash, row);
        }
        let mut in_reach = self.unfiled.iter().rev().take_while(|seen| seen.reach >= earliest);
        let earlier = in_reach.find(|seen| seen.audit_hash == audit_hash).map(|seen| seen.row);
        if self.unfiled.len() == UNFILED_RECORDS {
            self.unfiled.pop_front();
        }
        self.unfiled.push_back(Seen { audit_hash, row, reach });
        earlier
    }

    /// Returns the row that the maps had for the id.
    fn file(&mut self, audit_hash: u64, row: u32) -> Option<u32> {
        if self.newer.len() == MAPPED_IDS {
            std::mem::swap(&mut self.newer, &mut self.older);
            self.newer.clear();
        }
        self.newer.insert(audit_hash, row).or_else(|| self.older.get(&audit_hash).copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::Interval;

    #[test]
    fn the_last_record_of_an_id_is_found_in_quiet_times_and_in_busy_ones() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut recent = RecentIds::default();
        let mut last: HashMap<u64, (u32, Time)> = HashMap::default();
        let mut now = 0;
        let mut found = 0;
        for row in 0..60_000_u32 {
            let is_busy = row / 5000 % 2 == 1;
            now += random.i64(if is_busy { -20..22 } else { -100..2000 });
            let duration = random.i64(0..if row % 4999 == 0 { 2_000_000 } else { 1000 });
            let span = Interval::new(Time(now - duration), Time(now));
            let id = u64::from(row).saturating_sub(random.u64(..if row % 2 == 0 { 3 } else { 1500 }));
            let given = recent.replace(id, row, span.end, span.start);
            match last.insert(id, (row, span.end)) {
                Some((earlier, end)) if end >= span.start => {
                    assert_eq!(given, Some(earlier), "row {row}");
                    found += 1;
                }
                earlier => assert!(given.is_none() || given == earlier.map(|(earlier, _)| earlier), "row {row}"),
            }
        }
        assert!(found > 5000, "{found}");
    }
}
