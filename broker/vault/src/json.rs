//! Strict JSON, for the files that the operator edits.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

/// Fails if it is not JSON, or repeats a key. An editor's byte-order mark is ignored.
pub fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    let decoded = guichet_text::decode::text(bytes);
    // Replacing invalid bytes would silently alter a password. Let the parser report them instead.
    let bytes = if decoded.has_errors { bytes } else { decoded.text.as_bytes() };
    serde_json::from_slice::<NoRepeats>(bytes)?;
    serde_json::from_slice(bytes)
}

struct NoRepeats;

impl<'de> Deserialize<'de> for NoRepeats {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($method:ident($($kind:ty)?)),+) => {
        $(fn $method<E>(self $(, _: $kind)?) -> Result<Self, E> { Ok(Self) })+
    };
}

impl<'de> Visitor<'de> for NoRepeats {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("JSON")
    }

    accept!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(Self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self, A::Error> {
        let mut seen = std::collections::BTreeSet::new();
        while let Some((key, Self)) = members.next_entry::<String, Self>()? {
            if !seen.insert(key) {
                return Err(de::Error::custom("a key is repeated"));
            }
        }
        Ok(Self)
    }
}
