//! Credentials: one file each in the vault, bound to exact origins, and typed by name.

use guichet_core::schema::{self, Mistake};
use guichet_protocol::Cause;
use nix::sys::resource::{Resource, getrlimit};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::error::{Code, Result};
use crate::origin::Origin;
use crate::vault::Folder;
use crate::{json, totp};

pub const FOLDER: &str = "credentials";
const MAX_BYTES: usize = 16 << 10;
const MAX_FILES: usize = 200;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Username,
    Password,
    Totp,
}

#[derive(Deserialize, JsonSchema)]
pub struct Reference {
    pub key: Part,
    #[schemars(length(min = 1, max = 64))]
    pub name: Option<String>,
}

/// A credential as its file has it.
#[derive(Deserialize, JsonSchema)]
struct Written {
    #[schemars(length(min = 1), inner(length(min = 1, max = 1_024)))]
    allowed_origins: Vec<String>,
    #[schemars(length(min = 1, max = 4_096))]
    username: Option<String>,
    #[schemars(length(min = 1, max = 4_096))]
    password: Option<String>,
    #[schemars(length(min = 1, max = 4_096))]
    totp: Option<String>,
    #[schemars(range(min = 1, max = 1))]
    #[expect(dead_code, reason = "there is one version, and the schema holds it to that")]
    schema_version: Option<u32>,
}

pub struct Credential {
    pub origins: Vec<Origin>,
    pub username: Option<String>,
    pub password: Option<String>,
    /// The seed, in base32.
    pub totp: Option<String>,
}

pub struct Stored {
    pub name: String,
    /// Or the reason why it is refused.
    pub credential: std::result::Result<Credential, &'static str>,
    /// To be scrubbed, even from a file whose content is refused.
    pub secrets: Vec<String>,
}

pub fn is_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    name.len() <= 64
        && name.starts_with(is_plain)
        && name.chars().all(|c| is_plain(c) || "._-".contains(c))
}

pub fn load(root: &Folder) -> Result<Vec<Stored>> {
    if getrlimit(Resource::RLIMIT_CORE) != Ok((0, 0)) {
        return Err(Code::InternalError.into());
    }
    let Some(folder) = root.existing(FOLDER)? else { return Ok(Vec::new()) };
    let files = folder.names()?;
    let names: Vec<_> = files
        .iter()
        .filter_map(|file| file.strip_suffix(".json"))
        .filter(|name| is_name(name))
        .collect();
    if names.len() > MAX_FILES {
        return Err(Code::CredentialInvalid.with("reason", "too_many_files"));
    }
    let stored = |name: &str| {
        let bytes = folder.read(&format!("{name}.json"), MAX_BYTES).map_err(|cause| match cause {
            Cause::ForeignOwner => "bad_owner",
            Cause::OpenToOthers | Cause::Acl | Cause::Unreadable => "bad_mode",
            Cause::TooLarge => "too_large",
            _ => "not_regular_file",
        });
        let json = bytes.and_then(|bytes| json::parse(&bytes).map_err(|_| "not_json"));
        let secrets = json
            .iter()
            .flat_map(|json| ["username", "password", "totp"].map(|key| json[key].as_str()));
        let secrets = secrets.flatten().map(Into::into).collect();
        Stored { name: name.into(), secrets, credential: json.and_then(Credential::from_json) }
    };
    Ok(names.into_iter().map(stored).collect())
}

/// The text to type. A name narrows the search, and never skips the binding.
pub fn resolve(stored: &[Stored], reference: &Reference, origin: &Origin) -> Result<String> {
    let mut bound = Vec::new();
    for file in
        stored.iter().filter(|file| reference.name.as_ref().is_none_or(|name| *name == file.name))
    {
        let credential = file
            .credential
            .as_ref()
            .map_err(|reason| Code::CredentialInvalid.with("reason", reason))?;
        if credential.origins.contains(origin) {
            bound.push((&file.name, credential));
        }
    }
    let credential = match bound.as_slice() {
        [] => return Err(Code::CredentialNotBound.into()),
        [(_, credential)] => credential,
        _ => {
            return Err(Code::CredentialAmbiguous
                .with("candidates", Vec::from_iter(bound.iter().map(|(name, _)| name))));
        }
    };
    let text = match reference.key {
        Part::Username => credential.username.clone(),
        Part::Password => credential.password.clone(),
        Part::Totp => {
            credential.totp.as_deref().and_then(|seed| totp::code(seed, crate::unix_seconds()))
        }
    };
    text.ok_or_else(|| Code::CredentialInvalid.with("reason", "key_missing"))
}

impl Credential {
    pub fn from_json(json: Value) -> std::result::Result<Self, &'static str> {
        let Written { allowed_origins, username, password, totp: seed, .. } =
            schema::parse(json).map_err(|mismatches| {
                if mismatches.iter().any(|mismatch| mismatch.mistake == Mistake::Unknown) {
                    return "unknown_keys";
                }
                match mismatches.first().map_or("", |first| &first.key) {
                    "" => "not_json",
                    "allowed_origins" => "missing_allowed_origins",
                    "schema_version" => "unknown_version",
                    "totp" => "bad_totp",
                    _ => "no_username_or_password",
                }
            })?;
        let origins = allowed_origins.iter().map(|origin| Origin::parse(origin));
        let origins = origins.collect::<std::result::Result<_, _>>().map_err(|_| "bad_origin")?;
        match &seed {
            None if username.is_none() && password.is_none() => Err("no_username_or_password"),
            Some(seed) if totp::code(seed, 0).is_none() => Err("bad_totp"),
            _ => Ok(Self { origins, username, password, totp: seed }),
        }
    }
}
