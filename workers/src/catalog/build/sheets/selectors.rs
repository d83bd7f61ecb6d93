//! Selectors, as far as they can apply to the top of a page.
//!
//! The top of a page is taken to be one element that stands for `html`, `body` and any wrapper, so
//! `.dark .brand` asks for the same as `.dark.brand`.

use std::rc::Rc;

use cssparser::Token;

use crate::catalog::css::{self, Atom};

const CLASS_WEIGHT: u32 = 1 << 10;
/// `:is()` within `:is()` multiplies the ways to match.
const MAX_ALTERNATIVES: usize = 32;
/// Nesting repeats a parent's selectors in each of its children.
const MAX_TESTS: usize = 2_000;

/// Something that a page puts on its top element.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Mark {
    Class(String),
    /// With no value, it only has to be there.
    Attribute(String, Option<String>),
    /// Not put there by the page: the reader prefers `light` or `dark`.
    Scheme(&'static str),
}

#[derive(Clone)]
pub enum Test {
    Root,
    /// The top of a shadow tree.
    Host,
    Body,
    Has(Mark),
    Any(Selectors),
    Not(Selectors),
    /// It asks for some other element.
    Elsewhere,
}

#[derive(Clone, Default)]
pub struct Selector {
    pub tests: Vec<Test>,
    pub specificity: u32,
    /// How many tests it has, those within others included.
    size: usize,
}

pub type Selectors = Rc<Vec<Selector>>;

/// `parent` is the rule that this one is nested in.
pub fn parse(text: &str, parent: Option<&Selectors>) -> Selectors {
    let mut selectors = list(text, &css::atoms(text));
    // `:host, .theme-dark` is how a theme offers itself to a shadow root. It is not the base.
    if selectors.len() > 1 {
        let mut written = text.split(',').map(str::trim);
        if let Some(at) = written.position(|it| it == ":host").filter(|at| *at < selectors.len()) {
            selectors.remove(at);
        }
    }
    if let Some(parent) = parent {
        selectors.iter_mut().for_each(|it| it.nest(Test::Any, Rc::clone(parent), true));
    }
    Rc::new(selectors)
}

pub fn root() -> Selectors {
    parse(":root", None)
}

fn list(text: &str, atoms: &[Atom]) -> Vec<Selector> {
    let depth = atoms.first().map_or(0, |atom| atom.depth);
    let selectors = atoms.split(|atom| atom.depth == depth && atom.token == Token::Comma);
    selectors.map(|atoms| selector(text, atoms)).collect()
}

fn selector(text: &str, mut atoms: &[Atom]) -> Selector {
    let mut this = Selector::default();
    while let [first, rest @ ..] = atoms {
        let mut length = 1 + css::inside(atoms).len();
        match (&first.token, rest.first().map(|atom| &atom.token)) {
            (Token::Delim('.'), Some(Token::Ident(name))) => {
                this.add(Test::Has(Mark::Class(name.to_string())), CLASS_WEIGHT);
                length = 2;
            }
            (Token::Colon, Some(Token::Ident(name))) if ["root", "host"].contains(&&**name) => {
                this.add(if **name == *"host" { Test::Host } else { Test::Root }, CLASS_WEIGHT);
                length = 2;
            }
            (Token::Colon, Some(Token::Function(name))) => {
                let inner = Rc::new(list(text, css::inside(rest)));
                match &*name.to_ascii_lowercase() {
                    "is" | "host" | "host-context" => this.nest(Test::Any, inner, true),
                    "where" => this.nest(Test::Any, inner, false),
                    "not" => this.nest(Test::Not, inner, true),
                    _ => this.add(Test::Elsewhere, 0),
                }
                length = 2 + css::inside(rest).len();
            }
            (Token::SquareBracketBlock, _) => {
                this.add(attribute(text, css::inside(atoms)), CLASS_WEIGHT);
            }
            (Token::Ident(name), _) if name.eq_ignore_ascii_case("html") => this.add(Test::Root, 1),
            (Token::Ident(name), _) if name.eq_ignore_ascii_case("body") => this.add(Test::Body, 1),
            (Token::Delim('*' | '&' | '>'), _) => this.add(Test::Root, 0),
            _ => this.add(Test::Elsewhere, 0),
        }
        atoms = &atoms[length..];
    }
    this
}

fn attribute(text: &str, atoms: &[Atom]) -> Test {
    let word = |atom: &Atom| text[atom.span.clone()].trim_matches(['"', '\'']).to_lowercase();
    match atoms {
        [name] => Test::Has(Mark::Attribute(word(name), None)),
        [name, sign, value, ..]
            if matches!(sign.token, Token::Delim('=') | Token::IncludeMatch) =>
        {
            Test::Has(Mark::Attribute(word(name), Some(word(value))))
        }
        _ => Test::Elsewhere,
    }
}

impl Selector {
    fn add(&mut self, test: Test, weight: u32) {
        self.tests.push(test);
        self.specificity = self.specificity.saturating_add(weight);
        self.size += 1;
    }

    fn nest(&mut self, test: fn(Selectors) -> Test, inner: Selectors, weighs: bool) {
        let size: usize = inner.iter().map(|it| it.size).sum();
        if self.size + size > MAX_TESTS {
            return self.add(Test::Elsewhere, 0);
        }
        self.size += size;
        let weight = inner.iter().map(|it| it.specificity).max().filter(|_| weighs);
        self.add(test(inner), weight.unwrap_or(0));
    }

    /// Each set of marks that would let it apply to the top of a page.
    pub fn alternatives(&self) -> Vec<Vec<&Mark>> {
        let mut all = vec![Vec::new()];
        for test in &self.tests {
            let options = match test {
                Test::Root | Test::Host | Test::Body | Test::Not(_) => continue,
                Test::Elsewhere => return Vec::new(),
                Test::Has(mark) => vec![vec![mark]],
                Test::Any(inner) => inner.iter().flat_map(Self::alternatives).collect(),
            };
            let joined = all.iter().flat_map(|known: &Vec<&Mark>| {
                options.iter().map(move |more| [&known[..], more].concat())
            });
            all = joined.take(MAX_ALTERNATIVES).collect();
        }
        all
    }
}

/// The classes of each compound in a selector: `.a.b > .c` gives `a` with `b`, and then `c`.
pub fn classes(text: &str) -> Vec<Vec<String>> {
    let (mut compounds, mut last_end) = (Vec::<Vec<String>>::new(), None);
    for pair in css::atoms(text).windows(2) {
        let (Token::Delim('.'), Token::Ident(name)) = (&pair[0].token, &pair[1].token) else {
            continue;
        };
        match compounds.last_mut().filter(|_| last_end == Some(pair[0].span.start)) {
            Some(compound) => compound.push(name.to_string()),
            None => compounds.push(vec![name.to_string()]),
        }
        last_end = Some(pair[1].span.end);
    }
    compounds
}
