//! Resolves every theme, from DTCG files and style sheets together, and names the tokens.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexMap;

use super::dtcg::{MAX_TOKENS, Tree};
use super::properties::Properties;
use super::resolver::System;
use super::{Report, aliases};
use crate::catalog::model::{Choice, Theme, ThemeSet, Token};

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
    pub tokens: Vec<(ThemeSet, Token<'static>)>,
}

pub fn resolve(
    systems: &[System],
    properties: &Properties,
    prefix: Option<&str>,
    report: &Report,
) -> Resolved {
    let themes = combinations(systems, &properties.contexts()).unwrap_or_else(|| {
        report.error("", "", "the modifiers and themes have more than 128 combinations");
        vec![(&systems[0], Theme::new())]
    });
    let mut prefix = prefix.map(|prefix| prefix.trim_matches('-').to_owned());
    if let Some(start) = prefix.as_ref().filter(|it| !it.is_empty()).map(|it| format!("--{it}-"))
        && !properties.declared.is_empty()
        && !properties.declared.iter().any(|property| property.name.starts_with(&start))
    {
        report.warn(
            super::config::FILE,
            "prefix",
            format!("no custom property begins with `{start}`"),
        );
    }
    let mut values: IndexMap<String, Vec<(ThemeSet, Token)>> = IndexMap::new();
    for (position, (system, theme)) in themes.iter().enumerate() {
        let tree = Tree::merge(system.layers(theme), report);
        let mut tokens = aliases::resolve(&tree, report);
        let prefix = prefix.get_or_insert_with(|| inferred_prefix(properties, &tokens));
        tokens.iter_mut().for_each(|token| token.name = css_name(prefix, &token.path).into());
        tokens.extend(properties.resolve(theme, &tokens, report));
        give_paths(&mut tokens, prefix, report);
        if tokens.len() > MAX_TOKENS || tokens.len() * themes.len() > MAX_RESOLUTIONS {
            report.error(
                "",
                "",
                "there are over 20,000 tokens in a theme, or 500,000 in all themes",
            );
        }
        for token in tokens {
            let known = values.entry(token.path.to_string()).or_default();
            match known.iter_mut().find(|(_, known)| *known == token) {
                Some((themes, _)) => *themes |= 1 << position,
                None => known.push((1 << position, token)),
            }
        }
        if report.has_errors() {
            break;
        }
    }
    Resolved {
        prefix: prefix.unwrap_or_default(),
        themes: themes.into_iter().map(|(_, theme)| theme).collect(),
        tokens: values.into_values().flatten().collect(),
    }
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
        contexts.insert(0, "default".into());
    }
    let is_taken = modifiers.iter().any(|(name, _)| name == "theme");
    Some((if is_taken { "css" } else { "theme" }.into(), contexts))
}

/// The first word of nine properties in ten. Beside DTCG tokens, it must lead to one of them.
fn inferred_prefix(properties: &Properties, dtcg: &[Token]) -> String {
    let names: HashSet<_> = properties.declared.iter().map(|it| it.name.as_str()).collect();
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
fn give_paths(tokens: &mut [Token], prefix: &str, report: &Report) {
    let start = format!("--{prefix}-");
    let mut taken: HashSet<String> = tokens.iter().map(|token| token.path.to_string()).collect();
    let mut paths = HashMap::new();
    for token in tokens.iter_mut() {
        if token.path.is_empty() {
            let path =
                token.name.strip_prefix(&start).unwrap_or(&token.name[2..]).replace('-', ".");
            token.path = if taken.insert(path.clone()) { path.into() } else { token.name.clone() };
        }
        if let Some(other) = paths.insert(token.name.to_string(), token.path.to_string()) {
            report.warn(&token.source, &token.path, format!("has the same CSS name as `{other}`"));
        }
    }
    for target in tokens.iter_mut().filter_map(|token| token.alias_of.as_mut()) {
        if let Some(path) = paths.get(&**target) {
            target.to_mut().clone_from(path);
        }
    }
}
