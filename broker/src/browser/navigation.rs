//! `list_tabs`, `open_tab`, `navigate` and `close_tab`.

use guichet_protocol::browser::driver::{Command, Trouble};
use serde_json::{Value, json};

use super::admission::Asking;
use super::call::Call;
use super::failure::{Code, Failure, Result};
use super::locks::Signals;
use super::origin::Origin;
use super::profile::Profile;
use super::tab_file;

impl Call {
    pub async fn list_tabs(&mut self, profile: &Profile) -> Result<()> {
        let session = &self.session;
        let link = session.attach().await?;
        session.run(Command::List).await?;
        let own: Vec<_> = session
            .tabs
            .borrow()
            .own
            .iter()
            .map(|tab| (tab.id.clone(), tab.state.clone()))
            .collect();
        let mut tabs = Vec::new();
        for (id, tab) in own {
            let origin =
                tab.failed_load.as_ref().map_or(&tab.document.origin, |failed| &failed.origin);
            let origin = session.told(&tab.document, origin, profile);
            tabs.push(json!({ "tab_id": id, "origin": origin, "adopted": tab.is_adopted }));
        }

        let (mut left_over, mut gone) = (Vec::new(), Vec::new());
        let recorded = tab_file::read(&session.root(profile)?)?;
        for entry in recorded.into_iter().filter(|entry| entry.instance != link.instance) {
            if entry.pid != session.log.author.pid
                && session.usher.start_time(entry.pid).await == Some(entry.started)
            {
                continue;
            }
            let found = session.attempt(Command::Find { tab: entry.target_id.clone() }).await?;
            if found.trouble.is_some() {
                gone.push(entry);
                continue;
            }
            let known = session
                .tabs
                .borrow()
                .left_over
                .iter()
                .find(|(_, target)| *target == entry.target_id)
                .cloned();
            let (id, target) = known.unwrap_or_else(|| (crate::random_hex::<8>(), entry.target_id));
            tabs.push(json!({ "tab_id": id, "origin": session.told_of_unwatched(&found.detail, profile), "previous_session": true }));
            left_over.push((id, target));
        }
        session.tabs.borrow_mut().left_over = left_over;
        if !gone.is_empty() {
            tab_file::edit(&session.root(profile)?, |all| {
                all.retain(|entry| !gone.contains(entry))
            })
            .await?;
        }
        self.set(json!({ "tabs": tabs }));
        Ok(())
    }

    pub async fn close_tab(&mut self, profile: &Profile) -> Result<()> {
        let id = self.arguments.tab_id.clone();
        let left_over =
            self.session.tabs.borrow().left_over.iter().find(|(known, _)| *known == id).cloned();
        let target = match left_over {
            Some((_, target)) => target,
            None => {
                let document = self.with_tab(|tab| tab.state.document.clone())?;
                self.origin = self.session.shown(&document.origin, profile);
                document.tab
            }
        };
        self.session.attach().await?;
        self.begin(profile).await?;
        self.session.tabs.borrow_mut().left_over.retain(|(known, _)| *known != id);
        self.session.run(Command::Close { tab: target }).await?;
        self.set(json!({ "tab_id": id, "closed": true }));
        Ok(())
    }

    /// Also for `open_tab`, whose tab is made only once its address is admitted.
    pub async fn navigate(&mut self, profile: &Profile) -> Result<()> {
        let url = self
            .arguments
            .url
            .clone()
            .filter(|url| self.tool == "navigate" || url != "about:blank");
        let address =
            url.as_deref().map(Origin::split).transpose().map_err(|reason| match reason {
                "forbidden_scheme" => Code::ForbiddenScheme.into(),
                _ => Code::InvalidArguments.adding("url.").with("reason", reason),
            })?;
        self.count_action(profile).await?;
        if self.tool == "navigate" && self.tab().await?.dialog.is_some() {
            return Err(Failure::dialog_open());
        }
        if let Some((origin, _)) = &address {
            self.origin = self.session.shown(&origin.to_string(), profile);
            self.session.standing(&origin.to_string(), Asking::IfNew, profile).await?;
        }
        self.session.count_page(profile)?;
        if let Some((origin, rest)) = &address {
            self.confirm_address(origin, rest, profile).await?;
        }

        self.begin(profile).await?;
        if self.tool == "open_tab" {
            let target = self.session.run(Command::Open).await?.detail;
            self.arguments.tab_id = self
                .session
                .tabs
                .borrow_mut()
                .by_target(&target)
                .ok_or(Code::TabNotOwned)?
                .id
                .clone();
        }
        if let Some((origin, rest)) = address {
            self.load(origin, rest, profile).await?;
        }
        self.capture_after(profile).await;

        let tab = self.with_tab(|tab| tab.state.clone())?;
        let origin = if tab.dialog.is_some() {
            Value::Null
        } else {
            self.session.told(&tab.document, &tab.document.origin, profile)
        };
        self.set(json!({ "tab_id": self.arguments.tab_id, "loaded": !tab.is_loading && tab.dialog.is_none(), "origin": origin }));
        if tab.dialog.is_some() {
            self.set(json!({ "dialog_open": true }));
        }
        self.tell_what_remains(&tab);
        Ok(())
    }

    async fn load(&mut self, origin: Origin, rest: &str, profile: &Profile) -> Result<()> {
        let url = format!("{origin}{rest}");
        let tab = self.with_tab(|tab| {
            tab.asked_origin = Some(origin);
            tab.state.document.tab.clone()
        })?;
        self.session.is_page_counted.set(true);
        self.session.counted.models_load_begins(&tab);
        let done = self.session.attempt(Command::Navigate { tab: tab.clone(), url }).await?;
        let has_new_page = done.trouble.is_none() && !done.detail.is_empty();
        if has_new_page {
            self.session.counted.models_load_arrived(&tab);
        }
        self.require_no_refusal()?;
        match done.trouble {
            None => self.require_loaded(profile),
            Some(Trouble::Dialog) => Ok(()),
            Some(trouble) => Err(self.session.failure(trouble, &done.detail)),
        }
    }

    /// A plain GET can delete or pay too.
    async fn confirm_address(
        &mut self,
        origin: &Origin,
        rest: &str,
        profile: &Profile,
    ) -> Result<()> {
        // Without spaces, the model cannot make it read as a sentence of ours.
        let rest = rest.replace(char::is_whitespace, "%20");
        let mut signals = Signals::default();
        signals.wording(&format!("/{rest}"));
        if signals.asks() {
            let path = self.quoted_path(&format!("{origin}{rest}"));
            let question = self.question(
                "load an address whose wording suggests a locked action",
                &[format!("Page, as the agent gives its address: {path}")],
                &signals,
            );
            self.confirm(&signals, &question, None, profile).await?;
        }
        Ok(())
    }
}
