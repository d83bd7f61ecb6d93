//! Judges one export, by running the rules in the order that the format sets.

use guichet_protocol::export::{
    ArchiveChecks, Checks, Details, Entry, Notice, Place, Reason, Rule, Verdict, Violation, Warning,
};

use super::archive::{Archive, at, inside};
use super::delivery::Delivery;
use super::manifest::{self, Manifest};
use super::recognize::{self, BOM};
use super::{annex, failure, hidden, json, label};
use crate::input::Input;

const MAX_JSON_BYTES: usize = 2_000_000;

/// A file with its container opened. What is parsed from it borrows from this.
pub enum Unpacked<'a> {
    Json(&'a [u8]),
    Zip(Archive<'a>),
    Refused { is_zip: bool, failures: Vec<Violation> },
}

pub struct Verified<'a> {
    pub verdict: Verdict,
    pub details: Details,
    /// Present when the export is valid.
    pub delivery: Option<Delivery<'a>>,
}

impl<'a> Unpacked<'a> {
    pub fn new(input: &'a Input) -> Self {
        let is_zip = input.bytes.starts_with(b"PK");
        let other = if is_zip { None } else { recognize::other_file(&input.bytes) };
        let failures = match other {
            _ if input.bytes.is_empty() => vec![failure(Rule::N2, Reason::EmptyFile)],
            Some(reason @ (Reason::ByteOrderMark | Reason::Utf16)) => {
                vec![failure(Rule::J1, reason)]
            }
            Some(reason) => vec![failure(Rule::J3, reason)],
            None if input.oversized => vec![failure(Rule::N2, Reason::TooLarge)],
            None if !is_zip => return Self::Json(&input.bytes),
            None => match Archive::open(&input.bytes) {
                Ok(archive) => return Self::Zip(archive),
                Err(failures) => failures,
            },
        };
        Self::Refused { is_zip, failures }
    }

    pub fn verify(&self) -> Verified<'_> {
        let mut run = Run::default();
        let delivery = match self {
            Self::Json(bytes) => run.document(bare_document(bytes)),
            Self::Zip(archive) => run.archive(archive),
            Self::Refused { is_zip, failures } => {
                run.checks.archive = is_zip.then(ArchiveChecks::default);
                run.failures.clone_from(failures);
                None
            }
        };
        run.conclude(delivery)
    }
}

fn bare_document(bytes: &[u8]) -> Result<Delivery<'_>, Violation> {
    let delivery = json::decode(bytes).and_then(json::parse).and_then(Delivery::new);
    match delivery {
        // The wrong kind of file is often a large one, and its kind is the better reason.
        Err(failure) if failure.rule == Rule::S1 && failure.reason != Reason::SchemaViolation => {
            Err(failure)
        }
        _ if bytes.len() > MAX_JSON_BYTES => Err(failure(Rule::N2, Reason::TooLarge)),
        delivery => delivery,
    }
}

/// Z10.
fn entry_text<'a>(archive: &'a Archive, entry: Entry) -> Result<&'a str, Violation> {
    let bytes = archive.file(entry);
    json::decode(bytes.strip_prefix(BOM).unwrap_or(bytes)).map_err(|found| {
        let reason = if recognize::is_utf16(bytes) { Reason::Utf16 } else { found.reason };
        inside(entry, Violation { rule: Rule::Z10, reason, ..found })
    })
}

/// Z11 and J3.
fn entry_value(text: &str) -> Result<json::Value<'_>, Violation> {
    if text.is_empty() { Err(failure(Rule::Z11, Reason::InvalidJson)) } else { json::parse(text) }
}

#[derive(Default)]
struct Run {
    checks: Checks,
    failures: Vec<Violation>,
    notices: Vec<Notice>,
    questions_with_secrets: Vec<u32>,
}

impl Run {
    /// Records the failures of one check, and returns whether it passed.
    fn passes(&mut self, failures: Vec<Violation>) -> bool {
        let passed = failures.is_empty();
        self.failures.extend(failures);
        passed
    }

    fn document<'a>(&mut self, delivery: Result<Delivery<'a>, Violation>) -> Option<Delivery<'a>> {
        let delivery = delivery.map_err(|failure| self.failures.push(failure)).ok()?;
        self.checks.schema = true;
        self.checks.fingerprint = self.passes(delivery.fingerprint_failures());
        self.checks.links = self.passes(delivery.link_failures());
        self.checks.invariants = self.passes(delivery.invariant_failures());
        (self.notices, self.questions_with_secrets) = hidden::notices(&delivery);
        Some(delivery)
    }

    fn archive<'a>(&mut self, archive: &'a Archive) -> Option<Delivery<'a>> {
        self.checks.archive = Some(ArchiveChecks::default());
        let texts = entry_text(archive, Entry::Delivery)
            .and_then(|delivery| Ok((delivery, entry_text(archive, Entry::Manifest)?)));
        let (delivery, manifest) = texts.map_err(|failure| self.failures.push(failure)).ok()?;

        let delivery = self.document(match delivery.len() {
            ..=MAX_JSON_BYTES => entry_value(delivery).and_then(Delivery::new),
            _ => Err(at(Entry::Delivery, Rule::J2)(Reason::TooLarge)),
        });
        let is_valid_document = self.failures.is_empty();
        let failed = self.failures.iter_mut().map(|failure| &mut failure.place);
        let noticed = self.notices.iter_mut().map(|notice| &mut notice.place);
        failed.chain(noticed).for_each(|place| place.entry = Some(Entry::Delivery));

        if let Some(Delivery { root }) = &delivery {
            let usual = format!("{} | {}", manifest::VERSION, root["fingerprint"].as_str());
            if !archive.comment.is_empty() && archive.comment != usual.as_bytes() {
                self.notices
                    .push(Notice { warning: Warning::ArchiveComment, place: Place::default() });
            }
        }

        match entry_value(manifest).and_then(Manifest::new) {
            Ok(manifest) => {
                let matches = self.passes(manifest.failures(archive, delivery.as_ref()));
                let sidecars =
                    delivery.as_ref().filter(|_| is_valid_document).is_some_and(|delivery| {
                        self.passes(
                            [manifest.label_failures(), annex::failures(delivery, archive)]
                                .concat(),
                        )
                    });
                self.checks.archive =
                    Some(ArchiveChecks { manifest: matches && delivery.is_some(), sidecars });
            }
            Err(mut failure) => {
                if failure.reason != Reason::RepeatedMember {
                    failure.reason = Reason::ManifestInvalid;
                }
                self.failures.push(inside(Entry::Manifest, failure));
            }
        }
        delivery
    }

    fn conclude(self, delivery: Option<Delivery>) -> Verified {
        let title = delivery
            .as_ref()
            .map(|it| label(&crate::secrets::masked(it.root["case"]["title"].as_str())));
        let generated_at = delivery.as_ref().map(|it| label(it.root["generatedAt"].as_str()));
        let delivery = delivery.filter(|_| self.failures.is_empty());
        let verdict = Verdict {
            checks: self.checks,
            reasons: self.failures.iter().map(|failure| failure.reason).collect(),
            warnings: self.notices.iter().map(|notice| notice.warning).collect(),
            counts: delivery.as_ref().map(Delivery::counts),
        };
        let details = Details {
            fingerprint: delivery
                .as_ref()
                .map(|valid| valid.root["fingerprint"].as_str().to_owned()),
            questions_with_reservations: delivery
                .as_ref()
                .map(Delivery::questions_with_reservations)
                .unwrap_or_default(),
            title,
            generated_at,
            questions_with_secrets: self.questions_with_secrets,
            repeated_questions: Vec::new(),
            failures: self.failures,
            notices: self.notices,
        };
        Verified { verdict, details, delivery }
    }
}
