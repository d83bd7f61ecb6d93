//! The secrets that a page shows: those that the shared detector knows by their form, and
//! random-looking texts that their surroundings call a token, a key, a seed or a recovery code.

use std::ops::Range;

use guichet_protocol::browser::Style;
use guichet_text::random::{is_in_key, looks_like_a_key, turns};

use super::cues::{self, Cue};
use super::page::Page;
use super::roles;
use crate::secrets;

const SHORTEST_CODE: usize = 8;
/// A shorter one could be met again by chance, and is withheld on its own page only.
const SHORTEST_REMEMBERED: usize = 10;
const MAX_SECRET_BYTES: usize = 4_096;
/// How much text on either side of a candidate is looked at.
const BYTES_BEFORE: usize = 400;
const BYTES_AFTER: usize = 160;
const END_OF_KEY: &str = "-----END ";
/// An address with one of these steps leads to a version of some code.
const VERSION_STEPS: &[&str] = &["/commit/", "/commits/", "/tree/", "/blob/", "/compare/"];

pub struct Shown {
    /// The element or the field that shows it.
    pub holder: usize,
    pub secret: String,
}

/// All of a page's text, in order, with a line break between blocks.
#[derive(Default)]
struct Flow {
    text: String,
    /// Where each node's part begins.
    starts: Vec<(usize, usize)>,
}

impl Flow {
    fn push(&mut self, at: usize, text: &str, is_apart: bool) {
        if is_apart {
            self.text.push('\n');
        }
        self.starts.push((self.text.len(), at));
        self.text.push_str(text);
    }

    fn node_at(&self, position: usize) -> usize {
        let later = self.starts.partition_point(|(start, _)| *start <= position);
        self.starts.get(later.wrapping_sub(1)).map_or(0, |(_, at)| *at)
    }

    fn start_of(&self, at: usize) -> usize {
        let first = self.starts.partition_point(|(_, node)| *node < at);
        self.starts.get(first).map_or(self.text.len(), |(start, _)| *start)
    }
}

impl Page<'_> {
    pub fn shown_secrets(&self) -> Vec<Shown> {
        let flow = self.flow();
        let mut places = by_form(&flow.text);
        let lowered = flow.text.to_lowercase();
        if cues::STEMS.iter().any(|stem| lowered.contains(stem)) {
            let by_words = self.by_surroundings(&flow, &places);
            places.extend(by_words);
        }
        let shown = |place: Range<usize>| {
            let at = flow.node_at(place.start);
            let holder = if self.roles[at] == roles::TEXT { self.dom.nodes[at].parent } else { at };
            Shown { holder, secret: flow.text[place].into() }
        };
        places.into_iter().map(shown).collect()
    }

    pub fn shown_to_remember(&self) -> impl Iterator<Item = String> {
        let lengths = SHORTEST_REMEMBERED..=MAX_SECRET_BYTES;
        self.shown
            .iter()
            .map(|shown| shown.secret.clone())
            .filter(move |it| lengths.contains(&it.len()))
    }

    pub fn shows_a_secret(&self, at: usize) -> bool {
        self.shown.iter().any(|shown| shown.holder == at)
    }

    /// What the vault would keep of an element. Several secrets come one to a line.
    pub fn withheld_in(&self, at: usize) -> String {
        let inside = self.shown.iter().filter(|shown| self.dom.subtree(at).contains(&shown.holder));
        let mut secrets: Vec<_> = inside.map(|shown| shown.secret.as_str()).collect();
        secrets.dedup();
        let whole = if self.is_sensitive(at) {
            self.dom.nodes[at].value.into()
        } else {
            secrets.join("\n")
        };
        Some(whole).filter(|whole| whole.len() <= MAX_SECRET_BYTES).unwrap_or_default()
    }

    fn flow(&self) -> Flow {
        let dom = &self.dom;
        let (mut flow, mut last_block) = (Flow::default(), 0);
        flow.push(0, dom.top().title, false);
        for (at, node) in dom.nodes.iter().enumerate().filter(|(_, node)| node.bounds.is_some()) {
            if !node.text.is_empty() {
                let is_block =
                    |above: &usize| !matches!(dom.style(*above, Style::Display), "inline" | "");
                let block = dom.ancestors(at).find(is_block).unwrap_or(0);
                flow.push(at, &node.text, block != last_block);
                last_block = block;
                continue;
            }
            let is_field = roles::is_field(dom, at) && !node.value.is_empty();
            let label = is_field.then(|| self.name(at, false).text);
            let stated = ["aria-label", "title", "alt"]
                .into_iter()
                .filter_map(|name| dom.attribute(at, name));
            let value = is_field.then_some(node.value);
            // Markup may part two words with no space, and must not join them.
            let parting = matches!(node.tag, "br" | "img" | "svg").then_some("");
            for text in stated.chain(label.as_deref()).chain(value).chain(parting) {
                flow.push(at, text, true);
                last_block = at;
            }
        }
        flow
    }

    /// `known` are the places that their form gave away.
    fn by_surroundings(&self, flow: &Flow, known: &[Range<usize>]) -> Vec<Range<usize>> {
        let text = &flow.text;
        let mut found = Vec::new();
        // Where the last secret ended, and its cue. A cue serves one secret, or one list of them.
        let mut last: Option<(usize, Cue)> = None;
        for place in candidates(text) {
            if known.iter().any(|known| known.start < place.end && place.start < known.end) {
                last = Some((place.end, Cue::Secret));
                continue;
            }
            let (word, at) = (&text[place.clone()], flow.node_at(place.start));
            let row_start = self.dom.ancestors(at).find(|above| self.roles[*above] == "row");
            let start = (text.ceil_char_boundary(place.start.saturating_sub(BYTES_BEFORE)))
                .max(last.map_or(0, |(end, _)| end))
                .max(row_start.map_or(0, |row| flow.start_of(row)));
            let before = &text[start.min(place.start)..place.start];
            let after = &text[place.end..text.floor_char_boundary(place.end + BYTES_AFTER)];
            let in_a_list =
                last.filter(|(end, _)| *end == start && !before.contains(char::is_alphabetic));
            let cue = match (self.cue_of_the_markup(at, word), in_a_list) {
                (Some(cue), _) | (None, Some((_, cue))) => Some((cue, 0)),
                (None, None) => cues::between(before, after),
            };
            let is_secret = match cue {
                Some((Cue::Secret, 0..=1)) => looks_like_a_key(word) || looks_like_a_password(word),
                Some((Cue::Secret, _)) => looks_like_a_key(word) && !is_uuid(word),
                Some((Cue::RecoveryCode, _)) => looks_like_a_key(word) || looks_like_a_code(word),
                Some((Cue::Identifier, _)) | None => false,
            };
            if let Some((cue, _)) = cue
                .filter(|_| is_secret || is_in_groups(word))
                .filter(|(cue, _)| *cue != Cue::Identifier)
            {
                last = Some((place.end, cue));
                found.push(place);
            }
        }
        found
    }

    /// A link to a commit, or the header of a table's column.
    fn cue_of_the_markup(&self, at: usize, word: &str) -> Option<Cue> {
        let dom = &self.dom;
        let leads_to_a_version = |above: usize| {
            dom.attribute(above, "href").is_some_and(|link| {
                link.contains(word) && VERSION_STEPS.iter().any(|step| link.contains(step))
            })
        };
        if dom.ancestors(at).any(leads_to_a_version) {
            return Some(Cue::Identifier);
        }
        cues::of_label(&self.all_text(self.header_above(at)?))
    }
}

fn by_form(text: &str) -> Vec<Range<usize>> {
    let (mut places, mut from) = (Vec::new(), 0);
    while from < text.len() {
        let start = std::mem::replace(&mut from, text.len());
        for found in secrets::find(&text[start..]) {
            let mut place = start + found.range.start..start + found.range.end;
            // The search takes all the rest for the key, so another begins where the key ends.
            if found.kind == "private_key" {
                place.end = place.start + key_length(&text[place.clone()]);
                from = place.end;
            }
            // An account's number is written on every invoice.
            if found.kind != "iban" {
                places.push(place);
            }
        }
    }
    places
}

/// The detector takes all that follows a key's first line for the key.
fn key_length(text: &str) -> usize {
    let last_line = text.find(END_OF_KEY).map(|start| start + END_OF_KEY.len());
    let end =
        last_line.and_then(|start| Some(start + text[start..].find("-----")? + "-----".len()));
    end.unwrap_or_else(|| text.floor_char_boundary(MAX_SECRET_BYTES))
}

/// The words that could have been drawn at random. Groups, as in `KRSX G5CT MVRX`, count as one.
fn candidates(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    let mut add = |start: usize, word: &str| match words.last_mut() {
        Some(last)
            if text[last.end..start] == *" " && continues_groups(&text[last.clone()], word) =>
        {
            last.end = start + word.len();
        }
        _ => words.push(start..start + word.len()),
    };
    let mut start = 0;
    for ended in text.split_inclusive(|c| !is_in_key(c) && !"!$%*#^".contains(c)) {
        let word = ended.trim_end_matches(|c| !is_in_key(c) || c == '.');
        let is_in_an_email = ended.ends_with('@') || text[..start].ends_with('@');
        if word.starts_with('/') {
            let mut step_start = start;
            for step in word.split('/') {
                add(step_start, step);
                step_start += step.len() + 1;
            }
        } else if !is_in_an_email {
            add(start, word);
        }
        start += ended.len();
    }
    words.into_iter().filter(|place| {
        let word = &text[place.clone()];
        word.len() >= SHORTEST_CODE
            && (looks_like_a_key(word) || looks_like_a_code(word) || is_in_groups(word))
    })
}

fn continues_groups(so_far: &str, next: &str) -> bool {
    let is_group =
        |group: &str| group.len() == 4 && group.bytes().all(|it| it.is_ascii_alphanumeric());
    is_group(next) && so_far.split(' ').all(is_group)
}

/// Four short words in a row are rare, and have no digit.
fn is_in_groups(word: &str) -> bool {
    word.split(' ').count() >= 4
        && (word.contains(|c: char| c.is_ascii_digit()) || !word.contains(char::is_lowercase))
}

fn looks_like_a_code(word: &str) -> bool {
    let is_date = word.split(['-', '/', '.']).filter(|part| part.len() <= 2).count() >= 2;
    let is_number = word.bytes().all(|byte| byte.is_ascii_digit() || b" -".contains(&byte));
    let is_in_capitals =
        word.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    !is_date
        && (is_number || is_in_capitals || (turns(word) >= 1 && word.contains(char::is_numeric)))
}

fn looks_like_a_password(word: &str) -> bool {
    turns(word) >= 3 && word.contains(char::is_numeric)
}

fn is_uuid(word: &str) -> bool {
    word.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}
