//! `guichet doctor`: every reason why `serve` would refuse these flags, with its remedy.

mod browser;
mod checks;
mod machine;

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::rc::Rc;

use guichet_catalog::Catalog;
use guichet_core::{Gate, Permit, StartError, block_on, journal, ledger, remedy};
use guichet_evidence::Roots;
use guichet_exports::{Selection, results, wording};
use guichet_protocol::export::Judgement;
use guichet_protocol::{Cause, Guard};
use guichet_sandbox::kernel;
use guichet_sandbox::paths::{self, PathError};
use guichet_server::Settings;
use nix::unistd::{self, AccessFlags};

use super::Status;
use super::dedicated::{self, effect::Lapse};
use super::findings::why_unjudged;
use super::terminal::{counted, paragraph, quoted, shown};

#[derive(Default)]
struct Examination {
    faults: usize,
    is_filled_by_select: bool,
    /// One folder above two files is one fault.
    commands: Vec<String>,
}

pub fn run(settings: Settings) -> Result<Status, String> {
    let mut examination = Examination::default();
    examination.kernel();
    if let Some(config) = &settings.config {
        examination.path(
            "--config",
            &std::path::absolute(config).unwrap_or_default(),
            Guard::Unalterable,
            false,
        );
    }
    let dedicated = settings.config.as_deref().and_then(dedicated::Name::of_config);
    match settings.resolve() {
        Ok(settings) => {
            // First, since only root can try the group's members.
            if let Some(name) = &dedicated {
                examination.sudo(name, &settings);
            }
            examination.deployment(&settings)?;
        }
        // Already reported, with its command.
        Err(StartError::Path { .. }) if examination.faults > 0 => {}
        Err(unusable) => examination.fault("settings", &unusable.to_string(), None),
    }
    match examination.faults {
        0 => say!("\nNo fault: the server would start."),
        faults => say!("\n{}: the server would not start, or not work.", counted(faults, "fault")),
    }
    Ok((examination.faults == 0).into())
}

impl Examination {
    fn kernel(&mut self) {
        match kernel::require_sandbox() {
            Ok(abi) => fine("kernel", &format!("Landlock ABI {abi}, and seccomp filters")),
            Err(cause) => self.fault("kernel", &machine::why_not_confined(cause), None),
        }
        if nix::sys::prctl::get_no_new_privs() == Ok(true) {
            line(
                "note",
                "sudo",
                "no_new_privs is set here, so a host started from here cannot use the dedicated account",
            );
        }
    }

    fn sudo(&mut self, name: &dedicated::Name, settings: &Settings) {
        let lapses = dedicated::effect::lapses(name, settings.browser.browser.is_some());
        if lapses.is_empty() {
            fine("sudo", "no rule was found to be dropped or overridden");
        }
        for Lapse { problem, command } in lapses {
            self.fault("sudo", &problem, command);
        }
    }

    fn roots(&mut self, settings: &Settings) {
        let roots = match Roots::open(&settings.evidence) {
            Ok(roots) => roots,
            Err(message) => return self.fault("--root", &message, None),
        };
        for (flag, path) in settings.barred_paths() {
            for id in roots.around(&paths::resolved(&path)) {
                let overlap = format!(
                    "the root `{id}` holds {} ({flag}), which the agent gets as ACCESS_DENIED; a copy of \
                     it there would not be denied",
                    shown(&path)
                );
                line("note", "--root", &overlap);
            }
        }
    }

    /// Of the places that a confined process reads.
    fn file_systems(settings: &Settings, selection: Option<&Selection>) {
        let selected = selection
            .into_iter()
            .flat_map(Selection::files)
            .map(|(flag, path, _)| (flag, path.to_owned()));
        let roots = settings.evidence.root_entries();
        let roots = roots
            .into_iter()
            .filter_map(|(.., entry)| Some(("--root", entry.split_once('=')?.1.into())));
        let deployment = super::policy::Deployment::of(settings);
        let checked = deployment.checks_file().map(|file| ("--checks", file.folder.clone()));
        let profile = settings.browser.browser.clone().map(|path| ("--browser", path));
        for (flag, path) in selected.chain(roots).chain(checked).chain(profile) {
            if machine::is_on_ecryptfs(&path) {
                let text = format!(
                    "{} is on eCryptfs, which is known to clash with Landlock on some systems; if a file there cannot \
                     be read, move it to another file system, such as one encrypted with LUKS or fscrypt",
                    shown(&path)
                );
                line("note", flag, &text);
            }
        }
    }

    fn deployment(&mut self, settings: &Settings) -> Result<(), String> {
        // Before the change of user, as a server does it.
        let operator = Gate::for_operator();
        match guichet_server::assume_user(settings.user.as_deref()) {
            Ok(()) => fine("account", &guichet_vault::desktop::user_name()),
            Err(message) => {
                self.fault("account", &message, None);
                // Who owns the files means nothing until the account is known.
                return Ok(());
            }
        }
        let operator = self.worker(operator)?;
        self.is_filled_by_select =
            settings.exports.allow_missing || settings.checks.checks_folder.is_some();
        let selection = Selection::granted(&settings.exports);
        for (flag, path, guard) in selection.iter().flat_map(Selection::files) {
            self.path(flag, path, guard, false);
        }
        self.roots(settings);
        Self::file_systems(settings, selection.as_ref());
        if let Some(path) = &settings.checks.checks {
            self.checks(path, settings, operator.clone());
        }
        if let (Some(pack), Some((gate, _))) = (&settings.catalog.catalog, &operator) {
            match block_on(Catalog::open(pack, gate))? {
                Ok(_) => fine("--catalog", &shown(pack)),
                Err(unusable) => self.fault("--catalog", &unusable.to_string(), None),
            }
        }
        if let Some(folder) = &settings.core.journal {
            self.journal(folder);
            if let (Some(budget), 0) = (settings.core.budget, self.faults) {
                match crate::journal::bits_left(folder, budget) {
                    Ok(bits) => {
                        fine("--budget", &format!("{} left of {budget}", counted(bits, "bit")))
                    }
                    Err(problem) => self.fault("--budget", &problem, None),
                }
            }
        }
        if let Some(profile) = &settings.browser.browser {
            self.browser(profile);
        }
        if let (Some(selection), Some((gate, permit)), 0) = (selection, &operator, self.faults) {
            match block_on(selection.inspect(gate, *permit, None))? {
                Ok(findings) => describe_verdict(&findings.judgement),
                Err(unjudged) => self.fault("worker", &why_unjudged(unjudged), None),
            }
        }
        for (name, text) in super::policy::Deployment::of(settings).rows() {
            line("grant", name, &text);
        }
        Ok(())
    }

    /// Passes the gate on if `guichet-worker` is there, and of this build.
    fn worker(
        &mut self,
        operator: Result<(Rc<Gate>, Permit), StartError>,
    ) -> Result<Option<(Rc<Gate>, Permit)>, String> {
        let checked = block_on(async {
            let (gate, permit) = operator?;
            gate.supervisor.check().await?;
            Ok::<_, StartError>((gate, permit))
        })?;
        Ok(checked.inspect_err(|error| self.fault("worker", &error.to_string(), None)).ok())
    }

    fn browser(&mut self, profile: &Path) {
        let faults = self.faults;
        self.path("--browser", profile, Guard::Private, false);
        if self.faults == faults {
            for (subject, finding) in browser::diagnose(profile) {
                match finding {
                    Ok(text) => fine(subject, &text),
                    Err(text) => self.fault(subject, &text, None),
                }
            }
        }
    }

    fn journal(&mut self, folder: &Path) {
        let can_write = |path: &Path| unistd::access(path, AccessFlags::W_OK).is_ok();
        let parent = folder.parent().unwrap_or(folder);
        if folder.is_relative() {
            return self.path("--journal", folder, Guard::Private, true);
        } else if folder.symlink_metadata().is_err() && can_write(parent) {
            // The server makes the folder itself.
            return self.path("--journal", parent, Guard::Unalterable, true);
        }
        self.path("--journal", folder, Guard::Private, true);
        for file in [journal::FILE_NAME, ledger::FILE_NAME].map(|name| folder.join(name)) {
            let exists = file.symlink_metadata().is_ok();
            if exists {
                self.path("--journal", &file, Guard::Private, false);
            }
            let target = if exists { &file } else { folder };
            if self.faults == 0 && !can_write(target) {
                self.fault(
                    "--journal",
                    &format!("{} cannot be written", shown(target)),
                    Some(format!("chmod u+w {}", quoted(target))),
                );
            }
        }
        if nix::sys::statvfs::statvfs(folder).is_ok_and(|disk| disk.blocks_available() == 0) {
            self.fault(
                "--journal",
                "the disk is full; see what fills it with",
                Some(format!("df -h {}", quoted(folder))),
            );
        }
    }

    fn path(&mut self, flag: &'static str, path: &Path, guard: Guard, names_folder: bool) {
        let faults = paths::survey(path, guard, names_folder);
        if faults.is_empty() {
            fine(flag, &shown(path));
        }
        for fault in faults {
            let real =
                || path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_default();
            let instead = || format!("instead, give {flag} {}", quoted(&real()));
            let PathError::At { levels_up, path, cause } = fault else {
                self.fault(
                    flag,
                    &format!("{} is not absolute and normalized; {}", shown(path), instead()),
                    None,
                );
                continue;
            };
            let is_folder = names_folder || levels_up > 0;
            let (problem, remedy) = remedy::path(cause, is_folder);
            let is_private = guard == Guard::Private && levels_up <= usize::from(!names_folder);
            let command = command(cause, &path, is_folder, is_private);
            let (advice, command) = match cause {
                _ if command.is_some() => (String::new(), command),
                Cause::SymbolicLink => (format!("; {}", instead()), None),
                Cause::Missing if self.is_filled_by_select => {
                    ("; `guichet select NAME FILE` makes it".into(), None)
                }
                Cause::Missing | Cause::WrongType => (format!("; {remedy}"), None),
                _ => (
                    "; it is not yours alone to change, so use ~/guichet".into(),
                    Some(move_out(&real(), names_folder)),
                ),
            };
            let text = format!("{} {problem}{advice}", shown(&path));
            self.fault(flag, &text, command);
        }
    }

    fn fault(&mut self, subject: &str, text: &str, command: Option<String>) {
        if command.as_ref().is_some_and(|command| self.commands.contains(command)) {
            return;
        }
        self.faults += 1;
        line("FAULT", subject, text);
        if let Some(command) = command {
            say!("{:24}{command}", "");
            self.commands.push(command);
        }
    }
}

fn describe_verdict(judgement: &Judgement) {
    match results::Heading::of(judgement) {
        results::Heading::Valid => fine("worker", "it ran, and the export is valid"),
        results::Heading::Revoked => line("note", "worker", "it ran, and the export is REVOKED"),
        results::Heading::Invalid => line(
            "note",
            "worker",
            "it ran, and the export is not valid: `guichet verify` shows why",
        ),
    }
    for warning in judgement.current.warnings.iter().filter(|it| it.is_about_the_trusted_key()) {
        line("note", "--trust-key", wording::warning(*warning));
    }
}

/// Each command also fixes the faults that this one could be hiding.
fn command(cause: Cause, path: &Path, is_folder: bool, is_private: bool) -> Option<String> {
    let (target, user) = (quoted(path), guichet_vault::desktop::user_name());
    let mode = match (is_private, is_folder) {
        (true, true) => "700",
        (true, false) => "600",
        (false, _) => "go-w",
    };
    // No advice takes over a folder that is another user's, or that is meant for everybody.
    let is_ours = |found: std::fs::Metadata| {
        found.uid() == unistd::geteuid().as_raw() && found.mode() & 0o1000 == 0
    };
    if is_folder && !path.symlink_metadata().is_ok_and(is_ours) {
        return None;
    }
    let unlink = format!("cp -p {target} {target}.copy && mv {target}.copy {target}");
    let fix = match cause {
        Cause::OpenToOthers | Cause::WritableByOthers => format!("chmod {mode} {target}"),
        Cause::Unreadable if is_private => format!("chmod {mode} {target}"),
        Cause::Acl => format!("setfacl -b {target} && chmod {mode} {target}"),
        Cause::ForeignOwner => format!("sudo chown {user} {target} && sudo chmod {mode} {target}"),
        Cause::HardLinks => return Some(unlink),
        _ => return None,
    };
    let is_linked = is_private && !is_folder && path.metadata().is_ok_and(|file| file.nlink() > 1);
    Some(if is_linked { format!("{fix} && {unlink}") } else { fix })
}

fn move_out(path: &Path, is_folder: bool) -> String {
    let copy = if is_folder {
        String::new()
    } else {
        format!(" && install -m 600 {} ~/guichet/", quoted(path))
    };
    format!("install -d -m 700 ~/guichet{copy}")
}

fn fine(subject: &str, text: &str) {
    line("ok", subject, text);
}

fn line(status: &str, subject: &str, text: &str) {
    paragraph(&format!("{status:<7}{subject:<17}"), text);
}
