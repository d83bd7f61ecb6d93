//! Credentials: one file each in the vault, bound to exact origins, and typed by name.

use guichet_core::schema::{self, Mistake};
use guichet_protocol::Cause;
use nix::sys::resource::{Resource, getrlimit};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::error::{Code, Result};
use crate::origin::Origin;
use crate::requests::PathPattern;
use crate::vault::Folder;
use crate::{json, totp};

pub const FOLDER: &str = "credentials";
const MAX_BYTES: usize = 16 << 10;
const MAX_FILES: usize = 200;
/// The agent's limit is lower, to leave room for the operator's own credentials.
const MAX_FILES_FOR_THE_AGENT: usize = 150;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Username,
    Password,
    Totp,
}

impl Part {
    pub fn key(self) -> &'static str {
        match self {
            Self::Username => "username",
            Self::Password => "password",
            Self::Totp => "totp",
        }
    }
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
    #[serde(default)]
    #[schemars(length(max = 20), inner(length(min = 1, max = 1_024)))]
    sign_in_paths: Vec<String>,
    #[serde(default)]
    only_by_name: bool,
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
    /// If this is not empty, the credential is typed only on these pages.
    pub sign_in_paths: Vec<PathPattern>,
    /// Set on credentials that the agent stored, so they are never mistaken for the operator's own.
    pub only_by_name: bool,
}

pub struct Stored {
    pub name: String,
    /// The credential, or the reason why its file is refused.
    pub credential: std::result::Result<Credential, &'static str>,
    /// To be scrubbed, even from a file whose content is refused.
    pub secrets: Vec<String>,
    /// Also scrubbed, even from a file whose content is refused.
    pub username: Option<String>,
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
        let part = |key: &str| Some(json.as_ref().ok()?[key].as_str()?.to_owned());
        Stored {
            name: name.into(),
            secrets: ["password", "totp"].into_iter().filter_map(part).collect(),
            username: part("username"),
            credential: json.and_then(Credential::from_json),
        }
    };
    Ok(names.into_iter().map(stored).collect())
}

/// The credential for a page, whose `path` includes its query. A name narrows the search, but the
/// credential must still be bound to the page's origin.
pub fn resolve<'a>(
    stored: &'a [Stored],
    reference: &Reference,
    origin: &Origin,
    path: &str,
) -> Result<&'a Credential> {
    let mut bound = Vec::new();
    for file in
        stored.iter().filter(|file| reference.name.as_ref().is_none_or(|name| *name == file.name))
    {
        let credential = file
            .credential
            .as_ref()
            .map_err(|reason| Code::CredentialInvalid.with("reason", reason))?;
        if credential.origins.contains(origin)
            && (reference.name.is_some() || !credential.only_by_name)
        {
            bound.push((&file.name, credential));
        }
    }
    if bound.is_empty() {
        return Err(Code::CredentialNotBound.into());
    }
    bound.retain(|(_, credential)| credential.text(reference.key).is_some());
    if bound.is_empty() {
        return Err(Code::CredentialInvalid.with("reason", "key_missing"));
    }
    bound.retain(|(_, credential)| {
        credential.sign_in_paths.is_empty() || credential.signs_in_at(path)
    });
    match bound.as_slice() {
        [] => Err(Code::CredentialNotBound
            .saying("This credential is typed only on its sign-in pages, and this is not one. Nothing was typed. To set a password, use new_password.")
            .with("reason", "not_a_sign_in_path")),
        [(_, credential)] => Ok(credential),
        _ => Err(Code::CredentialAmbiguous.with("candidates", Vec::from_iter(bound.iter().map(|(name, _)| name)))),
    }
}

/// Stores a secret for the agent, which can then have it typed on `origin`, by name.
pub fn keep(root: &Folder, name: &str, origin: &Origin, part: Part, secret: &str) -> Result<()> {
    require_free(&load(root)?, name)?;
    let json = serde_json::json!({
        "schema_version": 1, "allowed_origins": [origin.to_string()], "only_by_name": true, part.key(): secret,
    });
    Credential::from_json(json.clone()).map_err(|reason| {
        Code::CredentialInvalid
            .saying("This value is not a valid secret of that kind, and was not stored.")
            .with("reason", reason)
    })?;
    root.folder(FOLDER)?.create(&format!("{name}.json"), format!("{json:#}\n").as_bytes())
}

/// Fails unless the agent could store a credential of this name.
pub fn require_free(stored: &[Stored], name: &str) -> Result<()> {
    if !is_name(name) {
        Err(Code::InvalidArguments.saying("A credential's name has lower-case letters, digits, dots, hyphens and underscores, and begins with a letter or a digit."))
    } else if stored.iter().any(|file| file.name == name) {
        Err(Code::CredentialExists.into())
    } else if stored.len() >= MAX_FILES_FOR_THE_AGENT {
        Err(Code::LimitReached.saying("The vault holds too many credentials for the agent to add one. The operator removes some."))
    } else {
        Ok(())
    }
}

impl Credential {
    /// The text to type for one part of the credential, if it has that part.
    pub fn text(&self, part: Part) -> Option<String> {
        match part {
            Part::Username => self.username.clone(),
            Part::Password => self.password.clone(),
            Part::Totp => totp::code(self.totp.as_deref()?, crate::unix_seconds()),
        }
    }

    pub fn signs_in_at(&self, path: &str) -> bool {
        self.sign_in_paths.iter().any(|pattern| pattern.matches(path))
    }
    pub fn from_json(json: Value) -> std::result::Result<Self, &'static str> {
        let Written {
            allowed_origins,
            username,
            password,
            totp: seed,
            sign_in_paths,
            only_by_name,
            ..
        } = schema::parse(json).map_err(|mismatches| {
            if mismatches.iter().any(|mismatch| mismatch.mistake == Mistake::Unknown) {
                return "unknown_keys";
            }
            match mismatches.first().map_or("", |first| &first.key) {
                "" => "not_json",
                "allowed_origins" => "missing_allowed_origins",
                "schema_version" => "unknown_version",
                "totp" => "bad_totp",
                "sign_in_paths" => "bad_path",
                "only_by_name" => "bad_only_by_name",
                _ => "no_username_or_password",
            }
        })?;
        let origins = allowed_origins.iter().map(|origin| Origin::parse(origin));
        let origins = origins.collect::<std::result::Result<_, _>>().map_err(|_| "bad_origin")?;
        let paths = sign_in_paths.iter().map(|path| PathPattern::parse(path));
        let sign_in_paths = paths.collect::<std::result::Result<_, _>>()?;
        match &seed {
            None if username.is_none() && password.is_none() => Err("no_username_or_password"),
            Some(seed) if totp::code(seed, 0).is_none() => Err("bad_totp"),
            _ => Ok(Self { origins, username, password, totp: seed, sign_in_paths, only_by_name }),
        }
    }
}
