//! The files that one export worker is given, and the run of that worker.

use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use guichet_core::{About, Gate, JobError, Pending, Permit, Question, Released, StartError};
use guichet_protocol::export::{Audience, Findings, Judgement, Role, Task};
use guichet_protocol::{Fault, FileName, Guard, Refusal};
use guichet_sandbox::paths::{self, PathError};
use serde_json::json;

use crate::coherence::is_coherent;
use crate::{Detached, Flags};

/// Both private tools repeat one worker reply. The ledger charges that reply to this tool.
pub const VERIFY: &str = "blackproof_verify_selected";
pub const UNUSABLE_KEY: &str = "--trust-key: the file holds no P-256 public key; give a JWK, a PEM public key \
    (never a private one), or a signature file that you know to be the issuer's";

pub struct Selection {
    files: Vec<(Role, PathBuf)>,
    /// Whether the files must pass the server's checks of owner and mode.
    is_guarded: bool,
}

/// Why a selection has no verdict.
pub enum ExportError {
    /// A file cannot be used, or the sandbox cannot be built.
    Start(StartError),
    Job(JobError),
}

impl Selection {
    /// Files named at the operator's terminal.
    pub fn named(current: &Path, previous: Option<&Path>, detached: &Detached) -> Self {
        let files = [(Role::Current, Some(current)), (Role::Previous, previous)]
            .into_iter()
            .chain(detached.signature.iter().map(|path| (Role::Signature, Some(path.as_path()))))
            .chain([
                (Role::Revocation, detached.revocation.as_deref()),
                (Role::TrustKey, detached.trust_key.as_deref()),
            ]);
        Self {
            files: files.filter_map(|(role, path)| Some((role, path?.into()))).collect(),
            is_guarded: false,
        }
    }

    /// The files of a server's flags, if they select any.
    pub fn granted(flags: &Flags) -> Option<Self> {
        let mut files =
            Self::named(flags.current.as_ref()?, flags.previous.as_deref(), &flags.detached).files;
        files.retain(|(role, path)| {
            let may_be_missing =
                flags.allow_missing && !matches!(role, Role::Current | Role::TrustKey);
            let is_missing = || {
                path.symlink_metadata()
                    .is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
            };
            !(may_be_missing && is_missing())
        });
        Some(Self { files, is_guarded: true })
    }

    pub fn path(&self, wanted: Role) -> Option<&Path> {
        self.files.iter().find(|(role, _)| *role == wanted).map(|(_, path)| path.as_path())
    }

    pub fn without_previous(mut self) -> Self {
        self.files.retain(|(role, _)| *role != Role::Previous);
        self
    }

    /// Each file, with its flag and the permissions that it must have.
    pub fn files(&self) -> impl Iterator<Item = (&'static str, &Path, Guard)> {
        self.files.iter().map(|(role, path)| (flag(*role), path.as_path(), self.guard(*role)))
    }

    fn guard(&self, role: Role) -> Guard {
        match role {
            _ if !self.is_guarded => Guard::Ordinary,
            // A public key is not secret, and is safest when root owns it.
            Role::TrustKey => Guard::Unalterable,
            _ => Guard::Private,
        }
    }

    /// For the agent: charges the judgement to the budget, and starts a worker on it.
    pub async fn ask(&self, gate: &Rc<Gate>) -> Result<Pending, ExportError> {
        let (task, folders) = self.task(Audience::Model { counters: gate.gives_counters() })?;
        let directories: Vec<_> = folders.iter().map(AsFd::as_fd).collect();
        let about = About::Files { directories: &directories, asked: json!(self.roles()) };
        gate.ask(Question { tool: VERIFY, task, about }).await.map_err(|error| self.explain(error))
    }

    pub async fn judgement(
        &self,
        pending: Pending,
        gate: &Gate,
    ) -> Released<Result<Judgement, JobError>> {
        let is_sound =
            |judgement: &Judgement| is_coherent(judgement, &self.roles(), gate.gives_counters());
        let answered = pending.answer::<Judgement>().await;
        answered
            .map(|answered| Some(answered?.reply).filter(is_sound).ok_or(Fault::BadReply.into()))
    }

    /// For the operator.
    pub async fn inspect(
        &self,
        gate: &Gate,
        permit: Permit,
        report_time: Option<String>,
    ) -> Result<Findings, ExportError> {
        let (task, folders) = self.task(Audience::Operator { report_time })?;
        let directories: Vec<_> = folders.iter().map(AsFd::as_fd).collect();
        let (worker, _) =
            gate.start(permit, task, &directories).await.map_err(|error| self.explain(error))?;
        let findings: Findings =
            worker.answer().await.map_err(|fault| ExportError::Job(fault.into()))?;
        let exports = 1 + usize::from(self.path(Role::Previous).is_some());
        if findings.files.len() != exports || !is_coherent(&findings.judgement, &self.roles(), true)
        {
            Err(ExportError::Job(Fault::BadReply.into()))
        } else if findings.judgement.provenance.unusable_trust_key {
            Err(ExportError::Start(UNUSABLE_KEY.into()))
        } else {
            Ok(findings)
        }
    }

    fn roles(&self) -> Vec<Role> {
        self.files.iter().map(|(role, _)| *role).collect()
    }

    /// The job, and the folder of each of its files.
    fn task(
        &self,
        audience: Audience,
    ) -> Result<(guichet_protocol::Task, Vec<OwnedFd>), ExportError> {
        if self.roles().iter().filter(|role| **role == Role::Signature).count() > 2 {
            let message = "--signature: give at most two, over the export and over its revocation";
            return Err(ExportError::Start(message.into()));
        }
        let (mut folders, mut files) = (Vec::new(), Vec::new());
        for (directory, (role, path)) in (0..).zip(&self.files) {
            let guard = self.guard(*role);
            let (folder, name) =
                paths::locate(path, guard).map_err(|error| in_file(*role, error))?;
            folders.push(folder);
            files.push((*role, FileName { directory, name, guard }));
        }
        Ok((guichet_protocol::Task::Export(Task { files, audience }), folders))
    }

    fn explain(&self, error: JobError) -> ExportError {
        match error {
            JobError::Refused(Refusal { input: Some(position), cause, .. }) => {
                match self.files.get(usize::from(position)) {
                    Some((role, path)) => in_file(*role, PathError::in_file(path, cause)),
                    None => ExportError::Job(Fault::BadReply.into()),
                }
            }
            JobError::Refused(refusal) => ExportError::Start(refusal.into()),
            other => ExportError::Job(other),
        }
    }
}

fn in_file(role: Role, error: PathError) -> ExportError {
    ExportError::Start(StartError::in_file(flag(role))(error))
}

fn flag(role: Role) -> &'static str {
    match role {
        Role::Current => "--current",
        Role::Previous => "--previous",
        Role::Signature => "--signature",
        Role::Revocation => "--revocation",
        Role::TrustKey => "--trust-key",
    }
}
