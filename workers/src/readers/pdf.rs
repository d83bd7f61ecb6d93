//! Opens a PDF whose pages can all be read.

use guichet_protocol::evidence::FormatError;
use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};

use super::soundness;

pub fn open(bytes: Vec<u8>, max_pages: usize) -> Result<Pdf, FormatError> {
    soundness::check_ends(&bytes)?;
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => FormatError::NeedsPassword,
        LoadPdfError::Decryption(DecryptionError::UnsupportedAlgorithm) => {
            FormatError::UnsupportedFormat
        }
        _ => FormatError::Damaged,
    })?;
    soundness::check_pages(&pdf, max_pages)?;
    Ok(pdf)
}
