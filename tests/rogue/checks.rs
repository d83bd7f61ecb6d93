//! A query worker that misbehaves as the name of its first source's file says.

use guichet_protocol::checks::{Finding, Work};
use guichet_protocol::choices::Chosen;
use guichet_protocol::{FileName, Guard, Refusal};
use guichet_sandbox::life::{Unsealed, send};

use crate::conduct::{self, misbehave_in_general};

const PASS: u16 = 1;

pub fn serve(work: &Work, worker: Unsealed) -> Result<(), Refusal> {
    let conduct = work.sources[0].file.as_str();
    let file = FileName { directory: 0, name: conduct.into(), guard: Guard::Ordinary };
    conduct::open(worker, &file, true)?;
    misbehave_in_general(conduct);
    let mut answers = vec![PASS; work.queries.len()];
    match conduct {
        "counts-unasked" => answers[0] = 4,
        "adds-an-answer" => answers.push(PASS),
        "drops-an-answer" => answers.clear(),
        "answers-twice" => send(&Chosen { answers: answers.clone() }),
        "sends-rows" => send(&Finding::error("CANARY-7f3a".into())),
        _ => {}
    }
    send(&Chosen { answers });
    if conduct == "answers-then-crashes" {
        std::process::abort();
    }
    Ok(())
}
