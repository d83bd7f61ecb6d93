//! Cuts the host's input into lines of bounded size, and parses each as JSON.

use std::fmt;

use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde_json::Value;

use super::message::is_id;

const CHUNK_BYTES: usize = 65_536;
/// How much of each end of an overlong line is searched for its id.
const END_BYTES: usize = 512;
/// Limits the JSON values in a line, since a parsed value takes far more memory than `0,` does.
const MAX_VALUES: usize = 32_768;

pub enum Line {
    Json(Value),
    Broken,
    /// With the id, if it could be found, so that the caller does not wait in vain.
    TooLarge {
        id: Option<Value>,
    },
}

pub struct Lines {
    /// The longest line in bytes, including the line feed.
    limit: usize,
    chunk: Vec<u8>,
    unread: std::ops::Range<usize>,
    line: Vec<u8>,
    /// The middle of `line` has been dropped.
    overlong: bool,
    ended: bool,
}

impl Lines {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            chunk: vec![0; CHUNK_BYTES],
            unread: 0..0,
            line: Vec::new(),
            overlong: false,
            ended: false,
        }
    }

    /// The next line that is not blank. Nothing is lost if the future is dropped.
    /// `read` gives no byte once the input has ended.
    pub async fn next(&mut self, mut read: impl AsyncFnMut(&mut [u8]) -> usize) -> Option<Line> {
        while !self.ended {
            if self.unread.is_empty() {
                self.unread = 0..read(&mut self.chunk).await;
                self.ended = self.unread.is_empty();
            }
            let unread = &self.chunk[self.unread.clone()];
            let line_end = unread.iter().position(|byte| *byte == b'\n');
            self.line.extend(&unread[..line_end.unwrap_or(unread.len())]);
            self.unread.start += line_end.map_or(unread.len(), |end| end + 1);
            self.overlong |= self.line.len() >= self.limit;
            if self.overlong && self.line.len() > 2 * END_BYTES {
                self.line.drain(END_BYTES..self.line.len() - END_BYTES);
            }
            if line_end.is_some() || self.ended {
                let (line, overlong) =
                    (std::mem::take(&mut self.line), std::mem::take(&mut self.overlong));
                if overlong || has_too_many_values(&line) {
                    return Some(Line::TooLarge { id: find_id(&line) });
                } else if !line.trim_ascii().is_empty() {
                    return Some(serde_json::from_slice(&line).map_or(Line::Broken, Line::Json));
                }
            }
        }
        None
    }
}

fn has_too_many_values(line: &[u8]) -> bool {
    let (mut in_string, mut escaped) = (false, false);
    let mut separators = line.iter().filter(|byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' => return !in_string,
            _ => {}
        }
        false
    });
    separators.nth(MAX_VALUES).is_some()
}

/// Clients write the id among a request's first members, or among its last.
fn find_id(line: &[u8]) -> Option<Value> {
    let mut id = None;
    let head = &line[..line.len().min(END_BYTES)];
    let _ = serde_json::Deserializer::from_slice(head).deserialize_map(IdFinder(&mut id));

    let tail = &line[line.len().saturating_sub(END_BYTES)..];
    let commas = (0..tail.len()).filter(|at| tail[*at] == b',');
    let mut last_members = commas
        .filter_map(|at| serde_json::from_slice::<Value>(&[b"{", &tail[at + 1..]].concat()).ok());
    id.or_else(|| last_members.next()?.get("id").cloned()).filter(is_id)
}

struct IdFinder<'a>(&'a mut Option<Value>);

impl<'de> Visitor<'de> for IdFinder<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a request")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(name) = members.next_key::<String>()? {
            if name == "id" {
                let id = members.next_value()?;
                // Require another key, since a number at the very end of the cut text may be
                // incomplete.
                members.next_key::<IgnoredAny>()?;
                *self.0 = Some(id);
                break;
            }
            members.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}
