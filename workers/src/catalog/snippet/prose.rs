//! The rules that hold wherever the text is: custom properties, emoji and phrases.

use unicode_properties::{EmojiStatus, UnicodeEmoji};

use super::{Checker, Hint, Piece, name_length, tailwind};
use crate::catalog::rules::Rule;

const PHRASES: [&str; 13] = [
    "best-in-class",
    "clé en main",
    "cutting-edge",
    "de pointe",
    "game-chang",
    "next-generation",
    "revolutionary",
    "révolutionnaire",
    "sans couture",
    "seamless",
    "state-of-the-art",
    "supercharge",
    "world-class",
];

impl Checker<'_> {
    pub(super) fn prose(&mut self, piece: Piece) {
        // This keeps every offset, as full case folding would not.
        let lowered = piece.text.to_ascii_lowercase().replace('É', "é");
        for (at, _) in lowered.match_indices("var(") {
            let rest = piece.text[at + "var(".len()..].trim_start();
            let (start, length) = (piece.text.len() - rest.len(), name_length(rest));
            // A name that is put together at run time cannot be judged.
            if rest.starts_with("--") && !rest[length..].starts_with(['$', '#', '{', '"', '\'']) {
                self.variable(piece.part(start, start + length));
            }
        }
        for (at, phrase) in PHRASES.iter().flat_map(|phrase| lowered.match_indices(phrase)) {
            self.flag(Rule::GenericPhrase, piece.part(at, at + phrase.len()));
        }
        for (at, c) in piece.text.char_indices().filter(|(_, c)| !c.is_ascii()) {
            let end = at + c.len_utf8();
            if is_emoji(c, piece.text[end..].starts_with('\u{FE0F}')) {
                self.flag(Rule::Emoji, piece.part(at, end));
            }
        }
    }

    /// A use of the custom property `name`.
    pub(super) fn variable(&mut self, name: Piece) {
        match self.tokens.get(name.text).map(|token| token.deprecated.clone()) {
            Some(Some(reason)) => {
                self.flag_with(Rule::DeprecatedToken, name, Some(Hint::Reason(reason)))
            }
            Some(None) => {}
            None if self.is_known_property(name.text)
                || self.own_properties.contains(name.text) => {}
            None if name.text.starts_with("--color-") && self.is_stock_color(name.text) => {
                self.flag(Rule::TailwindPalette, name);
            }
            None if self.is_ours(name.text) => {
                self.flag_if_new(
                    format!("token {}", name.text),
                    Rule::UnknownToken,
                    name,
                    Some(Hint::Token),
                );
            }
            None if self.tokens.is_empty() => {
                self.cannot_judge(format!("token {}", name.text), name, "the pack has no tokens");
            }
            None => {}
        }
    }

    /// Whether a custom property of this name would be the system's.
    pub(super) fn is_ours(&self, name: &str) -> bool {
        match self.system.prefix {
            _ if self.tokens.contains_key(&name[..name_length(name)]) => true,
            "" => !self.tokens.is_empty() && !name.starts_with("--tw-"),
            prefix => name.starts_with(&format!("--{prefix}-")),
        }
    }

    /// As a token, as a component's own property, or from Tailwind's defaults.
    pub(super) fn is_known_property(&self, name: &str) -> bool {
        let vocabulary = &self.system.vocabulary;
        let elements = self.system.components.iter().filter(|component| component.tag.is_some());
        self.tokens.contains_key(name)
            || vocabulary.properties.contains(name)
            || (vocabulary.uses_tailwind
                && name.starts_with("--")
                && tailwind::is_default_variable(name))
            || elements.flat_map(|it| &it.tokens).any(|it| it == name)
    }
}

fn is_emoji(c: char, is_selected: bool) -> bool {
    match c.emoji_status() {
        EmojiStatus::EmojiPresentation
        | EmojiStatus::EmojiPresentationAndModifierBase
        | EmojiStatus::EmojiPresentationAndEmojiComponent => true,
        _ => is_selected && c.is_emoji_char(),
    }
}
