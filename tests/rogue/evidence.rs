//! Evidence workers that misbehave as the name of their file says.

use guichet_protocol::Refusal;
use guichet_protocol::evidence::{
    Encoding, FileFacts, ImageFormat, Kind, Parsed, Picture, Pictures, Source, TableFacts, Task,
    TextFacts,
};
use guichet_sandbox::life::{Unsealed, send};

use crate::conduct::{self, misbehave_in_general};

pub fn serve(task: &Task, worker: Unsealed) -> Result<(), Refusal> {
    let Source::File(file) = &task.source else { unimplemented!("only files are private") };
    let (conduct, random) = (str::from_utf8(&file.name).unwrap(), conduct::random());
    conduct::open(worker, file, true)?;
    misbehave_in_general(conduct);
    if conduct == "sends-pictures" {
        let picture = Picture {
            page: None,
            format: ImageFormat::Png,
            width: 1,
            height: 1,
            base64: "CANARY-7f3a".into(),
        };
        send(&Pictures { pictures: vec![picture] });
    }
    match task.kind {
        Kind::Table(_) => send(&Parsed::Facts(table(conduct))),
        Kind::File => send(&Parsed::Facts(FileFacts { bytes: random % 999_999, format: None })),
        _ => send(&Parsed::Facts(text(conduct, random))),
    }
    Ok(())
}

/// The number of lines is random, so that a fresh answer shows.
fn text(conduct: &str, random: u64) -> TextFacts {
    let lines = match conduct {
        "counts-out-of-range" => u32::MAX,
        _ => 1 + u32::try_from(random % 999_999).unwrap(),
    };
    TextFacts { lines, encoding: Encoding::Utf8, notes: Default::default() }
}

fn table(conduct: &str) -> TableFacts {
    let mut table = guichet_workers::internals::delimited_facts(&b"a,b\nc,d\n"[..], None).unwrap();
    let (sheet, first) = (table.listed_sheets()[0], table.layout[0]);
    match conduct {
        "more-cells-than-its-area" => table.cells = 5,
        "more-formulas-than-cells" => table.formulas = 5,
        "layout-of-another-table" => table.layout.push(first),
        "overlong-layout" => table.layout = vec![first; 1_000],
        "too-many-sheets" => table.sheets = vec![sheet; 300],
        _ => {}
    }
    table
}
