//! `start`: whichever steps remain, then the host's configuration.

use std::path::Path;

use crate::terminal::quoted;
use guichet_vault::Profile;
use guichet_vault::desktop::has_display;
use serde_json::json;

use super::terminal::ask;
use super::{browser, machine, site, volume};
use guichet_helpers::error::Result;

/// The dedicated account's profile, which /etc/guichet/browser.toml names.
const DEDICATED_PROFILE: &str = "/var/lib/guichet/.config/guichet/profile.json";

pub fn run(path: &Path, volume: &volume::Options, mut launch: browser::Options) -> Result<()> {
    match volume::replaceable(path) {
        Ok(_) => {
            // Before anybody chooses a password.
            machine::browser(&volume.family())?;
            volume::create(path, volume)?;
        }
        Err(refusal) if refusal.code == "profile_exists" => volume::open(&Profile::read(path)?)?,
        Err(refusal) => return Err(refusal),
    }

    let profile = Profile::read(path)?;
    if profile.allowed_origins.is_empty() && profile.counted_origins.is_empty() {
        ask_for_a_site(path)?;
    }
    if !launch.headless && !has_display() && browser::keeper(&profile).is_none() {
        say!("There is no display here, so the browser will have no window.");
        launch.headless = true;
    }
    let has_window = !launch.headless && has_display();
    browser::start(path, launch)?;

    let (command, assistant) = match path == Path::new(DEDICATED_PROFILE) {
        true => (crate::dedicated_host_command("browser"), "sudo -u guichet guichet-setup".into()),
        false => {
            let server = std::env::current_exe()?.with_file_name("guichet");
            let words = [&*server.to_string_lossy(), "serve", "--browser", &path.to_string_lossy()]
                .map(String::from);
            let is_standard = Profile::standard_path().is_some_and(|standard| standard == path);
            (
                words.into(),
                if is_standard {
                    "guichet-setup".into()
                } else {
                    format!("guichet-setup --profile {}", quoted(path))
                },
            )
        }
    };
    let configuration =
        json!({ "mcpServers": { "guichet-web": { "command": command[0], "args": command[1..] } } });
    say!(
        "\nAdd this to your host's configuration, and restart it (`guichet host-config` knows other forms):\n\n{configuration:#}\n"
    );
    let by_hand = if has_window { "use the browser's window, or " } else { "" };
    say!("To sign in, {by_hand}store a password with `{assistant} credential add`.");
    say!("When you have finished, run `{assistant} close`.");
    Ok(())
}

fn ask_for_a_site(path: &Path) -> Result<()> {
    loop {
        let typed =
            ask("First site that the agent may use, as app.example.com (Enter for none)", "")?;
        if typed.is_empty() {
            return Ok(());
        }
        match site::entry_for(&typed).and_then(|entry| site::add(path, &entry, site::Use::Guarded))
        {
            Err(refusal) if ["bad_origin", "cancelled"].contains(&refusal.code.as_str()) => {
                say!("{}", refusal.message)
            }
            added => return added,
        }
    }
}
