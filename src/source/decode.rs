//! Undoes compression and text encodings.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Reader;

/// Reads up to `len` bytes ahead, and returns them with a reader that still starts at them.
/// An error is left for that reader's user, so that what came before it is not lost.
pub fn peek(mut reader: Reader, len: usize) -> (Vec<u8>, Reader) {
    let mut head = Vec::new();
    let outcome = reader.by_ref().take(len as u64).read_to_end(&mut head);
    put_back(head, outcome, reader)
}

/// Like `peek`, but stops at the end of the first line.
pub fn peek_line(reader: Reader, len: usize) -> (Vec<u8>, Reader) {
    let (mut head, mut reader) = (Vec::new(), BufReader::new(reader));
    let outcome = reader.by_ref().take(len as u64).read_until(b'\n', &mut head);
    put_back(head, outcome, Box::new(reader))
}

fn put_back(head: Vec<u8>, outcome: io::Result<usize>, reader: Reader) -> (Vec<u8>, Reader) {
    let rest = outcome.map_or_else(|error| Box::new(Failed(error)) as Reader, |_| reader);
    (head.clone(), Box::new(Cursor::new(head).chain(rest)))
}

struct Failed(io::Error);

impl Read for Failed {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::new(self.0.kind(), self.0.to_string()))
    }
}

pub fn decompressed(reader: Reader) -> io::Result<Reader> {
    // niffler refuses input that is shorter than a signature.
    let (head, reader) = peek(reader, 5);
    if head.len() < 5 {
        return Ok(reader);
    }
    match niffler::send::get_reader(reader) {
        Ok((reader, _)) => Ok(reader),
        Err(niffler::Error::IOError(error)) => Err(error),
        Err(_) => Err(io::Error::other("only gzip compression can be read; decompress it first, or pipe it in")),
    }
}

/// UTF-8 without a BOM. Bytes that are not valid pass through, to be replaced when shown.
pub fn text(reader: Reader) -> io::Result<Reader> {
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(decompressed(reader)?)))
}
