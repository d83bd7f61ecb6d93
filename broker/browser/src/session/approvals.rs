//! Puts one question to the operator: in a window or the host's form, and at their terminal.
//! The first answer counts, and none is remembered.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use guichet_core::mcp::Caller;
use guichet_protocol::browser::usher::{Answer, Question};
use guichet_vault::question::Posted;
use guichet_vault::{Code, Profile, Result};
use tokio::sync::{Mutex, Notify};
use tokio::time::{Instant, sleep};

use super::store::Store;
use super::usher::Usher;

const POLL: Duration = Duration::from_millis(100);
const POLLS_BETWEEN_REMINDERS: u32 = 50;
const REMINDER: &str =
    "Waiting for the operator, who can answer at their own terminal with `guichet approve`.";

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Channel {
    Native,
    Elicitation,
    /// Always available, in addition to the other two channels.
    Terminal,
}

pub struct Approvals {
    store: Rc<Store>,
    usher: Rc<Usher>,
    /// Only one prompt is shown at a time.
    turn: Mutex<()>,
    begun: Cell<u64>,
    /// Of the call in progress.
    caller: RefCell<Option<Caller>>,
}

impl Approvals {
    pub fn new(store: &Rc<Store>, usher: &Rc<Usher>) -> Rc<Self> {
        Rc::new(Self {
            store: store.clone(),
            usher: usher.clone(),
            turn: Mutex::default(),
            begun: Cell::default(),
            caller: RefCell::default(),
        })
    }

    /// Says whose call is in progress, if one is.
    pub fn set_caller(&self, caller: Option<Caller>) {
        self.caller.replace(caller);
    }

    pub fn is_in_call(&self) -> bool {
        self.caller.borrow().is_some()
    }

    /// The number of questions that have ended.
    pub fn progress(&self) -> u64 {
        self.begun.get() - u64::from(self.turn.try_lock().is_err())
    }

    /// Whether the operator has been asked anything since [`Approvals::progress`] gave `then`.
    pub fn has_held_up(&self, then: u64) -> bool {
        self.begun.get() != then
    }

    /// A client's claim that a person approved counts only if the profile trusts that client.
    pub fn channel(&self, caller: Option<&Caller>, profile: &Profile) -> Channel {
        let can_elicit = caller.is_some_and(|caller| caller.client.can_elicit);
        match () {
            () if self.usher.has_window() => Channel::Native,
            () if can_elicit && profile.declarations.client_does_not_auto_confirm => {
                Channel::Elicitation
            }
            () => Channel::Terminal,
        }
    }

    pub async fn consult(&self, question: &Question, profile: &Profile) -> Result<Answer> {
        let caller = self.caller.borrow().clone();
        let _turn = self.turn.lock().await;
        self.begun.set(self.begun.get() + 1);
        let lifetime = Duration::from_secs(profile.limits.confirmation_timeout_s);
        let posted = Posted::post(&self.store.root(profile)?, question, lifetime)?;

        let elsewhere = async {
            let terminal = self.await_terminal(&posted, caller.as_ref(), profile, lifetime);
            let Some(caller) = &caller else { return terminal.await };
            let elicits = question.new_origin.is_none()
                && self.channel(Some(caller), profile) == Channel::Elicitation;
            let message = question.lines.join("\n");
            tokio::select! {
                biased;
                // A page may have caused a prompt about an origin, so that prompt can outlive the
                // call.
                () = caller.cancelled(), if question.new_origin.is_none() => Err(Code::Cancelled.into()),
                answer = terminal => answer,
                approves = caller.elicit_approval(&message), if elicits => {
                    Ok(approves.map_or(Answer::Unavailable, |yes| if yes { Answer::Yes } else { Answer::No }))
                }
            }
        };
        let answer = if self.usher.has_window() {
            // The exchange with the usher must run to its end, whoever answers first.
            let settled = Notify::new();
            let mut window = std::pin::pin!(self.usher.ask(question, settled.notified()));
            let mut elsewhere = std::pin::pin!(elsewhere);
            tokio::select! {
                biased;
                answer = &mut elsewhere => {
                    settled.notify_one();
                    window.await;
                    answer
                }
                answer = &mut window => if answer == Answer::Unavailable { elsewhere.await } else { Ok(answer) },
            }
        } else {
            elsewhere.await
        };
        self.store.root(profile).map(|root| posted.withdraw(&root)).and(answer)
    }

    async fn await_terminal(
        &self,
        posted: &Posted,
        caller: Option<&Caller>,
        profile: &Profile,
        lifetime: Duration,
    ) -> Result<Answer> {
        let end = Instant::now() + lifetime;
        for polls in (0u32..).take_while(|_| Instant::now() < end) {
            if let Some(caller) = caller.filter(|_| polls.is_multiple_of(POLLS_BETWEEN_REMINDERS)) {
                caller.progress(REMINDER);
            }
            sleep(POLL).await;
            if let Some(answer) = posted.answer(&self.store.root(profile)?)? {
                return Ok(answer);
            }
        }
        Ok(Answer::Silence)
    }
}
