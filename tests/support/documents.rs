//! Makes evidence for tests, and the requests that name it.

use std::io::{Cursor, Write};

use serde_json::{Value, json};

use super::zip::Zip;

pub fn request(evidence: Value) -> Value {
    json!({ "reviewId": "review", "objective": "Test.", "evidence": evidence })
}

/// An item in the root `lab`.
pub fn file(path: &str, kind: &str) -> Value {
    let place = json!({ "kind": "filesystem", "rootId": "lab", "relativePath": path });
    json!({ "id": format!("{kind} {:.100}", path), "role": "other", "type": kind, "filesystem": place })
}

pub fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

pub const SOME_TEXT: &str = "BT /F 12 Tf 72 720 Td (CANARY-7f3a) Tj ET";

/// A PDF with one page for each content stream.
pub fn pdf(contents: &[&str]) -> Vec<u8> {
    pdf_of(&pdf_objects(contents))
}

/// Object 1 is the catalog and 2 the page tree; each page is followed by its contents.
pub fn pdf_objects(contents: &[&str]) -> Vec<Vec<u8>> {
    let kids: Vec<_> = (0..contents.len()).map(|page| format!("{} 0 R", 3 + 2 * page)).collect();
    let font = "/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >>";
    let mut objects = vec![
        b"<< /Type /Catalog /Pages 2 0 R >>".to_vec(),
        format!("<< /Type /Pages /Kids [{}] /Count {} >>", kids.join(" "), kids.len()).into(),
    ];
    for content in contents {
        let next = objects.len() + 2;
        objects.push(format!("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << {font} >> /Contents {next} 0 R >>").into());
        objects.push(stream("", content.as_bytes()));
    }
    objects
}

pub fn stream(entries: &str, data: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(data).unwrap();
    let packed = encoder.finish().unwrap();
    let head = format!("<< {entries} /Filter /FlateDecode /Length {} >>\nstream\n", packed.len());
    [head.as_bytes(), &packed, b"\nendstream"].concat()
}

pub fn pdf_of(objects: &[Vec<u8>]) -> Vec<u8> {
    let (mut bytes, size) = (b"%PDF-1.4\n".to_vec(), objects.len() + 1);
    let mut table = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", bytes.len());
        bytes.extend([format!("{number} 0 obj\n").as_bytes(), object, b"\nendobj\n"].concat());
    }
    let trailer = format!(
        "{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n",
        bytes.len()
    );
    [bytes, trailer.into()].concat()
}

/// A workbook from the rows of each sheet, as XML, and its shared strings.
pub fn xlsx(sheets: &[&str], strings: &[&str]) -> Zip {
    const KINDS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: &str, kind: &str, target: &str| {
        format!(r#"<Relationship Id="{id}" Type="{KINDS}/{kind}" Target="{target}"/>"#)
    };
    let each = |make: &dyn Fn(usize) -> String| (0..sheets.len()).map(make).collect::<String>();
    let listed = each(&|n| format!(r#"<sheet name="CANARY-7f3a {n}" sheetId="{n}" r:id="s{n}"/>"#));
    let links = each(&|n| link(&format!("s{n}"), "worksheet", &format!("worksheets/{n}.xml")))
        + &link("t", "sharedStrings", "/xl/strings.xml");
    let strings: String = strings.iter().map(|text| format!("<si><t>{text}</t></si>")).collect();
    let mut zip = Zip::of([
        (
            "_rels/.rels",
            format!(
                "<Relationships>{}</Relationships>",
                link("w", "officeDocument", "xl/workbook.xml")
            ),
        ),
        (
            "xl/workbook.xml",
            format!(r#"<workbook xmlns:r="{KINDS}"><sheets>{listed}</sheets></workbook>"#),
        ),
        ("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>")),
        ("xl/strings.xml", format!("<sst>{strings}</sst>")),
    ]);
    // Last first: the workbook's order is the one that counts.
    for (n, rows) in sheets.iter().enumerate().rev() {
        zip.entries.push((
            format!("xl/worksheets/{n}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>").into(),
        ));
    }
    zip
}

/// A word processor's file, from its body as XML.
pub fn docx(body: &str) -> Vec<u8> {
    let document = format!("<document><body>{body}</body></document>");
    Zip::of([("[Content_Types].xml", "<Types/>"), ("word/document.xml", &document)]).to_bytes()
}

pub fn encoded(image: impl Into<image::DynamicImage>, format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// An image that does not compress.
pub fn noise(width: u32, height: u32, format: image::ImageFormat) -> Vec<u8> {
    let mut pixels = vec![0; width as usize * height as usize];
    fastrand::Rng::with_seed(5).fill(&mut pixels);
    encoded(image::GrayImage::from_raw(width, height, pixels).unwrap(), format)
}
