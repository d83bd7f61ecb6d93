//! Follows the aliases of a merged DTCG tree, and gives each token its type and value.

use serde_json::Value;

use super::dtcg::{Tree, Written, braced, pointed};
use super::sources::{LEAVES_THE_FOLDER, within_folder};
use super::{MAX_NAME_BYTES, MAX_TEXT_BYTES, Report, css_value, deprecation, text};
use crate::catalog::model::{QuotedJson, Token};
use crate::catalog::text::clip;

pub const MAX_CHAIN: usize = 64;
/// Of a resolved value. Aliases can double a value at each step.
pub const MAX_VALUE_BYTES: usize = 4_000;

/// Why a token has no value.
pub enum Broken {
    Cycle(Vec<String>),
    Escapes(String),
    Missing(String),
    TooLarge,
}

impl Broken {
    pub fn report(self, file: &str, place: &str, report: &Report) {
        match self {
            Self::Cycle(chain) => {
                report.error(file, place, format!("alias cycle: {}", chain.join(" -> ")))
            }
            Self::Escapes(target) => {
                report.error(file, place, format!("the reference `{target}` {LEAVES_THE_FOLDER}"));
            }
            Self::Missing(target) => {
                report.warn(
                    file,
                    place,
                    format!("refers to `{target}`, which is no token; left out"),
                );
            }
            Self::TooLarge => {
                report.warn(
                    file,
                    place,
                    "has over 4,000 bytes, or over 64 aliases in a row; left out",
                );
            }
        }
    }
}

/// The aliases being followed for one token, and how much they have produced.
#[derive(Default)]
pub struct Trail {
    chain: Vec<String>,
    spent: usize,
}

impl Trail {
    pub fn enter(&mut self, name: &str) -> Result<(), Broken> {
        let is_cycle = self.chain.iter().any(|known| known == name);
        self.chain.push(name.into());
        match self.chain.len() {
            _ if is_cycle => Err(Broken::Cycle(std::mem::take(&mut self.chain))),
            ..=MAX_CHAIN => self.spend(1),
            _ => Err(Broken::TooLarge),
        }
    }

    pub fn leave(&mut self) {
        self.chain.pop();
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), Broken> {
        self.spent += bytes;
        if self.spent > MAX_VALUE_BYTES { Err(Broken::TooLarge) } else { Ok(()) }
    }
}

/// The tokens, still without their CSS names.
pub fn resolve(tree: &Tree, report: &Report) -> Vec<Token<'static>> {
    let resolved = |(path, written): (&String, &Written)| {
        let token = token(tree, path, *written, report);
        token.map_err(|broken| broken.report(&written.file.name, path, report)).ok()
    };
    tree.tokens.iter().filter_map(resolved).collect()
}

fn token(
    tree: &Tree,
    path: &str,
    written: Written,
    report: &Report,
) -> Result<Token<'static>, Broken> {
    let Written { file, object } = written;
    // A file in the older form departs from the standard throughout, and is none the worse.
    let warn = |message: &str| {
        if !file.is_in_older_form() {
            report.warn(&file.name, path, message);
        }
    };
    let mut trail = Trail::default();
    let value = value_of(tree, path, &mut trail)?;
    let alias_of = alias_of(written);
    let kind = type_of(tree, path).unwrap_or_else(|| {
        warn("has no `$type`, of its own or from a group; its type is `unknown`");
        "unknown"
    });
    if let Some(other) = alias_of.as_ref().and_then(|it| type_of(tree, it)).filter(|it| *it != kind)
    {
        warn(&format!("is a `{kind}`, but an alias of a `{other}`"));
    }
    if object.get("alpha").is_some() {
        warn("has `alpha` beside `$value`, which is not standard and is ignored");
    }
    // An alias repeats its target's departures, which are told there.
    let mut css = css_value::of(kind, &value, &|message| {
        if alias_of.is_none() {
            warn(message)
        }
    });
    if value.is_string() && css.contains('{') {
        warn("has an alias inside a longer string, which is not standard");
        css = interpolate(tree, &css, &mut trail)?;
    }
    let dtcg = value.to_string();
    if css.len().max(dtcg.len()) > MAX_VALUE_BYTES {
        return Err(Broken::TooLarge);
    }
    let deprecated = object.get("$deprecated").or_else(|| tree.inherited(path, "$deprecated"));
    Ok(Token {
        name: "".into(),
        path: path.to_owned().into(),
        kind: clip(kind, MAX_NAME_BYTES).into(),
        value: css.into(),
        alias_of: alias_of.map(Into::into),
        description: Some(text(&object["$description"], MAX_TEXT_BYTES))
            .filter(|it| !it.is_empty())
            .map(Into::into),
        deprecated: deprecated.and_then(deprecation),
        source: file.name.clone().into(),
        dtcg: Some(QuotedJson::new(&dtcg)),
    })
}

/// A token without `$value` has a `$ref` in its place.
fn written_value<'a>(token: Written<'a>) -> &'a Value {
    token.object.get("$value").unwrap_or(token.object)
}

/// The token whose whole value this one takes.
fn alias_of(token: Written) -> Option<String> {
    match written_value(token) {
        Value::String(text) => braced(text).map(str::to_owned),
        value => split_pointer(value["$ref"].as_str()?)
            .filter(|(_, part)| part.is_empty())
            .map(|it| it.0),
    }
}

/// The token that a JSON Pointer names, and the pointer to a part of its value.
fn split_pointer(pointer: &str) -> Option<(String, &str)> {
    let (token, part) = pointer.split_once("/$value").unwrap_or((pointer, ""));
    Some((pointed(token)?, part))
}

/// Called once the token's aliases are known to end.
fn type_of<'a>(tree: &Tree<'a>, path: &str) -> Option<&'a str> {
    let token = *tree.tokens.get(path)?;
    (token.object["$type"].as_str())
        .or_else(|| type_of(tree, &alias_of(token)?))
        .or_else(|| tree.inherited(path, "$type")?.as_str())
}

fn value_of(tree: &Tree, path: &str, trail: &mut Trail) -> Result<Value, Broken> {
    let token = *tree.tokens.get(path).ok_or_else(|| Broken::Missing(path.into()))?;
    trail.enter(path)?;
    let value = expand(tree, &token.file.name, written_value(token), trail)?;
    trail.leave();
    Ok(value)
}

fn expand(tree: &Tree, file: &str, value: &Value, trail: &mut Trail) -> Result<Value, Broken> {
    if let Some(path) = value.as_str().and_then(braced) {
        return value_of(tree, path, trail);
    }
    if let Some(target) = value["$ref"].as_str() {
        let (other, pointer) = target.split_at(target.find('#').unwrap_or(target.len()));
        within_folder(file, other).ok_or_else(|| Broken::Escapes(target.into()))?;
        // Another file's tokens are in this same tree, if the theme has them at all.
        let missing = || Broken::Missing(target.into());
        let (path, part) = split_pointer(pointer).ok_or_else(missing)?;
        return value_of(tree, &path, trail)?.pointer(part).cloned().ok_or_else(missing);
    }
    trail.spend(value.as_str().map_or(2, str::len))?;
    match value {
        Value::Array(items) => items.iter().map(|item| expand(tree, file, item, trail)).collect(),
        Value::Object(members) => {
            let member = |(key, value): (&String, _)| {
                trail.spend(key.len())?;
                Ok((key.clone(), expand(tree, file, value, trail)?))
            };
            members.iter().map(member).collect()
        }
        scalar => Ok(scalar.clone()),
    }
}

/// Replaces each `{path}` that names a token.
fn interpolate(tree: &Tree, text: &str, trail: &mut Trail) -> Result<String, Broken> {
    let mut css = String::new();
    for piece in text.split_inclusive('}') {
        let (before, alias) = piece.split_at(piece.rfind('{').unwrap_or(0));
        let Some(path) = braced(alias).filter(|path| tree.tokens.contains_key(*path)) else {
            css += piece;
            continue;
        };
        let value = value_of(tree, path, trail)?;
        let part = css_value::of(type_of(tree, path).unwrap_or_default(), &value, &|_| ());
        trail.enter(path)?;
        css += before;
        css += &interpolate(tree, &part, trail)?;
        trail.leave();
    }
    Ok(css)
}
