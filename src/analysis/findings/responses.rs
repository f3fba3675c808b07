//! Requests that got 429 or 5xx, where no other finding tells of them.

use foldhash::HashMap;

use super::rank::{Found, Impact};
use super::sums::Sums;
use super::sums::failures::{Failures, MANY};
use crate::analysis::measures::Measures;
use crate::analysis::sender;
use crate::base::names::Name;
use crate::time::Interval;

/// This many failures are a problem if they are one request in ten, and `MANY` if they are one in a hundred.
const FEW: usize = 5;

#[derive(Clone, Debug)]
pub struct FailingRequests {
    pub server_errors: usize,
    pub throttled: usize,
    /// How many requests there were in all.
    pub total: usize,
    pub span: Interval,
    /// The sender and the resource that over half of the failures have, if there is one.
    pub sender: Option<Name>,
    pub resource: Option<Name>,
    /// Whether other requests got these statuses too, which the finding leaves out.
    pub leaves_some_out: bool,
}

pub fn failing_requests(measures: &Measures, sums: &Sums) -> Option<Found<FailingRequests>> {
    let log = measures.log();
    let all = sums.traffic.all();
    let failures = &all.failures;
    if !are_many(failures, all.count) {
        return None;
    }
    let senders = failures.by_sender.iter().map(|(&(user, client), &count)| (sender::of(log, user, client), count));
    let detail = FailingRequests {
        server_errors: failures.count - failures.throttled,
        throttled: failures.throttled,
        total: all.count,
        span: failures.span?,
        sender: majority(senders),
        resource: majority(failures.by_resource.iter().map(|(&resource, &count)| (resource, count))),
        leaves_some_out: failures.leaves_some_out,
    };
    Some(Found::new(detail, Impact::Unexplained, failures.cited.iter().copied()))
}

fn are_many(failures: &Failures, total: usize) -> bool {
    let count = failures.count;
    failures.has_burst || (count >= MANY && count * 100 >= total) || (count >= FEW && count * 10 >= total)
}

/// The name that has over half of all the counts.
fn majority(counts: impl Iterator<Item = (Name, usize)>) -> Option<Name> {
    let mut sums: HashMap<Name, usize> = HashMap::default();
    for (name, count) in counts {
        *sums.entry(name).or_default() += count;
    }
    let total: usize = sums.values().sum();
    let (name, _) = sums.into_iter().find(|&(_, sum)| sum * 2 > total)?;
    name.known()
}
