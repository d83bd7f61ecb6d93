//! Applies a policy to the calling process, and opens files after checking their permissions.
//! [`os`] holds the only `unsafe` code that Guichet ships.

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
compile_error!(
    "Guichet needs Landlock and seccomp, so it builds only for Linux on x86-64 or aarch64. \
     On another system, run it in a Linux virtual machine."
);

pub mod confine;
pub mod guard;
#[cfg(feature = "worker")]
pub mod input;
pub mod kernel;
mod landlock;
#[cfg(feature = "worker")]
pub mod life;
pub mod os;
pub mod paths;
