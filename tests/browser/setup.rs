//! `guichet-setup`, at a real pseudo-terminal, from an empty home.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::browser::programs::{Chromium, Display, Group, is_mounted};
use crate::support::browser::site::{LOGIN, Site};
use crate::support::browser::{PASSWORD, TOTP_SEED, USERNAME, code_of, envelope};
use crate::support::terminal::converse;
use crate::support::{Lab, PATIENCE, Ran, Server, children, eventually, signal, status_field};

const PASSPHRASE: &str = "vault passphrase for tests";
const NEW_VAULT: [(&str, &str); 3] =
    [("Password", PASSPHRASE), ("Repeat", PASSPHRASE), ("Password", PASSPHRASE)];

struct Home {
    lab: Lab,
    site: Site,
    assistant: String,
}

impl Home {
    fn new() -> Self {
        let lab = Lab::new();
        lab.folder("home");
        Self { assistant: lab.sibling("guichet-setup"), site: Site::start(), lab }
    }

    fn command(&self, words: &str) -> Command {
        let mut command = self.lab.program(&self.assistant);
        command.env("HOME", self.lab.path("home")).args(words.split(' '));
        command
    }

    fn run(&self, words: &str, script: &[(&str, &str)]) -> Ran {
        converse(self.command(words), script)
    }

    /// `start`, on an empty home, with the test's site.
    fn start(&self, command: Command) -> Ran {
        let typed = format!("HTTP://127.0.0.1:{}/login?x=1", self.site.port);
        let site = [("First site", "two words"), ("First site", &typed), (&self.site.origin(), "")];
        converse(command, &[&NEW_VAULT[..], &site].concat()).exits(0)
    }

    fn profile(&self) -> String {
        self.lab.path("home/.config/guichet/profile.json")
    }

    fn vault(&self) -> String {
        self.lab.path("home/Vaults/Guichet/open")
    }

    fn serve(&self) -> Server {
        self.lab.serve(&["--browser", &self.profile()])
    }

    /// Those whose command line names anything in this lab.
    fn processes(&self) -> Vec<u32> {
        let listed = Ran::from(Command::new("pgrep").args(["-f", self.lab.root()])).stdout;
        listed.lines().map(|pid| pid.parse().unwrap()).collect()
    }

    /// One DevTools command through the keeper, past the server's own checks. Null if it hangs up.
    fn devtools(&self, commands: impl FnOnce(&mut dyn FnMut(Value) -> Value)) {
        let socket = self.lab.path("home/.config/guichet/browser.sock");
        let mut relay = self.lab.program("socat");
        relay
            .args(["-", &format!("UNIX-CONNECT:{socket}")])
            .stdin(std::process::Stdio::piped())
            .stdout(std::process::Stdio::piped());
        let mut relay = relay.spawn().unwrap();
        let (mut input, mut output) =
            (relay.stdin.take().unwrap(), BufReader::new(relay.stdout.take().unwrap()).split(0));
        commands(&mut |mut command| {
            command["id"] = 1.into();
            write!(input, "{command}\0").unwrap();
            let mut messages = output
                .by_ref()
                .map(|bytes| serde_json::from_slice::<Value>(&bytes.unwrap()).unwrap());
            messages.find(|message| message["id"] == 1).unwrap_or_default()["result"].take()
        });
        drop(input);
        relay.wait().unwrap();
    }

    /// Whether the browser can read each file, by loading it.
    fn browser_reads<const N: usize>(&self, files: [String; N]) -> [bool; N] {
        let mut reads = [false; N];
        self.devtools(|send| {
            let tab = send(json!({ "method": "Target.createTarget", "params": { "url": "about:blank" } }));
            let session = send(json!({ "method": "Target.attachToTarget", "params": { "targetId": tab["targetId"], "flatten": true } }))["sessionId"].take();
            reads = files.map(|file| {
                let loaded = send(json!({ "sessionId": session, "method": "Page.navigate", "params": { "url": format!("file://{file}") } }));
                loaded["errorText"] != "net::ERR_ACCESS_DENIED"
            });
        });
        reads
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.run("close", &[]);
        }
    }
}

fn call(server: &mut Server, tool: &str, arguments: Value) -> Value {
    envelope(&server.request("tools/call", json!({ "name": tool, "arguments": arguments })))
}

/// Opens a page, and returns its observation.
fn visit(server: &mut Server, url: &str) -> Value {
    let opened = call(server, "open_tab", json!({ "url": url }));
    let seen = call(server, "observe", json!({ "tab_id": opened["server"]["tab_id"] }));
    assert_eq!(seen["server"]["capture"], "ok", "{opened} {seen}");
    seen
}

fn act(server: &mut Server, seen: &Value, tool: &str, mark: u32, mut more: Value) -> Value {
    more["mark"] = mark.into();
    ["tab_id", "snapshot_id"].into_iter().for_each(|key| more[key] = seen["server"][key].clone());
    let done = call(server, tool, more);
    assert_eq!(code_of(&done), "ok", "{done}");
    done
}

#[test]
fn from_an_empty_home_to_a_sign_in_that_survives_the_server_and_leaves_nothing_in_clear() {
    let home = Home::new();
    let site = &home.site;
    site.page("/login", LOGIN);
    site.route(
        "/session",
        "303 See Other\r\nSet-Cookie: session=COOKIE-TEXT\r\nLocation: /account",
        "",
    );
    site.route(
        "/account",
        "200 OK\r\nContent-Type: text/html",
        r#"<title>PAGE-TEXT</title><a href="/file">PAGE-TEXT</a>"#,
    );
    site.route(
        "/file",
        "200 OK\r\nContent-Disposition: attachment; filename=PAGE-TEXT.txt",
        "PAGE-TEXT",
    );
    assert_eq!(
        Ran::from(&mut home.command("check --json")).exits(0).json()["next_step"]["command"],
        "guichet-setup start"
    );

    let screen = home
        .start(home.command("start"))
        .says("not the address of a site")
        .says("jailed, and with no debugging port")
        .stdout;
    let printed = &screen[screen.find("{\r\n").unwrap()..=screen.rfind('}').unwrap()];
    let entry = serde_json::from_str::<Value>(printed).unwrap()["mcpServers"]["guichet-web"].take();
    let start_server = || {
        let arguments = entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
        Server::start(home.lab.program(entry["command"].as_str().unwrap()).args(arguments))
            .initialized()
    };
    let secrets = [
        ("User name", USERNAME),
        ("Password", PASSWORD),
        ("again", PASSWORD),
        ("seed", TOTP_SEED),
        ("Sign-in paths", "/login"),
    ];
    let added = home
        .run("credential add", &[&[("Site", ""), ("Name", "work")][..], &secrets].concat())
        .exits(0)
        .stdout;
    let listed = home
        .run("credential list", &[])
        .says(&format!("work {} /login (username, password, totp)", site.origin()))
        .stdout;
    assert!(
        [PASSPHRASE, USERNAME, PASSWORD, TOTP_SEED].iter().all(|secret| ![
            &screen, &added, &listed
        ]
        .iter()
        .any(|text| text.contains(secret)))
    );

    let mut server = start_server();
    let login = visit(&mut server, &format!("{}/login", site.origin()));
    for (mark, key) in (1..).zip(["username", "password", "totp"]) {
        act(&mut server, &login, "fill", mark, json!({ "credential_ref": { "key": key } }));
    }
    act(&mut server, &login, "click", 4, json!({}));
    assert_eq!(
        [site.count("word=CANARY-7f3a+p"), site.count("/account session=COOKIE-TEXT")],
        [1, 1]
    );
    server.finish();

    home.run("start", &[]).exits(0).says("The browser is running.");
    let mut server = start_server();
    let account = visit(&mut server, &format!("{}/account", site.origin()));
    assert_eq!(site.count("/account session=COOKIE-TEXT"), 2);
    assert!(
        act(&mut server, &account, "click", 1, json!({}))["server"]["notices"]
            .to_string()
            .contains("was saved")
    );
    assert_eq!(
        Ran::from(&mut home.command("check --json")).json()["next_step"]["why"],
        "Everything is ready."
    );

    let keeper = home
        .processes()
        .into_iter()
        .find(|pid| status_field(*pid, "Name").is_some_and(|name| name == "guichet-keeper"));
    let line =
        std::fs::read_to_string(format!("/proc/{}/cmdline", children(keeper.unwrap())[0])).unwrap();
    assert!(!line.contains("--no-sandbox"));
    home.run("close", &[]).exits(0).says("The browser has stopped. The vault is closed.");
    assert_eq!(code_of(&call(&mut server, "list_tabs", json!({}))), "encrypted_dir_closed");
    server.finish();
    eventually(PATIENCE, "the end of gocryptfs", || home.processes().is_empty().then_some(()));
    let in_clear = "grep -rlE 'CANARY|planted|PAGE-TEXT|COOKIE-TEXT|GEZDGNBV|for tests' home; find home -name '*PAGE*' -o -type s";
    assert_eq!(home.lab.shell(&format!("{in_clear}; ls -A home")).stdout, ".config\nVaults\n");

    // The control: it is all there, behind the password.
    home.run("open", &[("Password", "not the passphrase")]).exits(1).says("refused wrong_password");
    home.run("open", &[("Password", PASSPHRASE)]).exits(0);
    home.lab.shell("grep -rl PAGE-TEXT home").exits(0);
    home.run("close", &[]).exits(0);
}

#[test]
fn the_jailed_browser_has_no_port_and_reads_only_its_own_folders() {
    let home = Home::new();
    let display = Display::start(&home.lab);
    let mut start = home.command("start");
    start.env("DISPLAY", &display.name);
    home.start(start);
    let inside = |path: &str| format!("{}/guichet/{path}/x.txt", home.vault());
    let files = || {
        [inside("downloads"), inside("credentials"), inside("journal"), home.lab.path("home/x.txt")]
    };
    files().iter().for_each(|file| drop(home.lab.shell(&format!("echo x > {file}")).exits(0)));
    assert_eq!(home.browser_reads(files()), [true, false, false, false]);
    let listeners = Ran::from(Command::new("ss").arg("-Hltpn")).exits(0).stdout;
    assert!(home.processes().iter().all(|pid| !listeners.contains(&format!("pid={pid},"))));
    let is_sandboxed = |pid: &u32| {
        status_field(*pid, "Seccomp_filters").is_some_and(|count| count != "0")
            && status_field(*pid, "NSpid").unwrap().contains('\t')
    };
    assert!(home.processes().iter().any(is_sandboxed), "its own sandbox is on");
    let mut server = home.serve();
    visit(&mut server, &home.site.origin());
    server.finish();

    home.run("close", &[]).exits(0);
    home.run("start --no-jail", &[("Password", PASSPHRASE)]).exits(0).says("NOT JAILED");
    assert_eq!(home.browser_reads(files()), [true; 4]);
    home.run("close", &[]).exits(0);
    home.lab
        .run(&["policy", "explain", "chromium"])
        .says("/dev/urandom")
        .says("does not contain a compromised browser");
}

#[test]
fn the_keeper_serves_one_server_at_a_time_and_closes_what_each_leaves() {
    let home = Home::new();
    home.start(home.command("start --headless"));
    let elsewhere = Site::start();
    let away = elsewhere.origin();
    let restless = home.site.page("/restless", &format!(
        r#"<script type="speculationrules">{{ "prefetch": [{{ "urls": ["{away}/fetched"] }}], "prerender": [{{ "urls": ["/rendered"] }}] }}</script>
        <button onclick="onbeforeunload = () => true; did('clinging')">Cling</button>"#
    ));
    let trying = home.site.page(
        "/trying",
        &format!("<script>onload = () => setInterval(() => location = '{away}/away', 20)</script>"),
    );
    let mut first = home.serve();
    let seen = visit(&mut first, &restless);
    act(&mut first, &seen, "click", 1, json!({}));
    call(&mut first, "open_tab", json!({ "url": trying }));

    let mut second = home.serve();
    let refused = call(&mut second, "open_tab", json!({}));
    assert!(
        refused["server"]["error"]["message"].as_str().unwrap().contains("Another server"),
        "{refused}"
    );
    signal(first.pid(), Signal::SIGKILL);
    let tabs = eventually(PATIENCE, "its turn", || {
        call(&mut second, "list_tabs", json!({}))["server"]["tabs"].as_array().cloned()
    });
    assert_eq!(tabs, [] as [Value; 0]);
    visit(&mut second, &home.site.origin());
    assert_eq!(elsewhere.count("") + home.site.count("/rendered"), 0);
    home.run("close", &[]).exits(0);
}

#[test]
fn the_keeper_sends_no_write_that_a_killed_server_held() {
    let home = Home::new();
    home.start(home.command("start --headless"));
    let page = home.site.page("/page", r#"<script>onpagehide = () => navigator.sendBeacon('/write')</script>
        <button onclick="navigator.sendBeacon('/write'); new Worker(URL.createObjectURL(new Blob([`fetch('${origin}/write', { method: 'PUT' })`])))">Go</button>"#);
    let mut first = home.serve();
    let seen = visit(&mut first, &page)["server"].take();
    first.ask("tools/call", json!({ "name": "click", "arguments": { "tab_id": seen["tab_id"], "snapshot_id": seen["snapshot_id"], "mark": 1 } }));
    let waiting = format!("ls {}/guichet/run/*.request", home.vault());
    eventually(PATIENCE, "a question", || (home.lab.shell(&waiting).code == 0).then_some(()));
    signal(first.pid(), Signal::SIGKILL);

    let mut second = home.serve();
    eventually(PATIENCE, "its turn", || {
        (call(&mut second, "list_tabs", json!({}))["ok"] == true).then_some(())
    });
    visit(&mut second, &home.site.origin());
    assert_eq!(home.site.count("/write"), 0);
    home.run("close", &[]).exits(0);
}

#[test]
fn a_read_only_site_refuses_a_search_until_it_is_made_an_exception_from_the_journal() {
    let home = Home::new();
    home.start(home.command("start --headless"));
    let profile = || crate::support::read_json(home.profile().as_ref());
    let (origin, typed) = (home.site.origin(), format!("127.0.0.1:{}", home.site.port));
    assert_eq!(
        [&profile()["ask_before_writes"], &profile()["read_frames"]],
        [&json!([origin]), &json!(true)]
    );
    home.run(&format!("site add {typed} --read-only"), &[("no change", "")]).exits(0);
    assert_eq!(
        [&profile()["ask_before_writes"], &profile()["read_only_origins"]],
        [&json!([]), &json!([origin])]
    );
    home.run(
        "credential add",
        &[
            ("Site", ""),
            (&typed.replace(':', "-"), ""),
            ("User", "me"),
            ("Password", ""),
            ("seed", ""),
        ],
    )
    .exits(0);

    let page = home.site.page("/page", r#"<button onclick="fetch('/search/' + crypto.randomUUID() + '/more', { method: 'POST' }).catch(() => fetch('/' + crypto.randomUUID(), { method: 'PUT' }))">Go</button>"#);
    let mut server = home.serve();
    let seen = visit(&mut server, &page);
    let click = json!({ "tab_id": seen["server"]["tab_id"], "snapshot_id": seen["server"]["snapshot_id"], "mark": 1 });
    assert_eq!(code_of(&call(&mut server, "click", click.clone())), "read_only_origin");
    home.run("exception add", &[("Its number", "1"), ("never change", "")]).exits(1);
    home.run("exception add", &[("Its number", "1"), ("never change", "yes")]).exits(0);
    home.run("exception list", &[]).says(&format!("POST {origin}/search/*/more"));
    assert_eq!(code_of(&call(&mut server, "click", click.clone())), "ok");
    home.run("exception remove", &[("Its number", "1")]).exits(0);
    assert_eq!(code_of(&call(&mut server, "click", click)), "read_only_origin");
    assert_eq!(home.site.count("POST /search/"), 1);
    home.run("close", &[]).exits(0);
}

#[test]
fn a_private_authority_is_trusted_only_while_it_is_listed() {
    let home = Home::new();
    home.start(home.command("start --headless"));
    let new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    home.lab.shell(&format!(
        "{new} -subj /CN=Authority -keyout authority.key -out authority.pem &&
         {new} -subj /CN=site -CA authority.pem -CAkey authority.key -keyout site.key -out site.pem \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    )).exits(0);
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let listen =
        format!("OPENSSL-LISTEN:{port},bind=127.0.0.1,fork,verify=0,cert=site.pem,key=site.key");
    let _tls = Group::spawn(
        home.lab.program("socat").args([listen, format!("TCP:127.0.0.1:{}", home.site.port)]),
    );
    let url = format!("https://127.0.0.1:{port}");
    home.run(&format!("site add {url}"), &[(&url, "")]).exits(0);
    let load_after_a_restart = || {
        home.run("close", &[]).exits(0);
        home.run("start --headless", &[("Password", PASSPHRASE)]).exits(0);
        call(&mut home.serve(), "open_tab", json!({ "url": url }))["server"]["reason"].take()
    };

    home.run("certificate add authority.key", &[]).exits(1).says("bad_certificate");
    home.run("certificate add authority.pem", &[("Trust it", "yes")]).exits(0);
    assert_eq!(load_after_a_restart(), Value::Null);
    assert_eq!(home.site.count("GET / "), 1);
    home.run("certificate list", &[]).says("authority");
    home.run("certificate remove authority", &[]).exits(0);
    assert_eq!(load_after_a_restart(), "net::ERR_CERT_AUTHORITY_INVALID");
    home.run("close", &[]).exits(0);
}

#[test]
fn the_keeper_passes_on_no_message_beyond_its_limit_and_goes_on_serving() {
    let home = Home::new();
    home.start(home.command("start --headless"));
    let answer_of = |mebibytes: u32| {
        let mut answer = Value::Null;
        home.devtools(|send| {
            let tab = send(
                json!({ "method": "Target.createTarget", "params": { "url": "about:blank" } }),
            );
            let attach = json!({ "targetId": tab["targetId"], "flatten": true });
            let session =
                send(json!({ "method": "Target.attachToTarget", "params": attach }))["sessionId"]
                    .take();
            let params = json!({ "expression": format!("'x'.repeat({mebibytes} << 20)") });
            answer = send(
                json!({ "sessionId": session, "method": "Runtime.evaluate", "params": params }),
            );
        });
        answer["result"]["value"].as_str().map(|text| text.len() >> 20)
    };
    assert_eq!([answer_of(65), answer_of(8)], [None, Some(8)]);
    home.run("close", &[]).exits(0);
}

#[test]
fn sites_and_credentials_are_edited_without_json_and_nothing_is_overwritten() {
    let home = Home::new();
    home.run("site list", &[]).exits(1).says("refused profile_absent");
    home.run("create", &NEW_VAULT).exits(0);
    home.run("create", &[]).exits(1).says("refused profile_exists");
    home.run("site add Example.com/login", &[("read https://example.com and", "")]).exits(0);
    home.run("site add --counted", &[("Site", "sso.example.com"), ("without reading", "y")])
        .exits(0);
    let on_a_counted_site = "credential add sso --site sso.example.com";
    home.run(on_a_counted_site, &[("Sign-in paths", "")]).exits(1).says("refused site_counted");
    let parts = [("Sign-in paths", "/login"), ("User", "me"), ("Password", ""), ("seed", "")];
    home.run(on_a_counted_site, &parts).exits(0);
    home.run("credential remove sso", &[("for good", "yes")]).exits(0);
    home.run("site add wrong.example", &[("wrong.example", "no")]).exits(1);
    assert!(
        !home
            .run("site add me:CANARY@example.com", &[])
            .exits(1)
            .says("bad_origin")
            .stdout
            .contains("CANARY")
    );
    assert_eq!(
        home.run("site list", &[]).stdout,
        "https://example.com  (asks before each change)\r\nhttps://sso.example.com  (counted: loaded, and never read)\r\n"
    );
    home.run("site remove EXAMPLE.com", &[]).exits(0);
    home.run("site remove example.com", &[]).exits(1).says("site_unknown");

    let add = "credential add work --site app.example.com";
    home.run(
        add,
        &[
            ("read https://app.example.com", ""),
            ("User", "me"),
            ("Password", "one"),
            ("again", "two"),
        ],
    )
    .exits(1)
    .says("passwords_differ");
    home.run(add, &[("User", "me"), ("Password", ""), ("seed", "123456")])
        .exits(1)
        .says("bad_totp");
    home.run(add, &[("User", "me"), ("Password", ""), ("seed", "")]).exits(0);
    home.run(add, &[]).exits(1).says("credential_exists");
    home.run("credential add x --password secret", &[]).exits(2);
    home.run("credential remove work", &[("Erase", "")]).exits(1);
    home.run("credential remove work", &[("Erase", "yes")]).exits(0);
    home.run("credential list", &[]).says("No credential yet");
    home.run("close", &[]).exits(0);
    home.run("credential list", &[]).exits(1).says("volume_not_mounted");

    // A vault that is gone is replaced, and the sites are kept. A temporary one is erased.
    home.lab.shell("rm -r home/Vaults").exits(0);
    let memory = tempfile::tempdir_in("/dev/shm").unwrap();
    home.lab.own(memory.path(), 0o700);
    let mut temporary = home.command("create --temporary");
    temporary.env("XDG_RUNTIME_DIR", memory.path());
    converse(temporary, &NEW_VAULT).exits(0);
    home.run("site list", &[]).says("app.example.com");
    home.run("close", &[]).exits(0).says("erased");
    assert_eq!(memory.path().read_dir().unwrap().count(), 0);
}

#[test]
fn each_obstacle_has_its_own_cause_and_remedy() {
    let home = Home::new();
    let with_programs = |words, folder: &str, programs: &[&str]| {
        let folder = home.lab.folder(folder);
        programs.iter().for_each(|name| {
            symlink(format!("/usr/bin/{name}"), format!("{folder}/{name}")).unwrap()
        });
        let mut command = home.command(words);
        command.env("PATH", folder);
        command
    };
    Ran::from(&mut home.command("start")).exits(1).says("refused no_terminal");
    converse(with_programs("start", "a", &["gocryptfs", "fusermount3"]), &[])
        .exits(1)
        .says("browser_missing")
        .says("package `chromium`");
    converse(with_programs("start", "b", &["chromium", "fusermount3"]), &[])
        .exits(1)
        .says("mechanism_missing")
        .says("package `gocryptfs`");
    converse(with_programs("start", "c", &["chromium", "gocryptfs"]), &[])
        .exits(1)
        .says("fuse_missing")
        .says("package `fuse3`");
    home.run("create --temporary", &[]).exits(1).says("no_runtime_dir");
    let [full, empty] = ["a", "spare/empty"].map(|name| home.lab.path(name));
    home.run(&format!("create --crypt-dir {full} --mount-dir {empty}"), &[])
        .exits(1)
        .says("crypt_dir_not_empty");
    home.lab.shell("mkdir -p spare/full && touch spare/full/x").exits(0);
    home.run(
        &format!("create --crypt-dir {empty} --mount-dir {}", home.lab.path("spare/full")),
        &[],
    )
    .exits(1)
    .says("mount_point_not_empty");

    home.run("create", &NEW_VAULT).exits(0);
    home.run("browser", &[]).exits(1).says("no_display").says("--headless");
    let snap = with_programs("browser --headless", "snap", &[]);
    let wrapper = home.lab.put("snap/chromium", "#!/bin/sh\nexec /snap/bin/chromium \"$@\"\n");
    std::fs::set_permissions(&wrapper, PermissionsExt::from_mode(0o755)).unwrap();
    converse(snap, &[]).exits(1).says("jail_impossible").says("--no-jail");
    let mut hidden =
        home.command(&format!("browser --headless --no-jail --profile {}", home.profile()));
    hidden.env("PATH", home.lab.path("snap")).env("HOME", home.lab.path("a"));
    converse(hidden, &[])
        .exits(1)
        .says("profile_forbidden_by_snap")
        .says("not hidden")
        .says("Install");
    let mut restricted = home.lab.program(home.lab.kernel_tool());
    restricted.env("HOME", home.lab.path("home")).args([
        "no-user-namespaces",
        &home.assistant,
        "browser",
        "--headless",
    ]);
    converse(restricted, &[]).exits(1).says("jail_impossible").says("set-uid helper");

    // A browser that was started by hand locks the profile, and the vault stays while it lives.
    let folder = format!("{}/guichet/browser-profile/chromium", home.vault());
    let by_hand = Chromium::spawn(&home.lab, &folder, &[]);
    eventually(PATIENCE, "its lock", || {
        (home.lab.shell(&format!("test -L {folder}/SingletonLock")).code == 0).then_some(())
    });
    home.run("browser --headless", &[]).exits(1).says("profile_locked").says("guichet-setup close");
    by_hand.signal(Signal::SIGSTOP);
    home.run("close", &[]).exits(1).says("browser_still_running");
    assert!(is_mounted(&home.vault()));
    drop(by_hand);
    home.lab.shell(&format!("ln -sfn another-machine-1 {folder}/SingletonLock")).exits(0);
    home.run("browser --headless", &[]).exits(1).says("profile_locked").says("another machine");
    home.run("close", &[]).exits(0);
}

mod as_root {
    use std::os::unix::process::CommandExt;

    use super::*;

    #[test]
    #[ignore = "needs root"]
    fn a_second_user_cannot_attach_even_if_the_socket_is_opened_up() {
        let home = Home::new();
        home.start(home.command("start --headless"));
        let socket = home.lab.path("home/.config/guichet/browser.sock");
        let attach = |user| {
            let script = format!(
                r#"printf '{{"id":1,"method":"Browser.getVersion"}}\0' | socat -t 3 - UNIX-CONNECT:{socket},shut-none"#
            );
            Ran::from(Command::new("sh").args(["-c", &script]).uid(user).gid(user))
        };
        attach(crate::support::lab::NOBODY).says("Chrome/");
        attach(65_533).says("Permission denied");
        home.lab
            .shell(&format!(
                "chmod 711 . home home/.config home/.config/guichet; chmod 777 {socket}"
            ))
            .exits(0);
        let refused = attach(65_533);
        assert!(
            refused.stdout.is_empty() && !refused.stderr.contains("Permission denied"),
            "{refused:?}"
        );
        home.lab.shell("chmod 700 home/.config/guichet").exits(0);
        home.run("close", &[]).exits(0);
    }
}

#[test]
fn the_vault_outlives_the_terminal_that_opened_it() {
    let home = Home::new();
    let mut leader = home.lab.program("setsid");
    leader.env("HOME", home.lab.path("home")).args(["--ctty", "--wait", &home.assistant, "start"]);
    home.start(leader);
    visit(&mut home.serve(), &home.site.page("/", "<p>Open"));
    home.run("close", &[]).exits(0);
}
