//! The folder's files as text, and the references between them.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use guichet_protocol::catalog::is_invisible;
use guichet_protocol::sha256_hex;
use serde_json::Value;

use super::folder::extension;
use super::{Config, EXPORT_MARK, Folder, Report, older_tokens};
use crate::catalog::model::{Catalog, Source};
use guichet_text::decode::{self, Decoded};

pub struct Sources {
    files: BTreeMap<String, File>,
}

pub struct File {
    pub name: String,
    /// With line feeds for line ends, and no invisible character.
    pub text: String,
    sha256: String,
    /// What decoding had to replace, and on which line. It matters only if the file is used.
    mended: Option<(usize, &'static str)>,
    json: OnceCell<serde_json::Result<Value>>,
    modernized: OnceCell<Option<Value>>,
}

impl Sources {
    pub fn new(folder: Folder, config: &Config, report: &Report) -> Self {
        let mut files = BTreeMap::new();
        let exclusions = config.exclusions(folder.files.keys().chain(&folder.unread), report);
        let exports = export_folders(&folder);
        let is_wanted = |name: &String| {
            !exclusions.is_match(name) && !exports.iter().any(|export| name.starts_with(export))
        };
        report_unread(&folder, &is_wanted, report);
        for (name, bytes) in folder.files.into_iter().filter(|(name, _)| is_wanted(name)) {
            match bytes {
                Ok(bytes) => drop(files.insert(name.clone(), File::new(name, &bytes))),
                Err(problem) => report.warn(&name, "", format!("{problem}; left out")),
            }
        }
        Self { files }
    }

    pub fn get(&self, name: &str) -> Option<&File> {
        self.files.get(name)
    }

    pub fn all(&self) -> impl Iterator<Item = &File> {
        self.files.values()
    }

    /// The topmost `package.json`, or null.
    pub fn package(&self) -> &Value {
        self.get("package.json").and_then(|file| file.json().ok()).unwrap_or(&Value::Null)
    }

    pub fn ending_in(&self, extensions: &[&str]) -> impl Iterator<Item = &File> {
        self.files.values().filter(|file| extensions.contains(&extension(&file.name).as_str()))
    }

    /// The JSON file that `from` names by a relative path. Anything else is an error, since the
    /// pack would lack a part of the system.
    pub fn follow(&self, from: &File, path: &str, report: &Report) -> Option<(&File, &Value)> {
        let fail =
            |problem| report.error(&from.name, "", format!("the reference `{path}` {problem}"));
        let Some(name) = within_folder(&from.name, path) else {
            fail(LEAVES_THE_FOLDER);
            return None;
        };
        let Some(file) = self.get(&name).or_else(|| self.get(&name.replace("%20", " "))) else {
            fail("names no file that was read");
            return None;
        };
        let json = file.json().map_err(|error| report.error(&file.name, "", not_json(error)));
        file.report_mending(report);
        Some((file, json.ok()?))
    }

    pub fn cited_by(&self, catalog: &Catalog) -> Vec<Source> {
        let cited: BTreeSet<&str> = (catalog.tokens.iter().map(|(_, token)| &*token.source))
            .chain(catalog.components.iter().flat_map(|it| &it.sources).map(String::as_str))
            .chain(catalog.sections.iter().map(|section| section.source.as_str()))
            .chain(catalog.decisions.iter().map(|decision| decision.source.as_str()))
            .collect();
        let files = cited.into_iter().filter_map(|name| self.get(name));
        files.map(|file| Source { file: file.name.clone(), sha256: file.sha256.clone() }).collect()
    }
}

/// Those that `catalog export` wrote, so that an export into the folder is not read back.
fn export_folders(folder: &Folder) -> Vec<String> {
    let export = |(name, bytes): (&String, &Result<Vec<u8>, _>)| {
        let path = name.strip_suffix("registry.json").filter(|path| path.ends_with("r/"))?;
        memchr::memmem::find(bytes.as_ref().ok()?, EXPORT_MARK.as_bytes()).map(|_| path.to_owned())
    };
    folder.files.iter().filter_map(export).collect()
}

fn report_unread(folder: &Folder, is_wanted: &dyn Fn(&String) -> bool, report: &Report) {
    let has_css = folder.files.keys().any(|name| extension(name) == "css");
    let unread = folder.unread.iter().filter(|name| is_wanted(name)).map(String::as_str);
    let (styles, components): (Vec<_>, Vec<_>) = unread.partition(|name| name.ends_with("ss"));
    if !has_css && !styles.is_empty() {
        let message = "Sass and Less are not read; add the compiled CSS to the folder";
        report.warn("", "", format!("{}: {message}", Report::some_of(styles)));
    }
    if !components.is_empty() {
        let message = "Vue and Svelte files are not read; such a component needs a page, and `components` in catalog.toml says where the pages are";
        report.warn("", "", format!("{}: {message}", Report::some_of(components)));
    }
}

pub const LEAVES_THE_FOLDER: &str =
    "leaves the folder; copy the file into it, or build from higher up";

/// Where `path` leads from the file `from`, unless that is an address or outside the folder.
pub fn within_folder(from: &str, path: &str) -> Option<String> {
    if path.starts_with(['/', '\\']) || path.contains(':') {
        return None;
    }
    let mut steps: Vec<_> = from.split('/').collect();
    steps.pop();
    for step in path.split(['/', '\\']) {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()?),
            name => steps.push(name),
        }
    }
    Some(steps.join("/"))
}

impl File {
    pub fn new(name: String, bytes: &[u8]) -> Self {
        let Decoded { text, has_errors, .. } = decode::text(bytes);
        // Some keyboards type a no-break space after `#`, which would leave a heading as text.
        let mut text = text.replace("\r\n", "\n").replace('\r', "\n").replace("#\u{A0}", "# ");
        // Those that shape an emoji or a word are stripped too, but are no cause for alarm.
        let is_suspect =
            |c| is_invisible(c) && !"\u{AD}\u{200C}\u{200D}\u{FE0E}\u{FE0F}".contains(c);
        let mended = if has_errors {
            text.find('\u{FFFD}').map(|at| (at, "is not UTF-8, so some characters were lost"))
        } else {
            text.find(is_suspect).map(|at| (at, "has invisible characters, which were removed"))
        };
        let mended = mended.map(|(at, what)| (text[..at].matches('\n').count() + 1, what));
        text.retain(|c| !is_invisible(c));
        Self {
            name,
            text,
            sha256: sha256_hex(bytes),
            mended,
            json: OnceCell::new(),
            modernized: OnceCell::new(),
        }
    }

    pub fn report_mending(&self, report: &Report) {
        if let Some((line, what)) = self.mended {
            report.warn(&self.name, &format!("line {line}"), what);
        }
    }

    pub fn json(&self) -> Result<&Value, &serde_json::Error> {
        self.json.get_or_init(|| serde_json::from_str(&self.text)).as_ref()
    }

    /// For a file that was found, not asked for: the rest can do without it.
    pub fn json_or_warn(&self, report: &Report) -> Option<&Value> {
        self.report_mending(report);
        let warn = |error| report.warn(&self.name, "", not_json(error) + "; left out");
        self.json().map_err(warn).ok()
    }

    /// For a file of tokens. Without it, every answer about those tokens would be wrong.
    pub fn json_or_fail(&self, report: &Report) -> Option<&Value> {
        self.report_mending(report);
        let fail = |error| {
            let message =
                not_json(error) + "; correct it, or name it under `exclude` in catalog.toml";
            report.error(&self.name, "", message);
        };
        self.json().map_err(fail).ok()
    }

    /// Its tokens in the standard form, if it has any that say `value` and `type`.
    pub fn older_tokens(&self, report: &Report) -> Option<&Value> {
        let is_expected = self.name.to_ascii_lowercase().contains("token");
        let json = if is_expected { self.json_or_fail(report) } else { self.json_or_warn(report) }?;
        let warn = |token: &str, problem: &str| report.warn(&self.name, token, problem);
        let tokens =
            self.modernized.get_or_init(|| older_tokens::modernized(json, is_expected, &warn));
        if tokens.is_none() && self.is_named_tokens() {
            report.warn(
                &self.name,
                "",
                "holds no token: a token is an object with `$value` or `value`",
            );
        }
        tokens.as_ref()
    }

    pub fn is_in_older_form(&self) -> bool {
        self.modernized.get().is_some_and(Option::is_some)
    }

    pub fn is_named_tokens(&self) -> bool {
        [".tokens", "tokens.json"].iter().any(|end| self.name.to_ascii_lowercase().ends_with(end))
    }

    /// The last step of its path.
    pub fn base_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    /// Up to the first dot.
    pub fn stem(&self) -> &str {
        self.base_name().split('.').next().unwrap_or_default()
    }

    /// As `theme-dark.css` and `dark/colors.json` are.
    pub fn is_named_dark(&self) -> bool {
        let mut words = self.name.split(|c: char| !c.is_alphanumeric());
        words.any(|word| word.eq_ignore_ascii_case("dark"))
    }
}

fn not_json(error: &serde_json::Error) -> String {
    format!("is not valid JSON ({error})")
}
