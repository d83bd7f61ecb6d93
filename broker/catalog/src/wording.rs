//! Fixed sentences for the workers' codes.

use guichet_protocol::catalog::{Flaw, Problem};

pub fn flaw(flaw: Flaw) -> &'static str {
    match flaw {
        Flaw::NotAPack => "the file is not a catalog pack; make one with `guichet catalog build`",
        Flaw::Newer => {
            "the pack is from a newer release; upgrade Guichet, or build the pack again with this one"
        }
        Flaw::Damaged => {
            "the pack is damaged or was edited; build it again with `guichet catalog build`"
        }
    }
}

pub fn problem(problem: Problem) -> &'static str {
    match problem {
        Problem::UnknownComponent => {
            "There is no such component. Try a suggestion, or list_components."
        }
        Problem::UnknownGroup => "There is no such group. Try a suggestion.",
        Problem::UnknownStatus => "No component has that status. Try a suggestion.",
        Problem::UnknownToken => {
            "There is no such token. Try a suggestion, or get_tokens with a query."
        }
        Problem::UnknownRole => "No token has that role. Try a suggestion.",
        Problem::UnknownType => "No token has that type. Try a suggestion.",
        Problem::NotInTheme => {
            "This theme lacks that token. The suggestions are themes that have it."
        }
        Problem::NotAColor => {
            "That token's value is not one colour. Nothing is computed, not even color-mix()."
        }
        Problem::UnknownTheme => {
            "There is no such theme. Name at most one context of each modifier; the suggestions are contexts."
        }
        Problem::UnreadableColor => {
            "That is not an absolute CSS colour. Give hex, a name, or a function such as rgb() or oklch() with plain numbers."
        }
        Problem::TranslucentBackdrop => "The backdrop must be opaque.",
        Problem::ShortQuery => "The query needs a word of at least two letters or digits.",
        Problem::UnknownSection => {
            "There is no such section. Try a suggestion, or search with a query."
        }
        Problem::UnknownDecision => {
            "There is no such decision. Try a suggestion, or search with a query."
        }
        Problem::TooLarge => "This record is too large for one result.",
        Problem::DamagedPack => "The pack is damaged. Tell the user to build it again.",
    }
}
