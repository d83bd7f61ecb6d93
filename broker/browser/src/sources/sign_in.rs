//! Signs in for a check, on the pages that a credential names, and on no other.

use std::time::{Duration, Instant};

use guichet_protocol::browser::NodeId;
use guichet_protocol::browser::driver::{Command, Document, Gesture, Key, Place};
use guichet_protocol::browser::reader::{Aim, Kind, Purpose, SignInForm};
use guichet_protocol::sha256_hex;
use guichet_vault::credentials::{self, Part, Reference};
use guichet_vault::{Code, Origin};

use super::{Failure, Result, Visit};
use crate::call::capture::Extras;
use crate::tools::gesture::entering;

/// A name, a password and a code may each have a page of their own.
const MAX_STEPS: usize = 3;
const STEP_QUIET: Duration = Duration::from_millis(300);
const STEP_WAIT: Duration = Duration::from_secs(10);
/// After a failed sign-in, the secret is not sent again for this long, to avoid an account lockout.
const PAUSE: Duration = Duration::from_secs(300);

impl Visit<'_> {
    pub(super) fn has_credential_for(&self, url: &str) -> bool {
        [Part::Username, Part::Password, Part::Totp]
            .into_iter()
            .any(|part| self.digest_of(part, url).is_ok())
    }

    /// Stands for one part of the credential that names this page.
    fn digest_of(&self, key: Part, url: &str) -> Result<String> {
        let (origin, rest) = Origin::split(url).map_err(Failure::bad_address)?;
        let path = rest.split('#').next().unwrap_or_default();
        let stored = self.call.credentials(self.profile)?;
        let credential =
            credentials::resolve(&stored, &Reference { key, name: None }, &origin, path)?;
        if credential.sign_in_paths.is_empty() {
            return Err(Code::CredentialNotBound.into());
        }
        let parts = [&credential.username, &credential.password, &credential.totp];
        Ok(sha256_hex(serde_json::json!([origin.to_string(), key.key(), parts]).to_string()))
    }

    /// The tab shows a sign-in page. Returns the digests of the secrets that were sent.
    pub(super) async fn sign_in(&mut self) -> Result<Vec<String>> {
        let mut sent = Vec::new();
        for step in 0..MAX_STEPS {
            let (document, _) = self.settle(STEP_QUIET, STEP_WAIT).await?;
            let view = self.glance(&document, &self.wanted(1)).await?;
            let form = view.excerpt.and_then(|excerpt| excerpt.sign_in);
            let fields = form.map(|form| self.fillable(&form, &view.url, step)).unwrap_or_default();
            if fields.is_empty() && step == 0 {
                return Err(Failure::signed_out(&self.call.shown_address(&view.url, self.profile)));
            } else if fields.is_empty() || fields.iter().any(|(.., digest)| sent.contains(digest)) {
                break;
            }
            let secrets = fields.iter().filter(|(part, ..)| *part != Part::Username);
            let secrets = Vec::from_iter(secrets.map(|(.., digest)| digest.clone()));
            self.note_attempt(&secrets)?;
            sent.extend(secrets);
            self.submit(&document, &fields).await?;
        }
        self.settle(STEP_QUIET, STEP_WAIT).await?;
        Ok(sent)
    }

    /// A lone text field is taken for the user's name only on the first page.
    fn fillable(&self, form: &SignInForm, url: &str, step: usize) -> Vec<(Part, NodeId, String)> {
        let username = form.username.filter(|_| step == 0 || form.password.is_some());
        let fields =
            [(Part::Username, username), (Part::Password, form.password), (Part::Totp, form.code)];
        let fillable =
            |(part, node): (_, Option<_>)| Some((part, node?, self.digest_of(part, url).ok()?));
        fields.into_iter().filter_map(fillable).collect()
    }

    fn note_attempt(&self, secrets: &[String]) -> Result<()> {
        let mut failed = self.call.session.failed_sign_ins.borrow_mut();
        failed.retain(|_, when| when.elapsed() < PAUSE);
        if secrets.iter().any(|digest| failed.contains_key(digest)) {
            let message = "the stored credential failed to sign in a moment ago, and is not tried again for five minutes";
            return Err(Failure::new("sign_in_paused", message));
        }
        failed.extend(secrets.iter().map(|digest| (digest.clone(), Instant::now())));
        Ok(())
    }

    /// `content` is what the source's address gave afterwards.
    pub(super) fn conclude_sign_in(
        &self,
        sent: &[String],
        content: Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        if content.as_ref().is_err_and(Failure::is_signed_out) {
            let message = "the stored credential failed to sign in; check its password and its seed, and that its \
                sign-in paths name every step, the one-time code's too";
            return Err(Failure::new("sign_in_failed", message));
        }
        self.call.session.failed_sign_ins.borrow_mut().retain(|digest, _| !sent.contains(digest));
        content
    }

    async fn submit(
        &mut self,
        document: &Document,
        fields: &[(Part, NodeId, String)],
    ) -> Result<()> {
        let origin = Origin::parse(&document.origin).map_err(Failure::bad_address)?;
        let capture = self.call.capture(document, Extras::default(), self.profile).await?;
        let act = |gesture| {
            let place = Place { document: document.clone(), frame: None };
            self.call.session.driver.run(Command::Act {
                place,
                gesture,
                downloads: None,
                holds_reads: false,
            })
        };
        let mut last = None;
        for (key, node, _) in fields {
            let reading = self
                .call
                .read_for_the_vault(capture.clone(), Purpose::Inspect(Aim::Node(*node)))
                .await?;
            let field = reading.target.filter(|it| it.kind == Kind::Field && it.frame.is_none());
            let field = field
                .filter(|it| it.is_sensitive || *key == Part::Username)
                .ok_or(Code::UnsupportedElement)?;
            let typing = self.call.stored_typing(
                &Reference { key: *key, name: None },
                &field,
                &origin,
                self.profile,
            )?;
            if typing.reuses_a_password {
                return Err(Failure::new("sign_in_failed", "the site asks for a new password"));
            }
            self.call.with_tab(|tab| tab.sign_in = typing.sign_in.or(tab.sign_in.take()))?;
            act(entering(typing.text, &field)).await?;
            last = Some(field.node);
        }
        // A form may have sent itself at the code's last digit.
        let _ = act(Gesture::Press { node: last, key: Key::Enter }).await;
        Ok(())
    }
}
