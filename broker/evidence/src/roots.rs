//! The folders that the operator grants. There is never a default one.

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use guichet_policy::Place;
use guichet_protocol::index::{Index, MAX_INDEX_BYTES};
use guichet_protocol::{Cause, Guard, remedy};
use guichet_sandbox::paths;
use nix::errno::Errno;

use crate::barred::Barred;
use crate::error::Reason;
use crate::examiner::Subject;
use crate::flags::Flags;
use crate::request::is_root_id;

const MAX_ROOTS: usize = 32;
const MAX_LINKS: usize = 40;

pub struct Roots(Vec<Root>);

pub struct Root {
    pub id: String,
    /// The root's path, resolved and as written. An absolute link may use either.
    paths: [PathBuf; 2],
    folder: Rc<OwnedFd>,
    shows_pixels: bool,
    pub lists_names: bool,
    pub index: Option<Index>,
}

impl Roots {
    pub fn open(flags: &Flags) -> Result<Self, String> {
        let mut this = Self(Vec::new());
        for (origin, number, entry) in flags.root_entries() {
            let root = this.admit(entry).map_err(invalid(number, origin))?;
            this.0.push(root);
        }
        for (number, id) in (1..).zip(&flags.show_pixels) {
            this.named(id).map_err(invalid(number, "--show-pixels"))?.shows_pixels = true;
        }
        for (number, id) in (1..).zip(&flags.list_root) {
            this.named(id).map_err(invalid(number, "--list-root"))?.lists_names = true;
        }
        for (number, entry) in (1..).zip(&flags.index) {
            this.add_index(entry).map_err(invalid(number, "--index"))?;
        }
        Ok(this)
    }

    fn named(&mut self, id: &str) -> Result<&mut Root, &'static str> {
        self.0.iter_mut().find(|root| root.id == id).ok_or("no root has that id")
    }

    fn add_index(&mut self, entry: &str) -> Result<(), String> {
        let (id, path) = entry.split_once('=').ok_or("it must have the form ID=FILE")?;
        let root = self.named(id)?;
        if root.index.is_some() {
            return Err("that root has an index already".into());
        } else if !path.starts_with('/') {
            return Err("the path is not absolute".into());
        }
        // An index inside its root does not list itself, so it would count as an added file.
        if paths::resolved(path.as_ref()).starts_with(&root.paths[0]) {
            return Err("the index lies inside its root; keep it outside".into());
        }
        root.index = Some(read_index(path.as_ref())?);
        Ok(())
    }

    fn admit(&self, entry: &str) -> Result<Root, &'static str> {
        let (id, path) = match entry.split_once('=') {
            _ if entry.is_empty() => {
                return Err("it is empty; look for a doubled or final separator");
            }
            _ if self.0.len() == MAX_ROOTS => return Err("there may be at most 32 roots"),
            Some((_, path)) if path.contains([',', ';', '=']) => {
                return Err("a path cannot hold `,`, `;` or `=`");
            }
            Some((id, _)) if !is_root_id(id) => {
                return Err("an id is a letter, then up to 31 letters, digits, `_` or `-`");
            }
            Some((id, _)) if self.0.iter().any(|root| root.id == id) => {
                return Err("an earlier root has that id");
            }
            Some((_, path)) if !path.starts_with('/') => return Err("the path is not absolute"),
            Some((id, path)) => (id.to_owned(), PathBuf::from(path)),
            None => return Err("it must have the form ID=PATH"),
        };
        let cause = |error: std::io::Error| match error.kind() {
            std::io::ErrorKind::NotFound => "the folder does not exist",
            std::io::ErrorKind::NotADirectory => "it is not a folder",
            _ => "this user cannot read the folder",
        };
        let real = path.canonicalize().map_err(cause)?;
        if self.0.iter().any(|root| root.paths[0] == real) {
            return Err("an earlier root is the same folder");
        }
        // Opening `.` checks the right to enter the folder as well as to read it.
        let folder = File::options()
            .read(true)
            .custom_flags(nix::libc::O_DIRECTORY)
            .open(real.join("."))
            .map_err(cause)?;
        let (paths, folder) = ([real, path], Rc::new(folder.into()));
        Ok(Root { id, paths, folder, shows_pixels: false, lists_names: false, index: None })
    }

    /// The ids of the roots that have this grant.
    pub fn ids(&self, is_granted: fn(&Root) -> bool) -> Vec<&str> {
        self.0.iter().filter(|root| is_granted(root)).map(|root| root.id.as_str()).collect()
    }

    pub fn get(&self, id: &str) -> Option<&Root> {
        self.0.iter().find(|root| root.id == id)
    }

    /// What the broker's sandbox must allow to workers.
    pub fn places(&self) -> impl Iterator<Item = (Place, BorrowedFd<'_>)> {
        let walked = self.0.iter().filter(|root| root.lists_names || root.index.is_some());
        let all = self.0.iter().map(|root| (Place::EvidenceRoots, root.folder.as_fd()));
        all.chain(walked.map(|root| (Place::WalkedRoots, root.folder.as_fd())))
    }

    /// The ids of the roots that contain `path`, which must have no symbolic link in it.
    pub fn around(&self, path: &Path) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(move |root| path.starts_with(&root.paths[0]))
            .map(|root| root.id.as_str())
    }

    /// What to hand a worker for this file.
    pub fn locate(&self, id: &str, path: &str, barred: &Barred) -> Result<Subject, Reason> {
        let root = self.get(id).ok_or(Reason::AccessDenied)?;
        let folder = root.folder()?;
        let name = root.without_links(path.as_ref()).ok_or(Reason::AccessDenied)?;
        if barred.holds(root.folder.as_fd(), &name) {
            return Err(Reason::AccessDenied);
        }
        let name = name.as_os_str().as_bytes().to_vec();
        Ok(Subject::File {
            folder,
            name,
            guard: Guard::SingleName,
            wants_pictures: root.shows_pixels,
        })
    }
}

fn invalid<T: std::fmt::Display>(number: usize, origin: &str) -> impl Fn(T) -> String {
    move |cause| {
        format!("Invalid filesystem root configuration: entry {number} of {origin}: {cause}")
    }
}

/// An error names no path.
pub fn read_index(path: &Path) -> Result<Index, String> {
    let bytes = paths::read(path, Guard::Ordinary, MAX_INDEX_BYTES).map_err(|error| {
        let (problem, remedy) = match error.cause() {
            Cause::TooLarge => ("is larger than 31 MB", "check that it is the right file"),
            cause => remedy::path(cause, false),
        };
        format!("the index {problem}; {remedy}")
    })?;
    Index::parse(&bytes).map_err(|problem| format!("the index cannot be used: {problem}"))
}

impl Root {
    /// To hand to a worker, if it is still the folder that the operator named.
    pub fn folder(&self) -> Result<Rc<OwnedFd>, Reason> {
        let [_, written] = &self.paths;
        let is_in_place = paths::is_in_place(&*self.folder, written);
        is_in_place.then(|| Rc::clone(&self.folder)).ok_or(Reason::RootReplaced)
    }

    /// The name that `path` has once its links are followed, if none leaves the root.
    ///
    /// This only names the file, so that no text need come from a worker. It
    /// grants nothing: the worker opens that name beneath the root, through no link.
    fn without_links(&self, path: &Path) -> Option<PathBuf> {
        let steps = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
        let (mut resolved, mut pending, mut links) = (PathBuf::new(), steps(path), 0);
        while let Some(step) = pending.pop() {
            if step == ".." {
                resolved.pop().then_some(())?;
            } else if step != "." {
                resolved.push(step);
                match nix::fcntl::readlinkat(&*self.folder, &resolved).map(PathBuf::from) {
                    Err(Errno::EINVAL) => continue,
                    Ok(target) if links < MAX_LINKS && target.is_absolute() => {
                        resolved.clear();
                        pending.extend(steps(
                            self.paths.iter().find_map(|own| target.strip_prefix(own).ok())?,
                        ));
                    }
                    Ok(target) if links < MAX_LINKS => {
                        resolved.pop();
                        pending.extend(steps(&target));
                    }
                    _ => return None,
                }
                links += 1;
            }
        }
        Some(resolved)
    }
}
