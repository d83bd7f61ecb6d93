//! `search_docs`.

use guichet_protocol::catalog::{LookupError, SearchDocs};
use serde_json::json;

use super::paging::{Size, add_page, page_text};
use super::ranking::{Document, rank};
use super::{Outcome, Reader, Unanswered};
use crate::catalog::model::Section;

const DEFAULT_LIMIT: usize = 5;

pub fn docs(pack: &Reader, arguments: &SearchDocs, size: Size) -> Outcome {
    let sections = pack.sections()?;
    if let Some(id) = &arguments.section {
        return whole(&sections, id, arguments.offset, size);
    }
    let query = arguments.query.as_deref().unwrap_or_default();
    let documents =
        sections.iter().map(|it| Document { title: &it.title, context: &it.page, text: &it.text });
    let hits = rank(query, documents)?;
    let mut result = json!({ "query": query });
    let window = (arguments.offset, arguments.limit.unwrap_or(DEFAULT_LIMIT), size);
    add_page(&mut result, "results", &hits, window, |hit| {
        let Section { id, page, title, source, text } = &sections[hit.position];
        let excerpt = hit.excerpt(text);
        json!({ "id": id, "page": page, "title": title, "score": hit.score, "excerpt": excerpt, "source": source })
    });
    Ok(result)
}

fn whole(sections: &[Section], id: &str, offset: Option<usize>, size: Size) -> Outcome {
    let Some(position) = sections.iter().position(|section| section.id == id) else {
        return Err(Unanswered::unknown(
            LookupError::UnknownSection,
            id,
            sections.iter().map(|it| &*it.id),
        ));
    };
    let following = sections.get(position + 1).filter(|it| it.source == sections[position].source);
    let mut section = json!(sections[position]);
    section["next"] = json!(following.map(|section| &section.id));
    let next_offset = page_text(&mut section, offset, size);
    Ok(json!({ "section": section, "nextOffset": next_offset }))
}
