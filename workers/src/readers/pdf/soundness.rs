//! Finds the damage that a viewer's parser passes over in silence.
//!
//! Such a parser stops at a stream that it cannot read. The counts would then look complete, and
//! be wrong.

use std::collections::HashSet;
use std::io::{self, Read};

use guichet_protocol::evidence::FormatError;
use hayro::hayro_syntax::Filter;
use hayro::hayro_syntax::content::{TypedIter, UntypedIter};
use hayro::hayro_syntax::object::dict::keys::{CONTENTS, FORM, LENGTH, RESOURCES, SUBTYPE};
use hayro::hayro_syntax::object::{Dict, Name, Object, ObjectIdentifier, Stream};
use hayro::hayro_syntax::page::Resources;
use memchr::memmem;

use super::require;

/// Of forms within forms.
const MAX_DEPTH: usize = 32;
/// Of one page or form.
const MAX_STREAM_BYTES: u64 = 64_000_000;
/// All pages together may expand to this, or to a multiple of the file if that is more.
const MAX_TOTAL_BYTES: u64 = 256_000_000;
const MAX_GROWTH: u64 = 8;

/// An end marker, with no unfinished update after it.
pub fn check_end(bytes: &[u8]) -> Result<(), FormatError> {
    let end = memmem::rfind(bytes, b"%%EOF").ok_or(FormatError::Damaged)?;
    require(memmem::find(&bytes[end..], b" obj").is_none())
}

pub struct Contents {
    file_bytes: usize,
    expanded: u64,
    sound_forms: HashSet<ObjectIdentifier>,
}

impl Contents {
    pub fn new(file_bytes: usize) -> Self {
        Self { file_bytes, expanded: 0, sound_forms: HashSet::new() }
    }

    pub fn of_page(&mut self, page: &Dict) -> Result<Vec<u8>, FormatError> {
        match page.get::<Object>(CONTENTS) {
            Some(Object::Stream(stream)) => self.decode(&stream),
            Some(Object::Array(parts)) => {
                let (mut content, mut found) = (Vec::new(), 0);
                for stream in parts.iter::<Stream>() {
                    content.extend(self.decode(&stream)?);
                    content.push(b' ');
                    found += 1;
                }
                require(found == parts.raw_iter().count()).map(|()| content)
            }
            // A page may have no contents, but not contents that cannot be found.
            _ => require(page.get_ref(CONTENTS).is_none()).map(|()| Vec::new()),
        }
    }

    fn decode(&mut self, stream: &Stream) -> Result<Vec<u8>, FormatError> {
        let inflated = self.check_stream(stream)?;
        let decoded = stream.decoded().map_err(|_| FormatError::Damaged)?;
        // The parser drops a last row that is shorter than the stream's predictor says.
        require(inflated == 0 || !decoded.is_empty()).map(|()| decoded.into())
    }

    /// Inflates the stream into nothing, and returns the bytes that it really produces.
    fn check_stream(&mut self, stream: &Stream) -> Result<u64, FormatError> {
        require(
            stream.dict().get::<f64>(LENGTH).is_none_or(|length| length <= self.file_bytes as f64),
        )?;
        let raw = match stream.filters().as_slice() {
            [Filter::FlateDecode, ..] => stream.raw_data(),
            [Filter::Ascii85Decode, Filter::FlateDecode, ..] => ascii85(&stream.raw_data()).into(),
            _ => return Ok(0),
        };
        if raw.trim_ascii().is_empty() {
            return Ok(0);
        }
        // Past the zlib header, and without its checksum, which writers often get wrong.
        let mut inflated = flate2::bufread::DeflateDecoder::new(raw.get(2..).unwrap_or_default())
            .take(MAX_STREAM_BYTES + 1);
        let produced =
            io::copy(&mut inflated, &mut io::sink()).map_err(|_| FormatError::Damaged)?;
        self.expanded += produced;
        let max_total = MAX_TOTAL_BYTES.max(MAX_GROWTH * self.file_bytes as u64);
        if produced > MAX_STREAM_BYTES || self.expanded > max_total {
            Err(FormatError::ExpansionLimit)
        } else {
            Ok(produced)
        }
    }

    /// The operators must parse to their end, and so must the forms that they draw.
    /// A form that draws itself runs into the limit on depth. Returns whether any operator paints.
    pub fn check_operators(
        &mut self,
        content: &[u8],
        resources: &Resources,
        depth: usize,
    ) -> Result<bool, FormatError> {
        const LAST: &[u8] = b"EndOfContent";
        require(depth <= MAX_DEPTH)?;
        // Whatever filters it came through.
        if content.len() as u64 > MAX_STREAM_BYTES {
            return Err(FormatError::ExpansionLimit);
        }
        let content = [content, b"\n", LAST, b"\n"].concat();
        let mut instructions = UntypedIter::new(&content);
        // The interpreter's own reader, which also gives up at a path's bad operand.
        let mut interpreted = TypedIter::new(&content);
        let (mut has_reached_end, mut paints) = (false, false);
        while let Some(instruction) = instructions.next() {
            let operator: &[u8] = instruction.operator;
            require(interpreted.next().is_some())?;
            has_reached_end = operator == LAST;
            paints |= is_painting(operator);
            if let (b"Do", Some(Object::Name(name))) = (operator, instruction.operands().next()) {
                self.check_form(
                    &resources.get_x_object(name).ok_or(FormatError::Damaged)?,
                    resources,
                    depth,
                )?;
            }
        }
        require(has_reached_end).map(|()| paints)
    }

    fn check_form(
        &mut self,
        object: &Stream,
        outer: &Resources,
        depth: usize,
    ) -> Result<(), FormatError> {
        let is_form = object.dict().get::<Name>(SUBTYPE).as_deref() == Some(FORM);
        if is_form && !self.sound_forms.contains(&object.obj_id()) {
            let own = object.dict().get::<Dict>(RESOURCES).map(Resources::new);
            let content = self.decode(object)?;
            self.check_operators(&content, own.as_ref().unwrap_or(outer), depth + 1)?;
            self.sound_forms.insert(object.obj_id());
        }
        Ok(())
    }
}

/// It shows text, an image, a form or a shading, or fills or strokes a path.
fn is_painting(operator: &[u8]) -> bool {
    let shows = matches!(operator, b"Tj" | b"TJ" | b"'" | b"\"" | b"Do" | b"BI" | b"sh");
    shows
        || matches!(
            operator,
            [b'f' | b'F' | b'b' | b'B' | b's' | b'S'] | [b'f' | b'b' | b'B', b'*']
        )
}

/// ReportLab wraps every deflated stream in this.
fn ascii85(text: &[u8]) -> Vec<u8> {
    let mut digits = Vec::new();
    for byte in text.strip_prefix(b"<~").unwrap_or(text).iter().take_while(|byte| **byte != b'~') {
        match byte {
            b'z' => digits.extend([0; 5]),
            b'!'..=b'u' => digits.push(byte - b'!'),
            _ => {}
        }
    }
    let group = |digits: &[u8]| {
        let padded = digits.iter().chain(&[84; 4]).take(5);
        let number = padded
            .fold(0u32, |number, digit| number.wrapping_mul(85).wrapping_add((*digit).into()));
        number.to_be_bytes().into_iter().take(digits.len() - 1)
    };
    digits.chunks(5).flat_map(group).collect()
}
