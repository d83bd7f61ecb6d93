//! What the broker parses: the host's lines, addresses and the profile.

use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use guichet_browser::address::redact_after_origin;
use guichet_core::mcp::{Lines, Server, Step, Toolsets};
use guichet_evidence::request::Request as EvidenceRequest;
use guichet_exports::Guidance;
use guichet_vault::{Origin, Pattern, Profile, json};
use serde_json::{Value, json};

/// Small, so that overlong lines are common.
const LINE_LIMIT: usize = 1_500;
const SECRET: &str = "hunter";

pub fn line_seeds() -> Vec<Vec<u8>> {
    let request =
        |method, params| json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": { "elicitation": {} },
    });
    let place = json!({ "kind": "filesystem", "rootId": "a", "relativePath": "b" });
    let review = json!({ "reviewId": "r", "objective": "o", "onError": "continue", "evidence": [
        { "id": "a", "role": "other", "type": "table", "format": "csv", "content": "1,2" },
        { "id": "b", "role": "policy", "type": "pdf", "filesystem": place },
        { "id": "c", "role": "record", "type": "image", "mimeType": "image/png", "contentBase64": "AAAA" },
    ]});
    let call = |arguments| {
        request("tools/call", json!({ "name": "blackproof_methodology", "arguments": arguments }))
    };
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 1 } });
    [
        [request("server/discover", json!({ "_meta": meta })), request("tools/list", json!({}))],
        [
            request("initialize", json!({ "protocolVersion": "2025-03-26" })),
            json!([call(json!({})), cancel]),
        ],
        [call(review), json!({ "jsonrpc": "2.0", "id": "a", "result": {} })],
        [call(json!({ "a": "b".repeat(LINE_LIMIT) })), request("ping", Value::Null)],
    ]
    .map(|[first, second]| format!("{first}\n{second}\n").into())
    .into()
}

fn ready<T>(future: impl Future<Output = T>) -> T {
    let Poll::Ready(value) = pin!(future).poll(&mut Context::from_waker(Waker::noop())) else {
        panic!("nothing here waits")
    };
    value
}

fn replies(input: &[u8], chunk_bytes: usize) -> Vec<Value> {
    let mut toolsets = Toolsets::default();
    toolsets.add(Guidance);
    let server = Rc::new(Server::new(toolsets, None));
    let (mut lines, mut chunks) = (Lines::new(LINE_LIMIT), input.chunks(chunk_bytes));
    let mut read = async |buffer: &mut [u8]| {
        let chunk = chunks.next().unwrap_or_default();
        buffer[..chunk.len()].copy_from_slice(chunk);
        chunk.len()
    };
    let steps = std::iter::from_fn(|| ready(lines.next(&mut read))).map(|line| server.line(line));
    let reply = |step| match step {
        Step::Now(reply) => reply,
        Step::Later(reply) => ready(reply),
    };
    steps.filter_map(reply).collect()
}

/// Replies do not depend on how the bytes arrive, and the next request is always served.
pub fn lines(bytes: &[u8]) -> bool {
    let input = [bytes, b"\n", br#"{"jsonrpc":"2.0","id":"last","method":"ping"}"#].concat();
    let mut whole = replies(&input, 4_096);
    assert_eq!(whole, replies(&input, 7));
    assert_eq!(whole.pop(), Some(json!({ "jsonrpc": "2.0", "id": "last", "result": {} })));
    for reply in whole
        .iter()
        .flat_map(|reply| reply.as_array().map_or(std::slice::from_ref(reply), Vec::as_slice))
    {
        assert!(reply.get("result").is_some() != reply["error"]["code"].is_i64(), "{reply}");
    }
    for mut message in bytes.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice::<Value>)
    {
        if let Some(Value::Object(arguments)) =
            message.pointer_mut("/params/arguments").map(Value::take)
        {
            assert!(EvidenceRequest::parse(arguments).ok().is_none_or(|it| it.items.len() <= 20));
        }
    }
    whole.iter().all(|reply| reply.get("error").is_none())
}

pub fn address_seeds() -> Vec<Vec<u8>> {
    [
        "https://Example.COM.:443/reset/481516;jsessionid=1?next=%2Fa%3Ft%3D1&page=2#top",
        "http://[2001:db8::1]:8080/?q=a",
        "http://127.0.0.1:9/a",
        "https://bücher.пример.test/ü",
        "https://xn--bcher-kva.example",
        "https://*.a.test:8443",
        "https://me:pw@a.test",
    ]
    .map(Vec::from)
    .into()
}

/// An origin means to a browser what it means to us, and no address shows its secrets.
pub fn addresses(bytes: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(bytes) else { return false };
    if let Ok(pattern) = Pattern::parse(text) {
        assert_eq!(Pattern::parse(&pattern.to_string()), Ok(pattern));
    }
    let Ok((origin, rest)) = Origin::split(text) else { return false };
    assert_eq!(Origin::parse(&origin.to_string()).as_ref(), Ok(&origin));
    // The `url` crate follows the standard that browsers do. What it refuses, they do not load.
    for address in [text, &format!("{origin}{rest}")] {
        if let Ok(url) = url::Url::parse(address) {
            assert_eq!(Origin::parse(&url.origin().ascii_serialization()).as_ref(), Ok(&origin));
        }
    }
    let joint = if rest.contains('?') { '&' } else { '?' };
    let planted = format!("https://me:{SECRET}@a.test{rest}{joint}token={SECRET}#{SECRET}");
    let shown = redact_after_origin(&planted).unwrap();
    assert!(rest.contains(SECRET) || !shown.contains(SECRET), "{shown}");
    true
}

pub fn profile_seeds() -> Vec<Vec<u8>> {
    let least = json!({
        "schema_version": 1, "secrets_dir": "/v", "allowed_origins": ["https://*.a.test"],
        "browser": { "family": "chromium", "profile_dir": "/v/b", "socket": "/s" },
    });
    let most = json!({
        "schema_version": 1, "secrets_dir": "/v", "secrets_crypt_dir": "/c", "origin_policy": "open",
        "allowed_origins": [], "counted_origins": ["http://b.test:81"], "confirm_each_change": [],
        "local_model_origins": ["https://c.test"], "declarations": { "local_model_client": true },
        "browser": { "family": "brave", "profile_dir": "/v/b", "debug_port": 9222 },
        "limits": { "min_action_delay_ms": 0, "confirmation_timeout_s": 9, "max_download_mib": 1 },
    });
    vec![least.to_string().into(), format!("\u{FEFF}{most:#}").into()]
}

/// A profile that is accepted keeps within the manual's bounds.
pub fn profiles(bytes: &[u8]) -> bool {
    let Ok(Ok(profile)) = json::parse(bytes).map(Profile::from_json) else { return false };
    assert!(profile.secrets_dir.is_absolute() && profile.browser.profile_dir.is_absolute());
    assert!(
        profile
            .browser
            .debug_port
            .is_none_or(|port| port >= 1_024 && profile.browser.socket.is_none())
    );
    assert!((1..=600).contains(&profile.limits.confirmation_timeout_s));
    assert!(profile.local_model_origins.iter().all(|pattern| !pattern.is_wildcard));
    true
}
