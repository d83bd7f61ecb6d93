//! Finds the control that leads to a table's further rows, and what the page says of their number.

use guichet_protocol::browser::reader::{State, Trouble, Wanted};
use guichet_text::words::{fold, identifier_words, words};

use super::affordances::Affordance;
use super::cells::is_cell;
use super::page::Page;

const PAGERS: &[&str] = &["pagina", "pager", "paging"];
#[rustfmt::skip]
const NEXT_LABELS: &[&str] = &[
    "next", "next page", "go to next page", "suivant", "suivante", "page suivante", "weiter",
    "nachste", "nachste seite", "siguiente", "pagina siguiente",
];
/// A short label with one of these may lead to more rows, as "Show 20 more" and "Next 50" do.
#[rustfmt::skip]
const MORE_WORDS: &[&str] = &[
    "next", "more", "older", "suivants", "plus", "mehr", "weitere", "mas", "siguientes",
];
/// With one of these it leads elsewhere, or passes over pages.
#[rustfmt::skip]
const OTHER_WORDS: &[&str] = &[
    "jump", "last", "double", "pages", "learn", "read", "savoir", "erfahren", "info", "information",
    "actions", "options", "filters", "icon",
];
const MAX_LABEL_WORDS: usize = 4;
const ARROWS: &[&str] = &["›", ">", "→", "❯", "(chevron right icon)", "(angle right icon)"];
const CURRENT_CLASSES: &[&str] = &["active", "current", "selected", "this"];
const OF_WORDS: &[&str] = &["of", "sur", "von", "de"];
/// In CSS pixels. A control that is further from its table is not taken to be the table's.
const MAX_DISTANCE: f64 = 200.0;
const MAX_LEVELS: usize = 8;

/// What stands in the way, and the control that leads to the first page if that would help.
pub type Obstacle = (Trouble, Option<usize>);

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
    pub fn next_control(&self, table: usize, wanted: &Wanted) -> Result<Option<usize>, Obstacle> {
        if wanted.next.as_deref() == Some("") {
            return Ok(None);
        }
        let is_in_a_row = |at: usize| {
            let mut rows = self.dom.ancestors(at).filter(|above| self.roles[*above] == "row");
            rows.any(|row| self.parts(row, is_cell).len() > 1)
        };
        let controls =
            Vec::from_iter(self.indices().filter(|at| self.is_pressed(*at) && !is_in_a_row(*at)));
        let nearest = |signs: &[&dyn Fn(usize) -> bool]| self.nearest(table, &controls, signs);

        // A table may open where it was last left.
        if self.current_page(table).is_some_and(|current| current != wanted.page) {
            let first = nearest(&[&|at| wanted.page == 1 && self.page_number(at) == Some(1)]);
            return Err((Trouble::WrongPage, first));
        }

        let label = |at: usize| self.name(at, true).text;
        let says_next = |at: usize| NEXT_LABELS.contains(&words(&label(at)).join(" ").as_str());
        let is_the_tables = |at: usize| self.is_in_a_pager(at) || self.adjoins(table, at);
        let found = nearest(&[
            &|at| wanted.next.as_deref().is_some_and(|name| is_same(&label(at), name)),
            &|at| self.dom.attribute_is(at, "rel", "next") || (says_next(at) && is_the_tables(at)),
            &|at| self.page_number(at) == Some(wanted.page + 1),
            &|at| is_the_tables(at) && self.hints_at_more(at, at > table),
        ]);
        let may_lead_further = |at: usize| {
            let is_a_later_page =
                self.page_number(at) > Some(wanted.page) && self.dom.tag(at) == "a";
            is_a_later_page || (wanted.next.is_none() && says_next(at) && !self.is_turned_off(at))
        };
        match found {
            Some(control) => Ok(Some(control).filter(|control| !self.is_turned_off(*control))),
            None if nearest(&[&may_lead_further]).is_some() => Err((Trouble::UnknownPager, None)),
            None => Ok(None),
        }
    }

    /// Outwards from the table, since another table may have a pager too. Earlier signs are surer.
    fn nearest(
        &self,
        table: usize,
        nodes: &[usize],
        signs: &[&dyn Fn(usize) -> bool],
    ) -> Option<usize> {
        let signed =
            nodes.iter().filter_map(|at| Some((*at, signs.iter().position(|is_it| is_it(*at))?)));
        let levels = |at: usize| {
            [table]
                .into_iter()
                .chain(self.dom.ancestors(table))
                .position(|it| self.dom.subtree(it).contains(&at))
        };
        signed.min_by_key(|(at, sign)| (levels(*at), *sign, *at < table)).map(|(at, _)| at)
    }

    /// The number that the table's pager marks.
    pub fn current_page(&self, table: usize) -> Option<u32> {
        let marked = Vec::from_iter(self.indices().filter(|at| self.is_current(*at)));
        self.page_number(self.nearest(table, &marked, &[&|at| self.page_number(at).is_some()])?)
    }

    fn page_number(&self, at: usize) -> Option<u32> {
        self.is_in_a_pager(at).then(|| self.visible_text(at).trim().parse().ok())?
    }

    fn is_current(&self, at: usize) -> bool {
        let is_named_so = |class: &str| {
            let words = identifier_words(class);
            let is_about_pages = words.len() == 1
                || !words.iter().any(|word| ["select", "size"].contains(&word.as_str()));
            !class.contains(':')
                && is_about_pages
                && words.iter().any(|word| CURRENT_CLASSES.contains(&word.as_str()))
        };
        self.sights[at].is_visible
            && (self.dom.attribute_is(at, "aria-current", "page")
                || self.dom.classes(at).any(is_named_so))
    }

    /// Whether it lies in the table, or just above or beneath it.
    fn adjoins(&self, table: usize, at: usize) -> bool {
        let dom = &self.dom;
        let around = [table].into_iter().chain(dom.ancestors(table));
        let block = around
            .take_while(|above| !dom.subtree(*above).contains(&at))
            .filter_map(|it| dom.nodes[it].bounds)
            .last();
        let Some((block, control)) = block.zip(dom.nodes[at].bounds) else { return true };
        let near = -2.0 * self.density..MAX_DISTANCE * self.density;
        near.contains(&(control.top - block.bottom)) || near.contains(&(block.top - control.bottom))
    }

    /// Above a table, "More" opens a menu.
    fn hints_at_more(&self, at: usize, is_beneath: bool) -> bool {
        let label = self.name(at, true).text;
        let classes =
            [at, self.dom.nodes[at].parent].into_iter().flat_map(|it| self.dom.classes(it));
        let (said, styled) = (words(&label), Vec::from_iter(classes.flat_map(identifier_words)));
        let has = |words: &[String], list: &[&str]| {
            words.iter().any(|word| list.contains(&word.as_str()))
        };
        let says_more =
            said.len() <= MAX_LABEL_WORDS && has(&said, MORE_WORDS) && !has(&said, OTHER_WORDS);
        let is_styled_so =
            self.is_in_a_pager(at) && has(&styled, &["next"]) && !has(&styled, &["jump", "last"]);
        is_styled_so
            || ((is_beneath || self.is_in_a_pager(at))
                && (says_more || ARROWS.contains(&label.trim())))
    }

    /// The total in a text such as "1–10 of 250" near the table, if its range has `shown` rows.
    pub fn stated_total(&self, table: usize, shown: usize) -> Option<usize> {
        let dom = &self.dom;
        let path =
            [table].into_iter().chain(dom.ancestors(table)).take(MAX_LEVELS).filter(|at| *at > 0);
        let mut beside =
            path.flat_map(|own| dom.children(dom.nodes[own].parent).filter(move |it| *it != own));
        beside.find_map(|at| total_in(&self.visible_text(at), shown))
    }

    pub fn control_named(&self, name: &str) -> Option<usize> {
        let is_it = |at: &usize| self.is_pressed(*at) && is_same(&self.name(*at, true).text, name);
        self.indices().find(is_it).filter(|at| !name.is_empty() && !self.is_turned_off(*at))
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

fn total_in(text: &str, shown: usize) -> Option<usize> {
    let mut words = words(&text.replace([',', '.'], ""));
    words.retain(|word| !["to", "a", "bis"].contains(&word.as_str()));
    words.windows(4).find_map(|it| {
        let [first, last, total] =
            [&it[0], &it[1], &it[3]].map(|number| number.parse::<usize>().ok());
        (OF_WORDS.contains(&it[2].as_str())
            && first?.checked_add(shown)? == last?.checked_add(1)?)
        .then_some(total?)
    })
}

#[test]
fn a_total_counts_only_beside_a_range_of_the_tables_length() {
    for (text, total) in [
        ("Rows per page: 10 11–20 of 1,250", Some(1_250)),
        ("Showing 1 to 10 of 57 entries.", Some(57)),
        ("1 à 10 sur 12", Some(12)),
        ("1–25 of 250", None),
        ("Page 1 of 25", None),
    ] {
        assert_eq!(total_in(text, 10), total, "{text}");
    }
}
