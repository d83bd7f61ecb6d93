//! Reads a source from its first page to its last, and each page to its end.

use std::time::Duration;

use guichet_protocol::browser::driver::{Command, Gesture, Place};
use guichet_protocol::browser::reader::{Control, Excerpt, Shape, Token, Trouble, Wanted};
use guichet_protocol::checks::Format;
use guichet_vault::Code;

use super::{Failure, Result, Visit};

const MAX_VIEWS: usize = 500;
const MAX_CONTENT_BYTES: usize = 256 << 20;
/// How long a last page is watched for more rows, and how often some may come.
const LINGER: Duration = Duration::from_millis(250);
const MAX_LATE_CHANGES: usize = 5;
/// The most times that a page which keeps growing is read again.
const MAX_REREADS: usize = 100;

#[derive(Default)]
struct PageRows {
    content: String,
    /// Of each view that differs from the one before.
    digests: Vec<Token>,
    next: Option<Control>,
    is_last_page: bool,
}

impl PageRows {
    fn add(&mut self, view: Excerpt) {
        if self.digests.last() != Some(&view.digest) {
            self.content += &view.content;
            self.digests.push(view.digest);
        }
        (self.next, self.is_last_page) = (view.next, view.is_last_page);
    }
}

impl Visit<'_> {
    pub(super) fn wanted(&self, page: u32) -> Wanted {
        let headers = Vec::from_iter(self.source.columns.iter().map(|column| column.from.clone()));
        let shape = match self.source.format {
            Some(Format::Fields) => Shape::Fields,
            Some(Format::Document) => Shape::Text,
            _ if headers.is_empty() => Shape::All,
            _ => Shape::Table(headers),
        };
        Wanted { shape, next: self.page.next.clone(), page }
    }

    pub(super) async fn read_pages(&mut self) -> Result<String> {
        let (mut content, mut first_views) = (String::new(), Vec::new());
        for number in 1..=self.page.max_pages {
            let on_this_page = |failure: Failure| {
                if number > 1 { failure.at(&format!("page {number}")) } else { failure }
            };
            let rows =
                self.read_page(&self.wanted(number), &first_views).await.map_err(on_this_page)?;
            self.pictures.is_whole = true;
            self.keep_pictures().await?;
            content += &rows.content;
            first_views.extend(rows.digests.first());
            match rows.next {
                _ if content.len() > MAX_CONTENT_BYTES => {
                    return Err(Failure::new(
                        "too_large",
                        "its pages may hold 256 MiB of rows in all",
                    ));
                }
                None => return Ok(content),
                Some(control) if number < self.page.max_pages => self.click(control).await?,
                Some(_) => {}
            }
        }
        let message = format!("it has rows beyond page {}; raise `max_pages`", self.page.max_pages);
        Err(Failure::new("too_many_pages", message))
    }

    async fn read_page(&mut self, wanted: &Wanted, earlier: &[Token]) -> Result<PageRows> {
        let (mut longest, mut idle_rereads) = (0, 0);
        for _ in 0..MAX_REREADS {
            let rows = self.read_to_its_end(wanted, earlier).await?;
            if rows.next.is_some() || rows.is_last_page {
                return Ok(rows);
            }
            // The enlarged view hides nothing, so a list that grows on scrolling has not been
            // scrolled yet.
            let document = self.call.with_tab(|tab| tab.state.document.clone())?;
            self.call.stretch(&document, true, self.profile).await?;
            if self.stays_among(&rows.digests, false, wanted).await? {
                return Ok(rows);
            }
            idle_rereads += usize::from(rows.content.len() <= longest);
            longest = longest.max(rows.content.len());
            if idle_rereads == MAX_LATE_CHANGES {
                break;
            }
        }
        Err(Failure::loading())
    }

    async fn read_to_its_end(&mut self, wanted: &Wanted, earlier: &[Token]) -> Result<PageRows> {
        let mut rows = PageRows::default();
        rows.add(self.await_view(None, wanted, |view| earlier.contains(&view.digest)).await?);
        let (mut last_pane, mut late_changes) = (None, 0);
        for _ in 0..MAX_VIEWS {
            let document = self.call.with_tab(|tab| tab.state.document.clone())?;
            let last_view = &rows.digests[rows.digests.len() - 1..];
            match self.call.step(&document).await? {
                _ if rows.content.len() > MAX_CONTENT_BYTES => break,
                Some(pane) => last_pane = Some(pane),
                None if last_pane.is_none() => return Ok(rows),
                None if self.stays_among(last_view, rows.next.is_some(), wanted).await? => {
                    return Ok(rows);
                }
                None if late_changes == MAX_LATE_CHANGES => return Err(Failure::loading()),
                None => late_changes += 1,
            }
            rows.add(self.await_view(last_pane.as_ref(), wanted, |_| false).await?);
        }
        Err(Failure::new(
            "too_long",
            "it does not end after 500 views of scrolling; use a `download`",
        ))
    }

    /// A page may add rows, or its pager, a moment after it seems whole.
    async fn stays_among(
        &mut self,
        views: &[Token],
        has_next: bool,
        wanted: &Wanted,
    ) -> Result<bool> {
        let (document, traffic) = self.settle(LINGER, LINGER * 4).await?;
        let now = self.glance(&document, wanted).await?.excerpt.ok_or(Code::InternalError)?;
        Ok(views.contains(&now.digest)
            && has_next == now.next.is_some()
            && matches!(now.trouble, None | Some(Trouble::NoRows))
            && self.doubt_about_its_data(&traffic).is_none())
    }

    pub(super) async fn click(&mut self, Control { node, frame }: Control) -> Result<()> {
        // Only a frame that was judged readable can be acted in, whatever the reader says.
        let admitted = |id| {
            self.call.frames.iter().find(|frame| frame.id == id).cloned().ok_or(Code::ElementStale)
        };
        let frame = frame.map(admitted).transpose()?;
        let place =
            Place { document: self.call.with_tab(|tab| tab.state.document.clone())?, frame };
        let click = Command::Act {
            place,
            gesture: Gesture::Click(node),
            downloads: None,
            holds_reads: false,
        };
        let clicked = self.call.session.driver.run(click).await;
        clicked.map(drop).map_err(|error| Failure::from(error).at("the control for its next page"))
    }
}
