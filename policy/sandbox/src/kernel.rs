//! What this kernel offers, found by asking it.

use guichet_protocol::{Refusal, Step};

use crate::confine::failed_at;
use crate::os;

/// The Landlock ABI version, provided that Landlock and seccomp both work.
pub fn require_sandbox() -> Result<u32, Refusal> {
    let abi = os::landlock_abi().map_err(failed_at(Step::Landlock))?;
    os::seccomp_can_kill().map_err(failed_at(Step::Seccomp))?;
    Ok(abi)
}

/// `BYTES` random bytes, in hex.
pub fn random_hex<const BYTES: usize>() -> String {
    guichet_protocol::hex(&random_bytes::<BYTES>())
}

pub fn random_bytes<const BYTES: usize>() -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("every kernel that has Landlock has getrandom");
    bytes
}
