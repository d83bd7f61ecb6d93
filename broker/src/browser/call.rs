//! One call, from its turn to its journal line and its envelope.

use std::rc::Rc;

use guichet_policy::secrets::Secrets;
use guichet_protocol::browser::driver::{self, Command};
use serde_json::{Map, Value, json};

use super::credentials::{self, Stored};
use super::failure::{Code, Failure, Result};
use super::profile::Profile;
use super::session::Session;
use super::tab_file::{self, Entry};
use super::tabs::Tab;
use super::tools::{self, Arguments, MAX_INTENT};
use crate::mcp::{Caller, Outcome, Reach, Tool};

const MAX_TEXT_BYTES: usize = 32_000;

pub struct Call {
    pub session: Rc<Session>,
    pub caller: Caller,
    pub tool: &'static str,
    pub operation: String,
    pub arguments: Arguments,

    /// What the server asserts, what a page wrote, and a PNG in base64.
    pub server: Value,
    pub content: Value,
    pub image: Option<String>,

    /// The origin as the result gives it, which is null if a counted page may have chosen it.
    pub told_origin: Value,
    /// For the journal and the operator's question.
    pub origin: Value,
    pub is_locked: bool,
    pub confirmation: &'static str,
    pub typed: Option<&'static str>,
    /// Its `begun` line is written, so a failure may follow a gesture that was made.
    pub has_begun: bool,
}

pub async fn perform(
    session: Rc<Session>,
    tool: Rc<Tool>,
    arguments: Map<String, Value>,
    caller: Caller,
) -> Outcome {
    let _turn = session.call_turn.lock().await;
    session.caller.replace(Some(caller.clone()));
    session
        .log
        .client
        .replace(json!({ "name": caller.client.name, "version": caller.client.version }));
    session.detach_if_lost();
    let mut call = Call {
        session: Rc::clone(&session),
        caller,
        tool: tool.name,
        operation: crate::random_hex::<16>(),
        arguments: Arguments::default(),
        server: json!({}),
        content: Value::Null,
        image: None,
        told_origin: Value::Null,
        origin: Value::Null,
        is_locked: false,
        confirmation: "none",
        typed: None,
        has_begun: false,
    };
    let profile = session.profile();
    // Even before the arguments are judged, whose names an error repeats.
    let ready = match &profile {
        Ok(profile) => call.prepare(profile).await.map(|()| profile),
        Err(failure) => Err(failure.clone()),
    };
    let result = match (Arguments::parse(&tool, arguments), ready) {
        (Err(invalid), _) => {
            Err(Failure { message: session.clean(&invalid.message, 2_000), ..invalid })
        }
        (Ok(_), _) if tool.name == "status" => call.status(&profile).await,
        (Ok(arguments), Ok(profile)) => {
            call.arguments = arguments;
            call.run(profile).await
        }
        (Ok(_), Err(failure)) => Err(failure),
    };
    session.is_page_counted.set(false);
    session.caller.take();
    let outcome = call.conclude(result, profile).await;
    session.detach_if_idle();
    outcome
}

impl Call {
    /// No journal, no action.
    async fn prepare(&self, profile: &Profile) -> Result<()> {
        self.session.log.check(&self.session.root(profile)?, profile).await?;
        self.credentials(profile).map(drop)
    }

    /// Whatever they hold is scrubbed from then on. They are read at every call, since
    /// a page can echo what was typed under an earlier server, or by hand.
    pub fn credentials(&self, profile: &Profile) -> Result<Vec<Stored>> {
        let stored = credentials::load(&self.session.root(profile)?)?;
        let mut secrets = self.session.secrets.borrow_mut();
        stored.iter().flat_map(|file| &file.secrets).for_each(|secret| secrets.add(secret));
        Ok(stored)
    }

    async fn run(&mut self, profile: &Profile) -> Result<()> {
        self.require_wanted()?;
        match self.tool {
            "list_tabs" => self.list_tabs(profile).await,
            "open_tab" | "navigate" => self.navigate(profile).await,
            "close_tab" => self.close_tab(profile).await,
            "observe" => self.observe(profile).await,
            "wait" => self.wait(profile).await,
            "save_evidence" => self.save_evidence(profile).await,
            "scroll" => self.scroll(profile).await,
            "handle_dialog" => self.handle_dialog(profile).await,
            _ => self.gesture(profile).await,
        }
    }

    pub fn require_wanted(&self) -> Result<()> {
        if self.caller.is_cancelled() { Err(Code::Cancelled.into()) } else { Ok(()) }
    }

    pub fn with_tab<T>(&self, read: impl FnOnce(&mut Tab) -> T) -> Result<T> {
        self.session.tabs.borrow_mut().get(&self.arguments.tab_id).map(read)
    }

    /// The call's tab, from the browser's events. This asks its page nothing.
    pub async fn tab(&self) -> Result<driver::Tab> {
        self.with_tab(|_| ())?;
        self.session.run(Command::List).await?;
        self.with_tab(|tab| tab.state.clone())
    }

    /// The call's tab, with its document as the browser names it now, unless a dialog stops the page.
    pub async fn locate(&mut self, profile: &Profile) -> Result<driver::Tab> {
        let mut tab = self.tab().await?;
        if tab.dialog.is_none() {
            let located = self.session.run(Command::Locate { tab: tab.document.tab }).await;
            tab = self.with_tab(|tab| tab.state.clone())?;
            if tab.dialog.is_none() {
                located?;
            }
        }
        self.note_origin(&tab.document, profile);
        Ok(tab)
    }

    pub fn set(&mut self, fields: Value) {
        crate::merge(&mut self.server, fields);
    }

    pub fn gate(&self) -> Value {
        json!({ "red_list": self.is_locked, "confirmation": self.confirmation })
    }

    /// `result` is `requested` before a question, `begun` before a gesture, and otherwise the call's own.
    pub async fn journal(&self, result: &str, context: &Value, profile: &Profile) -> Result<()> {
        let marker = self.typed.map(|marker| format!(" [input: {marker}]")).unwrap_or_default();
        let stated = self
            .arguments
            .intent
            .as_deref()
            .map(|intent| self.session.clean(intent, MAX_INTENT - marker.len()));
        let intent = (stated.unwrap_or_default() + &marker).trim().to_owned();
        let mut gates = self.gate();
        gates["origin_policy"] = json!(profile.origin_policy);
        let fields = json!({
            "operation_id": self.operation,
            "tool": self.tool,
            "origin": context.get("origin").unwrap_or(&self.origin),
            "result": result,
            "mutating": tools::reach(self.tool) == Reach::ActsElsewhere,
            "intent": Some(intent).filter(|intent| !intent.is_empty()),
            "gates": gates,
        });
        let mut last = json!({ "event": "call", "outcome": result, "bits": null });
        if let Some(touched) = context.get("touched") {
            last["touched"] = touched.clone();
        }
        self.session.log.write(&self.session.root(profile)?, fields, last).await
    }

    async fn conclude(mut self, mut result: Result<()>, profile: Result<Profile>) -> Outcome {
        let session = Rc::clone(&self.session);
        let code = |result: &Result<()>| {
            result.as_ref().map_or_else(|failure| failure.code.word(), |()| "ok")
        };
        let context =
            result.as_ref().err().map(|failure| failure.context.clone()).unwrap_or_default();
        let journaled = async {
            let profile = profile?;
            self.record_tabs(&profile).await;
            self.journal(code(&result), &context, &profile).await
        };
        let journaled = journaled.await;
        if let Err(failure) = journaled {
            session.not_journaled.set(session.not_journaled.get().saturating_add(1));
            if self.has_begun {
                session.notice("The gesture was begun before the vault failed, and has probably been made. Do not repeat it unseen.");
            }
            if self.tool != "status" {
                result = result.and(Err(failure));
            }
        }

        // A cancelled call's result reaches nobody.
        let notices = if self.caller.is_cancelled() { Vec::new() } else { session.notices.take() };
        let mut server =
            json!({ "operation_id": self.operation, "tool": self.tool, "notices": notices });
        if let Err(failure) = &result {
            self.server = json!({ "error": failure.error() });
            if self.with_tab(|_| ()).is_ok() {
                self.server["tab_id"] = self.arguments.tab_id.as_str().into();
            }
            if self.is_locked || self.confirmation != "none" {
                self.server["gate"] = self.gate();
            }
            self.set(failure.context.clone());
            (self.content, self.image) = (Value::Null, None);
        }
        crate::merge(&mut server, self.server);
        scrub(&mut self.content, &session.secrets.borrow());
        let mut payload =
            json!({ "ok": result.is_ok(), "server": server, "page_content": self.content });
        shorten(&mut payload);
        let image = self
            .image
            .map(|data| json!({ "type": "image", "mimeType": "image/png", "data": data }));
        Outcome {
            bits: None,
            is_error: result.is_err(),
            is_structured: false,
            images: image.into_iter().collect(),
            ..Outcome::result(code(&result), payload)
        }
    }

    /// A failure here loses only the chance for a later server to close these tabs.
    async fn record_tabs(&self, profile: &Profile) {
        let Some(link) = self.session.link.borrow().clone() else { return };
        let entry = |tab: &Tab| Entry {
            target_id: tab.state.document.tab.clone(),
            pid: self.session.log.author.pid,
            started: self.session.started,
            instance: link.instance.clone(),
        };
        let own: Vec<_> = self.session.tabs.borrow().own.iter().map(entry).collect();
        if *link.recorded.borrow() == own {
            return;
        }
        let Ok(root) = self.session.root(profile) else { return };
        let replace_own = |all: &mut Vec<Entry>| {
            all.retain(|entry| entry.instance != link.instance);
            all.extend(own.iter().cloned());
        };
        if tab_file::edit(&root, replace_own).await.is_ok() {
            link.recorded.replace(own);
        }
    }
}

/// The page reader has scrubbed its text already, but it is not trusted to.
fn scrub(content: &mut Value, secrets: &Secrets) {
    match content {
        Value::String(text) => {
            text.retain(|c| !c.is_control() && !guichet_policy::words::is_inkless(c));
            *text = secrets.scrub(text);
        }
        Value::Array(items) => items.iter_mut().for_each(|item| scrub(item, secrets)),
        // The address is made by the broker, of an origin that may be shown and a rest that is scrubbed.
        Value::Object(members) => members
            .iter_mut()
            .filter(|(key, _)| *key != "url")
            .for_each(|(_, member)| scrub(member, secrets)),
        _ => {}
    }
}

/// Likewise for the size, which an honest reader has already met.
fn shorten(payload: &mut Value) {
    for (list, flag) in
        [("/page_content/tree", "tree_truncated"), ("/page_content/elements", "marks_truncated")]
    {
        let mut excess = payload.to_string().len().saturating_sub(MAX_TEXT_BYTES);
        while excess > 0 {
            let Some(dropped) =
                payload.pointer_mut(list).and_then(Value::as_array_mut).and_then(Vec::pop)
            else {
                break;
            };
            excess = excess.saturating_sub(dropped.to_string().len());
            payload["server"]["counters"][flag] = true.into();
        }
    }
}
