//! Writes the note on what the viewer shows to a new file.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::app::App;
use crate::app::screen::Screen;
use crate::base::io_error::cause;
use crate::report::document::{Document, Markup};
use crate::report::note;

/// Writes the note in a folder, and says in the footer how that went.
pub fn write(app: &mut App, folder: &Path) {
    let message = match document(app) {
        None => "The boots have not been compared yet".to_owned(),
        Some(document) => match write_new(&document, folder) {
            Ok(name) => format!("Wrote the note to {name}"),
            Err(error) => format!("Cannot write the note in this folder: {}", cause(&error)),
        },
    };
    app.shared.message = Some(message);
}

fn document(app: &App) -> Option<Document> {
    let bookmarks = app.bookmarks_on_screen();
    match &app.screen {
        Screen::Log(browse) => Some(note::of_log(&browse.projection.analysis, &bookmarks)),
        Screen::Waiting(_) => None,
        Screen::Boots(list) => Some(note::of_boots(list.many.as_ref()?, &bookmarks)),
        Screen::Comparison(comparing) => {
            let compared = comparing.compared.as_ref()?;
            Some(note::of_comparison(&compared.comparison, &compared.account.named_findings, &bookmarks))
        }
    }
}

/// Takes the first name that is free, so that it never overwrites, and returns it.
fn write_new(document: &Document, folder: &Path) -> io::Result<String> {
    let mut name = "klogscope-note.md".to_owned();
    let mut number = 1;
    let file = loop {
        match File::create_new(folder.join(&name)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                number += 1;
                name = format!("klogscope-note-{number}.md");
            }
            created => break created?,
        }
    };
    let mut out = BufWriter::new(file);
    document.write(Markup::Markdown, &mut out)?;
    out.flush()?;
    Ok(name)
}
