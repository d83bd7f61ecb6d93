//! The entry point: the style sheet that a user of the package loads, with what it imports.

use indexmap::IndexMap;

use crate::catalog::build::sources::{File, within_folder};
use crate::catalog::build::{Config, Report, Sources, config};
use crate::catalog::css::{self, Node};

/// The depth of `@import`s that is followed.
const MAX_IMPORTS: usize = 16;

#[derive(Default)]
pub struct Entry<'a> {
    /// In the order in which a browser would apply them, each with the media query of its `@import`.
    files: IndexMap<&'a str, Option<&'a str>>,
    /// The package or the configuration names it. Otherwise it was found by its name.
    pub is_stated: bool,
}

impl<'a> Entry<'a> {
    pub fn find(sources: &'a Sources, config: &Config, report: &Report) -> Self {
        let sheet = |path: &str| {
            let name = within_folder("", path).filter(|name| name.ends_with(".css"))?;
            readable_twin(sources, &name).or_else(|| sources.get(&name))
        };
        let mut tops = Vec::new();
        for path in &config.entry {
            match sheet(path) {
                Some(file) => tops.push(file),
                None => report.error(
                    config::FILE,
                    "entry",
                    format!("`{path}` is no style sheet that was read"),
                ),
            }
        }
        let package = sources.package();
        let main_export = &package["exports"]["."];
        let stated = [&package["style"], &main_export["style"], main_export, &package["main"]];
        if tops.is_empty() {
            tops.extend(stated.into_iter().find_map(|path| sheet(path.as_str()?)));
        }
        let mut this = Self { files: IndexMap::new(), is_stated: !tops.is_empty() };
        if tops.is_empty() {
            tops.extend(named_for(package["name"].as_str(), sources));
        }
        tops.into_iter().for_each(|file| this.add(file, None, sources, &mut Vec::new()));
        this
    }

    fn add(
        &mut self,
        file: &'a File,
        media: Option<&'a str>,
        sources: &'a Sources,
        open: &mut Vec<&'a str>,
    ) {
        let name = file.name.as_str();
        if self.files.contains_key(name) || open.contains(&name) || open.len() == MAX_IMPORTS {
            return;
        }
        open.push(name);
        for (path, its_media) in css::nodes(&file.text).iter().filter_map(import) {
            if let Some(imported) = within_folder(name, path).and_then(|it| sources.get(&it)) {
                self.add(imported, its_media.or(media), sources, open);
            }
        }
        open.pop();
        self.files.insert(name, media);
    }

    pub fn media_of(&self, file: &File) -> Option<&'a str> {
        *self.files.get(file.name.as_str())?
    }

    pub fn holds(&self, file: &File) -> bool {
        self.files.contains_key(file.name.as_str())
    }

    /// Every style sheet, those of the entry point first. A minified copy adds nothing.
    pub fn sheets(&self, sources: &'a Sources) -> Vec<&'a File> {
        let is_other =
            |file: &&File| !self.holds(file) && readable_twin(sources, &file.name).is_none();
        let own = self.files.keys().filter_map(|name| sources.get(name));
        own.chain(sources.ending_in(&["css"]).filter(is_other)).collect()
    }
}

/// The path and the media query of an `@import`.
fn import<'a>(node: &Node<'a>) -> Option<(&'a str, Option<&'a str>)> {
    let Node::Rule { prelude, .. } = node else { return None };
    let target = prelude.strip_prefix("@import")?.trim_start().trim_start_matches("url(");
    let (path, rest) = target.trim_start_matches(['"', '\'']).split_once(['"', '\'', ')'])?;
    let rest = rest.trim_start_matches(')').trim();
    let is_media = ["(", "not ", "only ", "print", "screen"].iter().any(|it| rest.starts_with(it));
    Some((path, is_media.then_some(rest)))
}

/// `a.css` for `a.min.css`.
fn readable_twin<'a>(sources: &'a Sources, name: &str) -> Option<&'a File> {
    sources.get(&format!("{}.css", name.strip_suffix(".min.css")?))
}

/// The topmost sheet that has the package's own name, or a name that entry points usually have.
fn named_for<'a>(package: Option<&str>, sources: &'a Sources) -> Option<&'a File> {
    let own_name = package?.rsplit('/').next()?;
    let ranked = sources.ending_in(&["css"]).filter_map(|file| {
        let stem = file.base_name().strip_suffix(".css")?;
        let rank = [own_name, "index", "styles", "main"].iter().position(|name| *name == stem)?;
        let depth = file.name.matches('/').count();
        (depth <= 2).then_some(((depth, rank), file))
    });
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, file)| file)
}
