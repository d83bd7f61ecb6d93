//! Text in the encodings that people save it in, and its lines.

use std::borrow::Cow;

use guichet_protocol::evidence::{Encoding, Flaw, TextFacts};

use crate::count;

pub fn facts(bytes: &[u8]) -> Result<TextFacts, Flaw> {
    let (text, encoding) = decode(bytes)?;
    let ends_line = |at: &usize| text[*at] == b'\n' || text.get(at + 1) != Some(&b'\n');
    let line_ends = memchr::memchr2_iter(b'\n', b'\r', &text).filter(ends_line).count();
    let last_is_open = !matches!(text.last(), Some(b'\n' | b'\r'));
    Ok(TextFacts { lines: count(line_ends + usize::from(last_is_open)), encoding })
}

/// The text without its byte-order mark, in an encoding that agrees with ASCII.
/// Lines and cells are delimited in ASCII, so nothing more needs decoding.
pub fn decode(bytes: &[u8]) -> Result<(Cow<'_, [u8]>, Encoding), Flaw> {
    let (text, encoding) = match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        _ if is_mostly_zero(bytes, 1) => utf16(bytes, u16::from_le_bytes)?,
        _ if is_mostly_zero(bytes, 0) => utf16(bytes, u16::from_be_bytes)?,
        _ => {
            let text = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
            // DOS programs end a file with Control-Z.
            let text = text.strip_suffix(b"\x1A").unwrap_or(text);
            (
                text.into(),
                if str::from_utf8(text).is_ok() { Encoding::Utf8 } else { Encoding::Windows1252 },
            )
        }
    };
    // Logs hold bells, backspaces, form feeds, shifts and escapes. No text holds the others.
    let is_binary = |byte: &u8| matches!(byte, 0..=6 | 0x10..=0x1A | 0x1C..=0x1F);
    if text.iter().any(is_binary) { Err(Flaw::NotDeclaredType) } else { Ok((text, encoding)) }
}

/// UTF-16 without a mark shows as a zero in every other byte.
fn is_mostly_zero(bytes: &[u8], side: usize) -> bool {
    let (units, _) = bytes[..bytes.len().min(4096)].as_chunks::<2>();
    bytes.len().is_multiple_of(2)
        && units.iter().filter(|unit| unit[side] == 0).count() * 2 > units.len()
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<(Cow<'static, [u8]>, Encoding), Flaw> {
    let (units, []) = bytes.as_chunks() else { return Err(Flaw::Damaged) };
    let units: Vec<_> = units.iter().copied().map(unit).collect();
    Ok((String::from_utf16_lossy(&units).into_bytes().into(), Encoding::Utf16))
}
