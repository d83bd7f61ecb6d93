//! `get_tokens`.

use std::collections::{BTreeSet, HashMap, HashSet};

use guichet_protocol::catalog::{GetTokens, LookupError};
use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use super::paging::{Size, add_page};
use super::{Outcome, Reader, Unanswered, no_such_token, themed};
use crate::catalog::color::{self, Color};
use crate::catalog::css;
use crate::catalog::model::{Pair, QuotedJson, Token};
use crate::catalog::text::fold;
use crate::catalog::tokens::Tokens;

const DEFAULT_LIMIT: usize = 50;

pub fn get(pack: &Reader, arguments: &GetTokens, size: Size) -> Outcome {
    let (theme, tokens) = themed(pack, arguments.theme.as_deref())?;
    // Inserted one by one, since `collect` would first sort every repeat.
    let (mut roles, mut types) = (BTreeSet::new(), BTreeSet::new());
    roles.extend(tokens.iter().map(Token::role));
    types.extend(tokens.iter().map(|token| &*token.kind));
    let mut found: Vec<_> = match &arguments.name {
        Some(name) => vec![tokens.named(name).ok_or_else(|| no_such_token(pack, &tokens, name))?],
        None => tokens.iter().collect(),
    };
    let is_beneath =
        |token: &Token, step: &str| token.path.split_once('.').is_some_and(|it| it.0 == step);
    if let Some(step) = arguments
        .role
        .as_deref()
        .filter(|it| !roles.contains(it) && found.iter().any(|token| is_beneath(token, it)))
    {
        found.retain(|token| is_beneath(token, step));
    } else if let Some(role) = known(arguments.role.as_deref(), &roles, LookupError::UnknownRole)? {
        found.retain(|token| token.role().eq_ignore_ascii_case(role));
    }
    if let Some(kind) = known(arguments.kind.as_deref(), &types, LookupError::UnknownType)? {
        found.retain(|token| token.kind.eq_ignore_ascii_case(kind));
    }
    if let Some(query) = arguments.query.as_deref().map(fold) {
        let words: Vec<_> = query.split_whitespace().collect();
        found.retain(|token| {
            let description = token.description.as_deref().unwrap_or_default();
            let text = fold(&[&token.name, &token.path, description].join(" "));
            words.iter().all(|word| text.contains(word))
        });
    }
    if let Some(value) = &arguments.value {
        let wanted = comparable(value, Color::parse(value));
        found.retain(|token| comparable(&token.value, token.color()) == wanted);
    }

    let mut result = json!({ "theme": theme });
    if arguments.offset.unwrap_or(0) == 0 {
        if arguments.name.is_none() {
            result["modifiers"] = modifiers(pack);
            result["roles"] = size.share(7).fill(&roles).into();
            result["types"] = size.share(7).fill(&types).into();
        }
        let pairs = pairs(&pack.about.pairs, &tokens, &found);
        result["pairCount"] = pairs.len().into();
        result["pairs"] = size.share(20).fill(pairs).into();
    }
    let has_detail = arguments.detail.unwrap_or(arguments.name.is_some());
    let window = (arguments.offset, arguments.limit.unwrap_or(DEFAULT_LIMIT), size);
    add_page(&mut result, "tokens", &found, window, |token| {
        let mut shown = json!(token);
        shown["role"] = token.role().into();
        shown["hex"] = json!(token.color().map(Color::hex));
        let value = token.dtcg.as_ref().filter(|_| has_detail).and_then(QuotedJson::value);
        shown["dtcg"] = json!(value.map(|value| json!({ "$value": value })));
        shown
    });
    Ok(result)
}

fn known<'a>(
    wanted: Option<&'a str>,
    all: &BTreeSet<&str>,
    problem: LookupError,
) -> Outcome<Option<&'a str>> {
    match wanted {
        Some(name) if !all.iter().any(|known| known.eq_ignore_ascii_case(name)) => {
            Err(Unanswered::unknown(problem, name, all.iter().copied()))
        }
        _ => Ok(wanted),
    }
}

/// One spelling for `#FFF` and `white`, and for `1rem` and `16px`.
fn comparable(value: &str, color: Option<Color>) -> String {
    let folded = fold(value);
    let length = || css::pixels(&folded).map(|pixels| format!("{pixels}px"));
    color.map(Color::hex).or_else(length).unwrap_or(folded)
}

fn modifiers(pack: &Reader) -> Value {
    let mut contexts = IndexMap::<_, IndexSet<_>>::new();
    for choice in pack.about.themes.iter().flatten() {
        contexts.entry(&choice.modifier).or_default().insert(&choice.context);
    }
    contexts
        .extend(pack.about.axes.iter().map(|axis| (&axis.name, axis.contexts.iter().collect())));
    let shown = |(name, contexts)| json!({ "name": name, "contexts": Vec::from_iter(contexts) });
    contexts.into_iter().map(shown).collect()
}

/// The pairs with a side among `found`, those that fail first.
fn pairs(pairs: &[Pair], tokens: &Tokens, found: &[&Token]) -> Vec<Value> {
    if pairs.is_empty() {
        return Vec::new();
    }
    let by_name: HashMap<_, _> = tokens.iter().map(|token| (&*token.name, token)).collect();
    let found: HashSet<_> = found.iter().map(|token| &*token.name).collect();
    let judged = |pair: &Pair| {
        let sides = [&*pair.foreground, &*pair.background];
        sides.iter().find(|side| found.contains(*side))?;
        let [foreground, background] = sides.map(|name| by_name.get(name)?.color());
        let ratio = color::contrast(foreground?, background?);
        let mut shown = json!(pair);
        shown["ratio"] = color::rounded_down(ratio).into();
        shown["passes"] = (ratio >= pair.min).into();
        Some(shown)
    };
    let mut judged: Vec<_> = pairs.iter().filter_map(judged).collect();
    judged.sort_by_key(|pair| pair["passes"] == true);
    judged
}
