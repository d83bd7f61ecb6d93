//! The shipped binary, tested from outside, as an unprivileged user.
//!
//! Tests in a module `as_root` or `with_corpus` show as ignored. `tests/run` runs
//! them when it is root, and when `GUICHET_CORPUS` is set.

#[allow(dead_code, reason = "the browser's tests use the rest")]
#[path = "../support/mod.rs"]
mod support;

mod abuse;
mod audit;
mod budget;
mod catalog;
mod checks;
mod clients;
mod command_line;
mod conformance;
mod diagnostics;
mod doctor;
mod evidence;
mod executables;
mod file_checks;
mod host_config;
mod hosts;
mod journal;
mod layout;
mod lifetime;
mod package;
mod policies;
mod protocol;
mod provenance;
mod released;
mod rogue_workers;
mod settings;
mod spelling;
mod summary;
mod suppliers;
mod verdicts;
