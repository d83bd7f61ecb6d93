//! This toolset's flags of `serve`.

use guichet_core::one_or_many;
use serde::Deserialize;

const ENVIRONMENT_VARIABLE: &str = "EVIDENCELENS_ALLOWED_ROOTS";

#[derive(Debug, Clone, Default, PartialEq, clap::Args, Deserialize)]
#[group(skip)]
#[serde(default, rename_all = "kebab-case")]
pub struct Flags {
    /// List `review_evidence`, for inline items; a root does so too
    #[arg(long)]
    evidence: bool,

    /// Let `review_evidence` hash and count the files beneath this folder; may be repeated
    #[arg(long, value_name = "ID=PATH")]
    #[serde(deserialize_with = "one_or_many")]
    root: Vec<String>,

    /// Show the agent the images, and the PDF pages without text, of this root; may be repeated
    #[arg(long, value_name = "ID")]
    #[serde(alias = "show_pixels", deserialize_with = "one_or_many")]
    pub show_pixels: Vec<String>,

    /// Let the agent count the files of this root that have changed since this index; may be repeated
    #[arg(long, value_name = "ID=FILE")]
    #[serde(deserialize_with = "one_or_many")]
    pub index: Vec<String>,

    /// Let the agent list the names of the files in this root; may be repeated
    #[arg(long, value_name = "ID")]
    #[serde(alias = "list_root", deserialize_with = "one_or_many")]
    pub list_root: Vec<String>,

    /// More roots, from the environment.
    #[arg(skip)]
    #[serde(skip)]
    environment_roots: Option<String>,
}

impl Flags {
    pub fn take_environment(&mut self) {
        let listed =
            std::env::var_os(ENVIRONMENT_VARIABLE).map(|list| list.to_string_lossy().into_owned());
        self.environment_roots = listed.filter(|list| !list.trim().is_empty());
    }

    /// Each `ID=PATH`, with where it was given and its number there.
    pub fn root_entries(&self) -> impl Iterator<Item = (&'static str, usize, &str)> {
        let flags = (1..).zip(&self.root).map(|(number, entry)| ("--root", number, entry.trim()));
        let listed = self.environment_roots.iter().flat_map(|list| list.split([',', ';']));
        flags.chain(
            (1..).zip(listed).map(|(number, entry)| (ENVIRONMENT_VARIABLE, number, entry.trim())),
        )
    }

    pub fn has_roots(&self) -> bool {
        self.root_entries().next().is_some()
    }

    /// Whether a worker may list the folders of some root.
    pub fn walks(&self) -> bool {
        !self.index.is_empty() || !self.list_root.is_empty()
    }

    pub fn is_on(&self) -> bool {
        self.evidence || self.has_roots()
    }
}
