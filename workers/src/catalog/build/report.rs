//! What the operator is told. An error stops the pack; after a warning the rest is kept.

use std::cell::RefCell;

use guichet_protocol::catalog::{Built, Remark};
use indexmap::IndexSet;

use crate::catalog::text::clip;
use crate::count;

const MAX_LISTED: usize = 1_000;
const MAX_FIELD_BYTES: usize = 1_000;

/// Sets, because each theme meets the same faults again.
#[derive(Default)]
pub struct Report {
    errors: RefCell<IndexSet<Remark>>,
    warnings: RefCell<IndexSet<Remark>>,
}

impl Report {
    pub fn error(&self, file: &str, place: &str, message: impl AsRef<str>) {
        self.errors.borrow_mut().insert(remark(file, place, message.as_ref()));
    }

    pub fn warn(&self, file: &str, place: &str, message: impl AsRef<str>) {
        self.warnings.borrow_mut().insert(remark(file, place, message.as_ref()));
    }

    /// For a message: `` `a`, `b` and 12 more ``.
    pub fn some_of<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
        let names: Vec<_> = names.into_iter().collect();
        match names[..] {
            [] => String::new(),
            [only] => format!("`{only}`"),
            [first, second] => format!("`{first}` and `{second}`"),
            [first, second, ..] => format!("`{first}`, `{second}` and {} more", names.len() - 2),
        }
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.borrow().is_empty()
    }

    pub fn finish(self) -> Built {
        let mut unlisted = 0;
        let [errors, warnings] = [self.errors, self.warnings].map(|remarks| {
            let remarks = remarks.into_inner();
            unlisted += remarks.len().saturating_sub(MAX_LISTED);
            remarks.into_iter().take(MAX_LISTED).collect()
        });
        Built { errors, warnings, unlisted: count(unlisted), ..Built::default() }
    }
}

fn remark(file: &str, place: &str, message: &str) -> Remark {
    let [file, place, message] = [file, place, message].map(|text| clip(text, MAX_FIELD_BYTES));
    Remark { file, place, message }
}
