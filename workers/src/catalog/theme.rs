//! Themes, and which values of a token belong to which.
//!
//! A pack lists its main themes one by one. An *axis* is a further choice that combines with any
//! of them, such as an accent colour. Axes are not multiplied out: six can make 15,000 themes.

use serde::{Deserialize, Serialize};

use super::model::About;
use super::text::fold;

/// The context of an axis in which none of its selectors applies.
pub const UNMARKED: &str = "default";

/// One bit for each listed theme, then one for each context of each axis.
pub type ThemeSet = u128;

/// One context of each modifier.
pub type Theme = Vec<Choice>;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub modifier: String,
    pub context: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Axis {
    pub name: String,
    /// The default is first.
    pub contexts: Vec<String>,
}

/// A listed theme, with one context of each axis.
pub struct Selection {
    /// As a caller would name it: `dark,mobile`.
    pub name: String,
    pub bits: ThemeSet,
}

impl Selection {
    pub fn is_in(&self, set: ThemeSet) -> bool {
        set & self.bits == self.bits
    }
}

impl About {
    pub fn bit_count(&self) -> usize {
        self.themes.len() + self.axes.iter().map(|axis| axis.contexts.len()).sum::<usize>()
    }

    pub fn default_theme(&self) -> Selection {
        self.select(0, &[])
    }

    /// Each listed theme, and the default one with each other context of each axis.
    pub fn main_themes(&self) -> Vec<Selection> {
        let mut all: Vec<_> = (0..self.themes.len()).map(|at| self.select(at, &[])).collect();
        for (axis, Axis { contexts, .. }) in self.axes.iter().enumerate() {
            all.extend((1..contexts.len()).map(|context| self.select(0, &[(axis, context)])));
        }
        all
    }

    /// The first theme that has each context of `wanted`, which is like `dark,size=small`.
    pub fn find_theme(&self, wanted: &str) -> Option<Selection> {
        let (mut words, mut picks) = (Vec::new(), Vec::<(usize, usize)>::new());
        for word in wanted.split(',').map(str::trim).filter(|it| !it.is_empty()).map(fold) {
            match self.on_an_axis(&word) {
                Some(pick) if picks.iter().any(|earlier| earlier.0 == pick.0) => return None,
                Some(pick) => picks.push(pick),
                None => words.push(word),
            }
        }
        let is_exact = |theme: &Theme| fold(&theme_name(theme)) == words.join(",");
        let fits = |theme: &Theme| words.iter().all(|word| is_chosen(theme, word));
        let themes = || self.themes.iter();
        let position = themes().position(is_exact).or_else(|| themes().position(fits))?;
        Some(self.select(position, &picks))
    }

    /// The first axis, with its context, that `word` names. The listed themes go before the axes.
    fn on_an_axis(&self, word: &str) -> Option<(usize, usize)> {
        if self.axes.is_empty() || self.themes.iter().any(|theme| is_chosen(theme, word)) {
            return None;
        }
        self.axes.iter().enumerate().find_map(|(at, Axis { name, contexts })| {
            Some((at, contexts.iter().position(|context| is_named(name, context, word))?))
        })
    }

    /// `picks` are the axes that are not at their default, each with its context.
    pub fn select(&self, listed: usize, picks: &[(usize, usize)]) -> Selection {
        let mut selection = Selection { name: theme_name(&self.themes[listed]), bits: 1 << listed };
        let mut first_bit = self.themes.len();
        for (at, Axis { name, contexts }) in self.axes.iter().enumerate() {
            let picked = picks.iter().find(|pick| pick.0 == at).map_or(0, |pick| pick.1);
            selection.bits |= 1 << (first_bit + picked);
            first_bit += contexts.len();
            match contexts[picked].as_str() {
                UNMARKED => {}
                context if self.on_an_axis(context) == Some((at, picked)) => {
                    selection.name += &format!(",{context}");
                }
                context => selection.name += &format!(",{name}={context}"),
            }
        }
        selection
    }
}

fn is_chosen(theme: &Theme, word: &str) -> bool {
    theme.iter().any(|choice| is_named(&choice.modifier, &choice.context, word))
}

fn is_named(modifier: &str, context: &str, word: &str) -> bool {
    word == fold(context) || word == fold(&format!("{modifier}={context}"))
}

fn theme_name(theme: &Theme) -> String {
    if theme.is_empty() {
        return UNMARKED.into();
    }
    theme.iter().map(|choice| choice.context.as_str()).collect::<Vec<_>>().join(",")
}
