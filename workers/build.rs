//! Lists the files of the builtin catalog, so that it follows the manual by itself. They are
//! embedded as they are: nothing is parsed here.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Each file or folder, from this crate, with its name in the catalog.
const SOURCES: [(&str, &str); 5] = [
    ("builtin/catalog.toml", "catalog.toml"),
    ("builtin/components", "components"),
    ("../packaging/report.css", "report.css"),
    ("../README.md", "README.md"),
    ("../docs", "docs"),
];

fn main() -> io::Result<()> {
    let mut entries = String::new();
    for (path, name) in SOURCES {
        println!("cargo::rerun-if-changed={path}");
        list(path, name, &mut entries)?;
    }
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    fs::write(folder.join("builtin.rs"), format!("[\n{entries}]"))
}

fn list(path: &str, name: &str, entries: &mut String) -> io::Result<()> {
    if !Path::new(path).is_dir() {
        *entries += &format!(
            "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),\n"
        );
        return Ok(());
    }
    let mut children =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    children.sort();
    for child in children {
        let step = child.file_name().unwrap_or_default().to_string_lossy();
        if !step.starts_with('.') && (child.is_dir() || step.ends_with(".md")) {
            list(&format!("{path}/{step}"), &format!("{name}/{step}"), entries)?;
        }
    }
    Ok(())
}
