//! Which component a page is about, as its path says.

use super::Config;
use super::pages::Page;
use crate::catalog::text::slug;

/// Folders between a component and its pages, as in `button/docs/index.md`.
const CONTAINERS: [&str; 6] = ["deprecated", "doc", "docs", "examples", "part", "stories"];
/// Pages on one side of a component, as `button/usage.md` is.
const ASPECTS: [&str; 9] = [
    "a11y",
    "accessibility",
    "api",
    "demo",
    "design",
    "examples",
    "guidelines",
    "overview",
    "usage",
];
/// These are also the names of components, so they are aspects only inside a container.
const DOUBTFUL_ASPECTS: [&str; 2] = ["code", "style"];

pub struct Place {
    pub slug: String,
    /// For a page beneath a folder of components: the folder between, which may be empty.
    pub group: Option<String>,
    /// What it covers, if it is not the component's main page.
    pub aspect: Option<String>,
}

impl Place {
    pub fn of(page: &Page, config: &Config) -> Self {
        let mut steps: Vec<_> = page.file.name.split('/').map(slug).collect();
        steps.pop();
        let configured =
            config.components.iter().find(|folder| is_beneath(&page.file.name, folder));
        let top = match configured {
            Some(folder) => {
                Some(folder.split('/').filter(|step| !["", "."].contains(step)).count())
            }
            None => steps
                .iter()
                .rposition(|it| it == "components" || it == "component")
                .map(|at| at + 1),
        };
        steps.drain(..top.unwrap_or(0));
        let name = slug(page.file.stem());
        if !["index", "readme"].contains(&name.as_str()) {
            steps.push(name);
        }
        let is_contained = steps.iter().skip(1).any(|step| CONTAINERS.contains(&step.as_str()));
        let is_aspect = |step: &mut String| {
            ASPECTS.contains(&step.as_str())
                || (is_contained && DOUBTFUL_ASPECTS.contains(&step.as_str()))
        };
        let aspect = if steps.len() > 1 { steps.pop_if(is_aspect) } else { None };
        steps.retain(|step| !CONTAINERS.contains(&step.as_str()));
        // `button/README.md` and `button/button.md` are both the button's.
        steps.dedup();
        let slug = steps.pop().unwrap_or_default();
        let group =
            top.filter(|_| slug != "changelog").map(|_| steps.first().cloned().unwrap_or_default());
        Self { slug, group, aspect }
    }
}

pub fn is_beneath(file: &str, folder: &str) -> bool {
    let folder = folder.trim_start_matches("./").trim_end_matches('/');
    folder == "." || file.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}
