//! What it costs the real program to follow a log that grows.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use klogscope::syntax::klog;

use crate::generate::Mix;
use crate::measure::{PROGRAM, row};
use crate::pty::Pty;
use crate::sample::Sample;

/// Fifty lines a second, for half a minute.
const PAUSE: Duration = Duration::from_millis(20);
const LINES: usize = 1500;
/// Linux gives times in `/proc` in this unit on every architecture in use.
const TICKS_PER_SECOND: f64 = 100.0;

/// One way to follow a log.
struct Case {
    name: &'static str,
    sources: usize,
    flags: &'static [&'static str],
    /// What is typed once it has loaded.
    keys: &'static str,
}

const CASES: [Case; 4] = [
    Case { name: "one source", sources: 1, flags: &[], keys: "" },
    Case { name: "two sources and a filter", sources: 2, flags: &["--filter", "lease|level:error"], keys: "" },
    Case { name: "the statistics open", sources: 1, flags: &[], keys: "R" },
    Case { name: "`--since 10m`", sources: 1, flags: &["--since", "10m"], keys: "" },
];

/// The CPU time of a program so far, where the system has `/proc`.
fn cpu_ticks(pty: &Pty) -> Option<u64> {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", pty.child.process_id()?)).ok()?;
    Some(stat.split(' ').skip(13).take(2).filter_map(|ticks| ticks.parse::<u64>().ok()).sum())
}

/// Each line with the index of the source that gets its record. Records of one moment stay together.
fn deal(text: &str, sources: usize) -> Vec<(usize, &str)> {
    let mut dealt = Vec::new();
    let mut source = 0;
    for line in text.split_inclusive('\n') {
        if klog::header(line.as_bytes()).is_some() {
            let last_digit_of_time = line.as_bytes()["I0102 15:04:05.00000".len()];
            source = usize::from(last_digit_of_time) % sources;
        }
        dealt.push((source, line));
    }
    dealt
}

/// Deals a log out to some files, follows them, and adds its last lines one by one.
fn share_of_core(log: &Path, case: &Case) -> f64 {
    let sources = case.sources;
    let folder = tempfile::tempdir().unwrap();
    let path_of = |index: usize| format!("{}/server-{index}.log", folder.path().display());
    let paths: Vec<String> = (0..sources).map(path_of).collect();
    let text = std::fs::read_to_string(log).unwrap();
    let dealt = deal(&text, sources);
    let (present, coming) = dealt.split_at(dealt.len().saturating_sub(LINES));
    for (index, path) in paths.iter().enumerate() {
        let own = present.iter().filter(|(source, _)| *source == index);
        std::fs::write(path, own.map(|(_, line)| *line).collect::<String>()).unwrap();
    }

    let mut command = vec![PROGRAM, "--follow"];
    command.extend(case.flags);
    command.extend(paths.iter().map(String::as_str));
    let mut pty = Pty::start(&command);
    pty.wait_for("● live");
    pty.send(case.keys);
    while pty.take_output(Duration::from_secs(3)) {}

    let mut files: Vec<File> = paths.iter().map(|path| File::options().append(true).open(path).unwrap()).collect();
    let before = cpu_ticks(&pty);
    let began = Instant::now();
    let mut due = began;
    for (source, line) in coming {
        files[*source].write_all(line.as_bytes()).unwrap();
        due += PAUSE;
        while pty.take_output(due.saturating_duration_since(Instant::now())) {}
    }
    let ticks = cpu_ticks(&pty).zip(before).map_or(f64::NAN, |(after, before)| (after - before) as f64);
    ticks / TICKS_PER_SECOND / began.elapsed().as_secs_f64()
}

/// Says whether a file that does not grow costs anything.
fn idle(sample: &Sample) {
    let mut pty = Pty::start(&[PROGRAM, "--follow", sample.name()]);
    pty.wait_for("● live");
    while pty.take_output(Duration::from_secs(1)) {}
    let before = cpu_ticks(&pty);
    let drawing = if pty.take_output(Duration::from_secs(5)) { "REDREW" } else { "no redraw" };
    let after = cpu_ticks(&pty);
    let used = after.zip(before).map_or("unknown".to_owned(), |(after, before)| (after - before).to_string());
    println!("\nFollowing a quiet file for 5 s: {drawing}; clock ticks of CPU: {used}.");
}

/// A large log may cost twice what a small one does, or a twentieth of a core.
pub fn measure(folder: &Path, mix: Mix, mebibytes: u64) {
    let large = Sample::new(folder, mix, mebibytes);
    for case in &CASES {
        // Each source starts past its first MiB. A shorter one is parsed again for each snapshot, which would flatter.
        let small = Sample::new(folder, mix, case.sources as u64 + 1);
        let percent = |sample: &Sample| 100.0 * share_of_core(&sample.file.0, case);
        let reference = percent(&small);
        let most = (5.0 / reference).max(2.0);
        let measure = format!("Following {mebibytes} MiB, {}, against 1 MiB a source", case.name);
        row(&measure, percent(&large), reference, "% of a core", most);
    }
    idle(&Sample::new(folder, mix, 1));
}
