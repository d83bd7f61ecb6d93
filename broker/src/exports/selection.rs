//! The files that one export worker is given, and the run of that worker.

use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use guichet_policy::{Grant, Grants, Policy};
use guichet_protocol::export::{Audience, Findings, Judgement, Role, Task};
use guichet_protocol::{Fault, FileName, Guard, Refusal, Reply};

use crate::paths::{self, PathFault};
use crate::remedy::{self, Unusable};
use crate::settings::{Detached, Settings};
use crate::worker::{Stop, Worker};

pub struct Selection {
    files: Vec<(Role, PathBuf)>,
    /// Whether the files must pass the server's checks of owner and mode.
    is_guarded: bool,
}

pub enum Unjudged {
    Unusable(Unusable),
    Fault(Fault),
}

impl<T: Into<Unusable>> From<T> for Unjudged {
    fn from(fault: T) -> Self {
        Self::Unusable(fault.into())
    }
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

    /// The files of a server's settings, if they select any.
    pub fn granted(settings: &Settings) -> Option<Self> {
        let mut files = Self::named(
            settings.current.as_ref()?,
            settings.previous.as_deref(),
            &settings.detached,
        )
        .files;
        files.retain(|(role, path)| {
            let may_be_missing =
                settings.allow_missing && !matches!(role, Role::Current | Role::TrustKey);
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

    /// Each file, with its flag and what is asked of its permissions.
    pub fn files(&self) -> impl Iterator<Item = (&'static str, &Path, Guard)> {
        self.files.iter().map(|(role, path)| (flag(*role), path.as_path(), self.guard(*role)))
    }

    fn guard(&self, role: Role) -> Guard {
        match role {
            _ if !self.is_guarded => Guard::Ordinary,
            // A public key is no secret, and is best left in root's hands.
            Role::TrustKey => Guard::Unalterable,
            _ => Guard::Private,
        }
    }

    /// For the model.
    pub async fn judge(&self, policy: &Policy, grants: &Grants) -> Result<Judgement, Unjudged> {
        let counters = grants.has(Grant::Counters);
        let judgement = self.run(policy, grants, Audience::Model { counters }).await?;
        self.accept(&judgement, counters)?;
        Ok(judgement)
    }

    /// For the operator.
    pub async fn inspect(
        &self,
        policy: &Policy,
        report_time: Option<String>,
    ) -> Result<Findings, Unjudged> {
        let grants = [Grant::Counters, Grant::Operator].into_iter().collect();
        let findings: Findings =
            self.run(policy, &grants, Audience::Operator { report_time }).await?;
        self.accept(&findings.judgement, true)?;
        if findings.files.len() != 1 + self.count(Role::Previous) {
            return Err(Unjudged::Fault(Fault::BadReply));
        }
        Ok(findings)
    }

    async fn run<R: Reply>(
        &self,
        policy: &Policy,
        grants: &Grants,
        audience: Audience,
    ) -> Result<R, Unjudged> {
        if self.count(Role::Signature) > 2 {
            return Err("--signature: give at most two, over the export and over its revocation"
                .to_owned()
                .into());
        }
        let (mut directories, mut files) = (Vec::new(), Vec::new());
        for (directory, (role, path)) in (0..).zip(&self.files) {
            let guard = self.guard(*role);
            let (folder, name) =
                paths::locate(path, guard).map_err(|fault| unusable(*role, fault))?;
            directories.push(folder);
            files.push((*role, FileName { directory, name, guard }));
        }
        let task = guichet_protocol::Task::Export(Task { files, audience });
        let directories: Vec<_> = directories.iter().map(AsFd::as_fd).collect();
        match Worker::start(policy, grants, task, &directories).await {
            Ok(worker) => worker.answer().await.map_err(Unjudged::Fault),
            Err(Stop::Fault(fault)) => Err(Unjudged::Fault(fault)),
            Err(Stop::Refused(refusal)) => Err(self.explain(refusal)),
        }
    }

    fn explain(&self, Refusal { input, cause }: Refusal) -> Unjudged {
        match input.and_then(|position| self.files.get(usize::from(position))) {
            _ if remedy::sandbox(cause).is_some() => cause.into(),
            Some((role, path)) => unusable(*role, PathFault::in_file(path, cause)).into(),
            None => Unjudged::Fault(Fault::BadReply),
        }
    }

    /// The policy bounds each field alone. This refuses fields that contradict
    /// each other, or the job.
    fn accept(&self, judgement: &Judgement, counters: bool) -> Result<(), Unjudged> {
        use guichet_protocol::export::{Obstacle, RevocationState, SignatureState};

        let Judgement { current, provenance, comparison } = judgement;
        let is_given = |role| self.count(role) > 0;
        let verdict_holds = current.is_valid() == current.checks.all_pass()
            && current.counts.is_some() == (counters && current.is_valid())
            && current.counts.is_none_or(|counts| counts.questions >= counts.reservations.max(1));
        let provenance_holds = is_given(Role::Signature)
            == (provenance.signature != SignatureState::Absent)
            && is_given(Role::Revocation) == (provenance.revocation != RevocationState::Absent)
            && (is_given(Role::Signature) || provenance.revocation != RevocationState::Signed)
            && (current.is_valid() || provenance.signature <= SignatureState::Invalid)
            && (current.is_valid() || !provenance.revocation.is_revoked())
            && (is_given(Role::TrustKey)
                || (provenance.signature != SignatureState::Trusted
                    && !provenance.unusable_trust_key
                    && !current.warnings.iter().any(|it| it.is_about_the_trusted_key())));
        let comparison_holds =
            comparison.as_ref().map_or(!is_given(Role::Previous), |comparison| {
                let is_blocked_by = |obstacle| comparison.obstacles.contains(&obstacle);
                is_given(Role::Previous)
                    && is_blocked_by(Obstacle::CurrentInvalid) != current.is_valid()
                    && comparison.pair.is_some()
                        == (current.is_valid() && !is_blocked_by(Obstacle::PreviousInvalid))
                    && comparison.counts.is_some() == (counters && comparison.is_comparable())
                    && comparison.counts.zip(current.counts).is_none_or(|(changes, counts)| {
                        changes.added + changes.changed + changes.unchanged == counts.questions
                    })
            });
        if !(verdict_holds && provenance_holds && comparison_holds) {
            Err(Unjudged::Fault(Fault::BadReply))
        } else if provenance.unusable_trust_key {
            Err("--trust-key: the file holds no P-256 public key; give a JWK, a PEM public key (never a private one), or \
                 a signature file that you know to be the issuer's"
                .to_owned()
                .into())
        } else {
            Ok(())
        }
    }

    fn count(&self, wanted: Role) -> usize {
        self.files.iter().filter(|(role, _)| *role == wanted).count()
    }
}

fn unusable(role: Role, fault: PathFault) -> Unusable {
    Unusable::Path { flag: flag(role), is_folder: false, fault }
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
