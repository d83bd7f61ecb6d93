//! Whole folders: a line for each file, indexes, and what an agent may learn of either.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::documents::{SOME_TEXT, docx, pdf};
use crate::support::server::payload;
use crate::support::zip::Zip;
use crate::support::{CANARY, Lab, Server};

const COMPARE: &str = "compare_evidence";
const LIST: &str = "list_evidence";

/// The folder `q3` has six files, and `index` lies beside it.
fn indexed() -> Lab {
    let lab = Lab::new();
    lab.shell(
        "mkdir -p q3/logs q3/policies q3/empty; seq 9 >q3/logs/auth.log; echo a,b >q3/users.CSV",
    )
    .exits(0);
    lab.put("q3/policies/access.docx", docx("<p><t>Reviewed yearly</t></p>"));
    lab.put(&format!("q3/policies/{CANARY}"), pdf(&[SOME_TEXT]));
    lab.put("q3/backup.zip", Zip::of([("a", "b")]).to_bytes());
    lab.put("q3/cut.pdf", "%PDF-1.4");
    lab.run(&["evidence", "q3", "--write-index", "index"]).exits(0).says("6 files hashed");
    lab
}

/// One file is added, one removed, and two are changed: one of them without a new size or date.
fn change(lab: &Lab) {
    let script = "cd q3; echo new >logs/new.log; rm backup.zip; seq 8 >logs/auth.log
        cp -p users.CSV ../old; echo a,c >users.CSV; touch -r ../old users.CSV";
    lab.shell(script).exits(0);
}

fn serve(lab: &Lab, flags: &[&str]) -> Server {
    let (root, index) = (format!("q={}", lab.path("q3")), format!("q={}", lab.path("index")));
    lab.serve(&[&["--root", &root, "--index", &index], flags].concat())
}

fn ask(server: &mut Server, tool: &str, arguments: Value) -> Value {
    payload(&server.call(tool, arguments))
}

/// Honest work that needs every rule of the index worker, and the broker's rules for it.
pub fn works(lab: &Lab) -> bool {
    let script = "mkdir q3; cd q3; for n in $(seq 3000); do : >$n-of-three-thousand-files; done; sha256sum * >../index";
    lab.shell(script).exits(0);
    let (root, index) = (format!("q={}", lab.path("q3")), format!("q={}", lab.path("index")));
    let mut server =
        Server::start(&mut lab.guichet(&["serve", "--root", &root, "--index", &index]));
    server.ask("tools/call", json!({ "name": COMPARE, "arguments": { "rootId": "q" } }));
    let is_compared =
        server.try_next().is_some_and(|it| it["result"]["structuredContent"]["unchanged"] == true);
    let many = "mkdir q4; cd q4; seq -f %0200g 1500 | xargs touch; ../guichet evidence . --write-index ../many";
    is_compared && lab.shell(many).code == 0
}

#[test]
fn every_file_of_a_folder_gets_a_line_with_its_hash() {
    let lab = indexed();
    lab.shell("ln -s /etc/passwd q3/link; mkfifo q3/pipe").exits(0);
    let said = lab
        .run(&["evidence", "q3"])
        .exits(1)
        .says("q3/backup.zip: file, zip")
        .says("q3/cut.pdf: REFUSED (damaged)")
        .says("q3/link: skipped")
        .says("access.docx: document, docx, 1 paragraph, 2 words")
        .says(&format!("{CANARY}: pdf, 1 page"))
        .says("4 counted, 1 only hashed, 1 REFUSED, 2 skipped")
        .stdout;
    let sums = lab.shell("find q3 -type f -exec sha256sum {} +").stdout;
    assert_eq!(sums.lines().filter(|line| said.contains(&line[..64])).count(), 6);
    assert_eq!(lab.run(&["evidence", "--json", "q3"]).json_lines().len(), 8);
}

#[test]
fn sha256sum_checks_an_index_and_writes_one_that_can_be_used() {
    let lab = indexed();
    let odd_names = r#"cd q3; echo a >-; echo b >$'two\nlines'; echo c >'back\slash'; echo d >$'caf\xe9'; echo e >' *x '"#;
    lab.shell(odd_names).exits(0);
    lab.run(&["evidence", "q3", "--write-index", "index"]).exits(0).says("11 files hashed");
    assert_eq!(std::fs::metadata(lab.path("index")).unwrap().permissions().mode() & 0o777, 0o600);
    let check = "cd q3; sha256sum --strict -c ../index | grep -ac ': OK$'; exit ${PIPESTATUS[0]}";
    lab.shell(check).exits(0).says("11");
    lab.shell("cd q3; find . -type f -exec sha256sum -b {} + >../theirs; sed 's/$/\r/' ../theirs >../windows").exits(0);
    for index in ["index", "theirs", "windows"] {
        lab.run(&["evidence", "q3", "--since", index])
            .exits(0)
            .says("0 added, 0 removed, 0 changed");
    }
    change(&lab);
    lab.shell(check).exits(1);
}

#[test]
fn since_names_each_change_and_exits_1() {
    let lab = indexed();
    change(&lab);
    lab.run(&["evidence", "q3", "--since", "index"])
        .exits(1)
        .says("added logs/new.log removed backup.zip changed logs/auth.log changed users.CSV");
    let both = ["evidence", "q3", "--json", "--since", "index", "--write-index", "index"];
    assert_eq!(lab.run(&both).exits(1).json()["changed"], json!(["logs/auth.log", "users.CSV"]));
    lab.run(&both).exits(0);

    // An index in the folder is no change to it, but a link in a file's place is.
    lab.run(&["evidence", "q3", "--write-index", "q3/SHA256SUMS"]).exits(0);
    lab.run(&["evidence", "q3", "--since", "q3/SHA256SUMS"]).exits(0);
    lab.shell("mv q3/users.CSV moved; ln -s ../moved q3/users.CSV").exits(0);
    lab.run(&["evidence", "q3", "--since", "q3/SHA256SUMS"]).exits(1).says("removed users.CSV");
    // An index does not hide the loss of the file whose name it takes.
    lab.shell("rm q3/SHA256SUMS q3/cut.pdf").exits(0);
    lab.run(&["evidence", "q3", "--since", "index", "--write-index", "q3/cut.pdf"])
        .says("removed cut.pdf");
}

#[test]
fn what_cannot_be_read_is_never_called_unchanged_or_removed() {
    let lab = indexed();
    lab.shell("cp index kept; chmod 0 q3/logs q3/users.CSV").exits(0);
    lab.run(&["evidence", "q3", "--since", "index"])
        .exits(2)
        .says("0 removed")
        .says("q3/logs")
        .says("q3/users.CSV");
    lab.run(&["evidence", "q3", "--write-index", "index"]).exits(2).says("no index was written");
    lab.run(&["evidence", "q3"]).exits(2).says("2 NOT READ");
    let answer = ask(&mut serve(&lab, &[]), COMPARE, json!({ "rootId": "q" }));
    assert_eq!(
        json!([answer["unchanged"], answer["counts"]]),
        json!([false, { "added": 0, "removed": 0, "changed": 0, "unread": 2, "skipped": 0 }])
    );
    lab.shell("chmod 700 q3/logs; cmp index kept").exits(0);
}

#[test]
fn a_bad_index_or_folder_is_refused_with_its_cause_and_no_evidence_is_overwritten() {
    let lab = indexed();
    let line = format!("{}  a\n", "0".repeat(64));
    for (text, cause) in [
        (String::new(), "it is empty"),
        (format!("{line}{line}"), "line 2 repeats a path"),
        (line[32..].into(), "line 1 is not a SHA-256"),
        (line.replace(" a", " /a"), "does not start in the folder"),
        ("# guichet index, version 2\n".into(), "a version that this release does not read"),
    ] {
        let bad = lab.put("bad", text);
        lab.run(&["evidence", "q3", "--since", "bad"]).exits(2).says(cause);
        let flags = ["--root", &format!("q={}", lab.path("q3")), "--index", &format!("q={bad}")];
        assert!(lab.refusal(&flags).contains(cause));
    }
    lab.run(&["evidence", "q3", "--write-index", "q3/users.CSV"]).exits(2).says("it exists");
    lab.run(&["evidence", "q3/users.CSV", "--since", "index"]).exits(2).says("one folder");
    lab.run(&["evidence", "q3", "--since", "index"]).exits(0);
    lab.shell(&format!("mkdir -p q3/{}", "d/".repeat(65))).exits(0);
    lab.run(&["evidence", "q3", "--since", "index"]).exits(2).says("64 deep");
}

#[test]
fn an_agent_gets_three_counts_and_no_name_at_a_charge_for_each_new_state() {
    let lab = indexed();
    let mut server = serve(&lab, &["--journal", &lab.path("journal")]);
    assert_eq!(server.tool_names()[2..], ["review_evidence", COMPARE]);
    let charges = || lab.shell("grep -c '\"bits\"' journal/ledger.jsonl").stdout;
    for _ in 0..2 {
        assert_eq!(ask(&mut server, COMPARE, json!({ "rootId": "q" }))["unchanged"], true);
        assert_eq!(charges(), "1\n");
    }
    change(&lab);
    lab.shell("ln -s logs q3/link").exits(0);
    let answer = ask(&mut server, COMPARE, json!({ "rootId": "q" }));
    assert_eq!(
        json!([answer["unchanged"], answer["counts"], charges()]),
        json!([false, { "added": 1, "removed": 1, "changed": 2, "unread": 0, "skipped": 1 }, "2\n"])
    );
    assert_eq!(
        ask(&mut server, COMPARE, json!({ "rootId": "other" }))["error"],
        "invalid_arguments"
    );
    let listing =
        server.request("tools/call", json!({ "name": LIST, "arguments": { "rootId": "q" } }));
    assert_eq!(listing["error"]["code"], -32602);
    assert!(!server.finish().contains("auth.log"));
}

#[test]
fn names_are_listed_only_in_the_root_that_grants_them() {
    let lab = indexed();
    lab.shell("mkdir -p open/many; cd open; ln -s ../q3 link; echo a >top; cd many; seq 450 | xargs touch").exits(0);
    let open = format!("open={}", lab.path("open"));
    let mut server = serve(&lab, &["--root", &open, "--list-root", "open"]);
    assert_eq!(ask(&mut server, LIST, json!({ "rootId": "q" }))["error"], "invalid_arguments");
    assert_eq!(
        ask(&mut server, LIST, json!({ "rootId": "open", "prefix": "t" }))["files"],
        json!([{ "relativePath": "top", "kind": "file", "bytes": 2 }])
    );
    let (mut files, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let mut page = ask(&mut server, LIST, json!({ "rootId": "open", "offset": offset }));
        files.append(page["files"].as_array_mut().unwrap());
        offset = page["nextOffset"].clone();
    }
    assert_eq!((files.len(), &files[0]["kind"]), (452, &json!("link_or_special")));
    server.finish();
}
