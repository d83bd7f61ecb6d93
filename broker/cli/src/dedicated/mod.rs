//! The dedicated account: the exact commands that sudo runs as it.
//!
//! The sudoers rules and the commands that use them come from the same functions,
//! so they cannot drift apart.

pub mod effect;
mod handover;
pub mod retrieve;
pub mod select;
pub mod supplier;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Command, ExitStatus, Stdio};

use clap::ValueEnum;
use nix::unistd::{self, User};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Status;
use guichet_exports::Selection;
use guichet_server::Settings;
use retrieve::Kept;
use select::Slot;

const ACCOUNT: &str = "guichet";
const GROUP: &str = "guichet-users";
const BINARY: &str = "/usr/bin/guichet";
const SUDO: &str = "/usr/bin/sudo";

/// The name of a configuration. It is safe in a path and in a sudoers rule.
#[derive(Clone)]
pub struct Name(pub(super) String);

impl std::str::FromStr for Name {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let is_plain =
            name.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-');
        if is_plain && (1..=32).contains(&name.len()) && !name.starts_with('-') {
            Ok(Self(name.into()))
        } else {
            Err("a name has 1 to 32 lower-case letters, digits and hyphens")
        }
    }
}

impl Name {
    /// The name of the configuration at `path`, if it is one of the dedicated account's.
    pub fn of_config(path: &Path) -> Option<Self> {
        let name: Self = path.file_stem()?.to_str()?.parse().ok()?;
        (guichet_sandbox::paths::resolved(path) == Path::new(&name.config())).then_some(name)
    }

    fn rules_file(&self) -> String {
        format!("/etc/sudoers.d/guichet-{}", self.0)
    }

    /// The sudoers aliases of the server's command, and of the operator's commands.
    fn aliases(&self) -> [String; 2] {
        let suffix = self.0.to_ascii_uppercase().replace('-', "_");
        ["SERVE", "OPERATE"].map(|role| format!("GUICHET_{role}_{suffix}"))
    }

    fn password_rule(&self) -> String {
        let [_, operate] = self.aliases();
        format!("Defaults!{operate} timestamp_timeout=0")
    }

    fn config(&self) -> String {
        format!("/etc/guichet/{}.toml", self.0)
    }

    pub fn settings(&self) -> Result<Settings, String> {
        let named = Settings { config: Some(PathBuf::from(self.config())), ..Settings::default() };
        named.resolve().map_err(|unusable| format!("{}: {unusable}", self.config()))
    }

    /// Also says whose exports these are, since the paths do not.
    pub fn selection(&self) -> Result<Selection, String> {
        let settings = self.settings()?;
        if let Some(supplier) = supplier::in_use(&settings) {
            crate::terminal::complain(&format!("the supplier in use is {supplier}"));
        }
        Selection::granted(&settings.exports)
            .ok_or_else(|| format!("{} has no `current`", self.config()))
    }

    /// What a host runs. It never asks for a password.
    pub fn host_command(&self) -> Vec<String> {
        [SUDO, "-n", "-u", ACCOUNT]
            .into_iter()
            .chain(self.serving().split(' '))
            .map(str::to_owned)
            .collect()
    }

    fn serving(&self) -> String {
        format!("{BINARY} serve --config {}", self.config())
    }

    /// `verb` is `verify` or `compare`.
    pub fn inspection(&self, verb: &str, as_json: bool) -> String {
        format!("{BINARY} {verb} --dedicated {}{}", self.0, if as_json { " --json" } else { "" })
    }

    pub fn approval(&self, watches: bool) -> String {
        format!("{BINARY} approve --dedicated {}{}", self.0, if watches { " --watch" } else { "" })
    }

    pub fn relaying_checks(&self) -> String {
        format!("{BINARY} checks relay {}", self.0)
    }

    fn selecting(&self, slot: Slot) -> String {
        format!("{BINARY} select {} - --as {}", self.0, word(slot))
    }

    fn retrieving(&self, kept: Kept) -> String {
        format!("{BINARY} retrieve {} - --as {}", self.0, word(kept))
    }

    fn relaying_supplier(&self) -> String {
        format!("{BINARY} supplier relay {}", self.0)
    }
}

/// As it is typed.
fn word(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

pub fn is_account() -> bool {
    User::from_name(ACCOUNT).ok().flatten().is_some_and(|account| account.uid == unistd::geteuid())
}

/// `command` is one of [`Name`]'s, whose words hold no space.
fn sudo(command: &str) -> Result<Command, String> {
    if User::from_name(ACCOUNT).ok().flatten().is_none() {
        return Err(format!(
            "there is no `{ACCOUNT}` account here; install the Debian package first"
        ));
    }
    let mut sudo = Command::new(SUDO);
    sudo.args(["-u", ACCOUNT]).args(command.split(' '));
    Ok(sudo)
}

fn not_run(error: io::Error) -> String {
    format!("cannot run {SUDO}: {error}")
}

fn status_of(ended: ExitStatus) -> Status {
    match ended.code() {
        Some(0) => Status::Yes,
        Some(1) => Status::No,
        _ => Status::DriverError,
    }
}

pub fn run_as_account(command: &str, input: Option<File>) -> Result<Status, String> {
    let mut sudo = sudo(command)?;
    if let Some(input) = input {
        sudo.stdin(input);
    }
    sudo.status().map(status_of).map_err(not_run)
}

/// Runs `command` on what `write` writes. Also returns its output, if that is piped.
fn feed(
    command: &str,
    output: Stdio,
    write: impl FnOnce(ChildStdin) -> io::Result<()>,
) -> Result<(Status, Vec<u8>), String> {
    let mut child = sudo(command)?.stdin(Stdio::piped()).stdout(output).spawn().map_err(not_run)?;
    let written = child.stdin.take().map_or(Ok(()), write);
    let mut answer = Vec::new();
    let read = child.stdout.take().map_or(Ok(0), |mut output| output.read_to_end(&mut answer));
    let status = status_of(child.wait().map_err(not_run)?);
    match written.and(read) {
        // After a broken pipe, the other side has said why it stopped.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.to_string()),
        _ => Ok((status, answer)),
    }
}

/// The rules allow no argument, so a request goes by standard input.
pub fn exchange<T: DeserializeOwned>(command: &str, request: &impl Serialize) -> Result<T, String> {
    let write = |input| Ok(serde_json::to_writer(input, request)?);
    let (status, answer) = feed(command, Stdio::piped(), write)?;
    let answer = serde_json::from_slice(&answer).ok().filter(|_| status == Status::Yes);
    answer.ok_or_else(|| format!("the `{ACCOUNT}` account gave no results"))
}

/// Without their arguments, which the assistant asks for instead.
#[rustfmt::skip]
const SETUP_COMMANDS: &[&str] = &[
    "start", "start --headless", "check", "create", "open", "browser", "browser --headless", "close",
    "site add", "site add --counted", "site add --read-only", "site remove", "site list",
    "exception add", "exception remove", "exception list",
    "certificate add", "certificate remove", "certificate list",
    "credential add", "credential remove", "credential list",
];

pub fn sudoers(name: &Name, is_for_browser: bool) -> String {
    let ([serve, operate], password_rule) = (name.aliases(), name.password_rule());
    let selecting = Slot::value_variants().iter().map(|slot| name.selecting(*slot));
    let inspecting = ["verify", "compare"]
        .into_iter()
        .flat_map(|verb| [false, true].map(|json| name.inspection(verb, json)));
    let retrieving = Kept::value_variants().iter().map(|kept| name.retrieving(*kept));
    let relaying = [name.relaying_checks(), name.relaying_supplier()];
    let approving = [false, true].map(|watches| name.approval(watches));
    let setting_up = SETUP_COMMANDS.iter().map(|command| format!("{BINARY}-setup {command}"));
    let checking = [name.selecting(Slot::Checks), name.relaying_checks()];
    let (flag, kept, operating): (_, _, Vec<_>) = match is_for_browser {
        // So that the browser can have a window, if the display admits the account.
        true => (
            " --browser",
            "env_keep=DISPLAY",
            setting_up.chain(approving).chain(checking).collect(),
        ),
        false => (
            "",
            "!env_keep",
            selecting.chain(inspecting).chain(retrieving).chain(relaying).collect(),
        ),
    };
    let operating = operating.join(", \\\n    ");
    let (serving, name) = (name.serving(), &name.0);
    format!(
        "\
# Written by `guichet sudoers {name}{flag}`. Each command is literal.
# Both sudo and sudo-rs accept every line. Each setting has a line of its own,
# since sudo-rs drops a whole line for one setting that it does not know.

# A host starts the server: no password, no pseudo-terminal, and none of the
# caller's environment.
Cmnd_Alias {serve} = {serving}
Defaults!{serve} !use_pty
Defaults!{serve} env_reset
Defaults!{serve} !env_keep
Defaults!{serve} !env_check
%{GROUP} ALL = ({ACCOUNT}) NOPASSWD: NOSETENV: {serve}

# The operator's commands ask for the password every time, since an agent's
# shell runs as the same user and could reuse a remembered one.
Cmnd_Alias {operate} = \\
    {operating}
{password_rule}
Defaults!{operate} env_reset
Defaults!{operate} {kept}
Defaults!{operate} !env_check
%{GROUP} ALL = ({ACCOUNT}) PASSWD: NOSETENV: {operate}
"
    )
}
