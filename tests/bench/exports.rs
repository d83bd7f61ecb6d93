//! From spawn to the first verdict, beside a one-tool TypeScript server's spawn to `initialize`.

use std::process::Command;
use std::time::Duration;

use crate::support::{Lab, Server, VERIFY, corpus, kib, repository};
use crate::{Plot, medians, milliseconds, peak_mib, timed};

/// Each file, with the fraction of the baseline that it must stay within.
const FILES: [(&str, Option<f64>); 4] = [
    ("typical.zip", Some(40.0)),
    ("near-limit.zip", Some(12.0)),
    ("near-limit.json", None),
    ("max-expansion.zip", None),
];
const BROKER_MIB: f64 = 4.0;
const WORKER_MIB: f64 = 40.0;

pub fn baseline(generation: &str) -> Duration {
    let mut node = Command::new("node");
    node.arg(repository("tests/peers/baseline.mjs")).arg(generation);
    timed(|| Server::start(&mut node).initialized())
}

pub fn run(plot: &mut Plot) -> bool {
    let lab = Lab::new();
    let paths = FILES.map(|(name, _)| {
        lab.put(name, std::fs::read(corpus("delivery/bench").join(name)).unwrap())
    });
    let first_verdict = |path: &str| {
        let mut server = lab.serve_export(path, &[]);
        assert_eq!(server.result(VERIFY)["valid"], true);
        server
    };
    let mut jobs: Vec<Box<dyn FnMut() -> Duration>> =
        vec![Box::new(|| baseline("1")), Box::new(|| baseline("2"))];
    jobs.extend(
        paths
            .iter()
            .map(|path| Box::new(|| timed(|| first_verdict(path))) as Box<dyn FnMut() -> Duration>),
    );
    let times = medians(&mut jobs);
    let baseline = times[0].min(times[1]);
    println!(
        "Baseline: SDK 1 takes {}, SDK 2 takes {}. The faster counts.\n",
        milliseconds(times[0]),
        milliseconds(times[1])
    );

    println!(
        "| Export | First verdict | Of the baseline | Broker | Worker | Target |\n|---|---|---|---|---|---|"
    );
    plot.heading("First verdict, against a TypeScript start-up");
    let mut all_met = true;
    for (((name, target), path), time) in FILES.iter().zip(&paths).zip(&times[2..]) {
        let ratio = baseline.div_duration_f64(*time);
        plot.bar(name, ratio, *target);
        let server = first_verdict(path);
        let broker = f64::from(kib(server.pid(), "VmHWM")) / 1024.0;
        // A server with no message would end before its worker had.
        let worker = peak_mib(&lab, &["verify", path], "/dev/null");
        let is_met = target.is_none_or(|target| ratio >= target)
            && broker <= BROKER_MIB
            && worker < WORKER_MIB;
        let target = target.map_or("memory only".into(), |target| format!("1/{target}"));
        let outcome = if is_met { "met" } else { "MISSED" };
        println!(
            "| `{name}` | {} | 1/{ratio:.1} | {broker:.1} MiB | {worker:.1} MiB | {target}: {outcome} |",
            milliseconds(*time)
        );
        all_met &= is_met;
    }
    all_met
}
