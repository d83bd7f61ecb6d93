//! The browser's helpers, which do what no syscall filter can restrict well. The [`usher`] serves a
//! broker, and the [`keeper`] starts the browser in its [`jail`]. Each has a file in `policy/`.

#![forbid(unsafe_code)]

pub mod error;
pub mod jail;
pub mod keeper;
mod relay;
pub mod usher;
