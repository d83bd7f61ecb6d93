//! `certificate add`, `remove` and `list`: authorities that this browser trusts, and no other program.

use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use guichet_core::StartError;
use guichet_helpers::error::{Result, refuse};
use guichet_protocol::{Guard, sha256_hex};
use guichet_sandbox::paths;
use guichet_vault::vault::safe_name;
use guichet_vault::{Folder, Profile, Vault};
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;

use super::terminal::{agrees, given_or_asked};

/// It lies outside the browser's jail, so the browser cannot add to it.
const FOLDER: &str = "certificates";
const EXTENSION: &str = ".der";
const MAX_BYTES: usize = 64 << 10;
const RESTART: &str = "It takes effect when the browser next starts: run `guichet-setup close`, then `guichet-setup start`.";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Trust the authority that signs your internal sites
    Add {
        /// Its one certificate, in PEM
        file: Option<String>,
    },
    /// Stop trusting one
    Remove {
        /// As `list` prints it
        name: Option<String>,
    },
    /// Print each one's name and SHA-256 fingerprint
    List,
}

pub fn run(profile: &Profile, command: Command) -> Result<()> {
    // Opened afresh each time, so that a prompt does not keep the vault from closing.
    let root = || Vault::at(&profile.secrets_dir).open(profile);
    let trusted = load(&root()?)?;
    match command {
        Command::Add { file } => {
            let file = paths::resolved(&PathBuf::from(given_or_asked(
                file,
                "The authority's certificate, a PEM file",
                "",
            )?));
            let certificate = read(&file)?;
            let name = safe_name(&file.file_stem().unwrap_or_default().to_string_lossy());
            if trusted.iter().any(|(known, _)| *known == name) {
                return Err(refuse(
                    "certificate_exists",
                    format!(
                        "`{name}` exists, and is not overwritten. Remove it first, or rename the file."
                    ),
                ));
            }
            say!("SHA-256 fingerprint: {}", sha256_hex(&certificate));
            if !agrees(
                "Whoever holds its key can impersonate any site in this browser. Trust it?",
                "no",
            )? {
                return Err(refuse("cancelled", "It was not added."));
            }
            root()?.folder(FOLDER)?.create(&format!("{name}{EXTENSION}"), &certificate)?;
            say!("Added `{name}`. {RESTART}");
        }
        Command::Remove { name } => {
            let name = given_or_asked(name, "Name", "")?;
            if !root()?.folder(FOLDER)?.remove(&format!("{name}{EXTENSION}")) {
                return Err(refuse(
                    "certificate_unknown",
                    "There is no certificate of that name. See `guichet-setup certificate list`.",
                ));
            }
            say!("Removed. {RESTART}");
        }
        Command::List if trusted.is_empty() => say!("No private authority is trusted."),
        Command::List => {
            trusted.iter().for_each(|(name, der)| say!("{name:<24} {}", sha256_hex(der)))
        }
    }
    Ok(())
}

/// As the browser's preferences hold them.
pub fn in_base64(root: &Folder) -> Result<Vec<String>> {
    Ok(load(root)?.iter().map(|(_, der)| STANDARD.encode(der)).collect())
}

fn load(root: &Folder) -> Result<Vec<(String, Vec<u8>)>> {
    let Some(folder) = root.existing(FOLDER)? else { return Ok(Vec::new()) };
    let read = |file: &String| {
        Some((file.strip_suffix(EXTENSION)?.into(), folder.read(file, MAX_BYTES).ok()?))
    };
    Ok(folder.names()?.iter().filter_map(read).collect())
}

fn read(file: &std::path::Path) -> Result<Vec<u8>> {
    let bytes = paths::read(file, Guard::Ordinary, MAX_BYTES).map_err(|error| {
        refuse("path_invalid", StartError::in_file("the certificate")(error).to_string())
    })?;
    let text = guichet_text::decode::text(&bytes).text;
    match Vec::from_iter(CertificateDer::pem_slice_iter(text.as_bytes())).as_slice() {
        [Ok(certificate)] => Ok(certificate.to_vec()),
        [_, _, ..] => Err(refuse(
            "bad_certificate",
            "The file holds several certificates. Give the root authority's alone.",
        )),
        _ => Err(refuse(
            "bad_certificate",
            "The file holds no certificate in PEM. `openssl x509 -inform der` converts a binary one.",
        )),
    }
}
