//! The session's limits, and how the server ends.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::server::payload;
use crate::support::{
    COMPARE, Lab, PATIENCE, SOON, Server, VERIFY, children, eventually, fixture, has_ended, signal,
    status_field,
};

fn export(lab: &Lab) -> String {
    lab.put("export", fixture("valid/v5-basic.json"))
}

#[test]
fn the_session_closes_a_number_of_messages_after_the_first_private_call() {
    let lab = Lab::new();
    let file = export(&lab);
    for (flags, messages) in [(&["--session-messages", "3"][..], 3), (&[], 1_000)] {
        let mut server = lab.serve_export(&file, &[&["--previous", &file], flags].concat());
        (0..5).for_each(|_| server.still_answers());
        server.result(COMPARE);
        (1..messages).for_each(|_| server.still_answers());
        assert_eq!(server.result(VERIFY)["valid"], true);

        assert_eq!([server.error(VERIFY), server.error(COMPARE)], ["session_closed"; 2]);
        assert!(
            payload(&server.call(VERIFY, json!({})))["message"]
                .as_str()
                .unwrap()
                .contains("reconnect")
        );
        server.result("blackproof_methodology");
        assert_eq!(server.tools().len(), 4);
        server.finish();
    }
}

#[test]
fn the_session_closes_some_time_after_the_first_private_call() {
    let lab = Lab::new();
    let mut server = lab.serve_export(&export(&lab), &["--session-seconds", "1"]);
    let outlast = || std::thread::sleep(Duration::from_millis(1_100));
    outlast();
    assert_eq!(server.result(VERIFY)["valid"], true);
    outlast();
    assert_eq!(server.error(VERIFY), "session_closed");
    server.finish();
}

#[test]
fn the_verdict_is_about_the_file_as_it_was_at_start_up() {
    let lab = Lab::new();
    let mut server = lab.serve_export(&export(&lab), &[]);
    lab.put("export", "no longer an export");
    assert_eq!(server.result(VERIFY)["valid"], true);
    assert_eq!(children(server.pid()), [0; 0]);
}

#[test]
fn a_broker_is_confined_whichever_toolset_it_serves() {
    let lab = Lab::new();
    let checks = "version = 1\n[[checks]]\nid = 'a'\neach = 'select 1 as n'\nmust = 'n'";
    let (checks, root) = (lab.put("checks.toml", checks), format!("lab={}", lab.folder("root")));
    let filters = |pid| status_field(pid, "Seccomp_filters").unwrap().parse::<u32>().unwrap();
    for flags in [
        &["--root", &root][..],
        &["--catalog", "builtin"],
        &["--checks", &checks, "--journal", &lab.path("journal")],
        &["--browser", &lab.path("profile.json")],
    ] {
        let server = lab.serve(flags);
        assert!(filters(server.pid()) > filters(std::process::id()), "{flags:?}");
        assert_eq!(status_field(server.pid(), "NoNewPrivs").unwrap(), "1");
        lab.shell(&format!("cat /proc/{}/environ", server.pid())).exits(1);
    }
}

#[test]
fn a_serving_broker_is_behind_its_wall() {
    let lab = Lab::new();
    let filters = |pid| status_field(pid, "Seccomp_filters").unwrap().parse::<u32>().unwrap();
    let mut with_export = lab.serve_export(&export(&lab), &[]);
    assert_eq!(with_export.result(VERIFY)["valid"], true);
    // The list of syscalls and the refusal of `madvise`, then the shorter list once the worker has ended.
    for (server, added) in [(lab.serve(&[]), 2), (with_export, 3)] {
        assert_eq!(filters(server.pid()), filters(std::process::id()) + added);
        assert_eq!(status_field(server.pid(), "NoNewPrivs").unwrap(), "1");
        // Only the narrower sandbox has this limit.
        lab.shell(&format!("cat /proc/{}/limits", server.pid())).says("Max processes 0 0");
        // The control is a process of the same user that has not hidden its memory.
        lab.shell("cat /proc/$$/environ; true").exits(0).says("PATH=");
        lab.shell(&format!("cat /proc/{}/environ", server.pid()))
            .exits(1)
            .says("Permission denied");
    }
}

#[test]
fn a_stopped_and_continued_server_carries_on() {
    let lab = Lab::new();
    let mut server = lab.serve(&[]);
    signal(server.pid(), Signal::SIGSTOP);
    eventually(PATIENCE, "the stop", || {
        status_field(server.pid(), "State").filter(|state| state.starts_with('T'))
    });
    signal(server.pid(), Signal::SIGCONT);
    server.still_answers();
}

#[test]
fn termination_exits_0() {
    let lab = Lab::new();
    for request in [Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP] {
        let mut server = lab.serve_export(&export(&lab), &[]);
        signal(server.pid(), request);
        assert_eq!(server.wait(), 0);
    }
}

#[test]
fn no_worker_outlives_the_server() {
    let lab = Lab::rogue();
    let file = lab.put("hangs", "{}");
    for ending in [None, Some(Signal::SIGTERM), Some(Signal::SIGKILL)] {
        let mut server =
            Server::start(&mut lab.guichet(&["serve", "--local-only", "--current", &file]));
        let is_confined = |pid: &u32| {
            std::fs::read_to_string(format!("/proc/{pid}/limits"))
                .is_ok_and(|limits| limits.contains("268435456"))
        };
        let worker = eventually(PATIENCE, "the worker", || {
            children(server.pid()).into_iter().find(is_confined)
        });
        match ending {
            Some(request) => signal(server.pid(), request),
            None => server.close_input(),
        }
        eventually(SOON, "both to end", || {
            (has_ended(worker) && has_ended(server.pid())).then_some(())
        });
    }
}

#[test]
fn the_server_ends_with_its_host_although_its_input_stays_open() {
    let lab = Lab::new();
    let mut host =
        Server::start(lab.program("bash").args(["-c", "./guichet serve; true"])).initialized();
    let server = children(host.pid())[0];
    host.still_answers();
    signal(host.pid(), Signal::SIGKILL);
    eventually(SOON, "the server to end", || has_ended(server).then_some(()));
}

#[test]
fn the_server_outlives_the_thread_that_started_it() {
    let lab = Lab::new();
    let mut server = std::thread::scope(|scope| scope.spawn(|| lab.serve(&[])).join().unwrap());
    std::thread::sleep(Duration::from_millis(100));
    server.still_answers();
}

#[test]
fn a_client_that_stops_reading_cannot_keep_the_server_alive() {
    let lab = Lab::new();
    let mut server =
        lab.guichet(&["serve"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(server.stdout.take().unwrap());
    let requests = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}\n".repeat(500);
    server.stdin.take().unwrap().write_all(requests.as_bytes()).unwrap();
    assert!(output.read_line(&mut String::new()).unwrap() > 1_000);
    eventually(SOON, "the server to end", || has_ended(server.id()).then_some(()));
    assert!(server.wait().unwrap().success());
}

#[test]
fn what_a_host_leaves_behind_does_no_harm() {
    let lab = Lab::new();
    let script = format!(
        "exec 7</dev/zero; exec env --ignore-signal=CHLD --block-signal=TERM ./guichet serve --local-only --current {}",
        export(&lab)
    );
    let mut server = Server::start(lab.program("bash").args(["-c", &script])).initialized();
    assert_eq!(server.result(VERIFY)["valid"], true);
    signal(server.pid(), Signal::SIGTERM);
    assert_eq!(server.wait(), 0);
}

mod as_root {
    use super::*;

    #[test]
    #[ignore = "needs root"]
    fn the_broker_holds_no_more_descriptors_than_its_policy_lists() {
        let lab = Lab::new();
        let script =
            format!("exec ./guichet serve --local-only --current {} 20</dev/zero", export(&lab));
        let mut server = Server::start(lab.program("bash").args(["-c", &script])).initialized();
        assert_eq!(server.result(VERIFY)["valid"], true);
        let held = std::fs::read_dir(format!("/proc/{}/fd", server.pid())).unwrap();
        let held: Vec<_> = held.map(|entry| entry.unwrap().path().read_link().unwrap()).collect();
        let policy = guichet_policy::parsed(guichet_policy::PolicyName::Broker);
        let listed: usize = policy
            .descriptors
            .iter()
            .filter(|rule| rule.when.is_none())
            .map(|rule| usize::from(rule.count))
            .sum();
        assert!(
            held.len() == listed && held.iter().all(|target| !target.is_absolute()),
            "{held:?}"
        );
    }
}
