//! `browser`, and the first half of `close`.

use std::io::{BufRead, BufReader};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use guichet_vault::desktop::{has_display, process_start_time};
use guichet_vault::vault::{Folder, ROOT};
use guichet_vault::{Profile, Vault};
use nix::sys::signal::{Signal, kill};
use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
use nix::unistd::Pid;
use serde_json::{Value, json};

use super::{certificate, machine};
use guichet_helpers::error::{Result, refuse};
use guichet_helpers::keeper::{self, Launch};

const STOP_WAIT: Duration = Duration::from_secs(30);
const MAX_PREFERENCES_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, clap::Args)]
#[group(id = "launch")]
pub struct Options {
    /// With no window, for a machine that has no display
    #[arg(long)]
    pub headless: bool,

    /// Go on although the browser cannot be jailed; it can then read all that you can
    #[arg(long)]
    no_jail: bool,
}

/// The keeper's process, if one is listening.
pub fn keeper(profile: &Profile) -> Option<u32> {
    let socket = UnixStream::connect(profile.browser.socket.as_ref()?).ok()?;
    getsockopt(&socket, PeerCredentials).ok()?.pid().try_into().ok()
}

/// The processes that use the profile's folder, whoever started them, and whether each is a browser's first.
pub fn processes(profile: &Profile) -> Vec<(i32, bool)> {
    let flag = format!("--user-data-dir={} ", profile.browser.profile_dir.display());
    let users = machine::own_processes().filter(|(_, line)| line.contains(&flag));
    users.map(|(pid, line)| (pid, !line.contains(" --type="))).collect()
}

pub fn start(path: &Path, options: Options) -> Result<()> {
    let profile = Profile::read(path)?;
    let vault = Vault::at(&profile.secrets_dir);
    let root = vault.open(&profile)?;
    if keeper(&profile).is_some() {
        say!("The browser is running.");
        return Ok(());
    }
    let family = &profile.browser.family;
    let folder = vault.point.join(ROOT).join("browser-profile").join(family);
    let Some(socket) = profile
        .browser
        .socket
        .clone()
        .filter(|_| guichet_sandbox::paths::resolved(&profile.browser.profile_dir) == folder)
    else {
        let keys = json!({ "profile_dir": folder, "socket": path.with_file_name("browser.sock") });
        return Err(refuse(
            "profile_invalid",
            format!(
                "This profile is for a browser that you start yourself. To have one started, put {keys} in `browser`, without debug_port."
            ),
        ));
    };
    let program = machine::browser(family)?;
    if !options.headless && !has_display() {
        return Err(refuse("no_display", "There is no display here. Add --headless."));
    }
    if machine::is_snap(&program) {
        require_fit_for_snap(&folder, options)?;
    }
    if let Some((pid, _)) = processes(&profile).into_iter().find(|(_, is_first)| *is_first) {
        return Err(refuse(
            "profile_locked",
            format!(
                "Process {pid} is using the browser's profile. Close that browser, or run `guichet-setup close`."
            ),
        ));
    }

    let profiles = root.folder("browser-profile")?;
    set_preferences(&profiles.folder(family)?.folder("Default")?, certificate::in_base64(&root)?)?;
    profiles.folder("home")?;
    root.folder("downloads")?;
    drop((profiles, root));
    let launch = Launch {
        program,
        root: vault.point.join(ROOT),
        profile_dir: profile.browser.profile_dir.clone(),
        socket,
        is_headless: options.headless,
        is_jailed: !options.no_jail,
    };
    start_keeper(&launch)?;
    match launch.is_jailed {
        true => say!("The browser is running, jailed, and with no debugging port."),
        false => say!(
            "The browser is running with no debugging port, and NOT JAILED: it can read the credentials, and all your files."
        ),
    }
    Ok(())
}

fn require_fit_for_snap(folder: &Path, options: Options) -> Result<()> {
    let remedy = "Install a browser that is not a snap, such as Debian's chromium or Google Chrome's package";
    let below_home = std::env::home_dir()
        .and_then(|home| folder.strip_prefix(guichet_sandbox::paths::resolved(&home)).ok());
    if below_home.is_none_or(|rest| rest.to_string_lossy().starts_with('.')) {
        let message = format!(
            "This browser is a snap, which may use only the folders of your home that are not hidden, and the vault is elsewhere. {remedy}."
        );
        return Err(refuse("profile_forbidden_by_snap", message));
    } else if !options.no_jail {
        return Err(refuse(
            "jail_impossible",
            format!(
                "This browser is a snap, which cannot start inside the jail. {remedy}, or add --no-jail."
            ),
        ));
    }
    Ok(())
}

/// Keeps the browser's other preferences.
fn set_preferences(folder: &Folder, authorities: Vec<String>) -> Result<()> {
    let bytes = folder.read("Preferences", MAX_PREFERENCES_BYTES).unwrap_or_default();
    let mut preferences =
        serde_json::from_slice(&bytes).ok().filter(Value::is_object).unwrap_or_else(|| json!({}));
    for group in ["net", "certificates"] {
        if !preferences[group].is_object() {
            preferences[group] = json!({});
        }
    }
    // The preference behind the `CACertificates` policy, which holds for this profile alone.
    preferences["certificates"]["ca_certificates"] = authorities.into();
    // Prefetching and prerendering would pass by the server's list of origins.
    preferences["net"]["network_prediction_options"] = 2.into();
    // A password that the browser kept could be read from inside the jail.
    preferences["credentials_enable_service"] = false.into();
    Ok(folder.replace("Preferences", preferences.to_string().as_bytes())?)
}

fn start_keeper(launch: &Launch) -> Result<()> {
    let mut command = Command::new("/proc/self/exe");
    command.args([keeper::ARGUMENT, &json!(launch).to_string()]).current_dir("/");
    let mut keeper =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let mut report = String::new();
    keeper.stdout.take().map(|output| BufReader::new(output).read_line(&mut report)).transpose()?;
    let started = serde_json::from_str(&report).unwrap_or_else(|_| {
        Err(refuse(
            "browser_failed",
            "The keeper, which starts the browser, exited without saying why.",
        ))
    });
    if started.is_err() {
        keeper.wait()?;
    }
    started
}

/// Returns only once nothing of the browser is left.
pub fn stop(profile: &Profile) -> Result<()> {
    let keeper = keeper(profile);
    let firsts: Vec<_> = processes(profile).into_iter().filter(|(_, is_first)| *is_first).collect();
    for (pid, _) in &firsts {
        let _ = kill(Pid::from_raw(*pid), Signal::SIGTERM);
    }
    let end = Instant::now() + STOP_WAIT;
    while !processes(profile).is_empty() || keeper.and_then(process_start_time).is_some() {
        if Instant::now() > end {
            return Err(refuse(
                "browser_still_running",
                "The browser has not stopped after 30 seconds, so the vault stays open. Close it, and run this again.",
            ));
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    if !firsts.is_empty() {
        say!("The browser has stopped.");
    }
    Ok(())
}
