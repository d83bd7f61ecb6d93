//! What a root does not give: the server's own files, and those of a folder that has been replaced.

use serde_json::json;

use super::{Desk, TOOL, why};
use crate::support::documents::{file, request};
use crate::support::server::payload;
use crate::support::{Lab, Server, fixture};

fn outcome(server: &mut Server, path: &str) -> String {
    why(&payload(&server.call(TOOL, request(json!([file(path, "text")])))))
}

#[test]
fn the_journal_and_under_disclose_verdict_the_selected_files_are_denied_through_any_root() {
    const DENIED: &str = "ACCESS_DENIED access_denied";
    let lab = Lab::new();
    lab.folder("exports");
    let [current, previous] = ["current", "previous"]
        .map(|name| lab.put(&format!("exports/{name}"), fixture("valid/v5-basic.json")));
    lab.put("exports/notes", "text");
    lab.shell("ln -s exports/current link").exits(0);
    let (root, journal) = (format!("lab={}", lab.root()), lab.path("journal"));
    let flags = [
        "--local-only",
        "--current",
        &current,
        "--previous",
        &previous,
        "--root",
        &root,
        "--journal",
        &journal,
    ];
    let withholding = [&flags[..], &["--disclose", "verdict"]].concat();

    // The control: with counters granted, only the journal is denied.
    let mut server = lab.serve(&flags);
    assert_eq!(
        ["exports/current", "journal/journal.jsonl"].map(|path| outcome(&mut server, path)),
        ["accepted ", DENIED]
    );
    let said = lab.run(&[&["doctor"], &flags[..]].concat()).exits(0).says("(--journal)").stdout;
    assert!(!said.contains("(--current)"));

    lab.run(&[&["doctor"], &withholding[..]].concat())
        .exits(0)
        .says("the root `lab` holds")
        .says("(--previous)");
    let mut server = lab.serve(&withholding);
    for path in ["exports/current", "exports/previous", "link", "journal/journal.jsonl"] {
        assert_eq!(outcome(&mut server, path), DENIED, "{path}");
    }
    // A new selection renames the old export, and puts another in its place.
    lab.shell("mv exports/current moved && echo new >exports/current").exits(0);
    assert_eq!(
        ["moved", "exports/current", "exports/notes"].map(|path| outcome(&mut server, path)),
        [DENIED, DENIED, "accepted "]
    );
}

#[test]
fn the_journal_says_how_many_items_of_a_call_were_denied() {
    let lab = Lab::new();
    let journal = lab.path("journal");
    let mut desk = Desk::of(lab, &["--journal", &journal]);
    desk.lab.put("root/here", "text");
    let mut arguments = request(json!([
        file("absent", "text"),
        file("here", "text"),
        file("gone", "text"),
        file("here", "pdf")
    ]));
    arguments["onError"] = "continue".into();
    desk.call(arguments);
    let line = desk.lab.shell("tail -1 journal/journal.jsonl").json();
    assert_eq!(json!([line["outcome"], line["denied"]]), json!(["accepted", 2]));
}

#[test]
fn a_root_that_was_replaced_says_to_reconnect() {
    let mut desk = Desk::new();
    assert_eq!(desk.examine("text", "old")["counts"]["lines"], 1);
    for change in ["mv root aside", "mkdir -m 700 root && echo new >root/item"] {
        desk.lab.shell(change).exits(0);
        let refused = desk.review(json!([file("item", "text")]));
        assert!(
            why(&refused) == "ACCESS_DENIED root_replaced"
                && refused["advice"].to_string().contains("reconnect")
        );
    }
    desk.lab.shell("rm -r root && mv aside root").exits(0);
    assert_eq!(outcome(&mut desk.server, "item"), "accepted ");
}

mod as_root {
    use super::*;

    #[test]
    #[ignore = "needs root"]
    fn a_root_that_was_mounted_over_says_to_reconnect() {
        let lab = Lab::new();
        let root = lab.folder("root");
        lab.put("root/item", "old");
        let mut serve = std::process::Command::new("unshare");
        serve.args([
            "--mount",
            &lab.binary,
            "serve",
            "--user",
            "nobody",
            "--root",
            &format!("lab={root}"),
        ]);
        let mut server = Server::start(&mut serve).initialized();
        assert_eq!(outcome(&mut server, "item"), "accepted ");
        let mut mount = std::process::Command::new("nsenter");
        mount.args([
            "--mount",
            "--target",
            &server.pid().to_string(),
            "mount",
            "-t",
            "tmpfs",
            "over",
            &root,
        ]);
        crate::support::Ran::from(&mut mount).exits(0);
        assert_eq!(outcome(&mut server, "item"), "ACCESS_DENIED root_replaced");
    }
}
