//! One call in progress, and the steps that the tools share.

mod action;
pub mod capture;
mod details;
mod envelope;
mod record;
pub mod standing;
pub mod whole_page;
mod writes;

use std::rc::Rc;

use guichet_core::Outcome;
use guichet_core::mcp::Caller;
use guichet_protocol::browser::driver::{self, Command, Dialog, Document, Frame};
use guichet_text::secrets::Secrets;
use guichet_vault::credentials::{self, Stored};
use guichet_vault::{BrowserError, Code, Profile, Result};
use serde_json::{Value, json};

use crate::request::{Name, Request};
use crate::session::Session;
use crate::session::tabs::Tab;
use envelope::Envelope;
use record::{Record, Site};

pub struct Call {
    pub session: Rc<Session>,
    /// `None` for the operator's own command.
    pub caller: Option<Caller>,
    /// Empty for a call that names no tab.
    pub tab_id: String,
    pub site: Site,
    /// The frames that the call's latest capture shows.
    pub frames: Vec<Frame>,
    /// The origins of every page and frame that the call has met.
    origins: Vec<String>,
    pub record: Record,
    pub envelope: Envelope,
}

impl Call {
    /// `tool` is `None` for the pages that checks read. `request` is `None` if the arguments were
    /// refused.
    pub fn new(
        session: &Rc<Session>,
        caller: Option<Caller>,
        tool: Option<Name>,
        request: Option<&Request>,
    ) -> Self {
        let (tab_id, intent) = request.map(Request::tab_and_intent).unwrap_or_default();
        Self {
            session: Rc::clone(session),
            envelope: Envelope::new(caller.as_ref().and_then(|caller| caller.max_result_bytes)),
            caller,
            tab_id: tab_id.unwrap_or_default(),
            site: Site::default(),
            frames: Vec::new(),
            origins: Vec::new(),
            record: Record::new(tool, intent),
        }
    }

    /// Fails if the journal cannot be written, since no action may happen without it.
    pub async fn prepare(&self, profile: &Profile) -> Result<()> {
        self.session.log.check(&self.session.store.root(profile)?, profile).await?;
        self.credentials(profile).map(drop)
    }

    /// Reads the credentials, and scrubs their secrets from then on. This happens at every call,
    /// since a page can echo what was typed by hand or under an earlier server.
    pub fn credentials(&self, profile: &Profile) -> Result<Vec<Stored>> {
        let stored = credentials::load(&self.session.store.root(profile)?)?;
        stored.iter().for_each(|file| self.session.scrubber.add_credential(file));
        Ok(stored)
    }

    /// What is withheld from the text of the call's page.
    pub fn page_secrets(&self) -> Secrets {
        Secrets::from(&self.session.scrubber.known_on(&self.origins))
    }

    pub fn require_wanted(&self) -> Result<()> {
        let is_cancelled = self.caller.as_ref().is_some_and(Caller::is_cancelled);
        if is_cancelled { Err(Code::Cancelled.into()) } else { Ok(()) }
    }

    pub fn with_tab<T>(&self, read: impl FnOnce(&mut Tab) -> T) -> Result<T> {
        self.session.tabs.with(&self.tab_id, read)
    }

    /// The call's tab, from the browser's events. This asks its page nothing.
    pub async fn tab(&self) -> Result<driver::Tab> {
        self.with_tab(|_| ())?;
        self.session.driver.run(Command::List).await?;
        self.with_tab(|tab| tab.state.clone())
    }

    /// The call's tab, with its document as the browser names it now, unless a dialog stops the page.
    pub async fn locate(&mut self, profile: &Profile) -> Result<driver::Tab> {
        let mut tab = self.tab().await?;
        if tab.dialog.is_none() {
            let located = self.session.driver.run(Command::Locate { tab: tab.document.tab }).await;
            tab = self.with_tab(|tab| tab.state.clone())?;
            if tab.dialog.is_none() {
                located?;
            }
        }
        self.note_origin(&tab.document, profile);
        Ok(tab)
    }

    pub async fn locate_without_dialog(&mut self, profile: &Profile) -> Result<Document> {
        let tab = self.locate(profile).await?;
        if tab.dialog.is_some() { Err(BrowserError::dialog_open()) } else { Ok(tab.document) }
    }

    /// Sets the call's site to that of `page`.
    pub fn note_origin(&mut self, page: &Document, profile: &Profile) {
        self.origins.push(page.origin.clone());
        self.origins.dedup();
        let shown = self.session.scrubber.shown(&page.origin, profile);
        self.site = Site { shown, told: self.session.origins.told(page, &page.origin, profile) };
    }

    pub fn note_dialogs_origin(&mut self, page: &Document, dialog: &Dialog, profile: &Profile) {
        self.note_origin(page, profile);
        if dialog.origin != page.origin {
            let shown = self.session.scrubber.shown(&dialog.origin, profile);
            self.site = Site {
                shown,
                told: self.session.origins.told_of_unwatched(&dialog.origin, profile),
            };
        }
    }

    /// `result` is `requested` before a question, `begun` before an action, and otherwise the
    /// call's own.
    async fn journal(&self, result: &str, context: &Value, profile: &Profile) -> Result<()> {
        let origin = context.get("origin").unwrap_or(&self.site.shown);
        let fields = self.record.line(result, origin, &self.session.scrubber, profile);
        let mut last = json!({ "event": "call", "outcome": result, "bits": null });
        if let Some(touched) = context.get("touched") {
            last["touched"] = touched.clone();
        }
        self.session.log.write(&self.session.store.root(profile)?, fields, last).await
    }

    /// Writes the call's last line, and makes its result.
    pub async fn conclude(mut self, mut result: Result<()>, profile: Result<Profile>) -> Outcome {
        let session = Rc::clone(&self.session);
        let code =
            |result: &Result<()>| result.as_ref().map_or_else(|error| error.code.word(), |()| "ok");
        let context = result.as_ref().err().map(|error| error.context.clone()).unwrap_or_default();
        let journaled = async {
            let profile = profile?;
            self.record_tabs(&profile).await;
            self.journal(code(&result), &context, &profile).await
        };
        if let Err(error) = journaled.await {
            session.log.note_missed();
            if self.record.has_begun() {
                session.notices.add("The action began before the vault failed, and was probably made. Check the page before repeating it.");
            }
            if self.record.tool() != Name::Status.code() {
                result = result.and(Err(error));
            }
        }
        if let Err(error) = &result {
            self.report_error(error);
        }
        // A cancelled call's result reaches nobody.
        let notices = if self.require_wanted().is_err() { Vec::new() } else { self.take_news() };
        let first = json!({ "operation_id": self.record.operation(), "tool": self.record.tool(), "notices": notices });
        let secrets = self.page_secrets();
        self.envelope.seal(first, code(&result), &secrets, session.permit)
    }

    /// Puts in the result what has happened since the last one, and returns the notices.
    fn take_news(&mut self) -> Vec<String> {
        let Session { writes, downloads, notices, .. } = &*self.session;
        for (key, entries) in
            [("requests", writes.take_untold()), ("downloads", downloads.take_untold())]
        {
            if !entries.is_empty() {
                self.envelope.set(json!({ key: entries }));
            }
        }
        notices.take()
    }

    fn report_error(&mut self, error: &BrowserError) {
        self.envelope.empty();
        self.envelope.set(json!({ "error": error.error() }));
        if self.with_tab(|_| ()).is_ok() {
            self.envelope.set(json!({ "tab_id": self.tab_id }));
        }
        if self.record.has_asked() {
            self.envelope.set(json!({ "gate": self.record.gate() }));
        }
        self.envelope.set(error.context.clone());
    }

    /// A failure here loses only the chance for a later server to close these tabs.
    pub async fn record_tabs(&self, profile: &Profile) {
        let Session { driver, tabs, tab_file, store, .. } = &*self.session;
        if let Some(link) = driver.link() {
            let targets = tabs.own().into_iter().map(|(_, tab)| tab.document.tab);
            let _ = tab_file.record(|| store.root(profile), &link.instance, targets).await;
        }
    }
}
