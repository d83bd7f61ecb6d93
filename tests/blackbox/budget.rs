//! `serve --budget`.

use guichet_core::journal::line;
use serde_json::{Value, json};

use crate::support::documents::{file, request};
use crate::support::server::payload;
use crate::support::{Lab, Server, VERIFY, fixture};

const LEDGER: &str = "journal/ledger.jsonl";
pub const EXPORT_BITS: u64 = 167;
const TEXT_BITS: u64 = 301;

/// A valid export whose bytes depend on `number`.
pub fn export(lab: &Lab, number: usize) -> String {
    let bytes = [fixture("valid/v5-basic.json"), b"\n".repeat(number)].concat();
    lab.put(&format!("export-{number}"), bytes)
}

fn serve(lab: &Lab, export: &str, budget: &str) -> Server {
    lab.serve_export(export, &["--journal", &lab.path("journal"), "--budget", budget])
}

pub fn summary(lab: &Lab) -> Value {
    lab.run(&["journal", "summary", "journal", "--json"]).exits(0).json()
}

fn review(server: &mut Server, name: &str) -> Value {
    payload(&server.call("review_evidence", request(json!([file(name, "text")]))))
}

#[test]
fn the_budget_holds_across_restarts_and_says_what_to_do() {
    let lab = Lab::new();
    let budget = (3 * EXPORT_BITS - 1).to_string();
    for number in 0..2 {
        assert_eq!(serve(&lab, &export(&lab, number), &budget).result(VERIFY)["valid"], true);
    }
    let mut server = serve(&lab, &export(&lab, 2), &budget);
    assert_eq!(server.error(VERIFY), "budget_exhausted");
    let message = payload(&server.call(VERIFY, json!({})))["message"].to_string();
    assert!(message.contains("guichet journal summary") && message.contains("--budget"));
    server.result("blackproof_methodology");
    server.finish();
    assert_eq!(summary(&lab)["bits_charged"], 2 * EXPORT_BITS);

    // The control: with one more bit, the same question is answered.
    let budget = (3 * EXPORT_BITS).to_string();
    assert_eq!(serve(&lab, &export(&lab, 2), &budget).result(VERIFY)["valid"], true);
    assert_eq!(summary(&lab)["bits_left"], 0);
}

#[test]
fn reconnecting_is_free_and_runs_no_parser() {
    // This worker gives another answer each time that it runs.
    let lab = Lab::rogue();
    let file = lab.put("spells", "a secret of some length, that takes many replies to spell");
    let budget = EXPORT_BITS.to_string();
    let first = serve(&lab, &file, &budget).result(VERIFY);
    for _ in 0..8 {
        assert_eq!(serve(&lab, &file, &budget).result(VERIFY), first);
    }
    assert_eq!(summary(&lab)["bits_charged"], EXPORT_BITS);
    assert!((0..8).any(|_| lab.serve_export(&file, &[]).result(VERIFY) != first));
}

#[test]
fn other_bytes_or_another_question_are_charged_afresh() {
    let lab = Lab::new();
    let (journal, file) = (lab.path("journal"), export(&lab, 0));
    let verdict = |more: &[&str]| {
        let flags = [&["--journal", &journal, "--budget", "9999"], more].concat();
        lab.serve_export(&file, &flags).result(VERIFY)
    };
    assert!(verdict(&[])["counts"].is_object());
    assert!(verdict(&["--disclose", "verdict"])["counts"].is_null());
    verdict(&["--previous", &file]);
    lab.put("export-0", "no longer an export");
    assert_eq!(verdict(&[])["valid"], false);
    assert_eq!(summary(&lab)["bits_charged"], 3 * EXPORT_BITS + 61);
}

#[test]
fn servers_that_share_a_folder_share_the_budget_whatever_their_toolsets() {
    let lab = Lab::new();
    let (root, journal) = (format!("lab={}", lab.folder("root")), lab.path("journal"));
    let budget = (EXPORT_BITS + 5 * TEXT_BITS).to_string();
    serve(&lab, &export(&lab, 0), &budget).result(VERIFY);
    let accepted_by_one_server = |server_number: usize| {
        let mut server = lab.serve(&["--root", &root, "--journal", &journal, "--budget", &budget]);
        let is_accepted = |number: &usize| {
            let name = format!("{server_number}-{number}");
            lab.put(&format!("root/{name}"), &name);
            let answer = review(&mut server, &name);
            assert!(answer["ok"] == true || answer["reason"] == "budget_exhausted", "{answer}");
            answer["ok"] == true
        };
        (0..5).filter(is_accepted).count()
    };
    let accepted: usize = std::thread::scope(|scope| {
        let servers =
            [0, 1, 2, 3].map(|number| scope.spawn(move || accepted_by_one_server(number)));
        servers.map(|server| server.join().unwrap()).iter().sum()
    });
    assert_eq!((accepted, &summary(&lab)["bits_left"]), (5, &json!(0)));
}

#[test]
fn what_tells_the_agent_nothing_new_costs_nothing() {
    let lab = Lab::new();
    let root = format!("lab={}", lab.folder("root"));
    let mut server =
        lab.serve(&["--root", &root, "--journal", &lab.path("journal"), "--budget", "0"]);
    let inline =
        json!([{ "id": "a", "role": "other", "type": "text", "content": "its own words" }]);
    assert_eq!(payload(&server.call("review_evidence", request(inline)))["ok"], true);
    assert_eq!(review(&mut server, "missing")["code"], "ACCESS_DENIED");
    lab.put("root/present", "private");
    let refused = review(&mut server, "present");
    assert_eq!(refused["reason"], "budget_exhausted");
    assert!(!refused.to_string().contains(&guichet_protocol::sha256_hex("private")));
}

/// A ledger with one charge of 100 bits, made that many hours ago.
fn charged_ago(lab: &Lab, hours: u64) {
    let then = std::time::SystemTime::now() - std::time::Duration::from_secs(hours * 3_600);
    let time = humantime::format_rfc3339_millis(then).to_string();
    let charge =
        json!({ "time": time, "event": "charge", "tool": VERIFY, "subject": "a", "bits": 100 });
    lab.folder("journal");
    lab.put(LEDGER, line::write(&line::Link::first(), charge));
}

#[test]
fn a_charge_counts_until_the_period_has_passed() {
    for (period, hours, has_passed) in [
        ("/day", 23, false),
        ("/day", 25, true),
        ("/week", 7 * 24 - 1, false),
        ("/week", 7 * 24 + 1, true),
        ("/month", 30 * 24 - 1, false),
        ("/month", 30 * 24 + 1, true),
        ("", 9_999, false),
    ] {
        let lab = Lab::new();
        charged_ago(&lab, hours);
        let result = serve(&lab, &export(&lab, 0), &format!("200{period}")).call(VERIFY, json!({}));
        assert_eq!(result["isError"] != true, has_passed, "{period} {hours}: {result}");
    }
}

#[test]
fn an_edited_ledger_gives_no_answer_and_a_removed_one_shows() {
    let lab = Lab::new();
    serve(&lab, &export(&lab, 0), "200").result(VERIFY);
    let ledger = std::fs::read_to_string(lab.path(LEDGER)).unwrap();
    lab.put(LEDGER, ledger.replace(r#""bits":167"#, r#""bits":0"#));
    assert_eq!(serve(&lab, &export(&lab, 1), "200").error(VERIFY), "journal_unavailable");
    lab.run(&["journal", "verify", "journal"]).exits(1).says("ledger.jsonl: BROKEN");
    lab.shell(&format!("rm {LEDGER}")).exits(0);
    lab.run(&["journal", "summary", "journal"])
        .exits(1)
        .says("the ledger was cut short or removed");
}

#[test]
fn the_ledger_cannot_be_examined_as_evidence() {
    let lab = Lab::new();
    let root = format!("lab={}", lab.root());
    let mut server = lab.serve(&["--root", &root, "--journal", &lab.path("journal")]);
    lab.put("notes", "a");
    assert_eq!(review(&mut server, "notes")["ok"], true);
    assert_eq!(review(&mut server, LEDGER)["code"], "ACCESS_DENIED");
}

#[test]
fn a_budget_that_cannot_be_kept_stops_the_start() {
    let lab = Lab::new();
    assert!(lab.refusal(&["--budget", "100"]).contains("--budget needs --journal"));
    for budget in ["", "1.5", "100/year", "100/", "many", "99999999999999999999"] {
        let said = lab.refusal(&["--journal", &lab.path("journal"), "--budget", budget]);
        assert!(said.contains("--budget <BITS[/day|/week|/month]>"), "{said}");
    }
}

#[test]
fn each_packaged_configuration_has_a_budget() {
    for name in ["default", "browser"] {
        let path = crate::support::repository(&format!("packaging/debian/{name}.toml"));
        let text = std::fs::read_to_string(path).unwrap();
        let budget = text.lines().find_map(|line| line.strip_prefix("budget = ")).unwrap();
        let budget: guichet_core::ledger::Budget = budget.trim_matches('"').parse().unwrap();
        assert!(budget.bits > 90 * EXPORT_BITS && text.contains("\njournal = "));
    }
}
