//! The fields of a held request, for the operator: the changed ones first, and no secret.

use guichet_protocol::browser::NodeId;
use guichet_protocol::browser::driver::Body;
use guichet_protocol::browser::reader::{Change, Known, Reading, SentField};
use guichet_text::random::without_keys;
use guichet_text::secrets::{REDACTED, Secrets};
use guichet_text::words::{cut, identifier_words, tidy};
use indexmap::IndexMap;
use mail_parser::{MessageParser, MimeHeaders};
use serde_json::Value;

use super::edits::Edit;
use super::page::Page;
use super::sensitive::{self, Sensitivity};
use crate::{count, secrets};

const MAX_FIELDS: usize = 200;
const MAX_NAME: usize = 80;
const MAX_VALUE: usize = 200;
/// A field such as `must_change_password` holds one of these, and no secret.
const FLAGS: &[&str] = &["", "on", "off", "true", "false", "0", "1", "null"];

/// `page` is the one from which the request was made, as it was before the gesture.
pub fn describe(body: &Body, mut page: Option<Page>, touched: &[NodeId], known: &Known) -> Reading {
    page.iter_mut().for_each(|page| page.hide_secrets(known));
    let masker = Masker { known: Secrets::from(known), page: page.as_ref() };
    let mut sent: IndexMap<String, Vec<String>> = IndexMap::new();
    for (name, value) in fields(body) {
        sent.entry(name).or_default().push(value);
    }

    let mut edits = page.as_ref().map(|page| page.edits(touched)).unwrap_or_default();
    let mut described = Vec::new();
    for (name, values) in &sent {
        let is_its = |edit: &&Edit| {
            is_named_like(name, &edit.name)
                || edit.value.as_ref().is_some_and(|it| {
                    !FLAGS.contains(&it.as_str())
                        && values.contains(it)
                        && !sent.contains_key(&edit.name)
                })
        };
        let masked: Vec<_> = values.iter().map(|value| masker.value(name, value)).collect();
        described.push(SentField {
            name: masker.text(name, MAX_NAME),
            value: Some(cut(masked.join(", "), MAX_VALUE)),
            count: count(values.len()),
            change: edits.iter().find(is_its).map(|edit| masker.change(edit)),
        });
    }
    // A form leaves out a box that was unticked, which is often the very change.
    edits.retain(|edit| {
        edit.value.is_none()
            && !sent.keys().any(|name| is_named_like(name, &edit.name))
            && page.as_ref().is_some_and(|page| page.is_in_the_form_of(edit.at, &sent))
    });
    described.extend(edits.iter().map(|edit| SentField {
        name: masker.text(&edit.name, MAX_NAME),
        change: Some(masker.change(edit)),
        ..SentField::default()
    }));

    described.sort_by_key(|field| (field.change.is_none(), field.value.as_deref() == Some("")));
    let fields_omitted = count(described.len().saturating_sub(MAX_FIELDS));
    described.truncate(MAX_FIELDS);
    Reading { fields: described, fields_omitted, ..Reading::default() }
}

impl Page<'_> {
    fn is_in_the_form_of(&self, control: usize, sent: &IndexMap<String, Vec<String>>) -> bool {
        let mut others = self.form_of(control).into_iter().flat_map(|form| self.controls_of(form));
        others.any(|other| {
            self.dom.attribute(other, "name").is_some_and(|name| sent.contains_key(name))
        })
    }
}

/// A script may send the control `is-admin` as `user.isAdmin`.
fn is_named_like(sent: &str, control: &str) -> bool {
    let last_step = sent.rsplit('.').next().unwrap_or(sent);
    !control.is_empty()
        && (sent == control || identifier_words(last_step) == identifier_words(control))
}

struct Masker<'a> {
    known: Secrets,
    page: Option<&'a Page<'a>>,
}

impl Masker<'_> {
    fn text(&self, text: &str, most: usize) -> String {
        let scrubbed = self.page.map_or(&self.known, |page| &page.secrets).scrub(text);
        cut(tidy(&without_keys(&secrets::masked(&scrubbed))), most)
    }

    fn value(&self, name: &str, value: &str) -> String {
        let is_of_a_sensitive_field = |page: &Page| {
            page.indices().filter(|at| page.is_sensitive(*at)).any(|at| {
                page.dom.attribute(at, "name") == Some(name) || page.dom.nodes[at].value == value
            })
        };
        let is_secret = !FLAGS.contains(&value)
            && (sensitive::of_wording(name) != Sensitivity::None
                || self.page.is_some_and(is_of_a_sensitive_field));
        if is_secret { REDACTED.into() } else { self.text(value, MAX_VALUE) }
    }

    fn change(&self, edit: &Edit) -> Change {
        let is_sensitive = self.page.is_some_and(|page| page.is_sensitive(edit.at));
        let was = edit
            .was
            .as_deref()
            .map(|was| if is_sensitive && !was.is_empty() { REDACTED } else { was });
        Change {
            label: self.text(&edit.label, MAX_NAME),
            was: was.map(|was| self.text(was, MAX_VALUE)),
        }
    }
}

/// A body of any other kind is one field.
fn fields(Body { content_type, text, .. }: &Body) -> Vec<(String, String)> {
    let kind = content_type.to_ascii_lowercase();
    let mut fields = Vec::new();
    if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) {
        flatten(String::new(), &json, &mut fields);
    } else if kind.starts_with("multipart/") {
        fields = parts(content_type, text).unwrap_or_default();
    } else if kind.contains("urlencoded") || (text.contains('=') && !text.contains([' ', '\n'])) {
        fields.extend(form_urlencoded::parse(text.as_bytes()).into_owned());
    }
    if fields.is_empty() && !text.is_empty() {
        fields.push(("(body)".into(), text.clone()));
    }
    fields
}

fn flatten(path: String, json: &Value, fields: &mut Vec<(String, String)>) {
    let beneath = |step: &str| if path.is_empty() { step.into() } else { format!("{path}.{step}") };
    match json {
        Value::Object(members) if !members.is_empty() => {
            members.iter().for_each(|(name, member)| flatten(beneath(name), member, fields));
        }
        Value::Array(items) if !items.is_empty() => {
            for (position, item) in items.iter().enumerate() {
                let path =
                    if item.is_object() { beneath(&position.to_string()) } else { path.clone() };
                flatten(path, item, fields);
            }
        }
        Value::String(text) => fields.push((path, text.clone())),
        other => fields.push((path, other.to_string())),
    }
}

fn parts(content_type: &str, text: &str) -> Option<Vec<(String, String)>> {
    let whole = format!("Content-Type: {content_type}\r\n\r\n{text}");
    let message = MessageParser::default().parse(&whole)?;
    let fields = message.parts.iter().filter_map(|part| {
        let disposition = part.content_disposition()?;
        let value = match disposition.attribute("filename") {
            Some(file) if !file.is_empty() => format!("(the file {file})"),
            _ => guichet_text::decode::text(part.contents()).text.into_owned(),
        };
        Some((disposition.attribute("name")?.to_owned(), value))
    });
    Some(fields.collect())
}
