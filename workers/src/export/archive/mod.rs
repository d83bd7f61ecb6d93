//! The ZIP container (Z): exactly five files, and no byte that belongs to none.
//!
//! A general ZIP library is made to forgive, and these rules are about what it
//! would forgive. So the structure is read here, and only inflation is a crate's.

mod directory;

use std::borrow::Cow;

use flate2::{Decompress, FlushDecompress, Status};
use guichet_protocol::export::{Entry, Failure, Reason, Rule};

use super::{failure, recognize};
use directory::{Directory, Record};

const MAX_ENTRY_BYTES: usize = 5_000_000;
const MAX_TOTAL_BYTES: usize = 20_000_000;

const STORED: u16 = 0;
const DEFLATED: u16 = 8;
const FLAG_UTF8: u16 = 0x0800;
const FLAGS_ENCRYPTED: u16 = 0x2041;

pub struct Archive<'a> {
    /// In the order of [`Entry::ALL`].
    files: Vec<Cow<'a, [u8]>>,
    pub comment: &'a [u8],
}

impl<'a> Archive<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Vec<Failure>> {
        let directory = Directory::read(bytes).map_err(|failure| vec![failure])?;
        let records = five_records(&directory)?;
        let unpack = || {
            check_sizes_and_attributes(&records)?;
            let packed = packed_data(bytes, &records, directory.offset)?;
            let files = records.iter().zip(packed);
            files
                .map(|((entry, record), packed)| {
                    expand(record, packed).map_err(at(*entry, Rule::Z9))
                })
                .collect::<Result<_, _>>()
        };
        Ok(Self { files: unpack().map_err(|failure| vec![failure])?, comment: directory.comment })
    }

    pub fn file(&self, entry: Entry) -> &[u8] {
        &self.files[entry as usize]
    }
}

pub fn at(entry: Entry, rule: Rule) -> impl Fn(Reason) -> Failure {
    move |reason| inside(entry, failure(rule, reason))
}

pub fn inside(entry: Entry, mut failure: Failure) -> Failure {
    failure.place.entry = Some(entry);
    failure
}

/// Z2 to Z4. Every departure is reported, since archivers make several at once.
fn five_records<'d, 'a>(
    directory: &'d Directory<'a>,
) -> Result<Vec<(Entry, &'d Record<'a>)>, Vec<Failure>> {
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
    if let Some(reason) = recognize::other_archive(&names) {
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
    let unsupported = any(&|Record { header, .. }| {
        header.flags & FLAGS_ENCRYPTED != 0 || ![STORED, DEFLATED].contains(&header.method)
    });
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
fn check_sizes_and_attributes(records: &[(Entry, &Record)]) -> Result<(), Failure> {
    let mut total = 0;
    for (entry, record) in records {
        total += record.header.size;
        if record.header.size > MAX_ENTRY_BYTES || total > MAX_TOTAL_BYTES {
            return Err(at(*entry, Rule::Z5)(Reason::TooLarge));
        }
        if record.is_marked_as_directory {
            return Err(at(*entry, Rule::Z8)(Reason::ZipIrregular));
        }
    }
    Ok(())
}

/// Z6 and Z7: the compressed bytes of each record.
fn packed_data<'a>(
    bytes: &'a [u8],
    records: &[(Entry, &Record<'a>)],
    directory_offset: usize,
) -> Result<Vec<&'a [u8]>, Failure> {
    let mut spans = Vec::new();
    let mut packed = Vec::new();
    for (entry, record) in records {
        let data = record.data(bytes).ok_or_else(|| at(*entry, Rule::Z6)(Reason::ZipIrregular))?;
        spans.push((record.offset, data.end, *entry));
        packed.push(&bytes[data]);
    }
    spans.sort_unstable();
    let mut covered = 0;
    for (start, end, entry) in spans {
        if start != covered {
            return Err(at(entry, Rule::Z7)(Reason::ZipIrregular));
        }
        covered = end;
    }
    if covered == directory_offset {
        Ok(packed)
    } else {
        Err(failure(Rule::Z7, Reason::ZipIrregular))
    }
}

/// Z9. The buffer has room for one byte more than was declared, and never grows.
fn expand<'a>(record: &Record, packed: &'a [u8]) -> Result<Cow<'a, [u8]>, Reason> {
    let header = &record.header;
    let mut unused = 0;
    let expanded = match header.method {
        // The reference does not read such an entry. No empty file is a valid one.
        _ if header.size == 0 => return Ok(Cow::Borrowed(&[])),
        STORED => Cow::Borrowed(packed),
        _ => {
            let mut buffer = vec![0; header.size + 1];
            let mut inflater = Decompress::new(false);
            let status = inflater.decompress(packed, &mut buffer, FlushDecompress::Finish);
            if !matches!(status, Ok(Status::StreamEnd)) {
                return Err(Reason::ZipDamaged);
            }
            unused = packed.len() as u64 - inflater.total_in();
            buffer.truncate(usize::try_from(inflater.total_out()).unwrap_or(0));
            Cow::Owned(buffer)
        }
    };
    if expanded.len() != header.size || crc32fast::hash(&expanded) != header.crc {
        Err(Reason::ZipDamaged)
    } else if unused > 0 {
        Err(Reason::BytesAfterDeflate)
    } else {
        Ok(expanded)
    }
}
