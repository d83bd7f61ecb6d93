//! GIF, WebP and TIFF, which may hold many frames or pages. Each is decoded, one at a time.

use std::io::Cursor;

use guichet_protocol::evidence::{FormatError, ImageFacts, ImageFormat, MAX_PAGES};
use image::codecs::gif::GifDecoder;
use image::codecs::webp::WebPDecoder;
use image::{AnimationDecoder, DynamicImage, Frames, ImageDecoder};
use tiff::TiffError;
use tiff::decoder::{Decoder, Limits};
use tiff::tags::Tag;

use super::{check_size, damaged, orientation, sized};

/// Of all the frames of one file. A few bytes can ask for a whole frame.
const MAX_TOTAL_PIXELS: u64 = 10_000_000_000;

pub fn gif(bytes: &[u8]) -> Result<ImageFacts, FormatError> {
    let decoder = GifDecoder::new(Cursor::new(bytes)).map_err(damaged)?;
    animated(sized(ImageFormat::Gif, decoder.dimensions())?, decoder.into_frames())
}

pub fn webp(bytes: &[u8]) -> Result<ImageFacts, FormatError> {
    let mut decoder = WebPDecoder::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut facts = sized(ImageFormat::Webp, decoder.dimensions())?;
    facts.orientation = orientation(decoder.exif_metadata().map_err(damaged)?.as_deref());
    // The decoder paints over the end of a lossy image that is missing.
    let stated = bytes[4..].first_chunk().map_or(0, |size| u32::from_le_bytes(*size));
    if (bytes.len() as u64) < u64::from(stated) + 8 {
        Err(FormatError::Damaged)
    } else if decoder.has_animation() {
        animated(facts, decoder.into_frames())
    } else {
        DynamicImage::from_decoder(decoder).map_err(damaged).map(|_| facts)
    }
}

fn animated(first: ImageFacts, frames: Frames) -> Result<ImageFacts, FormatError> {
    let mut total = Total::default();
    for frame in frames {
        frame.map_err(damaged)?;
        total.add(first.width, first.height)?;
    }
    if total.frames == 0 {
        return Err(FormatError::Damaged);
    }
    Ok(ImageFacts { frames: total.frames, ..first })
}

pub fn tiff(bytes: &[u8]) -> Result<ImageFacts, FormatError> {
    let explain = |error| match error {
        TiffError::UnsupportedError(_) => FormatError::UnsupportedFormat,
        _ => FormatError::Damaged,
    };
    let decoder = Decoder::new(Cursor::new(bytes)).map_err(explain)?;
    let mut limits = Limits::default();
    // `check_size` bounds the pixels, and the file bounds a strip.
    (limits.decoding_buffer_size, limits.intermediate_buffer_size) = (1 << 30, bytes.len());
    let mut decoder = decoder.with_limits(limits);
    let mut facts = sized(ImageFormat::Tiff, decoder.dimensions().map_err(explain)?)?;
    let turned = decoder.find_tag_unsigned::<u8>(Tag::Orientation).ok().flatten();
    facts.orientation = turned.filter(|turned| *turned <= 8).unwrap_or(0);
    let mut total = Total::default();
    loop {
        let (width, height) = decoder.dimensions().map_err(explain)?;
        total.add(width, height)?;
        // Fax machines store each byte's bits in reverse, which the decoder would take for damage.
        let is_reversed = matches!(decoder.find_tag_unsigned::<u8>(Tag::FillOrder), Ok(Some(2)));
        match decoder.read_image() {
            Ok(_) => {}
            Err(TiffError::UnsupportedError(_)) => facts.is_decoded = false,
            Err(_) if is_reversed => facts.is_decoded = false,
            Err(error) => return Err(explain(error)),
        }
        if !decoder.more_images() {
            return Ok(ImageFacts { frames: total.frames, ..facts });
        }
        decoder.next_image().map_err(explain)?;
    }
}

#[derive(Default)]
struct Total {
    frames: u32,
    pixels: u64,
}

impl Total {
    fn add(&mut self, width: u32, height: u32) -> Result<(), FormatError> {
        check_size(width, height)?;
        self.frames += 1;
        self.pixels += u64::from(width) * u64::from(height);
        if self.frames > MAX_PAGES {
            Err(FormatError::PageLimit)
        } else if self.pixels > MAX_TOTAL_PIXELS {
            Err(FormatError::ExpansionLimit)
        } else {
            Ok(())
        }
    }
}
