//! Checks a snippet against a design system. The check is lexical: nothing is evaluated.

mod classes;
mod elements;
mod markup;
mod names;
mod prose;
mod styles;
mod tailwind;

use std::collections::{HashMap, HashSet};

use guichet_protocol::catalog::Language;

use super::color::Color;
use super::markdown::{Document, Kind};
use super::model::{Element, Token, Vocabulary};
use super::rules::Rule;
use super::tokens::Tokens;

pub struct System<'a> {
    pub prefix: &'a str,
    pub tokens: Tokens<'a>,
    pub components: Vec<Element>,
    pub vocabulary: Vocabulary,
}

pub struct Finding {
    /// A byte offset in the snippet.
    pub at: usize,
    pub rule: Rule,
    pub quote: String,
    pub hint: Option<Hint>,
    /// What was done, for a finding that the system's own examples can excuse: `class k-demo`.
    pub precedent: Option<String>,
}

/// What to base advice on.
pub enum Hint {
    /// With words that the path of a fitting token would hold.
    Color(Color, &'static [&'static str]),
    Length(f32, &'static [&'static str]),
    /// The quote is close to a token's name.
    Token,
    /// This is close to a component's slug or tag.
    Component(String),
    /// The quote is close to a class.
    Class,
    /// Names to use instead.
    Others(Vec<String>),
    Reason(String),
}

/// A part of the snippet, and the offset at which it lies.
#[derive(Clone, Copy)]
struct Piece<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Piece<'a> {
    fn part(self, start: usize, end: usize) -> Self {
        Self { text: &self.text[start..end], at: self.at + start }
    }

    fn from(self, start: usize) -> Self {
        self.part(start, self.text.len())
    }
}

struct Checker<'a> {
    /// The custom properties that the snippet sets or registers.
    own_properties: HashSet<&'a str>,
    /// The classes that its selectors name.
    own_classes: HashSet<&'a str>,
    /// The names that it imports or defines.
    bound: HashSet<&'a str>,
    /// Of those that it imports by name, the path that each comes from.
    imported: HashMap<&'a str, &'a str>,
    system: &'a System<'a>,
    tokens: HashMap<&'a str, &'a Token<'a>>,
    has_lengths: bool,
    findings: Vec<Finding>,
}

/// Every finding of every rule, in the order of the text.
pub fn check(code: &str, language: Language, system: &System) -> Vec<Finding> {
    let mut checker = Checker {
        own_properties: names::properties(code),
        own_classes: names::classes(code),
        bound: names::bound(code),
        imported: names::imported(code),
        system,
        tokens: system.tokens.iter().map(|token| (&*token.name, token)).collect(),
        has_lengths: system.tokens.iter().any(|token| super::css::pixels(&token.value).is_some()),
        findings: Vec::new(),
    };
    checker.language(Piece { text: code, at: 0 }, language);
    let mut findings = checker.findings;
    findings.sort_by_key(|finding| (finding.at, finding.rule));
    findings.dedup_by_key(|finding| (finding.at, finding.rule));
    findings
}

impl Checker<'_> {
    fn language(&mut self, piece: Piece, language: Language) {
        if language == Language::Markdown {
            return self.markdown(piece);
        }
        let visible = markup::without_comments(piece.text, language);
        let piece = Piece { text: &visible, ..piece };
        self.prose(piece);
        match language {
            Language::Css | Language::Scss => self.style_sheet(piece),
            _ => self.markup(piece, language),
        }
    }

    /// Each code block in its own language, and the rest as HTML.
    fn markdown(&mut self, piece: Piece) {
        let mut rest = piece.text.to_owned();
        for block in Document::parse(piece.text).blocks {
            let Kind::Code { language, body, .. } = block.kind else { continue };
            let known = Language::ALL.iter().find(|known| known.code() == language);
            if let Some(language) = known.filter(|known| **known != Language::Markdown) {
                self.language(piece.part(body.start, body.end), *language);
            }
            markup::blank(&mut rest, body);
        }
        // A tag between backticks is spoken of, not used.
        let rest = rest.replace("`<", "` ");
        self.language(Piece { text: &rest, ..piece }, Language::Html);
    }

    fn flag(&mut self, rule: Rule, piece: Piece) {
        self.flag_with(rule, piece, None);
    }

    fn flag_with(&mut self, rule: Rule, piece: Piece, hint: Option<Hint>) {
        let quote = piece.text.into();
        self.findings.push(Finding { at: piece.at, rule, quote, hint, precedent: None });
    }

    /// Unless the system's own examples do the same.
    fn flag_if_new(&mut self, precedent: String, rule: Rule, piece: Piece, hint: Option<Hint>) {
        if !self.system.vocabulary.precedents.contains(&precedent) {
            let (quote, precedent) = (piece.text.into(), Some(precedent));
            self.findings.push(Finding { at: piece.at, rule, quote, hint, precedent });
        }
    }

    fn cannot_judge(&mut self, precedent: String, piece: Piece, reason: &str) {
        self.flag_if_new(precedent, Rule::Unchecked, piece, Some(Hint::Reason(reason.into())));
    }
}

/// `list` is words with spaces between: a table of slices would cost every process its relocations.
fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || c == '-' || c == '_'
}

/// The length of the name that `text` starts with.
fn name_length(text: &str) -> usize {
    text.find(|c| !is_name_character(c)).unwrap_or(text.len())
}
