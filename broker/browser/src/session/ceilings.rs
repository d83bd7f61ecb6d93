//! How many actions and pages a server may have, and how fast.

use std::cell::Cell;
use std::time::Duration;

use guichet_vault::profile::Limits;
use guichet_vault::{Code, Result};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};

#[derive(Default)]
pub struct Ceilings {
    actions: Cell<u32>,
    pages: Cell<u32>,
    /// The call has counted its page, so its request does not count again.
    is_page_counted: Cell<bool>,
    last_action: Cell<Option<Instant>>,
}

impl Ceilings {
    /// Returns once enough time has passed since the last action.
    pub async fn count_action(&self, limits: Limits) -> Result<()> {
        self.count(&self.actions, limits.max_actions_per_session, limits)?;
        let delay = Duration::from_millis(limits.min_action_delay_ms);
        if let Some(earliest) =
            self.last_action.get().map(|last| last + delay).filter(|at| *at > Instant::now())
        {
            sleep_until(earliest).await;
        }
        self.last_action.set(Some(Instant::now()));
        Ok(())
    }

    pub fn count_page(&self, limits: Limits) -> Result<()> {
        self.count(&self.pages, limits.max_pages_per_session, limits)
    }

    /// Whether the next request is for a page that the call has counted already.
    pub fn expect_counted_request(&self, is_expected: bool) {
        self.is_page_counted.set(is_expected);
    }

    pub fn count_request(&self, limits: Limits) -> Result<()> {
        if self.is_page_counted.take() { Ok(()) } else { self.count_page(limits) }
    }

    fn count(&self, counter: &Cell<u32>, ceiling: u32, limits: Limits) -> Result<()> {
        if counter.get() >= ceiling {
            return Err(Code::LimitReached.with("counters", self.counters(limits)));
        }
        counter.set(counter.get() + 1);
        Ok(())
    }

    pub fn counters(&self, limits: Limits) -> Value {
        json!({
            "actions": self.actions.get(),
            "pages": self.pages.get(),
            "max_actions": limits.max_actions_per_session,
            "max_pages": limits.max_pages_per_session,
            "min_action_delay_ms": limits.min_action_delay_ms,
        })
    }
}
