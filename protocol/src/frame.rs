//! A frame is a 32-bit little-endian length, then that many bytes of postcard.

use serde::Serialize;
use serde::de::DeserializeOwned;

pub type Header = [u8; 4];

pub const MAX_JOB_BYTES: usize = 32 << 20;

/// The frame for `message`, or `None` if it would not fit a header.
pub fn encode(message: &impl Serialize) -> Option<Vec<u8>> {
    let mut frame = postcard::to_extend(message, Header::default().to_vec()).ok()?;
    let (header, body) = frame.split_first_chunk_mut()?;
    *header = u32::try_from(body.len()).ok()?.to_le_bytes();
    Some(frame)
}

/// The length that `header` announces, if it is at most `limit`.
pub fn body_length(header: Header, limit: usize) -> Option<usize> {
    let length = usize::try_from(u32::from_le_bytes(header)).ok()?;
    (length <= limit).then_some(length)
}

/// The one message that `body` holds, with no byte to spare.
pub fn decode<T: DeserializeOwned>(body: &[u8]) -> Option<T> {
    match postcard::take_from_bytes(body) {
        Ok((message, [])) => Some(message),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Cause, Opening, Refusal};

    #[test]
    fn the_wire_bytes_are_pinned() {
        let refusal = Refusal { input: Some(1), cause: Cause::HardLinks };
        assert_eq!(encode(&Opening::Ok(())).unwrap(), [1, 0, 0, 0, 0]);
        assert_eq!(encode(&Opening::Err(refusal)).unwrap(), [4, 0, 0, 0, 1, 1, 1, 11]);
        assert_eq!(decode(&[1, 1, 1, 11]), Some(Opening::Err(refusal)));
    }

    #[test]
    fn a_surplus_byte_or_an_unknown_variant_is_no_message() {
        assert_eq!(decode::<Opening>(&[0, 0]), None);
        assert_eq!(decode::<Opening>(&[1, 0, 99]), None);
        assert_eq!(decode::<Opening>(&[]), None);
    }

    #[test]
    fn the_limit_itself_is_allowed() {
        assert_eq!(body_length([8, 0, 0, 0], 8), Some(8));
        assert_eq!(body_length([9, 0, 0, 0], 8), None);
    }
}
