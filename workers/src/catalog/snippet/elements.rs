//! The rules on tags and attributes.

use std::collections::BTreeSet;

use guichet_protocol::catalog::Language;

use super::markup::{self, Attribute, Tag};
use super::{Checker, Hint, Piece, System, is_among, is_name_character, name_length};
use crate::catalog::css::{self, Node};
use crate::catalog::model::{Element, Prop};
use crate::catalog::rules::Rule;
use crate::catalog::text::{is_slip, slug, suggestions};

/// Attributes that any element takes, in HTML or in a framework.
const GLOBAL: &str = "accesskey autocapitalize autofocus children class classname contenteditable dir \
    draggable enterkeyhint exportparts hidden id inert inputmode is key lang nonce part popover ref role \
    slot spellcheck style tabindex title translate";

/// Components that come with React, Vue and Astro.
const BUILT_IN: &str = "Component Fragment KeepAlive Profiler RouterLink RouterView StrictMode Suspense \
    Teleport Transition TransitionGroup";

const MAX_VALUES: usize = 30;
/// Words in a type that are not values.
const TYPE_WORDS: &str = "any array boolean function node number object string unknown";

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
            tag.attributes.iter().for_each(|attribute| self.attribute(&tag, attribute));
            let has =
                |name| tag.attributes.iter().any(|it| it.plain_name().eq_ignore_ascii_case(name));
            if tag.name.text.eq_ignore_ascii_case("img") && !(has("width") && has("height")) {
                self.flag(Rule::ImageDimensions, tag.name);
            }
            self.element(&tag, language);
        }
        if language != Language::Html {
            self.template_literals(piece);
            self.class_functions(piece);
        }
    }

    fn attribute(&mut self, tag: &Tag, attribute: &Attribute) {
        let (name, Some(value)) = (attribute.plain_name().to_ascii_lowercase(), attribute.value)
        else {
            return;
        };
        match (name.as_str(), attribute.is_expression) {
            ("class" | "classname", false) => self.classes(&[value]),
            ("class" | "classname" | "class:list", true) => self.classes(&markup::strings(value)),
            ("style", is_expression) => {
                self.inline_style(tag, attribute.name, &styled_properties(value, is_expression));
                if is_expression { self.style_object(value, true) } else { self.style_sheet(value) }
            }
            // A number there is a step on the theme's own scale.
            ("sx" | "css", true) => self.style_object(value, false),
            ("fill" | "stroke", false) => self.paint(&name, attribute.name, value),
            _ => {}
        }
    }

    /// A logo in the system's own examples has colours that are no tokens.
    fn paint(&mut self, property: &str, name: Piece, value: Piece) {
        let precedent = format!("paint {}", value.text.to_lowercase());
        if !self.system.vocabulary.precedents.contains(&precedent) {
            let known = self.findings.len();
            self.declaration(property, name, value);
            self.findings[known..].iter_mut().for_each(|it| it.precedent = Some(precedent.clone()));
        }
    }

    /// Setting the system's own custom properties is how its components are meant to be driven.
    fn inline_style(&mut self, tag: &Tag, name: Piece, properties: &BTreeSet<&str>) {
        let others: Vec<_> =
            properties.iter().copied().filter(|it| !self.is_known_property(it)).collect();
        if others.is_empty() && !properties.is_empty() {
            return;
        }
        // A progress bar's example may set the width of its indicator, which excuses no other element.
        let classes = tag.attributes.iter().find(|it| it.plain_name().starts_with("class"));
        let class = classes.and_then(|it| it.value?.text.split_whitespace().next());
        match class.filter(|class| self.system.vocabulary.has_class(class)) {
            Some(class) => self.flag_if_new(
                format!("style {class} {}", others.join(" ")),
                Rule::InlineStyle,
                name,
                None,
            ),
            None => self.flag(Rule::InlineStyle, name),
        }
    }

    /// CSS in JavaScript: `` css`…` `` and `` styled.button`…` ``.
    fn template_literals(&mut self, piece: Piece) {
        let ticks: Vec<_> = piece.text.match_indices('`').map(|(at, _)| at).collect();
        for [start, end] in ticks.as_chunks().0 {
            let tag =
                piece.text[..*start].rsplit([' ', '\n', '=', '{', '`']).next().unwrap_or_default();
            if tag == "css" || tag.starts_with("styled") {
                self.style_sheet(piece.part(start + 1, *end));
            }
        }
    }

    fn element(&mut self, tag: &Tag, language: Language) {
        let (written, components) = (tag.name.text, &self.system.components);
        let is_pascal = language != Language::Html && written.starts_with(char::is_uppercase);
        let is_type_parameter = written.trim_end_matches(',').len() == 1;
        if is_pascal && (is_type_parameter || self.is_from_another_package(written)) {
            return;
        }
        let name = if is_pascal { slug(written) } else { written.to_lowercase() };
        let is_it =
            |it: &&Element| it.tag.as_ref() == Some(&name) || (is_pascal && it.slug == name);
        if let Some(component) = components.iter().find(is_it) {
            if component.status == "deprecated" {
                let reason = component.deprecated.clone().map(Hint::Reason);
                self.flag_with(Rule::DeprecatedComponent, tag.name, reason);
            }
            return tag.attributes.iter().for_each(|it| self.prop(component, &name, it));
        }
        let has_it =
            |it: &&Element| it.props.iter().any(|prop| prop.owner.as_deref() == Some(written));
        if let Some(whole) = components.iter().find(has_it) {
            tag.attributes.iter().for_each(|it| self.prop(whole, &name, it));
        } else if is_pascal {
            self.unlisted_component(tag.name, name);
        } else {
            self.unlisted_element(tag.name, name);
        }
    }

    /// A path such as `./ui` or `@/ui` may lead to the system, but another package's name does not.
    fn is_from_another_package(&self, tag: &str) -> bool {
        let path = self.imported.get(&tag[..name_length(tag)]);
        path.zip(self.system.vocabulary.package.as_ref()).is_some_and(|(path, own)| {
            path.trim_start_matches('@').starts_with(char::is_alphanumeric)
                && !path.starts_with("src/")
                && !path.starts_with(own)
        })
    }

    /// Another library's custom elements are not this system's to judge.
    fn unlisted_element(&mut self, tag: Piece, name: String) {
        let Some((prefix, _)) = name.split_once('-') else { return };
        let tags = self.system.components.iter().filter_map(|it| it.tag.as_ref());
        let alike = tags.clone().filter(|tag| tag.split('-').next() == Some(prefix)).count();
        let precedent = format!("tag {name}");
        if alike > 0 && alike * 10 >= tags.count() {
            self.flag_if_new(precedent, Rule::UnknownComponent, tag, Some(Hint::Component(name)));
        } else if alike == 0 && prefix == self.system.prefix {
            self.cannot_judge(precedent, tag, "the pack has no manifest of such elements");
        }
    }

    fn unlisted_component(&mut self, tag: Piece, name: String) {
        let (written, System { components, vocabulary, .. }) = (tag.text, self.system);
        let root = &written[..name_length(written)];
        let precedent = format!("tag {written}");
        let is_known = |name: &str| {
            vocabulary.tags.contains(name) || components.iter().any(|it| it.slug == slug(name))
        };
        let is_misspelt = || {
            vocabulary.tags.iter().any(|known| is_slip(written, known))
                || components.iter().any(|it| is_slip(&name, &it.slug))
        };
        let has_known_parts = || {
            let is_part =
                |tag: &String| tag.strip_prefix(root).is_some_and(|it| it.starts_with('.'));
            vocabulary.package.is_some()
                && written.matches('.').count() == 1
                && vocabulary.tags.iter().any(is_part)
        };
        let is_unknown = match self.imported.get(root) {
            _ if vocabulary.tags.contains(written) || is_among(BUILT_IN, root) => false,
            _ if root != written && is_known(root) => has_known_parts() || is_misspelt(),
            Some(path) if vocabulary.package.as_deref() == Some(path) => true,
            Some(path) => path.rsplit('/').next().is_some_and(is_known) && is_misspelt(),
            None if self.bound.contains(root) => false,
            None => {
                let has_it_maybe = |it: &Element| {
                    it.is_only_listed() && name.starts_with(&format!("{}-", it.slug))
                };
                if components.iter().all(|it| it.is_only_styled()) {
                    return self.cannot_judge(precedent, tag, "the pack has no components in code");
                } else if components.iter().any(has_it_maybe) {
                    return self.cannot_judge(
                        precedent,
                        tag,
                        "the pack lacks the source of the component that it may be a part of",
                    );
                }
                true
            }
        };
        if is_unknown {
            self.flag_if_new(precedent, Rule::UnknownComponent, tag, Some(Hint::Component(name)));
        }
    }

    /// `part` is the slug of the tag, which is the component or a part of it.
    fn prop(&mut self, component: &Element, part: &str, attribute: &Attribute) {
        let squeezed = |name: &str| name.replace('-', "").to_lowercase();
        let (written, name) = (attribute.plain_name(), squeezed(attribute.plain_name()));
        let is_whole = part == component.slug || component.tag.as_deref() == Some(part);
        let props = component
            .props
            .iter()
            .filter(|prop| prop.owner.as_deref().map_or(is_whole, |it| slug(it) == part));
        match props.clone().find(|prop| squeezed(&prop.name) == name) {
            Some(prop) => {
                if let Some(reason) = prop.deprecated.clone() {
                    self.flag_with(
                        Rule::DeprecatedAttribute,
                        attribute.name,
                        Some(Hint::Reason(reason)),
                    );
                }
                self.prop_value(part, prop, attribute);
            }
            // Only a manifest lists them all: a page leaves out those that are passed through.
            None if component.tag.is_some() && !is_global(written, &name) => {
                let hint = Hint::Others(suggestions(written, props.map(|it| it.name.as_str())));
                self.flag_if_new(
                    format!("attribute {part} {name}"),
                    Rule::UnknownAttribute,
                    attribute.name,
                    Some(hint),
                );
            }
            None => {}
        }
    }

    fn prop_value(&mut self, part: &str, prop: &Prop, attribute: &Attribute) {
        let (Some(value), Some(allowed)) = (attribute.literal(), closed_list(&prop.kind)) else {
            return;
        };
        if !allowed.contains(&value.text) {
            let hint =
                Hint::Others(allowed.into_iter().map(str::to_owned).take(MAX_VALUES).collect());
            self.flag_if_new(
                format!("value {part} {} {}", prop.name, value.text),
                Rule::UnknownValue,
                value,
                Some(hint),
            );
        }
    }
}

impl Element {
    fn is_only_listed(&self) -> bool {
        self.page.is_none() && self.sources.iter().all(|file| file.ends_with(".json"))
    }

    fn is_only_styled(&self) -> bool {
        self.sources.iter().all(|file| file.ends_with(".css"))
    }
}

/// The values of a type such as `"calm" | "loud"`, if it allows no other text.
fn closed_list(kind: &str) -> Option<Vec<&str>> {
    let is_quoted = kind.contains(['"', '\'']);
    let mut values = Vec::new();
    for option in kind.split('|').map(str::trim) {
        let text = ['"', '\'']
            .into_iter()
            .find_map(|quote| option.strip_prefix(quote)?.strip_suffix(quote));
        let is_word = option.chars().all(|c| is_name_character(c) && !c.is_uppercase());
        match text {
            Some(text) if !text.contains(['"', '\'']) => values.push(text),
            None if is_among("null undefined ", option) => {}
            // A table may leave out the quotes.
            None if is_word && !is_quoted && !is_among(TYPE_WORDS, option) => values.push(option),
            _ => return None,
        }
    }
    (values.len() > 1).then_some(values)
}

/// The properties that a `style` attribute sets, as far as they can be seen.
fn styled_properties(value: Piece<'_>, is_expression: bool) -> BTreeSet<&str> {
    let name = |node| if let Node::Declaration(it) = node { it.name } else { "?" };
    let object =
        value.text.trim().strip_prefix('{').and_then(|rest| Some(rest.rsplit_once('}')?.0));
    match object {
        Some(members) if is_expression => {
            let members = members.split(',').map(str::trim).filter(|member| !member.is_empty());
            members
                .map(|it| it.split(':').next().unwrap_or_default().trim_matches(['"', '\'', ' ']))
                .collect()
        }
        _ => css::nodes(value.text).into_iter().map(name).collect(),
    }
}

fn is_global(written: &str, squeezed: &str) -> bool {
    let is_directive = written.is_empty() || !written.chars().all(is_name_character);
    is_directive
        || ["aria-", "data-", "on", "v-", "x-", "hx-"]
            .iter()
            .any(|start| written.starts_with(start))
        || is_among(GLOBAL, squeezed)
}
