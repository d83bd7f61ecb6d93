//! Keeps a value for a limited time and number of messages after its first use.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use nix::time::{ClockId, clock_gettime};

pub struct Session<T> {
    lifetime: Duration,
    state: Rc<RefCell<Option<Open<T>>>>,
}

struct Open<T> {
    value: T,
    messages_left: u32,
    /// Set at the first use.
    ends_at: Option<Duration>,
}

impl<T: Clone + 'static> Session<T> {
    pub fn new(value: T, (seconds, messages_left): (u32, u32)) -> Self {
        let open = Open { value, messages_left, ends_at: None };
        Self {
            lifetime: Duration::from_secs(seconds.into()),
            state: Rc::new(RefCell::new(Some(open))),
        }
    }

    pub fn get(&self) -> Option<T> {
        let mut state = self.state.borrow_mut();
        let open = state.as_mut()?;
        if open.ends_at.is_none() {
            open.ends_at = Some(since_boot().saturating_add(self.lifetime));
            let (state, lifetime) = (Rc::clone(&self.state), self.lifetime);
            tokio::task::spawn_local(async move {
                tokio::time::sleep(lifetime).await;
                state.take();
            });
        }
        Some(open.value.clone())
    }

    pub fn message_arrived(&self) {
        self.state.borrow_mut().take_if(|open| {
            let Some(ends_at) = open.ends_at else { return false };
            let is_over = open.messages_left == 0 || since_boot() >= ends_at;
            open.messages_left = open.messages_left.saturating_sub(1);
            is_over
        });
    }
}

/// Unlike the timer's clock, this one runs while a laptop sleeps.
fn since_boot() -> Duration {
    clock_gettime(ClockId::CLOCK_BOOTTIME).map_or(Duration::MAX, Duration::from)
}
