//! `guichet` and `guichet-worker`, when one is missing, of another build, or upgraded.

use guichet_policy::GREETING;
use serde_json::{Value, json};

use crate::support::documents::{file, request};
use crate::support::lab::WORKER;
use crate::support::server::payload;
use crate::support::{Lab, Server, VERIFY, fixture, repository};

fn become_another_build(lab: &Lab) {
    let mut bytes = std::fs::read(lab.path(WORKER)).unwrap();
    let places = Vec::from_iter(memchr::memmem::find_iter(&bytes, &GREETING));
    assert!(!places.is_empty());
    places.into_iter().for_each(|at| bytes[at] ^= 1);
    lab.replace_program(WORKER, &bytes);
}

fn review(lab: &Lab, server: &mut Server, text: &str) -> Value {
    lab.put("notes", text);
    payload(&server.call("review_evidence", request(json!([file("notes", "text")]))))
}

#[test]
fn a_missing_worker_is_named() {
    let lab = Lab::new();
    let export = lab.put("export", fixture("valid/v5-basic.json"));
    lab.run(&["verify", &export]).exits(0);
    lab.shell("rm guichet-worker").exits(0);
    let words = "`guichet-worker` must lie beside `guichet`";
    assert!(lab.refusal(&["--local-only", "--current", &export]).contains(words));
    lab.run(&["verify", &export]).exits(2).says(words);
    lab.run(&["doctor"]).exits(1).says(words);
}

#[test]
fn a_worker_of_another_build_is_named_and_gives_no_verdict() {
    let lab = Lab::new();
    let export = lab.put("export", fixture("valid/v5-basic.json"));
    become_another_build(&lab);
    let words = "come from the same build";
    assert!(lab.refusal(&["--evidence"]).contains(words));
    lab.run(&["verify", &export]).exits(2).says(words);
    lab.run(&["doctor"]).exits(1).says(words);
    let call =
        json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": VERIFY } });
    lab.put("call", format!("{call}\n"));
    let served = lab
        .shell(&format!("(cat call; sleep 1) | ./guichet serve --local-only --current {export}"));
    assert!(!served.says(words).stdout.contains("valid"));
}

#[test]
fn an_upgrade_of_guichet_does_a_running_server_no_harm() {
    let lab = Lab::new();
    let mut server = lab.serve(&["--root", &format!("lab={}", lab.root())]);
    assert_eq!(review(&lab, &mut server, "before")["ok"], true);
    become_another_build(&lab);
    lab.replace_program("guichet", b"#!/bin/false");
    assert_eq!(review(&lab, &mut server, "after")["ok"], true);
    server.finish();
}

#[test]
fn the_worker_has_no_commands_and_guichet_holds_no_manual() {
    let lab = Lab::new();
    lab.shell("./guichet-worker --help").exits(70).says("is started by guichet");
    let readme = std::fs::read(repository("README.md")).unwrap();
    let sentence = readme.split(|byte| *byte == b'\n').max_by_key(|line| line.len()).unwrap();
    let holds = |path| memchr::memmem::find(&std::fs::read(path).unwrap(), sentence).is_some();
    assert!(holds(lab.path(WORKER)) && !holds(lab.binary.clone()));
}

mod as_root {
    use super::*;

    #[test]
    #[ignore = "needs root"]
    fn after_an_upgrade_of_the_c_library_a_running_server_says_to_restart() {
        let lab = Lab::new();
        // In a mount namespace of its own, where another file can take the library's name.
        let script = format!(
            "exec setpriv --reuid 65534 --regid 65534 --clear-groups {} serve --root lab={}",
            lab.binary,
            lab.root()
        );
        let mut unshare = std::process::Command::new("unshare");
        let mut server =
            Server::start(unshare.args(["--mount", "sh", "-c", &script])).initialized();
        assert_eq!(review(&lab, &mut server, "before")["ok"], true);

        let upgrade = format!(
            "old=$(grep -om1 '/.*/libc.so.6' /proc/{0}/maps) && cp $old {1} && nsenter -m -t {0} mount --bind {1} $old",
            server.pid(),
            lab.path("libc"),
        );
        assert!(
            std::process::Command::new("sh").args(["-c", &upgrade]).status().unwrap().success()
        );
        let after = review(&lab, &mut server, "after");
        assert!(after["advice"].as_str().unwrap().contains("restart that server"), "{after}");
        server.finish();
    }
}
