//! A file as text, and its lines.

use std::borrow::Cow;

use guichet_protocol::evidence::{Encoding, FormatError, TextFacts};

use crate::count;
use guichet_text::decode;

const SAMPLE_BYTES: usize = 4096;

pub fn facts(bytes: &[u8]) -> Result<TextFacts, FormatError> {
    let Text { content, encoding, has_nul_bytes } = Text::read(bytes)?;
    let text = content.as_bytes();
    let ends_line = |at: &usize| text[*at] == b'\n' || text.get(at + 1) != Some(&b'\n');
    let line_ends = memchr::memchr2_iter(b'\n', b'\r', text).filter(ends_line).count();
    let last_is_open = !matches!(text.last(), Some(b'\n' | b'\r'));
    Ok(TextFacts { lines: count(line_ends + usize::from(last_is_open)), encoding, has_nul_bytes })
}

pub struct Text<'a> {
    /// Without NUL bytes, which would split a CR from its LF.
    pub content: Cow<'a, str>,
    pub encoding: Encoding,
    pub has_nul_bytes: bool,
}

impl<'a> Text<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, FormatError> {
        let decoded = decode::text(bytes);
        let encoding = match (decoded.is_utf16, decoded.has_errors) {
            (true, _) if !bytes.len().is_multiple_of(2) => return Err(FormatError::Damaged),
            (true, _) => Encoding::Utf16,
            (false, false) => Encoding::Utf8,
            // Lines and cells are delimited in ASCII, so the lost letters change no count.
            (false, true) => Encoding::Windows1252,
        };
        let mut content = decoded.text;
        // DOS programs end a file with Control-Z.
        if content.ends_with('\u{1A}') {
            content.to_mut().pop();
        }
        if is_binary(content.as_bytes()) {
            return Err(FormatError::NotDeclaredType);
        }
        let has_nul_bytes = content.contains('\0');
        if has_nul_bytes {
            content = content.replace('\0', "").into();
        }
        Ok(Self { content, encoding, has_nul_bytes })
    }
}

/// Control bytes make a file binary, unless they lie among more numerous, scattered NULs.
/// Text saved in a wide encoding has both, and deserves the warning about NULs, not a refusal.
fn is_binary(text: &[u8]) -> bool {
    // Logs hold bells, backspaces, form feeds, shifts and escapes. No text holds the others.
    let is_control = |byte: &u8| matches!(byte, 1..=6 | 0x10..=0x1A | 0x1C..=0x1F);
    let sample = &text[..text.len().min(SAMPLE_BYTES)];
    let controls = sample.iter().filter(|byte| is_control(byte)).count();
    let nuls = memchr::memchr_iter(0, sample).count();
    let has_padding = || memchr::memmem::find(text, &[0; 3]).is_some();
    text.iter().any(is_control) && (controls >= nuls || has_padding())
}
