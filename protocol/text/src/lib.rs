//! The rules for text that the broker and the workers share.

#![forbid(unsafe_code)]

pub mod decode;
pub mod random;
pub mod secrets;
pub mod words;
