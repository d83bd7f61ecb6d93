//! A call's arguments, as a question for the worker. No error repeats anything that the caller sent.

use guichet_core::schema;
use guichet_protocol::catalog::Question;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::tools::Name;

pub fn question(name: Name, mut arguments: Map<String, Value>) -> Result<Question, String> {
    // Lines and columns count from the start of `code` as it was sent.
    for (_, value) in arguments.iter_mut().filter(|(key, _)| *key != "code") {
        if let Some(trimmed) = value.as_str().map(str::trim) {
            *value = trimmed.into();
        }
    }
    let question = match name {
        Name::ListComponents => Question::ListComponents(parse(arguments)?),
        Name::GetComponent => Question::GetComponent(parse(arguments)?),
        Name::GetTokens => Question::GetTokens(parse(arguments)?),
        Name::CheckContrast => Question::CheckContrast(parse(arguments)?),
        Name::ValidateSnippet => Question::ValidateSnippet(parse(arguments)?),
        Name::SearchDocs => Question::SearchDocs(parse(arguments)?),
        Name::GetDecision => Question::GetDecision(parse(arguments)?),
    };
    at_odds(&question).map_or(Ok(question), |message| Err(message.into()))
}

fn parse<T: JsonSchema + DeserializeOwned>(arguments: Map<String, Value>) -> Result<T, String> {
    schema::arguments(arguments.into()).map_err(|mismatches| schema::explain(&mismatches))
}

/// Hosts do not take a schema that says which arguments go together.
fn at_odds(question: &Question) -> Option<&'static str> {
    match question {
        Question::GetComponent(it) if it.offset.is_some() && it.part.is_none() => {
            Some("`offset` needs `part`.")
        }
        Question::SearchDocs(it) if it.query.is_some() == it.section.is_some() => {
            Some("Give exactly one of `query` and `section`.")
        }
        Question::SearchDocs(it) if it.limit.is_some() && it.query.is_none() => {
            Some("`limit` needs `query`.")
        }
        Question::GetDecision(it) if it.id.is_some() == it.query.is_some() => {
            Some("Give exactly one of `id` and `query`.")
        }
        _ => None,
    }
}
