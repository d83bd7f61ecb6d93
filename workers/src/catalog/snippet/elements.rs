//! The rules on tags and attributes.

use std::collections::HashSet;

use guichet_protocol::catalog::Language;

use super::markup::{self, Attribute, Tag};
use super::{Checker, Hint, Piece, is_among, is_name_character, name_length};
use crate::catalog::model::Element;
use crate::catalog::rules::Rule;
use crate::catalog::text::slug;

/// Attributes that any element takes, in HTML or in a framework.
const GLOBAL: &str = "accesskey autocapitalize autofocus children class classname contenteditable dir \
    draggable enterkeyhint exportparts hidden id inert inputmode is key lang nonce part popover ref role \
    slot spellcheck style tabindex title translate";

/// Components that come with React, Vue and Astro.
const BUILT_IN: &str = "Component Fragment KeepAlive Profiler RouterLink RouterView StrictMode Suspense \
    Teleport Transition TransitionGroup";

impl Checker<'_> {
    pub(super) fn markup(&mut self, piece: Piece, language: Language) {
        for tag in markup::tags(piece) {
            if let Some(text) = tag.raw_text.filter(|_| tag.name.text.eq_ignore_ascii_case("style"))
            {
                // JSX has it in a template literal.
                let is_literal = text.text.trim_start().starts_with("{`");
                let literal = is_literal.then(|| markup::strings(text).first().copied()).flatten();
                self.style_sheet(literal.unwrap_or(text));
            }
            tag.attributes.iter().for_each(|attribute| self.attribute(attribute));
            let has =
                |name| tag.attributes.iter().any(|it| it.plain_name().eq_ignore_ascii_case(name));
            if tag.name.text.eq_ignore_ascii_case("img") && !(has("width") && has("height")) {
                self.flag(Rule::ImageDimensions, tag.name);
            }
            self.element(&tag, language);
        }
        if language != Language::Html {
            self.template_literals(piece);
        }
    }

    fn attribute(&mut self, attribute: &Attribute) {
        let (name, Some(value)) = (attribute.plain_name().to_ascii_lowercase(), attribute.value)
        else {
            return;
        };
        match (name.as_str(), attribute.is_expression) {
            ("class" | "classname", false) => self.classes(&[value]),
            ("class" | "classname" | "class:list", true) => self.classes(&markup::strings(value)),
            ("style", is_expression) => {
                self.flag(Rule::InlineStyle, attribute.name);
                if is_expression { self.style_object(value) } else { self.style_sheet(value) }
            }
            ("fill" | "stroke", false) => self.declaration(&name, attribute.name, value),
            _ => {}
        }
    }

    /// CSS in JavaScript: `` css`…` `` and `` styled.button`…` ``.
    fn template_literals(&mut self, piece: Piece) {
        let ticks: Vec<_> = piece.text.match_indices('`').map(|(at, _)| at).collect();
        for [start, end] in ticks.as_chunks().0 {
            let tag = piece.text[..*start].rsplit([' ', '\n', '=', '{']).next().unwrap_or_default();
            if tag == "css" || tag.starts_with("styled") {
                self.style_sheet(piece.part(start + 1, *end));
            }
        }
    }

    fn element(&mut self, tag: &Tag, language: Language) {
        let (written, components) = (tag.name.text, &self.system.components);
        let is_pascal = language != Language::Html && written.starts_with(char::is_uppercase);
        let name = if is_pascal { slug(written) } else { written.to_lowercase() };
        let is_it =
            |it: &&Element| it.tag.as_ref() == Some(&name) || (is_pascal && it.slug == name);
        if let Some(component) = components.iter().find(is_it) {
            if component.status == "deprecated" {
                let reason = component.deprecated.clone().map(Hint::Reason);
                self.flag_with(Rule::DeprecatedComponent, tag.name, reason);
            }
            return tag.attributes.iter().for_each(|attribute| self.prop(component, attribute));
        }
        let is_unknown = if is_pascal {
            !components.is_empty() && !self.is_accounted_for(written, &name)
        } else {
            // Another library's custom elements are not this system's to judge.
            let prefix = name.split_inclusive('-').next().filter(|prefix| prefix.ends_with('-'));
            let mut tags = components.iter().filter_map(|it| it.tag.as_ref());
            prefix.is_some_and(|prefix| tags.any(|tag| tag.starts_with(prefix)))
        };
        if is_unknown {
            self.flag_with(Rule::UnknownComponent, tag.name, Some(Hint::Component(name)));
        }
    }

    /// It is part of a known component, as `CardHeader` is, or the snippet imports or defines it.
    fn is_accounted_for(&self, written: &str, name: &str) -> bool {
        let root = &written[..name_length(written)];
        let is_part_of =
            |it: &Element| name.strip_prefix(&it.slug).is_some_and(|rest| rest.starts_with('-'));
        is_among(BUILT_IN, root)
            || self.bound.contains(root)
            || self.system.components.iter().any(is_part_of)
    }

    fn prop(&mut self, component: &Element, attribute: &Attribute) {
        let squeezed = |name: &str| name.replace('-', "").to_lowercase();
        let (written, name) = (attribute.plain_name(), squeezed(attribute.plain_name()));
        match component.props.iter().find(|prop| squeezed(&prop.name) == name) {
            Some(prop) => {
                if let Some(reason) = prop.deprecated.clone() {
                    self.flag_with(
                        Rule::DeprecatedAttribute,
                        attribute.name,
                        Some(Hint::Reason(reason)),
                    );
                }
            }
            // Only a manifest lists them all: a page leaves out those that are passed through.
            None if component.tag.is_some() && !is_global(written, &name) => {
                let hint = Hint::Prop { name: written.into(), slug: component.slug.clone() };
                self.flag_with(Rule::UnknownAttribute, attribute.name, Some(hint));
            }
            None => {}
        }
    }
}

/// The words after a keyword such as `import`, up to the next string, tag or statement.
pub fn bound_names(code: &str) -> HashSet<&str> {
    let statements =
        code.split([';', '"', '\'', '<', '>']).map(|text| text.split(|c| !is_name_character(c)));
    statements
        .flat_map(|words| {
            words.skip_while(|word| !is_among("import const let function class", word))
        })
        .collect()
}

fn is_global(written: &str, squeezed: &str) -> bool {
    let is_directive = written.is_empty() || !written.chars().all(is_name_character);
    is_directive
        || ["aria-", "data-", "on", "v-", "x-", "hx-"]
            .iter()
            .any(|start| written.starts_with(start))
        || is_among(GLOBAL, squeezed)
}
