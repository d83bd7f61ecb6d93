//! A checks file as it is written. `docs/checks.md` describes it for readers.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use guichet_protocol::checks::{Format, Kind};
use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

/// A table whose keys record their positions, which give their order and the line of a mistake.
pub type Named<T> = BTreeMap<Spanned<String>, T>;

/// Read alone at first, since a later version may have keys that this one does not know.
#[derive(Deserialize)]
pub struct Versioned {
    pub version: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    #[serde(rename = "version")]
    _version: Option<u32>,
    pub title: Option<String>,
    pub folder: Option<PathBuf>,
    pub ask: Option<Spanned<Ask>>,
    #[serde(default)]
    pub sources: Named<Source>,
    #[serde(default)]
    pub checks: Vec<Check>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ask {
    pub budget: u64,
    pub seconds: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub file: Option<String>,
    pub page: Option<String>,
    pub download: Option<String>,
    pub next: Option<String>,
    pub max_pages: Option<u32>,
    pub seconds: Option<u32>,
    pub ignore_requests: Option<Vec<String>>,
    pub format: Option<Format>,
    pub description: Option<String>,
    pub sheet: Option<String>,
    pub rows: Option<String>,
    pub encoding: Option<String>,
    #[serde(default)]
    pub ask: bool,
    #[serde(default)]
    pub may_be_empty: bool,
    #[serde(default)]
    pub skip_scans: bool,
    #[serde(default)]
    pub columns: Named<TypeOrColumn>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Column {
    #[serde(rename = "type")]
    pub kind: Option<Kind>,
    pub from: Option<String>,
    pub ask: Option<bool>,
    pub optional: bool,
    pub may_be_absent: bool,
    pub exact: bool,
    pub values: Option<Vec<String>>,
    pub missing: Vec<String>,
    pub true_values: Option<Vec<String>>,
    pub false_values: Option<Vec<String>>,
    pub format: Option<String>,
    pub decimal: Option<char>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub id: Spanned<String>,
    pub title: Option<String>,
    #[serde(default)]
    pub controls: Vec<String>,
    pub each: String,
    pub must: String,
    pub count_up_to: Option<u64>,
}

/// `"text"` is short for `{ type = "text" }`. An untagged enum would hide which key is wrong.
pub struct TypeOrColumn(pub Column);

impl<'de> Deserialize<'de> for TypeOrColumn {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ColumnVisitor).map(Self)
    }
}

struct ColumnVisitor;

impl<'de> Visitor<'de> for ColumnVisitor {
    type Value = Column;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a type, or a table that has `type`")
    }

    fn visit_str<E: de::Error>(self, kind: &str) -> Result<Column, E> {
        let kind = Kind::deserialize(StrDeserializer::new(kind))?;
        Ok(Column { kind: Some(kind), ..Column::default() })
    }

    fn visit_map<A: MapAccess<'de>>(self, keys: A) -> Result<Column, A::Error> {
        Column::deserialize(MapAccessDeserializer::new(keys))
    }
}
