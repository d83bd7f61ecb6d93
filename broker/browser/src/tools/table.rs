//! `read_table`.

use std::fmt;

use guichet_protocol::browser::reader::{Purpose, Table, Token};
use guichet_vault::{Code, Profile, Result};
use serde_json::{Value, json};

use crate::call::Call;
use crate::call::capture::Extras;
use crate::request::ReadTable;

/// Where to resume reading a table, provided that it has not changed.
#[derive(Clone, Copy)]
struct Cursor {
    table: u32,
    row: u32,
    digest: Token,
}

impl Cursor {
    fn parse(text: &str) -> Option<Self> {
        let numbers: Vec<u32> =
            text.split('-').map(|part| part.parse().ok()).collect::<Option<_>>()?;
        let [table, row, digest] = numbers.try_into().ok()?;
        Some(Self { table, row, digest })
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}-{}-{}", self.table, self.row, self.digest)
    }
}

impl Call {
    pub async fn read_table(&mut self, request: &ReadTable, profile: &Profile) -> Result<()> {
        let parse =
            |text| Cursor::parse(text).ok_or_else(|| Code::InvalidArguments.adding("cursor."));
        let cursor = request.cursor.as_deref().map(parse).transpose()?;
        let document = self.locate_without_dialog(profile).await?;
        self.tell_earlier_refusal()?;
        self.require_readable(&document, profile).await?;
        let capture = self.capture(&document, Extras::default(), profile).await?;
        let first_row = cursor.map_or(0, |cursor| cursor.row);
        let purpose = Purpose::Tabulate {
            table: cursor.map(|cursor| cursor.table).or(request.table),
            first_row,
            max_bytes: self.envelope.page_room(),
        };
        let table = self.read(capture, purpose).await?.table.ok_or(Code::InternalError)?;

        self.tell_frames_left_out(table.frames_left_out, profile);
        if cursor.is_some_and(|cursor| cursor.digest != table.digest) {
            return Err(Code::SnapshotStale.saying(
                "The table has changed since that cursor was given. Read it again from its start.",
            ));
        } else if table.number == 0 {
            return Err(Code::UnsupportedElement
                .saying("The page shows no such table. A list made of plain boxes is read with observe.")
                .with("tables", table.tables));
        }
        let marks = table.pager.iter().map(|link| link.identity).collect();
        let snapshot_id = self.with_tab(|tab| tab.remember(&document, marks))?;
        self.envelope.set(
            json!({ "tab_id": self.tab_id, "origin": self.site.told, "snapshot_id": snapshot_id }),
        );
        self.report_table(table, first_row);
        Ok(())
    }

    fn report_table(&mut self, table: Table, first_row: u32) {
        let next_row = first_row.saturating_add(table.rows.len().try_into().unwrap_or(u32::MAX));
        let next = Cursor { table: table.number, row: next_row, digest: table.digest };
        self.envelope.set(json!({
            "table": table.number,
            "tables": table.tables,
            "total_rows": table.total_rows,
            "first_row": first_row.saturating_add(1),
            "next_cursor": (next_row < table.total_rows).then(|| next.to_string()),
        }));
        if let Some(stated) = table.stated_rows {
            self.session.notices.add(format!("The page says that this table has {stated} rows, and holds only some. Scroll it for the others."));
        }
        if table.total_rows == 0 {
            self.session.notices.add("The table has a header and no rows. A page may draw its rows as plain boxes, so observe before taking it for empty.");
        }
        if !table.pager.is_empty() {
            self.session
                .notices
                .add("The table may go on over other pages. `pager` has marks to click.");
        }
        let pager = (1..)
            .zip(table.pager)
            .map(|(mark, link): (u32, _)| json!({ "mark": mark, "name": link.name }));
        self.envelope.set_content(json!({
            "name": table.name,
            "columns": table.columns,
            "rows": Value::from_iter(table.rows.into_iter().map(|row| row.cells)),
            "pager": Value::from_iter(pager),
        }));
    }
}
