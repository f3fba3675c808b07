//! Log text stays text.

use klogscope::base::printable::is_unsafe;

use crate::support::viewer::Viewer;
use crate::support::*;

const HOSTILE: &str = "\x1b]0;title\x07\u{9b}2J\u{202e}\x08\x7f<img>[a](b)|`";

fn hostile_log() -> String {
    [
        line('I', 0.0, "Version: v1.28.1"),
        trace(
            0.0,
            1.0,
            &format!("\"Get\" resource:{HOSTILE},url:/{HOSTILE},user-agent:{HOSTILE}"),
            &[step(HOSTILE, 0.0, 1.0)],
        ),
        line(
            'W',
            2.0,
            &format!("Failed calling webhook, failing closed w\u{202e}<img>: Post \"https://$(id).x.svc/\": {HOSTILE}"),
        ),
        line('F', 3.0, HOSTILE),
    ]
    .concat()
}

#[track_caller]
fn assert_inert(text: &str) {
    assert_eq!(text.chars().find(|&character| is_unsafe(character) && character != '\n'), None, "{text:?}");
}

#[test]
fn headless_output_is_inert_and_json_keeps_the_text() {
    let folder = Folder::new();
    let (path, missing) = (folder.write("\x1b[2J\u{202e}.log", hostile_log()), folder.path("\x1b[2J"));
    let commands: [&[&str]; 9] = [
        &["report"],
        &["report", "--format", "markdown"],
        &["report", "--format", "json"],
        &["events"],
        &["events", "--format", "json"],
        &["export"],
        &["compare", "assets/slow-boot.log"],
        &["report", &missing],
        &["report", "--\x1b[2J"],
    ];
    for command in commands {
        let (_, out, errors) = run(&[command, &[&path]].concat());
        assert_inert(&(out + &errors));
    }
    assert_eq!(json("report", &[&path])["boots"][0]["fatal"], HOSTILE);
}

#[test]
fn markdown_escapes_what_it_quotes_and_commands_hold_no_shell_syntax() {
    let output = klogscope().args(["report", "--format", "markdown"]).write_stdin(hostile_log()).output().unwrap();
    let markdown = String::from_utf8(output.stdout).unwrap();
    assert_holds(&markdown, &["&lt;img&gt;\\[a\\](b)\\|\\`"]);
    assert!(!markdown.contains("<img>") && !markdown.contains("endpointslices"));
}

#[test]
fn no_screen_holds_a_control_character() {
    let mut viewer = Viewer::new(&[load_all(&[(HOSTILE, hostile_log().as_bytes())])], (140, 40));
    for keys in ["", "s", "w", "G", "r", "f", "Esc T", "Esc L", "Esc b", "Esc / resource: Tab"] {
        assert_inert(&viewer.press(keys));
    }
}
