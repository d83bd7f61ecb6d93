//! The tools, and what each takes. A doc comment here is what the agent reads.

use guichet_core::mcp::Reach;
use guichet_core::schema::{self, Nothing};
use guichet_protocol::browser::reader::Sought;
use guichet_protocol::closed_list;
use guichet_vault::credentials::Reference;
use guichet_vault::{BrowserError, Code, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub const MAX_INTENT: usize = 500;
const MAX_NAMED: usize = 10;

closed_list! {
    pub enum Name {
        Status = "status",
        ListTabs = "list_tabs",
        OpenTab = "open_tab",
        Navigate = "navigate",
        CloseTab = "close_tab",
        Observe = "observe",
        Scroll = "scroll",
        Wait = "wait",
        Click = "click",
        Fill = "fill",
        SelectOption = "select_option",
        PressKey = "press_key",
        HandleDialog = "handle_dialog",
        SaveEvidence = "save_evidence",
        GoBack = "go_back",
        Hover = "hover",
        ReadTable = "read_table",
        SaveSecret = "save_secret",
    }
}

impl Name {
    pub fn reach(self) -> Reach {
        use Name::*;
        match self {
            OpenTab | Navigate | Click | Fill | SelectOption | PressKey | HandleDialog | GoBack
            | SaveSecret => Reach::ActsElsewhere,
            Status | ListTabs | CloseTab | Observe | Scroll | Wait | SaveEvidence | Hover
            | ReadTable => Reach::ReadsElsewhere,
        }
    }
}

pub enum Request {
    Status(Nothing),
    ListTabs(Nothing),
    OpenTab(OpenTab),
    Navigate(Navigate),
    CloseTab(CloseTab),
    Observe(Observe),
    Scroll(Scroll),
    Wait(Wait),
    Click(Click),
    Fill(Fill),
    SelectOption(SelectOption),
    PressKey(PressKey),
    HandleDialog(HandleDialog),
    SaveEvidence(SaveEvidence),
    GoBack(GoBack),
    Hover(Hover),
    ReadTable(ReadTable),
    SaveSecret(SaveSecret),
}

impl Request {
    pub fn parse(name: Name, arguments: Value) -> Result<Self> {
        let request = match name {
            Name::Status => Self::Status(parse(arguments)?),
            Name::ListTabs => Self::ListTabs(parse(arguments)?),
            Name::OpenTab => Self::OpenTab(parse(arguments)?),
            Name::Navigate => Self::Navigate(parse(arguments)?),
            Name::CloseTab => Self::CloseTab(parse(arguments)?),
            Name::Observe => Self::Observe(parse(arguments)?),
            Name::Scroll => Self::Scroll(parse::<Scroll>(arguments)?.checked()?),
            Name::Wait => Self::Wait(parse::<Wait>(Wait::in_todays_form(arguments))?.checked()?),
            Name::Click => Self::Click(parse(arguments)?),
            Name::Fill => Self::Fill(parse::<Fill>(arguments)?.checked()?),
            Name::SelectOption => Self::SelectOption(parse(arguments)?),
            Name::PressKey => Self::PressKey(parse::<PressKey>(arguments)?.checked()?),
            Name::HandleDialog => Self::HandleDialog(parse(arguments)?),
            Name::SaveEvidence => Self::SaveEvidence(parse(arguments)?),
            Name::GoBack => Self::GoBack(parse(arguments)?),
            Name::Hover => Self::Hover(parse(arguments)?),
            Name::ReadTable => Self::ReadTable(parse(arguments)?),
            Name::SaveSecret => Self::SaveSecret(parse(arguments)?),
        };
        Ok(request)
    }

    pub fn tab_and_intent(&self) -> (Option<String>, Option<String>) {
        let (tab, intent) = match self {
            Self::Status(_) | Self::ListTabs(_) => (None, &None),
            Self::OpenTab(OpenTab { intent, .. }) => (None, intent),
            Self::CloseTab(CloseTab { tab_id })
            | Self::Observe(Observe { tab_id, .. })
            | Self::Scroll(Scroll { tab_id, .. })
            | Self::Wait(Wait { tab_id, .. })
            | Self::Hover(Hover { tab_id, .. })
            | Self::ReadTable(ReadTable { tab_id, .. })
            | Self::SaveEvidence(SaveEvidence { tab_id, .. }) => (Some(tab_id), &None),
            Self::Navigate(Navigate { tab_id, intent, .. })
            | Self::GoBack(GoBack { tab_id, intent })
            | Self::SaveSecret(SaveSecret { tab_id, intent, .. })
            | Self::Click(Click { tab_id, intent, .. })
            | Self::Fill(Fill { tab_id, intent, .. })
            | Self::SelectOption(SelectOption { tab_id, intent, .. })
            | Self::PressKey(PressKey { tab_id, intent, .. })
            | Self::HandleDialog(HandleDialog { tab_id, intent, .. }) => (Some(tab_id), intent),
        };
        (tab.map(|tab| tab.0.clone()), intent.as_ref().map(|intent| intent.0.clone()))
    }
}

fn parse<T: JsonSchema + DeserializeOwned>(arguments: Value) -> Result<T> {
    schema::arguments(arguments).map_err(|mismatches| {
        let names = Vec::from_iter(mismatches.iter().take(MAX_NAMED).map(|it| it.key.as_str()));
        Code::InvalidArguments.adding(&format!(
            "{}. {}",
            names.join(", "),
            schema::explain(&mismatches)
        ))
    })
}

fn invalid(names: &[&str]) -> BrowserError {
    Code::InvalidArguments.adding(&format!("{}.", names.join(", ")))
}

/// From open_tab or list_tabs.
#[derive(Deserialize, JsonSchema)]
pub struct TabId(#[schemars(length(min = 1, max = 64))] String);

/// From one of the tab's last three observations.
#[derive(Deserialize, JsonSchema)]
pub struct SnapshotId(#[schemars(length(min = 1, max = 64))] pub String);

/// An element of that observation.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct Mark(#[schemars(range(min = 1, max = 1_000_000))] pub usize);

/// With its scheme, as https://app.example.com/settings.
#[derive(Deserialize, JsonSchema)]
#[allow(rustdoc::bare_urls)]
pub struct Url(#[schemars(length(min = 1, max = 8_192))] pub String);

/// Why you do this, for the operator's journal.
#[derive(Deserialize, JsonSchema)]
pub struct Intent(#[schemars(length(max = MAX_INTENT))] String);

#[derive(Deserialize, JsonSchema)]
pub struct OpenTab {
    pub url: Option<Url>,
    intent: Option<Intent>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Navigate {
    tab_id: TabId,
    pub url: Url,
    intent: Option<Intent>,
}

#[derive(Deserialize, JsonSchema)]
pub struct CloseTab {
    tab_id: TabId,
}

closed_list! {
    pub enum Part {
        Image = "image",
        Tree = "tree",
        Elements = "elements",
    }
}

closed_list! {
    pub enum Region {
        Banner = "banner",
        Navigation = "navigation",
        Main = "main",
        ContentInfo = "contentinfo",
        Complementary = "complementary",
        Form = "form",
        Search = "search",
        Dialog = "dialog",
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Observe {
    tab_id: TabId,
    /// By default, all three.
    include: Option<Vec<Part>>,
    /// Keep only the landmarks of this role.
    pub region: Option<Region>,
    /// Keep only the lines with this text, and those around them.
    #[schemars(length(min = 1, max = 200))]
    pub contains: Option<String>,
}

impl Observe {
    pub fn includes(&self, part: Part) -> bool {
        self.include.as_ref().is_none_or(|parts| parts.contains(&part))
    }
}

closed_list! {
    pub enum End {
        Top = "top",
        Bottom = "bottom",
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Scroll {
    tab_id: TabId,
    /// CSS pixels, downwards.
    #[schemars(range(min = -5_000, max = 5_000))]
    pub dy: Option<i32>,
    /// An end of the page, or of the marked pane.
    pub to: Option<End>,
    pub mark: Option<Mark>,
    pub snapshot_id: Option<SnapshotId>,
}

impl Scroll {
    fn checked(self) -> Result<Self> {
        match (self.dy, self.to, self.mark) {
            (Some(_), Some(_), _) | (None, None, None) => Err(invalid(&["dy", "to", "mark"])),
            (.., Some(_)) if self.snapshot_id.is_none() => Err(invalid(&["snapshot_id"])),
            _ => Ok(self),
        }
    }
}

closed_list! {
    pub enum Condition {
        Load = "load",
        Text = "text",
        Element = "element",
    }
}

#[derive(Deserialize, JsonSchema)]
struct Element {
    #[schemars(length(min = 1, max = 64))]
    role: String,
    #[schemars(length(max = 200))]
    name: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Wait {
    tab_id: TabId,
    /// What to wait for.
    #[serde(rename = "for")]
    condition: Condition,
    /// For text: the text, in its exact case.
    #[schemars(length(min = 1, max = 500))]
    value: Option<String>,
    /// For element: its role and its name, both exact.
    element: Option<Element>,
    /// Above 0. By default, 10.
    #[schemars(range(min = 0, max = 60))]
    pub timeout_s: Option<f64>,
}

impl Wait {
    /// An element may also be given as `value`, though no schema that every model takes can say so.
    fn in_todays_form(mut arguments: Value) -> Value {
        if arguments["for"] == "element" && arguments["element"].is_null() {
            arguments["element"] = arguments["value"].take();
        }
        arguments
    }

    fn checked(self) -> Result<Self> {
        match (self.condition, &self.value, &self.element) {
            _ if self.timeout_s == Some(0.0) => Err(invalid(&["timeout_s"])),
            (Condition::Load, None, None)
            | (Condition::Text, Some(_), None)
            | (Condition::Element, None, Some(_)) => Ok(self),
            (Condition::Element, None, None) | (Condition::Load | Condition::Text, _, Some(_)) => {
                Err(invalid(&["element"]))
            }
            _ => Err(invalid(&["value"])),
        }
    }

    /// `None` to wait for the load.
    pub fn sought(&self) -> Option<Sought> {
        let element = |Element { role, name }: &Element| Sought::Element {
            role: role.clone(),
            name: name.clone(),
        };
        self.element.as_ref().map(element).or_else(|| self.value.clone().map(Sought::Text))
    }
}

closed_list! {
    pub enum IntentCategory {
        Read = "read",
        Edit = "edit",
        Submit = "submit",
        Payment = "payment",
        Deletion = "deletion",
        SecretChange = "secret_change",
        AccessChange = "access_change",
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Click {
    tab_id: TabId,
    pub snapshot_id: SnapshotId,
    pub mark: Mark,
    intent: Option<Intent>,
    /// The last four wait for the operator.
    pub intent_category: Option<IntentCategory>,
    /// True for a double click.
    pub double: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Fill {
    tab_id: TabId,
    pub snapshot_id: SnapshotId,
    pub mark: Mark,
    /// Never a secret.
    #[schemars(length(max = 10_000))]
    pub text: Option<String>,
    /// A part of the credential that is bound to the page's origin; `name` chooses among several.
    pub credential_ref: Option<Reference>,
    /// A name, under which a newly generated password is stored. Give it again for the field that repeats it.
    #[schemars(length(min = 1, max = 64))]
    pub new_password: Option<String>,
    intent: Option<Intent>,
}

impl Fill {
    fn checked(self) -> Result<Self> {
        match (&self.text, &self.credential_ref, &self.new_password) {
            (Some(_), None, None) | (None, Some(_), None) | (None, None, Some(_)) => Ok(self),
            (.., None) => Err(invalid(&["text", "credential_ref"])),
            (.., Some(_)) => Err(invalid(&["text", "credential_ref", "new_password"])),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct SelectOption {
    tab_id: TabId,
    pub snapshot_id: SnapshotId,
    pub mark: Mark,
    /// The option's text, or its value.
    #[schemars(length(max = 1_000))]
    pub option: String,
    intent: Option<Intent>,
}

#[derive(Deserialize, JsonSchema)]
pub struct PressKey {
    tab_id: TabId,
    /// Enter, Tab, Escape, ArrowUp, ArrowDown, ArrowLeft, ArrowRight, PageUp, PageDown, Home or End.
    #[schemars(length(min = 1, max = 32))]
    pub key: String,
    pub snapshot_id: Option<SnapshotId>,
    pub mark: Option<Mark>,
    intent: Option<Intent>,
}

impl PressKey {
    fn checked(self) -> Result<Self> {
        if self.mark.is_some() && self.snapshot_id.is_none() {
            Err(invalid(&["snapshot_id"]))
        } else {
            Ok(self)
        }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct HandleDialog {
    tab_id: TabId,
    /// False dismisses it.
    pub accept: bool,
    intent: Option<Intent>,
}

#[derive(Deserialize, JsonSchema)]
pub struct SaveEvidence {
    tab_id: TabId,
    /// A few words for the file's name.
    #[schemars(length(min = 1, max = 64))]
    pub label: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct GoBack {
    tab_id: TabId,
    intent: Option<Intent>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Hover {
    tab_id: TabId,
    pub snapshot_id: SnapshotId,
    pub mark: Mark,
}

#[derive(Deserialize, JsonSchema)]
pub struct ReadTable {
    tab_id: TabId,
    /// From 1. By default, the one with the most rows.
    #[schemars(range(min = 1, max = 10_000))]
    pub table: Option<u32>,
    /// The `next_cursor` of the call before.
    #[schemars(length(min = 1, max = 64))]
    pub cursor: Option<String>,
}

closed_list! {
    pub enum SecretKind {
        Password = "password",
        Totp = "totp",
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct SaveSecret {
    tab_id: TabId,
    pub snapshot_id: SnapshotId,
    pub mark: Mark,
    /// For the credential, in lower case.
    #[schemars(length(min = 1, max = 64))]
    pub name: String,
    /// `totp` for the seed of one-time codes. By default `password`, which suits any token or key.
    pub key: Option<SecretKind>,
    intent: Option<Intent>,
}
