//! Finds the form that could be a step of signing in.

use guichet_protocol::browser::reader::{Kind, SignInForm};

use crate::browser::reader::outline::MAX_NAME;
use crate::browser::reader::page::Page;
use crate::browser::reader::roles;

impl Page<'_> {
    /// It has at most one field each for a name, a password and a code.
    pub fn sign_in_form(&self) -> Option<SignInForm> {
        let dom = &self.dom;
        let is_field = |at: &usize| {
            self.sights[*at].is_visible
                && dom.tag(*at) == "input"
                && self.kind(*at) == Kind::Field
                && self.roles[*at] != "searchbox"
                && !dom.has(*at, "readonly")
                && !self.code_boxes.iter().any(|row| row[1..].contains(at))
        };
        let fields = Vec::from_iter(self.indices().filter(is_field));
        let first = fields.iter().find(|at| self.is_sensitive(**at)).or(fields.first())?;
        let form = self.form_of(*first);
        let is_password = |at: usize| {
            roles::input_type(dom, at) == Some("password")
                && !dom.attribute_is(at, "autocomplete", "one-time-code")
                && !self.code_boxes.iter().flatten().any(|other| *other == at)
        };
        let (mut username, mut password, mut code) = (None, None, None);
        for at in fields.into_iter().filter(|at| self.form_of(*at) == form) {
            let slot = match () {
                () if is_password(at) => &mut password,
                () if self.is_sensitive(at) => &mut code,
                () => &mut username,
            };
            if slot.replace(dom.nodes[at].id).is_some() {
                return None;
            }
        }
        let is_its_button = |at: &usize| {
            self.roles[*at] == "button" && self.sights[*at].is_visible && self.form_of(*at) == form
        };
        let labels = self.indices().filter(is_its_button).map(|at| self.name(at, true).text);
        let buttons = self.secrets.clean(&Vec::from_iter(labels).join(" ; "), MAX_NAME);
        Some(SignInForm { username, password, code, buttons })
    }
}
