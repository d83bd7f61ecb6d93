//! Finds the damage that a viewer's parser passes over in silence.
//!
//! Such a parser skips a page that it cannot find, and stops at a stream that it
//! cannot read. The counts would then look complete, and be wrong.

use std::collections::HashSet;
use std::io::{self, Read};

use guichet_protocol::evidence::FormatError;
use hayro::hayro_syntax::content::{TypedIter, UntypedIter};
use hayro::hayro_syntax::object::dict::keys::{
    CONTENTS, COUNT, FORM, KIDS, LENGTH, PAGES, RESOURCES, SUBTYPE,
};
use hayro::hayro_syntax::object::{Array, Dict, Name, Object, ObjectIdentifier, Stream};
use hayro::hayro_syntax::page::Resources;
use hayro::hayro_syntax::{Filter, Pdf};
use memchr::memmem;

/// Of the page tree, and of forms within forms.
const MAX_DEPTH: usize = 32;
const MAX_STREAM_BYTES: u64 = 64_000_000;
const MAX_TOTAL_BYTES: u64 = 256_000_000;

/// The header, and an end marker with no unfinished update after it.
pub fn check_ends(bytes: &[u8]) -> Result<(), FormatError> {
    memmem::find(&bytes[..bytes.len().min(1024 + 5)], b"%PDF-")
        .ok_or(FormatError::NotDeclaredType)?;
    let end = memmem::rfind(bytes, b"%%EOF").ok_or(FormatError::Damaged)?;
    if memmem::find(&bytes[end..], b" obj").is_some() { Err(FormatError::Damaged) } else { Ok(()) }
}

pub fn check_pages(pdf: &Pdf, max_pages: usize) -> Result<(), FormatError> {
    let catalog = pdf.xref().get::<Dict>(pdf.xref().root_id());
    let tree =
        catalog.and_then(|catalog| catalog.get::<Dict>(PAGES)).ok_or(FormatError::Damaged)?;
    let found = count_pages(&tree, 0, &mut HashSet::new())?;
    if found != pdf.pages().len() || tree.get::<usize>(COUNT) != Some(found) {
        return Err(FormatError::Damaged);
    } else if !(1..=max_pages).contains(&found) {
        return Err(FormatError::PageLimit);
    }

    let mut contents = Contents {
        file_bytes: pdf.data().as_ref().len(),
        expanded: 0,
        sound_forms: HashSet::new(),
    };
    for page in pdf.pages().iter() {
        match page.raw().get::<Object>(CONTENTS) {
            Some(Object::Stream(stream)) => contents.check_stream(&stream)?,
            Some(Object::Array(parts)) => {
                let streams: Vec<_> = parts.iter::<Stream>().collect();
                require(streams.len() == parts.raw_iter().count())?;
                streams.iter().try_for_each(|stream| contents.check_stream(stream))?;
            }
            // A page may have no contents, but not contents that cannot be found.
            _ => {
                require(page.raw().get_ref(CONTENTS).is_none())?;
                continue;
            }
        }
        contents.check_operators(
            page.page_stream().ok_or(FormatError::Damaged)?,
            page.resources(),
            0,
        )?;
    }
    Ok(())
}

fn count_pages(
    node: &Dict,
    depth: usize,
    seen: &mut HashSet<ObjectIdentifier>,
) -> Result<usize, FormatError> {
    require(depth <= MAX_DEPTH && node.obj_id().is_none_or(|id| seen.insert(id)))?;
    let Some(kids) = node.get::<Array>(KIDS) else { return Ok(1) };
    let children: Vec<_> = kids.iter::<Dict>().collect();
    require(children.len() == kids.raw_iter().count())?;
    children.iter().map(|child| count_pages(child, depth + 1, seen)).sum()
}

struct Contents {
    file_bytes: usize,
    expanded: u64,
    sound_forms: HashSet<ObjectIdentifier>,
}

impl Contents {
    /// Inflates the stream into nothing, counting the bytes that it really produces.
    fn check_stream(&mut self, stream: &Stream) -> Result<(), FormatError> {
        require(
            stream.dict().get::<f64>(LENGTH).is_none_or(|length| length <= self.file_bytes as f64),
        )?;
        let raw = match stream.filters().as_slice() {
            [Filter::FlateDecode, ..] => stream.raw_data(),
            [Filter::Ascii85Decode, Filter::FlateDecode, ..] => ascii85(&stream.raw_data()).into(),
            _ => return Ok(()),
        };
        if raw.trim_ascii().is_empty() {
            return Ok(());
        }
        // Past the zlib header, and without its checksum, which writers often get wrong.
        let mut inflated = flate2::bufread::DeflateDecoder::new(raw.get(2..).unwrap_or_default())
            .take(MAX_STREAM_BYTES + 1);
        let produced =
            io::copy(&mut inflated, &mut io::sink()).map_err(|_| FormatError::Damaged)?;
        self.expanded += produced;
        if produced > MAX_STREAM_BYTES || self.expanded > MAX_TOTAL_BYTES {
            Err(FormatError::ExpansionLimit)
        } else {
            Ok(())
        }
    }

    /// The operators must parse to their end, and so must the forms that they draw.
    /// A form that draws itself runs into the limit on depth.
    fn check_operators(
        &mut self,
        content: &[u8],
        resources: &Resources,
        depth: usize,
    ) -> Result<(), FormatError> {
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
        let mut has_reached_end = false;
        while let Some(instruction) = instructions.next() {
            let operator: &[u8] = instruction.operator;
            require(interpreted.next().is_some())?;
            has_reached_end = operator == LAST;
            if let (b"Do", Some(Object::Name(name))) = (operator, instruction.operands().next()) {
                self.check_form(
                    &resources.get_x_object(name).ok_or(FormatError::Damaged)?,
                    resources,
                    depth,
                )?;
            }
        }
        require(has_reached_end)
    }

    fn check_form(
        &mut self,
        object: &Stream,
        outer: &Resources,
        depth: usize,
    ) -> Result<(), FormatError> {
        let is_form = object.dict().get::<Name>(SUBTYPE).as_deref() == Some(FORM);
        if is_form && !self.sound_forms.contains(&object.obj_id()) {
            self.check_stream(object)?;
            let own = object.dict().get::<Dict>(RESOURCES).map(Resources::new);
            let content = object.decoded().map_err(|_| FormatError::Damaged)?;
            self.check_operators(&content, own.as_ref().unwrap_or(outer), depth + 1)?;
            self.sound_forms.insert(object.obj_id());
        }
        Ok(())
    }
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

fn require(holds: bool) -> Result<(), FormatError> {
    if holds { Ok(()) } else { Err(FormatError::Damaged) }
}
