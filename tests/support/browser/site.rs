//! A web server on loopback, which remembers every request.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::support::{PATIENCE, eventually};

/// A page tells the test what happened to it with `did("...")`.
const PRELUDE: &str = r#"<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><script>
    function did(what) { const r = new XMLHttpRequest(); r.open("GET", "/did/" + what, false); r.send(); }
    </script>"#;

#[derive(Default)]
struct State {
    /// The status and the headers, and the body.
    routes: HashMap<String, (String, Vec<u8>)>,
    /// As `HOST METHOD TARGET BODY`.
    requests: Vec<String>,
}

#[derive(Clone)]
pub struct Site {
    pub port: u16,
    state: Arc<Mutex<State>>,
}

impl Site {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let this = Self { port: listener.local_addr().unwrap().port(), state: Arc::default() };
        let site = this.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let site = site.clone();
                std::thread::spawn(move || site.answer(stream));
            }
        });
        this
    }

    pub fn origin(&self) -> String {
        self.named("127.0.0.1")
    }

    /// The same server under another name: the test's browser takes `*.test` for loopback.
    pub fn named(&self, host: &str) -> String {
        format!("http://{host}:{}", self.port)
    }

    /// Returns its address.
    pub fn page(&self, path: &str, html: &str) -> String {
        self.route(path, "200 OK\r\nContent-Type: text/html", format!("{PRELUDE}{html}"))
    }

    /// An empty `head` makes a request that is never answered. A `path` that goes on with a space and
    /// an `Authorization` header serves the requests that carry it.
    pub fn route(&self, path: &str, head: &str, body: impl Into<Vec<u8>>) -> String {
        self.state.lock().unwrap().routes.insert(path.into(), (head.into(), body.into()));
        format!("{}{path}", self.origin())
    }

    pub fn count(&self, part: &str) -> usize {
        self.state.lock().unwrap().requests.iter().filter(|request| request.contains(part)).count()
    }

    #[track_caller]
    pub fn await_request(&self, part: &str) {
        eventually(PATIENCE, part, || (self.count(part) > 0).then_some(()));
    }

    /// What pages have told with `did`, in order, since this was last asked.
    pub fn deeds(&self) -> Vec<String> {
        let mut state = self.state.lock().unwrap();
        let told = state.requests.extract_if(.., |request| request.contains(" /did/"));
        told.map(|request| request.split_once(" /did/").unwrap().1.trim().to_owned()).collect()
    }

    fn answer(&self, mut stream: TcpStream) -> Option<()> {
        let mut reader = BufReader::new(stream.try_clone().ok()?);
        let head: Vec<_> = reader
            .by_ref()
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let header =
            |name: &str| head.iter().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
        let mut body = vec![0; header("Content-Length: ").parse().unwrap_or(0)];
        reader.read_exact(&mut body).ok()?;
        let (request, _) = head.first()?.rsplit_once(' ')?;
        let path = request.split([' ', '?']).nth(1)?;
        let (head, body) = {
            let mut state = self.state.lock().unwrap();
            let (host, cookie) = (header("Host: "), header("Cookie: "));
            let cookie = if path.starts_with("/did/") { "" } else { cookie };
            let password = header("Authorization: ");
            state
                .requests
                .push(format!("{host} {request} {}{cookie}", String::from_utf8_lossy(&body)));
            let authorized = state.routes.get(&format!("{path} {password}"));
            authorized
                .or(state.routes.get(path))
                .cloned()
                .unwrap_or(("200 OK\r\nContent-Type: text/html".into(), b"<p>Elsewhere".into()))
        };
        if head.is_empty() {
            std::thread::sleep(Duration::from_secs(120));
            return None;
        }
        let head = format!(
            "HTTP/1.1 {head}\r\nContent-Length: {}\r\nCache-Control: no-store\r\nConnection: close\r\n\r\n",
            body.len()
        );
        stream.write_all(&[head.as_bytes(), &body].concat()).ok()
    }
}

/// The table of the benchmark, and of the tests of the caps.
pub fn table(rows: usize) -> String {
    let row = |n| {
        format!(
            r#"<tr><td>{n}</td><td>Person {n}</td><td>p{n}@example.test</td><td>Active</td><td><button onclick="did('edit-{n}')">Edit</button></td></tr>"#
        )
    };
    format!(
        "<title>People</title><h1>People</h1><table>{}</table>",
        (1..=rows).map(row).collect::<String>()
    )
}

pub const LOGIN: &str = r#"<title>Sign in</title><h1>Sign in</h1><form method="post" action="/session">
    <label>Account <input name="account"></label> <label>Password <input name="word" type="password"></label>
    <label>Code <input name="six" autocomplete="one-time-code"></label> <button>Sign in</button></form>"#;
