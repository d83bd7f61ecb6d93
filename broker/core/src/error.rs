//! The core's two error types. Neither displays a path or any text from a document.

use std::fmt;

use guichet_protocol::{Fault, Refusal};
use guichet_sandbox::paths::PathError;
use nix::errno::Errno;

use crate::remedy;

/// Why a server cannot start: a setting that cannot be used, or a machine that cannot confine.
#[derive(Debug)]
pub enum StartError {
    Path { flag: &'static str, is_folder: bool, error: PathError },
    Other(String),
}

/// Why a worker's job gives no reply.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JobError {
    Refused(Refusal),
    Fault(Fault),
    /// The worker failed on this input as often as its policy allows.
    OutOfRetries(Fault),
    BudgetExhausted,
    LedgerUnavailable,
    /// The server has reached its limit on remembered inputs.
    TooManyInputs,
}

impl JobError {
    pub fn code(self) -> &'static str {
        match self {
            Self::Refused(_) => Fault::NotStarted.code(),
            Self::Fault(fault) | Self::OutOfRetries(fault) => fault.code(),
            Self::BudgetExhausted => "budget_exhausted",
            Self::LedgerUnavailable => "journal_unavailable",
            Self::TooManyInputs => "too_many_files",
        }
    }

    pub fn advice(self) -> &'static str {
        match self {
            Self::Refused(_) => {
                "The sandbox could not be built. Ask the user to run `guichet doctor`."
            }
            Self::Fault(fault) | Self::OutOfRetries(fault) => remedy::fault(fault),
            Self::BudgetExhausted => {
                "The disclosure budget does not cover this answer, so nothing was parsed. Do not retry. \
                 The operator can see what was spent with `guichet journal summary`, and can raise \
                 `--budget` or wait for its period to pass, then reconnect this server."
            }
            Self::LedgerUnavailable => {
                "The ledger beside the journal cannot be read or written, so there is no answer. Tell \
                 the user to check its folder with `guichet doctor`, then to reconnect this server."
            }
            Self::TooManyInputs => {
                "This server has examined as many distinct files as it can remember. Ask the user to reconnect it."
            }
        }
    }
}

impl From<Fault> for JobError {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl StartError {
    pub fn in_file(flag: &'static str) -> impl Fn(PathError) -> Self {
        move |error| Self::Path { flag, is_folder: false, error }
    }
}

impl From<String> for StartError {
    fn from(message: String) -> Self {
        Self::Other(message)
    }
}

impl From<&str> for StartError {
    fn from(message: &str) -> Self {
        Self::Other(message.into())
    }
}

impl From<Refusal> for StartError {
    fn from(Refusal { cause, step, errno, .. }: Refusal) -> Self {
        let mut message = remedy::sandbox(cause).unwrap_or("the worker refused its job").to_owned();
        if let Some((step, errno)) = step.zip(errno) {
            message += &format!(
                " (step `{}` failed with {:?})",
                step.code(),
                Errno::from_raw(errno.into())
            );
        }
        Self::Other(message)
    }
}

impl From<JobError> for StartError {
    fn from(error: JobError) -> Self {
        if let JobError::Refused(refusal) = error { refusal.into() } else { error.advice().into() }
    }
}

impl From<StartError> for String {
    fn from(error: StartError) -> Self {
        error.to_string()
    }
}

impl fmt::Display for StartError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Other(message) => out.write_str(message),
            Self::Path { flag, error: PathError::NotNormal, .. } => write!(
                out,
                "{flag}: the path must be absolute, with no `~`, `.`, `..`, doubled slash or final \
                 slash; give the path that `realpath` prints"
            ),
            Self::Path { flag, is_folder, error: PathError::At { levels_up, cause, .. } } => {
                let subject = match (levels_up, is_folder) {
                    (0, false) => "the file".into(),
                    (0, true) => "the folder".into(),
                    (1, false) => "the file's folder".into(),
                    (1, true) => "the folder above it".into(),
                    (levels, _) => format!("the folder {levels} levels above it"),
                };
                let (problem, remedy) = remedy::path(*cause, *is_folder || *levels_up > 0);
                write!(out, "{flag}: {subject} {problem}; {remedy}")
            }
        }
    }
}
