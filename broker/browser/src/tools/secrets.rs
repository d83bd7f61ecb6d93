//! What `fill` types, and `save_secret`. No secret passes through the agent in either direction.

use guichet_protocol::browser::reader::{Kind, Target};
use guichet_vault::credentials::{self, Part, Reference};
use guichet_vault::{Code, Origin, Profile, Result, password};
use serde_json::json;

use super::target::Inspection;
use crate::call::Call;
use crate::locks::Signals;
use crate::request::{Fill, SaveSecret, SecretKind};
use crate::session::writes::SignIn;

#[derive(Default)]
pub struct Typing {
    pub text: String,
    pub sign_in: Option<SignIn>,
    /// The operator's own password is about to become another account's, or the new one.
    pub reuses_a_password: bool,
}

impl Call {
    /// A credential is resolved against the live origin, each time that this runs.
    pub fn typing(
        &self,
        fill: &Fill,
        target: &Target,
        origin: &Origin,
        profile: &Profile,
    ) -> Result<Typing> {
        let takes_text = matches!(
            target.kind,
            Kind::Field | Kind::EditableZone | Kind::CodeEditor | Kind::Picker
        );
        if !takes_text || (fill.text.is_none() && target.kind != Kind::Field) {
            return Err(Code::UnsupportedElement.saying(
                "Only a field, an editable zone or a code editor can be filled, and only a text field takes a credential.",
            ));
        }
        let key = fill.credential_ref.as_ref().map(|reference| reference.key);
        let is_a_password = key == Some(Part::Password) || fill.new_password.is_some();
        if (fill.text.is_some() && target.is_sensitive) || (is_a_password && !target.is_sensitive) {
            return Err(Code::SensitiveValueRefused.into());
        }
        match (&fill.credential_ref, &fill.new_password) {
            (Some(reference), _) => self.stored_typing(reference, target, origin, profile),
            (None, Some(name)) => {
                self.generate_once(name, origin, profile)?;
                let reference = Reference { key: Part::Password, name: Some(name.clone()) };
                self.stored_typing(&reference, target, origin, profile)
            }
            (None, None) => {
                Ok(Typing { text: fill.text.clone().unwrap_or_default(), ..Typing::default() })
            }
        }
    }

    pub fn stored_typing(
        &self,
        reference: &Reference,
        target: &Target,
        origin: &Origin,
        profile: &Profile,
    ) -> Result<Typing> {
        let stored = self.credentials(profile)?;
        let credential = credentials::resolve(&stored, reference, origin, &target.path)?;
        let text = credential.text(reference.key).ok_or(Code::InternalError)?;
        if reference.key == Part::Totp {
            self.session.scrubber.add(&text);
        }
        let sign_in = SignIn::new(credential, (reference.key, &text), target, origin);
        let reuses_a_password = reference.key == Part::Password
            && target.takes_a_new_password
            && !credential.only_by_name
            && sign_in.is_none();
        Ok(Typing { text, sign_in, reuses_a_password })
    }

    /// It is stored before it is typed, so that no account gets a password that nobody has.
    fn generate_once(&self, name: &str, origin: &Origin, profile: &Profile) -> Result<()> {
        if !self.session.generated.borrow().contains(name) {
            let root = self.session.store.root(profile)?;
            credentials::keep(&root, name, origin, Part::Password, &password::generate())?;
            self.session.generated.borrow_mut().insert(name.into());
            self.session
                .notices
                .add(format!("A new password is stored in the vault as the credential `{name}`."));
        }
        Ok(())
    }

    pub async fn save_secret(&mut self, save: &SaveSecret, profile: &Profile) -> Result<()> {
        self.count_action(profile).await?;
        credentials::require_free(&self.credentials(profile)?, &save.name)?;
        let Inspection { place, origin, reading, .. } =
            self.inspect(Some((&save.snapshot_id, save.mark)), false, profile).await?;
        let target =
            reading.target.filter(|target| !target.withheld.is_empty()).ok_or_else(|| {
                Code::UnsupportedElement.saying(
                    "That element shows no withheld value. Give a mark that has `withheld`.",
                )
            })?;
        let part = if save.key == Some(SecretKind::Totp) { Part::Totp } else { Part::Password };

        let mut details = self.details(&place, &target, true, profile).await?;
        details.push(format!("Name, as the agent gives it: {}", self.quoted(&save.name)));
        details.push(
            "The agent never sees the value, and can have it typed on this site only.".into(),
        );
        let mut signals = Signals::default();
        signals.question("save_secret");
        let question = self.question(
            "store a secret that the page shows, as a credential",
            &details,
            &signals,
        );
        self.confirm(&signals, &question, None, profile).await?;

        self.begin(profile).await?;
        credentials::keep(
            &self.session.store.root(profile)?,
            &save.name,
            &origin,
            part,
            &target.withheld,
        )?;
        self.envelope.set(json!({ "credential": { "name": save.name, "key": part.key() } }));
        self.report_action(Some(save.mark.0), profile)
    }
}
