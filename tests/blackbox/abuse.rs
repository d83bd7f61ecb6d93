//! Floods, killed workers, a client that stalls, and a machine that runs short.

use std::collections::{BTreeMap, HashMap};
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::documents::{SOME_TEXT, file, noise, pdf, request};
use crate::support::server::payload;
use crate::support::{
    COMPARE, Lab, PATIENCE, Ran, Server, VERIFY, children, eventually, fixture, kib,
};

/// Every toolset that can share a server with the exports, with a journal and a budget.
fn flags(lab: &Lab) -> Vec<String> {
    let [previous, current] = ["previous", "current"]
        .map(|side| lab.put(side, fixture(&format!("compare/real-exports.{side}.zip"))));
    let (root, journal) = (lab.folder("root"), lab.path("journal"));
    lab.put("root/text", "one\ntwo\n");
    lab.put("root/table", "a,b\n1,2\n");
    lab.put("root/pdf", pdf(&[SOME_TEXT, ""]));
    lab.put("root/image", noise(40, 30, image::ImageFormat::Png));
    lab.folder("system");
    lab.put("system/theme.css", ":root { --ink: #111; --paper: #fff }");
    lab.run(&["catalog", "build", "system", "-o", "pack"]).exits(0);
    let source = "[sources.it]\nfile = 'root/table'\nformat = 'csv'\ncolumns = { a = 'number' }";
    let check = "[[checks]]\nid = 'a'\neach = 'select * from it'\nmust = 'a = 1'";
    lab.put("checks.toml", format!("version = 1\n{source}\n{check}"));
    let line = format!(
        "serve --local-only --current {current} --previous {previous} --root lab={root} \
         --catalog pack --checks checks.toml --budget 1000000 --journal {journal} --session-messages 100000"
    );
    line.split(' ').map(Into::into).collect()
}

fn calls() -> Vec<Value> {
    let review = |items: Value| ("review_evidence", request(items));
    let inline = json!({ "id": "a", "role": "other", "type": "text", "content": "a\nb\nc" });
    [
        review(json!([file("text", "text"), file("table", "table")])),
        review(json!([file("pdf", "pdf")])),
        review(json!([file("image", "image")])),
        review(json!([file("absent", "text")])),
        review(json!([inline])),
        ("get_tokens", json!({})),
        ("check_contrast", json!({ "foreground": "--ink", "background": "--paper" })),
        ("validate_snippet", json!({ "language": "css", "code": "a { color: #111 }" })),
        ("run_checks", json!({})),
        (VERIFY, json!({})),
        (COMPARE, json!({})),
        (VERIFY, json!({ "stray": 1 })),
    ]
    .map(|(name, arguments)| json!({ "name": name, "arguments": arguments }))
    .into()
}

fn serve(lab: &Lab, flags: &[String]) -> Server {
    Server::start(lab.guichet(&[]).args(flags)).initialized()
}

fn results(server: &mut Server) -> Vec<Value> {
    calls().into_iter().map(|call| server.request("tools/call", call)["result"].take()).collect()
}

/// The first round pays for the answers. From then on, a result says that it cost nothing.
fn right_results(server: &mut Server) -> Vec<Value> {
    results(server);
    results(server)
}

/// `right`, or the code of the error that came instead.
#[track_caller]
fn fate(result: &Value, right: &Value) -> String {
    if result == right {
        return "right".into();
    }
    // A check's worker that dies is charged for, and is not told apart from another `error`.
    if payload(result)["results"] == json!([{ "id": "a", "outcome": "error" }]) {
        return "check_error".into();
    }
    assert_eq!(result["isError"], true, "a wrong answer: {result}");
    let error = payload(result);
    error.get("error").unwrap_or(&error["reason"]).as_str().unwrap().into()
}

#[test]
fn a_flood_of_calls_is_refused_past_its_burst_and_leaves_few_lines() {
    let lab = Lab::new();
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": "blackproof_review_checklist" } });
    let mut server = lab.serve(&["--journal", &lab.path("journal")]);
    let (mut admitted, mut refused) = (0, 0);
    // On a slow disk, the journal alone holds the rate down for a while.
    while refused < 1_000 && admitted < 100_000 {
        server.write(format!("{call}\n").repeat(200));
        for result in (0..200).map(|_| server.next()["result"].take()) {
            match payload(&result)["error"].as_str() {
                None => admitted += 1,
                Some("rate_limited") if result["isError"] == true && admitted >= 2_000 => {
                    refused += 1
                }
                Some(other) => panic!("{other} after {admitted} calls"),
            }
        }
    }
    let lines = lab.shell("grep -c rate_limited journal/journal.jsonl").json().as_u64().unwrap();
    assert!(refused >= 1_000 && (1..refused / 2).contains(&lines), "{lines} for {refused}");
    server.still_answers();
    std::thread::sleep(Duration::from_millis(50));
    server.result("blackproof_methodology");
    server.finish();
}

#[test]
fn a_client_that_stops_reading_is_not_read_and_loses_no_answer() {
    const CALLS: usize = 1_500;
    let lab = Lab::new();
    let flags = flags(&lab);
    let right = right_results(&mut serve(&lab, &flags));
    let mut command = lab.guichet(&[]);
    let mut server =
        command.args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (server.stdin.take().unwrap(), server.stdout.take().unwrap());
    let writer = std::thread::spawn(move || {
        for (id, call) in (0..CALLS).zip(calls().iter().cycle()) {
            let line =
                json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": call });
            input.write_all(format!("{line}\n").as_bytes()).unwrap();
        }
        input
    });
    std::thread::sleep(Duration::from_secs(2));
    eventually(PATIENCE, "the workers' end", || children(server.id()).is_empty().then_some(()));
    assert!(!writer.is_finished(), "the requests were piled up in memory");

    let mut answered = [false; CALLS];
    for line in BufReader::new(output).lines().take(CALLS) {
        let reply: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let id = usize::try_from(reply["id"].as_u64().unwrap()).unwrap();
        assert!(["right", "busy"].contains(&&*fate(&reply["result"], &right[id % right.len()])));
        answered[id] = true;
    }
    drop(writer.join().unwrap());
    assert!(answered == [true; CALLS] && server.wait().unwrap().success());
}

#[test]
fn without_descriptors_a_call_fails_by_name_and_a_later_one_is_right() {
    let lab = Lab::new();
    let flags = flags(&lab);
    let right = right_results(&mut serve(&lab, &flags));
    let mut server = serve(&lab, &flags);
    let mut fates = Vec::new();
    for most in 8..32 {
        lab.shell(&format!("prlimit --pid {} --nofile={most}:", server.pid())).exits(0);
        fates =
            results(&mut server).iter().zip(&right).map(|(got, right)| fate(got, right)).collect();
        assert!(
            fates.iter().all(|fate| fate == "right" || fate == "worker_not_started"),
            "{most}: {fates:?}"
        );
        assert!(most > 8 || fates[0] != "right");
    }
    assert!(fates.iter().all(|fate| fate == "right") && children(server.pid()).is_empty());
    server.finish();
}

#[test]
fn without_descriptors_the_server_does_not_start_and_says_why() {
    let lab = Lab::new();
    let flags = flags(&lab).join(" ");
    let start = |most: u32| lab.shell(&format!("prlimit --nofile={most} ./guichet {flags}"));
    start(128).exits(0);
    for most in [4, 16, 127] {
        assert_eq!(start(most).exits(1).says("ulimit -n").stdout, "");
    }
}

mod as_root {
    use nix::sys::signal::{Signal, kill};
    use nix::unistd::Pid;

    use super::*;

    #[test]
    #[ignore = "needs root"]
    fn ten_thousand_calls_with_workers_killed_at_random_leave_nothing_behind() {
        let lab = Lab::new();
        let (mut server, calls) = (serve(&lab, &flags(&lab)), calls());
        let (right, pid) = (right_results(&mut server), server.pid());
        let held =
            || (std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count(), kib(pid, "RssAnon"));

        let mut random = fastrand::Rng::with_seed(8);
        let mut fates = BTreeMap::<String, usize>::new();
        let mut soak = |count: usize| {
            let (mut waiting, mut done) = (HashMap::new(), 0);
            while done < count {
                while waiting.len() < 8.min(count - done) {
                    let kind = random.usize(..calls.len());
                    waiting.insert(server.ask("tools/call", calls[kind].clone()), kind);
                }
                let reply = server.next();
                let kind = waiting.remove(&reply["id"].as_u64().unwrap()).unwrap();
                match fate(&reply["result"], &right[kind]) {
                    fate if fate == "rate_limited" => std::thread::sleep(Duration::from_millis(20)),
                    fate => {
                        *fates.entry(fate).or_default() += 1;
                        done += 1;
                    }
                }
            }
            held()
        };
        let is_over = std::sync::Arc::new(AtomicBool::new(false));
        let killer = std::thread::spawn({
            let (is_over, mut random) = (is_over.clone(), fastrand::Rng::with_seed(9));
            move || {
                while !is_over.load(Ordering::Relaxed) {
                    std::thread::sleep(Duration::from_millis(random.u64(..20)));
                    if let Some(worker) = random.choice(children(pid)) {
                        let _ = kill(Pid::from_raw(worker.cast_signed()), Signal::SIGKILL);
                    }
                }
            }
        });
        let (early, late) = (soak(1_000), soak(9_000));
        is_over.store(true, Ordering::Relaxed);
        killer.join().unwrap();

        println!(
            "{fates:?}; descriptors and KiB after 1,000 calls {early:?}, and after 10,000 {late:?}"
        );
        assert_eq!(Vec::from_iter(fates.keys()), ["check_error", "right", "worker_crashed"]);
        assert!(late.0 == early.0 && late.1 < early.1 + 512);
        assert_eq!((children(pid), results(&mut server)), (vec![], right));
        server.finish();
        lab.run(&["journal", "verify", "journal"]).exits(0);
    }

    #[test]
    #[ignore = "needs root"]
    fn a_full_disk_refuses_calls_and_starts_until_there_is_room() {
        let lab = Lab::new();
        let flags = flags(&lab).join(" ");
        lab.folder("journal");
        let script = format!(
            "mount -t tmpfs -o size=64k,mode=700,uid=65534 disk journal; head -c 32768 /dev/zero >journal/other
             exec ./guichet {flags} --user nobody"
        );
        let mut command = Command::new("unshare");
        command.args(["--mount", "sh", "-ec", &script]).current_dir(lab.root());
        let mut server = Server::start(&mut command).initialized();
        let pid = server.pid().to_string();
        let beside = |script: &str| {
            Ran::from(
                Command::new("nsenter").args(["-t", &pid, "--mount", "--wd", "sh", "-c", script]),
            )
        };
        let right = right_results(&mut server);

        let served =
            (0..200).take_while(|_| server.call(VERIFY, json!({}))["isError"] != true).count();
        assert!(served < 200);
        for (result, right) in results(&mut server).iter().zip(&right) {
            assert_eq!(fate(result, right), "journal_unavailable");
        }
        beside(&format!("./guichet {flags} --user nobody"))
            .exits(1)
            .says("--journal")
            .says("no storage space");

        beside("rm journal/other").exits(0);
        assert_eq!(results(&mut server), right);
        let verified = beside("./guichet journal verify journal --json").exits(0).json();
        assert_eq!(verified["lines"], 1 + served + 3 * right.len());
        server.finish();
    }
}
