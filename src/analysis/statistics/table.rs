//! The result: groups of requests, and what they rest on.

use std::ops::AddAssign;

use serde::Serialize;

use super::key::{Key, Value};
use crate::analysis::coverage::Coverage;
use crate::analysis::latencies::Percentiles;
use crate::index::traffic::Population;
use crate::time::Micros;

/// The selected requests of a scope, in groups.
#[derive(Debug)]
pub struct Statistics {
    pub keys: Vec<Key>,
    pub population: Population,
    pub basis: Basis,
    /// Traced requests in the scope that are not counted, since no audit event or HTTP line stands for them.
    pub only_traced: usize,
    /// The time that rates are over.
    pub duration: Micros,
    /// The time that rates are compared over, if there is a window and it leaves some.
    pub coverage: Option<Coverage>,
    /// Most requests first, then in the order of their values.
    pub groups: Vec<Group>,
}

/// How many of the requests are known from each kind of record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Basis {
    pub audit_events: usize,
    pub http_lines: usize,
    pub traces: usize,
}

impl AddAssign for Basis {
    fn add_assign(&mut self, other: Self) {
        self.audit_events += other.audit_events;
        self.http_lines += other.http_lines;
        self.traces += other.traces;
    }
}

/// The requests that agree in every key.
#[derive(Debug)]
pub struct Group {
    /// One value for each key.
    pub values: Box<[Value]>,
    pub requests: usize,
    /// Its requests outside the window.
    pub rest_requests: usize,
    /// `None` where only traces are counted, which have no status.
    pub errors: Option<Errors>,
    /// `None` if all its requests are long-running.
    pub latency: Option<Percentiles>,
}

/// The requests that were refused or failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Errors {
    pub throttled: usize,
    /// 4xx other than 429.
    pub client: usize,
    pub server: usize,
}

/// A group's rate in the window against its rate in the rest of the log.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Change {
    Times(f64),
    /// The rest of the log has none of its requests.
    New,
}

impl Statistics {
    pub fn requests(&self) -> usize {
        self.basis.audit_events + self.basis.http_lines + self.basis.traces
    }

    /// `None` if no time has passed.
    pub fn per_second(&self, requests: usize) -> Option<f64> {
        if self.duration <= Micros::ZERO {
            return None;
        }
        Some(requests as f64 / self.duration.as_seconds())
    }

    /// `None` without a window.
    pub fn change(&self, group: &Group) -> Option<Change> {
        let coverage = self.coverage?;
        if group.rest_requests == 0 {
            return Some(Change::New);
        }
        Some(Change::Times(group.requests as f64 / coverage.expected(group.rest_requests)))
    }

    /// The keys that the counted kinds of record never give.
    pub fn not_logged(&self) -> Vec<Key> {
        let mut keys = Vec::new();
        if self.requests() > 0 && self.basis.audit_events == 0 {
            keys.push(Key::User);
        }
        if self.basis.traces > 0 {
            keys.push(Key::Code);
        }
        keys
    }
}
