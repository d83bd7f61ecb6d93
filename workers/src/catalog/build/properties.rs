//! Tokens that are written as CSS custom properties.

use std::collections::HashMap;

use cssparser::Token as Css;
use indexmap::{IndexMap, IndexSet};

use super::aliases::{Broken, Trail};
use super::selectors::{Reach, reach};
use super::sources::File;
use super::{MAX_NAME_BYTES, Report, Sources};
use crate::catalog::color::Color;
use crate::catalog::css::{self, Node};
use crate::catalog::model::{Theme, Token};
use crate::catalog::text::{Lines, one_line};

pub struct Property<'a> {
    pub name: String,
    pub value: String,
    /// `None` for every theme.
    pub context: Option<String>,
    pub file: &'a File,
    pub place: String,
}

#[derive(Default)]
pub struct Properties<'a> {
    /// In the order of the cascade: the last one wins.
    pub declared: Vec<Property<'a>>,
    /// The theme whose selector shares its rule with `:root`.
    default: Option<String>,
    /// By name, the types that `@property` gives.
    types: HashMap<String, &'static str>,
}

impl<'a> Properties<'a> {
    pub fn read(&mut self, sources: &'a Sources, report: &Report) {
        for file in sources.ending_in(&["css"]).filter(|file| file.text.contains("--")) {
            let before = self.declared.len();
            let sheet = Sheet { file, lines: Lines::new(&file.text), report };
            self.walk(&sheet, &css::nodes(&file.text), &Reach::default(), None);
            let added = &mut self.declared[before..];
            if !added.is_empty() {
                file.report_mending(report);
            }
            // A sheet that names no theme may be named for one.
            if file.is_named_dark() && added.iter().all(|it| it.context.is_none()) {
                added.iter_mut().for_each(|property| property.context = Some("dark".into()));
            }
        }
    }

    /// The themes that the properties know, the default first.
    pub fn contexts(&self) -> Vec<String> {
        let mut named: IndexSet<&str> =
            self.declared.iter().filter_map(|it| it.context.as_deref()).collect();
        if self.declared.iter().any(|property| property.value.contains("light-dark(")) {
            named.extend(["light", "dark"]);
        }
        let has_base = self.declared.iter().any(|property| property.context.is_none());
        let default = match self.default.as_deref() {
            _ if named.is_empty() => None,
            Some(default) if named.contains(default) => Some(default),
            _ if named.contains("light") || (has_base && named.contains("dark")) => Some("light"),
            _ => has_base.then_some("default"),
        };
        let ordered: IndexSet<_> = default.into_iter().chain(named).collect();
        ordered.into_iter().map(str::to_owned).collect()
    }

    /// The tokens of `theme`, still without their paths. Those in `known` are defined already,
    /// by the DTCG files that a style sheet is usually generated from.
    pub fn resolve(&self, theme: &Theme, known: &[Token], report: &Report) -> Vec<Token<'static>> {
        let is_chosen =
            |context: &str| theme.iter().any(|it| it.context.eq_ignore_ascii_case(context));
        let base = self.declared.iter().filter(|it| it.context.is_none());
        let themed = self.declared.iter().filter(|it| it.context.as_deref().is_some_and(is_chosen));
        let known: HashMap<_, _> =
            known.iter().map(|token| (&*token.name, &*token.value)).collect();
        let own = base.chain(themed).filter(|property| !known.contains_key(&*property.name));
        let scope = Scope {
            own: own.map(|property| (&*property.name, property)).collect(),
            is_dark: theme.iter().any(|choice| choice.context.to_lowercase().contains("dark")),
            known,
        };
        let token = |property: &&Property| {
            let Property { name, file, place, .. } = property;
            let value = scope.value_of(name, &mut Trail::default());
            let value = value.map_err(|broken| broken.report(&file.name, place, report)).ok()?;
            Some(Token {
                name: name.clone().into(),
                kind: self.types.get(name).copied().unwrap_or_else(|| type_of(name, &value)).into(),
                alias_of: whole_alias(&property.value)
                    .filter(|it| scope.has(it))
                    .map(|it| it.to_owned().into()),
                value: value.into(),
                source: file.name.clone().into(),
                ..Token::default()
            })
        };
        scope.own.values().filter_map(token).collect()
    }

    /// `scheme` is that of an enclosing `@media (prefers-color-scheme: …)`.
    fn walk(
        &mut self,
        sheet: &Sheet<'a, '_>,
        nodes: &[Node],
        within: &Reach,
        scheme: Option<&str>,
    ) {
        for node in nodes {
            let (prelude, at, children) = match node {
                Node::Declaration(it) => {
                    self.declare(sheet, it.name, it.value, it.at, within);
                    continue;
                }
                Node::Rule { prelude, at, children } => (*prelude, *at, children),
            };
            match prelude.split([' ', '(', '\n', '\t']).next().unwrap_or_default() {
                "@layer" | "@supports" => self.walk(sheet, children, within, scheme),
                "@theme" => {
                    self.walk(sheet, children, &Reach { is_base: true, themes: Vec::new() }, None)
                }
                "@property" => {
                    self.register(sheet, prelude["@property".len()..].trim(), children, at)
                }
                "@media" if prelude.contains("prefers-color-scheme") => {
                    let scheme = if prelude.contains("dark") { "dark" } else { "light" };
                    let themes = Vec::from_iter(within.is_base.then(|| scheme.into()));
                    self.walk(sheet, children, &Reach { is_base: false, themes }, Some(scheme));
                }
                // Other conditions, such as a width, are no theme.
                word if word.starts_with('@') => {}
                _ => {
                    let nested =
                        if within.is_base { prelude.replace('&', ":root") } else { prelude.into() };
                    let reach = self.themed(reach(&nested), scheme);
                    if reach.is_base || !reach.themes.is_empty() {
                        self.walk(sheet, children, &reach, scheme);
                    }
                }
            }
        }
    }

    /// Under a media query, `:root` means the theme that it asks about.
    fn themed(&mut self, mut reach: Reach, scheme: Option<&str>) -> Reach {
        match scheme {
            Some(scheme) if reach.is_base => Reach { is_base: false, themes: vec![scheme.into()] },
            Some(_) => {
                reach.themes.retain(|theme| Some(theme.as_str()) == scheme);
                reach
            }
            None => {
                if reach.is_base && self.default.is_none() {
                    self.default = reach.themes.first().cloned();
                }
                reach
            }
        }
    }

    fn declare(
        &mut self,
        sheet: &Sheet<'a, '_>,
        name: &str,
        value: &str,
        at: usize,
        reach: &Reach,
    ) {
        // Tailwind clears a namespace with `--color-*: initial`, and keeps its own state in `--tw-`.
        if !name.starts_with("--") || name.starts_with("--tw-") || ["", "initial"].contains(&value)
        {
            return;
        }
        let (file, place) = (sheet.file, format!("line {}", sheet.lines.line(at)));
        let problem = if name.len() > MAX_NAME_BYTES || name.contains(char::is_whitespace) {
            Some("is not a name of up to 200 bytes; left out")
        } else if css::atoms(value).iter().any(|atom| atom.depth == 0 && atom.token == Css::Colon) {
            Some("runs into the next declaration, for lack of a semicolon; left out")
        } else {
            // Tailwind's way to adopt a property that is set elsewhere, and no true cycle.
            (whole_alias(value) == Some(name)).then_some("refers only to itself; left out")
        };
        let contexts =
            reach.is_base.then_some(None).into_iter().chain(reach.themes.iter().cloned().map(Some));
        for context in contexts {
            let (name, value, place) = (name.into(), one_line(value), place.clone());
            match problem {
                Some(problem) => sheet.report.warn(&file.name, &place, problem),
                None => self.declared.push(Property { name, value, context, file, place }),
            }
        }
    }

    fn register(&mut self, sheet: &Sheet<'a, '_>, name: &str, descriptors: &[Node], at: usize) {
        let descriptor = |wanted| {
            descriptors.iter().find_map(|node| match node {
                Node::Declaration(it) if it.name == wanted => Some(it.value),
                _ => None,
            })
        };
        let kind = match descriptor("syntax").unwrap_or_default().trim_matches(['"', '\'']) {
            "<color>" => Some("color"),
            "<length>" | "<length-percentage>" | "<percentage>" => Some("dimension"),
            "<time>" => Some("duration"),
            "<number>" | "<integer>" => Some("number"),
            _ => None,
        };
        self.types.extend(kind.map(|kind| (name.into(), kind)));
        // An initial value gives way to any declaration.
        if !self.declared.iter().any(|it| it.name == name && it.context.is_none()) {
            let everywhere = Reach { is_base: true, themes: Vec::new() };
            self.declare(
                sheet,
                name,
                descriptor("initial-value").unwrap_or_default(),
                at,
                &everywhere,
            );
        }
    }
}

struct Sheet<'a, 'r> {
    file: &'a File,
    lines: Lines<'a>,
    report: &'r Report,
}

/// What `var()` can name in one theme.
struct Scope<'s> {
    own: IndexMap<&'s str, &'s Property<'s>>,
    known: HashMap<&'s str, &'s str>,
    is_dark: bool,
}

impl Scope<'_> {
    fn has(&self, name: &str) -> bool {
        self.own.contains_key(name) || self.known.contains_key(name)
    }

    fn value_of(&self, name: &str, trail: &mut Trail) -> Result<String, Broken> {
        let Some(property) = self.own.get(name) else {
            let value = self.known.get(name).ok_or_else(|| Broken::Missing(name.into()))?;
            return trail.spend(value.len()).map(|()| (*value).into());
        };
        trail.enter(name)?;
        let value = self.substitute(&property.value, trail)?;
        trail.leave();
        Ok(value)
    }

    /// Replaces `var()` and `light-dark()`. Nothing is computed: `calc()` stays as it is.
    fn substitute(&self, value: &str, trail: &mut Trail) -> Result<String, Broken> {
        trail.spend(value.len())?;
        let atoms = if value.contains('(') { css::atoms(value) } else { Vec::new() };
        let (mut result, mut copied) = (String::new(), 0);
        for (position, atom) in atoms.iter().enumerate() {
            let Css::Function(function) = &atom.token else { continue };
            if atom.span.start < copied {
                continue;
            }
            let replacement = match (&**function, css::arguments(value, &atoms[position..])) {
                ("var", (name, _)) if self.has(name) => self.value_of(name, trail)?,
                ("var", (_, Some(fallback))) => self.substitute(fallback, trail)?,
                ("light-dark", (light, Some(dark))) => {
                    self.substitute(if self.is_dark { dark } else { light }, trail)?
                }
                // That includes a property that the application is to set.
                _ => continue,
            };
            result += &value[copied..atom.span.start];
            result += &replacement;
            copied = atom.span.end;
        }
        Ok(result + &value[copied..])
    }
}

/// `--x`, if the value is `var(--x)` and nothing else.
fn whole_alias(value: &str) -> Option<&str> {
    let atoms = css::atoms(value.starts_with("var(").then_some(value)?);
    (atoms.first()?.span.end == value.len()).then(|| css::arguments(value, &atoms).0)
}

/// CSS states no type, so it is read from the value, and for fonts and shadows from the name.
fn type_of(name: &str, value: &str) -> &'static str {
    let atoms = css::atoms(value);
    let has = |word| name.to_ascii_lowercase().contains(word);
    let only = atoms.first().filter(|atom| atom.span.end == value.len());
    match only.map(|atom| &atom.token) {
        _ if Color::parse(value).is_some() => "color",
        Some(Css::Dimension { unit, .. }) if ["s", "ms"].contains(&&**unit) => "duration",
        Some(Css::Dimension { .. } | Css::Percentage { .. }) => "dimension",
        Some(Css::Number { .. }) if has("weight") => "fontWeight",
        Some(Css::Number { .. }) => "number",
        Some(Css::Function(function)) => match &**function {
            "calc" | "clamp" | "min" | "max" => "dimension",
            "cubic-bezier" => "cubicBezier",
            "color-mix" | "rgb" | "rgba" | "hsl" | "hsla" | "oklch" | "oklab" => "color",
            function if function.ends_with("gradient") => "gradient",
            _ => "string",
        },
        _ if has("shadow") => "shadow",
        _ if has("font") && value.contains([',', '"', '\'']) => "fontFamily",
        _ => "string",
    }
}
