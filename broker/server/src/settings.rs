//! What the operator grants a server: the flags of the core and of each toolset, checked as a whole.

use std::path::PathBuf;

use guichet_core::StartError;
use guichet_policy::{Grant, Grants};

#[derive(Debug, Clone, Default, PartialEq, clap::Args)]
pub struct Settings {
    /// Read these settings from a TOML file, whose keys are the flags' names
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,

    #[command(flatten)]
    pub exports: guichet_exports::Flags,
    #[command(flatten)]
    pub evidence: guichet_evidence::Flags,
    #[command(flatten)]
    pub checks: guichet_checks::Flags,
    #[command(flatten)]
    pub browser: guichet_browser::Flags,
    #[command(flatten)]
    pub catalog: guichet_catalog::Flags,
    #[command(flatten)]
    pub core: guichet_core::Flags,

    /// When started as root, become this user first
    #[arg(long, value_name = "NAME")]
    pub user: Option<String>,
}

impl Settings {
    /// The settings in effect: those of the file if one is named.
    pub fn resolve(mut self) -> Result<Self, StartError> {
        if let Some(path) = self.config.take() {
            let user = self.user.take();
            if self != Self::default() {
                return Err("--config takes the place of every flag but --user".into());
            }
            self = crate::config::read(&path)?;
            self.user = user.or(self.user);
            // A relative path is unreliable, since a host may start the server in any folder.
            let mut pack =
                self.catalog.catalog.iter().filter(|it| !guichet_catalog::is_builtin(it));
            if pack.any(|pack| pack.is_relative()) {
                return Err("--config: `catalog` must be an absolute path, or `builtin`".into());
            } else if self.checks.has_relative_path() {
                return Err("--config: `checks` and `checks-folder` must be absolute paths".into());
            }
        } else {
            // A configuration file states every grant, so the environment is read only without one.
            self.evidence.take_environment();
        }

        let selects_export =
            self.exports.current.as_ref().is_some_and(|path| !path.as_os_str().is_empty());
        let holds_files = self.exports.local_only || selects_export || self.evidence.has_roots();
        if self.browser.browser.is_some() && (holds_files || self.checks.checks_folder.is_some()) {
            return Err("--browser excludes --local-only, --current, --checks-folder and evidence roots: a server that holds \
                private files must have no way out; start two servers".into());
        } else if self.core.budget.is_some() && self.core.journal.is_none() {
            return Err("--budget needs --journal, in whose folder the charges are kept".into());
        } else if self.core.max_result_bytes.is_some_and(|bytes| bytes < 8_000) {
            return Err("--max-result-bytes must be at least 8000".into());
        }
        self.checks.resolve()?;
        let starts_workers = self.starts_workers();
        self.exports.resolve(starts_workers)?;
        Ok(self)
    }

    fn starts_workers(&self) -> bool {
        let gives_content = self.browser.browser.is_some() || self.catalog.catalog.is_some();
        gives_content || self.evidence.is_on() || self.checks.is_on()
    }

    /// The grants that last as long as the server.
    pub fn grants(&self) -> Grants {
        let is_given = |grant: &Grant| match grant {
            Grant::Counters => self.exports.gives_counters(),
            Grant::Journal => self.core.journal.is_some(),
            Grant::Workers => self.starts_workers(),
            Grant::Browser => self.browser.browser.is_some(),
            Grant::Evidence => self.evidence.is_on(),
            Grant::Checks => self.checks.is_on(),
            Grant::ShowPixels => !self.evidence.show_pixels.is_empty(),
            Grant::Walking => self.evidence.walks(),
            Grant::ListNames => !self.evidence.list_root.is_empty(),
            Grant::Catalog => self.catalog.catalog.is_some(),
            Grant::Starting | Grant::Operator => false,
        };
        Grant::ALL.iter().copied().filter(is_given).collect()
    }

    /// Whether the handshake is answered while the export worker runs, under [`Grant::Starting`].
    /// It is not with a trusted key, since an unusable key must stop the server before the
    /// handshake.
    pub fn overlaps_start(&self) -> bool {
        self.exports.current.is_some()
            && self.exports.detached.trust_key.is_none()
            && !self.starts_workers()
    }
}
