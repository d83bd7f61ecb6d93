//! `list_checks`: the checks, and then the open tables column by column, as far as they fit.

use guichet_protocol::checks::Column;
use serde::Serialize;

use crate::ChecksFile;
use crate::tools::{ListedCheck, ListedColumn, ListedSource, Listing};

/// Of a result's keys, its numbers and its fixed sentence.
const FRAME_BYTES: usize = 500;

/// The bytes left in a result. The first item always fits, so that every page makes progress.
pub struct Room {
    left: usize,
    is_empty: bool,
}

impl Room {
    pub fn new(max_result_bytes: Option<usize>) -> Self {
        Self { left: max_result_bytes.unwrap_or(usize::MAX) - FRAME_BYTES, is_empty: true }
    }

    pub fn takes(&mut self, item: &impl Serialize) -> bool {
        let left = self.left.checked_sub(guichet_core::schema::to_json(item).to_string().len() + 1);
        self.left = left.unwrap_or(0);
        std::mem::take(&mut self.is_empty) || left.is_some()
    }
}

pub fn page(file: &ChecksFile, offset: usize, mut room: Room) -> Listing {
    room.left = room.left.saturating_sub(file.title.len() * 2);
    let listed = file.checks.iter().skip(offset).map(|check| ListedCheck {
        id: check.id.clone(),
        title: check.title.clone(),
        controls: check.controls.clone(),
        bits: check.bits(),
        count_up_to: check.query.count_up_to,
    });
    let checks: Vec<_> = listed.take_while(|check| room.takes(check)).collect();

    let open = file.ask.iter().flat_map(|ask| ask.sources.iter().zip(&ask.descriptions));
    let columns = open.flat_map(|(source, description)| {
        source.columns.iter().map(|it| ListedSource {
            name: source.name.clone(),
            description: description.clone().unwrap_or_default(),
            columns: vec![column(it)],
        })
    });
    let total = file.checks.len() + columns.clone().count();
    let (mut sources, mut next) = (Vec::<ListedSource>::new(), offset + checks.len());
    for single in columns.skip(offset.saturating_sub(file.checks.len())) {
        match sources.last_mut().filter(|last| last.name == single.name) {
            Some(last) if room.takes(&single.columns) => last.columns.extend(single.columns),
            None if room.takes(&single) => sources.push(single),
            _ => break,
        }
        next += 1;
    }
    Listing {
        title: file.title.clone(),
        checks,
        sources: file.ask.is_some().then_some(sources),
        bits_left: None,
        next_offset: (next < total).then_some(next),
    }
}

fn column(column: &Column) -> ListedColumn {
    ListedColumn {
        name: column.name.clone(),
        kind: column.kind,
        optional: column.optional.then_some(true),
        exact: column.exact.then_some(true),
        values: column.values.clone(),
    }
}
