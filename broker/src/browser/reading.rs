//! `observe`, `wait` and `save_evidence`.

use std::time::Duration;

use guichet_policy::Policy;
use guichet_policy::secrets::REDACTED;
use guichet_policy::words::cut;
use guichet_protocol::browser::driver::{self, Command, Document};
use guichet_protocol::browser::reader::{
    self, Marked, Observation, Purpose, Reading, Search, View,
};
use guichet_protocol::browser::{self, Capture, Counts};
use guichet_protocol::{Reply, Task};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::address;
use super::admission::Standing;
use super::call::Call;
use super::failure::{Code, Failure, Result};
use super::profile::Profile;
use super::standing::COUNTED;
use super::vault::safe_name;
use crate::worker::{Stop, Worker};

const MAX_URL: usize = 2_000;
const MAX_MESSAGE: usize = 1_000;
const CARD_DIGITS: usize = 13;
const DEFAULT_WAIT_SECONDS: f64 = 10.0;
const POLL: Duration = Duration::from_millis(300);

impl Call {
    pub async fn capture(
        &self,
        document: &Document,
        screenshot: bool,
        frames: bool,
    ) -> Result<Capture> {
        let done = self
            .session
            .run(Command::Capture { document: document.clone(), screenshot, frames })
            .await?;
        done.capture.ok_or(Code::InternalError.into())
    }

    pub async fn read(&self, capture: Capture, purpose: Purpose) -> Result<Reading> {
        let secrets = self.session.secrets.borrow().values().into();
        let sensitive = self.with_tab(|tab| tab.sensitive.clone())?;
        let task =
            browser::Task::Read(Box::new(reader::Task { capture, secrets, sensitive, purpose }));
        let reading = self.ask_worker(&self.session.reader_policy, task).await?;
        self.with_tab(|tab| tab.learn(&reading))?;
        Ok(reading)
    }

    async fn ask_worker<R: Reply>(&self, policy: &Policy, task: browser::Task) -> Result<R> {
        let answer = async {
            let worker =
                Worker::start(policy, &self.session.grants, Task::Browser(task), &[]).await?;
            Ok(worker.answer().await?)
        };
        answer.await.map_err(|stop| match stop {
            Stop::Fault(fault) => {
                Code::InternalError.adding(crate::remedy::fault(fault)).with("reason", fault)
            }
            Stop::Refused(_) => {
                Code::InternalError.adding("The page reader could not confine itself.")
            }
        })
    }

    pub async fn observe(&mut self, profile: &Profile) -> Result<()> {
        match self.observe_once(profile).await {
            // The second try finds the new page, or the dialog.
            Err(failure)
                if [Code::PageChangedDuringCapture, Code::ElementObscured]
                    .contains(&failure.code) =>
            {
                self.observe_once(profile).await
            }
            result => result,
        }
    }

    async fn observe_once(&mut self, profile: &Profile) -> Result<()> {
        let tab = self.locate(profile).await?;
        self.tell_earlier_refusal()?;
        self.set(json!({ "tab_id": self.arguments.tab_id, "origin": self.told_origin, "dialog_open": tab.dialog.is_some() }));
        if tab.dialog.is_some() {
            return self.observe_dialog(&tab, profile).await;
        }
        let document = tab.document;
        if self.standing(&document, profile).await? == Standing::Counted {
            let task = browser::Task::Count(Box::new(self.capture(&document, false, false).await?));
            let counts: Counts = self.ask_worker(&self.session.counter_policy, task).await?;
            self.session.notice(format!("{COUNTED} Here only these counts are given."));
            self.set(json!({ "capture": "unavailable", "counters": counts }));
            return Ok(());
        }

        let arguments = &self.arguments;
        let view = View {
            tree: arguments.includes("tree"),
            elements: arguments.includes("elements"),
            region: arguments.region.clone(),
            contains: arguments.contains.clone(),
        };
        let capture = self.capture(&document, arguments.includes("image"), false).await?;
        let observation = self
            .read(capture, Purpose::Observe(view))
            .await?
            .observation
            .ok_or(Code::InternalError)?;
        let marks = observation.elements.iter().map(|marked| marked.identity).collect();
        let snapshot_id = self.with_tab(|tab| tab.remember(&document, marks))?;
        self.set(json!({ "snapshot_id": snapshot_id, "loader_id": document.loader }));
        self.report(observation);
        Ok(())
    }

    async fn observe_dialog(&mut self, tab: &driver::Tab, profile: &Profile) -> Result<()> {
        let dialog = tab.dialog.as_ref().ok_or(Code::InternalError)?;
        self.note_dialogs_origin(&tab.document, dialog, profile);
        self.set(json!({ "origin": self.told_origin, "capture": "unavailable" }));
        self.tell_what_remains(tab);
        // A frame's dialog is a frame's text.
        if dialog.origin == tab.document.origin
            && self.require_readable(&tab.document, profile).await.is_ok()
        {
            self.content = json!({ "dialog": { "type": dialog.kind, "message": self.dialog_message(dialog) } });
        }
        Ok(())
    }

    /// No field can be read behind a dialog, so a card number that it repeats is known only by its shape.
    pub fn dialog_message(&self, dialog: &driver::Dialog) -> String {
        let scrubbed = self.session.clean(&dialog.message, usize::MAX);
        let is_in_number = |c: char| c.is_ascii_digit() || " -".contains(c);
        let runs = scrubbed.split(|c| !is_in_number(c)).map(|run| run.trim_matches([' ', '-']));
        let cards =
            runs.filter(|run| run.bytes().filter(u8::is_ascii_digit).count() >= CARD_DIGITS);
        cut(
            cards.fold(scrubbed.clone(), |text, card| text.replacen(card, REDACTED, 1)),
            MAX_MESSAGE,
        )
    }

    fn report(&mut self, observation: Observation) {
        let Observation { url, title, viewport, tree, elements, image, counters: seen } =
            observation;
        let mut counters = json!({
            "marks": elements.len(),
            "marks_truncated": seen.marks_omitted > 0,
            "tree_lines": tree.len(),
            "tree_truncated": seen.lines_omitted > 0,
            "omitted_not_visible": seen.omitted_not_visible,
            "redacted_fields": seen.redacted_fields,
            "frames_masked": seen.frames_masked,
        });
        if self.arguments.region.is_some() || self.arguments.contains.is_some() {
            let filtered = json!({ "lines_before_filter": seen.lines_before_filter, "lines_after_filter": seen.lines_after_filter });
            crate::merge(&mut counters, filtered);
        }
        if self.arguments.region.is_some() {
            counters["region_found"] = seen.region_found.into();
        }
        if seen.lines_omitted + seen.marks_omitted > 0 {
            self.session.notice(format!(
                "{} lines and {} marks were cut, and what is in view was kept first. To reach the rest, scroll and \
                 observe again, or filter with `contains` or `region`.",
                seen.lines_omitted, seen.marks_omitted
            ));
        }
        self.set(json!({ "viewport": viewport, "counters": counters }));

        match image {
            _ if !self.arguments.includes("image") => {
                self.server["capture"] = "not_requested".into()
            }
            Some(image) => {
                let scale =
                    (f64::from(image.width) / f64::from(viewport.width.max(1)) * 1e3).round() / 1e3;
                self.set(json!({ "capture": "ok", "image": { "width": image.width, "height": image.height, "scale": scale } }));
                self.image = Some(image.base64);
            }
            None => {
                self.server["capture"] = "unavailable".into();
                self.session.notice("The image is withheld: something that must be masked moved, or could not be measured.");
            }
        }

        // Scrubbed before it is redacted too, which could otherwise leave a part of a secret.
        let rest = address::redact_after_origin(&self.session.secrets.borrow().scrub(&url));
        let url = (self.origin.as_str().zip(rest))
            .map_or("<invalid-url>".into(), |(origin, rest)| {
                format!("{origin}{}", self.session.clean(&rest, MAX_URL))
            });
        self.content = json!({ "url": url, "title": title });
        if self.arguments.includes("tree") {
            self.content["tree"] = tree.into();
        }
        if self.arguments.includes("elements") {
            self.content["elements"] = (1..).zip(elements).map(element).collect();
        }
    }

    pub async fn wait(&mut self, profile: &Profile) -> Result<()> {
        let end = Instant::now()
            + Duration::from_secs_f64(self.arguments.timeout_s.unwrap_or(DEFAULT_WAIT_SECONDS));
        // The first read and the latest.
        let mut searches: Option<(Search, Search)> = None;
        let (is_met, has_dialog) = loop {
            self.require_wanted()?;
            let pause = POLL.min(end.saturating_duration_since(Instant::now()));
            let mut tab = self.tab().await?;
            self.note_origin(&tab.document, profile);
            self.tell_earlier_refusal()?;
            self.require_loaded(profile)?;
            let is_met = match self.arguments.sought() {
                _ if tab.dialog.is_some() => false,
                None => !tab.is_loading,
                Some(_) if tab.is_between_documents => false,
                Some(sought) => match self.search(sought, profile).await {
                    Ok(search) => {
                        searches
                            .insert((searches.map_or(search, |(first, _)| first), search))
                            .1
                            .is_found
                    }
                    Err(failure)
                        if [Code::PageChangedDuringCapture, Code::ElementObscured]
                            .contains(&failure.code) =>
                    {
                        false
                    }
                    Err(failure) => return Err(failure),
                },
            };
            tab = self.with_tab(|tab| tab.state.clone())?;
            if is_met || tab.dialog.is_some() {
                break (is_met, tab.dialog.is_some());
            } else if pause.is_zero() {
                return Err(timed_out(searches, self.arguments.sought().is_some()));
            }
            sleep(if self.arguments.sought().is_some() { pause } else { pause / 6 }).await;
        };
        self.set(
            json!({ "tab_id": self.arguments.tab_id, "met": is_met, "dialog_open": has_dialog }),
        );
        Ok(())
    }

    async fn search(&mut self, sought: reader::Sought, profile: &Profile) -> Result<Search> {
        let document = self.locate_without_dialog(profile).await?;
        self.require_readable(&document, profile).await?;
        let capture = self.capture(&document, false, false).await?;
        self.read(capture, Purpose::Seek(sought)).await?.search.ok_or(Code::InternalError.into())
    }

    pub async fn save_evidence(&mut self, profile: &Profile) -> Result<()> {
        let png = self.masked_view(profile).await?;
        let name =
            format!("manual-{}.png", safe_name(&self.session.clean(&self.arguments.label, 64)));
        let path = self.store(&name, Some(&png), profile)?;
        self.set(json!({ "evidence_file": name, "evidence_path": path }));
        self.report_action(profile)
    }

    /// Of any origin that may be loaded, since it goes only to the vault.
    pub async fn masked_view(&mut self, profile: &Profile) -> Result<String> {
        let document = self.locate_without_dialog(profile).await?;
        let standing = self.standing(&document, profile).await?;
        let capture = self.capture(&document, true, false).await?;
        let evidence = match self.read(capture, Purpose::Inspect(None)).await {
            Ok(reading) => reading.evidence,
            // This reader held the credentials, so the way in which it failed is not passed on.
            Err(_) if standing == Standing::Counted => None,
            Err(failure) => return Err(failure),
        };
        evidence.ok_or(Code::CaptureUnavailable.into())
    }

    pub async fn locate_without_dialog(&mut self, profile: &Profile) -> Result<Document> {
        let tab = self.locate(profile).await?;
        if tab.dialog.is_some() { Err(Failure::dialog_open()) } else { Ok(tab.document) }
    }
}

fn timed_out(searches: Option<(Search, Search)>, has_read: bool) -> Failure {
    let wait = json!({
        "tree_lines_start": searches.map(|(first, _)| first.lines),
        "tree_lines_end": searches.map(|(_, last)| last.lines),
        "changed": searches.map(|(first, last)| first.digest != last.digest),
        "busy": searches.map(|(_, last)| last.busy),
    });
    if has_read { Code::WaitTimeout.with("wait", wait) } else { Code::WaitTimeout.into() }
}

/// What is false or empty is left out.
fn element((mark, Marked { element, .. }): (u32, Marked)) -> Value {
    let mut shown = json!({ "mark": mark });
    crate::merge(&mut shown, json!(element));
    if let Some(members) = shown.as_object_mut() {
        members.retain(|key, value| {
            key == "in_viewport" || ![json!(false), json!(0), json!([])].contains(value)
        });
    }
    shown
}
