//! Which token files make up which theme when there is no resolver: as `$themes.json` says, or as
//! their names and contents suggest.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::IndexMap;
use serde_json::Value;

use super::dtcg::Tree;
use super::resolver::{Layer, Step, label};
use super::sources::{File, within_folder};
use super::{Report, Sources, items, members};

/// More alternatives than this would leave no room for another modifier.
const MAX_ALTERNATIVES: usize = 64;

pub fn steps<'a>(sources: &'a Sources, layers: Vec<Layer<'a>>, report: &Report) -> Vec<Step<'a>> {
    let beside = sources.ending_in(&["json"]).find(|file| file.base_name() == "$themes.json");
    let beside = beside.and_then(|file| Some((file, file.json_or_fail(report)?)));
    let within = layers.iter().map(|(file, tree)| (*file, &tree["$themes"]));
    match beside.into_iter().chain(within).find(|(_, themes)| !items(themes).is_empty()) {
        Some((file, themes)) => listed(file, themes, &layers, report),
        None => inferred(layers, report),
    }
}

/// Tokens Studio's list. Each `group` is a modifier. A set is a file, or a part of the one file.
fn listed<'a>(
    list: &'a File,
    themes: &Value,
    layers: &[Layer<'a>],
    report: &Report,
) -> Vec<Step<'a>> {
    let mut used = BTreeSet::new();
    let mut set = |name: &String| {
        let path = within_folder(&list.name, &format!("{name}.json"));
        let found = layers.iter().find_map(|(file, tree)| match &file.name {
            own if *own == list.name => Some((*file, tree.get(name)?)),
            other => (Some(other) == path.as_ref()).then_some((*file, *tree)),
        });
        match found {
            Some((file, _)) => drop(used.insert(&file.name)),
            None => report.warn(&list.name, name, "is no set of tokens that was read; left out"),
        }
        found
    };
    let mut steps = Vec::new();
    // The sets that a theme only draws on must not override those that another one enables.
    for state in ["source", "enabled"] {
        let mut groups = IndexMap::<String, Vec<_>>::new();
        for theme in items(themes) {
            let chosen = members(&theme["selectedTokenSets"]).filter(|(_, it)| *it == state);
            let sets = chosen.filter_map(|(name, _)| set(name)).collect();
            let [group, name] =
                ["group", "name"].map(|key| label(theme[key].as_str().unwrap_or("theme")));
            groups.entry(group).or_default().push((name, sets));
        }
        steps.extend(groups.into_iter().map(|(name, contexts)| Step::Modifier { name, contexts }));
    }
    for (file, _) in layers.iter().filter(|(file, _)| !used.contains(&file.name)) {
        report.warn(&file.name, "", format!("is used by no theme of {}; left out", list.name));
    }
    steps
}

/// Files with `dark` in their path are laid over the others, as a second theme. Neighbours that
/// hold the same tokens, as `brands/a/` and `brands/b/` do, are the contexts of a modifier.
fn inferred<'a>(layers: Vec<Layer<'a>>, report: &Report) -> Vec<Step<'a>> {
    let (mut dark, mut common): (Vec<_>, Vec<_>) =
        layers.into_iter().partition(|(file, _)| file.is_named_dark());
    if common.is_empty() {
        std::mem::swap(&mut dark, &mut common);
    }
    let quiet = Report::default();
    let trees: HashMap<&str, Tree> = common
        .iter()
        .map(|layer| (&*layer.0.name, Tree::merge([*layer].into_iter(), &quiet)))
        .collect();
    let folders: BTreeSet<&str> = trees
        .keys()
        .flat_map(|name| name.match_indices('/').map(|(at, _)| &name[..=at]).chain([""]))
        .collect();
    let mut steps = Vec::new();
    for folder in folders {
        let contexts = alternatives(folder, &common, &trees);
        let is_taken =
            |name: &str| contexts.iter().flat_map(|it| &it.1).any(|(file, _)| file.name == name);
        common.retain(|(file, _)| !is_taken(&file.name));
        if !contexts.is_empty() {
            let name = folder.rsplit('/').nth(1).filter(|name| !name.starts_with("theme"));
            steps.push(Step::Modifier { name: label(name.unwrap_or("set")), contexts });
        }
    }
    report_disagreements(&common, &trees, report);
    steps.insert(0, Step::Set(common));
    if !dark.is_empty() {
        let contexts = vec![("light".into(), Vec::new()), ("dark".into(), dark)];
        steps.push(Step::Modifier { name: "theme".into(), contexts });
    }
    steps
}

/// The entries of `folder` that share four tokens in five, if there are any.
fn alternatives<'a>(
    folder: &str,
    layers: &[Layer<'a>],
    trees: &HashMap<&str, Tree>,
) -> Vec<(String, Vec<Layer<'a>>)> {
    let mut entries = BTreeMap::<&str, (Vec<Layer>, BTreeSet<&String>)>::new();
    for layer in layers {
        let Some(rest) = layer.0.name.strip_prefix(folder) else { continue };
        let name = rest.split('/').next().unwrap_or_default();
        let entry =
            entries.entry(name.trim_end_matches(".json").trim_end_matches(".tokens")).or_default();
        entry.0.push(*layer);
        entry.1.extend(trees[&*layer.0.name].tokens.keys());
    }
    let like = |paths: &BTreeSet<&String>| {
        let is_alike = |other: &BTreeSet<&String>| {
            !paths.is_empty()
                && paths.intersection(other).count() * 5 >= paths.len().max(other.len()) * 4
        };
        let alike = entries.iter().filter(|(_, (_, other))| is_alike(other));
        alike.map(|(name, (layers, _))| (label(name), layers.clone())).collect::<Vec<_>>()
    };
    let groups = entries.values().take(MAX_ALTERNATIVES).map(|(_, paths)| like(paths));
    let mut group = groups
        .into_iter()
        .find(|it| (2..=MAX_ALTERNATIVES).contains(&it.len()))
        .unwrap_or_default();
    group.sort_by_key(|(name, _)| !["base", "default", "light", "web"].contains(&name.as_str()));
    group
}

fn report_disagreements(layers: &[Layer], trees: &HashMap<&str, Tree>, report: &Report) {
    let mut last = HashMap::<&String, (&str, &Value)>::new();
    for (file, _) in layers {
        let mut overridden = BTreeMap::<&str, Vec<&str>>::new();
        for (path, token) in &trees[&*file.name].tokens {
            let earlier = last.insert(path, (&file.name, &token.object["$value"]));
            if let Some((other, _)) = earlier.filter(|(_, value)| **value != token.object["$value"])
            {
                overridden.entry(other).or_default().push(path);
            }
        }
        for (other, paths) in overridden {
            let message = format!(
                "disagrees with `{other}` on {}, and wins because its name comes later; add a resolver, or set `exclude` in catalog.toml",
                Report::some_of(paths)
            );
            report.warn(&file.name, "", message);
        }
    }
}
