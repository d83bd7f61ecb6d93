//! Writes JSON: the canonical form that fingerprints cover, and an indented one.

use std::fmt::Write;

use guichet_protocol::hex;
use sha2::{Digest, Sha256};

use super::json::Value;
use super::text::{Text, find_byte, needs_escape};

pub const FINGERPRINT_PREFIX: &str = "bp_sha256_";
const HASHED_AT_ONCE: usize = 16_384;

/// The fingerprint of an object, leaving out the member that is to hold it.
pub fn seal(object: &Value, holder: &str) -> String {
    let mut writer = Writer { hasher: Some(Sha256::new()), ..Writer::default() };
    writer.object_without(object, holder);
    let digest = writer.hasher.unwrap_or_default().chain_update(writer.out).finalize();
    format!("{FINGERPRINT_PREFIX}{}", hex(&digest))
}

pub fn is_sealed(object: &Value, holder: &str) -> bool {
    object[holder].as_str() == seal(object, holder)
}

/// The canonical form of an object without one of its members.
pub fn without(object: &Value, left_out: &str) -> String {
    let mut writer = Writer::default();
    writer.object_without(object, left_out);
    writer.out
}

pub fn indented(value: &Value) -> String {
    let mut writer = Writer { depth: Some(0), ..Writer::default() };
    writer.value(value);
    writer.out
}

#[derive(Default)]
struct Writer {
    out: String,
    /// Takes `out` as it fills, so that a large document is not held twice.
    hasher: Option<Sha256>,
    /// `None` for the canonical form: sorted members, and no white space.
    depth: Option<usize>,
}

impl Writer {
    fn value(&mut self, value: &Value) {
        match value {
            Value::Null => self.out.push_str("null"),
            Value::Bool(flag) => self.out.push_str(if *flag { "true" } else { "false" }),
            // Only whole numbers pass a shape check, which comes before any seal.
            Value::Number(_) => self.out.push_str(&value.integer().unwrap_or_default().to_string()),
            Value::Text(text) => self.string(text),
            Value::List(items) => self.sequence(['[', ']'], items, Self::value),
            Value::Object(members) => self.object(members.iter()),
        }
        if let Some(hasher) = &mut self.hasher
            && self.out.len() >= HASHED_AT_ONCE
        {
            hasher.update(&self.out);
            self.out.clear();
        }
    }

    fn object_without(&mut self, object: &Value, left_out: &str) {
        self.object(object.members().iter().filter(|(name, _)| name.as_str() != left_out));
    }

    fn object<'a>(&mut self, members: impl Iterator<Item = &'a (Text<'a>, Value<'a>)>) {
        let mut members: Vec<_> = members.collect();
        if self.depth.is_none() {
            members.sort_by(|a, b| a.0.cmp(&b.0));
        }
        self.sequence(['{', '}'], &members, |this, (name, value)| {
            this.string(name);
            this.out.push_str(if this.depth.is_some() { ": " } else { ":" });
            this.value(value);
        });
    }

    fn sequence<T>(
        &mut self,
        [open, close]: [char; 2],
        items: &[T],
        write: impl Fn(&mut Self, &T),
    ) {
        self.out.push(open);
        let outer = self.depth;
        self.depth = outer.map(|depth| depth + 1);
        for (position, item) in items.iter().enumerate() {
            if position > 0 {
                self.out.push(',');
            }
            self.new_line();
            write(self, item);
        }
        self.depth = outer;
        if !items.is_empty() {
            self.new_line();
        }
        self.out.push(close);
    }

    fn new_line(&mut self) {
        if let Some(depth) = self.depth {
            self.out.push('\n');
            self.out.push_str(&"  ".repeat(depth));
        }
    }

    fn string(&mut self, text: &Text) {
        self.out.push('"');
        if text.has_unpaired_surrogates() {
            text.code_points().for_each(|point| self.code_point(point));
        } else {
            let mut rest = text.as_str();
            while let Some(at) = find_byte(rest.as_bytes(), needs_escape) {
                self.out.push_str(&rest[..at]);
                self.code_point(Ok(rest.as_bytes()[at].into()));
                rest = &rest[at + 1..];
            }
            self.out.push_str(rest);
        }
        self.out.push('"');
    }

    fn code_point(&mut self, point: Result<char, u16>) {
        let _ = match point {
            Ok(c @ ('"' | '\\')) => write!(self.out, "\\{c}"),
            Ok('\u{8}') => self.out.write_str("\\b"),
            Ok('\t') => self.out.write_str("\\t"),
            Ok('\n') => self.out.write_str("\\n"),
            Ok('\u{C}') => self.out.write_str("\\f"),
            Ok('\r') => self.out.write_str("\\r"),
            Ok(c) if c < ' ' => write!(self.out, "\\u{:04x}", u32::from(c)),
            Ok(c) => self.out.write_char(c),
            Err(surrogate) => write!(self.out, "\\u{surrogate:04x}"),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::super::json::parse;
    use super::*;

    #[test]
    fn the_canonical_form_sorts_escapes_and_leaves_out_one_top_member() {
        let source = r#"{"z": 1.2e1, "f": 0, "a": {"f": "\u001F\/\u007f\ud83d\b"}, "b": [-0, []]}"#;
        let expected = "{\"a\":{\"f\":\"\\u001f/\u{7f}\\ud83d\\b\"},\"b\":[0,[]],\"z\":12}";
        assert_eq!(without(&parse(source).unwrap(), "f"), expected);
    }
}
