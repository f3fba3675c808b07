//! A serializer for structs that are written by the million, each on one line.
//!
//! It writes what `json::write_value` would. But serde_json looks through every key for bytes to escape, where this
//! takes a field's name as it is. It knows only structs, options, strings, plain enums and numbers.

use std::io;

use serde::ser::{Error as _, Impossible, SerializeStruct};
use serde::{Serialize, Serializer};
use serde_json::{Error, Result};

use super::json_string;

/// Bytes of a log, which `write_line` writes as a string. Invalid UTF-8 is replaced.
pub struct LogText<'a>(pub &'a [u8]);

impl Serialize for LogText<'_> {
    #[inline(always)]
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// Appends a value and a newline.
pub fn write_line(value: &impl Serialize, out: &mut Vec<u8>) -> io::Result<()> {
    value.serialize(ValueWriter(out))?;
    out.push(b'\n');
    Ok(())
}

/// Appends one value.
struct ValueWriter<'a>(&'a mut Vec<u8>);

/// Appends the fields of a struct.
struct FieldWriter<'a> {
    out: &'a mut Vec<u8>,
    has_field: bool,
}

impl SerializeStruct for FieldWriter<'_> {
    type Ok = ();
    type Error = Error;

    #[inline(always)]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<()> {
        self.out.extend_from_slice(if self.has_field { b",\"" } else { b"\"" });
        self.has_field = true;
        self.out.extend_from_slice(name.as_bytes());
        self.out.extend_from_slice(b"\":");
        value.serialize(ValueWriter(self.out))
    }

    #[inline]
    fn end(self) -> Result<()> {
        self.out.push(b'}');
        Ok(())
    }
}

/// Defines the methods for values that serde_json writes without a string.
macro_rules! left_to_serde_json {
    ($($method:ident($type:ty)),*) => {$(
        fn $method(self, value: $type) -> Result<()> {
            serde_json::to_writer(self.0, &value)
        }
    )*};
}

/// Defines the methods for what no line holds.
macro_rules! refused {
    ($($method:ident$(<$value:ident>)?($($argument:ty),*) -> $result:ty;)*) => {$(
        fn $method$(<$value: Serialize + ?Sized>)?(self, $(_: $argument),*) -> Result<$result> {
            Err(Error::custom(concat!("a JSON line cannot ", stringify!($method))))
        }
    )*};
}

type Refused = Impossible<(), Error>;

impl<'a> Serializer for ValueWriter<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeStruct = FieldWriter<'a>;
    type SerializeSeq = Refused;
    type SerializeTuple = Refused;
    type SerializeTupleStruct = Refused;
    type SerializeTupleVariant = Refused;
    type SerializeMap = Refused;
    type SerializeStructVariant = Refused;

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<FieldWriter<'a>> {
        self.0.push(b'{');
        Ok(FieldWriter { out: self.0, has_field: false })
    }

    #[inline]
    fn serialize_bytes(self, text: &[u8]) -> Result<()> {
        json_string::write(text, self.0).map_err(Error::io)
    }

    fn serialize_str(self, text: &str) -> Result<()> {
        self.serialize_bytes(text.as_bytes())
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<()> {
        self.serialize_str(variant)
    }

    #[inline]
    fn serialize_none(self) -> Result<()> {
        self.0.extend_from_slice(b"null");
        Ok(())
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        value.serialize(self)
    }

    left_to_serde_json! {
        serialize_bool(bool), serialize_f32(f32), serialize_f64(f64),
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64)
    }

    refused! {
        serialize_char(char) -> ();
        serialize_unit() -> ();
        serialize_unit_struct(&'static str) -> ();
        serialize_newtype_struct<T>(&'static str, &T) -> ();
        serialize_newtype_variant<T>(&'static str, u32, &'static str, &T) -> ();
        serialize_seq(Option<usize>) -> Refused;
        serialize_tuple(usize) -> Refused;
        serialize_tuple_struct(&'static str, usize) -> Refused;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> Refused;
        serialize_map(Option<usize>) -> Refused;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> Refused;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::json::write_value;
    use crate::syntax::severity::Severity;

    #[derive(Serialize)]
    struct Line {
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<usize>,
        severity: Severity,
        text: Option<String>,
        seconds: f64,
        cut: bool,
        inner: Option<Box<Line>>,
    }

    fn any_line(random: &mut fastrand::Rng) -> Line {
        Line {
            id: random.bool().then(|| random.usize(..)),
            severity: random.choice(Severity::ALL).unwrap(),
            text: random.bool().then(|| (0..random.usize(..9)).map(|_| random.char(..'\u{100}')).collect()),
            seconds: f64::from_bits(random.u64(..)),
            cut: random.bool(),
            inner: random.bool().then(|| Box::new(any_line(random))),
        }
    }

    #[test]
    fn a_line_is_what_serde_json_writes() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let line = any_line(&mut random);
            let mut fast = Vec::new();
            let mut plain = Vec::new();
            write_line(&line, &mut fast).unwrap();
            write_value(&line, &mut plain).unwrap();
            plain.push(b'\n');
            assert_eq!(fast, plain);
        }
    }
}
