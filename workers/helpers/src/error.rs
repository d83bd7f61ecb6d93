//! Why a command stopped: a stable code, then the cause and the remedy.

use guichet_vault::{BrowserError, Code};
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub struct SetupError {
    pub code: String,
    pub message: String,
}

pub type Result<T> = std::result::Result<T, SetupError>;

pub fn refuse(code: &str, message: impl Into<String>) -> SetupError {
    SetupError { code: code.into(), message: message.into() }
}

impl From<std::io::Error> for SetupError {
    fn from(error: std::io::Error) -> Self {
        refuse("io_error", error.to_string())
    }
}

impl From<nix::Error> for SetupError {
    fn from(error: nix::Error) -> Self {
        std::io::Error::from(error).into()
    }
}

/// The server's own checks, worded for the operator where they differ.
impl From<BrowserError> for SetupError {
    fn from(error: BrowserError) -> Self {
        match error.code {
            Code::NotConfigured if error.context["missing"][0] == "profile" => {
                refuse("profile_absent", "There is no profile yet. Run `guichet-setup start`.")
            }
            Code::NotConfigured => refuse(
                "profile_invalid",
                format!("The profile lacks {}.", error.context["missing"]),
            ),
            Code::ProfileInvalid | Code::RedlistInProfile => {
                refuse("profile_invalid", error.message)
            }
            Code::EncryptedDirClosed | Code::EncryptedDirUndetermined => {
                refuse("volume_not_mounted", "The vault is not mounted. Run `guichet-setup open`.")
            }
            Code::MountNotGocryptfs => refuse("volume_not_ours", error.message),
            code => refuse(code.word(), error.with_context()),
        }
    }
}
