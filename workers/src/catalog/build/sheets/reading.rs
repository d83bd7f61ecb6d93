//! Walks the style sheets, and notes each rule that sets custom properties and each class.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use cssparser::Token as Css;

use super::entry::Entry;
use super::marks::{Roles, alternatives};
use super::selectors::{self, Selectors};
use super::values::whole_alias;
use crate::catalog::build::sources::File;
use crate::catalog::build::{Config, MAX_NAME_BYTES, Report, Sources};
use crate::catalog::css::{self, Node};
use crate::catalog::text::Lines;

/// What a theme's rule may set beside custom properties.
const PAGE_STYLES: [&str; 4] = ["background", "background-color", "color", "color-scheme"];

pub struct Setting<'a> {
    pub name: Cow<'a, str>,
    pub value: &'a str,
    pub is_important: bool,
    pub place: String,
}

/// A rule that sets custom properties.
pub struct Block<'a> {
    pub file: &'a File,
    pub selectors: Selectors,
    pub within: Within,
    pub settings: Vec<Setting<'a>>,
    /// It styles an element too, as a component's rule does.
    pub has_styles: bool,
}

/// What the at-rules around a rule say.
#[derive(Clone, Copy, Default)]
pub struct Within {
    pub scheme: Option<&'static str>,
    pub is_layered: bool,
    /// It holds only on some screens, or only in some old browser.
    pub is_conditional: bool,
    /// The initial value of an `@property`, which gives way to any declaration.
    pub is_initial: bool,
}

#[derive(Default)]
pub struct Class {
    /// The other classes that a selector asks for on the same element.
    pub companions: BTreeSet<String>,
    /// Some rule for it alone is not `!important` throughout, as a utility's is.
    pub is_styled: bool,
    /// The first file to name it.
    pub source: String,
}

#[derive(Default)]
pub struct Sheets<'a> {
    /// In the order of the cascade.
    pub blocks: Vec<Block<'a>>,
    pub entry: Entry<'a>,
    /// By name, the types that `@property` gives.
    pub types: HashMap<String, &'static str>,
    pub classes: BTreeMap<String, Class>,
    /// Every custom property that a sheet sets or reads.
    pub properties: BTreeSet<String>,
    pub uses_tailwind: bool,
}

struct Sheet<'a, 'r> {
    file: &'a File,
    lines: Lines<'a>,
    report: &'r Report,
}

impl<'a> Sheets<'a> {
    pub fn read(&mut self, sources: &'a Sources, config: &Config, report: &Report) {
        self.entry = Entry::find(sources, config, report);
        for file in self.entry.sheets(sources) {
            let before = self.blocks.len();
            let sheet = Sheet { file, lines: Lines::new(&file.text), report };
            let within = self.entry.media_of(file).map(|it| under_media(it, Within::default()));
            self.walk(&sheet, &css::nodes(&file.text), None, within.unwrap_or_default());
            if self.blocks.len() > before {
                file.report_mending(report);
                darken_if_named_so(&mut self.blocks[before..]);
            }
        }
    }

    /// A variable that a registry installs, under `.theme-NAME` or else under `:root`.
    pub fn add(&mut self, file: &'a File, theme: Option<&str>, settings: Vec<Setting<'a>>) {
        let themed = |name| selectors::parse(&format!(".theme-{name}"), None);
        let selectors = theme.map_or_else(selectors::root, themed);
        self.blocks.push(Block {
            file,
            selectors,
            within: Within::default(),
            settings,
            has_styles: false,
        });
    }

    fn walk(
        &mut self,
        sheet: &Sheet<'a, '_>,
        nodes: &[Node<'a>],
        selectors: Option<&Selectors>,
        within: Within,
    ) {
        if let Some(selectors) = selectors {
            self.block(sheet, nodes, selectors, within);
        }
        for node in nodes {
            let Node::Rule { prelude, at, children } = node else { continue };
            let keyword =
                prelude.split([' ', '(', '\n', '\t', '"', '\'']).next().unwrap_or_default();
            let (rest, mut inner) = (prelude[keyword.len()..].trim(), within);
            match keyword {
                "@layer" => inner.is_layered = true,
                "@supports" => {
                    inner.is_conditional |=
                        ["not", "(-moz-", "(-ms-"].iter().any(|start| rest.starts_with(start));
                }
                "@media" => inner = under_media(rest, within),
                "@import" | "@tailwind" => {
                    self.uses_tailwind |= prelude.contains("tailwind");
                    continue;
                }
                "@theme" => {
                    self.uses_tailwind = true;
                    self.walk(sheet, children, Some(&selectors::root()), within);
                    continue;
                }
                "@property" => {
                    self.register(sheet, rest, children, *at);
                    continue;
                }
                "@utility" => {
                    self.note_classes(sheet.file, &format!(".{rest}"), &[]);
                    continue;
                }
                _ if keyword.ends_with("keyframes") => continue,
                _ if keyword.starts_with('@') => inner.is_conditional = true,
                _ => {
                    self.note_classes(sheet.file, prelude, children);
                    self.rule(sheet, prelude, children, selectors, within);
                    continue;
                }
            }
            self.walk(sheet, children, selectors, inner);
        }
    }

    fn rule(
        &mut self,
        sheet: &Sheet<'a, '_>,
        prelude: &str,
        children: &[Node<'a>],
        parent: Option<&Selectors>,
        within: Within,
    ) {
        let matters = |node: &Node| match node {
            Node::Declaration(it) => it.name.starts_with("--") || it.value.contains("--"),
            Node::Rule { .. } => true,
        };
        if children.iter().any(matters) {
            self.walk(sheet, children, Some(&selectors::parse(prelude, parent)), within);
        }
    }

    fn block(
        &mut self,
        sheet: &Sheet<'a, '_>,
        nodes: &[Node<'a>],
        selectors: &Selectors,
        within: Within,
    ) {
        let (mut settings, mut has_styles) = (Vec::new(), false);
        for node in nodes {
            let Node::Declaration(it) = node else { continue };
            self.note_properties(it.name, it.value);
            if !it.name.starts_with("--") {
                has_styles |= !PAGE_STYLES.contains(&it.name);
            // Tailwind keeps its own state in `--tw-`, and clears names with `--color-*: initial`.
            } else if !it.name.starts_with("--tw-") && !it.name.ends_with('*') {
                let place = format!("line {}", sheet.lines.line(it.at));
                let (name, value, is_important) = (it.name.into(), it.value, it.is_important);
                settings.push(Setting { name, value, is_important, place });
            }
        }
        settings.retain(|setting| is_sound(setting, sheet));
        if !settings.is_empty() {
            let selectors = Selectors::clone(selectors);
            self.blocks.push(Block { file: sheet.file, selectors, within, settings, has_styles });
        }
    }

    /// A property that is only read, as in `var(--hook, 1px)`, is one that the user may set.
    fn note_properties(&mut self, name: &str, value: &str) {
        let read = value.split("var(").skip(1).filter_map(|rest| rest.split([',', ')']).next());
        for name in read.map(str::trim).chain([name]) {
            let is_name = name.starts_with("--") && name.len() <= MAX_NAME_BYTES;
            if is_name && !self.properties.contains(name) {
                self.properties.insert(name.into());
            }
        }
    }

    fn note_classes(&mut self, file: &File, selector: &str, children: &[Node]) {
        // The names in a CSS module are replaced when it is built.
        if !selector.contains('.') || file.name.ends_with(".module.css") {
            return;
        }
        let declarations = children
            .iter()
            .filter_map(|node| if let Node::Declaration(it) = node { Some(it) } else { None });
        let is_like_a_theme = declarations.clone().any(|it| it.name.starts_with("--"));
        let is_styled = declarations.clone().any(|it| {
            !(it.is_important
                || it.name.starts_with("--")
                || (is_like_a_theme && PAGE_STYLES.contains(&it.name)))
        });
        for compound in selectors::classes(selector) {
            for name in compound.iter().filter(|name| name.len() <= MAX_NAME_BYTES) {
                let new = || Class { source: file.name.clone(), ..Class::default() };
                let class = self.classes.entry(name.clone()).or_insert_with(new);
                class.is_styled |= compound.len() == 1 && is_styled;
                if *name == compound[0] {
                    class.companions.extend(compound[1..].iter().cloned());
                }
            }
        }
    }

    fn register(
        &mut self,
        sheet: &Sheet<'a, '_>,
        name: &'a str,
        descriptors: &[Node<'a>],
        at: usize,
    ) {
        let descriptor = |wanted| {
            descriptors.iter().find_map(|node| match node {
                Node::Declaration(it) if it.name == wanted => Some(it.value),
                _ => None,
            })
        };
        let kind = match descriptor("syntax").unwrap_or_default().trim_matches(['"', '\'']) {
            "<color>" => Some("color"),
            "<length>" | "<length-percentage>" | "<percentage>" => Some("dimension"),
            "<time>" => Some("duration"),
            "<number>" | "<integer>" => Some("number"),
            _ => None,
        };
        self.types.extend(kind.map(|kind| (name.into(), kind)));
        self.note_properties(name, "");
        if let Some(value) = descriptor("initial-value") {
            let initial = css::Declaration { name, at, value, value_at: at, is_important: false };
            let within = Within { is_initial: true, ..Within::default() };
            self.block(sheet, &[Node::Declaration(initial)], &selectors::root(), within);
        }
    }
}

/// A sheet that names no theme may be named for one, as `dark.css` is.
fn darken_if_named_so(sheet: &mut [Block]) {
    let by_name = Roles::default();
    let names_a_theme = |block: &Block| {
        block.within.scheme.is_some()
            || alternatives(block).any(|marks| !marks.is_empty() && by_name.are_known(&marks))
    };
    if sheet[0].file.is_named_dark() && !sheet.iter().any(names_a_theme) {
        let is_at_root = |block: &&mut Block| alternatives(block).any(|marks| marks.is_empty());
        sheet.iter_mut().filter(is_at_root).for_each(|block| block.within.scheme = Some("dark"));
    }
}

/// Conditions other than the colour scheme, such as a width, are no theme.
fn under_media(query: &str, mut within: Within) -> Within {
    let query: String = query.to_ascii_lowercase().split_whitespace().collect();
    let mut parts = query.split("and").map(|part| part.trim_matches(['(', ')']));
    within.is_conditional |= parts.any(|part| {
        match part {
            "prefers-color-scheme:dark" => within.scheme = Some("dark"),
            "prefers-color-scheme:light" => within.scheme = Some("light"),
            "all" | "screen" | "onlyscreen" => {}
            _ => return !part.ends_with(":no-preference"),
        }
        false
    });
    within
}

fn is_sound(Setting { name, value, place, .. }: &Setting, sheet: &Sheet) -> bool {
    let is_colon = |atom: &css::Atom| atom.depth == 0 && atom.token == Css::Colon;
    let problem = if name.len() > MAX_NAME_BYTES || name.contains(char::is_whitespace) {
        "is not a name of up to 200 bytes; left out"
    } else if value.contains(':') && css::atoms(value).iter().any(is_colon) {
        "runs into the next declaration, for lack of a semicolon; left out"
    } else if whole_alias(value) == Some(name) {
        // Tailwind's way to adopt a property that is set elsewhere, and no true cycle.
        "refers only to itself; left out"
    } else {
        return true;
    };
    sheet.report.warn(&sheet.file.name, place, problem);
    false
}
