//! What lies around an element: its item, its dialog, its form, and the page's prose.

use guichet_protocol::browser::Style;
use guichet_protocol::browser::reader::{Kind, Password, Submission, Surroundings};
use guichet_text::words::identifier_words;

use super::outline::MAX_NAME;
use super::page::Page;
use super::roles;
use super::sensitive::Sensitivity;
use super::target::MAX_WORDING;

/// Libraries that give their dialogs no role still name them so.
const DIALOG_CLASSES: &[&str] = &["modal", "dialog", "popover", "popconfirm", "popup"];
/// A longer hidden value is a token or somebody's text, and not the name of an action.
const MAX_ACTION_BYTES: usize = 40;
const MAX_SWITCHES: usize = 50;
/// A script that can write has one of these, or one of the methods in quotes.
const SENDING: &[&str] = &["method", "sendBeacon", "Worker", "import", "ubmit(", ".post("];
const METHODS: &[&str] = &["POST", "PUT", "PATCH", "DELETE"];
#[rustfmt::skip]
const NEW_PASSWORD_WORDS: &[&str] = &[
    "new", "confirm", "confirmation", "repeat", "retype", "again", "nouveau", "neu", "neues", "nueva",
];

impl Page<'_> {
    /// `button` is what a click or Enter on `at` presses.
    pub fn surroundings(&self, at: usize, button: Option<usize>) -> Surroundings {
        let dom = &self.dom;
        let clean = |text: String| self.secrets.clean(&text, MAX_WORDING);
        let (dialog, form) = (self.dialog_around(at), self.form_of(at));
        let main = dom.ancestors(at).find(|above| self.roles[*above] == "main").unwrap_or(0);
        let submits = matches!(self.kind(at), Kind::Submit | Kind::Field);
        Surroundings {
            label: clean(button.map(|button| self.name(button, true).text).unwrap_or_default()),
            dialog: dialog.map(|dialog| clean(self.prose(dialog))),
            nearby: clean(self.prose(self.nearest_prose(at))),
            page: clean(format!("{} ; {}", dom.document_of(at).title, self.prose(main))),
            submission: form.filter(|_| submits).map(|form| self.submission(form)),
            password: self.password_in(form.or(dialog).unwrap_or(0)),
            switches: clean(
                self.switches(form.or(dialog).unwrap_or_else(|| self.nearest_prose(at))),
            ),
        }
    }

    fn switches(&self, scope: usize) -> String {
        let is_switch = |at: &usize| matches!(self.roles[*at], "checkbox" | "switch");
        let switches = self.dom.subtree(scope).filter(is_switch).take(MAX_SWITCHES);
        Vec::from_iter(switches.map(|at| self.name(at, true).text)).join(" ; ")
    }

    /// Whether a write could show what a gesture does. A page with no script that can send one,
    /// and no form that posts, does whatever it does in some other way.
    pub fn can_send(&self) -> bool {
        let dom = &self.dom;
        let is_a_method =
            |quoted: &str| METHODS.iter().any(|method| quoted.eq_ignore_ascii_case(method));
        let sends = |code: &str| {
            SENDING.iter().any(|word| code.contains(word))
                || code.split(['\'', '"', '`']).any(is_a_method)
        };
        self.indices().any(|at| match dom.tag(at) {
            "form" if dom.attribute_is(at, "method", "post") => true,
            "script" => {
                dom.has(at, "src") || dom.children(at).any(|code| sends(&dom.nodes[code].text))
            }
            _ => {
                dom.nodes[at].attributes().any(|(name, code)| name.starts_with("on") && sends(code))
            }
        })
    }

    pub fn says_new(&self, field: usize) -> bool {
        let dom = &self.dom;
        let stated = ["name", "id"].map(|name| dom.attribute(field, name).unwrap_or_default());
        let words =
            identifier_words(&format!("{} {}", stated.join(" "), self.name(field, false).text));
        dom.attribute(field, "autocomplete").is_some_and(|tokens| tokens.contains("new-password"))
            || words.iter().any(|word| NEW_PASSWORD_WORDS.contains(&word.as_str()))
    }

    /// What a person reads before they press the element.
    pub fn prompt(&self, at: usize) -> String {
        self.visible_text(self.dialog_around(at).unwrap_or_else(|| self.nearest_prose(at)))
    }

    /// The text of the element's row. Where a list is made of plain boxes, that is the largest
    /// short one around the element that holds no other element of the same role and name.
    pub fn item_text(&self, at: usize) -> String {
        let own = self.visible_text(at);
        let says_more = |text: &String| text.trim().len() > own.trim().len();
        if let Some(row) = self.row(at).map(|row| self.visible_text(row)).filter(says_more) {
            return row;
        }
        let name = self.name(at, true).text;
        let is_twin = |other: usize| {
            other != at
                && self.roles[other] == self.roles[at]
                && self.sights[other].is_visible
                && self.is_marked(other)
                && self.name(other, true).text.trim() == name.trim()
        };
        let boxes =
            self.dom.ancestors(at).take_while(|above| !self.dom.subtree(*above).any(is_twin));
        let mut texts = boxes.map(|above| self.visible_text(above)).filter(says_more);
        let smallest = texts.next();
        let is_short = |text: &String| self.secrets.clean(text, usize::MAX).len() <= MAX_NAME;
        texts.take_while(is_short).last().or(smallest).unwrap_or_default()
    }

    fn dialog_around(&self, at: usize) -> Option<usize> {
        let dom = &self.dom;
        let is_named_like_one = |above: usize| {
            let classes = identifier_words(dom.attribute(above, "class").unwrap_or_default());
            matches!(dom.style(above, Style::Position), "fixed" | "absolute")
                && !matches!(dom.tag(above), "html" | "body")
                && classes.iter().any(|word| DIALOG_CLASSES.contains(&word.as_str()))
        };
        let is_dialog = |above: &usize| {
            matches!(self.roles[*above], "dialog" | "alertdialog" | "tooltip")
                || dom.attribute_is(*above, "aria-modal", "true")
                || dom.has(*above, "popover")
                || is_named_like_one(*above)
        };
        dom.ancestors(at).filter(is_dialog).find(|dialog| self.has_prose(*dialog))
    }

    fn nearest_prose(&self, at: usize) -> usize {
        self.dom.ancestors(at).find(|above| self.has_prose(*above)).unwrap_or(0)
    }

    fn has_prose(&self, at: usize) -> bool {
        self.prose(at).contains(char::is_alphabetic)
    }

    /// Without the labels of controls: a "Delete" button says nothing of the "Save" beside it.
    fn prose(&self, at: usize) -> String {
        let is_control = |at: usize| roles::is_marked(self.roles[at]);
        let is_in_control = |inner: usize| {
            is_control(inner)
                || self.dom.ancestors(inner).take_while(|above| *above > at).any(is_control)
        };
        self.text(at, |inner| self.sights[inner].is_visible && !is_in_control(inner))
    }

    fn submission(&self, form: usize) -> Submission {
        let dom = &self.dom;
        let fields = self.controls_of(form).filter(|control| roles::is_field(dom, *control));
        let (hidden, shown): (Vec<_>, Vec<_>) =
            fields.partition(|field| roles::input_type(dom, *field) == Some("hidden"));
        let is_action =
            |value: &&str| value.len() <= MAX_ACTION_BYTES && !value.contains([' ', '/']);
        let values = hidden.iter().filter_map(|field| dom.attribute(*field, "value"));
        let words: Vec<_> = values.filter(is_action).flat_map(identifier_words).collect();

        let goes_to_own_page = dom.attribute(form, "action").is_none_or(str::is_empty);
        let address =
            dom.document_of(form).url.split(['?', '#']).next().filter(|_| goes_to_own_page);
        let path = address.and_then(|address| address.splitn(4, '/').nth(3)).unwrap_or_default();
        Submission {
            own_path: self.secrets.clean(&format!("/{path}"), MAX_WORDING),
            hidden_values: self.secrets.clean(&words.join(" "), MAX_WORDING),
            is_bare: shown.is_empty(),
        }
    }

    /// `None` unless a password has been entered beneath `scope`.
    fn password_in(&self, scope: usize) -> Option<Password> {
        let dom = &self.dom;
        let completes = |at: usize, token: &str| {
            dom.attribute(at, "autocomplete").is_some_and(|tokens| tokens.contains(token))
        };
        let takes_a_password = |at: &usize| {
            self.sensitivity[*at] == Sensitivity::Secret
                && self.sights[*at].is_visible
                && !completes(*at, "one-time-code")
                && !self.code_boxes.iter().flatten().any(|other| other == at)
        };
        let fields: Vec<_> = match dom.tag(scope) {
            "form" => self.controls_of(scope).filter(takes_a_password).collect(),
            _ => dom.subtree(scope).filter(takes_a_password).collect(),
        };
        let filled: Vec<_> =
            fields.into_iter().filter(|at| !dom.nodes[*at].value.is_empty()).collect();
        match filled[..] {
            [] => None,
            [only] if completes(only, "current-password") => Some(Password::Current),
            [only] if !self.says_new(only) => Some(Password::Unstated),
            _ => Some(Password::New),
        }
    }
}
