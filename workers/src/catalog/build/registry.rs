//! shadcn's `registry.json`: components, and theme variables. Nothing that it lists is fetched.

use serde_json::Value;

use super::sheets::{Setting, Sheets};
use super::sources::{File, within_folder};
use super::{MAX_NAME_BYTES, MAX_TEXT_BYTES, Report, Sources, deprecation, items, members, text};
use crate::catalog::model::{Component, RegistryFile, ShippedFile};
use crate::catalog::text::{anchor, slug};

/// The `$comment` of an exported registry, so that an export into the folder is not read back.
pub const EXPORT_MARK: &str = "Written by guichet catalog export.";

const COMPONENT_TYPES: [&str; 3] = ["registry:ui", "registry:component", "registry:block"];

pub struct Registry<'a> {
    file: &'a File,
    pub document: &'a Value,
}

/// Every file of that name, topmost first, and those that they include.
pub fn find<'a>(sources: &'a Sources, report: &Report) -> Vec<Registry<'a>> {
    let files = sources.ending_in(&["json"]).filter(|file| file.base_name() == "registry.json");
    let mut found: Vec<_> = files
        .filter_map(|file| Some(Registry { file, document: file.json_or_warn(report)? }))
        .filter(|registry| registry.document["$comment"] != EXPORT_MARK)
        .collect();
    found.sort_by_key(|registry| registry.file.name.matches('/').count());
    let mut next = 0;
    while let Some(&Registry { file: from, document }) = found.get(next) {
        let paths = items(&document["include"]).iter().filter_map(Value::as_str);
        for (file, document) in paths.filter_map(|path| sources.follow(from, path, report)) {
            if found.iter().all(|known| known.file.name != file.name) {
                found.push(Registry { file, document });
            }
        }
        next += 1;
    }
    found
}

impl<'a> Registry<'a> {
    pub fn components(&self, report: &Report) -> Vec<Component> {
        let component = |(number, item): (usize, &Value)| {
            let (slug, kind) = (slug(&text(&item["name"], MAX_NAME_BYTES)), item["type"].as_str());
            if slug.is_empty() || kind.is_none() {
                let place = format!("item {number}");
                report.warn(&self.file.name, &place, "lacks a `name` or a `type`; left out");
                return None;
            }
            COMPONENT_TYPES.contains(&kind?).then(|| Component {
                slug,
                title: text(&item["title"], MAX_NAME_BYTES),
                group: text(&item["categories"][0], MAX_NAME_BYTES),
                status: text(&item["meta"]["status"], MAX_NAME_BYTES),
                deprecated: deprecation(&item["meta"]["deprecated"]),
                summary: text(&item["description"], MAX_TEXT_BYTES),
                uses: Vec::from_iter(
                    item["docs"].is_string().then(|| text(&item["docs"], MAX_TEXT_BYTES)),
                ),
                tokens: names(&item["meta"]["tokens"]),
                dependencies: names(&item["dependencies"]),
                registry_dependencies: names(&item["registryDependencies"]),
                files: items(&item["files"]).iter().filter_map(listed_file).collect(),
                registry_type: kind.map(str::to_owned),
                sources: vec![self.file.name.clone()],
                ..Component::default()
            })
        };
        (1..).zip(items(&self.document["items"])).filter_map(component).collect()
    }

    /// The source code of its components, so that an export can offer it.
    pub fn shipped_files(&self, sources: &Sources, report: &Report) -> Vec<ShippedFile> {
        let is_component = |item: &&Value| COMPONENT_TYPES.iter().any(|kind| item["type"] == *kind);
        let listed = items(&self.document["items"]).iter().filter(is_component);
        let shipped = |listing: &Value| {
            let path = listed_file(listing)?.path;
            let read = within_folder(&self.file.name, &path).and_then(|name| sources.get(&name));
            let content = read.map(|file| &*file.text).or(listing["content"].as_str());
            if content.is_none() {
                report.warn(&self.file.name, &path, "was not read, so an export cannot offer it");
            }
            Some(ShippedFile { path, content: content?.into() })
        };
        listed.flat_map(|item| items(&item["files"])).filter_map(shipped).collect()
    }

    pub fn add_variables(&self, sheets: &mut Sheets<'a>) {
        let themes =
            items(&self.document["items"]).iter().flat_map(|item| members(&item["cssVars"]));
        for (theme, variables) in themes {
            let setting = |(name, value): (&String, &'a Value)| {
                Some(Setting {
                    name: format!("--{}", name.trim_start_matches('-')).into(),
                    value: value.as_str().filter(|_| name.len() <= MAX_NAME_BYTES)?,
                    is_important: false,
                    place: format!("cssVars.{theme}.{name}"),
                })
            };
            // shadcn installs `light` under `:root`, where the dark theme inherits it.
            let context = (!["theme", "light"].contains(&theme.as_str())).then(|| anchor(theme));
            sheets.add(
                self.file,
                context.as_deref(),
                members(variables).filter_map(setting).collect(),
            );
        }
    }
}

fn names(list: &Value) -> Vec<String> {
    let mut names: Vec<_> = items(list).iter().map(|name| text(name, MAX_NAME_BYTES)).collect();
    names.retain(|name| !name.is_empty());
    names
}

fn listed_file(file: &Value) -> Option<RegistryFile> {
    let member = |key| file[key].is_string().then(|| text(&file[key], MAX_NAME_BYTES));
    Some(RegistryFile { path: member("path")?, kind: member("type")?, target: member("target") })
}
