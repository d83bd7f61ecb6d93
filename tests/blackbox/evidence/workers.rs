//! Evidence workers that a file has taken over, and calls that are given up.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Desk, TOOL, why};
use crate::support::documents::{file, request};
use crate::support::server::payload;
use crate::support::{Lab, PATIENCE, SOON, children, eventually, has_ended};

fn rogue(conducts: &[&str], flags: &[&str]) -> Desk {
    let desk = Desk::of(Lab::rogue(), flags);
    conducts.iter().for_each(|conduct| drop(desk.lab.put(&format!("root/{conduct}"), conduct)));
    desk
}

fn hanging_call(desk: &mut Desk) -> u64 {
    desk.server.ask(
        "tools/call",
        json!({ "name": TOOL, "arguments": request(json!([file("hangs", "text")])) }),
    )
}

#[test]
fn asking_again_gets_nothing_new_out_of_a_worker() {
    let mut desk = rogue(&["says-anything", "another-file"], &[]);
    let mut distinct_answers = |name| {
        let copies = (0..4).map(|id| {
            let mut item = file(name, "text");
            item["id"] = id.to_string().into();
            item
        });
        let copies = Value::from_iter(copies);
        let mut said = BTreeSet::new();
        for _ in 0..8 {
            let answer = desk.review(copies.clone());
            said.extend((0..4).map(|item| {
                format!("{} {}", why(&answer), answer["normalizedEvidence"][item]["counts"])
            }));
        }
        said
    };
    let [first, second] = ["says-anything", "another-file"].map(&mut distinct_answers);
    // The control: a worker for another digest is heard, and says something else.
    assert!(first.len() == 1 && second.len() == 1 && first != second, "{first:?} {second:?}");
}

#[test]
fn a_worker_that_keeps_crashing_is_retried_twice_and_the_bound_counts_that() {
    let mut desk = rogue(&["crashes"], &[]);
    let gives_up = [(); 5].map(|()| {
        let refused = desk.review(json!([file("crashes", "text")]));
        assert_eq!(why(&refused), "INTERNAL_ERROR worker_crashed");
        refused["advice"].as_str().unwrap().contains("guichet evidence")
    });
    assert_eq!(gives_up, [false, false, true, true, true]);

    let bound = |lab: Lab| {
        lab.run(&["policy", "explain", "text", "--json"]).json()["policies"][0]["disclosure_bits"]
            .as_u64()
    };
    let text = guichet_policy::parsed(guichet_policy::PolicyName::Text);
    let once = guichet_policy::Policy { retries: None, ..text };
    let once = guichet_policy::disclosure::bound(&once, &Default::default()).map(u64::from);
    // Seven histories can come before the last run: none, two of one failure, and four of two.
    assert_eq!(bound(Lab::new()), once.map(|bits| bits + 3));
}

#[test]
fn a_worker_that_was_killed_does_not_condemn_an_honest_file() {
    let mut desk = Desk::new();
    let pages = vec![crate::support::documents::SOME_TEXT.repeat(200); 400];
    let pdf = crate::support::documents::pdf(&Vec::from_iter(pages.iter().map(String::as_str)));
    // A worker may answer before it is found, so this tries new files until one is killed as it parses.
    let name = (0..50).map(|attempt| format!("file-{attempt}")).find(|name| {
        desk.lab.put(&format!("root/{name}"), [&pdf[..], b"%", name.as_bytes()].concat());
        desk.server.ask(
            "tools/call",
            json!({ "name": TOOL, "arguments": request(json!([file(name, "pdf")])) }),
        );
        let filters = |pid| crate::support::status_field(pid, "Seccomp_filters");
        let worker = eventually(PATIENCE, "the worker", || children(desk.server.pid()).pop());
        while filters(worker) == filters(desk.server.pid()) {}
        std::thread::sleep(std::time::Duration::from_millis(30));
        let _ = nix::sys::signal::kill(
            nix::unistd::Pid::from_raw(worker.cast_signed()),
            nix::sys::signal::Signal::SIGKILL,
        );
        payload(&desk.server.next()["result"])["reason"] == "worker_crashed"
    });
    let again = desk.review(json!([file(&name.unwrap(), "pdf")]));
    assert_eq!(again["normalizedEvidence"][0]["counts"]["pages"], 400, "{again}");
}

#[test]
fn a_worker_that_breaks_its_policy_gives_a_stable_error() {
    let bad_replies = ["floods", "garbage", "counts-out-of-range", "sends-pictures"];
    let deaths = ["crashes", "opens-a-file", "eats-memory"];
    let mut desk = rogue(&[&bad_replies[..], &deaths].concat(), &[]);
    for (conducts, expected) in [
        (&bad_replies[..], "INTERNAL_ERROR worker_bad_reply"),
        (&deaths, "INTERNAL_ERROR worker_crashed"),
    ] {
        for conduct in conducts {
            assert_eq!(why(&desk.review(json!([file(conduct, "text")]))), expected, "{conduct}");
        }
    }
    assert_eq!(children(desk.server.pid()), [0; 0]);
}

#[test]
fn a_cancelled_call_loses_its_worker_and_gets_no_answer() {
    let lab = Lab::rogue();
    let journal = lab.path("journal");
    let mut desk = Desk::of(lab, &["--journal", &journal]);
    desk.lab.put("root/hangs", "");
    let id = hanging_call(&mut desk);
    let worker = eventually(PATIENCE, "the worker", || children(desk.server.pid()).pop());
    desk.server.still_answers();
    desk.server.notify("notifications/cancelled", json!({ "requestId": id }));
    eventually(SOON, "the worker's end", || has_ended(worker).then_some(()));
    desk.server.still_answers();
    desk.server.finish();
    desk.lab.shell("cat journal/*").says(r#""tool":"review_evidence","outcome":"cancelled""#);
}

#[test]
fn calls_and_workers_are_capped_and_end_with_the_input() {
    let mut desk = rogue(&["hangs"], &[]);
    let ninth = (0..9).map(|_| hanging_call(&mut desk)).last().unwrap();
    let refused = desk.server.next();
    assert_eq!(
        json!([refused["id"], payload(&refused["result"])["error"]]),
        json!([ninth, "busy"])
    );
    let workers = eventually(PATIENCE, "workers", || {
        Some(children(desk.server.pid())).filter(|all| all.len() > 1)
    });
    assert!(workers.len() <= 4);
    desk.server.close_input();
    let all: Vec<_> = workers.into_iter().chain([desk.server.pid()]).collect();
    eventually(SOON, "all to end", || all.iter().all(|pid| has_ended(*pid)).then_some(()));
}

#[test]
fn a_table_worker_whose_numbers_disagree_is_not_believed() {
    let lies = [
        "more-cells-than-its-area",
        "more-formulas-than-cells",
        "layout-of-another-table",
        "overlong-layout",
        "too-many-sheets",
        "sends-pictures",
    ];
    let mut desk = rogue(&[&lies[..], &["plausible"]].concat(), &[]);
    assert_eq!(why(&desk.review(json!([file("plausible", "table")]))), "accepted ");
    for lie in lies {
        let answer = desk.review(json!([file(lie, "table")]));
        assert_eq!(why(&answer), "INTERNAL_ERROR worker_bad_reply", "{lie}");
    }
}
