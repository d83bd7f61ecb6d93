//! `guichet evidence`: the facts that the tool gives, for a person.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use guichet_core::{JobError, Permit, remedy, schema};
use guichet_evidence::{Entry, Examiner, ItemError, Reason, Role, Source, Subject};
use guichet_protocol::evidence::{FormatError, Kind, MAX_LISTED};
use guichet_protocol::{Cause, Guard, Refusal};
use guichet_sandbox::paths;
use serde_json::{Value, json};

use super::Status;
use super::findings::row;
use super::terminal::{self, counted, shown};

#[derive(clap::Args)]
pub struct Arguments {
    /// Texts, tables (CSV, TSV, XLSX), PDFs and images (PNG, JPEG)
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Read every file as this type, whatever its name ends with
    #[arg(long = "type", value_name = "TYPE", value_parser = ["text", "table", "pdf", "image"])]
    type_name: Option<String>,

    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status, String> {
    let mut status = Status::Yes;
    crate::as_operator(async |gate, permit| {
        let examiner = Rc::new(Examiner::new(&gate));
        let jobs = arguments.files.iter().cloned().map(|path| {
            let (examiner, kinds) =
                (Rc::clone(&examiner), kinds_to_try(&path, arguments.type_name.as_deref()));
            async move { (examine(&examiner, permit, &path, kinds).await, path) }
        });
        terminal::in_parallel(jobs, |(result, path)| {
            status = status.max(print(&path, result, arguments.json))
        })
        .await;
    })?;
    Ok(status)
}

fn kinds_to_try(path: &Path, type_name: Option<&str>) -> &'static [Kind] {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match type_name.unwrap_or(&extension) {
        "text" | "txt" | "md" | "log" => &[Kind::Text],
        "table" | "csv" | "tsv" | "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => &[Kind::Table(None)],
        "pdf" => &[Kind::Pdf],
        "image" | "png" | "jpg" | "jpeg" => &[Kind::Image],
        _ => &[Kind::Pdf, Kind::Image, Kind::Text, Kind::Table(None)],
    }
}

async fn examine(
    examiner: &Examiner,
    permit: Permit,
    path: &Path,
    kinds: &[Kind],
) -> Result<Value, Reason> {
    let (folder, name) = paths::locate(path, Guard::Ordinary)
        .map_err(|error| Reason::Job(JobError::Refused(error.cause().into())))?;
    let folder = Rc::new(folder);
    for kind in kinds {
        let subject = Subject::File {
            folder: Rc::clone(&folder),
            name: name.clone(),
            guard: Guard::Ordinary,
            wants_pictures: false,
        };
        let examination = examiner.examine(*kind, subject).await?;
        match permit.reveal(examination).expect("this is the operator's permit") {
            Err(Reason::Format(FormatError::NotDeclaredType)) => {}
            examined => {
                let id = path.to_string_lossy().into_owned();
                let source = Source {
                    reference: id.clone(),
                    id,
                    type_name: kind.policy().code(),
                    role: Role::Other,
                };
                let mut entry = Entry::new(source, examined?);
                if entry.reference_count() > MAX_LISTED {
                    entry.abridge();
                }
                return Ok(schema::to_json(&entry.normalized()));
            }
        }
    }
    Err(Reason::Format(FormatError::NotDeclaredType))
}

fn print(path: &Path, result: Result<Value, Reason>, as_json: bool) -> Status {
    let mut line = json!({ "file": path.to_string_lossy(), "ok": result.is_ok() });
    let (details, status) = match result {
        Ok(entry) => (entry, Status::Yes),
        Err(reason @ Reason::Job(JobError::Refused(Refusal { cause, .. })))
            if cause != Cause::TooLarge =>
        {
            let (problem, remedy) = remedy::path(cause, false);
            let advice =
                remedy::sandbox(cause).map_or(format!("{problem}; {remedy}"), str::to_owned);
            let mut error = schema::to_json(&ItemError::from(reason).report(None));
            error["advice"] = advice.into();
            (error, Status::DriverError)
        }
        Err(reason) => (schema::to_json(&ItemError::from(reason).report(None)), Status::No),
    };
    let words = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    if as_json {
        guichet_core::merge(&mut line, details);
        say!("{line}");
    } else if status == Status::DriverError {
        terminal::complain(&format!("{}: {}", shown(path), words(&details["advice"])));
    } else if status == Status::No {
        say!("{}: REFUSED ({})", shown(path), words(&details["reason"]));
        row("why", &words(&details["advice"]));
    } else {
        say!("{}: {}", shown(path), summary(&details));
        row("sha256", &words(&details["contentHash"]));
        for remark in details["readAs"]["remarks"].as_array().into_iter().flatten() {
            row("note", &words(remark).replace('_', " "));
        }
        details["warnings"]
            .as_array()
            .into_iter()
            .flatten()
            .for_each(|warning| row("warning", &words(&warning["message"])));
    }
    status
}

fn summary(entry: &Value) -> String {
    let (counts, read_as, first) = (&entry["counts"], &entry["readAs"], &entry["references"][0]);
    let count = |value: &Value, noun| value.as_u64().map(|count| counted(count, noun));
    let word = |value: &Value| value.as_str().map(str::to_owned);
    let parts = [
        word(&entry["source"]["type"]),
        word(&read_as["dialect"]).or(word(&first["mimeType"])),
        word(&read_as["encoding"]).filter(|_| read_as["dialect"] != "xlsx"),
        count(&read_as["sheets"], "sheet").filter(|_| read_as["dialect"] == "xlsx"),
        count(&counts["lines"], "line"),
        count(&counts["rows"], "row"),
        count(&counts["columns"], "column"),
        count(&counts["cells"], "cell"),
        count(&counts["pages"], "page"),
        counts.get("pagesWithoutText").map(|pages| format!("{pages} without text")),
        counts.get("width").map(|width| format!("{width} x {} pixels", counts["height"])),
        first.get("exifOrientation").map(|orientation| format!("EXIF orientation {orientation}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
