//! `site add`, `site remove` and `site list`.

use std::path::Path;

use guichet_vault::profile::append;
use guichet_vault::{Origin, Pattern, Profile};
use serde_json::Value;

use super::terminal::{agrees, given_or_asked};
use guichet_helpers::error::{Result, refuse};

const LISTS: [&str; 4] =
    ["allowed_origins", "counted_origins", "ask_before_writes", "read_only_origins"];

/// What the agent may do with a site.
#[derive(Clone, Copy)]
pub enum Use {
    Guarded,
    ReadOnly,
    Counted,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Let the agent read a site and act on it; each change that it sends waits for you
    Add {
        /// Any address on it, as example.com/login, or *.example.com for its subdomains
        address: Option<String>,
        /// Let it be loaded and not read, as for a sign-on provider
        #[arg(long)]
        counted: bool,
        /// Refuse every change without asking, as for an access review
        #[arg(long, conflicts_with = "counted")]
        read_only: bool,
    },
    /// Take a site off every list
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
    let plain = format!("http://{typed}");
    let address = match Origin::split(&plain) {
        _ if typed.contains("://") => typed.into(),
        // A server on this machine seldom has a certificate.
        Ok((origin, _)) if origin.is_loopback() => plain,
        _ => format!("https://{typed}"),
    };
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
        Command::Add { address, counted, read_only } => {
            let usage = match (counted, read_only) {
                (true, _) => Use::Counted,
                (_, true) => Use::ReadOnly,
                _ => Use::Guarded,
            };
            add(path, &entry_for(&given_or_asked(address, "Site", "")?)?, usage)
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
            let mut others = profile.allowed_origins.iter().filter(|other| **other != entry);
            let wider = others.find(|other| other.covers(&entry));
            // Its guard is all that tells it from the wildcard's other sites.
            let lists = if wider.is_some() { &LISTS[..2] } else { &LISTS[..] };
            Profile::write(path, &without(path, &entry, lists)?)?;
            say!("Removed {entry}.");
            if let Some(wider) = wider {
                say!(
                    "{wider} still lets the agent read it, so its requests stay guarded as before."
                );
            }
            Ok(())
        }
        Command::List => {
            for entry in &profile.allowed_origins {
                let is_in = |list: &[Pattern]| list.iter().any(|listed| listed.covers(entry));
                match (is_in(&profile.read_only_origins), is_in(&profile.ask_before_writes)) {
                    (true, _) => say!("{entry}  (read-only)"),
                    (_, true) => say!("{entry}  (asks before each change)"),
                    _ => say!("{entry}  (requests are not guarded: add it again to guard them)"),
                }
            }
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

/// A site that is listed for another use moves.
pub fn add(path: &Path, entry: &Pattern, usage: Use) -> Result<()> {
    let (question, lists): (_, &[&str]) = match usage {
        Use::Guarded => (
            format!(
                "Each change that it sends will wait for you. Let the agent read {entry} and act on it?"
            ),
            &["allowed_origins", "ask_before_writes"],
        ),
        Use::ReadOnly => (
            format!("Let the agent read {entry}, and send it no change?"),
            &["allowed_origins", "read_only_origins"],
        ),
        Use::Counted => {
            (format!("Let the agent load {entry}, without reading it?"), &["counted_origins"])
        }
    };
    if !agrees(&question, "yes")? {
        return Err(refuse("cancelled", "The site was not added."));
    }
    let mut json = without(path, entry, &LISTS)?;
    lists.iter().for_each(|list| append(&mut json, list, entry));
    Profile::write(path, &json)?;
    say!("Added {entry}. A running server sees it at its next call.");
    Ok(())
}

fn without(path: &Path, entry: &Pattern, lists: &[&str]) -> Result<Value> {
    let mut json = Profile::read_json(path)?;
    for name in lists {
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
        ("127.0.0.1:3000", Some("http://127.0.0.1:3000")),
        ("https://localhost:8443", Some("https://localhost:8443")),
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
