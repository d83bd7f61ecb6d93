//! `status`.

use guichet_protocol::browser::driver::Command;
use guichet_vault::profile::{Limits, OriginPolicy, STANDARD_LOCATION, lists};
use guichet_vault::{Code, Origin, Profile, Result};
use serde_json::{Value, json};

use crate::call::Call;
use crate::session::approvals::Channel;

impl Call {
    pub async fn status(&mut self, profile: &Result<Profile>) -> Result<()> {
        let limits = profile.as_ref().map_or(Limits::default(), |profile| profile.limits);
        self.envelope.set(json!({
            "server_version": env!("CARGO_PKG_VERSION"),
            "configured": profile.is_ok(),
            "operations_not_journaled": self.session.log.missed(),
            "counters": self.session.ceilings.counters(limits),
        }));
        match profile {
            Ok(profile) => return self.describe(profile).await,
            Err(error) if error.code == Code::NotConfigured => {
                let how = json!({ "flag": "--browser PROFILE", "environment_variable": null, "standard_location": STANDARD_LOCATION, "setup_command": "guichet-setup start" });
                self.envelope.set(json!({ "profile_error": error.error(), "how_to_provide": how, "next_command": "guichet-setup start" }));
                self.envelope.set(error.context.clone());
            }
            Err(error) => {
                self.envelope.set(json!({ "profile_error": error.error() }));
                self.envelope.set(error.context.clone());
            }
        }
        Ok(())
    }

    async fn describe(&mut self, profile: &Profile) -> Result<()> {
        let session = &self.session;
        let vault = session.store.vault(profile)?;
        let mut directory = json!({ "state": vault.state(profile) });
        let checked = async { session.log.check(&vault.open(profile)?, profile).await };
        if let Err(error) = checked.await {
            guichet_core::merge(&mut directory, error.error());
            directory["next_command"] = "guichet-setup start".into();
        }
        let attached = async {
            let link = session.driver.attach().await?;
            session.driver.run(Command::List).await.map(|_| link)
        };
        let browser = match attached.await {
            Ok(link) => {
                let named = link
                    .product
                    .get()
                    .map(|product| session.scrubber.clean(product, 64))
                    .unwrap_or_default();
                let (product, version) = named.split_once('/').unwrap_or((&named, ""));
                json!({ "attached": true, "product": product, "version": version })
            }
            Err(error) => {
                json!({ "attached": false, "code": error.code.word(), "message": error.message, "next_command": "guichet-setup browser" })
            }
        };

        let is_encrypted = profile.browser.profile_dir.starts_with(&profile.secrets_dir)
            || profile.browser.profile_dir.starts_with(&vault.point);
        let allowed = profile.allowed_origins.iter().map(|entry| {
            let exact = Origin::parse(&entry.to_string());
            let is_in = |list: &[_]| list.contains(entry) || exact.as_ref().is_ok_and(|origin| lists(list, origin));
            json!({ "origin": entry.to_string(), "confirm_each_change": is_in(&profile.confirm_each_change), "local_model_only": is_in(&profile.local_model_origins) })
        });
        let channel = session.approvals.channel(self.caller.as_ref(), profile);
        let mut fields = json!({
            "encrypted_directory": directory,
            "browser": browser,
            "profile_encrypted": is_encrypted,
            "profile_encrypted_note": "By the path that the profile declares. Which folder the browser really uses is not checked.",
            "allowed_origins": Value::from_iter(allowed),
            "counted_origins": Value::from_iter(profile.counted_origins.iter().map(ToString::to_string)),
            "ask_before_writes": Value::from_iter(profile.ask_before_writes.iter().map(ToString::to_string)),
            "read_only_origins": Value::from_iter(profile.read_only_origins.iter().map(ToString::to_string)),
            "read_frames": profile.read_frames,
            "origin_policy": profile.origin_policy,
            "session_origins": Value::from_iter(session.discovery.admitted().iter().map(ToString::to_string)),
            "declarations": profile.declarations,
            "confirmation_channel": channel,
        });
        if profile.origin_policy == OriginPolicy::Open {
            fields["origin_policy_note"] = "Every public origin can be read and acted on. Local names and addresses need a list entry.".into();
        }
        if channel == Channel::Terminal {
            session.notices.add("No window can be shown. The operator answers questions with `guichet approve` at their own terminal.");
        }
        if profile.browser.socket.is_none() {
            session.notices.add("Any account on this machine can reach a debugging port. A browser started by `guichet-setup browser` has none.");
        }
        let changed = session.log.changed_keys().join(", ");
        if !changed.is_empty() {
            session
                .notices
                .add(format!("profile_changed: {changed}. The journal has the details."));
        }
        self.envelope.set(fields);
        Ok(())
    }
}
