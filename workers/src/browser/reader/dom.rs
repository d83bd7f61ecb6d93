//! A page, as one list of nodes in document order. Shadow trees come flattened, and the document
//! of each shown frame follows that frame's element.
//!
//! Every box is in device pixels and relative to the page's view, as the screenshot is.

use std::collections::HashMap;
use std::ops::Range;

use guichet_protocol::browser::{Capture, NodeId, ShownFrame, Style, Survey};

use super::rect::Rect;
use super::snapshot::{Document, Node, Snapshot};
use super::{roles, token};

/// In CSS pixels. A frame whose element is larger than its view by more has been scaled or turned.
const MAX_FRAME_EDGES: f64 = 48.0;

pub struct Dom<'a> {
    pub nodes: Vec<Node<'a>>,
    /// The page's own document, then those of its shown frames.
    pub documents: Vec<Placed<'a>>,
    by_id: HashMap<&'a str, Vec<usize>>,
}

/// A document, and where it lies in the page.
pub struct Placed<'a> {
    pub url: &'a str,
    pub title: &'a str,
    /// The browser's id, if it is a frame's.
    pub frame: Option<&'a str>,
    pub view: Rect,
    /// All that scrolling can bring into view.
    pub page: Rect,
    pub scroll: (f64, f64),
    /// How far its boxes may be from where they are said to be. A snapshot does not say how a
    /// frame's border and padding are shared among its sides.
    pub doubt: f64,
    pub survey: &'a Survey,
}

/// All that a capture holds of a page, parsed.
pub struct Sources<'a> {
    /// The page's, then those of frames in other processes.
    pub snapshots: Vec<Snapshot<'a>>,
    pub capture: &'a Capture,
}

impl<'a> Sources<'a> {
    /// A frame's snapshot that is malformed is left out.
    pub fn parse(page: &'a str, frames: &'a [String], capture: &'a Capture) -> Option<Self> {
        let frames = frames.iter().filter_map(|json| Snapshot::parse(json));
        let snapshots = [Snapshot::parse(page)?].into_iter().chain(frames).collect();
        Some(Self { snapshots, capture })
    }
}

/// Where a document is put.
struct Slot<'a> {
    shown: Option<&'a ShownFrame>,
    parent: usize,
    corner: (f64, f64),
    doubt: f64,
}

const AT_THE_TOP: Slot = Slot { shown: None, parent: 0, corner: (0.0, 0.0), doubt: 0.0 };

impl<'a> Dom<'a> {
    pub fn whole(sources: &'a Sources) -> Option<Self> {
        let page = sources.snapshots.first()?;
        let mut this = Self { nodes: Vec::new(), documents: Vec::new(), by_id: HashMap::new() };
        this.append(page.documents().next()??, page.first_frame_id(), &AT_THE_TOP, sources);
        Some(this.indexed())
    }

    /// Without its frames.
    pub fn alone(document: Document<'a>, sources: &'a Sources) -> Self {
        let mut this = Self { nodes: Vec::new(), documents: Vec::new(), by_id: HashMap::new() };
        this.append(document, None, &AT_THE_TOP, sources);
        this.indexed()
    }

    /// With `id`, the shown frames that are in the document are appended too.
    fn append(
        &mut self,
        document: Document<'a>,
        id: Option<&str>,
        slot: &Slot<'a>,
        sources: &'a Sources,
    ) {
        let (position, (right, down)) = (self.documents.len(), slot.corner);
        self.documents.push(Placed {
            url: document.url,
            title: document.title,
            frame: slot.shown.map(|shown| shown.frame.id.as_str()),
            view: document.view.moved(right, down),
            page: document.page.moved(right, down),
            scroll: document.scroll,
            doubt: slot.doubt,
            survey: slot.shown.map_or(&sources.capture.survey, |shown| &shown.survey),
        });
        let salt = slot.shown.map_or(0, |shown| token(&[&shown.frame.id, &shown.frame.loader]));
        let mut positions = Vec::with_capacity(document.nodes.len());
        self.nodes.reserve(document.nodes.len());
        for mut node in document.nodes {
            node.parent = positions.get(node.parent).copied().unwrap_or(slot.parent);
            (node.id, node.document) = (node.backend_id ^ salt, position);
            node.bounds = node.bounds.map(|bounds| bounds.moved(right, down));
            positions.push(self.nodes.len());
            let (is_frame, owner) = (roles::is_frame(node.tag), node.backend_id);
            self.nodes.push(node);
            if is_frame && let Some(id) = id {
                self.append_frame(id, owner, slot.doubt, sources);
            }
        }
    }

    /// For the last node, which is the element `owner` of the frame `parent`.
    fn append_frame(
        &mut self,
        parent: &str,
        owner: NodeId,
        doubt: f64,
        sources: &'a Sources,
    ) -> Option<()> {
        let mut frames = sources.capture.shown_frames.iter();
        let shown = frames.find(|shown| shown.frame.parent == parent && shown.owner == owner)?;
        let id = shown.frame.id.as_str();
        let document = sources.snapshots.iter().find_map(|snapshot| snapshot.document_of(id))?;
        // The frame may have moved on between its snapshot and its judgement.
        let path = document.url.strip_prefix(&shown.frame.origin);
        if !path.is_some_and(|path| path.starts_with('/')) && !document.url.starts_with("about:") {
            return None;
        }
        let element = self.nodes.last()?.bounds?;
        let edges =
            [element.width() - document.view.width(), element.height() - document.view.height()];
        let most = MAX_FRAME_EDGES * f64::from(sources.capture.density) / 1000.0;
        if !edges.iter().all(|edges| (-1.0..=most).contains(edges)) {
            return None;
        }
        let slot = Slot {
            shown: Some(shown),
            parent: self.nodes.len() - 1,
            corner: (element.left + edges[0] / 2.0, element.top + edges[1] / 2.0),
            doubt: doubt + edges[0].max(edges[1]).max(1.0),
        };
        self.append(document, Some(id), &slot, sources);
        Some(())
    }

    fn indexed(mut self) -> Self {
        for at in (0..self.nodes.len()).rev() {
            let (parent, end) = (self.nodes[at].parent, self.nodes[at].end.max(at + 1));
            self.nodes[at].end = end;
            self.nodes[parent].end = self.nodes[parent].end.max(end);
        }
        for at in 0..self.nodes.len() {
            if let Some(id) = self.attribute(at, "id") {
                self.by_id.entry(id).or_default().push(at);
            }
        }
        self
    }

    pub fn top(&self) -> &Placed<'a> {
        &self.documents[0]
    }

    pub fn document_of(&self, at: usize) -> &Placed<'a> {
        &self.documents[self.nodes[at].document]
    }

    /// Whether it is the element of a frame whose document is not a part of the page.
    pub fn is_closed_frame(&self, at: usize) -> bool {
        let has_document = self.nodes.get(at + 1).is_some_and(|next| next.tag == "#document");
        roles::is_frame(self.tag(at)) && !has_document
    }

    /// The node that would get a key, in the innermost shown frame that has the focus.
    pub fn focused(&self) -> Option<usize> {
        let has_focus =
            |at: &usize| self.document_of(*at).survey.focused == Some(self.nodes[*at].backend_id);
        let in_document = |root: usize| {
            let is_own = |at: &usize| self.nodes[*at].document == self.nodes[root].document;
            self.subtree(root).filter(is_own).find(has_focus)
        };
        let inner = |at: &usize| {
            (roles::is_frame(self.tag(*at)) && !self.is_closed_frame(*at))
                .then(|| in_document(at + 1))?
        };
        std::iter::successors(in_document(0), inner).last()
    }

    pub fn tag(&self, at: usize) -> &'a str {
        self.nodes[at].tag
    }

    pub fn attribute(&self, at: usize, name: &str) -> Option<&'a str> {
        self.nodes[at].attributes().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    pub fn has(&self, at: usize, name: &str) -> bool {
        self.attribute(at, name).is_some()
    }

    pub fn attribute_is(&self, at: usize, name: &str, value: &str) -> bool {
        self.attribute(at, name).is_some_and(|found| found.trim().eq_ignore_ascii_case(value))
    }

    pub fn classes(&self, at: usize) -> impl Iterator<Item = &'a str> + use<'a> {
        self.attribute(at, "class").unwrap_or_default().split_whitespace()
    }

    /// Empty for a node that has no box. A text node has its parent's.
    pub fn style(&self, at: usize, style: Style) -> &'a str {
        self.nodes[at].style(style)
    }

    /// The node and its descendants.
    pub fn subtree(&self, at: usize) -> Range<usize> {
        at..self.nodes[at].end
    }

    pub fn children(&self, at: usize) -> impl Iterator<Item = usize> {
        let within = move |child: usize| (child < self.nodes[at].end).then_some(child);
        std::iter::successors(within(at + 1), move |child| within(self.nodes[*child].end))
    }

    /// From the parent upwards.
    pub fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> {
        let parent = |at: &usize| (*at > 0).then(|| self.nodes[*at].parent);
        std::iter::successors(parent(&at), parent)
    }

    /// Ids repeat from one shadow tree to the next, so the one nearest to `from` is taken.
    pub fn by_id(&self, from: usize, id: &str) -> Option<usize> {
        let bearers = self.by_id.get(id)?;
        let is_in_its_document = |at: &usize| self.nodes[*at].document == self.nodes[from].document;
        self.ancestors(from).find_map(|above| {
            let later = &bearers[bearers.partition_point(|bearer| *bearer < above)..];
            let first = later.iter().copied().find(is_in_its_document)?;
            self.subtree(above).contains(&first).then_some(first)
        })
    }
}
