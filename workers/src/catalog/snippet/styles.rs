//! The rules on CSS declarations.

use cssparser::Token;

use super::{Checker, Hint, Piece, is_among, is_name_character, markup, name_length};
use crate::catalog::color::{Color, are_channels};
use crate::catalog::css::{self, Node};
use crate::catalog::rules::Rule;
use crate::catalog::text::slug;
use crate::catalog::tokens::{BACKGROUND_WORDS, BORDER_WORDS, TEXT_WORDS};

const COLOR_FUNCTIONS: &str = "rgb rgba hsl hsla hwb lab lch oklab oklch color";
const NEUTRAL: &str = "none inherit initial unset revert";
const RETRO: &str = "glitch typewriter typing scanline blink-caret";
const SIDES: &str = "top right bottom left";

impl Checker<'_> {
    pub(super) fn style_sheet(&mut self, sheet: Piece) {
        self.block(sheet, &css::nodes(sheet.text));
    }

    /// `{ marginTop: 8, color: "red" }`, as React and Vue take it.
    pub(super) fn style_object(&mut self, object: Piece, numbers_are_pixels: bool) {
        let is_quote = |c| "\"'`".contains(c);
        for (colon, _) in object.text.match_indices(':') {
            let before = object.text[..colon].trim_end().trim_end_matches(is_quote);
            let start = before.trim_end_matches(is_name_character).len();
            let key = object.part(start, before.len());
            let rest = object.from(object.text.len() - object.text[colon + 1..].trim_start().len());
            let (property, number) = (slug(key.text), rest.part(0, name_length(rest.text)));
            if rest.text.starts_with(is_quote) {
                let length = rest.text[1..].find(&rest.text[..1]).map_or(0, |length| length + 2);
                if let Some(value) = markup::strings(rest.part(0, length)).first() {
                    self.declaration(&property, key, *value);
                }
            } else if numbers_are_pixels && let Ok(pixels) = number.text.parse::<i16>() {
                self.length(&property, pixels.into(), number);
            }
        }
    }

    fn block(&mut self, sheet: Piece, nodes: &[Node]) {
        let (mut uppercase, mut is_spaced) = (None, false);
        for node in nodes {
            let piece = |text: &str, at: usize| sheet.part(at, at + text.len());
            match node {
                Node::Declaration(it) => {
                    let (name, value) = (piece(it.name, it.at), piece(it.value, it.value_at));
                    let property = it.name.to_ascii_lowercase();
                    self.declaration(property.trim_start_matches("-webkit-"), name, value);
                    if property == "text-transform" && it.value.eq_ignore_ascii_case("uppercase") {
                        uppercase = Some(value);
                    }
                    is_spaced |= property == "letter-spacing" && is_positive(it.value);
                }
                Node::Rule { prelude, at, children } => {
                    let prelude = piece(prelude, *at);
                    let keyword = prelude.text.split_whitespace().next().unwrap_or_default();
                    match keyword {
                        "@apply" => self.classes(&[prelude.from(keyword.len())]),
                        "@include" => self.value("", prelude),
                        "@keyframes" | "@-webkit-keyframes" => self.animation(prelude),
                        _ => {}
                    }
                    self.block(sheet, children);
                }
            }
        }
        if let Some(uppercase) = uppercase.filter(|_| is_spaced) {
            self.flag(Rule::SpacedCaps, uppercase);
        }
    }

    pub(super) fn declaration(&mut self, property: &str, name: Piece, value: Piece) {
        self.value(property, value);
        let keyword = value.text.to_ascii_lowercase();
        match property {
            _ if is_physical(property, &keyword) => self.flag(Rule::PhysicalProperty, name),
            _ if is_among(NEUTRAL, &keyword) => {}
            "box-shadow" | "text-shadow" => self.flag(Rule::Shadow, name),
            "backdrop-filter" => self.flag(Rule::Blur, name),
            _ if property.starts_with("animation") => self.animation(value),
            _ => {}
        }
    }

    fn value(&mut self, property: &str, value: Piece) {
        let atoms = css::atoms(value.text);
        for (position, atom) in atoms.iter().enumerate() {
            let piece = value.part(atom.span.start, atom.span.end);
            let is_color = match &atom.token {
                Token::Hash(_) | Token::IDHash(_) => Color::parse(piece.text).is_some(),
                Token::Ident(word) => {
                    // After `$` or `.` it is the name of an SCSS variable.
                    let is_variable = value.text[..atom.span.start].ends_with(['$', '.']);
                    let is_named = Color::parse(word).is_some_and(Color::is_opaque);
                    is_named && !is_variable && takes_color_names(property)
                }
                Token::Dimension { .. } => {
                    if let Some(pixels) = css::pixels(&piece.text.to_ascii_lowercase()) {
                        self.length(property, pixels, piece);
                    }
                    false
                }
                Token::Function(function) => {
                    let function = function.to_ascii_lowercase();
                    match function.as_str() {
                        "drop-shadow" => self.flag(Rule::Shadow, piece),
                        "blur" if property != "backdrop-filter" => self.flag(Rule::Blur, piece),
                        _ if function.ends_with("-gradient") => self.flag(Rule::Gradient, piece),
                        _ => {}
                    }
                    // `hsl(var(--primary))` and `rgba($brand, .5)` take their colour from elsewhere.
                    let (first, _) = css::arguments(value.text, &atoms[position..]);
                    let is_derived =
                        ["var(", "from var(", "$"].iter().any(|it| first.starts_with(it));
                    let is_misused = match function.as_str() {
                        "var" => {
                            atom.depth == 0
                                && takes_color_names(property)
                                && self.value_of(first).is_some_and(are_channels)
                        }
                        _ => is_among(COLOR_FUNCTIONS, &function) && self.is_whole_color(first),
                    };
                    if is_misused {
                        self.flag(Rule::ColorForm, piece);
                    }
                    is_among(COLOR_FUNCTIONS, &function) && !is_derived
                }
                _ => false,
            };
            if is_color {
                let hint = Color::parse(piece.text)
                    .map(|color| Hint::Color(color, color_purpose(property)));
                self.flag_with(Rule::ColorLiteral, piece, hint);
            }
        }
    }

    fn value_of(&self, token: &str) -> Option<&str> {
        Some(&self.tokens.get(token)?.value)
    }

    /// It begins with a token that is a colour already.
    fn is_whole_color(&self, channels: &str) -> bool {
        let value = channels
            .strip_prefix("var(")
            .and_then(|rest| self.value_of(&rest[..name_length(rest)]));
        value.is_some_and(|value| !are_channels(value) && Color::parse(value).is_some())
    }

    fn length(&mut self, property: &str, pixels: f32, piece: Piece) {
        if let Some(purpose) =
            length_purpose(property).filter(|_| self.has_lengths && pixels != 0.0)
        {
            self.flag_with(Rule::LengthLiteral, piece, Some(Hint::Length(pixels.abs(), purpose)));
        }
    }

    fn animation(&mut self, piece: Piece) {
        if RETRO.split(' ').any(|word| piece.text.to_ascii_lowercase().contains(word)) {
            self.flag(Rule::RetroEffect, piece);
        }
    }
}

pub(super) fn is_positive(length: &str) -> bool {
    let number = length.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '%');
    number.parse::<f32>().is_ok_and(|number| number > 0.0)
}

/// Elsewhere `tan` or `linen` may be the name of a font, an area or an animation.
fn takes_color_names(property: &str) -> bool {
    is_among(
        "color background fill stroke text-decoration column-rule box-shadow text-shadow",
        property,
    ) || property.ends_with("-color")
        || ["border", "outline"].iter().any(|start| property.starts_with(start))
}

pub(super) fn color_purpose(property: &str) -> &'static [&'static str] {
    match property.split('-').next().unwrap_or_default() {
        "color" | "text" => TEXT_WORDS,
        "background" | "bg" => BACKGROUND_WORDS,
        "border" | "outline" => BORDER_WORDS,
        _ => &[],
    }
}

/// Only what systems have a scale for. A width or a breakpoint is the layout's own business.
pub(super) fn length_purpose(property: &str) -> Option<&'static [&'static str]> {
    match property.split('-').next().unwrap_or_default() {
        _ if property.ends_with("radius") || property.starts_with("rounded") => {
            Some(&["radius", "radii", "rounded"])
        }
        _ if property == "font-size" || property == "text" => {
            Some(&["font.size", "fontsize", "text", "font", "typography"])
        }
        _ if property.ends_with("gap") => Some(&["spac", "gap", "base.size"]),
        "margin" | "padding" | "inset" => Some(&["spac", "base.size", "padding"]),
        _ => None,
    }
}

fn is_physical(property: &str, value: &str) -> bool {
    let words = property
        .trim_start_matches("scroll-")
        .trim_start_matches("min-")
        .trim_start_matches("max-");
    let mut words = words.split('-');
    match (words.next().unwrap_or_default(), words.next()) {
        ("margin" | "padding" | "border", Some(side)) => is_among(SIDES, side),
        ("overflow", Some("x" | "y")) | ("width" | "height", None) => true,
        ("text", Some("align")) | ("float" | "clear", None) => is_among("left right", value),
        ("resize", None) => is_among("horizontal vertical", value),
        (side, None) => is_among(SIDES, side),
        _ => false,
    }
}
