//! What the broker asks of the page reader, and its replies.

use serde::{Deserialize, Serialize};

use super::driver::Body;
use super::{Band, Capture, NodeId};
use crate::Reply;

#[derive(Debug, Serialize, Deserialize)]
pub struct Task {
    pub capture: Capture,
    /// Removed from text before it is shortened, and masked in the image.
    pub secrets: Known,
    /// The fields that earlier readings of this document found to be sensitive.
    pub sensitive: Vec<Token>,
    pub purpose: Purpose,
}

/// The texts that no result may hold.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Known {
    /// Sought everywhere, in every encoding.
    pub secrets: Vec<String>,
    /// User names, which are not sought inside other words.
    pub names: Vec<String>,
    /// Secrets that pages have shown, sought as they were shown.
    pub shown: Vec<String>,
}

/// Identifies a field, an element or some content. It is only ever compared for equality.
pub type Token = u32;

#[derive(Debug, Serialize, Deserialize)]
pub enum Purpose {
    Observe(View),
    Inspect(Aim),
    Seek(Sought),
    /// The rows of a table from this one on. Without a number, the largest table is taken.
    Tabulate {
        table: Option<u32>,
        first_row: u32,
        /// Of the header and the rows, as JSON.
        max_bytes: usize,
    },
    /// The fields of a held request. The capture is of the page before the action, or empty.
    Describe {
        body: Body,
        /// The nodes that actions have reached in that page.
        touched: Vec<NodeId>,
    },
    /// The masked view for the vault, and perhaps an excerpt for a check.
    Record {
        /// If the picture is of one pane alone: its band, and the frame that it is in.
        pane: Option<(Band, Option<String>)>,
        wanted: Option<Wanted>,
    },
    /// Stacks masked pictures vertically. The capture is empty.
    Join(Vec<String>),
}

/// What a check reads of a page.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Wanted {
    pub shape: Shape,
    /// The name of the control that leads to more rows. Empty if none is to be found.
    pub next: Option<String>,
    /// Counts the source's pages from 1.
    pub page: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Shape {
    /// The table that has these headers.
    Table(Vec<String>),
    Fields,
    Text,
    /// Every table, and the fields, for a draft.
    All,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Excerpt {
    /// Lines for the query worker. The broker stores them unread.
    pub content: String,
    /// Tells whether the rows have changed.
    pub digest: Token,
    pub trouble: Option<Trouble>,
    /// For the operator's terminal: the page's actual headers, if the problem concerns them.
    pub detail: String,
    /// With [`Trouble::WrongPage`], it leads to the first page instead.
    pub next: Option<Control>,
    /// A pager marks this page, and offers none after it.
    pub is_last_page: bool,
    pub sign_in: Option<SignInForm>,
}

closed_list! {
    /// Why an excerpt cannot be trusted.
    pub enum Trouble {
        Loading = "loading",
        NoTable = "no_table",
        MissingColumn = "missing_column",
        SeveralTables = "several_tables",
        NoRows = "no_rows",
        UnreadFrame = "unread_frame",
        UnknownPager = "unknown_pager",
        WrongPage = "wrong_page",
        Misaligned = "misaligned",
        Collapsed = "collapsed",
TooLarge = "too_large",
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Control {
    /// The browser's number for it.
    pub node: NodeId,
    pub frame: Option<String>,
}

/// A form that could be a step of signing in. Each field is given as [`Aim::Node`] takes it.
#[derive(Debug, Serialize, Deserialize)]
pub struct SignInForm {
    pub username: Option<NodeId>,
    pub password: Option<NodeId>,
    pub code: Option<NodeId>,
    /// The labels of its buttons.
    pub buttons: String,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Aim {
    Nothing,
    Focus,
    Node(NodeId),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct View {
    pub tree: bool,
    pub elements: bool,
    pub region: Option<String>,
    pub contains: Option<String>,
    /// Of the tree and the elements, as JSON.
    pub max_bytes: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Sought {
    Text(String),
    Element { role: String, name: String },
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Reading {
    pub sensitive: Vec<Token>,
    pub has_card_field: bool,
    /// The view at full size, masked, as a PNG in base64. Absent if a mask might be misplaced.
    pub evidence: Option<String>,
    pub observation: Option<Observation>,
    pub target: Option<Target>,
    pub search: Option<Search>,
    /// The secrets that the page shows, so that they stay withheld on other pages.
    pub shown: Vec<String>,
    pub table: Option<Table>,
    pub fields: Vec<SentField>,
    pub fields_omitted: u32,
    /// The address of a recorded page, for the broker to redact. It is whole or empty, never cut.
    pub url: String,
    pub excerpt: Option<Excerpt>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Table {
    /// How many tables the page has.
    pub tables: u32,
    /// The table's number, from 1. It is 0 if there is no such table.
    pub number: u32,
    pub name: String,
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
    pub total_rows: u32,
    /// The row count that the page states, if its document holds only some of the rows.
    pub stated_rows: Option<u32>,
    pub digest: Token,
    /// The controls that lead to the table's other pages.
    pub pager: Vec<PageLink>,
    pub frames_left_out: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PageLink {
    pub identity: Identity,
    pub name: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Row {
    pub cells: Vec<String>,
}

/// One field of a request, with its secrets masked.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SentField {
    pub name: String,
    /// Absent for a box that was unticked, which a form leaves out.
    pub value: Option<String>,
    /// How many values the name has.
    pub count: u32,
    pub change: Option<Change>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Change {
    pub label: String,
    /// The control's earlier value. Absent if the page has kept no trace of it.
    pub was: Option<String>,
}

impl Reply for Reading {
    const NAME: &'static str = "reading";
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Observation {
    pub url: String,
    pub title: String,
    pub viewport: Viewport,
    pub tree: Vec<String>,
    pub elements: Vec<Marked>,
    pub image: Option<Image>,
    pub counters: Counters,
}

/// In CSS pixels. A right-to-left page scrolls leftwards.
#[derive(Debug, Serialize, Deserialize)]
pub struct Viewport {
    pub width: u32,
    pub height: u32,
    pub scroll_x: u32,
    pub scroll_y: u32,
    pub content_height: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Image {
    pub width: u32,
    pub height: u32,
    pub base64: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Counters {
    pub marks_omitted: u32,
    pub lines_omitted: u32,
    pub omitted_not_visible: u32,
    pub redacted_fields: u32,
    pub frames_masked: u32,
    pub frames_left_out: u32,
    pub secrets_withheld: u32,
    pub pictures_covered: u32,
    pub lines_before_filter: u32,
    pub lines_after_filter: u32,
    pub region_found: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Marked {
    pub identity: Identity,
    pub element: Element,
}

/// What a mark stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub node: NodeId,
    /// Its role, its name and where it links to.
    pub label: Token,
    /// The text around the element, if only that tells it from identical elements in other rows.
    pub row: Option<Token>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Element {
    pub role: String,
    pub name: String,
    pub value: String,
    pub in_viewport: bool,
    pub state: Vec<State>,
    pub options: Vec<String>,
    pub options_omitted: u32,
    pub clickable_generic: bool,
    pub covered: bool,
    pub withheld: bool,
    pub name_hidden: bool,
    pub hoverable: bool,
    pub scrollable: bool,
}

closed_list! {
    pub enum State {
        Checked = "checked",
        Disabled = "disabled",
        Expanded = "expanded",
        Focused = "focused",
        Required = "required",
    }
}

/// The element that an action is about to reach.
#[derive(Debug, Serialize, Deserialize)]
pub struct Target {
    /// Its `row` is always set.
    pub identity: Identity,
    /// The browser's number for the element, which is valid only within its own document.
    pub node: NodeId,
    /// The id of the frame that it is in.
    pub frame: Option<String>,
    /// The path and query of its document. Not scrubbed, and never shown.
    pub path: String,
    pub role: String,
    pub name: String,
    /// The text of the row, card or other item that it is in.
    pub row: String,
    /// The text of the dialog that it is in, or else the nearest text around it.
    pub prompt: String,
    pub page_title: String,
    pub page_url: String,
    pub kind: Kind,
    pub is_sensitive: bool,
    pub takes_a_new_password: bool,
    /// The secret that it shows, for the vault.
    pub withheld: String,
    /// Whether its page has a form or a script that can send a write.
    pub can_send: bool,
    /// If the element is one of several boxes that each take one character of a code: all the
    /// boxes.
    pub code_boxes: Vec<NodeId>,
    /// Its name, text, value, title and link, and its form's name and action.
    /// This and the next five are not scrubbed, and are never shown as they are.
    pub wording: Vec<String>,
    /// Its legend, and the heading before it.
    pub headings: Vec<String>,
    /// The address that the element links to. `None` for a link that serves as a button.
    pub link: Option<String>,
    /// The wording of the button that Enter would press.
    pub default_button: Vec<String>,
    /// What an arrow key could choose.
    pub choices: Vec<Choice>,
    pub surroundings: Surroundings,
    pub is_in_card_form: bool,
    pub amounts: Vec<String>,
}

/// Text that explains a button whose own label, such as "OK", does not. "Prose" here means visible
/// text without the labels of controls.
#[derive(Debug, Serialize, Deserialize)]
pub struct Surroundings {
    /// Of the button that a click or Enter on the target presses.
    pub label: String,
    /// The prose of the dialog or popover that the target is in.
    pub dialog: Option<String>,
    /// The nearest prose around the target.
    pub nearby: String,
    /// The page's title, and the prose of its main part.
    pub page: String,
    /// Set if a click or Enter on the target submits a form.
    pub submission: Option<Submission>,
    /// Set if a password has been entered in the target's form, dialog or page.
    pub password: Option<Password>,
    /// The labels of the boxes and switches that the button would save.
    pub switches: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Submission {
    /// The path of the page, if the form is sent there.
    pub own_path: String,
    /// The short values of hidden fields, such as `delete_selected`.
    pub hidden_values: String,
    /// The form has nothing to fill in.
    pub is_bare: bool,
}

closed_list! {
    /// What a form says of the password that it takes.
    pub enum Password {
        Current = "current",
        Unstated = "unstated",
        New = "new",
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Choice {
    pub node: NodeId,
    pub text: String,
    pub value: String,
}

closed_list! {
    pub enum Kind {
        /// An `input` for text, or a `textarea`.
        Field = "field",
        EditableZone = "editable_zone",
        CodeEditor = "code_editor",
        /// An `input` for a date, a time, a colour or a range.
        Picker = "picker",
        Select = "select",
        /// Something else whose value an arrow key changes.
        Chooser = "chooser",
        Submit = "submit",
        FileInput = "file_input",
        Frame = "frame",
        Other = "other",
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Search {
    pub is_found: bool,
    pub lines: u32,
    pub digest: Token,
    pub busy: u32,
}
