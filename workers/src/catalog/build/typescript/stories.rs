//! Examples from stories, in the Component Story Format.

use super::outline::Data;
use super::project::Project;
use crate::catalog::build::sources::File;
use crate::catalog::build::{MAX_EXAMPLE_BYTES, Sources};
use crate::catalog::model::Component;
use crate::catalog::text::{clip, slug};

/// For each file of stories, the component that it shows, with nothing but a group and examples.
pub fn read<'a>(project: &Project<'a>, sources: &'a Sources) -> Vec<Component> {
    let files =
        sources.all().filter(|it| it.name.contains(".stories.") && super::is_source(&it.name));
    files.filter_map(|file| component(project, file)).collect()
}

fn component<'a>(project: &Project<'a>, file: &'a File) -> Option<Component> {
    let meta = project.unaliased(project.find(file, "default")?);
    let about = &meta.binding()?.value;
    let Some(Data::Name(name)) = about.get("component") else { return None };
    let mut stories = project.exports(file);
    stories.retain(|(_, story)| story.name != "default");
    let example = |story: &Data| match story.get("render").unwrap_or(story) {
        Data::Code(code) => Some(code.clone()).filter(|code| code.contains('<')),
        Data::Object(_) => Some(with_arguments(name, [about, story])),
        _ => None,
    };
    let group = match about.get("title") {
        Some(Data::Text(title)) => title.rsplit('/').nth(1).map(slug),
        _ => None,
    };
    Some(Component {
        slug: slug(name),
        title: super::is_tag(name).then(|| name.clone())?,
        group: group.unwrap_or_default(),
        examples: stories
            .iter()
            .filter_map(|(_, story)| example(&story.binding()?.value))
            .collect(),
        sources: vec![file.name.clone()],
        ..Component::default()
    })
}

/// A story that has only `args` shows the component with those, over the file's own.
fn with_arguments(name: &str, holders: [&Data; 2]) -> String {
    let arguments = holders.into_iter().filter_map(|it| it.get("args")).flat_map(Data::members);
    let (mut attributes, mut children) = (String::new(), None);
    for (key, value) in arguments.collect::<indexmap::IndexMap<_, _>>() {
        match (key, value) {
            ("children", Data::Text(text) | Data::Code(text)) => children = Some(text),
            (_, Data::Text(text)) if !text.contains('"') => {
                attributes += &format!(" {key}=\"{text}\"")
            }
            _ => attributes.extend(value.written().map(|code| format!(" {key}={{{code}}}"))),
        }
    }
    let markup = match children {
        Some(children) => format!("<{name}{attributes}>{children}</{name}>"),
        None => format!("<{name}{attributes} />"),
    };
    clip(&markup, MAX_EXAMPLE_BYTES)
}
