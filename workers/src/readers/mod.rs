//! The one reader of each ordinary format. The evidence workers count what these read, and the
//! query worker loads it.

pub mod delimited;
pub mod office;
pub mod package;
pub mod pdf;
pub mod workbook;
mod xlsx;
