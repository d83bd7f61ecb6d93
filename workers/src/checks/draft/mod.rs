//! Drafts a checks file for a folder. It prints names of files, sheets and columns, and no value
//! but those of a short closed list.

mod columns;
mod known;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::ControlFlow::{Break, Continue};

use cap_std::fs::Dir;
use guichet_protocol::checks::{Format, Source};
use guichet_text::words::{cut, inert};
use serde_json::Value;

use super::excerpt::{Rows, SETTINGS};
use super::gather::{self, Content, Found};
use super::sources;
use super::values::Cell;
use super::{Problem, text};
use crate::export::Unpacked;
use crate::input::Input;
use crate::readers::delimited::{self, DELIMITERS, declared_delimiter, guess_delimiter};
use columns::{Sample, identifier};

const MAX_SOURCES: usize = 150;
const MAX_FILE_BYTES: usize = 256 << 20;
const MAX_TOTAL_BYTES: usize = 2 << 30;
const MAX_DRAFT_BYTES: usize = 900_000;
/// Types are judged on so many rows.
const SAMPLE_ROWS: usize = 200_000;
const MAX_LISTED_LABELS: usize = 200;

/// Reads each file that has a known extension. The worker is not yet sealed.
pub fn gather(folders: &[Dir]) -> Vec<Result<Found, Problem>> {
    let paths = match gather::matching(folders, "**") {
        Ok(paths) => paths,
        Err(problem) => return vec![Err(problem)],
    };
    let (mut room, mut files) = (MAX_TOTAL_BYTES, Vec::new());
    for path in paths
        .iter()
        .filter(|path| !path.iter().any(|step| step.as_encoded_bytes().starts_with(b".")))
    {
        let name = path.to_string_lossy().into_owned();
        files.push(match Format::of_name(&name) {
            // A document's columns are fixed, so its name is enough.
            Some(Format::Document) => Ok(Found { name, content: Content::Bytes(Vec::new()) }),
            None if !name.to_ascii_lowercase().ends_with(".zip") => continue,
            _ => gather::read(folders, path, room.min(MAX_FILE_BYTES)),
        });
        if let Some(Ok(Found { content: Content::Bytes(bytes), .. })) = files.last() {
            room -= bytes.len();
        }
    }
    files
}

pub fn write(files: Vec<Result<Found, Problem>>) -> String {
    let mut draft = Draft::default();
    draft.names.extend(["documents".into(), "files".into()]);
    for file in files {
        if draft.names.len() > MAX_SOURCES
            || draft.sources.len() + draft.checks.len() > MAX_DRAFT_BYTES
        {
            draft.sources +=
                "\n# There are more files, which are not drafted. Join alike ones with a glob.\n";
            break;
        }
        if let Err(problem) = file.and_then(|file| draft.add(file)) {
            let _ = write!(draft.sources, "\n# Left out: {}\n", inert(&problem));
        }
    }
    if !draft.document_extensions.is_empty() {
        let extensions =
            Vec::from_iter(draft.document_extensions.iter().map(String::as_str)).join(",");
        draft.add_known(known::DOCUMENTS, "documents", &format!("**/*.{{{extensions}}}"), "");
    }
    draft.add_known(known::FILES, "files", "**", "");
    draft.sources + &draft.checks
}

/// `found` holds the excerpts of one page: its tables, and then its settings.
pub fn write_page(found: Result<Vec<Found>, Problem>) -> String {
    let mut draft = Draft::default();
    let added = found.and_then(|files| files.into_iter().try_for_each(|file| draft.add_page(file)));
    if let Err(problem) = added {
        let _ = write!(draft.sources, "\n# Left out: {}\n", inert(&problem));
    }
    draft.sources + &draft.checks
}

#[derive(Default)]
struct Draft {
    sources: String,
    checks: String,
    names: BTreeSet<String>,
    document_extensions: BTreeSet<String>,
}

/// As a TOML string that cannot steer a terminal.
fn string(text: &str) -> String {
    let escaped = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if inert(&c.to_string()).len() > c.len_utf8() => format!("\\U{:08X}", u32::from(c)),
        _ => c.into(),
    };
    format!("\"{}\"", String::from_iter(text.chars().map(escaped)))
}

impl Draft {
    fn add(&mut self, Found { name: file, content }: Found) -> Result<(), Problem> {
        let Content::Bytes(bytes) = content else { return Ok(()) };
        let input =
            Input { oversized: bytes.len() > guichet_protocol::export::MAX_FILE_BYTES, bytes };
        let drafted = match Format::of_name(&file) {
            Some(Format::Document) => {
                self.document_extensions
                    .extend(file.rsplit('.').next().map(str::to_ascii_lowercase));
                Ok(())
            }
            Some(Format::Json) | None if Unpacked::new(&input).verify().delivery.is_some() => {
                let name = self.name_for(&file, None);
                self.add_known(known::DELIVERY, &name, &file, "");
                Ok(())
            }
            Some(Format::Csv) => self.add_delimited(&file, &input.bytes),
            Some(Format::Xlsx | Format::Ods) => self.add_workbook(&file, &input.bytes),
            Some(format @ (Format::Json | Format::Jsonl)) => {
                self.add_json(&file, &input.bytes, format)
            }
            Some(Format::Files | Format::Delivery | Format::Fields) | None => {
                Err("it is an archive, and no valid export".into())
            }
        };
        drafted.map_err(|problem| format!("{file}: {problem}"))
    }

    fn add_page(&mut self, Found { name: address, content }: Found) -> Result<(), Problem> {
        let Content::Bytes(bytes) = content else { return Ok(()) };
        let path = address.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
        let mut drafted = Vec::new();
        for Rows { columns, rows, .. } in Rows::parse(&bytes)? {
            // A later view of a pane repeats its tables.
            if rows.is_empty() || drafted.contains(&columns) || self.sources.len() > MAX_DRAFT_BYTES
            {
                continue;
            } else if columns == SETTINGS {
                let name = self.name_for(path, Some("settings"));
                let labels = rows.iter().filter_map(|row| row.get(1)).take(MAX_LISTED_LABELS);
                let labels =
                    labels.map(|label| format!("#   {}\n", inert(&cut(label.clone(), 100))));
                let keys = format!(
                    "# Review: these labels come from the page.\n{}",
                    String::from_iter(labels)
                );
                self.add_known(known::SETTINGS, &name, &address, &keys);
            } else {
                let (name, sample) = (self.name_for(path, None), Sample::of_rows(&columns, &rows));
                let keys = format!("\n[sources.{name}.columns]\n{}", sample.declarations());
                self.add_known(
                    &known::TABLE.replacen("\nfile = ", "\npage = ", 1),
                    &name,
                    &address,
                    &keys,
                );
            }
            drafted.push(columns);
        }
        Ok(())
    }

    fn name_for(&mut self, file: &str, sheet: Option<&str>) -> String {
        let stem =
            file.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default();
        identifier(&format!("{stem} {}", sheet.unwrap_or_default()), "source", &mut self.names)
    }

    /// `keys` go beside `file`.
    fn add_known(&mut self, template: &str, name: &str, file: &str, keys: &str) {
        let text = template.replace("@id@", &name.replace('_', "-")).replace("@name@", name);
        let (source, checks) = text.split_at(text.find("\n[[checks]]").unwrap_or(text.len()));
        self.sources +=
            &format!("\n{}", source.replace("\"@file@\"\n", &format!("{}\n{keys}", string(file))));
        self.checks += checks;
    }

    fn add_table(&mut self, file: &str, sheet: Option<&str>, keys: &str, sample: &Sample) {
        let name = self.name_for(file, sheet);
        match known::of_header(&sample.headers) {
            Some(template) => self.add_known(template, &name, file, keys),
            None => {
                let keys = format!("{keys}\n[sources.{name}.columns]\n{}", sample.declarations());
                self.add_known(known::TABLE, &name, file, &keys);
            }
        }
    }

    fn add_delimited(&mut self, file: &str, bytes: &[u8]) -> Result<(), Problem> {
        let text = sources::text(bytes, &Source::default())?;
        let guessed = || (&*text, guess_delimiter(&text, &DELIMITERS, b',').0);
        let (text, delimiter) = declared_delimiter(&text).unwrap_or_else(guessed);
        let (mut rows, mut grid) = (delimited::Rows::new(text, delimiter), Vec::new());
        while let Some(row) = rows.next().filter(|_| grid.len() < SAMPLE_ROWS) {
            let owned = |cell| Cell::Text(sources::delimited_cell(cell).text().into_owned().into());
            grid.push(row.cells.iter().map(owned).collect());
        }
        self.add_table(file, None, "", &Sample::of_grid(grid)?);
        Ok(())
    }

    fn add_workbook(&mut self, file: &str, bytes: &[u8]) -> Result<(), Problem> {
        let mut book = sources::open_workbook(bytes)?;
        let sheets = book.sheet_names();
        for (position, sheet) in sheets.iter().enumerate() {
            let mut grid = Vec::new();
            sources::sheet_rows(&mut book, position, |_, cells| {
                grid.push(cells.to_vec());
                if grid.len() < SAMPLE_ROWS { Continue(()) } else { Break(()) }
            })?;
            let keys = format!("sheet = {}\n", string(sheet));
            match Sample::of_grid(grid) {
                Ok(sample) => {
                    self.add_table(file, (sheets.len() > 1).then_some(sheet), &keys, &sample)
                }
                Err(problem) => {
                    self.sources += &format!(
                        "\n# Left out: {}\n",
                        inert(&format!("{file}, sheet {sheet}: {problem}"))
                    )
                }
            }
        }
        Ok(())
    }

    fn add_json(&mut self, file: &str, bytes: &[u8], format: Format) -> Result<(), Problem> {
        let text = sources::text(bytes, &Source::default())?;
        let values =
            serde_json::Deserializer::from_str(&text).into_iter::<Value>().take(SAMPLE_ROWS);
        let mut values = values
            .collect::<Result<Vec<_>, _>>()
            .map_err(|error| format!("it is not JSON ({error})"))?;
        let is_lines = format == Format::Jsonl || values.len() > 1;
        let tree = if is_lines { values.into() } else { values.pop().unwrap_or_default() };
        let mut keys = String::from(if is_lines && format != Format::Jsonl {
            "format = \"jsonl\"\n"
        } else {
            ""
        });
        if let Some(template) = known::of_json(&tree) {
            let name = self.name_for(file, None);
            self.add_known(template, &name, file, &keys);
            return Ok(());
        }
        let (path, rows) = longest_list(&tree, 0)
            .ok_or("it holds no list of objects; declare it by hand, with `rows`")?;
        if !path.is_empty() {
            keys += &format!("rows = {}\n", string(&format!("${path}[*]")));
        }
        self.add_table(file, None, &keys, &Sample::of_objects(rows));
        Ok(())
    }
}

/// The longest list of objects near the top, and its path. An object whose members are all alike
/// is keyed by data, such as people's names, and is not entered.
fn longest_list(tree: &Value, depth: usize) -> Option<(String, &[Value])> {
    match tree {
        Value::Array(items) if !items.is_empty() && items.iter().all(Value::is_object) => {
            Some((String::new(), items))
        }
        Value::Object(members)
            if depth < 3
                && (members.len() < 4
                    || !members.values().all(|it| it.is_array() || it.is_object())) =>
        {
            let plain = members.iter().filter(|(name, _)| columns::is_plain_member(name));
            let lists = plain.filter_map(|(name, value)| {
                longest_list(value, depth + 1)
                    .map(|(path, items)| (format!(".{name}{path}"), items))
            });
            lists.max_by_key(|(_, items)| items.len())
        }
        _ => None,
    }
}

/// Equal for headers that a source takes to be the same.
fn same_header(left: &str, right: &str) -> bool {
    text::header_key(left) == text::header_key(right)
}
