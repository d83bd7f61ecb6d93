//! A document with all that is known of each node, and with its secrets taken out.

use std::collections::{HashMap, HashSet};

use guichet_protocol::browser::reader::Token;
use guichet_protocol::browser::{Capture, NodeId, Style};
use guichet_text::secrets::{REDACTED, Secrets};

use super::dom::{Dom, Snapshot};
use super::rect::Rect;
use super::roles;
use super::sensitive::{self, Sensitivity};
use super::sight::{self, Sight};

/// A shorter value, such as a CVC, is found by chance all over a page.
const SHORTEST_ECHO: usize = 6;
const MAX_ECHO_BYTES: usize = 1_024;
const MAX_ECHOED_FIELDS: usize = 64;
/// In thousandths. Outside it, no box could be trusted.
const DENSITIES: std::ops::RangeInclusive<u32> = 100..=20_000;

pub struct Page<'a> {
    pub dom: Dom<'a>,
    pub sights: Vec<Sight>,
    pub roles: Vec<&'static str>,
    pub sensitivity: Vec<Sensitivity>,
    /// The known ones, and the values of this page's password and card fields.
    pub secrets: Secrets,
    pub density: f64,
    pub focused: Option<NodeId>,
    /// By the control that each labels.
    pub(super) labels: HashMap<usize, Vec<usize>>,
    /// Each row of boxes that take a code.
    pub(super) code_boxes: Vec<Vec<usize>>,
    /// The nodes that show a secret.
    echoes: Vec<usize>,
}

#[derive(PartialEq)]
pub struct Mask {
    pub bounds: Rect,
    pub is_frame: bool,
}

impl<'a> Page<'a> {
    /// The top document of `snapshot`, unless the capture is malformed.
    pub fn first_of(
        snapshot: &'a Snapshot,
        capture: &Capture,
        sensitive: &[Token],
    ) -> Option<Self> {
        let dom = snapshot.documents().next()??;
        DENSITIES.contains(&capture.density).then(|| Self::new(dom, capture, sensitive))
    }

    /// Its text still holds its secrets, until [`Page::hide_secrets`]. `sensitive` stands for the
    /// fields that an earlier reading found to be so.
    pub fn new(dom: Dom<'a>, capture: &Capture, sensitive: &[Token]) -> Self {
        let density = f64::from(capture.density) / 1000.0;
        let count = dom.nodes.len();
        let mut this = Self {
            sights: sight::judge(&dom, density),
            roles: (0..count).map(|at| roles::role(&dom, at)).collect(),
            sensitivity: vec![Sensitivity::None; count],
            secrets: Secrets::default(),
            density,
            focused: capture.focused,
            code_boxes: Vec::new(),
            labels: super::names::labels(&dom),
            echoes: Vec::new(),
            dom,
        };
        for at in (0..count).filter(|at| roles::is_field(&this.dom, *at)) {
            let once = match () {
                () if capture.unveiled.contains(&this.dom.nodes[at].id) => Sensitivity::Secret,
                () if this.tokens(at).any(|token| sensitive.contains(&token)) => Sensitivity::Named,
                () => Sensitivity::None,
            };
            this.sensitivity[at] = sensitive::of_field(&this, at).max(once);
        }
        this.code_boxes = this.rows_of_code_boxes();
        this.code_boxes.concat().into_iter().for_each(|at| this.make_sensitive(at));
        this
    }

    fn make_sensitive(&mut self, at: usize) {
        self.sensitivity[at] = self.sensitivity[at].max(Sensitivity::Named);
    }

    pub fn hide_secrets(&mut self, known: &[String]) {
        known.iter().for_each(|secret| self.secrets.add(secret));
        let held = self.indices().filter(|at| self.sensitivity[*at] >= Sensitivity::Secret);
        let values = held.map(|at| self.dom.nodes[at].value);
        let values = values.filter(|value| (SHORTEST_ECHO..=MAX_ECHO_BYTES).contains(&value.len()));
        values.take(MAX_ECHOED_FIELDS).for_each(|value| self.secrets.add(value));
        for at in self.indices() {
            // A person sees only bullets.
            if sensitive::is_in_bullets(&self.dom, at) && !self.dom.nodes[at].text.trim().is_empty()
            {
                self.dom.nodes[at].text = REDACTED.into();
                self.echoes.push(at);
            }
        }
        if !self.secrets.values().is_empty() {
            self.remove_echoes();
            self.hide_fields_that_share_a_secret();
        }
    }

    /// A page may spread a code over several fields, none of which then holds a secret by itself.
    fn hide_fields_that_share_a_secret(&mut self) {
        let (mut whole, mut pieces) = (String::new(), Vec::new());
        for at in self.indices().filter(|at| roles::is_field(&self.dom, *at)) {
            let node = &self.dom.nodes[at];
            if node.bounds.is_some() && !node.value.is_empty() {
                pieces.push((whole.len()..whole.len() + node.value.len(), at));
                whole.push_str(node.value);
            }
        }
        for place in self.secrets.find(&whole) {
            let sharers: Vec<_> = pieces
                .iter()
                .filter(|(piece, _)| piece.start < place.end && place.start < piece.end)
                .collect();
            if sharers.len() > 1 {
                sharers.into_iter().for_each(|(_, at)| self.make_sensitive(*at));
            }
        }
    }

    /// How a field is known again: as a node, and by its name, which a rebuilt one keeps.
    fn tokens(&self, at: usize) -> impl Iterator<Item = Token> + use<> {
        let named = |key| {
            // Web components all call their inner field `input`.
            let name = self.dom.attribute(at, key).filter(|name| !["", "input"].contains(name));
            name.map(|name| super::token(&[key, name]))
        };
        [Some(self.dom.nodes[at].id), named("name").or_else(|| named("id"))].into_iter().flatten()
    }

    /// What stands for the sensitive fields, and for no other.
    pub fn sensitive_tokens(&self) -> impl Iterator<Item = Token> {
        let fields = self.indices().filter(|at| roles::is_field(&self.dom, *at));
        let (sensitive, others): (Vec<_>, Vec<_>) = fields.partition(|at| self.is_sensitive(*at));
        let shared: HashSet<_> = others.into_iter().flat_map(|at| self.tokens(at)).collect();
        sensitive
            .into_iter()
            .flat_map(|at| self.tokens(at))
            .filter(move |token| !shared.contains(token))
    }

    pub fn is_sensitive(&self, at: usize) -> bool {
        self.sensitivity[at] != Sensitivity::None
    }

    /// Whole or not at all, for the broker to redact.
    pub fn url(&self) -> String {
        Some(self.secrets.scrub(self.dom.url)).filter(|url| url.len() <= 65_536).unwrap_or_default()
    }

    pub fn indices(&self) -> std::ops::Range<usize> {
        self.dom.subtree(0)
    }

    pub fn has_card_field(&self) -> bool {
        self.indices().filter(|at| self.sights[*at].is_visible).any(|at| {
            let says = |name| self.dom.attribute(at, name).map(sensitive::of_wording);
            let is_card_frame =
                || ["title", "name", "id"].map(says).contains(&Some(Sensitivity::Card));
            self.sensitivity[at] == Sensitivity::Card
                || (self.roles[at] == roles::FRAME && is_card_frame())
        })
    }

    /// All of the page's text is searched as one, since markup may split a secret.
    fn remove_echoes(&mut self) {
        let (mut whole, mut pieces) = (String::new(), Vec::new());
        let mut hidden_pieces = Vec::new();
        for (at, node) in
            self.dom.nodes.iter().enumerate().filter(|(_, node)| !node.text.is_empty())
        {
            if node.bounds.is_some() {
                pieces.push((whole.len()..whole.len() + node.text.len(), at));
                whole.push_str(&node.text);
            } else if matches!(self.dom.tag(node.parent), "option") {
                hidden_pieces.push(at);
            }
        }
        for place in self.secrets.find(&whole).into_iter().rev() {
            let first = pieces.partition_point(|(piece, _)| piece.end <= place.start);
            for (piece, at) in
                pieces[first..].iter().take_while(|(piece, _)| piece.start < place.end)
            {
                let part = place.start.max(piece.start) - piece.start
                    ..place.end.min(piece.end) - piece.start;
                let instead = if piece.contains(&place.start) { REDACTED } else { "" };
                self.dom.nodes[*at].text.to_mut().replace_range(part, instead);
                self.echoes.push(*at);
            }
        }
        let holds_one = |text: &str| !text.is_empty() && !self.secrets.find(text).is_empty();
        // A short secret counts only as a whole word, which the joined text can hide.
        let alone =
            pieces.iter().map(|(_, at)| *at).filter(|at| holds_one(&self.dom.nodes[*at].text));
        let in_options =
            hidden_pieces.into_iter().filter(|at| holds_one(&self.dom.nodes[*at].text));
        let in_selects = in_options
            .filter_map(|at| self.dom.ancestors(at).find(|above| self.dom.tag(*above) == "select"));
        let drawn_by_the_browser = self.indices().filter(|at| {
            let shown = ["placeholder", "alt"]
                .map(|name| self.dom.attribute(*at, name).unwrap_or_default());
            shown.into_iter().chain([self.dom.nodes[*at].value]).any(holds_one)
        });
        let more: Vec<_> = alone.chain(in_selects).chain(drawn_by_the_browser).collect();
        self.echoes.extend(more);
    }

    /// What must be covered in the view, seen by a person or not. `None` if a box is in doubt.
    pub fn masks(&self) -> Option<Vec<Mask>> {
        let is_frame = |at: usize| roles::is_frame(self.dom.tag(at));
        let covered = self.indices().filter(|at| self.is_sensitive(*at) || is_frame(*at));
        // The text of an editable zone may spill out of it.
        let covered =
            covered.flat_map(|at| self.dom.subtree(at)).chain(self.echoes.iter().copied());
        let mut masks = Vec::new();
        for at in covered {
            let Some(mut bounds) = self.dom.nodes[at].bounds else { continue };
            if !bounds.spans(0.0) {
                return None;
            }
            if self.roles[at] == roles::TEXT {
                // Slanted and accented letters reach outside their box.
                bounds = bounds.grown(self.density);
            }
            let is_painted =
                !self.sights[at].is_unpainted && self.dom.style(at, Style::Visibility) != "hidden";
            if is_painted && bounds.overlaps(self.dom.view) {
                masks.push(Mask { bounds, is_frame: is_frame(at) });
            }
        }
        Some(masks)
    }
}
