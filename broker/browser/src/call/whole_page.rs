//! Pictures of a whole page: its view, made as large as it will go, and then each further view of
//! the panes that still hide something.

use guichet_protocol::browser::driver::{Command, Document, Place};
use guichet_protocol::browser::reader::{self, Purpose, Reading};
use guichet_protocol::browser::{Band, Capture};
use guichet_protocol::checks::Proof;
use guichet_protocol::sha256_hex;
use guichet_vault::{Code, Origin, Profile, Result};
use serde_json::json;

use super::Call;
use crate::address;
use crate::session::store;

/// The tallest picture in one file. Viewers show no taller one, and a page reader's job holds no
/// more.
const MAX_SHEET_HEIGHT: u32 = 2 * Band::MAX_HEIGHT;
const MAX_SHEET_BYTES: usize = 24 << 20;
const MAX_PAGE_BYTES: usize = 256 << 20;
const MAX_ADDRESS: usize = 2_000;

/// The band that a pane fills, and the frame that it is in.
pub type Pane = (Band, Option<String>);

#[derive(Default)]
pub struct Pictures {
    /// Each becomes one file.
    sheets: Vec<Sheet>,
    url: String,
    time: String,
    pub is_whole: bool,
}

#[derive(Default)]
struct Sheet {
    /// Masked, in base64.
    views: Vec<String>,
    height: u32,
}

impl Sheet {
    fn bytes(&self) -> usize {
        self.views.iter().map(String::len).sum()
    }
}

impl Pictures {
    pub fn is_empty(&self) -> bool {
        self.sheets.is_empty()
    }

    /// Takes the picture out of `view`.
    pub fn add(&mut self, pane: Option<&Pane>, view: &mut Reading) -> Result<()> {
        let picture = view.evidence.take().ok_or(Code::CaptureUnavailable)?;
        let height =
            pane.map_or(Band::MAX_HEIGHT, |(band, _)| band.bottom.saturating_sub(band.top));
        if self.is_empty() {
            (self.url, self.time) = (view.url.clone(), guichet_core::timestamp());
        } else if self.sheets.iter().map(Sheet::bytes).sum::<usize>() > MAX_PAGE_BYTES {
            return Err(Code::CaptureUnavailable.saying("The page's pictures take over 256 MiB."));
        }
        let has_room = |sheet: &Sheet| {
            sheet.height.saturating_add(height) <= MAX_SHEET_HEIGHT
                && sheet.bytes() + picture.len() <= MAX_SHEET_BYTES
        };
        let mut sheet = self.sheets.pop_if(|last| has_room(last)).unwrap_or_default();
        sheet.views.push(picture);
        sheet.height = sheet.height.saturating_add(height);
        self.sheets.push(sheet);
        Ok(())
    }
}

impl Call {
    pub async fn stretch(
        &mut self,
        document: &Document,
        visits_ends: bool,
        profile: &Profile,
    ) -> Result<()> {
        self.frames = self.readable_frames(document, profile).await?;
        let command = Command::Stretch {
            document: document.clone(),
            frames: self.frames.clone(),
            visits_ends,
        };
        self.session.driver.run(command).await.map(drop)
    }

    /// Scrolls further. `None` once everything has been in view.
    pub async fn step(&self, document: &Document) -> Result<Option<Pane>> {
        for frame in self.frames.iter().cloned().map(Some).chain([None]) {
            let id = frame.as_ref().map(|frame| frame.id.clone());
            let step = Command::Step(Place { document: document.clone(), frame });
            if let Some(band) = self.session.driver.run(step).await?.band {
                return Ok(Some((band, id)));
            }
        }
        Ok(None)
    }

    pub async fn relax(&self, document: &Document) -> Result<()> {
        let command = Command::Relax { document: document.clone(), frames: self.frames.clone() };
        self.session.driver.run(command).await.map(drop)
    }

    /// Writes `STEM.png`, then `STEM.2.png` and so on, each with its line in the journal. Also
    /// returns each in base64.
    pub async fn keep_pictures(
        &self,
        stem: &str,
        pictures: Pictures,
        profile: &Profile,
    ) -> Result<Vec<(Proof, String)>> {
        let (session, operation) = (&self.session, self.record.operation());
        let mut kept = Vec::new();
        for (number, Sheet { mut views, .. }) in (1_u32..).zip(pictures.sheets) {
            let joined = if views.len() == 1 { views.pop() } else { self.join(views).await };
            let png = store::decode(joined.as_deref())?;
            let name =
                if number == 1 { format!("{stem}.png") } else { format!("{stem}.{number}.png") };
            let proof = Proof {
                path: session.store.keep_png(operation, &name, &png, profile)?,
                address: self.shown_address(&pictures.url, profile),
                time: pictures.time.clone(),
                sha256: sha256_hex(&png),
            };
            let mut changes = json!({ "operation_id": operation, "whole": pictures.is_whole });
            guichet_core::merge(&mut changes, json!(proof));
            session.log.event(&session.store.root(profile)?, "evidence", changes).await?;
            kept.push((proof, joined.unwrap_or_default()));
        }
        Ok(kept)
    }

    async fn join(&self, views: Vec<String>) -> Option<String> {
        let (capture, secrets, sensitive) = (Capture::default(), Default::default(), Vec::new());
        let task = reader::Task { capture, secrets, sensitive, purpose: Purpose::Join(views) };
        self.session.reader.read(task).await.ok()?.evidence
    }

    /// For the operator: without anything that may be a secret.
    pub fn shown_address(&self, url: &str, profile: &Profile) -> String {
        let scrubber = &self.session.scrubber;
        let Ok((origin, rest)) = Origin::split(url) else { return "an unknown address".into() };
        let origin = scrubber.shown(&origin.to_string(), profile);
        let rest = scrubber.clean(&address::redact_path(&scrubber.scrub(rest)), MAX_ADDRESS);
        format!("{}{rest}", origin.as_str().unwrap_or_default())
    }
}
