//! The sources and checks that are ready for a format. In each, `@name@` stands for the source's
//! name, `@id@` for that name as part of an id, and `@file@` for its file.

use serde_json::Value;

use super::same_header;

pub const TABLE: &str = include_str!("ready/table.toml");
pub const DOCUMENTS: &str = include_str!("ready/documents.toml");
pub const SETTINGS: &str = include_str!("ready/settings.toml");
pub const FILES: &str = include_str!("ready/files.toml");
pub const DELIVERY: &str = include_str!("ready/delivery.toml");

pub fn of_header(headers: &[String]) -> Option<&'static str> {
    let has = |wanted: &&str| headers.iter().any(|header| same_header(header, wanted));
    let is_credential_report =
        ["user", "arn", "mfa_active", "access_key_2_last_rotated"].iter().all(has);
    is_credential_report.then_some(include_str!("ready/aws-credential-report.toml"))
}

pub fn of_json(tree: &Value) -> Option<&'static str> {
    if tree["runs"][0]["tool"]["driver"].is_object() {
        Some(include_str!("ready/sarif.toml"))
    } else if tree["bomFormat"] == "CycloneDX" {
        Some(include_str!("ready/cyclonedx.toml"))
    } else if tree["SchemaVersion"].is_number() && tree["ArtifactName"].is_string() {
        Some(include_str!("ready/trivy.toml"))
    } else if tree[0]["finding_info"].is_object() && tree[0]["status_code"].is_string() {
        Some(include_str!("ready/prowler-ocsf.toml"))
    } else {
        None
    }
}
