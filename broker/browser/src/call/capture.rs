//! Captures of a page, and the workers that read them.

use guichet_core::{About, Question};
use guichet_protocol::Task;
use guichet_protocol::browser::driver::{Command, Document, Frame};
use guichet_protocol::browser::reader::{self, Purpose, Reading, Wanted};
use guichet_protocol::browser::{self, Capture};
use guichet_vault::{Code, Profile, Result};

use super::Call;
use super::whole_page::Pane;
use crate::session::origins::{Asking, Standing};
use crate::session::reader::explain;

/// What a capture holds besides the page's own snapshot, and those of the frames that may be read.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    pub screenshot: bool,
    /// To be searched for card fields.
    pub other_frames: bool,
}

impl Call {
    pub async fn capture(
        &mut self,
        document: &Document,
        extras: Extras,
        profile: &Profile,
    ) -> Result<Capture> {
        self.frames = self.readable_frames(document, profile).await?;
        self.origins.extend(self.frames.iter().map(|frame| frame.origin.clone()));
        let command = Command::Capture {
            document: document.clone(),
            screenshot: extras.screenshot,
            frames: extras.other_frames,
            shown: self.frames.clone(),
        };
        self.session.driver.run(command).await?.capture.ok_or(Code::InternalError.into())
    }

    /// The frames whose origins may be read, and whose parents may be read too.
    pub async fn readable_frames(&self, page: &Document, profile: &Profile) -> Result<Vec<Frame>> {
        let mut readable: Vec<Frame> = Vec::new();
        let is_for_a_check = self.session.counted.is_private(&page.tab);
        if !profile.read_frames || (self.session.counted.covers(page, profile) && !is_for_a_check) {
            return Ok(readable);
        }
        for frame in self.with_tab(|tab| tab.state.frames.clone())? {
            let is_reached =
                frame.parent == page.tab || readable.iter().any(|it| it.id == frame.parent);
            let standing = self.session.origins.standing(&frame.origin, Asking::Never, profile);
            if is_reached
                && standing.await.is_ok_and(|it| it == Standing::Readable || is_for_a_check)
            {
                readable.push(frame);
            }
        }
        Ok(readable)
    }

    pub async fn read(&self, capture: Capture, purpose: Purpose) -> Result<Reading> {
        let reading = self.read_for_the_vault(capture, purpose).await?;
        self.session.scrubber.add_shown(&reading.shown);
        Ok(reading)
    }

    /// This reading affects no other page's results, so it is safe on a counted page.
    pub async fn read_for_the_vault(&self, capture: Capture, purpose: Purpose) -> Result<Reading> {
        let secrets = self.session.scrubber.known_on(&self.origins);
        let sensitive = self.with_tab(|tab| tab.sensitive.clone())?;
        let reading =
            self.session.reader.read(reader::Task { capture, secrets, sensitive, purpose }).await?;
        self.with_tab(|tab| tab.learn(&reading))?;
        Ok(reading)
    }

    pub fn tell_frames_left_out(&self, frames: u32, profile: &Profile) {
        let why = if profile.read_frames {
            "their origin is not allowed, they are drawn scaled, or they did not answer"
        } else {
            "the profile does not set read_frames"
        };
        if frames > 0 {
            self.session
                .notices
                .add(format!("Frames left out: {frames}. They are not read, since {why}."));
        }
    }

    /// Puts the counts of a counted page in the result. They are a bounded reply, and are charged.
    pub async fn count(&mut self, document: &Document, profile: &Profile) -> Result<()> {
        let capture = self.capture(document, Extras::default(), profile).await?;
        let task = Task::Browser(browser::Task::Count(Box::new(capture)));
        let origin = self.site.shown.as_str().unwrap_or_default().to_owned();
        let question = Question { tool: self.record.tool(), task, about: About::Page { origin } };
        let answered = self.session.gate.ask(question).await.map_err(explain)?.answer().await;
        let is_counted = answered.holds(std::result::Result::is_ok);
        self.envelope
            .set_counts(answered.map(|answered| answered.ok().map(|answered| answered.reply)));
        if is_counted {
            Ok(())
        } else {
            Err(Code::InternalError.adding("The page could not be counted."))
        }
    }

    /// Works on any origin that may be loaded, since the picture goes only to the vault.
    pub async fn masked_view(&mut self, profile: &Profile) -> Result<String> {
        let document = self.locate_without_dialog(profile).await?;
        self.view(&document, None, None, profile)
            .await?
            .evidence
            .ok_or(Code::CaptureUnavailable.into())
    }

    /// Reads the view for the vault, with its picture.
    pub async fn view(
        &mut self,
        document: &Document,
        pane: Option<Pane>,
        wanted: Option<Wanted>,
        profile: &Profile,
    ) -> Result<Reading> {
        let standing = self.standing(document, profile).await?;
        let extras = Extras { screenshot: true, ..Extras::default() };
        let capture = self.capture(document, extras, profile).await?;
        let purpose = Purpose::Record { pane, wanted };
        match standing {
            Standing::Readable => self.read(capture, purpose).await,
            // This page reader held the credentials, so the way it failed could leak them. Hide it.
            Standing::Counted => self
                .read_for_the_vault(capture, purpose)
                .await
                .map_err(|_| Code::CaptureUnavailable.into()),
        }
    }

    /// Returns the path in our folder of the vault.
    pub fn store(&self, name: &str, base64: Option<&str>, profile: &Profile) -> Result<String> {
        self.session.store.keep_capture(self.record.operation(), name, base64, profile)
    }
}
