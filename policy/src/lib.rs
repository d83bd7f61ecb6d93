//! The policy files beside this crate, and what is computed from them. This crate makes no syscall:
//! `policy/sandbox` applies a policy to a process.
//!
//! [`Policy`] is a parsed file, and [`embedded`] returns one as the build compiled it. [`reply`]
//! checks a worker's reply against the policy's ranges, and [`disclosure`] computes the disclosure
//! bound from those ranges.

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

/// One hash for all the embedded policies: the SHA-256 of their `sha256sum` listing.
pub const SHA256: &str = env!("POLICIES_SHA256");
pub const GREETING: Greeting = *include_bytes!(concat!(env!("OUT_DIR"), "/greeting"));

/// The policy that this build enforces.
pub fn embedded(name: PolicyName) -> &'static Compiled<'static> {
    static DECODED: [OnceLock<Compiled>; COUNT] = [const { OnceLock::new() }; COUNT];
    let decode =
        || postcard::from_bytes(COMPILED[name as usize]).expect("the build has encoded it");
    DECODED[name as usize].get_or_init(decode)
}

/// The text of the file from which an embedded policy was compiled.
pub fn text(name: PolicyName) -> &'static str {
    TEXTS[name as usize]
}

/// An embedded policy's file, parsed. Unlike the compiled policy, it names its syscalls.
pub fn parsed(name: PolicyName) -> Policy {
    Policy::parse(text(name)).expect("the build has parsed it")
}
