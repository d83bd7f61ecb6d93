//! `guichet checks init`.

use serde_json::{Value, json};

use crate::support::{CANARY, Lab};

/// The draft, and the outcome and failing rows of each of its checks.
fn drafted(files: &[(&str, String)]) -> (String, Value) {
    let lab = Lab::new();
    lab.folder("evidence");
    files.iter().for_each(|(name, text)| drop(lab.put(&format!("evidence/{name}"), text)));
    let draft = lab.run(&["checks", "init", "evidence"]).exits(0).stdout;
    lab.put("draft.toml", &draft);
    let ran = lab.run(&["checks", "run", "draft.toml", "--json", "--as-of", "2026-03-04"]);
    let outcome = |line: Value| {
        (line["id"].as_str().unwrap().to_owned(), json!([line["outcome"], line["failing"]]))
    };
    (draft, ran.json_lines().into_iter().map(outcome).collect())
}

#[test]
fn a_draft_runs_and_holds_no_value_but_those_of_a_marked_closed_list() {
    let row = |n: usize| {
        format!(
            "{CANARY}-{n};{};{};{n},5;0{}/02/2026;2026-01-02\n",
            ["admin", "member"][n % 2],
            ["oui", "non"][n % 2],
            n % 9 + 1
        )
    };
    let table = format!(
        "Title\nName;Role;MFA on;Score;Review;Last seen\n{}",
        String::from_iter((0..20).map(row))
    );
    let objects = json!({ "data": [{ "id": 1, "user": { "mail": CANARY } }, { "id": 2, "user": { "mail": CANARY } }] });
    let (draft, outcomes) = drafted(&[
        ("users.csv", table),
        ("tokens.json", objects.to_string()),
        ("no header.csv", format!("{CANARY}@example.com,1\n{CANARY}@example.org,2\n")),
        ("words.csv", "Private Words,Leave\nOther Words,Dismissed\n".into()),
        ("notes.md", CANARY.into()),
    ]);
    for line in [
        r#"role = { type = "text", values = ["admin", "member"] }  # Review"#,
        r#"mfa_on = "boolean""#,
        r#"score = { type = "number", decimal = "," }"#,
        r#"review = "text"  # Review: a date"#,
        r#"last_seen = "date""#,
        "# Left out: no header.csv",
        "# Left out: words.csv",
    ] {
        assert!(draft.contains(line), "{line}\n{draft}");
    }
    assert!(!draft.contains(CANARY));
    let pass = json!(["pass", 0]);
    assert_eq!(
        outcomes,
        json!({ "tokens-can-be-read": pass, "users-can-be-read": pass, "documents-hold-no-secret": pass })
    );
}

#[test]
fn known_formats_bring_checks_that_find_what_is_planted() {
    let aws = "user,arn,user_creation_time,password_enabled,password_last_used,mfa_active,access_key_1_active,\
        access_key_1_last_rotated,access_key_2_active,access_key_2_last_rotated\n\
        <root_account>,a,2020-01-01T00:00:00+00:00,not_supported,2026-03-01T00:00:00+00:00,true,false,N/A,false,N/A\n\
        one,b,2020-01-01T00:00:00+00:00,true,no_information,false,true,2025-01-01T00:00:00+00:00,false,N/A\n";
    let driver = json!({ "name": "a", "rules": [{ "id": "r", "defaultConfiguration": { "level": "error" } }] });
    let results = json!([{ "ruleId": "r" }, { "ruleId": "r", "level": "note" }, { "ruleId": "s" }]);
    let flaw = json!({ "VulnerabilityID": "v", "PkgName": "p", "Severity": "CRITICAL", "PublishedDate": "2026-01-01T00:00:00Z" });
    let finding = |status| json!({ "finding_info": {}, "metadata": { "event_code": "e" }, "status_code": status, "severity": "High", "resources": [{ "uid": "u" }] });
    let nested = json!([{ "name": "a", "version": "1", "licenses": [{}], "components": [{ "name": "b", "version": "2" }] }]);
    let (_, outcomes) = drafted(&[
        ("aws.csv", aws.into()),
        ("scan.sarif", json!({ "runs": [{ "tool": { "driver": driver }, "results": results }] }).to_string()),
        ("trivy.json", json!({ "SchemaVersion": 2, "ArtifactName": "a", "Results": [{ "Vulnerabilities": [flaw] }] }).to_string()),
        ("clean.json", json!({ "SchemaVersion": 2, "ArtifactName": "a" }).to_string()),
        ("prowler.json", json!([finding("PASS"), finding("FAIL")]).to_string()),
        ("bom.json", json!({ "bomFormat": "CycloneDX", "components": nested }).to_string()),
    ]);
    let (pass, fail) = (json!(["pass", 0]), json!(["fail", 1]));
    let expected = json!({
        "aws-console-users-have-mfa": fail,
        "aws-root-has-no-key": pass,
        "aws-keys-are-rotated": fail,
        "aws-passwords-are-in-use": fail,
        "bom-states-versions": pass,
        "bom-states-licences": fail,
        "clean-no-critical-is-overdue": pass,
        "clean-fixes-are-applied": pass,
        "prowler-no-severe-failure": fail,
        "scan-has-no-error": fail,
        "trivy-no-critical-is-overdue": fail,
        "trivy-fixes-are-applied": pass,
    });
    assert_eq!(outcomes, expected);
}
