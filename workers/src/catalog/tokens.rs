//! The tokens of one theme: finding one by its name, or the nearest to a value.

use std::cell::OnceCell;

use super::color::{self, Color};
use super::css;
use super::model::Token;
use super::text::{slug, suggestions};
use super::theme::ThemeSet;

/// Words by which systems name the colours of text.
pub const TEXT_WORDS: &[&str] = &["text", "fg", "foreground"];
pub const BACKGROUND_WORDS: &[&str] = &["background", "bg", "surface", "fill"];
pub const BORDER_WORDS: &[&str] = &["border", "stroke", "outline"];
/// A colour with one of these in its name means something, and stands in only for its like.
const MEANINGS: [&str; 9] = [
    "caution",
    "critical",
    "danger",
    "destructive",
    "disabled",
    "error",
    "negative",
    "success",
    "warning",
];
/// How far a suggested length may be from the one written, as a share of it.
const NEAR_LENGTH: f32 = 0.25;

pub struct Tokens<'a> {
    pub all: Vec<(ThemeSet, Token<'a>)>,
    colors: OnceCell<Vec<(usize, Color, [f32; 4])>>,
    lengths: OnceCell<Vec<(usize, f32)>>,
}

impl<'a> Tokens<'a> {
    pub fn new(all: Vec<(ThemeSet, Token<'a>)>) -> Self {
        Self { all, colors: OnceCell::new(), lengths: OnceCell::new() }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Token<'a>> + Clone {
        self.all.iter().map(|(_, token)| token)
    }

    pub fn named(&self, name: &str) -> Option<&Token<'a>> {
        named(self.iter(), name)
    }

    /// Known names like this one, in the form in which it was written.
    pub fn suggestions(&self, name: &str) -> Vec<String> {
        let name = bare(name);
        let is_path = name.contains('.') || !name.contains('-');
        suggestions(
            name,
            self.iter().map(|token| if is_path { &*token.path } else { &*token.name }),
        )
    }

    /// The colour token that looks most like `wanted`, among those that `accepts`. Between
    /// equals it takes one that has a word of `purpose` in its path, then an alias: those name a use.
    pub fn nearest_color(
        &self,
        wanted: Color,
        purpose: &[&str],
        accepts: impl Fn(&Token, Color, [f32; 4]) -> bool,
    ) -> Option<(&Token<'a>, Color)> {
        let colors = self.colors.get_or_init(|| {
            let colors =
                self.iter().enumerate().filter_map(|(at, token)| Some((at, token.color()?)));
            colors.map(|(at, color)| (at, color, color.point())).collect()
        });
        let wanted = wanted.point();
        let candidates = colors.iter().map(|(at, color, point)| (&self.all[*at].1, *color, point));
        let accepted = candidates.filter(|(token, color, point)| {
            accepts(token, *color, **point) && suits(token, purpose)
        });
        let token = nearest(
            accepted.map(|(token, _, point)| (token, color::distance(wanted, *point))),
            purpose,
        )?;
        Some((token, token.color()?))
    }

    /// The nearest length among those made for `purpose`, if one is near.
    pub fn nearest_length(&self, pixels: f32, purpose: &[&str]) -> Option<&Token<'a>> {
        let lengths = self.lengths.get_or_init(|| {
            let tokens = self.iter().enumerate();
            tokens.filter_map(|(at, token)| Some((at, css::pixels(&token.value)?))).collect()
        });
        let lengths = lengths.iter().map(|(at, own)| (&self.all[*at].1, (own - pixels).abs()));
        let is_for_type = purpose.contains(&"font");
        let fits = |(token, gap): &(&Token, f32)| {
            *gap <= (pixels * NEAR_LENGTH).max(1.0)
                && depth_of(token, purpose).is_some()
                && (is_for_type || depth_of(token, &["font", "letter", "line"]).is_none())
        };
        nearest(lengths.filter(fits), purpose)
    }
}

impl Token<'_> {
    pub fn color(&self) -> Option<Color> {
        (self.kind == "color").then(|| Color::parse(&self.value))?
    }

    pub fn meaning(&self) -> Option<&'static str> {
        MEANINGS.into_iter().find(|word| self.path.contains(word))
    }
}

/// A colour that is named for text is no background, and the other way round.
fn suits(token: &Token, purpose: &[&str]) -> bool {
    let path = slug(&token.path);
    let says = |words: &[&str]| path.split('-').any(|word| words.contains(&word));
    purpose.is_empty()
        || says(purpose)
        || ![TEXT_WORDS, BACKGROUND_WORDS, BORDER_WORDS, &["shadow"]].into_iter().any(says)
}

/// By CSS name, with or without its dashes, or by path, with or without `$root`.
pub fn named<'s, 'a>(
    tokens: impl Iterator<Item = &'s Token<'a>> + Clone,
    name: &str,
) -> Option<&'s Token<'a>> {
    let name = bare(name);
    let find = |is_same: fn(&str, &str) -> bool| {
        tokens.clone().find(|token| {
            let short = [token.name.strip_prefix("--"), token.path.strip_suffix(".$root")];
            let mut forms =
                [&*token.name, &*token.path].into_iter().chain(short.into_iter().flatten());
            forms.any(|form| is_same(form, name))
        })
    };
    find(|a, b| a == b).or_else(|| find(str::eq_ignore_ascii_case))
}

/// Without the `var(…)` or `{…}` around it.
fn bare(name: &str) -> &str {
    let within = |open, close| name.strip_prefix(open)?.strip_suffix(close);
    within("var(", ')').or_else(|| within("{", '}')).unwrap_or(name).trim()
}

fn nearest<'s, 'a>(
    candidates: impl Iterator<Item = (&'s Token<'a>, f32)>,
    purpose: &[&str],
) -> Option<&'s Token<'a>> {
    let preference = |token: &Token| {
        let names_a_look = token.path.rsplit('.').next().and_then(Color::parse).is_some();
        let depth = depth_of(token, purpose).unwrap_or(usize::MAX);
        (depth, token.alias_of.is_none(), names_a_look, token.path.len())
    };
    let current = candidates.filter(|(token, _)| token.deprecated.is_none());
    // Only those that tie for the nearest are worth ranking.
    let current: Vec<_> = current.collect();
    let least = current.iter().map(|(_, distance)| *distance).min_by(f32::total_cmp)?;
    let tied = current.into_iter().filter(|(_, distance)| distance.total_cmp(&least).is_eq());
    tied.map(|(token, _)| token).min_by_key(|token| preference(token))
}

/// How many steps into its path the token says a word of `purpose`. `spacing.m` is the scale
/// itself, and `input.spacing.m` one component's use of it.
fn depth_of(token: &Token, purpose: &[&str]) -> Option<usize> {
    let path = token.path.to_ascii_lowercase();
    // `contains` is much faster than `find`, and most paths hold none of the words.
    let said = purpose.iter().filter(|word| path.contains(**word));
    said.filter_map(|word| Some(path[..path.find(word)?].matches('.').count())).min()
}
