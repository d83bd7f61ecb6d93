//! `click`, `fill`, `select_option` and `press_key`.

use guichet_protocol::browser::NodeId;
use guichet_protocol::browser::driver::{Command, Gesture, Key, Place};
use guichet_protocol::browser::reader::{Kind, Target};
use guichet_protocol::browser::usher::Question;
use guichet_vault::credentials::Part;
use guichet_vault::profile::WriteRule;
use guichet_vault::{BrowserError, Code, Profile, Result};

use super::secrets::Typing;
use super::target::{Inspection, Marked};
use crate::call::Call;
use crate::locks::Signals;
use crate::request::{Click, Fill, Mark, PressKey, SelectOption};
use crate::session::writes::{Cause, SignIn};
use crate::vocabulary::Wording;

/// Clicking one of these chooses or shows something, and confirms nothing.
const CHOOSING_ROLES: &[&str] =
    &["checkbox", "radio", "switch", "tab", "option", "DisclosureTriangle"];

/// What the agent asks to be done to an element.
#[derive(Clone, Copy)]
enum Action<'a> {
    Click(&'a Click),
    Fill(&'a Fill),
    Select(&'a str),
    Press(Key),
}

/// An action that has passed every check but the operator's.
struct Plan {
    place: Place,
    gesture: Gesture,
    /// The signals that the operator is asked about before the action.
    signals: Signals,
    /// Set if `signals` is not empty.
    question: Option<Question>,
    before: Option<String>,
    cause: Cause,
    touched: Option<NodeId>,
    sign_in: Option<SignIn>,
    /// The action may confirm or cancel what an earlier action began.
    ends_waiting_locks: bool,
}

fn unsupported(why: &str) -> BrowserError {
    Code::UnsupportedElement.saying(why)
}

impl Call {
    pub async fn click(&mut self, click: &Click, profile: &Profile) -> Result<()> {
        self.act(Action::Click(click), Some((&click.snapshot_id, click.mark)), profile).await
    }

    pub async fn fill(&mut self, fill: &Fill, profile: &Profile) -> Result<()> {
        self.record.note_typed(match fill.credential_ref.as_ref().map(|reference| reference.key) {
            None if fill.new_password.is_some() => "<secret:new_password>",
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
            let approved = plan.place;
            plan = self.plan(action, marked, &self.session.store.profile()?, false).await?;
            if plan.place != approved || plan.question != Some(question) {
                return Err(Code::ElementStale.into());
            }
        }
        let may_download = matches!(action, Action::Click(_) | Action::Press(Key::Enter));
        let route = || {
            self.session.downloads.route(
                self.record.operation(),
                &plan.place.document.origin,
                profile,
            )
        };
        let downloads = may_download.then(route).transpose()?;
        self.with_tab(|tab| {
            plan.touched.into_iter().for_each(|node| tab.touch(node));
            tab.sign_in = plan.sign_in.or(tab.sign_in.take());
            if plan.ends_waiting_locks {
                tab.waiting_locks = Signals::default();
            }
        })?;
        let holds_reads = plan.cause.signals.is_locked();
        self.session.writes.expect(plan.cause);
        let command =
            Command::Act { place: plan.place, gesture: plan.gesture, downloads, holds_reads };
        self.make(command, marked.map(|(_, Mark(mark))| mark), profile).await
    }

    /// With `screenshot`, there is a capture for a lock, or for a dialog that the action opens.
    async fn plan(
        &mut self,
        action: Action<'_>,
        marked: Marked<'_>,
        profile: &Profile,
        screenshot: bool,
    ) -> Result<Plan> {
        let Inspection { place, origin, reading, capture } =
            self.inspect(marked, screenshot, profile).await?;
        let key = if let Action::Press(key) = action { Some(key) } else { None };
        let kind = reading.target.as_ref().map(|target| target.kind);
        match kind {
            Some(Kind::Frame) => {
                return Err(unsupported(
                    "That is a frame that is not read, and nothing is done in it. Give the mark of another element.",
                ));
            }
            Some(Kind::FileInput) => return Err(unsupported("No file is ever uploaded.")),
            _ => {}
        }
        // Such a key changes a value, and a page may submit on that.
        let is_choice = matches!(kind, Some(Kind::Select | Kind::Chooser))
            && !matches!(key, Some(Key::Tab | Key::Escape));
        let mut cause = Cause {
            document: place.document.clone(),
            lines: Vec::new(),
            signals: Signals::default(),
            capture,
        };
        if let Some(key) = key.filter(|key| *key != Key::Enter && !is_choice) {
            let node = reading.target.filter(|_| marked.is_some()).map(|target| target.node);
            cause.lines.push(self.action_line(&format!("press {}", key.code())));
            return Ok(Plan {
                place,
                gesture: Gesture::Press { node, key },
                signals: Signals::default(),
                question: None,
                before: None,
                cause,
                touched: None,
                sign_in: None,
                ends_waiting_locks: key == Key::Escape,
            });
        }

        let target = reading.target.ok_or(Code::ElementStale)?;
        let typing = match action {
            Action::Fill(fill) => self.typing(fill, &target, &origin, profile)?,
            _ => Typing::default(),
        };
        let (gesture, words, reached) = self.choose_gesture(action, &target, typing.text)?;
        let page_line = self.page_line(&target);
        self.with_tab(|tab| tab.page_line = Some(page_line))?;

        let origins = [place.origin(), place.document.origin.as_str()];
        let is_guarded = profile.write_rule(origins) != WriteRule::Unguarded;
        let shows_changes = self.shows_changes_in_requests(origins, profile)?;
        let loads_a_page = target.link.as_ref().is_some_and(|link| !link.starts_with('#'));
        let shows_in_a_request = shows_changes && (target.can_send || loads_a_page);
        let heeds_own_words = shows_changes && (target.can_send || target.link.is_some());
        let around = surrounding_locks(action, &target);
        let shows_prompt = around.asks() || target.surroundings.dialog.is_some();
        let mut locks = own_locks(action, &target, &reached, heeds_own_words);
        locks.extend(around);
        if reading.has_card_field && !matches!(action, Action::Fill(_)) {
            locks.card("card_field_on_page");
        }

        let mut signals = Signals::default();
        let texts = target.wording.iter().chain(&reached).chain(&target.surroundings.dialog);
        signals.operators_rules(texts.map(String::as_str), origins, profile);
        if typing.reuses_a_password {
            signals.reused_password();
        }
        match action {
            // Typing often makes a page look things up, and whatever it saves is held anyway.
            Action::Fill(_) if shows_in_a_request && !signals.asks() => {}
            _ if shows_in_a_request && !signals.asks() => cause.signals = locks,
            _ => signals.extend(locks),
        }
        let presses = matches!(action, Action::Click(_) | Action::Press(Key::Enter));
        if presses && !signals.asks() && !Wording::of(&target.surroundings.label).declines() {
            cause.signals.extend(self.with_tab(|tab| tab.waiting_locks.clone())?);
        }

        let mut question = None;
        if is_guarded || signals.asks() {
            let details = self.details(&place, &target, shows_prompt, profile).await?;
            question = signals.asks().then(|| self.question(&words, &details, &signals));
            cause.lines = details;
        }
        cause.lines.insert(0, self.action_line(&words));
        let (before, touched) = (reading.evidence, Some(target.identity.node));
        Ok(Plan {
            place,
            gesture,
            signals,
            question,
            before,
            cause,
            touched,
            sign_in: typing.sign_in,
            ends_waiting_locks: presses,
        })
    }

    /// Whether a lock can wait for the request that the action leads to, so that one change asks
    /// once.
    pub fn shows_changes_in_requests(&self, origins: [&str; 2], profile: &Profile) -> Result<bool> {
        Ok(profile.write_rule(origins) != WriteRule::Unguarded
            && !self.with_tab(|tab| tab.state.has_socket)?)
    }

    /// The action, how the operator's question words it, and the wording of what else it may reach.
    fn choose_gesture(
        &self,
        action: Action,
        target: &Target,
        text: String,
    ) -> Result<(Gesture, String, Vec<String>)> {
        let node = target.node;
        Ok(match action {
            Action::Fill(_) => (entering(text, target), "type in a field".into(), Vec::new()),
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
                let words =
                    format!("choose the option that the page calls {}", self.quoted(&choice.text));
                (
                    Gesture::Choose(choice.node),
                    words,
                    vec![choice.text.clone(), choice.value.clone()],
                )
            }
            Action::Press(key) => {
                let choices =
                    target.choices.iter().flat_map(|choice| [&choice.text, &choice.value]);
                let reached = if key == Key::Enter {
                    target.default_button.clone()
                } else {
                    choices.cloned().collect()
                };
                (Gesture::Press { node: Some(node), key }, format!("press {}", key.code()), reached)
            }
            Action::Click(Click { double: Some(true), .. }) => {
                (Gesture::DoubleClick(node), "double click".into(), Vec::new())
            }
            Action::Click(_) => (Gesture::Click(node), "click".into(), Vec::new()),
        })
    }
}

/// The action that puts `text` in a field of this kind.
pub fn entering(text: String, target: &Target) -> Gesture {
    let (node, boxes) = (target.node, target.code_boxes.clone());
    match target.kind {
        Kind::Picker => Gesture::Pick { node, text },
        Kind::CodeEditor => Gesture::Replace { node, text },
        _ if !boxes.is_empty() && boxes.len() == text.chars().count() => {
            Gesture::Spread { boxes, text }
        }
        _ => Gesture::Fill { node, text },
    }
}

/// Where requests show what an action does, only the element's own words can trigger a lock.
fn own_locks(
    action: Action,
    target: &Target,
    reached: &[String],
    shows_in_a_request: bool,
) -> Signals {
    let mut locks = Signals::default();
    match &target.link {
        Some(address) if shows_in_a_request => locks.link(&target.surroundings.label, address),
        _ => target.wording.iter().chain(reached).for_each(|text| locks.wording(text)),
    }
    if !shows_in_a_request {
        target.headings.iter().for_each(|text| locks.heading(text));
    }
    if let Action::Click(Click { intent_category: Some(category), .. }) = action {
        locks.declared(category.code());
    }
    let submits = matches!(
        (action, target.kind),
        (Action::Press(Key::Enter), _) | (Action::Click(_), Kind::Submit)
    );
    if target.is_in_card_form && submits {
        locks.card("card_field_in_form");
    }
    locks
}

fn surrounding_locks(action: Action, target: &Target) -> Signals {
    let is_button = matches!(target.kind, Kind::Submit | Kind::Other)
        && !CHOOSING_ROLES.contains(&target.role.as_str());
    let mut locks = Signals::default();
    if matches!((action, is_button), (Action::Press(Key::Enter), _) | (Action::Click(_), true)) {
        locks.surroundings(&target.surroundings);
    }
    locks
}
