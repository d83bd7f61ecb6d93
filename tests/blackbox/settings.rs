//! The flags of `serve`, and the same keys in a file.

use serde_json::json;

use crate::support::{CANARY, COMPARE, Lab, VERIFY, fixture};

#[test]
fn bad_flags_are_named_and_their_values_are_not() {
    let lab = Lab::new();
    let file = lab.put(CANARY, "{}");
    for (flags, words) in [
        (&["--current", &file][..], "--current needs --local-only"),
        (&["--local-only"], "--local-only needs --current"),
        (&["--previous", &file], "--previous needs --current"),
        (&["--signature", &file], "need --current"),
        (&[&file], "not one of the flags"),
        (&["--CANARY-7f3a"], "not one of the flags"),
        (&["--local-only", "--current"], "--current"),
        (&["--local-only", "--current", &file, "--current", &file], "given twice"),
        (&["--disclose", &file], "--disclose"),
        (&["--session-seconds", "0"], "--session-seconds"),
        (&["--user", "daemon"], "only root"),
        (&["--config", &file, "--local-only"], "--config takes the place"),
    ] {
        let stderr = lab.refusal(flags);
        assert!(stderr.contains(words), "{flags:?}: {stderr}");
    }
}

#[test]
fn disclose_verdict_withholds_every_counter() {
    let lab = Lab::new();
    let file = lab.put("export", fixture("valid/v5-basic.json"));
    let mut server = lab.serve_export(&file, &["--previous", &file, "--disclose", "verdict"]);
    let (verdict, comparison) = (server.result(VERIFY), server.result(COMPARE));
    assert_eq!((&verdict["valid"], &comparison["comparable"]), (&json!(true), &json!(true)));
    let said = format!("{verdict}{comparison}");
    assert!(
        !said.contains(|c: char| c.is_ascii_digit()) && !said.contains("reservation"),
        "{said}"
    );
}

#[test]
fn a_configuration_file_has_the_keys_of_the_flags() {
    let lab = Lab::new();
    let (export, signature) = (
        lab.put("export", fixture("detached/delivery.zip")),
        lab.put("signature", fixture("detached/signature-valid.json")),
    );
    let config = format!(
        "version = 1\nlocal-only = true\ncurrent = {export:?}\nprevious = {export:?}\nsignature = {signature:?}\n\
         trust-key = {signature:?}\ndisclose = \"verdict\"\nsession-messages = 1\n"
    );
    for text in [config.clone(), format!("\u{FEFF}{}", config.replace('\n', "\r\n"))] {
        let mut server = lab.serve(&["--config", &lab.put("config.toml", text)]);
        let verdict = server.result(VERIFY);
        assert_eq!((&verdict["signature"], verdict.get("counts")), (&json!("trusted"), None));
        assert_eq!(server.result(COMPARE)["comparable"], true);
        assert_eq!(server.error(VERIFY), "session_closed");
    }
}

#[test]
fn a_faulty_configuration_is_refused_by_its_line() {
    let lab = Lab::new();
    for (text, words) in [
        ("\ncurent = \"/CANARY-7f3a\"".into(), "line 2 has a key that is not a flag"),
        ("config = \"/CANARY-7f3a\"".into(), "line 1 has a key that is not a flag"),
        ("\n\ndisclose = \"CANARY-7f3a\"".into(), "line 3 has a value"),
        ("current = /CANARY-7f3a".into(), "line 1 is not valid TOML"),
        ("catalog = \"CANARY-7f3a\"".into(), "`catalog` must be an absolute path"),
        ("version = 2".into(), "only `version = 1`"),
        ("#".repeat(65_537), "larger than"),
    ] {
        let stderr = lab.refusal(&["--config", &lab.put("config.toml", text)]);
        assert!(stderr.contains(words), "{stderr}");
    }
    let writable = lab.put("config.toml", "");
    lab.serve(&["--config", &writable]).finish();
    lab.own(&writable, 0o664);
    assert!(lab.refusal(&["--config", &writable]).contains("chmod go-w"));
}

#[test]
fn allow_missing_forgives_absence_and_nothing_else() {
    let lab = Lab::new();
    let (file, absent) = (lab.put("export", fixture("valid/v5-basic.json")), lab.path("absent"));
    let mut server = lab
        .serve_export(&file, &["--allow-missing", "--previous", &absent, "--revocation", &absent]);
    assert_eq!(server.result(VERIFY)["revocation"], "absent");
    assert_eq!(server.result(COMPARE)["reasons"], json!(["previous_missing"]));

    lab.refusal(&["--allow-missing", "--local-only", "--current", &absent]);
    lab.refusal(&["--allow-missing", "--local-only", "--current", &file, "--trust-key", &absent]);
    lab.shell("ln -s nowhere absent").exits(0);
    lab.refusal(&["--allow-missing", "--local-only", "--current", &file, "--revocation", &absent]);
}
