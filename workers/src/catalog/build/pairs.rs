//! Pairs of a text colour and its background: those that are configured, or that the names imply.

use std::collections::HashMap;

use super::config::{FILE, MAX_PAIRS};
use super::{Config, Report};
use crate::catalog::color::{self, NORMAL_TEXT_AA};
use crate::catalog::model::{About, Pair, Token};
use crate::catalog::text::slug;
use crate::catalog::theme::ThemeSet;
use crate::catalog::tokens::named;

const INK: [&str; 6] = ["foreground", "fg", "text", "ink", "contrast", "color"];
const PAPER: [&str; 4] = ["background", "bg", "surface", "fill"];

/// By CSS name. One that fails in some theme is a warning.
pub fn find(
    config: &Config,
    about: &About,
    tokens: &[(ThemeSet, Token)],
    report: &Report,
) -> Vec<Pair> {
    let mut by_name = HashMap::<&str, Vec<_>>::new();
    for (themes, token) in tokens {
        by_name.entry(&token.name).or_default().extend(token.color().map(|color| (*themes, color)));
    }
    let themes = about.main_themes();
    let first_failure = |pair: &Pair| {
        themes.iter().find_map(|theme| {
            let [foreground, background] = [&pair.foreground, &pair.background]
                .map(|name| Some(by_name[&**name].iter().find(|(set, _)| theme.is_in(*set))?.1));
            // What lies behind a translucent background is known only to a team that lists the pair.
            let background = background.filter(|it| it.is_opaque() || !config.pairs.is_empty());
            let ratio = color::contrast(foreground?, background?);
            let (shown, Pair { min, .. }) = (color::rounded_down(ratio), pair);
            (ratio < *min)
                .then(|| format!("has a contrast of {shown} in `{}`, under {min}", theme.name))
        })
    };
    if config.pairs.is_empty() {
        let pairs = implied(about, tokens);
        for (pair, failure) in pairs.iter().filter_map(|pair| Some((pair, first_failure(pair)?))) {
            let place = format!("{} on {} {failure}", pair.foreground, pair.background);
            report.warn(
                "",
                &place,
                "this pair was guessed from the names; `pairs` in catalog.toml lists the real ones",
            );
        }
        return pairs;
    }
    let configured = |(number, pair): (usize, &Pair)| {
        let place = format!("pair {number}");
        let [foreground, background] = [&pair.foreground, &pair.background].map(|name| {
            let token = named(tokens.iter().map(|(_, token)| token), name);
            let token = token.filter(|token| token.color().is_some());
            if token.is_none() {
                report.error(FILE, &place, format!("`{name}` is not a colour token"));
            }
            token.map(|token| token.name.to_string())
        });
        let pair = Pair { foreground: foreground?, background: background?, ..pair.clone() };
        first_failure(&pair).into_iter().for_each(|failure| report.warn(FILE, &place, failure));
        Some(pair)
    };
    (1..).zip(&config.pairs).filter_map(configured).collect()
}

fn implied(about: &About, tokens: &[(ThemeSet, Token)]) -> Vec<Pair> {
    let theme = about.default_theme();
    let colors = tokens.iter().filter(|(set, token)| theme.is_in(*set) && token.kind == "color");
    let colors: Vec<_> = colors.map(|(_, token)| (slug(&token.name), &token.name)).collect();
    let by_words: HashMap<_, _> =
        colors.iter().map(|(words, name)| (words.as_str(), *name)).collect();
    // WCAG asks nothing of a control that is disabled.
    let pairs = colors.iter().filter(|(words, _)| !words.contains("disabled")).filter_map(
        |(words, name)| {
            let words: Vec<_> = words.split('-').collect();
            let background = backgrounds(&words).iter().find_map(|it| by_words.get(it.as_str()))?;
            Some(Pair {
                foreground: name.to_string(),
                background: background.to_string(),
                min: NORMAL_TEXT_AA,
                norm: "WCAG 2.2, 1.4.3".into(),
            })
        },
    );
    pairs.take(MAX_PAIRS).collect()
}

/// The names, best first, that the background of a colour with these words may have.
fn backgrounds(words: &[&str]) -> Vec<String> {
    let name = |parts: &[&[&str]]| parts.concat().join("-");
    if words.iter().any(|word| PAPER.contains(word)) && !words.contains(&"on") {
        return Vec::new();
    }
    match words.iter().position(|word| *word == "on") {
        // `text-on-brand` lies on `brand` or on `bg-brand`.
        Some(on)
            if on + 1 < words.len() && !words.iter().any(|it| ["border", "icon"].contains(it)) =>
        {
            let (before, after) = (&words[..on], &words[on + 1..]);
            let stem: Vec<_> =
                before.iter().copied().filter(|word| !INK[..4].contains(word)).collect();
            let papered = PAPER.iter().map(|paper| name(&[&stem, &[paper], after]));
            papered.chain([name(&[&stem, after])]).collect()
        }
        // `primary-foreground` lies on `primary`, and `body-color` on `body-bg`.
        _ => match words.split_last() {
            Some((last, stem)) if INK.contains(last) => {
                let bare = ["foreground", "fg", "contrast"].contains(last).then(|| name(&[stem]));
                let papered = PAPER[..2]
                    .iter()
                    .flat_map(|paper| [name(&[stem, &[paper]]), name(&[stem, &[paper, "color"]])]);
                bare.into_iter().chain(papered).collect()
            }
            _ => Vec::new(),
        },
    }
}
