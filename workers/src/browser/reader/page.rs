//! A page with all that is known of each node.

use std::collections::{HashMap, HashSet};

use guichet_protocol::browser::Capture;
use guichet_protocol::browser::reader::Token;
use guichet_text::secrets::Secrets;

use super::dom::{Dom, Sources};
use super::roles;
use super::sensitive::{self, Sensitivity};
use super::shown::Shown;
use super::sight::{self, Sight};
use crate::count;

/// In thousandths. Outside it, no box could be trusted.
const DENSITIES: std::ops::RangeInclusive<u32> = 100..=20_000;

pub struct Page<'a> {
    pub dom: Dom<'a>,
    pub sights: Vec<Sight>,
    pub roles: Vec<&'static str>,
    pub sensitivity: Vec<Sensitivity>,
    /// The known ones, the values of this page's password and card fields, and those that it shows.
    pub secrets: Secrets,
    pub density: f64,
    pub focused: Option<usize>,
    /// By the control that each labels.
    pub(super) labels: HashMap<usize, Vec<usize>>,
    /// Each row of boxes that take a code.
    pub(super) code_boxes: Vec<Vec<usize>>,
    /// Each code editor, by the hidden field that takes its keys.
    pub(super) editors: HashMap<usize, usize>,
    /// The elements that hide a control, as a menu that opens on hover does.
    pub(super) hover_zones: HashSet<usize>,
    /// The nodes that are covered because they show a secret.
    pub(super) echoes: Vec<usize>,
    pub(super) shown: Vec<Shown>,
    pub(super) qr_codes: Vec<usize>,
}

impl<'a> Page<'a> {
    /// With its shown frames, unless the capture is malformed.
    pub fn whole(sources: &'a Sources, sensitive: &[Token]) -> Option<Self> {
        let dom = Dom::whole(sources)?;
        DENSITIES
            .contains(&sources.capture.density)
            .then(|| Self::new(dom, sources.capture, sensitive))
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
            focused: dom.focused(),
            labels: super::names::labels(&dom),
            code_boxes: Vec::new(),
            editors: HashMap::new(),
            hover_zones: HashSet::new(),
            echoes: Vec::new(),
            shown: Vec::new(),
            qr_codes: Vec::new(),
            dom,
        };
        for at in (0..count).filter(|at| roles::is_field(&this.dom, *at)) {
            let unveiled = &this.dom.document_of(at).survey.unveiled;
            let once = match () {
                () if unveiled.contains(&this.dom.nodes[at].backend_id) => Sensitivity::Secret,
                () if this.tokens(at).any(|token| sensitive.contains(&token)) => Sensitivity::Named,
                () => Sensitivity::None,
            };
            this.sensitivity[at] = sensitive::of_field(&this, at).max(once);
        }
        this.code_boxes = this.rows_of_code_boxes();
        this.code_boxes.concat().into_iter().for_each(|at| this.make_sensitive(at));
        this.editors = this.find_editors();
        this.hover_zones = this.find_hover_zones();
        this
    }

    pub(super) fn make_sensitive(&mut self, at: usize) {
        self.sensitivity[at] = self.sensitivity[at].max(Sensitivity::Named);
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
    pub fn url(&self, at: usize) -> String {
        let url = self.secrets.scrub(self.dom.document_of(at).url);
        Some(url).filter(|url| url.len() <= 65_536).unwrap_or_default()
    }

    pub fn indices(&self) -> std::ops::Range<usize> {
        self.dom.subtree(0)
    }

    /// The frames that are not read, among those of which `is_wanted` holds.
    pub fn closed_frames(&self, is_wanted: impl Fn(Sight) -> bool) -> u32 {
        let frames = self.indices().filter(|at| self.roles[*at] == roles::FRAME);
        count(
            frames
                .filter(|at| self.dom.is_closed_frame(*at) && is_wanted(self.sights[*at]))
                .count(),
        )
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
}
