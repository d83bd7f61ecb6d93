//! Takes a page's secrets out of its text, and says what must be covered in its image.

use guichet_protocol::browser::Style;
use guichet_protocol::browser::reader::Known;
use guichet_text::secrets::{REDACTED, Secrets};

use super::page::Page;
use super::rect::Rect;
use super::roles;
use super::sensitive::{self, Sensitivity};

/// A shorter value, such as a CVC, is found by chance all over a page.
const SHORTEST_ECHO: usize = 6;
const MAX_ECHO_BYTES: usize = 1_024;
const MAX_ECHOED_FIELDS: usize = 64;

#[derive(PartialEq)]
pub struct Mask {
    pub bounds: Rect,
    pub is_frame: bool,
}

impl Page<'_> {
    pub fn hide_secrets(&mut self, known: &Known) {
        self.secrets = Secrets::from(known);
        (self.shown, self.qr_codes) = (self.shown_secrets(), self.find_qr_codes());
        self.shown.iter().for_each(|shown| self.secrets.add_as_shown(&shown.secret));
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
        if !self.secrets.is_empty() {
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
        let dom = &self.dom;
        let covered =
            self.indices().filter(|at| self.is_sensitive(*at) || dom.is_closed_frame(*at));
        // The text of an editable zone may spill out of it.
        let covered = covered.flat_map(|at| dom.subtree(at));
        let mut masks = Vec::new();
        for at in covered.chain(self.echoes.iter().chain(&self.qr_codes).copied()) {
            let Some(mut bounds) = dom.nodes[at].bounds else { continue };
            if !bounds.spans(0.0) {
                return None;
            }
            if self.roles[at] == roles::TEXT {
                // Slanted and accented letters reach outside their box.
                bounds = bounds.grown(self.density);
            }
            let document = dom.document_of(at);
            if document.frame.is_some() {
                bounds = bounds.within(document.view).grown(document.doubt);
            }
            let is_painted =
                !self.sights[at].is_unpainted && dom.style(at, Style::Visibility) != "hidden";
            if is_painted && bounds.overlaps(dom.top().view) {
                masks.push(Mask { bounds, is_frame: dom.is_closed_frame(at) });
            }
        }
        Some(masks)
    }
}
