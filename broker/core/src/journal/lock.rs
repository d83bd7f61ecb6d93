//! A lock on a file that several servers share.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use guichet_sandbox::os;
use nix::errno::Errno;
use nix::libc;
use tokio::time::{Instant, sleep};

/// The wait is bounded, since the lock's holder may be stopped.
const LONGEST_WAIT: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(1);

pub struct Lock<'a>(&'a File);

impl<'a> Lock<'a> {
    /// The server answers other messages while this waits.
    pub async fn take(file: &'a File, kind: libc::c_int) -> io::Result<Self> {
        let end = Instant::now() + LONGEST_WAIT;
        loop {
            match os::flock(file.as_fd(), kind | libc::LOCK_NB) {
                Ok(()) => return Ok(Self(file)),
                Err(Errno::EWOULDBLOCK) if Instant::now() < end => sleep(PAUSE).await,
                Err(Errno::EWOULDBLOCK) => return Err(io::ErrorKind::ResourceBusy.into()),
                Err(error) => return Err(error.into()),
            }
        }
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        let _ = os::flock(self.0.as_fd(), libc::LOCK_UN);
    }
}
