//! The two private tools. They repeat what one worker said at start-up.

use std::rc::Rc;

use guichet_core::mcp::{Answer, Caller, Reach, Tool, Toolset};
use guichet_core::{Gate, JobError, Outcome, Pending, Released, Response, StartError};
use guichet_protocol::Fault;
use guichet_protocol::export::Judgement;
use serde_json::{Map, Value};
use tokio::sync::SetOnce;

use crate::results::{self, ComparisonResult, Heading, VerdictResult};
use crate::selection::{UNUSABLE_KEY, VERIFY};
use crate::session::Session;
use crate::{ExportError, Flags, Selection};

type Judged = Released<Result<Judgement, JobError>>;

#[derive(Clone, Copy)]
pub enum Name {
    Verify,
    Compare,
}

pub struct Selected {
    /// Set once the worker has answered.
    session: Rc<SetOnce<Session<Judged>>>,
    offers_comparison: bool,
}

/// The worker that judges the selection. The server may answer the handshake meanwhile.
pub struct Judging {
    selection: Selection,
    pending: Result<Pending, JobError>,
    session_limits: (u32, u32),
    session: Rc<SetOnce<Session<Judged>>>,
}

impl Selected {
    /// Returns once the worker has read its files and confined itself.
    pub async fn start(
        selection: Selection,
        flags: &Flags,
        gate: &Rc<Gate>,
    ) -> Result<(Self, Judging), StartError> {
        let pending = match selection.ask(gate).await {
            Ok(pending) => Ok(pending),
            Err(ExportError::Start(error)) => return Err(error),
            Err(ExportError::Job(error @ JobError::Fault(Fault::NotStarted))) => {
                return Err(error.into());
            }
            // The server stays up, so that the agent can say what happened.
            Err(ExportError::Job(error)) => Err(error),
        };
        let session = Rc::new(SetOnce::new());
        let this =
            Self { session: Rc::clone(&session), offers_comparison: flags.previous.is_some() };
        Ok((this, Judging { selection, pending, session_limits: flags.session_limits(), session }))
    }
}

impl Judging {
    /// Fails only if a trusted key was given, and is unusable.
    pub async fn finish(self, gate: &Gate) -> Result<(), StartError> {
        let judged = match self.pending {
            Ok(pending) => self.selection.judgement(pending, gate).await,
            Err(error) => Released::from_request(Err(error)),
        };
        if judged.holds(|judged| judged.as_ref().is_ok_and(|it| it.provenance.unusable_trust_key)) {
            return Err(UNUSABLE_KEY.into());
        }
        let _ = self.session.set(Session::new(judged, self.session_limits));
        Ok(())
    }
}

impl Toolset for Selected {
    type Name = Name;

    fn names(&self) -> Vec<Name> {
        [Name::Verify].into_iter().chain(self.offers_comparison.then_some(Name::Compare)).collect()
    }

    fn describe(&self, name: Name) -> Tool {
        match name {
            Name::Verify => Tool::new(VERIFY, "Verify the selected export", Reach::ReadsHere, "Says whether the export that the user selected is intact, as the file was when \
                this server started. Returns a verdict, checks, reason codes and counters, never content. \
                If `revoked` is true, say so first. If it is, or `valid` is false, the export must not be sent or called verified: its owner should run \
                `guichet verify` on it. Integrity says nothing of truth, compliance or who sent it. A \
                reservation asks for a second reading and proves no flaw. Takes no argument.").giving::<VerdictResult>(),
            Name::Compare => Tool::new("blackproof_compare_selected", "Compare the selected exports", Reach::ReadsHere, "Counts the questions added, removed, changed and unchanged between the previous \
                export and the current one, as the files were when this server started. It does not say \
                which questions, or whether a change is for the better. Questions are matched by their \
                text, so a reworded question counts as one removed and one added. If `comparable` is \
                false, draw no conclusion about changes. Takes no argument.").giving::<ComparisonResult>(),
        }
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

    fn call(&self, name: Name, _: Map<String, Value>, _: Caller) -> Answer {
        let session = Rc::clone(&self.session);
        match self.session.get() {
            Some(session) => Answer::Now(answer(name, session)),
            None => Answer::Later(Box::pin(async move { answer(name, session.wait().await) })),
        }
    }

    fn message_arrived(&self) {
        self.session.get().into_iter().for_each(Session::message_arrived);
    }
}

fn answer(name: Name, session: &Session<Judged>) -> Outcome {
    let respond = |judged: Result<Judgement, JobError>| match (judged, name) {
        (Err(error), _) => no_verdict(error),
        (Ok(judgement), Name::Verify) => {
            Response::result(Heading::of(&judgement).code(), results::verdict(&judgement))
        }
        (Ok(judgement), Name::Compare) => {
            let is_comparable = judgement.comparison.as_ref().is_some_and(|it| it.is_comparable());
            let code = if is_comparable { "comparable" } else { "not_comparable" };
            Response::result(code, results::comparison(&judgement))
        }
    };
    session.get().map_or_else(session_closed, |judged| judged.map(respond).into())
}

fn session_closed() -> Outcome {
    Outcome::error(
        "session_closed",
        "This session reached its limit of time or messages, and its results were erased. Ask the user \
         to reconnect or restart this MCP server in the host (in Claude Code: /mcp, then Reconnect). \
         The files will then be read again.",
    )
}

fn no_verdict(error: JobError) -> Response {
    let advice = "There is no verdict: do not call the export valid or invalid, and do not send it or rely on it. Ask \
                  its owner to run `guichet verify` on it, then to reconnect this server.";
    Response::error(error.code(), &format!("{} {advice}", error.advice()))
}
