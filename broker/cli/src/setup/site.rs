//! `site add`, `site remove` and `site list`.

use std::path::Path;

use guichet_vault::{Origin, Pattern, Profile};
use serde_json::{Value, json};

use super::terminal::{agrees, given_or_asked};
use guichet_helpers::error::{Result, refuse};

const LISTS: [&str; 2] = ["allowed_origins", "counted_origins"];

#[derive(clap::Subcommand)]
pub enum Command {
    /// Let the agent read a site and act on it
    Add {
        /// Any address on it, as example.com/login, or *.example.com for its subdomains
        address: Option<String>,
        /// Let it be loaded and not read, as for a sign-on provider
        #[arg(long)]
        counted: bool,
    },
    /// Take a site off both lists
    Remove {
        /// Any address on it
        address: Option<String>,
    },
    /// Print the sites
    List,
}

/// An address as people type it. A refusal repeats none of it, since it may hold a password.
pub fn entry_for(typed: &str) -> Result<Pattern> {
    let typed = typed.trim();
    let address = if typed.contains("://") { typed.into() } else { format!("https://{typed}") };
    let is_wildcard = address.split_once("://").is_some_and(|(_, rest)| rest.starts_with("*."));
    let exact = if is_wildcard { address.replacen("*.", "", 1) } else { address };
    let origin = Origin::split(&exact).map(|(origin, _)| origin.to_string());
    let entry = origin.and_then(|origin| {
        Pattern::parse(&if is_wildcard { origin.replacen("://", "://*.", 1) } else { origin })
    });
    entry.map_err(|why| {
        refuse(
            "bad_origin",
            format!("That is not the address of a site ({why}). Type it as app.example.com."),
        )
    })
}

pub fn run(path: &Path, command: Command) -> Result<()> {
    let profile = Profile::read(path)?;
    match command {
        Command::Add { address, counted } => {
            add(path, &entry_for(&given_or_asked(address, "Site", "")?)?, counted)
        }
        Command::Remove { address } => {
            let entry = entry_for(&given_or_asked(address, "Site", "")?)?;
            if !profile.allowed_origins.contains(&entry)
                && !profile.counted_origins.contains(&entry)
            {
                return Err(refuse(
                    "site_unknown",
                    format!("{entry} is on neither list. See `guichet-setup site list`."),
                ));
            }
            Profile::write(path, &without(path, &entry)?)?;
            say!("Removed {entry}.");
            Ok(())
        }
        Command::List => {
            profile.allowed_origins.iter().for_each(|entry| say!("{entry}"));
            profile
                .counted_origins
                .iter()
                .for_each(|entry| say!("{entry}  (counted: loaded, and never read)"));
            if profile.allowed_origins.is_empty() && profile.counted_origins.is_empty() {
                say!("No site yet. Run `guichet-setup site add`.");
            }
            Ok(())
        }
    }
}

/// A site that is on the other list moves.
pub fn add(path: &Path, entry: &Pattern, is_counted: bool) -> Result<()> {
    let question = if is_counted {
        format!("Let the agent load {entry}, without reading it?")
    } else {
        format!("Let the agent read {entry} and act on it?")
    };
    if !agrees(&question, "yes")? {
        return Err(refuse("cancelled", "The site was not added."));
    }
    let mut json = without(path, entry)?;
    let list = &mut json[LISTS[usize::from(is_counted)]];
    *list =
        list.as_array().into_iter().flatten().cloned().chain([json!(entry.to_string())]).collect();
    Profile::write(path, &json)?;
    say!("Added {entry}. A running server sees it at its next call.");
    Ok(())
}

fn without(path: &Path, entry: &Pattern) -> Result<Value> {
    let mut json = Profile::read_json(path)?;
    for name in LISTS {
        if let Some(list) = json.get_mut(name).and_then(Value::as_array_mut) {
            list.retain(|listed| {
                listed.as_str().and_then(|listed| Pattern::parse(listed).ok()).as_ref()
                    != Some(entry)
            });
        }
    }
    Ok(json)
}

#[test]
fn an_address_as_people_type_it_becomes_its_origin() {
    for (typed, meant) in [
        (" Example.com/login ", Some("https://example.com")),
        ("HTTP://localhost:3000/?next=/a#b", Some("http://localhost:3000")),
        ("example.com:8443", Some("https://example.com:8443")),
        ("*.Bücher.example/x", Some("https://*.xn--bcher-kva.example")),
        ("me:secret@example.com", None),
        ("ftp://example.com", None),
        ("two words", None),
        ("*.com", None),
        ("", None),
    ] {
        assert_eq!(
            entry_for(typed).ok().map(|entry| entry.to_string()).as_deref(),
            meant,
            "{typed}"
        );
    }
}
