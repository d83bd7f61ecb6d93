//! Why a source could not be fetched. The agent learns only the outcome `error`.

use guichet_protocol::browser::reader::Trouble;
use guichet_vault::{BrowserError, Code};

pub type Result<T> = std::result::Result<T, Failure>;

const SIGNED_OUT: &str = "signed_out";

pub struct Failure {
    /// For the journal.
    pub code: &'static str,
    /// For the operator's terminal: the cause, and how to fix it.
    pub message: String,
    /// The failure may be temporary.
    pub may_pass: bool,
}

impl Failure {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), may_pass: false }
    }

    pub fn for_now(code: &'static str, message: impl Into<String>) -> Self {
        Self { may_pass: true, ..Self::new(code, message) }
    }

    pub fn at(self, place: &str) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    pub fn bad_address(reason: &str) -> Self {
        Self::new("bad_address", format!("that is not a web address ({reason})"))
    }

    pub fn signed_out(address: &str) -> Self {
        let advice = "sign in by hand in Guichet's browser, or store a credential with \
            `guichet-setup credential add --sign-in-path PATH`";
        Self::new(
            SIGNED_OUT,
            format!("the browser is not signed in, and was shown {address}; {advice}"),
        )
    }

    pub fn is_signed_out(&self) -> bool {
        self.code == SIGNED_OUT
    }

    pub fn loading() -> Self {
        Self::of_excerpt(Trouble::Loading, "")
    }

    /// `headers` are those of the page's likeliest table.
    pub fn of_excerpt(trouble: Trouble, headers: &str) -> Self {
        let others =
            if headers.is_empty() { String::new() } else { format!(", and one has {headers}") };
        let message = match trouble {
            Trouble::Loading => "it was still loading or changing; raise `seconds` if it is only slow".into(),
            Trouble::NoTable | Trouble::MissingColumn => {
                format!("no table has every declared column (give a header in `from`){others}")
            }
            Trouble::SeveralTables => "several tables have the declared columns; declare one that only the right table has".into(),
            Trouble::NoRows => "it shows no rows; set `may_be_empty = true` if that can be right".into(),
            Trouble::UnreadFrame => "it has a frame that is not read; set `read_frames` in the profile, and list the frame's site".into(),
            Trouble::UnknownPager => "it has further pages, and the way to the next is not known; name that control in `next`".into(),
            Trouble::WrongPage => "its pager shows a different page from the one expected; write the address of the first page".into(),
            Trouble::Misaligned => "a cell does not stand beneath its own header, so a column could be misread".into(),
            Trouble::Collapsed => "it has a group of rows that is folded away; write an address that shows them all".into(),
Trouble::TooLarge => "one page may hold 5 MB of rows, and one cell 16 KB".into(),
        };
        Self { may_pass: trouble != Trouble::TooLarge, ..Self::new(trouble.code(), message) }
    }
}

impl From<BrowserError> for Failure {
    fn from(error: BrowserError) -> Self {
        let passing =
            [Code::PageChangedDuringCapture, Code::SnapshotStale, Code::CaptureUnavailable];
        Self {
            may_pass: passing.contains(&error.code),
            ..Self::new(error.code.word(), error.with_context())
        }
    }
}

impl From<Code> for Failure {
    fn from(code: Code) -> Self {
        BrowserError::from(code).into()
    }
}
