//! `check_contrast`.

use guichet_protocol::catalog::{CheckContrast, LookupError};
use serde_json::{Value, json};

use super::{Outcome, Reader, Unanswered, no_such_token, themed};
use crate::catalog::color::{
    Color, LARGE_TEXT_AA, LARGE_TEXT_AAA, NON_TEXT, NORMAL_TEXT_AA, NORMAL_TEXT_AAA, contrast,
    hue_distance, rounded_down,
};
use crate::catalog::model::Token;
use crate::catalog::tokens::{TEXT_WORDS, Tokens};

/// In Oklab. Two shades of one blue are within it, and a grey and a green are not.
const SAME_HUE: f32 = 0.08;

struct Side<'a> {
    input: &'a str,
    color: Color,
    token: Option<&'a Token<'a>>,
}

pub fn check(pack: &Reader, arguments: &CheckContrast) -> Outcome {
    let (theme, tokens) = themed(pack, arguments.theme.as_deref())?;
    let side = |input| Side::read(input, pack, &tokens);
    let (foreground, background) = (side(&arguments.foreground)?, side(&arguments.background)?);
    let backdrop = arguments.backdrop.as_deref().map(side).transpose()?;
    let below = match &backdrop {
        Some(backdrop) if backdrop.color.is_opaque() => background.color.over(backdrop.color),
        Some(backdrop) => {
            return Err(Unanswered::new(
                LookupError::TranslucentBackdrop,
                backdrop.input,
                Vec::new(),
            ));
        }
        None => background.color,
    };
    let (ratio, minimum) =
        (contrast(foreground.color, below), arguments.minimum.unwrap_or(NORMAL_TEXT_AA));
    let suggestion =
        (ratio < minimum).then(|| nearest_passing(&tokens, &foreground, below, minimum));
    Ok(json!({
        "theme": theme,
        "foreground": foreground.shown(Some(below).filter(|below| below.is_opaque())),
        "background": background.shown(backdrop.as_ref().map(|backdrop| backdrop.color)),
        "backdrop": backdrop.map(|backdrop| backdrop.shown(None)),
        "wcag": {
            "ratio": rounded_down(ratio),
            "worstCase": (!below.is_opaque()).then_some(true),
            "normalText": { "aa": ratio >= NORMAL_TEXT_AA, "aaa": ratio >= NORMAL_TEXT_AAA },
            "largeText": { "aa": ratio >= LARGE_TEXT_AA, "aaa": ratio >= LARGE_TEXT_AAA },
            "nonText": { "aa": ratio >= NON_TEXT },
            "reference": "WCAG 2.2, criteria 1.4.3, 1.4.6 and 1.4.11",
        },
        "minimum": minimum,
        "passes": ratio >= minimum,
        "suggestion": suggestion,
    }))
}

/// A foreground to use instead: from the same group if one of those passes, or else the closest group.
fn nearest_passing(
    tokens: &Tokens,
    foreground: &Side,
    below: Color,
    minimum: f64,
) -> Option<Value> {
    let path = foreground.token.map_or("", |token| &token.path);
    let own_point = foreground.color.point();
    let mut groups = path.rmatch_indices('.').map(|(dot, _)| &path[..=dot]).chain([""]);
    let (token, color) = groups.find_map(|group| {
        tokens.nearest_color(foreground.color, TEXT_WORDS, |token, color, point| {
            token.path.starts_with(group)
                && hue_distance(point, own_point) <= SAME_HUE
                && token
                    .meaning()
                    .is_none_or(|it| Some(it) == foreground.token.and_then(Token::meaning))
                && contrast(color, below) >= minimum
        })
    })?;
    Some(json!({
        "name": token.name,
        "path": token.path,
        "hex": color.hex(),
        "ratio": rounded_down(contrast(color, below)),
        "source": token.source,
    }))
}

/// `rgba(0,0,0,.6)` for `rgba(var(--ink-rgb),.6)`.
fn with_values(color: &str, tokens: &Tokens) -> String {
    let mut pieces = color.split("var(");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let known =
            piece.split_once(')').and_then(|(name, rest)| Some((tokens.named(name)?, rest)));
        text + &known
            .map_or(format!("var({piece}"), |(token, rest)| format!("{}{rest}", token.value))
    })
}

impl<'a> Side<'a> {
    fn read(input: &'a str, pack: &Reader, tokens: &'a Tokens) -> Outcome<Self> {
        if let Some(color) = Color::parse(input) {
            return Ok(Self { input, color, token: None });
        }
        let fail = |problem| Unanswered::new(problem, input, Vec::new());
        let is_literal =
            input.starts_with('#') || (input.contains('(') && !input.starts_with("var("));
        match tokens.named(input) {
            Some(token) => {
                let color = token.color().ok_or_else(|| fail(LookupError::NotAColor))?;
                Ok(Self { input, color, token: Some(token) })
            }
            None if is_literal => {
                let color = Color::parse(&with_values(input, tokens));
                Ok(Self {
                    input,
                    color: color.ok_or_else(|| fail(LookupError::UnreadableColor))?,
                    token: None,
                })
            }
            None => Err(no_such_token(pack, tokens, input)),
        }
    }

    fn shown(&self, below: Option<Color>) -> Value {
        let below = below.filter(|_| !self.color.is_opaque());
        json!({
            "input": self.input,
            "token": self.token.map(|token| &token.name),
            "value": self.token.map_or(self.input, |token| &token.value),
            "hex": self.color.hex(),
            "composited": below.map(|below| self.color.over(below).hex()),
            "clipped": self.color.is_clipped.then_some(true),
            "source": self.token.map(|token| &token.source),
        })
    }
}
