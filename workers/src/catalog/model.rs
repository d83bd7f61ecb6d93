//! The records of a pack. A change to one of them is a change of [`super::pack::VERSION`].

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::rules::{Rule, Severity};
use super::theme::{Axis, Theme, ThemeSet};

#[derive(Default)]
pub struct Catalog<'a> {
    pub about: About,
    pub sources: Vec<Source>,
    /// A token appears once for each value that it takes.
    pub tokens: Vec<(ThemeSet, Token<'a>)>,
    pub components: Vec<Component>,
    pub sections: Vec<Section>,
    pub decisions: Vec<Decision>,
    pub vocabulary: Vocabulary,
    pub files: Vec<ShippedFile>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct About {
    pub name: String,
    pub description: String,
    pub homepage: String,
    pub prefix: String,
    /// Never empty. Defaults come first, so the first theme that fits a request is the one meant.
    pub themes: Vec<Theme>,
    #[serde(default)]
    pub axes: Vec<Axis>,
    pub pairs: Vec<Pair>,
    /// Those that are not at their default.
    pub rules: BTreeMap<Rule, Severity>,
}

/// The names that a snippet may use, beside tokens and components.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Vocabulary {
    /// Sorted.
    pub classes: Vec<String>,
    /// With its dashes. Empty if the classes share none.
    pub class_prefix: String,
    /// Parts and variants are set off by `__` and `--`, so a single dash is part of a name.
    pub is_bem: bool,
    /// Custom properties that are no tokens, such as a component's own.
    pub properties: BTreeSet<String>,
    /// Tags that the sources export or the examples use, such as `CardTitle` and `Dialog.Root`.
    pub tags: BTreeSet<String>,
    /// The name of the package, if `tags` has every component that it exports.
    pub package: Option<String>,
    /// What the system's own examples do, though a rule would object. See `Finding::precedent`.
    pub precedents: BTreeSet<String>,
    pub uses_tailwind: bool,
}

/// A source file that a registry offers for installation.
#[derive(Serialize, Deserialize)]
pub struct ShippedFile {
    pub path: String,
    pub content: String,
}

/// Two tokens that must keep their contrast.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pair {
    pub foreground: String,
    pub background: String,
    #[serde(default = "normal_text")]
    pub min: f64,
    #[serde(default)]
    pub norm: String,
}

fn normal_text() -> f64 {
    super::color::NORMAL_TEXT_AA
}

#[derive(Serialize, Deserialize)]
pub struct Source {
    pub file: String,
    pub sha256: String,
}

/// It borrows from the pack, since most calls read every token of a theme.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Token<'a> {
    /// The custom property, with its dashes.
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    #[serde(borrow)]
    pub path: Cow<'a, str>,
    #[serde(borrow, rename = "type")]
    pub kind: Cow<'a, str>,
    /// As CSS, with every alias followed.
    #[serde(borrow)]
    pub value: Cow<'a, str>,
    #[serde(
        borrow,
        default,
        deserialize_with = "borrowed",
        skip_serializing_if = "Option::is_none"
    )]
    pub alias_of: Option<Cow<'a, str>>,
    #[serde(
        borrow,
        default,
        deserialize_with = "borrowed",
        skip_serializing_if = "Option::is_none"
    )]
    pub description: Option<Cow<'a, str>>,
    /// The reason, which may be empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<String>,
    #[serde(borrow)]
    pub source: Cow<'a, str>,
    /// The resolved `$value`.
    #[serde(borrow, default, skip_serializing_if = "Option::is_none")]
    pub dtcg: Option<QuotedJson<'a>>,
}

/// Left to itself, serde copies a `Cow` that is inside an `Option`.
fn borrowed<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Cow<'de, str>>, D::Error> {
    #[derive(Deserialize)]
    struct Text<'a>(#[serde(borrow)] Cow<'a, str>);
    Ok(Option::<Text>::deserialize(from)?.map(|text| text.0))
}

/// JSON inside a JSON string, kept as the pack spells it until someone asks for it.
#[derive(Clone, Serialize)]
pub struct QuotedJson<'a>(Cow<'a, RawValue>);

impl QuotedJson<'_> {
    pub fn new(json: &str) -> Self {
        Self(Cow::Owned(serde_json::value::to_raw_value(json).expect("a string is JSON")))
    }

    pub fn value(&self) -> Option<Value> {
        serde_json::from_str(&serde_json::from_str::<String>(self.0.get()).ok()?).ok()
    }
}

impl PartialEq for QuotedJson<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.get() == other.0.get()
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for QuotedJson<'a> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(from).map(|raw| Self(Cow::Borrowed(raw)))
    }
}

/// What a snippet is checked against, read from the record of a [`Component`].
#[derive(Deserialize)]
pub struct Element {
    pub slug: String,
    pub status: String,
    pub deprecated: Option<String>,
    pub tag: Option<String>,
    pub props: Vec<Prop>,
    pub tokens: Vec<String>,
    pub sources: Vec<String>,
    pub page: Option<String>,
}

#[derive(Deserialize)]
pub struct Prop {
    pub name: String,
    #[serde(rename = "type", default)]
    pub kind: String,
    pub owner: Option<String>,
    pub deprecated: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Component {
    pub slug: String,
    pub title: String,
    pub group: String,
    pub status: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<String>,
    pub summary: String,
    /// Of a custom element.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    /// The first section of its page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
    pub snippet: String,
    #[serde(rename = "use")]
    pub uses: Vec<String>,
    pub avoid: Vec<String>,
    pub props: Vec<Member>,
    pub a11y: Accessibility,
    pub tokens: Vec<String>,
    pub slots: Vec<Member>,
    pub events: Vec<Member>,
    pub css_parts: Vec<Member>,
    pub css_states: Vec<Member>,
    pub evidence: Vec<String>,
    pub dependencies: Vec<String>,
    /// As its registry lists them.
    pub files: Vec<RegistryFile>,
    pub examples: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub registry_type: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub registry_dependencies: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variants: Vec<Variant>,
    /// The files that describe it.
    pub sources: Vec<String>,
}

/// A second page on the same component, such as one for another library.
#[derive(Serialize, Deserialize)]
pub struct Variant {
    pub page: String,
    /// Those of the registry's dependencies that this page names, and the main page does not.
    pub dependencies: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessibility {
    pub keyboard: Vec<String>,
    pub screen_reader: Vec<String>,
    pub guaranteed: Vec<String>,
    pub integrator: Vec<String>,
    pub notes: Vec<String>,
}

/// A prop, slot, event, part or state.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    /// The part of the component that has it, such as `PickerItem`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    #[serde(rename = "type", default, skip_serializing_if = "String::is_empty")]
    pub kind: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub fallback: String,
    pub description: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct RegistryFile {
    pub path: String,
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
}

/// A heading, and the Markdown up to the next one.
#[derive(Serialize, Deserialize)]
pub struct Section {
    /// `file#anchor`.
    pub id: String,
    pub page: String,
    pub title: String,
    pub source: String,
    pub text: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    pub id: String,
    /// `adr` for a file, `decision` for a row of a log.
    pub kind: String,
    pub title: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alternative: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rollback: Option<String>,
    pub source: String,
    pub text: String,
}

impl Token<'_> {
    /// The first step of its path or, where that is all there is, its type. Steps such as `t`
    /// and `v2` only say whose it is, so the role of `t.global.color.ink` is `color`.
    pub fn role(&self) -> &str {
        let is_namespace = |step: &str| {
            step.len() < 2 || step.strip_prefix('v').is_some_and(|it| it.parse::<u8>().is_ok())
        };
        let Some((first, rest)) = self.path.split_once('.') else { return &self.kind };
        let groups = rest.rsplit_once('.').map_or("", |(groups, _)| groups);
        let later = || groups.split('.').find(|step| !is_namespace(step) && *step != "global");
        if is_namespace(first) { later().unwrap_or(first) } else { first }
    }
}

impl Decision {
    /// `7`, `0007` and `adr-7` are `ADR-0007`; `d-4` is `D-004`.
    pub fn id_of(text: &str) -> Option<String> {
        let (word, digits) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
        let number: u32 = digits.parse().ok()?;
        match word.trim_end_matches(['-', '_', ' ']).to_ascii_uppercase().as_str() {
            "" | "ADR" => Some(format!("ADR-{number:04}")),
            "D" => Some(format!("D-{number:03}")),
            _ => None,
        }
    }
}
