//! The ZIP container (Z): exactly five files, and no byte that belongs to none.

use std::borrow::Cow;

use guichet_protocol::export::{Entry, Reason, Rule, Violation};

use super::zip::{Directory, FLAG_UTF8, FLAGS_ENCRYPTED, Record, ZipError};
use super::{failure, recognize};

const MAX_ENTRY_BYTES: usize = 5_000_000;
const MAX_TOTAL_BYTES: usize = 20_000_000;

pub struct Archive<'a> {
    /// In the order of [`Entry::ALL`].
    files: Vec<Cow<'a, [u8]>>,
    pub comment: &'a [u8],
}

impl<'a> Archive<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Vec<Violation>> {
        let directory = Directory::read(bytes).map_err(|defect| vec![broken_rule(defect)])?;
        let records = five_records(&directory)?;
        let files = unpack(&directory, &records).map_err(|failure| vec![failure])?;
        Ok(Self { files, comment: directory.comment })
    }

    pub fn file(&self, entry: Entry) -> &[u8] {
        &self.files[entry as usize]
    }
}

pub fn at(entry: Entry, rule: Rule) -> impl Fn(Reason) -> Violation {
    move |reason| inside(entry, failure(rule, reason))
}

pub fn inside(entry: Entry, mut failure: Violation) -> Violation {
    failure.place.entry = Some(entry);
    failure
}

/// Z2 to Z4. Every departure is reported, since archivers make several at once.
fn five_records<'d, 'a>(
    directory: &'d Directory<'a>,
) -> Result<Vec<(Entry, &'d Record<'a>)>, Vec<Violation>> {
    let is_finder_file = |name: &[u8]| {
        let last = name.rsplit(|byte| *byte == b'/').next().unwrap_or_default();
        name.starts_with(b"__MACOSX/") || last == b".DS_Store" || last.starts_with(b"._")
    };
    let all = &directory.records;
    let is_folder = |name: &[u8]| name.ends_with(b"/") || name.ends_with(b"\\");
    let files: Vec<_> = all
        .iter()
        .filter(|file| !is_finder_file(file.header.name) && !is_folder(file.header.name))
        .collect();
    let names: Vec<_> = files.iter().map(|file| file.header.name).collect();
    if let Some(reason) = recognize::other_archive(directory, &names) {
        return Err(vec![failure(Rule::Z4, reason)]);
    }

    let folder = common_folder(&names);
    let named = |entry: &Entry| {
        let record =
            files.iter().find(|file| &file.header.name[folder..] == entry.code().as_bytes());
        record.map(|record| (*entry, *record)).ok_or(*entry)
    };
    let records: Result<Vec<_>, Entry> = Entry::ALL.iter().map(named).collect();
    let any = |test: &dyn Fn(&Record) -> bool| all.iter().any(test);
    let has_finder_files = any(&|record| is_finder_file(record.header.name));
    let unsupported = any(&|record| !record.can_be_expanded());
    let repacked = directory.is_zip64
        || any(&|record| {
            record.header.flags & !(FLAG_UTF8 | FLAGS_ENCRYPTED) != 0 || record.has_extras
        });
    let surplus = files.len() > Entry::ALL.len()
        || (files.len() != all.len() && folder == 0 && !has_finder_files);

    let mut failures: Vec<_> = [
        (has_finder_files, Rule::Z2, Reason::MacosxFolder),
        (surplus, Rule::Z2, Reason::ZipWrongEntries),
        (unsupported, Rule::Z3, Reason::ZipUnsupported),
        (repacked, Rule::Z3, Reason::ZippedAgain),
        (folder > 0, Rule::Z4, Reason::TopFolder),
    ]
    .into_iter()
    .filter_map(|(applies, rule, reason)| applies.then_some(failure(rule, reason)))
    .collect();
    match records {
        Ok(records) if failures.is_empty() => return Ok(records),
        Ok(_) => {}
        Err(missing) => failures.push(at(missing, Rule::Z4)(Reason::ZipWrongEntries)),
    }
    Err(failures)
}

/// The length of the folder path that every name starts with.
fn common_folder(names: &[&[u8]]) -> usize {
    let first = names.first().copied().unwrap_or_default();
    let length = memchr::memrchr2(b'/', b'\\', first).map_or(0, |at| at + 1);
    if names.iter().all(|name| name.starts_with(&first[..length])) { length } else { 0 }
}

/// Z5 and Z8.
fn check_sizes_and_attributes(records: &[(Entry, &Record)]) -> Result<(), Violation> {
    let mut total = 0;
    for (entry, record) in records {
        total = record.header.size.saturating_add(total);
        if record.header.size > MAX_ENTRY_BYTES || total > MAX_TOTAL_BYTES {
            return Err(at(*entry, Rule::Z5)(Reason::TooLarge));
        }
        if record.is_marked_as_directory {
            return Err(at(*entry, Rule::Z8)(Reason::ZipIrregular));
        }
    }
    Ok(())
}

/// Z5 to Z9. An entry declared empty is not read; no empty file is a valid one.
fn unpack<'a>(
    directory: &Directory<'a>,
    records: &[(Entry, &Record<'a>)],
) -> Result<Vec<Cow<'a, [u8]>>, Violation> {
    check_sizes_and_attributes(records)?;
    let in_order: Vec<_> = records.iter().map(|(_, record)| *record).collect();
    let packed = directory.locate(&in_order).map_err(broken_rule)?;
    if let Some(position) = packed.iter().position(|packed| packed.has_local_extras) {
        return Err(broken_rule(ZipError::HeadersDisagree(position)));
    }
    let files = records.iter().zip(&packed);
    files
        .map(|((entry, record), packed)| {
            record.expand(packed).map_err(|defect| inside(*entry, broken_rule(defect)))
        })
        .collect()
}

fn broken_rule(defect: ZipError) -> Violation {
    match defect {
        ZipError::NoEndRecord => failure(Rule::Z1, Reason::ZipDamaged),
        ZipError::BytesAfterEnd => failure(Rule::Z1, Reason::ZipIrregular),
        ZipError::BadDirectory => failure(Rule::Z2, Reason::ZipIrregular),
        ZipError::HeadersDisagree(position) => {
            at(Entry::ALL[position], Rule::Z6)(Reason::ZipIrregular)
        }
        ZipError::GapOrOverlap(Some(position)) => {
            at(Entry::ALL[position], Rule::Z7)(Reason::ZipIrregular)
        }
        ZipError::GapOrOverlap(None) => failure(Rule::Z7, Reason::ZipIrregular),
        ZipError::BadData => failure(Rule::Z9, Reason::ZipDamaged),
        ZipError::BytesAfterDeflate => failure(Rule::Z9, Reason::BytesAfterDeflate),
    }
}
