//! Compares two exports, question by question (C).

use std::collections::BTreeMap;

use guichet_protocol::export::{ChangeCounts, Changes, Comparison, Obstacle, Pair};

use super::delivery::Delivery;
use super::json::Value;
use super::text::Text;
use super::time;

pub struct Compared<'a> {
    pub comparison: Comparison,
    /// In the previous export, then in the current one.
    pub repeated: [Vec<u32>; 2],
    pub difference: Option<Difference<'a>>,
}

pub struct Difference<'a> {
    pub previous: &'a Delivery<'a>,
    pub current: &'a Delivery<'a>,
    /// In the order of their keys.
    pub questions: Vec<Matched<'a>>,
}

/// The questions that share a key, each with its number.
#[derive(Default)]
pub struct Matched<'a> {
    pub previous: Option<(u32, &'a Value<'a>)>,
    pub current: Option<(u32, &'a Value<'a>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Added,
    Removed,
    Answer,
    Reservation,
    Evidence,
}

pub fn compare<'a>(previous: Option<&'a Delivery>, current: Option<&'a Delivery>) -> Compared<'a> {
    let obstacles = |tests: &[(bool, Obstacle)]| {
        tests.iter().filter(|(applies, _)| *applies).map(|(_, obstacle)| *obstacle).collect()
    };
    let (Some(previous), Some(current)) = (previous, current) else {
        let obstacles = obstacles(&[
            (previous.is_none(), Obstacle::PreviousInvalid),
            (current.is_none(), Obstacle::CurrentInvalid),
        ]);
        let comparison = Comparison { obstacles, pair: None, counts: None };
        return Compared { comparison, repeated: Default::default(), difference: None };
    };

    let mut by_key: BTreeMap<Text, Matched> = BTreeMap::new();
    let mut repeated = [Vec::new(), Vec::new()];
    for (side, delivery) in [previous, current].into_iter().enumerate() {
        for (number, question) in delivery.questions() {
            let matched = by_key.entry(question["text"].text().key()).or_default();
            let slot = if side == 0 { &mut matched.previous } else { &mut matched.current };
            if let Some((earlier, _)) = slot.replace((number, question)) {
                repeated[side].extend([earlier, number]);
            }
        }
        repeated[side].sort_unstable();
        repeated[side].dedup();
    }

    let (before, after) = (&previous.root["case"], &current.root["case"]);
    let differs = |member| before[member].text().trimmed() != after[member].text().trimmed();
    let generated = |delivery: &Delivery| time::instant(delivery.root["generatedAt"].as_str());
    let mut comparison = Comparison {
        obstacles: obstacles(&[
            (differs("title"), Obstacle::TitleDiffers),
            (differs("framework"), Obstacle::FrameworkDiffers),
            (repeated.iter().any(|numbers| !numbers.is_empty()), Obstacle::RepeatedQuestion),
        ]),
        pair: Some(Pair {
            same_case_id: before["id"] == after["id"],
            seems_swapped: generated(previous) > generated(current),
            few_answers_match: few_answers_match(&by_key),
        }),
        counts: None,
    };
    let difference = (comparison.is_comparable()).then(|| Difference {
        previous,
        current,
        questions: by_key.into_values().collect(),
    });
    comparison.counts = difference.as_ref().map(Difference::counts);
    Compared { comparison, repeated, difference }
}

/// Most questions are shared, and nine in ten of those have another answer. Any two suppliers
/// share many a bare "Yes" or "N/A", so the longer answers are also counted alone.
fn few_answers_match(questions: &BTreeMap<Text, Matched>) -> bool {
    const LONGEST_STOCK_ANSWER: usize = 15;
    let shared = questions.values().filter_map(|question| question.previous.zip(question.current));
    let all = Vec::from_iter(
        shared.map(|((_, before), (_, after))| [before, after].map(|it| it["answer"].as_str())),
    );
    let is_long = |pair: &[&str; 2]| pair.iter().any(|answer| answer.len() > LONGEST_STOCK_ANSWER);
    let long = Vec::from_iter(all.iter().copied().filter(is_long));
    let mostly_differ = |pairs: &[[&str; 2]], fewest: usize| {
        let different = pairs.iter().filter(|[before, after]| before != after).count();
        different >= fewest && 10 * different >= 9 * pairs.len()
    };
    2 * all.len() >= questions.len() && (mostly_differ(&long, 3) || mostly_differ(&all, 10))
}

impl Matched<'_> {
    /// C5.
    pub fn changes(&self) -> Vec<Change> {
        let Some((_, before)) = self.previous else { return vec![Change::Added] };
        let Some((_, after)) = self.current else { return vec![Change::Removed] };
        let differs = |member| before[member].text() != after[member].text();
        [
            (differs("answer"), Change::Answer),
            (differs("reservation"), Change::Reservation),
            (references(before) != references(after), Change::Evidence),
        ]
        .into_iter()
        .filter_map(|(applies, change)| applies.then_some(change))
        .collect()
    }
}

pub fn references<'a>(question: &'a Value) -> Vec<Text<'a>> {
    let items = question["evidence"].items().iter();
    let mut references: Vec<_> =
        items.map(|item| item["publicReference"].text().trimmed()).collect();
    references.sort();
    references
}

impl Difference<'_> {
    pub fn counts(&self) -> ChangeCounts {
        let mut counts = ChangeCounts { added: 0, removed: 0, changed: 0, unchanged: 0 };
        for question in &self.questions {
            *match question.changes().first() {
                Some(Change::Added) => &mut counts.added,
                Some(Change::Removed) => &mut counts.removed,
                Some(_) => &mut counts.changed,
                None => &mut counts.unchanged,
            } += 1;
        }
        counts
    }

    pub fn numbers(&self) -> Changes {
        let numbers = |change| {
            let affected =
                self.questions.iter().filter(|question| question.changes().contains(&change));
            let mut numbers: Vec<_> = affected
                .filter_map(|question| question.current.or(question.previous))
                .map(|(number, _)| number)
                .collect();
            numbers.sort_unstable();
            numbers
        };
        Changes {
            added: numbers(Change::Added),
            removed: numbers(Change::Removed),
            answer_changed: numbers(Change::Answer),
            reservation_changed: numbers(Change::Reservation),
            evidence_changed: numbers(Change::Evidence),
        }
    }
}
