//! The origin policy `discovery`: the operator is asked about each new origin.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use guichet_protocol::browser::usher::{Answer, Question};
use guichet_vault::profile::lists;
use guichet_vault::{Origin, Profile, Result};
use serde_json::json;
use tokio::sync::Mutex;

use super::approvals::Approvals;
use super::log::Log;
use super::scrubber::Scrubber;
use super::store::Store;

/// With more prompts, the operator might start approving out of habit.
const MAX_QUESTIONS: usize = 5;

pub struct Discovery {
    store: Rc<Store>,
    scrubber: Rc<Scrubber>,
    log: Rc<Log>,
    approvals: Rc<Approvals>,
    /// Each origin that the operator was asked about, and whether it is admitted for this run.
    answers: RefCell<Vec<(Origin, bool)>>,
    turn: Mutex<()>,
    asked: Cell<usize>,
}

impl Discovery {
    pub fn new(
        store: &Rc<Store>,
        scrubber: &Rc<Scrubber>,
        log: &Rc<Log>,
        approvals: &Rc<Approvals>,
    ) -> Rc<Self> {
        Rc::new(Self {
            store: store.clone(),
            scrubber: scrubber.clone(),
            log: log.clone(),
            approvals: approvals.clone(),
            answers: RefCell::default(),
            turn: Mutex::default(),
            asked: Cell::default(),
        })
    }

    pub fn admitted(&self) -> Vec<Origin> {
        self.answers
            .borrow()
            .iter()
            .filter(|(_, is_admitted)| *is_admitted)
            .map(|(origin, _)| origin.clone())
            .collect()
    }

    /// Asks the operator, once for each origin.
    pub async fn admits(&self, origin: &Origin, profile: &Profile) -> Result<bool> {
        let remembered = || {
            self.answers
                .borrow()
                .iter()
                .find(|(known, _)| known == origin)
                .map(|(_, is_admitted)| *is_admitted)
        };
        if let Some(is_admitted) = remembered() {
            return Ok(is_admitted);
        }
        let _turn = self.turn.lock().await;
        let shown = self.scrubber.shown(&origin.to_string(), profile);
        // Never ask about a host name that contains a secret.
        if remembered().is_some()
            || self.asked.get() >= MAX_QUESTIONS
            || shown != origin.to_string()
        {
            return Ok(remembered() == Some(true));
        }
        let answer = self.approvals.consult(&Question::about(&origin.to_string()), profile).await;
        self.asked.set(self.asked.get() + 1);
        let answer = answer?;

        let root = self.store.root(profile)?;
        let word = match answer {
            Answer::Yes => "session",
            Answer::Add => "add",
            Answer::Silence => "expired",
            Answer::No | Answer::Always | Answer::Unavailable => "refused",
        };
        self.log
            .event(
                &root,
                "origin_decision",
                json!({ "origin": shown, "answer": word, "policy": "discovery" }),
            )
            .await?;
        if answer == Answer::Add
            && !self.store.profile().is_ok_and(|now| lists(&now.allowed_origins, origin))
        {
            self.log.event(&root, "origin_not_saved", json!({ "origin": shown })).await?;
        }
        let is_admitted = matches!(answer, Answer::Yes | Answer::Add);
        self.answers.borrow_mut().push((origin.clone(), is_admitted));
        Ok(is_admitted)
    }
}
