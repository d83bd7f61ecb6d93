//! `list_components` and `get_component`.

use std::collections::BTreeSet;

use guichet_protocol::catalog::{COMPONENT_PARTS, GetComponent, ListComponents, LookupError};
use serde_json::{Value, json};

use super::paging::{Size, add_page, cut_texts};
use super::{Outcome, Reader, Unanswered};
use crate::catalog::model::Component;
use crate::catalog::text::{anchor, clip, is_slip, slug};

const DEFAULT_LIMIT: usize = 100;
const LISTED_SUMMARY_BYTES: usize = 300;

pub fn list(pack: &Reader, arguments: &ListComponents, size: Size) -> Outcome {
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

    let mut result = json!({ "groups": size.share(13).fill(groups) });
    let window = (arguments.offset, arguments.limit.unwrap_or(DEFAULT_LIMIT), size);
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

/// By its slug, tag or title, or by one of its classes.
fn find(pack: &Reader, name: &str) -> Outcome<Component> {
    let (mut components, wanted) = (pack.components()?, slug(name));
    let is_also_called =
        |it: &Component| it.tag.as_ref() == Some(&wanted) || slug(&it.title) == wanted;
    let found = components.iter().position(|it| it.slug == wanted);
    if let Some(at) = found.or_else(|| components.iter().position(is_also_called)) {
        return Ok(components.swap_remove(at));
    }
    let (vocabulary, class) = (pack.vocabulary()?, name.trim_start_matches('.'));
    if vocabulary.has_class(class) {
        let head = vocabulary.head_of(class);
        let is_its = |it: &Component| {
            it.classes.first().is_some_and(|first| vocabulary.head_of(first) == head)
        };
        return Ok(components
            .into_iter()
            .find(is_its)
            .or_else(|| vocabulary.family(head))
            .unwrap_or_default());
    }
    let mut miss = Unanswered::unknown(
        LookupError::UnknownComponent,
        name,
        components.iter().map(|it| it.slug.as_str()),
    );
    let near = vocabulary.classes.iter().filter(|known| is_slip(class, known)).take(3);
    miss.0.suggestions.splice(..0, near.cloned());
    miss.0.suggestions.truncate(super::MAX_SUGGESTIONS);
    Err(miss)
}

pub fn get(pack: &Reader, arguments: &GetComponent, size: Size) -> Outcome {
    let mut result = json!(find(pack, &arguments.slug)?);
    let pointer = |part: &str| format!("/{}", part.replace('.', "/"));
    let lists: Vec<_> = (COMPONENT_PARTS.iter())
        .filter_map(|part| Some((*part, result.pointer_mut(&pointer(part))?.take())))
        .filter(|(part, _)| arguments.part.as_deref().is_none_or(|only| only == *part))
        .collect();
    if arguments.part.is_some() {
        result["snippet"].take();
    }
    if result.to_string().len() > size.0 / 2 {
        cut_texts(&mut result, size.0 / 8);
    }
    let (mut room, offset) = (size.room_after(&result), arguments.offset.unwrap_or(0));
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
