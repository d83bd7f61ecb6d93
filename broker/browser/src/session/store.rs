//! Access to the profile and the vault, as far as the broker's sandbox allows it.

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use guichet_policy::Place;
use guichet_vault::{Code, Folder, Profile, Result, Vault};
use nix::fcntl::{OFlag, open};
use nix::sys::stat::Mode;

pub struct Store {
    profile_path: PathBuf,
    /// The broker's sandbox is built once, so it covers only the folders that existed at the start.
    sees_profile: bool,
    /// What the broker's sandbox allows for the vault, if anything.
    vault_rule: Option<Place>,
    /// With `secrets_dir` as the profile then had it.
    vault: Option<(PathBuf, Vault)>,
}

pub fn decode(base64: Option<&str>) -> Result<Vec<u8>> {
    base64.and_then(|base64| STANDARD.decode(base64).ok()).ok_or(Code::CaptureUnavailable.into())
}

impl Store {
    /// Also returns what the broker's sandbox must allow. A faulty profile is reported by `status`.
    pub fn open(profile_path: &Path) -> (Self, Vec<(Place, OwnedFd)>) {
        let json = Profile::read_json(profile_path).unwrap_or_default();
        let secrets_dir =
            json["secrets_dir"].as_str().map(Path::new).filter(|path| path.is_absolute());
        let vault = secrets_dir.map(|path| (path.to_owned(), Vault::at(path)));
        let above = |place, path: &Path| {
            Some((
                place,
                open(
                    path.parent()?,
                    OFlag::O_PATH | OFlag::O_DIRECTORY | OFlag::O_CLOEXEC,
                    Mode::empty(),
                )
                .ok()?,
            ))
        };
        let profile_folder = above(Place::ProfileFolder, profile_path);
        let vault_place = vault.as_ref().and_then(|(_, vault)| {
            if vault.parent_is_too_wide(profile_path) {
                Some((Place::Vault, vault.mounted_folder()?))
            } else {
                above(Place::VaultParent, &vault.point)
            }
        });
        let this = Self {
            profile_path: profile_path.into(),
            sees_profile: profile_folder.is_some(),
            vault_rule: vault_place.as_ref().map(|(place, _)| *place),
            vault,
        };
        (this, profile_folder.into_iter().chain(vault_place).collect())
    }

    pub fn profile(&self) -> Result<Profile> {
        if !self.sees_profile {
            return Err(Code::NotConfigured.with("missing", ["profile"]));
        }
        let profile = Profile::read(&self.profile_path)?;
        self.vault(&profile)?;
        Ok(profile)
    }

    pub fn vault(&self, profile: &Profile) -> Result<&Vault> {
        let is_within_reach = |vault: &Vault| match self.vault_rule {
            Some(Place::VaultParent) => true,
            Some(_) => !vault.is_in_mount_table() || !vault.is_denied(),
            None => !vault.is_in_mount_table(),
        };
        match &self.vault {
            Some((stated, vault)) if *stated == profile.secrets_dir && is_within_reach(vault) => Ok(vault),
            _ => Err(Code::NotConfigured.saying(
                "The vault was made, moved or mounted after this server applied its sandbox. The operator restarts the server, by reconnecting it in the host.",
            )),
        }
    }

    /// Keeps a PNG with the others of one call, and returns its path in our folder of the vault.
    pub fn keep_capture(
        &self,
        operation: &str,
        name: &str,
        base64: Option<&str>,
        profile: &Profile,
    ) -> Result<String> {
        self.keep_png(operation, name, &decode(base64)?, profile)
    }

    pub fn keep_png(
        &self,
        operation: &str,
        name: &str,
        png: &[u8],
        profile: &Profile,
    ) -> Result<String> {
        let day = &guichet_core::timestamp()[..10];
        self.root(profile)?
            .folder("evidence")?
            .folder(day)?
            .folder(operation)?
            .create(name, png)?;
        Ok(format!("evidence/{day}/{operation}/{name}"))
    }

    /// Our folder in the vault. It must be dropped before anything is awaited.
    pub fn root(&self, profile: &Profile) -> Result<Folder> {
        self.vault(profile)?.open(profile)
    }
}
