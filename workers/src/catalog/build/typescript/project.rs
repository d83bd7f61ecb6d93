//! Follows names through imports and exports. A file is parsed when a name first leads to it.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::outline::{Binding, Data, Outline, Type, WHOLE_MODULE};
use super::syntax;
use crate::catalog::build::sources::{File, within_folder};
use crate::catalog::build::{Report, Sources};

const ENDINGS: [&str; 9] =
    ["", ".tsx", ".ts", ".jsx", ".d.ts", "/index.tsx", "/index.ts", "/index.jsx", "/index.d.ts"];
/// Of files that pass a name on, and of names that stand for other names.
pub const MAX_HOPS: usize = 16;

pub struct Project<'a> {
    sources: &'a Sources,
    report: &'a Report,
    outlines: RefCell<HashMap<&'a str, Rc<Outline>>>,
    has_lost_an_export: Cell<bool>,
}

/// Where a name is declared.
#[derive(Clone)]
pub struct Found<'a> {
    pub file: &'a File,
    outline: Rc<Outline>,
    pub name: String,
}

impl Found<'_> {
    pub fn binding(&self) -> Option<&Binding> {
        self.outline.values.get(&self.name)
    }

    pub fn kind(&self) -> Option<&Type> {
        self.outline.types.get(&self.name)
    }
}

impl<'a> Project<'a> {
    pub fn new(sources: &'a Sources, report: &'a Report) -> Self {
        Self { sources, report, outlines: RefCell::default(), has_lost_an_export: Cell::new(false) }
    }

    /// No export has led to another package, or to a file that could not be read.
    pub fn has_followed_everything(&self) -> bool {
        !self.has_lost_an_export.get()
    }

    pub fn locate(&self, from: &str, path: &str) -> Option<&'a File> {
        let path = within_folder(from, path.trim_end_matches(".js").trim_end_matches(".mjs"))?;
        let names = ENDINGS.iter().map(|ending| format!("{path}{ending}"));
        names.filter(|name| super::is_source(name)).find_map(|name| self.sources.get(&name))
    }

    fn imported(&self, from: &File, path: &str) -> Option<&'a File> {
        match path.strip_prefix("@/") {
            Some(path) => self.locate("src/", path).or_else(|| self.locate("", path)),
            None => self.locate(&from.name, path).filter(|_| path.starts_with('.')),
        }
    }

    fn outline(&self, file: &'a File) -> Rc<Outline> {
        let read = || {
            file.report_mending(self.report);
            Rc::new(syntax::outline(file).unwrap_or_else(|(place, problem)| {
                self.report.warn(&file.name, &place, problem + "; left out");
                self.has_lost_an_export.set(true);
                Outline::default()
            }))
        };
        Rc::clone(self.outlines.borrow_mut().entry(&file.name).or_insert_with(read))
    }

    /// Each export with its name. A default export has the name that its own file gives it.
    pub fn exports(&self, file: &'a File) -> Vec<(String, Found<'a>)> {
        let (mut all, mut files, mut seen) = (Vec::new(), vec![file], HashSet::new());
        while let Some(file) = files.pop() {
            if !seen.insert(&file.name) {
                continue;
            }
            let outline = self.outline(file);
            for (name, local) in &outline.exports {
                match self.find(file, local) {
                    Some(found) if name == "default" => {
                        all.push((self.unaliased(found.clone()).name, found))
                    }
                    Some(found) => all.push((name.clone(), found)),
                    None => self.has_lost_an_export.set(true),
                }
            }
            for path in outline.passed_on.iter().rev() {
                match self.imported(file, path) {
                    Some(next) => files.push(next),
                    None => self.has_lost_an_export.set(true),
                }
            }
        }
        all
    }

    /// Where the `name` that `file` uses is declared.
    pub fn find(&self, file: &'a File, name: &str) -> Option<Found<'a>> {
        self.follow(file, name, &mut HashSet::new())
    }

    fn follow(
        &self,
        file: &'a File,
        name: &str,
        seen: &mut HashSet<(&'a str, String)>,
    ) -> Option<Found<'a>> {
        let outline = self.outline(file);
        if outline.values.contains_key(name) || outline.types.contains_key(name) {
            return Some(Found { file, outline, name: name.into() });
        }
        let (path, name) = outline.imports.get(name)?;
        self.exported(self.imported(file, path)?, name, seen)
    }

    fn exported(
        &self,
        file: &'a File,
        name: &str,
        seen: &mut HashSet<(&'a str, String)>,
    ) -> Option<Found<'a>> {
        let outline = self.outline(file);
        if name == WHOLE_MODULE {
            return Some(Found { file, outline, name: name.into() });
        } else if seen.len() > MAX_HOPS * MAX_HOPS || !seen.insert((&file.name, name.into())) {
            return None;
        } else if let Some(local) = outline.exports.get(name) {
            return self.follow(file, local, seen);
        }
        let mut others = outline.passed_on.iter().filter_map(|path| self.imported(file, path));
        others.find_map(|other| self.exported(other, name, seen))
    }

    /// What `memo(Button)`, `Object.assign(Button, …)` or a second name for `Button` stands for.
    pub fn wrapped(&self, found: &Found<'a>) -> Option<Found<'a>> {
        match &found.binding()?.value {
            Data::Name(name) => self.find(found.file, name),
            Data::Call(arguments) => match arguments.first()? {
                Data::Name(name) => self.find(found.file, name),
                _ => None,
            },
            _ => None,
        }
    }

    /// It, and each thing that it wraps in turn.
    pub fn layers(&self, found: &Found<'a>) -> impl Iterator<Item = Found<'a>> {
        std::iter::successors(Some(found.clone()), |it| self.wrapped(it)).take(MAX_HOPS)
    }

    pub fn unaliased(&self, found: Found<'a>) -> Found<'a> {
        let is_named = |it: &Found| it.name != "default";
        let named = self.layers(&found).find(is_named);
        named.unwrap_or(found)
    }

    pub fn is_component(&self, found: &Found<'a>) -> bool {
        self.layers(found).any(|it| it.binding().is_some_and(|binding| binding.is_component))
    }

    /// Those of `export * as Dialog`, of `Object.assign(Dialog, { Title })`, or of a plain object.
    pub fn parts(&self, found: &Found<'a>) -> Vec<(String, Found<'a>)> {
        let object = match found.binding().map(|binding| &binding.value) {
            None if found.name == WHOLE_MODULE => return self.exports(found.file),
            Some(Data::Call(arguments)) => arguments.get(1),
            other => other,
        };
        let part = |(name, value): (&str, &Data)| match value {
            Data::Name(local) => Some((name.to_owned(), self.find(found.file, local)?)),
            _ => None,
        };
        object.into_iter().flat_map(Data::members).filter_map(part).collect()
    }
}
