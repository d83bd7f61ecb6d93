//! The optional `catalog.toml`. It is the team's own word, so a mistake in it is an error.

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet};
use serde::Deserialize;

use super::pages::Topic;
use super::sheets::Role;
use super::sources::File;
use super::{Folder, MAX_NAME_BYTES, Report};
use crate::catalog::model::Pair;
use crate::catalog::rules::{Rule, Severity};
use crate::catalog::text::Lines;

pub const FILE: &str = "catalog.toml";
const VERSION: u32 = 1;
pub const MAX_PAIRS: usize = 500;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    version: Option<u32>,
    pub name: Option<String>,
    pub description: Option<String>,
    pub homepage: Option<String>,
    pub prefix: Option<String>,
    exclude: Vec<String>,
    /// The style sheets that users of the system load.
    pub entry: Vec<String>,
    /// Folders of components or of their pages, beside those named `components`.
    pub components: Vec<String>,
    pub selectors: BTreeMap<String, Role>,
    pub default_theme: String,
    pub pairs: Vec<Pair>,
    pub rules: BTreeMap<Rule, Severity>,
    /// More headings for each topic of a component's page.
    pub headings: BTreeMap<Topic, Vec<String>>,
}

impl Config {
    pub fn read(folder: &Folder, report: &Report) -> Self {
        let parsed = match folder.files.get(FILE) {
            None => Ok(Self::default()),
            Some(Err(problem)) => Err((String::new(), (*problem).into())),
            Some(Ok(bytes)) => Self::parse(&File::new(FILE.into(), bytes).text),
        };
        parsed.unwrap_or_else(|(place, message)| {
            report.error(FILE, &place, message);
            Self::default()
        })
    }

    fn parse(text: &str) -> Result<Self, (String, String)> {
        let this: Self = toml::from_str(text).map_err(|error: toml::de::Error| {
            let line = Lines::new(text).line(error.span().map_or(0, |span| span.start));
            (format!("line {line}"), error.message().to_owned())
        })?;
        let is_word = |text: &str| {
            text.len() <= 32 && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        let is_sound =
            |it: &Pair| (1.0..=21.0).contains(&it.min) && it.norm.len() <= MAX_NAME_BYTES;
        let faults = [
            (this.version.is_some_and(|it| it != VERSION), "version", "this release reads only 1"),
            (
                !this.prefix.as_deref().is_none_or(is_word),
                "prefix",
                "is not up to 32 letters, digits, `-` and `_`",
            ),
            (this.pairs.len() > MAX_PAIRS, "pairs", "there may be 500"),
            (
                !this.pairs.iter().all(is_sound),
                "pairs",
                "`min` is from 1 to 21, and `norm` up to 200 bytes",
            ),
        ];
        match faults.into_iter().find(|(applies, ..)| *applies) {
            Some((_, key, message)) => Err((key.into(), message.into())),
            None => Ok(this),
        }
    }

    /// Matches what `exclude` names, and all that lies beneath it.
    pub fn exclusions<'n>(
        &self,
        names: impl Iterator<Item = &'n String> + Clone,
        report: &Report,
    ) -> GlobSet {
        let mut all = Vec::new();
        for written in &self.exclude {
            let path = written.trim_start_matches("./").trim_end_matches('/');
            // A folder may really be called `[slug]`.
            let spellings = [path.to_owned(), globset::escape(path)];
            let patterns = spellings.into_iter().flat_map(|it| [format!("{it}/**"), it]);
            let glob = |pattern: String| GlobBuilder::new(&pattern).literal_separator(true).build();
            let globs: Vec<_> = patterns.flat_map(glob).collect();
            if !GlobSet::new(&globs).is_ok_and(|set| names.clone().any(|name| set.is_match(name))) {
                report.warn(
                    FILE,
                    "exclude",
                    format!("`{written}` matches no file that would be read"),
                );
            }
            all.extend(globs);
        }
        GlobSet::new(all).unwrap_or_else(|error| {
            report.error(FILE, "exclude", error.to_string());
            GlobSet::empty()
        })
    }
}
