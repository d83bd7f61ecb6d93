//! The policy files: what they promise, that each rule is needed, and the commands that read them.

use std::collections::BTreeSet;

use guichet_policy::{Arch, Grant, Grants, PolicyName, Range, compiled, parsed, seccomp};
use guichet_protocol::export::{Entry, Obstacle, Reason, RevocationState, SignatureState, Warning};
use guichet_protocol::{Cause, sha256_hex};
use image::ImageFormat::{Jpeg, Png};
use serde_json::{Value, json};

use crate::support::documents::{docx, file, noise, pdf, request, utf16, xlsx};
use crate::support::export::{sealed, with_answers};
use crate::support::lab::WORKER;
use crate::support::{Lab, Ran, Server, VERIFY, repository};

fn explained(lab: &Lab, name: &str, flags: &[&str]) -> Value {
    lab.run(&[&["policy", "explain", name, "--json"], flags].concat()).exits(0).json()["policies"]
        [0]
    .take()
}

#[test]
fn the_binary_embeds_every_file_in_the_folder() {
    let lab = Lab::new();
    let files = std::fs::read_dir(repository("policy"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: BTreeSet<_> = files
        .filter_map(|file| Some(file.strip_suffix(".toml")?.to_owned()))
        .filter(|name| name != "Cargo")
        .collect();
    let listed = lab.run(&["policy", "explain", "--json"]).json();
    assert_eq!(names.len(), listed["policies"].as_array().unwrap().len());
    for name in names {
        let text = std::fs::read_to_string(repository(&format!("policy/{name}.toml"))).unwrap();
        assert_eq!(lab.run(&["policy", "show", &name]).exits(0).stdout, text);
        assert_eq!(explained(&lab, &name, &[])["sha256"], sha256_hex(text));
    }
    lab.run(&["policy", "show", "other"]).exits(2).says("the policies are broker");
}

#[test]
fn every_policy_compiles_for_both_architectures() {
    for name in PolicyName::ALL {
        for (arch, grants) in Arch::ALL
            .into_iter()
            .flat_map(|arch| [(arch, Grants::default()), (arch, Grants::all())])
        {
            assert!(!seccomp::compile(&parsed(*name), &grants, arch).unwrap().is_empty());
        }
    }
}

#[test]
fn the_export_worker_has_six_syscalls_and_167_bits() {
    let lab = Lab::new();
    let export = explained(&lab, "export", &[]);
    assert_eq!(
        export["syscalls"],
        json!(["write", "brk", "mmap", "mremap", "munmap", "exit_group"])
    );
    // Checks, reasons, warnings, counts, provenance, comparison, and one for the failures.
    assert_eq!(export["disclosure_bits"], 7 + 31 + 7 + 45 + 5 + 71 + 1);
    assert_eq!(export["content_grants"], json!(["operator"]));
    assert_eq!(
        explained(&lab, "export", &["--disclose", "verdict"])["disclosure_bits"],
        167 - 45 - 61
    );
}

#[test]
fn explain_gives_every_reason_and_a_deployments_own_grants() {
    let lab = Lab::new();
    let mut all = lab
        .run(&["policy", "explain"])
        .exits(0)
        .says("Disclosure bound: 167 bits")
        .says("0 to 16383 (14 bits)");
    for name in PolicyName::ALL {
        for rule in parsed(*name).syscalls_in_effect(Arch::NATIVE, &Grants::all()) {
            all = all.says(&format!("{} {}", rule.name, rule.reason));
        }
    }
    let deployed = lab.run(&[
        "policy",
        "explain",
        "--local-only",
        "--current",
        "/srv/export.zip",
        "--disclose",
        "verdict",
    ]);
    let deployed = deployed
        .exits(0)
        .says("/srv/export.zip, read once")
        .says("but no counter")
        .says("61 bits")
        .stdout;
    assert!(
        ["fdatasync", "current.counts", "findings"]
            .iter()
            .all(|withheld| !deployed.contains(withheld))
    );
    let has_sync = |flags| {
        explained(&lab, "broker", flags)["syscalls"]
            .as_array()
            .unwrap()
            .contains(&json!("fdatasync"))
    };
    assert!(has_sync(&["--journal", "/srv/journal"]) && !has_sync(&[]));
}

#[test]
fn the_closed_lists_of_the_policy_are_those_of_the_protocol() {
    let policy = parsed(PolicyName::Export);
    let listed = |path: &str| {
        let field = policy
            .replies
            .iter()
            .flat_map(|reply| &reply.fields)
            .find(|field| field.path == path)
            .unwrap();
        let (Range::OneOf { values } | Range::SetOf { values }) = field.range() else {
            panic!("{path}")
        };
        json!(values)
    };
    assert_eq!(
        listed("cause"),
        json!(Vec::from_iter(Cause::ALL.iter().filter(|cause| **cause != Cause::TooLarge)))
    );
    assert_eq!(listed("current.reasons"), json!(Reason::ALL));
    assert_eq!(listed("current.warnings"), json!(Warning::ALL));
    assert_eq!(listed("provenance.signature"), json!(SignatureState::ALL));
    assert_eq!(listed("provenance.revocation"), json!(RevocationState::ALL));
    assert_eq!(listed("comparison.obstacles"), json!(Obstacle::ALL));
    assert_eq!(listed("entry"), json!(Entry::ALL));
}

#[test]
fn a_reply_field_that_the_policy_does_not_name_is_refused() {
    let lab = Lab::patched(PolicyName::Export, |policy| {
        for reply in &mut policy.replies {
            reply.fields.retain(|field| field.path != "current.checks.links");
        }
    });
    let file = lab.put("export", sealed(&with_answers([("Q", "A")])));
    assert_eq!(lab.serve_export(&file, &[]).error(VERIFY), "worker_bad_reply");
}

/// Honest work that needs every rule in effect for the named policy, with or
/// without evidence. Returns whether it all went well.
fn works(lab: &Lab, policy: &str, with_evidence: bool) -> bool {
    if policy.starts_with("catalog") {
        return crate::catalog::works(lab, policy);
    } else if policy.starts_with("query") {
        return crate::checks::works(lab);
    } else if policy == "index" {
        return crate::evidence::folders::works(lab);
    }
    let call = |name, arguments| ("tools/call", json!({ "name": name, "arguments": arguments }));
    let review = |kind, bytes: Vec<u8>| {
        let name = bytes.len().to_string();
        lab.put(&name, bytes);
        call("review_evidence", request(json!([file(&name, kind)])))
    };
    let (journal, root) = (lab.path("journal"), format!("lab={}", lab.root()));
    let mut flags = vec!["serve"];
    let export;
    let requests = if with_evidence {
        flags.extend(["--root", &root, "--show-pixels", "lab"]);
        let cell = |value: &str| format!("<row><c><v>{value}</v></c></row>");
        let files = match policy {
            "table" => vec![
                xlsx(&[&cell("=1").repeat(9_000), &cell(&"1&#49;".repeat(400_000))], &[])
                    .to_bytes(),
                // One cell makes a large block grow.
                format!("a\n{}", "b".repeat(3_000_000)).into(),
            ],
            "pdf" => vec![pdf(&vec!["0 0 9 9 re f ".repeat(2_000).as_str(); 200])],
            "image" => vec![noise(700, 700, Jpeg), noise(700, 700, Png), noise(90_000, 4, Png)],
            "document" => vec![
                docx(&"<p><t>a &amp; b</t></p>".repeat(40_000)),
                docx(&format!("<p><t>{}</t></p>", "a".repeat(70_000))),
            ],
            _ => vec![
                utf16(&format!("\u{FEFF}{}", "漢".repeat(20_000))),
                utf16(&format!("\u{FEFF}{}", "漢".repeat(40_000))),
                utf16(&format!("\u{FEFF}{}", "漢".repeat(400_000))),
                // Skipping the NULs makes a large block grow.
                "漢漢漢\0".repeat(90_000).into(),
            ],
        };
        let kind = if policy == "broker" { "text" } else { policy };
        let inline = json!({ "id": "a", "role": "other", "type": "file", "contentBase64": "AAAA".repeat(99_000) });
        let inline = (policy == "file").then(|| call("review_evidence", request(json!([inline]))));
        files.into_iter().map(|bytes| review(kind, bytes)).chain(inline).collect()
    } else {
        let (answer, texts) =
            ("a".repeat(200), Vec::from_iter((0..5_000).map(|number| number.to_string())));
        export = lab.put(
            "export",
            sealed(&with_answers(texts.iter().map(|text| (text.as_str(), answer.as_str())))),
        );
        flags.extend(["--journal", &journal, "--local-only", "--current", &export]);
        vec![
            call(VERIFY, json!({})),
            ("ping", json!({ "large": vec![0; 30_000] })),
            ("ping", json!({ "many": vec![[0]; 15_000] })),
        ]
    };
    let mut server = Server::start(&mut lab.guichet(&flags));
    let served = requests.into_iter().all(|(method, params)| {
        server.ask(method, params);
        server
            .try_next()
            .is_some_and(|reply| reply["result"].is_object() && reply["result"]["isError"] != true)
    });
    server.close_input();
    served && server.wait() == 0
}

#[test]
fn removing_any_one_syscall_rule_breaks_honest_work() {
    use PolicyName::*;
    let mut unneeded = Vec::new();
    // The browser's own tests do the same for its rules.
    for name in [
        Broker,
        CatalogBuild,
        Catalog,
        Document,
        Export,
        File,
        Image,
        Index,
        Pdf,
        Query,
        QueryCompile,
        Table,
        Text,
    ] {
        let is_for_evidence = ![Broker, Export].contains(&name);
        assert!(works(&Lab::new(), name.code(), is_for_evidence), "{name:?}");
        for (at, rule) in parsed(name).syscalls.into_iter().enumerate() {
            let is_for_elsewhere = rule.needed_by.is_some()
                || rule.when == Some(Grant::Browser)
                || rule.arch.is_some_and(|arch| arch != Arch::NATIVE);
            let without_it = || {
                Lab::patched(name, |policy| {
                    policy.syscalls.remove(at);
                    // These are not in effect here, and make room for longer filters.
                    policy.syscalls.retain(|rule| rule.when != Some(Grant::Browser));
                })
            };
            let with_evidence =
                is_for_evidence || matches!(rule.when, Some(Grant::Evidence | Grant::Workers));
            let work = match rule.when {
                Some(Grant::Checks) => Query,
                Some(Grant::Walking) => Index,
                _ => name,
            };
            if !is_for_elsewhere && works(&without_it(), work.code(), with_evidence) {
                unneeded.push(format!("{name:?}: {} {:?}", rule.name, rule.when));
            }
        }
    }
    assert_eq!(unneeded, [""; 0]);
}

#[test]
fn both_executables_hold_what_the_policy_files_compile_to() {
    let lab = Lab::new();
    for program in ["guichet", WORKER] {
        let bytes = std::fs::read(lab.path(program)).unwrap();
        for name in PolicyName::ALL {
            let text = std::fs::read_to_string(repository(&format!("policy/{}.toml", name.code())));
            let policy = guichet_policy::Policy::parse(&text.unwrap()).unwrap();
            let compiled = compiled::encode(policy, Arch::NATIVE).unwrap();
            assert!(memchr::memmem::find(&bytes, &compiled).is_some(), "{program} {name:?}");
        }
    }
}

#[test]
fn the_evidence_workers_have_few_syscalls_and_say_content_only_for_pixels() {
    let lab = Lab::new();
    for (name, syscalls, content_grants) in [
        ("text", 7, json!([])),
        ("table", 7, json!([])),
        ("document", 6, json!([])),
        ("file", 5, json!([])),
        ("pdf", 6, json!(["show_pixels"])),
        ("image", 6, json!(["show_pixels"])),
    ] {
        let worker = explained(&lab, name, &[]);
        assert_eq!(
            (worker["syscalls"].as_array().unwrap().len(), &worker["content_grants"]),
            (syscalls, &content_grants)
        );
        assert!(worker["disclosure_bits"].as_u64() > Some(256));
        let with_pixels = explained(&lab, name, &["--root", "lab=/srv", "--show-pixels", "lab"]);
        assert_eq!(with_pixels["disclosure_bits"].is_null(), content_grants != json!([]));
    }
}

#[test]
fn the_manual_states_the_bound_of_each_evidence_worker() {
    let (lab, manual) =
        (Lab::new(), std::fs::read_to_string(repository("docs/evidence.md")).unwrap());
    for name in ["text", "table", "document", "pdf", "image", "file", "index"] {
        let bits = &explained(&lab, name, &[])["disclosure_bits"];
        assert!(manual.contains(&format!("| `{name}` | {bits} |")), "{name}: {bits}");
    }
}

/// The embedded set against a copy of it in which `from` has become `to`.
fn diff(policy: &str, from: &str, to: &str) -> (Ran, Ran) {
    let lab = Lab::new();
    lab.folder("edited");
    for (name, text) in
        PolicyName::ALL.iter().map(|name| (name.code(), guichet_policy::text(*name)))
    {
        assert!(name != policy || text.contains(from), "{from}");
        lab.put(
            &format!("edited/{name}.toml"),
            if name == policy { text.replace(from, to) } else { text.to_string() },
        );
    }
    (lab.run(&["policy", "diff", "embedded", "edited"]), lab.run(&["policy", "diff", "edited"]))
}

#[test]
fn diff_reports_changes_of_authority_and_fails_on_a_widening() {
    let brk = r#"{ name = "brk""#;
    for (policy, from, to, words) in [
        ("export", brk, r#"{ name = "openat", reason = "x" }, { name = "brk""#, "export: +openat"),
        (
            "export",
            r#"args = [{ index = 0, equals = 1 }], "#,
            "",
            "export: +write with any arguments",
        ),
        (
            "export",
            r#"{ index = 2, lacks = "PROT_EXEC" }, "#,
            "",
            "+mmap if argument 3 has MAP_ANONYMOUS and argument 3 lacks MAP_SHARED",
        ),
        ("export", "max = 16383", "max = 1048575", "evidence_references 16383 -> 1048575, +6 bits"),
        (
            "export",
            r#""possible_secret"]"#,
            r#""possible_secret", "x"]"#,
            "+judgement.current.warnings has x, +1 bits",
        ),
        (
            "export",
            r#"["read_file"]"#,
            r#"["read_file", "write_file"]"#,
            "+write_file beneath handed_directories",
        ),
        ("export", "value = 256", "value = 512", "memory_mib 256 -> 512"),
        ("export", r#"{ on = "processes""#, "#", "processes 0 -> unlimited"),
        ("export", "count = 6", "count = 7", "descriptor directory 6 -> 7"),
        ("export", "when = \"operator\"\n", "", "+content"),
        ("export", r#"when = "counters", "#, "", "(with no grant)"),
        ("broker", r#""flock", when = "journal""#, r#""flock""#, "broker: +flock"),
        (
            "broker",
            r#"{ name = "flock""#,
            r#"{ name = "socket", when = "journal", reason = "x" }, { name = "flock""#,
            "+socket (with journal)",
        ),
    ] {
        let (widened, narrowed) = diff(policy, from, to);
        widened.exits(1).says(words).says("WIDENED");
        narrowed.exits(0).says("only narrowed");
    }
    let huge = i64::MAX;
    diff("export", "count = 6", &format!("count = {huge}")).0.exits(2).says("expected u16");
    diff("export", "max = 16383", &format!("max = {huge}, list = {huge}"))
        .0
        .exits(1)
        .says("WIDENED");
    diff("export", "Exit the", "End the").0.exits(0).says("No change of authority");
    diff("export", brk, r#"{ name = "no_such_call""#).0.exits(2).says("no syscall `no_such_call`");
    diff("export", "max = 16383", "max = 16383, maximum = 1").0.exits(2).says("export.toml");
    diff("export", r#"reason = "Exit the process.""#, r#"reason = """#)
        .0
        .exits(2)
        .says("no reason");
}
