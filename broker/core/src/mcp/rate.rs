//! Caps the rate of calls, so that a host caught in a loop cannot keep the cores and the
//! journal's disk busy.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// The time that one call uses up, which allows 200 calls a second.
const INTERVAL: Duration = Duration::from_millis(5);
/// How many may come at once after a quiet time.
const BURST: u32 = 2_000;

pub struct Rate {
    /// When the time used up by the calls so far will have passed.
    paid_at: Cell<Instant>,
    is_refusing: Cell<bool>,
}

pub enum Admission {
    Admitted,
    Refused,
    /// The call before it was refused too.
    RefusedAgain,
}

impl Rate {
    pub fn new() -> Self {
        Self { paid_at: Cell::new(Instant::now()), is_refusing: Cell::new(false) }
    }

    pub fn admit(&self) -> Admission {
        let now = Instant::now();
        let paid_at = self.paid_at.get().max(now) + INTERVAL;
        let is_over = paid_at > now + INTERVAL * BURST;
        match (is_over, self.is_refusing.replace(is_over)) {
            (true, true) => Admission::RefusedAgain,
            (true, false) => Admission::Refused,
            (false, _) => {
                self.paid_at.set(paid_at);
                Admission::Admitted
            }
        }
    }
}
