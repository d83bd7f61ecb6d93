//! Opens a PDF, and makes sure that its pages can all be read.

mod objects;
mod soundness;
mod tree;

use std::sync::Arc;

use guichet_protocol::evidence::FormatError;
use hayro::hayro_syntax::object::{Dict, ObjectIdentifier};
use hayro::hayro_syntax::page::Resources;
use hayro::hayro_syntax::xref::XRef;
use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use memchr::memmem;

use soundness::Contents;
pub use tree::Leaf;

/// Viewers look this far for the header.
const HEAD_BYTES: usize = 1024 + 5;

pub fn has_header(bytes: &[u8]) -> bool {
    memmem::find(&bytes[..bytes.len().min(HEAD_BYTES)], b"%PDF-").is_some()
}

/// A PDF of which one page at a time is in memory.
pub struct Document {
    objects: Pdf,
    catalog: ObjectIdentifier,
    /// The file, and after it what [`objects::hide_pages`] has added.
    bytes: Arc<Vec<u8>>,
    file_bytes: usize,
}

pub struct SoundPage<'p, 'a> {
    pub leaf: &'p Leaf<'a>,
    pub resources: &'p Resources<'a>,
    /// Its operators, decoded.
    pub content: &'p [u8],
    /// Whether any of them asks for something to be drawn.
    pub paints: bool,
}

impl Document {
    pub fn open(mut bytes: Vec<u8>) -> Result<Self, FormatError> {
        if !has_header(&bytes) {
            return Err(FormatError::NotDeclaredType);
        }
        soundness::check_end(&bytes)?;
        let file_bytes = bytes.len();
        let hidden_catalog = objects::hide_pages(&mut bytes);
        let bytes = Arc::new(bytes);
        let objects = Pdf::new(Arc::clone(&bytes)).map_err(explain)?;
        let catalog = hidden_catalog.unwrap_or(objects.xref().root_id());
        Ok(Self { objects, catalog, bytes, file_bytes })
    }

    pub fn xref(&self) -> &XRef {
        self.objects.xref()
    }

    /// Checks each page, and then visits it. Returns how many there are.
    pub fn visit_pages<'a>(
        &'a self,
        mut visit: impl FnMut(SoundPage<'_, 'a>) -> Result<(), FormatError>,
    ) -> Result<usize, FormatError> {
        let catalog = self.xref().get::<Dict>(self.catalog).ok_or(FormatError::Damaged)?;
        // First, so that a file with too many pages is refused at once.
        let count = tree::walk(&catalog, &mut |_| Ok(()))?;
        let mut contents = Contents::new(self.file_bytes);
        let mut last_resources = tree::LastResources::default();
        tree::walk(&catalog, &mut |leaf| {
            let (content, resources) = (contents.of_page(&leaf.dict)?, last_resources.of(leaf));
            let paints = contents.check_operators(&content, resources, 0)?;
            visit(SoundPage { leaf, resources, content: &content, paints })
        })?;
        Ok(count)
    }

    /// With all of its `pages` in memory, as hayro needs a page to be before it draws it in full.
    pub fn into_drawable(self, pages: usize) -> Result<Pdf, FormatError> {
        load(self.into_bytes(), pages)
    }

    /// With only the `wanted` ones of its `pages` in memory, if its tree allows that. Also returns
    /// where each of them then is. Pages count from 0.
    pub fn into_excerpt(
        self,
        wanted: &[usize],
        pages: usize,
    ) -> Result<(Pdf, Vec<usize>), FormatError> {
        let pruned = self.xref().get::<Dict>(self.catalog).and_then(|it| tree::pruned(&it, wanted));
        let (catalog, mut bytes) = (self.catalog, self.into_bytes());
        match pruned.and_then(|nodes| objects::update(&mut bytes, &nodes, catalog)) {
            Some(()) => Ok((load(bytes, wanted.len())?, (0..wanted.len()).collect())),
            None => Ok((load(bytes, pages)?, wanted.into())),
        }
    }

    fn into_bytes(self) -> Vec<u8> {
        drop(self.objects);
        let mut bytes = Arc::unwrap_or_clone(self.bytes);
        bytes.truncate(self.file_bytes);
        bytes
    }
}

fn load(bytes: Vec<u8>, pages: usize) -> Result<Pdf, FormatError> {
    let pdf = Pdf::new(bytes).map_err(explain)?;
    require(pdf.pages().len() == pages).map(|()| pdf)
}

fn explain(error: LoadPdfError) -> FormatError {
    match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => FormatError::NeedsPassword,
        LoadPdfError::Decryption(DecryptionError::UnsupportedAlgorithm) => {
            FormatError::UnsupportedFormat
        }
        _ => FormatError::Damaged,
    }
}

fn require(holds: bool) -> Result<(), FormatError> {
    if holds { Ok(()) } else { Err(FormatError::Damaged) }
}
