//! Compiles each policy file, so that a faulty one fails the build and no process parses one to start.

#![allow(dead_code, reason = "the library uses the rest of these modules")]

#[path = "src/compiled.rs"]
mod compiled;
#[path = "src/describe.rs"]
mod describe;
#[path = "src/file.rs"]
mod file;
#[path = "src/grants.rs"]
mod grants;
#[path = "src/parse.rs"]
mod parse;
#[path = "src/seccomp.rs"]
mod seccomp;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use describe::word;
use file::*;
use grants::*;
use guichet_protocol::{PolicyName, sha256, sha256_hex};

const PROTOCOL_SOURCES: &str = "../protocol/src";

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let arch =
        if env::var("CARGO_CFG_TARGET_ARCH")? == "aarch64" { Arch::Aarch64 } else { Arch::X86_64 };
    let (mut texts, mut compiled, mut listing) = (String::new(), String::new(), String::new());
    for name in PolicyName::ALL.iter().map(|name| name.code()) {
        println!("cargo::rerun-if-changed={name}.toml");
        let text = fs::read_to_string(format!("{name}.toml"))?;
        let bytes = Policy::parse(&text).and_then(|policy| compiled::encode(policy, arch));
        fs::write(out.join(name), bytes.map_err(|error| format!("policy/{name}.toml: {error}"))?)?;
        texts += &format!(r#"include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/{name}.toml")),"#);
        compiled += &format!(r#"include_bytes!(concat!(env!("OUT_DIR"), "/{name}")),"#);
        listing += &format!("{}  {name}.toml\n", sha256_hex(text));
    }
    fs::write(out.join("texts.rs"), format!("[{texts}]"))?;
    fs::write(out.join("compiled.rs"), format!("[{compiled}]"))?;
    println!("cargo::rustc-env=POLICIES_SHA256={}", sha256_hex(&listing));

    println!("cargo::rerun-if-changed={PROTOCOL_SOURCES}");
    let build = [
        env::var("CARGO_PKG_VERSION")?.into(),
        listing.into(),
        contents(PROTOCOL_SOURCES.as_ref())?,
    ];
    Ok(fs::write(out.join("greeting"), sha256(build.concat()))?)
}

/// Of every Rust file beneath `path`, in the order of their names.
fn contents(path: &Path) -> std::io::Result<Vec<u8>> {
    if !path.is_dir() {
        return if path.extension().is_some_and(|it| it == "rs") {
            fs::read(path)
        } else {
            Ok(Vec::new())
        };
    }
    let mut children =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    children.sort();
    Ok(children.iter().map(|child| contents(child)).collect::<std::io::Result<Vec<_>>>()?.concat())
}
