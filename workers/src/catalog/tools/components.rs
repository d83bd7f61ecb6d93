//! `list_components` and `get_component`.

use std::collections::BTreeSet;

use guichet_protocol::catalog::{COMPONENT_PARTS, GetComponent, ListComponents, LookupError};
use serde_json::{Value, json};

use super::paging::{Room, add_page};
use super::{Outcome, Reader, Unanswered};
use crate::catalog::model::Component;
use crate::catalog::text::{anchor, clip, slug};

const DEFAULT_LIMIT: usize = 100;
const LISTED_SUMMARY_BYTES: usize = 300;
const GROUPS_BYTES: usize = 4_000;

pub fn list(pack: &Reader, arguments: &ListComponents) -> Outcome {
    let mut components = pack.components()?;
    let groups: BTreeSet<_> = components.iter().map(|it| it.group.clone()).collect();
    let statuses: BTreeSet<_> = components.iter().map(|it| it.status.clone()).collect();
    let known = |wanted: &Option<String>, all: &BTreeSet<String>, problem| match wanted {
        Some(name) if !all.contains(&anchor(name)) => {
            Err(Unanswered::unknown(problem, name, all.iter().map(String::as_str)))
        }
        _ => Ok(wanted.as_deref().map(anchor)),
    };
    let group = known(&arguments.group, &groups, LookupError::UnknownGroup)?;
    let status = known(&arguments.status, &statuses, LookupError::UnknownStatus)?;
    components.retain(|it| {
        group.iter().all(|group| it.group == *group)
            && status.iter().all(|status| it.status == *status)
    });

    let mut result = json!({ "groups": Room::of(GROUPS_BYTES).fill(groups) });
    let window = (arguments.offset, arguments.limit.unwrap_or(DEFAULT_LIMIT));
    add_page(&mut result, "components", &components, window, |it| {
        json!({
            "slug": it.slug,
            "title": it.title,
            "group": it.group,
            "status": it.status,
            "summary": clip(&it.summary, LISTED_SUMMARY_BYTES),
            "source": it.sources.first(),
        })
    });
    Ok(result)
}

pub fn get(pack: &Reader, arguments: &GetComponent) -> Outcome {
    let (components, wanted) = (pack.components()?, slug(&arguments.slug));
    let is_also_called =
        |it: &&Component| it.tag.as_ref() == Some(&wanted) || slug(&it.title) == wanted;
    let found = components.iter().find(|it| it.slug == wanted);
    let Some(component) = found.or_else(|| components.iter().find(is_also_called)) else {
        let slugs = components.iter().map(|it| it.slug.as_str());
        return Err(Unanswered::unknown(LookupError::UnknownComponent, &arguments.slug, slugs));
    };

    let mut result = json!(component);
    let pointer = |part: &str| format!("/{}", part.replace('.', "/"));
    let lists: Vec<_> = (COMPONENT_PARTS.iter())
        .filter_map(|part| Some((*part, result.pointer_mut(&pointer(part))?.take())))
        .filter(|(part, _)| arguments.part.as_deref().is_none_or(|only| only == *part))
        .collect();
    if arguments.part.is_some() {
        result["snippet"].take();
    }
    let (mut room, offset) = (Room::after(&result), arguments.offset.unwrap_or(0));
    let mut more = Vec::new();
    for (part, list) in lists {
        let items = list.as_array().and_then(|items| items.get(offset..)).unwrap_or_default();
        let page = room.fill(items);
        if page.len() < items.len() {
            more.push(json!({ "part": part, "offset": offset + page.len() }));
        }
        if let Some(place) = result.pointer_mut(&pointer(part)) {
            *place = page.into();
        }
    }
    result["more"] = if more.is_empty() { Value::Null } else { more.into() };
    Ok(result)
}
