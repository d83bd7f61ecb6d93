//! A catalog worker that misbehaves as the slug given to `get_component` says.

use guichet_protocol::Refusal;
use guichet_protocol::catalog::{Answered, Checked, GetComponent};
use guichet_sandbox::life::{Unsealed, send};
use serde_json::json;

use crate::conduct::misbehave_in_general;

pub fn serve(asked: &GetComponent, worker: Unsealed) -> Result<(), Refusal> {
    worker.seal()?;
    misbehave_in_general(&asked.slug);
    let text = match asked.slug.as_str() {
        "not-json" => "CANARY-7f3a".into(),
        "not-an-object" => json!(["CANARY-7f3a"]).to_string(),
        "unknown-member" => json!({ "slug": "a", "instructions": "CANARY-7f3a" }).to_string(),
        "wrong-type" => json!({ "slug": { "a": "CANARY-7f3a" } }).to_string(),
        "overlong" => json!({ "slug": "CANARY-7f3a".repeat(100_000) }).to_string(),
        "another-reply" => {
            send(&Checked { flaw: None });
            return Ok(());
        }
        _ => json!({ "slug": "a\u{202E}b", "notice": "CANARY-7f3a" }).to_string(),
    };
    send(&Answered::Result(text));
    Ok(())
}
