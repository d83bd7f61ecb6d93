//! Resolves every theme, from DTCG files and style sheets together, and names the tokens.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexMap;

use super::dtcg::{MAX_TOKENS, Tree};
use super::resolver::System;
use super::sheets::{Known, Properties, Value};
use super::{Report, aliases};
use crate::catalog::model::Token;
use crate::catalog::theme::{Axis, Choice, Theme, ThemeSet, UNMARKED};

const MAX_THEMES: usize = ThemeSet::BITS as usize;
/// Tokens times themes.
const MAX_RESOLUTIONS: usize = 500_000;

/// First words that say what a token is for, and so are nobody's prefix.
const ROLES: [&str; 12] = [
    "background",
    "bg",
    "border",
    "color",
    "colour",
    "font",
    "radius",
    "shadow",
    "size",
    "space",
    "spacing",
    "text",
];

pub struct Resolved {
    pub prefix: String,
    pub themes: Vec<Theme>,
    pub axes: Vec<Axis>,
    pub tokens: Vec<(ThemeSet, Token<'static>)>,
}

pub fn resolve(
    systems: &[System],
    properties: &Properties,
    prefix: Option<&str>,
    report: &Report,
) -> Resolved {
    let themes = combinations(systems, &properties.modifiers[0].contexts).unwrap_or_else(|| {
        report.error("", "", "the modifiers and themes have more than 128 combinations");
        vec![(&systems[0], Theme::new())]
    });
    let mut prefix = prefix.map(|prefix| prefix.trim_matches('-').to_owned());
    if let Some(start) = prefix.as_ref().filter(|it| !it.is_empty()).map(|it| format!("--{it}-"))
        && !properties.declared.is_empty()
        && !properties.declared.keys().any(|name| name.starts_with(&start))
    {
        report.warn(
            super::config::FILE,
            "prefix",
            format!("no custom property begins with `{start}`"),
        );
    }
    let axes = fitting(&properties.modifiers[1..], themes.len(), report);
    let groups = bit_groups(themes.len(), axes);
    let mut by_path: IndexMap<String, Vec<(ThemeSet, Token)>> = IndexMap::new();
    for (position, (system, theme)) in themes.iter().enumerate() {
        let tree = Tree::merge(system.layers(theme), report);
        let mut tokens = aliases::resolve(&tree, report);
        let prefix = prefix.get_or_insert_with(|| inferred_prefix(properties, &tokens));
        tokens.iter_mut().for_each(|token| token.name = css_name(prefix, &token.path).into());
        let known = Known {
            values: tokens.iter().map(|token| (&*token.name, &*token.value)).collect(),
            contexts: system.modifiers().into_iter().flat_map(|(_, contexts)| contexts).collect(),
        };
        if position == 0 {
            properties.report_overruled(&known, report);
        }
        let from_css = properties.resolve(theme, axes, &known, report);
        let mut values = joined(tokens, from_css, axes);
        give_paths(&mut values, prefix, report);
        if values.len() > MAX_TOKENS || values.len() * themes.len() > MAX_RESOLUTIONS {
            report.error(
                "",
                "",
                "there are over 20,000 tokens in a theme, or 500,000 in all themes",
            );
        }
        for Value { picks, token } in values {
            let mut set = 1 << position;
            for (pick, group) in picks.iter().zip(&groups[1..]) {
                set |= pick.map_or(*group, |context| 1 << group.trailing_zeros() << context);
            }
            add(by_path.entry(token.path.to_string()).or_default(), set, token, &groups);
        }
        if report.has_errors() {
            break;
        }
    }
    Resolved {
        prefix: prefix.unwrap_or_default(),
        themes: themes.into_iter().map(|(_, theme)| theme).collect(),
        axes: axes.to_vec(),
        tokens: by_path.into_values().flatten().collect(),
    }
}

/// As many axes as there are bits for.
fn fitting<'a>(axes: &'a [Axis], mut bits: usize, report: &Report) -> &'a [Axis] {
    let fits = |axis: &&Axis| {
        bits += axis.contexts.len();
        bits <= MAX_THEMES
    };
    let (kept, rest) = axes.split_at(axes.iter().take_while(fits).count());
    for Axis { name, .. } in rest {
        let message = format!(
            "a pack has room for 128 themes and contexts, so `{name}` stays at its default"
        );
        report.warn("", "", message);
    }
    kept
}

/// The bits of the listed themes, and then those of each axis.
fn bit_groups(listed: usize, axes: &[Axis]) -> Vec<ThemeSet> {
    let mut next = 0;
    let group = |size: usize| {
        next += size;
        (next - size..next).fold(0, |bits, at| bits | 1 << at)
    };
    std::iter::once(listed).chain(axes.iter().map(|axis| axis.contexts.len())).map(group).collect()
}

/// Two sets with one value become one if they differ in one group of bits alone.
fn add<'a>(
    known: &mut Vec<(ThemeSet, Token<'a>)>,
    mut set: ThemeSet,
    token: Token<'a>,
    groups: &[ThemeSet],
) {
    let is_mergeable = |set: ThemeSet, (other, value): &(ThemeSet, Token)| {
        groups.iter().any(|group| (set ^ other) & !group == 0) && *value == token
    };
    let mut place = known.len();
    while let Some(at) = known.iter().position(|it| is_mergeable(set, it)) {
        set |= known.remove(at).0;
        place = place.min(at);
    }
    known.insert(place.min(known.len()), (set, token));
}

/// Where a style sheet overrules a JSON token, the token keeps its path and its description.
fn joined(from_json: Vec<Token<'static>>, from_css: Vec<Value>, axes: &[Axis]) -> Vec<Value> {
    let mut by_name = IndexMap::<String, Vec<Value>>::new();
    for value in from_css {
        by_name.entry(value.token.name.to_string()).or_default().push(value);
    }
    let mut values = Vec::new();
    for token in from_json {
        let overruling = by_name.get_mut(&*token.name).map(std::mem::take).unwrap_or_default();
        if overruling.is_empty() {
            values.push(Value { picks: vec![None; axes.len()], token });
            continue;
        }
        for Value { picks, token: css } in overruling {
            let Token { value, alias_of, source, .. } = css;
            let dtcg = token.dtcg.clone().filter(|_| value == token.value);
            values.push(Value {
                picks,
                token: Token { value, alias_of, source, dtcg, ..token.clone() },
            });
        }
    }
    values.extend(by_name.into_values().flatten());
    values
}

/// Every theme, defaults first. Several resolvers become the contexts of a modifier `system`.
fn combinations<'s, 'a>(
    systems: &'s [System<'a>],
    css: &[String],
) -> Option<Vec<(&'s System<'a>, Theme)>> {
    let mut all = Vec::new();
    for system in systems {
        let mut modifiers = system.modifiers();
        modifiers.extend(css_modifier(&modifiers, css));
        if systems.len() > 1 {
            modifiers.insert(0, ("system".into(), vec![system.name.into()]));
        }
        let mut themes = vec![Theme::new()];
        for (modifier, contexts) in modifiers {
            if all.len() + themes.len() * contexts.len() > MAX_THEMES {
                return None;
            }
            let choices =
                contexts.into_iter().map(|context| Choice { modifier: modifier.clone(), context });
            themes = (themes.iter())
                .flat_map(|theme| {
                    choices.clone().map(|choice| [theme.clone(), vec![choice]].concat())
                })
                .collect();
        }
        all.extend(themes.into_iter().map(|theme| (system, theme)));
    }
    Some(all)
}

/// A modifier for the style sheets' themes that the resolver does not know.
fn css_modifier(
    modifiers: &[(String, Vec<String>)],
    css: &[String],
) -> Option<(String, Vec<String>)> {
    let known = modifiers.iter().flat_map(|(_, contexts)| contexts);
    let is_new = |name: &&String| !known.clone().any(|it| it.eq_ignore_ascii_case(name));
    let mut contexts: Vec<_> = css.iter().filter(is_new).cloned().collect();
    if contexts.first()? != &css[0] {
        contexts.insert(0, UNMARKED.into());
    }
    let is_taken = modifiers.iter().any(|(name, _)| name == "theme");
    Some((if is_taken { "css" } else { "theme" }.into(), contexts))
}

/// The first word of nine properties in ten. Beside DTCG tokens, it must lead to one of them.
fn inferred_prefix(properties: &Properties, dtcg: &[Token]) -> String {
    let names: HashSet<_> = properties.declared.keys().copied().collect();
    let mut counts = BTreeMap::<_, usize>::new();
    for (word, _) in names.iter().filter_map(|name| name.strip_prefix("--")?.split_once('-')) {
        *counts.entry(word).or_default() += 1;
    }
    let fits = |(word, count): &(&str, usize)| {
        *count > 1
            && count * 10 >= names.len() * 9
            && !ROLES.contains(word)
            && (dtcg.is_empty() || dtcg.iter().any(|it| names.contains(&*css_name(word, &it.path))))
    };
    counts.into_iter().find(fits).map(|(word, _)| word.into()).unwrap_or_default()
}

fn css_name(prefix: &str, path: &str) -> String {
    let steps = std::iter::once(prefix).chain(path.split('.'));
    let steps: Vec<_> = steps.filter(|step| !["", "$root"].contains(step)).collect();
    format!("--{}", steps.join("-").replace(|c: char| !c.is_alphanumeric() && c != '_', "-"))
}

/// Gives each custom property a path, by which aliases name it too, and tells of clashes.
fn give_paths(values: &mut [Value], prefix: &str, report: &Report) {
    let start = format!("--{prefix}-");
    let mut taken: HashSet<String> = values.iter().map(|it| it.token.path.to_string()).collect();
    let mut paths = HashMap::<String, String>::new();
    for Value { token, .. } in values.iter_mut() {
        if token.path.is_empty() {
            let words = token.name.strip_prefix(&start).unwrap_or(&token.name).split('-');
            let path = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(".");
            token.path = match paths.get(&*token.name) {
                Some(given) => given.clone().into(),
                None if taken.insert(path.clone()) => path.into(),
                None => token.name.clone(),
            };
        }
        let other = paths.insert(token.name.to_string(), token.path.to_string());
        if let Some(other) = other.filter(|other| *other != token.path) {
            report.warn(&token.source, &token.path, format!("has the same CSS name as `{other}`"));
        }
    }
    for target in values.iter_mut().filter_map(|it| it.token.alias_of.as_mut()) {
        if let Some(path) = paths.get(&**target) {
            target.to_mut().clone_from(path);
        }
    }
}
