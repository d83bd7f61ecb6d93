//! The rules on classes: the system's own, and Tailwind's utilities.

use super::styles::{color_purpose, is_positive, length_purpose};
use super::{Checker, Hint, Piece, is_among, is_name_character, markup, name_length, tailwind};
use crate::catalog::color::Color;
use crate::catalog::css;
use crate::catalog::rules::Rule;
use crate::catalog::text::is_slip;

/// Functions whose arguments are lists of classes.
const CLASS_FUNCTIONS: &str = "classNames classnames clsx cn cva cx tv twJoin twMerge";
const SPACING: &str = "p px py pt pr pb pl ps pe m mx my mt mr mb ml ms me";

const SIZE_WORDS: &[&str] = &["container", "height", "size", "spac", "width"];

impl Checker<'_> {
    /// The lists of classes that make up one attribute.
    pub(super) fn classes(&mut self, lists: &[Piece]) {
        let (mut uppercase, mut is_spaced) = (None, false);
        for class in lists.iter().flat_map(|list| split(*list)) {
            let utility = utility(class.text);
            self.class(class, utility);
            uppercase = uppercase.or((utility == "uppercase").then_some(class));
            is_spaced |= utility.strip_prefix("tracking-").is_some_and(|amount| {
                amount.starts_with("wide") || is_positive(amount.trim_matches(['[', ']']))
            });
        }
        if let Some(uppercase) = uppercase.filter(|_| is_spaced) {
            self.flag(Rule::SpacedCaps, uppercase);
        }
    }

    pub(super) fn class_functions(&mut self, code: Piece) {
        let mut resume = 0;
        for (at, _) in code.text.match_indices('(') {
            let function =
                code.text[..at].rsplit(|c| !is_name_character(c)).next().unwrap_or_default();
            if at >= resume && is_among(CLASS_FUNCTIONS, function) {
                resume = at + markup::closing(&code.text[at..], ['(', ')']);
                self.classes(&markup::strings(code.part(at, resume)));
            }
        }
    }

    /// A user's own classes are not the system's to judge, so only some unknown ones are reported:
    /// those with the system's prefix, and those that are a slip away from one of its classes.
    fn own_class(&mut self, class: Piece) {
        let (name, vocabulary) = (class.text, &self.system.vocabulary);
        let is_whole = name.chars().all(is_name_character) && !name.ends_with(['-', '_']);
        if !is_whole || vocabulary.has_class(name) || self.own_classes.contains(name) {
            return;
        }
        let has_prefix = |prefix: &str| !prefix.is_empty() && name.starts_with(prefix);
        let is_near = || {
            let stem = name.split_inclusive('-').next().filter(|stem| stem.ends_with('-'));
            let mut alike = vocabulary.classes_from(stem.unwrap_or_default());
            (stem.is_some() || name.len() > 5) && alike.any(|known| is_slip(name, known))
        };
        let precedent = format!("class {name}");
        if vocabulary.classes.is_empty() {
            if name.split_once('-').is_some_and(|(first, _)| first == self.system.prefix) {
                self.cannot_judge(precedent, class, "the pack has no classes");
            }
        } else if has_prefix(&vocabulary.class_prefix) || (!vocabulary.uses_tailwind && is_near()) {
            self.flag_if_new(precedent, Rule::UnknownClass, class, Some(Hint::Class));
        }
    }

    /// Tailwind makes nothing of `bg-brnad`, and says nothing either.
    fn misspelt_color(&mut self, class: Piece, utility: &str) {
        let Some((stem, color)) = tailwind::coloured(utility) else { return };
        let is_token = |scale| self.tokens.contains_key(format!("--{scale}-{color}").as_str());
        if is_token("color") || is_token(stem) || self.system.vocabulary.has_class(utility) {
            return;
        }
        let colors =
            self.system.tokens.iter().filter_map(|token| token.name.strip_prefix("--color-"));
        let near: Vec<_> = colors
            .filter(|known| is_slip(color, known))
            .map(|known| format!("{stem}-{known}"))
            .collect();
        if !near.is_empty() {
            self.flag_if_new(
                format!("class {utility}"),
                Rule::UnknownClass,
                class,
                Some(Hint::Others(near)),
            );
        }
    }

    fn class(&mut self, class: Piece, utility: &str) {
        self.own_class(class);
        let without_opacity = utility.split('/').next().unwrap_or_default();
        if let Some((name, rest)) = utility.split_once(['[', '(']) {
            let (name, value) =
                (name.trim_end_matches('-'), rest.rsplit_once([']', ')']).map_or(rest, |it| it.0));
            let variable = value.strip_prefix("var(").unwrap_or(value);
            match class.text.rfind(variable).filter(|_| variable.starts_with("--")) {
                Some(at) if self.is_ours(variable) => {
                    self.variable(class.part(at, at + name_length(variable)))
                }
                None if !could_be_a_token(name, value) => {}
                _ => self.flag_with(
                    Rule::ArbitraryValue,
                    class,
                    hint(name, &value.replace('_', " ")),
                ),
            }
        } else if self.is_stock_color(without_opacity) {
            self.flag(Rule::TailwindPalette, class);
        } else if self.system.vocabulary.uses_tailwind {
            self.misspelt_color(class, without_opacity);
        }
        let is = |stems: &str| {
            let rest = |stem| utility.strip_prefix(stem);
            stems.split(' ').filter_map(rest).any(|rest| rest.is_empty() || rest.starts_with('-'))
        };
        let physical = "ml mr pl pr scroll-ml scroll-mr scroll-pl scroll-pr border-l border-r rounded-l \
            rounded-r rounded-tl rounded-tr rounded-bl rounded-br text-left text-right float-left \
            float-right clear-left clear-right";
        let rules = [
            (Rule::Gradient, is("bg-gradient bg-linear bg-radial bg-conic")),
            (
                Rule::Shadow,
                is("shadow drop-shadow text-shadow inset-shadow") && !utility.ends_with("-none"),
            ),
            (Rule::Blur, is("blur backdrop") && !utility.ends_with("-none")),
            (Rule::PhysicalProperty, is(physical) || (is("left right") && utility.contains('-'))),
        ];
        rules
            .into_iter()
            .filter(|(_, applies)| *applies)
            .for_each(|(rule, _)| self.flag(rule, class));
    }

    /// It ends in a hue and a shade of Tailwind's, which the system has not made its own.
    pub(super) fn is_stock_color(&self, name: &str) -> bool {
        let is_adopted = |color| self.tokens.contains_key(format!("--color-{color}").as_str());
        !self.system.vocabulary.has_class(name)
            && tailwind::stock_color(name).is_some_and(|it| !is_adopted(it))
    }
}

/// Whether a token could stand for the value in `name-[value]`, or in `[property:value]`.
fn could_be_a_token(name: &str, value: &str) -> bool {
    let words = || value.split(['_', ':', ',', '(', ')']);
    let has_literal = words().any(|word| {
        css::pixels(word).is_some() || Color::parse(word).is_some_and(Color::is_opaque)
    }) || ["rgb", "hsl", "oklch"]
        .iter()
        .any(|function| value.contains(function) && !value.contains("var("));
    let is_relative = value.contains("var(")
        || value.starts_with("url(")
        || ["%", "vh", "vw", "fr", "ch"].iter().any(|it| value.ends_with(it));
    !tailwind::takes_no_token(name) && (has_literal || !(name.is_empty() || is_relative))
}

fn split(list: Piece<'_>) -> impl Iterator<Item = Piece<'_>> {
    let mut at = 0;
    list.text.split([' ', '\t', '\n', '\r']).filter_map(move |class| {
        let start = at;
        at = start + class.len() + 1;
        (!class.is_empty()).then(|| list.part(start, start + class.len()))
    })
}

/// Without its variants (`md:`, `data-[open]:`), its `!` and its sign.
fn utility(class: &str) -> &str {
    let (mut depth, mut start) = (0, 0);
    for (at, c) in class.char_indices() {
        match c {
            '[' | '(' => depth += 1,
            ']' | ')' => depth -= 1,
            ':' if depth == 0 => start = at + 1,
            _ => {}
        }
    }
    class[start..].trim_matches(['!', '"', '\'']).trim_start_matches('-')
}

fn hint(name: &str, value: &str) -> Option<Hint> {
    let purpose = length_purpose(if is_among(SPACING, name) { "padding" } else { name });
    let length = || Some(Hint::Length(css::pixels(value)?, purpose.unwrap_or(SIZE_WORDS)));
    Color::parse(value).map(|color| Hint::Color(color, color_purpose(name))).or_else(length)
}
