//! The evidence workers: one policy and one parser for each kind of file.

pub mod delimited;
mod grid;
mod image;
mod pdf;
mod picture;
mod text;
pub mod xlsx;

use guichet_protocol::evidence::{FormatError, Kind, Parsed, Picture, Pictures, Source, Task};
use guichet_protocol::{Cause, Refusal};
use guichet_sandbox::os;
use serde::Serialize;

use crate::input::{self, Input};
use crate::life;
use crate::readers::package;

/// In an image, or in a rendered page at one pixel a point.
const MAX_PIXELS: u64 = 100_000_000;

pub fn serve(task: Task, worker: life::Unsealed) -> Result<(), Refusal> {
    let Task { kind, source, wants_pictures } = task;
    let mut inputs = worker.read_and_seal(|directories| {
        let input = match source {
            Source::Inline(bytes) => Ok(Input { bytes, oversized: false }),
            Source::File(file) => input::read(directories, &file, kind.max_bytes()),
        };
        let whole =
            input.and_then(|input| if input.oversized { Err(Cause::TooLarge) } else { Ok(input) });
        Ok(vec![whole.map_err(|cause| Refusal::of_input(0, cause))?])
    })?;
    let bytes = inputs.remove(0).bytes;

    // Other people's parsers give up on some damaged files by panicking.
    std::panic::set_hook(Box::new(move |_| {
        answer::<()>(Err(FormatError::Damaged), wants_pictures.then(Vec::new));
        os::exit_now(0)
    }));
    let mut pictures = wants_pictures.then(Vec::new);
    match kind {
        Kind::Text => answer(text::facts(&bytes), pictures),
        Kind::Table(_) if package::is_container(&bytes) => answer(xlsx::facts(&bytes), pictures),
        Kind::Table(format) => answer(delimited::facts(&bytes, format), pictures),
        Kind::Pdf => answer(pdf::facts(bytes, pictures.as_mut()), pictures),
        Kind::Image => answer(image::facts(&bytes, pictures.as_mut()), pictures),
    }
    Ok(())
}

fn answer<T: Serialize>(facts: Result<T, FormatError>, pictures: Option<Vec<Picture>>) {
    if let Some(pictures) = pictures {
        life::send(&Pictures { pictures });
    }
    life::send(&facts.map_or_else(Parsed::Flaw, Parsed::Facts));
}
