//! What workers make of evidence files and of a page's snapshot.

use std::io::Read;

use guichet_evidence::examiner::Facts;
use guichet_protocol::browser::Capture;
use guichet_protocol::browser::reader::{Known, Purpose, Shape, Task, View, Wanted};
use guichet_protocol::evidence::{FormatError, Parsed};
use guichet_protocol::{Reply, browser};
use guichet_workers::internals::{delimited_facts, document_facts, pdf_facts, read_page};

use super::{assert_believed, small_files};

/// Whether the file was counted. Either way, the broker takes the worker's reply.
fn is_counted<T>(policy: &str, wrap: fn(T) -> Facts, facts: Result<T, FormatError>) -> bool
where
    Parsed<T>: Reply,
{
    let reply = facts.map_or_else(|error| Parsed::Flaw { error, format: None }, Parsed::Facts);
    assert_believed(policy, &reply);
    let Parsed::Facts(facts) = reply else { return false };
    assert!(wrap(facts).are_coherent());
    true
}

pub fn table_seeds() -> Vec<Vec<u8>> {
    let wide: Vec<u8> = "\u{FEFF}a\tb\n1\té\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let narrow = ["a,b\r\n\"x,\n\"\"y\",=1\r\n\r\n", "sep=;\na;b\n1,5;é\n"];
    narrow.map(Vec::from).into_iter().chain([wide]).collect()
}

/// The counts do not depend on how the bytes arrive.
pub fn tables(bytes: &[u8]) -> bool {
    let (first, second) = bytes.split_at(bytes.len() / 2);
    let whole = delimited_facts(bytes, None);
    assert_eq!(format!("{whole:?}"), format!("{:?}", delimited_facts(first.chain(second), None)));
    is_counted("table", Facts::Table, whole)
}

pub fn document_seeds() -> Vec<Vec<u8>> {
    ["docx", "odt", "pdf"]
        .iter()
        .flat_map(|extension| small_files("documents", extension))
        .collect()
}

pub fn documents(bytes: &[u8]) -> bool {
    if bytes.starts_with(b"PK") {
        is_counted("document", Facts::Document, document_facts(bytes))
    } else {
        is_counted("pdf", Facts::Pdf, pdf_facts(bytes.into(), None))
    }
}

pub fn snapshot_seeds() -> Vec<Vec<u8>> {
    small_files("snapshots", "json")
}

/// Whatever the browser says of a page, the broker takes the reading, and a secret is not in it.
pub fn snapshots(bytes: &[u8]) -> bool {
    const SECRET: &str = "hunter2-secret";
    // In each text of the snapshot that has a space.
    let snapshot = String::from_utf8_lossy(bytes).replace(' ', &format!(" {SECRET} "));
    let view = View { tree: true, elements: true, region: None, contains: None, max_bytes: 8_000 };
    let everything = Wanted { shape: Shape::All, next: Some(String::new()), page: 1 };
    [
        Purpose::Observe(view),
        Purpose::Tabulate { table: None, first_row: 0, max_bytes: 8_000 },
        Purpose::Record { pane: None, wanted: Some(everything) },
    ]
    .into_iter()
    .all(|purpose| {
        let capture = Capture { snapshot: snapshot.clone(), density: 1_000, ..Capture::default() };
        let secrets = Known { secrets: vec![SECRET.into()], ..Known::default() };
        let task = Task { capture, secrets, sensitive: Vec::new(), purpose };
        let Some(reading): Option<browser::reader::Reading> = read_page(&task) else {
            return false;
        };
        assert_believed("reader", &reading);
        let shown = serde_json::json!([reading.observation, reading.table]).to_string();
        assert!(!shown.contains(SECRET), "{shown}");
        true
    })
}
