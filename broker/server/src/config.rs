//! The configuration file, whose keys are the flags of `serve`.

use std::path::Path;

use clap::Args;
use guichet_core::StartError;
use guichet_protocol::{Cause, Guard};
use guichet_sandbox::paths;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::DeTable;

use crate::Settings;

const VERSION: u32 = 1;
const MAX_BYTES: usize = 65_536;

#[derive(Deserialize)]
struct OwnKeys {
    version: Option<u32>,
    user: Option<String>,
}

pub fn read(path: &Path) -> Result<Settings, StartError> {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let bytes =
        paths::read(&path, Guard::Unalterable, MAX_BYTES).map_err(|error| match error.cause() {
            Cause::TooLarge => {
                format!("--config: the file is larger than {MAX_BYTES} bytes").into()
            }
            _ => StartError::in_file("--config")(error),
        })?;
    let text =
        str::from_utf8(&bytes).map_err(|_| "--config: the file is not UTF-8; save it as UTF-8")?;
    File::parse(text)
        .and_then(|file| file.settings())
        .map_err(|problem| format!("--config: {problem}").into())
}

/// The TOML parser's errors quote values, which may be paths, so they are never shown.
struct File<'a> {
    text: &'a str,
    table: Spanned<DeTable<'a>>,
}

impl<'a> File<'a> {
    fn parse(text: &'a str) -> Result<Self, String> {
        let table = DeTable::parse(text)
            .map_err(|error| at_line(text, error.span(), "is not valid TOML"))?;
        Ok(Self { text, table })
    }

    fn settings(&self) -> Result<Settings, String> {
        let OwnKeys { version, user } = self.part()?;
        if version.is_some_and(|version| version != VERSION) {
            return Err(format!("this release reads only `version = {VERSION}`"));
        }
        let grammar = Settings::augment_args(clap::Command::new("serve"));
        let flags = grammar
            .get_arguments()
            .filter_map(clap::Arg::get_long)
            .filter(|flag| *flag != "config");
        let known: Vec<_> = flags.chain(["version"]).collect();
        let is_unknown = |key: &str| !known.contains(&key.replace('_', "-").as_str());
        if let Some(key) = self.table.get_ref().keys().find(|key| is_unknown(key.get_ref())) {
            return Err(at_line(
                self.text,
                Some(key.span()),
                "has a key that is not a flag of `serve`",
            ));
        }
        let mut exports: guichet_exports::Flags = self.part()?;
        exports.detached = self.part()?;
        let (evidence, checks, browser, catalog, core) =
            (self.part()?, self.part()?, self.part()?, self.part()?, self.part()?);
        Ok(Settings { config: None, exports, evidence, checks, browser, catalog, core, user })
    }

    /// Each toolset reads its own keys, and ignores the others.
    fn part<T: DeserializeOwned>(&self) -> Result<T, String> {
        let problem = "has a value that its key does not take; see `guichet serve --help`";
        T::deserialize(toml::Deserializer::from(self.table.clone()))
            .map_err(|error| at_line(self.text, error.span(), problem))
    }
}

fn at_line(text: &str, place: Option<std::ops::Range<usize>>, problem: &str) -> String {
    let before = text.bytes().take(place.map_or(0, |place| place.start));
    format!("line {} {problem}", before.filter(|byte| *byte == b'\n').count() + 1)
}
