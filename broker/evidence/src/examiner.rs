//! Runs one worker for one file.

use std::os::fd::{AsFd, OwnedFd};
use std::rc::Rc;

use guichet_core::{About, Answered, Gate, JobError, Pending, Question, Released};
use guichet_policy::Grant;
use guichet_protocol::evidence::{
    DocumentFacts, FileFacts, ImageFacts, ImageFormat, Kind, MAX_LISTED, Page, Parsed, PdfFacts,
    Picture, Pictures, Sheet, Source, TableFacts, Task, TextFacts,
};
use guichet_protocol::{Cause, Digest, Fault, FileName, Guard, Refusal};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::error::{ItemError, Reason};

const MAX_WORKERS: usize = 4;

pub enum Subject {
    Inline(Vec<u8>),
    File { folder: Rc<OwnedFd>, name: Vec<u8>, guard: Guard, wants_pictures: bool },
}

impl Subject {
    /// The path relative to the file's folder. Empty for an inline item.
    pub fn path(&self) -> String {
        match self {
            Self::Inline(_) => String::new(),
            Self::File { name, .. } => String::from_utf8_lossy(name).into_owned(),
        }
    }

    /// The same file, for a worker that only hashes it. `None` for an inline item, which the caller
    /// has.
    fn for_hashing(&self) -> Option<Self> {
        let Self::File { folder, name, guard, .. } = self else { return None };
        let (folder, name) = (Rc::clone(folder), name.clone());
        Some(Self::File { folder, name, guard: *guard, wants_pictures: false })
    }
}

pub struct Examined {
    pub sha256: [u8; 32],
    pub facts: Facts,
    pub pictures: Vec<Picture>,
}

#[derive(Clone)]
pub enum Facts {
    Text(TextFacts),
    Table(TableFacts),
    Pdf(PdfFacts),
    Image(ImageFacts),
    Document(DocumentFacts),
    File(FileFacts),
}

type Examination = Released<Result<Examined, ItemError>>;

pub struct Examiner {
    gate: Rc<Gate>,
    turns: Semaphore,
}

impl Examiner {
    pub fn new(gate: &Rc<Gate>) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { gate: Rc::clone(gate), turns: Semaphore::new((cores + 1).min(MAX_WORKERS)) }
    }

    /// The right to run one worker.
    pub async fn turn(&self) -> Option<SemaphorePermit<'_>> {
        self.turns.acquire().await.ok()
    }

    /// An error outside the [`Released`] arose before any parser ran.
    pub async fn examine(&self, kind: Kind, subject: Subject) -> Result<Examination, Reason> {
        let _turn = self.turn().await;
        let for_hashing = subject.for_hashing().filter(|_| kind != Kind::File);
        let examination = match self.run_kind(kind, subject).await {
            Err(JobError::Refused(Refusal { cause: Cause::TooLarge, .. })) => {
                Released::from_request(Err(ItemError::too_large(kind.max_file_bytes())))
            }
            examination => examination.map_err(Reason::Job)?,
        };
        let lacks_hash = examination.holds(|it| it.as_ref().is_err_and(ItemError::could_have_hash));
        let Some(subject) = for_hashing.filter(|_| lacks_hash) else { return Ok(examination) };
        let Ok(hashed) = self.run_kind(Kind::File, subject).await else { return Ok(examination) };
        Ok(examination.and(hashed).map(|both| match both {
            (Err(error), Ok(Examined { sha256, facts: Facts::File(file), .. })) => {
                Err(ItemError { sha256: Some(sha256), format: file.format, ..error })
            }
            (examined, _) => examined,
        }))
    }

    async fn run_kind(&self, kind: Kind, subject: Subject) -> Result<Examination, JobError> {
        match kind {
            Kind::Text => self.run(kind, subject, Facts::Text).await,
            Kind::Table(_) => self.run(kind, subject, Facts::Table).await,
            Kind::Pdf => self.run(kind, subject, Facts::Pdf).await,
            Kind::Image => self.run(kind, subject, Facts::Image).await,
            Kind::Document => self.run(kind, subject, Facts::Document).await,
            Kind::File => self.run(kind, subject, Facts::File).await,
        }
    }

    async fn run<T: Serialize + DeserializeOwned>(
        &self,
        kind: Kind,
        subject: Subject,
        facts: fn(T) -> Facts,
    ) -> Result<Examination, JobError> {
        let (source, folder, wants_pictures) = match subject {
            Subject::Inline(bytes) => (Source::Inline(bytes), None, false),
            Subject::File { folder, name, guard, wants_pictures } => {
                (Source::File(FileName { directory: 0, name, guard }), Some(folder), wants_pictures)
            }
        };
        let has_pictures = wants_pictures && matches!(kind, Kind::Pdf | Kind::Image);
        let permit = self.gate.permit(Grant::ShowPixels).filter(|_| has_pictures);
        let task = guichet_protocol::Task::Evidence(Task {
            kind,
            source,
            wants_pictures: permit.is_some(),
        });
        let directories = Vec::from_iter(folder.as_deref().map(AsFd::as_fd));
        if let Some(permit) = permit {
            let (mut worker, digest) = self.gate.start(permit, task, &directories).await?;
            let heard = async {
                let Pictures { pictures } = worker.receive().await?;
                Ok((Answered { digest, reply: worker.answer().await? }, pictures))
            };
            return Ok(permit.release(match heard.await {
                Ok((answered, pictures)) => examined(answered, facts, pictures),
                Err(fault) => Err(Reason::Job(JobError::Fault(fault)).into()),
            }));
        }
        let about = match folder {
            Some(_) => About::Files { directories: &directories, asked: json!(kind) },
            None => About::CallersOwnBytes,
        };
        let pending: Pending = self.gate.ask(Question { tool: crate::TOOL, task, about }).await?;
        Ok(pending
            .answer()
            .await
            .map(|answered| examined(answered.map_err(Reason::Job)?, facts, Vec::new())))
    }
}

fn examined<T>(
    Answered { digest, reply }: Answered<Parsed<T>>,
    facts: fn(T) -> Facts,
    pictures: Vec<Picture>,
) -> Result<Examined, ItemError> {
    let bad_reply = || Reason::Job(Fault::BadReply.into());
    let Digest { sha256 } = digest.ok_or_else(bad_reply)?;
    match reply {
        Parsed::Flaw { error, format } => {
            Err(ItemError { sha256: Some(sha256), format, ..Reason::Format(error).into() })
        }
        Parsed::Facts(parsed) => {
            let facts = Some(facts(parsed)).filter(Facts::are_coherent).ok_or_else(bad_reply)?;
            Ok(Examined { sha256, facts, pictures })
        }
    }
}

impl Facts {
    pub fn image_format(&self) -> Option<ImageFormat> {
        if let Self::Image(image) = self { Some(image.format) } else { None }
    }

    /// Whether the fields agree with each other. The policy only checks each field by itself.
    pub fn are_coherent(&self) -> bool {
        match self {
            Self::Text(_) | Self::File(_) => true,
            Self::Document(document) => document.paragraphs <= document.words,
            Self::Image(image) => image.width > 0 && image.height > 0 && image.frames > 0,
            Self::Pdf(pdf) => pages_agree(pdf),
            Self::Table(table) => sheets_agree(table) && layout_agrees(table),
        }
    }
}

fn pages_agree(PdfFacts { page_count, without_text, pages }: &PdfFacts) -> bool {
    let (page_count, without_text) = (*page_count as usize, *without_text as usize);
    if page_count > MAX_LISTED {
        return pages.is_empty() && without_text <= page_count;
    }
    let listed_without_text = pages.iter().filter(|page| **page != Page::Text).count();
    page_count > 0 && pages.len() == page_count && listed_without_text == without_text
}

fn sheets_agree(table: &TableFacts) -> bool {
    let TableFacts { rows, columns, cells, formulas, sheet_count, .. } = *table;
    let area = rows.saturating_mul(columns.into());
    let totals_agree = (rows..=area).contains(&cells) && formulas <= cells;
    if !table.has_few_sheets() {
        return totals_agree && table.is_workbook() && table.sheets.is_empty();
    }
    let sheets = table.listed_sheets();
    let is_rectangle = |sheet: &Sheet| (sheet.rows == 0) == (sheet.columns == 0);
    totals_agree
        && (table.is_workbook() || table.sheets.is_empty())
        && sheets.len() == sheet_count as usize
        && sheets.iter().all(is_rectangle)
        && sheets.iter().map(|sheet| u64::from(sheet.rows)).sum::<u64>() == rows
}

fn layout_agrees(table: &TableFacts) -> bool {
    let layout = &table.layout;
    if !table.is_small() {
        return layout.is_empty();
    }
    layout.len() as u64 == table.cells
        && layout.iter().filter(|cell| cell.ends_row).count() as u64 == table.rows
        && layout.last().is_none_or(|cell| cell.ends_row)
}
