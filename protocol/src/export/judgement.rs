//! All that a server ever learns about its exports.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Reply;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Judgement {
    pub current: Verdict,
    pub provenance: Provenance,
    pub comparison: Option<Comparison>,
}

impl Reply for Judgement {
    const NAME: &'static str = "judgement";
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Verdict {
    pub checks: Checks,
    /// Empty exactly when the export is valid.
    pub reasons: BTreeSet<Reason>,
    pub warnings: BTreeSet<Warning>,
    pub counts: Option<Counts>,
}

impl Verdict {
    pub fn is_valid(&self) -> bool {
        self.reasons.is_empty()
    }
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Checks {
    pub schema: bool,
    pub fingerprint: bool,
    pub links: bool,
    pub invariants: bool,
    /// Present for a ZIP.
    pub archive: Option<ArchiveChecks>,
}

impl Checks {
    pub fn all_pass(&self) -> bool {
        let archive = self.archive.is_none_or(|zip| zip.manifest && zip.sidecars);
        self.schema && self.fingerprint && self.links && self.invariants && archive
    }
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct ArchiveChecks {
    pub manifest: bool,
    pub sidecars: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Counts {
    pub questions: u32,
    pub evidence_references: u32,
    pub reservations: u32,
}

closed_list! {
    /// Why a file is not a valid export.
    pub enum Reason {
        EmptyFile = "empty_file",
        TooLarge = "too_large",

        MasterDossier = "master_dossier",
        /// A backup is not encrypted. The code keeps its name for the programs that expect it.
        Backup = "encrypted_backup",
        OlderVersion = "older_version",
        NewerVersion = "newer_version",
        DetachedFile = "detached_file",
        PdfDocument = "pdf_document",
        OfficeDocument = "office_document",
        NotAnExport = "not_an_export",

        ByteOrderMark = "byte_order_mark",
        Utf16 = "utf16",
        ZippedAgain = "zipped_again",
        TopFolder = "top_folder",
        MacosxFolder = "macosx_folder",
        LineEndsConverted = "line_ends_converted",

        RepeatedMember = "repeated_member",
        IllFormedUtf8 = "ill_formed_utf8",
        BytesAfterDeflate = "bytes_after_deflate",

        InvalidJson = "invalid_json",
        SchemaViolation = "schema_violation",
        FingerprintMismatch = "fingerprint_mismatch",
        DuplicateId = "duplicate_id",
        BlankField = "blank_field",

        ZipDamaged = "zip_damaged",
        ZipIrregular = "zip_irregular",
        ZipWrongEntries = "zip_wrong_entries",
        ZipUnsupported = "zip_unsupported",
        ManifestInvalid = "manifest_invalid",
        ManifestMismatch = "manifest_mismatch",
        AnnexMismatch = "annex_mismatch",
    }
}

impl Reason {
    pub fn is_another_kind_of_file(self) -> bool {
        (Self::MasterDossier..=Self::NotAnExport).contains(&self)
    }
}

closed_list! {
    /// What deserves a look, and leaves an export valid.
    pub enum Warning {
        ArchiveComment = "archive_comment",
        InvisibleCharacters = "invisible_characters",
        BidirectionalCharacters = "bidirectional_characters",
        UnpairedSurrogates = "unpaired_surrogates",
        TrustKeyIsPrivate = "trust_key_is_private",
        TrustKeyIsTheSignature = "trust_key_is_the_signature",
        PossibleSecret = "possible_secret",
    }
}

impl Warning {
    pub fn is_about_the_trusted_key(self) -> bool {
        matches!(self, Self::TrustKeyIsPrivate | Self::TrustKeyIsTheSignature)
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Provenance {
    pub signature: SignatureState,
    pub revocation: RevocationState,
    /// The file given as the trusted key holds no P-256 public key.
    pub unusable_trust_key: bool,
}

closed_list! {
    pub enum SignatureState {
        Absent = "absent",
        Invalid = "invalid",
        Untrusted = "untrusted",
        Trusted = "trusted",
    }
}

closed_list! {
    pub enum RevocationState {
        Absent = "absent",
        Invalid = "invalid",
        Unsigned = "unsigned",
        Signed = "signed",
    }
}

impl RevocationState {
    pub fn is_revoked(self) -> bool {
        matches!(self, Self::Unsigned | Self::Signed)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Comparison {
    /// Empty exactly when the pair is comparable.
    pub obstacles: BTreeSet<Obstacle>,
    /// Present when both exports are valid.
    pub pair: Option<Pair>,
    pub counts: Option<ChangeCounts>,
}

impl Comparison {
    pub fn is_comparable(&self) -> bool {
        self.obstacles.is_empty()
    }
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Pair {
    pub same_case_id: bool,
    /// The previous export was generated after the current one.
    pub seems_swapped: bool,
    /// They share their questions, and nearly no answer.
    pub few_answers_match: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct ChangeCounts {
    pub added: u32,
    pub removed: u32,
    pub changed: u32,
    pub unchanged: u32,
}

closed_list! {
    /// Why two files cannot be compared.
    pub enum Obstacle {
        PreviousInvalid = "previous_invalid",
        CurrentInvalid = "current_invalid",
        TitleDiffers = "title_differs",
        FrameworkDiffers = "framework_differs",
        RepeatedQuestion = "repeated_question",
    }
}
