//! The handed connection, as whole DevTools messages.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

use guichet_protocol::browser::driver::{DriverError, Link};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use serde_json::Value;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Message, WebSocket};

use guichet_text::decode;

const MAX_MESSAGE_BYTES: usize = 64 << 20;
const MAX_VERSION_BYTES: usize = 65_536;
const MAX_HEADERS: usize = 64;
const VERSION_WAIT: Duration = Duration::from_secs(3);
const OPENING_WAIT: Duration = Duration::from_secs(10);

pub enum Wire {
    Web(Box<WebSocket<Stream>>),
    Delimited { stream: Stream, unread: Vec<u8>, searched: usize },
}

impl Wire {
    /// `connection` is borrowed for good: closing it would take one more syscall.
    pub fn open(link: Link, connection: &'static File) -> Result<Self, DriverError> {
        let mut stream = Stream { connection, waits_until: None };
        let Link::Port(port) = link else {
            return Ok(Self::Delimited { stream, unread: Vec::new(), searched: 0 });
        };
        stream.waits_until = Some(Instant::now() + VERSION_WAIT);
        let address = announced_address(&mut stream, port).ok_or(DriverError::Lost)?;
        let is_ours = |host| address.starts_with(&format!("ws://{host}:{port}/"));
        if !["127.0.0.1", "[::1]"].into_iter().any(is_ours) {
            return Err(DriverError::NotLoopback);
        }
        stream.waits_until = Some(Instant::now() + OPENING_WAIT);
        let limit = Some(MAX_MESSAGE_BYTES);
        let limits = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
        let (mut socket, _) =
            tungstenite::client::client_with_config(address, stream, Some(limits))
                .map_err(|_| DriverError::Lost)?;
        socket.get_mut().waits_until = None;
        Ok(Self::Web(Box::new(socket)))
    }

    pub fn descriptor(&self) -> BorrowedFd<'static> {
        match self {
            Self::Web(socket) => socket.get_ref().connection.as_fd(),
            Self::Delimited { stream, .. } => stream.connection.as_fd(),
        }
    }

    pub fn send(&mut self, message: &Value) -> Result<(), DriverError> {
        let is_sent = match self {
            Self::Web(socket) => socket.send(Message::text(message.to_string())).is_ok(),
            Self::Delimited { stream, .. } => {
                stream.write_all(format!("{message}\0").as_bytes()).is_ok()
            }
        };
        if is_sent { Ok(()) } else { Err(DriverError::Lost) }
    }

    /// The next message, if the whole of it has arrived.
    pub fn receive(&mut self) -> Result<Option<String>, DriverError> {
        let bytes = match self {
            Self::Web(socket) => {
                socket.read().map(|message| message.into_data().into()).map_err(|error| match error
                {
                    tungstenite::Error::Io(error) => error,
                    _ => ErrorKind::InvalidData.into(),
                })
            }
            Self::Delimited { stream, unread, searched } => up_to_zero(stream, unread, searched),
        };
        match bytes {
            Ok(bytes) => Ok(Some(well_formed(bytes))),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
            Err(_) => Err(DriverError::Lost),
        }
    }
}

fn up_to_zero(
    stream: &mut Stream,
    unread: &mut Vec<u8>,
    searched: &mut usize,
) -> io::Result<Vec<u8>> {
    loop {
        if let Some(at) = memchr::memchr(0, &unread[*searched..]) {
            let rest = unread.split_off(std::mem::take(searched) + at + 1);
            unread.pop();
            return Ok(std::mem::replace(unread, rest));
        }
        *searched = unread.len();
        let mut chunk = [0; 65_536];
        match stream.read(&mut chunk)? {
            read @ 1.. if unread.len() < MAX_MESSAGE_BYTES => unread.extend(&chunk[..read]),
            _ => return Err(ErrorKind::InvalidData.into()),
        }
    }
}

/// Asks on the connection that then becomes the WebSocket, since there is no other.
fn announced_address(stream: &mut Stream, port: u16) -> Option<String> {
    let request = format!("GET /json/version HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\r\n");
    stream.write_all(request.as_bytes()).ok()?;
    let (mut answer, mut chunk) = (Vec::new(), [0; 4096]);
    while answer.len() <= MAX_VERSION_BYTES {
        let read = stream.read(&mut chunk).ok().filter(|read| *read > 0)?;
        answer.extend(&chunk[..read]);
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut head = httparse::Response::new(&mut headers);
        let httparse::Status::Complete(body_start) = head.parse(&answer).ok()? else { continue };
        let length =
            head.headers.iter().find(|it| it.name.eq_ignore_ascii_case("content-length"))?;
        let body = &answer[body_start..];
        // The browser ends the body with a line break, which must not be left unread.
        if body.len() >= decode::text(length.value).text.parse::<usize>().ok()? {
            let version: Value = serde_json::from_slice(body).ok()?;
            return version["webSocketDebuggerUrl"].as_str().map(Into::into);
        }
    }
    None
}

/// A page's strings may hold half of a surrogate pair, which no Rust string can.
fn well_formed(mut json: Vec<u8>) -> String {
    let unit = |json: &[u8], at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while let Some(found) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        at += match (unit(&json, at), unit(&json, at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 12,
            (Some(0xD800..=0xDFFF), _) => {
                json[at..at + 6].copy_from_slice(b"\\ufffd");
                6
            }
            _ => 2,
        };
    }
    decode::text(&json).text.into_owned()
}

/// A non-blocking connection. Writes wait for room; reads wait only while it is being opened.
pub struct Stream {
    connection: &'static File,
    waits_until: Option<Instant>,
}

impl Stream {
    fn wait(&self, event: PollFlags, until: Instant) -> io::Result<()> {
        match poll(&mut [PollFd::new(self.connection.as_fd(), event)], time_left(Some(until))) {
            Ok(0) => Err(ErrorKind::TimedOut.into()),
            _ => Ok(()),
        }
    }
}

pub fn time_left(until: Option<Instant>) -> PollTimeout {
    until.map_or(PollTimeout::NONE, |until| {
        // Rounded up, or the last millisecond would be spent spinning.
        let left = until.saturating_duration_since(Instant::now()) + Duration::from_micros(999);
        left.try_into().unwrap_or(PollTimeout::MAX)
    })
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(until) = self.waits_until {
            self.wait(PollFlags::POLLIN, until)?;
        }
        self.connection.read(buffer)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.wait(PollFlags::POLLOUT, Instant::now() + OPENING_WAIT)?;
        self.connection.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn lone_surrogates_are_replaced_and_nothing_else() {
    let json = br#""\ud83d \ude00 \ud83d\ude00 \\ud83d""#;
    let text: String = serde_json::from_str(&well_formed(json.to_vec())).unwrap();
    assert_eq!(text, "\u{FFFD} \u{FFFD} 😀 \\ud83d");
}
