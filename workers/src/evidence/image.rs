//! PNG and JPEG, decoded to the last pixel.

use std::io::Cursor;

use guichet_protocol::evidence::{FormatError, ImageFacts, ImageFormat, Picture};
use image::metadata::Orientation;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{MAX_PIXELS, picture};

const MAX_SIDE: u32 = 100_000;

pub fn facts(bytes: &[u8], pictures: Option<&mut Vec<Picture>>) -> Result<ImageFacts, FormatError> {
    let (facts, format) = match bytes {
        [0x89, b'P', b'N', b'G', ..] => (png(bytes)?, image::ImageFormat::Png),
        [0xFF, 0xD8, ..] => (jpeg(bytes)?, image::ImageFormat::Jpeg),
        _ => return Err(FormatError::NotDeclaredType),
    };
    if let Some(pictures) = pictures.filter(|_| facts.is_decoded) {
        let mut reader = image::ImageReader::with_format(Cursor::new(bytes), format);
        reader.no_limits();
        let mut image = picture::within_bounds(reader.decode().map_err(|_| FormatError::Damaged)?);
        image.apply_orientation(
            Orientation::from_exif(facts.orientation).unwrap_or(Orientation::NoTransforms),
        );
        pictures.push(picture::encode(image, None)?);
    }
    Ok(facts)
}

/// Before anything is allocated for the pixels.
fn check_size(width: u32, height: u32) -> Result<(), FormatError> {
    match u64::from(width) * u64::from(height) {
        0 => Err(FormatError::Damaged),
        ..=MAX_PIXELS if width.max(height) <= MAX_SIDE => Ok(()),
        _ => Err(FormatError::PixelLimit),
    }
}

fn orientation(exif: Option<&[u8]>) -> u8 {
    exif.and_then(Orientation::from_exif_chunk).map_or(0, Orientation::to_exif)
}

fn png(bytes: &[u8]) -> Result<ImageFacts, FormatError> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    decoder.set_transformations(png::Transformations::EXPAND);
    let (width, height) = decoder.read_header_info().map_err(|_| FormatError::Damaged)?.size();
    check_size(width, height)?;
    // Row by row, so that memory does not grow with the image.
    let mut reader = decoder.read_info().map_err(|_| FormatError::Damaged)?;
    while reader.next_row().map_err(|_| FormatError::Damaged)?.is_some() {}
    reader.finish().map_err(|_| FormatError::Damaged)?;
    let orientation = orientation(reader.info().exif_metadata.as_deref());
    Ok(ImageFacts { format: ImageFormat::Png, width, height, orientation, is_decoded: true })
}

fn jpeg(bytes: &[u8]) -> Result<ImageFacts, FormatError> {
    let (facts, unpadded) = jpeg_header(bytes).ok_or(FormatError::Damaged)?;
    check_size(facts.width, facts.height)?;
    if facts.is_decoded {
        // Otherwise the decoder paints over what is missing.
        let options = DecoderOptions::default().set_strict_mode(true);
        let options = options.set_max_width(usize::MAX).set_max_height(usize::MAX);
        JpegDecoder::new_with_options(ZCursor::new(&unpadded), options)
            .decode()
            .map_err(|_| FormatError::Damaged)?;
    }
    Ok(facts)
}

/// What the segments before the first scan say, whatever the coding. The file must
/// reach its end marker. It comes back without the padding that some cameras leave
/// between segments, and that a strict decoder refuses.
fn jpeg_header(bytes: &[u8]) -> Option<(ImageFacts, Vec<u8>)> {
    const START_OF_SCAN: u8 = 0xDA;
    const END_OF_IMAGE: &[u8] = b"\xFF\xD9";
    let (mut rest, mut frame, mut exif, mut unpadded) =
        (&bytes[2..], None, None, bytes[..2].to_vec());
    loop {
        let at =
            rest.windows(2).position(|pair| pair[0] == 0xFF && !matches!(pair[1], 0 | 0xFF))?;
        let (&[_, marker, high, low], after) = rest[at..].split_first_chunk()?;
        let (segment, after) =
            after.split_at_checked(usize::from(u16::from_be_bytes([high, low])).checked_sub(2)?)?;
        unpadded.extend(&rest[at..rest.len() - after.len()]);
        rest = after;
        match marker {
            START_OF_SCAN => break,
            0xE1 => exif = exif.or(segment.strip_prefix(b"Exif\0\0")),
            0xC0..=0xCF if !matches!(marker, 0xC4 | 0xC8 | 0xCC) => {
                frame = frame.or(Some((marker, segment)))
            }
            _ => {}
        }
    }
    memchr::memmem::find(rest, END_OF_IMAGE)?;
    let (coding, &[precision, height_high, height_low, width_high, width_low, ..]) = frame? else {
        return None;
    };
    let facts = ImageFacts {
        format: ImageFormat::Jpeg,
        width: u16::from_be_bytes([width_high, width_low]).into(),
        height: u16::from_be_bytes([height_high, height_low]).into(),
        orientation: orientation(exif),
        // Baseline, extended and progressive, with Huffman codes.
        is_decoded: coding <= 0xC2 && precision == 8,
    };
    unpadded.extend(rest);
    Some((facts, unpadded))
}
