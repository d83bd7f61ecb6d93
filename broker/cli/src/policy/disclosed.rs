//! What a kind of worker can tell the model. `policy explain` and the audit's report both say it
//! from here, so that they cannot differ.

use guichet_policy::{Grant, Grants, Policy, Role, disclosure};
use guichet_protocol::{Refusal, Reply};

pub struct Disclosed {
    /// `None` if the worker returns content, and for a process that is no worker.
    pub bits: Option<u32>,
    /// Each grant under which it returns content.
    pub content_grants: Vec<Grant>,
    role: Role,
}

impl Disclosed {
    /// `grants` are in effect, and `considered` are those that the reader is told about.
    pub fn of(policy: &Policy, grants: &Grants, considered: &Grants) -> Self {
        // A worker that could only refuse is never started without the grant of its real reply.
        let can_answer = policy
            .replies
            .iter()
            .any(|reply| reply.name != Refusal::NAME && grants.admit(reply.when));
        let lets_content_out =
            |grant: &Grant| disclosure::bound(policy, &[*grant].into_iter().collect()).is_none();
        Self {
            bits: disclosure::bound(policy, grants).filter(|_| can_answer),
            content_grants: considered.iter().filter(lets_content_out).collect(),
            role: policy.role,
        }
    }

    /// A few words, for a diagram.
    pub fn label(&self) -> String {
        let flags = self.content_grants.iter().filter_map(|grant| flag(*grant));
        match (self.bits, flags.collect::<Vec<_>>().join(" or ")) {
            (Some(bits), flags) if flags.is_empty() => format!("at most {bits} bits"),
            (Some(bits), flags) => format!("at most {bits} bits, or content with {flags}"),
            (None, flags) if flags.is_empty() => "content, for the operator only".into(),
            (None, flags) => format!("content, with {flags}"),
        }
    }

    pub fn sentence(&self) -> String {
        let conditions: Vec<_> = self.content_grants.iter().copied().map(condition).collect();
        let content = format!("content, {}.", conditions.join(" or "));
        let Some(bits) = self.bits else {
            return match self.role {
                Role::Worker => content,
                Role::Broker | Role::Jail | Role::Helper => {
                    "none of its own. It holds only what workers told it.".into()
                }
            };
        };
        let bytes = bits.div_ceil(8);
        let bound = format!(
            "{bits} bits, or {bytes} bytes. That is the most that this worker, fully taken over, could say about one \
             input, failures and retries included and timing aside."
        );
        if conditions.is_empty() { bound } else { format!("{bound} It becomes {content}") }
    }
}

/// The flag of `serve` that gives a grant for content.
fn flag(grant: Grant) -> Option<&'static str> {
    match grant {
        Grant::Browser => Some("--browser"),
        Grant::ShowPixels => Some("--show-pixels"),
        Grant::ListNames => Some("--list-root"),
        Grant::Catalog => Some("--catalog"),
        Grant::Checks => Some("--checks"),
        Grant::Counters
        | Grant::Journal
        | Grant::Workers
        | Grant::Evidence
        | Grant::Walking
        | Grant::Operator
        | Grant::Starting => None,
    }
}

pub fn condition(grant: Grant) -> &'static str {
    match grant {
        Grant::Counters => "without `--disclose verdict`",
        Grant::Journal => "with `--journal`",
        Grant::Workers => "with any toolset but the exports",
        Grant::Browser => "with `--browser`",
        Grant::Evidence => "with `--evidence` or a root",
        Grant::ShowPixels => "for a root named by `--show-pixels`",
        Grant::Walking => "with `--index` or `--list-root`",
        Grant::ListNames => "for a root named by `--list-root`",
        Grant::Catalog => "with `--catalog`",
        Grant::Checks => "with `--checks`",
        Grant::Starting => "in an exports-only server, until its one worker has ended",
        Grant::Operator => "at the operator's own terminal (never for `serve`)",
    }
}
