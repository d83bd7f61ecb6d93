//! The Custom Elements Manifest, and the older form that lists `tags`.

use std::collections::HashSet;

use serde_json::Value;

use super::sources::{File, within_folder};
use super::{MAX_NAME_BYTES, MAX_TEXT_BYTES, Report, Sources, deprecation, items, text};
use crate::catalog::model::{Component, Member};

/// The elements of the manifest that `package.json` names or, if it names none, of every
/// `custom-elements.json`. They have a tag, and no slug yet.
pub fn elements(sources: &Sources, report: &Report) -> Vec<Component> {
    let package = sources.get("package.json");
    let named =
        package.and_then(|file| Some((file, file.json().ok()?["customElements"].as_str()?)));
    let manifests: Vec<_> = match named {
        // It is often a product of the package's own build, which may not have run.
        Some((package, path))
            if within_folder(&package.name, path).is_some_and(|it| sources.get(&it).is_none()) =>
        {
            report.warn(
                &package.name,
                "customElements",
                format!("`{path}` was not found; left out"),
            );
            Vec::new()
        }
        Some((package, path)) => sources.follow(package, path, report).into_iter().collect(),
        None => (sources.ending_in(&["json"]))
            .filter(|file| file.base_name() == "custom-elements.json")
            .filter_map(|file| Some((file, file.json_or_warn(report)?)))
            .collect(),
    };
    manifests.into_iter().flat_map(|(file, manifest)| read(file, manifest, report)).collect()
}

/// Of a class, with the mixins and classes that it builds on.
const MAX_ANCESTORS: usize = 32;

/// A class, and the path of the module that declares it.
type Declared<'a> = (&'a str, &'a Value);

fn read(file: &File, manifest: &Value, report: &Report) -> Vec<Component> {
    if !manifest["modules"].is_array() && !manifest["tags"].is_array() {
        let message =
            "has neither `modules` nor `tags`, so it is no Custom Elements Manifest; left out";
        report.warn(&file.name, "", message);
    }
    let of_modules = |key| {
        items(&manifest["modules"]).iter().flat_map(move |module| {
            items(&module[key]).iter().map(|it| (module["path"].as_str().unwrap_or_default(), it))
        })
    };
    let classes: Vec<Declared> = of_modules("declarations").collect();
    // A base class is a custom element too, but has no tag.
    let tagged = classes.iter().filter_map(|class| Some((class.1["tagName"].as_str()?, *class)));
    let defined = of_modules("exports").filter(|(_, it)| it["kind"] == "custom-element-definition");
    let defined = defined.filter_map(|(module, definition)| {
        Some((
            definition["name"].as_str()?,
            referent(&definition["declaration"], module, &classes)?,
        ))
    });
    let listed =
        items(&manifest["tags"]).iter().filter_map(|it| Some((it["name"].as_str()?, ("", it))));
    let mut seen = HashSet::new();
    let element = |(tag, class): (&str, Declared)| {
        if !tag.contains('-') || tag.len() > MAX_NAME_BYTES {
            report.warn(&file.name, tag, "is not the name of a custom element; left out");
            return None;
        }
        Some(component(file, tag, &lineage(class, &classes)))
    };
    tagged
        .chain(defined)
        .chain(listed)
        .filter(|(tag, _)| seen.insert(*tag))
        .filter_map(element)
        .collect()
}

/// Two modules may each have a class `Item`, so a reference is matched by its module first.
fn referent<'a>(reference: &Value, from: &str, classes: &[Declared<'a>]) -> Option<Declared<'a>> {
    let stem = |path: &str| {
        let path = path.trim_start_matches(['.', '/']);
        path.trim_end_matches(".js").trim_end_matches(".ts").to_owned()
    };
    let module = stem(reference["module"].as_str().unwrap_or(from));
    let mut named = classes.iter().filter(|(_, class)| class["name"] == reference["name"]);
    let in_its_module = named.clone().find(|(path, _)| stem(path) == module);
    in_its_module.or_else(|| named.next().filter(|_| reference.get("package").is_none())).copied()
}

/// A class, and then those that it inherits from.
fn lineage<'a>(class: Declared<'a>, classes: &[Declared<'a>]) -> Vec<&'a Value> {
    let (mut all, mut next) = (vec![class], 0);
    while let Some(&(module, class)) = all.get(next).filter(|_| all.len() < MAX_ANCESTORS) {
        let parents = items(&class["mixins"]).iter().chain(class.get("superclass"));
        all.extend(parents.filter_map(|parent| referent(parent, module, classes)));
        next += 1;
    }
    all.into_iter().map(|(_, class)| class).collect()
}

/// The nearest class's word on a member stands.
fn inherited(lineage: &[&Value], members_of: impl Fn(&Value) -> Vec<Member>) -> Vec<Member> {
    let mut seen = HashSet::new();
    lineage
        .iter()
        .flat_map(|class| members_of(class))
        .filter(|it| seen.insert(it.name.clone()))
        .collect()
}

fn component(file: &File, tag: &str, lineage: &[&Value]) -> Component {
    let declaration = lineage[0];
    let list =
        |key: &str| inherited(lineage, |class| items(&class[key]).iter().map(member).collect());
    let summaries = ["summary", "description"].map(|key| text(&declaration[key], MAX_TEXT_BYTES));
    Component {
        status: text(&declaration["status"], MAX_NAME_BYTES),
        deprecated: deprecation(&declaration["deprecated"]),
        summary: summaries.into_iter().find(|text| !text.is_empty()).unwrap_or_default(),
        tag: Some(tag.to_lowercase()),
        props: inherited(lineage, props),
        tokens: list("cssProperties").into_iter().map(|property| property.name).collect(),
        slots: list("slots"),
        events: list("events"),
        css_parts: list("cssParts"),
        css_states: list("cssStates"),
        sources: vec![file.name.clone()],
        ..Component::default()
    }
}

/// The attributes, then the public fields that have none.
fn props(declaration: &Value) -> Vec<Member> {
    let attributes = items(&declaration["attributes"]);
    let mut props: Vec<_> = attributes.iter().map(member).collect();
    let fields = items(&declaration["members"]).iter().filter(|member| is_public_field(member));
    for field in fields.chain(items(&declaration["properties"])) {
        let is_its =
            |it: &Value| it["fieldName"] == field["name"] || it["name"] == field["attribute"];
        let field = member(field);
        match attributes.iter().position(is_its) {
            Some(at) => props[at].deprecated = props[at].deprecated.take().or(field.deprecated),
            // Analyzers list every field that nobody marked private. Those meant for use are described.
            None if field.description.is_empty() => {}
            None => props.push(field),
        }
    }
    props
}

fn is_public_field(member: &Value) -> bool {
    member["kind"] == "field"
        && member["static"] != true
        && member["privacy"].as_str().is_none_or(|privacy| privacy == "public")
        && !member["name"].as_str().is_some_and(|name| name.starts_with(['#', '_']))
}

fn member(entry: &Value) -> Member {
    Member {
        name: text(&entry["name"], MAX_NAME_BYTES),
        owner: None,
        kind: text(entry["type"].get("text").unwrap_or(&entry["type"]), MAX_TEXT_BYTES),
        fallback: text(&entry["default"], MAX_NAME_BYTES),
        description: text(&entry["description"], MAX_TEXT_BYTES),
        deprecated: deprecation(entry.get("deprecatedMessage").unwrap_or(&entry["deprecated"])),
    }
}
