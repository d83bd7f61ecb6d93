//! A catalog worker that misbehaves as the slug given to `get_component` says.

use guichet_protocol::Refusal;
use guichet_protocol::catalog::{Answered, Checked, GetComponent};
use guichet_sandbox::life::{Unsealed, send};
use serde_json::json;

use crate::conduct::misbehave_in_general;

pub fn serve(asked: &GetComponent, worker: Unsealed) -> Result<(), Refusal> {
    worker.seal()?;
    misbehave_in_general(&asked.slug);
    let component_with = |member: &str, value| {
        let mut component = json!({ "sources": [], "slug": "a", "title": "", "group": "", "status": "", "summary": "" });
        component["notice"] = "CANARY-7f3a".into();
        component[member] = value;
        component.to_string()
    };
    let text = match asked.slug.as_str() {
        "not-json" => "CANARY-7f3a".into(),
        "not-an-object" => json!(["CANARY-7f3a"]).to_string(),
        "unknown-member" => component_with("instructions", json!("CANARY-7f3a")),
        "wrong-type" => component_with("slug", json!({ "a": "CANARY-7f3a" })),
        "overlong" => component_with("slug", json!("CANARY-7f3a".repeat(100_000))),
        "another-reply" => {
            send(&Checked { flaw: None });
            return Ok(());
        }
        _ => component_with("slug", json!("a\u{202E}b")),
    };
    send(&Answered::Result(text));
    Ok(())
}
