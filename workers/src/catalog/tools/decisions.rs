//! `get_decision`.

use guichet_protocol::catalog::{GetDecision, LookupError};
use serde_json::json;

use super::paging::{Size, add_page, page_text};
use super::ranking::{Document, rank};
use super::{Outcome, Reader, Unanswered};
use crate::catalog::model::Decision;

const LIMIT: usize = 10;

pub fn get(pack: &Reader, arguments: &GetDecision, size: Size) -> Outcome {
    let decisions = pack.decisions()?;
    if let Some(written) = &arguments.id {
        let id = Decision::id_of(written);
        let Some(decision) = decisions.iter().find(|it| Some(&it.id) == id.as_ref()) else {
            let known = decisions.iter().map(|decision| decision.id.as_str());
            return Err(Unanswered::unknown(
                LookupError::UnknownDecision,
                id.as_ref().unwrap_or(written),
                known,
            ));
        };
        let mut result = json!(decision);
        result["nextOffset"] = json!(page_text(&mut result, arguments.offset, size));
        return Ok(result);
    }
    let query = arguments.query.as_deref().unwrap_or_default();
    let documents =
        decisions.iter().map(|it| Document { title: &it.title, context: "", text: &it.text });
    let hits = rank(query, documents)?;
    let mut result = json!({ "query": query });
    add_page(&mut result, "results", &hits, (arguments.offset, LIMIT, size), |hit| {
        let decision = &decisions[hit.position];
        json!({
            "id": decision.id,
            "kind": decision.kind,
            "title": decision.title,
            "status": decision.status,
            "score": hit.score,
            "excerpt": hit.excerpt(&decision.text),
            "source": decision.source,
        })
    });
    Ok(result)
}
