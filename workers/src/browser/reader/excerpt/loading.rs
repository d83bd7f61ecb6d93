//! The signs that a page has yet to show some of its rows.

use guichet_protocol::browser::Style;
use guichet_text::words::{identifier_words, words};

use crate::browser::reader::page::Page;
use crate::browser::reader::table::Grid;

const LOADING_CLASSES: &[&str] = &["loading", "spinner", "spinning", "skeleton"];
const LOADING_WORDS: &[&str] = &["loading", "chargement", "laden", "geladen", "cargando"];
const MAX_LOADING_WORDS: usize = 4;

impl Page<'_> {
    pub(super) fn shows_loading(&self, scope: usize) -> bool {
        let dom = &self.dom;
        let is_busy = |at: usize| dom.attribute_is(at, "aria-busy", "true");
        let is_a_sign = |at: usize| {
            let has_no_end = self.roles[at] == "progressbar"
                && !dom.has(at, "aria-valuenow")
                && !dom.has(at, "value");
            let mut classes = dom.classes(at).filter_map(|class| identifier_words(class).pop());
            let text = dom.nodes[at].text.trim();
            let said = if text.len() < 40 { words(text) } else { Vec::new() };
            let is_loading = |word: &String| LOADING_WORDS.contains(&word.as_str());
            // "Loading dock" may be a place, and a wrapper keeps its class once it is filled.
            let says_so = said.iter().any(is_loading)
                && (said.len() == 1
                    || (said.len() <= MAX_LOADING_WORDS && text.ends_with(['.', '…'])));
            let is_named_so = classes.any(|word| LOADING_CLASSES.contains(&word.as_str()))
                && self.visible_text(at).trim().is_empty();
            is_busy(at) || has_no_end || says_so || is_named_so
        };
        dom.ancestors(scope).any(is_busy)
            || dom.subtree(scope).any(|at| self.sights[at].is_visible && is_a_sign(at))
    }

    /// A long list keeps room for all its rows, and draws only those near its view.
    pub(super) fn has_undrawn_rows_in_view(&self, grid: &Grid) -> bool {
        let dom = &self.dom;
        let filled = grid.rows.iter().filter(|row| !self.all_text(**row).trim().is_empty());
        let boxes = filled.filter_map(|row| Some((*row, dom.nodes[*row].bounds?)));
        let Some((row, last)) = boxes.max_by(|one, other| one.1.bottom.total_cmp(&other.1.bottom))
        else {
            return false;
        };
        let clips = |above: &usize| !["", "visible"].contains(&dom.style(*above, Style::Overflow));
        let margin = 2.0 * last.height();
        dom.ancestors(row).filter(clips).any(|pane| {
            let Some(view) = dom.nodes[pane].bounds else { return false };
            let inside =
                || dom.subtree(pane).skip(1).filter_map(|at| Some((at, dom.nodes[at].bounds?)));
            let scrolls = inside().any(|(_, it)| it.height() > view.height() + margin);
            let has_text_below = inside()
                .any(|(at, it)| it.top >= last.bottom && !dom.nodes[at].text.trim().is_empty());
            scrolls && !has_text_below && last.bottom + margin + 100.0 * self.density < view.bottom
        })
    }
}
