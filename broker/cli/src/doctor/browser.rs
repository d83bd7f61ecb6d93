//! What `guichet doctor` says of a browser profile.

use std::path::Path;

use guichet_helpers::usher;
use guichet_vault::profile::OriginPolicy;
use guichet_vault::{BrowserError, Profile, Vault, desktop};

/// Each subject, with what is fine or what is wrong.
pub fn diagnose(path: &Path) -> Vec<(&'static str, Result<String, String>)> {
    let worded = |error: BrowserError| error.with_context();
    let profile = match Profile::read(path) {
        Ok(profile) => profile,
        Err(error) => return vec![("profile", Err(worded(error)))],
    };
    let vault = Vault::at(&profile.secrets_dir);
    let window = if desktop::window_program().is_some() { "a window, or " } else { "" };
    let crowd = if vault.parent_is_too_wide(path) {
        "; its parent folder holds the profile or the home folder, so the server is granted the \
         mounted vault alone: after a remount, reconnect the server in the host"
    } else if vault.is_alone(&profile) {
        ""
    } else {
        "; but the server may write in its parent folder, which holds other things"
    };
    let unguarded = Vec::from_iter(profile.unguarded().map(ToString::to_string)).join(", ");
    let requests = if !unguarded.is_empty() {
        format!(
            "only words guard changes on {unguarded}; recommended: name each in ask_before_writes, or in read_only_origins"
        )
    } else if profile.origin_policy != OriginPolicy::Strict {
        "guarded on the listed sites; on those that origin_policy admits, only words guard changes"
            .into()
    } else {
        "guarded on every allowed site".into()
    };
    vec![
        (
            "vault",
            vault.open(&profile).map(|_| format!("mounted, and private{crowd}")).map_err(worded),
        ),
        (
            "browser",
            usher::connect(&profile)
                .map(|_| "it takes a connection".into())
                .map_err(|error| worded(error.into())),
        ),
        ("requests", Ok(requests)),
        ("questions", Ok(format!("{window}`guichet approve` at a terminal"))),
    ]
}
