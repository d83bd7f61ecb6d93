//! `list_tabs`, `open_tab`, `navigate`, `go_back` and `close_tab`.

use guichet_protocol::browser::driver::{Command, DriverError, Tab};
use guichet_vault::profile::WriteRule;
use guichet_vault::{BrowserError, Code, Origin, Profile, Result};
use serde_json::{Value, json};

use crate::call::Call;
use crate::locks::Signals;
use crate::request::{Navigate, OpenTab, Url};
use crate::session::origins::Asking;
use crate::session::{driver_errors, tab_file};

/// An origin, and all that follows it.
type Address<'a> = (Origin, &'a str);

fn split(Url(url): &Url) -> Result<Address<'_>> {
    Origin::split(url).map_err(|reason| match reason {
        "forbidden_scheme" => Code::ForbiddenScheme.into(),
        _ => Code::InvalidArguments.adding("url.").with("reason", reason),
    })
}

impl Call {
    pub async fn list_tabs(&mut self, profile: &Profile) -> Result<()> {
        let session = &self.session;
        let link = session.driver.attach().await?;
        session.driver.run(Command::List).await?;
        let mut tabs = Vec::new();
        let is_the_models = |(_, tab): &(_, Tab)| !session.counted.is_private(&tab.document.tab);
        for (id, tab) in session.tabs.own().into_iter().filter(is_the_models) {
            let origin =
                tab.failed_load.as_ref().map_or(&tab.document.origin, |failed| &failed.origin);
            let origin = session.origins.told(&tab.document, origin, profile);
            tabs.push(json!({ "tab_id": id, "origin": origin, "adopted": tab.is_adopted }));
        }

        let (mut left_over, mut gone) = (Vec::new(), Vec::new());
        let recorded = tab_file::read(&session.store.root(profile)?)?;
        for entry in recorded.into_iter().filter(|entry| entry.instance != link.instance) {
            if !session.tab_file.is_this_servers(&entry)
                && session.usher.start_time(entry.pid).await == Some(entry.started)
            {
                continue;
            }
            let found =
                session.driver.attempt(Command::Find { tab: entry.target_id.clone() }).await?;
            match found.error {
                Some(_) => gone.push(entry),
                None => left_over.push((
                    entry.target_id,
                    session.origins.told_of_unwatched(&found.detail, profile),
                )),
            }
        }
        let ids = session.tabs.set_left_over(left_over.iter().map(|(target, _)| target.clone()));
        for (id, (_, origin)) in ids.into_iter().zip(left_over) {
            tabs.push(json!({ "tab_id": id, "origin": origin, "previous_session": true }));
        }
        if !gone.is_empty() {
            tab_file::edit(&session.store.root(profile)?, |all| {
                all.retain(|entry| !gone.contains(entry))
            })
            .await?;
        }
        self.envelope.set(json!({ "tabs": tabs }));
        Ok(())
    }

    pub async fn close_tab(&mut self, profile: &Profile) -> Result<()> {
        let target = match self.session.tabs.left_over_target(&self.tab_id) {
            Some(target) => target,
            None => {
                let document = self.with_tab(|tab| tab.state.document.clone())?;
                self.site.shown = self.session.scrubber.shown(&document.origin, profile);
                document.tab
            }
        };
        self.session.driver.attach().await?;
        self.begin(profile).await?;
        self.session.tabs.forget_left_over(&self.tab_id);
        // Its page may write to a guarded site from anywhere.
        let is_guarded =
            !(profile.ask_before_writes.is_empty() && profile.read_only_origins.is_empty());
        self.session.driver.run(Command::Close { tab: target, is_guarded }).await?;
        self.envelope.set(json!({ "tab_id": self.tab_id, "closed": true }));
        Ok(())
    }

    /// The tab is made only once its address is admitted.
    pub async fn open_tab(&mut self, request: &OpenTab, profile: &Profile) -> Result<()> {
        let address =
            request.url.as_ref().filter(|url| url.0 != "about:blank").map(split).transpose()?;
        self.session.driver.attach().await?;
        self.session.ceilings.count_action(profile.limits).await?;
        match &address {
            Some(address) => self.admit(address, profile).await?,
            None => self.session.ceilings.count_page(profile.limits)?,
        }
        self.begin(profile).await?;
        let target = self.session.driver.run(Command::Open { view: None }).await?.detail;
        self.tab_id = self
            .session
            .tabs
            .with_target(&target, |tab| tab.id.clone())
            .ok_or(Code::TabNotOwned)?;
        self.open_writes();
        if let Some((origin, rest)) = address {
            self.load(origin, rest, profile).await?;
        }
        self.report_load(profile).await
    }

    pub async fn navigate(&mut self, request: &Navigate, profile: &Profile) -> Result<()> {
        let address = split(&request.url)?;
        self.count_action(profile).await?;
        if self.tab().await?.dialog.is_some() {
            return Err(BrowserError::dialog_open());
        }
        self.admit(&address, profile).await?;
        self.begin(profile).await?;
        self.load(address.0, address.1, profile).await?;
        self.report_load(profile).await
    }

    pub async fn go_back(&mut self, profile: &Profile) -> Result<()> {
        self.count_action(profile).await?;
        let tab = self.tab().await?;
        if tab.dialog.is_some() {
            return Err(BrowserError::dialog_open());
        }
        self.note_origin(&tab.document, profile);
        self.begin(profile).await?;
        self.session.counted.goes_back(&tab.document.tab);
        self.session.driver.run(Command::Back { tab: tab.document.tab }).await?;
        self.require_no_refusal()?;
        self.require_loaded(profile)?;
        self.report_load(profile).await
    }

    async fn admit(&mut self, (origin, rest): &Address<'_>, profile: &Profile) -> Result<()> {
        self.site.shown = self.session.scrubber.shown(&origin.to_string(), profile);
        self.session.origins.standing(&origin.to_string(), Asking::IfNew, profile).await?;
        self.session.ceilings.count_page(profile.limits)?;
        self.confirm_address(origin, rest, profile).await
    }

    async fn report_load(&mut self, profile: &Profile) -> Result<()> {
        self.capture_after(profile).await;

        let tab = self.with_tab(|tab| tab.state.clone())?;
        let origin = if tab.dialog.is_some() {
            Value::Null
        } else {
            self.session.origins.told(&tab.document, &tab.document.origin, profile)
        };
        self.envelope.set(json!({ "tab_id": self.tab_id, "loaded": !tab.is_loading && tab.dialog.is_none(), "origin": origin }));
        if tab.dialog.is_some() {
            self.envelope.set(json!({ "dialog_open": true }));
        }
        self.tell_what_remains(&tab);
        Ok(())
    }

    async fn load(&mut self, origin: Origin, rest: &str, profile: &Profile) -> Result<()> {
        let url = format!("{origin}{rest}");
        let downloads =
            self.session.downloads.route(self.record.operation(), &origin.to_string(), profile)?;
        let tab = self.with_tab(|tab| {
            tab.asked_origin = Some(origin);
            tab.state.document.tab.clone()
        })?;
        self.session.ceilings.expect_counted_request(true);
        self.session.counted.models_load_begins(&tab);
        let done = self
            .session
            .driver
            .attempt(Command::Navigate { tab: tab.clone(), url, downloads })
            .await?;
        let has_new_page = done.error.is_none() && !done.detail.is_empty();
        if has_new_page {
            self.session.counted.models_load_arrived(&tab);
        }
        self.require_no_refusal()?;
        match done.error {
            None if done.is_download => {
                self.session
                    .notices
                    .add("The address gave a file, and the tab still shows its earlier page.");
                Ok(())
            }
            None => self.require_loaded(profile),
            Some(DriverError::Dialog) => Ok(()),
            Some(error) => Err(driver_errors::explain(error, &done.detail, &self.session.scrubber)),
        }
    }

    /// A plain GET can delete or pay too.
    async fn confirm_address(
        &mut self,
        origin: &Origin,
        rest: &str,
        profile: &Profile,
    ) -> Result<()> {
        // Without spaces, the agent cannot make the address look like a sentence from Guichet.
        let rest = rest.replace(char::is_whitespace, "%20");
        let mut signals = Signals::default();
        let address = format!("/{rest}");
        match profile.write_rule([origin.to_string().as_str()]) {
            WriteRule::Unguarded => signals.wording(&address),
            WriteRule::Ask | WriteRule::Refuse => signals.link("", &address),
        }
        signals.phrases([address.as_str()], profile);
        if signals.asks() {
            let path = self.session.scrubber.quoted_path(&format!("{origin}{rest}"));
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
