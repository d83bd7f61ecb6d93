//! Roots, and what can and cannot be reached through them.

use std::sync::atomic::{AtomicBool, Ordering};

use guichet_protocol::sha256_hex;
use serde_json::json;

use super::{Desk, TOOL, why};
use crate::support::documents::{SOME_TEXT, file, pdf, request};
use crate::support::server::payload;
use crate::support::{Lab, Ran, Server};

const VARIABLE: &str = "EVIDENCELENS_ALLOWED_ROOTS";

#[test]
fn a_bad_root_setting_gives_its_entry_and_cause_and_no_path() {
    let lab = Lab::new();
    let (a, plain) = (lab.folder("a"), lab.put("plain", ""));
    lab.shell("ln -s a link; mkdir -m 300 closed").exits(0);
    for (second, cause) in [
        (String::new(), "it is empty"),
        (a.clone(), "it must have the form"),
        (format!("9b={a}"), "an id is"),
        (format!("b ={a}"), "an id is"),
        (format!("b={a}=c"), "a path cannot hold"),
        (format!("a={}", lab.root()), "an earlier root has that id"),
        (format!("b={}", lab.path("link")), "an earlier root is the same folder"),
        ("b=a".into(), "the path is not absolute"),
        (format!("b={a}/absent"), "the folder does not exist"),
        (format!("b={plain}"), "it is not a folder"),
        (format!("b={}", lab.path("closed")), "this user cannot read"),
    ] {
        let from_flags = lab.refusal(&["--root", &format!("a={a}"), "--root", &second]);
        let from_variable =
            Ran::from(lab.guichet(&["serve"]).env(VARIABLE, format!(" a={a} ;{second}")))
                .exits(1)
                .stderr;
        for (stderr, origin) in [(from_flags, "--root"), (from_variable, VARIABLE)] {
            let expected =
                format!("Invalid filesystem root configuration: entry 2 of {origin}: {cause}");
            assert!(stderr.starts_with(&expected) && !stderr.contains('/'), "{stderr}");
        }
    }
    assert!(lab.refusal(&["--evidence", "--show-pixels", "a"]).contains("no root has that id"));
    lab.shell("rmdir closed").exits(0);
}

#[test]
fn only_the_operator_grants_a_root() {
    let lab = Lab::new();
    let root = format!("lab={}", lab.folder("root"));
    lab.put("root/a", "a");
    let config = lab.put("config.toml", format!("root = {root:?}"));
    let start = |flags: &[&str], variable: &str| {
        Server::start(
            lab.guichet(&["serve"])
                .args(flags)
                .current_dir(lab.path("root"))
                .env(VARIABLE, variable),
        )
    };
    let reads = |mut server: Server| {
        server.request("initialize", json!({ "protocolVersion": "2025-11-25", "capabilities": { "roots": { "listChanged": true } } }));
        server.write(format!("{}\n", json!({ "jsonrpc": "2.0", "id": 0, "result": { "roots": [{ "uri": format!("file://{}", lab.path("root")), "name": "lab" }] } })));
        server.notify("notifications/roots/list_changed", json!({}));
        payload(&server.call(TOOL, request(json!([file("a", "text")]))))["ok"] == true
    };
    assert_eq!(start(&[], " ").tools().len(), 2);
    assert!(reads(start(&[], &root)) && reads(start(&["--config", &config], "")));
    assert!(!reads(start(&["--evidence"], "")));
    assert!(!reads(start(&["--config", &lab.put("inline.toml", "evidence = true")], &root)));
}

#[test]
fn nothing_outside_the_root_is_reached_and_every_denial_is_alike() {
    let mut desk = Desk::new();
    let script = "mkdir root-2; echo secret >root-2/a; echo secret >outside; cd root; mkdir folder
        ln -s ../outside up; ln -s ../absent dangling; ln -s $PWD-2/a sibling; ln -s .. parent; ln -s loop loop
        ln -s /dev/zero device; ln ../outside hard; mkfifo pipe; echo a >closed; chmod 0 closed; echo a >été";
    desk.lab.shell(script).exits(0);
    desk.lab
        .shell("cd root; cat up sibling parent/outside hard")
        .exits(0)
        .says("secret secret secret secret");
    // An error repeats its item's id.
    let file = |path, kind| {
        let mut item = file(path, kind);
        item["id"] = "same".into();
        item
    };
    let denial = desk.review(json!([file("absent", "text")]));
    assert_eq!(why(&denial), "ACCESS_DENIED access_denied");
    assert!(denial["advice"].as_str().unwrap().contains("decomposed"));
    for path in [
        "up",
        "dangling",
        "sibling",
        "parent/outside",
        "parent/absent",
        "loop",
        "device",
        "hard",
        "pipe",
        "closed",
        "folder",
        "e\u{301}te\u{301}",
        "été/a",
    ] {
        assert_eq!(desk.review(json!([file(path, "text")])), denial, "{path}");
    }
    let mut other_root = file("été", "text");
    other_root["filesystem"]["rootId"] = "other".into();
    assert_eq!(desk.review(json!([other_root])), denial);
}

#[test]
fn a_link_that_stays_inside_reports_its_target() {
    let mut desk = Desk::new();
    let script = "cd root; mkdir 'week 2' other; echo a >'week 2/été.txt'; ln -s 'week 2' folder
        ln -s '../week 2/./été.txt' other/relative; ln -s \"$PWD/folder/été.txt\" absolute";
    desk.lab.shell(script).exits(0);
    for path in ["week 2//été.txt", "folder/été.txt", "other/relative", "absolute"] {
        let answer = desk.review(json!([file(path, "text")]));
        assert_eq!(
            answer["normalizedEvidence"][0]["source"]["reference"],
            "filesystem://lab/week 2/été.txt",
            "{path}"
        );
    }
}

#[test]
fn a_device_inside_a_root_is_refused() {
    let mut server = Lab::new().serve(&["--root", "lab=/dev"]);
    assert_eq!(
        why(&payload(&server.call(TOOL, request(json!([file("zero", "text")]))))),
        "ACCESS_DENIED access_denied"
    );
}

#[test]
fn a_swap_during_the_read_yields_nothing_else() {
    use nix::fcntl::{AT_FDCWD, RenameFlags, renameat2};
    let mut desk = Desk::new();
    desk.lab.shell("mkdir outside root/folder; echo secret >outside/a; echo inside >root/folder/a; ln -s ../outside root/link").exits(0);
    let versions = ["a", "b"].map(|letter| letter.repeat(900_000));
    let rewritten = desk.lab.put("root/rewritten", &versions[0]);
    let (folder, link, done) =
        (desk.lab.path("root/folder"), desk.lab.path("root/link"), AtomicBool::new(false));
    let answers: Vec<_> = std::thread::scope(|scope| {
        scope.spawn(|| {
            let start = std::time::Instant::now();
            for turn in (0..).take_while(|_| {
                !done.load(Ordering::Relaxed) && start.elapsed() < crate::support::PATIENCE
            }) {
                renameat2(
                    AT_FDCWD,
                    folder.as_str(),
                    AT_FDCWD,
                    link.as_str(),
                    RenameFlags::RENAME_EXCHANGE,
                )
                .unwrap();
                let staged = written_beside(&rewritten, &versions[turn % 2]);
                std::fs::rename(staged, &rewritten).unwrap();
            }
        });
        let answers = (0..200)
            .map(|turn| desk.review(json!([file(["folder/a", "rewritten"][turn % 2], "text")])))
            .collect();
        done.store(true, Ordering::Relaxed);
        answers
    });
    let sound = [sha256_hex("inside\n"), sha256_hex(&versions[0]), sha256_hex(&versions[1])];
    let is_sound = |answer: &&serde_json::Value| {
        sound.iter().any(|hash| answer["normalizedEvidence"][0]["contentHash"] == *hash)
    };
    let denied = answers.iter().filter(|answer| answer["code"] == "ACCESS_DENIED").count();
    assert!(denied > 0 && denied + answers.iter().filter(is_sound).count() == answers.len());
}

fn written_beside(beside: &str, text: &str) -> String {
    let path = format!("{beside}.new");
    std::fs::write(&path, text).unwrap();
    path
}

#[test]
fn the_command_line_gives_a_person_the_same_facts() {
    let mut desk = Desk::new();
    let entry = desk.examine("pdf", pdf(&[SOME_TEXT, ""]));
    let lab = &desk.lab;
    lab.put("marks.CSV", "a;b\n1;2\n");
    lab.put("broken.pdf", "%PDF-1.4");
    let line = lab.run(&["evidence", "--json", "root/item"]).exits(0).json();
    ["contentHash", "counts", "references", "warnings"]
        .iter()
        .for_each(|field| assert_eq!(line[field], entry[field]));
    lab.run(&["evidence", "root/item", "marks.CSV"])
        .exits(0)
        .says("2 pages, 1 without text")
        .says("semicolon, utf-8, 2 rows, 2 columns, 4 cells");
    lab.run(&["evidence", "--type", "text", "marks.CSV", "broken.pdf"]).exits(0).says("2 lines");
    lab.run(&["evidence", "marks.CSV", "broken.pdf"]).exits(1).says("REFUSED (damaged)");
    lab.run(&["evidence", "absent", "broken.pdf"]).exits(2).says("absent: does not exist");
    let (_, screen) = crate::support::terminal::at_terminal(
        lab.guichet(&["evidence", "marks.CSV", "root/item"]),
        "",
        "",
    );
    assert!(screen.contains("] 1/2"), "{screen}");
}
