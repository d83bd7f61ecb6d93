//! PDF: which pages have text, and pictures of those that do not.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use guichet_protocol::evidence::{FormatError, MAX_LISTED, MAX_PIXELS, Page, PdfFacts, Picture};
use hayro::hayro_interpret::font::{GlyphRun, PositionedGlyph};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, InterpreterWarning, SoftMask, interpret,
};
use hayro::hayro_syntax::content::TypedIter;
use hayro::hayro_syntax::object::Array;
use hayro::hayro_syntax::{self, xref::XRef};
use hayro::kurbo::{Affine, BezPath, Point, Rect};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};

use super::picture;
use crate::count;
use crate::readers::pdf::{Document, SoundPage};

const MAX_PICTURES: usize = 4;
/// 150 dots an inch, which keeps small print readable.
const PIXELS_A_POINT: f32 = 150.0 / 72.0;
/// Fourteen times what the standard allows.
const MAX_SIDE_POINTS: f64 = 200_000.0;

pub fn facts(bytes: Vec<u8>, pictures: Option<&mut Vec<Picture>>) -> Result<PdfFacts, FormatError> {
    let document = Document::open(bytes)?;
    let mut pages = page_kinds(&document)?;
    let without_text = Vec::from_iter((0..pages.len()).filter(|at| pages[*at] != Page::Text));
    if let Some(pictures) = pictures.filter(|_| !without_text.is_empty()) {
        let shown = &without_text[..without_text.len().min(MAX_PICTURES)];
        let (pdf, places) = document.into_excerpt(shown, pages.len())?;
        let cache = RenderCache::new();
        for (at, place) in shown.iter().zip(places) {
            pictures.push(render(&pdf.pages()[place], count(at + 1), &cache)?);
        }
    }
    let page_count = count(pages.len());
    if pages.len() > MAX_LISTED {
        pages.clear();
    }
    Ok(PdfFacts { page_count, without_text: count(without_text.len()), pages })
}

fn page_kinds(document: &Document) -> Result<Vec<Page>, FormatError> {
    let (cache, mut pages) = (InterpreterCache::new(), Vec::new());
    document
        .visit_pages(|page| page_kind(&page, &cache, document.xref()).map(|it| pages.push(it)))?;
    Ok(pages)
}

/// Annotations are not drawn: a comment or a stamp on a scan does not give the page text.
fn page_kind<'a>(
    page: &SoundPage<'_, 'a>,
    cache: &InterpreterCache<'a>,
    xref: &'a XRef,
) -> Result<Page, FormatError> {
    let shown = page.leaf.area();
    let area = Rect::new(shown.x0, shown.y0, shown.x1, shown.y1);
    let mut marks = Marks { area, page: Page::Blank, has_glyphs: false, has_huge_image: false };
    let mut context = Context::new(Affine::IDENTITY, area, cache, xref, Default::default());
    interpret(TypedIter::new(page.content), page.resources, &mut context, &mut marks);
    let is_huge = marks.has_huge_image || area.area() > MAX_PIXELS as f64;
    if (is_huge && marks.page != Page::Text) || area.size().max_side() > MAX_SIDE_POINTS {
        return Err(FormatError::PixelLimit);
    }
    let annotations = page.leaf.dict.get::<Array>("Annots");
    Ok(match marks.page {
        Page::Blank if annotations.is_some_and(|all| all.raw_iter().next().is_some()) => {
            Page::Annotations
        }
        Page::Blank if page.paints && !marks.has_glyphs => Page::Undrawn,
        drawn => drawn,
    })
}

fn render<'a>(
    page: &'a hayro_syntax::page::Page<'a>,
    number: u32,
    cache: &RenderCache<'a>,
) -> Result<Picture, FormatError> {
    let (width, height) = page.render_dimensions();
    let scale = PIXELS_A_POINT.min(picture::MAX_SIDE as f32 / width.max(height));
    // The renderer rounds a side down, and it must not come to nothing.
    let [x_scale, y_scale] = [width, height].map(|side| scale.max(1.5 / side));
    let canvas = PixmapSettings { x_scale, y_scale, bg_color: WHITE };
    // The renderer would leave the paper white where a scan cannot be decoded.
    static HAS_LOST_AN_IMAGE: AtomicBool = AtomicBool::new(false);
    let warning_sink = Arc::new(|warning| {
        HAS_LOST_AN_IMAGE
            .fetch_or(matches!(warning, InterpreterWarning::ImageDecodeFailure), Ordering::Relaxed);
    });
    let settings = InterpreterSettings { warning_sink, ..Default::default() };
    let pixmap = hayro::render(page, cache, &settings, &RenderSettings::default(), &canvas);
    if HAS_LOST_AN_IMAGE.load(Ordering::Relaxed) {
        return Err(FormatError::Damaged);
    }
    let pixels = image::RgbaImage::from_raw(
        pixmap.width().into(),
        pixmap.height().into(),
        pixmap.data_as_u8_slice().to_vec(),
    );
    picture::encode(pixels.ok_or(FormatError::Damaged)?.into(), Some(number))
}

/// A device that draws nothing, and notes what it was asked to draw.
struct Marks {
    area: Rect,
    page: Page,
    /// Even spaces, or text off the page.
    has_glyphs: bool,
    has_huge_image: bool,
}

impl<'a> Device<'a> for Marks {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        // A glyph of unknown meaning is still text, as is the invisible text of a scan.
        let is_space = |meaning| match meaning {
            Some(BfString::Char(c)) => c.is_whitespace(),
            Some(BfString::String(text)) => text.trim().is_empty(),
            None => false,
        };
        // Text that lies off the page is on no page.
        let is_on_page = |glyph: &PositionedGlyph| {
            let origin = props.transform * glyph.transform() * Point::ORIGIN;
            self.area.inflate(0.01, 0.01).contains(origin)
        };
        self.has_glyphs = true;
        if self.page != Page::Text
            && run.glyphs().iter().any(|glyph| is_on_page(glyph) && !is_space(glyph.as_unicode()))
        {
            self.page = Page::Text;
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {
        self.page = self.page.min(Page::Graphics);
    }

    fn draw_image(&mut self, image: Image<'a, '_>, _: ImageDrawProps<'a>) {
        self.page = self.page.min(Page::Graphics);
        self.has_huge_image |= u64::from(image.width()) * u64::from(image.height()) > MAX_PIXELS;
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_clip(&mut self) {}
    fn pop_transparency_group(&mut self) {}
}
