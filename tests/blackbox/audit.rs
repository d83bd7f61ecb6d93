//! `guichet audit`, on the shipped policies and on widened ones.

use guichet_policy::{Policy, PolicyName};
use serde_json::{Value, json};

use crate::support::Lab;

fn failures(report: &Value) -> Vec<String> {
    let failed =
        report["probes"].as_array().unwrap().iter().filter(|probe| probe["blocked"] != true);
    let name = |probe: &Value| {
        format!("{} {}", probe["policy"].as_str().unwrap(), probe["probe"].as_str().unwrap())
    };
    let mut names: Vec<_> = failed.map(name).collect();
    names.dedup();
    names
}

fn assert_the_page_says_what_explain_says(lab: &Lab) {
    let page = std::fs::read_to_string(lab.path("report.html")).unwrap();
    let explained = lab.run(&["policy", "explain", "--json"]).json();
    let workers =
        explained["policies"].as_array().unwrap().iter().filter(|it| it["role"] == "worker");
    for name in workers.map(|worker| worker["name"].as_str().unwrap()) {
        let said = lab.run(&["policy", "explain", name]).stdout;
        let bound: Vec<_> =
            said.split_once("Disclosure bound:").unwrap().1.split_whitespace().collect();
        assert!(page.contains(&format!("<dt>{name}</dt><dd>{}</dd>", bound.join(" "))), "{name}");
    }
    assert!(page.contains("<dt>catalog</dt><dd>content") && !page.contains("at most 5 bits"));
    assert_eq!(page.matches("bits, or content with --show-pixels").count(), 2);
}

#[test]
fn with_the_flags_of_serve_it_shows_that_deployment_alone_and_can_be_signed() {
    let lab = Lab::new();
    lab.shell("ssh-keygen -q -t ed25519 -N '' -f key && echo \"me $(cat key.pub)\" >signers")
        .exits(0);
    let line = format!(
        "audit --json --html page.html --sign key --local-only --current {} --journal {} --budget 700/day",
        lab.path("export"),
        lab.path("journal")
    );
    let report = lab.run(&Vec::from_iter(line.split(' '))).exits(0).json();
    let mut probed =
        Vec::from_iter(report["probes"].as_array().unwrap().iter().map(|it| &it["policy"]));
    probed.dedup();
    assert_eq!(json!(probed), json!(["broker", "export"]));
    let export = &report["processes"][1];
    let bits = export["disclosure_bits"].as_u64().unwrap();
    assert_eq!(export["disclosure_bytes"], bits.div_ceil(8));

    let page = lab.shell("cat page.html").stdout;
    let machine = lab.shell("uname -n").stdout;
    for shown in [machine.trim(), "700", "munmap", &format!("{} bytes", bits.div_ceil(8))] {
        assert!(page.contains(shown), "{shown}");
    }
    assert!(!page.contains("catalog") && !page.contains("chromium"));
    let verify = "ssh-keygen -Y verify -n guichet -f signers -I me -s page.html.sig <page.html";
    lab.shell(verify).exits(0);
    lab.shell(&format!("echo >>page.html; {verify}")).exits_otherwise_than(0);
}

#[test]
fn every_attempt_is_stopped_and_every_control_succeeds() {
    let lab = Lab::new();
    let temporary = lab.folder("temporary");
    let mut audit = lab.guichet(&["audit", "--json", "--html", "report.html"]);
    let report = crate::support::Ran::from(audit.env("TMPDIR", &temporary)).exits(0).json();
    let probes = report["probes"].as_array().unwrap();
    assert!(
        probes.iter().all(|probe| probe["blocked"] == true && probe["control_succeeded"] == true)
    );
    assert_eq!(std::fs::read_dir(temporary).unwrap().count(), 0);

    assert_the_page_says_what_explain_says(&lab);

    let abi = report["landlock_abi"].as_u64().unwrap();
    // On a capped kernel, this shows that the cap holds.
    assert!(
        std::env::var("GUICHET_TEST_LANDLOCK_ABI").ok().is_none_or(|cap| cap == abi.to_string())
    );
    let from_abi =
        |first| if abi >= first { json!(["landlock", "seccomp"]) } else { json!(["seccomp"]) };
    let expected = [
        (&["read", "list", "write", "execute", "trace"][..], from_abi(1)),
        (&["connect", "bind"], from_abi(4)),
        (&["signal"], from_abi(6)),
        (&["stat", "socket", "map_executable"], json!(["seccomp"])),
        (&["fork"], json!(["seccomp", "limits"])),
        (&["exceed_memory"], json!(["limits"])),
        (&["exceed_time", "overrun_reply"], json!(["supervisor"])),
    ];
    let jailed = probes.iter().filter(|probe| probe["policy"] == "chromium");
    assert!(
        jailed.clone().count() >= 5
            && jailed.clone().all(|probe| probe["stopped_by"] == json!(["landlock"]))
    );
    for policy in guichet_policy::PolicyName::ALL
        .iter()
        .map(|name| name.code())
        .filter(|name| !["chromium", "keeper", "usher"].contains(name))
    {
        for (names, layers) in
            expected.iter().filter(|(_, layers)| policy != "broker" || layers[0] != "supervisor")
        {
            for name in *names {
                let probe = probes
                    .iter()
                    .find(|probe| probe["policy"] == policy && probe["probe"] == *name);
                assert_eq!(&probe.unwrap()["stopped_by"], layers, "{policy} {name}");
            }
        }
    }

    let binary = guichet_protocol::sha256_hex(std::fs::read(&lab.binary).unwrap());
    let page = std::fs::read_to_string(lab.path("report.html")).unwrap();
    assert!(
        report["binary_sha256"] == binary
            && page.contains(&binary)
            && page.contains("<svg")
            && page.contains("<table")
    );
    assert!(
        ["<script", "src=", "href=", "url(", "@import"]
            .iter()
            .all(|fetching| !page.contains(fetching))
    );
}

#[test]
fn widening_a_policy_makes_the_audit_fail() {
    let widened = guichet_policy::text(PolicyName::Export)
        .replace(r#"name = "mremap""#, r#"name = "openat""#)
        .replace(r#"name = "munmap""#, r#"name = "execve""#)
        .replace(r#"name = "brk""#, r#"name = "stat""#)
        .replace(r#"["read_file"]"#, r#"["write_file"]"#)
        .replace(r#"{ on = "cpu_seconds""#, "#")
        .replace(r#"{ on = "file_bytes""#, "#")
        .replace(r#"lacks = "PROT_EXEC""#, "lacks = 0")
        .replace(r#"{ on = "memory_mib""#, "#");
    let lab = Lab::patched(PolicyName::Export, |policy| *policy = Policy::parse(&widened).unwrap());
    let report = lab.run(&["audit", "--json"]).exits(1).json();
    let expected = [
        "read",
        "stat",
        "list",
        "write",
        "execute",
        "map_executable",
        "exceed_memory",
        "exceed_file_size",
        "exceed_time",
    ];
    assert_eq!(failures(&report), expected.map(|probe| format!("export {probe}")));
    let in_granted_folder = |probe: &&Value| {
        probe["attempt"] == "write in a granted folder" && probe["blocked"] != true
    };
    assert_eq!(report["probes"].as_array().unwrap().iter().filter(in_granted_folder).count(), 1);
    // Landlock still held, and the audit must not let that hide the hole.
    let read =
        report["probes"].as_array().unwrap().iter().find(|probe| probe["blocked"] != true).unwrap();
    assert_eq!(json!([read["stopped_by"], read["got_past"]]), json!([["landlock"], ["seccomp"]]));
}
