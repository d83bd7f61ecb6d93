//! The one verdict on each request that the driver holds.

use std::rc::Rc;

use guichet_protocol::browser::driver::{Held, Need, Verdict};
use guichet_vault::Origin;
use guichet_vault::credentials::{self, Part, Reference};
use serde_json::json;

use super::counted::CountedTabs;
use super::log::Log;
use super::origins::{Asking, Origins, Standing};
use super::scrubber::Scrubber;
use super::store::Store;
use super::writes::Writes;

pub struct Requests {
    store: Rc<Store>,
    scrubber: Rc<Scrubber>,
    log: Rc<Log>,
    counted: Rc<CountedTabs>,
    origins: Rc<Origins>,
    writes: Rc<Writes>,
}

impl Requests {
    pub fn new(
        (store, scrubber, log): (&Rc<Store>, &Rc<Scrubber>, &Rc<Log>),
        counted: &Rc<CountedTabs>,
        origins: &Rc<Origins>,
        writes: &Rc<Writes>,
    ) -> Rc<Self> {
        Rc::new(Self {
            store: store.clone(),
            scrubber: scrubber.clone(),
            log: log.clone(),
            counted: counted.clone(),
            origins: origins.clone(),
            writes: writes.clone(),
        })
    }

    pub async fn judge(&self, held: &Held) -> Verdict {
        match held.need {
            Need::Password => self.sign_in(held).await.unwrap_or(Verdict::Refused),
            Need::Page if !self.origins.admits_request(held).await => Verdict::Refused,
            Need::Page | Need::Resource => self.writes.judge(held).await,
        }
    }

    /// HTTP authentication, with the one credential that could be typed on that page.
    async fn sign_in(&self, held: &Held) -> Option<Verdict> {
        let profile = self.store.profile().ok()?;
        let standing = self.origins.standing(&held.origin, Asking::Never, &profile).await;
        let is_readable = standing.ok()? == Standing::Readable;
        let root = self.store.root(&profile).ok()?;
        let (stored, origin) = (credentials::load(&root).ok()?, Origin::parse(&held.origin).ok()?);
        stored.iter().for_each(|file| self.scrubber.add_credential(file));
        let reference = Reference { key: Part::Password, name: None };
        let credential =
            credentials::resolve(&stored, &reference, &origin, &held.sent.as_ref()?.path).ok()?;
        // A check signs in on a counted origin too, but only where the credential says so.
        let may_sign_in = match self.counted.may_be_private(held) {
            true => !credential.sign_in_paths.is_empty(),
            false => is_readable,
        };
        may_sign_in.then_some(())?;
        let (username, password) = credential.username.clone().zip(credential.password.clone())?;
        let changes = json!({ "origin": self.scrubber.shown(&held.origin, &profile) });
        self.log.event(&root, "http_sign_in", changes).await.ok()?;
        Some(Verdict::SignIn { username, password })
    }
}
