//! JSON-RPC messages, and what the revisions of MCP ask of them.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Client;

const META_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
const META_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
const META_CLIENT: &str = "io.modelcontextprotocol/clientInfo";
const META_SERVER: &str = "io.modelcontextprotocol/serverInfo";
const MAX_ID_BYTES: usize = 256;

/// A revision of MCP. Its name is a date, so revisions can be compared as text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Revision(&'static str);

impl Revision {
    const STATELESS: Self = Self("2026-07-28");
    /// The newest revision that has a handshake. It also applies to a client that skips the
    /// handshake.
    pub const DEFAULT: Self = Self("2025-11-25");
    const WITH_BATCHES: Self = Self("2025-03-26");
    pub const ALL: [Self; 5] = [
        Self::STATELESS,
        Self::DEFAULT,
        Self("2025-06-18"),
        Self::WITH_BATCHES,
        Self("2024-11-05"),
    ];

    fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.0 == name)
    }

    pub fn for_handshake(asked: &str) -> Self {
        Self::named(asked).filter(|known| !known.is_stateless()).unwrap_or(Self::DEFAULT)
    }

    pub fn is_stateless(self) -> bool {
        self >= Self::STATELESS
    }

    pub fn has_batches(self) -> bool {
        self == Self::WITH_BATCHES
    }

    /// The tools depend on the flags, which may differ at the next start.
    pub fn cacheable(self, mut result: Value) -> Value {
        if self.is_stateless() {
            result["ttlMs"] = 0.into();
            result["cacheScope"] = "private".into();
        }
        result
    }
}

pub enum Message {
    Request(Request),
    Cancelled(Value),
    Invalid {
        id: Option<Value>,
        error: RpcError,
    },
    /// A response to one of our requests. An error has a null result.
    Response {
        id: Value,
        result: Value,
    },
    /// Any other notification.
    Ignored,
}

pub struct Request {
    pub id: Value,
    pub method: String,
    pub params: Map<String, Value>,
    pub revision: Revision,
}

impl Message {
    /// `negotiated` applies to a request that does not name its own revision.
    pub fn parse(value: Value, negotiated: Revision) -> Self {
        let invalid = |id, error| Self::Invalid { id, error };
        let Value::Object(mut members) = value else {
            return invalid(None, RpcError::InvalidRequest);
        };
        let is_response = members.contains_key("result") || members.contains_key("error");
        let is_json_rpc = members.get("jsonrpc").is_some_and(|version| version == "2.0");
        let params = members.remove("params").unwrap_or_default();
        let (id, method) = match (members.remove("id"), members.remove("method")) {
            (id, None) if is_response => {
                let result = members.remove("result").unwrap_or_default();
                return Self::Response { id: id.unwrap_or_default(), result };
            }
            (None, Some(Value::String(method))) => {
                return match params.get("requestId") {
                    Some(id) if method == "notifications/cancelled" => Self::Cancelled(id.clone()),
                    _ => Self::Ignored,
                };
            }
            (Some(id), Some(Value::String(method))) if is_json_rpc && is_id(&id) => (id, method),
            (id, _) => return invalid(id.filter(is_id), RpcError::InvalidRequest),
        };
        let params = match params {
            Value::Null => Map::new(),
            Value::Object(params) => params,
            _ => return invalid(Some(id), RpcError::InvalidParams),
        };
        let named = if method == "initialize" { Ok(None) } else { named_revision(&params) };
        match named {
            Ok(named) => {
                Self::Request(Request { id, method, params, revision: named.unwrap_or(negotiated) })
            }
            Err(error) => invalid(Some(id), error),
        }
    }
}

fn named_revision(params: &Map<String, Value>) -> Result<Option<Revision>, RpcError> {
    let meta = params.get("_meta").unwrap_or(&Value::Null);
    match (meta.get(META_VERSION), meta.get(META_CAPABILITIES)) {
        (None, None) => Ok(None),
        (Some(Value::String(name)), capabilities) => match Revision::named(name) {
            None => {
                // MCP wants the version echoed in the error. Echo it only if it is a date.
                let is_date =
                    name.len() == 10 && name.bytes().all(|b| b.is_ascii_digit() || b == b'-');
                Err(RpcError::UnknownRevision(if is_date { name.clone() } else { String::new() }))
            }
            Some(known) if known.is_stateless() && !capabilities.is_some_and(Value::is_object) => {
                Err(RpcError::MissingMeta)
            }
            known => Ok(known),
        },
        _ => Err(RpcError::MissingMeta),
    }
}

pub fn is_id(id: &Value) -> bool {
    id.is_i64() || id.is_u64() || id.as_str().is_some_and(|id| id.len() <= MAX_ID_BYTES)
}

pub fn server_info() -> Value {
    json!({ "name": "guichet", "version": env!("CARGO_PKG_VERSION") })
}

impl Request {
    /// A stateless client describes itself in each request.
    pub fn client(&self) -> Option<Client> {
        let meta = self.params.get("_meta").filter(|_| self.revision.is_stateless())?;
        Some(Client::new(&meta[META_CLIENT], &meta[META_CAPABILITIES]))
    }

    /// A progress notification, if the client asked for them.
    pub fn progress(&self, progress: u64, message: &str) -> Option<Value> {
        let token = self.params.get("_meta")?.get("progressToken").filter(|token| is_id(token))?;
        let params = json!({ "progressToken": token, "progress": progress, "message": message });
        Some(json!({ "jsonrpc": "2.0", "method": "notifications/progress", "params": params }))
    }

    pub fn response(&self, result: Result<Value, RpcError>) -> Value {
        match result {
            Ok(mut result) => {
                if self.revision.is_stateless() {
                    if result.get("resultType").is_none() {
                        result["resultType"] = "complete".into();
                    }
                    result["_meta"] = json!({ META_SERVER: server_info() });
                }
                json!({ "jsonrpc": "2.0", "id": self.id, "result": result })
            }
            Err(error) => error.response(Some(self.id.clone()), self.revision),
        }
    }
}

pub enum RpcError {
    Parse,
    TooLarge,
    InvalidRequest,
    UnknownMethod,
    UnknownTool,
    InvalidParams,
    UnknownState,
    MissingMeta,
    UnknownRevision(String),
}

impl RpcError {
    pub fn response(self, id: Option<Value>, revision: Revision) -> Value {
        let (code, message) = match self {
            Self::Parse => (-32700, "The line is not valid JSON."),
            Self::TooLarge => (-32600, "The message is too large, and was discarded."),
            Self::InvalidRequest => (-32600, "The message is not one valid JSON-RPC request."),
            Self::UnknownMethod => (-32601, "Unknown method."),
            Self::UnknownTool => (-32602, "Unknown tool."),
            Self::InvalidParams => (-32602, "The parameters do not fit the method."),
            Self::UnknownState => (-32602, "The requestState is used up, or is not this call's."),
            Self::MissingMeta => {
                (-32602, "_meta must hold the protocol version and the client's capabilities.")
            }
            Self::UnknownRevision(_) => (-32022, "Unsupported protocol version."),
        };
        let mut response =
            json!({ "jsonrpc": "2.0", "error": { "code": code, "message": message } });
        if let Self::UnknownRevision(requested) = self {
            response["error"]["data"] =
                json!({ "supported": Revision::ALL, "requested": requested });
        }
        // For an unknown id, JSON-RPC writes null. MCP omits the id since 2025-11-25.
        if id.is_some() || revision < Revision::DEFAULT {
            response["id"] = id.unwrap_or_default();
        }
        response
    }
}
