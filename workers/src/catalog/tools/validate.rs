//! `validate_snippet`: words what [`snippet`] finds, and names a token to use.

use std::collections::HashSet;

use guichet_protocol::catalog::ValidateSnippet;
use serde_json::{Value, json};

use super::paging::add_page;
use super::{Outcome, Reader, themed};
use crate::catalog::model::{ThemeSet, Token};
use crate::catalog::rules::{Rule, Severity};
use crate::catalog::snippet::{self, Finding, Hint, System};
use crate::catalog::text::{Lines, clip, one_line, suggestions};

const LIMIT: usize = 50;
const MAX_QUOTE_BYTES: usize = 60;

pub fn snippet(pack: &Reader, arguments: &ValidateSnippet) -> Outcome {
    let (_, tokens) = themed(pack, arguments.theme.as_deref())?;
    let system = System { prefix: &pack.about.prefix, tokens, components: pack.elements()? };
    let severity =
        |it: &Finding| pack.about.rules.get(&it.rule).copied().unwrap_or(it.rule.terms().0);
    let mut findings = snippet::check(&arguments.code, arguments.language, &system);
    findings.retain(|finding| severity(finding) != Severity::Off);

    if arguments.theme.is_none() && findings.iter().any(|it| it.rule == Rule::UnknownToken) {
        // Code that is written for no one theme may use the tokens of any.
        let everywhere = pack.tokens(ThemeSet::MAX)?;
        let names: HashSet<_> = everywhere.iter().map(|(_, token)| &*token.name).collect();
        findings.retain(|it| it.rule != Rule::UnknownToken || !names.contains(&*it.quote));
    }

    let lines = Lines::new(&arguments.code);
    let mut result = json!({ "language": arguments.language, "valid": findings.is_empty() });
    add_page(&mut result, "violations", &findings, (arguments.offset, LIMIT), |finding| {
        let (_, problem, fix) = finding.rule.terms();
        let mut shown = json!({
            "rule": finding.rule,
            "severity": severity(finding),
            "line": lines.line(finding.at),
            "column": lines.column(finding.at),
            "message": format!("{problem}: {}", clip(&one_line(&finding.quote), MAX_QUOTE_BYTES)),
            "fix": fix,
        });
        if let Some((key, advice)) = advice(finding, &system) {
            shown[key] = advice;
        }
        shown
    });
    Ok(result)
}

/// Worked out only for the page that is shown, since each may go through every token.
fn advice(
    finding: &Finding,
    System { tokens, components, .. }: &System,
) -> Option<(&'static str, Value)> {
    let nearest = |token: &Token| {
        ("nearest", json!({ "name": token.name, "value": token.value, "source": token.source }))
    };
    Some(match finding.hint.as_ref()? {
        Hint::Color(color, purpose) => {
            nearest(tokens.nearest_color(*color, purpose, |_, _| true)?.0)
        }
        Hint::Length(pixels, purpose) => nearest(tokens.nearest_length(*pixels, purpose)?),
        Hint::Token => ("suggestions", tokens.suggestions(&finding.quote).into()),
        Hint::Component(name) => {
            let is_tag = *name == finding.quote;
            let names =
                components.iter().map(|it| it.tag.as_ref().filter(|_| is_tag).unwrap_or(&it.slug));
            ("suggestions", suggestions(name, names.map(String::as_str)).into())
        }
        Hint::Prop { name, slug } => {
            let props = &components.iter().find(|it| it.slug == *slug)?.props;
            ("suggestions", suggestions(name, props.iter().map(|it| it.name.as_str())).into())
        }
        Hint::Reason(reason) => {
            ("reason", Some(reason).filter(|it| !it.is_empty())?.as_str().into())
        }
    })
}
