//! The whole page as lines, before any filter or cap.

use guichet_protocol::browser::reader::Identity;

use super::affordances::Affordance;
use super::page::Page;
use super::roles::{self, GENERIC, TEXT};
use super::token;

pub const MAX_NAME: usize = 200;
/// What is kept of a name for filters and searches.
const MAX_SOUGHT: usize = 16_384;

pub struct Line {
    pub at: usize,
    /// The node that shows it: itself, or the label or the editor that stands in for a hidden field.
    pub shown_by: usize,
    /// A position among the lines. The first is its own parent.
    pub parent: usize,
    pub depth: usize,
    pub role: &'static str,
    /// Scrubbed, and not yet cut.
    pub name: String,
    pub is_name_hidden: bool,
    pub affordance: Option<Affordance>,
    /// The name is all of the text inside it.
    says_it_all: bool,
}

impl Line {
    pub fn is_marked(&self) -> bool {
        self.affordance.is_some()
    }

    fn plain(at: usize, role: &'static str, name: String) -> Self {
        let (parent, depth, affordance) = (0, 0, None);
        Self {
            at,
            shown_by: at,
            parent,
            depth,
            role,
            name,
            is_name_hidden: false,
            affordance,
            says_it_all: true,
        }
    }

    fn beneath(self, parent: usize, lines: &[Line]) -> Self {
        Self { parent, depth: lines[parent].depth + 1, ..self }
    }
}

pub struct Outline {
    pub lines: Vec<Line>,
    pub omitted_not_visible: u32,
}

impl Page<'_> {
    pub fn outline(&self) -> Outline {
        let dom = &self.dom;
        let root = Line::plain(0, "RootWebArea", self.secrets.clean(dom.top().title, MAX_SOUGHT));
        let (mut lines, mut omitted) = (vec![root], 0);
        // The open lines, and whether each has already said the text inside it.
        let mut open = vec![(0, false)];
        let mut at = 1;
        while let Some(node) = dom.nodes.get(at) {
            while open.pop_if(|(line, _)| dom.nodes[lines[*line].at].end <= at).is_some() {}
            let (parent, is_said) = open.last().copied().unwrap_or_default();
            if let Some(field) = self.field_of_editor(at) {
                let own = lines.len();
                lines.push(
                    Line { shown_by: at, ..self.role_and_name(field) }.beneath(parent, &lines),
                );
                for (first, text) in self.lines_of_editor(at) {
                    let line = Line::plain(first, TEXT, self.secrets.clean(&text, MAX_SOUGHT));
                    lines.push(line.beneath(own, &lines));
                }
                at = node.end;
                continue;
            }
            let has_text = !node.text.trim().is_empty();
            let shown_by = self.shown_by(at);
            let is_hidden = shown_by.is_none() && self.sights[at].is_withdrawn;
            let is_leaf = roles::is_field(dom, at) || dom.is_closed_frame(at) || node.tag == "head";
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
                let line = Line { shown_by, ..self.role_and_name(at) };
                let repeats = line.role == TEXT && line.name == lines[parent].name;
                let is_bare = line.name.is_empty() && [GENERIC, TEXT].contains(&line.role);
                if !repeats && (line.is_marked() || !is_bare) {
                    // A frame's text is no part of the name of what lies around it.
                    open.push((
                        lines.len(),
                        (is_said || line.says_it_all) && line.role != roles::FRAME,
                    ));
                    lines.push(line.beneath(parent, &lines));
                }
            }
            at = if is_hidden || is_leaf { node.end } else { at + 1 };
        }
        Outline { lines, omitted_not_visible: omitted }
    }

    pub fn shown_by(&self, at: usize) -> Option<usize> {
        let is_box = matches!(roles::input_type(&self.dom, at), Some("checkbox" | "radio"));
        // A styled list often takes its keys in a transparent field.
        let stand_ins = (is_box || self.roles[at] == "combobox")
            .then(|| self.label_elements(at))
            .into_iter()
            .flatten();
        let editor =
            (self.roles[at] == "textbox").then(|| self.editors.get(&at).copied()).flatten();
        editor.into_iter().chain([at]).chain(stand_ins).find(|shown| self.sights[*shown].is_visible)
    }

    /// A line that has no place in the outline yet.
    pub fn role_and_name(&self, at: usize) -> Line {
        let role = self.roles[at];
        if role == TEXT {
            return Line::plain(at, role, self.secrets.clean(&self.dom.nodes[at].text, MAX_SOUGHT));
        }
        let affordance = self.affordance(at);
        let is_plain_box =
            !matches!(affordance, None | Some(Affordance::Control | Affordance::Scrolls));
        let name = self.name(at, roles::is_named_by_content(role) || is_plain_box);
        let line = Line::plain(at, role, self.secrets.clean(&name.text, MAX_SOUGHT));
        let says_it_all = name.is_content && line.name.chars().count() <= MAX_NAME;
        Line { is_name_hidden: name.is_hidden, affordance, says_it_all, ..line }
    }

    /// The row is a list's or a table's, or else the nearest text around the element.
    pub fn identity(&self, at: usize, name: &str, needs_row: bool) -> Identity {
        let dom = &self.dom;
        // A field or a link says by itself what it is for, and a button does not.
        let needs_own_row = needs_row || !(roles::is_field(dom, at) || dom.has(at, "href"));
        // What a pane shows changes as it scrolls.
        let needs_row = needs_row && self.affordance(at) != Some(Affordance::Scrolls);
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
}
