//! Every message about a verdict. They are fixed text: none is built from a document.

use guichet_protocol::export::{Obstacle, Reason, RevocationState, SignatureState, Warning};

pub const VERDICT_LIMITATION: &str = "This is about the file as it was when it was read, at start-up. \
    Integrity says nothing of truth, compliance or the sender: whoever edits an export can seal it again.";

pub const COMPARISON_LIMITATION: &str = "This is about the files as they were when they were read, at \
    start-up. A reworded or renumbered question counts as one removed and one added. Counts do not say \
    whether a change matters. Real exports never share a case id, so `sameCaseId: false` is normal.";

pub const INVALID: &str = "Do not send this export, rely on it or call it verified. Whoever holds the file can \
    run `guichet verify` on it, which shows the rule and the place. A false check may be \
    one that could not run.";

pub const RESERVATIONS: &str = "Some answers carry a reservation. That asks for a second reading by a \
    person, and proves no flaw.";

pub const PREVIOUS_MISSING: &str =
    "No previous export has been selected yet, so there is nothing to compare with.";

pub const CURRENT_REVOKED: &str =
    "The current export is revoked. Do not send it or rely on it, whatever has changed.";

pub const SEEMS_SWAPPED: &str = "The previous export is dated after the current one. The two files may \
    be swapped, in which case added and removed are too.";

pub const FEW_QUESTIONS_MATCH: &str = "Fewer than half of the questions match. The questionnaire may \
    have been reworded or renumbered, or these may be two dossiers with the same title.";

pub const FEW_ANSWERS_MATCH: &str = "The two exports share their questions, and nearly no answer. They \
    may come from two suppliers who filled in one questionnaire. Check that before reading this as a change.";

pub fn reason(reason: Reason) -> &'static str {
    match reason {
        Reason::EmptyFile => {
            "The file is empty. Get it again from its author, or from the application."
        }
        Reason::TooLarge => {
            "The file is over a limit of the format: 2,000,000 bytes for the JSON, 10,000,000 for a ZIP, \
             5,000,000 for one file in it. Check that it is the Delivery export. If it is, its author must \
             export fewer answers."
        }
        Reason::MasterDossier => {
            "This looks like a master dossier, which holds internal notes and must never be sent. If you \
             received it, tell its author. They must export a Delivery from it."
        }
        Reason::Backup => {
            "This looks like a backup. Despite this code's name it is not encrypted: it holds the master \
             dossier in clear, and must never be sent. If you received it, tell its author. They must restore \
             it, and export a Delivery."
        }
        Reason::OlderVersion => {
            "This is a Delivery of an older version (V1 to V3). Its author must export it again with the \
             current application."
        }
        Reason::NewerVersion => "This is a Delivery of a version newer than V5. Update Guichet.",
        Reason::DetachedFile => {
            "This is a file that goes with an export (a signature, revocation, manifest or change report). \
             Select the Delivery itself."
        }
        Reason::PdfDocument => {
            "This is a PDF, which carries no fingerprint. Select the Delivery JSON or ZIP."
        }
        Reason::OfficeDocument => {
            "This is an office document, which carries no fingerprint. Select the Delivery JSON or ZIP."
        }
        Reason::NotAnExport => "This is not a BLACKPROOF export. Select the Delivery JSON or ZIP.",
        Reason::ByteOrderMark => {
            "An editor or a spreadsheet added a byte-order mark, which the official verifier rejects. Use \
             the original download, without saving it again."
        }
        Reason::Utf16 => {
            "The text was saved again as UTF-16, as Notepad and PowerShell can do. Use the original \
             download, which is UTF-8."
        }
        Reason::ZippedAgain => {
            "The files were zipped again by another program, whose layout the official verifier rejects. Use \
             the ZIP as the application wrote it."
        }
        Reason::TopFolder => {
            "The files are inside a folder, as after unzipping and zipping again. Use the ZIP as the \
             application wrote it."
        }
        Reason::MacosxFolder => {
            "The ZIP holds files that macOS adds (__MACOSX or .DS_Store). Use the ZIP as the application \
             wrote it; Safari unzips downloads unless told not to."
        }
        Reason::LineEndsConverted => {
            "The line ends of a file in the ZIP were converted, by an editor, git or a transfer in text \
             mode. Use the ZIP as the application wrote it."
        }
        Reason::RepeatedMember => {
            "A JSON member is given twice. No fingerprint covers the first value, and some programs would \
             show it. Its author must export it again."
        }
        Reason::IllFormedUtf8 => {
            "The text holds bytes that are not UTF-8, and that no fingerprint covers. It may have been saved \
             in another encoding. Use the original, or get a new export from its author."
        }
        Reason::BytesAfterDeflate => {
            "The ZIP hides bytes after the end of a compressed file, and no fingerprint covers them. Its \
             author must export it again."
        }
        Reason::InvalidJson => {
            "The JSON is cut short or malformed. Get it again from its author, or from the application."
        }
        Reason::SchemaViolation => {
            "The document does not have the shape that the format sets. Its author must export it again, and \
             not edit it."
        }
        Reason::FingerprintMismatch => {
            "The content does not match its fingerprint: it changed after it was sealed, by an edit or by a \
             program that rewrote its characters. Use the original, or get a new export from its author."
        }
        Reason::DuplicateId => {
            "Two questions or two references share an identifier. Its author must export it again."
        }
        Reason::BlankField => {
            "An answer or a reference is blank. Its author must fill it in or leave it out, and export \
             again."
        }
        Reason::ZipDamaged => {
            "The ZIP is cut short or damaged. Get it again from its author, or from the application."
        }
        Reason::ZipIrregular => {
            "The ZIP's records disagree, overlap, or leave bytes that belong to no file, so that two \
             programs could read it differently. Its author must export it again."
        }
        Reason::ZipWrongEntries => {
            "The ZIP does not hold exactly the five files of a Delivery. Use it as the application wrote it. \
             Any other file must travel beside it."
        }
        Reason::ZipUnsupported => {
            "The ZIP has a password, or a compression method other than deflate. Use it as the \
             application wrote it."
        }
        Reason::ManifestInvalid => {
            "The manifest is unreadable or does not have the right shape. Its author must export it again."
        }
        Reason::ManifestMismatch => {
            "The manifest does not match the files in the ZIP: one or the other changed. Use the original, \
             or get a new export from its author."
        }
        Reason::AnnexMismatch => {
            "A readable annex (Markdown or CSV) is not what delivery.json gives, so a person would read \
             something that was not verified. Its author must export it again."
        }
    }
}

pub fn warning(warning: Warning) -> &'static str {
    match warning {
        Warning::ArchiveComment => {
            "The ZIP has a comment that the application did not write, and no fingerprint covers it. Read it \
             with `unzip -z` before you send the export or rely on it."
        }
        Warning::InvisibleCharacters => {
            "Some text holds invisible characters. They often come from pasting, and can also hide a message."
        }
        Warning::BidirectionalCharacters => {
            "Some text holds bidirectional controls. Right-to-left languages use them, and they can also \
             make text display in another order than it is stored."
        }
        Warning::UnpairedSurrogates => {
            "Some text holds half of a character, such as an emoji cut in two. Other programs may refuse \
             it or show it differently."
        }
        Warning::PossibleSecret => {
            "Some text looks like a key, a password in an address, a card number or an IBAN. Have it read \
             before the export is sent. If it has been sent, tell its author, who may need to replace the secret."
        }
        Warning::TrustKeyIsPrivate => {
            "The file given as the trusted key holds the private key, with which anyone can sign as the \
             issuer. Give the public key instead: the same file without its member `d`. If the file was \
             sent to anyone, the issuer needs a new key."
        }
        Warning::TrustKeyIsTheSignature => {
            "The file given as the trusted key is the very signature that it checks, so `trusted` shows \
             nothing: a forged signature would pass too. Get the key from the issuer by another route."
        }
    }
}

pub fn obstacle(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::PreviousInvalid => {
            "The previous export is not valid. `guichet verify` on it shows why."
        }
        Obstacle::CurrentInvalid => {
            "The current export is not valid, and must not be sent, relied on or called verified. `guichet \
             verify` on it shows why."
        }
        Obstacle::TitleDiffers => {
            "The two exports have different titles. Check that they come from one dossier."
        }
        Obstacle::FrameworkDiffers => {
            "The two exports answer different frameworks. Check that they come from one dossier."
        }
        Obstacle::RepeatedQuestion => {
            "Two questions of one export read the same, so they cannot be matched. `guichet compare` gives \
             their numbers; its author must reword one and export again."
        }
    }
}

pub fn signature(state: SignatureState) -> Option<&'static str> {
    match state {
        SignatureState::Absent => None,
        SignatureState::Invalid => Some(
            "The signature is damaged, or is not about a valid copy of this export. Do not call the export signed.",
        ),
        SignatureState::Untrusted => Some(
            "The signature is sound, but its key is not one that the operator trusts. Anyone can make \
             such a signature, so it does not identify the issuer.",
        ),
        SignatureState::Trusted => Some(
            "The signature was made with the key that the operator trusts. That identifies the signer, \
             and does not make the answers true.",
        ),
    }
}

pub fn revocation(state: RevocationState) -> Option<&'static str> {
    match state {
        RevocationState::Absent => None,
        RevocationState::Invalid => Some(
            "A revocation was supplied, but it is damaged or is not about a valid copy of this export. \
             Ask the issuer before relying on the export.",
        ),
        RevocationState::Unsigned => Some(
            "A statement revokes this export. Nothing shows who wrote it. Do not send the export or rely \
             on it until the issuer has been asked.",
        ),
        RevocationState::Signed => Some(
            "A signed statement revokes this export; `signature` says whether the key is trusted. Do not \
             send the export or rely on it.",
        ),
    }
}
