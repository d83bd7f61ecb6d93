//! The operator's JSON profile. It holds no secret, and is read again at every call.

use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use guichet_protocol::{Cause, Guard};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::failure::{Code, Failure, Result};
use super::origin::{Origin, Pattern};
use super::shape::{self, Kind};
use crate::mcp::schema::{boolean, integer, object, one_of, text};
use crate::paths;
use crate::remedy::Unusable;

const MAX_BYTES: usize = 256 << 10;
const MAX_ORIGINS: usize = 200;
const LISTS: [&str; 4] =
    ["allowed_origins", "counted_origins", "confirm_each_change", "local_model_origins"];
/// No key can unlock an action, and one that seems to would mislead whoever reads the profile.
const FORBIDDEN_KEYS: &[&str] =
    &["payment", "deletion", "delete", "secret_rotation", "rotate_secret", "red_list", "redlist"];
pub const STANDARD_LOCATION: &str = "~/.config/guichet/profile.json";

#[derive(Deserialize)]
pub struct Profile {
    pub secrets_dir: PathBuf,
    pub secrets_crypt_dir: Option<PathBuf>,
    pub allowed_origins: Vec<Pattern>,
    #[serde(default)]
    pub counted_origins: Vec<Pattern>,
    #[serde(default)]
    pub origin_policy: OriginPolicy,
    #[serde(default)]
    pub confirm_each_change: Vec<Pattern>,
    #[serde(default)]
    pub local_model_origins: Vec<Pattern>,
    #[serde(default)]
    pub declarations: Declarations,
    pub browser: BrowserSettings,
    #[serde(default)]
    pub limits: Limits,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OriginPolicy {
    #[default]
    Strict,
    Discovery,
    Open,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Declarations {
    pub local_model_client: bool,
    pub client_does_not_auto_confirm: bool,
}

#[derive(Deserialize)]
pub struct BrowserSettings {
    pub family: String,
    pub profile_dir: PathBuf,
    pub debug_port: Option<u16>,
    /// The keeper's, in place of a port.
    pub socket: Option<PathBuf>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(default)]
pub struct Limits {
    pub min_action_delay_ms: u64,
    pub max_actions_per_session: u32,
    pub max_pages_per_session: u32,
    pub confirmation_timeout_s: u64,
    pub max_download_mib: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            min_action_delay_ms: 250,
            max_actions_per_session: 200,
            max_pages_per_session: 50,
            // Hosts give up on a call after 60 seconds.
            confirmation_timeout_s: 50,
            max_download_mib: 256,
        }
    }
}

fn schema() -> Value {
    let origins = || json!({ "type": "array", "items": text(1, 1_024), "maxItems": MAX_ORIGINS });
    let path = || text(1, 4_096);
    let browser = object(
        [("family", one_of(["chrome", "chromium", "brave"])), ("profile_dir", path())],
        [("debug_port", integer(1_024, 65_535)), ("socket", path())],
    );
    let limits = [
        ("min_action_delay_ms", integer(0, 60_000)),
        ("max_actions_per_session", integer(1, 100_000)),
        ("max_pages_per_session", integer(1, 100_000)),
        ("confirmation_timeout_s", integer(1, 600)),
        ("max_download_mib", integer(1, 100_000)),
    ];
    let declarations =
        [("local_model_client", boolean()), ("client_does_not_auto_confirm", boolean())];
    object(
        [
            ("schema_version", integer(1, 1)),
            ("secrets_dir", path()),
            ("allowed_origins", origins()),
            ("browser", browser),
        ],
        [
            ("secrets_crypt_dir", path()),
            ("origin_policy", one_of(["strict", "discovery", "open"])),
            ("counted_origins", origins()),
            ("confirm_each_change", origins()),
            ("local_model_origins", origins()),
            ("declarations", object([], declarations)),
            ("limits", object([], limits)),
        ],
    )
}

fn invalid(reason: &str, problem: &str) -> Failure {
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

    /// The file as JSON, not yet held to the schema.
    pub fn read_json(path: &Path) -> Result<Value> {
        let bytes =
            paths::read(path, Guard::Private, MAX_BYTES).map_err(|fault| match fault.cause() {
                Cause::Missing => Code::NotConfigured.with("missing", ["profile"]),
                Cause::TooLarge => invalid("too_large", "it is larger than 256 KiB"),
                _ => invalid(
                    "permissions",
                    &Unusable::Path { flag: "--browser", is_folder: false, fault }.to_string(),
                ),
            })?;
        shape::parse(&bytes).map_err(|error| {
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
        let faults = shape::check(&schema(), &mut json);
        if let Some(fault) = faults.iter().find(|fault| fault.kind != Kind::Missing) {
            let problem = if fault.kind == Kind::Unknown {
                "is not a known key"
            } else {
                "has a value that it does not take"
            };
            return Err(invalid("schema", &format!("`{}` {problem}", fault.key)));
        } else if !faults.is_empty() {
            return Err(Code::NotConfigured
                .with("missing", Vec::from_iter(faults.iter().map(|fault| &fault.key))));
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
        LISTS.iter().try_for_each(|list| check_origins(list, &json[list]))?;
        serde_json::from_value(json).map_err(|_| Code::ProfileInvalid.with("reason", "schema"))
    }

    /// Writes `json` in the profile's place, if it is a valid one. The broker never does.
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
        json["allowed_origins"]
            .as_array_mut()
            .ok_or(Code::ProfileInvalid)?
            .push(origin.to_string().into());
        Self::write(path, &json)
    }

    /// Whether a list has this very origin, and not only a wildcard that covers it.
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
        ];
        let mut grants = json!({ "origin_policy": [self.origin_policy] });
        for (name, list) in LISTS.into_iter().zip(lists) {
            grants[name] =
                json!(std::collections::BTreeSet::from_iter(list.iter().map(Pattern::to_string)));
        }
        grants
    }
}

pub fn lists(list: &[Pattern], origin: &Origin) -> bool {
    list.iter().any(|pattern| pattern.matches(origin))
}

fn check_origins(list: &str, entries: &Value) -> Result<()> {
    for (number, entry) in
        (1..).zip(entries.as_array().into_iter().flatten().filter_map(Value::as_str))
    {
        let parsed = if list == "local_model_origins" {
            Origin::parse(entry).map(drop)
        } else {
            Pattern::parse(entry).map(drop)
        };
        parsed.map_err(|why| {
            let problem = format!("entry {number} of `{list}` is refused ({why}); write it as https://app.example.com, with no path");
            invalid("bad_origin", &problem)
        })?;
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
