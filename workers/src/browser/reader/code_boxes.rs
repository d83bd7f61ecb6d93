//! Rows of boxes that each take one character of a one-time code or a PIN.

use std::ops::RangeInclusive;

use super::page::Page;
use super::roles;

const CODE_LENGTHS: RangeInclusive<usize> = 4..=12;
/// The widest box, and the widest gap between two, as a multiple of a box's height.
const MAX_SPREAD: f64 = 2.5;

impl Page<'_> {
    /// Each row, from its first box to its last.
    pub fn rows_of_code_boxes(&self) -> Vec<Vec<usize>> {
        let is_seen_field =
            |at: &usize| roles::is_field(&self.dom, *at) && self.sights[*at].is_visible;
        let fields: Vec<_> = self.indices().filter(is_seen_field).collect();
        let rows = fields.chunk_by(|left, right| self.are_neighbouring_boxes(*left, *right));
        rows.filter(|row| self.takes_a_code(row)).map(<[usize]>::to_vec).collect()
    }

    /// Small fields for quantities look alike, so the page must say something more.
    fn takes_a_code(&self, row: &[usize]) -> bool {
        CODE_LENGTHS.contains(&row.len())
            && (row.iter().all(|at| self.asks_for_one_character(*at))
                || row.iter().any(|at| self.is_sensitive(*at)))
    }

    fn asks_for_one_character(&self, at: usize) -> bool {
        ["maxlength", "size"].iter().any(|name| self.dom.attribute_is(at, name, "1"))
    }

    fn are_neighbouring_boxes(&self, left: usize, right: usize) -> bool {
        let bounds_of_a_box = |at: usize| {
            let bounds = self.dom.nodes[at].bounds?;
            let is_narrow = bounds.width() <= MAX_SPREAD * bounds.height();
            let is_box = self.dom.tag(at) == "input"
                && (is_narrow || self.dom.attribute_is(at, "maxlength", "1"));
            is_box.then_some(bounds)
        };
        bounds_of_a_box(left).zip(bounds_of_a_box(right)).is_some_and(|(left, right)| {
            let gap = (right.left - left.right).max(left.left - right.right);
            (left.top - right.top).abs() < left.height() && gap <= MAX_SPREAD * left.height()
        })
    }
}
