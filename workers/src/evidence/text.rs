//! A file as text, a block at a time, and its lines.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};

use guichet_protocol::evidence::{Encoding, FormatError, Note, TextFacts};
use guichet_text::decode;

use crate::count;

const BLOCK_BYTES: u64 = 256 << 10;
const SAMPLE_BYTES: usize = 4096;

pub fn facts(input: impl Read) -> Result<TextFacts, FormatError> {
    let (mut line_ends, mut last_is_open) = (0, false);
    let Reading { encoding, notes } = read(input, |piece, _| {
        let text = piece.as_bytes();
        let ends_line = |at: &usize| text[*at] == b'\n' || text.get(at + 1) != Some(&b'\n');
        line_ends += memchr::memchr2_iter(b'\n', b'\r', text).filter(ends_line).count();
        last_is_open = text.last().map_or(last_is_open, |last| !matches!(last, b'\n' | b'\r'));
        Ok(())
    })?;
    Ok(TextFacts { lines: count(line_ends + usize::from(last_is_open)), encoding, notes })
}

pub struct Reading {
    pub encoding: Encoding,
    pub notes: BTreeSet<Note>,
}

/// Gives `take` each piece of the text, and whether it is the last. No piece holds a NUL, and none
/// ends between a CR and its LF.
pub fn read(
    input: impl Read,
    mut take: impl FnMut(&str, bool) -> Result<(), FormatError>,
) -> Result<Reading, FormatError> {
    let (mut input, mut decoder) = (BufReader::new(input), decode::Stream::default());
    let (mut block, mut piece) = (Vec::new(), String::new());
    let (mut signs, mut notes, mut total_bytes) = (BinarySigns::default(), BTreeSet::new(), 0);
    loop {
        block.clear();
        let read = input.by_ref().take(BLOCK_BYTES).read_to_end(&mut block);
        total_bytes += read.map_err(|_| FormatError::Damaged)?;
        let is_last = input.fill_buf().map_err(|_| FormatError::Damaged)?.is_empty();
        decoder.append(&block, is_last, &mut piece);
        // DOS programs end a file with Control-Z.
        if is_last && piece.ends_with('\u{1A}') {
            piece.pop();
        }
        if signs.are_seen_with(piece.as_bytes()) {
            return Err(FormatError::NotDeclaredType);
        }
        if piece.contains('\0') {
            notes.insert(Note::NulBytes);
            piece.retain(|c| c != '\0');
        }
        if decoder.is_utf16() && holds_ascii_lines(&block) {
            notes.insert(Note::MixedEncodings);
        }
        let whole = piece.len() - usize::from(!is_last && piece.ends_with('\r'));
        take(&piece[..whole], is_last)?;
        piece.drain(..whole);
        if is_last {
            break;
        }
    }
    let is_cut_short = !total_bytes.is_multiple_of(2) && !notes.contains(&Note::MixedEncodings);
    let encoding = match (decoder.is_utf16(), decoder.has_errors) {
        (true, _) if is_cut_short => return Err(FormatError::Damaged),
        (true, _) => Encoding::Utf16,
        (false, false) => Encoding::Utf8,
        // Lines and cells are delimited in ASCII, so the lost letters change no count.
        (false, true) => Encoding::Windows1252,
    };
    Ok(Reading { encoding, notes })
}

/// Lines that another program has appended to a UTF-16 log decode without an error, as one long
/// word. No language gives this many such bytes in a row.
fn holds_ascii_lines(block: &[u8]) -> bool {
    const SHORTEST_RUN: usize = 32;
    let is_ascii_text = |byte: &u8| matches!(byte, b' '..=b'~' | b'\t' | b'\r' | b'\n');
    let mut runs = block.split(|byte| !is_ascii_text(byte));
    runs.any(|run| run.len() >= SHORTEST_RUN && run.contains(&b'\n'))
}

/// Control bytes make a file binary, unless they lie among more numerous, scattered NULs.
/// Text saved in a wide encoding has both, and deserves the warning about NULs, not a refusal.
#[derive(Default)]
struct BinarySigns {
    has_controls: bool,
    has_padding: bool,
    /// Of the first bytes. `None` until they are seen.
    starts_as_wide_text: Option<bool>,
}

impl BinarySigns {
    fn are_seen_with(&mut self, piece: &[u8]) -> bool {
        // Logs hold bells, backspaces, form feeds, shifts and escapes. No text holds the others.
        let is_control = |byte: &u8| matches!(byte, 1..=6 | 0x10..=0x1A | 0x1C..=0x1F);
        let controls = |bytes: &[u8]| bytes.iter().filter(|byte| is_control(byte)).count();
        let sample = &piece[..piece.len().min(SAMPLE_BYTES)];
        let is_wide = || controls(sample) < memchr::memchr_iter(0, sample).count();
        let starts_as_wide_text = *self.starts_as_wide_text.get_or_insert_with(is_wide);
        // Without an early exit, this is vectorized.
        self.has_controls |= piece.iter().fold(false, |seen, byte| seen | is_control(byte));
        self.has_padding |= memchr::memmem::find(piece, &[0; 3]).is_some();
        self.has_controls && (!starts_as_wide_text || self.has_padding)
    }
}
