//! The broker's side of the usher, the helper that connects to the browser and shows the
//! operator's window.

use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use guichet_core::supervisor;
use guichet_protocol::browser::driver::Link;
use guichet_protocol::browser::usher::{
    ARGUMENT, Answer, MAX_PACKET_BYTES, Question, Request, Response,
};
use guichet_sandbox::os;
use guichet_vault::desktop::window_program;
use guichet_vault::{Code, Result};
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socketpair};
use tokio::net::unix::pipe::Receiver;
use tokio::sync::Mutex;

pub struct Usher {
    /// A `Receiver` only so that the event loop watches it.
    socket: Mutex<Receiver>,
    has_window: bool,
}

impl Usher {
    /// It ends when its socket does.
    pub fn start(profile: &Path) -> std::io::Result<Self> {
        let (ours, theirs) =
            socketpair(AddressFamily::Unix, SockType::SeqPacket, None, SockFlag::SOCK_CLOEXEC)?;
        fcntl(&ours, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        supervisor::start_helper(&[ARGUMENT.as_ref(), profile.as_ref()], theirs)?;
        Ok(Self {
            socket: Mutex::new(Receiver::from_owned_fd_unchecked(ours)?),
            has_window: window_program().is_some(),
        })
    }

    pub fn has_window(&self) -> bool {
        self.has_window
    }

    pub async fn connect(&self) -> Result<(Link, OwnedFd)> {
        match self.exchange(&Request::Connect, std::future::pending()).await {
            Some((Response::Connected(link), Some(connection))) => Ok((link, connection)),
            Some((Response::NotConnected(error), _)) => Err(error.into()),
            _ => Err(Code::BrowserUnreachable
                .saying("The server's helper has ended. The operator restarts the server.")),
        }
    }

    /// The window stays until it is answered, or `withdrawn` completes.
    pub async fn ask(&self, question: &Question, withdrawn: impl Future<Output = ()>) -> Answer {
        match self.exchange(&Request::Ask(question.clone()), withdrawn).await {
            Some((Response::Answer(answer), _)) => answer,
            _ => Answer::Unavailable,
        }
    }

    pub async fn start_time(&self, pid: u32) -> Option<u64> {
        match self.exchange(&Request::StartTime(pid), std::future::pending()).await? {
            (Response::StartTime(time), _) => time,
            _ => None,
        }
    }

    /// Must run to its end, or the next request would get this one's reply.
    async fn exchange(
        &self,
        request: &Request,
        withdrawn: impl Future<Output = ()>,
    ) -> Option<(Response, Option<OwnedFd>)> {
        let socket = self.socket.lock().await;
        let send =
            |request| nix::unistd::write(socket.as_fd(), &serde_json::to_vec(request).ok()?).ok();
        let receive = || async {
            let mut packet = vec![0; MAX_PACKET_BYTES];
            let (length, descriptor) = loop {
                socket.readable().await.ok()?;
                match socket
                    .try_io(|| Ok(os::receive_with_descriptor(socket.as_fd(), &mut packet)?))
                {
                    Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => {}
                    received => break received.ok()?,
                }
            };
            Some((serde_json::from_slice(&packet[..length]).ok()?, descriptor))
        };
        send(request)?;
        tokio::select! {
            reply = receive() => reply,
            () = withdrawn => {
                send(&Request::Withdraw)?;
                receive().await
            }
        }
    }
}
