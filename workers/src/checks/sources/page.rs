//! Sources that are pages. Their views overlap, as a pane is scrolled or a list grows.

use guichet_protocol::checks::{Format, Source};

use super::header::Search;
use crate::checks::Problem;
use crate::checks::excerpt::Rows;
use crate::checks::table::Table;
use crate::checks::values::Cell;

pub fn load(
    address: &str,
    bytes: &[u8],
    source: &Source,
    table: &mut Table,
) -> Result<(), Problem> {
    let pages = merged(Rows::parse(bytes)?).map_err(|problem| table.at(0, &problem))?;
    let read: usize = pages.iter().map(|page| page.rows.len()).sum();
    if let Some(stated) =
        pages.iter().filter_map(|page| page.stated_rows).max().filter(|it| *it > read)
    {
        let problem =
            format!("the page says that it has {stated} rows, and only {read} could be read");
        return Err(table.at(0, &problem));
    }
    for page in &pages {
        table.begin(&format!("{address}, page {}", page.page), None);
        match source.format {
            Some(Format::Document) => load_text(address, page, table)?,
            _ => load_rows(page, table)?,
        }
    }
    Ok(())
}

/// One entry for each page, in which no row of the page comes twice.
fn merged(views: Vec<Rows>) -> Result<Vec<Rows>, Problem> {
    let mut pages: Vec<Rows> = Vec::new();
    for view in views {
        match pages.last_mut().filter(|last| last.page == view.page) {
            Some(last) if last.columns != view.columns => {
                return Err("its columns changed as it was scrolled".into());
            }
            Some(last) => {
                let known = overlap(&last.rows, &view.rows).ok_or(
                    "its rows changed as it was scrolled, so some may be unread; try an address \
                     that sorts them by something that stays the same",
                )?;
                last.rows.extend(view.rows.into_iter().skip(known));
            }
            None => pages.push(view),
        }
    }
    // "Load more" keeps the earlier rows.
    for at in (1..pages.len()).rev() {
        let earlier = &pages[at - 1].rows;
        let kept = if pages[at].rows.starts_with(earlier) { earlier.len() } else { 0 };
        pages[at].rows.drain(..kept);
    }
    Ok(pages)
}

/// How many of the first rows of `later` are known. `None` if none is, since rows may lie between.
fn overlap<T: PartialEq>(known: &[T], later: &[T]) -> Option<usize> {
    let from = |start: usize| {
        let shared = later.len().min(known.len() - start);
        (known[start..start + shared] == later[..shared]).then_some(shared)
    };
    if known.is_empty() { Some(0) } else { (0..known.len()).find_map(from) }
}

fn load_rows(page: &Rows, table: &mut Table) -> Result<(), Problem> {
    let mut search = Search::new(table.columns);
    let names = Vec::from_iter(page.columns.iter().map(|name| Cell::from(name.as_str())));
    let header = search.try_row(0, &names).map_err(|problem| table.at(0, &problem))?;
    let header = header.ok_or_else(|| table.at(0, &search.why_none()))?;
    for (number, cells) in (1..).zip(&page.rows) {
        if cells.len() < header.width || cells.len() != page.rows[0].len() {
            let (width, length) = (page.columns.len(), cells.len());
            let problem = format!("the header has {width} cells, and it has {length}");
            return Err(table.at(number, &problem));
        }
        let cell_at =
            |position: usize| cells.get(position).map_or(Cell::Empty, |it| it.as_str().into());
        header.refuse_repeat(cell_at).map_err(|_| table.at(number, "it repeats the header"))?;
        table.push(number, header.positions().map(cell_at))?;
    }
    Ok(())
}

fn load_text(address: &str, page: &Rows, table: &mut Table) -> Result<(), Problem> {
    for (line, text) in (1_u32..).zip(page.rows.iter().flatten()) {
        let cells = [
            ("file", address.into()),
            ("page", Cell::Integer(page.page.into())),
            ("line", Cell::Integer(line.into())),
            ("text", text.as_str().into()),
        ];
        table.push_named(line, &cells)?;
    }
    Ok(())
}

#[test]
fn views_that_overlap_give_each_row_once_and_a_gap_is_refused() {
    let mut random = fastrand::Rng::with_seed(16);
    for _ in 0..500 {
        let all = Vec::from_iter(0..random.usize(2..60));
        let (mut known, mut start) = (Vec::new(), 0);
        while known.len() < all.len() {
            let view = &all[start..all.len().min(start + random.usize(2..12))];
            known.extend(view.iter().skip(overlap(&known, view).unwrap()));
            start = random.usize(start..known.len());
        }
        assert_eq!(known, all);
    }
    assert_eq!(overlap(&[1, 2], &[3, 4]), None);
    assert_eq!(overlap(&[1, 2, 3], &[2, 4]), None);
}
