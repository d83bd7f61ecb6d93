//! The declarations that apply to the top of a page, ranked, and the values that they give in a theme.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use indexmap::IndexMap;

use super::marks::{Role, Roles, alternatives};
use super::modifiers::{Condition, Modifiers};
use super::reading::{Block, Setting, Sheets};
use super::selectors::{Selector, Test};
use super::values::{Scope, Stop, type_of, whole_alias};
use crate::catalog::build::aliases::{Broken, Trail};
use crate::catalog::build::sources::File;
use crate::catalog::build::{Config, Report};
use crate::catalog::color::Color;
use crate::catalog::model::Token;
use crate::catalog::theme::{Axis, Theme};

/// Of one token in one listed theme.
const MAX_BRANCHES: usize = 2_000;

/// The greatest wins. Fields are compared in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_declared: bool,
    /// A theme's class may sit on a wrapper, where no rule for `:root` can outrank it.
    is_themed: bool,
    is_in_entry: bool,
    /// Sheets for `:host` are usually copies, made for shadow trees.
    is_for_the_page: bool,
    is_on_wrapper: bool,
    is_important: bool,
    is_unlayered: bool,
    specificity: u32,
}

pub struct Declared<'a> {
    pub setting: &'a Setting<'a>,
    pub file: &'a File,
    pub condition: Rc<Condition>,
    rank: Rank,
}

pub struct Properties<'a> {
    /// By name, with the strongest declaration last.
    pub declared: IndexMap<&'a str, Vec<Declared<'a>>>,
    /// The first has light and dark, and may have no context.
    pub modifiers: Vec<Axis>,
    sheets: &'a Sheets<'a>,
}

/// One value of a token, and the context that it needs on each axis, if it needs one.
pub struct Value {
    pub picks: Vec<Option<usize>>,
    pub token: Token<'static>,
}

impl<'a> Properties<'a> {
    pub fn new(sheets: &'a Sheets<'a>, config: &Config, report: &Report) -> Self {
        let roles = Roles::of(sheets, config, report);
        let modifiers = Modifiers::new(&sheets.blocks, roles, config, report);
        let mut declared = IndexMap::<&str, Vec<Declared>>::new();
        for block in sheets.blocks.iter().filter(|block| !block.within.is_conditional) {
            for selector in block.selectors.iter() {
                let condition = Rc::new(modifiers.condition(block, selector));
                if *condition == Condition::Fixed(false) {
                    continue;
                }
                let rank = Rank::of(block, selector, &condition, &modifiers, sheets);
                for setting in &block.settings {
                    let rank = Rank { is_important: setting.is_important, ..rank };
                    let condition = Rc::clone(&condition);
                    let it = Declared { setting, file: block.file, condition, rank };
                    declared.entry(&setting.name).or_default().push(it);
                }
            }
        }
        declared.values_mut().for_each(|all| all.sort_by_key(|it| it.rank));
        let this = Self { declared, modifiers: modifiers.axes, sheets };
        this.report_disagreements(report);
        this.report_left_out(&modifiers.roles, report);
        this
    }

    /// Every value in `theme`, still without its path. `known` are the tokens of the JSON files.
    pub fn resolve(
        &self,
        theme: &Theme,
        axes: &[Axis],
        known: &Known,
        report: &Report,
    ) -> Vec<Value> {
        let mut values = Vec::new();
        for name in self.declared.keys() {
            let (mut open, mut branches) = (vec![vec![None; axes.len()]], 0);
            while let Some(picks) = open.pop() {
                branches += 1;
                let scope = Scope { properties: self, theme, axes, picks: &picks, known };
                match self.token(name, &scope) {
                    Ok(token) => values.extend(token.map(|token| Value { picks, token })),
                    Err(Stop::Undecided(axis)) if branches < MAX_BRANCHES => {
                        for context in (0..axes[axis].contexts.len()).rev() {
                            let mut narrowed = picks.clone();
                            narrowed[axis] = Some(context);
                            open.push(narrowed);
                        }
                    }
                    Err(stop) => {
                        let broken =
                            if let Stop::Broken(it) = stop { it } else { Broken::TooLarge };
                        let culprit =
                            scope.winner(name).ok().flatten().or(self.declared[name].last());
                        if let Some(Declared { file, setting, .. }) = culprit {
                            broken.report(&file.name, &setting.place, report);
                        }
                    }
                }
            }
        }
        values
    }

    fn token(&self, name: &str, scope: &Scope) -> Result<Option<Token<'static>>, Stop> {
        let Some(Declared { setting, file, .. }) = scope.winner(name)? else { return Ok(None) };
        let Some(value) = scope.value_of(name, &mut Trail::default())? else { return Ok(None) };
        let stated_type = self.sheets.types.get(name).copied();
        let alias_of = match whole_alias(setting.value) {
            Some(target) if scope.has(target)? => Some(target.to_owned().into()),
            _ => None,
        };
        Ok(Some(Token {
            name: name.to_owned().into(),
            kind: stated_type.unwrap_or_else(|| type_of(name, &value)).into(),
            alias_of,
            value: value.into(),
            source: file.name.clone().into(),
            ..Token::default()
        }))
    }

    /// Whether the package says that this is the declaration that its users get.
    pub fn is_authoritative(&self, declared: &Declared) -> bool {
        declared.rank.is_in_entry && self.sheets.entry.is_stated
    }

    fn report_disagreements(&self, report: &Report) {
        // By the file that wins: the tokens, and the files that lose.
        let mut found = BTreeMap::<(&str, bool), (BTreeSet<&str>, BTreeSet<&str>)>::new();
        let squeezed = |it: &Declared| squeezed(it.setting.value);
        for (name, all) in &self.declared {
            let mut winners = HashMap::<&Condition, &Declared>::new();
            for it in all.iter().rev().filter(|it| it.rank.is_declared) {
                let winner = *winners.entry(&it.condition).or_insert(it);
                let is_rival = winner.file.name != it.file.name && !it.rank.is_in_entry;
                if is_rival && squeezed(winner) != squeezed(it) {
                    let (names, losers) =
                        found.entry((&winner.file.name, winner.rank.is_in_entry)).or_default();
                    names.insert(name);
                    losers.insert(&it.file.name);
                }
            }
        }
        for ((winner, is_in_entry), (names, losers)) in found {
            let why =
                if is_in_entry { "it is the entry point" } else { "of its place in the cascade" };
            let message = format!(
                "disagrees with {} on {}, and wins because {why}; set `entry` or `exclude` in catalog.toml to choose",
                Report::some_of(losers),
                Report::some_of(names),
            );
            report.warn(winner, "", message);
        }
    }

    /// Names the plain values on the top of the page that a token file of the default theme overrules.
    pub fn report_overruled(&self, known: &Known, report: &Report) {
        let hex = |value| Color::parse(value).map(|color| color.hex());
        let mut by_file = BTreeMap::<&str, Vec<&str>>::new();
        for (name, all) in &self.declared {
            let at_top = all.iter().rfind(|it| *it.condition == Condition::Fixed(true));
            let Some((declared, json)) = at_top.zip(known.values.get(name)) else { continue };
            let css = declared.setting.value;
            let is_plain = !css.contains('(');
            let is_same = squeezed(css) == squeezed(json)
                || hex(css).is_some_and(|color| hex(json) == Some(color));
            if is_plain
                && !is_same
                && !(known.contexts.is_empty() && self.is_authoritative(declared))
            {
                by_file.entry(&declared.file.name).or_default().push(name);
            }
        }
        for (file, names) in by_file {
            let message = format!(
                "disagrees with the JSON token files on {}, and they win; set `exclude` in catalog.toml to choose",
                Report::some_of(names)
            );
            report.warn(file, "", message);
        }
    }

    fn report_left_out(&self, roles: &Roles, report: &Report) {
        let is_left_out = |setting: &&Setting| !self.declared.contains_key(&*setting.name);
        let blocks = self.sheets.blocks.iter();
        let names: BTreeSet<_> =
            blocks.flat_map(|it| &it.settings).filter(is_left_out).map(|it| &*it.name).collect();
        if !names.is_empty() {
            let message = format!(
                "{}: set only on components or on some screens, so known by name but not as tokens; `[selectors]` in catalog.toml can make a class or an attribute a theme",
                Report::some_of(names),
            );
            report.warn("", "", message);
        }
        let is_unexplained = |block: &&Block| {
            let ways = Vec::from_iter(alternatives(block));
            !block.has_styles
                && !ways.is_empty()
                && ways.iter().all(|it| it.len() == 1 && !roles.are_known(it))
        };
        let settings = self.sheets.blocks.iter().filter(is_unexplained).flat_map(|it| &it.settings);
        let names: BTreeSet<_> =
            settings.filter(|it| !is_left_out(it)).map(|it| &*it.name).collect();
        if !names.is_empty() {
            let message = "other values under a class or an attribute were left out; `[selectors]` in catalog.toml can make it a theme";
            report.warn("", "", format!("{}: {message}", Report::some_of(names)));
        }
        let is_on_some_screens = |block: &&Block| {
            let mut ways = block.selectors.iter().flat_map(Selector::alternatives);
            block.within.is_conditional && ways.any(|marks| roles.are_known(&marks))
        };
        let settings =
            self.sheets.blocks.iter().filter(is_on_some_screens).flat_map(|it| &it.settings);
        let names: BTreeSet<_> =
            settings.filter(|it| !is_left_out(it)).map(|it| &*it.name).collect();
        if !names.is_empty() {
            let message = "other values under `@media` or `@container` were left out";
            report.warn("", "", format!("{}: {message}", Report::some_of(names)));
        }
    }
}

/// A value without the differences of spelling that minifiers make.
fn squeezed(value: &str) -> String {
    value.to_lowercase().replace([' ', '\n', '\t', '"', '\''], "").replace("0.", ".")
}

/// The values of the JSON files' tokens by CSS name, and the contexts that those files cover.
pub struct Known<'k> {
    pub values: HashMap<&'k str, &'k str>,
    pub contexts: Vec<String>,
}

impl Rank {
    fn of(
        block: &Block,
        selector: &Selector,
        condition: &Condition,
        modifiers: &Modifiers,
        sheets: &Sheets,
    ) -> Self {
        let main_default = modifiers.axes[0].contexts.first().map(|name| (0, name.as_str()));
        let has_wrapper = selector
            .alternatives()
            .into_iter()
            .flatten()
            .any(|mark| modifiers.roles.get(mark) == Role::Wrapper);
        Self {
            is_declared: !block.within.is_initial,
            is_themed: condition.contexts().into_iter().any(|it| Some(it) != main_default),
            is_in_entry: sheets.entry.holds(block.file),
            is_for_the_page: !selector.tests.iter().any(|it| matches!(it, Test::Host)),
            is_on_wrapper: has_wrapper || selector.tests.iter().any(|it| matches!(it, Test::Body)),
            is_important: false,
            is_unlayered: !block.within.is_layered,
            specificity: selector.specificity,
        }
    }
}
