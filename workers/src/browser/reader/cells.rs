//! What a table's cell says, when it says it with an icon or only to screen readers.

use guichet_protocol::browser::Style;
use guichet_text::words::identifier_words;

use super::page::Page;
use super::roles;

#[rustfmt::skip]
const ICON_FAMILIES: &[&str] = &[
    "icon", "icons", "octicon", "fa", "fas", "far", "bi", "mdi", "glyphicon", "anticon", "lucide", "svg",
];
const YES: &[&str] = &["check", "checkmark", "tick", "yes", "true"];
const NO: &[&str] = &["x", "xmark", "times", "cross", "close", "no", "false"];
const MAX_ICON_NAME: usize = 40;

pub fn is_cell(role: &str) -> bool {
    matches!(role, "cell" | "gridcell" | "columnheader" | "rowheader")
}

impl Page<'_> {
    /// For a cell with no visible text.
    pub fn meaning_of_cell(&self, cell: usize) -> String {
        let dom = &self.dom;
        // The controls in it have lines of their own.
        if dom
            .subtree(cell)
            .any(|inner| roles::is_marked(self.roles[inner]) && self.shown_by(inner).is_some())
        {
            return String::new();
        }
        let spoken = self.text(cell, |inner| self.is_for_screen_readers(inner, cell));
        if !spoken.trim().is_empty() {
            return spoken;
        }
        let drawn = || dom.subtree(cell).filter(|inner| self.is_drawn(*inner));
        let tooltip = drawn().find_map(|inner| {
            let in_a_drawing = dom.children(inner).find(|child| dom.tag(*child) == "title");
            let stated = dom.attribute(inner, "title").map(Into::into);
            stated.or(in_a_drawing.map(|title| self.all_text(title)))
        });
        tooltip
            .or_else(|| drawn().skip(1).find_map(|inner| self.icon_name(inner)))
            .unwrap_or_default()
    }

    /// Such text is laid out, and then taken out of the flow and clipped.
    fn is_for_screen_readers(&self, at: usize, cell: usize) -> bool {
        let dom = &self.dom;
        let is_out_of_the_flow = |above: usize| dom.style(above, Style::Position) == "absolute";
        self.is_drawn(at)
            && !self.sights[at].is_withdrawn
            && dom.ancestors(at).take_while(|above| *above > cell).any(is_out_of_the_flow)
    }

    fn is_drawn(&self, at: usize) -> bool {
        !self.sights[at].is_unpainted && self.dom.style(at, Style::Visibility) == "visible"
    }

    /// From a class such as `octicon-check`. The answer says that it is an icon's.
    fn icon_name(&self, at: usize) -> Option<String> {
        let words = identifier_words(self.dom.attribute(at, "class")?);
        let is_in = |list: &[&str], word: &String| list.contains(&word.as_str());
        if !words.iter().any(|word| is_in(ICON_FAMILIES, word)) {
            return None;
        }
        let own: Vec<_> = words.into_iter().filter(|word| !is_in(ICON_FAMILIES, word)).collect();
        let says = |list| own.iter().find(|word| is_in(list, word));
        match (says(YES), says(NO), own.join(" ")) {
            (Some(word), None, _) => Some(format!("True ({word} icon)")),
            (None, Some(word), _) => Some(format!("False ({word} icon)")),
            (.., name) => {
                (1..=MAX_ICON_NAME).contains(&name.len()).then(|| format!("({name} icon)"))
            }
        }
    }
}
