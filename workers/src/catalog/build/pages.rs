//! Markdown files: their sections, and what a component's page says under each heading.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use super::sources::File;
use super::{MAX_EXAMPLE_BYTES, MAX_NAME_BYTES, MAX_TEXT_BYTES, Report, Sources};
use crate::catalog::markdown::{Document, Kind};
use crate::catalog::model::{Component, Member, Section};
use crate::catalog::text::{anchor, clip};

/// How an item of a list of dos and don'ts begins, in lower case.
const DONTS: [&str; 4] = ["do not ", "don't ", "don’t ", "ne pas "];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    Purpose,
    Use,
    Avoid,
    Examples,
    Accessibility,
    Keyboard,
    ScreenReader,
    Guaranteed,
    Integrator,
    Props,
    Tokens,
    Evidence,
}

/// As anchors, in English and French. A heading need only begin with one. `Avoid` is ahead of
/// `Use`, since "do not" begins with "do".
const HEADINGS: [(Topic, &str); 12] = [
    (Topic::Purpose, "purpose overview summary description role objectif"),
    (
        Topic::Avoid,
        "when-not when-to-avoid avoid don-t don-ts dont do-not quand-ne-pas quand-l-eviter a-eviter",
    ),
    (
        Topic::Use,
        "when-to-use use-when use-it-when do dos best-practices quand-l-utiliser quand-utiliser",
    ),
    (Topic::Examples, "example examples usage code exemple exemples"),
    (Topic::Accessibility, "accessibility a11y accessibilite"),
    (Topic::Keyboard, "keyboard clavier"),
    (Topic::ScreenReader, "screen-reader screen-readers lecteur-d-ecran lecteurs-d-ecran"),
    (Topic::Guaranteed, "guaranteed guarantees built-in garanti garanties"),
    (Topic::Integrator, "integrator your-part what-you-must a-la-charge integrateur"),
    (Topic::Props, "props properties api attributes proprietes"),
    (Topic::Tokens, "tokens design-tokens css-variables css-custom-properties jetons"),
    (Topic::Evidence, "evidence references preuves"),
];

pub struct Page<'a> {
    pub file: &'a File,
    pub document: Document,
}

pub fn read<'a>(sources: &'a Sources, report: &Report) -> Vec<Page<'a>> {
    let page = |file: &'a File| {
        file.report_mending(report);
        let document = Document::parse(&file.text);
        if let Some(error) = &document.front_matter_error {
            let problem = format!("is not valid {error}, so some of its fields were left out");
            report.warn(&file.name, "front matter", problem);
        }
        Page { file, document }
    };
    sources.ending_in(&["markdown", "md", "mdx"]).map(page).collect()
}

impl Page<'_> {
    pub fn title(&self) -> String {
        clip(self.document.title().unwrap_or(self.file.stem()), MAX_NAME_BYTES)
    }

    /// The first has the file's name for its id, and the others `file#anchor`.
    pub fn sections(&self) -> Vec<Section> {
        let (text, name, page) = (&self.file.text, &self.file.name, self.title());
        let mut starts = vec![(self.document.start, page.as_str())];
        for block in &self.document.blocks {
            if let Kind::Heading { text: title, .. } = &block.kind {
                if starts.len() == 1 && text[starts[0].0..block.span.start].trim().is_empty() {
                    starts.clear();
                }
                starts.push((block.span.start, title));
            }
        }
        let ends = starts.iter().skip(1).map(|(start, _)| *start).chain([text.len()]);
        let mut seen = HashMap::<_, usize>::new();
        let section = |(position, ((start, title), end)): (usize, (&(usize, &str), usize))| {
            let id = if position == 0 { name.clone() } else { format!("{name}#{}", anchor(title)) };
            let times = *seen.entry(id.clone()).and_modify(|times| *times += 1).or_insert(1);
            Section {
                id: if times == 1 { id } else { format!("{id}~{times}") },
                page: page.clone(),
                title: clip(title, MAX_NAME_BYTES),
                source: name.clone(),
                text: text[*start..end].trim().into(),
            }
        };
        starts.iter().zip(ends).enumerate().map(section).collect()
    }

    pub fn component(&self, more_headings: &BTreeMap<Topic, Vec<String>>) -> Component {
        let field = |keys, limit| clip(self.document.field(keys).unwrap_or_default(), limit);
        let mut component = Component {
            title: clip(
                self.document.title().or(self.document.field(&["id"])).unwrap_or_default(),
                MAX_NAME_BYTES,
            ),
            group: field(&["group", "category"], MAX_NAME_BYTES),
            status: field(&["status"], MAX_NAME_BYTES),
            summary: field(&["description", "summary"], MAX_TEXT_BYTES),
            deprecated: match field(&["deprecated"], MAX_TEXT_BYTES).as_str() {
                "" | "false" => None,
                "true" => Some(String::new()),
                reason => Some(reason.into()),
            },
            page: Some(self.file.name.clone()),
            sources: vec![self.file.name.clone()],
            ..Component::default()
        };
        // The open headings, each with its level. One that names no topic takes its parent's.
        let mut open: Vec<(usize, Option<Topic>)> = Vec::new();
        let mut owner = None;
        for block in &self.document.blocks {
            match &block.kind {
                Kind::Heading { level, text } => {
                    open.retain(|(outer, _)| outer < level);
                    let inherited = open.last().and_then(|(_, topic)| *topic);
                    let own = topic(text, more_headings).filter(|_| *level > 1);
                    open.push((*level, own.or(inherited)));
                    owner = Some(text).filter(|text| own.is_none() && is_part_name(text));
                }
                Kind::Markup(tags) if open.iter().all(|(level, _)| *level == 1) => {
                    if tags.to_lowercase().contains("deprecated") {
                        component.deprecated.get_or_insert_default();
                    }
                }
                kind => {
                    let known = component.props.len();
                    add(&mut component, open.last().and_then(|(_, topic)| *topic), kind);
                    component.props[known..]
                        .iter_mut()
                        .for_each(|prop| prop.owner = owner.cloned());
                }
            }
        }
        if component.snippet.is_empty() {
            component.snippet = component.examples.first().cloned().unwrap_or_default();
        }
        component
    }
}

/// As `PickerItem` and `Dialog.Root` are.
fn is_part_name(heading: &str) -> bool {
    heading.starts_with(char::is_uppercase)
        && heading.len() <= MAX_NAME_BYTES
        && heading.chars().all(|c| c.is_ascii_alphanumeric() || c == '.')
}

/// What follows the first of `openings` that `text` begins with.
fn after<'t>(text: &'t str, openings: &[&str]) -> Option<&'t str> {
    let begins = |opening: &&&str| {
        text.get(..opening.len()).is_some_and(|it| it.eq_ignore_ascii_case(opening))
    };
    Some(&text[openings.iter().find(begins)?.len()..])
}

fn topic(heading: &str, more: &BTreeMap<Topic, Vec<String>>) -> Option<Topic> {
    let heading = anchor(heading) + "-";
    let begins = |known: &str| heading.starts_with(&(anchor(known) + "-"));
    let configured = more.iter().find(|(_, names)| names.iter().any(|name| begins(name)));
    let usual = || HEADINGS.iter().find(|(_, names)| names.split(' ').any(begins));
    configured.map(|(topic, _)| *topic).or_else(|| Some(usual()?.0))
}

fn add(component: &mut Component, topic: Option<Topic>, block: &Kind) {
    let lines: Vec<String> = match block {
        Kind::Paragraph(text) | Kind::Item(text) => vec![text.clone()],
        Kind::Table(rows) => rows.iter().skip(1).map(|row| row.join(": ")).collect(),
        Kind::Code { code, .. } => vec![code.clone()],
        Kind::Heading { .. } | Kind::Markup(_) => Vec::new(),
    };
    if let (None | Some(Topic::Use | Topic::Examples), Kind::Item(text)) = (topic, block) {
        if let Some(advice) = after(text, &DONTS) {
            return component.avoid.push(clip(advice, MAX_TEXT_BYTES));
        } else if let Some(advice) = after(text, &["do "]) {
            return component.uses.push(clip(advice, MAX_TEXT_BYTES));
        }
    }
    let list = match (topic, block) {
        (Some(Topic::Tokens), _) => {
            return component.tokens.extend(lines.iter().flat_map(|it| token_names(it)));
        }
        (None | Some(Topic::Examples), Kind::Code { code, .. }) => {
            let code = clip(code.trim_end(), MAX_EXAMPLE_BYTES);
            if topic.is_some() {
                component.snippet.clone_from(&code);
            }
            return component.examples.push(code);
        }
        (None | Some(Topic::Purpose), Kind::Paragraph(text)) => {
            let is_mdx = ["import ", "export ", "::"].iter().any(|word| text.starts_with(word));
            if component.summary.is_empty() && !is_mdx {
                component.summary = clip(text, MAX_TEXT_BYTES);
            }
            return;
        }
        (Some(Topic::Props), Kind::Table(rows)) => return component.props.extend(props(rows)),
        (None | Some(Topic::Purpose | Topic::Examples | Topic::Props), _)
        | (_, Kind::Code { .. }) => return,
        (Some(Topic::Use), _) => &mut component.uses,
        (Some(Topic::Avoid), _) => &mut component.avoid,
        (Some(Topic::Accessibility), _) => &mut component.a11y.notes,
        (Some(Topic::Keyboard), _) => &mut component.a11y.keyboard,
        (Some(Topic::ScreenReader), _) => &mut component.a11y.screen_reader,
        (Some(Topic::Guaranteed), _) => &mut component.a11y.guaranteed,
        (Some(Topic::Integrator), _) => &mut component.a11y.integrator,
        (Some(Topic::Evidence), _) => &mut component.evidence,
    };
    list.extend(lines.iter().map(|line| clip(line, MAX_TEXT_BYTES)));
}

/// The custom properties in a line or, if the line is one word, that word.
fn token_names(line: &str) -> Vec<String> {
    let words = line.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
    let mut names: Vec<_> = words.filter(|word| word.starts_with("--")).collect();
    if names.is_empty() && !line.contains(' ') {
        names.push(line);
    }
    names.into_iter().map(|name| clip(name, MAX_NAME_BYTES)).collect()
}

/// The cell of `row` under the first header that begins with one of `names`.
pub fn cell(header: &[String], row: &[String], names: &[&str]) -> Option<String> {
    let is_named = |title: &String| names.iter().any(|name| anchor(title).starts_with(name));
    Some(clip(row.get(header.iter().position(is_named)?)?, MAX_TEXT_BYTES))
}

fn props(rows: &[Vec<String>]) -> Vec<Member> {
    let Some((header, rows)) = rows.split_first() else { return Vec::new() };
    let prop = |row: &Vec<String>| {
        let name =
            cell(header, row, &["name", "prop", "attribut", "nom"]).or(row.first().cloned())?;
        let description = cell(header, row, &["desc", "note", "role"]).unwrap_or_default();
        Some(Member {
            name: clip(name.trim_end_matches(['?', '*', ' ']), MAX_NAME_BYTES),
            kind: cell(header, row, &["type"]).unwrap_or_default(),
            fallback: cell(header, row, &["default", "defaut", "par-defaut"]).unwrap_or_default(),
            deprecated: anchor(&description).starts_with("deprecated").then(|| description.clone()),
            description,
            owner: None,
        })
    };
    rows.iter().filter_map(prop).collect()
}
