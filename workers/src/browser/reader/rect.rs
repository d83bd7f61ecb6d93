//! A box, by its four edges.

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub const EVERYWHERE: Self = Self { left: -1e12, top: -1e12, right: 1e12, bottom: 1e12 };

    pub fn new(left: f64, top: f64, width: f64, height: f64) -> Self {
        Self { left, top, right: left + width, bottom: top + height }
    }

    /// Negative if the box is empty.
    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub fn spans(self, least: f64) -> bool {
        self.width() >= least && self.height() >= least
    }

    pub fn within(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.within(other).spans(f64::MIN_POSITIVE)
    }

    pub fn holds_centre_of(self, other: Self) -> bool {
        (self.left..self.right).contains(&other.left.midpoint(other.right))
            && (self.top..self.bottom).contains(&other.top.midpoint(other.bottom))
    }

    pub fn moved(self, right: f64, down: f64) -> Self {
        Self::new(self.left + right, self.top + down, self.width(), self.height())
    }

    pub fn grown(self, by: f64) -> Self {
        Self::new(self.left - by, self.top - by, self.width() + 2.0 * by, self.height() + 2.0 * by)
    }

    pub fn scaled(self, by: f64) -> Self {
        Self::new(self.left * by, self.top * by, self.width() * by, self.height() * by)
    }
}

/// A count of pixels. What is negative becomes 0.
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "saturates")]
pub fn whole(length: f64) -> u32 {
    length.round() as u32
}
