//! Which actions wait for a person. Signals only ever add a lock, and no setting removes one.

use std::collections::BTreeSet;

use guichet_protocol::browser::reader::{Password, Surroundings};
use guichet_text::secrets::unescape;
use guichet_text::words::identifier_words;

use crate::vocabulary::{Category, Wording};

#[derive(Default)]
pub struct Signals {
    pub categories: BTreeSet<&'static str>,
    pub names: BTreeSet<String>,
}

impl Signals {
    pub fn is_locked(&self) -> bool {
        !self.categories.is_empty()
    }

    pub fn asks(&self) -> bool {
        !self.names.is_empty()
    }

    pub fn extend(&mut self, more: Self) {
        self.categories.extend(more.categories);
        self.names.extend(more.names);
    }

    /// One that asks the operator without being a lock, and so takes no capture.
    pub fn question(&mut self, name: &str) {
        self.names.insert(name.into());
    }

    pub fn card(&mut self, name: &str) {
        self.lock(Category::Payment, name);
    }

    pub fn declared(&mut self, declared: &str) {
        for category in Category::ALL.into_iter().filter(|it| it.word() == declared) {
            self.lock(category, "declared_category");
        }
    }

    /// For a label or an address. In an address, capitals begin words too.
    pub fn wording(&mut self, text: &str) {
        let is_address = text.contains(['/', '?', '=']) && !text.contains(' ');
        let as_address = is_address.then(|| Wording(identifier_words(&unescape(text))));
        for wording in as_address.into_iter().chain([Wording::of(text)]) {
            for category in Category::ALL.into_iter().filter(|category| wording.names(*category)) {
                self.lock(category, &format!("vocabulary_{}", category.word()));
            }
        }
    }

    /// For sentences, which say "will be deleted" where a label says "Delete".
    pub fn prose(&mut self, text: &str) {
        self.wording(text);
        if Wording::of(text).announces_a_deletion() {
            self.lock(Category::Deletion, "vocabulary_deletion");
        }
    }

    /// For a button that is about to be pressed. The last step of a deletion often reads only "OK".
    pub fn surroundings(&mut self, around: &Surroundings) {
        let label = Wording::of(&around.label);
        if label.declines() {
            return;
        }
        let is_confirmation_form = around.submission.as_ref().is_some_and(|form| form.is_bare)
            && around.nearby.contains('?');
        match &around.dialog {
            Some(dialog) => self.prose(dialog),
            None if label.agrees() => {
                [&around.nearby, &around.page].into_iter().for_each(|text| self.prose(text))
            }
            None if is_confirmation_form => self.prose(&around.nearby),
            None => {}
        }
        if let Some(form) = &around.submission {
            self.wording(&form.own_path);
            self.wording(&form.hidden_values);
        }

        let sends_the_password = around.submission.is_some() || label.saves() || label.agrees();
        let sets_a_password = match around.password {
            Some(Password::New) => sends_the_password && !label.signs_in(),
            Some(Password::Unstated) => label.saves(),
            Some(Password::Current) | None => false,
        };
        if sets_a_password {
            self.lock(Category::SecretChange, "password_in_form");
        }
    }

    fn lock(&mut self, category: Category, name: &str) {
        self.categories.insert(category.word());
        self.question(name);
    }
}

#[test]
fn phrases_count_as_whole_words_in_four_languages() {
    let categories = |text| {
        let mut signals = Signals::default();
        signals.wording(text);
        Vec::from_iter(signals.categories).join(" ")
    };
    for (texts, category) in [
        (
            &[
                "Pay now!",
                "Finaliser l’achat",
                "Zahlungspflichtig bestellen",
                "Bestellung abschließen",
                "Realizar pedido",
            ][..],
            "payment",
        ),
        (
            &[
                "Dеlete account",
                "Konto löschen",
                "Delete3",
                "Eliminar cuenta",
                "/api/deleteUser?id=1",
                "/a?do=%64elete",
            ],
            "deletion",
        ),
        (
            &[
                "Réinitialiser le mot de passe",
                "Passwort ändern",
                "Cambiar la contraseña",
                "Regenerate Secret",
                "Reset registration token",
                "Token neu generieren",
            ],
            "secret_change",
        ),
        (
            &[
                "recommander",
                "Display",
                "PayPal help",
                "Deleted items",
                "Password",
                "Reset filters",
                "Deletion log",
                "Einkaufen",
                "/payload",
            ],
            "",
        ),
    ] {
        texts.iter().for_each(|text| assert_eq!(categories(text), category, "{text}"));
    }
}
