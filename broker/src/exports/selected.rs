//! The two private tools. They repeat what one worker said at start-up.

use guichet_policy::{Policy, disclosure};
use guichet_protocol::Fault;
use guichet_protocol::export::Judgement;
use serde_json::{Map, Value};

use super::session::Session;
use super::{Selection, Unjudged, results};
use crate::mcp::{Answer, Caller, Outcome, Tool, Toolset};
use crate::remedy::{self, Unusable};
use crate::settings::Settings;

const VERIFY: &str = "blackproof_verify_selected";
const COMPARE: &str = "blackproof_compare_selected";

pub struct Selected {
    session: Session<Result<Judgement, Fault>>,
    offers_comparison: bool,
    bound: Option<u32>,
}

impl Selected {
    pub async fn judge(selection: &Selection, settings: &Settings) -> Result<Self, Unusable> {
        let policy = Policy::embedded("export");
        let grants = settings.grants();
        let judgement = match selection.judge(&policy, &grants).await {
            Ok(judgement) => Ok(judgement),
            // The server stays up, so that the model can say what happened.
            Err(Unjudged::Fault(fault)) => Err(fault),
            Err(Unjudged::Unusable(unusable)) => return Err(unusable),
        };
        Ok(Self {
            session: Session::new(judgement, settings),
            offers_comparison: settings.previous.is_some(),
            bound: disclosure::bound(&policy, &grants),
        })
    }
}

impl Toolset for Selected {
    fn tools(&self) -> Vec<Tool> {
        let verify = Tool {
            name: VERIFY,
            title: "Verify the selected export",
            description: "Says whether the export that the user selected is intact, as the file was when \
                this server started. Returns a verdict, checks, reason codes and counters, never content. \
                If `revoked` is true, say so first. If it is, or `valid` is false, the export must not be sent or called verified: its owner should run \
                `guichet verify` on it. Integrity says nothing of truth, compliance or who sent it. A \
                reservation asks for a second reading and proves no flaw. Takes no argument.",
            input: None,
            output: results::verdict_schema(),
        };
        let compare = Tool {
            name: COMPARE,
            title: "Compare the selected exports",
            description: "Counts the questions added, removed, changed and unchanged between the previous \
                export and the current one, as the files were when this server started. It does not say \
                which questions, or whether a change is for the better. Questions are matched by their \
                text, so a reworded question counts as one removed and one added. If `comparable` is \
                false, draw no conclusion about changes. Takes no argument.",
            input: None,
            output: results::comparison_schema(),
        };
        [verify].into_iter().chain(self.offers_comparison.then_some(compare)).collect()
    }

    fn instructions(&self) -> &'static str {
        "The user selected an export; you cannot choose or read it. Verify before comparing. Results are \
         about the file as it was at start-up. Pass on each result's `advice` and `warnings`.\n\
         - revoked true: say \"revoked\" first. Otherwise, valid true: say \"intact\". That says nothing of truth, compliance or the sender. A reservation \
         asks for a second reading and proves no flaw.\n\
         - valid false: it must not be sent or called verified. Give the `reasons`; its owner runs \
         `guichet verify` for the place. Do not allege tampering.\n\
         - Only signature \"trusted\" ties it to an issuer. Any revocation but \"absent\": do not rely on it.\n\
         - comparable false: conclude nothing about changes. When true, a reworded question counts as one \
         removed and one added.\n\
         - session_closed, or another error: there is no verdict, and retrying will not help. Relay the message."
    }

    fn call(&self, tool: &str, _: Map<String, Value>, _: Caller) -> Answer {
        let outcome = match self.session.get() {
            None => return Answer::Now(session_closed()),
            Some(Err(fault)) => no_verdict(fault),
            Some(Ok(judgement)) if tool == VERIFY => Outcome::result(
                results::Heading::of(&judgement).code(),
                results::verdict(&judgement),
            ),
            Some(Ok(judgement)) => {
                let is_comparable = judgement
                    .comparison
                    .as_ref()
                    .is_some_and(|comparison| comparison.is_comparable());
                let code = if is_comparable { "comparable" } else { "not_comparable" };
                Outcome::result(code, results::comparison(&judgement))
            }
        };
        Answer::Now(Outcome { bits: self.bound, ..outcome })
    }

    fn message_arrived(&self) {
        self.session.message_arrived();
    }
}

fn session_closed() -> Outcome {
    Outcome::error(
        "session_closed",
        "This session reached its limit of time or messages, and its results were erased. Ask the user \
         to reconnect or restart this MCP server in the host (in Claude Code: /mcp, then Reconnect). \
         The files will then be read again.",
    )
}

fn no_verdict(fault: Fault) -> Outcome {
    let advice = "There is no verdict: do not call the export valid or invalid, and do not send it. Ask \
                  its owner to run `guichet verify` on it, then to reconnect this server.";
    Outcome::error(fault.code(), &format!("{} {advice}", remedy::fault(fault)))
}
