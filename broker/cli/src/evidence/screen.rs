//! Prints what was found of each file, and the total.

use std::path::Path;

use guichet_core::{JobError, remedy, schema};
use guichet_evidence::examiner::Examined;
use guichet_evidence::{Entry, ItemError, Reason, Role, Source};
use guichet_protocol::Refusal;
use guichet_protocol::evidence::{Kind, MAX_LISTED};
use serde_json::{Value, json};

use super::Found;
use crate::Status;
use crate::findings::{merged, row};
use crate::terminal::{self, counted, shown};

#[derive(Default)]
pub struct Screen {
    as_json: bool,
    counted: usize,
    only_hashed: usize,
    refused: usize,
    unread: usize,
    skipped: usize,
}

impl Screen {
    pub fn new(as_json: bool) -> Self {
        Self { as_json, ..Self::default() }
    }

    pub fn print(&mut self, path: &Path, found: Found) {
        match found {
            Found::Examined(kind, examined) => self.print_entry(path, kind, examined),
            Found::Refused(error) => self.print_error(path, &error),
            Found::Skipped => {
                self.skipped += 1;
                if self.as_json {
                    print_json(path, false, json!({ "reason": "link_or_special" }));
                } else {
                    say!("{}: skipped, as a link or a special file", shown(path));
                }
            }
        }
    }

    fn print_entry(&mut self, path: &Path, kind: Kind, examined: Examined) {
        *if kind == Kind::File { &mut self.only_hashed } else { &mut self.counted } += 1;
        let id = path.to_string_lossy().into_owned();
        let type_name = kind.policy().code();
        let source = Source { reference: id.clone(), id, type_name, role: Role::Other };
        let mut entry = Entry::new(source, examined);
        if entry.reference_count() > MAX_LISTED {
            entry.abridge();
        }
        let entry = schema::to_json(&entry.normalized());
        if self.as_json {
            return print_json(path, true, entry);
        }
        say!("{}: {}", shown(path), summary(&entry));
        row("sha256", words(&entry["contentHash"]));
        for remark in entry["readAs"]["remarks"].as_array().into_iter().flatten() {
            row("note", &words(remark).replace('_', " "));
        }
        for warning in entry["warnings"].as_array().into_iter().flatten() {
            row("warning", words(&warning["message"]));
        }
    }

    fn print_error(&mut self, path: &Path, error: &ItemError) {
        let mut report = schema::to_json(&error.report(None));
        if let Reason::Job(JobError::Refused(Refusal { cause, .. })) = error.reason {
            self.unread += 1;
            let (problem, remedy) = remedy::path(cause, path.is_dir());
            let advice = remedy::sandbox(cause).map_or(format!("{problem}; {remedy}"), Into::into);
            if !self.as_json {
                return terminal::complain(&format!("{}: {advice}", shown(path)));
            }
            report["advice"] = advice.into();
        } else {
            self.refused += 1;
        }
        if self.as_json {
            return print_json(path, false, report);
        }
        say!("{}: REFUSED ({})", shown(path), words(&report["reason"]));
        for (label, field) in [("sha256", "contentHash"), ("format", "format"), ("why", "advice")] {
            report.get(field).inspect(|value| row(label, words(value)));
        }
    }

    pub fn print_total(&self) {
        let parts = [
            (self.counted, "counted"),
            (self.only_hashed, "only hashed"),
            (self.refused, "REFUSED"),
            (self.unread, "NOT READ"),
            (self.skipped, "skipped"),
        ];
        if !self.as_json {
            say!("{}", terminal::total(&parts));
        }
    }

    pub fn status(&self) -> Status {
        if self.unread > 0 { Status::DriverError } else { (self.refused == 0).into() }
    }
}

fn print_json(path: &Path, is_ok: bool, details: Value) {
    say!("{}", merged(json!({ "file": path.to_string_lossy(), "ok": is_ok }), details));
}

fn words(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn summary(entry: &Value) -> String {
    let (counts, read_as, first) = (&entry["counts"], &entry["readAs"], &entry["references"][0]);
    let count = |value: &Value, noun| value.as_u64().map(|count| counted(count, noun));
    let word = |value: &Value| value.as_str().map(str::to_owned);
    let is_workbook = read_as["dialect"] == "xlsx" || read_as["dialect"] == "ods";
    let parts = [
        word(&entry["source"]["type"]),
        word(&read_as["dialect"]).or(word(&first["mimeType"])).or(word(&entry["format"])),
        word(&read_as["encoding"]).filter(|_| !is_workbook),
        count(&read_as["sheets"], "sheet").filter(|_| is_workbook),
        count(&counts["bytes"], "byte"),
        count(&counts["lines"], "line"),
        count(&counts["rows"], "row"),
        count(&counts["columns"], "column"),
        count(&counts["cells"], "cell"),
        count(&counts["paragraphs"], "paragraph"),
        count(&counts["words"], "word"),
        count(&counts["tables"], "table"),
        count(&counts["images"], "image"),
        count(&counts["pages"], "page"),
        counts.get("pagesWithoutText").map(|pages| format!("{pages} without text")),
        counts.get("width").map(|width| format!("{width} x {} pixels", counts["height"])),
        count(&counts["frames"], "frame"),
        first.get("exifOrientation").map(|orientation| format!("EXIF orientation {orientation}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
