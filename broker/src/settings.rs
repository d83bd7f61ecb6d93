//! What the operator grants a server: its flags, or the same keys in a file.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use clap::builder::{OsStringValueParser, TypedValueParser};
use guichet_policy::{Grant, Grants};
use guichet_protocol::{Cause, Guard};
use serde::{Deserialize, Deserializer};

use crate::evidence::ENVIRONMENT_VARIABLE;
use crate::paths;
use crate::remedy::Unusable;

const CONFIG_VERSION: u32 = 1;
const MAX_CONFIG_BYTES: usize = 65_536;

#[derive(Debug, Clone, Default, PartialEq, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    /// Read these settings from a TOML file, whose keys are the flags' names
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    pub config: Option<PathBuf>,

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
    pub disclose: Option<Disclosure>,

    /// Erase the results this long after the first private call [default: 900]
    #[arg(long, value_name = "N")]
    #[serde(alias = "session_seconds")]
    pub session_seconds: Option<NonZeroU32>,

    /// Erase the results this many messages after the first private call [default: 1000]
    #[arg(long, value_name = "N")]
    #[serde(alias = "session_messages")]
    pub session_messages: Option<NonZeroU32>,

    /// List `review_evidence`, for inline items; a root does so too
    #[arg(long)]
    pub evidence: bool,

    /// Let `review_evidence` fingerprint the files beneath this folder; may be repeated
    #[arg(long, value_name = "ID=PATH")]
    #[serde(deserialize_with = "one_or_many")]
    pub root: Vec<String>,

    /// Show the agent the images, and the PDF pages without text, of this root; may be repeated
    #[arg(long, value_name = "ID")]
    #[serde(alias = "show_pixels", deserialize_with = "one_or_many")]
    pub show_pixels: Vec<String>,

    /// Drive the browser that this JSON profile describes
    #[arg(long, value_name = "PROFILE")]
    pub browser: Option<PathBuf>,

    /// More roots, from the environment.
    #[arg(skip)]
    #[serde(skip)]
    pub environment_roots: Option<String>,

    /// Serve this design-system pack, or `builtin` for Guichet's own
    #[arg(long, value_name = "PACK")]
    pub catalog: Option<PathBuf>,

    /// Record each start and each call in this private folder
    #[arg(long, value_name = "DIR")]
    pub journal: Option<PathBuf>,

    /// When started as root, become this user first
    #[arg(long, value_name = "NAME")]
    pub user: Option<String>,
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
pub enum Disclosure {
    /// Verdicts, reasons and counters
    Counters,
    /// Verdicts and reasons only
    Verdict,
}

impl Settings {
    /// The settings in effect: those of the file if one is named, checked as a whole.
    pub fn resolve(self) -> Result<Self, Unusable> {
        let mut settings = match &self.config {
            // A configuration file is the whole grant, so only flags take from the environment.
            None => {
                let listed = std::env::var_os(ENVIRONMENT_VARIABLE)
                    .map(|list| list.to_string_lossy().into_owned());
                Self { environment_roots: listed.filter(|list| !list.trim().is_empty()), ..self }
            }
            Some(path) => {
                let alone = Self {
                    config: self.config.clone(),
                    user: self.user.clone(),
                    ..Self::default()
                };
                if self != alone {
                    return Err("--config takes the place of every flag but --user"
                        .to_owned()
                        .into());
                }
                let from_file = Self::read(path)?;
                // Hosts start a server in any folder.
                if let Some(pack) = &from_file.catalog
                    && pack.is_relative()
                    && !crate::catalog::is_builtin(pack)
                {
                    return Err("--config: `catalog` must be an absolute path, or `builtin`"
                        .to_owned()
                        .into());
                }
                Self { user: self.user.or(from_file.user), ..from_file }
            }
        };
        let names_current = settings.current.is_some();
        // Hosts put an empty string for a variable that is not set.
        settings.current.take_if(|path| path.as_os_str().is_empty());
        settings.previous.take_if(|path| path.as_os_str().is_empty());

        let has_current = settings.current.is_some();
        let holds_files =
            settings.local_only || has_current || settings.root_entries().next().is_some();
        let faults = [
            (
                settings.browser.is_some() && holds_files,
                "--browser excludes --local-only, --current and evidence roots: a server that holds \
                 private files must have no way out; start two servers",
            ),
            (has_current && !settings.local_only, "--current needs --local-only"),
            (
                settings.local_only && !names_current && !settings.starts_workers(),
                "--local-only needs --current",
            ),
            (settings.previous.is_some() && !has_current, "--previous needs --current"),
            (
                settings.detached != Detached::default() && !has_current,
                "--signature, --revocation and --trust-key need --current",
            ),
        ];
        match faults.into_iter().find(|(applies, _)| *applies) {
            Some((_, message)) => Err(message.to_owned().into()),
            None => Ok(settings),
        }
    }

    pub fn read(path: &Path) -> Result<Self, Unusable> {
        let at = |fault: paths::PathFault| match fault.cause() {
            Cause::TooLarge => {
                format!("--config: the file is larger than {MAX_CONFIG_BYTES} bytes").into()
            }
            _ => Unusable::Path { flag: "--config", is_folder: false, fault },
        };
        let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        let bytes = paths::read(&path, Guard::Unalterable, MAX_CONFIG_BYTES).map_err(at)?;
        Self::parse(&bytes).map_err(|problem| format!("--config: {problem}").into())
    }

    /// The parser's own messages quote values, which may be paths, so none is passed on.
    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = str::from_utf8(bytes).map_err(|_| "the file is not UTF-8; save it as UTF-8")?;
        let line_at = |offset| text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
        let explain = |problem: &'static str| {
            move |error: toml::de::Error| {
                let is_unknown = error.message().starts_with("unknown field");
                let problem =
                    if is_unknown { "has a key that is no flag of `serve`" } else { problem };
                format!("line {} {problem}", line_at(error.span().map_or(0, |span| span.start)))
            }
        };
        let mut table = toml::de::DeTable::parse(text).map_err(explain("is not valid TOML"))?;
        let bad_value =
            explain("has a value that its key does not take; see `guichet serve --help`");

        #[derive(Deserialize)]
        struct Versioned {
            version: Option<u32>,
        }
        let Versioned { version } =
            Versioned::deserialize(toml::Deserializer::from(table.clone())).map_err(bad_value)?;
        if version.is_some_and(|version| version != CONFIG_VERSION) {
            return Err(format!("this release reads only `version = {CONFIG_VERSION}`"));
        }
        // Apart, because serde cannot both flatten a struct and refuse unknown keys.
        let detached =
            Detached::deserialize(toml::Deserializer::from(table.clone())).map_err(bad_value)?;
        for key in ["version", "signature", "revocation", "trust-key", "trust_key"] {
            table.get_mut().remove(key);
        }
        Ok(Self {
            detached,
            ..Self::deserialize(toml::Deserializer::from(table)).map_err(bad_value)?
        })
    }

    /// Each `ID=PATH`, with where it was given and its number there.
    pub fn root_entries(&self) -> impl Iterator<Item = (&'static str, usize, &str)> {
        let flags = (1..).zip(&self.root).map(|(number, entry)| ("--root", number, entry.trim()));
        let listed = self.environment_roots.iter().flat_map(|list| list.split([',', ';']));
        flags.chain(
            (1..).zip(listed).map(|(number, entry)| (ENVIRONMENT_VARIABLE, number, entry.trim())),
        )
    }

    /// The exports and their detached files, each with its flag, whether or not it exists.
    pub fn selected_paths(&self) -> impl Iterator<Item = (&'static str, &Path)> {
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

    pub fn has_evidence(&self) -> bool {
        self.evidence || self.root_entries().next().is_some()
    }

    fn starts_workers(&self) -> bool {
        self.has_evidence() || self.browser.is_some() || self.catalog.is_some()
    }

    /// Whether this server starts a process under the named policy.
    pub fn runs(&self, policy: &str) -> bool {
        match policy {
            "export" => self.current.is_some(),
            "chromium" | "counter" | "driver" | "reader" => self.browser.is_some(),
            "broker" => true,
            "catalog" => self.catalog.is_some(),
            "catalog-build" => false,
            _ => self.has_evidence(),
        }
    }

    pub fn grants(&self) -> Grants {
        [
            (self.disclose != Some(Disclosure::Verdict), Grant::Counters),
            (self.journal.is_some(), Grant::Journal),
            (self.starts_workers(), Grant::Workers),
            (self.browser.is_some(), Grant::Browser),
            (self.has_evidence(), Grant::Evidence),
            (!self.show_pixels.is_empty(), Grant::ShowPixels),
            (self.catalog.is_some(), Grant::Catalog),
        ]
        .into_iter()
        .filter_map(|(given, grant)| given.then_some(grant))
        .collect()
    }
}

fn possibly_empty() -> impl TypedValueParser<Value = PathBuf> {
    OsStringValueParser::new().map(PathBuf::from)
}

fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Either<T> {
        One(T),
        Many(Vec<T>),
    }
    Ok(match Either::deserialize(deserializer)? {
        Either::One(one) => vec![one],
        Either::Many(many) => many,
    })
}
