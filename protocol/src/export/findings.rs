//! The richer reply for the operator's terminal. A server never accepts it.

use serde::{Deserialize, Serialize};

use super::{ChangeCounts, Judgement, Reason, Warning};
use crate::Reply;

#[derive(Debug, Serialize, Deserialize)]
pub struct Findings {
    pub judgement: Judgement,
    /// The current export, then the previous one if there is one.
    pub files: Vec<Details>,
    pub changes: Option<Changes>,
    /// Present when the file to verify is a change report instead of an export.
    pub report_check: Option<ReportCheck>,
    /// The change report that was asked for.
    pub report: Option<Report>,
    /// The RFC 7638 thumbprint of the key that made a valid signature.
    pub signing_key: Option<String>,
    /// Present when the file to verify says that it is a signature or a revocation.
    pub claim: Option<Claim>,
}

/// What a detached file says that it is about. Nothing in it has been checked.
#[derive(Debug, Serialize, Deserialize)]
pub struct Claim {
    /// The fingerprint of an export, or of a revocation.
    pub subject: String,
    /// A revocation's own fingerprint. `None` for a signature.
    pub revocation: Option<String>,
}

impl Reply for Findings {
    const NAME: &'static str = "findings";
}

/// Questions are numbered from 1, in the order of the document.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Details {
    pub fingerprint: Option<String>,
    /// Present, like `generated_at`, when the document matches the format's schema.
    pub title: Option<String>,
    pub generated_at: Option<String>,
    pub questions_with_reservations: Vec<u32>,
    pub questions_with_secrets: Vec<u32>,
    /// Questions that read the same as another one.
    pub repeated_questions: Vec<u32>,
    pub failures: Vec<Violation>,
    /// The first place at which each warning applies.
    pub notices: Vec<Notice>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Violation {
    pub rule: Rule,
    pub reason: Reason,
    pub place: Place,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Notice {
    pub warning: Warning,
    pub place: Place,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Place {
    pub entry: Option<Entry>,
    pub line: Option<u32>,
    pub question: Option<u32>,
    /// A path such as `evidence[2].title`, from the question if there is one.
    pub member: Option<String>,
}

/// Question numbers. Those in `removed` refer to the previous export, the rest to the current one.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Changes {
    pub added: Vec<u32>,
    pub removed: Vec<u32>,
    pub answer_changed: Vec<u32>,
    pub reservation_changed: Vec<u32>,
    pub evidence_changed: Vec<u32>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ReportCheck {
    /// Present when the report is valid.
    pub summary: Option<ChangeCounts>,
}

/// The text of a change report, or the rule that it would break: an export may
/// hold more than a report can.
#[derive(Debug, Serialize, Deserialize)]
pub enum Report {
    #[serde(rename = "text")]
    Text(String),
    #[serde(rename = "unfit")]
    Unfit(Rule),
}

closed_list! {
    /// The five files of a Delivery ZIP.
    pub enum Entry {
        Delivery = "delivery.json",
        Response = "reponse-fournisseur.md",
        References = "references-preuves.csv",
        Readme = "README.md",
        Manifest = "manifest.json",
    }
}

closed_list! {
    /// The rules of the Delivery format, as `docs/exports.md` lists them.
    pub enum Rule {
        N2 = "N2", J1 = "J1", J2 = "J2", J3 = "J3",
        S1 = "S1", S2 = "S2", S3 = "S3", S4 = "S4", S5 = "S5", S6 = "S6",
        F1 = "F1", L1 = "L1", L2 = "L2", I1 = "I1", I2 = "I2",
        Z1 = "Z1", Z2 = "Z2", Z3 = "Z3", Z4 = "Z4", Z5 = "Z5", Z6 = "Z6",
        Z7 = "Z7", Z8 = "Z8", Z9 = "Z9", Z10 = "Z10", Z11 = "Z11",
        M1 = "M1", M2 = "M2", M3 = "M3", M4 = "M4", M5 = "M5",
        A1 = "A1", A2 = "A2", A3 = "A3", A4 = "A4", A5 = "A5",
        P1 = "P1", P2 = "P2", P3 = "P3",
    }
}
