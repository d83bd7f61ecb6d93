//! Why an item or a request gives no result. Every message here is fixed text.

use guichet_core::JobError;
use guichet_protocol::evidence::{Format, FormatError, Kind, MAX_PAGES, MAX_PIXELS, MAX_ROW_BYTES};
use guichet_protocol::{Refusal, hex};

use crate::results::ErrorReport;

#[derive(Debug, Clone)]
pub struct ItemError {
    pub reason: Reason,
    /// The request's field at fault, by its name in the schema.
    pub field: Option<String>,
    /// What the schema takes in that field.
    pub wanted: Option<Box<str>>,
    /// The item's id, if it has a valid one.
    pub id: Option<String>,
    /// The limit that was exceeded, if the reason alone does not say which.
    pub limit: Option<u64>,
    /// The hash of a file that could be read but not counted.
    pub sha256: Option<[u8; 32]>,
    pub format: Option<Format>,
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
    HashMismatch,
    AccessDenied,
    RootReplaced,
    Format(FormatError),
    /// When a worker refuses a file, the agent learns only that access was denied.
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
        Self {
            reason,
            field: None,
            wanted: None,
            id: None,
            limit: None,
            sha256: None,
            format: None,
        }
    }
}

impl ItemError {
    pub fn at(field: &str, reason: Reason) -> Self {
        Self { field: Some(field.into()), ..reason.into() }
    }

    pub fn too_large(max_bytes: u64) -> Self {
        Self { limit: Some(max_bytes), ..Reason::TooLarge.into() }
    }

    pub fn in_item(self, id: Option<String>) -> Self {
        Self { id, ..self }
    }

    /// Whether the file might still be hashed, although counting it failed.
    pub fn could_have_hash(&self) -> bool {
        match self.reason {
            Reason::TooLarge | Reason::Job(JobError::OutOfRetries(_)) => true,
            Reason::Job(JobError::Fault(fault)) => fault.may_pass(),
            _ => false,
        }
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
        ErrorReport {
            code: Some(code),
            message: Some(message),
            index,
            id: self.id.clone(),
            reason: Some(reason),
            field: self.field.clone(),
            wanted: self.wanted.as_deref().map(str::to_owned),
            limit: self.limit.or(self.reason.limit()),
            content_hash: self.sha256.map(|sha256| hex(&sha256)),
            format: self.format,
            advice: Some(self.advice_for_format().unwrap_or(advice)),
        }
    }

    fn advice_for_format(&self) -> Option<&'static str> {
        let is_mistyped = self.reason == Reason::Format(FormatError::NotDeclaredType);
        Some(match self.format.filter(|_| is_mistyped)?.counted_as() {
            Some(Kind::Pdf) => "The file is a PDF. Give it the type `pdf`.",
            Some(Kind::Image) => "The file is an image. Give it the type `image`.",
            Some(Kind::Document) => {
                "The file is a word-processor document. Give it the type `document`."
            }
            Some(Kind::Table(_)) => "The file is a workbook. Give it the type `table`.",
            Some(Kind::Text | Kind::File) | None => {
                "Files of this format are not counted. Cite it by its hash, or give it the type `file`."
            }
        })
    }
}

impl Reason {
    fn limit(self) -> Option<u64> {
        match self {
            Self::Format(FormatError::PageLimit) => Some(MAX_PAGES.into()),
            Self::Format(FormatError::PixelLimit) => Some(MAX_PIXELS),
            Self::Format(FormatError::RowLimit) => Some(MAX_ROW_BYTES as u64),
            _ => None,
        }
    }

    pub(crate) fn words(self) -> (Code, &'static str, &'static str) {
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
                "The types are text, table, document, pdf, image and screenshot, and `file` for any other file.",
            ),
            Self::OverLimit => (LIMIT, "over_limit", "Send fewer items, or a shorter objective."),
            Self::TooLarge => (
                LIMIT,
                "too_large",
                "A text or a table is counted up to 1 GiB, and a document, a PDF or an image up to 500 MiB. \
                 Up to 64 GiB, a larger file still has its hash: cite that, and do not split the file. \
                 Inline, a text may have 1,000,000 bytes, a table 5,000,000, and any other item 25,000,000.",
            ),
            Self::HashMismatch => (
                INVALID,
                "hash_mismatch",
                "This is not the file that was expected: it has changed, or it is another one. Tell the user.",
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
                        "The bytes are not of the declared type. Cite the file by its hash, or give it the type `file`.",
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
                        "This variant is not read. Cite the file by its hash. For counts, its owner can save a copy as XLSX, DOCX or PNG, or as a PDF without certificate encryption.",
                    ),
                    FormatError::PageLimit => (
                        LIMIT,
                        "A PDF, a TIFF or an animation is counted if it has 1 to 10,000 pages or frames. Cite it by its hash.",
                    ),
                    FormatError::RowLimit => (
                        LIMIT,
                        "A row has more than 5,000,000 bytes. A quote may be left open. The type `text` counts its lines.",
                    ),
                    FormatError::PixelLimit => (
                        LIMIT,
                        "An image or a page may have 100,000,000 pixels, and 100,000 a side.",
                    ),
                    FormatError::ExpansionLimit => (
                        LIMIT,
                        "The file expands past a limit: 1 GiB for an office file, 10,000 sheets of Excel's largest size, 10,000,000,000 pixels in all frames, or for a PDF 64 MB in one page and 256 MB or eight times its size in all.",
                    ),
                };
                (code, flaw.code(), advice)
            }
            Self::Job(JobError::Fault(fault)) if fault.may_pass() => (
                INTERNAL,
                fault.code(),
                "The confined worker was stopped before it answered. That can be temporary, as on a busy \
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
