//! Colours that CSS computes: with `calc()` in a channel, by `color-mix()`, or from another colour.

use color::{ColorSpaceTag, DynamicColor, HueDirection};
use cssparser::Token;

use crate::catalog::arithmetic::{self, Quantity};
use crate::catalog::css::{self, Atom};

/// Of colours within colours.
const MAX_DEPTH: usize = 16;

pub fn parse(text: &str) -> Option<DynamicColor> {
    nested(text, 0)
}

fn nested(text: &str, depth: usize) -> Option<DynamicColor> {
    if let Ok(color) = color::parse_color(text) {
        return Some(color);
    } else if !text.ends_with(')') || depth > MAX_DEPTH {
        return None;
    }
    let atoms = css::atoms(text);
    let whole = atoms.first().filter(|atom| atom.span.end == text.len())?;
    let Token::Function(function) = &whole.token else { return None };
    let function = function.to_ascii_lowercase();
    let parts = atoms.iter().filter(|atom| atom.depth == 1).map(|atom| &text[atom.span.clone()]);
    match (function.as_str(), &parts.collect::<Vec<_>>()[..]) {
        ("color-mix", parts) => mix(parts, depth),
        (_, ["from", origin, channels @ ..]) => {
            relative(&function, nested(origin, depth + 1)?, channels)
        }
        (_, channels) => absolute(&function, channels.iter().map(|it| (*it).to_owned())),
    }
}

fn absolute(function: &str, channels: impl Iterator<Item = String>) -> Option<DynamicColor> {
    let literal = |channel: String| match arithmetic::evaluate(&channel) {
        Some(Quantity { amount, unit }) => format!("{amount}{unit}"),
        None => channel,
    };
    let channels: Vec<_> = channels.map(literal).collect();
    color::parse_color(&format!("{function}({})", channels.join(" "))).ok()
}

/// As in `oklch(from red calc(l + 0.1) c h)`.
fn relative(function: &str, origin: DynamicColor, channels: &[&str]) -> Option<DynamicColor> {
    let (space, names, scale) = match function {
        "rgb" | "rgba" => (ColorSpaceTag::Srgb, ["r", "g", "b"], 255.0),
        "hsl" | "hsla" => (ColorSpaceTag::Hsl, ["h", "s", "l"], 1.0),
        "hwb" => (ColorSpaceTag::Hwb, ["h", "w", "b"], 1.0),
        "lab" | "oklab" => (function.parse().ok()?, ["l", "a", "b"], 1.0),
        "lch" | "oklch" => (function.parse().ok()?, ["l", "c", "h"], 1.0),
        _ => return None,
    };
    let components = origin.convert(space).components;
    let value_of = |atom: &Atom| match &atom.token {
        Token::Ident(name) if **name == *"alpha" => Some(components[3]),
        Token::Ident(name) => Some(components[names.iter().position(|it| *it == &**name)?] * scale),
        _ => None,
    };
    let filled = |channel: &&str| {
        let mut text = (*channel).to_owned();
        for atom in css::atoms(channel).iter().rev() {
            if let Some(value) = value_of(atom) {
                text.replace_range(atom.span.clone(), &value.to_string());
            }
        }
        text
    };
    let inherited_alpha: &[&str] = if channels.contains(&"/") { &[] } else { &["/", "alpha"] };
    absolute(function, channels.iter().chain(inherited_alpha).map(filled))
}

fn mix(parts: &[&str], depth: usize) -> Option<DynamicColor> {
    let arguments: Vec<_> = parts.split(|part| *part == ",").collect();
    let (method, first, second) = match arguments[..] {
        [["in", method @ ..], first, second] => (method, first, second),
        [first, second] => (&["oklab"][..], first, second),
        _ => return None,
    };
    let direction = match method.get(1..)? {
        [] | ["shorter", "hue"] => HueDirection::Shorter,
        ["longer", "hue"] => HueDirection::Longer,
        ["increasing", "hue"] => HueDirection::Increasing,
        ["decreasing", "hue"] => HueDirection::Decreasing,
        _ => return None,
    };
    let (first, second) = (ingredient(first, depth)?, ingredient(second, depth)?);
    let first_share = first.1.or(second.1.map(|other| 100.0 - other)).unwrap_or(50.0);
    let second_share = second.1.unwrap_or(100.0 - first_share);
    let total = Some(first_share + second_share).filter(|total| *total > 0.0)?;
    let between = first.0.interpolate(second.0, method[0].parse().ok()?, direction);
    // Shares that come to under 100% leave the rest transparent.
    Some(between.eval(second_share / total).multiply_alpha((total / 100.0).min(1.0)))
}

/// A colour of a mix, and its share in per cent if it states one.
fn ingredient(parts: &[&str], depth: usize) -> Option<(DynamicColor, Option<f32>)> {
    let share = |part| Some(arithmetic::evaluate(part).filter(|it| it.unit == "%")?.amount);
    let (color, share) = match *parts {
        [color] => (color, None),
        [first, color] if share(first).is_some() => (color, share(first)),
        [color, last] => (color, Some(share(last)?)),
        _ => return None,
    };
    Some((nested(color, depth + 1)?, share.map(|share| share.clamp(0.0, 100.0))))
}
