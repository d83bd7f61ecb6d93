//! Evidence at its largest: a folder's index beside `sha256sum`, a gibibyte of text, and refusals.

use std::time::Duration;

use crate::support::Lab;
use crate::support::documents::pdf;
use crate::{Plot, medians_of, milliseconds, peak_mib, timed};

/// A round takes seconds.
const ROUNDS: usize = 3;
const MAX_GROWTH: f64 = 12.0;
const MAX_MIB: f64 = 32.0;
/// A row is held whole until it is known to be too long.
const MAX_REFUSAL_MIB: f64 = 64.0;
const ROW: &str = "2026-01-05T09:00:00Z,someone@example.test,\"sign-in, with a second factor\",203.0.113.7,allowed";

type Job<'a> = Box<dyn FnMut() -> Duration + 'a>;

fn job<'a>(lab: &'a Lab, script: String, code: i32) -> Job<'a> {
    Box::new(move || timed(|| lab.shell(&script).exits(code)))
}

pub fn run(plot: &mut Plot) -> bool {
    let lab = Lab::new();
    lab.shell(&format!(
        "mkdir -p folder/small; yes '{ROW}' | head -n $((2**30 / {})) >folder/large
         head -n $(($(wc -l <folder/large) / 10)) folder/large >tenth
         head -c 20000000 /dev/urandom | split -b 4000 -a 4 - folder/small/",
        ROW.len() + 1
    ))
    .exits(0);
    [index(&lab, plot), growth(&lab), refusals(&lab)] == [true; 3]
}

fn index(lab: &Lab, plot: &mut Plot) -> bool {
    println!("\n| Folder | `--write-index` | `sha256sum` | Of that |\n|---|---|---|---|");
    plot.heading("A folder's index, against sha256sum");
    let mut is_met = false;
    for (name, folder) in
        [("5,000 files of 4 kB", "folder/small"), ("Those, and one of 1 GiB", "folder")]
    {
        let times = medians_of(
            ROUNDS,
            &mut [
                job(lab, format!("./guichet evidence {folder} --write-index index"), 0),
                job(lab, format!("find {folder} -type f -exec sha256sum {{}} + >sums"), 0),
            ],
        );
        let share = times[0].div_duration_f64(times[1]);
        println!(
            "| {name} | {} | {} | {share:.2} |",
            milliseconds(times[0]),
            milliseconds(times[1])
        );
        plot.bar(name, 1.0 / share, (folder == "folder").then_some(1.0));
        is_met = share <= 1.0;
    }
    is_met
}

fn growth(lab: &Lab) -> bool {
    println!("\n| 1 GiB, read as | Time | Of a tenth's time | Memory |\n|---|---|---|---|");
    let is_met = |kind: &&str| {
        let mut jobs = ["tenth", "folder/large"]
            .map(|path| job(lab, format!("./guichet evidence --type {kind} {path}"), 0));
        let times = medians_of(ROUNDS, &mut jobs);
        let growth = times[1].div_duration_f64(times[0]);
        let peak = peak_mib(lab, &["evidence", "--type", kind, "folder/large"], "/dev/null");
        println!("| `{kind}` | {} | {growth:.1} | {peak:.1} MiB |", milliseconds(times[1]));
        growth <= MAX_GROWTH && peak < MAX_MIB
    };
    ["file", "text", "table"].iter().filter(|kind| !is_met(kind)).count() == 0
}

fn refusals(lab: &Lab) -> bool {
    println!("\n| Past a limit | Refused in | Memory |\n|---|---|---|");
    lab.shell("truncate -s 65G huge.log; head -c 100M /dev/zero | tr '\\0' a >row.csv").exits(0);
    lab.put("pages.pdf", pdf(&[""; 10_001]));
    let cases = [
        ("A log of 65 GiB", "huge.log"),
        ("A row of 100 MiB", "row.csv"),
        ("10,001 pages", "pages.pdf"),
    ];
    let peaks = cases.map(|(name, path)| {
        let time = medians_of(ROUNDS, &mut [job(lab, format!("./guichet evidence {path}"), 1)])[0];
        let peak = peak_mib(lab, &["evidence", path], "/dev/null");
        println!("| {name} | {} | {peak:.1} MiB |", milliseconds(time));
        peak
    });
    peaks.iter().all(|peak| *peak < MAX_REFUSAL_MIB)
}
