//! The seven tools. Each turns a pack and its arguments into a JSON object.

mod components;
mod contrast;
mod decisions;
mod paging;
mod ranking;
mod search;
mod tokens;
mod validate;

use std::collections::BTreeSet;

use guichet_protocol::catalog::{Answered, LookupError, Miss, PackError, Question};
use serde_json::{Value, json};

use super::pack::Reader;
use super::text::{clip, suggestions};
use super::tokens::Tokens;
use paging::Size;

const MAX_SUGGESTIONS: usize = 30;
const MAX_SUGGESTION_BYTES: usize = 400;

/// A [`Miss`] that `?` can make from a damaged pack.
struct Unanswered(Miss);

type Outcome<T = Value> = Result<T, Unanswered>;

impl From<LookupError> for Unanswered {
    fn from(problem: LookupError) -> Self {
        Self(Miss { problem, input: None, suggestions: Vec::new() })
    }
}

impl From<PackError> for Unanswered {
    fn from(_: PackError) -> Self {
        LookupError::DamagedPack.into()
    }
}

impl Unanswered {
    fn new(problem: LookupError, input: &str, suggestions: Vec<String>) -> Self {
        let bounded = |text: &str| clip(text, MAX_SUGGESTION_BYTES);
        let suggestions = suggestions.iter().take(MAX_SUGGESTIONS).map(|it| bounded(it)).collect();
        Self(Miss { problem, input: Some(bounded(input)), suggestions })
    }

    /// Suggests the names like `input` and, where there are few in all, the others after them.
    fn unknown<'a>(
        problem: LookupError,
        input: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let known: BTreeSet<_> = known.into_iter().collect();
        let mut names = suggestions(input, known.iter().copied());
        if known.len() <= MAX_SUGGESTIONS {
            let others = known.into_iter().filter(|name| !names.iter().any(|near| near == name));
            names.extend(others.map(str::to_owned).collect::<Vec<_>>());
        }
        Self::new(problem, input, names)
    }
}

pub fn answer(pack: &str, question: &Question, max_bytes: usize) -> Answered {
    match result(pack, question, Size(max_bytes)) {
        Ok(result) => Answered::Result(result),
        Err(Unanswered(miss)) => Answered::Miss(miss),
    }
}

fn result(pack: &str, question: &Question, size: Size) -> Outcome<String> {
    let pack = Reader::new(pack)?;
    let mut result = match question {
        Question::ListComponents(arguments) => components::list(&pack, arguments, size),
        Question::GetComponent(arguments) => components::get(&pack, arguments, size),
        Question::GetTokens(arguments) => tokens::get(&pack, arguments, size),
        Question::CheckContrast(arguments) => contrast::check(&pack, arguments),
        Question::ValidateSnippet(arguments) => validate::snippet(&pack, arguments, size),
        Question::SearchDocs(arguments) => search::docs(&pack, arguments, size),
        Question::GetDecision(arguments) => decisions::get(&pack, arguments, size),
    }?;
    let mut cited = BTreeSet::new();
    citations(&result, &mut cited);
    let mut sources = pack.sources()?;
    sources.retain(|source| cited.contains(source.file.as_str()));
    result["sources"] = json!(sources);
    drop_nulls(&mut result);
    let text = result.to_string();
    if text.len() > size.0 { Err(LookupError::TooLarge.into()) } else { Ok(text) }
}

/// The files that records name as their `source` or `sources`.
fn citations<'a>(value: &'a Value, cited: &mut BTreeSet<&'a str>) {
    let several = value["sources"].as_array().into_iter().flatten();
    cited.extend(several.chain([&value["source"]]).filter_map(Value::as_str));
    match value {
        Value::Array(items) => items.iter().for_each(|item| citations(item, cited)),
        Value::Object(members) => members.values().for_each(|member| citations(member, cited)),
        _ => {}
    }
}

/// What is absent is left out, since not every host takes a schema that allows null.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

/// The name and the tokens of the first theme that has each context of `wanted`.
fn themed<'a>(pack: &Reader<'a>, wanted: Option<&str>) -> Outcome<(String, Tokens<'a>)> {
    let (about, wanted) = (&pack.about, wanted.unwrap_or_default());
    let Some(theme) = about.find_theme(wanted) else {
        let listed = about.themes.iter().flatten().map(|choice| &choice.context);
        let contexts = listed.chain(about.axes.iter().flat_map(|axis| &axis.contexts));
        return Err(Unanswered::unknown(
            LookupError::UnknownTheme,
            wanted,
            contexts.map(String::as_str),
        ));
    };
    Ok((theme.name, Tokens::new(pack.tokens(theme.bits)?)))
}

/// Why `tokens` has none of this name.
fn no_such_token(pack: &Reader, tokens: &Tokens, name: &str) -> Unanswered {
    let everywhere = Tokens::new(pack.all_tokens().unwrap_or_default());
    let Some(found) = everywhere.named(name) else {
        return Unanswered::new(LookupError::UnknownToken, name, tokens.suggestions(name));
    };
    let values = everywhere.all.iter().filter(|(_, token)| token.path == found.path);
    let themes = pack.about.main_themes().into_iter();
    let holders = themes.filter(|theme| values.clone().any(|(set, _)| theme.is_in(*set)));
    Unanswered::new(LookupError::NotInTheme, name, holders.map(|theme| theme.name).collect())
}
