//! Questions that each have a few numbered answers. A worker's failure becomes one of those
//! answers, so it reveals nothing extra, and the cost is exact.

use std::os::fd::BorrowedFd;
use std::time::Duration;

use guichet_policy::Grants;
use guichet_protocol::{Fault, Task, choices, frame, hex, sha256_hex};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until, timeout_at};

use super::{Gate, Released, first_digest};
use crate::JobError;
use crate::ledger::{Charge, Ledger};

pub struct Choices<'a> {
    pub tool: &'static str,
    pub task: Task,
    pub folder: BorrowedFd<'a>,
    /// Everything that determines the answers, apart from the files' bytes.
    pub asked: Value,
    /// How many possible answers each question has.
    pub counts: Vec<u16>,
    /// If set, the answers are released after this fixed time, however long the work takes.
    pub duration: Option<Duration>,
}

pub struct Chosen {
    pub answers: Vec<u16>,
    /// 0 for answers that were given before.
    pub bits_charged: u32,
}

impl Gate {
    /// `None` without a journal.
    pub fn ledger(&self) -> Option<&Ledger> {
        self.ledger.as_ref()
    }

    pub async fn choose(&self, question: Choices<'_>) -> Result<Released<Chosen>, JobError> {
        let Choices { tool, task, folder, asked, counts, duration } = question;
        let began = Instant::now();
        // Stop early enough to hide the time it takes to kill a worker, which grows with its
        // memory.
        let cutoff = began + duration.map_or(Duration::from_secs(u32::MAX.into()), |it| it * 4 / 5);
        let due = || sleep_until(began + duration.unwrap_or_default());

        let (folders, policy) = ([folder], task.policy());
        let started = self.supervisor.start(task, &folders, Grants::default(), true);
        let waiting = match timeout_at(cutoff, started).await {
            // These errors depend on no file, so they reveal nothing.
            Ok(Err(error @ (JobError::Refused(_) | JobError::Fault(Fault::NotStarted)))) => {
                return Err(error);
            }
            started => started.ok().and_then(Result::ok),
        };
        let subject =
            waiting.as_ref().and_then(first_digest).map_or("unread".into(), |it| hex(&it.sha256));
        let key = sha256_hex(json!([policy, asked, counts, duration, subject]).to_string());
        let bits = counts.iter().copied().map(choices::bits).sum();
        let was_paid = self.memory.recall(&key)?.is_some();
        let paid = self.pay(Charge { tool, subject, key: Some(key.clone()), bits }).await;
        let is_new = matches!(paid, Ok((_, None)));

        let hear = async {
            let (worker, _) = waiting.filter(|_| is_new)?.proceed().await.ok()?;
            worker.answer::<choices::Chosen>().await.ok()
        };
        let heard = timeout_at(cutoff, hear).await.ok().flatten().map(|chosen| chosen.answers);
        // Wait before the answer is stored in the ledger. Otherwise killing the server early would
        // reveal how far the work got.
        due().await;

        let (cost, known) = paid?;
        let heard = held_to(&counts, heard);
        let settled = match known {
            Some(known) => known,
            // Every answer is an error, perhaps because of the machine. Do not remember that, since
            // the caller cannot reword these questions to try again.
            None if duration.is_none() && heard.iter().all(|answer| *answer == 0) => {
                self.memory.forget(&key);
                Ok(Vec::new())
            }
            None => self.settle(&key, frame::body(&heard).ok_or(Fault::BadReply), 0).await,
        };
        let answers = held_to(&counts, settled.ok().and_then(|body| frame::decode(&body)));
        let bits_charged = if is_new && !was_paid { bits } else { 0 };
        Ok(Released { value: Chosen { answers, bits_charged }, cost })
    }
}

/// `answers`, if each is in range for its question. Otherwise answer 0 to every question.
fn held_to(counts: &[u16], answers: Option<Vec<u16>>) -> Vec<u16> {
    let fit = |answers: &Vec<u16>| {
        answers.len() == counts.len() && answers.iter().zip(counts).all(|(it, count)| it < count)
    };
    answers.filter(fit).unwrap_or_else(|| vec![0; counts.len()])
}
