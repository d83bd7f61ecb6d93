//! Which classes and attributes choose a theme, which wrap the whole page, and which are a component's.

use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;
use serde::Deserialize;

use super::reading::{Block, Sheets};
use super::selectors::{self, Mark};
use crate::catalog::build::{Config, Report, config};
use crate::catalog::color::Color;
use crate::catalog::text::{anchor, slug};

const THEME_WORDS: [&str; 3] = ["theme", "mode", "scheme"];
const WRAPPER_WORDS: [&str; 7] = ["app", "provider", "root", "scope", "theme", "themes", "tokens"];
/// A class that declares this many tokens of its own, and more than the top of the page has, is a
/// wrapper, whatever it is called.
const MANY_TOKENS: usize = 20;
/// A class that sets less than one token in this many is a utility, unless it is called a theme.
const LEAST_SHARE: usize = 50;
/// Classes are compared in pairs, so their number is bounded.
const MAX_CANDIDATES: usize = 300;

#[derive(Clone, PartialEq, Deserialize)]
#[serde(from = "String")]
pub enum Role {
    /// It is on the page in every theme.
    Wrapper,
    /// It chooses a context. Without a modifier, one is found for it.
    Context { modifier: Option<String>, name: String },
    /// It leaves the choice between light and dark to the reader.
    Automatic,
    /// It is never on the top of a page.
    Local,
}

impl From<String> for Role {
    fn from(text: String) -> Self {
        match (text.as_str(), text.split_once('=')) {
            ("base", _) => Self::Wrapper,
            ("none", _) => Self::Local,
            (_, Some((modifier, name))) => {
                Self::Context { modifier: Some(anchor(modifier)), name: anchor(name) }
            }
            (name, None) => Self::named(name),
        }
    }
}

impl Role {
    fn named(name: &str) -> Self {
        match anchor(name).as_str() {
            "" => Self::Local,
            "auto" | "system" => Self::Automatic,
            name => Self::Context { modifier: None, name: name.into() },
        }
    }
}

#[derive(Default)]
pub struct Roles(HashMap<Mark, Role>);

/// What the rules for one class alone declare.
#[derive(Default)]
struct Profile<'b> {
    names: BTreeSet<&'b str>,
    has_color: bool,
    has_styles: bool,
}

impl Roles {
    pub fn of(sheets: &Sheets, config: &Config, report: &Report) -> Self {
        let (mut this, blocks) = (Self::default(), &sheets.blocks);
        for (selector, role) in &config.selectors {
            let parsed = selectors::parse(selector, None);
            let marks: Vec<_> = parsed.iter().flat_map(|it| it.alternatives()).flatten().collect();
            match marks[..] {
                [mark] => drop(this.0.insert(mark.clone(), role.clone())),
                _ => report.error(
                    config::FILE,
                    "selectors",
                    format!("`{selector}` is not one class or one attribute"),
                ),
            }
        }
        let mut profiles = profiles(blocks, &this);
        // `.badge--info`, with a few properties, is a variant of the component `.badge`.
        profiles.retain(|class, profile| {
            let mut stems = class.match_indices('-').map(|(at, _)| &class[..at]);
            let is_variant =
                stems.any(|stem| sheets.classes.get(stem).is_some_and(|it| it.is_styled));
            !is_variant || profile.names.len() >= MANY_TOKENS
        });
        this.find_themes(&profiles, this.tokens_at_top(blocks).len());
        this.find_wrappers(&profiles, blocks);
        this.find_attributes(blocks);
        this
    }

    pub fn get(&self, mark: &Mark) -> Role {
        self.0.get(mark).cloned().or_else(|| by_name(mark)).unwrap_or(Role::Local)
    }

    /// Classes that declare the same tokens are themes, as `.k--day` and `.k--night` are.
    fn find_themes(&mut self, profiles: &IndexMap<&str, Profile>, token_count: usize) {
        let fewest = (token_count / LEAST_SHARE).clamp(2, MANY_TOKENS);
        let is_candidate =
            |it: &Profile| it.names.len() >= fewest && it.has_color && !it.has_styles;
        let candidates = profiles.iter().filter(|(_, profile)| is_candidate(profile));
        let candidates: Vec<_> = candidates.take(MAX_CANDIDATES).collect();
        for (class, profile) in &candidates {
            let is_alike = |other: &Profile| {
                let shared = profile.names.intersection(&other.names).count();
                shared * 5 >= profile.names.len().max(other.names.len()) * 4
            };
            let siblings = candidates.iter().filter(|(other, it)| other != class && is_alike(it));
            let shared_start = siblings.map(|(other, _)| shared_words(class, other)).min();
            let scheme = class.rsplit('-').next().filter(|word| ["dark", "light"].contains(word));
            if let Some(name) = shared_start.map(|length| &class[length..]).or(scheme) {
                self.0.insert(Mark::Class((**class).into()), Role::named(name));
            }
        }
    }

    /// A class that only gives known tokens other values is a component that themes itself.
    fn find_wrappers(&mut self, profiles: &IndexMap<&str, Profile>, blocks: &[Block]) {
        let known = self.tokens_at_top(blocks);
        for (class, Profile { names, has_styles, .. }) in profiles {
            let new = names.iter().filter(|name| !known.contains(*name)).count();
            let is_called_so =
                WRAPPER_WORDS.contains(&slug(class).rsplit('-').next().unwrap_or_default());
            let holds_the_system = new >= MANY_TOKENS && (is_called_so || new > known.len());
            if (is_called_so && !has_styles) || holds_the_system {
                self.0.entry(Mark::Class((*class).into())).or_insert(Role::Wrapper);
            }
        }
    }

    fn tokens_at_top<'b>(&self, blocks: &'b [Block]) -> HashSet<&'b str> {
        let at_top =
            blocks.iter().filter(|block| alternatives(block).any(|it| self.are_known(&it)));
        at_top.flat_map(|it| &it.settings).map(|it| &*it.name).collect()
    }

    /// A `data-` attribute whose values each set tokens, and nothing else, is a modifier. If it has
    /// only one value, that must give several of the page's tokens another value.
    fn find_attributes(&mut self, blocks: &[Block]) {
        let mut values = HashMap::<&str, HashSet<&Mark>>::new();
        let (known, mut overriding) = (self.tokens_at_top(blocks), HashSet::new());
        for block in blocks.iter().filter(|block| !block.has_styles) {
            for marks in alternatives(block) {
                let unknown = Vec::from_iter(marks.into_iter().filter(|it| !self.are_known(&[it])));
                if let [mark @ Mark::Attribute(name, Some(_))] = unknown[..] {
                    values.entry(name).or_default().insert(mark);
                    let overridden = block.settings.iter().filter(|it| known.contains(&*it.name));
                    overriding.extend((overridden.count() > 1).then_some(mark));
                }
            }
        }
        let is_modifier = |marks: &HashSet<&Mark>| marks.len() > 1 || marks.is_subset(&overriding);
        for mark in values.into_values().filter(is_modifier).flatten() {
            let Mark::Attribute(name, Some(value)) = mark else { continue };
            let Some(modifier) = name.strip_prefix("data-").filter(|_| !anchor(value).is_empty())
            else {
                continue;
            };
            let role = Role::Context { modifier: Some(anchor(modifier)), name: anchor(value) };
            self.0.entry(mark.clone()).or_insert(role);
        }
    }

    pub fn are_known(&self, marks: &[&Mark]) -> bool {
        marks.iter().all(|mark| self.get(mark) != Role::Local)
    }
}

pub fn alternatives<'b>(block: &'b Block) -> impl Iterator<Item = Vec<&'b Mark>> {
    let selectors = block.selectors.iter().filter(|_| !block.within.is_conditional);
    selectors.flat_map(|selector| selector.alternatives())
}

/// Of each class that has rules to itself, unless its properties are named after it: those of
/// `.btn-primary { --btn-color: … }` are a component's.
fn profiles<'b>(blocks: &'b [Block], roles: &Roles) -> IndexMap<&'b str, Profile<'b>> {
    let mut profiles = IndexMap::<&str, Profile>::new();
    for block in blocks {
        for marks in alternatives(block) {
            let [mark @ Mark::Class(class)] = marks[..] else { continue };
            if roles.0.contains_key(mark) || by_name(mark).is_some() {
                continue;
            }
            let profile = profiles.entry(class).or_default();
            profile.names.extend(block.settings.iter().map(|setting| &*setting.name));
            profile.has_styles |= block.has_styles;
            profile.has_color = profile.has_color
                || block.settings.iter().any(|it| Color::parse(it.value).is_some());
        }
    }
    let all_names = || blocks.iter().flat_map(|block| &block.settings).map(|it| &*it.name);
    let prefix = all_names().next().and_then(|name| name[2..].split('-').next()).filter(|word| {
        let start = format!("--{word}-");
        all_names().filter(|name| name.starts_with(&start)).count() * 2 > all_names().count()
    });
    profiles.retain(|class, Profile { names, .. }| {
        let class = slug(class);
        let words: Vec<_> = class.split('-').filter(|word| Some(*word) != prefix).collect();
        let is_named_after = |name: &&&str| slug(name).split('-').any(|it| words.contains(&it));
        names.iter().filter(is_named_after).count() * 2 < names.len()
    });
    profiles
}

/// The length of the whole words, with their dashes, that both names begin with.
fn shared_words(one: &str, other: &str) -> usize {
    let pairs = one.split_inclusive('-').zip(other.split_inclusive('-'));
    pairs.take_while(|(a, b)| a == b && a.ends_with('-')).map(|(word, _)| word.len()).sum()
}

/// `dark`, for `.dark`, `.theme-dark`, `.k-theme-dark`, `.dark-mode` or `[data-theme="dark"]`.
fn by_name(mark: &Mark) -> Option<Role> {
    match mark {
        Mark::Scheme(name) => Some(Role::named(name)),
        Mark::Class(class) => {
            let class = class.to_lowercase();
            let is_scheme = |name: &&str| ["dark", "light"].contains(name);
            let name = (class.rsplit_once("theme-").map(|(_, name)| name))
                .or_else(|| class.strip_suffix("-theme"))
                .or_else(|| Some(class.trim_end_matches("-mode")).filter(is_scheme))?;
            Some(Role::named(name))
        }
        Mark::Attribute(name, value) => {
            let is_about_themes = THEME_WORDS.iter().any(|word| name.contains(word));
            Some(Role::named(value.as_deref().filter(|_| is_about_themes)?))
        }
    }
}
