//! The policy files beside this crate, and the code that enforces them.
//!
//! [`Policy`] is a parsed file. [`confine`] applies its rules to the calling
//! process, and [`reply`] holds a worker's words to its ranges. [`secrets`] and
//! [`words`] are the rules for a page's text, which both sides apply.

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
compile_error!(
    "Guichet needs Landlock and seccomp, so it builds only for Linux on x86-64 or aarch64. \
     On another system, run it in a Linux virtual machine."
);

pub mod confine;
pub mod disclosure;
mod file;
pub mod guard;
pub mod kernel;
mod landlock;
pub mod os;
pub mod reply;
pub mod seccomp;
pub mod secrets;
pub mod words;

pub use file::*;
use sha2::{Digest, Sha256};

/// The policies that this binary enforces, by name. A static, so that the bytes
/// shown and the bytes enforced are the same ones.
pub static EMBEDDED: &[(&str, &str)] = &[
    ("broker", include_str!("../broker.toml")),
    ("catalog-build", include_str!("../catalog-build.toml")),
    ("catalog", include_str!("../catalog.toml")),
    ("chromium", include_str!("../chromium.toml")),
    ("counter", include_str!("../counter.toml")),
    ("driver", include_str!("../driver.toml")),
    ("export", include_str!("../export.toml")),
    ("image", include_str!("../image.toml")),
    ("pdf", include_str!("../pdf.toml")),
    ("reader", include_str!("../reader.toml")),
    ("table", include_str!("../table.toml")),
    ("text", include_str!("../text.toml")),
];

/// One hash for the whole embedded set: that of its `sha256sum` listing.
pub fn embedded_sha256() -> String {
    let line = |(name, text): &(&str, &str)| format!("{}  {name}.toml\n", sha256_hex(text));
    sha256_hex(EMBEDDED.iter().map(line).collect::<String>())
}

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
