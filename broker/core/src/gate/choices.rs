//! Questions that each have a few numbered answers. A fault of the worker is one of those answers,
//! so it tells nothing more, and the cost is exact.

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
    /// All that decides the answers beside the files' bytes.
    pub asked: Value,
    /// How many answers each question has.
    pub counts: Vec<u16>,
    /// When the answers leave, however long the work takes.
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
        // Ending a worker takes longer the more memory it holds, and that must not show.
        let cutoff = began + duration.map_or(Duration::from_secs(u32::MAX.into()), |it| it * 4 / 5);
        let due = || sleep_until(began + duration.unwrap_or_default());

        let (folders, policy) = ([folder], task.policy());
        let started = self.supervisor.start(task, &folders, Grants::default(), true);
        let waiting = match timeout_at(cutoff, started).await {
            // These depend on no file.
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
        // Before the ledger is written: a server that is killed early must not show how far it got.
        due().await;

        let (cost, known) = paid?;
        let heard = held_to(&counts, heard);
        let settled = match known {
            Some(known) => known,
            // The machine may be at fault, and the caller cannot reword the questions to try again.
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

/// `answers`, if each is one that its question has. Otherwise answer 0 to every question.
fn held_to(counts: &[u16], answers: Option<Vec<u16>>) -> Vec<u16> {
    let fit = |answers: &Vec<u16>| {
        answers.len() == counts.len() && answers.iter().zip(counts).all(|(it, count)| it < count)
    };
    answers.filter(fit).unwrap_or_else(|| vec![0; counts.len()])
}
