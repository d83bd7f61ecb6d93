//! What a person could see of each node, by scrolling if need be.

use guichet_protocol::browser::Style;

use super::dom::Dom;
use super::rect::Rect;
use super::{editors, roles};

const LEAST_OPACITY: f64 = 0.01;
const LEAST_CSS_PIXELS: f64 = 2.0;
/// Out of 255. Text that differs less from its background, on every channel, cannot be read.
const LEAST_DIFFERENCE: f64 = 12.0;
const MAX_BACKDROPS: usize = 5_000;

#[derive(Clone, Copy, Default)]
pub struct Sight {
    /// It leaves no pixel, and nor does anything inside it.
    pub is_unpainted: bool,
    /// Nothing inside it is read: it is unpainted, folded away, `inert` or `aria-hidden`.
    pub is_withdrawn: bool,
    pub is_visible: bool,
    pub in_view: bool,
}

/// What clips a box: for good, and at the present scroll.
#[derive(Clone, Copy)]
struct Clip {
    reach: Rect,
    view: Rect,
}

/// What a node hands down to its children.
#[derive(Clone, Copy)]
struct Surroundings {
    opacity: f64,
    /// `None` where an image, or a colour that is not sRGB, hides what it is.
    background: Option<[f64; 3]>,
    /// For boxes in the flow, absolute ones and fixed ones, which each escape more.
    clips: [Clip; 3],
}

pub fn judge(dom: &Dom, density: f64) -> Vec<Sight> {
    let least = LEAST_CSS_PIXELS * density;
    let outermost = Surroundings::of_document(dom, 0, None);
    let backdrops = backdrops(dom);
    let mut sights = vec![Sight { is_visible: true, in_view: true, ..Sight::default() }];
    // The open ancestors, with what each hands down.
    let mut open = vec![(0, outermost)];
    for (at, node) in dom.nodes.iter().enumerate().skip(1) {
        while open.pop_if(|(above, _)| *above != node.parent && *above != 0).is_some() {}
        let mut around = open.last().map_or(outermost, |(_, around)| *around);
        let is_text = node.tag == "#text";
        let mut seen = None;
        let is_frames_root = node.tag == "#document";
        if is_frames_root {
            around = Surroundings::of_document(dom, at, Some(around));
        } else if let Some(bounds) = node.bounds {
            let clip =
                if is_text { around.clips[0] } else { around.enter(dom, at, bounds, density) };
            let is_shown = dom.style(at, Style::Visibility) == "visible"
                && bounds.within(clip.reach).spans(least)
                && (node.text.is_empty()
                    || stands_out(dom, at, bounds, around.background, &backdrops));
            seen = is_shown.then(|| bounds.overlaps(clip.view));
        }
        let is_folded = is_folded(dom, at);
        let is_unpainted = sights[node.parent].is_unpainted
            || around.opacity == 0.0
            || (is_folded && !has_room_in_parent(dom, at));
        let is_withdrawn = sights[node.parent].is_withdrawn
            || is_folded
            || around.opacity <= LEAST_OPACITY
            || dom.has(at, "inert")
            || (is_frames_root && !sights[node.parent].is_visible)
            || (dom.attribute_is(at, "aria-hidden", "true")
                && !dom.ancestors(at).any(|above| editors::is_editor(dom, above)));
        let seen = seen.filter(|_| !is_withdrawn);
        sights.push(Sight {
            is_unpainted,
            is_withdrawn,
            is_visible: seen.is_some(),
            in_view: seen == Some(true),
        });
        if node.end > at + 1 {
            open.push((at, around));
        }
    }
    sights
}

/// The browser gives a box to the contents of a closed `details`, and to those of an element with
/// `content-visibility: hidden`, although it paints neither.
fn is_folded(dom: &Dom, at: usize) -> bool {
    let parent = dom.nodes[at].parent;
    if dom.tag(parent) == "details" && !dom.has(parent, "open") {
        let is_summary =
            |child: &usize| dom.nodes[*child].parent == parent && dom.tag(*child) == "summary";
        return dom.subtree(parent).find(is_summary) != Some(at);
    }
    dom.style(parent, Style::ContentVisibility) == "hidden"
        && dom.style(parent, Style::Display) != "inline"
}

/// A style can unfold a closed `details`, which then grows around its contents. A snapshot does not
/// show that style, so a secret in what has room is still masked.
fn has_room_in_parent(dom: &Dom, at: usize) -> bool {
    let Some(room) = dom.nodes[dom.nodes[at].parent].bounds else { return true };
    let first_box = dom.subtree(at).find_map(|inner| dom.nodes[inner].bounds);
    first_box.is_some_and(|bounds| bounds.bottom <= room.bottom + 1.0)
}

impl Surroundings {
    /// `outside` is what the element of a frame hands down.
    fn of_document(dom: &Dom, root: usize, outside: Option<Self>) -> Self {
        let document = dom.document_of(root);
        let view =
            outside.map_or(document.view, |outside| document.view.within(outside.clips[0].view));
        let (page, fixed) =
            (Clip { reach: document.page, view }, Clip { reach: document.view, view });
        Self {
            opacity: outside.map_or(1.0, |outside| outside.opacity),
            background: canvas(dom, root)
                .and_then(|white| outside.map_or(Some(white), |it| it.background)),
            clips: [page, page, fixed],
        }
    }

    /// Becomes what the element hands down, and returns what clips the element itself.
    fn enter(&mut self, dom: &Dom, at: usize, bounds: Rect, density: f64) -> Clip {
        let style = |style| dom.style(at, style);
        // A styled checkbox is a transparent one, laid over its picture.
        let is_box = || matches!(roles::input_type(dom, at), Some("checkbox" | "radio"));
        if style(Style::Opacity) != "1" && !is_box() {
            self.opacity *= style(Style::Opacity).parse().unwrap_or(1.0);
        }
        self.background = match style(Style::BackgroundImage) {
            "none" => over(style(Style::BackgroundColor), self.background),
            _ => None,
        };
        if let Some(shape) = shape(style(Style::Clip), style(Style::ClipPath), bounds, density) {
            self.clips = self.clips.map(|clip| Clip {
                reach: clip.reach.within(shape),
                view: clip.view.within(shape),
            });
        }
        let position = style(Style::Position);
        let own = self.clips
            [["absolute", "fixed"].iter().position(|p| *p == position).map_or(0, |p| p + 1)];

        let mut inner = own;
        // The root's overflow is the view's, and so is the body's if the root has none.
        let is_the_views = dom.tag(at) == "html"
            || (dom.tag(at) == "body"
                && dom.style(dom.nodes[at].parent, Style::Overflow) == "visible");
        if style(Style::Overflow) != "visible" && !is_the_views && style(Style::Display) != "inline"
        {
            let (across, down) = style(Style::Overflow)
                .split_once(' ')
                .unwrap_or((style(Style::Overflow), style(Style::Overflow)));
            let can_scroll = bounds.within(own.reach).spans(LEAST_CSS_PIXELS * density);
            let window = |cuts: fn(&str) -> bool| {
                let [x, y] =
                    [across, down].map(|way| if cuts(way) { bounds } else { Rect::EVERYWHERE });
                Rect { left: x.left, right: x.right, top: y.top, bottom: y.bottom }
            };
            inner.view = own.view.within(window(|way| way != "visible"));
            inner.reach = own.reach.within(window(|way| way != "visible"));
            let scrolls = |way: &str| can_scroll && matches!(way, "auto" | "scroll");
            if scrolls(across) {
                (inner.reach.left, inner.reach.right) =
                    (Rect::EVERYWHERE.left, Rect::EVERYWHERE.right);
            }
            if scrolls(down) {
                (inner.reach.top, inner.reach.bottom) =
                    (Rect::EVERYWHERE.top, Rect::EVERYWHERE.bottom);
            }
        }
        self.clips[0] = inner;
        if position != "static" {
            self.clips[1] = inner;
        }
        own
    }
}

/// The box around what `clip` or `clip-path` leaves, for the shapes that can be measured.
fn shape(clip: &str, path: &str, bounds: Rect, density: f64) -> Option<Rect> {
    let (kind, arguments) = if path == "none" { clip } else { path }.split_once('(')?;
    let words = arguments.split([' ', ',', ')']).filter(|word| !word.is_empty());
    let words: Vec<_> = words.take_while(|word| !["round", "at"].contains(word)).collect();
    let length = |at: usize, full: f64| {
        let word = words.get(at)?;
        match word.strip_suffix('%') {
            Some(percent) => Some(percent.parse::<f64>().ok()? * full / 100.0),
            None => Some(word.strip_suffix("px")?.parse::<f64>().ok()? * density),
        }
    };
    let x = |at| length(at, bounds.width());
    let y = |at| length(at, bounds.height());
    let Rect { left, top, right, bottom } = bounds;
    match kind {
        "rect" => Some(Rect {
            top: top + y(0)?,
            right: left + x(1)?,
            bottom: top + y(2)?,
            left: left + x(3)?,
        }),
        "inset" => {
            let [up, east, down, west] = *[[0; 4], [0, 1, 0, 1], [0, 1, 2, 1], [0, 1, 2, 3]]
                .get(words.len().checked_sub(1)?)?;
            Some(Rect {
                top: top + y(up)?,
                right: right - x(east)?,
                bottom: bottom - y(down)?,
                left: left + x(west)?,
            })
        }
        "circle" | "ellipse" => (x(0)? < 1.0).then(|| Rect::new(left, top, 0.0, 0.0)),
        "polygon" => {
            (0..words.len() / 2).try_fold(Rect::new(1e12, 1e12, -2e12, -2e12), |so_far, corner| {
                let (x, y) = (left + x(2 * corner)?, top + y(2 * corner + 1)?);
                Some(Rect {
                    left: so_far.left.min(x),
                    top: so_far.top.min(y),
                    right: so_far.right.max(x),
                    bottom: so_far.bottom.max(y),
                })
            })
        }
        _ => None,
    }
}

fn colour(text: &str) -> Option<([f64; 3], f64)> {
    let inside =
        text.strip_prefix("rgb")?.trim_start_matches('a').strip_prefix('(')?.strip_suffix(')')?;
    let mut numbers = inside.split(", ").map(|number| number.parse().ok());
    Some((
        [numbers.next()??, numbers.next()??, numbers.next()??],
        numbers.next().unwrap_or(Some(1.0))?,
    ))
}

const CLEAR: &str = "rgba(0, 0, 0, 0)";

fn over(top: &str, under: Option<[f64; 3]>) -> Option<[f64; 3]> {
    if top == CLEAR {
        return under;
    }
    let (top, alpha) = colour(top)?;
    let under = if alpha == 1.0 { top } else { under? };
    Some([0, 1, 2].map(|channel| top[channel] * alpha + under[channel] * (1.0 - alpha)))
}

/// White, unless the page's default ink is: then it has asked for a dark scheme, or may have.
fn canvas(dom: &Dom, document: usize) -> Option<[f64; 3]> {
    let root = dom
        .subtree(document)
        .find(|at| dom.tag(*at) == "html" && dom.nodes[*at].bounds.is_some())?;
    (dom.style(root, Style::Color) != "rgb(255, 255, 255)").then_some([255.0; 3])
}

/// What could be painted behind a text without being its ancestor.
fn backdrops(dom: &Dom) -> Vec<usize> {
    let paints = |at: &usize| match dom.tag(*at) {
        "#text" | "#document" => false,
        _ if dom.nodes[*at].bounds.is_none() => false,
        "img" | "video" | "canvas" | "svg" => true,
        _ => {
            dom.style(*at, Style::BackgroundColor) != CLEAR
                || dom.style(*at, Style::BackgroundImage) != "none"
        }
    };
    (0..dom.nodes.len()).filter(paints).take(MAX_BACKDROPS).collect()
}

fn stands_out(
    dom: &Dom,
    at: usize,
    bounds: Rect,
    background: Option<[f64; 3]>,
    backdrops: &[usize],
) -> bool {
    let ink = dom.style(at, Style::Color);
    let differs = |background: Option<[f64; 3]>| {
        background.zip(over(ink, background)).is_none_or(|(background, ink)| {
            background.iter().zip(ink).any(|(behind, ink)| (behind - ink).abs() >= LEAST_DIFFERENCE)
        })
    };
    differs(background)
        // In a drawing, the ink is not `color`.
        || dom.ancestors(at).any(|above| dom.tag(above) == "svg")
        || backdrops.iter().any(|&other| {
            let is_flat = dom.style(other, Style::BackgroundImage) == "none" && dom.style(other, Style::BackgroundColor) != CLEAR;
            !dom.subtree(other).contains(&at)
                && dom.nodes[other].bounds.is_some_and(|behind| behind.holds_centre_of(bounds))
                && (!is_flat || differs(over(dom.style(other, Style::BackgroundColor), background)))
        })
}
