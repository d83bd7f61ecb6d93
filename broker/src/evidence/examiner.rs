//! Runs one worker for one file, and remembers what it said.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::os::fd::{AsFd, OwnedFd};
use std::rc::Rc;

use guichet_policy::{Grant, Grants, Policy, disclosure};
use guichet_protocol::evidence::{
    Digest, ImageFacts, ImageFormat, Kind, MAX_LISTED, Parsed, PdfFacts, Picture, Pictures, Source,
    TableFacts, Task, TextFacts,
};
use guichet_protocol::{Fault, FileName, Guard};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;

use super::Reason;
use crate::worker::{Stop, Worker};

const MAX_WORKERS: usize = 4;
/// Forgetting a file would let it be asked about afresh, so past this new ones are refused.
const MAX_REMEMBERED: usize = 20_000;

pub enum Subject {
    Inline(Vec<u8>),
    File { folder: Rc<OwnedFd>, name: Vec<u8>, guard: Guard, wants_pictures: bool },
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

type Outcome = Result<Facts, Reason>;

/// What the workers have said of one file so far.
#[derive(Default)]
struct Record {
    /// How many were stopped before they answered.
    stopped: u8,
    settled: Option<Outcome>,
}

impl Record {
    /// The first answer stands. A crash or a time-out may be the machine's doing, so it is final
    /// only after `retries` more.
    fn settle(&mut self, outcome: Outcome, retries: u8) -> Outcome {
        let outcome = match outcome {
            Err(Reason::Fault(fault)) if fault.may_pass() && self.settled.is_none() => {
                self.stopped += 1;
                if self.stopped <= retries {
                    return outcome;
                }
                Err(Reason::OutOfRetries(fault))
            }
            outcome => outcome,
        };
        self.settled.get_or_insert(outcome).clone()
    }
}

pub struct Examiner {
    policies: BTreeMap<&'static str, Policy>,
    turns: Semaphore,
    /// A worker that a private file has taken over gets one reply about it, ever.
    /// Otherwise each call could carry away a little more.
    records: RefCell<BTreeMap<([u8; 32], Kind), Record>>,
}

impl Examiner {
    pub fn new() -> Self {
        let names = [Kind::Text, Kind::Table(None), Kind::Pdf, Kind::Image].map(Kind::policy);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            policies: names.map(|name| (name, Policy::embedded(name))).into(),
            turns: Semaphore::new((cores + 1).min(MAX_WORKERS)),
            records: RefCell::default(),
        }
    }

    /// For one file, without pictures.
    pub fn bound(&self, kind: Kind) -> Option<u32> {
        disclosure::bound(&self.policies[kind.policy()], &Grants::default())
    }

    pub async fn examine(&self, kind: Kind, subject: Subject) -> Result<Examined, Reason> {
        let _turn = self.turns.acquire().await;
        let (source, folder, wants_pictures) = match subject {
            Subject::Inline(bytes) => (Source::Inline(bytes), None, false),
            Subject::File { folder, name, guard, wants_pictures } => {
                (Source::File(FileName { directory: 0, name, guard }), Some(folder), wants_pictures)
            }
        };
        let wants_pictures = wants_pictures && matches!(kind, Kind::Pdf | Kind::Image);
        // The caller knows an inline item already, and pictures are content anyway.
        let is_private = folder.is_some() && !wants_pictures;
        let grants = wants_pictures.then_some(Grant::ShowPixels).into_iter().collect();
        let task = guichet_protocol::Task::Evidence(Task { kind, source, wants_pictures });
        let folders = Vec::from_iter(folder.as_deref().map(AsFd::as_fd));
        let mut worker = Worker::start(&self.policies[kind.policy()], &grants, task, &folders)
            .await
            .map_err(|stop| match stop {
                Stop::Refused(refusal) => Reason::Refused(refusal.cause),
                Stop::Fault(fault) => Reason::Fault(fault),
            })?;
        let Digest { sha256 } = worker.receive().await.map_err(Reason::Fault)?;

        let mut pictures = Vec::new();
        if wants_pictures {
            Pictures { pictures } = worker.receive().await.map_err(Reason::Fault)?;
        }
        let facts = if is_private {
            self.once(sha256, kind, worker).await
        } else {
            facts(kind, worker).await
        }?;
        Ok(Examined { sha256, facts, pictures })
    }

    async fn once(&self, sha256: [u8; 32], kind: Kind, worker: Worker<'_>) -> Outcome {
        match self.records.borrow().get(&(sha256, kind)) {
            Some(Record { settled: Some(known), .. }) => return known.clone(),
            None if self.records.borrow().len() >= MAX_REMEMBERED => {
                return Err(Reason::TooManyFiles);
            }
            _ => {}
        }
        let outcome = facts(kind, worker).await;
        let retries = self.policies[kind.policy()].retry_count();
        // Another worker may have held the same file meanwhile.
        self.records.borrow_mut().entry((sha256, kind)).or_default().settle(outcome, retries)
    }
}

async fn facts(kind: Kind, worker: Worker<'_>) -> Outcome {
    async fn parsed<T: Serialize + DeserializeOwned>(worker: Worker<'_>) -> Result<T, Reason> {
        match worker.answer().await.map_err(Reason::Fault)? {
            Parsed::Facts(facts) => Ok(facts),
            Parsed::Flaw(flaw) => Err(Reason::Flaw(flaw)),
        }
    }
    let facts = match kind {
        Kind::Text => Facts::Text(parsed(worker).await?),
        Kind::Table(_) => Facts::Table(parsed(worker).await?),
        Kind::Pdf => Facts::Pdf(parsed(worker).await?),
        Kind::Image => Facts::Image(parsed(worker).await?),
    };
    if facts.are_coherent() { Ok(facts) } else { Err(Reason::Fault(Fault::BadReply)) }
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
