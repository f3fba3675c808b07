//! Work spread over threads, with results taken in order.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

/// A thread whose turn to commit has not come works on, until this many of its results wait.
const MOST_WAITING: usize = 2;
/// A thread looks this often for its turn before it sleeps. Waking it can take longer than searching a block does.
const LOOKS_BEFORE_SLEEP: usize = 200;

/// Locks a mutex. A panic on any thread ends the command, so poisoning carries no information.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How many threads can run at once.
pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Runs both, on two threads if `is_worth_a_thread`.
pub fn join<A: Send, B>(is_worth_a_thread: bool, one: impl FnOnce() -> A + Send, other: impl FnOnce() -> B) -> (A, B) {
    if !is_worth_a_thread {
        return (one(), other());
    }
    thread::scope(|scope| {
        let thread = scope.spawn(one);
        let second = other();
        let first = thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
        (first, second)
    })
}

/// Runs `work`. If it panics, `release` lets go of the threads that wait for it, and the panic goes on.
pub fn on_panic(work: impl FnOnce(), release: impl FnOnce()) {
    if let Err(cause) = panic::catch_unwind(AssertUnwindSafe(work)) {
        release();
        panic::resume_unwind(cause);
    }
}

/// What `attempt` gives, if it soon gives anything.
fn soon<T>(attempt: impl Fn() -> Option<T>) -> Option<T> {
    for _ in 0..LOOKS_BEFORE_SLEEP {
        if let Some(result) = attempt() {
            return Some(result);
        }
        thread::yield_now();
    }
    None
}

/// Numbers each fetch, which fixes its turn to commit.
struct Tickets<F> {
    fetch: F,
    /// `None` once there is nothing left to fetch.
    next: Option<u64>,
}

/// Whose turn it is to commit.
struct Turns<C> {
    commit: C,
    next: u64,
    stopped: bool,
}

/// Each thread repeats `fetch`, `work` and `commit` on states of its own, which stay in its
/// core's cache. Fetches take turns, and commits happen in the order of the fetches.
/// It ends when `fetch` returns false or `commit` breaks. A panic stops every thread and reaches the caller.
pub fn ordered<W>(
    threads: usize,
    new_state: impl Fn() -> W + Sync,
    fetch: impl FnMut(&mut W) -> bool + Send,
    work: impl Fn(&mut W) + Sync,
    commit: impl FnMut(&mut W) -> ControlFlow<()> + Send,
) {
    let tickets = Mutex::new(Tickets { fetch, next: Some(0) });
    let turns = Mutex::new(Turns { commit, next: 0, stopped: false });
    let turn_ended = Condvar::new();
    let take_ticket = |state: &mut W| {
        let mut tickets = soon(|| tickets.try_lock().ok()).unwrap_or_else(|| lock(&tickets));
        let ticket = tickets.next.take()?;
        if !(tickets.fetch)(state) {
            return None;
        }
        tickets.next = Some(ticket + 1);
        Some(ticket)
    };
    let turn_if_due = |ticket: u64| turns.try_lock().ok().filter(|turn| turn.next == ticket || turn.stopped);
    let sleep_until_due = |ticket: u64| {
        let turn = turn_ended.wait_while(lock(&turns), |turn| turn.next != ticket && !turn.stopped);
        turn.unwrap_or_else(PoisonError::into_inner)
    };
    let commit_in_turn = |ticket: u64, state: &mut W| {
        let mut turn = soon(|| turn_if_due(ticket)).unwrap_or_else(|| sleep_until_due(ticket));
        if !turn.stopped {
            turn.stopped = (turn.commit)(state).is_break();
        }
        turn.next += 1;
        turn_ended.notify_all();
        if turn.stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let take_turns = || {
        let mut idle = Vec::new();
        let mut waiting = VecDeque::new();
        let mut has_more = true;
        while has_more {
            let mut state = idle.pop().unwrap_or_else(|| Box::new(new_state()));
            match take_ticket(&mut state) {
                Some(ticket) => {
                    work(&mut state);
                    waiting.push_back((ticket, state));
                }
                None => has_more = false,
            }
            while let Some(&(ticket, _)) = waiting.front()
                && (!has_more || waiting.len() == MOST_WAITING || turn_if_due(ticket).is_some())
                && let Some((_, mut state)) = waiting.pop_front()
            {
                if commit_in_turn(ticket, &mut state).is_break() {
                    return;
                }
                idle.push(state);
            }
        }
    };
    let stop = || {
        lock(&turns).stopped = true;
        turn_ended.notify_all();
    };
    let run = || on_panic(take_turns, stop);
    thread::scope(|scope| {
        for _ in 1..threads {
            // Fewer threads give the same result, so a refused one is no error.
            let _ = thread::Builder::new().spawn_scoped(scope, run);
        }
        run();
    });
}
