//! The text of DOCX and ODT files. A paragraph is a line, and so is a row of a table.

use guichet_protocol::evidence::FormatError;

use super::document::Page;
use super::{EXPANSION, explain};
use crate::readers::office::Office;
use crate::readers::package::{Step, attribute, walk};

pub fn pages(bytes: &[u8]) -> Result<Vec<Page>, &'static str> {
    match read(bytes).map_err(explain)? {
        // Such text must not meet "the policy says", nor be left out of "it holds no secret".
        (_, true) => {
            Err("it has text that was deleted with changes tracked; accept or reject the changes")
        }
        (pages, false) => Ok(pages),
    }
}

/// Also returns whether any text is marked as deleted.
fn read(bytes: &[u8]) -> Result<(Vec<Page>, bool), FormatError> {
    let Office { mut package, is_open_document, body, margins } = Office::open(bytes, EXPANSION)?;
    if body.is_empty() {
        return Err(FormatError::UnsupportedFormat);
    }
    let mut writer = Writer { is_open_document, ..Writer::default() };
    for name in &body {
        walk(&package.part(name)?, |step| writer.take(step))?;
    }
    writer.end_page();
    // Apart from the body, so that a footer does not make a scan pass for text.
    let mut pages = std::mem::take(&mut writer.pages);
    for name in &margins {
        walk(&package.part(name)?, |step| writer.take(step))?;
    }
    writer.text.extend(writer.links.iter().map(|link| format!("{link}\n")));
    writer.end_page();
    let margins = writer.pages.into_iter().filter_map(|page| match page {
        Page::Text(text) => Some(text),
        // A logo.
        Page::Scan => None,
    });
    match pages.last_mut() {
        Some(Page::Text(last)) => last.extend(margins),
        _ => pages.push(Page::Text(margins.collect())),
    }
    Ok((pages, writer.has_deletions))
}

#[derive(Default)]
struct Writer {
    is_open_document: bool,
    pages: Vec<Page>,
    text: String,
    has_picture: bool,
    has_deletions: bool,
    /// The address of each, which may hold what is sought.
    links: Vec<String>,
    open_paragraphs: usize,
    open_rows: usize,
    /// A list of tab stops holds `tab` elements that are no characters.
    is_in_tab_stops: bool,
}

impl Writer {
    fn take(&mut self, step: Step) {
        match step {
            Step::Open("p" | "h", _) => self.open_paragraphs += 1,
            Step::Close("p" | "h") => {
                self.open_paragraphs -= 1;
                self.text.push(if self.open_rows > 0 { '\t' } else { '\n' });
            }
            Step::Open("tr" | "table-row", _) => self.open_rows += 1,
            Step::Close("tr" | "table-row") => {
                self.open_rows -= 1;
                self.text.push('\n');
            }
            Step::Open("tabs", _) => self.is_in_tab_stops = true,
            Step::Close("tabs") => self.is_in_tab_stops = false,
            Step::Open("tab", _) if !self.is_in_tab_stops => self.text.push('\t'),
            Step::Open("s", _) => self.text.push(' '),
            Step::Open("noBreakHyphen", _) => self.text.push('-'),
            Step::Open("br", tag) if attribute(tag, "type").as_deref() == Some("page") => {
                self.end_page()
            }
            Step::Open("br" | "cr" | "line-break", _) => self.text.push('\n'),
            // Where the editor last saw a page end. Inside a paragraph, it would cut a line in two.
            Step::Open("lastRenderedPageBreak" | "soft-page-break", _)
                if self.text.ends_with('\n') && !self.text.trim().is_empty() =>
            {
                self.end_page();
            }
            Step::Open("blip" | "imagedata" | "image", _) => self.has_picture = true,
            Step::Text("t" | "instrText", text) => self.text += text,
            Step::Open("delText" | "deletion", _) => self.has_deletions = true,
            Step::Open("a", tag) => self.links.extend(attribute(tag, "href")),
            Step::Open("Relationship", tag)
                if attribute(tag, "TargetMode").is_some_and(|it| it == "External") =>
            {
                self.links.extend(attribute(tag, "Target"));
            }
            Step::Text(around, text)
                if self.is_open_document && self.open_paragraphs > 0 && around != "binary-data" =>
            {
                self.text += text;
            }
            _ => {}
        }
    }

    fn end_page(&mut self) {
        let (text, has_picture) =
            (std::mem::take(&mut self.text), std::mem::take(&mut self.has_picture));
        self.pages.push(if has_picture && text.trim().is_empty() {
            Page::Scan
        } else {
            Page::Text(text)
        });
    }
}
