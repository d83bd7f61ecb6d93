//! What the browser toolset keeps on disk: the operator's profile, the encrypted vault, and the
//! credentials and questions in it. The server, its helpers and `guichet-setup` all check them
//! with this one piece of code.

#![forbid(unsafe_code)]

pub mod credentials;
pub mod desktop;
mod error;
pub mod json;
mod mounts;
mod origin;
pub mod password;
pub mod profile;
pub mod question;
pub mod requests;
mod totp;
pub mod vault;

pub use error::{BrowserError, Code, Result};
pub use origin::{Origin, Pattern};
pub use profile::Profile;
pub use vault::{Folder, Vault};

pub fn unix_seconds() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs())
}
