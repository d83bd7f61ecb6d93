//! `check`: what is there, what is missing, and what to do next. It changes nothing.

use std::io::IsTerminal;
use std::path::Path;

use crate::terminal::paragraph;
use guichet_text::words::inert;
use guichet_vault::desktop::{has_display, window_program};
use guichet_vault::vault::State;
use guichet_vault::{Profile, Vault};
use serde_json::{Value, json};

use super::{browser, machine};
use guichet_helpers::error::{Result, SetupError};

pub fn run(path: &Path, as_json: bool) -> Result<()> {
    let profile = Profile::read(path).map_err(SetupError::from);
    let state = profile.as_ref().ok().map(|profile| Vault::at(&profile.secrets_dir).state(profile));
    let family = profile
        .as_ref()
        .map_or_else(|_| machine::default_family(), |profile| profile.browser.family.clone());
    let (gocryptfs, fuse, program) =
        (machine::gocryptfs(), machine::fuse(), machine::browser(&family));
    let is_running = profile.as_ref().is_ok_and(|profile| {
        browser::keeper(profile).is_some() || !browser::processes(profile).is_empty()
    });
    let shown = |found: &Result<std::path::PathBuf>| {
        found.as_ref().ok().map(|path| path.to_string_lossy().into_owned())
    };

    let missing = [&gocryptfs, &fuse, &program].into_iter().find_map(|found| found.as_ref().err());
    let (command, why) = match (missing, &profile, state) {
        (Some(refusal), ..) => (Some("guichet-setup check"), refusal.message.as_str()),
        (_, Err(refusal), _) if refusal.code != "profile_absent" => {
            (Some("guichet-setup check"), refusal.message.as_str())
        }
        (_, Err(_), _) => (Some("guichet-setup start"), "There is no profile yet."),
        (.., Some(State::Closed)) => (Some("guichet-setup open"), "The vault is closed."),
        _ if state != Some(State::Mounted) => {
            (Some("guichet-setup start"), "The profile's vault is not there.")
        }
        _ if !is_running => (
            Some(if has_display() {
                "guichet-setup browser"
            } else {
                "guichet-setup browser --headless"
            }),
            "The browser is not running.",
        ),
        (_, Ok(profile), _) if profile.allowed_origins.is_empty() => {
            (Some("guichet-setup site add"), "The agent may read no site yet.")
        }
        _ => (None, "Everything is ready."),
    };

    let lines = |file| {
        std::fs::read_to_string(file)
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let mounts = lines("/proc/self/mounts");
    let volumes = mounts
        .iter()
        .filter(|line| line.contains(" fuse.gocryptfs "))
        .filter_map(|line| line.split(' ').nth(1));
    let report = json!({
        "platform": { "system": std::env::consts::OS, "landlock_abi": guichet_sandbox::kernel::require_sandbox().ok() },
        "mechanisms": { "gocryptfs": shown(&gocryptfs) },
        "package_manager": machine::package_manager(),
        "fuse": fuse.is_ok(),
        "volumes": Vec::from_iter(volumes),
        "profile": { "path": path.to_string_lossy(), "state": profile.as_ref().map_or_else(|refusal| refusal.code.as_str(), |_| "valid") },
        "volume": state,
        "browser": { "family": family, "program": shown(&program), "snap": program.as_ref().is_ok_and(|it| machine::is_snap(it)), "running": is_running },
        "swap": if lines("/proc/swaps").len() > 1 { "in use; whether it is encrypted is not known" } else { "none" },
        "terminal": std::io::stdin().is_terminal(),
        "display": has_display(),
        "confirmation_window": window_program().map(|program| program.to_string_lossy().into_owned()),
        "next_step": { "command": command, "why": why },
    });
    if as_json {
        say!("{report:#}");
        return Ok(());
    }
    for (key, value) in
        report.as_object().into_iter().flatten().filter(|(key, _)| *key != "next_step")
    {
        paragraph(&format!("{:<22}", key.replace('_', " ")), &worded(value));
    }
    say!("\n{why}{}", command.map(|command| format!(" Next: {command}")).unwrap_or_default());
    Ok(())
}

fn worded(value: &Value) -> String {
    match value {
        Value::Bool(holds) => if *holds { "yes" } else { "no" }.into(),
        Value::String(text) => inert(text),
        Value::Number(number) => number.to_string(),
        Value::Array(items) if !items.is_empty() => {
            Vec::from_iter(items.iter().map(worded)).join(", ")
        }
        Value::Object(members) => Vec::from_iter(
            members
                .iter()
                .map(|(key, member)| format!("{}: {}", key.replace('_', " "), worded(member))),
        )
        .join(", "),
        _ => "none".into(),
    }
}
