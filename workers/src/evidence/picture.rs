//! Encodes pixels afresh, so that no metadata of the file goes with them.

use std::io::Cursor;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use guichet_protocol::evidence::{FormatError, ImageFormat, Picture};
use image::{DynamicImage, RgbImage};

pub const MAX_SIDE: u32 = 2_000;
/// In base64, a million.
const MAX_BYTES: usize = 750_000;

pub fn within_bounds(image: DynamicImage) -> DynamicImage {
    if image.width().max(image.height()) > MAX_SIDE {
        image.thumbnail(MAX_SIDE, MAX_SIDE)
    } else {
        image
    }
}

/// PNG if that is small enough; otherwise JPEG, scaled down until it is.
pub fn encode(image: DynamicImage, page: Option<u32>) -> Result<Picture, FormatError> {
    let mut image = DynamicImage::from(on_white(image));
    let mut format = (ImageFormat::Png, image::ImageFormat::Png);
    loop {
        let mut bytes = Cursor::new(Vec::new());
        image.write_to(&mut bytes, format.1).map_err(|_| FormatError::Damaged)?;
        let (width, height) = (image.width(), image.height());
        if bytes.get_ref().len() <= MAX_BYTES {
            return Ok(Picture {
                page,
                format: format.0,
                width,
                height,
                base64: STANDARD.encode(bytes.get_ref()),
            });
        }
        if format.0 == ImageFormat::Jpeg {
            image = image.thumbnail(width * 3 / 4 + 1, height * 3 / 4 + 1);
        }
        format = (ImageFormat::Jpeg, image::ImageFormat::Jpeg);
    }
}

/// What a transparent pixel hides from a person stays hidden from the model.
fn on_white(image: DynamicImage) -> RgbImage {
    let source = image.into_rgba8();
    RgbImage::from_fn(source.width(), source.height(), |x, y| {
        let [channels @ .., alpha] = source.get_pixel(x, y).0;
        let ink = |channel: u8| u16::from(255 - channel) * u16::from(alpha) / 255;
        channels.map(|channel| 255 - u8::try_from(ink(channel)).unwrap_or(u8::MAX)).into()
    })
}
