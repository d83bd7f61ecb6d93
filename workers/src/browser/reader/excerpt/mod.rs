//! What a check reads of a page. Nothing is cut or passed over in silence: a doubt is a [`Trouble`].

mod loading;
mod settings;
mod sign_in;
mod table;
mod text;

use guichet_protocol::browser::reader::{Control, Excerpt, Known, Shape, Trouble, Wanted};
use guichet_text::secrets::Secrets;
use guichet_text::words::cut;

use super::names::ENOUGH_BYTES;
use super::page::Page;
use super::token;
use crate::checks::excerpt::Rows;

const MAX_CONTENT_BYTES: usize = 5_000_000;
const MAX_DETAIL: usize = 600;
/// A shorter password is also a word of the data, which must stay as it is.
const SHORTEST_SCRUBBED: usize = 8;

#[derive(Default)]
struct Found {
    tables: Vec<Rows>,
    trouble: Option<Trouble>,
    detail: String,
    next: Option<usize>,
    is_last_page: bool,
}

/// `after` is the same page a moment later. User names and shown keys stay, since checks ask about them.
pub fn take(page: &mut Page, after: Option<&mut Page>, wanted: &Wanted, known: &Known) -> Excerpt {
    let secrets = known.secrets.iter().filter(|secret| secret.len() >= SHORTEST_SCRUBBED);
    let stored = Known { secrets: secrets.cloned().collect(), ..Known::default() };
    page.secrets = Secrets::from(&stored);
    let Found { mut tables, mut trouble, detail, next, is_last_page } = page.find(wanted);
    if let Some(after) = after {
        after.secrets = Secrets::from(&stored);
        trouble = trouble.or((after.find(wanted).tables != tables).then_some(Trouble::Loading));
    }

    let cells = Vec::from_iter(tables.iter().flat_map(|it| &it.rows).flatten().map(String::as_str));
    let (digest, is_cut) = (token(&cells), cells.iter().any(|cell| cell.len() >= ENOUGH_BYTES));
    tables.iter_mut().for_each(|table| table.page = wanted.page);
    let mut content = String::from_iter(tables.iter().map(Rows::to_line));
    if is_cut || content.len() > MAX_CONTENT_BYTES {
        (content, trouble) = (String::new(), Some(Trouble::TooLarge));
    }
    let control = |at: usize| Control {
        node: page.dom.nodes[at].backend_id,
        frame: page.dom.document_of(at).frame.map(Into::into),
    };
    let (detail, next) = (cut(detail, MAX_DETAIL), next.map(control));
    Excerpt { content, digest, trouble, detail, next, is_last_page, sign_in: page.sign_in_form() }
}

impl Page<'_> {
    fn find(&self, wanted: &Wanted) -> Found {
        let tables = match &wanted.shape {
            Shape::Table(headers) => return self.find_table(headers, wanted),
            Shape::Fields => vec![self.settings()],
            Shape::Text => vec![self.lines_of_text()],
            Shape::All => {
                let grids = self.grids(|row| self.is_drawn(row));
                let headed = grids.iter().filter(|grid| !grid.headers.is_empty());
                headed.map(|grid| self.rows_of(grid)).chain([self.settings()]).collect()
            }
        };
        let has_unread_frame = self.closed_frames(|sight| sight.is_visible) > 0;
        let trouble = match () {
            () if self.shows_loading(0) => Some(Trouble::Loading),
            () if has_unread_frame && matches!(wanted.shape, Shape::Text) => {
                Some(Trouble::UnreadFrame)
            }
            () if tables.iter().all(|table| table.rows.is_empty()) => Some(Trouble::NoRows),
            () => None,
        };
        let next = wanted.next.as_deref().and_then(|name| self.control_named(name));
        Found { tables, trouble, next, ..Found::default() }
    }
}
