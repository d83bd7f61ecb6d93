//! Code editors, such as Monaco, CodeMirror 5 and Ace. They draw their lines themselves, in any
//! order and hidden from screen readers, and take keys in a field that cannot be seen.

use std::collections::HashMap;

use super::dom::Dom;
use super::page::Page;
use super::roles;

const CLASSES: &[&str] = &["monaco-editor", "CodeMirror", "ace_editor"];
/// The parts that hold line numbers, or text that is there only to be measured.
const MARGINS: &[&str] = &["margin", "gutter", "linenumber", "line-numbers", "measure"];

pub fn is_editor(dom: &Dom, at: usize) -> bool {
    dom.attribute_is(at, "role", "code") || dom.classes(at).any(|class| CLASSES.contains(&class))
}

impl Page<'_> {
    pub fn find_editors(&self) -> HashMap<usize, usize> {
        let dom = &self.dom;
        let takes_keys = |at: &usize| {
            self.roles[*at] == "textbox"
                && dom.tag(*at) != "input"
                && dom.nodes[*at].bounds.is_some()
                && !dom.attribute_is(*at, "aria-hidden", "true")
                && !roles::is_editable_zone(dom, *at)
        };
        let mut by_editor = HashMap::new();
        for field in self.indices().filter(takes_keys) {
            let editor = dom.ancestors(field).find(|above| is_editor(dom, *above));
            if let Some(editor) = editor.filter(|editor| self.sights[*editor].is_visible) {
                by_editor.entry(editor).or_insert(field);
            }
        }
        by_editor.into_iter().map(|(editor, field)| (field, editor)).collect()
    }

    /// The field of the editor that `at` is.
    pub fn field_of_editor(&self, at: usize) -> Option<usize> {
        self.editors.iter().find(|(_, editor)| **editor == at).map(|(field, _)| *field)
    }

    /// The lines that it has drawn, from the top, each with its first node.
    pub fn lines_of_editor(&self, editor: usize) -> Vec<(usize, String)> {
        let dom = &self.dom;
        let is_margin = |at: usize| {
            dom.classes(at).any(|class| MARGINS.iter().any(|part| class.contains(part)))
        };
        let mut pieces: Vec<_> = dom
            .subtree(editor)
            .filter(|at| dom.tag(*at) == "#text" && self.sights[*at].is_visible)
            .filter(|at| !dom.ancestors(*at).take_while(|above| *above > editor).any(is_margin))
            .filter_map(|at| Some((at, dom.nodes[at].bounds?)))
            .collect();
        pieces.sort_by(|(_, upper), (_, lower)| upper.top.total_cmp(&lower.top));
        let lines =
            pieces.chunk_by_mut(|(_, one), (_, next)| next.top - one.top < one.height() / 2.0);
        let joined = |line: &mut [(usize, _)]| {
            line.sort_by_key(|(at, _)| *at);
            (line[0].0, line.iter().map(|(at, _)| &*dom.nodes[*at].text).collect())
        };
        lines.map(joined).collect()
    }
}
