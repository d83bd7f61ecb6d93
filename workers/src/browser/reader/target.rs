//! What the broker needs to know of an element before a gesture reaches it.

use guichet_protocol::browser::reader::{Choice, Kind, Target};

use super::outline::{Line, MAX_NAME};
use super::page::Page;
use super::roles;
use super::sensitive::Sensitivity;

pub const MAX_WORDING: usize = 4_000;
const MAX_PROMPT: usize = 600;
const MAX_CHOICES: usize = 1_000;
const MAX_AMOUNTS: usize = 3;
const CURRENCIES: &[&str] = &["€", "$", "£", "EUR", "USD", "GBP", "CHF"];

impl Page<'_> {
    /// `None` if the node cannot be seen.
    pub fn target(&self, at: usize) -> Option<Target> {
        let dom = &self.dom;
        // A key reaches the focused element, seen or not.
        self.shown_by(at).or(self.focused.filter(|focused| *focused == at))?;
        let Line { role, name, .. } = self.role_and_name(at);
        let (document, form) = (dom.document_of(at), self.form_of(at));
        let in_form = || form.into_iter().flat_map(|form| self.controls_of(form));
        let clean = |text: &str| self.secrets.clean(text, MAX_WORDING);

        let legend = dom.ancestors(at).find(|above| dom.tag(*above) == "fieldset");
        let heading = (0..at)
            .rev()
            .find(|before| self.roles[*before] == "heading" && self.sights[*before].is_visible);
        let mut wording = self.own_wording(at);
        wording.extend(form.map(|form| clean(&self.name(form, false).text)));
        let of_form = ["name", "action"].into_iter().filter_map(|name| dom.attribute(form?, name));
        wording.extend(of_form.map(clean));
        let legend = legend.map(|group| self.name(group, false).text);
        let headings = legend.into_iter().chain(heading.map(|heading| self.all_text(heading)));
        let leads_somewhere =
            |link: &&str| !["", "#", "#!"].contains(link) && !link.starts_with("javascript:");
        let link = dom.attribute(at, "href").filter(leads_somewhere).filter(|_| role == "link");
        let path = document.url.splitn(4, '/').nth(3).and_then(|rest| rest.split('#').next());

        let default_button = in_form()
            .find(|other| self.kind(*other) == Kind::Submit)
            .filter(|_| dom.tag(at) == "input");
        let pressed = if roles::is_field(dom, at) { default_button } else { Some(at) };
        let code_boxes = self.code_boxes.iter().filter(|row| row.contains(&at)).flatten();
        Some(Target {
            identity: self.identity(at, &name, true),
            node: dom.nodes[at].backend_id,
            frame: document.frame.map(Into::into),
            path: path
                .filter(|path| path.len() < MAX_WORDING)
                .map(|path| format!("/{path}"))
                .unwrap_or_default(),
            role: role.into(),
            name: guichet_text::words::cut(name, MAX_NAME),
            row: self.secrets.clean(&self.item_text(at), MAX_NAME),
            prompt: self.secrets.clean(&self.prompt(at), MAX_PROMPT),
            page_title: self.secrets.clean(document.title, MAX_NAME),
            page_url: self.url(at),
            kind: self.kind(at),
            is_sensitive: self.is_sensitive(at),
            takes_a_new_password: self.is_sensitive(at) && self.says_new(at),
            withheld: self.withheld_in(at),
            can_send: self.can_send(),
            code_boxes: code_boxes.map(|at| dom.nodes[*at].backend_id).collect(),
            wording,
            headings: headings.map(|text| clean(&text)).collect(),
            link: link.map(clean),
            default_button: default_button
                .map(|button| self.own_wording(button))
                .unwrap_or_default(),
            choices: self.choices(at),
            surroundings: self.surroundings(at, pressed),
            is_in_card_form: in_form().any(|other| self.sensitivity[other] == Sensitivity::Card),
            amounts: amounts(&clean(&self.visible_text(form.unwrap_or(dom.nodes[at].parent)))),
        })
    }

    /// A name can hide what a button says, so both count.
    fn own_wording(&self, at: usize) -> Vec<String> {
        let is_field = roles::is_field(&self.dom, at);
        let stated = ["title", "href", "formaction", "value"]
            .into_iter()
            .filter(|name| !is_field || *name != "value");
        let stated = stated.filter_map(|name| self.dom.attribute(at, name)).map(str::to_owned);
        let inside = (!is_field).then(|| self.all_text(at));
        // An icon's tooltip is often on the icon, or on its wrapper.
        let near =
            self.dom.subtree(at).skip(1).filter(|_| !is_field).chain([self.dom.nodes[at].parent]);
        let tooltips =
            Vec::from_iter(near.filter_map(|near| self.dom.attribute(near, "title")).take(16))
                .join(" ; ");
        let texts = stated.chain(inside).chain([tooltips]).chain([self.name(at, !is_field).text]);
        texts.map(|text| self.secrets.clean(&text, MAX_WORDING)).collect()
    }

    pub(super) fn controls_of(&self, form: usize) -> impl Iterator<Item = usize> {
        self.indices().filter(move |at| {
            matches!(self.dom.tag(*at), "input" | "button" | "select" | "textarea")
                && self.form_of(*at) == Some(form)
        })
    }

    pub(super) fn form_of(&self, at: usize) -> Option<usize> {
        let stated = self.dom.attribute(at, "form").and_then(|id| self.dom.by_id(at, id));
        let mut around =
            self.dom.ancestors(at).take_while(|above| self.dom.tag(*above) != "#document");
        stated.or_else(|| around.find(|above| self.dom.tag(*above) == "form"))
    }

    pub(super) fn kind(&self, at: usize) -> Kind {
        let dom = &self.dom;
        let is_plain_button =
            ["button", "reset"].iter().any(|kind| dom.attribute_is(at, "type", kind));
        match (dom.tag(at), roles::input_type(dom, at), self.roles[at]) {
            _ if self.editors.contains_key(&at) => Kind::CodeEditor,
            (
                _,
                Some("date" | "time" | "datetime-local" | "month" | "week" | "range" | "color"),
                _,
            ) => Kind::Picker,
            ("textarea", ..)
            | (_, Some("text" | "search" | "email" | "tel" | "url" | "number" | "password"), _) => {
                Kind::Field
            }
            (_, Some("file"), _) => Kind::FileInput,
            (_, Some("submit" | "image"), _) => Kind::Submit,
            ("button", ..) if !is_plain_button => Kind::Submit,
            ("select", ..) => Kind::Select,
            (.., roles::FRAME) => Kind::Frame,
            _ if roles::is_editable_zone(dom, at) => Kind::EditableZone,
            (
                ..,
                "radio" | "radiogroup" | "slider" | "spinbutton" | "combobox" | "listbox"
                | "option",
            ) => Kind::Chooser,
            ("input", ..) if roles::is_field(dom, at) => Kind::Chooser,
            _ => Kind::Other,
        }
    }

    fn choices(&self, at: usize) -> Vec<Choice> {
        let dom = &self.dom;
        let is_group = |above: &usize| matches!(self.roles[*above], "radiogroup" | "listbox");
        let group = [at]
            .into_iter()
            .chain(dom.ancestors(at))
            .find(is_group)
            .map_or(0..0, |group| dom.subtree(group));
        let is_sibling = |other: &usize| {
            matches!(self.roles[*other], "radio" | "option")
                && (group.contains(other)
                    || (dom.has(at, "name")
                        && dom.attribute(*other, "name") == dom.attribute(at, "name")))
        };
        let siblings =
            self.indices().filter(is_sibling).map(|other| (other, self.name(other, true).text));
        let options = dom.subtree(at).filter(|inner| {
            dom.tag(*inner) == "option" && !dom.has(*inner, "disabled") && !self.is_sensitive(at)
        });
        let all = options.map(|option| (option, self.option_text(option))).chain(siblings);
        let choice = |(at, text): (usize, String)| Choice {
            node: dom.nodes[at].backend_id,
            text: self.secrets.clean(&text, MAX_NAME),
            value: self.secrets.clean(dom.attribute(at, "value").unwrap_or_default(), MAX_NAME),
        };
        all.take(MAX_CHOICES).map(choice).collect()
    }
}

/// Numbers that stand next to a currency.
fn amounts(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (before, from) = rest.split_at(start);
        let is_part = |(at, c): (usize, char)| {
            let digits =
                || from[at + c.len_utf8()..].bytes().take_while(u8::is_ascii_digit).count();
            c.is_ascii_digit() || (".,'".contains(c) && digits() > 0) || (c == ' ' && digits() == 3)
        };
        let (number, after) = from
            .split_at(from.char_indices().find(|c| !is_part(*c)).map_or(from.len(), |(at, _)| at));
        let leading = CURRENCIES.iter().find(|sign| before.trim_end().ends_with(**sign));
        let trailing = CURRENCIES.iter().find(|sign| after.trim_start().starts_with(**sign));
        rest = after;
        match (leading, trailing) {
            _ if number.len() > 24 || found.len() == MAX_AMOUNTS => {}
            (Some(sign), _) => found.push(format!("{sign}{number}")),
            (None, Some(sign)) => {
                found.push(format!("{number} {sign}"));
                rest = &after.trim_start()[sign.len()..];
            }
            (None, None) => {}
        }
    }
    found
}

#[test]
fn amounts_are_numbers_beside_a_currency() {
    assert_eq!(
        amounts("3 seats: 1 249,90 € 12 months, $5.00, CHF 1'000 or 7 EUR"),
        ["1 249,90 €", "$5.00", "CHF1'000"]
    );
}
