//! Chooses what of an outline fits in an observation, and words it.

use std::collections::HashMap;

use guichet_protocol::browser::Style;
use guichet_protocol::browser::reader::{Counters, Marked, Observation, View, Viewport};
use guichet_text::words::{cut, words};

use super::outline::{Line, MAX_NAME};
use super::page::Page;
use super::rect::{Rect, whole};

use crate::count;

const MAX_MARKS: usize = 150;
const MAX_LINES: usize = 400;
/// What an element's keys add to its strings.
const ELEMENT_BYTES: usize = 72;
const MAX_INDENT: usize = 32;
const MAX_FIXED: usize = 100;
const CONTEXT_LINES: usize = 2;
/// More elements without a name than this come after all that have one.
const MAX_UNNAMED_IN_TURN: usize = 30;
const OVERLAY: &str = r#"overlay "layer above the page""#;

/// What is kept first, when not all can be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Root,
    InLayer,
    InView,
    Covered,
    /// In a layer that scrolls, and out of view.
    LayerRest,
    Elsewhere,
    Unnamed,
}

/// The observation, without its image, and the box of each mark that is in view.
pub fn observe(page: &Page, view: &View) -> (Observation, Vec<Option<Rect>>) {
    let outline = page.outline();
    let lines = &outline.lines;
    let mut counters =
        Counters { omitted_not_visible: outline.omitted_not_visible, ..Counters::default() };
    let mut wanted = filter(page, lines, view, &mut counters);
    let mut ranks = ranks(page, lines);
    wanted.sort_by_key(|line| ranks[*line]);
    let is_unnamed = |line: &&usize| lines[**line].is_marked() && lines[**line].name.is_empty();
    wanted
        .iter()
        .filter(is_unnamed)
        .skip(MAX_UNNAMED_IN_TURN)
        .for_each(|line| ranks[*line] = Rank::Unnamed);
    wanted.sort_by_key(|line| ranks[*line]);

    let (mut told, mut marked) = (Vec::new(), Vec::new());
    // Once one does not fit, no later one is taken: what is kept has no holes.
    let mut room = Some(view.max_bytes);
    let mut fits = |bytes: usize| {
        room = room.and_then(|room| room.checked_sub(bytes));
        room.is_some()
    };
    for &position in &wanted {
        let line = &lines[position];
        if view.tree {
            let text = (told.len() < MAX_LINES).then(|| worded(page, line));
            match text.filter(|text| fits(json_bytes(text) + 2 * line.depth.min(MAX_INDENT) + 2)) {
                Some(text) => told.push((position, text)),
                None => counters.lines_omitted += 1,
            }
        }
        if view.elements && line.is_marked() {
            let element = (marked.len() < MAX_MARKS).then(|| page.element(line));
            let fitting = element.filter(|it| {
                let strings = it.options.iter().chain([&it.role, &it.name, &it.value]);
                let set = [
                    it.clickable_generic,
                    it.withheld,
                    it.name_hidden,
                    it.hoverable,
                    it.scrollable,
                ];
                let flags = 20 * (it.state.len() + set.into_iter().filter(|flag| *flag).count())
                    + 40 * usize::from(!it.options.is_empty());
                let covered = 15 * usize::from(ranks[position] == Rank::Covered);
                fits(
                    ELEMENT_BYTES
                        + flags
                        + covered
                        + strings.map(|text| json_bytes(text)).sum::<usize>(),
                )
            });
            match fitting {
                Some(element) => marked.push((position, element)),
                None => counters.marks_omitted += 1,
            }
        }
    }

    let is_capped = counters.lines_omitted + counters.marks_omitted > 0;
    let is_lifted = |position: usize| is_capped && ranks[position] == Rank::InLayer;
    if told.len() == MAX_LINES && told.iter().any(|(position, _)| is_lifted(*position)) {
        told.pop();
        counters.lines_omitted += 1;
    }
    told.sort_by_key(|(position, _)| (*position > 0, !is_lifted(*position), *position));
    let mut tree = Vec::new();
    for (at, (position, text)) in told.iter().enumerate() {
        let mut depth = lines[*position].depth;
        if is_lifted(*position) {
            if at == 1 {
                tree.push(format!("  {OVERLAY}"));
            }
            let upwards = std::iter::successors(Some(*position), |line| Some(lines[*line].parent));
            depth = 1 + upwards.take_while(|line| is_lifted(*line)).count();
        }
        tree.push(format!("{:1$}{text}", "", 2 * depth.min(MAX_INDENT)));
    }

    let mut bearers: HashMap<_, u32> = HashMap::new();
    lines
        .iter()
        .filter(|line| line.is_marked())
        .for_each(|line| *bearers.entry((line.role, &line.name)).or_default() += 1);
    marked.sort_by_key(|(position, _)| *position);
    let (mut elements, mut boxes) = (Vec::new(), Vec::new());
    for (position, mut element) in marked {
        let line = &lines[position];
        element.covered = is_capped && ranks[position] == Rank::Covered;
        counters.redacted_fields +=
            u32::from(page.is_sensitive(line.at) && page.holds_a_value(line.at));
        boxes.push(page.dom.nodes[line.shown_by].bounds.filter(|_| element.in_viewport));
        let identity = page.identity(line.at, &line.name, bearers[&(line.role, &line.name)] > 1);
        elements.push(Marked { identity, element });
    }
    counters.frames_masked = page.closed_frames(|sight| sight.in_view);
    counters.frames_left_out = page.closed_frames(|sight| sight.is_visible);
    counters.secrets_withheld = count(page.shown.len());
    counters.pictures_covered = count(page.qr_codes.len());

    let observation = Observation {
        url: page.url(0),
        title: cut(lines[0].name.clone(), MAX_NAME),
        viewport: viewport(page),
        tree,
        elements,
        image: None,
        counters,
    };
    (observation, boxes)
}

fn viewport(page: &Page) -> Viewport {
    let css = |length: f64| whole(length.abs() / page.density);
    let dom = page.dom.top();
    Viewport {
        width: css(dom.view.width()),
        height: css(dom.view.height()),
        scroll_x: css(dom.scroll.0),
        scroll_y: css(dom.scroll.1),
        content_height: css(dom.page.height()),
    }
}

pub fn json_bytes(text: &str) -> usize {
    text.len() + text.matches(['"', '\\']).count() + 3
}

fn worded(page: &Page, line: &Line) -> String {
    let name = cut(line.name.clone(), MAX_NAME).replace('\\', r"\\").replace('"', "\\\"");
    let mut text = format!("{} \"{name}\"", line.role);
    if line.role == "heading" {
        let stated = page
            .dom
            .attribute(line.at, "aria-level")
            .or_else(|| page.dom.tag(line.at).strip_prefix('h'));
        text +=
            &format!(" level={}", stated.and_then(|level| level.parse::<u8>().ok()).unwrap_or(2));
    }
    if line.is_name_hidden {
        text += " name_hidden";
    }
    text
}

/// The positions of the lines that pass the view's filters.
fn filter(page: &Page, lines: &[Line], view: &View, counters: &mut Counters) -> Vec<usize> {
    let mut kept: Vec<usize> = (0..lines.len()).collect();
    if let Some(region) = &view.region {
        let mut end = 0;
        kept.retain(|position| {
            let line = &lines[*position];
            if line.role == region || (line.role == "alertdialog" && region == "dialog") {
                end = end.max(page.dom.nodes[line.at].end);
            }
            line.at < end
        });
        counters.region_found = !kept.is_empty();
    }
    if let Some(sought) = &view.contains {
        let sought = words(sought).join(" ");
        let mut is_near = vec![false; lines.len()];
        for (at, position) in kept.iter().enumerate() {
            let line = &lines[*position];
            let holds_it = |text: &str| words(text).join(" ").contains(&sought);
            if !(holds_it(&line.name) || (line.is_marked() && holds_it(&page.value(line.at)))) {
                continue;
            }
            let around =
                &kept[at.saturating_sub(CONTEXT_LINES)..kept.len().min(at + CONTEXT_LINES + 1)];
            around.iter().for_each(|near| is_near[*near] = true);
            let mut above = *position;
            while above > 0 {
                above = lines[above].parent;
                is_near[above] = true;
                // A row is found by one cell, and acted on through another.
                if lines[above].role == "row" && lines[*position].depth <= lines[above].depth + 2 {
                    let inside = (above + 1..lines.len())
                        .take_while(|inner| lines[*inner].depth > lines[above].depth);
                    inside.take(MAX_MARKS).for_each(|inner| is_near[inner] = true);
                }
            }
        }
        kept.retain(|position| is_near[*position]);
    }
    (counters.lines_before_filter, counters.lines_after_filter) =
        (count(lines.len()), count(kept.len()));
    kept
}

fn ranks(page: &Page, lines: &[Line]) -> Vec<Rank> {
    let dom = &page.dom;
    let in_view: Vec<_> = lines
        .iter()
        .skip(1)
        .map(|line| line.shown_by)
        .filter(|at| page.sights[*at].in_view)
        .collect();
    let covers = |layer: usize, at: usize| {
        let (upper, lower) = (&dom.nodes[layer], &dom.nodes[at]);
        // Each document has a paint order of its own.
        let is_above = upper.document < lower.document
            || (upper.document == lower.document && upper.paint_order > lower.paint_order);
        !dom.subtree(layer).contains(&at)
            && !dom.subtree(at).contains(&layer)
            && is_above
            && dom.style(layer, Style::PointerEvents) != "none"
            && upper
                .bounds
                .zip(lower.bounds)
                .is_some_and(|(upper, lower)| upper.holds_centre_of(lower))
    };
    let seen = || page.indices().filter(|at| page.sights[*at].in_view && dom.tag(*at) != "#text");
    let is_dialog = |at: &usize| {
        matches!(page.roles[*at], "dialog" | "alertdialog")
            || dom.attribute_is(*at, "aria-modal", "true")
    };
    let fixed = seen()
        .filter(|at| matches!(dom.style(*at, Style::Position), "fixed" | "sticky"))
        .take(MAX_FIXED);
    let fixed = fixed.filter(|layer| in_view.iter().any(|at| covers(*layer, *at)));
    let layers: Vec<_> = seen().filter(is_dialog).take(MAX_FIXED).chain(fixed).collect();
    let rank = |line: &Line| match line.shown_by {
        0 => Rank::Root,
        at if layers.iter().any(|layer| dom.subtree(*layer).contains(&at)) => {
            if page.sights[at].in_view { Rank::InLayer } else { Rank::LayerRest }
        }
        at if !page.sights[at].in_view => Rank::Elsewhere,
        at if layers.iter().any(|layer| covers(*layer, at)) => Rank::Covered,
        _ => Rank::InView,
    };
    lines.iter().map(rank).collect()
}
