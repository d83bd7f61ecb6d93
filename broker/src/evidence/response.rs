//! Puts the entries of one call together, within the limits of a reply.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use guichet_policy::sha256_hex;
use guichet_protocol::Fault;
use guichet_protocol::evidence::{MAX_LISTED, Picture};
use serde_json::{Value, json};

use super::entry::EPOCH;
use super::{Entry, Failure, Reason, Source};
use crate::mcp::Outcome;

const MAX_TEXT_BYTES: usize = 65_535;
const MAX_PICTURES: usize = 4;

pub enum Gathered {
    Entry(Entry),
    Skipped(Source),
}

pub fn refuse(index: Option<usize>, failure: Failure) -> Outcome {
    let mut payload = json!({ "ok": false });
    crate::merge(&mut payload, failure.to_json(index));
    Outcome { is_error: true, ..Outcome::result(failure.code(), payload) }
}

pub fn respond(id: &str, results: Vec<Result<Gathered, Failure>>, goes_on: bool) -> Outcome {
    let (mut entries, mut errors, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
    let mut images = Vec::new();
    for (index, result) in results.into_iter().enumerate() {
        match result.and_then(|gathered| place(gathered, &mut images)) {
            Ok((Gathered::Entry(entry), visuals)) => entries.push((entry, visuals)),
            Ok((Gathered::Skipped(source), _)) => {
                skipped.push(json!({ "index": index, "id": source.id }))
            }
            Err(failure) if goes_on => errors.push(failure.to_json(Some(index))),
            Err(failure) => return refuse(Some(index), failure),
        }
    }

    loop {
        if entries.iter().map(|(entry, _)| entry.reference_count()).sum::<usize>() <= MAX_LISTED {
            let mut payload = json!({
                "ok": true,
                "requestId": id,
                "status": "accepted",
                "findings": [],
                "normalizedEvidence": entries.iter().map(with_visuals).collect::<Value>(),
                "metadata": { "serverName": "guichet", "serverVersion": env!("CARGO_PKG_VERSION"), "generatedAt": EPOCH },
            });
            if goes_on {
                payload["errors"] = errors.clone().into();
            }
            if !skipped.is_empty() {
                payload["skipped"] = skipped.clone().into();
            }
            if payload.to_string().len() <= MAX_TEXT_BYTES {
                return Outcome { images, ..Outcome::result("accepted", payload) };
            }
        }
        match entries.iter_mut().map(|(entry, _)| entry).max_by_key(|entry| entry.reference_count())
        {
            Some(largest) if largest.reference_count() > 1 => largest.abridge(),
            _ => return refuse(None, Reason::ReplyTooLarge.into()),
        }
    }
}

/// Moves an entry's pictures into `images` while there is room, and describes them.
fn place(
    mut gathered: Gathered,
    images: &mut Vec<Value>,
) -> Result<(Gathered, Vec<Value>), Failure> {
    let Gathered::Entry(entry) = &mut gathered else { return Ok((gathered, Vec::new())) };
    let room = MAX_PICTURES - images.len();
    entry.lacks_pictures |= entry.pictures.len() > room;
    entry.pictures.truncate(room);
    // The text item comes first, at index 0.
    let visuals =
        entry.pictures.iter().zip(images.len() + 1..).map(describe).collect::<Result<_, _>>()?;
    let item = |picture: Picture| json!({ "type": "image", "data": picture.base64, "mimeType": picture.format });
    images.extend(entry.pictures.drain(..).map(item));
    Ok((gathered, visuals))
}

fn describe((picture, index): (&Picture, usize)) -> Result<Value, Reason> {
    let bytes = STANDARD.decode(&picture.base64).map_err(|_| Reason::Fault(Fault::BadReply))?;
    let mut visual = json!({
        "mimeType": picture.format,
        "width": picture.width,
        "height": picture.height,
        "byteLength": bytes.len(),
        "sha256": sha256_hex(bytes),
        "contentIndex": index,
    });
    if let Some(page) = picture.page {
        visual["pageNumber"] = page.into();
    }
    Ok(visual)
}

fn with_visuals((entry, visuals): &(Entry, Vec<Value>)) -> Value {
    let mut worded = entry.to_json();
    if let (Some(members), Some(first)) = (worded.as_object_mut(), visuals.first()) {
        let at = members.keys().position(|key| key == "warnings").unwrap_or(0);
        if first.get("pageNumber").is_some() {
            members.shift_insert(at, "visualPayloads".into(), visuals.clone().into());
        }
        members.shift_insert(at, "visualPayload".into(), first.clone());
    }
    worded
}
