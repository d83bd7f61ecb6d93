//! Who issued an export: detached signatures (G), revocations (R), and the trusted key.

use base64::Engine;
use base64::alphabet::URL_SAFE;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD, STANDARD};
use guichet_protocol::export::{Claim, Provenance, RevocationState, Rule, SignatureState, Warning};
use p256::ecdsa::signature::Verifier;
use p256::ecdsa::{Signature, VerifyingKey};
use p256::pkcs8::DecodePublicKey;
use sha2::{Digest, Sha256};

use super::canonical;
use super::delivery::Delivery;
use super::json::{self, Value};
use super::shape::{FINGERPRINT, PRODUCT, STRICT_TIME, Shape, identifier};
use super::text::{Text, fits_utf16, is_bidi_control};
use crate::input::Input;
use guichet_text::decode;

const BASE64URL: GeneralPurpose =
    GeneralPurpose::new(&URL_SAFE, NO_PAD.with_decode_allow_trailing_bits(true));

const SIGNATURE: Shape = Shape::Object(&[
    ("product", PRODUCT),
    ("formatVersion", Shape::OneOf(&["blackproof-delivery-signature-v1"])),
    ("subjectType", Shape::OneOf(&["delivery", "revocation"])),
    ("subjectFingerprint", FINGERPRINT),
    ("algorithm", Shape::OneOf(&["ECDSA-P256-SHA256"])),
    ("issuer", Shape::Passing(Rule::S3, is_issuer)),
    ("publicKeyJwk", JWK),
    ("signedAt", STRICT_TIME),
    ("signature", Shape::Chars(86)),
]);

const JWK: Shape = Shape::Object(&[
    ("kty", Shape::OneOf(&["EC"])),
    ("crv", Shape::OneOf(&["P-256"])),
    ("x", Shape::Chars(43)),
    ("y", Shape::Chars(43)),
    ("key_ops", Shape::Optional(&Shape::Exactly(&["verify"]))),
    ("ext", Shape::Optional(&Shape::True)),
    ("use", Shape::Optional(&Shape::OneOf(&["sig"]))),
    ("kid", Shape::Optional(&Shape::Passing(Rule::S3, is_key_id))),
]);

const REVOCATION: Shape = Shape::Object(&[
    ("product", PRODUCT),
    ("formatVersion", Shape::OneOf(&["blackproof-delivery-revocation-v1"])),
    ("deliveryId", identifier("delivery_")),
    ("deliveryFingerprint", FINGERPRINT),
    ("status", Shape::OneOf(&["revoked"])),
    ("revokedAt", STRICT_TIME),
    ("reason", Shape::Optional(&Shape::Prose(240))),
    ("fingerprint", FINGERPRINT),
]);

fn is_issuer(text: &str) -> bool {
    let is_barred =
        |c: char| c.is_control() || is_bidi_control(c) || matches!(c, '\u{2028}' | '\u{2029}');
    !Text::from(text).is_blank() && fits_utf16(text, 240) && !text.contains(is_barred)
}

fn is_key_id(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b))
}

/// The two states, and the thumbprint of the first sound signature's key.
///
/// With two signatures, the worse one decides. `delivery` is a valid export.
pub fn judge(
    delivery: Option<&Delivery>,
    signatures: &[&Input],
    revocation: Option<&Input>,
    trust_key: Option<&Input>,
) -> (Provenance, Option<String>) {
    let trusted = trust_key.map(read_trusted_key);
    let is_trusted = |key: &VerifyingKey| trusted == Some(Some(*key));
    let statement =
        revocation.zip(delivery).and_then(|(file, delivery)| read_revocation(file, delivery));
    let signed_over = |file: &Input, subject_type: &str, subject: Option<&Value>| {
        signer(&document(file, &SIGNATURE)?, subject_type, &subject?["fingerprint"])
    };

    let mut revocation_is_signed = false;
    let mut keys = Vec::new();
    for file in signatures {
        let over_revocation = signed_over(file, "revocation", statement.as_ref());
        // Once a key is trusted, a stranger's signature authenticates nothing.
        revocation_is_signed |=
            over_revocation.is_some_and(|key| trusted.is_none() || is_trusted(&key));
        keys.push(
            over_revocation
                .or_else(|| signed_over(file, "delivery", delivery.map(|valid| &valid.root))),
        );
    }
    let state = |key: &Option<VerifyingKey>| match key {
        None => SignatureState::Invalid,
        Some(key) if is_trusted(key) => SignatureState::Trusted,
        Some(_) => SignatureState::Untrusted,
    };
    let provenance = Provenance {
        signature: keys.iter().map(state).min().unwrap_or(SignatureState::Absent),
        revocation: match (revocation, &statement) {
            (None, _) => RevocationState::Absent,
            (_, None) => RevocationState::Invalid,
            _ if revocation_is_signed => RevocationState::Signed,
            _ => RevocationState::Unsigned,
        },
        unusable_trust_key: trusted == Some(None),
    };
    (provenance, keys.iter().flatten().next().map(thumbprint))
}

/// A file that holds a usable key may still be the wrong one to trust, or to keep.
pub fn trust_key_warnings(trust_key: &Input, signatures: &[&Input]) -> Vec<Warning> {
    let text = decode::text(&trust_key.bytes).text;
    let Ok(key) = json::parse(&text) else { return Vec::new() };
    let is_private = key.get("publicKeyJwk").unwrap_or(&key).get("d").is_some();
    let has_the_same_signature = |file: &&Input| {
        document(file, &SIGNATURE)
            .is_some_and(|signature| signature["signature"].as_str() == key["signature"].as_str())
    };
    let warnings = [
        is_private.then_some(Warning::TrustKeyIsPrivate),
        signatures.iter().any(has_the_same_signature).then_some(Warning::TrustKeyIsTheSignature),
    ];
    warnings.into_iter().flatten().collect()
}

/// It is read leniently, so that a damaged file is still found, and then judged `invalid`.
pub fn claim(file: &Input) -> Option<Claim> {
    if file.bytes.len() > super::MAX_DETACHED_BYTES {
        return None;
    }
    let text = decode::text(&file.bytes).text;
    let root = json::parse(&text).ok()?;
    let (format, member) =
        (root["formatVersion"].as_str(), |name| super::label(root[name].as_str()));
    if format.starts_with("blackproof-delivery-signature") {
        Some(Claim { subject: member("subjectFingerprint"), revocation: None })
    } else if format.starts_with("blackproof-delivery-revocation") {
        Some(Claim {
            subject: member("deliveryFingerprint"),
            revocation: Some(member("fingerprint")),
        })
    } else {
        None
    }
}

fn document<'a>(file: &'a Input, shape: &Shape) -> Option<Value<'a>> {
    let root = json::decode(&file.bytes).and_then(json::parse).ok()?;
    (!file.oversized && shape.check(&root).is_ok()).then_some(root)
}

/// R1 and R2.
fn read_revocation<'a>(file: &'a Input, delivery: &Delivery) -> Option<Value<'a>> {
    document(file, &REVOCATION).filter(|root| {
        root["deliveryId"].text() == delivery.root["deliveryId"].text()
            && root["deliveryFingerprint"].text() == delivery.root["fingerprint"].text()
            && canonical::is_sealed(root, "fingerprint")
    })
}

/// G2 and G3: the key that made `signature`, if it is sound and about this subject.
fn signer(signature: &Value, subject_type: &str, fingerprint: &Value) -> Option<VerifyingKey> {
    let is_about_it = signature["subjectType"].as_str() == subject_type
        && signature["subjectFingerprint"].text() == fingerprint.text();
    let key = jwk_key(&signature["publicKeyJwk"]).filter(|_| is_about_it)?;
    let numbers =
        Signature::from_slice(&BASE64URL.decode(signature["signature"].as_str()).ok()?).ok()?;
    key.verify(canonical::without(signature, "signature").as_bytes(), &numbers).ok()?;
    Some(key)
}

fn jwk_key(jwk: &Value) -> Option<VerifyingKey> {
    const UNCOMPRESSED: u8 = 4;
    let coordinate =
        |name| BASE64URL.decode(jwk[name].as_str()).ok().filter(|bytes| bytes.len() == 32);
    let point = [vec![UNCOMPRESSED], coordinate("x")?, coordinate("y")?].concat();
    VerifyingKey::from_sec1_bytes(&point).ok().filter(|_| jwk["crv"].as_str() == "P-256")
}

/// A JWK, a signature file that the issuer is known to have made, or a PEM or DER public key.
fn read_trusted_key(file: &Input) -> Option<VerifyingKey> {
    if file.oversized {
        return None;
    }
    if let Ok(key) = VerifyingKey::from_public_key_der(&file.bytes) {
        return Some(key);
    }
    let text = decode::text(&file.bytes).text;
    // p256's PEM reader refuses a key pasted from a mail: indented, rewrapped, or with text after it.
    if let Some((_, rest)) = text.split_once("-----BEGIN PUBLIC KEY-----") {
        let (body, _) = rest.split_once("-----END PUBLIC KEY-----")?;
        let der = STANDARD.decode(body.split_whitespace().collect::<String>()).ok()?;
        return VerifyingKey::from_public_key_der(&der).ok();
    }
    let root = json::parse(&text).ok()?;
    jwk_key(root.get("publicKeyJwk").unwrap_or(&root))
}

/// RFC 7638.
fn thumbprint(key: &VerifyingKey) -> String {
    let point = key.to_sec1_point(false);
    let [x, y] = [1..33, 33..65].map(|range| BASE64URL.encode(&point.as_bytes()[range]));
    BASE64URL.encode(Sha256::digest(format!(r#"{{"crv":"P-256","kty":"EC","x":"{x}","y":"{y}"}}"#)))
}
