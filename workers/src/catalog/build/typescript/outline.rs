//! What a source file declares, without the syntax tree.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::catalog::build::MAX_TEXT_BYTES;
use crate::catalog::text::{clip, one_line};

/// What `import * as` imports.
pub const WHOLE_MODULE: &str = "*";

#[derive(Default)]
pub struct Outline {
    pub values: HashMap<String, Binding>,
    pub types: HashMap<String, Type>,
    /// By local name: the path, and the name there.
    pub imports: HashMap<String, (String, String)>,
    /// The local name of each export.
    pub exports: IndexMap<String, String>,
    /// The paths of `export * from`.
    pub passed_on: Vec<String>,
}

#[derive(Default)]
pub struct Binding {
    pub comment: Comment,
    pub value: Data,
    /// It is a function that returns markup, or is made or typed as a component.
    pub is_component: bool,
    /// The types that may describe its props.
    pub props: Vec<Type>,
    /// From `{ tone = "calm" }`.
    pub defaults: Vec<(String, String)>,
}

/// An expression, as far as it is plain data.
#[derive(Clone, Default)]
pub enum Data {
    #[default]
    Unknown,
    Text(String),
    Name(String),
    List(Vec<Data>),
    /// A member without a key is spread.
    Object(Vec<(Option<String>, Data)>),
    Call(Vec<Data>),
    /// Its source text. Of a function that only returns something, the text of that.
    Code(String),
}

impl Data {
    pub fn members(&self) -> impl Iterator<Item = (&str, &Self)> {
        let members = if let Self::Object(members) = self { &members[..] } else { &[] };
        members.iter().filter_map(|(key, value)| Some((key.as_deref()?, value)))
    }

    pub fn get(&self, wanted: &str) -> Option<&Self> {
        self.members().find(|(key, _)| *key == wanted).map(|(_, value)| value)
    }

    /// As it would be written in code.
    pub fn written(&self) -> Option<String> {
        match self {
            Self::Text(text) => Some(format!("{text:?}")),
            Self::Name(code) | Self::Code(code) => Some(code.clone()),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub enum Type {
    Fields(Vec<Field>),
    Named {
        name: String,
        arguments: Vec<Type>,
    },
    /// `typeof name`.
    OfValue(String),
    /// `(typeof name)[number]`.
    ItemOf(String),
    Union(Vec<(String, Type)>),
    /// An intersection, or an interface with those that it extends.
    Joined(Vec<Type>),
    Literal(String),
    Other,
}

#[derive(Clone)]
pub struct Field {
    pub name: String,
    /// Its type, as it is written.
    pub written: String,
    pub kind: Type,
    pub comment: Comment,
}

/// A `/** … */` comment.
#[derive(Clone, Default)]
pub struct Comment {
    pub text: String,
    pub default: Option<String>,
    pub deprecated: Option<String>,
}

impl Comment {
    pub fn parse(inside: &str) -> Self {
        let lines = inside.lines().map(|line| line.trim_start().trim_start_matches('*'));
        let whole = format!(" {}", one_line(&lines.collect::<Vec<_>>().join(" ")));
        let mut pieces = whole.split(" @");
        let text = clip(pieces.next().unwrap_or_default().trim(), MAX_TEXT_BYTES);
        let mut this = Self { text, ..Self::default() };
        for piece in pieces {
            let (tag, rest) = piece.split_once(' ').unwrap_or((piece, ""));
            match tag {
                "default" | "defaultValue" => this.default = Some(rest.trim_matches('`').into()),
                "deprecated" => this.deprecated = Some(clip(rest, MAX_TEXT_BYTES)),
                _ => {}
            }
        }
        this
    }
}
