//! The seven tools, as the model is told of them.

use guichet_core::mcp::{Reach, Tool};
use guichet_protocol::catalog as asked;
use guichet_protocol::closed_list;

use crate::results;

closed_list! {
    pub enum Name {
        ListComponents = "list_components",
        GetComponent = "get_component",
        GetTokens = "get_tokens",
        CheckContrast = "check_contrast",
        ValidateSnippet = "validate_snippet",
        SearchDocs = "search_docs",
        GetDecision = "get_decision",
    }
}

pub fn describe(name: Name) -> Tool {
    let tool = |title, description| Tool::new(name.code(), title, Reach::ReadsHere, description);
    match name {
        Name::ListComponents => tool(
            "List Components",
            "Lists the design system's components with their group, status and summary. Look here before \
             building one.",
        ).taking::<asked::ListComponents>().giving::<results::Components>(),
        Name::GetComponent => tool(
            "Get Component",
            "Gives one component: when to use it and when not, its props, slots, events, accessibility, \
             tokens, CSS classes and examples. `more` names any list that was cut short.",
        ).taking::<asked::GetComponent>().giving::<results::Component>(),
        Name::GetTokens => tool(
            "Get Tokens",
            "Finds design tokens in one theme, with their CSS names and resolved values, and the contrast \
             pairs that they are in. Filters combine. The first page lists the themes, roles and types.",
        ).taking::<asked::GetTokens>().giving::<results::Tokens>(),
        Name::CheckContrast => tool(
            "Check Contrast",
            "Gives the WCAG 2 contrast ratio of two colours, with the verdicts for text and non-text. If it \
             is under the minimum, suggests the nearest token that passes as the foreground.",
        ).taking::<asked::CheckContrast>().giving::<results::Contrast>(),
        Name::ValidateSnippet => tool(
            "Validate Snippet",
            "Checks code against the design system without running it: raw colours and lengths, inline \
             styles, and unknown or deprecated tokens, classes, components, attributes and values. Each \
             violation has its line, column and fix. `unchecked` names what the pack could not judge.",
        ).taking::<asked::ValidateSnippet>().giving::<results::Validation>(),
        Name::SearchDocs => tool(
            "Search Docs",
            "Searches the design system's documentation by section, or gives one section whole. Give either \
             `query` or `section`.",
        ).taking::<asked::SearchDocs>().giving::<results::Docs>(),
        Name::GetDecision => tool(
            "Get Decision",
            "Gives one of the team's decision records, with its status and any successor, or searches them. \
             Give either `id` or `query`.",
        ).taking::<asked::GetDecision>().giving::<results::Decisions>(),
    }
}
