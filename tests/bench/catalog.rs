//! Each catalog tool on a system of 1,500 tokens, beside the TypeScript server's start-up.

use std::cell::RefCell;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::exports::baseline;
use crate::support::server::payload;
use crate::support::{Lab, Ran, corpus, repository, status_field};
use crate::{Plot, medians, milliseconds, timed};

const TOKENS: u64 = 1_500;
const TARGET: f64 = 30.0;

/// Primer's 1,353 tokens in 12 themes, made up to 1,500, with Shoelace's 58 components and our manual.
fn stage(lab: &Lab) {
    let folder = lab.folder("system");
    let manifest = "tests/peers/node_modules/@shoelace-style/shoelace/dist/custom-elements.json";
    let mut copy = Command::new("cp");
    copy.args(["-r", "--no-preserve=mode"]);
    copy.args(
        ["github-primer", "github-primer.resolver.json"].map(|name| corpus("catalog").join(name)),
    );
    Ran::from(copy.args([repository(manifest), repository("docs")]).arg(folder)).exits(0);
    let more: String = (1_353..TOKENS).map(|n| format!("--space-{n}: {}px;", n % 200)).collect();
    lab.put("system/more.css", format!(":root {{ {more} }}"));
}

fn calls() -> [(&'static str, Value); 7] {
    let line = "<sl-button siz=\"small\" className=\"p-[13px]\" style={{ color: '#1f2329' }}>Save</sl-button>\n";
    [
        ("list_components", json!({})),
        ("get_component", json!({ "slug": "input" })),
        ("get_tokens", json!({ "query": "border", "theme": "dark" })),
        (
            "check_contrast",
            json!({ "foreground": "fgColor.disabled", "background": "bgColor.default" }),
        ),
        ("validate_snippet", json!({ "language": "tsx", "code": line.repeat(5) })),
        ("search_docs", json!({ "query": "disclosure bound of a worker" })),
        ("get_decision", json!({ "query": "opening frame" })),
    ]
}

pub fn run(plot: &mut Plot) -> bool {
    let lab = Lab::new();
    stage(&lab);
    let build = || lab.run(&["catalog", "build", "system", "-o", "pack"]).exits(0);
    build().says(&format!("{TOKENS} tokens"));
    let serve = || lab.serve(&["--catalog", "pack"]);
    let (server, calls) = (RefCell::new(serve()), calls());
    let call = |tool, arguments: &Value| {
        let result = server.borrow_mut().call(tool, arguments.clone());
        assert!(result.get("isError").is_none() && payload(&result)["total"] != 0, "{result}");
    };
    let mut jobs: Vec<Box<dyn FnMut() -> Duration>> = vec![
        Box::new(|| baseline("1")),
        Box::new(|| baseline("2")),
        Box::new(|| timed(build)),
        Box::new(|| timed(serve)),
    ];
    for (tool, arguments) in &calls {
        jobs.push(Box::new(move || timed(|| call(tool, arguments))));
    }
    let times = medians(&mut jobs);
    let baseline = times[0].min(times[1]);
    println!(
        "\nA pack of {} kB builds in {}, and its server starts in {}. The baseline is {}. The broker peaks at {}.\n",
        std::fs::metadata(lab.path("pack")).unwrap().len() / 1_000,
        milliseconds(times[2]),
        milliseconds(times[3]),
        milliseconds(baseline),
        status_field(server.borrow().pid(), "VmHWM").unwrap(),
    );
    println!("| Tool | One call | Of the baseline | Target |\n|---|---|---|---|");
    plot.heading("Catalog, against a TypeScript start-up");
    let mut all_met = true;
    for ((tool, _), time) in calls.iter().zip(&times[4..]) {
        let ratio = baseline.div_duration_f64(*time);
        let outcome = if ratio >= TARGET { "met" } else { "MISSED" };
        println!("| `{tool}` | {} | 1/{ratio:.1} | 1/{TARGET}: {outcome} |", milliseconds(*time));
        plot.bar(tool, ratio, Some(TARGET));
        all_met &= ratio >= TARGET;
    }
    all_met
}
