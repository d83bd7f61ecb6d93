//! Gets at a PDF's objects without loading its pages.
//!
//! When hayro opens a file, it gives every page a copy of that page's resources. Pages often share
//! one list of all the file's images, so memory would grow as pages times images. An update in
//! PDF's own format therefore gives the file, in memory, no page at all, or only those to be drawn.

use hayro::hayro_syntax::object::dict::keys::ROOT;
use hayro::hayro_syntax::object::{Dict, FromBytes, Number, ObjectIdentifier};
use memchr::memmem;

/// Far past the 8,388,607 objects that a PDF may have.
const CATALOG: u32 = 2_000_000_000;
const TREE: u32 = CATALOG + 1;

/// A new object, or a new version of one.
pub type Definition = (ObjectIdentifier, Vec<u8>);

/// Returns the real catalog. A file whose last trailer cannot be found is left as it is.
pub fn hide_pages(bytes: &mut Vec<u8>) -> Option<ObjectIdentifier> {
    let real_catalog = last_trailer(bytes)?.1.get_ref(ROOT)?.into();
    let [catalog, tree] = [CATALOG, TREE].map(|number| ObjectIdentifier::new(number, 0));
    let objects = [
        (catalog, format!("<</Type /Catalog /Pages {}>>", reference(tree)).into()),
        (tree, b"<</Type /Pages /Kids [] /Count 0>>".into()),
    ];
    update(bytes, &objects, catalog).map(|()| real_catalog)
}

/// A node of the tree of pages, with only these beneath it.
pub fn with_kids(node: &Dict, kids: &[ObjectIdentifier]) -> Option<Definition> {
    let kids = Vec::from_iter(kids.iter().copied().map(reference)).join(" ");
    Some((node.obj_id()?, amended(node, &format!("/Kids [{kids}]"))?))
}

/// Changes nothing if it fails.
pub fn update(
    bytes: &mut Vec<u8>,
    objects: &[Definition],
    catalog: ObjectIdentifier,
) -> Option<()> {
    // The trailer says how the file is encrypted.
    let (previous, trailer) = last_trailer(bytes)?;
    let trailer =
        amended(&trailer, &format!("/Root {} /Prev {previous} /XRefStm null", reference(catalog)))?;
    let (mut added, mut table) = (b"\n".to_vec(), String::from("xref\n"));
    for (ObjectIdentifier { obj_number, gen_number }, object) in objects {
        table += &format!("{obj_number} 1\n{:010} {gen_number:05} n \n", bytes.len() + added.len());
        added.extend(
            [format!("{obj_number} {gen_number} obj ").as_bytes(), object, b" endobj\n"].concat(),
        );
    }
    let end = format!("\nstartxref\n{}\n%%EOF\n", bytes.len() + added.len());
    added.extend([table.as_bytes(), b"trailer\n", &trailer, end.as_bytes()].concat());
    bytes.reserve_exact(added.len());
    bytes.extend(added);
    Some(())
}

/// Of two entries with one key, the later counts.
fn amended(dict: &Dict, entries: &str) -> Option<Vec<u8>> {
    Some([dict.data().strip_suffix(b">>")?, b"\n", entries.as_bytes(), b">>"].concat())
}

fn reference(ObjectIdentifier { obj_number, gen_number }: ObjectIdentifier) -> String {
    format!("{obj_number} {gen_number} R")
}

/// With the offset of its cross-reference section, which is a table or a stream.
fn last_trailer(bytes: &[u8]) -> Option<(usize, Dict<'_>)> {
    let stated = &bytes[memmem::rfind(bytes, b"startxref")? + "startxref".len()..];
    let offset = usize::try_from(Number::from_bytes(stated.trim_ascii_start())?.as_i64()).ok()?;
    let section = bytes.get(offset..)?;
    Some((offset, Dict::from_bytes(&section[memmem::find(section, b"<<")?..])?))
}
