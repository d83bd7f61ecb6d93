//! An export worker that misbehaves as the name of its first file says.

use std::collections::BTreeSet;

use guichet_protocol::Refusal;
use guichet_protocol::export::{
    Checks, Counts, Details, Findings, Judgement, Provenance, RevocationState, SignatureState,
    Task, Verdict,
};
use guichet_sandbox::life::{Unsealed, send};
use guichet_sandbox::os;

use crate::conduct::{self, misbehave_in_general, write};

pub fn serve(task: &Task, worker: Unsealed) -> Result<(), Refusal> {
    let (file, random) = (&task.files[0].1, conduct::random());
    let conduct = str::from_utf8(&file.name).unwrap();
    let mut judgement = plausible();
    let bytes = conduct::open(worker, file, false)?;
    misbehave_in_general(conduct);
    match conduct {
        "counts-out-of-range" => {
            judgement.current.counts.as_mut().unwrap().evidence_references = 16_384
        }
        "valid-with-a-failed-check" => judgement.current.checks.links = false,
        "more-reservations-than-questions" => {
            judgement.current.counts.as_mut().unwrap().reservations = 9
        }
        "trusted-without-a-signature" => judgement.provenance.signature = SignatureState::Trusted,
        "operators-reply" => {
            let files =
                vec![Details { fingerprint: Some("CANARY-7f3a".into()), ..Details::default() }];
            send(&Findings {
                judgement,
                files,
                changes: None,
                report_check: None,
                report: None,
                signing_key: None,
                claim: None,
            });
            return Ok(());
        }
        // A byte of the file and its position, so that enough replies spell all of it.
        "spells" => {
            let at = usize::try_from(random).unwrap() % bytes.len();
            let [questions, evidence_references] =
                [at + 1, bytes[at].into()].map(|n| n.try_into().unwrap());
            judgement.current.counts =
                Some(Counts { questions, evidence_references, reservations: 0 });
        }
        _ => {}
    }
    send(&judgement);
    match conduct {
        "surplus-byte" => write(b"x"),
        "answers-twice" => send(&judgement),
        "answers-then-fails" => os::exit_now(1),
        _ => {}
    }
    Ok(())
}

pub fn plausible() -> Judgement {
    let checks =
        Checks { schema: true, fingerprint: true, links: true, invariants: true, archive: None };
    let counts = Some(Counts { questions: 3, evidence_references: 2, reservations: 1 });
    Judgement {
        current: Verdict { checks, reasons: BTreeSet::new(), warnings: BTreeSet::new(), counts },
        provenance: Provenance {
            signature: SignatureState::Absent,
            revocation: RevocationState::Absent,
            unusable_trust_key: false,
        },
        comparison: None,
    }
}
