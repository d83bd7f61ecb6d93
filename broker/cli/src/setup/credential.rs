//! `credential add`, `remove` and `list`. A secret is never an argument, and is never printed.

use std::path::Path;

use guichet_text::secrets::unescape;
use guichet_vault::credentials::{self, Credential, FOLDER};
use guichet_vault::profile::lists;
use guichet_vault::requests::{PathPattern, split_query};
use guichet_vault::vault::Folder;
use guichet_vault::{Origin, Profile, Vault};
use serde_json::json;

use super::site;
use super::terminal::{agrees, ask, ask_secret, given_or_asked};
use guichet_helpers::error::{Result, refuse};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Store a user name, a password and a one-time-code seed for one site
    Add {
        /// What the agent calls it
        name: Option<String>,
        /// The site of the sign-in page, the only one where it can be typed
        #[arg(long, value_name = "ADDRESS")]
        site: Option<String>,
        /// A page on which alone it is typed, as /login; signing in there asks nothing (repeatable)
        #[arg(long = "sign-in-path", value_name = "PATH")]
        sign_in_paths: Vec<String>,
    },
    /// Erase one
    Remove {
        /// As `list` prints it
        name: Option<String>,
    },
    /// Print each one's name, site and parts, and no value
    List,
}

pub fn run(path: &Path, command: Command) -> Result<()> {
    let profile = Profile::read(path)?;
    let vault = Vault::at(&profile.secrets_dir);
    // Opened afresh each time, so that a prompt does not keep the vault from closing.
    let folder = || Ok(vault.open(&profile)?.folder(FOLDER)?);
    let stored = credentials::load(&vault.open(&profile)?)?;
    let is_stored = |name: &str| stored.iter().any(|file| file.name == name);
    match command {
        Command::Add { name, site, sign_in_paths } => {
            let sign_in_paths = paths_in(&sign_in_paths.join(" "))?;
            let (origin, is_counted) = choose_site(path, &profile, site)?;
            let name = given_or_asked(name, "Name for this credential", &usual_name(&origin))?;
            if !credentials::is_name(&name) {
                return Err(refuse(
                    "name_invalid",
                    "A name has 1 to 64 lower-case letters, digits, dots, hyphens and underscores.",
                ));
            } else if is_stored(&name) {
                return Err(refuse(
                    "credential_exists",
                    format!(
                        "`{name}` exists, and is not overwritten. Remove it first, or choose another name."
                    ),
                ));
            }
            add(&name, (&origin, is_counted), sign_in_paths, folder)
        }
        Command::Remove { name } => {
            let name = given_or_asked(name, "Name", "")?;
            if !is_stored(&name) {
                return Err(refuse(
                    "credential_unknown",
                    "There is no credential of that name. See `guichet-setup credential list`.",
                ));
            } else if !agrees(&format!("Erase `{name}` for good?"), "no")? {
                return Err(refuse("cancelled", "It was kept."));
            } else if !folder()?.remove(&format!("{name}.json")) {
                return Err(refuse("io_error", "Its file could not be removed."));
            }
            say!("Removed `{name}`.");
            Ok(())
        }
        Command::List => {
            stored.iter().for_each(|file| say!("{:<24} {}", file.name, describe(&file.credential)));
            if stored.is_empty() {
                say!("No credential yet. Run `guichet-setup credential add`.");
            }
            Ok(())
        }
    }
}

/// The host, and its port if it has one.
fn usual_name(origin: &str) -> String {
    let authority = origin.rsplit('/').next().unwrap_or_default();
    Some(authority.replace(':', "-"))
        .filter(|name| credentials::is_name(name))
        .unwrap_or("main".into())
}

/// Paths, or whole addresses, with spaces or commas between them.
fn paths_in(typed: &str) -> Result<Vec<String>> {
    let path = |word: &str| {
        let path = Origin::split(word).map_or(word, |(_, rest)| split_query(rest).0);
        PathPattern::parse(if path.is_empty() { "/" } else { path })
            .map(|path| path.to_string())
            .map_err(|why| {
                refuse(why, "A sign-in path begins with a slash, as /login. Nothing was stored.")
            })
    };
    typed.split([' ', ',']).filter(|word| !word.is_empty()).map(path).collect()
}

fn describe(credential: &std::result::Result<Credential, &str>) -> String {
    match credential {
        Ok(Credential { origins, username, password, totp, sign_in_paths, only_by_name }) => {
            let paths = String::from_iter(sign_in_paths.iter().map(|path| format!(" {path}")));
            let maker = if *only_by_name { ", stored for the agent" } else { "" };
            let parts =
                [("username", username), ("password", password), ("totp", totp)].into_iter();
            let held =
                Vec::from_iter(parts.filter(|(_, part)| part.is_some()).map(|(name, _)| name));
            format!(
                "{}{paths}  ({}){maker}",
                Vec::from_iter(origins.iter().map(Origin::to_string)).join(" "),
                held.join(", ")
            )
        }
        Err(reason) => format!("CANNOT BE USED ({reason}): remove it, and add it again"),
    }
}

/// Also returns whether it is counted.
fn choose_site(path: &Path, profile: &Profile, given: Option<String>) -> Result<(String, bool)> {
    let only = match profile.allowed_origins.as_slice() {
        [only] if !only.is_wildcard => only.to_string(),
        _ => String::new(),
    };
    let entry = site::entry_for(&given_or_asked(given, "Site of the sign-in page", &only)?)?;
    let origin = Origin::parse(&entry.to_string()).map_err(|_| {
        refuse("bad_origin", "A credential is bound to one exact site, never to a wildcard.")
    })?;
    let is_counted = lists(&profile.counted_origins, &origin);
    if !is_counted && !lists(&profile.allowed_origins, &origin) {
        site::add(path, &entry, site::Use::Guarded)?;
    }
    Ok((origin.to_string(), is_counted))
}

fn add(
    name: &str,
    (origin, is_counted): (&str, bool),
    mut sign_in_paths: Vec<String>,
    folder: impl Fn() -> Result<Folder>,
) -> Result<()> {
    // Before any secret is asked for.
    if is_counted && sign_in_paths.is_empty() {
        say!("{origin} is counted, so only a check signs in there, on the pages that you name.");
        sign_in_paths =
            paths_in(&ask("Sign-in paths, as /login /login/code", "").unwrap_or_default())?;
        if sign_in_paths.is_empty() {
            return Err(refuse(
                "site_counted",
                "Without a sign-in path, nothing is typed there. Sign in by hand.",
            ));
        }
    }
    say!("`{name}` will be typed on {origin} only. Press Enter to leave a part out.");
    let (username, password) = (ask_secret("User name")?, ask_secret("Password")?);
    if !password.is_empty() && ask_secret("Password again")? != password {
        return Err(refuse("passwords_differ", "The two differ, and nothing was stored."));
    }
    let seed = seed_in(ask_secret("One-time-code seed, or its otpauth:// address")?.trim())?;
    let mut json = json!({ "schema_version": 1, "allowed_origins": [origin] });
    for (key, part) in [("username", username.trim()), ("password", &password), ("totp", &seed)] {
        if !part.is_empty() {
            json[key] = part.into();
        }
    }
    Credential::from_json(json.clone()).map_err(|reason| match reason {
        "bad_totp" => refuse(reason, "A seed is 16 or more letters and digits from 2 to 7, not a six-digit code. Nothing was stored."),
        _ => refuse(reason, "Give a user name, a password or a seed, each of at most 4,096 characters. Nothing was stored."),
    })?;
    if sign_in_paths.is_empty() {
        say!(
            "With the paths of its sign-in pages, it is typed only there, and signing in asks nothing."
        );
        // The end of the input must not throw away the secrets that were typed.
        let typed =
            ask("Sign-in paths, as /login /login/code (Enter for none)", "").unwrap_or_default();
        sign_in_paths = paths_in(&typed)?;
    }
    if !sign_in_paths.is_empty() {
        json["sign_in_paths"] = sign_in_paths.into();
        Credential::from_json(json.clone()).map_err(|reason| {
            refuse(reason, "Give at most 20 sign-in paths. Nothing was stored.")
        })?;
    }
    folder()?.create(&format!("{name}.json"), format!("{json:#}\n").as_bytes())?;
    say!("Stored `{name}`.");
    Ok(())
}

/// What a QR code holds may ask for codes of a kind that the server does not make.
fn seed_in(typed: &str) -> Result<String> {
    let Some((kind, query)) =
        typed.strip_prefix("otpauth://").and_then(|rest| rest.split_once('?'))
    else {
        return Ok(typed.into());
    };
    let value =
        |name: &str| query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
    let usual = [("algorithm", "SHA1"), ("digits", "6"), ("period", "30")];
    let is_usual = kind.starts_with("totp/")
        && usual
            .iter()
            .all(|(name, usual)| value(name).is_none_or(|it| it.eq_ignore_ascii_case(usual)));
    let seed = value("secret").filter(|_| is_usual).map(unescape);
    seed.ok_or_else(|| refuse("bad_totp", "Only time-based codes of six digits, SHA-1 and 30 seconds are made. Nothing was stored."))
}

#[test]
fn an_otpauth_address_gives_its_seed_if_its_codes_are_the_usual_ones() {
    assert_eq!(
        seed_in("otpauth://totp/App:me?issuer=App&secret=GEZD%3D&digits=6").unwrap(),
        "GEZD="
    );
    assert!(
        [
            "otpauth://totp/a?secret=GEZD&digits=8",
            "otpauth://hotp/a?secret=GEZD",
            "otpauth://totp/a?x"
        ]
        .iter()
        .all(|it| seed_in(it).is_err())
    );
}
