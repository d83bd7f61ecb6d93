//! The one reader of each ordinary format. The evidence workers count what these read, and the
//! query worker loads it.

pub mod delimited;
pub mod package;
pub mod pdf;
mod soundness;
pub mod workbook;
mod xlsx;
