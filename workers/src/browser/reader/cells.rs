//! What a table's cell or a button says, when it says it with an icon or only to screen readers.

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
        self.spoken_or_drawn(cell)
    }

    /// What a node tells screen readers, or else its tooltip, or else the name of its icon.
    pub fn spoken_or_drawn(&self, cell: usize) -> String {
        let dom = &self.dom;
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
    pub fn is_for_screen_readers(&self, at: usize, cell: usize) -> bool {
        let dom = &self.dom;
        let is_out_of_the_flow = |above: usize| dom.style(above, Style::Position) == "absolute";
        self.is_drawn(at)
            && !self.sights[at].is_withdrawn
            && dom.ancestors(at).take_while(|above| *above > cell).any(is_out_of_the_flow)
    }

    pub fn is_drawn(&self, at: usize) -> bool {
        !self.sights[at].is_unpainted && self.dom.style(at, Style::Visibility) == "visible"
    }

    /// For a link or a button that has no other name.
    pub fn name_by_icon(&self, at: usize) -> Option<String> {
        let mut drawn = self.dom.subtree(at).skip(1).filter(|inner| self.is_drawn(*inner));
        drawn.find_map(|inner| as_a_name(&self.icon_words(inner)?))
    }

    /// Whether the icons beneath `at` are all ticks, or all crosses.
    pub fn truth_of_icons(&self, at: usize) -> Option<bool> {
        let drawn = self.dom.subtree(at).filter(|inner| self.is_drawn(*inner));
        let words = Vec::from_iter(drawn.filter_map(|inner| self.icon_words(inner)).flatten());
        let says = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
        (says(YES) != says(NO)).then(|| says(YES))
    }

    fn icon_name(&self, at: usize) -> Option<String> {
        let own = self.icon_words(at)?;
        let says = |list: &[&str]| own.iter().find(|word| list.contains(&word.as_str()));
        match (says(YES), says(NO)) {
            (Some(word), None) => Some(format!("True ({word} icon)")),
            (None, Some(word)) => Some(format!("False ({word} icon)")),
            _ => as_a_name(&own),
        }
    }

    /// From a class such as `octicon-check`.
    fn icon_words(&self, at: usize) -> Option<Vec<String>> {
        let is_a_family = |word: &String| ICON_FAMILIES.contains(&word.as_str());
        // `fa-2x` and `overflow-x-auto` are no crosses.
        let classes = self.dom.classes(at).filter(|class| !class.contains(char::is_numeric));
        let telling =
            classes.map(identifier_words).filter(|it| it.len() == 1 || it.iter().any(is_a_family));
        let words = Vec::from_iter(telling.flatten());
        words
            .iter()
            .any(is_a_family)
            .then(|| words.into_iter().filter(|word| !is_a_family(word)).collect())
    }
}

/// It says that it is an icon's.
fn as_a_name(words: &[String]) -> Option<String> {
    let name = words.join(" ");
    (1..=MAX_ICON_NAME).contains(&name.len()).then(|| format!("({name} icon)"))
}
