//! JPEG. The header gives the facts even where the decoder lacks the coding.

use guichet_protocol::evidence::{FormatError, ImageFacts, ImageFormat};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{check_size, orientation};

pub fn facts(bytes: &[u8]) -> Result<ImageFacts, FormatError> {
    let (facts, unpadded) = header(bytes).ok_or(FormatError::Damaged)?;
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
fn header(bytes: &[u8]) -> Option<(ImageFacts, Vec<u8>)> {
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
        frames: 1,
        // Baseline, extended and progressive, with Huffman codes.
        is_decoded: coding <= 0xC2 && precision == 8,
    };
    unpadded.extend(rest);
    Some((facts, unpadded))
}
