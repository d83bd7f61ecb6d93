//! Sources that a browser fetches.

use std::os::fd::OwnedFd;
use std::pin::Pin;

use guichet_core::Response;
use guichet_core::mcp::Caller;
use guichet_protocol::checks::Source;

/// All that the checks know of the browser.
pub trait Pages {
    /// Where fetched sources lie. The error depends on no page.
    fn folder(&self) -> Result<OwnedFd, Box<Response>>;

    /// When the folder's copy of it was written, by any run.
    fn fetched_at(&self, source: &Source) -> Option<std::time::SystemTime>;

    /// Gives, for each source, why it could not be fetched.
    fn fetch(
        &self,
        sources: Vec<Source>,
        caller: Caller,
    ) -> Pin<Box<dyn Future<Output = Vec<Option<String>>> + '_>>;
}
