//! Joins what pages, registries, manifests and source code say of each component, by its slug.

use std::collections::{BTreeMap, HashSet};

use super::pages::Page;
use super::places::{Place, is_beneath};
use super::{Config, Report, config};
use crate::catalog::model::{Component, Section, Variant};
use crate::catalog::text::{anchor, slug};

pub const MAX_COMPONENTS: usize = 5_000;
const MAX_SOURCES: usize = 8;

pub struct Gathered<'p> {
    pub components: Vec<Component>,
    /// The slugs of those that a registry or a manifest lists, and no page describes.
    pub pageless: Vec<String>,
    /// Every page on a component.
    pub pages: Vec<&'p Page<'p>>,
}

/// `listed` are from registries, `elements` from manifests, and `coded` from source code.
pub fn gather<'p>(
    pages: &'p [Page<'p>],
    [mut listed, mut elements, coded]: [Vec<Component>; 3],
    config: &Config,
    report: &Report,
) -> Gathered<'p> {
    let in_code = coded.iter().flat_map(|component| &component.sources);
    let files = Vec::from_iter(pages.iter().map(|page| &page.file.name).chain(in_code));
    for folder in
        config.components.iter().filter(|it| !files.iter().any(|file| is_beneath(file, it)))
    {
        report.warn(config::FILE, "components", format!("`{folder}` holds no page or component"));
    }
    let places: Vec<_> = pages.iter().map(|page| Place::of(page, config)).collect();
    let slugs = places.iter().map(|it| &it.slug).chain(listed.iter().map(|it| &it.slug));
    give_slugs(&mut elements, &slugs.map(String::as_str).collect());
    listed.extend(elements);
    let is_known: HashSet<_> = listed.iter().chain(&coded).map(|it| it.slug.clone()).collect();

    let mut by_slug = BTreeMap::<String, Vec<(&Page, Place)>>::new();
    for (page, place) in pages.iter().zip(places) {
        if !place.slug.is_empty() && (place.group.is_some() || is_known.contains(&place.slug)) {
            by_slug.entry(place.slug.clone()).or_default().push((page, place));
        }
    }
    let mut pageless: Vec<_> = listed.iter().map(|it| it.slug.clone()).collect();
    pageless.retain(|slug| !by_slug.contains_key(slug));
    pageless.sort();
    pageless.dedup();
    let own_pages = by_slug.values().flatten().map(|(page, _)| *page).collect();

    // The page comes first: where two sources disagree, it is the one that a person wrote.
    let described = |(slug, pages)| (slug, from_pages(pages, config, report));
    let mut by_slug: BTreeMap<String, Described> = by_slug.into_iter().map(described).collect();
    for component in listed.into_iter().chain(coded) {
        complete(&mut by_slug.entry(component.slug.clone()).or_default().component, component);
    }
    if by_slug.len() > MAX_COMPONENTS {
        report.error("", "", "there are more than 5,000 components");
    }
    pageless.truncate(MAX_COMPONENTS);
    let components = by_slug.into_values().map(finish).take(MAX_COMPONENTS).collect();
    Gathered { components, pageless, pages: own_pages }
}

#[derive(Default)]
struct Described<'p> {
    component: Component,
    folder: String,
    /// The main page, and then any that claim to be it too.
    rivals: Vec<&'p Page<'p>>,
}

fn from_pages<'p>(
    mut pages: Vec<(&'p Page<'p>, Place)>,
    config: &Config,
    report: &Report,
) -> Described<'p> {
    // A README beside the code is more often about installing than a page with front matter is.
    pages.sort_by_key(|(page, place)| {
        (place.group.is_none(), place.aspect.is_some(), page.document.start == 0)
    });
    let (main, Place { slug, group, .. }) = pages.remove(0);
    let component = Component { slug, ..main.component(&config.headings) };
    let mut this = Described { component, folder: group.unwrap_or_default(), rivals: vec![main] };
    for (page, place) in pages.into_iter().filter(|(_, place)| place.group.is_some()) {
        if place.aspect.is_some() {
            // Its title and its first words are about itself, and a note in it deprecates nothing.
            let part = page.component(&config.headings);
            complete(
                &mut this.component,
                Component { title: String::new(), deprecated: None, ..part },
            );
        } else {
            let message = "is a second page on its component, so the record only names it under `variants`; `exclude` in catalog.toml can set the other aside";
            report.warn(&page.file.name, "", message);
            this.rivals.push(page);
        }
    }
    this
}

/// `sl-button` is `button` if all elements share that prefix, or something else has that slug.
fn give_slugs(elements: &mut [Component], known: &HashSet<&str>) {
    let tags: HashSet<_> = elements.iter().filter_map(|element| element.tag.clone()).collect();
    let prefixes: HashSet<_> = tags.iter().map(|tag| tag.split('-').next()).collect();
    for element in elements {
        let whole = slug(element.tag.as_deref().unwrap_or_default());
        let short = whole.split_once('-').map_or(&*whole, |(_, rest)| rest);
        let is_short = known.contains(short) || (prefixes.len() == 1 && tags.len() > 1);
        element.slug = if is_short && !known.contains(&*whole) { short.into() } else { whole };
    }
}

/// Fills what `known` lacks from `more`.
fn complete(known: &mut Component, more: Component) {
    let known_slug = more.slug.clone();
    macro_rules! fill {
        ($is_missing:ident: $($field:ident),+) => {
            $(if known.$field.$is_missing() { known.$field = more.$field; })+
        };
    }
    fill!(is_empty: slug, title, group, status, summary, snippet, uses, avoid, slots, events);
    fill!(is_empty: css_parts, css_states, dependencies, registry_dependencies, files);
    fill!(is_none: deprecated, tag, registry_type);
    for prop in more.props {
        let is_same = |known: &&mut crate::catalog::model::Member| {
            let is_own =
                |owner: &Option<String>| owner.as_deref().is_none_or(|it| slug(it) == known_slug);
            known.name == prop.name
                && (known.owner == prop.owner || (is_own(&known.owner) && is_own(&prop.owner)))
        };
        match known.props.iter_mut().find(is_same) {
            Some(known) => known.deprecated = known.deprecated.take().or(prop.deprecated),
            None => known.props.push(prop),
        }
    }
    known.a11y.keyboard.extend(more.a11y.keyboard);
    known.a11y.screen_reader.extend(more.a11y.screen_reader);
    known.a11y.notes.extend(more.a11y.notes);
    known.examples.extend(more.examples);
    known.tokens.extend(more.tokens);
    known.sources.extend(more.sources);
    known.sources.dedup();
    known.sources.truncate(MAX_SOURCES);
}

fn finish(Described { mut component, folder, rivals }: Described) -> Component {
    for page in rivals.iter().skip(1) {
        let is_its_own = |name: &mut String| {
            page.file.text.contains(&**name) && !rivals[0].file.text.contains(&**name)
        };
        let dependencies = component.dependencies.extract_if(.., is_its_own).collect();
        component.variants.push(Variant { page: page.file.name.clone(), dependencies });
    }
    if component.snippet.is_empty() {
        component.snippet = component.examples.first().cloned().unwrap_or_default();
    }
    let groups = [anchor(&component.group), folder];
    component.group = groups.into_iter().find(|it| !it.is_empty()).unwrap_or("components".into());
    component.status = match anchor(&component.status) {
        _ if component.deprecated.is_some() => "deprecated".into(),
        unstated if unstated.is_empty() => "unspecified".into(),
        status => status,
    };
    if component.title.is_empty() {
        component.title = component.tag.clone().unwrap_or_else(|| component.slug.clone());
    }
    let mut seen = HashSet::new();
    component.tokens.retain(|name| seen.insert(name.clone()));
    component
}

/// For a component without a page, so that a search finds it all the same.
pub fn stand_in_section(component: &Component) -> Option<Section> {
    let source = component.sources.first().filter(|_| component.page.is_none())?;
    let props =
        component.props.iter().map(|prop| format!("- `{}`: {}", prop.name, prop.description));
    let lines =
        std::iter::once(component.summary.clone()).chain(component.uses.clone()).chain(props);
    Some(Section {
        id: format!("{source}#{}", component.slug),
        page: component.title.clone(),
        title: component.title.clone(),
        source: source.clone(),
        text: lines.collect::<Vec<_>>().join("\n"),
    })
}
