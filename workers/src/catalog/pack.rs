//! The pack: a header, then one record a line.
//!
//! ```text
//! guichet-catalog 2 SHA-256-OF-THE-REST
//! about {…}
//! token THEMES {…}
//! component {…}
//! ```
//!
//! Lines let a call skip what it does not need, and let a reviewer read a diff.

use std::fmt::Write;

use guichet_protocol::catalog::PackError;
use guichet_protocol::sha256_hex;
use serde::{Deserialize, Serialize};

use super::model::{
    About, Catalog, Component, Decision, Element, Section, Source, Token, Vocabulary,
};
use super::theme::ThemeSet;
use guichet_text::decode;

const MAGIC: &str = "guichet-catalog";
/// Version 1 lacks axes, the vocabulary and shipped files, and is read as having none.
pub const VERSION: u32 = 2;

pub fn seal(catalog: &Catalog) -> String {
    fn put(body: &mut String, kind: &str, record: &impl Serialize) {
        let json = serde_json::to_string(record).expect("every key of a record is a string");
        let _ = writeln!(body, "{kind} {json}");
    }
    let mut body = String::new();
    put(&mut body, "about", &catalog.about);
    catalog.sources.iter().for_each(|source| put(&mut body, "source", source));
    for (themes, token) in &catalog.tokens {
        put(&mut body, &format!("token {themes:x}"), token);
    }
    catalog.components.iter().for_each(|component| put(&mut body, "component", component));
    catalog.sections.iter().for_each(|section| put(&mut body, "section", section));
    catalog.decisions.iter().for_each(|decision| put(&mut body, "decision", decision));
    put(&mut body, "vocabulary", &catalog.vocabulary);
    catalog.files.iter().for_each(|file| put(&mut body, "file", file));
    format!("{MAGIC} {VERSION} {}\n{body}", sha256_hex(&body))
}

/// Every record of a pack that is whole. The digest shows damage; it proves no authorship.
pub fn verify(text: &str) -> Result<Catalog<'_>, PackError> {
    let (digest, body) = split(text)?;
    // Git may have changed the line ends of a pack that was checked in. Records hold none.
    if sha256_hex(body) != digest && sha256_hex(body.replace("\r\n", "\n")) != digest {
        return Err(PackError::Damaged);
    }
    let pack = Reader::new(text)?;
    Ok(Catalog {
        sources: pack.sources()?,
        tokens: pack.all_tokens()?,
        vocabulary: pack.vocabulary()?,
        files: pack.lines_of("file").map(parse).collect::<Result<_, _>>()?,
        components: pack.components()?,
        sections: pack.sections()?,
        decisions: pack.decisions()?,
        about: pack.about,
    })
}

/// The digest in the header, and what follows the header.
fn split(text: &str) -> Result<(String, &str), PackError> {
    let (header, body) = text.split_once('\n').unwrap_or((text, ""));
    // An editor may have saved it with a byte-order mark.
    let header = decode::text(header.as_bytes()).text;
    let mut words = header.split_ascii_whitespace();
    if words.next() != Some(MAGIC) {
        return Err(PackError::NotAPack);
    }
    match (words.next().and_then(|version| version.parse().ok()), words.next()) {
        (Some(1..=VERSION), Some(digest)) => Ok((digest.into(), body)),
        (Some(version), _) if version > VERSION => Err(PackError::Newer),
        _ => Err(PackError::Damaged),
    }
}

/// Parses each kind of record on demand.
pub struct Reader<'a> {
    pub about: About,
    lines: Vec<(&'a str, &'a str)>,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Result<Self, PackError> {
        let lines = lines(split(text)?.1).map(first_word);
        let lines: Vec<_> = lines.collect::<Option<_>>().ok_or(PackError::Damaged)?;
        let Some(("about", about)) = lines.first() else { return Err(PackError::Damaged) };
        let about: About = parse(about)?;
        let has_themes = !about.themes.is_empty()
            && about.axes.iter().all(|axis| !axis.contexts.is_empty())
            && about.bit_count() <= ThemeSet::BITS as usize;
        if has_themes { Ok(Self { about, lines }) } else { Err(PackError::Damaged) }
    }

    /// Each value of each token, in whatever theme.
    pub fn all_tokens(&self) -> Result<Vec<(ThemeSet, Token<'a>)>, PackError> {
        self.tokens(0)
    }

    /// The values that hold for all the `wanted` bits, each with all of its own.
    pub fn tokens(&self, wanted: ThemeSet) -> Result<Vec<(ThemeSet, Token<'a>)>, PackError> {
        let mut tokens = Vec::new();
        for line in self.lines_of("token") {
            let (themes, json) = first_word(line).ok_or(PackError::Damaged)?;
            let themes = ThemeSet::from_str_radix(themes, 16).map_err(|_| PackError::Damaged)?;
            if themes & wanted == wanted {
                tokens.push((themes, parse(json)?));
            }
        }
        Ok(tokens)
    }

    pub fn sources(&self) -> Result<Vec<Source>, PackError> {
        self.lines_of("source").map(parse).collect()
    }

    pub fn components(&self) -> Result<Vec<Component>, PackError> {
        self.lines_of("component").map(parse).collect()
    }

    /// Each component, without what a snippet is not checked against.
    pub fn elements(&self) -> Result<Vec<Element>, PackError> {
        self.lines_of("component").map(parse).collect()
    }

    pub fn vocabulary(&self) -> Result<Vocabulary, PackError> {
        self.lines_of("vocabulary").next().map_or(Ok(Vocabulary::default()), parse)
    }

    pub fn sections(&self) -> Result<Vec<Section>, PackError> {
        self.lines_of("section").map(parse).collect()
    }

    pub fn decisions(&self) -> Result<Vec<Decision>, PackError> {
        self.lines_of("decision").map(parse).collect()
    }

    fn lines_of(&self, wanted: &'static str) -> impl Iterator<Item = &'a str> {
        self.lines.iter().filter(move |(kind, _)| *kind == wanted).map(|(_, rest)| *rest)
    }
}

/// As `str::lines`, which is slower. The line ends are left on: they are white space to JSON.
fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', text.as_bytes()).map_or(text.len(), |at| at + 1);
        let line;
        (line, text) = text.split_at(end);
        (!line.is_empty()).then_some(line)
    })
}

/// The first word, and what follows its space.
fn first_word(line: &str) -> Option<(&str, &str)> {
    let space = line.bytes().position(|byte| byte == b' ')?;
    Some((&line[..space], &line[space + 1..]))
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, PackError> {
    serde_json::from_str(json).map_err(|_| PackError::Damaged)
}
