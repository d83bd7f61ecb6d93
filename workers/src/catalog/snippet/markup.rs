//! Finds tags, attributes and strings in HTML, JSX, Vue and Astro.
//!
//! No parser takes all four, and a snippet is seldom a whole file, so this is a scanner.

use std::ops::Range;

use guichet_protocol::catalog::Language;

use super::{Piece, is_name_character};

/// Of tags within attributes. Each level reads the same text again.
const MAX_NESTING: usize = 4;

pub struct Tag<'a> {
    pub name: Piece<'a>,
    pub attributes: Vec<Attribute<'a>>,
    /// Of `<style>` and `<script>`.
    pub raw_text: Option<Piece<'a>>,
}

pub struct Attribute<'a> {
    pub name: Piece<'a>,
    /// Without its quotes or braces.
    pub value: Option<Piece<'a>>,
    /// The value is code: `class={…}` or `:class="…"`.
    pub is_expression: bool,
}

impl<'a> Attribute<'a> {
    /// Its value, if that is plain text, or code that is one string.
    pub fn literal(&self) -> Option<Piece<'a>> {
        let value = match (self.value?, self.is_expression) {
            (value, false) => value,
            (code, true) => {
                strings(code).pop().filter(|it| it.text.len() + 2 == code.text.trim().len())?
            }
        };
        // A template fills these in later.
        (!value.text.contains(['{', '$', '<'])).then_some(value)
    }
    /// Without the mark by which a framework binds it.
    pub fn plain_name(&self) -> &str {
        let name = self.name.text;
        name.strip_prefix("v-bind:").unwrap_or(name).trim_start_matches([':', '?', '.'])
    }
}

/// Spaces in place of `span`, so that every offset stays true.
pub fn blank(text: &mut String, span: Range<usize>) {
    text.replace_range(span.clone(), &" ".repeat(span.len()));
}

pub fn without_comments(text: &str, language: Language) -> String {
    let is_style_sheet = matches!(language, Language::Css | Language::Scss);
    let has_line_comments = !matches!(language, Language::Css | Language::Html);
    let (mut visible, mut resume) = (text.to_owned(), 0);
    let last_close = text.rfind("*/").unwrap_or(0);
    for (at, _) in text.match_indices(['<', '/']) {
        // `https://` and `image/*` open no comment.
        let is_apart = at == 0 || text[..at].ends_with([' ', '\t', '\n', '{', '}', ';']);
        let (open, close) = match &text[at..] {
            _ if at < resume => continue,
            rest if rest.starts_with("<!--") && !is_style_sheet => ("<!--", "-->"),
            rest if rest.starts_with("/*") && is_apart => ("/*", "*/"),
            rest if rest.starts_with("//") && is_apart && has_line_comments => ("//", "\n"),
            _ => continue,
        };
        let body = at + open.len();
        if open == "/*" && !is_style_sheet && body > last_close {
            continue;
        }
        resume = text[body..].find(close).map_or(text.len(), |length| body + length + close.len());
        blank(&mut visible, at..resume);
    }
    visible
}

pub fn tags(piece: Piece<'_>) -> Vec<Tag<'_>> {
    let mut tags = Vec::new();
    collect(piece, 0, &mut tags);
    tags
}

fn collect<'a>(piece: Piece<'a>, nesting: usize, tags: &mut Vec<Tag<'a>>) {
    let mut resume = 0;
    for (at, _) in piece.text.match_indices('<') {
        if at < resume || !starts_tag(piece.text, at) {
            continue;
        }
        let (tag, length) = tag(piece.from(at + 1));
        resume = at + 1 + length;
        // An expression may hold tags of its own, as in `icon={<Star />}`.
        let expressions =
            tag.attributes.iter().filter(|it| it.is_expression && nesting < MAX_NESTING);
        expressions.filter_map(|it| it.value).for_each(|value| collect(value, nesting + 1, tags));
        tags.push(tag);
    }
}

fn starts_tag(text: &str, at: usize) -> bool {
    let (before, after) = (&text[..at], &text[at + 1..]);
    let is_type_argument =
        before.ends_with(is_name_character) && after.starts_with(char::is_uppercase);
    after.starts_with(|c: char| c.is_ascii_alphabetic()) && !is_type_argument
}

/// The tag that `piece` starts with, and its length.
fn tag(piece: Piece<'_>) -> (Tag<'_>, usize) {
    let text = piece.text;
    let until = |from: usize, stop: &dyn Fn(char) -> bool| {
        text[from..].find(stop).map_or(text.len(), |n| from + n)
    };
    let ends_name = |c: char| c.is_whitespace() || "=<>/{".contains(c);
    let mut at = until(0, &ends_name);
    let mut tag = Tag { name: piece.part(0, at), attributes: Vec::new(), raw_text: None };

    loop {
        at = until(at, &|c| !c.is_whitespace() && c != '/' && c != '=');
        if at == text.len() || text[at..].starts_with(['>', '<']) {
            break;
        }
        let is_spread = text[at..].starts_with('{');
        let name = piece.part(at, until(at, &ends_name));
        at = until(at + name.text.len(), &|c| !c.is_whitespace());
        let mut is_expression = name.text.starts_with(':') || name.text.starts_with("v-bind:");
        let value = (is_spread || text[at..].starts_with('=')).then(|| {
            let start = until(at + usize::from(!is_spread), &|c| !c.is_whitespace());
            let (inner, end) = match text[start..].chars().next() {
                Some(quote @ ('"' | '\'')) => (1, until(start + 1, &|c| c == quote)),
                Some('{') => {
                    is_expression = true;
                    (1, start + closing(&text[start..], ['{', '}']))
                }
                _ => (0, until(start, &|c| c.is_whitespace() || c == '>')),
            };
            at = (end + inner).min(text.len());
            piece.part(start + inner, end)
        });
        tag.attributes.push(Attribute { name, value, is_expression });
    }
    let is_raw = ["style", "script"].iter().any(|name| tag.name.text.eq_ignore_ascii_case(name));
    if is_raw && text[at..].starts_with('>') && !text[..at].ends_with('/') {
        let closing = format!("</{}", tag.name.text);
        let end = text[at..].find(&closing).map_or(text.len(), |length| at + length);
        tag.raw_text = Some(piece.part(at + 1, end));
        return (tag, end);
    }
    (tag, at)
}

/// The offset of the bracket that closes the one that `text` starts with, or else its end.
pub fn closing(text: &str, brackets: [char; 2]) -> usize {
    let mut depth = 0;
    let closes = |(_, bracket): &(usize, &str)| {
        depth += if bracket.starts_with(brackets[0]) { 1 } else { -1 };
        depth == 0
    };
    text.match_indices(brackets).find(closes).map_or(text.len(), |(at, _)| at)
}

/// The insides of the string literals in an expression.
pub fn strings(piece: Piece<'_>) -> Vec<Piece<'_>> {
    let (mut strings, mut rest) = (Vec::new(), piece);
    while let Some(start) = rest.text.find(['"', '\'', '`']) {
        let (quote, after) = (&rest.text[start..=start], rest.from(start + 1));
        let Some(length) = after.text.find(quote) else { break };
        strings.push(after.part(0, length));
        rest = after.from(length + 1);
    }
    strings
}
