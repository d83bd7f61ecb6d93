//! The policy files beside this crate, and what follows from them. It makes no syscall:
//! `policy/sandbox` applies a policy to a process.
//!
//! [`Policy`] is a parsed file, and [`embedded`] gives one as the build compiled it.
//! [`reply`] holds a worker's words to its ranges, from which [`disclosure`] computes the bound.

#![forbid(unsafe_code)]

pub mod compiled;
mod describe;
pub mod disclosure;
mod file;
mod grants;
mod parse;
pub mod reply;
pub mod seccomp;

use std::sync::OnceLock;

use compiled::Compiled;
pub use describe::word;
pub use file::*;
pub use grants::*;
use guichet_protocol::Greeting;
pub use guichet_protocol::PolicyName;

const COUNT: usize = PolicyName::ALL.len();

static TEXTS: [&str; COUNT] = include!(concat!(env!("OUT_DIR"), "/texts.rs"));
static COMPILED: [&[u8]; COUNT] = include!(concat!(env!("OUT_DIR"), "/compiled.rs"));

/// One hash for the whole embedded set: that of its `sha256sum` listing.
pub const SHA256: &str = env!("POLICIES_SHA256");
pub const GREETING: Greeting = *include_bytes!(concat!(env!("OUT_DIR"), "/greeting"));

/// The policy that this build enforces.
pub fn embedded(name: PolicyName) -> &'static Compiled<'static> {
    static DECODED: [OnceLock<Compiled>; COUNT] = [const { OnceLock::new() }; COUNT];
    let decode =
        || postcard::from_bytes(COMPILED[name as usize]).expect("the build has encoded it");
    DECODED[name as usize].get_or_init(decode)
}

/// The file from which that policy was compiled.
pub fn text(name: PolicyName) -> &'static str {
    TEXTS[name as usize]
}

/// That file, parsed. Unlike the compiled policy, it has its syscall rules by name.
pub fn parsed(name: PolicyName) -> Policy {
    Policy::parse(text(name)).expect("the build has parsed it")
}
