//! The benchmarks. Each figure is set beside a baseline that is measured in the same run.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../support/mod.rs"]
mod support;

mod browser;
mod catalog;
mod checks;
mod evidence;
mod exports;
mod folder;
mod plot;
mod review;

use std::process::Command;
use std::time::{Duration, Instant};

use plot::Plot;

const ROUNDS: usize = 21;

/// Prints its figures, and returns whether every target is met.
type Benchmark = fn(&mut Plot) -> bool;

fn main() {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next().is_some_and(|first| first == "--peak") {
        return report_peak(arguments);
    }
    let only = std::env::var("GUICHET_BENCH").ok();
    let all: [(_, Benchmark); 7] = [
        ("exports", exports::run),
        ("evidence", evidence::run),
        ("folder", folder::run),
        ("checks", checks::run),
        ("browser", browser::run),
        ("review", review::run),
        ("catalog", catalog::run),
    ];
    let chosen =
        all.into_iter().filter(|(name, _)| only.as_deref().is_none_or(|only| only == *name));
    let mut plot = Plot::default();
    let missed = chosen.filter(|(_, run)| !run(&mut plot)).count();
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("benchmarks.svg");
    std::fs::write(&path, plot.svg()).unwrap();
    println!(
        "
The plot is in {}.",
        path.display()
    );
    std::process::exit((missed > 0).into());
}

/// The median time of each job. They take turns, so that a busy moment hurts all alike.
fn medians(jobs: &mut [Box<dyn FnMut() -> Duration + '_>]) -> Vec<Duration> {
    medians_of(ROUNDS, jobs)
}

fn medians_of(rounds: usize, jobs: &mut [Box<dyn FnMut() -> Duration + '_>]) -> Vec<Duration> {
    let mut times = vec![Vec::new(); jobs.len()];
    for _ in 0..rounds {
        jobs.iter_mut().zip(&mut times).for_each(|(job, times)| times.push(job()));
    }
    times.iter_mut().map(|times| *times.select_nth_unstable(rounds / 2).1).collect()
}

/// How long `work` takes. What it returns is dropped afterwards.
fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    let _kept = work();
    start.elapsed()
}

/// The highest resident size, in MiB, of any one process of `guichet ARGUMENTS`.
fn peak_mib(lab: &support::Lab, arguments: &[&str], input: &str) -> f64 {
    let mut command = Command::new(&lab.binary);
    command.current_dir(lab.root()).args(arguments);
    command.args(
        ["--user", "nobody"].iter().filter(|_| support::lab::is_root() && arguments[0] == "serve"),
    );
    peak_mib_of(&command, input)
}

fn peak_mib_of(measured: &Command, input: &str) -> f64 {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.arg("--peak").arg(measured.get_program()).args(measured.get_args());
    command.current_dir(measured.get_current_dir().unwrap());
    let ran = support::Ran::from(command.stdin(std::fs::File::open(input).unwrap())).exits(0);
    ran.stdout.trim().parse::<f64>().unwrap() / 1024.0
}

/// In a process of its own, since the kernel keeps one maximum for all of a process's children.
fn report_peak(mut command: impl Iterator<Item = std::ffi::OsString>) {
    use nix::sys::resource::{UsageWho, getrusage};
    let mut child = Command::new(command.next().unwrap());
    let ended = child.args(command).stdout(std::process::Stdio::null()).status().unwrap();
    // A check that fails exits 1.
    assert!(matches!(ended.code(), Some(0 | 1)));
    println!("{}", getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss());
}

fn milliseconds(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f64() * 1000.0)
}
