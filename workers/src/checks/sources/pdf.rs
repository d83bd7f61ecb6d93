//! The text of a PDF's pages, in the order in which it is drawn.

use guichet_protocol::evidence::FormatError;
use guichet_text::decode;
use hayro::hayro_interpret::font::{Glyph, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, SoftMask, TransformExt, interpret_page,
};
use hayro::hayro_syntax::object::{self, Array, Dict};
use hayro::kurbo::{BezPath, Point, Rect};
use unicode_normalization::UnicodeNormalization;

use super::document::Page;
use crate::readers;

/// Glyphs are measured in thousandths of their size.
const EM: f64 = 1000.0;
/// In ems: a wider gap is a space, and a step this far off the baseline begins a line.
const SPACE: f64 = 0.15;
const LINE: f64 = 0.6;
/// A page that is mostly a picture, with fewer characters than this, is a scan with a stamp.
const STAMP_CHARACTERS: usize = 60;

pub fn pages(bytes: Vec<u8>) -> Result<Vec<Page>, FormatError> {
    let document = readers::pdf::Document::open(bytes)?;
    let count = document.visit_pages(|_| Ok(()))?;
    let pdf = document.into_drawable(count)?;
    let (cache, mut pages) = (InterpreterCache::new(), Vec::new());
    for page in pdf.pages().iter() {
        let (width, height) = page.render_dimensions();
        let area = Rect::new(0.0, 0.0, width.into(), height.into());
        let upright = page.initial_transform(true).to_kurbo();
        let mut context =
            Context::new(upright, area, &cache, pdf.xref(), InterpreterSettings::default());
        let mut typist = Typist::default();
        interpret_page(page, &mut context, &mut typist);
        pages.push(match typist.finish(area.area()) {
            Page::Text(text) => Page::Text(text + &annotations(page.raw())),
            Page::Scan => Page::Scan,
        });
    }
    Ok(pages)
}

/// What a page holds and may not draw: comments, the values of form fields, and links' addresses.
fn annotations(page: &Dict) -> String {
    let mut text = String::new();
    for annotation in page.get::<Array>("Annots").iter().flat_map(Array::iter::<Dict>) {
        let inner = |outer, key| annotation.get::<Dict>(outer)?.get::<object::String>(key);
        let held = [
            annotation.get("Contents"),
            annotation.get("V"),
            inner("Parent", "V"),
            inner("A", "URI"),
        ];
        for string in held.into_iter().flatten() {
            // Without a byte-order mark, PDF's own encoding is nearly this one.
            text += &format!("\n{}", decode::text_in(decode::WINDOWS_1252, string.as_bytes()).text);
        }
    }
    text
}

/// A device that draws nothing, and types out each glyph.
#[derive(Default)]
struct Typist {
    text: String,
    /// Where the last glyph began and ended.
    last: Option<(Point, Point)>,
    unknown_glyphs: usize,
    pictured_area: f64,
    has_drawing: bool,
}

impl Typist {
    fn finish(self, page_area: f64) -> Page {
        let characters =
            self.text.chars().filter(|c| !c.is_whitespace()).count() - self.unknown_glyphs;
        let is_scan = (characters == 0 && self.has_drawing)
            || (characters < STAMP_CHARACTERS && self.pictured_area > page_area / 2.0)
            // Its fonts do not say which letters they draw.
            || self.unknown_glyphs > characters / 4 + STAMP_CHARACTERS.min(characters);
        if is_scan { Page::Scan } else { Page::Text(self.text) }
    }

    fn type_out(&mut self, meaning: Option<BfString>) {
        let letters = match meaning {
            Some(BfString::Char(letter)) => letter.into(),
            Some(BfString::String(letters)) => letters,
            None => String::new(),
        };
        let is_unreadable = |c: char| {
            (c.is_control() && !c.is_whitespace())
                || matches!(c, '\u{E000}'..='\u{F8FF}' | '\u{FFFD}')
        };
        if letters.is_empty() || letters.contains(is_unreadable) {
            self.unknown_glyphs += 1;
            self.text.push(char::REPLACEMENT_CHARACTER);
        } else if letters.contains(|c| matches!(c, '\u{FB00}'..='\u{FB06}')) {
            // A ligature, such as the "fi" of "confidential".
            self.text.extend(letters.nfkc());
        } else {
            self.text += &letters;
        }
    }
}

impl<'a> Device<'a> for Typist {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        for glyph in run.glyphs() {
            let to_page = props.transform * glyph.transform();
            let origin = to_page * Point::ORIGIN;
            let em = to_page * Point::new(EM, 0.0) - origin;
            if let Some((_, end)) = self.last {
                let gap = origin - end;
                let (along, across) = (gap.dot(em) / em.hypot2(), gap.cross(em) / em.hypot2());
                if across.abs() > LINE {
                    self.text.push('\n');
                } else if !(-1.0..SPACE).contains(&along) && !self.text.ends_with(' ') {
                    self.text.push(' ');
                }
            }
            let advance = match &**glyph {
                Glyph::Outline(glyph) => glyph.advance_width(),
                Glyph::Type3(glyph) => glyph.advance_width(),
            };
            self.last =
                Some((origin, origin + em * advance.map_or(0.5, |width| f64::from(width) / EM)));
            self.type_out(glyph.as_unicode());
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {
        self.has_drawing = true;
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.has_drawing = true;
        let pixels = f64::from(image.width()) * f64::from(image.height());
        self.pictured_area += props.transform.determinant().abs() * pixels;
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_clip(&mut self) {}
    fn pop_transparency_group(&mut self) {}
}
