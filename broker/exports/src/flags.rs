//! This toolset's flags of `serve`.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use clap::builder::{OsStringValueParser, TypedValueParser};
use guichet_core::one_or_many;
use serde::Deserialize;

const DEFAULT_SESSION_SECONDS: u32 = 15 * 60;
const DEFAULT_SESSION_MESSAGES: u32 = 1_000;

#[derive(Debug, Clone, Default, PartialEq, clap::Args, Deserialize)]
#[group(skip)]
#[serde(default, rename_all = "kebab-case")]
pub struct Flags {
    /// State that the host and its model run locally; required with --current
    #[arg(long)]
    #[serde(alias = "local_only")]
    pub local_only: bool,

    /// The export to verify: an absolute path, in a folder that only you can enter
    #[arg(long, value_name = "PATH", value_parser = possibly_empty())]
    pub current: Option<PathBuf>,

    /// The earlier export to compare it with
    #[arg(long, value_name = "PATH", value_parser = possibly_empty())]
    pub previous: Option<PathBuf>,

    #[command(flatten)]
    #[serde(skip)]
    pub detached: Detached,

    /// Start without the previous export, signature or revocation if one does not exist
    #[arg(long)]
    #[serde(alias = "allow_missing")]
    pub allow_missing: bool,

    /// What the agent may learn about exports [default: counters]
    #[arg(long, value_name = "LEVEL")]
    disclose: Option<Disclosure>,

    /// Erase the results this long after the first private call [default: 900]
    #[arg(long, value_name = "N")]
    #[serde(alias = "session_seconds")]
    session_seconds: Option<NonZeroU32>,

    /// Erase the results this many messages after the first private call [default: 1000]
    #[arg(long, value_name = "N")]
    #[serde(alias = "session_messages")]
    session_messages: Option<NonZeroU32>,
}

/// The files that say who issued an export, and whether it still stands.
#[derive(Debug, Clone, Default, PartialEq, clap::Args, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Detached {
    /// A signature over the export or over its revocation; give it twice for both
    #[arg(long, value_name = "FILE")]
    #[serde(deserialize_with = "one_or_many")]
    pub signature: Vec<PathBuf>,

    /// A statement that the export is revoked
    #[arg(long, value_name = "FILE")]
    pub revocation: Option<PathBuf>,

    /// The issuer's P-256 public key: a JWK, a PEM file, or a signature that you trust
    #[arg(long, value_name = "FILE")]
    #[serde(alias = "trust_key")]
    pub trust_key: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Disclosure {
    /// Verdicts, reasons and counters
    Counters,
    /// Verdicts and reasons only
    Verdict,
}

impl Flags {
    /// Drops the empty paths that hosts put for a variable that is not set, and checks the rest.
    pub fn resolve(&mut self, serves_something_else: bool) -> Result<(), &'static str> {
        let names_current = self.current.is_some();
        self.current.take_if(|path| path.as_os_str().is_empty());
        self.previous.take_if(|path| path.as_os_str().is_empty());
        let has_current = self.current.is_some();
        if has_current && !self.local_only {
            Err("--current needs --local-only")
        } else if self.local_only && !names_current && !serves_something_else {
            Err("--local-only needs --current")
        } else if self.previous.is_some() && !has_current {
            Err("--previous needs --current")
        } else if self.detached != Detached::default() && !has_current {
            Err("--signature, --revocation and --trust-key need --current")
        } else {
            Ok(())
        }
    }

    pub fn gives_counters(&self) -> bool {
        self.disclose != Some(Disclosure::Verdict)
    }

    /// In seconds and in messages.
    pub fn session_limits(&self) -> (u32, u32) {
        (
            self.session_seconds.map_or(DEFAULT_SESSION_SECONDS, NonZeroU32::get),
            self.session_messages.map_or(DEFAULT_SESSION_MESSAGES, NonZeroU32::get),
        )
    }

    /// The exports and their detached files, each with its flag, whether or not it exists.
    pub fn paths(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let Detached { signature, revocation, trust_key } = &self.detached;
        let flagged = [
            ("--current", self.current.as_slice()),
            ("--previous", self.previous.as_slice()),
            ("--signature", signature.as_slice()),
            ("--revocation", revocation.as_slice()),
            ("--trust-key", trust_key.as_slice()),
        ];
        flagged
            .into_iter()
            .flat_map(|(flag, paths)| paths.iter().map(move |path| (flag, path.as_path())))
    }
}

fn possibly_empty() -> impl TypedValueParser<Value = PathBuf> {
    OsStringValueParser::new().map(PathBuf::from)
}
