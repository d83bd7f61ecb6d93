//! Signatures, revocations and the trusted key.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use p256::ecdsa::signature::Signer;
use p256::ecdsa::{Signature, SigningKey};
use serde_json::{Value, json};

use crate::support::export::canonical_without;
use crate::support::{Lab, VERIFY, fixture};

fn detached(name: &str) -> Value {
    serde_json::from_slice(&fixture(&format!("detached/{name}.json"))).unwrap()
}

fn key(seed: u8) -> SigningKey {
    SigningKey::from_slice(&[seed; 32]).unwrap()
}

fn point(seed: u8) -> Vec<u8> {
    key(seed).verifying_key().to_sec1_point(false).as_bytes().to_vec()
}

fn jwk(seed: u8) -> Value {
    let [x, y] = [1..33, 33..65].map(|range| URL_SAFE_NO_PAD.encode(&point(seed)[range]));
    json!({ "kty": "EC", "crv": "P-256", "x": x, "y": y })
}

fn signature(seed: u8, subject_type: &str, subject: &Value) -> String {
    let mut document = detached("signature-valid");
    document["subjectType"] = subject_type.into();
    document["subjectFingerprint"] = subject.clone();
    document["publicKeyJwk"] = jwk(seed);
    let signature: Signature = key(seed).sign(canonical_without(&document, "signature").as_bytes());
    document["signature"] = URL_SAFE_NO_PAD.encode(signature.to_bytes()).into();
    document.to_string()
}

/// The issuer's key has seed 1, and a stranger's seed 2.
pub fn lab() -> Lab {
    let lab = Lab::new();
    let revocation = detached("revocation-valid");
    let (of_export, of_revocation) =
        (&revocation["deliveryFingerprint"], &revocation["fingerprint"]);
    lab.put("export", fixture("detached/delivery.zip"));
    lab.put("revocation", revocation.to_string());
    lab.put("key", jwk(1).to_string());
    lab.put("by-issuer", signature(1, "delivery", of_export));
    lab.put("by-stranger", signature(2, "delivery", of_export));
    lab.put("mislabelled", signature(1, "revocation", of_export));
    lab.put("revoked-by-issuer", signature(1, "revocation", of_revocation));
    lab.put("revoked-by-stranger", signature(2, "revocation", of_revocation));
    lab.put("oversized", signature(1, "delivery", of_export) + &" ".repeat(131_072));
    lab
}

#[test]
fn the_states_and_the_exit_status_follow_the_files_given() {
    let lab = lab();
    for (flags, signature, revocation, code) in [
        ("", "absent", "absent", 0),
        ("--signature by-issuer", "untrusted", "absent", 0),
        ("--signature by-issuer --trust-key key", "trusted", "absent", 0),
        ("--signature by-stranger --trust-key key", "untrusted", "absent", 1),
        ("--trust-key key", "absent", "absent", 1),
        ("--signature mislabelled --trust-key key", "invalid", "absent", 1),
        ("--signature oversized", "invalid", "absent", 1),
        ("--signature revoked-by-issuer", "invalid", "absent", 1),
        ("--revocation key", "absent", "invalid", 1),
        ("--revocation revocation --signature by-issuer --trust-key key", "trusted", "unsigned", 1),
        ("--revocation revocation --signature revoked-by-stranger", "untrusted", "signed", 1),
        (
            "--revocation revocation --signature revoked-by-stranger --trust-key key",
            "untrusted",
            "unsigned",
            1,
        ),
        (
            "--revocation revocation --signature by-issuer --signature revoked-by-issuer --trust-key key",
            "trusted",
            "signed",
            1,
        ),
    ] {
        let absolute =
            |word: &str| if word.starts_with("--") { word.into() } else { lab.path(word) };
        let flags: Vec<String> = flags.split_whitespace().map(absolute).collect();
        let flags: Vec<_> = flags.iter().map(String::as_str).collect();
        let mut server = lab.serve_export(&lab.path("export"), &flags);
        let line =
            lab.run(&[&["verify", "--json", "export"], &flags[..]].concat()).exits(code).json();
        for answer in [server.result(VERIFY), line] {
            let states = json!([answer["valid"], answer["signature"], answer["revocation"]]);
            assert_eq!(states, json!([true, signature, revocation]), "{flags:?}");
        }
        server.finish();
    }
}

#[test]
fn a_signature_over_an_export_that_is_not_valid_is_invalid() {
    let lab = lab();
    let mut export = fixture("detached/delivery.zip");
    export.push(0);
    lab.put("export", export);
    let line = lab
        .run(&["verify", "--json", "export", "--signature", "by-issuer", "--trust-key", "key"])
        .exits(1)
        .json();
    assert_eq!(line["signature"], "invalid");
}

#[test]
fn the_trusted_key_may_be_a_jwk_a_signature_pem_or_der() {
    let lab = lab();
    let der = [STANDARD.decode("MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgA=").unwrap(), point(1)].concat();
    let text = STANDARD.encode(&der);
    lab.put(
        "key.pem",
        format!(
            "-----BEGIN PUBLIC KEY-----\r\n{}\r\n{}\r\n-----END PUBLIC KEY-----\r\n",
            &text[..64],
            &text[64..]
        ),
    );
    lab.put("key.der", der);
    for key in ["key", "by-issuer", "key.pem", "key.der"] {
        lab.run(&["verify", "export", "--signature", "by-issuer", "--trust-key", key])
            .exits(0)
            .says("signature trusted");
    }
    lab.run(&["verify", "export", "--signature", "by-issuer", "--trust-key", "revocation"])
        .exits(2)
        .says("no P-256 public key");
}

#[test]
fn the_server_wants_a_key_that_is_usable_and_that_others_cannot_change() {
    let lab = lab();
    let (export, key) = (lab.path("export"), lab.path("key"));
    let with_key = |key| ["--local-only", "--current", &export, "--trust-key", key];
    assert!(lab.refusal(&with_key(&export)).contains("--trust-key: the file holds no P-256"));
    lab.own(&key, 0o644);
    lab.serve(&with_key(&key)).finish();
    lab.own(&key, 0o664);
    assert!(lab.refusal(&with_key(&key)).contains("--trust-key: the file is writable"));
}

#[test]
fn a_revoked_export_is_called_revoked_first_and_journaled_so() {
    let lab = lab();
    let (export, journal) = (lab.path("export"), lab.path("journal"));
    let flags =
        ["--revocation", &lab.path("revocation"), "--previous", &export, "--journal", &journal];
    let mut server = lab.serve_export(&export, &flags);
    let verdict = server.result(VERIFY);
    assert!(verdict.to_string().starts_with(r#"{"revoked":true,"valid":true"#), "{verdict}");
    assert!(verdict["advice"][0].as_str().unwrap().contains("revokes"));
    assert_eq!(server.result(crate::support::COMPARE)["warnings"], json!(["current_revoked"]));
    lab.shell("cat journal/*").says(r#""outcome":"revoked""#);
    lab.run(&[&["doctor", "--local-only", "--current", &export], &flags[..]].concat())
        .says("REVOKED");

    for (flags, heading) in [
        (&["--revocation", "revocation"][..], "export: REVOKED"),
        (&["--revocation", "key"], "export: valid, BUT the revocation"),
        (&["--signature", "by-stranger", "--trust-key", "key"], "export: valid, BUT NOT SIGNED"),
    ] {
        let said = lab.run(&[&["verify", "export"], flags].concat()).exits(1).stdout;
        assert!(said.starts_with(heading), "{said}");
    }
    assert_eq!(lab.serve_export(&export, &[]).result(VERIFY).get("revoked"), None);
}

#[test]
fn a_trusted_key_that_is_private_or_is_the_signature_itself_gets_a_warning() {
    let lab = lab();
    let mut private = jwk(1);
    private["d"] = URL_SAFE_NO_PAD.encode([1; 32]).into();
    lab.put("private", private.to_string());
    let signature = crate::support::read_json(lab.path("by-issuer").as_ref());
    lab.put("copy", format!("{signature:#}"));
    for (key, warnings) in [
        ("private", json!(["trust_key_is_private"])),
        ("by-issuer", json!(["trust_key_is_the_signature"])),
        ("copy", json!(["trust_key_is_the_signature"])),
        ("revoked-by-issuer", json!([])),
        ("key", json!([])),
    ] {
        let (export, signature, key) = (lab.path("export"), lab.path("by-issuer"), lab.path(key));
        let flags = ["--signature", &signature, "--trust-key", &key];
        assert_eq!(lab.serve_export(&export, &flags).result(VERIFY)["warnings"], warnings);
        let said = lab.run(&[&["verify", "export"], &flags[..]].concat()).exits(0).stdout;
        assert_eq!(said.contains("trust_key_is"), warnings != json!([]), "{said}");
        let said = lab
            .run(&[&["doctor", "--local-only", "--current", &export], &flags[..]].concat())
            .stdout;
        assert_eq!(said.contains("as the trusted key"), warnings != json!([]), "{said}");
    }
}
