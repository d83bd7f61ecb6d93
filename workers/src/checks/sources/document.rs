//! Documents, as lines of text. A page that is only a picture is an error, since "holds no secret"
//! must not pass on it.

use guichet_protocol::checks::Source;
use mail_parser::{Address, Message, MessageParser, MimeHeaders, PartType};

use super::{explain, office, pdf};
use crate::checks::Problem;
use crate::checks::table::Table;
use crate::checks::values::Cell;
use crate::readers::package;

/// Of messages within messages.
const MAX_DEPTH: usize = 8;

pub enum Page {
    Text(String),
    /// It shows something, and has no text that can be read.
    Scan,
}

pub fn load(file: &str, bytes: Vec<u8>, source: &Source, table: &mut Table) -> Result<(), Problem> {
    let pages = pages(file, bytes, source, 0).map_err(|problem| table.at(0, &problem))?;
    let mut lines_before = 0;
    for (page_number, page) in (1..).zip(pages) {
        let text = match page {
            Page::Text(text) => text.replace("\r\n", "\n"),
            Page::Scan if source.skip_scans => continue,
            Page::Scan => {
                let problem = format!(
                    "page {page_number} is a scan or a picture, with no text to check; run OCR on it, or \
                     leave such pages out with `skip_scans = true`"
                );
                return Err(table.at(0, &problem));
            }
        };
        for (line, text) in (1..).zip(text.split_terminator(['\n', '\r']).map(Cell::from)) {
            lines_before += 1;
            if !text.is_blank() {
                let (page, line) = (Cell::Integer(page_number), Cell::Integer(line));
                table.push_named(
                    lines_before,
                    &[("file", file.into()), ("page", page), ("line", line), ("text", text)],
                )?;
            }
        }
    }
    Ok(())
}

/// The first bytes say which format it is. Only a message is known by its name.
fn pages(name: &str, bytes: Vec<u8>, source: &Source, depth: usize) -> Result<Vec<Page>, Problem> {
    let has_extension = |extension| name.to_ascii_lowercase().ends_with(extension);
    if bytes.starts_with(b"%PDF-") || has_extension(".pdf") {
        Ok(pdf::pages(bytes).map_err(explain)?)
    } else if package::is_container(&bytes) || has_extension(".docx") || has_extension(".odt") {
        Ok(office::pages(&bytes)?)
    } else if image::guess_format(&bytes).is_ok() && str::from_utf8(&bytes).is_err() {
        Ok(vec![Page::Scan])
    } else if has_extension(".mbox") {
        Err("it is a mailbox, whose messages are encoded; save each as an .eml file".into())
    } else if has_extension(".eml") {
        message(
            &MessageParser::new().parse(&bytes).ok_or("it is not an e-mail message")?,
            source,
            depth,
        )
    } else {
        Ok(vec![Page::Text(super::text(&bytes, source)?.into_owned())])
    }
}

/// The headers and the bodies are page 1. Each attachment's pages follow.
fn message(message: &Message, source: &Source, depth: usize) -> Result<Vec<Page>, Problem> {
    if depth == MAX_DEPTH {
        return Err("its messages lie more than 8 deep".into());
    }
    let mut first = String::new();
    for (name, written) in message.headers_raw() {
        let value =
            message.subject().filter(|_| name.eq_ignore_ascii_case("subject")).unwrap_or(written);
        first += &format!("{name}: {}\n", Vec::from_iter(value.split_whitespace()).join(" "));
    }
    let addresses = message.headers().iter().filter_map(|header| header.value.as_address());
    let names = addresses.flat_map(Address::iter).filter_map(|address| address.name());
    // Such a name is written in a code that no pattern would match.
    first.extend(names.filter(|name| !name.is_ascii()).map(|name| format!("{name}\n")));
    let mut attached = Vec::new();
    for part in &message.parts {
        let name = part.attachment_name().unwrap_or_default();
        match &part.body {
            _ if part.is_encoding_problem => {
                return Err("a part of it cannot be decoded; get the file again".into());
            }
            PartType::Text(text) | PartType::Html(text)
                if text.contains(['\0', char::REPLACEMENT_CHARACTER]) =>
            {
                return Err("a part of it is not text in the encoding that it states; save that part as a file".into());
            }
            PartType::Text(text) => first += &format!("\n{text}"),
            // The markup too, since a link's address may hold what is sought.
            PartType::Html(html) => {
                first += &format!("\n{}\n{html}", mail_parser::decoders::html::html_to_text(html))
            }
            PartType::Binary(bytes) | PartType::InlineBinary(bytes) => attached.extend(
                pages(name, bytes.to_vec(), source, depth + 1)
                    .map_err(|problem| format!("in the attachment \"{name}\", {problem}"))?,
            ),
            PartType::Message(inner) => attached.extend(self::message(inner, source, depth + 1)?),
            PartType::Multipart(_) => {}
        }
    }
    Ok([Page::Text(first)].into_iter().chain(attached).collect())
}
