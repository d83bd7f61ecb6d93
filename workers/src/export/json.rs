//! An RFC 8259 parser for documents that are to be fingerprinted.
//!
//! serde_json will not do: a valid export may hold unpaired surrogates, which it
//! refuses, and must not repeat a member, which it lets pass.

use std::collections::HashSet;

use guichet_protocol::export::{Place, Reason, Rule, Violation};

use super::text::{self, Text, find_byte, needs_escape};
use super::{failure, line_at};

/// No document of the format is this deep or has this many values, so stopping
/// here changes no verdict. It bounds the stack and the heap.
const MAX_DEPTH: usize = 32;
const MAX_VALUES: usize = 300_000;
/// Up to this many members, comparing names is faster than hashing them.
const FEW_MEMBERS: usize = 16;

#[derive(Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Number(f64),
    Text(Text<'a>),
    List(Vec<Value<'a>>),
    Object(Vec<(Text<'a>, Value<'a>)>),
}

/// Reading a value as another type gives that type's empty value, so that code
/// after a shape check needs no second one.
impl<'a> Value<'a> {
    pub fn get(&self, name: &str) -> Option<&Self> {
        self.members().iter().find(|(known, _)| known.as_str() == name).map(|(_, value)| value)
    }

    pub fn members(&self) -> &[(Text<'a>, Self)] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn text(&self) -> &Text<'a> {
        if let Self::Text(text) = self { text } else { &text::EMPTY }
    }

    pub fn as_str(&self) -> &str {
        self.text().as_str()
    }

    /// The value of a whole number, however it is spelled: `12.0`, `1.2e1`, `-0`.
    pub fn integer(&self) -> Option<u32> {
        let Self::Number(number) = *self else { return None };
        #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "checked next")]
        let integer = number as u32;
        (f64::from(integer) == number).then_some(integer)
    }
}

impl std::ops::Index<&str> for Value<'_> {
    type Output = Self;

    fn index(&self, name: &str) -> &Self {
        static ABSENT: Value = Value::Null;
        self.get(name).unwrap_or(&ABSENT)
    }
}

pub fn decode(bytes: &[u8]) -> Result<&str, Violation> {
    simdutf8::compat::from_utf8(bytes).map_err(|error| {
        let place = Place { line: Some(line_at(bytes, error.valid_up_to())), ..Place::default() };
        Violation { place, ..failure(Rule::J1, Reason::IllFormedUtf8) }
    })
}

pub fn parse(source: &str) -> Result<Value<'_>, Violation> {
    let mut parser = Parser { source, at: 0, values: 0 };
    let parsed = parser.value(0).and_then(|value| match parser.peek_token() {
        None => Ok(value),
        Some(_) => Err(JsonError::Syntax),
    });
    parsed.map_err(|stop| {
        let (mut failure, member) = match stop {
            JsonError::Syntax => (failure(Rule::J3, Reason::InvalidJson), None),
            JsonError::TooComplex => (failure(Rule::S5, Reason::SchemaViolation), None),
            JsonError::Repeated(name) => (failure(Rule::J3, Reason::RepeatedMember), Some(name)),
        };
        failure.place.line = Some(line_at(source.as_bytes(), parser.at.min(source.len())));
        failure.place.member = member;
        failure
    })
}

/// A member's name, cut short enough to be shown as a place.
pub fn shown_name(name: &Text) -> String {
    name.as_str().chars().take(40).collect()
}

enum JsonError {
    Syntax,
    TooComplex,
    Repeated(String),
}

struct Parser<'a> {
    source: &'a str,
    at: usize,
    values: usize,
}

impl<'a> Parser<'a> {
    fn value(&mut self, depth: usize) -> Result<Value<'a>, JsonError> {
        self.values += 1;
        if depth > MAX_DEPTH || self.values > MAX_VALUES {
            return Err(JsonError::TooComplex);
        }
        match self.peek_token() {
            Some(b'{') => self.object(depth),
            Some(b'[') => self.list(depth),
            Some(b'"') => self.string().map(Value::Text),
            _ if self.eat("null") => Ok(Value::Null),
            _ if self.eat("true") => Ok(Value::Bool(true)),
            _ if self.eat("false") => Ok(Value::Bool(false)),
            _ => self.number(),
        }
    }

    fn object(&mut self, depth: usize) -> Result<Value<'a>, JsonError> {
        let mut members: Vec<(Text, Value)> = Vec::new();
        let mut later_names = HashSet::new();
        self.sequence(b'}', |this| {
            let name = this.string()?;
            let is_repeated = members.iter().take(FEW_MEMBERS).any(|(known, _)| *known == name)
                || (members.len() >= FEW_MEMBERS && !later_names.insert(name.clone()));
            if is_repeated {
                return Err(JsonError::Repeated(shown_name(&name)));
            }
            this.expect(b':')?;
            members.push((name, this.value(depth + 1)?));
            Ok(())
        })?;
        members.shrink_to_fit();
        Ok(Value::Object(members))
    }

    fn list(&mut self, depth: usize) -> Result<Value<'a>, JsonError> {
        let mut items = Vec::new();
        self.sequence(b']', |this| this.value(depth + 1).map(|item| items.push(item)))?;
        items.shrink_to_fit();
        Ok(Value::List(items))
    }

    /// From an opening bracket to `close`, with commas between the items.
    fn sequence(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<(), JsonError>,
    ) -> Result<(), JsonError> {
        self.at += 1;
        if self.peek_token() != Some(close) {
            item(self)?;
            while self.expect(b',').is_ok() {
                item(self)?;
            }
        }
        self.expect(close)
    }

    fn string(&mut self) -> Result<Text<'a>, JsonError> {
        self.expect(b'"')?;
        let first = self.literal_run()?;
        if self.eat("\"") {
            return Ok(first.into());
        }
        let mut text = first.to_owned();
        let mut surrogates = Vec::new();
        while !self.eat("\"") {
            match self.escape()? {
                Ok(c) => text.push(c),
                Err(unit) => {
                    surrogates.push((text.len(), unit));
                    text.push(char::REPLACEMENT_CHARACTER);
                }
            }
            text.push_str(self.literal_run()?);
        }
        Ok(Text::with_surrogates(text, &surrogates))
    }

    /// The characters up to the next quote or backslash.
    fn literal_run(&mut self) -> Result<&'a str, JsonError> {
        let rest = &self.source[self.at..];
        let run = &rest[..find_byte(rest.as_bytes(), needs_escape).ok_or(JsonError::Syntax)?];
        if rest.as_bytes()[run.len()] < b' ' {
            return Err(JsonError::Syntax);
        }
        self.at += run.len();
        Ok(run)
    }

    /// The character that an escape stands for, or else an unpaired surrogate.
    fn escape(&mut self) -> Result<Result<char, u16>, JsonError> {
        if let Some(unit) = self.unit_ahead() {
            self.at += 6;
            let units = [Some(unit), self.unit_ahead()].into_iter().flatten();
            let Some(Ok(c)) = char::decode_utf16(units).next() else { return Ok(Err(unit)) };
            self.at += 6 * (c.len_utf16() - 1);
            return Ok(Ok(c));
        }
        let c = match self.source.as_bytes().get(self.at + 1) {
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{C}',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(&itself @ (b'"' | b'\\' | b'/')) => itself.into(),
            _ => return Err(JsonError::Syntax),
        };
        self.at += 2;
        Ok(Ok(c))
    }

    fn unit_ahead(&self) -> Option<u16> {
        let digits = self.source[self.at..].strip_prefix("\\u")?.get(..4)?;
        // `from_str_radix` alone would take a sign.
        u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
    }

    fn number(&mut self) -> Result<Value<'a>, JsonError> {
        let start = self.at;
        self.eat("-");
        if !self.eat("0") {
            self.digits()?;
        }
        if self.eat(".") {
            self.digits()?;
        }
        if self.eat("e") || self.eat("E") {
            let _ = self.eat("+") || self.eat("-");
            self.digits()?;
        }
        self.source[start..self.at].parse().map(Value::Number).map_err(|_| JsonError::Syntax)
    }

    fn digits(&mut self) -> Result<(), JsonError> {
        let length = self.source[self.at..].bytes().take_while(u8::is_ascii_digit).count();
        self.at += length;
        if length == 0 { Err(JsonError::Syntax) } else { Ok(()) }
    }

    fn eat(&mut self, word: &str) -> bool {
        let found = self.source[self.at..].starts_with(word);
        self.at += if found { word.len() } else { 0 };
        found
    }

    fn expect(&mut self, token: u8) -> Result<(), JsonError> {
        if self.peek_token() != Some(token) {
            return Err(JsonError::Syntax);
        }
        self.at += 1;
        Ok(())
    }

    fn peek_token(&mut self) -> Option<u8> {
        let bytes = self.source.as_bytes();
        while matches!(bytes.get(self.at), Some(b' ' | b'\t' | b'\n' | b'\r')) {
            self.at += 1;
        }
        bytes.get(self.at).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reason(source: &str) -> Option<Reason> {
        parse(source).err().map(|failure| failure.reason)
    }

    #[test]
    fn it_accepts_what_serde_json_accepts() {
        let pieces = [
            "{", "}", "[", "]", ",", ":", "\"a\"", "\"", "\\", "\\u00e9", "\\u+041", "\\n", "\\x",
            "0", "1", "-", ".", "e", "+", "true", "null", " ", "\n", "é", "\u{FEFF}", "/",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        let mut accepted = 0;
        for _ in 0..200_000 {
            let source: String =
                (0..random.usize(1..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let theirs = serde_json::from_str::<serde::de::IgnoredAny>(&source).is_ok();
            assert_eq!(parse(&source).is_ok(), theirs, "{source:?}");
            accepted += usize::from(theirs);
        }
        assert!(accepted > 5_000);
    }

    #[test]
    fn surrogates_pair_only_in_order() {
        let points = |source| parse(source).unwrap().text().code_points().collect::<Vec<_>>();
        assert_eq!(points(r#""\ud83d\ude00""#), [Ok('😀')]);
        assert_eq!(points(r#""\ude00\ud83d""#), [Err(0xDE00), Err(0xD83D)]);
        assert_eq!(points(r#""\ufffd\ud83d\u0041""#), [Ok('\u{FFFD}'), Err(0xD83D), Ok('A')]);
    }

    #[test]
    fn a_member_repeats_however_it_is_spelled() {
        assert_eq!(reason(r#"{"a":1,"\u0061":2}"#), Some(Reason::RepeatedMember));
        assert_eq!(reason(r#"{"\ud800":1,"\ud801":2}"#), None);
    }

    #[test]
    fn a_member_repeats_wherever_it_stands() {
        let members: String = (0..40).map(|name| format!(r#""{name}":0,"#)).collect();
        for name in 0..=40 {
            let expected = (name < 40).then_some(Reason::RepeatedMember);
            assert_eq!(reason(&format!(r#"{{{members}"{name}":0}}"#)), expected);
        }
    }

    #[test]
    fn depth_and_breadth_are_bounded() {
        assert_eq!(reason(&"[".repeat(1_000_000)), Some(Reason::SchemaViolation));
        assert_eq!(
            reason(&format!("[{}0]", "0,".repeat(MAX_VALUES))),
            Some(Reason::SchemaViolation)
        );
    }

    #[test]
    fn whole_numbers_have_many_spellings() {
        let integer = |source| parse(source).unwrap().integer();
        assert_eq!(["12.0", "1.2e1", "-0"].map(integer), [Some(12), Some(12), Some(0)]);
        assert_eq!(["1.5", "-1", "1e400", "\"1\""].map(integer), [None; 4]);
    }
}
