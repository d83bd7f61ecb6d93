//! The value of a custom property in one theme, with `var()` replaced, and its type.

use cssparser::Token as Css;

use super::cascade::{Declared, Known, Properties};
use crate::catalog::build::aliases::{Broken, Trail};
use crate::catalog::color::Color;
use crate::catalog::text::one_line;
use crate::catalog::theme::{Axis, Theme};
use crate::catalog::{arithmetic, css};

/// Why there is no value yet.
pub enum Stop {
    /// It depends on the axis at this position, which has no context so far.
    Undecided(usize),
    Broken(Broken),
}

impl From<Broken> for Stop {
    fn from(broken: Broken) -> Self {
        Self::Broken(broken)
    }
}

/// What `var()` can name in one theme.
pub struct Scope<'s> {
    pub properties: &'s Properties<'s>,
    pub theme: &'s Theme,
    /// The modifiers after the first, or as many of them as the pack has room for.
    pub axes: &'s [Axis],
    pub picks: &'s [Option<usize>],
    pub known: &'s Known<'s>,
}

impl<'s> Scope<'s> {
    /// The declaration that applies, unless a JSON file's token takes its place.
    pub fn winner(&self, name: &str) -> Result<Option<&'s Declared<'s>>, Stop> {
        let is_chosen = |modifier: usize, context: &str| match modifier.checked_sub(1) {
            None => Some(self.theme.iter().any(|it| it.context.eq_ignore_ascii_case(context))),
            Some(axis) if axis < self.axes.len() => {
                Some(self.axes[axis].contexts[self.picks[axis]?] == context)
            }
            Some(_) => Some(self.properties.modifiers[modifier].contexts[0] == context),
        };
        for declared in self.properties.declared.get(name).into_iter().flatten().rev() {
            if declared.condition.holds(&is_chosen).map_err(|it| Stop::Undecided(it - 1))? {
                let is_unset = declared.setting.value == "initial";
                return Ok((!is_unset && !self.yields_to_json(name, declared)).then_some(declared));
            }
        }
        Ok(None)
    }

    /// A style sheet is usually made from the JSON files, which say more of each token. It wins
    /// only in a theme that they lack, or as the entry point of a package whose JSON has no themes.
    fn yields_to_json(&self, name: &str, declared: &Declared) -> bool {
        if !self.known.values.contains_key(name) {
            return false;
        }
        let is_covered = |(modifier, context): (usize, &str)| {
            self.properties.modifiers[modifier].contexts[0] == context
                || self.known.contexts.iter().any(|it| it.eq_ignore_ascii_case(context))
        };
        declared.condition.contexts().into_iter().all(is_covered)
            && !(self.known.contexts.is_empty() && self.properties.is_authoritative(declared))
    }

    pub fn has(&self, name: &str) -> Result<bool, Stop> {
        Ok(self.known.values.contains_key(name) || self.winner(name)?.is_some())
    }

    pub fn value_of(&self, name: &str, trail: &mut Trail) -> Result<Option<String>, Stop> {
        let Some(declared) = self.winner(name)? else {
            let Some(value) = self.known.values.get(name) else { return Ok(None) };
            trail.spend(value.len())?;
            return Ok(Some((*value).into()));
        };
        trail.enter(name)?;
        let value = self.substitute(&one_line(declared.setting.value), trail)?;
        trail.leave();
        Ok(Some(value.trim().to_owned()).filter(|value| value != "initial"))
    }

    /// Replaces `var()` and `light-dark()`. Like a browser, it leaves `calc()` as it is.
    fn substitute(&self, value: &str, trail: &mut Trail) -> Result<String, Stop> {
        trail.spend(value.len())?;
        let atoms = if value.contains('(') { css::atoms(value) } else { Vec::new() };
        let (mut result, mut copied) = (String::new(), 0);
        for (position, atom) in atoms.iter().enumerate() {
            let Css::Function(function) = &atom.token else { continue };
            if atom.span.start < copied {
                continue;
            }
            let replacement = match (&**function, css::arguments(value, &atoms[position..])) {
                // `--theme()` is Tailwind's own spelling.
                ("var" | "--theme", (name, fallback)) => {
                    match (self.value_of(name, trail)?, fallback) {
                        (Some(value), _) => value,
                        (None, Some(fallback)) => self.substitute(fallback, trail)?,
                        // It is a property that the application is to set.
                        (None, None) => continue,
                    }
                }
                ("light-dark", (light, Some(dark))) => {
                    let is_dark =
                        self.theme.iter().any(|it| it.context.to_lowercase().contains("dark"));
                    self.substitute(if is_dark { dark } else { light }, trail)?
                }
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
pub fn whole_alias(value: &str) -> Option<&str> {
    let atoms = css::atoms(value.starts_with("var(").then_some(value)?);
    (atoms.first()?.span.end == value.len()).then(|| css::arguments(value, &atoms).0)
}

/// CSS states no type, so it is read from the value, and for fonts and shadows from the name.
pub fn type_of(name: &str, value: &str) -> &'static str {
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
            function if arithmetic::is_function(function) => "dimension",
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
