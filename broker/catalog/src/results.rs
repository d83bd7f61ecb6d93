//! The tools' results. The worker writes them, and the broker checks them against the schemas
//! that these types give.

#![expect(dead_code, reason = "only their schemas are used")]

use schemars::JsonSchema;
use serde_json::{Map, Value};

#[derive(JsonSchema)]
struct SourceFile {
    file: String,
    sha256: String,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Components {
    notice: String,
    sources: Vec<SourceFile>,
    groups: Vec<String>,
    total: usize,
    count: usize,
    components: Vec<Summary>,
    next_offset: Option<usize>,
}

#[derive(JsonSchema)]
struct Summary {
    slug: String,
    title: String,
    group: String,
    status: String,
    summary: String,
    source: Option<String>,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Component {
    notice: String,
    sources: Vec<SourceFile>,
    slug: String,
    title: String,
    group: String,
    status: String,
    summary: String,
    deprecated: Option<String>,
    tag: Option<String>,
    page: Option<String>,
    snippet: Option<String>,
    registry_type: Option<String>,
    r#use: Option<Vec<String>>,
    avoid: Option<Vec<String>>,
    tokens: Option<Vec<String>>,
    evidence: Option<Vec<String>>,
    dependencies: Option<Vec<String>>,
    registry_dependencies: Option<Vec<String>>,
    examples: Option<Vec<String>>,
    props: Option<Vec<Member>>,
    slots: Option<Vec<Member>>,
    events: Option<Vec<Member>>,
    css_parts: Option<Vec<Member>>,
    css_states: Option<Vec<Member>>,
    a11y: Option<Accessibility>,
    files: Option<Vec<RegistryFile>>,
    classes: Option<Vec<String>>,
    variants: Option<Vec<Variant>>,
    more: Option<Vec<More>>,
}

#[derive(JsonSchema)]
struct Variant {
    page: String,
    dependencies: Vec<String>,
}

#[derive(JsonSchema)]
struct Member {
    name: String,
    description: String,
    r#type: Option<String>,
    owner: Option<String>,
    fallback: Option<String>,
    deprecated: Option<String>,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Accessibility {
    keyboard: Option<Vec<String>>,
    screen_reader: Option<Vec<String>>,
    guaranteed: Option<Vec<String>>,
    integrator: Option<Vec<String>>,
    notes: Option<Vec<String>>,
}

#[derive(JsonSchema)]
struct RegistryFile {
    path: String,
    r#type: String,
    target: Option<String>,
}

#[derive(JsonSchema)]
struct More {
    part: String,
    offset: usize,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tokens {
    notice: String,
    sources: Vec<SourceFile>,
    theme: String,
    total: usize,
    count: usize,
    tokens: Vec<Token>,
    modifiers: Option<Vec<Modifier>>,
    roles: Option<Vec<String>>,
    types: Option<Vec<String>>,
    pairs: Option<Vec<Pair>>,
    pair_count: Option<usize>,
    next_offset: Option<usize>,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Token {
    name: String,
    path: String,
    role: String,
    r#type: String,
    value: String,
    source: String,
    hex: Option<String>,
    alias_of: Option<String>,
    description: Option<String>,
    deprecated: Option<String>,
    dtcg: Option<Map<String, Value>>,
}

#[derive(JsonSchema)]
struct Modifier {
    name: String,
    contexts: Vec<String>,
}

#[derive(JsonSchema)]
struct Pair {
    foreground: String,
    background: String,
    norm: String,
    ratio: f64,
    min: f64,
    passes: bool,
}

#[derive(JsonSchema)]
pub struct Contrast {
    notice: String,
    sources: Vec<SourceFile>,
    theme: String,
    foreground: Colour,
    background: Colour,
    wcag: Wcag,
    minimum: f64,
    passes: bool,
    backdrop: Option<Colour>,
    suggestion: Option<PassingToken>,
}

#[derive(JsonSchema)]
struct Colour {
    input: String,
    value: String,
    hex: String,
    token: Option<String>,
    composited: Option<String>,
    source: Option<String>,
    clipped: Option<bool>,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Wcag {
    ratio: f64,
    normal_text: Levels,
    large_text: Levels,
    non_text: Levels,
    reference: String,
    worst_case: Option<bool>,
}

#[derive(JsonSchema)]
struct Levels {
    aa: bool,
    aaa: Option<bool>,
}

#[derive(JsonSchema)]
struct PassingToken {
    name: String,
    path: String,
    hex: String,
    source: String,
    ratio: f64,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Validation {
    notice: String,
    sources: Vec<SourceFile>,
    language: String,
    valid: bool,
    total: usize,
    count: usize,
    violations: Vec<Violation>,
    unchecked: Option<Vec<String>>,
    next_offset: Option<usize>,
}

#[derive(JsonSchema)]
struct Violation {
    rule: String,
    severity: String,
    message: String,
    fix: String,
    line: usize,
    column: usize,
    nearest: Option<NearestToken>,
    suggestions: Option<Vec<String>>,
    reason: Option<String>,
}

#[derive(JsonSchema)]
struct NearestToken {
    name: String,
    value: String,
    source: String,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Docs {
    notice: String,
    sources: Vec<SourceFile>,
    query: Option<String>,
    total: Option<usize>,
    count: Option<usize>,
    results: Option<Vec<SectionHit>>,
    section: Option<Section>,
    next_offset: Option<usize>,
}

#[derive(JsonSchema)]
struct SectionHit {
    id: String,
    page: String,
    title: String,
    excerpt: String,
    source: String,
    score: f64,
}

#[derive(JsonSchema)]
struct Section {
    id: String,
    page: String,
    title: String,
    source: String,
    text: String,
    next: Option<String>,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Decisions {
    notice: String,
    sources: Vec<SourceFile>,
    id: Option<String>,
    kind: Option<String>,
    title: Option<String>,
    status: Option<String>,
    date: Option<String>,
    superseded_by: Option<String>,
    decision: Option<String>,
    alternative: Option<String>,
    rollback: Option<String>,
    source: Option<String>,
    text: Option<String>,
    query: Option<String>,
    total: Option<usize>,
    count: Option<usize>,
    results: Option<Vec<DecisionHit>>,
    next_offset: Option<usize>,
}

#[derive(JsonSchema)]
struct DecisionHit {
    id: String,
    kind: String,
    title: String,
    excerpt: String,
    source: String,
    score: f64,
    status: Option<String>,
}
