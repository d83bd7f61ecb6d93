//! What each tool does.

mod dialog;
mod evidence;
pub mod gesture;
mod navigation;
mod observe;
mod pointer;
pub mod secrets;
mod status;
mod table;
mod target;
mod wait;

use std::rc::Rc;

use guichet_core::Outcome;
use guichet_core::mcp::Caller;
use guichet_vault::{Profile, Result};
use serde_json::Value;

use crate::call::Call;
use crate::request::{Name, Request};
use crate::session::Session;

/// Calls must take turns.
pub async fn perform(
    session: &Rc<Session>,
    name: Name,
    arguments: Value,
    caller: Caller,
) -> Outcome {
    session.approvals.set_caller(Some(caller.clone()));
    session.log.set_client(&caller.client);
    session.driver.detach_if_lost();
    let request = Request::parse(name, arguments);
    let mut call = Call::new(session, Some(caller), Some(name), request.as_ref().ok());
    let profile = session.store.profile();
    // Even if the arguments are refused, since an error repeats their names.
    let ready = match &profile {
        Ok(profile) => call.prepare(profile).await.map(|()| profile),
        Err(error) => Err(error.clone()),
    };
    // What a page sends as it is closed is refused, since nobody meant it.
    if name != Name::CloseTab {
        call.open_writes();
    }
    let mut result = match request {
        Ok(request) => call.run(&request, &profile, ready).await,
        Err(invalid) => {
            let message = session.scrubber.clean(&invalid.message, 2_000);
            Err(invalid.saying(message))
        }
    };
    match &profile {
        Ok(profile) => result = result.and(call.close_writes(profile).await),
        Err(_) => drop(session.writes.close_call().await),
    }
    session.ceilings.expect_counted_request(false);
    session.approvals.set_caller(None);
    let outcome = call.conclude(result, profile).await;
    session.driver.detach_if_idle();
    outcome
}

impl Call {
    /// `ready` is the profile, once the journal and the credentials have been checked too.
    async fn run(
        &mut self,
        request: &Request,
        profile: &Result<Profile>,
        ready: Result<&Profile>,
    ) -> Result<()> {
        let ready = ready.and_then(|profile| self.require_wanted().map(|()| profile));
        match request {
            Request::Status(_) => self.status(profile).await,
            Request::ListTabs(_) => self.list_tabs(ready?).await,
            Request::OpenTab(open) => self.open_tab(open, ready?).await,
            Request::Navigate(navigate) => self.navigate(navigate, ready?).await,
            Request::GoBack(_) => self.go_back(ready?).await,
            Request::ReadTable(table) => self.read_table(table, ready?).await,
            Request::Hover(hover) => self.hover(hover, ready?).await,
            Request::SaveSecret(save) => self.save_secret(save, ready?).await,
            Request::CloseTab(_) => self.close_tab(ready?).await,
            Request::Observe(observe) => self.observe(observe, ready?).await,
            Request::Scroll(scroll) => self.scroll(scroll, ready?).await,
            Request::Wait(wait) => self.wait(wait, ready?).await,
            Request::Click(click) => self.click(click, ready?).await,
            Request::Fill(fill) => self.fill(fill, ready?).await,
            Request::SelectOption(select) => self.select_option(select, ready?).await,
            Request::PressKey(press) => self.press_key(press, ready?).await,
            Request::HandleDialog(dialog) => self.handle_dialog(dialog.accept, ready?).await,
            Request::SaveEvidence(save) => self.save_evidence(&save.label, ready?).await,
        }
    }
}
