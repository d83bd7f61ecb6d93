//! `status`, and what `guichet doctor` says of a profile.

use std::path::Path;

use guichet_protocol::browser::driver::Command;
use serde_json::{Value, json};

use super::call::Call;
use super::consult::Channel;
use super::failure::{Code, Failure, Result};
use super::origin::Origin;
use super::profile::{Limits, OriginPolicy, Profile, STANDARD_LOCATION};
use super::usher;
use super::vault::Vault;

impl Call {
    pub async fn status(&mut self, profile: &Result<Profile>) -> Result<()> {
        let limits = profile.as_ref().map_or(Limits::default(), |profile| profile.limits);
        self.set(json!({
            "server_version": env!("CARGO_PKG_VERSION"),
            "configured": profile.is_ok(),
            "operations_not_journaled": self.session.not_journaled.get(),
            "counters": self.session.counters(limits),
        }));
        match profile {
            Ok(profile) => return self.describe(profile).await,
            Err(failure) if failure.code == Code::NotConfigured => {
                let how = json!({ "flag": "--browser PROFILE", "environment_variable": null, "standard_location": STANDARD_LOCATION, "setup_command": "guichet-setup start" });
                self.set(json!({ "profile_error": failure.error(), "how_to_provide": how, "next_command": "guichet-setup start" }));
                self.set(failure.context.clone());
            }
            Err(failure) => {
                self.set(json!({ "profile_error": failure.error() }));
                self.set(failure.context.clone());
            }
        }
        Ok(())
    }

    async fn describe(&mut self, profile: &Profile) -> Result<()> {
        let session = &self.session;
        let vault = session.vault(profile)?;
        let mut directory = json!({ "state": vault.state(profile) });
        let checked = async { session.log.check(&vault.open(profile)?, profile).await };
        if let Err(failure) = checked.await {
            crate::merge(&mut directory, failure.error());
            directory["next_command"] = "guichet-setup start".into();
        }
        let attached = async {
            let link = session.attach().await?;
            session.run(Command::List).await.map(|_| link)
        };
        let browser = match attached.await {
            Ok(link) => {
                let named = link
                    .product
                    .get()
                    .map(|product| session.clean(product, 64))
                    .unwrap_or_default();
                let (product, version) = named.split_once('/').unwrap_or((&named, ""));
                json!({ "attached": true, "product": product, "version": version })
            }
            Err(failure) => {
                json!({ "attached": false, "code": failure.code.word(), "message": failure.message, "next_command": "guichet-setup browser" })
            }
        };

        let is_encrypted = profile.browser.profile_dir.starts_with(&profile.secrets_dir)
            || profile.browser.profile_dir.starts_with(&vault.point);
        let allowed = profile.allowed_origins.iter().map(|entry| {
            let exact = Origin::parse(&entry.to_string());
            let is_in = |list: &[_]| list.contains(entry) || exact.as_ref().is_ok_and(|origin| super::profile::lists(list, origin));
            json!({ "origin": entry.to_string(), "confirm_each_change": is_in(&profile.confirm_each_change), "local_model_only": is_in(&profile.local_model_origins) })
        });
        let channel = session.channel(Some(&self.caller), profile);
        let mut fields = json!({
            "encrypted_directory": directory,
            "browser": browser,
            "profile_encrypted": is_encrypted,
            "profile_encrypted_note": "By the path that the profile declares. Which folder the browser really uses is not checked.",
            "allowed_origins": Value::from_iter(allowed),
            "counted_origins": Value::from_iter(profile.counted_origins.iter().map(ToString::to_string)),
            "origin_policy": profile.origin_policy,
            "session_origins": Value::from_iter(session.discovery.admitted().iter().map(ToString::to_string)),
            "declarations": profile.declarations,
            "confirmation_channel": channel,
        });
        if profile.origin_policy == OriginPolicy::Open {
            fields["origin_policy_note"] = "Every public origin can be read and acted on. Local names and addresses need a list entry.".into();
        }
        if channel == Channel::Terminal {
            session.notice("No window can be shown. The operator answers questions with `guichet approve` at their own terminal.");
        }
        if profile.browser.socket.is_none() {
            session.notice("Any account on this machine can reach a debugging port. A browser started by `guichet-setup browser` has none.");
        }
        let changed = session.log.changed_keys.borrow().join(", ");
        if !changed.is_empty() {
            session.notice(format!("profile_changed: {changed}. The journal has the details."));
        }
        self.set(fields);
        Ok(())
    }
}

/// For the operator: each subject, with what is fine or what is wrong.
pub fn diagnose(path: &Path) -> Vec<(&'static str, std::result::Result<String, String>)> {
    let worded = |failure: Failure| failure.with_context();
    let profile = match Profile::read(path) {
        Ok(profile) => profile,
        Err(failure) => return vec![("profile", Err(worded(failure)))],
    };
    let vault = Vault::at(&profile.secrets_dir);
    let window = if usher::window_program().is_some() { "a window, or " } else { "" };
    let crowd = if vault.parent_is_too_wide(path) {
        "; its parent folder holds the profile or the home folder, so the server is granted the \
         mounted vault alone: after a remount, reconnect the server in the host"
    } else if vault.is_alone(&profile) {
        ""
    } else {
        "; but the server may write in its parent folder, which holds other things"
    };
    vec![
        (
            "vault",
            vault.open(&profile).map(|_| format!("mounted, and private{crowd}")).map_err(worded),
        ),
        (
            "browser",
            usher::connect(&profile).map(|_| "it takes a connection".into()).map_err(worded),
        ),
        ("questions", Ok(format!("{window}`guichet approve` at a terminal"))),
    ]
}
