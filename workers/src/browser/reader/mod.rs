//! The page reader: a fresh process for each capture, with no way to reach the browser.
//!
//! Roles, names and visibility all come from one DOM snapshot. `docs/decisions/`
//! says why the browser's accessibility tree is not used.

mod code_boxes;
pub mod counter;
mod dom;
mod names;
mod observe;
mod outline;
mod page;
mod picture;
mod rect;
mod roles;
mod sensitive;
mod sight;
mod surroundings;
mod target;

use guichet_protocol::browser::reader::{Purpose, Reading, Search, Sought, Target, Task, Token};
use guichet_protocol::{Refusal, WORKER_FAILED};
use guichet_sandbox::os;
use guichet_text::words::{cut, tidy};
use sha2::{Digest, Sha256};

use crate::{count, life};
use dom::Snapshot;
use page::Page;
use picture::Picture;

const MAX_REMEMBERED: usize = 4_096;

pub fn serve(task: Task, worker: life::Unsealed) -> Result<(), Refusal> {
    worker.seal()?;
    read(&task).unwrap_or_else(|| os::exit_now(WORKER_FAILED));
    Ok(())
}

fn read(task: &Task) -> Option<()> {
    let snapshot = Snapshot::parse(&task.capture.snapshot)?;
    let mut page = Page::first_of(&snapshot, &task.capture, &task.sensitive)?;

    let inspected = if let Purpose::Inspect(node) = task.purpose { node } else { None };
    // A secret such as `test` would take the lock off "Delete staging".
    let unscrubbed = inspected.and_then(|node| page.target(node));
    page.hide_secrets(&task.secrets);
    let picture = picture(&page, task);
    let mut reading = Reading {
        sensitive: page.sensitive_tokens().take(MAX_REMEMBERED).collect(),
        has_card_field: page.has_card_field(),
        evidence: picture.as_ref().and_then(Picture::evidence),
        ..Reading::default()
    };
    match &task.purpose {
        Purpose::Observe(view) => {
            let (mut observation, boxes) = observe::observe(&page, view);
            observation.image = picture.and_then(|picture| picture.marked(&boxes));
            reading.observation = Some(observation);
        }
        Purpose::Inspect(_) => {
            reading.target = unscrubbed.and_then(
                |Target { identity, wording, default_button, choices, surroundings, .. }| {
                    let scrubbed = page.target(identity.node)?;
                    Some(Target { wording, default_button, choices, surroundings, ..scrubbed })
                },
            );
            let elsewhere: Vec<_> =
                task.capture.frames.iter().filter_map(|json| Snapshot::parse(json)).collect();
            let mut frames = snapshot
                .documents()
                .skip(1)
                .chain(elsewhere.iter().flat_map(Snapshot::documents))
                .flatten();
            // What could not be examined may hold one.
            reading.has_card_field |= task.capture.has_unread_frame
                || elsewhere.len() < task.capture.frames.len()
                || frames
                    .any(|frame| Page::new(frame, &task.capture, &task.sensitive).has_card_field());
        }
        Purpose::Seek(sought) => reading.search = Some(search(&page, sought)),
    }
    life::send(&reading);
    Some(())
}

/// Only if every mask was in the same place before and after the screenshot.
fn picture(page: &Page, task: &Task) -> Option<Picture> {
    let screenshot = task.capture.screenshot.as_ref().filter(|_| !task.capture.is_pinched)?;
    let snapshot = Snapshot::parse(&screenshot.snapshot)?;
    let mut after = Page::first_of(&snapshot, &task.capture, &task.sensitive)?;
    after.hide_secrets(&task.secrets);
    let masks = page.masks()?;
    let is_still = after.masks()? == masks
        && (after.dom.view, after.dom.scroll) == (page.dom.view, page.dom.scroll);
    is_still.then(|| Picture::new(&screenshot.base64, page.dom.view, masks))?
}

/// Among scrubbed names, so that a search confirms no guess about a secret.
fn search(page: &Page, sought: &Sought) -> Search {
    let lines = page.outline().lines;
    let is_found = match sought {
        Sought::Text(text) => {
            let text = tidy(text);
            lines.iter().any(|line| line.name.contains(&text))
        }
        Sought::Element { role, name } => {
            let mut bearers = lines.iter().filter(|line| line.role == role);
            bearers.any(|line| cut(line.name.clone(), outline::MAX_NAME) == *name)
        }
    };
    let busy = page.indices().filter(|at| page.dom.attribute_is(*at, "aria-busy", "true"));
    let words: Vec<_> = lines.iter().flat_map(|line| [line.role, &line.name]).collect();
    Search { is_found, lines: count(lines.len()), digest: token(&words), busy: count(busy.count()) }
}

fn token(parts: &[&str]) -> Token {
    let digest = Sha256::digest(parts.join("\0"));
    Token::from_le_bytes([digest[0], digest[1], digest[2], digest[3]])
}
