//! Which actions wait for a person. Signals only ever add a lock, and no setting removes one.

use std::collections::BTreeSet;

use guichet_protocol::browser::reader::{Password, Surroundings};
use guichet_text::secrets::unescape;
use guichet_text::words::{identifier_words, words};
use guichet_vault::profile::lists;
use guichet_vault::{Origin, Profile};

use crate::vocabulary::{Category, Wording};

/// A link's label or an address segment with more words than this is a name, not a command.
const MAX_COMMAND_WORDS: usize = 3;

#[derive(Clone, Default)]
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

    /// The last lines of a question.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let categories = Vec::from_iter(self.categories.iter().copied()).join(", ");
        let names = Vec::from_iter(self.names.iter().cloned()).join(", ");
        let locked = self.is_locked().then(|| format!("Locked as: {categories}"));
        locked.into_iter().chain([format!("Signals: {names}")])
    }

    /// The locks that the profile adds. They always ask before the action, since they cover changes
    /// that might not appear in any request.
    pub fn operators_rules<'a>(
        &mut self,
        texts: impl IntoIterator<Item = &'a str>,
        origins: [&str; 2],
        profile: &Profile,
    ) {
        self.phrases(texts, profile);
        let mut parsed = origins.into_iter().filter_map(|origin| Origin::parse(origin).ok());
        if parsed.any(|origin| lists(&profile.confirm_each_change, &origin)) {
            self.question("confirm_each_change");
        }
    }

    pub fn phrases<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>, profile: &Profile) {
        let phrases: Vec<_> = profile.locked_phrases.iter().map(|it| words(it).join(" ")).collect();
        let phrases: Vec<_> = phrases.iter().map(String::as_str).collect();
        let mut readings =
            texts.into_iter().flat_map(|text| [words(text), identifier_words(&unescape(text))]);
        if !phrases.is_empty() && readings.any(|words| Wording(words).has(&phrases)) {
            self.categories.insert("operators_phrase");
            self.question("locked_phrases");
        }
    }

    pub fn reused_password(&mut self) {
        self.lock(Category::SecretChange, "stored_password_as_a_new_one");
    }

    /// The page itself has asked whether to go on.
    pub fn page_question(&mut self) {
        self.categories.insert("confirmed_action");
        self.question("dialog_question");
    }

    /// Adds a signal that asks the operator but is not a lock, and so takes no capture.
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

    /// A heading such as "Make a repository public" says little of each control beneath it.
    pub fn heading(&mut self, text: &str) {
        let wording = Wording::of(text);
        for category in [Category::Deletion, Category::Payment, Category::SecretChange] {
            if wording.names(category) {
                self.lock(category, &format!("vocabulary_{}", category.word()));
            }
        }
    }

    /// Where writes are held, a link matters only if it reads as a command, which a GET could carry out.
    pub fn link(&mut self, label: &str, address: &str) {
        let address = unescape(address);
        let steps = address.split(['/', '?', '&', '=', '#']).map(identifier_words);
        let is_a_number = |word: &String| word.chars().all(char::is_numeric);
        let steps: Vec<_> = steps.filter(|words| !words.iter().all(is_a_number)).collect();
        // As in `/user/7/disable`. A last step of `new` names a form.
        let pairs = steps.windows(2).filter(|pair| pair[1] != ["new"]).map(<[_]>::concat);
        let wordings = steps.iter().cloned().chain(pairs).map(Wording);
        for wording in
            wordings.chain([Wording::of(label)]).filter(|it| it.0.len() <= MAX_COMMAND_WORDS)
        {
            for category in Category::ALL.into_iter().filter(|category| wording.commands(*category))
            {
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

        if (label.saves() || label.agrees()) && Wording::of(&around.switches).names_a_privilege() {
            self.lock(Category::AccessChange, "privilege_in_form");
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
                "Make Public",
                "Transfer Ownership",
                "Remove",
                "Disable 2FA",
                "Grant access",
                "Rendre public",
                "Zugriff entziehen",
            ],
            "access_change",
        ),
        (
            &[
                "Remove filter",
                "Public repositories",
                "Add user",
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
