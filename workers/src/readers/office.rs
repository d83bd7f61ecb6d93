//! Finds the parts of a DOCX or an ODT that hold its text.

use guichet_protocol::evidence::FormatError;

use super::package::{Expansion, Package};

const ODT_TYPE: &[u8] = b"application/vnd.oasis.opendocument.text";
const WORD_MARGINS: [&str; 6] = [
    "word/header",
    "word/footer",
    "word/footnotes",
    "word/endnotes",
    "word/comments",
    "word/_rels/",
];

pub struct Office<'a> {
    pub package: Package<'a>,
    pub is_open_document: bool,
    /// Empty if the archive is no such document.
    pub body: Vec<String>,
    /// The other parts that hold text or links.
    pub margins: Vec<String>,
}

impl<'a> Office<'a> {
    pub fn open(bytes: &'a [u8], limits: Expansion) -> Result<Self, FormatError> {
        let mut package = Package::open(bytes, limits)?;
        let names = package.names();
        let named = |starts: &[&str]| {
            let is_xml = |name: &str| name.ends_with(".xml") || name.ends_with(".rels");
            let is_wanted =
                |name: &&String| is_xml(name) && starts.iter().any(|it| name.starts_with(it));
            Vec::from_iter(names.iter().filter(is_wanted).cloned())
        };
        let is_open_document =
            package.has("mimetype") && package.part("mimetype")?.starts_with(ODT_TYPE);
        if is_open_document && package.has("META-INF/manifest.xml") {
            let manifest = package.part("META-INF/manifest.xml")?;
            if memchr::memmem::find(&manifest, b"encryption-data").is_some() {
                return Err(FormatError::NeedsPassword);
            }
        }
        let (body, margins) = if is_open_document {
            (named(&["content."]), named(&["styles."]))
        } else {
            (named(&["word/document"]), named(&WORD_MARGINS))
        };
        Ok(Self { package, is_open_document, body, margins })
    }
}
