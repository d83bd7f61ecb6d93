//! The browser's DOM snapshot, as it is sent, and the nodes of each document in it.

use std::borrow::Cow;
use std::collections::HashMap;

use guichet_protocol::browser::{NodeId, Style};
use serde::Deserialize;

use super::rect::Rect;

/// Unicode's private area, where icon fonts put their pictures.
const ICON_GLYPHS: std::ops::RangeInclusive<char> = '\u{E000}'..='\u{F8FF}';

/// A position in the table of strings, or -1.
type Text = i32;

#[derive(Deserialize)]
pub struct Snapshot<'a> {
    /// A page or a frame, then those of its frames that share its process.
    documents: Vec<Listed>,
    #[serde(borrow)]
    strings: Vec<Cow<'a, str>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    #[serde(rename = "documentURL")]
    url: Text,
    title: Text,
    frame_id: Text,
    nodes: Nodes,
    layout: Layout,
    scroll_offset_x: f64,
    scroll_offset_y: f64,
    content_width: f64,
    content_height: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Nodes {
    parent_index: Vec<i32>,
    node_name: Vec<Text>,
    node_value: Vec<Text>,
    backend_node_id: Vec<NodeId>,
    attributes: Vec<Vec<Text>>,
    text_value: Sparse,
    input_value: Sparse,
    input_checked: Sparse,
    option_selected: Sparse,
    is_clickable: Sparse,
}

#[derive(Deserialize)]
struct Sparse {
    index: Vec<usize>,
    #[serde(default)]
    value: Vec<Text>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layout {
    node_index: Vec<usize>,
    styles: Vec<Vec<Text>>,
    bounds: Vec<[f64; 4]>,
    text: Vec<Text>,
    paint_orders: Vec<u32>,
}

#[derive(Default)]
pub struct Node<'a> {
    /// Unique in the page, with all its frames.
    pub id: NodeId,
    /// The browser's own number, which is unique only in one process.
    pub backend_id: NodeId,
    /// A position among the page's documents.
    pub document: usize,
    /// The root is its own parent.
    pub parent: usize,
    /// One past its last descendant.
    pub end: usize,
    /// In lower case; `#text` and `::before` are tags too.
    pub tag: &'a str,
    /// Of a text node, or of generated content.
    pub text: Cow<'a, str>,
    /// Of a field, in clear even for a password.
    pub value: &'a str,
    /// Checked, or for an option selected.
    pub is_chosen: bool,
    pub is_clickable: bool,
    pub bounds: Option<Rect>,
    pub paint_order: u32,
    attributes: &'a [Text],
    styles: &'a [Text],
    strings: &'a [Cow<'a, str>],
}

/// One document. Its boxes are in device pixels, and relative to its own view.
pub struct Document<'a> {
    pub url: &'a str,
    pub title: &'a str,
    pub nodes: Vec<Node<'a>>,
    pub view: Rect,
    /// All that scrolling can bring into view.
    pub page: Rect,
    pub scroll: (f64, f64),
}

fn string<'a>(strings: &'a [Cow<str>], at: Text) -> &'a str {
    usize::try_from(at).ok().and_then(|at| strings.get(at)).map_or("", |text| text)
}

impl<'a> Node<'a> {
    pub fn attributes(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let (strings, (pairs, _)) = (self.strings, self.attributes.as_chunks());
        pairs.iter().map(move |[name, value]| (string(strings, *name), string(strings, *value)))
    }

    pub fn style(&self, style: Style) -> &'a str {
        self.styles.get(style as usize).map_or("", |text| string(self.strings, *text))
    }
}

impl<'a> Snapshot<'a> {
    pub fn parse(json: &'a str) -> Option<Self> {
        let mut this: Self = serde_json::from_str(json).ok()?;
        // One entry may be both a tag and a text, so lower-case tags get entries of their own.
        let mut lowered = HashMap::new();
        for name in this.documents.iter_mut().flat_map(|document| &mut document.nodes.node_name) {
            *name = *lowered.entry(*name).or_insert_with(|| {
                let lower = string(&this.strings, *name).to_ascii_lowercase();
                this.strings.push(lower.into());
                Text::try_from(this.strings.len() - 1).unwrap_or(-1)
            });
        }
        Some(this)
    }

    /// `None` for one that is malformed.
    pub fn documents(&self) -> impl Iterator<Item = Option<Document<'_>>> {
        self.documents.iter().map(|listed| listed.read(&self.strings))
    }

    pub fn document_of(&self, frame: &str) -> Option<Document<'_>> {
        let is_it = |listed: &&Listed| string(&self.strings, listed.frame_id) == frame;
        self.documents.iter().find(is_it)?.read(&self.strings)
    }

    pub fn first_frame_id(&self) -> Option<&str> {
        Some(string(&self.strings, self.documents.first()?.frame_id))
    }
}

/// The browser lists an element's `::after` before its children, and a person reads it after them.
fn with_afters_last(listed: Vec<Node>) -> Vec<Node> {
    let (mut nodes, mut waiting) = (Vec::with_capacity(listed.len()), Vec::<Node>::new());
    let mut positions = Vec::with_capacity(listed.len());
    for mut node in listed {
        node.parent = positions.get(node.parent).copied().unwrap_or(0);
        while let Some(after) = waiting.pop_if(|after| after.parent > node.parent) {
            nodes.push(after);
        }
        if node.tag == "::after" {
            // Whatever it holds goes to its element.
            positions.push(node.parent);
            waiting.push(node);
        } else {
            positions.push(nodes.len());
            nodes.push(node);
        }
    }
    nodes.extend(waiting.into_iter().rev());
    nodes
}

impl Listed {
    fn read<'a>(&'a self, strings: &'a [Cow<'a, str>]) -> Option<Document<'a>> {
        let (listed, layout) = (&self.nodes, &self.layout);
        let text = |at: Text| string(strings, at);
        let mut nodes = Vec::with_capacity(listed.parent_index.len());
        for (at, parent) in listed.parent_index.iter().enumerate() {
            let tag = text(*listed.node_name.get(at)?);
            nodes.push(Node {
                backend_id: *listed.backend_node_id.get(at)?,
                parent: usize::try_from(*parent).unwrap_or(0).min(at.saturating_sub(1)),
                tag,
                text: if tag == "#text" { text(*listed.node_value.get(at)?) } else { "" }.into(),
                attributes: listed.attributes.get(at)?,
                strings,
                ..Node::default()
            });
        }
        for values in [&listed.text_value, &listed.input_value] {
            for (at, value) in values.index.iter().zip(&values.value) {
                nodes.get_mut(*at)?.value = text(*value);
            }
        }
        for at in listed.input_checked.index.iter().chain(&listed.option_selected.index) {
            nodes.get_mut(*at)?.is_chosen = true;
        }
        for at in &listed.is_clickable.index {
            nodes.get_mut(*at)?.is_clickable = true;
        }

        let scroll = (self.scroll_offset_x, self.scroll_offset_y);
        for (entry, at) in layout.node_index.iter().enumerate() {
            let [x, y, width, height] = *layout.bounds.get(entry)?;
            let (x, y) = if *at == 0 { (0.0, 0.0) } else { (x - scroll.0, y - scroll.1) };
            let node = nodes.get_mut(*at)?;
            if matches!(node.tag, "::before" | "::after" | "::first-letter") {
                let generated = text(*layout.text.get(entry)?).chars();
                node.text.to_mut().extend(generated.filter(|c| !ICON_GLYPHS.contains(c)));
            }
            if node.bounds.is_none() {
                node.bounds = Some(Rect::new(x, y, width, height));
                node.styles = layout.styles.get(entry)?;
                node.paint_order = *layout.paint_orders.get(entry)?;
            }
        }

        let view = nodes.first()?.bounds?;
        let mut page = Rect::new(-scroll.0, -scroll.1, self.content_width, self.content_height);
        // A page that is read from the right reaches leftwards, and nothing here says which it is.
        page.left -= (self.content_width - view.width()).max(0.0);
        let nodes = with_afters_last(nodes);
        Some(Document { url: text(self.url), title: text(self.title), nodes, view, page, scroll })
    }
}
