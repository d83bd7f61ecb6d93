//! Finds the token files, and reads from a resolver which of them make up which theme.

use std::collections::HashSet;

use serde_json::Value;

use super::sources::File;
use super::{MAX_NAME_BYTES, Report, Sources, items, loose_tokens, members};
use crate::catalog::text::clip;
use crate::catalog::theme::Theme;

/// Sets may name sets, so a few lines could otherwise ask for billions of sources.
const MAX_SOURCES: usize = 10_000;
const MAX_NESTING: usize = 16;

/// A tree of tokens, and the file that holds it.
pub type Layer<'a> = (&'a File, &'a Value);

pub struct System<'a> {
    pub name: &'a str,
    /// The resolver, if there is one.
    pub document: Option<&'a Value>,
    steps: Vec<Step<'a>>,
}

pub enum Step<'a> {
    Set(Vec<Layer<'a>>),
    /// The default context is first.
    Modifier {
        name: String,
        contexts: Vec<(String, Vec<Layer<'a>>)>,
    },
}

impl<'a> System<'a> {
    pub fn modifiers(&self) -> Vec<(String, Vec<String>)> {
        let modifier = |step: &Step| match step {
            Step::Modifier { name, contexts } => {
                Some((name.clone(), contexts.iter().map(|(name, _)| name.clone()).collect()))
            }
            Step::Set(_) => None,
        };
        // One modifier may take more than one step.
        let by_name: indexmap::IndexMap<_, _> = self.steps.iter().filter_map(modifier).collect();
        by_name.into_iter().collect()
    }

    /// In the order in which they are merged.
    pub fn layers(&self, theme: &Theme) -> impl Iterator<Item = Layer<'a>> {
        self.steps.iter().flat_map(move |step| match step {
            Step::Set(layers) => layers.clone(),
            Step::Modifier { name, contexts } => {
                let chosen = contexts.iter().find(|(context, _)| {
                    theme
                        .iter()
                        .any(|choice| choice.modifier == *name && choice.context == *context)
                });
                chosen.map(|(_, layers)| layers.clone()).unwrap_or_default()
            }
        })
    }
}

/// One for each resolver. There is always at least one, though it may have no token.
pub fn systems<'a>(sources: &'a Sources, report: &Report) -> Vec<System<'a>> {
    let candidates = || sources.ending_in(&["json", "tokens"]);
    let is_resolver = |file: &&File| {
        let has_order = || file.json().is_ok_and(|json| json["resolutionOrder"].is_array());
        file.name.ends_with(".resolver.json")
            || (file.text.contains("resolutionOrder") && has_order())
    };
    let mut used = HashSet::new();
    let mut systems = Vec::new();
    for file in candidates().filter(is_resolver) {
        let Some((_, document)) = sources.follow(file, file.base_name(), report) else { continue };
        let mut reader = Reader { sources, report, file, document, used: &mut used, visits: 0 };
        let steps = reader.steps();
        let is_taken = systems.iter().any(|known: &System| known.name == file.stem());
        let name = if is_taken { &file.name } else { file.stem() };
        if let Some(first) = systems.first().map(|first: &System| first.name) {
            let message =
                format!("is a second system beside `{first}`; reach it with the theme `{name}`");
            report.warn(&file.name, "", message);
        }
        systems.push(System { name, document: Some(document), steps });
    }
    let loose = candidates().filter(|file| !is_resolver(file) && !used.contains(&*file.name));
    let (standard, others): (Vec<_>, Vec<_>) = loose.partition(|file| is_in_standard_form(file));
    let older = others.into_iter().filter(|file| may_hold_tokens(file));
    let older: Vec<_> = older.filter_map(|file| Some((file, file.older_tokens(report)?))).collect();
    let older_files = older.iter().map(|(file, _)| *file);
    if !systems.is_empty() {
        let message = "is used by no resolver; left out";
        standard
            .into_iter()
            .chain(older_files)
            .for_each(|file| report.warn(&file.name, "", message));
        return systems;
    }
    let mut layers: Vec<_> =
        standard.into_iter().filter_map(|file| Some((file, file.json_or_fail(report)?))).collect();
    if layers.is_empty() {
        layers = older;
    } else {
        let message = "has tokens in the older `value` form, beside files in the standard form; left out, unless `exclude` in catalog.toml names those";
        older_files.for_each(|file| report.warn(&file.name, "", message));
    }
    vec![System { name: "", document: None, steps: loose_tokens::steps(sources, layers, report) }]
}

fn is_in_standard_form(file: &File) -> bool {
    let says = |key| file.text.contains(&format!("\"{key}\""));
    says("$value") || (file.is_named_tokens() && !says("value"))
}

/// Many kinds of JSON have a `value`, so a file in the older form must also be filed as tokens are.
fn may_hold_tokens(file: &File) -> bool {
    let path = file.name.to_ascii_lowercase();
    let is_filed = ["token", "theme", "properties"].iter().any(|word| path.contains(word));
    let is_typed =
        ["\"type\":\"color\"", "\"type\": \"color\""].iter().any(|it| file.text.contains(it));
    file.text.contains("\"value\"") && (is_filed || is_typed)
}

struct Reader<'a, 'r> {
    sources: &'a Sources,
    report: &'r Report,
    file: &'a File,
    document: &'a Value,
    used: &'r mut HashSet<&'a str>,
    visits: usize,
}

impl<'a> Reader<'a, '_> {
    fn steps(&mut self) -> Vec<Step<'a>> {
        if self.document["version"] != "2025.10" {
            self.report.warn(&self.file.name, "version", "is not 2025.10; read as if it were");
        }
        let order = items(&self.document["resolutionOrder"]);
        if order.is_empty() {
            self.report.error(&self.file.name, "resolutionOrder", "is missing or empty");
        }
        order.iter().filter_map(|entry| self.step(entry)).collect()
    }

    fn step(&mut self, entry: &'a Value) -> Option<Step<'a>> {
        let pointer = reference(entry).and_then(|target| target.strip_prefix("#/modifiers/"));
        let named = pointer.and_then(|name| self.document["modifiers"].get(name));
        // Keys beside a `$ref` take the place of the target's.
        let member = |key| entry.get(key).or_else(|| named?.get(key));
        let Some(contexts) = member("contexts") else {
            return Some(Step::Set(self.layers(entry, 0)));
        };
        let name = label(pointer.or(entry["name"].as_str()).unwrap_or("theme"));
        let mut contexts: Vec<_> =
            members(contexts).map(|(name, list)| (label(name), self.list(list, 0))).collect();
        let default = member("default").and_then(Value::as_str).map(label);
        if default.as_ref().is_some_and(|default| contexts.iter().all(|(it, _)| it != default)) {
            self.report.warn(
                &self.file.name,
                &name,
                "its default is no context; the first is used",
            );
        }
        if contexts.is_empty() {
            self.report.warn(&self.file.name, &name, "has no context; left out");
            return None;
        }
        contexts.sort_by_key(|(context, _)| Some(context) != default.as_ref());
        Some(Step::Modifier { name, contexts })
    }

    fn list(&mut self, sources: &'a Value, nesting: usize) -> Vec<Layer<'a>> {
        items(sources).iter().flat_map(|source| self.layers(source, nesting)).collect()
    }

    /// Of a set, a reference, or tokens written in place.
    fn layers(&mut self, source: &'a Value, nesting: usize) -> Vec<Layer<'a>> {
        self.visits += 1;
        if nesting > MAX_NESTING || self.visits > MAX_SOURCES {
            let message = "its sets refer to each other in a cycle, or name over 10,000 sources";
            self.report.error(&self.file.name, "", message);
            return Vec::new();
        }
        if source["sources"].is_array() {
            return self.list(&source["sources"], nesting + 1);
        }
        let Some(target) = reference(source) else { return vec![(self.file, source)] };
        let (path, pointer) = target.split_once('#').unwrap_or((target, ""));
        let found = match path {
            "" => Some((self.file, self.document)),
            path => self.sources.follow(self.file, path, self.report),
        };
        let Some((file, document)) = found else { return Vec::new() };
        self.used.insert(&file.name);
        let mut layers = match document.pointer(pointer) {
            Some(found) if path.is_empty() => self.layers(found, nesting + 1),
            Some(found) => vec![(file, found)],
            None => {
                let message = format!("the reference `{target}` points at nothing");
                self.report.error(&self.file.name, "", message);
                Vec::new()
            }
        };
        if members(source).count() > 1 {
            layers.push((self.file, source));
        }
        layers
    }
}

/// Some resolvers list bare file names.
fn reference(source: &Value) -> Option<&str> {
    source.as_str().or(source["$ref"].as_str())
}

/// A name that can be one of several in the `theme` argument.
pub fn label(name: &str) -> String {
    clip(name.trim(), MAX_NAME_BYTES / 4).replace([',', '='], "-")
}
