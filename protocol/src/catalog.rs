//! The catalog workers' jobs and replies. A pack is text, which only a worker interprets.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Reply;

pub const MAX_PACK_BYTES: usize = 16 << 20;
/// Of a result as the worker writes it.
pub const MAX_RESULT_BYTES: usize = 31_000;

#[derive(Debug, Serialize, Deserialize)]
pub enum Task {
    /// Reads the handed directory, and answers [`Built`].
    Build,
    /// Answers [`Exported`].
    Export(Pack),
    /// Checks the whole pack, and answers [`Checked`].
    Check(Pack),
    /// Answers [`Answered`], from a pack that has passed its check.
    Ask { pack: Pack, question: Question, max_bytes: usize },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Pack {
    Builtin,
    /// A server lends it to each job: a copy would take a tenth of the call.
    Text(Cow<'static, str>),
}

/// A tool, and its arguments as the host names them.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    ListComponents(ListComponents),
    GetComponent(GetComponent),
    GetTokens(GetTokens),
    CheckContrast(CheckContrast),
    ValidateSnippet(ValidateSnippet),
    SearchDocs(SearchDocs),
    GetDecision(GetDecision),
}

// The doc comments of these arguments are their descriptions in the tools' schemas.

const MAX_NAME: usize = 256;
const MAX_QUERY: usize = 200;
const MAX_OFFSET: usize = 10_000_000;
const OFFSET: &str = "The nextOffset of the page before.";
const THEME: &str = "A context such as `dark`, or one of each modifier, as `dark,mobile`. The rest take their defaults.";

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListComponents {
    /// One of the result's `groups`.
    #[schemars(length(min = 1, max = MAX_NAME))]
    pub group: Option<String>,
    /// Such as `stable` or `deprecated`.
    #[schemars(length(min = 1, max = MAX_NAME))]
    pub status: Option<String>,
    /// 100 by default.
    #[schemars(range(min = 1, max = 200))]
    pub limit: Option<usize>,
    #[schemars(description = OFFSET, range(max = MAX_OFFSET))]
    pub offset: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct GetComponent {
    /// Its slug, tag or title, or one of its CSS classes.
    #[schemars(length(min = 1, max = MAX_NAME))]
    pub slug: String,
    /// Only this list.
    #[schemars(extend("enum" = COMPONENT_PARTS))]
    pub part: Option<String>,
    /// Where in that list to start.
    #[schemars(range(max = MAX_OFFSET))]
    pub offset: Option<usize>,
}

/// The lists of a component, in the order in which they get room in a result.
pub const COMPONENT_PARTS: &[&str] = &[
    "use",
    "avoid",
    "props",
    "a11y.keyboard",
    "a11y.screenReader",
    "a11y.guaranteed",
    "a11y.integrator",
    "a11y.notes",
    "tokens",
    "slots",
    "events",
    "cssParts",
    "cssStates",
    "evidence",
    "dependencies",
    "registryDependencies",
    "files",
    "variants",
    "classes",
    "examples",
];

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct GetTokens {
    /// One token, by CSS name or dotted path.
    #[schemars(length(min = 1, max = MAX_NAME))]
    pub name: Option<String>,
    /// Words that its name or description must all hold.
    #[schemars(length(min = 1, max = MAX_QUERY))]
    pub query: Option<String>,
    /// The first step of its path.
    #[schemars(length(min = 1, max = MAX_NAME))]
    pub role: Option<String>,
    /// Such as `color` or `dimension`.
    #[serde(rename = "type")]
    #[schemars(length(min = 1, max = MAX_NAME))]
    pub kind: Option<String>,
    /// Its value, in any spelling: `#fff` finds white, `16px` 1rem.
    #[schemars(length(min = 1, max = MAX_NAME))]
    pub value: Option<String>,
    #[schemars(description = THEME, length(min = 1, max = MAX_NAME))]
    pub theme: Option<String>,
    /// Also give each value in DTCG form.
    pub detail: Option<bool>,
    /// 50 by default.
    #[schemars(range(min = 1, max = 200))]
    pub limit: Option<usize>,
    #[schemars(description = OFFSET, range(max = MAX_OFFSET))]
    pub offset: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckContrast {
    /// A CSS colour, or a token's CSS name or path.
    #[schemars(length(min = 1, max = MAX_NAME))]
    pub foreground: String,
    /// A CSS colour, or a token's CSS name or path.
    #[schemars(length(min = 1, max = MAX_NAME))]
    pub background: String,
    /// The opaque colour behind a translucent background. Without it, the worst case is given.
    #[schemars(length(min = 1, max = MAX_NAME))]
    pub backdrop: Option<String>,
    /// The ratio to reach: 4.5 by default.
    #[schemars(range(min = 1, max = 21))]
    pub minimum: Option<f64>,
    #[schemars(description = THEME, length(min = 1, max = MAX_NAME))]
    pub theme: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ValidateSnippet {
    /// Of the code.
    pub language: Language,
    /// A file or a fragment.
    #[schemars(length(min = 1, max = 100_000))]
    pub code: String,
    #[schemars(description = THEME, length(min = 1, max = MAX_NAME))]
    pub theme: Option<String>,
    #[schemars(description = OFFSET, range(max = MAX_OFFSET))]
    pub offset: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct SearchDocs {
    /// Words. Accents and case do not matter.
    #[schemars(length(min = 1, max = MAX_QUERY))]
    pub query: Option<String>,
    /// The `id` of a result, or a component's `page`.
    #[schemars(length(min = 1, max = 400))]
    pub section: Option<String>,
    /// 5 by default.
    #[schemars(range(min = 1, max = 20))]
    pub limit: Option<usize>,
    #[schemars(description = OFFSET, range(max = MAX_OFFSET))]
    pub offset: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct GetDecision {
    /// Such as `ADR-7`, `7` or `D-004`.
    #[schemars(length(min = 1, max = 32))]
    pub id: Option<String>,
    /// Words.
    #[schemars(length(min = 1, max = MAX_QUERY))]
    pub query: Option<String>,
    #[schemars(description = OFFSET, range(max = MAX_OFFSET))]
    pub offset: Option<usize>,
}

closed_list! {
    pub enum Language {
        Astro = "astro",
        Css = "css",
        Html = "html",
        Jsx = "jsx",
        Markdown = "md",
        Scss = "scss",
        Tsx = "tsx",
        Vue = "vue",
    }
}

closed_list! {
    /// Why a pack cannot be used.
    pub enum PackError {
        NotAPack = "not_a_pack",
        Newer = "newer",
        Damaged = "damaged",
    }
}

closed_list! {
    /// Why a question has no result.
    pub enum LookupError {
        UnknownComponent = "component.unknown",
        UnknownGroup = "component.group-unknown",
        UnknownStatus = "component.status-unknown",
        UnknownToken = "token.unknown",
        UnknownRole = "token.role-unknown",
        UnknownType = "token.type-unknown",
        NotInTheme = "token.not-in-theme",
        NotAColor = "token.not-color",
        UnknownTheme = "theme.unknown",
        UnreadableColor = "color.unreadable",
        TranslucentBackdrop = "color.backdrop-translucent",
        ShortQuery = "input.query-short",
        UnknownSection = "section.unknown",
        UnknownDecision = "decision.unknown",
        TooLarge = "result.too-large",
        DamagedPack = "pack.damaged",
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Checked {
    pub flaw: Option<PackError>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answered {
    /// A JSON object.
    Result(String),
    Miss(Miss),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Miss {
    pub problem: LookupError,
    /// The name that could not be used, as the caller wrote it.
    pub input: Option<String>,
    /// Names from the pack to use instead.
    pub suggestions: Vec<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Built {
    /// None if there is an error.
    pub pack: Option<String>,
    pub errors: Vec<Remark>,
    pub warnings: Vec<Remark>,
    /// Remarks beyond the most that a reply lists.
    pub unlisted: u32,
    pub counts: Counts,
    /// The slugs of the components that have no page.
    pub pageless: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Remark {
    pub file: String,
    /// A line or a token, or nothing for the whole file.
    pub place: String,
    pub message: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Counts {
    /// In the default theme.
    pub tokens: u32,
    pub themes: u32,
    pub components: u32,
    pub sections: u32,
    pub decisions: u32,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exported {
    Files { llms: String, registry: String, items: Vec<Published> },
    Flaw(PackError),
}

/// An item of the exported registry, or a source file that an item lists.
#[derive(Debug, Serialize, Deserialize)]
pub struct Published {
    /// Relative to the registry. It comes from the pack, so it is not to be trusted.
    pub path: String,
    pub text: String,
}

impl Reply for Checked {
    const NAME: &'static str = "checked";
}

impl Reply for Answered {
    const NAME: &'static str = "answered";
}

impl Reply for Built {
    const NAME: &'static str = "built";
}

impl Reply for Exported {
    const NAME: &'static str = "exported";
}

/// Whether a model would read `c` where a person sees nothing: controls other than tab and line
/// feed, and Unicode's default-ignorable code points, which include those that reorder text.
pub fn is_invisible(c: char) -> bool {
    (c.is_control() && !matches!(c, '\t' | '\n'))
        || matches!(u32::from(c), 0xAD | 0x34F | 0x61C | 0x115F | 0x1160 | 0x17B4 | 0x17B5
            | 0x180B..=0x180F | 0x200B..=0x200F | 0x2028..=0x202E | 0x2060..=0x206F | 0x3164
            | 0xFE00..=0xFE0F | 0xFEFF | 0xFFA0 | 0xFFF0..=0xFFFB | 0x1BCA0..=0x1BCA3
            | 0x1D173..=0x1D17A | 0xE0000..=0xE0FFF)
}
