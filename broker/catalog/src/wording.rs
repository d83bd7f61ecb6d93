//! Fixed sentences for the workers' codes.

use guichet_protocol::catalog::{LookupError, PackError};

pub fn flaw(flaw: PackError) -> &'static str {
    match flaw {
        PackError::NotAPack => {
            "the file is not a catalog pack; make one with `guichet catalog build`"
        }
        PackError::Newer => {
            "the pack is from a newer release; upgrade Guichet, or build the pack again with this one"
        }
        PackError::Damaged => {
            "the pack is damaged or was edited; build it again with `guichet catalog build`"
        }
    }
}

pub fn problem(problem: LookupError) -> &'static str {
    match problem {
        LookupError::UnknownComponent => {
            "There is no such component. Try a suggestion, or list_components."
        }
        LookupError::UnknownGroup => "There is no such group. Try a suggestion.",
        LookupError::UnknownStatus => "No component has that status. Try a suggestion.",
        LookupError::UnknownToken => {
            "There is no such token. Try a suggestion, or get_tokens with a query."
        }
        LookupError::UnknownRole => "No token has that role. Try a suggestion.",
        LookupError::UnknownType => "No token has that type. Try a suggestion.",
        LookupError::NotInTheme => {
            "This theme lacks that token. The suggestions are themes that have it."
        }
        LookupError::NotAColor => {
            "That token's value is not one colour. If it is a colour's channels, put a function around it: rgb(var(--name))."
        }
        LookupError::UnknownTheme => {
            "There is no such theme. Name at most one context of each modifier; the suggestions are contexts."
        }
        LookupError::UnreadableColor => {
            "That colour cannot be worked out without a page. Give hex, a name, or a function such as rgb() or color-mix() of numbers and tokens."
        }
        LookupError::TranslucentBackdrop => "The backdrop must be opaque.",
        LookupError::ShortQuery => "The query needs a word of at least two letters or digits.",
        LookupError::UnknownSection => {
            "There is no such section. Try a suggestion, or search with a query."
        }
        LookupError::UnknownDecision => {
            "There is no such decision. Try a suggestion, or search with a query."
        }
        LookupError::TooLarge => "This record is too large for one result.",
        LookupError::DamagedPack => "The pack is damaged. Tell the user to build it again.",
    }
}
