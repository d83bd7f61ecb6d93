//! `create`, `open`, and the unmounting half of `close`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::terminal::shown;
use guichet_vault::vault::{ROOT, State};
use guichet_vault::{Code, Profile, Vault};
use nix::sys::statfs::{FsType, TMPFS_MAGIC, statfs};
use serde_json::{Value, json};

use super::machine::{self, Family};
use guichet_helpers::error::{Result, refuse};

const WRONG_PASSWORD: i32 = 12;
const RAMFS_MAGIC: FsType = FsType(0x8584_58F6);
const TEMPORARY: &str = "guichet-temporary";
/// Of a Unix socket's path.
const MAX_SOCKET_BYTES: usize = 107;

#[derive(clap::Args)]
#[group(id = "volume")]
pub struct Options {
    /// Keep the vault in memory, and erase it at `close`
    #[arg(long, conflicts_with_all = ["crypt_dir", "mount_dir"])]
    temporary: bool,

    /// Where the encrypted files are, or are to be [default: ~/Vaults/Guichet.enc]
    #[arg(long, value_name = "DIR", requires = "mount_dir")]
    crypt_dir: Option<PathBuf>,

    /// Where it is mounted, alone in its parent folder [default: ~/Vaults/Guichet/open]
    #[arg(long, value_name = "DIR", requires = "crypt_dir")]
    mount_dir: Option<PathBuf>,

    /// The browser to use [default: the first that is installed]
    #[arg(long, value_name = "FAMILY")]
    browser: Option<Family>,
}

impl Options {
    pub fn family(&self) -> String {
        self.browser.map_or_else(machine::default_family, guichet_policy::word)
    }
}

/// The profile that is there, if a new vault may take the place of its own, which is gone.
pub fn replaceable(path: &Path) -> Result<Option<Value>> {
    let profile = match Profile::read(path) {
        Err(failure) if failure.code == Code::NotConfigured && path.symlink_metadata().is_err() => {
            return Ok(None);
        }
        read => read?,
    };
    match Vault::at(&profile.secrets_dir).state(&profile) {
        State::NeverInitialized | State::NotGocryptfs => Ok(Some(Profile::read_json(path)?)),
        _ => Err(refuse(
            "profile_exists",
            format!("{} exists, and so does its vault. Run `guichet-setup start`.", shown(path)),
        )),
    }
}

pub fn create(path: &Path, options: &Options) -> Result<()> {
    let earlier = replaceable(path)?;
    let gocryptfs = machine::gocryptfs()?;
    machine::fuse()?;
    let (crypt_dir, mount_dir) = places(options)?;
    let socket = path.with_file_name("browser.sock");
    if socket.as_os_str().len() > MAX_SOCKET_BYTES
        || [&crypt_dir, &mount_dir, &socket].iter().any(|path| path.to_str().is_none())
    {
        return Err(refuse(
            "path_invalid",
            "Paths must be UTF-8, and the profile's folder at most 94 bytes long. Give --profile.",
        ));
    }

    let mut json = earlier.unwrap_or_else(
        || json!({ "schema_version": 1, "origin_policy": "strict", "allowed_origins": [], "ask_before_writes": [], "read_frames": true }),
    );
    let family = json["browser"]["family"].as_str().filter(|_| options.browser.is_none());
    let family = family.map_or_else(|| options.family(), Into::into);
    let profile_dir = mount_dir.join(ROOT).join("browser-profile").join(&family);
    json["browser"] = json!({ "family": family, "profile_dir": profile_dir, "socket": socket });
    (json["secrets_dir"], json["secrets_crypt_dir"]) = (json!(mount_dir), json!(crypt_dir));
    let profile = Profile::from_json(json.clone())?;

    // Whatever could refuse comes before anybody is asked for a password.
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    if let Some(failure) =
        Profile::read_json(path).err().filter(|failure| failure.code != Code::NotConfigured)
    {
        return Err(failure.into());
    }
    let vault = Vault::at(&mount_dir);
    let is_volume = crypt_dir.join("gocryptfs.conf").exists();
    if !(is_volume && vault.state(&profile) == State::Mounted) {
        require_free(&vault)?;
    }
    if !is_volume {
        if !is_empty(&crypt_dir) {
            return Err(refuse(
                "crypt_dir_not_empty",
                format!(
                    "{} holds other files. Name an empty folder, or a gocryptfs volume.",
                    shown(&crypt_dir)
                ),
            ));
        }
        fs::create_dir_all(&crypt_dir)?;
        say!(
            "Making a vault in {}. gocryptfs will ask you to choose its password.",
            shown(&crypt_dir)
        );
        if !Command::new(gocryptfs).args(["-init", "--"]).arg(&crypt_dir).status()?.success() {
            return Err(refuse(
                "init_failed",
                "gocryptfs made no vault; its own message is above. Run this again.",
            ));
        }
    }
    open(&profile)?;
    Profile::write(path, &json)?;
    say!("Wrote {}.", shown(path));
    if vault.parent_is_too_wide(path) {
        say!(
            "Note: the vault's parent folder holds the profile, so the server must be reconnected after each remount."
        );
    } else if !vault.is_alone(&profile) {
        say!(
            "Note: the server may write anywhere in the vault's parent folder, which holds other things too."
        );
    }
    Ok(())
}

fn places(options: &Options) -> Result<(PathBuf, PathBuf)> {
    let home = std::env::home_dir().map(|home| guichet_sandbox::paths::resolved(&home));
    if let (Some(crypt_dir), Some(mount_dir)) = (&options.crypt_dir, &options.mount_dir) {
        if !(crypt_dir.is_absolute() && mount_dir.is_absolute()) {
            return Err(refuse(
                "path_not_absolute",
                "--crypt-dir and --mount-dir take absolute paths.",
            ));
        }
        let [crypt_dir, mount_dir] =
            [crypt_dir, mount_dir].map(|path| guichet_sandbox::paths::resolved(path));
        let parent = mount_dir.parent().unwrap_or(&mount_dir);
        if crypt_dir.starts_with(&mount_dir) || mount_dir.starts_with(&crypt_dir) {
            return Err(refuse("path_invalid", "Neither folder may lie in the other."));
        } else if home.is_some_and(|home| home.starts_with(parent)) {
            return Err(refuse(
                "path_invalid",
                "The server may write in the mount point's parent, so give the mount point a parent of its own.",
            ));
        }
        return Ok((crypt_dir, mount_dir));
    }
    let base = match options.temporary {
        true => new_temporary_folder()?,
        false => guichet_sandbox::paths::resolved(
            &home
                .ok_or_else(|| {
                    refuse(
                        "path_invalid",
                        "There is no home folder. Give --crypt-dir and --mount-dir.",
                    )
                })?
                .join("Vaults"),
        ),
    };
    Ok((base.join("Guichet.enc"), base.join("Guichet/open")))
}

fn new_temporary_folder() -> Result<PathBuf> {
    let runtime = std::env::var_os("XDG_RUNTIME_DIR")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute() && path.is_dir());
    let runtime = runtime.ok_or_else(|| {
        refuse("no_runtime_dir", "--temporary needs XDG_RUNTIME_DIR, which a login session sets.")
    })?;
    if ![TMPFS_MAGIC, RAMFS_MAGIC].contains(&statfs(&runtime)?.filesystem_type()) {
        return Err(refuse(
            "runtime_dir_not_memory",
            "XDG_RUNTIME_DIR is on a disk, where a temporary vault would not be temporary.",
        ));
    }
    let folder = guichet_sandbox::paths::resolved(&runtime).join(TEMPORARY);
    if Vault::at(&folder.join("Guichet/open")).is_occupied() {
        return Err(refuse(
            "session_exists",
            "A temporary vault is open already. Run `guichet-setup close` with its profile.",
        ));
    }
    Ok(folder)
}

fn is_empty(folder: &Path) -> bool {
    folder.read_dir().map_or(!folder.exists(), |mut entries| entries.next().is_none())
}

fn require_free(vault: &Vault) -> Result<()> {
    let point = shown(&vault.point);
    match () {
        () if vault.is_occupied() => {
            Err(refuse("mount_point_busy", format!("Something else is mounted at {point}.")))
        }
        () if !is_empty(&vault.point) => Err(refuse(
            "mount_point_not_empty",
            format!("{point} holds files, which are not encrypted. Move them away."),
        )),
        () => Ok(()),
    }
}

pub fn open(profile: &Profile) -> Result<()> {
    let vault = Vault::at(&profile.secrets_dir);
    match (vault.state(profile), &profile.secrets_crypt_dir) {
        (State::Mounted, _) => {}
        (State::Closed, Some(crypt_dir)) => mount(crypt_dir, &vault)?,
        (State::NeverInitialized, _) => {
            return Err(refuse(
                "volume_missing",
                "The profile's vault no longer exists. `guichet-setup create` makes another, and keeps your sites.",
            ));
        }
        (State::ClosedOrAbsent, _) => {
            return Err(refuse(
                "crypt_dir_unknown",
                "The profile has no secrets_crypt_dir. Add it, or mount the vault yourself.",
            ));
        }
        (state, _) => return Err(guichet_vault::BrowserError::from(state).into()),
    }
    let root = vault.open_or_make(profile)?;
    for name in ["credentials", "browser-profile", "journal", "evidence", "downloads", "run"] {
        root.folder(name)?;
    }
    say!("The vault is open at {}.", shown(&vault.point));
    Ok(())
}

fn mount(crypt_dir: &Path, vault: &Vault) -> Result<()> {
    let gocryptfs = machine::gocryptfs()?;
    machine::fuse()?;
    // A gocryptfs that was killed leaves its mount behind.
    if vault.is_occupied() {
        unmount(vault)?;
    }
    require_free(vault)?;
    fs::create_dir_all(&vault.point)?;
    say!("Opening the vault. gocryptfs will ask for its password.");
    // Its logger stays in our process group. If that died with the terminal, gocryptfs would
    // die of its next message.
    match Command::new("/bin/sh")
        .args(["-c", r#"trap '' HUP; exec "$@""#, "sh"])
        .arg(gocryptfs)
        .arg("--")
        .arg(crypt_dir)
        .arg(&vault.point)
        .current_dir("/")
        .status()?
        .code()
    {
        Some(0) => Ok(()),
        Some(WRONG_PASSWORD) => Err(refuse(
            "wrong_password",
            "That is not the vault's password, and nothing was changed. Run this again.",
        )),
        _ => Err(refuse(
            "mount_failed",
            "gocryptfs could not mount the vault; its own message is above.",
        )),
    }
}

/// Never lazily: a vault that is said to be closed is closed.
fn unmount(vault: &Vault) -> Result<()> {
    let mut unmount = Command::new(machine::fuse()?);
    let output = unmount
        .env("LC_ALL", "C")
        .args(["-u", "--"])
        .arg(&vault.point)
        .stdin(Stdio::null())
        .output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    match () {
        () if !vault.is_occupied() => Ok(()),
        () if said.contains("busy") => Err(refuse(
            "volume_busy",
            "A program has a file or a folder of the vault open. Close it, and run this again.",
        )),
        () => Err(refuse("unmount_failed", said.trim())),
    }
}

pub fn close(profile: &Profile) -> Result<()> {
    let vault = Vault::at(&profile.secrets_dir);
    match vault.state(profile) {
        state @ (State::NotGocryptfs | State::Unreadable) => {
            return Err(guichet_vault::BrowserError::from(state).into());
        }
        _ if vault.is_occupied() => unmount(&vault)?,
        _ => {}
    }
    let base = profile
        .secrets_crypt_dir
        .as_deref()
        .and_then(Path::parent)
        .filter(|base| base.ends_with(TEMPORARY));
    let is_in_memory = |base: &&Path| {
        statfs(*base)
            .is_ok_and(|found| [TMPFS_MAGIC, RAMFS_MAGIC].contains(&found.filesystem_type()))
    };
    match base.filter(is_in_memory) {
        Some(base) => fs::remove_dir_all(base).map(|()| say!("The temporary vault is erased."))?,
        None => say!("The vault is closed."),
    }
    Ok(())
}
