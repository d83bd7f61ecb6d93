//! The operator's JSON profile. It holds no secret, and is read again at every call.

use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use guichet_core::StartError;
use guichet_core::schema::{self, Mistake};
use guichet_protocol::{Cause, Guard};
use guichet_sandbox::paths;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{BrowserError, Code, Result};
use crate::json;
use crate::origin::{Origin, Pattern};
use crate::requests::RequestPattern;

const MAX_BYTES: usize = 256 << 10;
const MAX_ORIGINS: usize = 200;
const MAX_ORIGIN_LENGTH: usize = 1_024;
const MAX_PATH_LENGTH: usize = 4_096;
const MAX_PHRASE_LENGTH: usize = 200;
const LISTS: [&str; 6] = [
    "allowed_origins",
    "counted_origins",
    "confirm_each_change",
    "local_model_origins",
    "ask_before_writes",
    "read_only_origins",
];
/// No key can unlock an action, and one that seems to would mislead whoever reads the profile.
const FORBIDDEN_KEYS: &[&str] =
    &["payment", "deletion", "delete", "secret_rotation", "rotate_secret", "red_list", "redlist"];
pub const STANDARD_LOCATION: &str = "~/.config/guichet/profile.json";

#[derive(Deserialize, JsonSchema)]
pub struct Profile {
    #[schemars(range(min = 1, max = 1))]
    pub schema_version: u32,
    #[schemars(length(min = 1, max = MAX_PATH_LENGTH))]
    pub secrets_dir: PathBuf,
    #[schemars(length(min = 1, max = MAX_PATH_LENGTH))]
    pub secrets_crypt_dir: Option<PathBuf>,
    #[schemars(length(max = MAX_ORIGINS), inner(length(min = 1, max = MAX_ORIGIN_LENGTH)))]
    pub allowed_origins: Vec<Pattern>,
    #[serde(default)]
    #[schemars(length(max = MAX_ORIGINS), inner(length(min = 1, max = MAX_ORIGIN_LENGTH)))]
    pub counted_origins: Vec<Pattern>,
    #[serde(default)]
    pub origin_policy: OriginPolicy,
    #[serde(default)]
    #[schemars(length(max = MAX_ORIGINS), inner(length(min = 1, max = MAX_ORIGIN_LENGTH)))]
    pub confirm_each_change: Vec<Pattern>,
    #[serde(default)]
    #[schemars(length(max = MAX_ORIGINS), inner(length(min = 1, max = MAX_ORIGIN_LENGTH)))]
    pub local_model_origins: Vec<Pattern>,
    #[serde(default)]
    #[schemars(length(max = MAX_ORIGINS), inner(length(min = 1, max = MAX_ORIGIN_LENGTH)))]
    pub ask_before_writes: Vec<Pattern>,
    #[serde(default)]
    #[schemars(length(max = MAX_ORIGINS), inner(length(min = 1, max = MAX_ORIGIN_LENGTH)))]
    pub read_only_origins: Vec<Pattern>,
    #[serde(default)]
    #[schemars(length(max = MAX_ORIGINS), inner(length(min = 1, max = MAX_ORIGIN_LENGTH)))]
    pub harmless_requests: Vec<RequestPattern>,
    #[serde(default)]
    #[schemars(length(max = MAX_ORIGINS), inner(length(min = 1, max = MAX_PHRASE_LENGTH)))]
    pub locked_phrases: Vec<String>,
    #[serde(default)]
    pub read_frames: bool,
    #[serde(default)]
    pub declarations: Declarations,
    pub browser: BrowserSettings,
    #[serde(default)]
    pub limits: Limits,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OriginPolicy {
    #[default]
    Strict,
    Discovery,
    Open,
}

/// What happens to a request that may change something. A stricter rule compares as greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum WriteRule {
    Unguarded,
    Ask,
    Refuse,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Declarations {
    pub local_model_client: bool,
    pub client_does_not_auto_confirm: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct BrowserSettings {
    #[schemars(extend("enum" = ["chrome", "chromium", "brave"]))]
    pub family: String,
    #[schemars(length(min = 1, max = MAX_PATH_LENGTH))]
    pub profile_dir: PathBuf,
    #[schemars(range(min = 1_024))]
    pub debug_port: Option<u16>,
    /// The keeper's socket, used in place of a port.
    #[schemars(length(min = 1, max = MAX_PATH_LENGTH))]
    pub socket: Option<PathBuf>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Limits {
    #[schemars(range(max = 60_000))]
    pub min_action_delay_ms: u64,
    #[schemars(range(min = 1, max = 100_000))]
    pub max_actions_per_session: u32,
    #[schemars(range(min = 1, max = 100_000))]
    pub max_pages_per_session: u32,
    #[schemars(range(min = 1, max = 600))]
    pub confirmation_timeout_s: u64,
    #[schemars(range(min = 1, max = 100_000))]
    pub max_download_mib: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            min_action_delay_ms: 250,
            max_actions_per_session: 5_000,
            max_pages_per_session: 2_000,
            // Hosts give up on a call after 60 seconds.
            confirmation_timeout_s: 50,
            max_download_mib: 256,
        }
    }
}

fn invalid(reason: &str, problem: &str) -> BrowserError {
    Code::ProfileInvalid
        .saying(format!("The browser profile cannot be used: {problem}."))
        .with("reason", reason)
}

impl Profile {
    /// Where `guichet-setup` puts it, and `guichet approve` looks for it.
    pub fn standard_path() -> Option<PathBuf> {
        let configured = std::env::var_os("XDG_CONFIG_HOME")
            .map(PathBuf::from)
            .filter(|path| path.is_absolute());
        let folder = configured.or_else(|| Some(std::env::home_dir()?.join(".config")))?;
        Some(paths::resolved(&folder).join("guichet/profile.json"))
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::from_json(Self::read_json(path)?)
    }

    /// The file as JSON, not yet checked against the schema.
    pub fn read_json(path: &Path) -> Result<Value> {
        let bytes =
            paths::read(path, Guard::Private, MAX_BYTES).map_err(|error| match error.cause() {
                Cause::Missing => Code::NotConfigured.with("missing", ["profile"]),
                Cause::TooLarge => invalid("too_large", "it is larger than 256 KiB"),
                _ => invalid("permissions", &StartError::in_file("--browser")(error).to_string()),
            })?;
        json::parse(&bytes).map_err(|error| {
            let place = format!("line {}, column {}", error.line(), error.column());
            invalid(
                "not_json",
                &format!("at {place}, it is not JSON in UTF-8, or it repeats a key"),
            )
        })
    }

    pub fn from_json(mut json: Value) -> Result<Self> {
        if !json.is_object() {
            return Err(invalid("not_object", "it is not a JSON object"));
        } else if has_forbidden_key(&json) {
            return Err(Code::RedlistInProfile.into());
        }
        let mismatches = schema::check(&schema::input::<Self>(), &mut json);
        if let Some(mismatch) =
            mismatches.iter().find(|mismatch| mismatch.mistake != Mistake::Missing)
        {
            let problem = if mismatch.mistake == Mistake::Unknown {
                "is not a known key"
            } else {
                "has a value that it does not take"
            };
            return Err(invalid("schema", &format!("`{}` {problem}", mismatch.key)));
        } else if !mismatches.is_empty() {
            return Err(Code::NotConfigured
                .with("missing", Vec::from_iter(mismatches.iter().map(|mismatch| &mismatch.key))));
        }
        for key in ["/secrets_dir", "/secrets_crypt_dir", "/browser/profile_dir", "/browser/socket"]
        {
            if json
                .pointer(key)
                .and_then(Value::as_str)
                .is_some_and(|path| !path.starts_with('/') || path.contains('\0'))
            {
                return Err(invalid(
                    "schema",
                    &format!("`{}` must be an absolute path", key[1..].replace('/', ".")),
                ));
            }
        }
        if ["socket", "debug_port"].iter().all(|key| json["browser"].get(key).is_some()) {
            return Err(invalid(
                "schema",
                "`browser.socket` and `browser.debug_port` exclude each other",
            ));
        }
        check_lists(&json)?;
        serde_json::from_value(json).map_err(|_| Code::ProfileInvalid.with("reason", "schema"))
    }

    /// Replaces the profile with `json`, if that is a valid profile. The broker never calls this.
    pub fn write(path: &Path, json: &Value) -> Result<()> {
        Self::from_json(json.clone())?;
        let unwritable = || invalid("permissions", "it cannot be written");
        let (folder, name) = paths::locate(path, Guard::Private).map_err(|_| unwritable())?;
        paths::replace(folder.as_fd(), &name, format!("{json:#}\n").as_bytes())
            .map_err(|_| unwritable())
    }

    pub fn add_origin(path: &Path, origin: &str) -> Result<()> {
        let origin = Origin::parse(origin).map_err(|_| Code::InternalError)?;
        let mut json = Self::read_json(path)?;
        // Otherwise a site that is admitted without being listed would be the least guarded of all.
        let is_guarding =
            ["ask_before_writes", "read_only_origins"].iter().any(|list| json.get(list).is_some());
        append(&mut json, "allowed_origins", &origin);
        if is_guarding {
            append(&mut json, "ask_before_writes", &origin);
        }
        Self::write(path, &json)
    }

    /// The strictest rule of any of these origins.
    pub fn write_rule<'a>(&self, origins: impl IntoIterator<Item = &'a str>) -> WriteRule {
        let rule = |origin: Origin| {
            if lists(&self.read_only_origins, &origin) {
                WriteRule::Refuse
            } else if lists(&self.ask_before_writes, &origin) {
                WriteRule::Ask
            } else {
                WriteRule::Unguarded
            }
        };
        let parsed = origins.into_iter().filter_map(|origin| Origin::parse(origin).ok());
        parsed.map(rule).max().unwrap_or(WriteRule::Unguarded)
    }

    /// The allowed entries that neither list of the request guard covers.
    pub fn unguarded(&self) -> impl Iterator<Item = &Pattern> {
        self.allowed_origins.iter().filter(|entry| {
            let mut guarded = self.ask_before_writes.iter().chain(&self.read_only_origins);
            !guarded.any(|guarded| guarded.covers(entry))
        })
    }

    /// Whether a list names this exact origin, and not only a wildcard that covers it.
    pub fn writes_out(&self, origin: &Origin) -> bool {
        let mut entries = self.allowed_origins.iter().chain(&self.counted_origins);
        entries.any(|entry| !entry.is_wildcard && entry.matches(origin))
    }

    /// The keys that decide what the agent may reach, in a form in which order does not count.
    pub fn grants(&self) -> Value {
        let lists = [
            &self.allowed_origins,
            &self.counted_origins,
            &self.confirm_each_change,
            &self.local_model_origins,
            &self.ask_before_writes,
            &self.read_only_origins,
        ];
        let mut grants = json!({ "origin_policy": [self.origin_policy] });
        for (name, list) in LISTS.into_iter().zip(lists) {
            grants[name] = in_order(list);
        }
        grants["harmless_requests"] = in_order(&self.harmless_requests);
        grants["locked_phrases"] = in_order(&self.locked_phrases);
        grants["read_frames"] = in_order(self.read_frames.then_some(true).as_slice());
        grants
    }
}

fn in_order(entries: &[impl ToString]) -> Value {
    json!(std::collections::BTreeSet::from_iter(entries.iter().map(ToString::to_string)))
}

/// Adds an entry to one list of a profile's JSON, unless it is there.
pub fn append(json: &mut Value, list: &str, entry: &impl ToString) {
    let (mut entries, entry) =
        (json[list].as_array().cloned().unwrap_or_default(), json!(entry.to_string()));
    if !entries.contains(&entry) {
        entries.push(entry);
    }
    json[list] = entries.into();
}

pub fn lists(list: &[Pattern], origin: &Origin) -> bool {
    list.iter().any(|pattern| pattern.matches(origin))
}

fn check_lists(json: &Value) -> Result<()> {
    for list in LISTS.into_iter().chain(["harmless_requests", "locked_phrases"]) {
        let entries = json[list].as_array().into_iter().flatten().filter_map(Value::as_str);
        for (number, entry) in (1..).zip(entries) {
            let as_origin = ("bad_origin", "https://app.example.com, with no path");
            let (parsed, (reason, form)) = match list {
                "harmless_requests" => (
                    RequestPattern::parse(entry).map(drop),
                    ("bad_request", "POST https://app.example.com/api/search"),
                ),
                "locked_phrases" => (
                    guichet_text::words::words(entry).pop().map(drop).ok_or("no_word"),
                    ("bad_phrase", "the words on the button"),
                ),
                "local_model_origins" => (Origin::parse(entry).map(drop), as_origin),
                _ => (Pattern::parse(entry).map(drop), as_origin),
            };
            parsed.map_err(|why| {
                invalid(
                    reason,
                    &format!("entry {number} of `{list}` is refused ({why}); write it as {form}"),
                )
            })?;
        }
    }
    Ok(())
}

fn has_forbidden_key(json: &Value) -> bool {
    match json {
        Value::Array(items) => items.iter().any(has_forbidden_key),
        Value::Object(members) => members.iter().any(|(key, member)| {
            FORBIDDEN_KEYS.contains(&key.to_lowercase().as_str()) || has_forbidden_key(member)
        }),
        _ => false,
    }
}
