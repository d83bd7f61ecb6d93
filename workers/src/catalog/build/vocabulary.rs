//! The names that a snippet may use: classes, custom properties, tags, and the examples' habits.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use guichet_protocol::catalog::Language;

use super::Report;
use super::components::MAX_COMPONENTS;
use super::pages::Page;
use super::sheets::Sheets;
use crate::catalog::markdown::Kind;
use crate::catalog::model::{Catalog, Component, Vocabulary};
use crate::catalog::snippet::{self, System};
use crate::catalog::tokens::Tokens;

/// This many classes with one first word show a prefix. Fewer must share it with the tokens.
const MANY_CLASSES: usize = 20;

pub fn of_sheets(sheets: &Sheets, catalog: &Catalog) -> Vocabulary {
    let classes: Vec<_> = sheets.classes.keys().cloned().collect();
    let tokens: HashSet<&str> = catalog.tokens.iter().map(|(_, token)| &*token.name).collect();
    let class_prefix = shared_prefix(&classes, &catalog.about.prefix);
    let is_bem = |class: &&String| {
        let name = class.strip_prefix(&class_prefix).unwrap_or(class);
        name.contains("__") || name.contains("--")
    };
    Vocabulary {
        is_bem: classes.iter().filter(is_bem).count() * 5 > classes.len(),
        properties: sheets
            .properties
            .iter()
            .filter(|it| !tokens.contains(it.as_str()))
            .cloned()
            .collect(),
        uses_tailwind: sheets.uses_tailwind,
        classes,
        class_prefix,
        ..Vocabulary::default()
    }
}

/// The first word of most classes, with the dashes after it.
fn shared_prefix(classes: &[String], token_prefix: &str) -> String {
    let mut counts = BTreeMap::<&str, usize>::new();
    for class in classes {
        let Some((_, rest)) = class.split_once('-') else { continue };
        *counts.entry(&class[..class.len() - rest.trim_start_matches('-').len()]).or_default() += 1;
    }
    let fits = |(prefix, count): &(&str, usize)| {
        count * 3 >= classes.len() * 2
            && (*count >= MANY_CLASSES || prefix.trim_end_matches('-') == token_prefix)
    };
    counts.into_iter().find(fits).map(|(prefix, _)| prefix.into()).unwrap_or_default()
}

/// Gives each component its family of classes. In a system that has nothing but style sheets,
/// each family is a component.
pub fn add_families(catalog: &mut Catalog, sheets: &Sheets, report: &Report) {
    let Catalog { vocabulary, components, .. } = catalog;
    let styled = sheets.classes.iter().filter(|(_, class)| class.is_styled);
    let heads: BTreeSet<_> = styled.map(|(name, _)| vocabulary.head_of(name)).collect();
    let family = |head: &str| {
        let mut family = vocabulary.family(head)?;
        family.sources.push(sheets.classes[&family.classes[0]].source.clone());
        let companions = family.classes.iter().flat_map(|name| &sheets.classes[name].companions);
        let others: BTreeSet<_> =
            companions.filter(|it| vocabulary.head_of(it) != head).cloned().collect();
        family.classes.extend(others);
        Some(family)
    };
    if components.is_empty() {
        let by_slug: BTreeMap<_, _> =
            heads.iter().filter_map(|head| family(head)).map(|it| (it.slug.clone(), it)).collect();
        if by_slug.len() > MAX_COMPONENTS {
            report.warn(
                "",
                "",
                "only the first 5,000 families of classes are listed as components",
            );
        }
        components
            .extend(by_slug.into_values().filter(|it| !it.slug.is_empty()).take(MAX_COMPONENTS));
        return;
    }
    for Component { slug, snippet, classes, .. } in components {
        let ending = format!("-{slug}");
        let named =
            heads.iter().filter(|head| format!("-{}", vocabulary.slug_of(head)).ends_with(&ending));
        let shown = || {
            let words =
                snippet.split("class=\"").skip(1).filter_map(|it| it.split([' ', '"']).next());
            words.map(|class| vocabulary.head_of(class)).find(|head| heads.contains(head))
        };
        let fits = |head: &&&str| vocabulary.slug_of(head) == *slug || snippet.contains(**head);
        let head = named.filter(fits).min_by_key(|head| head.len()).copied().or_else(shown);
        *classes = head.and_then(family).map(|family| family.classes).unwrap_or_default();
    }
}

/// What the examples on the system's own pages do is allowed, if a rule can tell it again by name.
pub fn learn_from_examples(catalog: &mut Catalog, pages: &[&Page]) {
    let element = |component| serde_json::to_value(component).and_then(serde_json::from_value).ok();
    let system = System {
        prefix: &catalog.about.prefix,
        tokens: Tokens::new(catalog.tokens.clone()),
        components: catalog.components.iter().filter_map(element).collect(),
        vocabulary: std::mem::take(&mut catalog.vocabulary),
    };
    let on_pages = pages.iter().flat_map(|page| &page.document.blocks).filter_map(|block| {
        let Kind::Code { language, code, .. } = &block.kind else { return None };
        Some((*Language::ALL.iter().find(|known| known.code() == language)?, code))
    });
    let in_stories =
        catalog.components.iter().filter(|it| it.sources.iter().any(|it| it.contains(".stories.")));
    let in_stories = in_stories.flat_map(|it| &it.examples).map(|code| (Language::Tsx, code));
    let findings = on_pages
        .chain(in_stories)
        .flat_map(|(language, code)| snippet::check(code, language, &system));
    let precedents = findings.filter_map(|finding| finding.precedent).collect();
    catalog.vocabulary = Vocabulary { precedents, ..system.vocabulary };
}
