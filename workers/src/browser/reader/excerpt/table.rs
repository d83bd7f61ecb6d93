//! The one table that has a check's columns.

use guichet_protocol::browser::reader::{Trouble, Wanted};

use super::Found;
use crate::browser::reader::cells::is_cell;
use crate::browser::reader::page::Page;
use crate::browser::reader::rect::Rect;
use crate::browser::reader::table::Grid;
use crate::checks::excerpt::{Rows, find_columns};

/// How many elements above a table may hold the sign that it is loading.
const NEARBY_LEVELS: usize = 4;

impl Page<'_> {
    pub(super) fn find_table(&self, headers: &[String], wanted: &Wanted) -> Found {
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
            // On a first page, a pager may be drawn before the number of pages is known.
            is_last_page: next == Ok(None)
                && wanted.page > 1
                && self.current_page(grid.at).is_some(),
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
    pub(super) fn rows_of(&self, grid: &Grid) -> Rows {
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
}
