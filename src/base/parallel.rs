//! Work spread over threads, with results taken in order.

use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// A panic on any thread ends the process, so poisoning carries no information.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Runs both, on two threads if `is_worth_a_thread`.
pub fn join<A: Send, B>(is_worth_a_thread: bool, one: impl FnOnce() -> A + Send, other: impl FnOnce() -> B) -> (A, B) {
    if !is_worth_a_thread {
        return (one(), other());
    }
    std::thread::scope(|scope| {
        let (thread, other) = (scope.spawn(one), other());
        (thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), other)
    })
}

struct Turns<C> {
    commit: C,
    next: u64,
    stopped: bool,
}

/// Each thread repeats `fetch`, `work` and `commit` on a state of its own, which stays in its
/// core's cache. Fetches take turns, and commits happen in the order of the fetches.
/// It ends when `fetch` returns false or `commit` breaks.
pub fn ordered<W>(
    threads: usize,
    new_state: impl Fn() -> W + Sync,
    fetch: impl FnMut(&mut W) -> bool + Send,
    work: impl Fn(&mut W) + Sync,
    commit: impl FnMut(&mut W) -> ControlFlow<()> + Send,
) {
    let fetching = Mutex::new((fetch, Some(0_u64)));
    let turns = Mutex::new(Turns { commit, next: 0, stopped: false });
    let turn_ended = Condvar::new();
    let take_ticket = |state: &mut W| {
        let (fetch, next) = &mut *lock(&fetching);
        let ticket = next.filter(|_| fetch(state));
        *next = ticket.map(|ticket| ticket + 1);
        ticket
    };
    let run = || {
        let mut state = new_state();
        while let Some(ticket) = take_ticket(&mut state) {
            work(&mut state);
            let mut turn = turn_ended
                .wait_while(lock(&turns), |turn| turn.next != ticket && !turn.stopped)
                .unwrap_or_else(PoisonError::into_inner);
            turn.stopped = turn.stopped || (turn.commit)(&mut state).is_break();
            turn.next += 1;
            turn_ended.notify_all();
            if turn.stopped {
                return;
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads {
            // Fewer threads give the same result, so a refused one is no error.
            let _ = std::thread::Builder::new().spawn_scoped(scope, run);
        }
        run();
    });
}
