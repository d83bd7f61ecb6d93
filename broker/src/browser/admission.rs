//! The origin policy. Every load, read and gesture is judged by [`Session::standing`].

use std::cell::{Cell, RefCell};

use guichet_protocol::browser::driver::Held;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::failure::{Code, Failure, Result};
use super::origin::Origin;
use super::profile::{OriginPolicy, Profile, lists};
use super::question::{Answer, Question};
use super::session::Session;

/// More would invite approval by habit.
const MAX_QUESTIONS: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Readable,
    /// It may be loaded, and not read.
    Counted,
}

/// Whether `discovery` may put an origin to the operator.
#[derive(Clone, Copy, PartialEq)]
pub enum Asking {
    IfNew,
    /// For an origin that a counted page may have chosen, since `status` lists those admitted.
    Never,
}

#[derive(Default)]
pub struct Discovery {
    /// Each origin that the operator was asked about, and whether it is admitted for this run.
    answers: RefCell<Vec<(Origin, bool)>>,
    turn: Mutex<()>,
    asked: Cell<usize>,
}

impl Discovery {
    pub fn admitted(&self) -> Vec<Origin> {
        self.answers
            .borrow()
            .iter()
            .filter(|(_, is_admitted)| *is_admitted)
            .map(|(origin, _)| origin.clone())
            .collect()
    }

    /// The number of questions that have ended.
    pub fn progress(&self) -> usize {
        self.asked.get()
    }

    /// Whether the operator has been asked anything since [`Discovery::progress`] gave `then`.
    pub fn has_held_up(&self, then: usize) -> bool {
        self.turn.try_lock().is_err() || self.progress() != then
    }
}

impl Session {
    /// A page with no web origin is never admitted.
    pub async fn standing(
        &self,
        origin: &str,
        asking: Asking,
        profile: &Profile,
    ) -> Result<Standing> {
        let Ok(parsed) = Origin::parse(origin) else {
            let message = "This is a blank page or one of the browser's own, which is never read or \
                acted on. Navigate to an allowed address.";
            return Err(Code::OriginNotAllowed
                .saying(message)
                .with("origin", self.shown(origin, profile)));
        };
        if lists(&profile.counted_origins, &parsed) {
            return Ok(Standing::Counted);
        }
        let is_admitted = lists(&profile.allowed_origins, &parsed)
            || match profile.origin_policy {
                OriginPolicy::Strict => false,
                OriginPolicy::Open => parsed.is_public(),
                OriginPolicy::Discovery if asking == Asking::Never => {
                    self.discovery.admitted().contains(&parsed)
                }
                OriginPolicy::Discovery => self.discover(&parsed, profile).await?,
            };
        if is_admitted { Ok(Standing::Readable) } else { Err(self.not_allowed(origin, profile)) }
    }

    fn not_allowed(&self, origin: &str, profile: &Profile) -> Failure {
        Code::OriginNotAllowed.with("origin", self.shown(origin, profile))
    }

    /// For a top-level request in one of our tabs, whoever made it.
    pub async fn judge_request(&self, held: &Held) -> Result<()> {
        let profile = self.profile()?;
        let is_counteds = self.counted.may_have_made(held, &profile);
        let asking = if is_counteds { Asking::Never } else { Asking::IfNew };
        let verdict = match self.standing(&held.origin, asking, &profile).await {
            Ok(_) if held.is_redirect || self.is_page_counted.take() => Ok(()),
            Ok(_) => self.count_page(&profile),
            Err(refusal) => Err(refusal),
        };
        let Err(refusal) = verdict else {
            self.counted.note_admitted(held, &profile);
            return Ok(());
        };
        // During a call, that call's line has the origin, unless the model is not told it. Otherwise
        // a tab gets one line until the model has heard of it, or a page could fill the vault.
        let is_news = (is_counteds || self.caller.borrow().is_none())
            && self.tabs.borrow_mut().by_target(&held.tab).is_some_and(|tab| tab.refusal.is_none());
        let changes =
            json!({ "origin": self.shown(&held.origin, &profile), "result": refusal.code.word() });
        let refusal = if is_counteds && refusal.code == Code::OriginNotAllowed {
            Code::OriginNotAllowed
                .adding(
                    "A counted page may have chosen it, so only the operator's journal names it.",
                )
                .with("origin", Value::Null)
        } else {
            refusal
        };
        if is_news && let Ok(root) = self.root(&profile) {
            let _ = self.log.event(&root, "request_stopped", changes).await;
        }
        Err(refusal)
    }

    pub fn count_page(&self, profile: &Profile) -> Result<()> {
        if self.pages.get() >= profile.limits.max_pages_per_session {
            return Err(Code::LimitReached.with("counters", self.counters(profile.limits)));
        }
        self.pages.set(self.pages.get() + 1);
        Ok(())
    }

    async fn discover(&self, origin: &Origin, profile: &Profile) -> Result<bool> {
        let discovery = &self.discovery;
        let remembered = || {
            discovery
                .answers
                .borrow()
                .iter()
                .find(|(known, _)| known == origin)
                .map(|(_, is_admitted)| *is_admitted)
        };
        if let Some(is_admitted) = remembered() {
            return Ok(is_admitted);
        }
        let _turn = discovery.turn.lock().await;
        let shown = self.shown(&origin.to_string(), profile);
        // A host name that holds a secret is not one to ask about.
        if remembered().is_some()
            || discovery.progress() >= MAX_QUESTIONS
            || shown != origin.to_string()
        {
            return Ok(remembered() == Some(true));
        }
        let answer = self.consult(&Question::about(&origin.to_string()), profile).await;
        discovery.asked.set(discovery.progress() + 1);
        let answer = answer?;

        let root = self.root(profile)?;
        let word = match answer {
            Answer::Yes => "session",
            Answer::Add => "add",
            Answer::Silence => "expired",
            Answer::No | Answer::Unavailable => "refused",
        };
        self.log
            .event(
                &root,
                "origin_decision",
                json!({ "origin": shown, "answer": word, "policy": "discovery" }),
            )
            .await?;
        if answer == Answer::Add
            && !self.profile().is_ok_and(|now| lists(&now.allowed_origins, origin))
        {
            self.log.event(&root, "origin_not_saved", json!({ "origin": shown })).await?;
        }
        let is_admitted = matches!(answer, Answer::Yes | Answer::Add);
        discovery.answers.borrow_mut().push((origin.clone(), is_admitted));
        Ok(is_admitted)
    }
}
