//! The evidence workers: one policy and one parser for each kind of file.

pub mod delimited;
pub mod document;
mod format;
mod grid;
mod held;
mod image;
pub mod pdf;
mod picture;
mod text;
pub mod workbook;

use guichet_protocol::Refusal;
use guichet_protocol::evidence::{
    FileFacts, Format, FormatError, Kind, Parsed, Picture, Pictures, Task,
};
use guichet_sandbox::os;
use serde::Serialize;

use crate::life;
use crate::readers::package::{self, Expansion};
use held::Held;

/// Of a workbook or a document.
const EXPANSION: Expansion = Expansion { max_part_bytes: 1 << 30, max_total_bytes: 1 << 30 };

pub fn serve(task: Task, worker: life::Unsealed) -> Result<(), Refusal> {
    let Task { kind, source, wants_pictures } = task;
    let mut inputs = worker.read_and_seal(|directories| {
        Ok(vec![Held::take(kind, source, directories).map_err(|it| Refusal::of_input(0, it))?])
    })?;
    let held = inputs.remove(0);
    let format = format::of(held.head());
    let mut reply = Reply { format, pictures: wants_pictures.then(Vec::new) };

    // Other people's parsers give up on some damaged files by panicking.
    std::panic::set_hook(Box::new(move |_| {
        let reply = Reply { format, pictures: wants_pictures.then(Vec::new) };
        reply.send::<()>(Err(FormatError::Damaged));
        os::exit_now(0)
    }));
    match kind {
        Kind::File => reply.send(Ok(FileFacts { bytes: held.size(), format })),
        Kind::Text => reply.send(text::facts(held.reader())),
        Kind::Table(_) if package::is_container(held.head()) => {
            reply.send(workbook::facts(&held.into_bytes()))
        }
        Kind::Table(declared) => reply.send(delimited::facts(held.reader(), declared)),
        Kind::Document => reply.send(document::facts(&held.into_bytes())),
        Kind::Pdf => {
            let facts = pdf::facts(held.into_bytes(), reply.pictures.as_mut());
            reply.send(facts)
        }
        Kind::Image => {
            let facts = image::facts(&held.into_bytes(), format, reply.pictures.as_mut());
            reply.send(facts)
        }
    }
    Ok(())
}

struct Reply {
    format: Option<Format>,
    /// `None` unless they were asked for.
    pictures: Option<Vec<Picture>>,
}

impl Reply {
    fn send<T: Serialize>(self, facts: Result<T, FormatError>) {
        if let Some(pictures) = self.pictures {
            life::send(&Pictures { pictures });
        }
        life::send(&match facts {
            Ok(facts) => Parsed::Facts(facts),
            Err(error) => Parsed::Flaw { error, format: self.format },
        });
    }
}
