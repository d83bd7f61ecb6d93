//! Which nodes get a mark: the controls, and what else a person could click, hover over or scroll.

use std::collections::HashSet;

use guichet_protocol::browser::Style;

use super::page::Page;
use super::roles;

/// In CSS pixels. A taller box is a section of the page, and not a menu's title or a row.
const MAX_HOVER_HEIGHT: f64 = 100.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Affordance {
    Control,
    /// It has no control's role, and listens for clicks or looks as if something did.
    Clicks,
    Hovers,
    Scrolls,
    /// It shows a secret, which can be saved.
    Secret,
}

impl Page<'_> {
    pub fn is_marked(&self, at: usize) -> bool {
        self.affordance(at).is_some()
    }

    pub fn affordance(&self, at: usize) -> Option<Affordance> {
        match () {
            () if self.is_control(at) => Some(Affordance::Control),
            () if self.is_the_page_or_text(at) || self.roles[at] == roles::FRAME => None,
            () if self.scrolls(at) => Some(Affordance::Scrolls),
            () if self.takes_clicks(at) => Some(Affordance::Clicks),
            () if self.hover_zones.contains(&at) => Some(Affordance::Hovers),
            () if self.shows_a_secret(at) => Some(Affordance::Secret),
            () => None,
        }
    }

    fn is_control(&self, at: usize) -> bool {
        roles::is_marked(self.roles[at])
    }

    fn is_the_page_or_text(&self, at: usize) -> bool {
        self.roles[at] == roles::TEXT || matches!(self.dom.tag(at), "#document" | "html" | "body")
    }

    fn has_a_control(&self, at: usize) -> bool {
        self.dom.subtree(at).any(|inner| self.is_control(inner) && self.shown_by(inner).is_some())
    }

    /// A wrapper that listens for the clicks of the controls inside it is not one itself. Where one
    /// listener serves the whole page, only the cursor tells what can be clicked.
    fn takes_clicks(&self, at: usize) -> bool {
        let dom = &self.dom;
        let points = |at: usize| dom.style(at, Style::Cursor) == "pointer";
        let is_bare_anchor = dom.tag(at) == "a" && !dom.has(at, "name");
        let invites = (points(at) || is_bare_anchor)
            && !dom
                .ancestors(at)
                .any(|above| points(above) || self.is_control(above) || dom.tag(above) == "label");
        let is_inviting_row = invites && self.roles[at] == "row";
        (dom.nodes[at].is_clickable || invites)
            && dom.tag(at) != "label"
            && (is_inviting_row || !self.has_a_control(at))
    }

    fn scrolls(&self, at: usize) -> bool {
        let dom = &self.dom;
        let downwards = dom.style(at, Style::Overflow).rsplit(' ').next();
        let Some(pane) =
            dom.nodes[at].bounds.filter(|_| matches!(downwards, Some("auto" | "scroll")))
        else {
            return false;
        };
        let room = pane.grown(2.0 * self.density);
        let mut boxes = dom.children(at).filter_map(|child| dom.nodes[child].bounds);
        boxes.any(|inner| {
            inner.height() > 0.0 && (inner.top < room.top || inner.bottom > room.bottom)
        })
    }

    /// Hovering over a control that is beside the hidden one serves as well, and needs no more marks.
    pub fn find_hover_zones(&self) -> HashSet<usize> {
        let dom = &self.dom;
        let is_hidden_control = |at: &usize| {
            self.is_control(*at)
                && self.shown_by(*at).is_none()
                && roles::input_type(dom, *at) != Some("hidden")
        };
        let is_low = |at: &usize| {
            dom.nodes[*at].bounds.is_none_or(|it| it.height() <= MAX_HOVER_HEIGHT * self.density)
        };
        let has_text = |at: &usize| {
            let is_text = |inner: usize| {
                self.sights[inner].is_visible && !dom.nodes[inner].text.trim().is_empty()
            };
            self.sights[*at].is_visible && dom.subtree(*at).any(is_text)
        };
        let zone_of = |control: usize| dom.ancestors(control).take_while(is_low).find(has_text);
        let zones: HashSet<_> =
            self.indices().filter(is_hidden_control).filter_map(zone_of).collect();
        zones.into_iter().filter(|zone| !self.has_a_control(*zone)).collect()
    }
}
