//! Images, decoded to the last pixel.

mod frames;
mod jpeg;

use std::io::Cursor;

use guichet_protocol::evidence::{
    Format, FormatError, ImageFacts, ImageFormat, MAX_PIXELS, Picture,
};
use image::metadata::Orientation;

use super::picture;

const MAX_SIDE: u32 = 100_000;

pub fn facts(
    bytes: &[u8],
    format: Option<Format>,
    pictures: Option<&mut Vec<Picture>>,
) -> Result<ImageFacts, FormatError> {
    let (facts, format) = match format {
        Some(Format::Png) => (png(bytes)?, image::ImageFormat::Png),
        Some(Format::Gif) => (frames::gif(bytes)?, image::ImageFormat::Gif),
        Some(Format::Webp) => (frames::webp(bytes)?, image::ImageFormat::WebP),
        Some(Format::Tiff) => (frames::tiff(bytes)?, image::ImageFormat::Tiff),
        // Some cameras pad between this marker and the next.
        _ if bytes.starts_with(b"\xFF\xD8") => (jpeg::facts(bytes)?, image::ImageFormat::Jpeg),
        _ => return Err(FormatError::NotDeclaredType),
    };
    if let Some(pictures) = pictures.filter(|_| facts.is_decoded) {
        let mut reader = image::ImageReader::with_format(Cursor::new(bytes), format);
        reader.no_limits();
        let mut image = picture::within_bounds(reader.decode().map_err(damaged)?);
        image.apply_orientation(
            Orientation::from_exif(facts.orientation).unwrap_or(Orientation::NoTransforms),
        );
        pictures.push(picture::encode(image, None)?);
    }
    Ok(facts)
}

fn damaged(_: impl std::error::Error) -> FormatError {
    FormatError::Damaged
}

/// Before anything is allocated for the pixels.
fn check_size(width: u32, height: u32) -> Result<(), FormatError> {
    match u64::from(width) * u64::from(height) {
        0 => Err(FormatError::Damaged),
        ..=MAX_PIXELS if width.max(height) <= MAX_SIDE => Ok(()),
        _ => Err(FormatError::PixelLimit),
    }
}

/// The facts of one frame of this size, which is checked.
fn sized(format: ImageFormat, (width, height): (u32, u32)) -> Result<ImageFacts, FormatError> {
    check_size(width, height)?;
    Ok(ImageFacts { format, width, height, orientation: 0, frames: 1, is_decoded: true })
}

fn orientation(exif: Option<&[u8]>) -> u8 {
    exif.and_then(Orientation::from_exif_chunk).map_or(0, Orientation::to_exif)
}

fn png(bytes: &[u8]) -> Result<ImageFacts, FormatError> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    decoder.set_transformations(png::Transformations::EXPAND);
    let facts = sized(ImageFormat::Png, decoder.read_header_info().map_err(damaged)?.size())?;
    // Row by row, so that memory does not grow with the image.
    let mut reader = decoder.read_info().map_err(damaged)?;
    while reader.next_row().map_err(damaged)?.is_some() {}
    reader.finish().map_err(damaged)?;
    Ok(ImageFacts { orientation: orientation(reader.info().exif_metadata.as_deref()), ..facts })
}
