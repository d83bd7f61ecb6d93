//! Gets at a PDF's objects without loading its pages.
//!
//! When hayro opens a file, it gives every page a copy of that page's resources. Pages often share
//! one list of all the file's images, so memory would grow as pages times images. An update in
//! PDF's own format therefore gives the file, in memory, a catalog with no page.

use hayro::hayro_syntax::object::dict::keys::ROOT;
use hayro::hayro_syntax::object::{Dict, FromBytes, Number, ObjectIdentifier};
use memchr::memmem;

/// Far past the 8,388,607 objects that a PDF may have.
const CATALOG: u32 = 2_000_000_000;
const TREE: u32 = CATALOG + 1;

/// Returns the real catalog. A file whose last trailer cannot be found is left as it is.
pub fn hide_pages(bytes: &mut Vec<u8>) -> Option<ObjectIdentifier> {
    let (previous, trailer) = last_trailer(bytes)?;
    let real_catalog = trailer.get_ref(ROOT)?.into();
    // It says how the file is encrypted. Of two entries with one key, the later counts.
    let kept = trailer.data().strip_suffix(b">>")?.to_vec();

    let catalog = format!("\n{CATALOG} 0 obj <</Type /Catalog /Pages {TREE} 0 R>> endobj\n");
    let tree = format!("{TREE} 0 obj <</Type /Pages /Kids [] /Count 0>> endobj\n");
    let (at_catalog, at_tree) = (bytes.len() + 1, bytes.len() + catalog.len());
    let at_table = at_tree + tree.len();
    let table =
        format!("xref\n{CATALOG} 2\n{at_catalog:010} 00000 n \n{at_tree:010} 00000 n \ntrailer\n");
    let end = format!(
        "\n/Root {CATALOG} 0 R /Prev {previous} /XRefStm null>>\nstartxref\n{at_table}\n%%EOF\n"
    );
    let update =
        [catalog.as_bytes(), tree.as_bytes(), table.as_bytes(), &kept, end.as_bytes()].concat();
    bytes.reserve_exact(update.len());
    bytes.extend(update);
    Some(real_catalog)
}

/// With the offset of its cross-reference section, which is a table or a stream.
fn last_trailer(bytes: &[u8]) -> Option<(usize, Dict<'_>)> {
    let stated = &bytes[memmem::rfind(bytes, b"startxref")? + "startxref".len()..];
    let offset = usize::try_from(Number::from_bytes(stated.trim_ascii_start())?.as_i64()).ok()?;
    let section = bytes.get(offset..)?;
    Some((offset, Dict::from_bytes(&section[memmem::find(section, b"<<")?..])?))
}
