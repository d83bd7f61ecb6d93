//! A frame is a 32-bit little-endian length, then that many bytes of postcard.

use postcard::de_flavors::{Flavor, Slice};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub type Header = [u8; 4];

pub const MAX_JOB_BYTES: usize = 32 << 20;
/// Outside strings, one byte of a frame can take a hundred bytes of memory once decoded.
const MAX_REPLY_BYTES_OUTSIDE_TEXT: usize = 2 << 20;

/// The frame for `message`, or `None` if it would not fit a header.
pub fn encode(message: &impl Serialize) -> Option<Vec<u8>> {
    let mut frame = postcard::to_io(message, Header::default().to_vec()).ok()?;
    let (header, body) = frame.split_first_chunk_mut()?;
    *header = u32::try_from(body.len()).ok()?.to_le_bytes();
    Some(frame)
}

/// What [`decode`] takes: a frame without its header.
pub fn body(message: &impl Serialize) -> Option<Vec<u8>> {
    postcard::to_stdvec(message).ok()
}

/// The length that `header` announces, if it is at most `limit`.
pub fn body_length(header: Header, limit: usize) -> Option<usize> {
    let length = usize::try_from(u32::from_le_bytes(header)).ok()?;
    (length <= limit).then_some(length)
}

/// Decodes the one message in `body`. Fails if any byte is left over.
pub fn decode<T: DeserializeOwned>(body: &[u8]) -> Option<T> {
    match postcard::take_from_bytes(body) {
        Ok((message, [])) => Some(message),
        _ => None,
    }
}

/// Like [`decode`], for a worker's reply, which may be crafted to exhaust the broker's memory.
pub fn decode_reply<T: DeserializeOwned>(body: &[u8]) -> Option<T> {
    let rationed = Rationed { body: Slice::new(body), left: MAX_REPLY_BYTES_OUTSIDE_TEXT };
    let mut deserializer = postcard::Deserializer::from_flavor(rationed);
    let message = T::deserialize(&mut deserializer).ok()?;
    deserializer.finalize().ok()?.is_empty().then_some(message)
}

/// Limits the bytes outside strings. Postcard reads a string whole, and all else a byte at a time.
struct Rationed<'a> {
    body: Slice<'a>,
    left: usize,
}

impl<'a> Flavor<'a> for Rationed<'a> {
    type Remainder = &'a [u8];
    type Source = &'a [u8];

    fn pop(&mut self) -> postcard::Result<u8> {
        self.left = self.left.checked_sub(1).ok_or(postcard::Error::DeserializeUnexpectedEnd)?;
        self.body.pop()
    }

    fn try_take_n(&mut self, count: usize) -> postcard::Result<&'a [u8]> {
        self.body.try_take_n(count)
    }

    fn finalize(self) -> postcard::Result<&'a [u8]> {
        self.body.finalize()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Cause, Opening, Refusal};

    #[test]
    fn the_wire_bytes_are_pinned() {
        let refusal = Refusal::of_input(1, Cause::HardLinks);
        assert_eq!(encode(&Opening::Ok(())).unwrap(), [1, 0, 0, 0, 0]);
        assert_eq!(encode(&Opening::Err(refusal)).unwrap(), [6, 0, 0, 0, 1, 1, 1, 11, 0, 0]);
        assert_eq!(decode(&[1, 1, 1, 11, 0, 0]), Some(Opening::Err(refusal)));
    }

    #[test]
    fn a_surplus_byte_or_an_unknown_variant_is_no_message() {
        assert_eq!(decode_reply::<Opening>(&[0, 0]), None);
        assert_eq!(decode_reply::<Opening>(&[1, 0, 99]), None);
        assert_eq!(decode_reply::<Opening>(&[]), None);
    }

    #[test]
    fn a_reply_may_hold_much_text_but_not_millions_of_values() {
        let text = encode(&vec![" ".repeat(9 << 20)]).unwrap();
        let values = encode(&vec![""; 3 << 20]).unwrap();
        assert!(decode_reply::<Vec<String>>(&text[4..]).is_some());
        assert!(decode_reply::<Vec<String>>(&values[4..]).is_none());
        assert!(decode::<Vec<String>>(&values[4..]).is_some());
    }

    #[test]
    fn the_limit_itself_is_allowed() {
        assert_eq!(body_length([8, 0, 0, 0], 8), Some(8));
        assert_eq!(body_length([9, 0, 0, 0], 8), None);
    }
}
