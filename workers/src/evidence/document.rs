//! The counts of the body of a DOCX or an ODT. Its pages depend on the program that lays it out, so
//! they are not counted.

use guichet_protocol::evidence::{DocumentFacts, FormatError};

use super::EXPANSION;
use crate::readers::office::Office;
use crate::readers::package::{Step, walk};

/// What these hold is not the body's text: a second copy of a drawing for older programs, text that
/// was deleted or moved away, and notes, which a DOCX keeps in other parts.
const ASIDES: [&str; 6] =
    ["Fallback", "moveFrom", "tracked-changes", "note", "annotation", "binary-data"];

pub fn facts(bytes: &[u8]) -> Result<DocumentFacts, FormatError> {
    let Office { mut package, is_open_document, body, .. } = Office::open(bytes, EXPANSION)?;
    let main_part = match &body[..] {
        [] => return Err(FormatError::NotDeclaredType),
        [only] => only.clone(),
        _ => package.main_part()?,
    };
    let mut counter = Counter::default();
    counter.facts.is_open_document = is_open_document;
    walk(&package.part(&main_part)?, |step| counter.take(step))?;
    if counter.embeds_text { Err(FormatError::UnsupportedFormat) } else { Ok(counter.facts) }
}

#[derive(Default)]
struct Counter {
    facts: DocumentFacts,
    /// Whether each has text so far. A text box puts paragraphs inside another.
    open_paragraphs: Vec<bool>,
    open_asides: usize,
    is_in_word: bool,
    /// Inside the title or the description of a drawing.
    is_in_label: bool,
    /// An ODT's frame may hold its picture in several formats.
    is_after_picture: bool,
    /// Part of the body is a file of another format, such as HTML, which Word converts as it opens.
    embeds_text: bool,
}

impl Counter {
    fn take(&mut self, step: Step) {
        match step {
            Step::Open(name, _) if ASIDES.contains(&name) => self.open_asides += 1,
            Step::Close(name) if ASIDES.contains(&name) => self.open_asides -= 1,
            _ if self.open_asides > 0 => {}
            Step::Open("p" | "h", _) => {
                self.open_paragraphs.push(false);
                self.is_in_word = false;
            }
            Step::Close("p" | "h") => {
                self.facts.paragraphs += u32::from(self.open_paragraphs.pop() == Some(true));
                self.is_in_word = false;
            }
            Step::Open("tab" | "s" | "br" | "cr" | "line-break", _) => self.is_in_word = false,
            Step::Open("tbl" | "table", _) => self.facts.tables += 1,
            Step::Open("blip" | "imagedata", _) => self.facts.images += 1,
            Step::Open("image", _) => self.facts.images += u32::from(!self.is_after_picture),
            Step::Close(name @ ("image" | "frame")) => self.is_after_picture = name == "image",
            Step::Open("altChunk", _) => self.embeds_text = true,
            // `text:title` is a field, which shows.
            Step::Open("title" | "desc", tag) => self.is_in_label = !tag.starts_with("text:"),
            Step::Close("title" | "desc") => self.is_in_label = false,
            Step::Text(..) if self.is_in_label => {}
            Step::Text(around, text) if around == "t" || self.facts.is_open_document => {
                self.add_text(text)
            }
            _ => {}
        }
    }

    fn add_text(&mut self, text: &str) {
        let Some(has_text) = self.open_paragraphs.last_mut() else { return };
        for is_ink in text.chars().map(|c| !c.is_whitespace()) {
            self.facts.words += u32::from(is_ink && !self.is_in_word);
            self.is_in_word = is_ink;
            *has_text |= is_ink;
        }
    }
}
