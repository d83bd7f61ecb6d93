//! What the broker tells the driver, and what the driver reports.

use serde::{Deserialize, Serialize};

use super::{Capture, NodeId};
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
pub enum Order {
    /// Ends in one [`Report::Done`]. The next is not sent before that.
    Run(Command),
    /// Answers a [`Report::Held`], at any time.
    Verdict { request: u32, admits: bool },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Command {
    /// The first command. Its detail is the browser's product and version.
    Attach,
    /// Does nothing, so that the tabs are reported.
    List,
    /// Its detail is the new tab.
    Open,
    /// A tab that an earlier server left. Its detail is the tab's origin.
    Find {
        tab: String,
    },
    Close {
        tab: String,
    },
    /// Its detail is the loader of the new document, if there is one.
    Navigate {
        tab: String,
        url: String,
    },
    /// Asks the browser afresh which document the tab holds.
    Locate {
        tab: String,
    },
    Capture {
        document: Document,
        screenshot: bool,
        frames: bool,
    },
    /// Its detail is the origin to which the node's form would be sent.
    FormTarget {
        document: Document,
        node: NodeId,
    },
    Act {
        document: Document,
        gesture: Gesture,
        downloads: Option<Downloads>,
    },
    Answer {
        tab: String,
        dialog: u32,
        accepts: bool,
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

#[derive(Debug, Serialize, Deserialize)]
pub enum Gesture {
    Wheel(i32),
    ScrollToEnd {
        bottom: bool,
    },
    Reveal(NodeId),
    Click(NodeId),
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

/// Where downloads go during one gesture.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Downloads {
    pub folder: String,
    pub max_bytes: u64,
    /// Of the page on which the gesture is made.
    pub origin: String,
    /// Repeated in [`Report::Download`].
    pub operation: String,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Report {
    /// A top-level request, which is not sent before its verdict.
    Held(Held),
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
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Download {
    pub operation: String,
    /// The name under which the browser saved it.
    pub file: String,
    /// The name that the page suggests.
    pub name: String,
    /// It comes from the page on which the gesture was made, whose text the model may read.
    pub is_of_the_page: bool,
    pub is_complete: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Done {
    pub error: Option<DriverError>,
    /// What the command or the error says that it is.
    pub detail: String,
    /// The element got the press or the key, and the rest of the gesture was cancelled.
    pub is_half_made: bool,
    /// The field that was filled now holds something other than the text.
    pub value_differs: bool,
    pub capture: Option<Capture>,
    pub tabs: Vec<Tab>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Tab {
    pub document: Document,
    pub is_adopted: bool,
    pub is_loading: bool,
    /// The browser answers no question about the page until this is over.
    pub is_between_documents: bool,
    pub dialog: Option<Dialog>,
    /// Set while the tab shows the browser's own error page.
    pub failed_load: Option<FailedLoad>,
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
    /// Tells it from the tab's next one.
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
        /// The keeper serves another server.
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
        /// Its detail is the browser's `net::` label.
        Network = "network",
        NoNode = "no_node",
        /// Its detail is the kind of node that was met, as `div` or `div::after`.
        Obscured = "obscured",
        Unsupported = "unsupported",
        TooLong = "too_long",
        NotANumber = "not_a_number",
        NoOption = "no_option",
    }
}
