//! Sorts the contexts of the style sheets into modifiers, and turns selectors into conditions on them.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use super::marks::{Role, Roles, alternatives};
use super::reading::Block;
use super::selectors::{Mark, Selector, Test};
use crate::catalog::build::{Config, Report, config};
use crate::catalog::text::anchor;
use crate::catalog::theme::{Axis, UNMARKED};

/// The modifier that has light and dark. It is the first.
const MAIN: &str = "theme";
const SCHEMES: [&str; 2] = ["light", "dark"];
/// Names that systems give to the context that they start in.
const USUAL_DEFAULTS: [&str; 8] =
    ["default", "light", "day", "white", "base", "medium", "normal", "100"];

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Condition {
    Fixed(bool),
    /// The modifier at this position has the context of this name.
    Is(usize, String),
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
}

impl Condition {
    /// `Err` names a modifier that `is_chosen` left open, and on which the answer depends.
    pub fn holds(&self, is_chosen: &dyn Fn(usize, &str) -> Option<bool>) -> Result<bool, usize> {
        let (parts, decisive) = match self {
            Self::Fixed(answer) => return Ok(*answer),
            Self::Is(modifier, context) => return is_chosen(*modifier, context).ok_or(*modifier),
            Self::Not(inner) => return inner.holds(is_chosen).map(|answer| !answer),
            Self::All(parts) => (parts, false),
            Self::Any(parts) => (parts, true),
        };
        let mut outcome = Ok(!decisive);
        for part in parts {
            match part.holds(is_chosen) {
                Ok(answer) if answer == decisive => return Ok(decisive),
                Ok(_) => {}
                open => outcome = outcome.and(open),
            }
        }
        outcome
    }

    /// Without the parts whose answer is fixed. `decisive` is the answer that settles the whole.
    fn joined(parts: impl Iterator<Item = Self>, decisive: bool) -> Self {
        let mut parts: Vec<_> = parts.filter(|part| *part != Self::Fixed(!decisive)).collect();
        match parts.len() {
            _ if parts.contains(&Self::Fixed(decisive)) => Self::Fixed(decisive),
            0 => Self::Fixed(!decisive),
            1 => parts.remove(0),
            _ if decisive => Self::Any(parts),
            _ => Self::All(parts),
        }
    }

    /// The contexts that it asks for, and not those that it rules out.
    pub fn contexts(&self) -> Vec<(usize, &str)> {
        match self {
            Self::Fixed(_) | Self::Not(_) => Vec::new(),
            Self::Is(modifier, context) => vec![(*modifier, context)],
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::contexts).collect(),
        }
    }
}

/// A context's modifier, if that is stated, and its name.
type Context = (Option<String>, String);

pub struct Modifiers {
    pub roles: Roles,
    /// The first may have no context.
    pub axes: Vec<Axis>,
    /// How many of them, after the first, have no name of their own.
    unnamed: usize,
}

/// What the rules say of the contexts.
#[derive(Default)]
struct Survey<'b> {
    /// Each context, with the properties that it sets.
    contexts: IndexMap<Context, HashSet<&'b str>>,
    /// The properties that are set in every theme.
    base: HashSet<&'b str>,
    /// Those that light or dark sets with no other context.
    by_scheme: HashSet<&'b str>,
    /// Contexts that one selector asks for together, and so belong to different modifiers.
    together: HashSet<(String, String)>,
    /// Contexts that share a rule with `:root`.
    defaults: IndexSet<Context>,
}

impl Modifiers {
    pub fn new(blocks: &[Block], roles: Roles, config: &Config, report: &Report) -> Self {
        let survey = Survey::of(blocks, &roles);
        let mut groups = survey.unnamed_groups();
        let unnamed = groups.len() - 1;
        for (modifier, name) in survey.contexts.keys() {
            if let Some(modifier) = modifier {
                groups
                    .entry(modifier.clone())
                    .or_default()
                    .push((Some(modifier.clone()), name.clone()));
            }
        }
        let mut wanted: Vec<_> = config.default_theme.split(',').map(str::trim).collect();
        wanted.retain(|word| !word.is_empty());
        let axis = |(name, contexts): (String, Vec<Context>)| {
            let is_wanted = |it: &&Context| {
                wanted.iter().any(|word| {
                    [anchor(&it.1), anchor(&format!("{name}={}", it.1))].contains(&anchor(word))
                })
            };
            let configured = contexts.iter().find(is_wanted).map(|it| it.1.as_str());
            let default = configured.or_else(|| survey.default_of(&name, &contexts, report));
            let names = default.into_iter().chain(contexts.iter().map(|it| it.1.as_str()));
            let contexts = names.collect::<IndexSet<_>>().into_iter().map(str::to_owned).collect();
            Axis { name, contexts }
        };
        let axes: Vec<Axis> = groups.into_iter().map(axis).collect();
        for word in wanted {
            let context = anchor(word.rsplit('=').next().unwrap_or_default());
            if !axes.iter().any(|axis| axis.contexts.first() == Some(&context)) {
                report.error(
                    config::FILE,
                    "default_theme",
                    format!("`{word}` is no theme of a style sheet"),
                );
            }
        }
        Self { roles, axes, unnamed }
    }

    pub fn condition(&self, block: &Block, selector: &Selector) -> Condition {
        let scheme = block.within.scheme.map(|scheme| self.mark(&Mark::Scheme(scheme), true));
        let own = self.selector(selector, scheme.is_some());
        Condition::joined(scheme.into_iter().chain([own]), false)
    }

    fn selector(&self, selector: &Selector, follows_reader: bool) -> Condition {
        let any = |inner: &[Selector]| {
            Condition::joined(inner.iter().map(|it| self.selector(it, follows_reader)), true)
        };
        let test = |test: &Test| match test {
            Test::Root | Test::Host | Test::Body => Condition::Fixed(true),
            Test::Elsewhere => Condition::Fixed(false),
            Test::Has(mark) => self.mark(mark, follows_reader),
            Test::Any(inner) => any(inner),
            Test::Not(inner) => match any(inner) {
                Condition::Fixed(answer) => Condition::Fixed(!answer),
                open => Condition::Not(open.into()),
            },
        };
        Condition::joined(selector.tests.iter().map(test), false)
    }

    fn mark(&self, mark: &Mark, follows_reader: bool) -> Condition {
        if let Mark::Attribute(name, None) = mark
            && let Some(at) = self.position(&anchor(name.trim_start_matches("data-")))
            && at > 0
        {
            return Condition::Not(Condition::Is(at, UNMARKED.into()).into());
        }
        match self.roles.get(mark) {
            Role::Wrapper => Condition::Fixed(true),
            Role::Local => Condition::Fixed(false),
            Role::Automatic => Condition::Fixed(follows_reader),
            Role::Context { modifier, name } => {
                let has_it = |axis: &Axis| axis.contexts.contains(&name);
                let at = match modifier {
                    Some(modifier) => self.position(&modifier).filter(|at| has_it(&self.axes[*at])),
                    None => self.axes.iter().take(1 + self.unnamed).position(has_it),
                };
                at.map_or(Condition::Fixed(false), |at| Condition::Is(at, name))
            }
        }
    }

    fn position(&self, modifier: &str) -> Option<usize> {
        self.axes.iter().position(|axis| axis.name == modifier)
    }
}

impl<'b> Survey<'b> {
    fn of(blocks: &'b [Block], roles: &Roles) -> Self {
        let mut this = Self::default();
        for block in blocks {
            let names = || block.settings.iter().map(|setting| &*setting.name);
            let scheme = block.within.scheme.map(Mark::Scheme);
            let context = |mark: &Mark| match roles.get(mark) {
                Role::Context { modifier, name } => Some((modifier, name)),
                _ => None,
            };
            let ways: Vec<Vec<Context>> = (alternatives(block))
                .filter(|marks| roles.are_known(marks))
                .map(|marks| marks.into_iter().chain(&scheme).filter_map(context).collect())
                .collect();
            if ways.iter().any(Vec::is_empty) {
                this.base.extend(names());
                this.defaults.extend(ways.iter().filter(|way| way.len() == 1).flatten().cloned());
            }
            for way in &ways {
                if !way.is_empty() && way.iter().all(|(_, name)| SCHEMES.contains(&name.as_str())) {
                    this.by_scheme.extend(names());
                }
                for context in way {
                    this.contexts.entry(context.clone()).or_default().extend(names());
                    let others = way.iter().filter(|other| *other != context);
                    this.together.extend(others.map(|other| (context.1.clone(), other.1.clone())));
                }
            }
            if !ways.is_empty() && block.settings.iter().any(|it| it.value.contains("light-dark("))
            {
                for scheme in SCHEMES {
                    this.contexts.entry((None, scheme.into())).or_default();
                }
            }
        }
        this
    }

    /// The contexts that state no modifier. Each joins the first group that it is never combined with.
    fn unnamed_groups(&self) -> IndexMap<String, Vec<Context>> {
        let unnamed = self.contexts.keys().filter(|(modifier, _)| modifier.is_none());
        let (schemes, others): (Vec<_>, Vec<_>) =
            unnamed.cloned().partition(|(_, name)| SCHEMES.contains(&name.as_str()));
        let clashes = |context: &Context, group: &[Context]| {
            group.iter().any(|it| self.together.contains(&(it.1.clone(), context.1.clone())))
        };
        // If one brand has a dark form, then no brand is an alternative to dark.
        let first = usize::from(others.iter().any(|context| clashes(context, &schemes)));
        let mut groups = vec![schemes];
        for context in others {
            match groups.iter_mut().skip(first).find(|group| !clashes(&context, group)) {
                Some(group) => group.push(context),
                None => groups.push(vec![context]),
            }
        }
        let name = |at| match at {
            0 => MAIN.to_owned(),
            1 => "variant".into(),
            _ => format!("variant-{at}"),
        };
        groups.into_iter().enumerate().map(|(at, group)| (name(at), group)).collect()
    }

    fn default_of<'c>(
        &self,
        modifier: &str,
        contexts: &'c [Context],
        report: &Report,
    ) -> Option<&'c str> {
        let first = contexts.first()?;
        let named = |name: &str| contexts.iter().find(|it| it.1 == name).map(|it| it.1.as_str());
        if let Some(stated) = self.defaults.iter().find(|it| contexts.contains(it)) {
            return named(&stated.1);
        }
        let set: HashSet<_> = contexts.iter().flat_map(|it| &self.contexts[it]).collect();
        let in_base = set.iter().filter(|name| self.base.contains(**name)).count();
        let has_base = !self.base.is_empty() && (contexts.len() == 1 || in_base * 2 >= set.len());
        let is_dark_first = named("dark").is_none() && in_base * 2 >= set.len();
        if (named("light").is_some() && !is_dark_first) || (has_base && named("dark").is_some()) {
            return Some("light");
        } else if has_base
            || (modifier != MAIN && set.iter().all(|it| self.by_scheme.contains(**it)))
        {
            return Some(UNMARKED);
        }
        USUAL_DEFAULTS.into_iter().find_map(named).or_else(|| {
            let message = format!(
                "no style sheet says which `{modifier}` is the default, so `{}` is; set `default_theme` in catalog.toml",
                first.1
            );
            if contexts.len() > 1 {
                report.warn("", "", message);
            }
            Some(&first.1)
        })
    }
}
