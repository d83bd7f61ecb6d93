//! What guards the channel: policy files, and the frames that are held to them.

use guichet_evidence::examiner::{Examined, Facts};
use guichet_evidence::response::{Gathered, respond};
use guichet_evidence::{Entry, Source};
use guichet_exports::results as export_results;
use guichet_policy::{Arch, Grants, Policy, PolicyName, disclosure, seccomp};
use guichet_protocol::browser::{driver, reader};
use guichet_protocol::evidence::{Parsed, Pictures};
use guichet_protocol::export::{Findings, Judgement, Role};
use guichet_protocol::{Job, Reply, catalog, frame, index};
use guichet_workers::internals::{examine_export, xlsx_facts};

use super::{believed, body_of, small_files};

/// The first byte chooses among these.
const READERS: [fn(&[u8]) -> bool; 17] = [
    judgement,
    |body| is_believed::<Findings>("export", body),
    |body| facts("table", Facts::Table, body),
    |body| facts("text", Facts::Text, body),
    |body| facts("pdf", Facts::Pdf, body),
    |body| facts("image", Facts::Image, body),
    |body| facts("document", Facts::Document, body),
    |body| facts("file", Facts::File, body),
    |body| is_believed::<index::Listing>("index", body),
    |body| is_believed::<index::Compared>("index", body),
    |body| is_believed::<Pictures>("pdf", body),
    |body| is_believed::<driver::Report>("driver", body),
    |body| is_believed::<guichet_protocol::browser::Counts>("counter", body),
    |body| is_believed::<reader::Reading>("reader", body),
    |body| is_believed::<catalog::Answered>("catalog", body),
    |body| is_believed::<catalog::Built>("catalog-build", body),
    |body| frame::decode::<Job>(body).is_some(),
];

pub fn frame_seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for export in small_files("delivery", "zip").iter().step_by(4) {
        let findings = examine_export(&[(Role::Current, export), (Role::Previous, export)]);
        seeds.push([vec![0], body_of(&findings.judgement)].concat());
        seeds.push([vec![1], body_of(&findings)].concat());
    }
    for workbook in small_files("tables", "xlsx") {
        seeds.push([vec![2], body_of(&Parsed::Facts(xlsx_facts(&workbook).unwrap()))].concat());
    }
    // In postcard, some run of zeros or of ones is a value of most types.
    let runs = (0..17).flat_map(|kind| {
        (0..60).map(move |at| [vec![kind], vec![at % 2; usize::from(at / 2)]].concat())
    });
    seeds.extend(runs.filter(|seed| frames(seed)));
    seeds
}

/// A reply that passes its policy still does when it is encoded again. A verdict and a file's
/// counts also go through the broker's code, which must neither panic nor give an overlong result.
pub fn frames(bytes: &[u8]) -> bool {
    bytes
        .split_first()
        .is_some_and(|(kind, body)| READERS[usize::from(*kind) % READERS.len()](body))
}

fn is_believed<R: Reply>(policy: &str, body: &[u8]) -> bool {
    let again = |reply: &R| assert!(believed::<R>(policy, &body_of(reply)).is_some());
    believed(policy, body).inspect(again).is_some()
}

fn judgement(body: &[u8]) -> bool {
    let Some(judgement) = believed::<Judgement>("export", body) else { return false };
    assert!(export_results::verdict(&judgement).to_string().len() < 32_000);
    assert!(export_results::comparison(&judgement)["comparable"].is_boolean());
    true
}

fn facts<T>(policy: &str, wrap: fn(T) -> Facts, body: &[u8]) -> bool
where
    Parsed<T>: Reply,
{
    let Some(Parsed::Facts(facts)) = believed::<Parsed<T>>(policy, body) else { return false };
    let facts = wrap(facts);
    if !facts.are_coherent() {
        return false;
    }
    let source = Source {
        id: "a".into(),
        type_name: "text",
        role: guichet_evidence::Role::Other,
        reference: "b".into(),
    };
    let entry = Entry::new(source, Examined { sha256: [0; 32], facts, pictures: Vec::new() });
    let outcome = respond("review", vec![Ok(Gathered::Entry(entry.into()))], false, false, None);
    assert!(!outcome.is_error && outcome.payload.to_string().len() < 65_536);
    true
}

pub fn index_seeds() -> Vec<Vec<u8>> {
    let hash = "ab".repeat(32);
    let ours = format!("# guichet index, version 1\n{hash}  a b/c\n\\{hash}  d\\ne\\\\\n");
    vec![ours.into(), format!("{hash} *./-\r\n{hash}  é\r\n").into()]
}

/// An index that is read can be written, and then says the same.
pub fn indexes(bytes: &[u8]) -> bool {
    let Ok(read) = index::Index::parse(bytes) else { return false };
    assert_eq!(index::Index::parse(&read.to_bytes()), Ok(read));
    true
}

pub fn policy_seeds() -> Vec<Vec<u8>> {
    PolicyName::ALL.iter().map(|name| guichet_policy::text(*name).into()).collect()
}

/// `policy diff` reads other people's files. A grant never lowers a bound.
pub fn policies(bytes: &[u8]) -> bool {
    let Ok(Ok(policy)) = str::from_utf8(bytes).map(Policy::parse) else { return false };
    let bound = |grants| disclosure::bound(&policy, &grants).map_or(u64::MAX, u64::from);
    assert!(bound(Grants::default()) <= bound(Grants::all()));
    Arch::ALL.into_iter().all(|arch| seccomp::compile(&policy, &Grants::all(), arch).is_ok())
}
