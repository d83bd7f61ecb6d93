//! The one place where bytes become text.

use std::borrow::Cow;

pub struct Decoded<'a> {
    /// Without its byte-order mark.
    pub text: Cow<'a, str>,
    pub is_utf16: bool,
    /// Some bytes were not valid in the encoding, and became U+FFFD.
    pub has_errors: bool,
}

/// Reads UTF-8, or UTF-16 if a byte-order mark says so. Nothing is guessed.
pub fn text(bytes: &[u8]) -> Decoded<'_> {
    let (text, encoding, has_errors) = encoding_rs::UTF_8.decode(bytes);
    Decoded { text, is_utf16: encoding != encoding_rs::UTF_8, has_errors }
}
