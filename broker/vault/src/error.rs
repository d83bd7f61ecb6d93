//! The browser toolset's error codes, each with a message that says what to do next.

use guichet_protocol::browser::usher::ConnectError;
use serde::Serialize;
use serde_json::{Value, json};

macro_rules! codes {
    ($($variant:ident = $code:literal: $message:literal,)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Code { $($variant,)+ }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant,)+];

            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $code,)+ }
            }

            fn message(self) -> &'static str {
                match self { $(Self::$variant => $message,)+ }
            }
        }
    };
}

codes! {
    NotConfigured = "not_configured": "The browser profile is absent or incomplete. The operator runs `guichet-setup start`, then restarts this server.",
    ProfileInvalid = "profile_invalid": "The browser profile cannot be used. The operator runs `guichet doctor --browser PROFILE`.",
    RedlistInProfile = "redlist_in_profile": "The profile has a key about locked actions, which no setting can unlock. The operator removes it.",
    ProfileDirIsDefault = "profile_dir_is_default": "browser.profile_dir is the browser's everyday profile. The operator gives the agent one of its own.",
    DebugEndpointNotLoopback = "debug_endpoint_not_loopback": "The debugging port is reachable from other machines, or announces another address. The operator restarts the browser on loopback.",
    DebugEndpointUndetermined = "debug_endpoint_undetermined": "The table of listening sockets cannot be read, so the debugging port cannot be trusted.",
    BrowserUnreachable = "browser_unreachable": "The browser is not running, or the connection was lost, and its tab ids with it. An action in progress may or may not have been made: look before repeating it. The operator starts the browser with `guichet-setup browser`.",
    EncryptedDirClosed = "encrypted_dir_closed": "The vault is closed, and nothing is done without its journal. Wait for the operator to run `guichet-setup start`.",
    EncryptedDirUndetermined = "encrypted_dir_undetermined": "The vault is not mounted, and may not exist. Wait for the operator to run `guichet-setup start`.",
    MountNotGocryptfs = "mount_not_gocryptfs": "What is mounted at secrets_dir is not a gocryptfs volume of this user alone.",
    MountUnreadable = "mount_unreadable": "The mount table cannot be read, so the vault cannot be trusted.",
    ProjectRootMissing = "project_root_missing": "The vault has no `guichet` folder. The operator runs `guichet-setup open`, which makes it.",
    VolumePathRefused = "volume_path_refused": "A folder or file in the vault is a link, or is not private. See mount_reason.",
    JournalUnavailable = "journal_unavailable": "The vault cannot be written, and nothing is done without its journal. The operator checks its disk.",
    OriginNotAllowed = "origin_not_allowed": "The operator's policy refuses this origin. Do not retry or go around it: tell the user.",
    ReadOnlyOrigin = "read_only_origin": "This origin is read-only: the page's request to change something was refused, and not sent. Do not retry or go around it: tell the user. If the request only searches or signs in, the operator can allow it with `guichet-setup exception add`, or with the credential's sign_in_paths.",
    ForbiddenScheme = "forbidden_scheme": "Only http and https addresses can be loaded.",
    TabNotOwned = "tab_not_owned": "This server has no such tab. Call list_tabs, or open_tab.",
    NavigationFailed = "navigation_failed": "The browser could not load the address.",
    PageChangedDuringCapture = "page_changed_during_capture": "The tab is between two pages. Wait for `load`, then try again.",
    CaptureUnavailable = "capture_unavailable": "No capture could be masked with certainty, so nothing was done. Let the page settle, then try again.",
    WaitTimeout = "wait_timeout": "The condition was not met in time.",
    SnapshotStale = "snapshot_stale": "That snapshot is unknown, too old, or of another page. Observe again.",
    ElementStale = "element_stale": "That mark is unknown, or its element has changed. Nothing was done. Observe again.",
    ElementObscured = "element_obscured": "Something else covers the element or took the focus, so the action was not made on it. Observe again.",
    UnsupportedElement = "unsupported_element": "This action does not apply to this element.",
    OptionNotFound = "option_not_found": "The select has no enabled option with that text or value. Observe shows its options.",
    SensitiveValueRefused = "sensitive_value_refused": "A sensitive field takes only a credential_ref, and a password goes only into a sensitive field. Nothing was typed.",
    CredentialNotBound = "credential_not_bound": "No such credential is bound to this page's origin. Nothing was typed. Never ask the user for the secret: they run `guichet-setup credential add`.",
    CredentialAmbiguous = "credential_ambiguous": "Several credentials are bound to this origin. Give one of `candidates` as credential_ref.name.",
    CredentialInvalid = "credential_invalid": "A credential file cannot be used. See reason; the operator runs `guichet-setup credential list`.",
    CredentialExists = "credential_exists": "A credential of that name exists, and none is overwritten. Choose another name.",
    ConfirmationDenied = "confirmation_denied": "The operator refused, and nothing was done. Do not retry unless the user asks.",
    ConfirmationExpired = "confirmation_expired": "The operator did not answer, and nothing was done. They answer in the window, or with `guichet approve` at their own terminal.",
    ConfirmationUnavailable = "confirmation_unavailable": "The operator could not be asked, and nothing was done.",
    LimitReached = "limit_reached": "This server's limit on actions or pages is reached.",
    BudgetExhausted = "budget_exhausted": "The disclosure budget does not cover these counts.",
    InvalidArguments = "invalid_arguments": "These parameters are unknown, missing or out of range:",
    InternalError = "internal_error": "The call failed inside the server.",
    Cancelled = "cancelled": "The call was cancelled.",
}

#[derive(Debug, Clone, PartialEq)]
pub struct BrowserError {
    pub code: Code,
    /// Names keys and parameters, never a value.
    pub message: String,
    action_expected: Option<Action>,
    /// Members to set beside the error.
    pub context: Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    HandleDialog,
    OperatorOpensDirectory,
    OperatorInstallsKdialogOrZenity,
    OperatorRestartsOrRaisesLimit,
}

pub type Result<T> = std::result::Result<T, BrowserError>;

impl From<Code> for BrowserError {
    fn from(code: Code) -> Self {
        let action = match code {
            Code::EncryptedDirClosed | Code::EncryptedDirUndetermined => {
                Some(Action::OperatorOpensDirectory)
            }
            Code::ConfirmationUnavailable => Some(Action::OperatorInstallsKdialogOrZenity),
            Code::LimitReached => Some(Action::OperatorRestartsOrRaisesLimit),
            _ => None,
        };
        Self { code, message: code.message().into(), action_expected: action, context: json!({}) }
    }
}

impl From<ConnectError> for BrowserError {
    fn from(error: ConnectError) -> Self {
        Self::from(match error {
            ConnectError::ProfileUnusable => Code::ProfileInvalid,
            ConnectError::EverydayProfile => Code::ProfileDirIsDefault,
            ConnectError::NotLoopback => Code::DebugEndpointNotLoopback,
            ConnectError::Undetermined => Code::DebugEndpointUndetermined,
            ConnectError::Unreachable => Code::BrowserUnreachable,
        })
    }
}

impl Code {
    pub fn saying(self, message: impl Into<String>) -> BrowserError {
        BrowserError { message: message.into(), ..self.into() }
    }

    pub fn adding(self, more: &str) -> BrowserError {
        self.saying(format!("{} {more}", self.message()))
    }

    pub fn with(self, key: &str, value: impl Serialize) -> BrowserError {
        BrowserError::from(self).with(key, value)
    }
}

impl BrowserError {
    pub fn dialog_open() -> Self {
        let error = Code::ElementObscured.saying(
            "A dialog is open, in this tab or in one that it opened. Call handle_dialog first.",
        );
        Self { action_expected: Some(Action::HandleDialog), ..error }
    }

    pub fn saying(self, message: String) -> Self {
        Self { message, ..self }
    }

    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.context[key] = json!(value);
        self
    }

    /// For the operator's terminal.
    pub fn with_context(&self) -> String {
        let context = self.context.as_object().into_iter().flatten();
        context.fold(self.message.clone(), |text, (key, value)| format!("{text} ({key}: {value})"))
    }

    pub fn error(&self) -> Value {
        let mut error = json!({ "code": self.code.word(), "message": self.message });
        if let Some(action) = &self.action_expected {
            error["action_expected"] = json!(action);
        }
        error
    }
}
