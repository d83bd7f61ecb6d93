//! Accessible names, after the W3C's computation, with two differences: a field's
//! value is never a part of one, and text that a person cannot see is a last resort.

use std::collections::HashMap;

use guichet_protocol::browser::Style;

use super::cells;
use super::dom::Dom;
use super::page::Page;
use super::roles;

/// Gathering stops at the first node after this, so that no secret is split.
pub const ENOUGH_BYTES: usize = 16_384;
const MAX_LABELS: usize = 16;
const MAX_BESIDE_BYTES: usize = 80;

/// Each control's `label` elements.
pub fn labels(dom: &Dom) -> HashMap<usize, Vec<usize>> {
    let mut labels: HashMap<_, Vec<_>> = HashMap::new();
    for label in dom.subtree(0).filter(|at| dom.tag(*at) == "label") {
        let is_control = |at: &usize| {
            matches!(dom.tag(*at), "input" | "select" | "textarea" | "button")
                && roles::input_type(dom, *at) != Some("hidden")
        };
        let control = match dom.attribute(label, "for") {
            Some(id) => dom.by_id(label, id),
            None => dom.subtree(label).find(is_control),
        };
        control.into_iter().for_each(|control| labels.entry(control).or_default().push(label));
    }
    labels
}

pub struct Name {
    /// Neither scrubbed nor cut.
    pub text: String,
    pub is_content: bool,
    /// It is text of the page that a person cannot see.
    pub is_hidden: bool,
}

impl Page<'_> {
    pub fn name(&self, at: usize, by_content: bool) -> Name {
        let dom = &self.dom;
        let some = |text: String| (!text.trim().is_empty()).then_some(text);
        let stated = |name| dom.attribute(at, name).map(str::to_owned).and_then(some);
        let of_all = |parts: &mut dyn Iterator<Item = usize>| {
            some(parts.map(|part| self.best_text(part)).collect::<Vec<_>>().join(" "))
        };
        let child = |tag| {
            dom.subtree(at)
                .take(8)
                .find(|inner| dom.tag(*inner) == tag && dom.nodes[*inner].parent == at)
        };
        let is_unseen = |part: usize| self.visible_text(part).trim().is_empty();
        let has_hidden_labels =
            self.labels_of(at).next().is_some() && self.labels_of(at).all(is_unseen);
        if has_hidden_labels && by_content && !is_unseen(at) {
            return Name { text: self.visible_text(at), is_content: true, is_hidden: false };
        }
        let is_stated = self.named_by(at).next().is_none() && stated("aria-label").is_some();
        let given = of_all(&mut self.named_by(at))
            .or_else(|| stated("aria-label"))
            .or_else(|| of_all(&mut self.label_elements(at)))
            .or_else(|| match (dom.tag(at), roles::input_type(dom, at)) {
                (_, Some("submit")) => stated("value").or(Some("Submit".into())),
                (_, Some("reset")) => stated("value").or(Some("Reset".into())),
                (_, Some("button")) => stated("value"),
                (_, Some("image")) | ("img" | "area", _) => stated("alt"),
                ("fieldset", _) => of_all(&mut child("legend").into_iter()),
                ("table", _) => of_all(&mut child("caption").into_iter()),
                _ => None,
            });
        let content = || {
            let unseen = || match self.roles[at] {
                role if roles::is_marked(role) => some(self.all_text(at)),
                role if cells::is_cell(role) => some(self.meaning_of_cell(at)),
                _ => None,
            };
            let seen = some(self.visible_text(at)).map(|text| (text, false));
            seen.or_else(|| Some((unseen()?, roles::is_marked(self.roles[at]))))
        };
        let hint = || {
            (self.roles[at] != roles::GENERIC || by_content)
                .then(|| stated("title").or_else(|| stated("placeholder")))?
        };
        match given {
            Some(text) => {
                Name { text, is_content: false, is_hidden: has_hidden_labels && !is_stated }
            }
            None => match by_content.then(content).flatten() {
                Some((text, is_hidden)) => Name { text, is_content: true, is_hidden },
                None => {
                    let icon = || {
                        matches!(self.roles[at], "link" | "button")
                            .then(|| self.name_by_icon(at))?
                    };
                    let text =
                        hint().or_else(|| self.text_beside(at)).or_else(icon).unwrap_or_default();
                    Name { text, is_content: false, is_hidden: false }
                }
            },
        }
    }

    /// A checkbox that no label is tied to, or a shape in a drawing, goes by the words next to it.
    fn text_beside(&self, at: usize) -> Option<String> {
        let (dom, parent) = (&self.dom, self.dom.nodes[at].parent);
        let is_box = matches!(self.roles[at], "checkbox" | "radio" | "switch");
        let text = (is_box || dom.tag(parent) == "g").then(|| self.visible_text(parent))?;
        (text.trim().len() <= MAX_BESIDE_BYTES).then_some(text)
    }

    fn named_by(&self, at: usize) -> impl Iterator<Item = usize> {
        let ids = self.dom.attribute(at, "aria-labelledby").unwrap_or_default().split_whitespace();
        ids.take(MAX_LABELS).filter_map(move |id| self.dom.by_id(at, id))
    }

    pub fn label_elements(&self, at: usize) -> impl Iterator<Item = usize> {
        self.labels.get(&at).into_iter().flatten().copied().take(MAX_LABELS)
    }

    pub fn labels_of(&self, at: usize) -> impl Iterator<Item = usize> {
        self.named_by(at).chain(self.label_elements(at))
    }

    /// An icon often has its name in text that only a screen reader gets.
    fn best_text(&self, at: usize) -> String {
        let visible = self.visible_text(at);
        if visible.trim().is_empty() { self.all_text(at) } else { visible }
    }

    pub fn visible_text(&self, at: usize) -> String {
        self.text(at, |inner| self.sights[inner].is_visible)
    }

    pub fn all_text(&self, at: usize) -> String {
        self.text(at, |_| true)
    }

    pub(super) fn text(&self, from: usize, is_wanted: impl Fn(usize) -> bool) -> String {
        let dom = &self.dom;
        let (mut text, mut at) = (String::new(), from);
        // Where the open blocks end.
        let mut block_ends = Vec::new();
        let is_in_a_secret =
            dom.ancestors(from).chain([from]).any(|above| self.is_sensitive(above));
        while at < dom.nodes[from].end && text.len() < ENOUGH_BYTES && !is_in_a_secret {
            let node = &dom.nodes[at];
            while block_ends.pop_if(|end| *end <= at).is_some() {
                text.push(' ');
            }
            let is_inner = at != from;
            let stated = ["aria-label", "alt"].into_iter().find_map(|name| dom.attribute(at, name));
            let is_closed =
                matches!(node.tag, "script" | "style" | "template" | "noscript" | "textarea")
                    || (is_inner && (roles::is_field(dom, at) || roles::is_frame(node.tag)));
            if is_closed {
                text.push(' ');
                at = node.end;
            } else if let Some(stated) =
                stated.filter(|stated| is_inner && !stated.is_empty() && is_wanted(at))
            {
                text.extend([" ", stated, " "]);
                at = node.end;
            } else {
                if node.tag == "br"
                    || (node.tag != "#text"
                        && !matches!(dom.style(at, Style::Display), "" | "inline"))
                {
                    text.push(' ');
                    block_ends.push(node.end);
                }
                if is_wanted(at) || node.text.trim().is_empty() {
                    text.push_str(&node.text);
                }
                at += 1;
            }
        }
        text
    }
}
