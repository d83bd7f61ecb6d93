//! The two public tools: fixed text, and no file.

use guichet_core::Outcome;
use guichet_core::mcp::{Answer, Caller, Reach, Tool, Toolset};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

pub struct Guidance;

#[derive(Clone, Copy)]
pub enum Name {
    Methodology,
    Checklist,
}

type Texts = &'static [&'static str];

#[derive(Serialize, JsonSchema)]
struct Methodology {
    uses: Texts,
    checks: Texts,
    method: Texts,
    disclosure: &'static str,
    limitation: &'static str,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Checklists {
    cyber_review: Texts,
    internal_audit: Texts,
    supplier_questionnaire: Texts,
    limitation: &'static str,
}

impl Toolset for Guidance {
    type Name = Name;

    fn names(&self) -> Vec<Name> {
        vec![Name::Methodology, Name::Checklist]
    }

    fn describe(&self, name: Name) -> Tool {
        match name {
            Name::Methodology => Tool::new(
                "blackproof_methodology",
                "How exports are verified",
                Reach::ReadsHere,
                "Explains what verifying a BLACKPROOF Delivery export establishes, what it cannot, and what \
                 this server never discloses. Read it before describing a verdict. Fixed text; opens no file \
                 and takes no argument.",
            )
            .giving::<Methodology>(),
            Name::Checklist => Tool::new(
                "blackproof_review_checklist",
                "Review checklists",
                Reach::ReadsHere,
                "Gives the steps that a person should take around a verdict, for a cyber review, an internal \
                 audit and a supplier questionnaire. Fixed text; opens no file and takes no argument.",
            )
            .giving::<Checklists>(),
        }
    }

    fn instructions(&self) -> &'static str {
        "Guichet checks private files for you and returns verdicts and counters, never their content. Do \
         not guess at the content, ask the user to paste it, or open the files another way. If \
         blackproof_verify_selected is not listed, no export is selected: the user restarts the server \
         with `--local-only --current PATH`."
    }

    fn call(&self, name: Name, _: Map<String, Value>, _: Caller) -> Answer {
        Answer::Now(match name {
            Name::Methodology => Outcome::fixed(&METHODOLOGY),
            Name::Checklist => Outcome::fixed(&CHECKLISTS),
        })
    }
}

const METHODOLOGY: Methodology = Methodology {
    uses: &["cyber-review", "internal-audit", "supplier-questionnaire"],
    checks: &["schema", "fingerprint", "links", "invariants", "zip-manifest", "canonical-sidecars"],
    method: &[
        "A Delivery is the part of a dossier that its owner chose to send: questions, answers, \
         reservations, and references to evidence. The evidence itself is not in it.",
        "schema: the document has the published members and no others, so a draft or an internal note \
         has no field to travel in. If this fails, the other checks cannot run and read as false.",
        "fingerprint: the SHA-256 of the content is the one written in the file. This catches damage \
         and careless edits. It has no key, so it stops a forger only if the recipient gets the \
         fingerprint by another route.",
        "links: every question and every reference has an identifier of its own.",
        "invariants: no answer and no reference is blank. An evasive answer passes.",
        "zip-manifest: the archive holds exactly five files, with the sizes and hashes that its \
         manifest lists, and no byte between or after them.",
        "canonical-sidecars: the Markdown and CSV that people read are rebuilt from the JSON that was \
         checked, and match it byte for byte.",
        "Comparison matches questions by their text, ignoring case and spacing. A question has changed \
         if its answer, its reservation or its references have. A reworded question counts as one \
         removed and one added.",
        "Most invalid exports were merely saved or zipped again. The reason codes tell these from an \
         edit, but the recipient's verifier rejects both.",
    ],
    disclosure: "The user selects the files, which a sandboxed process reads once, at start-up. Only \
        booleans, codes from closed lists and counters come back: never a question, answer, reference, \
        title, identifier, fingerprint or path. Those counters do reach whoever runs the model.",
    limitation: "Integrity says nothing of truth, compliance or the sender. A valid export is \
        consistent with itself; it is not an audit, a certification or legal advice.",
};

const CHECKLISTS: Checklists = Checklists {
    cyber_review: &[
        "Settle what you are reading: verify the export, and have the sender confirm its fingerprint \
         over a channel other than the one that brought the file, or check its signature against a key \
         that you already hold.",
        "Read the answers that carry a reservation first (`guichet verify` lists their numbers), then \
         the confident answers that cite nothing. A reservation is candour about scope, and proves no flaw.",
        "For the controls whose failure would hurt you most, usually privileged access, restoring from \
         backup and incident notification, ask to see the referenced evidence, and check its date and scope.",
    ],
    internal_audit: &[
        "Fix the record: note the fingerprint, the date and who supplied the file in the working papers, \
         and keep the file unopened by any editor, so that a later reviewer can verify it again.",
        "Compare with the last period's export. Have each changed or removed question explained \
         (`guichet compare` lists their numbers), and pair removals with additions to find mere rewordings.",
        "Sample the unchanged answers too, and test them against their evidence: an answer copied \
         forward shows that nobody edited it, and not that the control still operates.",
    ],
    supplier_questionnaire: &[
        "Before exporting, read each answer, reservation and reference as the customer will. Remove \
         host names, people's names and unfixed weaknesses that they do not need: no check looks at meaning.",
        "Verify the very file that you will attach, and check its counts against what you meant to \
         send. If it is not valid or has warnings, correct the dossier and export again; never edit or \
         re-zip an export.",
        "Send the fingerprint separately, and keep the file that you sent. Next time, compare with it, \
         and tell the customer what changed and whether the earlier export is revoked.",
    ],
    limitation: "These steps are for a person to take. Following them is no certification, and an \
        agent that has seen only verdicts and counters cannot report them as done.",
};
