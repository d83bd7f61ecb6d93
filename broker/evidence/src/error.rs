//! Why an item or a request gives no result. Every word here is fixed.

use guichet_core::JobError;
use guichet_protocol::evidence::FormatError;
use guichet_protocol::{Cause, Refusal};

use crate::results::ErrorReport;

#[derive(Debug, Clone)]
pub struct ItemError {
    pub reason: Reason,
    /// The request's field at fault, by its name in the schema.
    pub field: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    InvalidField,
    UnknownField,
    DuplicateId,
    ReservedReference,
    UnsupportedType,
    OverLimit,
    TooLarge,
    ReplyTooLarge,
    AccessDenied,
    RootReplaced,
    Format(FormatError),
    /// Of a file that a worker refuses, only the operator is told more than that access was denied.
    Job(JobError),
}

type Code = (&'static str, &'static str);
const UNSUPPORTED_TYPE: Code = ("UNSUPPORTED_EVIDENCE_TYPE", "Unsupported evidence type");
const UNSUPPORTED_FORMAT: Code = ("UNSUPPORTED_FORMAT", "Unsupported evidence format");
const LIMIT: Code = ("LIMIT_EXCEEDED", "Evidence exceeds the configured limit");
const INVALID: Code = ("INVALID_REQUEST", "Invalid request");
const DENIED: Code = ("ACCESS_DENIED", "Filesystem access denied");
const INTERNAL: Code = ("INTERNAL_ERROR", "Internal error");

impl From<Reason> for ItemError {
    fn from(reason: Reason) -> Self {
        Self { reason, field: None }
    }
}

impl ItemError {
    pub fn at(field: &str, reason: Reason) -> Self {
        Self { reason, field: Some(field.into()) }
    }

    pub fn code(&self) -> &'static str {
        let ((code, _), ..) = self.reason.words();
        code
    }

    pub fn is_denial(&self) -> bool {
        self.code() == DENIED.0
    }

    pub fn report(&self, index: Option<usize>) -> ErrorReport {
        let ((code, message), reason, advice) = self.reason.words();
        let field = self.field.clone();
        ErrorReport {
            code: Some(code),
            message: Some(message),
            index,
            reason: Some(reason),
            field,
            advice: Some(advice),
        }
    }
}

impl Reason {
    fn words(self) -> (Code, &'static str, &'static str) {
        match self {
            Self::InvalidField => (
                INVALID,
                "invalid_field",
                "The field is missing, has a value that the input schema does not allow, or does not go \
                 with this item's type or source. Correct it, and call again.",
            ),
            Self::UnknownField => {
                (INVALID, "unknown_field", "Remove the field that the input schema does not list.")
            }
            Self::DuplicateId => (INVALID, "duplicate_id", "Give each item an id of its own."),
            Self::ReservedReference => (
                INVALID,
                "reserved_reference",
                "Only a file that the server read has a filesystem:// reference. Use `filesystem`, or another label.",
            ),
            Self::UnsupportedType => (
                UNSUPPORTED_TYPE,
                "unsupported_type",
                "The types are text, table, pdf, image and screenshot.",
            ),
            Self::OverLimit => (LIMIT, "over_limit", "Send fewer items, or a shorter objective."),
            Self::TooLarge
            | Self::Job(JobError::Refused(Refusal { cause: Cause::TooLarge, .. })) => (
                LIMIT,
                "too_large",
                "A text may have 1,000,000 bytes, a table 5,000,000, and a PDF or an image 25,000,000. \
                 The file must be split.",
            ),
            Self::ReplyTooLarge => (
                LIMIT,
                "reply_too_large",
                "Use shorter references and paths, or fewer items in one call.",
            ),
            Self::Job(error @ (JobError::TooManyInputs | JobError::BudgetExhausted)) => {
                (LIMIT, error.code(), error.advice())
            }
            Self::Job(error @ JobError::Refused(Refusal { step: Some(_), .. })) => {
                (INTERNAL, "sandbox_unavailable", error.advice())
            }
            Self::AccessDenied | Self::Job(JobError::Refused(_)) => (
                DENIED,
                "access_denied",
                "No readable, regular file with a single hard link lies at that path inside that root, or it \
                 changed while it was read. Names must match exactly, in case and in the composed or \
                 decomposed form of accents. Ask the user for the path.",
            ),
            Self::RootReplaced => (
                DENIED,
                "root_replaced",
                "That root was moved, replaced or mounted over after this server started, so no file was \
                 read. Ask the user to reconnect this server.",
            ),
            Self::Format(flaw) => {
                let (code, advice) = match flaw {
                    FormatError::NotDeclaredType => (
                        INVALID,
                        "The bytes are not of the declared type. Check which kind of file it is.",
                    ),
                    FormatError::Damaged => (
                        INVALID,
                        "The file is damaged or cut short. It must be saved or downloaded again.",
                    ),
                    FormatError::NeedsPassword => (
                        INVALID,
                        "The file needs a password. Its owner can save a copy without one.",
                    ),
                    FormatError::NoCells => (INVALID, "The table has no cell."),
                    FormatError::UnsupportedFormat => (
                        UNSUPPORTED_FORMAT,
                        "This variant is not read. Save a table as XLSX or CSV, and a PDF without certificate encryption.",
                    ),
                    FormatError::PageLimit => {
                        (LIMIT, "A PDF must have 1 to 500 pages. A longer one must be split.")
                    }
                    FormatError::PixelLimit => (
                        LIMIT,
                        "An image or a page may have 100,000,000 pixels, and 100,000 a side.",
                    ),
                    FormatError::ExpansionLimit => {
                        (LIMIT, "The file expands to far more than any ordinary one does.")
                    }
                };
                (code, flaw.code(), advice)
            }
            Self::Job(JobError::Fault(fault)) if fault.may_pass() => (
                INTERNAL,
                fault.code(),
                "The confined worker was stopped before it answered. That can be passing, as on a busy \
                 machine, and says nothing of the file. Try again.",
            ),
            Self::Job(JobError::OutOfRetries(fault)) => (
                INTERNAL,
                fault.code(),
                "The confined worker was stopped each time that it read this file, and this server will not \
                 try again. The file may need more time or memory than a worker has. Ask the user to run \
                 `guichet evidence` on it, and if that works, to reconnect this server.",
            ),
            Self::Job(error @ (JobError::Fault(_) | JobError::LedgerUnavailable)) => {
                (INTERNAL, error.code(), error.advice())
            }
        }
    }
}
