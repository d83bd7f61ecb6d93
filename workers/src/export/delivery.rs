//! The Delivery document: its schema (S), fingerprint (F), links (L) and invariants (I).

use std::collections::HashSet;

use guichet_protocol::export::{Counts, Place, Reason, Rule, Violation};

use super::json::Value;
use super::shape::{FINGERPRINT, PRODUCT, Shape, UNBOUNDED, identifier};
use super::{canonical, count, failure, recognize, time};

/// `formatVersion`, `schemaVersion` and `schemaUrl`: all that sets V4 and V5 apart.
const VERSIONS: [[&str; 3]; 2] = [
    [
        "blackproof-proofpack-delivery-v4",
        "blackproof-proofpack-delivery-schema-v4",
        "https://blackproof.fr/proofpack-delivery-schema.json",
    ],
    [
        "blackproof-proofpack-delivery-v5",
        "blackproof-proofpack-delivery-schema-v5",
        "https://blackproof.fr/schemas/proofpack-delivery/v5.schema.json",
    ],
];

const DOCUMENT: Shape = Shape::Object(&[
    ("product", PRODUCT),
    ("formatVersion", Shape::Chars(UNBOUNDED)),
    ("schemaVersion", Shape::Chars(UNBOUNDED)),
    ("schemaUrl", Shape::Chars(UNBOUNDED)),
    ("methodVersion", Shape::Chars(UNBOUNDED)),
    ("deliveryId", identifier("delivery_")),
    ("verificationProfile", PROFILE),
    ("case", CASE),
    ("questions", Shape::List { of: &QUESTION, min: 1, max: UNBOUNDED }),
    ("generatedAt", Shape::Passing(Rule::S6, |text| time::instant(text).is_some())),
    ("fingerprint", FINGERPRINT),
]);

const PROFILE: Shape = Shape::Object(&[
    ("id", Shape::OneOf(&["blackproof-local-integrity-v1"])),
    ("verifies", Shape::Exactly(&["schema", "fingerprint", "links", "invariants"])),
    (
        "doesNotVerify",
        Shape::Exactly(&[
            "issuer-identity",
            "declaration-truth",
            "legal-validity",
            "trusted-timestamp",
        ]),
    ),
]);

const CASE: Shape = Shape::Object(&[
    ("id", identifier("case_")),
    ("title", Shape::Chars(UNBOUNDED)),
    ("framework", Shape::Chars(UNBOUNDED)),
]);

const QUESTION: Shape = Shape::Object(&[
    ("id", identifier("question_")),
    ("text", Shape::Chars(10_000)),
    ("answer", Shape::Chars(10_000)),
    ("reservation", Shape::Optional(&Shape::Chars(5_000))),
    ("evidence", Shape::List { of: &EVIDENCE, min: 0, max: UNBOUNDED }),
]);

const EVIDENCE: Shape = Shape::Object(&[
    ("id", identifier("evidence_")),
    ("title", Shape::Chars(UNBOUNDED)),
    ("category", Shape::OneOf(CATEGORIES)),
    ("disclosure", Shape::OneOf(&["reference-only"])),
    ("publicReference", Shape::Chars(240)),
]);

const CATEGORIES: &[&str] = &[
    "access-control",
    "backup",
    "incident-response",
    "business-continuity",
    "supplier-security",
    "governance",
    "logging-monitoring",
    "vulnerability-management",
    "data-protection",
    "unknown",
];

/// A document that has passed the schema.
pub struct Delivery<'a> {
    pub root: Value<'a>,
}

impl<'a> Delivery<'a> {
    pub fn new(root: Value<'a>) -> Result<Self, Violation> {
        let known = VERSIONS.iter().find(|[format, ..]| root["formatVersion"].as_str() == *format);
        let Some([_, schema, url]) = known else {
            return Err(match recognize::other_json(&root) {
                Some(reason) => failure(Rule::S1, reason),
                None => at_member(Rule::S1, Reason::SchemaViolation, None, "formatVersion"),
            });
        };
        DOCUMENT
            .check(&root)
            .map_err(|found| found.failure(found.rule, Reason::SchemaViolation))?;
        for (member, wanted) in [("schemaVersion", schema), ("schemaUrl", url)] {
            if root[member].as_str() != *wanted {
                return Err(at_member(Rule::S3, Reason::SchemaViolation, None, member));
            }
        }
        Ok(Self { root })
    }

    /// Each question with its number.
    pub fn questions(&self) -> impl Iterator<Item = (u32, &Value<'a>)> {
        (1..).zip(self.root["questions"].items())
    }

    /// Each evidence item, with its question's number and its own.
    fn evidence(&self) -> impl Iterator<Item = (u32, u32, &Value<'a>)> {
        self.questions().flat_map(|(number, question)| {
            (1..)
                .zip(question["evidence"].items())
                .map(move |(position, item)| (number, position, item))
        })
    }

    pub fn fingerprint_failures(&self) -> Vec<Violation> {
        let broken = !canonical::is_sealed(&self.root, "fingerprint");
        Vec::from_iter(
            broken.then(|| at_member(Rule::F1, Reason::FingerprintMismatch, None, "fingerprint")),
        )
    }

    pub fn link_failures(&self) -> Vec<Violation> {
        // Their prefixes keep the two kinds of identifier apart.
        let mut seen = HashSet::new();
        self.first_failures([Rule::L1, Rule::L2], Reason::DuplicateId, ["id", "id"], |id| {
            !seen.insert(id.as_str())
        })
    }

    pub fn invariant_failures(&self) -> Vec<Violation> {
        let members = ["answer", "publicReference"];
        self.first_failures([Rule::I1, Rule::I2], Reason::BlankField, members, |text| {
            text.text().is_blank()
        })
    }

    /// The first question, and the first evidence item, whose member `fails`.
    fn first_failures<'s>(
        &'s self,
        rules: [Rule; 2],
        reason: Reason,
        members: [&str; 2],
        mut fails: impl FnMut(&'s Value<'a>) -> bool,
    ) -> Vec<Violation> {
        let question = (self.questions().find(|(_, question)| fails(&question[members[0]])))
            .map(|(number, _)| at_member(rules[0], reason, Some(number), members[0]));
        let evidence = self.evidence().find(|(.., item)| fails(&item[members[1]])).map(
            |(number, position, _)| {
                at_member(
                    rules[1],
                    reason,
                    Some(number),
                    &format!("evidence[{position}].{}", members[1]),
                )
            },
        );
        question.into_iter().chain(evidence).collect()
    }

    pub fn questions_with_reservations(&self) -> Vec<u32> {
        let reserved =
            self.questions().filter(|(_, question)| !question["reservation"].text().is_blank());
        reserved.map(|(number, _)| number).collect()
    }

    pub fn counts(&self) -> Counts {
        Counts {
            questions: count(self.questions().count()),
            evidence_references: count(self.evidence().count()),
            reservations: count(self.questions_with_reservations().len()),
        }
    }
}

pub fn at_member(rule: Rule, reason: Reason, question: Option<u32>, member: &str) -> Violation {
    Violation {
        rule,
        reason,
        place: Place { question, member: Some(member.into()), ..Place::default() },
    }
}
