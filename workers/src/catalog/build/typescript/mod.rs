//! Components that are written in TypeScript or JSX: their props, and the examples in their stories.
//!
//! Nothing is run, and no type is checked. [`syntax`] reduces a file to an [`outline`], and
//! [`project`] follows names from one outline to another.

mod outline;
mod project;
mod props;
mod stories;
mod syntax;

use std::collections::BTreeSet;

use super::places::is_beneath;
use super::sources::File;
use super::{Config, Report, Sources};
use crate::catalog::model::{Component, Member};
use crate::catalog::text::slug;
use project::{Found, Project};

const INDEXES: [&str; 4] = ["src/index", "index", "lib/index", "dist/index"];

#[derive(Default)]
pub struct Library {
    pub components: Vec<Component>,
    /// Every name that can be a tag, such as `Dialog.Root`.
    pub tags: BTreeSet<String>,
    /// They are what the package's index exports, so there are no others.
    pub is_complete: bool,
}

pub fn is_source(name: &str) -> bool {
    let is_test = [".test.", ".spec.", ".config."].iter().any(|word| name.contains(word));
    !is_test && [".ts", ".tsx", ".jsx", ".stories.js"].iter().any(|end| name.ends_with(end))
}

pub fn read(sources: &Sources, config: &Config, report: &Report) -> Library {
    let project = Project::new(sources, report);
    let package = sources.package();
    let stated = ["types", "typings"].iter().filter_map(|key| package[key].as_str());
    // Sources come before declarations, which lack the defaults.
    let paths = INDEXES[..1].iter().copied().chain(stated).chain(INDEXES[1..].iter().copied());
    let indexes = paths.filter_map(|path| project.locate("", path));
    let mut from_an_index = indexes.map(|index| Library::of(&project, [index]));
    let mut library = match from_an_index.find(|library| !library.components.is_empty()) {
        Some(library) => Library { is_complete: project.has_followed_everything(), ..library },
        None => Library::of(&project, filed_as_components(sources, config, report)),
    };
    library.components.extend(stories::read(&project, sources));
    library
}

/// An application's pages and routes are components too, but not the design system's.
fn filed_as_components<'a>(
    sources: &'a Sources,
    config: &Config,
    report: &Report,
) -> Vec<&'a File> {
    let has_markup =
        |name: &str| name.ends_with("sx") && is_source(name) && !name.contains(".stories.");
    let is_filed = |file: &&File| {
        file.name.split('/').any(|step| ["components", "component", "ui"].contains(&step))
            || config.components.iter().any(|folder| is_beneath(&file.name, folder))
    };
    let (filed, others): (Vec<_>, Vec<_>) =
        sources.all().filter(|file| has_markup(&file.name)).partition(is_filed);
    if !others.is_empty() {
        let names = Report::some_of(others.iter().map(|file| file.name.as_str()));
        let message = "in no folder of components, so left out; `components` in catalog.toml names more folders";
        report.warn("", "", format!("{names}: {message}"));
    }
    filed
}

impl Library {
    fn of<'a>(project: &Project<'a>, files: impl IntoIterator<Item = &'a File>) -> Self {
        let mut this = Self::default();
        for (name, found) in files.into_iter().flat_map(|file| project.exports(file)) {
            if is_tag(&name) && !this.tags.contains(&name) {
                this.add(project, name, &found);
            }
        }
        this
    }

    fn add<'a>(&mut self, project: &Project<'a>, name: String, found: &Found<'a>) {
        let mut parts = project.parts(found);
        parts.retain(|(part, found)| is_tag(part) && project.is_component(found));
        let is_component = project.is_component(found);
        if !is_component && parts.is_empty() {
            return;
        }
        let mut props = if is_component { props::of(project, found, &name) } else { Vec::new() };
        for (part, found) in &parts {
            let owner = format!("{name}.{part}");
            let owned = |prop| Member { owner: Some(owner.clone()), ..prop };
            props
                .extend(props::of(project, found, &format!("{name}{part}")).into_iter().map(owned));
            self.tags.insert(owner);
        }
        let comment = found.binding().map(|binding| binding.comment.clone()).unwrap_or_default();
        self.components.push(Component {
            slug: slug(&name),
            title: name.clone(),
            summary: comment.text,
            deprecated: comment.deprecated,
            props,
            sources: vec![found.file.name.clone()],
            ..Component::default()
        });
        self.tags.insert(name);
    }
}

/// `Button`, but neither `useButton`, `SIZES` nor `ThemeContext`.
fn is_tag(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
        && name.contains(char::is_lowercase)
        && name.len() <= super::MAX_NAME_BYTES
        && !name.ends_with("Context")
}
