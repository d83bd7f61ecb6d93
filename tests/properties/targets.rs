//! What must hold for any bytes given to a parser of our own. `tests/fuzz` shares it.

#[path = "broker.rs"]
mod broker;
#[path = "catalog.rs"]
mod catalog;
#[path = "checks.rs"]
mod checks;
#[path = "policy.rs"]
mod policy;
#[path = "readers.rs"]
mod readers;
#[path = "workers.rs"]
mod workers;

use std::path::{Path, PathBuf};

use guichet_policy::reply::is_admitted;
use guichet_policy::{Grants, PolicyName};
use guichet_protocol::{Reply, frame};

pub struct Target {
    pub name: &'static str,
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Panics if a property fails. Returns whether the parser accepted the bytes.
    pub check: fn(&[u8]) -> bool,
}

pub const ALL: [Target; 17] = [
    Target { name: "lines", seeds: broker::line_seeds, check: broker::lines },
    Target { name: "frames", seeds: policy::frame_seeds, check: policy::frames },
    Target { name: "zip", seeds: workers::zip_seeds, check: workers::zip },
    Target { name: "json", seeds: workers::json_seeds, check: workers::json },
    Target { name: "addresses", seeds: broker::address_seeds, check: broker::addresses },
    Target { name: "profiles", seeds: broker::profile_seeds, check: broker::profiles },
    Target { name: "policies", seeds: policy::policy_seeds, check: policy::policies },
    Target { name: "indexes", seeds: policy::index_seeds, check: policy::indexes },
    Target { name: "packs", seeds: catalog::pack_seeds, check: catalog::packs },
    Target { name: "systems", seeds: catalog::system_seeds, check: catalog::systems },
    Target { name: "snippets", seeds: catalog::snippet_seeds, check: catalog::snippets },
    Target { name: "checks", seeds: checks::file_seeds, check: checks::files },
    Target { name: "sources", seeds: checks::source_seeds, check: checks::sources },
    Target { name: "ledgers", seeds: checks::ledger_seeds, check: checks::ledgers },
    Target { name: "tables", seeds: readers::table_seeds, check: readers::tables },
    Target { name: "documents", seeds: readers::document_seeds, check: readers::documents },
    Target { name: "snapshots", seeds: readers::snapshot_seeds, check: readers::snapshots },
];

pub fn named(name: &str) -> Target {
    ALL.into_iter().find(|target| target.name == name).expect("there is such a target")
}

fn fixtures() -> PathBuf {
    let manifests = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    manifests.map(|folder| folder.join("tests/fixtures")).find(|path| path.is_dir()).unwrap()
}

/// The files beneath a folder of the fixtures, in order.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fixtures().join(folder).read_dir().unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

fn small_files(folder: &str, extension: &str) -> Vec<Vec<u8>> {
    let paths = files_in(folder.as_ref()).into_iter();
    let paths = paths.filter(|path| path.extension().is_some_and(|found| found == extension));
    paths.map(|path| std::fs::read(path).unwrap()).filter(|bytes| bytes.len() < 12_000).collect()
}

fn body_of(reply: &impl Reply) -> Vec<u8> {
    frame::encode(reply).unwrap().split_off(size_of::<frame::Header>())
}

/// The reply in a frame's body, if the broker would believe it.
fn believed<R: Reply>(policy: &str, body: &[u8]) -> Option<R> {
    let name = PolicyName::ALL.iter().find(|name| name.code() == policy).unwrap();
    let (policy, grants) = (guichet_policy::embedded(*name), Grants::all());
    (body.len() <= policy.reply(R::NAME, &grants)?.max_bytes).then_some(())?;
    frame::decode_reply(body).filter(|reply| is_admitted(reply, policy, &grants))
}

/// An honest worker never breaks its policy, whatever its input.
#[track_caller]
fn assert_believed<R: Reply>(policy: &str, reply: &R) {
    assert!(believed::<R>(policy, &body_of(reply)).is_some(), "{}", serde_json::json!(reply));
}
