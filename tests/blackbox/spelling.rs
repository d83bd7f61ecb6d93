//! A worker that spells out a secret, over many restarts of servers that are killed at random.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::budget::{EXPORT_BITS, summary};
use crate::support::{Lab, Server, VERIFY, signal};

const RESTARTS: usize = 1_000;
const SERVERS_AT_ONCE: usize = 2;
/// Each is a new question, since its last bytes differ.
const COPIES: usize = 400;
const AFFORDABLE_REPLIES: u64 = 150;

/// By the SHA-256 of the copy: the distinct replies that reached the host.
type Arrived = BTreeMap<String, BTreeSet<String>>;

fn copies(lab: &Lab) -> Vec<(String, String)> {
    let copy = |number| {
        let bytes = format!("{} {number}", "The secret that the worker spells. ".repeat(20));
        lab.folder(&format!("copy-{number}"));
        (lab.put(&format!("copy-{number}/spells"), &bytes), guichet_protocol::sha256_hex(bytes))
    };
    (0..COPIES).map(copy).collect()
}

/// The counters that arrive from a server that is killed after `life`, or that lives to answer.
fn one_life(lab: &Lab, file: &str, flags: &[&str], life: Option<Duration>) -> Option<String> {
    let mut server =
        Server::start(lab.guichet(&["serve", "--local-only", "--current", file]).args(flags));
    server.ask("tools/call", json!({ "name": VERIFY }));
    if let Some(life) = life {
        std::thread::sleep(life);
        signal(server.pid(), Signal::SIGKILL);
    }
    server.try_next()?.pointer("/result/structuredContent/counts").map(Value::to_string)
}

#[test]
fn no_more_than_the_budget_arrives_and_no_charge_is_lost_however_servers_are_killed() {
    let lab = Lab::rogue();
    let (copies, budget) = (copies(&lab), (AFFORDABLE_REPLIES * EXPORT_BITS).to_string());
    let flags = ["--journal", &lab.path("journal"), "--budget", &budget];
    let lives = |seed| {
        let (mut random, mut arrived, mut whole_life) =
            (fastrand::Rng::with_seed(seed), Vec::new(), Duration::ZERO);
        for restart in 0..RESTARTS / SERVERS_AT_ONCE {
            let (file, sha256) = random.choice(&copies).unwrap();
            // Each tenth server lives, and shows how long a life now takes on this machine.
            let life = (restart % 10 > 0).then(|| whole_life.mul_f64(1.5 * random.f64()));
            let began = Instant::now();
            arrived.extend(one_life(&lab, file, &flags, life).map(|reply| (sha256.clone(), reply)));
            if life.is_none() {
                whole_life = began.elapsed();
            }
        }
        arrived
    };
    let mut arrived = Arrived::new();
    std::thread::scope(|scope| {
        let servers = Vec::from_iter(
            (0..SERVERS_AT_ONCE as u64).map(|seed| scope.spawn(move || lives(seed))),
        );
        for (sha256, reply) in servers.into_iter().flat_map(|server| server.join().unwrap()) {
            arrived.entry(sha256).or_default().insert(reply);
        }
    });

    let summary = summary(&lab);
    let replies = arrived.values().map(BTreeSet::len).sum::<usize>() as u64;
    println!("{replies} distinct replies arrived; {} bits were charged", summary["bits_charged"]);
    assert!((1..=AFFORDABLE_REPLIES).contains(&replies), "{replies}");
    assert_eq!(summary["bits_charged"], AFFORDABLE_REPLIES * EXPORT_BITS);
    for (sha256, replies) in arrived {
        let charged = summary["by_subject"][&sha256].as_u64().unwrap_or(0);
        assert!(replies.len() as u64 * EXPORT_BITS <= charged, "{replies:?} for {charged} bits");
    }
}

/// The control.
#[test]
fn without_a_budget_each_restart_spells_more() {
    let lab = Lab::rogue();
    let (file, _) = copies(&lab).remove(0);
    let replies: BTreeSet<_> = (0..250).filter_map(|_| one_life(&lab, &file, &[], None)).collect();
    assert!(replies.len() as u64 > AFFORDABLE_REPLIES, "{}", replies.len());
}
