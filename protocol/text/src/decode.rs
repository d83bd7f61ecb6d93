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
    Decoded { text, is_utf16: is_utf16(encoding), has_errors }
}

/// As [`text`], for bytes that come in blocks.
pub struct Stream {
    decoder: encoding_rs::Decoder,
    pub has_errors: bool,
}

impl Default for Stream {
    fn default() -> Self {
        Self { decoder: UTF_8.new_decoder(), has_errors: false }
    }
}

impl Stream {
    pub fn append(&mut self, block: &[u8], is_last: bool, text: &mut String) {
        text.reserve(self.decoder.max_utf8_buffer_length(block.len()).unwrap_or(usize::MAX));
        let (_, _, has_errors) = self.decoder.decode_to_string(block, text, is_last);
        self.has_errors |= has_errors;
    }

    pub fn is_utf16(&self) -> bool {
        is_utf16(self.decoder.encoding())
    }
}

fn is_utf16(encoding: &'static Encoding) -> bool {
    [UTF_16LE, UTF_16BE].contains(&encoding)
}
