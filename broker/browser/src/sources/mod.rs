//! Fetches the sources of checks into the vault, in a tab of which the agent learns nothing.
//!
//! The operator has written every address. The tab can send no write but a harmless one and a
//! sign-in. What a page reader finds is stored unread, for the query worker.

mod download;
mod failure;
mod pages;
mod sign_in;
mod view;

use std::rc::Rc;
use std::time::SystemTime;

use guichet_protocol::browser::driver::{Command, DriverError};
use guichet_protocol::checks::{Page, Proof, Source};
use guichet_protocol::sha256_hex;
use guichet_vault::{Code, Folder, Origin, Profile};
use nix::fcntl::OFlag;
use serde_json::json;

use crate::call::Call;
use crate::call::whole_page::Pictures;
use crate::session::origins::Asking;
use crate::session::{Session, driver_errors};
use failure::{Failure, Result};

/// In our folder of the vault. It holds what was last fetched of each source.
const FOLDER: &str = "sources";
/// A fixed size, whatever the window's, since admin consoles hide columns in a narrow view.
const VIEW: [u32; 2] = [1_280, 800];

#[derive(Default)]
pub struct Fetched {
    /// For the operator alone.
    pub problem: Option<String>,
    /// Each with its picture in base64. Empty unless the operator has asked.
    pub proofs: Vec<(Proof, String)>,
}

/// The fetching of one source.
struct Visit<'a> {
    call: &'a mut Call,
    profile: &'a Profile,
    source: &'a Source,
    page: &'a Page,
    /// Of the page that is being read.
    pictures: Pictures,
    pages_kept: u32,
    proofs: Vec<(Proof, String)>,
}

/// Calls must take turns, and [`close_tabs`] must follow in the same turn.
pub async fn fetch(call: &mut Call, sources: &[Source]) -> Vec<Fetched> {
    let session = &Rc::clone(&call.session);
    call.caller.iter().for_each(|caller| session.log.set_client(&caller.client));
    session.driver.detach_if_lost();
    // First, so that no question is answered from rows that this run could not confirm.
    if let Ok(kept) = folder(session) {
        sources.iter().for_each(|source| _ = kept.remove(&source.file));
    }
    let mut all = Vec::new();
    for source in sources {
        let mut fetched = Fetched::default();
        let done = fetch_one(call, source, &mut fetched.proofs).await;
        fetched.problem = done.err().map(|failure| failure.message);
        all.push(fetched);
    }
    all
}

pub async fn close_tabs(call: &Call) {
    let session = &call.session;
    for (_, tab) in session.tabs.own() {
        if session.counted.is_private(&tab.document.tab) {
            let _ = session
                .driver
                .run(Command::Close { tab: tab.document.tab, is_guarded: true })
                .await;
        }
    }
    session.counted.set_checking(false);
    if let Ok(profile) = session.store.profile() {
        call.record_tabs(&profile).await;
    }
    session.driver.detach_if_idle();
}

/// The caller must drop the folder promptly, or the vault could not be unmounted.
pub fn folder(session: &Session) -> guichet_vault::Result<Folder> {
    session.store.root(&session.store.profile()?)?.folder(FOLDER)
}

/// When the vault's copy of it was written, by any run.
pub fn fetched_at(session: &Session, source: &Source) -> Option<SystemTime> {
    folder(session).ok()?.file(&source.file, OFlag::O_RDONLY).ok()?.metadata().ok()?.modified().ok()
}

async fn fetch_one(
    call: &mut Call,
    source: &Source,
    proofs: &mut Vec<(Proof, String)>,
) -> Result<()> {
    let session = Rc::clone(&call.session);
    let profile = &session.store.profile()?;
    let page = source.page.as_ref().ok_or(Code::InternalError)?;
    call.require_wanted()?;
    call.prepare(profile).await?;
    let mut visit = Visit {
        call,
        profile,
        source,
        page,
        pictures: Pictures::default(),
        pages_kept: 0,
        proofs: Vec::new(),
    };
    let content = visit.in_a_tab_of_its_own().await;
    *proofs = visit.proofs;

    let root = session.store.root(profile)?;
    let changes = json!({
        "operation_id": call.record.operation(),
        "source": source.name,
        "address": call.shown_address(&page.address, profile),
        "result": content.as_ref().map_or_else(|failure| failure.code, |_| "ok"),
        "sha256": content.as_ref().ok().map(sha256_hex),
    });
    session.log.event(&root, "source", changes).await?;
    let content = content.map_err(|failure| failure.at(&page.address))?;
    Ok(root.folder(FOLDER)?.replace(&source.file, &content)?)
}

impl Visit<'_> {
    async fn in_a_tab_of_its_own(&mut self) -> Result<Vec<u8>> {
        let session = Rc::clone(&self.call.session);
        let (origin, _) = Origin::split(&self.page.address).map_err(Failure::bad_address)?;
        session.origins.standing(&origin.to_string(), Asking::Never, self.profile).await?;
        close_tabs(self.call).await;
        session.driver.attach().await?;
        session.counted.set_checking(true);
        let target = session.driver.run(Command::Open { view: Some(VIEW) }).await?.detail;
        self.call.tab_id =
            session.tabs.with_target(&target, |tab| tab.id.clone()).ok_or(Code::TabNotOwned)?;
        self.call.record_tabs(self.profile).await;

        let content = self.signed_in().await;
        // What the page showed when it failed tells the operator why.
        let kept = self.keep_pictures().await;
        content.and_then(|content| kept.map(|()| content))
    }

    async fn signed_in(&mut self) -> Result<Vec<u8>> {
        match self.content().await {
            Err(failure) if failure.is_signed_out() => {
                let attempts = self.sign_in().await?;
                self.proofs.clear();
                let content = self.content().await;
                self.conclude_sign_in(&attempts, content)
            }
            content => content,
        }
    }

    async fn content(&mut self) -> Result<Vec<u8>> {
        let is_download = self.load().await?;
        match (self.page.is_download, is_download) {
            (true, _) => self.download(is_download).await,
            (false, false) => self.read_pages().await.map(String::into_bytes),
            (false, true) => Err(Failure::new(
                "not_a_page",
                "it gives a file; write `download` in place of `page`",
            )),
        }
    }

    /// Returns whether the address gave a file.
    async fn load(&mut self) -> Result<bool> {
        let session = &self.call.session;
        let (origin, rest) = Origin::split(&self.page.address).map_err(Failure::bad_address)?;
        let downloads = session.downloads.route(
            self.call.record.operation(),
            &origin.to_string(),
            self.profile,
        )?;
        let tab = self.call.with_tab(|tab| {
            tab.refusal = None;
            tab.state.document.tab.clone()
        })?;
        session.downloads.take_for_a_check();
        let done = session
            .driver
            .attempt(Command::Navigate { tab, url: format!("{origin}{rest}"), downloads })
            .await?;
        self.call.require_no_refusal()?;
        match done.error {
            None | Some(DriverError::Dialog) => Ok(done.is_download),
            Some(error) => {
                Err(driver_errors::explain(error, &done.detail, &session.scrubber).into())
            }
        }
    }

    async fn keep_pictures(&mut self) -> Result<()> {
        let pictures = std::mem::take(&mut self.pictures);
        self.pages_kept += u32::from(!pictures.is_empty());
        let stem = format!("{}-{}", self.source.name, self.pages_kept);
        let kept = self.call.keep_pictures(&stem, pictures, self.profile).await?;
        self.proofs.extend(kept.into_iter().filter(|_| self.call.caller.is_none()));
        Ok(())
    }
}
