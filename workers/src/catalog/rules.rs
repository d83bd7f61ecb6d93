//! The rules of `validate_snippet`: their names, defaults and advice.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    ArbitraryValue,
    Blur,
    ColorForm,
    ColorLiteral,
    DeprecatedAttribute,
    DeprecatedComponent,
    DeprecatedToken,
    Emoji,
    GenericPhrase,
    Gradient,
    ImageDimensions,
    InlineStyle,
    LengthLiteral,
    PhysicalProperty,
    RetroEffect,
    Shadow,
    SpacedCaps,
    TailwindPalette,
    /// Not a violation: the pack lacks what it would take to judge.
    Unchecked,
    UnknownAttribute,
    UnknownClass,
    UnknownComponent,
    UnknownToken,
    UnknownValue,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Off,
    Warning,
    Error,
}

impl Rule {
    /// Its severity unless `catalog.toml` sets one, what is wrong, and the fix.
    #[rustfmt::skip]
    pub fn terms(self) -> (Severity, &'static str, &'static str) {
        use Severity::{Error, Off, Warning};
        match self {
            Self::ArbitraryValue =>      (Error,   "Arbitrary value",         "Use a class or a value that comes from a token."),
            Self::ColorForm =>           (Error,   "Invalid colour",          "A whole colour takes no hsl() or rgb() around it, and bare channels need one."),
            Self::ColorLiteral =>        (Error,   "Raw colour",              "Use a colour token."),
            Self::InlineStyle =>         (Error,   "Inline style",            "Move it to a class or a style sheet."),
            Self::TailwindPalette =>     (Error,   "Tailwind's own palette",  "Use one of the system's colour tokens."),
            Self::UnknownClass =>        (Error,   "Unknown class",           "Use a suggestion, or see get_component for the classes."),
            Self::UnknownValue =>        (Error,   "Unknown value",           "Use one of the values that the prop takes."),
            Self::Unchecked =>           (Warning, "Not checked",             ""),
            Self::UnknownComponent =>    (Error,   "Unknown component",       "Use one from list_components, or import your own."),
            Self::UnknownToken =>        (Error,   "Unknown token",           "Use one from get_tokens, or declare it."),
            Self::DeprecatedAttribute => (Warning, "Deprecated attribute",    "See get_component for its replacement."),
            Self::DeprecatedComponent => (Warning, "Deprecated component",    "See get_component for its replacement."),
            Self::DeprecatedToken =>     (Warning, "Deprecated token",        "See get_tokens for its replacement."),
            Self::LengthLiteral =>       (Warning, "Raw length",              "Use a dimension token."),
            Self::UnknownAttribute =>    (Warning, "Unknown attribute",       "See get_component for the props."),
            Self::Blur =>                (Off,     "Blur",                    "Use a solid surface."),
            Self::Emoji =>               (Off,     "Emoji",                   "Use a word or an icon."),
            Self::GenericPhrase =>       (Off,     "Marketing phrase",        "Say what the thing does."),
            Self::Gradient =>            (Off,     "Gradient",                "Use a flat colour token."),
            Self::ImageDimensions =>     (Off,     "Image without a size",    "Give it width and height, so that the page does not shift."),
            Self::PhysicalProperty =>    (Off,     "Physical direction",      "Use the logical form: inline or block, start or end."),
            Self::RetroEffect =>         (Off,     "Retro effect",            "Leave the animation out."),
            Self::Shadow =>              (Off,     "Shadow",                  "Use a border or space instead."),
            Self::SpacedCaps =>          (Off,     "Spaced capitals",         "Keep the natural case or the natural spacing."),
        }
    }
}
