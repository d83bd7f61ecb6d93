//! The structure of a Delivery ZIP, read so that no two programs could disagree on it.
//!
//! A general ZIP library is made to forgive gaps, overlaps and headers that
//! contradict each other. So the structure is read here, and only inflation is a crate's.
//!
//! ZIP64 and data descriptors are never valid in a Delivery. They are read so that a
//! backup, or an export that was zipped again, can be told what it is.

use std::borrow::Cow;

use flate2::{Decompress, FlushDecompress, Status};
use memchr::memmem;

const LOCAL: &[u8] = b"PK\x03\x04";
const CENTRAL: &[u8] = b"PK\x01\x02";
const END: &[u8] = b"PK\x05\x06";
const ZIP64_END: &[u8] = b"PK\x06\x06";
const ZIP64_LOCATOR: &[u8] = b"PK\x06\x07";

const STORED: u16 = 0;
const DEFLATED: u16 = 8;
pub const FLAG_UTF8: u16 = 0x0800;
pub const FLAGS_ENCRYPTED: u16 = 0x2041;
/// The sizes and CRC follow the data, instead of being in the local header.
const FLAG_DESCRIPTOR: u16 = 0x0008;
const MAX_DESCRIPTOR_BYTES: usize = 24;
/// In a 32-bit field: the value is in the ZIP64 extra field.
const ELSEWHERE: usize = u32::MAX as usize;

/// Each `usize` is the position of the record at fault, among those that were given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ZipError {
    NoEndRecord,
    BytesAfterEnd,
    BadDirectory,
    HeadersDisagree(usize),
    GapOrOverlap(Option<usize>),
    BadData,
    BytesAfterDeflate,
}

pub struct Directory<'a> {
    bytes: &'a [u8],
    offset: usize,
    pub records: Vec<Record<'a>>,
    pub is_zip64: bool,
    pub comment: &'a [u8],
}

pub struct Record<'a> {
    pub header: Header<'a>,
    /// Where the local header is.
    offset: usize,
    /// An extra field or a comment.
    pub has_extras: bool,
    pub is_marked_as_directory: bool,
}

/// What the central record and the local header both state.
#[derive(PartialEq, Eq)]
pub struct Header<'a> {
    pub flags: u16,
    method: u16,
    crc: u32,
    packed_size: usize,
    pub size: usize,
    pub name: &'a [u8],
}

/// An entry's compressed bytes.
pub struct Packed<'a> {
    bytes: &'a [u8],
    pub has_local_extras: bool,
}

impl<'a> Directory<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, ZipError> {
        // Taking the last signature also refuses a comment that holds one.
        let end_offset = memmem::rfind(bytes, END).ok_or(ZipError::NoEndRecord)?;
        let mut end = Reader(&bytes[end_offset + END.len()..]);
        let (layout, comment) = (|| {
            let layout =
                [end.number(4)?, end.number(2)?, end.number(2)?, end.number(4)?, end.number(4)?];
            let comment_length = end.number(2)?;
            Some((layout, end.take(comment_length)?))
        })()
        .ok_or(ZipError::NoEndRecord)?;
        if !end.0.is_empty() {
            return Err(ZipError::BytesAfterEnd);
        }

        let zip64 = zip64_layout(&bytes[..end_offset]);
        let (directory_end, [disks, on_this_disk, total, size, offset]) =
            zip64.unwrap_or((end_offset, layout));
        let mut central = Reader(bytes.get(offset..directory_end).ok_or(ZipError::BadDirectory)?);
        let is_exact = disks == 0 && on_this_disk == total && central.0.len() == size;
        match (0..total).map(|_| Record::read(&mut central)).collect() {
            Some(records) if is_exact && central.0.is_empty() => {
                Ok(Self { bytes, offset, records, is_zip64: zip64.is_some(), comment })
            }
            _ => Err(ZipError::BadDirectory),
        }
    }

    /// The data of each of `records`, which must be all of them. Their local
    /// headers must agree with them, and they must tile the file.
    pub fn locate(&self, records: &[&Record<'a>]) -> Result<Vec<Packed<'a>>, ZipError> {
        let (mut spans, mut all) = (Vec::new(), Vec::new());
        for (position, record) in records.iter().enumerate() {
            let (packed, end) =
                record.local(self.bytes).ok_or(ZipError::HeadersDisagree(position))?;
            let slack =
                if record.header.flags & FLAG_DESCRIPTOR == 0 { 0 } else { MAX_DESCRIPTOR_BYTES };
            spans.push((record.offset, end, slack, Some(position)));
            all.push(packed);
        }
        spans.sort_unstable();
        let mut next = 0..=0;
        for (start, end, slack, position) in spans.into_iter().chain([(self.offset, 0, 0, None)]) {
            if !next.contains(&start) {
                return Err(ZipError::GapOrOverlap(position));
            }
            next = end..=end + slack;
        }
        Ok(all)
    }
}

/// Where the ZIP64 end record starts, and what it states, if `before_end` ends with its locator.
fn zip64_layout(before_end: &[u8]) -> Option<(usize, [usize; 5])> {
    let mut locator = Reader(before_end.last_chunk::<20>()?);
    locator.signature(ZIP64_LOCATOR)?;
    let (_disk, start) = (locator.number(4)?, locator.number(8)?);
    let mut end = Reader(before_end.get(start..)?);
    end.signature(ZIP64_END)?;
    end.take(12)?;
    Some((start, [end.number(8)?, end.number(8)?, end.number(8)?, end.number(8)?, end.number(8)?]))
}

impl<'a> Record<'a> {
    fn read(reader: &mut Reader<'a>) -> Option<Self> {
        const UNIX: usize = 3;
        const DOS_DIRECTORY: usize = 0x10;
        const UNIX_DIRECTORY: usize = 0x4000_0000;

        reader.signature(CENTRAL)?;
        let system = reader.number(2)? >> 8;
        let mut header = Header::read(reader)?;
        let (name_length, extra_length, comment_length) =
            (reader.number(2)?, reader.number(2)?, reader.number(2)?);
        let (disk, _internal_attributes, attributes) =
            (reader.number(2)?, reader.number(2)?, reader.number(4)?);
        let mut offset = reader.number(4)?;
        header.name = reader.take(name_length)?;
        widen(
            reader.take(extra_length)?,
            &mut [&mut header.size, &mut header.packed_size, &mut offset],
        );
        reader.take(comment_length)?;
        let directory_bits =
            if system == UNIX { DOS_DIRECTORY | UNIX_DIRECTORY } else { DOS_DIRECTORY };
        (disk == 0).then_some(Self {
            header,
            offset,
            has_extras: extra_length + comment_length > 0,
            is_marked_as_directory: attributes & directory_bits != 0,
        })
    }

    /// The compressed bytes and where they end, if the local header agrees with this record.
    fn local(&self, bytes: &'a [u8]) -> Option<(Packed<'a>, usize)> {
        let mut reader = Reader(bytes.get(self.offset..)?);
        reader.signature(LOCAL)?;
        let mut local = Header::read(&mut reader)?;
        let (name_length, extra_length) = (reader.number(2)?, reader.number(2)?);
        local.name = reader.take(name_length)?;
        widen(reader.take(extra_length)?, &mut [&mut local.size, &mut local.packed_size]);
        if local.flags & FLAG_DESCRIPTOR != 0 {
            let Header { crc, packed_size, size, .. } = self.header;
            local = Header { crc, packed_size, size, ..local };
        }
        let packed =
            Packed { bytes: reader.take(local.packed_size)?, has_local_extras: extra_length > 0 };
        (local == self.header).then_some((packed, bytes.len() - reader.0.len()))
    }

    pub fn can_be_expanded(&self) -> bool {
        self.header.flags & FLAGS_ENCRYPTED == 0 && [STORED, DEFLATED].contains(&self.header.method)
    }

    /// The caller bounds the declared size. The buffer has room for one byte
    /// more, and never grows, whatever the data would produce.
    pub fn expand(&self, packed: &Packed<'a>) -> Result<Cow<'a, [u8]>, ZipError> {
        let mut unused = 0;
        let expanded = match self.header.method {
            _ if self.header.size == 0 => return Ok(Cow::Borrowed(&[])),
            STORED => Cow::Borrowed(packed.bytes),
            _ => {
                let mut buffer = vec![0; self.header.size + 1];
                let mut inflater = Decompress::new(false);
                let status =
                    inflater.decompress(packed.bytes, &mut buffer, FlushDecompress::Finish);
                if !matches!(status, Ok(Status::StreamEnd)) {
                    return Err(ZipError::BadData);
                }
                unused = packed.bytes.len() as u64 - inflater.total_in();
                buffer.truncate(usize::try_from(inflater.total_out()).unwrap_or(0));
                Cow::Owned(buffer)
            }
        };
        if expanded.len() != self.header.size || crc32fast::hash(&expanded) != self.header.crc {
            Err(ZipError::BadData)
        } else if unused > 0 {
            Err(ZipError::BytesAfterDeflate)
        } else {
            Ok(expanded)
        }
    }
}

/// Gives each field that says so its value from the ZIP64 extra field, in order.
fn widen(extras: &[u8], fields: &mut [&mut usize]) -> Option<()> {
    const ZIP64: usize = 1;
    let mut extras = Reader(extras);
    loop {
        let (kind, length) = (extras.number(2)?, extras.number(2)?);
        let mut values = Reader(extras.take(length)?);
        if kind == ZIP64 {
            let mut wide = fields.iter_mut().filter(|field| ***field == ELSEWHERE);
            return wide.try_for_each(|field| values.number(8).map(|value| **field = value));
        }
    }
}

impl Header<'_> {
    /// The fields that both kinds of record have in a row. The name comes later.
    fn read(reader: &mut Reader) -> Option<Self> {
        let mut short = || reader.number(2)?.try_into().ok();
        let (_version, flags, method, _time, _date): (u16, u16, u16, u16, u16) =
            (short()?, short()?, short()?, short()?, short()?);
        let (crc, packed_size, size) =
            (reader.number(4)?.try_into().ok()?, reader.number(4)?, reader.number(4)?);
        Some(Self { flags, method, crc, packed_size, size, name: &[] })
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    fn signature(&mut self, wanted: &[u8]) -> Option<()> {
        (self.take(wanted.len())? == wanted).then_some(())
    }

    /// A little-endian number of up to eight bytes.
    fn number(&mut self, bytes: usize) -> Option<usize> {
        Some(self.take(bytes)?.iter().rfold(0, |number, byte| number << 8 | usize::from(*byte)))
    }
}
