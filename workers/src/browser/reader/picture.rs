//! The screenshot: masked, then reduced, masked again and marked. Nothing is drawn in the page.

use std::io::Cursor;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use guichet_protocol::browser::Band;
use guichet_protocol::browser::reader::Image;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ImageFormat, Rgb, RgbImage, imageops};

use super::hiding::Mask;
use super::rect::{Rect, whole};

const MASK: Rgb<u8> = Rgb([40, 40, 40]);
const MARK: Rgb<u8> = Rgb([220, 0, 120]);
const INK: Rgb<u8> = Rgb([255, 255, 255]);
const MAX_WIDTH: f64 = 1_600.0;
const MAX_HEIGHT: f64 = 2_000.0;
/// In base64. Hosts refuse much more.
const MAX_IMAGE_BYTES: usize = 3_000_000;
const MAX_EVIDENCE_BYTES: usize = 32_000_000;
const SIZE_TOLERANCE: f64 = 2.0;
const SEAM: u32 = 4;
const SEAM_COLOUR: Rgb<u8> = Rgb([255, 105, 180]);
const CAPTION: &str = "FRAME NOT SHOWN";

/// Glyphs of 3 by 5 dots, a row to each octal digit.
#[rustfmt::skip]
const GLYPHS: &[(char, u16)] = &[
    ('0', 0o75557), ('1', 0o26227), ('2', 0o71747), ('3', 0o71717), ('4', 0o55711), ('5', 0o74717),
    ('6', 0o74757), ('7', 0o71122), ('8', 0o75757), ('9', 0o75717), ('A', 0o25755), ('E', 0o74647),
    ('F', 0o74644), ('H', 0o55755), ('M', 0o57755), ('N', 0o65555), ('O', 0o25552), ('R', 0o65655),
    ('S', 0o34216), ('T', 0o72222), ('W', 0o55775),
];
const DOT: f64 = 2.0;

/// A screenshot that is already masked.
pub struct Picture {
    pixels: RgbImage,
    masks: Vec<Mask>,
}

impl Picture {
    /// `None` if it does not decode, or is not of the view that the masks were measured in.
    pub fn new(base64: &str, view: Rect, masks: Vec<Mask>) -> Option<Self> {
        let mut pixels = decode(base64)?;
        let agrees =
            |pixels: u32, stated: f64| (f64::from(pixels) - stated).abs() <= SIZE_TOLERANCE;
        if !(agrees(pixels.width(), view.width()) && agrees(pixels.height(), view.height())) {
            return None;
        }
        cover(&mut pixels, &masks, 1.0);
        Some(Self { pixels, masks })
    }

    pub fn evidence(&self) -> Option<String> {
        as_evidence(&self.pixels)
    }

    /// `offset` is where the band's own document begins in the view.
    pub fn cut_to(self, band: Band, offset: f64) -> Self {
        let last_line = self.pixels.height().saturating_sub(1);
        let [top, bottom] = [band.top, band.bottom].map(|y| whole(f64::from(y) + offset));
        let (top, height) = (top.min(last_line), bottom.saturating_sub(top).max(1));
        let pixels = imageops::crop_imm(&self.pixels, 0, top, self.pixels.width(), height);
        Self { pixels: pixels.to_image(), masks: Vec::new() }
    }

    /// `boxes` has an entry for each mark, from the first.
    pub fn marked(&self, boxes: &[Option<Rect>]) -> Option<Image> {
        let (width, height) = (f64::from(self.pixels.width()), f64::from(self.pixels.height()));
        let mut scale = (MAX_WIDTH / width).min(MAX_HEIGHT / height).min(1.0);
        loop {
            let mut pixels = match scale {
                1.0 => self.pixels.clone(),
                _ => imageops::thumbnail(
                    &self.pixels,
                    whole(width * scale).max(1),
                    whole(height * scale).max(1),
                ),
            };
            for (mark, bounds) in
                (1..).zip(boxes).filter_map(|(mark, bounds)| Some((mark, (*bounds)?)))
            {
                draw_mark(&mut pixels, mark, bounds.scaled(scale));
            }
            // Last, so that no mark lies on a mask.
            cover(&mut pixels, &self.masks, scale);
            let base64 = encode(&pixels)?;
            if base64.len() <= MAX_IMAGE_BYTES {
                return Some(Image { width: pixels.width(), height: pixels.height(), base64 });
            }
            scale *= 0.75;
        }
    }
}

/// Pictures that are masked already, one beneath the other, with a line between them.
pub fn join(pictures: &[String]) -> Option<String> {
    let parts: Vec<_> = pictures.iter().map(|base64| decode(base64)).collect::<Option<_>>()?;
    let height = parts.iter().map(|part| part.height() + SEAM).sum::<u32>().checked_sub(SEAM)?;
    let mut all =
        RgbImage::from_pixel(parts.iter().map(RgbImage::width).max()?, height, SEAM_COLOUR);
    let mut top = 0;
    for part in &parts {
        imageops::replace(&mut all, part, 0, top);
        top += i64::from(part.height() + SEAM);
    }
    as_evidence(&all)
}

fn decode(base64: &str) -> Option<RgbImage> {
    let png = STANDARD.decode(base64).ok()?;
    Some(image::load_from_memory_with_format(&png, ImageFormat::Png).ok()?.into_rgb8())
}

fn as_evidence(pixels: &RgbImage) -> Option<String> {
    encode(pixels).filter(|base64| base64.len() <= MAX_EVIDENCE_BYTES)
}

fn cover(pixels: &mut RgbImage, masks: &[Mask], scale: f64) {
    let whole_image = Rect::new(0.0, 0.0, pixels.width().into(), pixels.height().into());
    for mask in masks.iter().filter(|mask| mask.is_frame) {
        let seen = mask.bounds.scaled(scale).within(whole_image);
        fill(pixels, seen, MASK);
        if seen.width() >= text_width(CAPTION) + 8.0 * DOT && seen.height() >= 9.0 * DOT {
            write(pixels, seen.left.ceil() + 2.0 * DOT, seen.top.ceil() + 2.0 * DOT, CAPTION);
        }
    }
    for mask in masks.iter().filter(|mask| !mask.is_frame) {
        fill(pixels, mask.bounds.scaled(scale), MASK);
    }
}

fn draw_mark(pixels: &mut RgbImage, mark: u32, bounds: Rect) {
    let outer = bounds.grown(DOT);
    for edge in [
        Rect { bottom: bounds.top, ..outer },
        Rect { top: bounds.bottom, ..outer },
        Rect { right: bounds.left, ..outer },
        Rect { left: bounds.right, ..outer },
    ] {
        fill(pixels, edge, MARK);
    }
    let (number, height) = (mark.to_string(), 7.0 * DOT);
    let (left, top) = (outer.left.max(0.0).floor(), (bounds.top - height).max(0.0).floor());
    fill(pixels, Rect::new(left, top, text_width(&number) + DOT, height), MARK);
    write(pixels, left + DOT, top + DOT, &number);
}

fn text_width(text: &str) -> f64 {
    4.0 * DOT * text.len() as f64
}

fn write(pixels: &mut RgbImage, left: f64, top: f64, text: &str) {
    for (place, letter) in (0u8..).zip(text.chars()) {
        let dots = GLYPHS.iter().find(|(known, _)| *known == letter).map_or(0, |(_, dots)| *dots);
        for dot in (0u8..15).filter(|dot| dots >> (14 - dot) & 1 == 1) {
            let (column, row) = (f64::from(4 * place + dot % 3), f64::from(dot / 3));
            fill(pixels, Rect::new(left + column * DOT, top + row * DOT, DOT, DOT), INK);
        }
    }
}

/// Rounded outwards.
fn fill(pixels: &mut RgbImage, area: Rect, colour: Rgb<u8>) {
    for y in whole(area.top.floor())..whole(area.bottom.ceil()).min(pixels.height()) {
        for x in whole(area.left.floor())..whole(area.right.ceil()).min(pixels.width()) {
            pixels.put_pixel(x, y, colour);
        }
    }
}

fn encode(pixels: &RgbImage) -> Option<String> {
    let mut png = Cursor::new(Vec::new());
    let encoder = PngEncoder::new_with_quality(&mut png, CompressionType::Fast, FilterType::Up);
    pixels.write_with_encoder(encoder).ok()?;
    Some(STANDARD.encode(png.get_ref()))
}

#[test]
fn a_screenshot_that_is_a_little_short_is_masked_to_its_edge_and_a_wrong_one_is_withheld() {
    let shot = encode(&RgbImage::from_pixel(99, 49, INK)).unwrap();
    let at_the_edge = || vec![Mask { bounds: Rect::new(80.5, 40.5, 19.5, 9.5), is_frame: false }];
    let picture = Picture::new(&shot, Rect::new(0.0, 0.0, 100.0, 50.0), at_the_edge()).unwrap();
    let covered = picture.pixels.enumerate_pixels().filter(|(.., pixel)| **pixel == MASK);
    assert!(
        covered.map(|(x, y, _)| (x, y)).eq((40..49).flat_map(|y| (80..99).map(move |x| (x, y))))
    );
    assert!(Picture::new(&shot, Rect::new(0.0, 0.0, 102.0, 50.0), at_the_edge()).is_none());
    assert!(Picture::new(&shot[..60], Rect::new(0.0, 0.0, 100.0, 50.0), at_the_edge()).is_none());
}
