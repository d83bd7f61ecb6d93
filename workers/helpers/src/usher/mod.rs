//! The usher: a helper that is started before the broker enters its sandbox, for what no filter
//! could restrict well. It connects to the browser, and shows the operator's window.
//!
//! It takes no command from the broker, and reads in the profile where to connect.

mod endpoint;
mod window;

use std::os::fd::{AsFd, AsRawFd};
use std::path::Path;

use guichet_protocol::browser::usher::{
    ARGUMENT, Answer, ConnectError, MAX_PACKET_BYTES, Request, Response,
};
use guichet_sandbox::{confine, os};
use guichet_vault::Profile;
use guichet_vault::desktop::process_start_time;
use nix::sys::socket::{ControlMessage, MsgFlags, sendmsg};

pub use endpoint::connect;

/// Never returns in a process that was started as the usher.
pub fn serve_if_asked() {
    let mut arguments = std::env::args_os().skip(1);
    let (true, Some(profile)) =
        (arguments.next().is_some_and(|first| first == ARGUMENT), arguments.next())
    else {
        return;
    };
    let _ = nix::sys::prctl::set_name(c"guichet-usher");
    if os::inherit_descriptors(0).is_ok() && confine::hide_memory().is_ok() {
        while serve_one(Path::new(&profile)).is_some() {}
    }
    os::exit_now(0)
}

fn serve_one(profile: &Path) -> Option<()> {
    let socket = std::io::stdin();
    let mut packet = vec![0; MAX_PACKET_BYTES];
    let length = nix::unistd::read(&socket, &mut packet).ok()?;
    let (response, connection) = match serde_json::from_slice(&packet[..length]).ok()? {
        Request::Withdraw => return Some(()),
        Request::Connect => match Profile::read(profile)
            .map_err(|_| ConnectError::ProfileUnusable)
            .and_then(|profile| connect(&profile))
        {
            Ok((link, connection)) => (Response::Connected(link), Some(connection)),
            Err(error) => (Response::NotConnected(error), None),
        },
        Request::Ask(question) => {
            let answer = window::ask(&question.as_shown(), socket.as_fd());
            if let (Answer::Add, Some(origin)) = (answer, &question.new_origin) {
                // The broker reads the profile again to learn whether this worked.
                let _ = Profile::add_origin(profile, origin);
            }
            (Response::Answer(answer), None)
        }
        Request::StartTime(pid) => (Response::StartTime(process_start_time(pid)), None),
    };
    let handed = Vec::from_iter(connection.iter().map(AsRawFd::as_raw_fd));
    let rights = Vec::from_iter(connection.iter().map(|_| ControlMessage::ScmRights(&handed)));
    let response = serde_json::to_vec(&response).ok()?;
    sendmsg::<()>(
        socket.as_raw_fd(),
        &[std::io::IoSlice::new(&response)],
        &rights,
        MsgFlags::empty(),
        None,
    )
    .ok()
    .map(drop)
}
