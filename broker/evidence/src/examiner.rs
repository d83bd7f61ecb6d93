//! Runs one worker for one file.

use std::os::fd::{AsFd, OwnedFd};
use std::rc::Rc;

use guichet_core::{About, Answered, Gate, JobError, Pending, Question, Released};
use guichet_policy::Grant;
use guichet_protocol::evidence::{
    ImageFacts, ImageFormat, Kind, MAX_LISTED, Parsed, PdfFacts, Picture, Pictures, Source,
    TableFacts, Task, TextFacts,
};
use guichet_protocol::{Digest, Fault, FileName, Guard};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::sync::Semaphore;

use crate::error::Reason;

const MAX_WORKERS: usize = 4;

pub enum Subject {
    Inline(Vec<u8>),
    File { folder: Rc<OwnedFd>, name: Vec<u8>, guard: Guard, wants_pictures: bool },
}

impl Subject {
    /// From its folder. Empty for an inline item.
    pub fn path(&self) -> String {
        match self {
            Self::Inline(_) => String::new(),
            Self::File { name, .. } => String::from_utf8_lossy(name).into_owned(),
        }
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
}

type Examination = Released<Result<Examined, Reason>>;

pub struct Examiner {
    gate: Rc<Gate>,
    turns: Semaphore,
}

impl Examiner {
    pub fn new(gate: &Rc<Gate>) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { gate: Rc::clone(gate), turns: Semaphore::new((cores + 1).min(MAX_WORKERS)) }
    }

    /// An error outside the [`Released`] arose before any parser ran.
    pub async fn examine(&self, kind: Kind, subject: Subject) -> Result<Examination, Reason> {
        let _turn = self.turns.acquire().await;
        let examined = match kind {
            Kind::Text => self.run(kind, subject, Facts::Text).await,
            Kind::Table(_) => self.run(kind, subject, Facts::Table).await,
            Kind::Pdf => self.run(kind, subject, Facts::Pdf).await,
            Kind::Image => self.run(kind, subject, Facts::Image).await,
        };
        examined.map_err(Reason::Job)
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
            let Pictures { pictures } = worker.receive().await?;
            let reply = worker.answer().await?;
            return Ok(permit.release(examined(Answered { digest, reply }, facts, pictures)));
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
) -> Result<Examined, Reason> {
    let facts = match reply {
        Parsed::Facts(parsed) => facts(parsed),
        Parsed::Flaw(flaw) => return Err(Reason::Format(flaw)),
    };
    match digest {
        Some(Digest { sha256 }) if facts.are_coherent() => Ok(Examined { sha256, facts, pictures }),
        _ => Err(Reason::Job(Fault::BadReply.into())),
    }
}

impl Facts {
    pub fn image_format(&self) -> Option<ImageFormat> {
        if let Self::Image(image) = self { Some(image.format) } else { None }
    }

    /// The policy bounds each field alone. There must also be something to cite.
    pub fn are_coherent(&self) -> bool {
        match self {
            Self::Text(text) => text.lines > 0,
            Self::Pdf(pdf) => !pdf.pages.is_empty(),
            Self::Image(image) => image.width > 0 && image.height > 0,
            Self::Table(TableFacts { sheets, cells, formulas, layout, .. }) => {
                let rows: u32 = sheets.iter().map(|sheet| sheet.rows).sum();
                let area: u32 = sheets.iter().map(|sheet| sheet.rows * sheet.columns).sum();
                let is_laid_out = layout.len() == *cells as usize
                    && layout.iter().filter(|cell| cell.ends_row).count() == rows as usize
                    && layout.last().is_some_and(|cell| cell.ends_row);
                sheets.iter().all(|sheet| (sheet.rows == 0) == (sheet.columns == 0))
                    && (rows.max(1)..=area).contains(cells)
                    && formulas <= cells
                    && if *cells as usize > MAX_LISTED { layout.is_empty() } else { is_laid_out }
            }
        }
    }
}
