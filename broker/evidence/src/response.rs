//! Puts the entries of one call together, within the limits of a reply.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use guichet_core::Response;
use guichet_core::schema::to_json;
use guichet_protocol::evidence::{MAX_LISTED, Picture};
use guichet_protocol::{Fault, sha256_hex};
use serde_json::{Value, json};

use crate::entry::Entry;
use crate::error::{ItemError, Reason};
use crate::request::Source;
use crate::results::{EPOCH, Metadata, Review, Skipped, Visual};

const MAX_TEXT_BYTES: usize = 65_535;
const MAX_PICTURES: usize = 4;
const LIMITATION: &str = "Nothing was judged: no finding does not mean that all is well. A question about \
    what a file says needs a check (run_checks), which the user sets up with `guichet checks init`.";

const CUT_SHORT: &str = "The items from `nextIndex` on did not fit in this result: call again with those. \
    Nothing was judged: no finding does not mean that all is well.";

pub enum Gathered {
    Entry(Box<Entry>),
    Skipped(Source),
}

pub fn refuse(index: Option<usize>, error: &ItemError) -> Response {
    let report = error.report(index);
    let review = Review { ok: false, error: report, limitation: LIMITATION, ..Review::default() };
    Response { is_error: true, ..Response::result(error.code(), to_json(&review)) }
}

pub fn respond(
    id: &str,
    mut results: Vec<Result<Gathered, ItemError>>,
    goes_on: bool,
    wants_ranges: bool,
    max_bytes: Option<usize>,
) -> Response {
    for result in &mut results {
        if let (Ok(Gathered::Entry(entry)), true) = (result, wants_ranges) {
            entry.abridge();
        }
    }
    let denied =
        results.iter().filter(|result| result.as_ref().is_err_and(ItemError::is_denial)).count();
    Response { denied: Some(denied), ..review(id, results, goes_on, max_bytes) }
}

fn review(
    id: &str,
    results: Vec<Result<Gathered, ItemError>>,
    goes_on: bool,
    max_bytes: Option<usize>,
) -> Response {
    let (mut entries, mut errors, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
    let (mut images, mut next_index) = (Vec::new(), None);
    // Before each item, how long each list was, so that the result can be cut there.
    let mut cuts = Vec::new();
    for (index, result) in results.into_iter().enumerate() {
        cuts.push([entries.len(), errors.len(), skipped.len(), images.len()]);
        match result.and_then(|gathered| place(gathered, &mut images)) {
            Ok(Gathered::Entry(entry)) => entries.push(*entry),
            Ok(Gathered::Skipped(source)) => skipped.push(Skipped { index, id: source.id }),
            Err(error) if goes_on => errors.push(error.report(Some(index))),
            Err(error) => return refuse(Some(index), &error),
        }
    }

    loop {
        if entries.iter().map(Entry::reference_count).sum::<usize>() <= MAX_LISTED {
            let payload = to_json(&Review {
                ok: true,
                request_id: Some(id.into()),
                status: Some("accepted"),
                findings: Some(Vec::new()),
                normalized_evidence: Some(entries.iter().map(Entry::normalized).collect()),
                metadata: Some(Metadata {
                    server_name: "guichet",
                    server_version: env!("CARGO_PKG_VERSION"),
                    generated_at: EPOCH,
                }),
                errors: goes_on.then(|| errors.clone()),
                skipped: (!skipped.is_empty()).then(|| skipped.clone()),
                next_index,
                limitation: if next_index.is_some() { CUT_SHORT } else { LIMITATION },
                ..Review::default()
            });
            if payload.to_string().len() <= max_bytes.unwrap_or(usize::MAX).min(MAX_TEXT_BYTES) {
                return Response { images, ..Response::result("accepted", payload) };
            }
        }
        match entries.iter_mut().max_by_key(|entry| entry.reference_count()) {
            Some(largest) if largest.reference_count() > 1 => largest.abridge(),
            _ if max_bytes.is_some() && cuts.len() > 1 => {
                let [kept_entries, kept_errors, kept_skipped, kept_images] =
                    cuts.pop().unwrap_or_default();
                entries.truncate(kept_entries);
                errors.truncate(kept_errors);
                skipped.truncate(kept_skipped);
                images.truncate(kept_images);
                next_index = Some(cuts.len());
            }
            _ => return refuse(None, &Reason::ReplyTooLarge.into()),
        }
    }
}

/// Moves an entry's pictures into `images` while there is room, and describes them.
fn place(mut gathered: Gathered, images: &mut Vec<Value>) -> Result<Gathered, ItemError> {
    let Gathered::Entry(entry) = &mut gathered else { return Ok(gathered) };
    let room = MAX_PICTURES - images.len();
    entry.lacks_pictures |= entry.pictures.len() > room;
    entry.pictures.truncate(room);
    // The text item comes first, at index 0.
    let visuals = entry.pictures.iter().zip(images.len() + 1..).map(describe);
    let in_item = |reason| ItemError::from(reason).in_item(Some(entry.source.id.clone()));
    entry.visuals = visuals.collect::<Result<_, _>>().map_err(in_item)?;
    let item = |picture: Picture| json!({ "type": "image", "data": picture.base64, "mimeType": picture.format });
    images.extend(entry.pictures.drain(..).map(item));
    Ok(gathered)
}

fn describe((picture, content_index): (&Picture, usize)) -> Result<Visual, Reason> {
    let bytes =
        STANDARD.decode(&picture.base64).map_err(|_| Reason::Job(Fault::BadReply.into()))?;
    Ok(Visual {
        mime_type: picture.format,
        width: picture.width,
        height: picture.height,
        byte_length: bytes.len(),
        sha256: sha256_hex(bytes),
        content_index,
        page_number: picture.page,
    })
}
