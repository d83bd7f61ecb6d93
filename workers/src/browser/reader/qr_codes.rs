//! Pictures that may be the QR code of a one-time-code seed. They are known by their shape and
//! their surroundings, and are never decoded.

use guichet_protocol::browser::Style;
use guichet_text::words::{fold, identifier_words};

use super::page::Page;

/// In CSS pixels. A smaller square is an avatar or an icon.
const LEAST_SIDE: f64 = 70.0;
const MAX_STRETCH: f64 = 1.2;
const SCANNING: &[&str] = &["scan", "escane"];
const ENROLMENT: &[&str] = &["authenti", "autentic", "two-factor", "2fa", "mfa", "otp"];

impl Page<'_> {
    pub fn find_qr_codes(&self) -> Vec<usize> {
        let squares: Vec<_> = self.indices().filter(|at| self.is_square(*at)).collect();
        if squares.is_empty() {
            return squares;
        }
        let seen = self.indices().filter(|at| self.sights[*at].is_visible);
        let text = fold(&seen.map(|at| &*self.dom.nodes[at].text).collect::<Vec<_>>().join(" "));
        let mentions = |words: &[&str]| words.iter().any(|word| text.contains(word));
        let enrols = text.contains("otpauth:")
            || text.split(|c: char| !c.is_alphanumeric()).any(|word| word == "qr")
            || (mentions(SCANNING) && mentions(ENROLMENT));
        let is_one = |at: &usize| self.calls_itself_one(*at) || (enrols && self.is_picture(*at));
        squares.into_iter().filter(is_one).collect()
    }

    fn is_square(&self, at: usize) -> bool {
        self.dom.nodes[at].bounds.is_some_and(|bounds| {
            let (width, height) = (bounds.width(), bounds.height());
            bounds.spans(LEAST_SIDE * self.density)
                && width.max(height) <= MAX_STRETCH * width.min(height)
        })
    }

    fn is_picture(&self, at: usize) -> bool {
        matches!(self.dom.tag(at), "img" | "canvas" | "svg")
            || self.dom.style(at, Style::BackgroundImage).starts_with("url(")
    }

    fn calls_itself_one(&self, at: usize) -> bool {
        let stated = [at, self.dom.nodes[at].parent]
            .into_iter()
            .flat_map(|at| self.dom.nodes[at].attributes());
        let mut texts =
            stated.filter(|(name, value)| *name != "style" && !value.starts_with("data:"));
        texts.any(|(_, value)| {
            identifier_words(value)
                .iter()
                .any(|word| ["qr", "qrcode", "otpauth"].contains(&word.as_str()))
        })
    }
}
