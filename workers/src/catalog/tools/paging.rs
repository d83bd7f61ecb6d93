//! Keeps a result under its size, and says where the next page starts.

use serde::Serialize;
use serde_json::{Value, json};

use crate::catalog::text::clip;

/// What a source's digest adds to its name in `sources`.
const CITATION_BYTES: usize = 90;

/// The most bytes that a result may have.
#[derive(Clone, Copy)]
pub struct Size(pub usize);

/// The bytes left in a result.
pub struct Room {
    left: usize,
    /// An item that is larger than this has its texts cut, or no page could ever hold it.
    largest_item: usize,
}

impl Size {
    /// A tenth is kept for the members that are added last, and for a few more citations.
    pub fn room_after(self, head: &Value) -> Room {
        let left = (self.0 - self.0 / 10).saturating_sub(head.to_string().len());
        Room { left, largest_item: self.0 / 2 }
    }

    /// For a list that must leave room for others.
    pub fn share(self, percent: usize) -> Room {
        Room { left: self.0 * percent / 100, largest_item: self.0 / 2 }
    }
}

impl Room {
    /// As many of `items`, from the first, as fit.
    pub fn fill(&mut self, items: impl IntoIterator<Item = impl Serialize>) -> Vec<Value> {
        let fitted = |mut item: Value| {
            let mut length = item.to_string().len();
            // First as little as will do for an item with one long text, and then enough for several.
            for most in [self.largest_item * 7 / 8, self.largest_item / 4] {
                if length > self.largest_item {
                    cut_texts(&mut item, most);
                    length = item.to_string().len();
                }
            }
            let citation = item["source"].as_str().map_or(0, |file| file.len() + CITATION_BYTES);
            self.left = self.left.checked_sub(length + 1 + citation)?;
            Some(item)
        };
        items.into_iter().map(|item| json!(item)).map_while(fitted).collect()
    }
}

pub fn cut_texts(value: &mut Value, most: usize) {
    match value {
        Value::String(text) => *text = clip(text, most),
        Value::Array(items) => items.iter_mut().for_each(|item| cut_texts(item, most)),
        Value::Object(members) => members.values_mut().for_each(|member| cut_texts(member, most)),
        _ => {}
    }
}

/// Adds a page of `all` to `result` under `key`, with `total`, `count` and `nextOffset`.
pub fn add_page<T>(
    result: &mut Value,
    key: &str,
    all: &[T],
    (offset, limit, size): (Option<usize>, usize, Size),
    shown: impl FnMut(&T) -> Value,
) {
    let offset = offset.unwrap_or(0);
    let page = size.room_after(result).fill(all.iter().skip(offset).take(limit).map(shown));
    let next = offset + page.len();
    result["total"] = all.len().into();
    result["count"] = page.len().into();
    result["nextOffset"] = json!((next < all.len()).then_some(next));
    result[key] = page.into();
}

/// Cuts the `text` of `record` to what fits from the character at `offset`, and returns where
/// the rest starts.
pub fn page_text(record: &mut Value, offset: Option<usize>, size: Size) -> Option<usize> {
    let (whole, offset) = (record["text"].take(), offset.unwrap_or(0));
    cut_texts(record, size.0 / 8);
    let mut left = size.room_after(record).left;
    let mut rest = whole.as_str().unwrap_or_default().chars().skip(offset).peekable();
    let mut text = String::new();
    let escaped_length = |c: char| match c {
        '"' | '\\' | '\n' | '\t' => 2,
        ..' ' => "\\u0000".len(),
        _ => c.len_utf8(),
    };
    while let Some(c) = rest.next_if(|c| escaped_length(*c) <= left) {
        left -= escaped_length(c);
        text.push(c);
    }
    let next = rest.peek().map(|_| offset + text.chars().count());
    record["text"] = text.into();
    next
}
