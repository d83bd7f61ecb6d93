//! Downloads: into a folder of the vault for each call, and nowhere between calls.

use std::cell::RefCell;
use std::io::{BufRead, BufReader};
use std::rc::Rc;

use guichet_protocol::browser::driver::{self, Download};
use guichet_vault::vault::{ROOT, safe_name};
use guichet_vault::{Code, Folder, Profile, Result};
use nix::fcntl::OFlag;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::counted::CountedTabs;
use super::notices::Notices;
use super::scrubber::Scrubber;
use super::store::Store;

pub const FOLDER: &str = "downloads";
const MAX_TOLD: usize = 16;
const NOT_KEPT: &str = "A download failed, or was larger than the profile allows. It was not kept.";

/// Where a download is, in [`FOLDER`].
pub struct Kept {
    pub operation: String,
    pub name: String,
}

pub struct Downloads {
    store: Rc<Store>,
    scrubber: Rc<Scrubber>,
    notices: Rc<Notices>,
    counted: Rc<CountedTabs>,
    /// For the next result.
    untold: RefCell<Vec<Value>>,
    of_a_check: RefCell<Option<Result<Kept>>>,
}

impl Downloads {
    pub fn new(
        store: &Rc<Store>,
        scrubber: &Rc<Scrubber>,
        notices: &Rc<Notices>,
        counted: &Rc<CountedTabs>,
    ) -> Rc<Self> {
        Rc::new(Self {
            store: store.clone(),
            scrubber: scrubber.clone(),
            notices: notices.clone(),
            counted: counted.clone(),
            untold: RefCell::default(),
            of_a_check: RefCell::default(),
        })
    }

    pub fn take_untold(&self) -> Vec<Value> {
        self.untold.take()
    }

    /// The latest download of a check's tab, once it has ended.
    pub fn take_for_a_check(&self) -> Option<Result<Kept>> {
        self.of_a_check.take()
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
        let kept = self.keep_or_remove(download).ok().flatten();
        if self.counted.is_private(&download.tab) {
            let kept = kept.map(|(_, name)| Kept { operation: download.operation.clone(), name });
            self.of_a_check.replace(Some(kept.ok_or_else(|| Code::LimitReached.saying(NOT_KEPT))));
            return;
        }
        let Some((folder, name)) = kept else { return self.notices.add(NOT_KEPT) };
        let mut path = format!("{FOLDER}/{}/", download.operation);
        // Whoever made the file chose its name, its size and its hash.
        if download.is_of_the_page && !self.counted.holds(&download.tab) {
            path += &name;
            let mut untold = self.untold.borrow_mut();
            if let Some((bytes, sha256)) =
                measure(&folder, &name).filter(|_| untold.len() < MAX_TOLD)
            {
                untold.push(json!({ "path": path, "bytes": bytes, "sha256": sha256 }));
            }
        }
        self.notices.add(format!("A download was saved in the vault as {path}. No tool reads it."));
    }

    fn keep_or_remove(&self, download: &Download) -> Result<Option<(Folder, String)>> {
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
        Ok(Some((folder, name)))
    }
}

fn measure(folder: &Folder, name: &str) -> Option<(usize, String)> {
    let mut file = BufReader::with_capacity(1 << 16, folder.file(name, OFlag::O_RDONLY).ok()?);
    let (mut bytes, mut hasher) = (0, Sha256::new());
    loop {
        let chunk = file.fill_buf().ok()?;
        let length = chunk.len();
        if length == 0 {
            return Some((bytes, guichet_protocol::hex(&hasher.finalize())));
        }
        hasher.update(chunk);
        bytes += length;
        file.consume(length);
    }
}
