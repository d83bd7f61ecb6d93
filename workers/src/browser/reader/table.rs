//! A table, in HTML or in ARIA's roles, as rows of texts.

use guichet_protocol::browser::reader::{PageLink, Row, State, Table};
use guichet_text::words::{cut, tidy};

use super::cells::is_cell;
use super::outline::MAX_NAME;
use super::page::Page;
use super::{roles, token};
use crate::count;

const MAX_COLUMNS: usize = 100;
const MAX_ROWS: usize = 2_000;
const MAX_CELL: usize = 500;
const MAX_ROW_CHARACTERS: usize = 3_000;
/// What JSON adds around the cells of two full rows.
const PUNCTUATION_BYTES: usize = 1_000;
const MAX_PAGE_LINKS: usize = 16;
const MAX_LINK_NAME: usize = 40;

pub struct Grid {
    pub at: usize,
    pub headers: Vec<usize>,
    pub rows: Vec<usize>,
}

impl Page<'_> {
    /// `number` counts from 1. `max_bytes` is for the header and the rows, as JSON.
    pub fn tabulate(&self, number: Option<u32>, first_row: u32, max_bytes: usize) -> Table {
        let grids = self.grids(|row| self.sights[row].is_visible);
        let frames_left_out = self.closed_frames(|sight| sight.is_visible);
        let none = Table { tables: count(grids.len()), frames_left_out, ..Table::default() };
        let mut numbered = (1..).zip(&grids);
        let chosen = match number {
            Some(number) => numbered.find(|(its, _)| *its == number),
            None => numbered.min_by_key(|(_, grid)| std::cmp::Reverse(grid.rows.len())),
        };
        let Some((number, grid)) = chosen else { return none };

        let text = |cell| self.cell_text(cell);
        // The header and one row always fit, even at four bytes a character.
        let row_characters = max_bytes.saturating_sub(PUNCTUATION_BYTES) / 2 / 4;
        let shortened = |cells| shortened(cells, row_characters.min(MAX_ROW_CHARACTERS));
        let columns = shortened(self.columns(&grid.headers, text));
        let all = Vec::from_iter(self.cells(&grid.rows, text).into_iter().map(shortened));
        let mut room = max_bytes.saturating_sub(json_bytes(&columns));
        let fits = |row: &&Vec<String>| {
            room.checked_sub(json_bytes(row)).map(|left| room = left).is_some()
        };
        let rows = all.iter().skip(first_row as usize).take(MAX_ROWS).take_while(fits);
        let stated =
            self.dom.attribute(grid.at, "aria-rowcount").and_then(|rows| rows.parse::<u32>().ok());
        Table {
            number,
            name: self.secrets.clean(&self.name(grid.at, false).text, MAX_NAME),
            rows: rows.map(|cells| Row { cells: cells.clone() }).collect(),
            total_rows: count(all.len()),
            stated_rows: stated.filter(|stated| *stated > count(all.len() + grid.headers.len())),
            digest: token(&Vec::from_iter(all.iter().flatten().map(String::as_str))),
            pager: self.pager(),
            columns,
            ..none
        }
    }

    /// The header of the column in which a node lies.
    pub fn header_above(&self, at: usize) -> Option<usize> {
        let cell = self.dom.ancestors(at).find(|above| is_cell(self.roles[*above]))?;
        let row = self.dom.ancestors(cell).find(|above| self.roles[*above] == "row")?;
        let table = self.dom.ancestors(row).find(|above| is_table(self.roles[*above]))?;
        let first = self.dom.subtree(table).find(|inner| self.roles[*inner] == "row")?;
        let column = self.parts(row, is_cell).into_iter().position(|other| other == cell)?;
        (first != row && self.is_header(first))
            .then(|| self.parts(first, is_cell).get(column).copied())?
    }

    pub fn grids(&self, has_row: impl Fn(usize) -> bool) -> Vec<Grid> {
        let mut grids: Vec<Grid> = Vec::new();
        for at in self.indices().filter(|at| is_table(self.roles[*at]) && self.is_laid_out(*at)) {
            let mut headers = self.parts(at, |role| role == "row");
            headers.retain(|row| has_row(*row));
            if headers.iter().all(|row| self.dom.has(*row, "aria-rowindex")) {
                headers.sort_by_key(|row| self.index(*row, "aria-rowindex"));
            }
            let rows =
                headers.split_off(headers.iter().take_while(|row| self.is_header(**row)).count());
            // A header that stays in place while the rows scroll is often a table of its own.
            let detached = grids.pop_if(|last| last.rows.is_empty() && headers.is_empty());
            let headers = detached.map_or(headers, |detached| detached.headers);
            if !headers.is_empty() || !rows.is_empty() {
                grids.push(Grid { at, headers, rows });
            }
        }
        grids
    }

    fn is_laid_out(&self, at: usize) -> bool {
        self.dom.nodes[at].bounds.is_some() && !self.sights[at].is_withdrawn
    }

    /// The outermost nodes beneath `at` that have such a role, short of any inner table.
    pub fn parts(&self, at: usize, has_role: fn(&str) -> bool) -> Vec<usize> {
        let (mut parts, mut inner) = (Vec::new(), at + 1);
        while inner < self.dom.nodes[at].end {
            let role = self.roles[inner];
            if has_role(role) && self.is_laid_out(inner) {
                parts.push(inner);
            }
            inner = if has_role(role) || is_table(role) {
                self.dom.nodes[inner].end
            } else {
                inner + 1
            };
        }
        parts
    }

    fn is_header(&self, row: usize) -> bool {
        let is_header_or_blank = |cell: &usize| {
            self.roles[*cell] == "columnheader" || self.visible_text(*cell).trim().is_empty()
        };
        let cells = self.parts(row, is_cell);
        self.dom.tag(self.dom.nodes[row].parent) == "thead"
            || (cells.iter().all(is_header_or_blank)
                && cells.iter().all(|cell| {
                    self.roles[*cell] == "columnheader" || self.dom.subtree(*cell).len() == 1
                })
                && cells.iter().any(|cell| self.roles[*cell] == "columnheader"))
    }

    /// Where a header has several rows, each column is named by all of them.
    pub fn columns(&self, headers: &[usize], text: impl Fn(usize) -> String) -> Vec<String> {
        let rows = self.cells(headers, text);
        let name = |column: usize| {
            let mut parts: Vec<_> =
                rows.iter().filter_map(|row| row.get(column)).cloned().collect();
            parts.dedup();
            tidy(&parts.join(" "))
        };
        (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(name).collect()
    }

    fn index(&self, at: usize, attribute: &str) -> Option<u32> {
        self.dom.attribute(at, attribute)?.trim().parse().ok()
    }

    /// What `read` makes of each cell. One that spans several columns or rows is repeated in each.
    pub fn cells<T: Clone + Default>(
        &self,
        rows: &[usize],
        read: impl Fn(usize) -> T,
    ) -> Vec<Vec<T>> {
        // For each column, a cell above, and how many more rows it spans.
        let mut spanning: Vec<(T, usize)> = vec![Default::default(); MAX_COLUMNS];
        let span = |cell: usize, name| {
            self.dom
                .attribute(cell, name)
                .and_then(|span| span.trim().parse().ok())
                .unwrap_or(1)
                .max(1)
        };
        let read_row = |parts: &[usize]| {
            let mut own = Vec::from_iter(parts.iter().flat_map(|part| self.parts(*part, is_cell)));
            if own.iter().all(|cell| self.dom.has(*cell, "aria-colindex")) {
                own.sort_by_key(|cell| self.index(*cell, "aria-colindex"));
            }
            let mut own = own.into_iter().flat_map(|cell| {
                std::iter::repeat_n((read(cell), span(cell, "rowspan")), span(cell, "colspan"))
            });
            let cells = spanning.iter_mut().map_while(|above| {
                if above.1 == 0 {
                    *above = own.next()?;
                }
                above.1 -= 1;
                Some(above.0.clone())
            });
            cells.collect()
        };
        // A grid with pinned columns draws each row in several parts.
        let is_one_row = |one: &usize, other: &usize| {
            let [index, its_index] = [one, other].map(|row| self.index(*row, "aria-rowindex"));
            index.is_some()
                && index == its_index
                && self.dom.nodes[*one].parent != self.dom.nodes[*other].parent
        };
        rows.chunk_by(is_one_row).map(read_row).collect()
    }

    fn cell_text(&self, cell: usize) -> String {
        let mut text = self.visible_text(cell);
        let controls = self.dom.subtree(cell).filter(|inner| self.shown_by(*inner).is_some());
        for control in controls {
            if matches!(self.roles[control], "checkbox" | "radio" | "switch") {
                // Its label, such as "Select this row", is the same in every row.
                text = self.text(cell, |inner| inner != control && self.sights[inner].is_visible);
                text += if self.is_in_state(control, State::Checked) { " [x]" } else { " [ ]" };
            } else if roles::is_field(&self.dom, control) {
                text += &format!(" {}", self.value(control));
            }
        }
        if text.trim().is_empty() {
            text = self.meaning_of_cell(cell);
        }
        self.secrets.clean(&text, MAX_CELL)
    }

    fn pager(&self) -> Vec<PageLink> {
        let dom = &self.dom;
        let turns_pages = |at: &usize| {
            matches!(self.roles[*at], "link" | "button")
                && self.sights[*at].is_visible
                && !self.is_in_state(*at, State::Disabled)
                && (dom.attribute_is(*at, "rel", "next") || self.is_in_a_pager(*at))
        };
        let link = |at: usize| {
            let name = self.role_and_name(at).name;
            PageLink { identity: self.identity(at, &name, false), name: cut(name, MAX_LINK_NAME) }
        };
        let mut controls: Vec<_> = self.indices().filter(turns_pages).collect();
        // "Next" comes last.
        controls.drain(..controls.len().saturating_sub(MAX_PAGE_LINKS));
        controls.into_iter().map(link).collect()
    }
}

fn is_table(role: &str) -> bool {
    matches!(role, "table" | "grid" | "treegrid")
}

fn shortened(cells: Vec<String>, max_characters: usize) -> Vec<String> {
    let length: usize = cells.iter().map(|cell| cell.chars().count()).sum();
    let most = if length <= max_characters { MAX_CELL } else { max_characters / cells.len() };
    cells.into_iter().map(|cell| cut(cell, most.min(MAX_CELL))).collect()
}

fn json_bytes(cells: &[String]) -> usize {
    2 + cells.iter().map(|cell| super::observe::json_bytes(cell)).sum::<usize>()
}
