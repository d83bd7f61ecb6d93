//! Where a source is: in files, on a page, or in a download.

use guichet_protocol::checks::{Format, Page};
use guichet_protocol::sha256_hex;

use crate::grammar;

const MAX_ADDRESS_BYTES: usize = 2_000;
const MAX_PAGES: u32 = 1_000;
const MAX_SECONDS: u32 = 300;
const MAX_IGNORED: usize = 50;
const MAX_TEXT_BYTES: usize = 200;

pub struct Location {
    /// A name or a glob. For what the browser fetches, the name of its copy in the vault.
    pub file: String,
    pub page: Option<Page>,
    /// The format that the file's name suggests.
    pub format: Option<Format>,
}

/// The error completes a sentence that begins with the source's name.
pub fn read(written: &grammar::Source) -> Result<Location, &'static str> {
    let grammar::Source { next, max_pages, seconds, ignore_requests, format, .. } = written;
    let turns_pages = next.is_some() || max_pages.is_some() || ignore_requests.is_some();
    let (address, is_download) = match (&written.file, &written.page, &written.download) {
        (Some(_), ..) | (.., Some(_))
            if written.page.is_none() && (turns_pages || *format == Some(Format::Fields)) =>
        {
            return Err(
                "has `next`, `max_pages`, `ignore_requests` or the format `fields`, which go with `page`",
            );
        }
        (Some(_), None, None) if seconds.is_some() => {
            return Err("has `seconds`, which goes with `page` or `download`");
        }
        (Some(file), None, None) => return in_files(file),
        (None, Some(address), None) => (address, false),
        (None, None, Some(address)) => (address, true),
        _ => return Err("needs exactly one of `file`, `page` and `download`"),
    };
    let usual = Page::at(address);
    let page = Page {
        is_download,
        next: next.as_deref().map(|name| name.trim().into()),
        max_pages: max_pages.unwrap_or(usual.max_pages),
        seconds: seconds.unwrap_or(usual.seconds),
        ignore_requests: ignore_requests.clone().unwrap_or_default(),
        ..usual
    };
    let path = address.split(['?', '#']).next().unwrap_or_default();
    let by_name = Format::of_name(path).filter(|_| is_download);
    let is_short = |text: &String| text.len() <= MAX_TEXT_BYTES;
    let ignored = &page.ignore_requests;
    let problem = match format.or(by_name) {
        _ if !is_an_address(address) => {
            "has an address that does not begin with https:// or http://, or has a space, a user name or over 2,000 bytes"
        }
        _ if !(1..=MAX_PAGES).contains(&page.max_pages) => {
            "has a `max_pages` that is not from 1 to 1,000"
        }
        _ if !(1..=MAX_SECONDS).contains(&page.seconds) => {
            "has `seconds` that are not from 1 to 300"
        }
        _ if ignored.len() > MAX_IGNORED
            || ignored.iter().any(String::is_empty)
            || !ignored.iter().chain(&page.next).all(is_short) =>
        {
            "may have 50 `ignore_requests`, each of 1 to 200 bytes, and a `next` of up to 200"
        }
        None | Some(Format::Files) if is_download => {
            "needs a `format`, such as \"csv\", which its address does not give"
        }
        Some(format) if !is_download && ![Format::Fields, Format::Document].contains(&format) => {
            "is a page, whose `format` is \"fields\", \"document\", or left out for a table; for a file, write `download`"
        }
        _ => {
            // Covers everything that affects what is fetched, so that another source's copy is
            // never reused.
            let headers = written
                .columns
                .iter()
                .map(|(name, it)| it.0.from.as_ref().unwrap_or(name.get_ref()));
            let declared =
                serde_json::json!([page, format, Vec::from_iter(headers), written.may_be_empty]);
            return Ok(Location {
                file: sha256_hex(declared.to_string()),
                page: Some(page),
                format: by_name,
            });
        }
    };
    Err(problem)
}

pub fn is_an_address(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once("://") else { return false };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    ["https", "http"].iter().any(|known| scheme.eq_ignore_ascii_case(known))
        && !authority.is_empty()
        && !authority.contains('@')
        && !text.contains(|c: char| c.is_whitespace() || c.is_control())
        && text.len() <= MAX_ADDRESS_BYTES
}

fn in_files(file: &str) -> Result<Location, &'static str> {
    let file = file.trim_start_matches("./");
    if file.split('/').any(|step| ["", ".", ".."].contains(&step)) {
        return Err("has a `file` that is not beneath `folder`, or that ends in `/`");
    }
    Ok(Location { file: file.into(), page: None, format: Format::of_name(file) })
}
