//! What this kernel offers, found by asking it.

use guichet_protocol::Cause;

use crate::os;

/// The Landlock ABI version, provided that Landlock and seccomp both work.
pub fn require_sandbox() -> Result<u32, Cause> {
    let abi = os::landlock_abi().map_err(|_| Cause::NoLandlock)?;
    os::seccomp_can_kill().map_err(|_| Cause::NoSeccomp)?;
    Ok(abi)
}
