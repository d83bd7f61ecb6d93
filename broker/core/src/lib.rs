//! The trusted core. It depends on no toolset.
//!
//! [`mcp`] speaks to the host, and sends it nothing but an [`Outcome`]. The [`Gate`] is the only
//! way to get a worker's reply. It charges the [`ledger`], has the [`supervisor`] check the reply
//! against the worker's policy, and wraps the reply with its cost.

#![forbid(unsafe_code)]

pub mod diagnostics;
mod error;
mod flags;
mod gate;
pub mod journal;
pub mod ledger;
pub mod mcp;
pub mod supervisor;

pub use error::{JobError, StartError};
pub use flags::{Flags, one_or_many};
pub use gate::*;
pub use guichet_protocol::remedy;
pub use guichet_schema as schema;

/// Runs `future` on this thread, which is therefore the parent of every worker that it starts.
pub fn block_on<T>(future: impl Future<Output = T>) -> Result<T, String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().enable_time().build();
    let runtime = runtime.map_err(|error| format!("cannot start the event loop: {error}"))?;
    Ok(tokio::task::LocalSet::new().block_on(&runtime, future))
}

/// The current time, in UTC, to the millisecond.
pub fn timestamp() -> String {
    let now = std::time::SystemTime::now().max(std::time::UNIX_EPOCH);
    humantime::format_rfc3339_millis(now).to_string()
}

/// Adds the members of one JSON object to another.
pub fn merge(object: &mut serde_json::Value, more: serde_json::Value) {
    if let (Some(members), serde_json::Value::Object(more)) = (object.as_object_mut(), more) {
        members.extend(more);
    }
}
