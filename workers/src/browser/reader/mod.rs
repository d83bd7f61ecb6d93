//! The page reader: a fresh process for each capture, with no way to reach the browser.
//!
//! Roles, names and visibility all come from one DOM snapshot. `docs/decisions/`
//! says why the browser's accessibility tree is not used.

mod affordances;
mod cells;
mod code_boxes;
pub mod counter;
mod cues;
mod dom;
mod editors;
mod edits;
mod element;
mod excerpt;
mod hiding;
mod names;
mod observe;
mod outline;
mod page;
mod pager;
mod picture;
mod qr_codes;
mod rect;
mod roles;
mod sensitive;
mod sent;
mod shown;
mod sight;
mod snapshot;
mod surroundings;
mod table;
mod target;

use guichet_protocol::browser::reader::{
    Aim, Purpose, Reading, Search, Sought, Target, Task, Token,
};
use guichet_protocol::{Refusal, WORKER_FAILED};
use guichet_sandbox::os;
use guichet_text::words::{cut, tidy};
use sha2::{Digest, Sha256};

use crate::{count, life};
use dom::{Dom, Sources};
use page::Page;
use picture::Picture;
pub(super) use rect::whole;
use snapshot::Snapshot;

const MAX_REMEMBERED: usize = 4_096;
const MAX_SHOWN_REMEMBERED: usize = 64;

pub fn serve(task: Task, worker: life::Unsealed) -> Result<(), Refusal> {
    worker.seal()?;
    life::send(&read(&task).unwrap_or_else(|| os::exit_now(WORKER_FAILED)));
    Ok(())
}

pub fn read(task: &Task) -> Option<Reading> {
    if let Purpose::Join(pictures) = &task.purpose {
        return Some(Reading { evidence: picture::join(pictures), ..Reading::default() });
    }
    let sources = Sources::parse(&task.capture.snapshot, &task.capture.frames, &task.capture);
    let page = sources.as_ref().and_then(|sources| Page::whole(sources, &task.sensitive));
    if let Purpose::Describe { body, touched } = &task.purpose {
        return Some(sent::describe(body, page, touched, &task.secrets));
    }
    let (sources, mut page) = (sources.as_ref()?, page?);
    let inspected = match task.purpose {
        Purpose::Inspect(Aim::Node(id)) => page.indices().find(|at| page.dom.nodes[*at].id == id),
        Purpose::Inspect(Aim::Focus) => page.focused,
        _ => None,
    };
    // Before any secret is known. The broker compares it with the address of a check.
    let url = page.url(0);
    // A secret such as `test` would take the lock off "Delete staging".
    let unscrubbed = inspected.and_then(|at| page.target(at));
    let shot = task.capture.screenshot.as_ref();
    let later = shot.and_then(|shot| Sources::parse(&shot.snapshot, &shot.frames, &task.capture));
    let mut after = later.as_ref().and_then(|sources| Page::whole(sources, &task.sensitive));
    let (pane, excerpt) = match &task.purpose {
        Purpose::Record { pane, wanted } => {
            let take = |wanted| excerpt::take(&mut page, after.as_mut(), wanted, &task.secrets);
            (pane.as_ref(), wanted.as_ref().map(take))
        }
        _ => (None, None),
    };
    page.hide_secrets(&task.secrets);

    let picture = after.and_then(|after| picture(&page, after, task));
    let picture = match pane {
        Some((band, frame)) => picture.and_then(|picture| {
            let document = page.dom.documents.iter().find(|it| it.frame == frame.as_deref());
            Some(picture.cut_to(*band, document?.view.top))
        }),
        None => picture,
    };
    let mut reading = Reading {
        sensitive: page.sensitive_tokens().take(MAX_REMEMBERED).collect(),
        has_card_field: page.has_card_field(),
        evidence: picture.as_ref().and_then(Picture::evidence),
        shown: page.shown_to_remember().take(MAX_SHOWN_REMEMBERED).collect(),
        ..Reading::default()
    };
    match &task.purpose {
        Purpose::Observe(view) => {
            let (mut observation, boxes) = observe::observe(&page, view);
            observation.image = picture.and_then(|picture| picture.marked(&boxes));
            reading.observation = Some(observation);
        }
        Purpose::Inspect(_) => {
            let scrubbed = inspected.and_then(|at| page.target(at));
            reading.target = scrubbed.zip(unscrubbed).map(|(scrubbed, unscrubbed)| Target {
                path: unscrubbed.path,
                wording: unscrubbed.wording,
                headings: unscrubbed.headings,
                link: unscrubbed.link,
                default_button: unscrubbed.default_button,
                choices: unscrubbed.choices,
                surroundings: unscrubbed.surroundings,
                ..scrubbed
            });
            reading.has_card_field |= a_frame_may_have_a_card_field(sources, task);
        }
        Purpose::Seek(sought) => reading.search = Some(search(&page, sought)),
        Purpose::Tabulate { table, first_row, max_bytes } => {
            reading.table = Some(page.tabulate(*table, *first_row, *max_bytes));
        }
        Purpose::Record { .. } => (reading.url, reading.excerpt) = (url, excerpt),
        Purpose::Describe { .. } | Purpose::Join(_) => {}
    }
    Some(reading)
}

/// What could not be examined may hold one.
fn a_frame_may_have_a_card_field(sources: &Sources, task: &Task) -> bool {
    let mut frames = sources.snapshots.iter().flat_map(Snapshot::documents).skip(1).flatten();
    task.capture.has_unread_frame
        || sources.snapshots.len() <= task.capture.frames.len()
        || frames.any(|frame| {
            Page::new(Dom::alone(frame, sources), &task.capture, &task.sensitive).has_card_field()
        })
}

/// Only if every mask was in the same place before and after the screenshot.
fn picture(page: &Page, mut after: Page, task: &Task) -> Option<Picture> {
    let screenshot = task.capture.screenshot.as_ref().filter(|_| !task.capture.is_pinched)?;
    after.hide_secrets(&task.secrets);
    let masks = page.masks()?;
    let (earlier, later) = (page.dom.top(), after.dom.top());
    let is_still =
        after.masks()? == masks && (later.view, later.scroll) == (earlier.view, earlier.scroll);
    is_still.then(|| Picture::new(&screenshot.base64, earlier.view, masks))?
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
