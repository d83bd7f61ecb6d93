//! Finds the parts of an XLSX by its relationships, and packs them again under the usual names.
//!
//! calamine assumes those names, refuses a workbook that lists a macro module, and checks neither
//! a part's size nor its CRC. Nothing is compressed again, so each part is inflated once.

use std::io::{Cursor, Write};

use guichet_protocol::evidence::FormatError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::package::{Package, Relationship, Step, attribute, walk};

const ROOT_RELATIONSHIPS: &str = "_rels/.rels";
const USUAL_WORKBOOK: &str = "xl/workbook.xml";

#[derive(Default)]
struct Listing {
    is_workbook: bool,
    counts_from_1904: bool,
    /// The name of each sheet, and the id of its relationship.
    sheets: Vec<(String, Option<String>)>,
}

pub fn is_office_file(package: &Package) -> bool {
    package.has(ROOT_RELATIONSHIPS) || package.has(USUAL_WORKBOOK)
}

/// The new archive, in which each sheet is named by its position, and the sheets' own names.
pub fn repack(
    package: &mut Package,
    max_sheets: usize,
) -> Result<(Vec<u8>, Vec<String>), FormatError> {
    let main = main_part(package)?;
    let Listing { counts_from_1904, sheets, .. } = listing(&package.part(&main)?)?;
    let related = package.relationships(&main)?;
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for kind in ["sharedStrings", "styles"] {
        let is_it =
            |it: &&Relationship| it.kind.ends_with(&format!("/{kind}")) && package.has(&it.part);
        if let Some(found) = related.iter().find(is_it) {
            package.expand(&found.part, begin(&mut archive, &format!("xl/{kind}.xml"))?)?;
        }
    }
    let (mut listed, mut links) = (String::new(), String::new());
    for (position, (_, id)) in sheets.iter().take(max_sheets).enumerate() {
        let sheet = related.iter().find(|it| Some(&it.id) == id.as_ref());
        let part = &sheet.ok_or(FormatError::Damaged)?.part;
        package.expand(part, begin(&mut archive, &format!("xl/{position}.xml"))?)?;
        listed += &format!(r#"<sheet name="{position}" id="{position}"/>"#);
        links += &format!(
            r#"<Relationship Id="{position}" Type="/worksheet" Target="{position}.xml"/>"#
        );
    }
    let link = format!(
        r#"<Relationship Type="/relationships/officeDocument" Target="{USUAL_WORKBOOK}"/>"#
    );
    for (name, xml) in [
        (ROOT_RELATIONSHIPS, format!("<Relationships>{link}</Relationships>")),
        ("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>")),
        (
            USUAL_WORKBOOK,
            format!(r#"<workbook><workbookPr date1904="{counts_from_1904}"/>{listed}</workbook>"#),
        ),
    ] {
        begin(&mut archive, name)?.write_all(xml.as_bytes()).map_err(|_| FormatError::Damaged)?;
    }
    let plain = archive.finish().map_err(|_| FormatError::Damaged)?.into_inner();
    Ok((plain, sheets.into_iter().map(|(name, _)| name).collect()))
}

fn begin<'a>(
    archive: &'a mut ZipWriter<Cursor<Vec<u8>>>,
    name: &str,
) -> Result<&'a mut impl Write, FormatError> {
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    archive.start_file(name, stored).map_err(|_| FormatError::Damaged)?;
    Ok(archive)
}

fn main_part(package: &mut Package) -> Result<String, FormatError> {
    if !package.has(ROOT_RELATIONSHIPS) {
        return Ok(USUAL_WORKBOOK.into());
    }
    let main = package.main_part()?;
    if main.ends_with(".bin") { Err(FormatError::UnsupportedFormat) } else { Ok(main) }
}

fn listing(xml: &[u8]) -> Result<Listing, FormatError> {
    let mut listing = Listing::default();
    walk(xml, |step| match step {
        Step::Open("workbook", _) => listing.is_workbook = true,
        Step::Open("workbookPr", tag) => {
            listing.counts_from_1904 |=
                matches!(attribute(tag, "date1904").as_deref(), Some("1" | "true"));
        }
        // A macro module is listed as a sheet, with no part.
        Step::Open("sheet", tag) if attribute(tag, "id").as_deref() != Some("") => {
            listing.sheets.push((attribute(tag, "name").unwrap_or_default(), attribute(tag, "id")));
        }
        _ => {}
    })?;
    if listing.is_workbook { Ok(listing) } else { Err(FormatError::NotDeclaredType) }
}
