//! What an observation says of a marked element.

use guichet_protocol::browser::reader::{Element, State};
use guichet_text::secrets::REDACTED;
use guichet_text::words::cut;

use super::affordances::Affordance;
use super::outline::{Line, MAX_NAME};
use super::page::Page;
use super::roles;
use crate::count;

const MAX_VALUE: usize = 120;
const MAX_LONG_VALUE: usize = 4_000;
const MAX_OPTIONS: usize = 40;
/// Enough to tell one pane from another.
const MAX_GLIMPSE: usize = 40;

impl Page<'_> {
    pub fn element(&self, line: &Line) -> Element {
        let at = line.at;
        let options: Vec<_> = self.options(at).collect();
        let is = |affordance| line.affordance == Some(affordance);
        let value = if is(Affordance::Scrolls) {
            self.secrets.clean(&self.visible_text(at), MAX_GLIMPSE)
        } else {
            self.value(at)
        };
        Element {
            role: line.role.into(),
            name: cut(line.name.clone(), MAX_NAME),
            withheld: self.shows_a_secret(at)
                || (!is(Affordance::Scrolls) && value.contains(REDACTED)),
            value,
            in_viewport: self.sights[line.shown_by].in_view,
            state: State::ALL
                .iter()
                .copied()
                .filter(|state| self.is_in_state(at, *state))
                .collect(),
            options: options.iter().take(MAX_OPTIONS).map(|it| self.shown_option(*it)).collect(),
            options_omitted: count(options.len().saturating_sub(MAX_OPTIONS)),
            clickable_generic: is(Affordance::Clicks),
            covered: false,
            name_hidden: line.is_name_hidden,
            hoverable: self.hover_zones.contains(&at),
            scrollable: is(Affordance::Scrolls),
        }
    }

    /// Scrubbed and cut.
    pub fn value(&self, at: usize) -> String {
        self.value_up_to(at, None)
    }

    /// Without a `limit`, each kind of field has its own.
    pub fn value_up_to(&self, at: usize, limit: Option<usize>) -> String {
        let dom = &self.dom;
        let is_picker = matches!(roles::input_type(dom, at), Some("range" | "color"));
        let (text, most) = match (dom.tag(at), self.editors.get(&at)) {
            _ if self.is_sensitive(at) => {
                return if self.holds_a_value(at) { REDACTED.into() } else { String::new() };
            }
            (_, Some(editor)) => {
                let lines = self.lines_of_editor(*editor).into_iter().map(|(_, text)| text);
                (Vec::from_iter(lines).join("\n"), MAX_LONG_VALUE)
            }
            ("select", _) => {
                let chosen = self.options(at).filter(|option| dom.nodes[*option].is_chosen);
                (
                    Vec::from_iter(chosen.map(|option| self.option_text(option))).join(", "),
                    MAX_VALUE,
                )
            }
            ("textarea", _) => (dom.nodes[at].value.into(), MAX_LONG_VALUE),
            ("input", _) if is_picker || roles::is_field(dom, at) => {
                (dom.nodes[at].value.into(), MAX_VALUE)
            }
            _ if roles::is_editable_zone(dom, at) => (self.visible_text(at), MAX_LONG_VALUE),
            _ => (dom.attribute(at, "aria-valuenow").unwrap_or_default().into(), MAX_VALUE),
        };
        self.secrets.clean(&text, limit.unwrap_or(most))
    }

    pub fn holds_a_value(&self, at: usize) -> bool {
        self.dom.subtree(at).map(|inner| &self.dom.nodes[inner]).any(|node| {
            !node.value.is_empty()
                || (node.bounds.is_some() && !node.text.trim().is_empty())
                || node.is_chosen
        })
    }

    pub fn options(&self, at: usize) -> impl Iterator<Item = usize> {
        let is_shown = self.dom.tag(at) == "select" && !self.is_sensitive(at);
        let inside = if is_shown { self.dom.subtree(at) } else { 0..0 };
        inside.filter(|inner| {
            self.dom.tag(*inner) == "option"
                && (!self.dom.has(*inner, "hidden") || self.dom.nodes[*inner].is_chosen)
        })
    }

    pub fn option_text(&self, option: usize) -> String {
        self.dom.attribute(option, "label").map_or_else(|| self.all_text(option), Into::into)
    }

    fn shown_option(&self, option: usize) -> String {
        self.secrets.clean(&self.option_text(option), MAX_VALUE)
    }

    pub fn is_in_state(&self, at: usize, state: State) -> bool {
        let dom = &self.dom;
        let says = |name| dom.attribute_is(at, name, "true");
        match state {
            State::Checked => dom.nodes[at].is_chosen || says("aria-checked"),
            State::Disabled => {
                let disables =
                    |above: usize| dom.tag(above) == "fieldset" && dom.has(above, "disabled");
                dom.has(at, "disabled") || says("aria-disabled") || dom.ancestors(at).any(disables)
            }
            State::Expanded => {
                says("aria-expanded")
                    || (dom.tag(at) == "summary" && dom.has(dom.nodes[at].parent, "open"))
            }
            State::Focused => self.focused == Some(at),
            State::Required => dom.has(at, "required") || says("aria-required"),
        }
    }
}
