//! The checks that come before a connection to the browser, and the connection.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, TcpStream};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::time::Duration;

use guichet_protocol::browser::driver::Link;
use guichet_protocol::browser::usher::ConnectError;
use guichet_sandbox::paths;
use guichet_vault::Profile;
use nix::sys::socket::sockopt::PeerCredentials;
use nix::sys::socket::{self as unix, AddressFamily, SockFlag, SockType, UnixAddr, getsockopt};
use procfs_core::net::{TcpNetEntries, TcpState};
use procfs_core::{ExplicitSystemInfo, FromReadSI};

const DEFAULT_PORT: u16 = 9222;
const CONNECT_WAIT: Duration = Duration::from_secs(3);
/// Only the byte order matters to a table of sockets.
const MACHINE: ExplicitSystemInfo = ExplicitSystemInfo {
    boot_time_secs: 0,
    ticks_per_second: 0,
    page_size: 0,
    is_little_endian: cfg!(target_endian = "little"),
};

type Result<T> = std::result::Result<T, ConnectError>;

/// The connection does not block.
pub fn connect(profile: &Profile) -> Result<(Link, OwnedFd)> {
    let port = profile.browser.debug_port.unwrap_or(DEFAULT_PORT);
    let listeners = profile.browser.socket.is_none().then(|| listeners(port)).transpose()?;
    if is_everyday_profile(&profile.browser.profile_dir) {
        return Err(ConnectError::EverydayProfile);
    }
    let connected = match (&profile.browser.socket, listeners) {
        (Some(path), _) => to_keeper(path).map(|stream| (Link::Socket, stream)),
        (None, listeners) => {
            let is_v6_only = listeners.is_some_and(|all| all.iter().all(IpAddr::is_ipv6));
            to_port(is_v6_only, port).map(|stream| (Link::Port(port), stream.into()))
        }
    };
    connected.map_err(|_| ConnectError::Unreachable)
}

fn to_keeper(path: &Path) -> std::io::Result<OwnedFd> {
    // A blocking one would wait for ever behind the full queue of a stopped keeper.
    let flags = SockFlag::SOCK_NONBLOCK | SockFlag::SOCK_CLOEXEC;
    let stream = unix::socket(AddressFamily::Unix, SockType::Stream, flags, None)?;
    unix::connect(stream.as_raw_fd(), &UnixAddr::new(path)?)?;
    // Whoever listens there will be sent credentials.
    if getsockopt(&stream, PeerCredentials)?.uid() != nix::unistd::geteuid().as_raw() {
        return Err(ErrorKind::PermissionDenied.into());
    }
    Ok(stream)
}

/// No proxy setting is ever read.
fn to_port(is_v6_only: bool, port: u16) -> std::io::Result<TcpStream> {
    let address = if is_v6_only {
        IpAddr::from(std::net::Ipv6Addr::LOCALHOST)
    } else {
        Ipv4Addr::LOCALHOST.into()
    };
    let stream = TcpStream::connect_timeout(&(address, port).into(), CONNECT_WAIT)?;
    stream.set_nodelay(true)?;
    stream.set_nonblocking(true).map(|()| stream)
}

fn listeners(port: u16) -> Result<Vec<IpAddr>> {
    let has_ipv6 = Path::new("/proc/net/if_inet6").exists();
    let [v4, v6] =
        ["/proc/net/tcp", "/proc/net/tcp6"].map(|table| std::fs::read_to_string(table).ok());
    judge(v4.as_deref(), v6.as_deref(), has_ipv6, port)
}

fn judge(v4: Option<&str>, v6: Option<&str>, has_ipv6: bool, port: u16) -> Result<Vec<IpAddr>> {
    let mut found = Vec::new();
    for table in [v4].into_iter().chain((has_ipv6 || v6.is_some()).then_some(v6)) {
        let table = table.filter(|table| table.trim_start().starts_with("sl"));
        let table = table.ok_or(ConnectError::Undetermined)?.as_bytes();
        let sockets =
            TcpNetEntries::from_read(table, &MACHINE).map_err(|_| ConnectError::Undetermined)?.0;
        let listening = sockets.iter().filter(|socket| {
            socket.state == TcpState::Listen && socket.local_address.port() == port
        });
        found.extend(listening.map(|socket| socket.local_address.ip().to_canonical()));
    }
    match found.iter().all(IpAddr::is_loopback) {
        true if found.is_empty() => Err(ConnectError::Unreachable),
        true => Ok(found),
        false => Err(ConnectError::NotLoopback),
    }
}

/// Its cookies are the operator's own, and Chrome ignores the debugging port there.
fn is_everyday_profile(folder: &Path) -> bool {
    let configured = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
    let folder = paths::resolved(folder);
    configured.into_iter().chain(std::env::home_dir().map(|home| home.join(".config"))).any(
        |base| {
            let everyday = ["google-chrome", "chromium", "BraveSoftware/Brave-Browser"];
            everyday.iter().any(|name| folder.starts_with(paths::resolved(&base.join(name))))
        },
    )
}

#[test]
fn every_listener_must_be_on_loopback_and_every_line_must_parse() {
    let table = |address: &str| {
        format!("  sl  local_address\n 0: {address}:2406 00000000:0000 0A 0:0 0:0 0 0 0 7\n")
    };
    let code = |v4: &str, v6: Option<&str>, has_ipv6| judge(Some(v4), v6, has_ipv6, 9222).err();
    let (loopback, mapped) = (table("0100007F"), table("0000000000000000FFFF00000100007F"));
    assert_eq!([code(&loopback, Some(&mapped), true), code(&loopback, None, false)], [None; 2]);
    assert_eq!(
        code(&loopback, Some(&table(&"0".repeat(32))), true),
        Some(ConnectError::NotLoopback)
    );
    assert_eq!(code(&loopback.replace("0A", "01"), None, false), Some(ConnectError::Unreachable));
    for undetermined in
        [code(&loopback, None, true), code(&table("7F"), None, false), code("", None, false)]
    {
        assert_eq!(undetermined, Some(ConnectError::Undetermined));
    }
}
