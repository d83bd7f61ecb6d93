//! Whether a configuration's sudoers rules are in effect. This asks the machine's own sudo, which
//! may have dropped a line or let a later one override it.

use std::process::{Command, Output, Stdio};

use nix::unistd::{Group, User, geteuid};

use super::{ACCOUNT, GROUP, Name, SUDO};
use crate::terminal::inert;

/// Of util-linux. sudo-rs goes by the groups that its caller holds, which `Command` cannot set.
const SETPRIV: &str = "/usr/bin/setpriv";
const MAX_MEMBERS_TRIED: usize = 20;
/// Only the original sudo has these, so the rules cannot turn them off.
const HARMFUL_SETTINGS: [(&str, &str); 3] = [
    ("requiretty", "no host can start the server"),
    ("log_input", "sudo copies what is typed, passphrases included"),
    ("log_output", "sudo copies the results"),
];

pub struct Lapse {
    pub problem: String,
    /// The command that fixes it.
    pub command: Option<String>,
}

/// As root, this tries the members of the group. Otherwise it tries the present user.
pub fn lapses(name: &Name, is_for_browser: bool) -> Vec<Lapse> {
    let rules = Rules { name, is_for_browser };
    let Ok(Some(group)) = Group::from_name(GROUP) else {
        let problem = format!("there is no group `{GROUP}`; install the Debian package");
        return vec![Lapse { problem, command: None }];
    };
    let mut lapses = Vec::from_iter(rules.dropped_line().or_else(|| rules.missing_password_rule()));
    let members = group.mem.iter().filter_map(|member| User::from_name(member).ok().flatten());
    let can_be_tried = |member: &User| geteuid().is_root() || member.uid == geteuid();
    for member in members.filter(can_be_tried).take(MAX_MEMBERS_TRIED) {
        let sudo = |arguments: &str| sudo(geteuid().is_root().then_some(&member), arguments);
        lapses.extend(rules.server_refused(&member, sudo));
        lapses.extend(rules.password_not_asked(&member, sudo));
        lapses.extend(rules.harmful_setting(sudo));
    }
    lapses
}

struct Rules<'a> {
    name: &'a Name,
    is_for_browser: bool,
}

impl Rules<'_> {
    /// Both sudos name such a line on standard error, whatever they are asked.
    fn dropped_line(&self) -> Option<Lapse> {
        let complaints = sudo(None, "-l")?.stderr;
        let place = format!("{}:", self.name.rules_file());
        let complaints = String::from_utf8_lossy(&complaints);
        let complaint = complaints.lines().find(|line| line.contains(&place))?;
        Some(self.rewritten(format!("sudo drops a line of the rules ({})", inert(complaint))))
    }

    /// No test without the password shows this rule, and only root can read the file.
    fn missing_password_rule(&self) -> Option<Lapse> {
        let (file, rule) = (self.name.rules_file(), self.name.password_rule());
        let rules = std::fs::read_to_string(&file).ok()?;
        let is_there = rules.lines().any(|line| line.split(',').next() == Some(&rule));
        (!is_there).then(|| {
            self.rewritten(format!("{file} lacks `{rule}`, so sudo remembers the password"))
        })
    }

    fn server_refused(
        &self,
        member: &User,
        sudo: impl Fn(&str) -> Option<Output>,
    ) -> Option<Lapse> {
        let listed = sudo(&format!("-l -u {ACCOUNT} {}", self.name.serving()));
        let is_allowed = listed.is_some_and(|listed| listed.status.success());
        (!is_allowed)
            .then(|| self.rewritten(format!("sudo does not let {} start the server", member.name)))
    }

    /// Neither command changes anything: `approve` stops at once without a terminal.
    fn password_not_asked(
        &self,
        member: &User,
        sudo: impl Fn(&str) -> Option<Output>,
    ) -> Option<Lapse> {
        let command = if self.is_for_browser {
            self.name.approval(false)
        } else {
            self.name.inspection("verify", false)
        };
        let tried = sudo(&format!("-u {ACCOUNT} {command}"))?;
        // Without its export or its terminal, the command itself exits 2.
        let was_refused = tried.status.code() == Some(1) && tried.stdout.is_empty();
        let problem = format!(
            "{} can run the operator's commands without typing a password, and so can an agent's shell; \
             look for a later rule with `sudo -l -U {0}`",
            member.name
        );
        (!was_refused).then_some(Lapse { problem, command: None })
    }

    fn harmful_setting(&self, sudo: impl Fn(&str) -> Option<Output>) -> Option<Lapse> {
        let listing = sudo("-l")?.stdout;
        let listing = String::from_utf8_lossy(&listing);
        let says = |word: &str| listing.split([' ', ',', '\n']).any(|said| said == word);
        let is_on = |setting: &str| says(setting) && !says(&format!("!{setting}"));
        let (setting, harm) = HARMFUL_SETTINGS.into_iter().find(|(setting, _)| is_on(setting))?;
        let aliases = self.name.aliases().join(",");
        let command = format!(
            "echo 'Defaults!{aliases} !requiretty, !log_input, !log_output' | sudo install -m 440 /dev/stdin {}-local",
            self.name.rules_file()
        );
        Some(Lapse {
            problem: format!("this machine sets `{setting}`, so {harm}"),
            command: Some(command),
        })
    }

    fn rewritten(&self, problem: String) -> Lapse {
        let flag = if self.is_for_browser { " --browser" } else { "" };
        let (name, file) = (&self.name.0, self.name.rules_file());
        let command =
            format!("guichet sudoers {name}{flag} | sudo install -m 440 /dev/stdin {file}");
        Lapse { problem, command: Some(command) }
    }
}

/// It never asks for a password. No word of `arguments` holds a space.
fn sudo(caller: Option<&User>, arguments: &str) -> Option<Output> {
    let mut sudo = Command::new(if caller.is_some() { SETPRIV } else { SUDO });
    if let Some(User { uid, gid, .. }) = caller {
        sudo.args([&format!("--reuid={uid}"), &format!("--regid={gid}"), "--init-groups", SUDO]);
    }
    sudo.arg("-n")
        .args(arguments.split(' '))
        .env("LC_ALL", "C")
        .current_dir("/")
        .stdin(Stdio::null())
        .output()
        .ok()
}
