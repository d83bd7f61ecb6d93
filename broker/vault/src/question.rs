//! An approval prompt, and the single-use files in `run/` through which `guichet approve` reads and
//! answers it.

use std::time::Duration;

use guichet_protocol::browser::usher::{Answer, Question};
use guichet_protocol::sha256_hex;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::vault::Folder;

const VERSION: u32 = 1;
const MAX_BYTES: usize = 16 << 10;

#[derive(Serialize, Deserialize)]
pub struct Posted {
    version: u32,
    /// Random, so that no earlier answer fits a later question.
    id: String,
    expires: u64,
    pub question: Question,
}

#[derive(Serialize, Deserialize)]
struct Reply {
    version: u32,
    /// The hash of the exact prompt that the operator read.
    question_sha256: String,
    answer: Answer,
}

fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).unwrap_or_default()
}

impl Posted {
    pub fn post(root: &Folder, question: &Question, lifetime: Duration) -> Result<Self> {
        // Clears away what a killed server left.
        Self::waiting(root)?;
        let expires = crate::unix_seconds() + lifetime.as_secs() + 1;
        let this = Self {
            version: VERSION,
            id: guichet_sandbox::kernel::random_hex::<16>(),
            expires,
            question: question.clone(),
        };
        root.folder("run")?.replace(&this.file("request"), &json(&this))?;
        Ok(this)
    }

    fn file(&self, kind: &str) -> String {
        format!("{}.{kind}", self.id)
    }

    pub fn answer(&self, root: &Folder) -> Result<Option<Answer>> {
        let bytes = root.folder("run")?.read(&self.file("answer"), MAX_BYTES).ok();
        Ok(bytes.map(|bytes| match serde_json::from_slice(&bytes) {
            Ok(Reply { version: VERSION, question_sha256, answer })
                if question_sha256 == sha256_hex(json(self)) =>
            {
                answer
            }
            _ => Answer::No,
        }))
    }

    pub fn withdraw(&self, root: &Folder) {
        if let Ok(run) = root.folder("run") {
            run.remove(&self.file("request"));
            run.remove(&self.file("answer"));
        }
    }

    /// The questions that await an answer, the most urgent first.
    pub fn waiting(root: &Folder) -> Result<Vec<Self>> {
        let run = root.folder("run")?;
        let names = run.names()?;
        let read = |name: &String| {
            let posted: Self = serde_json::from_slice(&run.read(name, MAX_BYTES).ok()?).ok()?;
            (posted.version == VERSION && posted.file("request") == *name).then_some(posted)
        };
        let all = names.iter().filter(|name| name.ends_with(".request")).filter_map(read);
        let (mut waiting, expired): (Vec<_>, Vec<_>) =
            all.partition(|posted| posted.expires > crate::unix_seconds());
        expired.iter().for_each(|posted| posted.withdraw(root));
        waiting.retain(|posted| !names.contains(&posted.file("answer")));
        waiting.sort_by_key(|posted| posted.expires);
        Ok(waiting)
    }

    /// Returns false if the prompt is no longer waiting for an answer.
    pub fn reply(&self, root: &Folder, answer: Answer) -> Result<bool> {
        let stands = Self::waiting(root)?.iter().any(|posted| posted.id == self.id);
        if stands {
            let reply = Reply { version: VERSION, question_sha256: sha256_hex(json(self)), answer };
            root.folder("run")?.replace(&self.file("answer"), &json(&reply))?;
        }
        Ok(stands)
    }
}
