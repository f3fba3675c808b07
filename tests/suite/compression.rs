//! zstd, xz and bzip2, wherever gzip may be.

use std::io::Write;

use niffler::{Format, Level};
use zip::CompressionMethod;
use zip::write::SimpleFileOptions;

use crate::bundles::{tar, zip};
use crate::support::rewrite::essence;
use crate::support::viewer::Viewer;
use crate::support::*;

const EXTENSIONS: [&str; 3] = ["zst", "xz", "bz2"];

fn compress(extension: &str, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    if extension == "xz" {
        return liblzma::encode_all(bytes.as_ref(), 1).unwrap();
    }
    let format = if extension == "zst" { Format::Zstd } else { Format::Bzip };
    let mut packed = Vec::new();
    niffler::get_writer(Box::new(&mut packed), format, Level::One).unwrap().write_all(bytes.as_ref()).unwrap();
    packed
}

#[test]
fn each_compression_is_read_as_a_file_a_pipe_a_rotated_piece_and_an_archive() {
    let expected = essence(report(SLOW));
    let (older, newer) = SLOW.split_at(SLOW[..SLOW.len() / 2].rfind("\nI").unwrap() + 1);
    for extension in EXTENSIONS {
        let folder = Folder::new();
        let rotated = format!("apiserver.log.1.{extension}");
        let files = [("apiserver.log".to_owned(), newer.into()), (rotated, compress(extension, older))];
        for (name, bytes) in &files {
            folder.write(&format!("tree/{name}"), bytes);
        }
        let two_streams = [compress(extension, older), compress(extension, newer)].concat();
        assert_eq!(essence(report(&two_streams)), expected, "{extension}");
        for path in [
            folder.write("one", compress(extension, SLOW)),
            folder.path("tree"),
            folder.write("packed.tar", compress(extension, tar(&files))),
            folder.write("b.zip", zip(&files)),
        ] {
            assert_eq!(essence(json("report", &[&path])), expected, "{extension} {path}");
        }
        let piped = klogscope().args(["events", "--count"]).write_stdin(compress(extension, tar(&files))).assert();
        piped.success().stdout(format!("{}\n", load(SLOW).event_count()));
    }
}

#[test]
fn a_member_that_cannot_be_read_is_a_problem() {
    for extension in EXTENSIONS {
        let folder = Folder::new();
        let name = format!("old.{extension}");
        let files =
            [("apiserver.log".to_owned(), SLOW.into()), (name.clone(), compress(extension, HEALTHY)[..30].into())];
        for (name, bytes) in &files {
            folder.write(&format!("tree/{name}"), bytes);
        }
        for path in [folder.path("tree"), folder.write("b.tar", tar(&files))] {
            let (status, out, errors) = run(&["events", "--count", &path]);
            assert_eq!((status, out), (2, format!("{}\n", load(SLOW).event_count())), "{errors}");
            assert_holds(&errors, &[&name]);
            assert!(!errors.contains("no log records"), "{errors}");
        }
    }
}

#[test]
fn a_log_that_could_not_be_read_is_not_called_empty() {
    let folder = Folder::new();
    let path = folder.write("api.log.xz", &compress("xz", HEALTHY)[..30]);
    let (status, out, _) = run(&["report", &path]);
    assert_eq!(status, 2);
    assert_holds(&out, &["Nothing could be read."]);
    let log = load(&compress("xz", HEALTHY)[..30]);
    let screen = Viewer::new(&[log], (80, 24)).screen();
    assert!(screen.contains("Nothing could be read.") && !screen.contains("0 slow"), "{screen}");
}

#[test]
fn a_zip_may_compress_its_members_in_these_ways_too() {
    let folder = Folder::new();
    for method in [CompressionMethod::BZIP2, CompressionMethod::ZSTD] {
        let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        archive.start_file("apiserver.log", SimpleFileOptions::default().compression_method(method)).unwrap();
        archive.write_all(SLOW.as_bytes()).unwrap();
        let path = folder.write("b.zip", archive.finish().unwrap().into_inner());
        assert_eq!(essence(json("report", &[&path])), essence(report(SLOW)), "{method}");
    }
}
