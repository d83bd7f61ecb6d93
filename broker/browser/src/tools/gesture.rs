//! `click`, `fill`, `select_option`, `press_key` and `scroll`.

use guichet_protocol::browser::driver::{Command, Document, Gesture, Key};
use guichet_protocol::browser::reader::{Kind, Purpose, Reading, Target};
use guichet_protocol::browser::usher::Question;
use guichet_vault::credentials::{self, Part};
use guichet_vault::profile::lists;
use guichet_vault::{BrowserError, Code, Origin, Profile, Result};

use crate::call::Call;
use crate::locks::Signals;
use crate::request::{
    Click, End, Fill, IntentCategory, Mark, PressKey, Scroll, SelectOption, SnapshotId,
};

/// Clicking one of these chooses or shows something, and confirms nothing.
const CHOOSING_ROLES: &[&str] =
    &["checkbox", "radio", "switch", "tab", "option", "DisclosureTriangle"];

/// What the model asks to be done to an element.
#[derive(Clone, Copy)]
enum Action<'a> {
    Click(Option<IntentCategory>),
    Fill(&'a Fill),
    Select(&'a str),
    Press(Key),
}

/// The element, unless it is the one that has the focus.
type Marked<'a> = Option<(&'a SnapshotId, Mark)>;

/// A gesture that has passed every check but the operator's.
struct Plan {
    document: Document,
    gesture: Gesture,
    signals: Signals,
    /// Set if the operator must be asked.
    question: Option<Question>,
    before: Option<String>,
}

fn unsupported(why: &str) -> BrowserError {
    Code::UnsupportedElement.saying(why)
}

impl Call {
    pub async fn click(&mut self, click: &Click, profile: &Profile) -> Result<()> {
        self.act(
            Action::Click(click.intent_category),
            Some((&click.snapshot_id, click.mark)),
            profile,
        )
        .await
    }

    pub async fn fill(&mut self, fill: &Fill, profile: &Profile) -> Result<()> {
        self.record.note_typed(match fill.credential_ref.as_ref().map(|reference| reference.key) {
            None => "<typed>",
            Some(Part::Username) => "<secret:username>",
            Some(Part::Password) => "<secret:password>",
            Some(Part::Totp) => "<secret:totp>",
        });
        self.act(Action::Fill(fill), Some((&fill.snapshot_id, fill.mark)), profile).await
    }

    pub async fn select_option(&mut self, select: &SelectOption, profile: &Profile) -> Result<()> {
        self.act(Action::Select(&select.option), Some((&select.snapshot_id, select.mark)), profile)
            .await
    }

    pub async fn press_key(&mut self, press: &PressKey, profile: &Profile) -> Result<()> {
        let key = Key::ALL.iter().find(|key| key.code() == press.key);
        let Some(key) = key.filter(|key| **key != Key::Enter || press.mark.is_some()) else {
            return Err(unsupported(
                "Only the eleven listed keys can be pressed, and Enter needs a snapshot_id and a mark.",
            ));
        };
        self.act(Action::Press(*key), press.snapshot_id.as_ref().zip(press.mark), profile).await
    }

    async fn act(
        &mut self,
        action: Action<'_>,
        marked: Marked<'_>,
        profile: &Profile,
    ) -> Result<()> {
        self.count_action(profile).await?;
        let mut plan = self.plan(action, marked, profile, true).await?;
        if let Some(question) = plan.question {
            self.confirm(&plan.signals, &question, Some(plan.before.as_deref()), profile).await?;
            // The approval is for what the operator read, on the document that they saw.
            let approved = plan.document;
            plan = self.plan(action, marked, &self.session.store.profile()?, false).await?;
            if plan.document != approved || plan.question != Some(question) {
                return Err(Code::ElementStale.into());
            }
        }
        let may_download = matches!(action, Action::Click(_) | Action::Press(Key::Enter));
        let downloads = may_download
            .then(|| {
                self.session.downloads.route(
                    self.record.operation(),
                    &plan.document.origin,
                    profile,
                )
            })
            .transpose()?;
        let command = Command::Act { document: plan.document, gesture: plan.gesture, downloads };
        self.make(command, marked.map(|(_, Mark(mark))| mark), profile).await
    }

    /// Reads the page afresh, and finds the marked element unchanged, or else the focused one.
    async fn inspect(
        &mut self,
        marked: Marked<'_>,
        profile: &Profile,
        screenshot: bool,
    ) -> Result<(Document, Reading)> {
        let document = self.locate_without_dialog(profile).await?;
        self.require_readable(&document, profile).await?;
        let marked = marked
            .map(|(SnapshotId(snapshot), Mark(mark))| {
                self.with_tab(|tab| tab.mark(snapshot, mark))?
            })
            .transpose()?;
        let capture =
            self.capture(&document, screenshot, true).await.map_err(|error| match error.code {
                Code::PageChangedDuringCapture => Code::SnapshotStale.into(),
                _ => error,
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
    async fn plan(
        &mut self,
        action: Action<'_>,
        marked: Marked<'_>,
        profile: &Profile,
        screenshot: bool,
    ) -> Result<Plan> {
        let (document, reading) = self.inspect(marked, profile, screenshot).await?;
        let origin = Origin::parse(&document.origin).map_err(|_| Code::InternalError)?;
        let mut signals = Signals::default();
        let key = if let Action::Press(key) = action { Some(key) } else { None };
        let is_click = matches!(action, Action::Click(_));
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
            let node =
                reading.target.filter(|_| marked.is_some()).map(|target| target.identity.node);
            return Ok(Plan {
                document,
                gesture: Gesture::Press { node, key },
                signals,
                question: None,
                before: None,
            });
        }

        let target = reading.target.ok_or(Code::ElementStale)?;
        let (gesture, words) =
            self.choose_gesture(action, &target, &origin, &mut signals, profile)?;
        target.wording.iter().for_each(|text| signals.wording(text));
        let is_button = matches!(target.kind, Kind::Submit | Kind::Other)
            && !CHOOSING_ROLES.contains(&target.role.as_str());
        let mut around = Signals::default();
        if key == Some(Key::Enter) || (is_click && is_button) {
            around.surroundings(&target.surroundings);
        }
        let shows_prompt = around.asks() || target.surroundings.dialog.is_some();
        signals.extend(around);
        let page_line = self.page_line(&target);
        self.with_tab(|tab| tab.page_line = Some(page_line))?;
        if let Action::Click(Some(category)) = action {
            signals.declared(category.code());
        }
        if reading.has_card_field && !matches!(action, Action::Fill(_)) {
            signals.card("card_field_on_page");
        }
        if target.is_in_card_form
            && (key == Some(Key::Enter) || (is_click && target.kind == Kind::Submit))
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
        action: Action,
        target: &Target,
        origin: &Origin,
        signals: &mut Signals,
        profile: &Profile,
    ) -> Result<(Gesture, String)> {
        let node = target.identity.node;
        Ok(match action {
            Action::Fill(fill) => {
                let (text, boxes) =
                    (self.text_for(fill, target, origin, profile)?, target.code_boxes.clone());
                let gesture = if !boxes.is_empty() && boxes.len() == text.chars().count() {
                    Gesture::Spread { boxes, text }
                } else {
                    Gesture::Fill { node, text }
                };
                (gesture, "type in a field".into())
            }
            Action::Select(_) if target.kind != Kind::Select => {
                return Err(unsupported(
                    "That is not a native select. Click it, then click an option.",
                ));
            }
            Action::Select(_) if target.is_sensitive => {
                return Err(Code::SensitiveValueRefused.into());
            }
            Action::Select(option) => {
                let wanted = guichet_text::words::tidy(option);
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
            Action::Press(key) => {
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
            Action::Click(_) => (Gesture::Click(node), "click".into()),
        })
    }

    /// A credential is resolved against the live origin, each time that this runs.
    fn text_for(
        &self,
        fill: &Fill,
        target: &Target,
        origin: &Origin,
        profile: &Profile,
    ) -> Result<String> {
        match (target.kind, &fill.credential_ref) {
            (Kind::Field | Kind::EditableZone, None) if target.is_sensitive => {
                Err(Code::SensitiveValueRefused.into())
            }
            (Kind::Field | Kind::EditableZone, None) => Ok(fill.text.clone().unwrap_or_default()),
            (Kind::Field, Some(reference))
                if reference.key == Part::Password && !target.is_sensitive =>
            {
                Err(Code::SensitiveValueRefused.into())
            }
            (Kind::Field, Some(reference)) => {
                let text = credentials::resolve(&self.credentials(profile)?, reference, origin)?;
                self.session.scrubber.add(&text);
                Ok(text)
            }
            _ => Err(unsupported(
                "Only a text field, a textarea or an editable zone can be filled, and the last takes no credential.",
            )),
        }
    }

    pub async fn scroll(&mut self, scroll: &Scroll, profile: &Profile) -> Result<()> {
        self.count_action(profile).await?;
        let marked = scroll.snapshot_id.as_ref().zip(scroll.mark);
        let (document, gesture) = if marked.is_some() {
            let (document, reading) = self.inspect(marked, profile, false).await?;
            (document, Gesture::Reveal(reading.target.ok_or(Code::ElementStale)?.identity.node))
        } else {
            let document = self.locate_without_dialog(profile).await?;
            self.require_readable(&document, profile).await?;
            let bottom = scroll.to == Some(End::Bottom);
            (document, scroll.dy.map_or(Gesture::ScrollToEnd { bottom }, Gesture::Wheel))
        };
        let command = Command::Act { document, gesture, downloads: None };
        self.make(command, scroll.mark.map(|Mark(mark)| mark), profile).await
    }
}
