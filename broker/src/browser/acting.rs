//! `click`, `fill`, `select_option`, `press_key`, `scroll` and `handle_dialog`.

use guichet_protocol::browser::driver::{Command, DialogKind, Document, Gesture, Key, Trouble};
use guichet_protocol::browser::reader::{Kind, Purpose, Reading, Target};

use serde_json::json;

use super::call::Call;
use super::credentials::{self, Part};
use super::failure::{Code, Failure, Result};
use super::locks::Signals;
use super::origin::Origin;
use super::profile::{Profile, lists};
use super::question::Question;

/// Clicking one of these chooses or shows something, and confirms nothing.
const CHOOSING_ROLES: &[&str] =
    &["checkbox", "radio", "switch", "tab", "option", "DisclosureTriangle"];

/// A gesture that has passed every check but the operator's.
struct Plan {
    document: Document,
    gesture: Gesture,
    signals: Signals,
    /// Set if the operator must be asked.
    question: Option<Question>,
    before: Option<String>,
}

fn unsupported(why: &str) -> Failure {
    Code::UnsupportedElement.saying(why)
}

impl Call {
    pub async fn gesture(&mut self, profile: &Profile) -> Result<()> {
        let key = self.arguments.key();
        if self.tool == "press_key"
            && key.is_none_or(|key| key == Key::Enter && self.arguments.mark.is_none())
        {
            return Err(unsupported(
                "Only the eleven listed keys can be pressed, and Enter needs a snapshot_id and a mark.",
            ));
        }
        self.typed = match self.arguments.credential_ref.as_ref().map(|reference| reference.key) {
            None => self.arguments.text.as_ref().map(|_| "<typed>"),
            Some(Part::Username) => Some("<secret:username>"),
            Some(Part::Password) => Some("<secret:password>"),
            Some(Part::Totp) => Some("<secret:totp>"),
        };
        self.count_action(profile).await?;
        let mut plan = self.plan(profile, true).await?;
        if let Some(question) = plan.question {
            self.confirm(&plan.signals, &question, Some(plan.before.as_deref()), profile).await?;
            // The approval is for what the operator read, on the document that they saw.
            let approved = plan.document;
            plan = self.plan(&self.session.profile()?, false).await?;
            if plan.document != approved || plan.question != Some(question) {
                return Err(Code::ElementStale.into());
            }
        }
        let may_download = self.tool == "click" || key == Some(Key::Enter);
        let downloads = may_download
            .then(|| self.session.route_downloads(&self.operation, &plan.document.origin, profile))
            .transpose()?;
        self.make(
            Command::Act { document: plan.document, gesture: plan.gesture, downloads },
            profile,
        )
        .await
    }

    async fn make(&mut self, command: Command, profile: &Profile) -> Result<()> {
        self.begin(profile).await?;
        let done = self.session.attempt(command).await?;
        match done.trouble {
            Some(Trouble::Changed) => return Err(Code::SnapshotStale.into()),
            Some(trouble) => return Err(self.session.failure(trouble, &done.detail)),
            None => self.capture_after(profile).await,
        }
        self.require_no_refusal()?;
        self.require_loaded(profile).map_err(|failure| {
            let message =
                format!("The action was made, and its page did not load. {}", failure.message);
            Failure { message, ..failure }
        })?;
        if done.value_differs {
            self.set(json!({ "value_differs": true }));
            self.session.notice(
                "The field now holds something other than what was typed. Observe before going on.",
            );
        }
        if done.is_half_made {
            self.session.notice("The element got the press or the key, and was then covered, moved or removed. Observe to see whether it acted.");
        }
        self.report_action(profile)
    }

    /// Reads the page afresh, and finds the marked element unchanged, or else the focused one.
    async fn inspect(
        &mut self,
        profile: &Profile,
        screenshot: bool,
    ) -> Result<(Document, Reading)> {
        let document = self.locate_without_dialog(profile).await?;
        self.require_readable(&document, profile).await?;
        let reference = self.arguments.snapshot_id.as_ref().zip(self.arguments.mark);
        let marked = reference
            .map(|(snapshot, mark)| self.with_tab(|tab| tab.mark(snapshot, mark))?)
            .transpose()?;
        let capture = self.capture(&document, screenshot, true).await.map_err(|failure| {
            match failure.code {
                Code::PageChangedDuringCapture => Code::SnapshotStale.into(),
                _ => failure,
            }
        })?;
        let node = marked.map(|marked| marked.node).or(capture.focused);
        let reading = self.read(capture, Purpose::Inspect(node)).await?;
        let found = reading.target.as_ref().map(|target| target.identity);
        let is_unchanged = marked.is_none_or(|marked| {
            found.is_some_and(|found| {
                (found.node, found.label) == (marked.node, marked.label)
                    && marked.row.is_none_or(|_| found.row == marked.row)
            })
        });
        if is_unchanged { Ok((document, reading)) } else { Err(Code::ElementStale.into()) }
    }

    /// With `screenshot`, there is a capture for a lock, or for a dialog that the gesture opens.
    async fn plan(&mut self, profile: &Profile, screenshot: bool) -> Result<Plan> {
        let (document, reading) = self.inspect(profile, screenshot).await?;
        let origin = Origin::parse(&document.origin).map_err(|_| Code::InternalError)?;
        let mut signals = Signals::default();
        let key = self.arguments.key();
        let kind = reading.target.as_ref().map(|target| target.kind);
        match kind {
            Some(Kind::Frame) => {
                return Err(unsupported(
                    "The focus is in a frame, where nothing is done. Give a mark.",
                ));
            }
            Some(Kind::FileInput) => return Err(unsupported("No file is ever uploaded.")),
            _ => {}
        }
        // Such a key changes a value, and a page may submit on that.
        let is_choice = matches!(kind, Some(Kind::Select | Kind::Chooser))
            && !matches!(key, Some(Key::Tab | Key::Escape));
        if let Some(key) = key.filter(|key| *key != Key::Enter && !is_choice) {
            let node = reading
                .target
                .filter(|_| self.arguments.mark.is_some())
                .map(|target| target.identity.node);
            return Ok(Plan {
                document,
                gesture: Gesture::Press { node, key },
                signals,
                question: None,
                before: None,
            });
        }

        let target = reading.target.ok_or(Code::ElementStale)?;
        let (gesture, words) = self.choose_gesture(&target, &origin, &mut signals, profile)?;
        target.wording.iter().for_each(|text| signals.wording(text));
        let is_button = matches!(target.kind, Kind::Submit | Kind::Other)
            && !CHOOSING_ROLES.contains(&target.role.as_str());
        let mut around = Signals::default();
        if key == Some(Key::Enter) || (self.tool == "click" && is_button) {
            around.surroundings(&target.surroundings);
        }
        let shows_prompt = around.asks() || target.surroundings.dialog.is_some();
        signals.extend(around);
        let page_line = self.page_line(&target);
        self.with_tab(|tab| tab.page_line = Some(page_line))?;
        signals.declared(self.arguments.intent_category.as_deref());
        if reading.has_card_field && self.tool != "fill" {
            signals.card("card_field_on_page");
        }
        if target.is_in_card_form
            && (key == Some(Key::Enter) || (self.tool == "click" && target.kind == Kind::Submit))
        {
            signals.card("card_field_in_form");
        }
        if lists(&profile.confirm_each_change, &origin) {
            signals.question("confirm_each_change");
        }
        let mut question = None;
        if signals.asks() {
            question = Some(self.question(
                &words,
                &self.details(&document, &target, shows_prompt, profile).await?,
                &signals,
            ));
        }
        Ok(Plan { document, gesture, signals, question, before: reading.evidence })
    }

    /// The gesture, and how the operator's question words it.
    fn choose_gesture(
        &self,
        target: &Target,
        origin: &Origin,
        signals: &mut Signals,
        profile: &Profile,
    ) -> Result<(Gesture, String)> {
        let node = target.identity.node;
        Ok(match (self.tool, self.arguments.key()) {
            ("fill", _) => {
                let (text, boxes) =
                    (self.text_for(target, origin, profile)?, target.code_boxes.clone());
                let gesture = if !boxes.is_empty() && boxes.len() == text.chars().count() {
                    Gesture::Spread { boxes, text }
                } else {
                    Gesture::Fill { node, text }
                };
                (gesture, "type in a field".into())
            }
            ("select_option", _) if target.kind != Kind::Select => {
                return Err(unsupported(
                    "That is not a native select. Click it, then click an option.",
                ));
            }
            ("select_option", _) if target.is_sensitive => {
                return Err(Code::SensitiveValueRefused.into());
            }
            ("select_option", _) => {
                let wanted = guichet_policy::words::tidy(&self.arguments.option);
                let choice = target
                    .choices
                    .iter()
                    .find(|choice| [&choice.text, &choice.value].contains(&&wanted));
                let choice = choice.ok_or(Code::OptionNotFound)?;
                signals.wording(&choice.text);
                signals.wording(&choice.value);
                (
                    Gesture::Choose(choice.node),
                    format!("choose the option that the page calls {}", self.quoted(&choice.text)),
                )
            }
            (_, Some(key)) => {
                let choices =
                    target.choices.iter().flat_map(|choice| [&choice.text, &choice.value]);
                let reached: Vec<_> = if key == Key::Enter {
                    target.default_button.iter().collect()
                } else {
                    choices.collect()
                };
                reached.into_iter().for_each(|text| signals.wording(text));
                (Gesture::Press { node: Some(node), key }, format!("press {}", key.code()))
            }
            _ => (Gesture::Click(node), "click".into()),
        })
    }

    /// A credential is resolved against the live origin, each time that this runs.
    fn text_for(&self, target: &Target, origin: &Origin, profile: &Profile) -> Result<String> {
        match (target.kind, &self.arguments.credential_ref) {
            (Kind::Field | Kind::EditableZone, None) if target.is_sensitive => {
                Err(Code::SensitiveValueRefused.into())
            }
            (Kind::Field | Kind::EditableZone, None) => {
                Ok(self.arguments.text.clone().unwrap_or_default())
            }
            (Kind::Field, Some(reference))
                if reference.key == Part::Password && !target.is_sensitive =>
            {
                Err(Code::SensitiveValueRefused.into())
            }
            (Kind::Field, Some(reference)) => {
                let text = credentials::resolve(&self.credentials(profile)?, reference, origin)?;
                self.session.secrets.borrow_mut().add(&text);
                Ok(text)
            }
            _ => Err(unsupported(
                "Only a text field, a textarea or an editable zone can be filled, and the last takes no credential.",
            )),
        }
    }

    pub async fn scroll(&mut self, profile: &Profile) -> Result<()> {
        self.count_action(profile).await?;
        let (document, gesture) = if self.arguments.mark.is_some() {
            let (document, reading) = self.inspect(profile, false).await?;
            (document, Gesture::Reveal(reading.target.ok_or(Code::ElementStale)?.identity.node))
        } else {
            let document = self.locate_without_dialog(profile).await?;
            self.require_readable(&document, profile).await?;
            let bottom = self.arguments.to.as_deref() == Some("bottom");
            (document, self.arguments.dy.map_or(Gesture::ScrollToEnd { bottom }, Gesture::Wheel))
        };
        self.make(Command::Act { document, gesture, downloads: None }, profile).await
    }

    pub async fn handle_dialog(&mut self, profile: &Profile) -> Result<()> {
        self.count_action(profile).await?;
        let tab = self.tab().await?;
        let dialog = tab.dialog.ok_or_else(|| unsupported("No dialog is open."))?;
        self.note_dialogs_origin(&tab.document, &dialog, profile);
        if self.arguments.accept {
            if dialog.origin != tab.document.origin {
                return Err(Code::OriginNotAllowed
                    .saying("A frame opened this dialog. It can only be dismissed.")
                    .with("origin", &self.told_origin));
            }
            self.require_readable(&tab.document, profile).await?;
            let (has_card_field, before) =
                self.with_tab(|tab| (tab.has_card_field, tab.last_capture.clone()))?;
            let mut signals = Signals::default();
            match dialog.kind {
                DialogKind::Alert => signals.wording(&dialog.message),
                _ => signals.prose(&dialog.message),
            }
            if has_card_field {
                signals.card("card_field_on_page");
            }
            if matches!(dialog.kind, DialogKind::Confirm | DialogKind::Prompt) {
                signals.question("dialog_question");
            }
            if Origin::parse(&dialog.origin)
                .is_ok_and(|origin| lists(&profile.confirm_each_change, &origin))
            {
                signals.question("confirm_each_change");
            }
            if signals.asks() {
                let mut details = Vec::from_iter(self.with_tab(|tab| tab.page_line.clone())?);
                details.push(format!(
                    "Its message, as the page words it: {}",
                    self.quoted(&self.dialog_message(&dialog))
                ));
                let question = self.question(
                    &format!("accept a dialog of type {}", dialog.kind.code()),
                    &details,
                    &signals,
                );
                self.confirm(&signals, &question, Some(before.as_deref()), profile).await?;
            }
        }
        self.make(
            Command::Answer {
                tab: tab.document.tab,
                dialog: dialog.number,
                accepts: self.arguments.accept,
            },
            profile,
        )
        .await
    }
}
