//! CSS as rules, declarations and the tokens of a value, each with its byte offset.
//!
//! It knows no property and no selector, so it also takes SCSS and fragments.

use std::ops::Range;

use cssparser::{ParseError, Parser, Token};

use super::arithmetic::{self, PIXELS_PER_REM};

pub enum Node<'a> {
    Declaration(Declaration<'a>),
    /// A selector or an at-rule, with its block if it has one.
    Rule {
        prelude: &'a str,
        at: usize,
        children: Vec<Node<'a>>,
    },
}

pub struct Declaration<'a> {
    pub name: &'a str,
    pub at: usize,
    /// Without `!important`.
    pub value: &'a str,
    pub value_at: usize,
    pub is_important: bool,
}

/// A token. For a function, `span` runs to its closing bracket.
pub struct Atom<'a> {
    pub token: Token<'a>,
    pub span: Range<usize>,
    /// How many brackets are open around it.
    pub depth: usize,
}

pub fn nodes(text: &str) -> Vec<Node<'_>> {
    block(text, &atoms(text), 0)
}

/// Every token but spaces and comments, in order. Brackets come before what they hold.
pub fn atoms(text: &str) -> Vec<Atom<'_>> {
    let mut atoms = Vec::new();
    collect(&mut Parser::new(text), 0, &mut atoms);
    atoms
}

fn collect<'a>(parser: &mut Parser<'a>, depth: usize, atoms: &mut Vec<Atom<'a>>) {
    loop {
        parser.skip_whitespace();
        let start = parser.position().byte_index();
        let Ok(token) = parser.next().cloned() else { return };
        let opens = matches!(
            token,
            Token::Function(_)
                | Token::ParenthesisBlock
                | Token::SquareBracketBlock
                | Token::CurlyBracketBlock
        );
        let position = atoms.len();
        atoms.push(Atom { token, span: start..start, depth });
        if opens {
            // Past the parser's limit on nesting, a block is skipped whole.
            let _ = parser.parse_nested_block(|inner| {
                collect(inner, depth + 1, atoms);
                Ok::<_, ParseError<()>>(())
            });
        }
        atoms[position].span.end = parser.position().byte_index();
    }
}

/// What lies inside the bracket or function that `atoms` starts with.
pub fn inside<'s, 'a>(atoms: &'s [Atom<'a>]) -> &'s [Atom<'a>] {
    let Some((first, rest)) = atoms.split_first() else { return &[] };
    &rest[..rest.iter().take_while(|atom| atom.depth > first.depth).count()]
}

fn block<'a>(text: &'a str, atoms: &[Atom<'a>], depth: usize) -> Vec<Node<'a>> {
    let mut nodes = Vec::new();
    let mut pending: Vec<&Atom> = Vec::new();
    for (position, atom) in atoms.iter().enumerate().filter(|(_, atom)| atom.depth == depth) {
        match atom.token {
            // `#{…}` is SCSS's interpolation, and no block.
            Token::CurlyBracketBlock if !text[..atom.span.start].ends_with('#') => {
                let children = block(text, inside(&atoms[position..]), depth + 1);
                let (prelude, at) = spanned(text, &pending).unwrap_or(("", atom.span.start));
                nodes.push(Node::Rule { prelude, at, children });
            }
            Token::Semicolon | Token::CloseCurlyBracket => nodes.extend(statement(text, &pending)),
            _ => {
                pending.push(atom);
                continue;
            }
        }
        pending.clear();
    }
    nodes.extend(statement(text, &pending));
    nodes
}

fn statement<'a>(text: &'a str, atoms: &[&Atom]) -> Option<Node<'a>> {
    let is_at_rule = matches!(atoms.first()?.token, Token::AtKeyword(_));
    let colon = atoms.iter().position(|atom| atom.token == Token::Colon).filter(|_| !is_at_rule);
    let Some(colon) = colon else {
        let (prelude, at) = spanned(text, atoms)?;
        return Some(Node::Rule { prelude, at, children: Vec::new() });
    };
    let value = atoms[colon + 1..].split(|atom| atom.token == Token::Delim('!')).next()?;
    let (name, at) = spanned(text, &atoms[..colon])?;
    let (value, value_at) = spanned(text, value).unwrap_or(("", atoms[colon].span.end));
    let last = &text[atoms.last()?.span.clone()];
    let is_important = last.eq_ignore_ascii_case("important") && !value.ends_with(last);
    Some(Node::Declaration(Declaration { name, at, value, value_at, is_important }))
}

fn spanned<'a>(text: &'a str, atoms: &[&Atom]) -> Option<(&'a str, usize)> {
    let start = atoms.first()?.span.start;
    Some((&text[start..atoms.last()?.span.end], start))
}

/// The arguments of the function that `atoms` starts with: the first, and all after its comma.
pub fn arguments<'a>(text: &'a str, atoms: &[Atom]) -> (&'a str, Option<&'a str>) {
    let direct: Vec<_> =
        inside(atoms).iter().filter(|atom| atom.depth == atoms[0].depth + 1).collect();
    let mut halves = direct.splitn(2, |atom| atom.token == Token::Comma);
    let mut next = || Some(spanned(text, halves.next()?).map_or("", |(half, _)| half));
    (next().unwrap_or_default(), next())
}

/// The size of a length in `px` or `rem`, or of a calculation on them.
pub fn pixels(value: &str) -> Option<f32> {
    let scaled = |unit, scale| Some(value.strip_suffix(unit)?.parse::<f32>().ok()? * scale);
    if value.starts_with("calc(") {
        return Some(arithmetic::evaluate(value).filter(|it| it.unit == "px")?.amount);
    }
    scaled("px", 1.0).or_else(|| scaled("rem", PIXELS_PER_REM)).filter(|size| size.is_finite())
}
