//! The whole page as lines, before any filter or cap.

use guichet_protocol::browser::reader::{Element, Identity, State};

use super::page::Page;
use super::roles::{self, GENERIC, TEXT};
use super::token;
use crate::count;

pub const MAX_NAME: usize = 200;
/// What is kept of a name for filters and searches.
const MAX_SOUGHT: usize = 16_384;
const MAX_VALUE: usize = 120;
const MAX_LONG_VALUE: usize = 4_000;
const MAX_OPTIONS: usize = 40;

pub struct Line {
    pub at: usize,
    /// The node that shows it: itself, or the label that stands in for a hidden checkbox.
    pub shown_by: usize,
    /// A position among the lines. The first is its own parent.
    pub parent: usize,
    pub depth: usize,
    pub role: &'static str,
    /// Scrubbed, and not yet cut.
    pub name: String,
    pub is_marked: bool,
}

pub struct Outline {
    pub lines: Vec<Line>,
    pub omitted_not_visible: u32,
}

impl Page<'_> {
    pub fn outline(&self) -> Outline {
        let dom = &self.dom;
        let name = self.secrets.clean(dom.title, MAX_SOUGHT);
        let root = Line {
            at: 0,
            shown_by: 0,
            parent: 0,
            depth: 0,
            role: "RootWebArea",
            name,
            is_marked: false,
        };
        let (mut lines, mut omitted) = (vec![root], 0);
        // The open lines, and whether each has already said the text inside it.
        let mut open = vec![(0, false)];
        let mut at = 1;
        while let Some(node) = dom.nodes.get(at) {
            while open.pop_if(|(line, _)| dom.nodes[lines[*line].at].end <= at).is_some() {}
            let (parent, is_said) = open.last().copied().unwrap_or_default();
            let has_text = !node.text.trim().is_empty();
            let shown_by = self.shown_by(at);
            let is_hidden = shown_by.is_none() && self.sights[at].is_withdrawn;
            let is_leaf =
                roles::is_field(dom, at) || roles::is_frame(node.tag) || node.tag == "head";
            if is_hidden
                || (shown_by.is_none()
                    && has_text
                    && !matches!(dom.tag(node.parent), "script" | "style"))
            {
                omitted += 1;
            }
            if let Some(shown_by) =
                shown_by.filter(|_| self.roles[at] != TEXT || (has_text && !is_said))
            {
                let is_marked = self.is_marked(at);
                let (role, name, is_content) = self.role_and_name(at, is_marked);
                let repeats = role == TEXT && name == lines[parent].name;
                if !repeats && (is_marked || !name.is_empty() || ![GENERIC, TEXT].contains(&role)) {
                    let says_it_all = is_content && name.chars().count() <= MAX_NAME;
                    open.push((lines.len(), is_said || says_it_all));
                    lines.push(Line {
                        at,
                        shown_by,
                        parent,
                        depth: lines[parent].depth + 1,
                        role,
                        name,
                        is_marked,
                    });
                }
            }
            at = if is_hidden || is_leaf { node.end } else { at + 1 };
        }
        Outline { lines, omitted_not_visible: omitted }
    }

    pub fn shown_by(&self, at: usize) -> Option<usize> {
        let is_box = matches!(roles::input_type(&self.dom, at), Some("checkbox" | "radio"));
        let stand_ins = is_box.then(|| self.label_elements(at)).into_iter().flatten();
        [at].into_iter().chain(stand_ins).find(|shown| self.sights[*shown].is_visible)
    }

    /// A wrapper that listens for the clicks of the controls inside it is not one itself.
    pub fn is_marked(&self, at: usize) -> bool {
        let is_control = |at: usize| roles::is_marked(self.roles[at]);
        is_control(at)
            || (self.dom.nodes[at].is_clickable
                && !matches!(self.dom.tag(at), "html" | "body" | "label" | "#text")
                && self.roles[at] != roles::FRAME
                && !self
                    .dom
                    .subtree(at)
                    .any(|inner| is_control(inner) && self.shown_by(inner).is_some()))
    }

    /// Also says whether the name is the node's own text.
    pub fn role_and_name(&self, at: usize, is_marked: bool) -> (&'static str, String, bool) {
        let role = self.roles[at];
        if role == TEXT {
            return (role, self.secrets.clean(&self.dom.nodes[at].text, MAX_SOUGHT), true);
        }
        let name = self
            .name(at, roles::is_named_by_content(role) || (is_marked && !roles::is_marked(role)));
        (role, self.secrets.clean(&name.text, MAX_SOUGHT), name.is_content)
    }

    /// The row is a list's or a table's, or else the nearest text around the element.
    pub fn identity(&self, at: usize, name: &str, needs_row: bool) -> Identity {
        let dom = &self.dom;
        // A field or a link says by itself what it is for, and a button does not.
        let needs_own_row = needs_row || !(roles::is_field(dom, at) || dom.has(at, "href"));
        let row = self
            .row(at)
            .filter(|_| needs_own_row)
            .map(|row| self.what_tells_apart(row, at))
            .or_else(|| {
                let own = self.visible_text(at);
                let mut around =
                    dom.ancestors(at).filter(|_| needs_row).map(|above| self.visible_text(above));
                around.find(|text| text.trim().len() > own.trim().len())
            });
        let link = dom.attribute(at, "href").unwrap_or_default();
        Identity {
            node: dom.nodes[at].id,
            label: token(&[self.roles[at], &guichet_text::words::fold(name), link]),
            row: row.map(|text| token(&[&self.secrets.clean(&text, MAX_SOUGHT)])),
        }
    }

    pub fn row(&self, at: usize) -> Option<usize> {
        self.dom.ancestors(at).find(|above| matches!(self.roles[*above], "row" | "listitem"))
    }

    /// A row's text, and its fields' values too if another row has the same text.
    fn what_tells_apart(&self, row: usize, at: usize) -> String {
        let (dom, mut text) = (&self.dom, self.visible_text(row));
        let is_field = |at: &usize| roles::is_field(dom, *at) && !self.is_sensitive(*at);
        let values: Vec<_> =
            dom.subtree(row).filter(is_field).map(|field| dom.nodes[field].value).collect();
        let siblings = dom.subtree(dom.nodes[row].parent);
        let is_sibling = |other: &usize| {
            *other != row
                && dom.nodes[*other].parent == dom.nodes[row].parent
                && self.roles[*other] == self.roles[row]
        };
        let neighbours = || {
            (siblings.start..row)
                .rfind(is_sibling)
                .into_iter()
                .chain((row..siblings.end).find(is_sibling))
        };
        if !values.is_empty()
            && !roles::is_field(dom, at)
            && neighbours().any(|other| self.visible_text(other) == text)
        {
            text += &values.join(" ");
        }
        text
    }

    pub fn element(&self, line: &Line) -> Element {
        let (dom, at) = (&self.dom, line.at);
        let options: Vec<_> = self.options(at).collect();
        let option_text =
            |option: &usize| self.secrets.clean(&self.option_text(*option), MAX_VALUE);
        let value = match dom.tag(at) {
            _ if self.is_sensitive(at) => String::new(),
            "select" => options
                .iter()
                .find(|option| dom.nodes[**option].is_chosen)
                .map(option_text)
                .unwrap_or_default(),
            "textarea" => self.secrets.clean(dom.nodes[at].value, MAX_LONG_VALUE),
            "input" if roles::is_field(dom, at) || line.role == "slider" => {
                self.secrets.clean(dom.nodes[at].value, MAX_VALUE)
            }
            _ if roles::is_editable_zone(dom, at) => {
                self.secrets.clean(&self.visible_text(at), MAX_LONG_VALUE)
            }
            _ => self
                .secrets
                .clean(dom.attribute(at, "aria-valuenow").unwrap_or_default(), MAX_VALUE),
        };
        Element {
            role: line.role.into(),
            name: guichet_text::words::cut(line.name.clone(), MAX_NAME),
            value,
            in_viewport: self.sights[line.shown_by].in_view,
            state: State::ALL
                .iter()
                .copied()
                .filter(|state| self.is_in_state(at, *state))
                .collect(),
            options: options.iter().take(MAX_OPTIONS).map(option_text).collect(),
            options_omitted: count(options.len().saturating_sub(MAX_OPTIONS)),
            clickable_generic: !roles::is_marked(line.role),
            covered: false,
        }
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

    fn is_in_state(&self, at: usize, state: State) -> bool {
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
            State::Focused => self.focused == Some(dom.nodes[at].id),
            State::Required => dom.has(at, "required") || says("aria-required"),
        }
    }
}
