//! What findings need to know of all the requests, stalls and calls of a scope. A live log's sums are taken up from
//! the last snapshot's, so that drawing its findings passes over nothing but what is new.

pub mod calls;
pub mod failures;
pub mod leases;
pub mod least;
pub mod presence;
pub mod slow_requests;
pub mod stalls;
pub mod timeouts;
pub mod traffic;

use crate::analysis::settled::Settled;
use crate::base::parallel;
use calls::CallSums;
use leases::Leases;
use presence::PresenceSums;
use slow_requests::SlowRequestSums;
use stalls::StallSums;
use timeouts::TimeoutSums;
use traffic::TrafficSums;

#[derive(Debug, Default)]
pub struct Sums {
    pub slow_requests: SlowRequestSums,
    pub traffic: TrafficSums,
    pub stalls: StallSums,
    pub calls: CallSums,
    pub timeouts: TimeoutSums,
    pub presence: PresenceSums,
    pub leases: Leases,
}

impl Sums {
    /// The sums of `settled.measures`, given that these are those of `settled.earlier`.
    pub fn extended(&self, settled: Settled<'_>) -> Self {
        let of_requests =
            || (self.slow_requests.extended(settled), self.traffic.extended(settled), self.timeouts.extended(settled));
        let of_waits = || (self.stalls.extended(settled), self.calls.extended(settled));
        let is_long = settled.is_empty() && settled.measures.log().is_large();
        let ((slow_requests, traffic, timeouts), (stalls, calls)) = parallel::join(is_long, of_requests, of_waits);
        let presence = self.presence.extended(settled);
        Self { slow_requests, traffic, stalls, calls, timeouts, presence, leases: self.leases.extended(settled) }
    }
}
