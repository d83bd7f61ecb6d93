//! What a check reads of a page. Nothing is cut or passed over in silence: a doubt is a [`Trouble`].

use guichet_protocol::browser::Style;
use guichet_protocol::browser::reader::{Control, Excerpt, Known, Shape, State, Trouble, Wanted};
use guichet_text::secrets::Secrets;
use guichet_text::words::{cut, identifier_words, words};

use super::cells::is_cell;
use super::names::ENOUGH_BYTES;
use super::page::Page;
use super::rect::Rect;
use super::table::Grid;
use super::{roles, token};
use crate::checks::excerpt::{Rows, find_columns};

const MAX_CONTENT_BYTES: usize = 5_000_000;
const MAX_DETAIL: usize = 600;
/// A shorter password is also a word of the data, which must stay as it is.
const SHORTEST_SCRUBBED: usize = 8;
/// How many elements above a table may hold the sign that it is loading.
const NEARBY_LEVELS: usize = 4;
const LOADING_CLASSES: &[&str] = &["loading", "spinner", "spinning", "skeleton"];
const LOADING_WORDS: &[&str] = &["loading", "chargement", "laden", "geladen", "cargando"];
const MAX_LOADING_WORDS: usize = 4;

#[derive(Default)]
struct Found {
    tables: Vec<Rows>,
    trouble: Option<Trouble>,
    detail: String,
    next: Option<usize>,
}

/// `after` is the same page a moment later. User names and shown keys stay, since checks ask about them.
pub fn take(page: &mut Page, after: Option<&mut Page>, wanted: &Wanted, known: &Known) -> Excerpt {
    let secrets = known.secrets.iter().filter(|secret| secret.len() >= SHORTEST_SCRUBBED);
    let stored = Known { secrets: secrets.cloned().collect(), ..Known::default() };
    page.secrets = Secrets::from(&stored);
    let Found { mut tables, mut trouble, detail, next } = page.find(wanted);
    if let Some(after) = after {
        after.secrets = Secrets::from(&stored);
        trouble = trouble.or((after.find(wanted).tables != tables).then_some(Trouble::Loading));
    }

    let cells = Vec::from_iter(tables.iter().flat_map(|it| &it.rows).flatten().map(String::as_str));
    let (digest, is_cut) = (token(&cells), cells.iter().any(|cell| cell.len() >= ENOUGH_BYTES));
    tables.iter_mut().for_each(|table| table.page = wanted.page);
    let mut content = String::from_iter(tables.iter().map(Rows::to_line));
    if is_cut || content.len() > MAX_CONTENT_BYTES {
        (content, trouble) = (String::new(), Some(Trouble::TooLarge));
    }
    let control = |at: usize| Control {
        node: page.dom.nodes[at].backend_id,
        frame: page.dom.document_of(at).frame.map(Into::into),
    };
    let (detail, next) = (cut(detail, MAX_DETAIL), next.map(control));
    Excerpt { content, digest, trouble, detail, next, sign_in: page.sign_in_form() }
}

impl Page<'_> {
    fn find(&self, wanted: &Wanted) -> Found {
        let tables = match &wanted.shape {
            Shape::Table(headers) => return self.find_table(headers, wanted),
            Shape::Fields => vec![self.settings()],
            Shape::Text => vec![self.lines_of_text()],
            Shape::All => {
                let grids = self.grids(|row| self.is_drawn(row));
                let headed = grids.iter().filter(|grid| !grid.headers.is_empty());
                headed.map(|grid| self.rows_of(grid)).chain([self.settings()]).collect()
            }
        };
        let has_unread_frame = self.closed_frames(|sight| sight.is_visible) > 0;
        let trouble = match () {
            () if self.shows_loading(0) => Some(Trouble::Loading),
            () if has_unread_frame && matches!(wanted.shape, Shape::Text) => {
                Some(Trouble::UnreadFrame)
            }
            () if tables.iter().all(|table| table.rows.is_empty()) => Some(Trouble::NoRows),
            () => None,
        };
        let next = wanted.next.as_deref().and_then(|name| self.control_named(name));
        Found { tables, trouble, next, ..Found::default() }
    }

    fn find_table(&self, headers: &[String], wanted: &Wanted) -> Found {
        let grids = self.grids(|row| self.is_drawn(row));
        let named = |grid: &Grid| self.columns(&grid.headers, |cell| self.whole_text(cell));
        let count = |grid: &Grid| find_columns(&named(grid), headers).iter().flatten().count();
        let matching = Vec::from_iter(grids.iter().filter(|grid| count(grid) == headers.len()));
        // A copy of the header that stays in view has no rows.
        let filled = Vec::from_iter(matching.iter().copied().filter(|grid| !grid.rows.is_empty()));
        let grid = match (&filled[..], matching.first()) {
            ([only], _) | ([], Some(only)) => *only,
            ([_, _, ..], _) => {
                return Found { trouble: Some(Trouble::SeveralTables), ..Found::default() };
            }
            ([], None) => {
                let nearest =
                    grids.iter().filter(|it| !it.rows.is_empty()).max_by_key(|it| count(it));
                let trouble = match nearest.filter(|grid| count(grid) > 0) {
                    Some(_) => Trouble::MissingColumn,
                    None if self.closed_frames(|sight| sight.is_visible) > 0 => {
                        Trouble::UnreadFrame
                    }
                    None => Trouble::NoTable,
                };
                let listed =
                    nearest.map(named).unwrap_or_default().into_iter().filter(|it| !it.is_empty());
                let detail = Vec::from_iter(listed.map(|name| format!("\"{name}\""))).join(", ");
                return Found { trouble: Some(trouble), detail, ..Found::default() };
            }
        };
        let (mut table, next) = (self.rows_of(grid), self.next_control(grid.at, wanted));
        if wanted.next.as_deref() != Some("") {
            table.stated_rows = table.stated_rows.max(self.stated_total(grid.at, table.rows.len()));
        }
        let declared = Vec::from_iter(find_columns(&table.columns, headers).into_iter().flatten());
        let around = self.dom.ancestors(grid.at).take(NEARBY_LEVELS).last().unwrap_or(0);
        let trouble = match next {
            _ if self.shows_loading(around) || self.has_undrawn_rows_in_view(grid) => {
                Some(Trouble::Loading)
            }
            _ if table.rows.is_empty() => Some(Trouble::NoRows),
            _ if grid.rows.iter().any(|row| self.hides_rows(grid, *row)) => {
                Some(Trouble::Collapsed)
            }
            _ if self.is_misaligned(grid, &declared) => Some(Trouble::Misaligned),
            Err((trouble, _)) => Some(trouble),
            Ok(_) => None,
        };
        Found {
            tables: vec![table],
            trouble,
            next: next.unwrap_or_else(|(_, first)| first),
            ..Found::default()
        }
    }

    /// Whether it is one cell across several columns.
    fn is_a_note(&self, row: usize) -> bool {
        let [only] = self.parts(row, is_cell)[..] else { return false };
        let span = |name| self.dom.attribute(only, name)?.trim().parse::<u32>().ok();
        span("colspan").max(span("aria-colspan")) > Some(1)
    }

    /// The details that an ordinary row folds away are no rows.
    fn hides_rows(&self, grid: &Grid, row: usize) -> bool {
        let is_folded = |at: usize| {
            self.dom.attribute_is(at, "aria-expanded", "false")
                && !self.dom.has(at, "aria-haspopup")
        };
        (self.roles[grid.at] == "treegrid" && is_folded(row))
            || (self.is_a_note(row) && self.dom.subtree(row).any(is_folded))
    }

    /// Whether a cell of these columns stands beneath another header, and not beneath its own.
    fn is_misaligned(&self, grid: &Grid, columns: &[usize]) -> bool {
        let bounds = |cell: usize| self.dom.nodes[cell].bounds;
        let headers = self.cells(&grid.headers, bounds).pop().unwrap_or_default();
        let is_beneath = |cell: Rect, header: Option<&Option<Rect>>| {
            header
                .copied()
                .flatten()
                .is_some_and(|header| header.within(cell).width() > 2.0 * self.density)
        };
        let rows = Vec::from_iter(grid.rows.iter().copied().filter(|row| !self.is_a_note(*row)));
        self.cells(&rows, bounds).iter().any(|cells| {
            let mut declared = columns.iter().filter_map(|at| Some((*at, (*cells.get(*at)?)?)));
            declared.any(|(at, cell)| {
                !is_beneath(cell, headers.get(at))
                    && (cells.len() > headers.len()
                        || headers.iter().any(|other| is_beneath(cell, Some(other))))
            })
        })
    }

    /// Without its totals and its notes.
    fn rows_of(&self, grid: &Grid) -> Rows {
        let dom = &self.dom;
        let columns = self.columns(&grid.headers, |cell| self.whole_text(cell));
        let mut rows = grid.rows.clone();
        rows.retain(|row| dom.tag(dom.nodes[*row].parent) != "tfoot" && !self.is_a_note(*row));
        let others = self.cells(&grid.headers, |_| ()).len() + grid.rows.len() - rows.len();
        // A list that uses its elements again keeps them in no order.
        let top = |row: &usize| dom.nodes[*row].bounds.map_or(0.0, |bounds| bounds.top);
        rows.sort_by(|one, other| top(one).total_cmp(&top(other)));
        let mut rows = self.cells(&rows, |cell| self.whole_text(cell));
        rows.retain(|cells| cells.iter().any(|cell| !cell.is_empty()));
        let stated =
            dom.attribute(grid.at, "aria-rowcount").and_then(|it| it.parse::<usize>().ok());
        let stated_rows = stated.map(|stated| stated.saturating_sub(others));
        Rows { page: 0, columns, rows, stated_rows }
    }

    /// Unlike what the model reads, it includes what a narrow box cuts off.
    pub fn is_written(&self, at: usize, within: usize) -> bool {
        self.sights[at].is_visible
            || (self.is_drawn(at)
                && !self.sights[at].is_withdrawn
                && !self.is_for_screen_readers(at, within))
    }

    /// Of a cell or a value: its text, or else the state or the name of its box or picture.
    pub fn whole_text(&self, at: usize) -> String {
        // A label such as "Name: activate to sort" is no part of the text beside it.
        let mut text = self
            .text(at, |inner| !self.dom.nodes[inner].text.is_empty() && self.is_written(inner, at));
        if text.trim().is_empty() {
            text = self.text(at, |inner| self.is_written(inner, at));
        }
        let controls = Vec::from_iter(self.dom.subtree(at).filter(|it| self.takes_a_value(*it)));
        match controls[..] {
            // Its label is the same in every row.
            [only] if self.is_a_switch(only) && self.is_all_label(&text, only) => {
                text = self.whole_value(only);
            }
            [only] if words(&text) == words(&self.whole_value(only)) && !text.trim().is_empty() => {
            }
            _ => controls.iter().for_each(|it| text += &format!(" {}", self.whole_value(*it))),
        }
        if text.trim().is_empty() {
            text = self.spoken_or_drawn(at);
            if let Some(truth) = self.truth_of_icons(at).filter(|_| text.ends_with(" icon)")) {
                text = truth.to_string();
            }
        }
        self.secrets.clean(&text, usize::MAX)
    }

    fn is_all_label(&self, text: &str, control: usize) -> bool {
        text.trim().is_empty() || words(text) == words(&self.name(control, true).text)
    }

    pub fn is_a_switch(&self, at: usize) -> bool {
        matches!(self.roles[at], "checkbox" | "radio" | "switch")
    }

    pub fn takes_a_value(&self, at: usize) -> bool {
        let is_hidden = roles::input_type(&self.dom, at) == Some("hidden");
        let is_slider = self.roles[at] == "slider";
        (self.is_a_switch(at) || is_slider || (roles::is_field(&self.dom, at) && !is_hidden))
            && (self.shown_by(at).is_some() || (self.is_drawn(at) && !self.sights[at].is_withdrawn))
    }

    pub fn whole_value(&self, at: usize) -> String {
        match () {
            () if self.dom.attribute_is(at, "aria-checked", "mixed") => "mixed".into(),
            () if self.is_a_switch(at) => self.is_in_state(at, State::Checked).to_string(),
            // A styled list keeps its field empty, and shows the choice beside it.
            () if self.roles[at] == "combobox"
                && self.dom.tag(at) == "input"
                && self.dom.nodes[at].value.is_empty() =>
            {
                let is_a_label = |above: &usize| {
                    self.labels_of(at).any(|label| self.dom.subtree(*above).contains(&label))
                };
                let wrappers =
                    self.dom.ancestors(at).take(2).take_while(|above| !is_a_label(above));
                let mut texts =
                    wrappers.map(|above| self.secrets.clean(&self.visible_text(above), usize::MAX));
                texts.find(|text| !text.is_empty()).unwrap_or_default()
            }
            () => self.value_up_to(at, Some(usize::MAX)),
        }
    }

    fn shows_loading(&self, scope: usize) -> bool {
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
    fn has_undrawn_rows_in_view(&self, grid: &Grid) -> bool {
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

    /// A line for each block, and for each row of a table.
    fn lines_of_text(&self) -> Rows {
        let dom = &self.dom;
        let is_a_line = |at: &usize| {
            let display = dom.style(*at, Style::Display);
            !display.is_empty() && !display.starts_with("inline") && !is_cell(self.roles[*at])
        };
        let (mut text, mut line) = (String::new(), 0);
        for at in self.indices() {
            let node = &dom.nodes[at];
            let piece = match () {
                () if node.tag == "br" => "\n".into(),
                () if is_cell(self.roles[at]) => " ".into(),
                () if self.takes_a_value(at) && !self.is_a_switch(at) => {
                    format!(" {} ", self.whole_value(at))
                }
                () if node.text.is_empty() || !self.is_drawn(at) => continue,
                () if dom.ancestors(at).any(|above| roles::is_field(dom, above)) => continue,
                () if dom.ancestors(at).any(|above| dom.tag(above) == "pre") => {
                    node.text.to_string()
                }
                () => node.text.replace('\n', " "),
            };
            let block = dom.ancestors(at).find(is_a_line).unwrap_or(0);
            if std::mem::replace(&mut line, block) != block {
                text.push('\n');
            }
            text += &piece;
        }
        let lines = text.lines().map(|line| self.secrets.clean(line, usize::MAX));
        let rows = lines.filter(|line| !line.is_empty()).map(|line| vec![line]).collect();
        Rows { columns: vec!["text".into()], rows, ..Rows::default() }
    }
}
