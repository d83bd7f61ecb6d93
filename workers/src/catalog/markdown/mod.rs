//! Markdown as a flat list of blocks, each with its place in the text. MDX is read as text.

mod front_matter;

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::text::one_line;
use front_matter::FrontMatter;

pub struct Block {
    pub span: Range<usize>,
    pub kind: Kind,
}

/// Text is plain: without its emphasis, links and backticks.
pub enum Kind {
    Heading {
        level: usize,
        text: String,
    },
    Paragraph(String),
    /// Of a list, with all that is nested in it.
    Item(String),
    /// `body` is where the code lies, between the fences.
    Code {
        language: String,
        code: String,
        body: Range<usize>,
    },
    /// Tags on lines of their own, as MDX has them.
    Markup(String),
    /// The header is the first row.
    Table(Vec<Vec<String>>),
}

pub struct Document {
    /// The front matter's top-level scalars, with their keys in lower case.
    fields: Vec<(String, String)>,
    /// Why some of the front matter could not be read.
    pub front_matter_error: Option<String>,
    /// Where the front matter ends.
    pub start: usize,
    pub blocks: Vec<Block>,
}

impl Document {
    pub fn parse(text: &str) -> Self {
        let FrontMatter { fields, error, end: start } = FrontMatter::of(text).unwrap_or_default();
        let events = Parser::new_ext(&text[start..], Options::ENABLE_TABLES).into_offset_iter();
        let mut events = events.map(|(event, span)| (event, span.start + start..span.end + start));
        let mut blocks = Vec::new();
        while let Some((event, span)) = events.next() {
            let kind = match event {
                Event::Start(Tag::Heading { level, .. }) => {
                    Kind::Heading { level: level as usize, text: plain(&mut events) }
                }
                Event::Start(Tag::Paragraph) => Kind::Paragraph(plain(&mut events)),
                Event::Start(Tag::Item) => Kind::Item(plain(&mut events)),
                Event::Start(Tag::CodeBlock(fence)) => code(&fence, &mut events),
                Event::Start(Tag::Table(_)) => table(&mut events),
                Event::Start(Tag::HtmlBlock) => Kind::Markup(text[span.clone()].into()),
                _ => continue,
            };
            blocks.push(Block { span, kind });
        }
        Self { fields, front_matter_error: error, start, blocks }
    }

    /// The first of `keys` that the front matter sets.
    pub fn field(&self, keys: &[&str]) -> Option<&str> {
        let set = self.fields.iter().filter(|(_, value)| !value.is_empty());
        let value = |key: &&str| set.clone().find(|(name, _)| name == key);
        keys.iter().find_map(value).map(|(_, value)| value.as_str())
    }

    pub fn title(&self) -> Option<&str> {
        self.field(&["title"]).or_else(|| {
            self.blocks.iter().find_map(|block| match &block.kind {
                Kind::Heading { level: 1, text } => Some(text.as_str()),
                _ => None,
            })
        })
    }
}

type Spanned<'a> = (Event<'a>, Range<usize>);

/// The words up to the end of the element that has just begun.
fn plain<'a>(events: &mut impl Iterator<Item = Spanned<'a>>) -> String {
    let (mut words, mut depth) = (String::new(), 0usize);
    for (event, _) in events {
        match event {
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. }) => depth += 1,
            Event::Start(_) => {
                depth += 1;
                words.push(' ');
            }
            Event::End(_) if depth == 0 => break,
            Event::End(_) => depth -= 1,
            Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) => words += &text,
            _ => words.push(' '),
        }
    }
    one_line(&words)
}

fn code<'a>(fence: &CodeBlockKind, events: &mut impl Iterator<Item = Spanned<'a>>) -> Kind {
    let info = if let CodeBlockKind::Fenced(info) = fence { info } else { "" };
    let language = info.chars().take_while(char::is_ascii_alphanumeric).collect::<String>();
    let (mut code, mut body) = (String::new(), None::<Range<usize>>);
    while let Some((Event::Text(text), span)) = events.next() {
        code += &text;
        body = Some(body.map_or(span.start, |body| body.start)..span.end);
    }
    Kind::Code { language: language.to_ascii_lowercase(), code, body: body.unwrap_or_default() }
}

fn table<'a>(events: &mut impl Iterator<Item = Spanned<'a>>) -> Kind {
    let (mut rows, mut row) = (Vec::new(), Vec::new());
    while let Some((event, _)) = events.next() {
        match event {
            Event::Start(Tag::TableCell) => row.push(plain(events)),
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => rows.push(std::mem::take(&mut row)),
            Event::End(TagEnd::Table) => break,
            _ => {}
        }
    }
    Kind::Table(rows)
}
