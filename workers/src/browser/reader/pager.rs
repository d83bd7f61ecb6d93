//! Finds the control that leads to a table's further rows.

use guichet_protocol::browser::reader::{State, Trouble, Wanted};
use guichet_text::words::{fold, identifier_words, words};

use super::affordances::Affordance;
use super::page::Page;

const PAGERS: &[&str] = &["pagina", "pager", "paging"];
/// As a whole label, these lead to more rows wherever they stand.
#[rustfmt::skip]
const ONWARDS: &[&str] = &[
    "next", "next page", "go to next page", "load more", "show more", "older", "suivant", "suivante",
    "page suivante", "afficher plus", "weiter", "nachste", "nachste seite", "mehr laden", "siguiente",
    "pagina siguiente", "cargar mas",
];
const ARROWS: &[&str] = &["›", ">", "→", "❯"];

impl Page<'_> {
    pub fn is_in_a_pager(&self, at: usize) -> bool {
        let is_pager = |above: usize| {
            let stated = ["class", "aria-label"].map(|name| self.dom.attribute(above, name));
            stated
                .into_iter()
                .flatten()
                .map(fold)
                .any(|text| PAGERS.iter().any(|it| text.contains(it)))
        };
        self.dom.ancestors(at).take(4).any(is_pager)
    }

    /// The operator's name for it comes first. A pager is followed without one too: a name that has
    /// changed must not leave rows unread.
    pub fn next_control(&self, table: usize, wanted: &Wanted) -> Result<Option<usize>, Trouble> {
        if wanted.next.as_deref() == Some("") {
            return Ok(None);
        }
        let dom = &self.dom;
        let label = |at: usize| self.name(at, true).text;
        let number = |at: usize| {
            self.visible_text(at).trim().parse::<u32>().ok().filter(|_| self.is_in_a_pager(at))
        };
        let is_named =
            |at: usize| wanted.next.as_deref().is_some_and(|name| is_same(&label(at), name));
        let is_onwards = |at: usize| {
            let has_class = |it: usize| {
                dom.classes(it).any(|class| identifier_words(class).contains(&"next".into()))
            };
            let is_an_arrow = || {
                ARROWS.contains(&label(at).trim())
                    || has_class(at)
                    || has_class(dom.nodes[at].parent)
            };
            dom.attribute_is(at, "rel", "next")
                || ONWARDS.contains(&words(&label(at)).join(" ").as_str())
                || (self.is_in_a_pager(at) && is_an_arrow())
        };
        let is_following = |at: usize| number(at) == Some(wanted.page + 1);
        let is_in_a_row = |at: usize| {
            let mut around = dom.ancestors(at).take_while(|above| *above > table);
            around.any(|above| {
                self.roles[above] == "row" && self.parts(above, super::cells::is_cell).len() > 1
            })
        };
        let controls =
            Vec::from_iter(self.indices().filter(|at| self.is_pressed(*at) && !is_in_a_row(*at)));

        // Outwards from the table, since another table may have a pager too.
        for scope in [table].into_iter().chain(dom.ancestors(table)) {
            let near = || controls.iter().copied().filter(|at| dom.subtree(scope).contains(at));
            let signs: [&dyn Fn(usize) -> bool; 3] = [&is_named, &is_onwards, &is_following];
            let found = signs.map(|is_it| {
                near().find(|at| *at > table && is_it(*at)).or_else(|| near().find(|at| is_it(*at)))
            });
            if let Some(control) = found.into_iter().flatten().next() {
                return Ok(Some(control).filter(|control| !self.is_turned_off(*control)));
            }
        }
        let leads_further = |at: &usize| number(*at) > Some(wanted.page) && dom.tag(*at) == "a";
        if controls.iter().any(leads_further) { Err(Trouble::UnknownPager) } else { Ok(None) }
    }

    pub fn control_named(&self, scope: usize, name: &str) -> Option<usize> {
        let is_it = |at: &usize| self.is_pressed(*at) && is_same(&self.name(*at, true).text, name);
        self.dom
            .subtree(scope)
            .find(is_it)
            .filter(|at| !name.is_empty() && !self.is_turned_off(*at))
    }

    fn is_pressed(&self, at: usize) -> bool {
        self.sights[at].is_visible
            && (matches!(self.roles[at], "link" | "button")
                || self.dom.tag(at) == "a"
                || self.affordance(at) == Some(Affordance::Clicks))
    }

    fn is_turned_off(&self, at: usize) -> bool {
        [at, self.dom.nodes[at].parent].into_iter().any(|at| {
            let mut classes = self.dom.classes(at).filter(|class| !class.contains(':'));
            self.is_in_state(at, State::Disabled)
                || classes
                    .any(|class| identifier_words(class).pop().is_some_and(|it| it == "disabled"))
        })
    }
}

/// "Next »" is "Next", and "»" is not "«".
fn is_same(label: &str, name: &str) -> bool {
    label.trim() == name || (!words(name).is_empty() && words(label) == words(name))
}
