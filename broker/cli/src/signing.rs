//! Detached signatures, made by OpenSSH so that `ssh-keygen -Y verify` can check them.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::terminal::shown;

pub const NAMESPACE: &str = "guichet";

/// A running `ssh-keygen`. It is started apart from its use, since the audit gives up root between.
pub struct Signer(Child);

impl Signer {
    /// The signature will be `signed`, with `.sig` added to its name.
    pub fn start(key: &Path, signed: &Path) -> Result<Self, String> {
        File::open(key).map_err(|error| format!("{}: {error}", shown(key)))?;
        let path = signed.with_added_extension("sig");
        let signature =
            File::create(&path).map_err(|error| format!("{}: {error}", shown(&path)))?;
        let mut keygen = Command::new("ssh-keygen");
        keygen.args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"]).arg(key);
        let started = keygen.stdin(Stdio::piped()).stdout(signature).spawn();
        started.map(Self).map_err(|error| {
            let _ = std::fs::remove_file(&path);
            format!("ssh-keygen cannot be run ({error}); install OpenSSH's client")
        })
    }

    pub fn sign(mut self, bytes: &[u8]) -> Result<(), String> {
        let is_sent = self.0.stdin.take().is_some_and(|mut input| input.write_all(bytes).is_ok());
        let has_signed = self.0.wait().is_ok_and(|status| status.success());
        if is_sent && has_signed {
            Ok(())
        } else {
            Err("ssh-keygen could not sign with that key".into())
        }
    }
}
