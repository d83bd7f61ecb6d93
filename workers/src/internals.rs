//! What the tests call directly. No binary that ships is built with it.

use guichet_protocol::export::{Findings, Role};

pub use crate::browser::reader::read as read_page;
pub use crate::catalog::build::{Folder, run as build_pack};
pub use crate::catalog::export::files as export_catalog;
pub use crate::catalog::pack::verify as verify_pack;
pub use crate::catalog::tools::answer;
pub use crate::checks::examine_files;
pub use crate::evidence::delimited::facts as delimited_facts;
pub use crate::evidence::document::facts as document_facts;
pub use crate::evidence::pdf::facts as pdf_facts;
pub use crate::evidence::workbook::facts as xlsx_facts;
pub use crate::export::json::{Value as Json, parse as parse_json};
use crate::input::Input;

/// As the export worker judges these files for the operator.
pub fn examine_export(files: &[(Role, &[u8])]) -> Findings {
    let input = |bytes: &[u8]| Input { bytes: bytes.to_vec(), oversized: false };
    let files: Vec<_> = files.iter().map(|(role, bytes)| (*role, input(bytes))).collect();
    crate::export::examine_for_operator(&files, Some("2026-01-01T00:00:00.000Z"))
}
