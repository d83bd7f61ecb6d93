//! A report's folder. `results.json` holds the digest of every other file, so one signature covers all.

mod oscal;
mod page;
pub mod rows;
mod statement;

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use guichet_protocol::checks::Outcome;
use guichet_protocol::sha256_hex;

use super::Results;
use crate::signing::Signer;
use crate::terminal::shown;

const PAGE: &str = "report.html";
pub const STATEMENT: &str = "results.json";
pub const PREDICATE_TYPE: &str = "urn:guichet:checks:v1";
const OSCAL: &str = "assessment-results.json";

pub struct Report {
    folder: PathBuf,
    key: Option<PathBuf>,
}

impl Report {
    /// Refuses a folder that holds anything: an old signature or CSV would pass for part of the report.
    pub fn prepare(folder: &Path, key: Option<&Path>) -> Result<Self, String> {
        match fs::read_dir(folder).map(|mut entries| entries.next().is_none()) {
            Ok(true) => {}
            Ok(false) => {
                return Err(format!("--report: {} is not empty; name a new folder", shown(folder)));
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(format!("--report: {}: {error}", shown(folder))),
        }
        if let Some(key) = key {
            File::open(key).map_err(|error| format!("--sign: {}: {error}", shown(key)))?;
        }
        Ok(Self { folder: folder.into(), key: key.map(Into::into) })
    }

    /// Returns a sentence for the operator.
    pub fn write(self, results: &Results) -> Result<String, String> {
        let folder = shown(&self.folder);
        self.write_files(results).map_err(|error| format!("--report: {folder}: {error}"))?;
        let signed =
            self.key.as_deref().map(|key| self.sign(key).map(|()| ", signed")).transpose()?;
        Ok(format!("The report is in {folder}{}. Open {PAGE}.", signed.unwrap_or_default()))
    }

    fn write_files(&self, results: &Results) -> io::Result<()> {
        let program = results.program.as_ref();
        let program = program.ok_or_else(|| io::Error::other("the executables cannot be read"))?;
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        let mut digests = Vec::new();
        let mut add = |name: String, bytes: Vec<u8>| {
            digests.push((name.clone(), sha256_hex(&bytes)));
            self.create(&name, &bytes)
        };
        add(PAGE.into(), page::write(results, program).into())?;
        add(OSCAL.into(), format!("{:#}\n", oscal::write(results)).into())?;
        for check in results.checks.iter().filter(|check| check.outcome == Outcome::Fail) {
            add(rows::file_name(&check.id), rows::write(check)?)?;
        }
        for capture in results.sources.iter().flat_map(|source| &source.captures) {
            add(
                capture.file_name().into(),
                STANDARD.decode(&capture.base64).map_err(io::Error::other)?,
            )?;
        }
        let statement = statement::write(results, program, &digests);
        self.create(STATEMENT, format!("{statement:#}\n").as_bytes())
    }

    /// For the user alone, since failing rows are private.
    fn create(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let path = self.folder.join(name);
        File::options().write(true).create_new(true).mode(0o600).open(path)?.write_all(bytes)
    }

    fn sign(&self, key: &Path) -> Result<(), String> {
        let path = self.folder.join(STATEMENT);
        let statement = fs::read(&path).map_err(|error| error.to_string());
        statement.and_then(|bytes| Signer::start(key, &path)?.sign(&bytes)).map_err(|problem| {
            let _ = fs::remove_file(path.with_added_extension("sig"));
            format!("--sign: the report is written, but NOT signed: {problem}")
        })
    }
}
