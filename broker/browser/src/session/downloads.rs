//! Downloads: into a folder of the vault for each call, and nowhere between calls.

use std::rc::Rc;

use guichet_protocol::browser::driver::{self, Download};
use guichet_vault::vault::{ROOT, safe_name};
use guichet_vault::{Code, Profile, Result};

use super::notices::Notices;
use super::scrubber::Scrubber;
use super::store::Store;

const FOLDER: &str = "downloads";

pub struct Downloads {
    store: Rc<Store>,
    scrubber: Rc<Scrubber>,
    notices: Rc<Notices>,
}

impl Downloads {
    pub fn new(store: &Rc<Store>, scrubber: &Rc<Scrubber>, notices: &Rc<Notices>) -> Rc<Self> {
        Rc::new(Self { store: store.clone(), scrubber: scrubber.clone(), notices: notices.clone() })
    }

    /// The browser makes the call's own folder, and only if something is downloaded.
    pub fn route(
        &self,
        operation: &str,
        origin: &str,
        profile: &Profile,
    ) -> Result<driver::Downloads> {
        self.store.root(profile)?.folder(FOLDER)?;
        let folder = self.store.vault(profile)?.point.join(ROOT).join(FOLDER).join(operation);
        Ok(driver::Downloads {
            folder: folder.to_str().ok_or(Code::InternalError)?.into(),
            max_bytes: profile.limits.max_download_mib << 20,
            origin: origin.into(),
            operation: operation.into(),
        })
    }

    pub fn file(&self, download: &Download) {
        self.notices.add(match self.keep_or_remove(download) {
            Ok(Some(name)) => format!(
                "A download was saved in the vault as {FOLDER}/{}/{}. No tool reads it.",
                download.operation,
                if download.is_of_the_page { &name } else { "" }
            ),
            _ => {
                "A download failed, or was larger than the profile allows. It was not kept.".into()
            }
        });
    }

    fn keep_or_remove(&self, download: &Download) -> Result<Option<String>> {
        let all = self.store.root(&self.store.profile()?)?.folder(FOLDER)?;
        let Some(folder) = all.existing(&download.operation)? else { return Ok(None) };
        if !download.is_complete {
            folder.remove(&download.file);
            folder.remove(&format!("{}.crdownload", download.file));
            all.remove(&download.operation);
            return Ok(None);
        }
        let (wanted, taken) =
            (safe_name(&self.scrubber.clean(&download.name, 1_024)), folder.names()?);
        let (stem, extension) = wanted.split_at(wanted.rfind('.').unwrap_or(wanted.len()));
        let mut names = [wanted.clone()]
            .into_iter()
            .chain((1..).map(|n: u32| format!("{stem}-{n}{extension}")));
        let name = names.find(|name| !taken.contains(name)).ok_or(Code::InternalError)?;
        folder.make_private(&download.file)?;
        folder.rename(&download.file, &name)?;
        Ok(Some(name))
    }
}
