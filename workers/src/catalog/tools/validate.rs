//! `validate_snippet`: words what [`snippet`] finds, and names a token to use.

use std::collections::HashSet;

use guichet_protocol::catalog::ValidateSnippet;
use serde_json::{Value, json};

use super::paging::{Size, add_page};
use super::{Outcome, Reader, themed};
use crate::catalog::color::distance;
use crate::catalog::model::Token;
use crate::catalog::rules::{Rule, Severity};
use crate::catalog::snippet::{self, Finding, Hint, System};
use crate::catalog::text::{Lines, clip, one_line, suggestions};

const LIMIT: usize = 50;
/// In Oklab, where black and white are 1 apart.
const NEAR_COLOR: f32 = 0.15;
const MAX_QUOTE_BYTES: usize = 60;

pub fn snippet(pack: &Reader, arguments: &ValidateSnippet, size: Size) -> Outcome {
    let (_, tokens) = themed(pack, arguments.theme.as_deref())?;
    let system = System {
        prefix: &pack.about.prefix,
        tokens,
        components: pack.elements()?,
        vocabulary: pack.vocabulary()?,
    };
    let severity =
        |it: &Finding| pack.about.rules.get(&it.rule).copied().unwrap_or(it.rule.terms().0);
    let mut findings = snippet::check(&arguments.code, arguments.language, &system);
    findings.retain(|finding| severity(finding) != Severity::Off);

    if arguments.theme.is_none() && findings.iter().any(|it| it.rule == Rule::UnknownToken) {
        // Code that is written for no one theme may use the tokens of any.
        let everywhere = pack.all_tokens()?;
        let names: HashSet<_> = everywhere.iter().map(|(_, token)| &*token.name).collect();
        findings.retain(|it| it.rule != Rule::UnknownToken || !names.contains(&*it.quote));
    }

    let lines = Lines::new(&arguments.code);
    let mut result = json!({ "language": arguments.language, "valid": findings.is_empty() });
    let unchecked: Vec<_> = findings.extract_if(.., |it| it.rule == Rule::Unchecked).collect();
    if !unchecked.is_empty() {
        let told = |it: &Finding| {
            let reason = if let Some(Hint::Reason(reason)) = &it.hint { reason } else { "" };
            format!(
                "Line {}: {} could not be checked, because {reason}.",
                lines.line(it.at),
                clip(&it.quote, MAX_QUOTE_BYTES)
            )
        };
        result["unchecked"] = size.share(10).fill(unchecked.iter().map(told)).into();
    }
    add_page(&mut result, "violations", &findings, (arguments.offset, LIMIT, size), |finding| {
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
    System { tokens, components, vocabulary, .. }: &System,
) -> Option<(&'static str, Value)> {
    let nearest = |token: &Token| {
        ("nearest", json!({ "name": token.name, "value": token.value, "source": token.source }))
    };
    Some(match finding.hint.as_ref()? {
        Hint::Color(color, purpose) => {
            let wanted = color.point();
            nearest(
                tokens
                    .nearest_color(*color, purpose, |_, _, it| distance(it, wanted) <= NEAR_COLOR)?
                    .0,
            )
        }
        Hint::Length(pixels, purpose) => nearest(tokens.nearest_length(*pixels, purpose)?),
        Hint::Token => ("suggestions", tokens.suggestions(&finding.quote).into()),
        Hint::Component(name) => {
            let is_tag = *name == finding.quote;
            let names =
                components.iter().map(|it| it.tag.as_ref().filter(|_| is_tag).unwrap_or(&it.slug));
            ("suggestions", suggestions(name, names.map(String::as_str)).into())
        }
        Hint::Class => (
            "suggestions",
            suggestions(&finding.quote, vocabulary.classes.iter().map(String::as_str)).into(),
        ),
        Hint::Others(names) => ("suggestions", names.clone().into()),
        Hint::Reason(reason) => {
            ("reason", Some(reason).filter(|it| !it.is_empty())?.as_str().into())
        }
    })
}
