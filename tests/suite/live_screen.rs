//! What the cursor, the window and the headline do while a log grows.

use klogscope::time::{Interval, Micros};

use crate::growing::Live;
use crate::support::story::{ETCD, SERVER};
use crate::support::viewer::Viewer;
use crate::support::*;

const FULL: &str = "etcdserver: mvcc: database space exceeded";

/// The viewer on a log that the test writes.
struct Watching {
    live: Live,
    viewer: Viewer,
}

impl Watching {
    fn of(text: &str) -> Self {
        let mut live = Live::of(&[SERVER]);
        live.append(SERVER, text.as_bytes());
        let [log, _] = live.snapshots();
        Self { live, viewer: Viewer::new(&[log], (100, 24)) }
    }

    /// As with `--since 2m`.
    fn since_two_minutes(text: &str) -> Self {
        let mut watching = Self::of(text);
        watching.viewer.app.start_on_window(Box::new(|log| {
            let end = log.span().unwrap().end;
            Ok(Some(Interval::new(end - Micros::seconds(120), end + Micros(1))))
        }));
        watching.viewer.settle();
        watching
    }

    /// Returns the screen.
    fn append(&mut self, text: &str) -> String {
        self.live.append(SERVER, text.as_bytes());
        let [log, _] = self.live.snapshots();
        self.viewer.app.set_log(0, log);
        self.viewer.settle();
        self.viewer.screen()
    }

    fn window_length(&self) -> f64 {
        self.viewer.browse().window.unwrap().duration().as_seconds().round()
    }
}

fn boot(seconds: f64) -> String {
    let messages = ["Version: v1.30.0", "Serving securely on [::]:6443", "all system priority classes are created"];
    messages.map(|message| line('I', seconds, message)).concat()
}

/// A line for each second, which says that second.
fn ticks(seconds: std::ops::Range<u32>) -> String {
    seconds.map(|second| line('I', second.into(), &format!("tick-{second}"))).collect()
}

fn errors(start: u32) -> String {
    (start..start + 10).map(|second| line('E', second.into(), FULL)).collect()
}

fn headline(screen: &str) -> &str {
    screen.lines().nth(1).unwrap()
}

#[test]
fn a_window_that_is_zoomed_at_the_end_moves_on_with_the_log() {
    let mut watching = Watching::since_two_minutes(&(boot(0.0) + &ticks(1..600)));
    watching.viewer.press("z");
    assert_holds(headline(&watching.append(&errors(640))), &["etcd's database is full"]);
    assert_eq!(watching.window_length(), 60.0);
}

#[test]
fn a_window_that_the_log_has_left_behind_says_so_until_it_is_moved_to_the_end() {
    let mut watching = Watching::since_two_minutes(&(boot(0.0) + &ticks(1..600)));
    watching.viewer.press("[");
    assert_holds(&watching.append(&errors(600)), &["but newer lines lie beyond it", "at window's end"]);
    watching.viewer.press("] ]");
    assert_holds(&watching.append(&ticks(610..630)), &["etcd's database is full", "at end"]);
    assert_eq!(watching.window_length(), 120.0);
}

#[test]
fn a_sliding_window_keeps_the_event_that_is_being_read() {
    let mut watching = Watching::since_two_minutes(&(boot(0.0) + &ticks(1..600)));
    watching.viewer.press("g");
    let read = watching.viewer.browse().selected();
    assert_holds(headline(&watching.append(&(ticks(600..650) + &errors(650)))), &["etcd's database is full"]);
    assert_eq!((watching.viewer.browse().selected(), watching.window_length()), (read, 180.0));
    watching.viewer.press("G");
    assert_eq!(watching.window_length(), 120.0);
}

#[test]
fn a_window_that_was_cleared_does_not_come_back_with_a_chosen_boot() {
    let mut watching = Watching::since_two_minutes(&(boot(0.0) + &ticks(1..100) + &boot(300.0) + &ticks(301..600)));
    watching.viewer.press("= b g Enter");
    assert_eq!((watching.viewer.browse().boot, watching.viewer.browse().window), (Some(0), None));
}

#[test]
fn the_cursor_stays_on_the_last_line_when_a_watched_pipe_closes() {
    let mut watching = Watching::of(&(boot(0.0) + &errors(100) + &ticks(110..200)));
    watching.live.has_ended = true;
    let screen = watching.append(&line('F', 200.0, "out of luck"));
    assert_holds(screen.lines().find(|line| line.contains('▸')).unwrap(), &["out of luck"]);
}

#[test]
fn a_death_leads_the_header_before_an_episode_that_it_is_no_part_of() {
    let mut watching = Watching::of(&(boot(0.0) + &ticks(1..1000) + &errors(1000) + &ticks(1010..2000)));
    assert_holds(headline(&watching.viewer.screen()), &["etcd's database is full", "episode 1/1"]);
    let death = line('F', 2000.0, "PostStartHook \"rbac/bootstrap-roles\" failed: boom");
    assert_holds(headline(&watching.append(&(death + &boot(2005.0)))), &["died"]);
}

#[test]
fn a_window_within_an_episode_leads_with_its_own_figures() {
    let refused: String = (1800..2000).step_by(10).map(errors).collect();
    let watching = Watching::since_two_minutes(&(boot(0.0) + &ticks(1..1800) + &refused));
    assert_holds(headline(&watching.viewer.screen()), &["refused 121 writes"]);
}

#[test]
fn a_window_that_slides_with_a_boot_is_not_left_behind_by_another_source() {
    let mut live = Live::of(&[SERVER, ETCD]);
    live.append(SERVER, (boot(0.0) + &ticks(1..100) + &boot(300.0) + &ticks(301..600)).as_bytes());
    live.append(ETCD, format!("2026-04-20 {} I | mvcc: store.index: compact 7\n", clock(605.0, 6)).as_bytes());
    let [log, _] = live.snapshots();
    let mut watching = Watching { live, viewer: Viewer::new(&[log], (100, 24)) };
    watching.viewer.press("b G Enter G z");
    let screen = watching.append(&ticks(600..602));
    assert!(watching.viewer.browse().window.is_some());
    assert_holds(&screen, &["tick-601", "at end"]);
    assert!(!screen.contains("beyond"), "{screen}");
}

#[test]
fn a_narrow_header_keeps_its_problems_beside_a_dated_window() {
    let next_day = (ticks(1..1500) + &errors(1500)).replace("0420 ", "0422 ");
    let mut live = Live::of(&[SERVER]);
    live.append(SERVER, (boot(0.0) + &next_day).as_bytes());
    let [log, _] = live.snapshots();
    let mut viewer = Viewer::new(&[log], (80, 24));
    let screen = viewer.press("G z z z z z z z");
    assert_holds(screen.lines().next().unwrap(), &["1 problem ", "[Apr 22 ", "● live"]);
}

#[test]
fn one_key_takes_a_window_that_was_left_behind_to_the_end() {
    let mut watching = Watching::since_two_minutes(&(boot(0.0) + &ticks(1..600)));
    watching.viewer.press("[ [ F");
    assert_holds(&watching.append(&errors(600)), &["etcd's database is full", "at end"]);
    assert_eq!(watching.window_length(), 120.0);
}

#[test]
fn a_boot_before_the_starting_window_is_shown_whole_and_not_as_live() {
    let mut watching = Watching::since_two_minutes(&(boot(0.0) + &errors(50) + &boot(300.0) + &ticks(301..600)));
    let screen = watching.viewer.press("b g Enter");
    assert_holds(&screen, &["etcd's database is full", "b later boots"]);
    assert!(!screen.contains("● live"), "{screen}");
    let folder = Folder::new();
    assert_holds(&watching.viewer.press(&format!("Ctrl-s {} Enter", folder.path("out"))), &["Saved 13 events"]);
    assert_holds(&watching.viewer.press("b G Enter"), &["● live"]);
    assert_eq!(watching.window_length(), 120.0);
}
