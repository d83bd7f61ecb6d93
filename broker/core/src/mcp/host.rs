//! The pipes to the host. Every byte sent to the host goes through [`Host::send`].

use std::cell::Cell;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Duration;

use guichet_sandbox::os;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::unistd;
use serde_json::Value;
use tokio::io::Interest;
use tokio::net::unix::pipe::{Receiver, Sender};

/// After the host closes our input, how long we wait for one more answer to leave.
const GRACE: Duration = Duration::from_millis(1_500);

/// The pipes stay in blocking mode, since other processes may share that setting. Each read or
/// write therefore comes after `poll` has said that it will not block.
pub struct Host {
    /// Copies, for the event loop to watch. `None` for a regular file, which is
    /// always ready and cannot be watched.
    input: Option<Receiver>,
    output: Option<Sender>,
    /// The input again, watched for its end even while nobody reads.
    hang_up: Option<Receiver>,
    parent: Option<Receiver>,
    has_written: Cell<bool>,
}

impl Host {
    pub fn attach() -> io::Result<Self> {
        // A pidfd is used because the parent-death signal fires when the spawning *thread* ends,
        // and hosts do spawn from short-lived threads.
        let parent = os::pidfd_open(unistd::getppid()).ok();
        Ok(Self {
            input: watch(io::stdin(), Receiver::from_owned_fd_unchecked)?,
            output: watch(io::stdout(), Sender::from_owned_fd_unchecked)?,
            hang_up: watch(io::stdin(), Receiver::from_owned_fd_unchecked)?,
            parent: parent.map(Receiver::from_owned_fd_unchecked).transpose()?,
            has_written: Cell::new(false),
        })
    }

    /// Reads some bytes; none means that the input has ended.
    pub async fn read(&self, buffer: &mut [u8]) -> usize {
        loop {
            // A host that never pauses must not starve the deadlines.
            tokio::task::yield_now().await;
            if let Some(input) = &self.input {
                while !is_ready(input.as_fd(), PollFlags::POLLIN) && input.readable().await.is_ok()
                {
                    let _ = input.try_io(wait_again);
                }
            }
            match unistd::read(io::stdin(), buffer) {
                Err(Errno::EAGAIN | Errno::EINTR) => {}
                read => return read.unwrap_or(0),
            }
        }
    }

    /// Sends one message on one line. Exits if nobody listens any more.
    pub(super) async fn send(&self, message: &Value) {
        let line = format!("{message}\n");
        let mut rest = line.as_bytes();
        while !rest.is_empty() {
            if let Some(output) = &self.output {
                while !is_ready(output.as_fd(), PollFlags::POLLOUT)
                    && output.writable().await.is_ok()
                {
                    let _ = output.try_io(wait_again);
                }
            }
            match unistd::write(io::stdout(), &rest[..rest.len().min(nix::libc::PIPE_BUF)]) {
                Ok(written) => rest = &rest[written..],
                Err(Errno::EAGAIN | Errno::EINTR) => {}
                Err(_) => os::exit_now(0),
            }
            self.has_written.set(true);
        }
    }

    /// Completes when the host has died, or has closed our input and answers no longer flow.
    pub async fn gone(&self) {
        let died = async { self.parent.as_ref()?.readable().await.ok() };
        let hung_up = async {
            let input = self.hang_up.as_ref()?;
            while !input.ready(Interest::READABLE).await.ok()?.is_read_closed() {
                let _ = input.try_io(wait_again);
            }
            self.has_written.set(true);
            while self.has_written.replace(false) {
                tokio::time::sleep(GRACE).await;
            }
            Some(())
        };
        tokio::select! {
            Some(()) = died => {}
            Some(()) = hung_up => {}
            else => std::future::pending().await,
        }
    }
}

fn watch<T>(stream: impl AsFd, register: fn(OwnedFd) -> io::Result<T>) -> io::Result<Option<T>> {
    match register(stream.as_fd().try_clone_to_owned()?) {
        Err(error) if error.raw_os_error() == Some(Errno::EPERM as i32) => Ok(None),
        watched => watched.map(Some),
    }
}

fn is_ready(descriptor: BorrowedFd, event: PollFlags) -> bool {
    poll(&mut [PollFd::new(descriptor, event)], PollTimeout::ZERO) != Ok(0)
}

/// Makes the event loop forget the last event, and wait for a new one.
fn wait_again() -> io::Result<()> {
    Err(io::ErrorKind::WouldBlock.into())
}
