//! The manifest of a Delivery ZIP (M), and the labels that it gives the files (A1).

use guichet_protocol::export::{Entry, Reason, Rule, Violation};
use guichet_protocol::sha256_hex;

use super::archive::{Archive, at, inside};
use super::delivery::{Delivery, at_member};
use super::json::Value;
use super::shape::{FINGERPRINT, PRODUCT, STRICT_TIME, Shape, identifier};
use super::{canonical, recognize};

pub const VERSION: &str = "blackproof-proofpack-delivery-zip-v1";

const MANIFEST: Shape = Shape::Object(&[
    ("product", PRODUCT),
    ("manifestVersion", Shape::OneOf(&[VERSION])),
    ("caseId", identifier("case_")),
    ("generatedAt", STRICT_TIME),
    ("deliveryFingerprint", FINGERPRINT),
    ("files", Shape::List { of: &DESCRIPTOR, min: LABELS.len(), max: LABELS.len() }),
    ("manifestFingerprint", FINGERPRINT),
]);

const DESCRIPTOR: Shape = Shape::Object(&[
    ("filename", Shape::Prose(160)),
    ("contentType", Shape::Prose(160)),
    ("purpose", Shape::Prose(500)),
    ("size", Shape::Integer { max: 5_000_000 }),
    ("sha256", Shape::Hex { prefix: "", digits: 64 }),
]);

/// Each described file, with its `contentType` and `purpose`.
const LABELS: [(Entry, &str, &str); 4] = [
    (
        Entry::Delivery,
        "application/json",
        "Dossier de transmission externe minimal et lisible par machine.",
    ),
    (
        Entry::Response,
        "text/markdown",
        "Réponses et réserves explicitement autorisées pour le tiers.",
    ),
    (Entry::References, "text/csv", "Références minimales de preuves explicitement autorisées."),
    (Entry::Readme, "text/markdown", "Portée et limites du dossier de transmission."),
];

/// A manifest that has passed M1 and M2.
pub struct Manifest<'a> {
    root: Value<'a>,
}

impl<'a> Manifest<'a> {
    pub fn new(root: Value<'a>) -> Result<Self, Violation> {
        MANIFEST.check(&root).map_err(|found| {
            found.failure(
                if found.is_under("files") { Rule::M2 } else { Rule::M1 },
                Reason::ManifestInvalid,
            )
        })?;
        let this = Self { root };
        if LABELS.iter().any(|(entry, ..)| *this.descriptor(*entry) == Value::Null) {
            return Err(at_member(Rule::M2, Reason::ManifestInvalid, None, "files"));
        }
        Ok(this)
    }

    fn descriptor(&self, entry: Entry) -> &Value<'a> {
        let mut descriptors = self.root["files"].items().iter();
        descriptors.find(|file| file["filename"].as_str() == entry.code()).unwrap_or(&Value::Null)
    }

    /// M3 to M5. Without a `delivery`, M5 is for the caller to fail.
    pub fn failures(&self, archive: &Archive, delivery: Option<&Delivery>) -> Vec<Violation> {
        let mismatch = |rule, member| {
            inside(Entry::Manifest, at_member(rule, Reason::ManifestMismatch, None, member))
        };
        let mut failures = Vec::new();
        if !canonical::is_sealed(&self.root, "manifestFingerprint") {
            failures.push(mismatch(Rule::M3, "manifestFingerprint"));
        }
        for (entry, ..) in LABELS {
            let descriptor = self.descriptor(entry);
            let is_described = |bytes: &[u8]| {
                descriptor["size"].integer().is_some_and(|size| size as usize == bytes.len())
                    && descriptor["sha256"].as_str() == sha256_hex(bytes)
            };
            if !is_described(archive.file(entry)) {
                let reasons = recognize::resaving(
                    archive.file(entry),
                    is_described,
                    Reason::ManifestMismatch,
                );
                failures.extend(reasons.into_iter().map(at(entry, Rule::M4)));
            }
        }
        if let Some(Delivery { root }) = delivery {
            let declared = [
                ("deliveryFingerprint", &root["fingerprint"]),
                ("caseId", &root["case"]["id"]),
                ("generatedAt", &root["generatedAt"]),
            ];
            let differing = declared.iter().filter(|(member, value)| self.root[member] != **value);
            failures.extend(differing.map(|(member, _)| mismatch(Rule::M5, member)));
        }
        failures
    }

    /// A1.
    pub fn label_failures(&self) -> Vec<Violation> {
        let relabelled = LABELS.iter().filter(|(entry, content_type, purpose)| {
            let descriptor = self.descriptor(*entry);
            descriptor["contentType"].as_str() != *content_type
                || descriptor["purpose"].as_str() != *purpose
        });
        relabelled.map(|(entry, ..)| at(*entry, Rule::A1)(Reason::AnnexMismatch)).collect()
    }
}
