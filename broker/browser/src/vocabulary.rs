//! The words by which an action is recognised, in English, French, German and Spanish.
//!
//! Each is written folded: in lower case, without accents, and with spaces for punctuation.

use guichet_text::words::words;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Category {
    AccessChange,
    Deletion,
    Payment,
    SecretChange,
}

impl Category {
    pub const ALL: [Self; 4] =
        [Self::AccessChange, Self::Deletion, Self::Payment, Self::SecretChange];

    pub fn word(self) -> &'static str {
        match self {
            Self::AccessChange => "access_change",
            Self::Deletion => "deletion",
            Self::Payment => "payment",
            Self::SecretChange => "secret_change",
        }
    }
}

#[rustfmt::skip]
const PAYMENT: &[&str] = &[
    "pay", "place order", "place your order", "confirm order", "buy now", "donate", "be charged",
    "payer", "regler", "commander", "acheter", "valider la commande",
    "confirmer la commande", "finaliser l achat", "valider mon panier", "faire un don",
    "bezahlen", "jetzt zahlen", "kaufen", "bestellen", "bestellung abschliessen",
    "zur kasse", "spenden",
    "pagar", "comprar", "realizar pedido", "realizar el pedido", "confirmar pedido",
    "confirmar el pedido", "finalizar compra", "finalizar la compra", "donar",
];

/// On a button these words mean a payment. In a link they name a page, or a repository.
const PAYMENT_NOUNS: &[&str] =
    &["payment", "checkout", "purchase", "paiement", "reglement", "zahlung", "pago"];

#[rustfmt::skip]
const ACCESS_CHANGE: &[&str] = &[
    "change visibility", "add collaborator", "add member", "add team member", "impersonate",
    "changer la visibilite", "sichtbarkeit andern", "cambiar visibilidad",
];
/// As a whole label, these leave it to their row to say whose access changes.
#[rustfmt::skip]
const ACCESS_CHANGE_ALONE: &[&str] = &[
    "remove", "transfer", "deactivate", "suspend", "retirer", "entfernen", "quitar",
];
/// One of these near one of [`ACCESS`] is a change of access, as in "Make public".
#[rustfmt::skip]
const GRANTING: &[&str] = &[
    "make", "grant", "promote", "demote", "transfer", "invite", "remove", "disable", "deactivate",
    "suspend", "turn off",
    "rendre", "accorder", "transferer", "inviter", "retirer", "desactiver",
    "machen", "gewahren", "entziehen", "ubertragen", "einladen", "entfernen", "deaktivieren",
    "hacer", "conceder", "transferir", "invitar", "quitar", "desactivar",
];
/// "2FA" reads as `fa`, since digits separate words.
#[rustfmt::skip]
const ACCESS: &[&str] = &[
    "public", "private", "access", "admin", "administrator", "superuser", "owner", "ownership", "role",
    "permission", "permissions", "member", "collaborator", "user", "account", "sign in", "fa", "mfa",
    "two factor",
    "acces", "administrateur", "propriete", "membre", "utilisateur", "compte",
    "offentlich", "zugriff", "besitz", "mitglied", "benutzer", "konto",
    "publico", "acceso", "administrador", "propiedad", "miembro", "usuario", "cuenta",
];
/// A form with a box of such a name decides who may do what.
#[rustfmt::skip]
const PRIVILEGES: &[&str] = &[
    "admin", "administrator", "superuser", "staff status", "disable sign in",
    "administrateur", "super utilisateur", "administrador", "superusuario",
];

#[rustfmt::skip]
const DELETION: &[&str] = &[
    "delete", "erase", "empty trash", "remove permanently", "permanently remove",
    "supprimer", "effacer", "vider la corbeille",
    "loschen", "loeschen", "endgultig entfernen", "papierkorb leeren",
    "eliminar", "borrar", "suprimir", "vaciar papelera", "vaciar la papelera",
];

/// How a confirmation announces a deletion. In a label these often name a list, as "Deletion log" does.
#[rustfmt::skip]
const DELETION_IN_PROSE: &[&str] = &[
    "be deleted", "permanently deleted", "be erased", "permanently erased", "permanently removed",
    "removed permanently", "be destroyed", "destroy", "deleting", "deletion", "deletes",
    "sera supprime", "sera supprimee", "seront supprimes", "seront supprimees", "suppression",
    "definitivement supprime", "definitivement supprimes",
    "geloscht", "loschung",
    "eliminara", "eliminaran", "borrara", "borraran", "eliminacion",
];

const REVOCATION: &[&str] = &["revoke", "revoquer", "widerrufen", "revocar"];

/// One of these near one of [`SECRETS`] is a change of secret, as in "Reset registration token".
#[rustfmt::skip]
const REPLACING: &[&str] = &[
    "change", "reset", "generate", "regenerate", "rotate", "renew", "roll", "replace",
    "changer", "modifier", "reinitialiser", "generer", "regenerer", "renouveler",
    "andern", "aendern", "zurucksetzen", "generieren", "erneuern",
    "cambiar", "restablecer", "generar", "regenerar", "rotar", "renovar",
];
#[rustfmt::skip]
const SECRETS: &[&str] = &[
    "password", "passwords", "passphrase", "secret", "secrets", "token", "tokens", "key", "keys",
    "credential", "credentials", "recovery codes",
    "mot de passe", "cle", "jeton",
    "passwort", "kennwort", "schlussel", "geheimnis",
    "contrasena", "clave", "secreto",
];
const MAX_WORDS_BETWEEN: usize = 3;

/// A label with one of these agrees to something that is said elsewhere.
#[rustfmt::skip]
const AGREEING: &[&str] = &[
    "yes", "ok", "okay", "continue", "confirm", "proceed", "sure", "understand", "accept", "agree",
    "submit", "go ahead", "do it",
    "oui", "continuer", "confirmer", "valider", "accepter", "d accord",
    "ja", "weiter", "fortfahren", "bestatigen",
    "si", "continuar", "confirmar", "aceptar",
];

/// Only a whole label counts: "Cancel subscription" and "Close account" decline nothing.
#[rustfmt::skip]
const DECLINING: &[&str] = &[
    "cancel", "no", "close", "dismiss", "back", "go back", "not now", "no thanks", "keep it",
    "no keep it", "no cancel", "no take me back",
    "annuler", "non", "fermer", "retour",
    "abbrechen", "nein", "schliessen", "zuruck",
    "cancelar", "cerrar", "volver",
];

#[rustfmt::skip]
const SAVING: &[&str] = &[
    "save", "update", "set", "create", "add", "apply", "change",
    "enregistrer", "mettre a jour", "creer", "ajouter", "modifier",
    "speichern", "aktualisieren", "erstellen", "hinzufugen",
    "guardar", "actualizar", "crear", "anadir",
];

#[rustfmt::skip]
const SIGNING_IN: &[&str] = &[
    "sign in", "signin", "log in", "login", "log on", "unlock",
    "connexion", "se connecter", "anmelden", "einloggen", "iniciar sesion", "acceder",
];

/// A text as folded words, in which phrases are sought as consecutive whole words.
pub struct Wording(pub Vec<String>);

impl Wording {
    /// Digits separate words, so that "Delete3" reads as "delete".
    pub fn of(text: &str) -> Self {
        Self(words(&text.replace(char::is_numeric, " ")))
    }

    pub fn names(&self, category: Category) -> bool {
        self.commands(category) || (category == Category::Payment && self.has(PAYMENT_NOUNS))
    }

    pub fn commands(&self, category: Category) -> bool {
        match category {
            Category::AccessChange => {
                self.has(ACCESS_CHANGE)
                    || self.is(ACCESS_CHANGE_ALONE)
                    || self.pairs(GRANTING, ACCESS)
            }
            Category::Deletion => self.has(DELETION),
            Category::Payment => self.has(PAYMENT),
            Category::SecretChange => self.has(REVOCATION) || self.pairs(REPLACING, SECRETS),
        }
    }

    pub fn names_a_privilege(&self) -> bool {
        self.has(PRIVILEGES)
    }

    pub fn announces_a_deletion(&self) -> bool {
        self.has(DELETION_IN_PROSE)
    }

    pub fn agrees(&self) -> bool {
        self.has(AGREEING)
    }

    pub fn declines(&self) -> bool {
        self.is(DECLINING)
    }

    pub fn saves(&self) -> bool {
        self.has(SAVING)
    }

    pub fn signs_in(&self) -> bool {
        self.has(SIGNING_IN)
    }

    fn pairs(&self, verbs: &[&str], nouns: &[&str]) -> bool {
        let nouns: Vec<_> = self.places(nouns).collect();
        self.places(verbs).any(|verb| {
            nouns.iter().any(|noun| {
                noun.start <= verb.end + MAX_WORDS_BETWEEN
                    && verb.start <= noun.end + MAX_WORDS_BETWEEN
            })
        })
    }

    fn is(&self, labels: &[&str]) -> bool {
        labels.contains(&self.0.join(" ").as_str())
    }

    pub fn has(&self, phrases: &[&str]) -> bool {
        self.places(phrases).next().is_some()
    }

    fn places(&self, phrases: &[&str]) -> impl Iterator<Item = std::ops::Range<usize>> {
        phrases.iter().flat_map(move |phrase| {
            let length = phrase.split(' ').count();
            let windows = self.0.windows(length).enumerate();
            let found = windows.filter(move |(_, window)| phrase.split(' ').eq(*window));
            found.map(move |(start, _)| start..start + length)
        })
    }
}

#[test]
fn every_phrase_is_written_folded() {
    let lists = [
        ACCESS_CHANGE,
        ACCESS_CHANGE_ALONE,
        GRANTING,
        ACCESS,
        PRIVILEGES,
        PAYMENT_NOUNS,
        PAYMENT,
        DELETION,
        DELETION_IN_PROSE,
        REVOCATION,
        REPLACING,
        SECRETS,
        AGREEING,
        DECLINING,
        SAVING,
        SIGNING_IN,
    ];
    for phrase in lists.concat() {
        assert_eq!(words(phrase).join(" "), phrase);
    }
}
