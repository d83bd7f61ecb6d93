//! One view of a check's page, once it can be trusted.

use std::time::Duration;

use guichet_protocol::browser::driver::{Command, Document, Traffic};
use guichet_protocol::browser::reader::{Excerpt, Purpose, Reading, Trouble, Wanted};
use guichet_text::secrets::unescape;
use guichet_vault::{Code, Origin};
use tokio::time::{Instant, sleep};

use super::{Failure, Result, Visit};
use crate::call::capture::Extras;
use crate::call::whole_page::{Pane, Pictures};
use crate::vocabulary::Wording;

const RETRY_PAUSE: Duration = Duration::from_millis(200);
/// The longest wait in one driver command, since each command has its own deadline.
const LONGEST_SETTLE: Duration = Duration::from_secs(2);
/// A table may draw some of its header well before the rest, or before it asks for its rows.
const EMPTY_WAIT: Duration = Duration::from_millis(1_500);
/// A list that keeps growing gets more time, this many times.
const MAX_EXTENSIONS: usize = 200;
const FIRST_ERROR_STATUS: u16 = 400;

impl Visit<'_> {
    pub(super) fn patience(&self) -> Duration {
        Duration::from_secs(self.page.seconds.into())
    }

    /// Without a pane, it is the page's first view. `is_stale` says whether the rows are an earlier page's.
    pub(super) async fn await_view(
        &mut self,
        pane: Option<&Pane>,
        wanted: &Wanted,
        is_stale: impl Fn(&Excerpt) -> bool,
    ) -> Result<Excerpt> {
        let (start, mut longest, mut extensions) = (Instant::now(), 0, 0);
        let (mut end, mut has_gone_back) = (start + self.patience(), false);
        loop {
            let failure = match self.take_view(pane, wanted).await {
                Err(failure) => failure,
                Ok((mut view, doubt)) => {
                    let mut excerpt = view.excerpt.take().ok_or(Code::InternalError)?;
                    if excerpt.content.len() > longest && extensions < MAX_EXTENSIONS {
                        (longest, extensions) = (excerpt.content.len(), extensions + 1);
                        end = end.max(Instant::now() + self.patience() / 2);
                    }
                    if excerpt.trouble == Some(Trouble::WrongPage)
                        && !has_gone_back
                        && let Some(first) = excerpt.next.take()
                    {
                        has_gone_back = true;
                        self.click(first).await?;
                    } else if excerpt.trouble == Some(Trouble::MissingColumn) && doubt.is_none() {
                        end = end.min(start + EMPTY_WAIT);
                    }
                    let doubt = doubt.or_else(|| self.doubt_about(&excerpt, start.elapsed())).or_else(|| {
                        let message = "it shows the rows of an earlier page; name the right control in `next`, or set `next = \"\"`";
                        is_stale(&excerpt).then(|| Failure::for_now("page_repeats", message))
                    });
                    if pane.is_none() {
                        self.pictures = Pictures::default();
                    }
                    let is_kept = doubt.is_none() || pane.is_none();
                    let added = if is_kept { self.pictures.add(pane, &mut view) } else { Ok(()) };
                    match doubt.or(added.err().map(Failure::from)) {
                        Some(failure) => failure,
                        None => return Ok(excerpt),
                    }
                }
            };
            if !failure.may_pass || Instant::now() >= end {
                return Err(failure);
            }
            sleep(RETRY_PAUSE).await;
        }
    }

    /// Also returns what is wrong with the page, whatever its rows are.
    async fn take_view(
        &mut self,
        pane: Option<&Pane>,
        wanted: &Wanted,
    ) -> Result<(Reading, Option<Failure>)> {
        let (document, _) = self.settle(Duration::ZERO, LONGEST_SETTLE).await?;
        if pane.is_none() {
            self.call.stretch(&document, false, self.profile).await?;
        }
        let (document, before) = self.settle(Duration::ZERO, Duration::ZERO).await?;
        let was_loading = self.call.with_tab(|tab| tab.state.is_loading)?;
        let view =
            self.call.view(&document, pane.cloned(), Some(wanted.clone()), self.profile).await?;
        let (_, after) = self.settle(Duration::ZERO, Duration::ZERO).await?;
        let is_astray = wanted.page == 1 && !is_same_page(&self.page.address, &view.url);
        let is_changing = was_loading || before.pending.is_some() || before.begun != after.begun;
        let doubt = (self.doubt_about_the_page(&view, after.status, is_astray))
            .or_else(|| self.doubt_about_its_data(&after))
            .or_else(|| is_changing.then(Failure::loading));
        Ok((view, doubt))
    }

    /// Without a picture.
    pub(super) async fn glance(&mut self, document: &Document, wanted: &Wanted) -> Result<Reading> {
        let capture = self.call.capture(document, Extras::default(), self.profile).await?;
        let purpose = Purpose::Record { pane: None, wanted: Some(wanted.clone()) };
        Ok(self.call.read_for_the_vault(capture, purpose).await?)
    }

    /// Waits for the page's data, and fails if the tab shows no page that may be read.
    pub(super) async fn settle(
        &mut self,
        quiet: Duration,
        longest: Duration,
    ) -> Result<(Document, Traffic)> {
        self.call.require_wanted()?;
        let [quiet_ms, longest_ms] =
            [quiet, longest].map(|it| it.as_millis().try_into().unwrap_or(u32::MAX));
        let tab = self.call.with_tab(|tab| tab.state.document.tab.clone())?;
        let ignored = self.page.ignore_requests.clone();
        let done = self
            .call
            .session
            .driver
            .run(Command::Settle { tab, quiet_ms, longest_ms, ignored })
            .await?;
        let tab = self.call.with_tab(|tab| tab.state.clone())?;
        self.call.require_no_refusal()?;
        if tab.dialog.is_some() {
            return Err(Failure::new("dialog", "it opened a dialog, which a check never answers"));
        } else if tab.is_between_documents {
            return Err(Failure::loading());
        }
        self.call.note_origin(&tab.document, self.profile);
        self.call.standing(&tab.document, self.profile).await?;
        Ok((tab.document, done.traffic.ok_or(Code::InternalError)?))
    }

    /// `is_astray` means that loading the address ended on a different address.
    pub(super) fn doubt_about_the_page(
        &self,
        view: &Reading,
        status: u16,
        is_astray: bool,
    ) -> Option<Failure> {
        let address = self.call.shown_address(&view.url, self.profile);
        let form = view.excerpt.as_ref().and_then(|excerpt| excerpt.sign_in.as_ref());
        let asks_to_sign_in = form.is_some_and(|form| {
            let takes_a_secret = form.password.or(form.code).is_some();
            let is_turned_away = is_astray || matches!(status, 401 | 403);
            (takes_a_secret && (is_turned_away || Wording::of(&form.buttons).signs_in()))
                || (is_turned_away && self.has_credential_for(&view.url))
        });
        if asks_to_sign_in {
            Some(Failure::signed_out(&address))
        } else if status >= FIRST_ERROR_STATUS {
            Some(Failure::new(
                "error_page",
                format!("{address} answered with HTTP status {status}"),
            ))
        } else {
            // It may be on its way through a sign-on provider.
            let message = format!(
                "it led to {address}; if that is the page that you mean, write that address"
            );
            is_astray.then(|| Failure::for_now("other_page", message))
        }
    }

    pub(super) fn doubt_about_its_data(&self, traffic: &Traffic) -> Option<Failure> {
        let (code, address, fate) = match (&traffic.failed, &traffic.pending) {
            (Some(address), _) => (
                "request_failed",
                address,
                "failed, or was a write and so refused (see `harmless_requests`)",
            ),
            (None, Some(address)) => ("request_pending", address, "did not end"),
            (None, None) => return None,
        };
        let address = self.call.shown_address(address, self.profile);
        let advice =
            "if the rows do not depend on it, put a part of that address in `ignore_requests`";
        Some(Failure::for_now(code, format!("its request for {address} {fate}; {advice}")))
    }

    fn doubt_about(&self, excerpt: &Excerpt, waited: Duration) -> Option<Failure> {
        let is_rightly_empty =
            self.source.may_be_empty && waited >= EMPTY_WAIT.min(self.patience());
        let trouble = excerpt.trouble.filter(|it| *it != Trouble::NoRows || !is_rightly_empty)?;
        Some(Failure::of_excerpt(trouble, &excerpt.detail))
    }
}

/// A site may add a query, or a last slash. A fragment counts if the operator has written one.
fn is_same_page(written: &str, reached: &str) -> bool {
    let parts = |address| {
        let (origin, rest) = Origin::split(address).ok()?;
        let (path, fragment) = rest.split_once('#').unwrap_or((rest, ""));
        let bare =
            |text: &str| unescape(text.split('?').next().unwrap_or_default().trim_end_matches('/'));
        Some(((origin, bare(path)), bare(fragment)))
    };
    parts(written).zip(parts(reached)).is_some_and(|(written, reached)| {
        written.0 == reached.0 && (written.1.is_empty() || written.1 == reached.1)
    })
}

#[test]
fn a_page_is_the_same_but_for_its_query_and_its_last_slash() {
    for (written, reached, is_same) in [
        ("HTTPS://a.test:443/users", "https://a.test/users/?page=1#top", true),
        ("https://a.test/é", "https://a.test/%C3%A9", true),
        ("https://a.test", "https://a.test/", true),
        ("https://a.test/users", "https://a.test/login?next=/users", false),
        ("https://a.test/users", "https://b.test/users", false),
        ("https://a.test/#/users", "https://a.test/#/users?page=1", true),
        ("https://a.test/#/users", "https://a.test/#/login", false),
        ("https://a.test/users", "", false),
    ] {
        assert_eq!(is_same_page(written, reached), is_same, "{written} {reached}");
    }
}
