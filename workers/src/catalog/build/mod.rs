//! From a folder to a pack. The same files give the same bytes, wherever and whenever.

mod aliases;
mod components;
mod config;
mod css_value;
mod decisions;
mod dtcg;
mod folder;
mod loose_tokens;
mod manifest;
mod older_tokens;
mod pages;
mod pairs;
mod places;
mod registry;
mod report;
mod resolver;
mod sheets;
mod sources;
mod themes;
mod typescript;
mod vocabulary;

use guichet_protocol::catalog::{Built, Counts, MAX_PACK_BYTES, is_invisible};
use serde_json::Value;

use super::model::{About, Catalog, Vocabulary};
use super::pack;
use super::text::clip;
use crate::count;
use config::Config;
pub use folder::Folder;
pub use registry::EXPORT_MARK;
use report::Report;
use sources::Sources;

/// Of a name, a title or a status.
const MAX_NAME_BYTES: usize = 200;
/// Of a description, a list's item or a table's cell.
const MAX_TEXT_BYTES: usize = 2_000;
const MAX_EXAMPLE_BYTES: usize = 6_000;

pub fn run(folder: Folder) -> Built {
    let report = Report::default();
    let config = Config::read(&folder, &report);
    let sources = Sources::new(folder, &config, &report);
    let (catalog, pageless) = gather(&sources, config, &report);

    let pack = pack::seal(&catalog);
    if pack.len() > MAX_PACK_BYTES {
        report.error("", "", "the pack would be larger than 16 MiB; use `exclude` in catalog.toml");
    } else if catalog.sources.is_empty() && !report.has_errors() {
        report.error("", "", "found no token, component, page or decision record");
    }
    let (about, default_theme) = (&catalog.about, catalog.about.default_theme());
    let contexts = about.axes.iter().map(|axis| axis.contexts.len());
    Built {
        pack: (!report.has_errors()).then_some(pack),
        counts: Counts {
            tokens: count(
                catalog.tokens.iter().filter(|(set, _)| default_theme.is_in(*set)).count(),
            ),
            themes: count(contexts.fold(about.themes.len(), usize::saturating_mul)),
            components: count(catalog.components.len()),
            sections: count(catalog.sections.len()),
            decisions: count(catalog.decisions.len()),
        },
        pageless,
        ..report.finish()
    }
}

/// Also returns the slugs of the components that lack a page.
fn gather(sources: &Sources, config: Config, report: &Report) -> (Catalog<'static>, Vec<String>) {
    let registries = registry::find(sources, report);
    let systems = resolver::systems(sources, report);
    let mut sheets = sheets::Sheets::default();
    registries.iter().for_each(|registry| registry.add_variables(&mut sheets));
    sheets.read(sources, &config, report);
    let properties = sheets::Properties::new(&sheets, &config, report);
    let themes::Resolved { prefix, themes, axes, tokens } =
        themes::resolve(&systems, &properties, config.prefix.as_deref(), report);

    let pages = pages::read(sources, report);
    let library = typescript::read(sources, &config, report);
    let listed = registries.iter().flat_map(|registry| registry.components(report)).collect();
    let found = [listed, manifest::elements(sources, report), library.components];
    let components::Gathered { components, pageless, pages: mut own_pages } =
        components::gather(&pages, found, &config, report);
    let mut sections: Vec<_> = pages.iter().flat_map(pages::Page::sections).collect();
    sections.extend(components.iter().filter_map(components::stand_in_section));

    // What the team calls itself, in order of authority.
    let package = Some(sources.package());
    let only_system = systems.first().filter(|_| systems.len() == 1).and_then(|it| it.document);
    let documents = [only_system, registries.first().map(|registry| registry.document), package];
    let stated = |configured: &Option<String>, key: &str, limit| {
        let found = documents.iter().flatten().find_map(|document| document[key].as_str());
        clip(configured.as_deref().or(found).unwrap_or_default(), limit)
    };
    let mut about = About {
        name: stated(&config.name, "name", MAX_NAME_BYTES),
        description: stated(&config.description, "description", MAX_TEXT_BYTES),
        homepage: stated(&config.homepage, "homepage", MAX_TEXT_BYTES),
        pairs: Vec::new(),
        rules: config.rules.clone(),
        prefix,
        themes,
        axes,
    };
    about.pairs = pairs::find(&config, &about, &tokens, report);
    let decisions = decisions::gather(&pages, report);
    let files = registries.iter().flat_map(|it| it.shipped_files(sources, report)).collect();
    let mut catalog =
        Catalog { about, tokens, components, sections, decisions, files, ..Catalog::default() };
    catalog.vocabulary = Vocabulary {
        tags: library.tags,
        package: sources.package()["name"]
            .as_str()
            .filter(|_| library.is_complete)
            .map(str::to_owned),
        ..vocabulary::of_sheets(&sheets, &catalog)
    };
    vocabulary::add_families(&mut catalog, &sheets, report);
    own_pages.extend(pages.iter().find(|page| page.file.name.eq_ignore_ascii_case("README.md")));
    vocabulary::learn_from_examples(&mut catalog, &own_pages);
    catalog.sources = sources.cited_by(&catalog);
    (catalog, pageless)
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// Empty unless `value` is a string. An escape in it may have spelled an invisible character.
fn text(value: &Value, limit: usize) -> String {
    clip(value.as_str().unwrap_or_default().replace(is_invisible, "").trim(), limit)
}

/// `true`, or a reason.
fn deprecation(value: &Value) -> Option<String> {
    (value == true || value.is_string()).then(|| text(value, MAX_TEXT_BYTES))
}
