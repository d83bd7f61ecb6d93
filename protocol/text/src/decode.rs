//! The one place where bytes become text.

use std::borrow::Cow;

pub use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use encoding_rs::{UTF_16BE, UTF_16LE};

pub struct Decoded<'a> {
    /// Without its byte-order mark.
    pub text: Cow<'a, str>,
    pub is_utf16: bool,
    /// Some bytes were not valid in the encoding, and became U+FFFD.
    pub has_errors: bool,
}

/// Reads UTF-8, or UTF-16 if a byte-order mark says so. Nothing is guessed.
pub fn text(bytes: &[u8]) -> Decoded<'_> {
    text_in(UTF_8, bytes)
}

/// As [`text`], where the operator has named the encoding of a file without a byte-order mark.
pub fn text_in<'a>(encoding: &'static Encoding, bytes: &'a [u8]) -> Decoded<'a> {
    let (text, encoding, has_errors) = encoding.decode(bytes);
    Decoded { text, is_utf16: [UTF_16LE, UTF_16BE].contains(&encoding), has_errors }
}
