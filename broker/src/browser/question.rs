//! A question for the operator, and the single-use files in `run/` through which
//! `guichet approve` hears and answers it.

use std::time::Duration;

use guichet_policy::sha256_hex;
use serde::{Deserialize, Serialize};

use super::failure::Result;
use super::vault::Folder;

const VERSION: u32 = 1;
const MAX_BYTES: usize = 16 << 10;

/// It says which of its lines a page wrote. Of the model's words it holds only an address to load.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub lines: Vec<String>,
    /// Set if the question is whether to admit this origin.
    pub new_origin: Option<String>,
}

impl Question {
    pub fn about(origin: &str) -> Self {
        let lines = [
            "An agent's tab is about to load a site that is not on your list:",
            origin,
            "If you admit it, the agent can read its pages and act on them.",
        ];
        Self { lines: lines.map(Into::into).into(), new_origin: Some(origin.into()) }
    }

    /// Whoever adds an origin to the profile shows that very one, whatever the broker wrote.
    pub fn as_shown(&self) -> Self {
        self.new_origin.as_deref().map_or_else(|| self.clone(), Self::about)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    No,
    /// This one action, or this origin until the server stops.
    Yes,
    /// The origin is also to stay in the profile.
    Add,
    Silence,
    Unavailable,
}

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
    /// Of the very question that the operator read.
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
            id: crate::random_hex::<16>(),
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

    /// Returns false if the question no longer stands.
    pub fn reply(&self, root: &Folder, answer: Answer) -> Result<bool> {
        let stands = Self::waiting(root)?.iter().any(|posted| posted.id == self.id);
        if stands {
            let reply = Reply { version: VERSION, question_sha256: sha256_hex(json(self)), answer };
            root.folder("run")?.replace(&self.file("answer"), &json(&reply))?;
        }
        Ok(stands)
    }
}
