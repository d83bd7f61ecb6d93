//! The jobs and replies of the checks toolset.

use std::num::NonZeroU16;

use serde::{Deserialize, Serialize};

use crate::Reply;

pub const MAX_SOURCE_BYTES: usize = 1 << 30;
pub const MAX_SOURCE_ROWS: usize = 5_000_000;
/// The most failing rows of one check that the operator can list.
pub const MAX_LISTED_ROWS: u32 = 10_000;

#[derive(Debug, Serialize, Deserialize)]
pub enum Task {
    /// Against empty tables, in a worker that is handed no folder. The reply is [`Compiled`].
    Compile(Vec<Source>, Query),
    /// For the agent. The reply is [`crate::choices::Chosen`].
    Answer(Work),
    /// For the operator. The replies are a [`Loaded`] for each source, then a [`Finding`] for each query.
    Examine { work: Work, listed_rows: u32, wants_digests: bool },
    /// The reply is [`Draft`].
    Draft,
    /// As [`Task::Draft`], for the excerpts of one page.
    DraftPage(Box<Source>),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Work {
    pub sources: Vec<Source>,
    pub queries: Vec<Query>,
    /// The day to which `age_days` counts, as YYYY-MM-DD.
    pub as_of: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Source {
    pub name: String,
    /// A name or a glob, beneath the handed folder.
    pub file: String,
    /// `None` for tables: each file's extension then decides how it is read.
    pub format: Option<Format>,
    pub sheet: Option<String>,
    pub rows: Option<String>,
    pub encoding: Option<String>,
    pub may_be_empty: bool,
    pub skip_scans: bool,
    pub columns: Vec<Column>,
    /// Set if the browser fetches it. `file` then names what was last fetched, in the vault.
    pub page: Option<Page>,
    /// Why the browser could not fetch it for this run.
    pub problem: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Page {
    pub address: String,
    pub is_download: bool,
    /// The name of the control that leads to more rows. Empty if none is to be followed.
    pub next: Option<String>,
    pub max_pages: u32,
    /// How long each page may take to show its rows.
    pub seconds: u32,
    /// Parts of the addresses of requests that may fail, or never end.
    pub ignore_requests: Vec<String>,
}

impl Page {
    pub fn at(address: &str) -> Self {
        Self {
            address: address.into(),
            is_download: false,
            next: None,
            max_pages: 100,
            seconds: 10,
            ignore_requests: Vec::new(),
        }
    }
}

/// A masked picture of a whole page, in the vault.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proof {
    /// In our folder of the vault.
    pub path: String,
    /// Without anything that may be a secret.
    pub address: String,
    pub time: String,
    pub sha256: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub from: String,
    pub kind: Kind,
    pub optional: bool,
    pub may_be_absent: bool,
    pub exact: bool,
    pub values: Option<Vec<String>>,
    pub missing: Vec<String>,
    pub true_values: Option<Vec<String>>,
    pub false_values: Option<Vec<String>>,
    pub format: Option<String>,
    pub decimal: Option<char>,
}

impl Column {
    pub fn new(name: &str, kind: Kind) -> Self {
        Self {
            name: name.into(),
            from: name.into(),
            kind,
            optional: false,
            may_be_absent: false,
            exact: false,
            values: None,
            missing: Vec::new(),
            true_values: None,
            false_values: None,
            format: None,
            decimal: None,
        }
    }
}

closed_list! {
    pub enum Kind {
        Text = "text",
        Number = "number",
        Boolean = "boolean",
        Date = "date",
    }
}

closed_list! {
    pub enum Format {
        Csv = "csv",
        Xlsx = "xlsx",
        Ods = "ods",
        Json = "json",
        Jsonl = "jsonl",
        Document = "document",
        Files = "files",
        Delivery = "delivery",
        Fields = "fields",
    }
}

impl Format {
    pub fn of_name(name: &str) -> Option<Self> {
        Some(match name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "csv" | "tsv" => Self::Csv,
            "xlsx" | "xlsm" => Self::Xlsx,
            "ods" => Self::Ods,
            "json" | "sarif" => Self::Json,
            "jsonl" | "ndjson" => Self::Jsonl,
            "pdf" | "docx" | "odt" | "md" | "markdown" | "txt" | "log" | "eml" => Self::Document,
            _ => return None,
        })
    }

    /// Empty for a format whose columns the operator declares.
    pub fn fixed_columns(self) -> Vec<Column> {
        use Kind::{Date, Number, Text};
        let optional = |name| Column { optional: true, ..Column::new(name, Text) };
        let file = Column::new("file", Text);
        match self {
            Self::Csv | Self::Xlsx | Self::Ods | Self::Json | Self::Jsonl => Vec::new(),
            Self::Document => vec![
                file,
                Column::new("page", Number),
                Column::new("line", Number),
                Column::new("text", Text),
            ],
            Self::Fields => {
                vec![optional("section"), Column::new("label", Text), optional("value")]
            }
            Self::Files => vec![
                file,
                Column::new("bytes", Number),
                Column::new("modified", Date),
                Column::new("sha256", Text),
            ],
            Self::Delivery => vec![
                file,
                Column::new("number", Number),
                optional("question"),
                optional("answer"),
                optional("reservation"),
                Column::new("references", Number),
            ],
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Query {
    pub each: String,
    pub must: String,
    pub count_up_to: Option<NonZeroU16>,
}

closed_list! {
    pub enum Outcome {
        Pass = "pass",
        Fail = "fail",
        Empty = "empty",
        Error = "error",
    }
}

impl Query {
    /// True whenever the SQL uses `name`, and sometimes when it does not.
    pub fn mentions(&self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let mut words =
            [&self.each, &self.must].into_iter().flat_map(|sql| sql.split(|c| !is_in_name(c)));
        words.any(|word| word.eq_ignore_ascii_case(&name))
    }

    /// The number of possible answers: `error`, `pass`, `empty`, and `fail` with each count.
    pub fn answer_count(&self) -> u16 {
        self.count_up_to.map_or(1, NonZeroU16::get).saturating_add(3)
    }

    pub fn answer_for(&self, outcome: Outcome, failing: u64) -> u16 {
        match outcome {
            Outcome::Error => 0,
            Outcome::Pass => 1,
            Outcome::Empty => 2,
            Outcome::Fail => {
                u16::try_from(failing + 2).unwrap_or(u16::MAX).min(self.answer_count() - 1)
            }
        }
    }

    /// The outcome that `answer` stands for, and the count if one was asked for.
    pub fn meaning_of(&self, answer: u16) -> (Outcome, Option<u16>) {
        match answer {
            0 => (Outcome::Error, None),
            1 => (Outcome::Pass, None),
            2 => (Outcome::Empty, None),
            _ => (Outcome::Fail, self.count_up_to.map(|_| answer - 2)),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Compiled {
    pub mistake: Option<String>,
}

impl Reply for Compiled {
    const NAME: &'static str = "compiled";
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Loaded {
    pub rows: u64,
    /// Empty unless digests were asked for.
    pub files: Vec<ReadFile>,
    pub problem: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReadFile {
    pub name: String,
    pub sha256: String,
}

impl Reply for Loaded {
    const NAME: &'static str = "loaded";
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Finding {
    pub outcome: Outcome,
    pub examined: u64,
    pub failing: u64,
    /// For an `error`: the place, the cause, and the key of the checks file that fixes it.
    pub message: Option<String>,
    pub columns: Vec<String>,
    /// The first failing rows: a JSON list of [`FailingRow`].
    pub rows: String,
}

impl Finding {
    pub fn error(message: String) -> Self {
        let (outcome, message) = (Outcome::Error, Some(message));
        Self { outcome, examined: 0, failing: 0, message, columns: Vec::new(), rows: "[]".into() }
    }
}

impl Reply for Finding {
    const NAME: &'static str = "finding";
}

#[derive(Debug, Serialize, Deserialize)]
pub struct FailingRow<Cell> {
    /// `None` for a row that the query has made from several.
    pub place: Option<Place>,
    pub cells: Vec<Cell>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub sheet: Option<String>,
    /// As a spreadsheet numbers it; or a line, a question or a position in a JSON list.
    pub row: Option<u32>,
}

impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.file)?;
        self.sheet.iter().try_for_each(|sheet| write!(out, ", sheet {sheet}"))?;
        self.row.iter().try_for_each(|row| write!(out, ", row {row}"))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Draft {
    /// The sources and checks of a checks file.
    pub text: String,
}

impl Reply for Draft {
    const NAME: &'static str = "draft";
}
