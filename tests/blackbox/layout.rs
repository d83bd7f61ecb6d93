//! The trust boundary, as the source tree shows it.

use std::collections::BTreeSet;
use std::process::Command;

use crate::support::{Ran, repository};

fn linked_by(package: &str) -> BTreeSet<String> {
    let mut tree = Command::new(env!("CARGO"));
    tree.args([
        "tree",
        "--offline",
        "--locked",
        "--edges",
        "normal,no-proc-macro",
        "--prefix",
        "none",
        "--package",
        package,
    ]);
    let listing = Ran::from(tree.current_dir(repository(""))).exits(0).stdout;
    listing.lines().filter_map(|line| line.split(' ').next()).map(str::to_owned).collect()
}

const TOOLSETS: [&str; 5] =
    ["guichet-browser", "guichet-catalog", "guichet-checks", "guichet-evidence", "guichet-exports"];
/// The crates in which a message from the host is handled.
const SERVING: [&str; 10] = [
    "broker/browser",
    "broker/checks",
    "broker/catalog",
    "broker/core",
    "broker/evidence",
    "broker/exports",
    "broker/server",
    "broker/vault",
    "policy",
    "protocol",
];

fn files_that_match(pattern: &str, folders: &[&str]) -> BTreeSet<String> {
    let mut grep = Command::new("grep");
    grep.args(["-rlE", pattern, "--include=*.rs", "--exclude=build.rs"]).args(folders);
    Ran::from(grep.current_dir(repository(""))).stdout.lines().map(str::to_owned).collect()
}

#[test]
fn the_server_links_only_the_crates_that_its_list_names() {
    let list = std::fs::read_to_string(repository("broker/server/crates.txt")).unwrap();
    let listed = list.lines().filter(|line| !line.starts_with('#')).map(str::to_owned);
    assert_eq!(linked_by("guichet-server"), listed.collect());
}

#[test]
fn guichet_links_no_document_parser() {
    let main = std::fs::read_to_string(repository("packaging/bin/guichet.rs")).unwrap();
    assert!(!main.contains("guichet_workers"));
    let workers = linked_by("guichet-workers");
    let linked = ["guichet-cli", "guichet-helpers", "guichet-server"].map(linked_by);
    let parsers = ["calamine", "flate2", "hayro", "image", "p256", "quick-xml", "rusqlite", "zip"];
    for parser in ["guichet-workers"].into_iter().chain(parsers) {
        assert!(
            workers.contains(parser) && !linked.iter().any(|crates| crates.contains(parser)),
            "{parser}"
        );
    }
    assert!(!workers.contains("tokio") && !workers.contains("guichet-core"));
}

#[test]
fn the_core_knows_no_toolset_and_no_toolset_knows_another() {
    let toolsets_in = |package| {
        Vec::from_iter(
            linked_by(package).into_iter().filter(|name| TOOLSETS.contains(&name.as_str())),
        )
    };
    assert_eq!(toolsets_in("guichet-core"), [""; 0]);
    for toolset in TOOLSETS {
        assert_eq!(toolsets_in(toolset), [toolset]);
    }
    assert_eq!(toolsets_in("guichet-server"), TOOLSETS);
    assert!(!linked_by("guichet-server").contains("guichet-cli"));
}

#[test]
fn only_the_core_starts_a_process_or_writes_to_the_host() {
    let only = |pattern, files: &[&str]| {
        assert_eq!(Vec::from_iter(files_that_match(pattern, &SERVING)), files)
    };
    // `attempts.rs` runs in the audit's probes, which try to fork.
    only(
        r"posix_spawn|process::(\{.*)?Command|\bfork\(",
        &[
            "broker/core/src/supervisor/helper.rs",
            "broker/core/src/supervisor/process.rs",
            "policy/sandbox/src/os/attempts.rs",
        ],
    );
    // `life.rs` runs in a worker, whose output is its channel.
    only(
        r"\b(print|println|say)!|stdout\(\)",
        &["broker/core/src/mcp/host.rs", "policy/sandbox/src/life.rs"],
    );
    only(
        r"\b(eprint|eprintln|dbg)!|\bstderr\(\)|tracing::",
        &["broker/core/src/diagnostics.rs", "policy/sandbox/src/life.rs"],
    );
}

#[test]
fn one_module_holds_all_the_unsafe_code() {
    let folders = ["broker", "workers", "policy", "protocol", "packaging"];
    let found = files_that_match(r"\bunsafe (\{|fn|impl|extern)", &folders);
    assert!(
        !found.is_empty() && found.iter().all(|path| path.starts_with("policy/sandbox/src/os/")),
        "{found:?}"
    );
}

/// Without comments, blank lines and unit tests.
fn lines_of_code(files: impl IntoIterator<Item = String>) -> usize {
    let count = |file: String| {
        let text = std::fs::read_to_string(repository(&file)).unwrap();
        let code = text.lines().take_while(|line| !["#[test]", "#[cfg(test)]"].contains(line));
        code.map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//")).count()
    };
    files.into_iter().map(count).sum()
}

#[test]
fn the_core_and_the_auditors_reading_list_stay_small() {
    let core = lines_of_code(files_that_match("", &["broker/core"]));
    let list = std::fs::read_to_string(repository("docs/reading-list.txt")).unwrap();
    let marked = |mark| {
        Vec::from_iter(list.lines().filter_map(|line| line.strip_prefix(mark)?.split(' ').next()))
    };
    let (listed, left_out) =
        (files_that_match("", &marked("+ ")), files_that_match("", &marked("- ")));
    let reading_list = lines_of_code(listed.difference(&left_out).cloned());
    println!("core: {core}; reading list: {reading_list}; left out: {}", lines_of_code(left_out));
    assert!((1_000..=2_500).contains(&core) && (core..=5_000).contains(&reading_list));
}

#[test]
fn what_ships_is_built_without_the_tests_feature() {
    let features = |edges| {
        let mut tree = Command::new(env!("CARGO"));
        tree.args(["tree", "--offline", "--locked", "--format", "{f}", "--edges", edges]);
        Ran::from(tree.current_dir(repository(""))).exits(0).stdout
    };
    assert!(features("all").contains("internals") && !features("no-dev").contains("internals"));
}

#[test]
fn the_reference_lists_every_code_and_rule() {
    use guichet_protocol::export::{Obstacle, Reason, Rule, Warning};
    let manual = std::fs::read_to_string(repository("docs/exports.md")).unwrap();
    let codes = serde_json::json!([
        Reason::ALL,
        Warning::ALL,
        Obstacle::ALL,
        Rule::ALL,
        guichet_protocol::Fault::ALL
    ]);
    for code in codes.as_array().unwrap().iter().flat_map(|list| list.as_array().unwrap()) {
        assert!(manual.contains(&format!("`{}`", code.as_str().unwrap())), "{code}");
    }
}

#[test]
fn the_browsers_reference_lists_every_code() {
    let manual = std::fs::read_to_string(repository("docs/browser.md")).unwrap();
    for code in guichet_vault::Code::ALL {
        assert!(manual.contains(&format!("`{}`", code.word())), "{code:?}");
    }
}

#[test]
fn each_promise_of_the_threat_model_names_tests_that_exist() {
    let mut grep = Command::new("grep");
    grep.args([
        "-rh",
        "-A2",
        r"#\[test\]",
        "--include=*.rs",
        "tests/blackbox",
        "tests/browser",
        "protocol",
    ]);
    let tests = Ran::from(grep.current_dir(repository(""))).stdout;
    let model = std::fs::read_to_string(repository("docs/threat-model.md")).unwrap();
    let rows =
        model.lines().filter(|line| line.starts_with("| ") && !line.starts_with("| Promise"));
    let names: Vec<_> = rows.flat_map(|row| row.rsplit('|').nth(1).unwrap().split(',')).collect();
    assert!(names.len() > 20);
    for name in names {
        assert!(tests.contains(&format!("fn {}()", name.trim_matches([' ', '`']))), "{name}");
    }
}
