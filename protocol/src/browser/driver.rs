//! What the broker tells the driver, and what the driver reports.

use serde::{Deserialize, Serialize};

use super::{Band, Capture, NodeId};
use crate::Reply;

/// How DevTools is spoken on the handed connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Link {
    /// A WebSocket, on this loopback port.
    Port(u16),
    /// Messages that end in a zero byte, relayed by the keeper.
    Socket,
}

#[derive(Debug, Serialize, Deserialize)]
#[expect(clippy::large_enum_variant, reason = "there is only ever one at a time")]
pub enum Order {
    /// Runs a command, which ends in one [`Report::Done`]. The next command waits for that report.
    Run(Command),
    /// Answers a [`Report::Held`], at any time.
    Verdict { request: u32, verdict: Verdict },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    Refused,
    Admitted,
    /// A write that the action was meant to cause, so the driver waits for its response.
    Approved,
    /// Answers a [`Need::Password`].
    SignIn {
        username: String,
        password: String,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Command {
    /// The first command. [`Done::detail`] is the browser's product and version.
    Attach,
    /// Does nothing, so that the tabs are reported.
    List,
    /// Opens a tab. [`Done::detail`] is the new tab's id.
    Open {
        /// Its width and height, in place of the window's.
        view: Option<[u32; 2]>,
    },
    /// Finds a tab that an earlier server left. [`Done::detail`] is the tab's origin.
    Find {
        tab: String,
    },
    Close {
        tab: String,
        /// Whether the page must be kept from sending requests as it closes.
        is_guarded: bool,
    },
    /// Loads an address. [`Done::detail`] is the loader id of the new document, if there is one.
    Navigate {
        tab: String,
        url: String,
        downloads: Downloads,
    },
    Back {
        tab: String,
    },
    /// Asks the browser afresh which document the tab holds.
    Locate {
        tab: String,
    },
    Capture {
        document: Document,
        screenshot: bool,
        /// Whether every frame is captured, to be searched for card fields.
        frames: bool,
        /// The frames that are read as parts of the page.
        shown: Vec<Frame>,
    },
    /// Waits until the page has loaded, and has asked for no data for `quiet_ms`.
    Settle {
        tab: String,
        quiet_ms: u32,
        longest_ms: u32,
        /// Parts of the addresses of requests that do not count.
        ignored: Vec<String>,
    },
    /// Makes the view as large as the page, with every pane of it and of `frames` at its start.
    Stretch {
        document: Document,
        frames: Vec<Frame>,
        /// Whether each pane is first scrolled to its end at normal size, which makes some lists
        /// grow.
        visits_ends: bool,
    },
    /// Scrolls a pane that still hides something. Once no pane does, the report has no band.
    Step(Place),
    /// Undoes `Stretch` and `Step`.
    Relax {
        document: Document,
        frames: Vec<Frame>,
    },
    /// [`Done::detail`] is the origin to which the node's form would be sent.
    FormTarget {
        place: Place,
        node: NodeId,
    },
    Act {
        place: Place,
        gesture: Gesture,
        downloads: Option<Downloads>,
        /// Whether requests for pages and data during the action are paused, as writes are.
        holds_reads: bool,
    },
    Answer {
        tab: String,
        dialog: u32,
        accepts: bool,
        holds_reads: bool,
    },
}

/// One document in one tab. A command that names it fails on any other.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Document {
    pub tab: String,
    pub loader: String,
    /// Scheme, host and port, and nothing more of the address.
    pub origin: String,
}

/// A frame, with the document that it holds now.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub id: String,
    /// The frame around it. A tab's main frame has the tab's id.
    pub parent: String,
    pub loader: String,
    /// The frame's origin, or its parent's if the frame has no address of its own.
    pub origin: String,
}

/// Where an element is: in a tab's document, or in a frame of that.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub document: Document,
    pub frame: Option<Frame>,
}

impl Place {
    pub fn origin(&self) -> &str {
        self.frame.as_ref().map_or(&self.document.origin, |frame| &frame.origin)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Gesture {
    /// The wheel turns over a node, or over the middle of the view.
    Wheel {
        over: Option<NodeId>,
        distance: i32,
    },
    ScrollToEnd {
        over: Option<NodeId>,
        bottom: bool,
    },
    /// Downloads the file that the tab shows in place of a page.
    Save,
    Reveal(NodeId),
    Hover(NodeId),
    Click(NodeId),
    DoubleClick(NodeId),
    /// For a date, a colour or a range, which take a value and no keys.
    Pick {
        node: NodeId,
        text: String,
    },
    /// For a code editor.
    Replace {
        node: NodeId,
        text: String,
    },
    Fill {
        node: NodeId,
        text: String,
    },
    /// One character of the text goes in each box.
    Spread {
        boxes: Vec<NodeId>,
        text: String,
    },
    /// An option of a select.
    Choose(NodeId),
    Press {
        node: Option<NodeId>,
        key: Key,
    },
}

closed_list! {
    pub enum Key {
        Enter = "Enter",
        Tab = "Tab",
        Escape = "Escape",
        ArrowUp = "ArrowUp",
        ArrowDown = "ArrowDown",
        ArrowLeft = "ArrowLeft",
        ArrowRight = "ArrowRight",
        PageUp = "PageUp",
        PageDown = "PageDown",
        Home = "Home",
        End = "End",
    }
}

/// Where downloads go during one action.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Downloads {
    pub folder: String,
    pub max_bytes: u64,
    /// The origin of the page on which the action is made.
    pub origin: String,
    /// Repeated in [`Report::Download`].
    pub operation: String,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Report {
    /// A paused request. It is not sent until the broker allows it.
    Held(Box<Held>),
    Download(Download),
    Done(Box<Done>),
}

impl Reply for Report {
    const NAME: &'static str = "report";
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Held {
    pub request: u32,
    /// The tab that made it, or the opener of a pop-up that has no page yet.
    pub tab: String,
    /// The tab in which the page would be shown.
    pub destination: String,
    /// Every page of our tabs that could have made the request.
    pub initiators: Vec<Document>,
    pub origin: String,
    pub is_redirect: bool,
    pub need: Need,
    /// Absent from a top-level request that only reads.
    pub sent: Option<Sent>,
}

impl Held {
    /// The origins of every page, frame and worker that could have made it.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        let senders = self.sent.iter().flat_map(|sent| &sent.senders);
        self.initiators.iter().map(|page| &page.origin).chain(senders).map(String::as_str)
    }
}

closed_list! {
    /// What a held request is for.
    pub enum Need {
        /// The tab's next page.
        Page = "page",
        /// Anything else: a frame, or a script's request.
        Resource = "resource",
        /// The site has answered a request for a page by asking for a password.
        Password = "password",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sent {
    pub method: String,
    /// With its query. Empty if it is too long to report.
    pub path: String,
    /// The origins of the frames and workers that could have made the request.
    pub senders: Vec<String>,
    /// The address of the page that made it, as far as the browser tells the site.
    pub referrer: String,
    pub body: Body,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Body {
    pub content_type: String,
    pub text: String,
    /// False if it is too long to report, or the browser gave only a part.
    pub is_whole: bool,
}

/// Whether a request with this method is meant to change nothing.
pub fn only_reads(method: &str) -> bool {
    matches!(method, "GET" | "HEAD" | "OPTIONS")
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Download {
    pub tab: String,
    pub operation: String,
    /// The name under which the browser saved it.
    pub file: String,
    /// The name that the page suggests.
    pub name: String,
    /// It comes from the page on which the action was made, whose text the agent may read.
    pub is_of_the_page: bool,
    pub is_complete: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Done {
    pub error: Option<DriverError>,
    /// Text whose meaning depends on the command or the error. See their variants.
    pub detail: String,
    /// The element got the press or the key, and the rest of the action was cancelled.
    pub is_half_made: bool,
    /// The field that was filled now holds something other than the text.
    pub value_differs: bool,
    /// The address that was loaded gave a file, and no page.
    pub is_download: bool,
    pub capture: Option<Capture>,
    pub band: Option<Band>,
    pub traffic: Option<Traffic>,
    pub tabs: Vec<Tab>,
}

/// The network requests of a tab's page.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Traffic {
    /// The HTTP status of the page itself, or 0.
    pub status: u16,
    /// How many requests for data it has begun.
    pub begun: u32,
    /// The address of a request that has not ended.
    pub pending: Option<String>,
    /// The address of a request that has failed, or was refused.
    pub failed: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Tab {
    pub document: Document,
    pub is_adopted: bool,
    pub is_loading: bool,
    /// The tab is waiting for a new page. The browser answers no question about it meanwhile.
    pub is_between_documents: bool,
    pub dialog: Option<Dialog>,
    /// Set while the tab shows the browser's own error page.
    pub failed_load: Option<FailedLoad>,
    pub frames: Vec<Frame>,
    /// Its page has opened a WebSocket, whose messages cannot be held.
    pub has_socket: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FailedLoad {
    /// Of the address that did not load.
    pub origin: String,
    /// The browser's `net::` label, or empty if it gave none.
    pub label: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dialog {
    /// Distinguishes this dialog from the tab's next one.
    pub number: u32,
    pub kind: DialogKind,
    pub origin: String,
    /// Empty if it is too long to report whole, since a cut could split a secret.
    pub message: String,
}

closed_list! {
    pub enum DialogKind {
        Alert = "alert",
        Confirm = "confirm",
        Prompt = "prompt",
        BeforeUnload = "beforeunload",
    }
}

closed_list! {
    pub enum DriverError {
        /// The connection is lost, or was never a browser's.
        Lost = "lost",
        /// The browser announces an address that is not its loopback port.
        NotLoopback = "not_loopback",
        /// Another server is connected to the keeper.
        Taken = "taken",
        Silent = "silent",
        /// The browser answered with an error.
        Refused = "refused",
        NoTab = "no_tab",
        TooManyTabs = "too_many_tabs",
        Dialog = "dialog",
        /// The tab holds another document, or is between two.
        Changed = "changed",
        TooLarge = "too_large",
        /// [`Done::detail`] is the browser's `net::` label.
        Network = "network",
        NoNode = "no_node",
        /// [`Done::detail`] is the kind of node in the way, such as `div` or `div::after`.
        Obscured = "obscured",
        Unsupported = "unsupported",
        TooLong = "too_long",
        NotANumber = "not_a_number",
        /// [`Done::detail`] is the type of the field.
        WrongFormat = "wrong_format",
        NoOption = "no_option",
        NoEarlierPage = "no_earlier_page",
    }
}
