//! The records of a ZIP file, as PKWARE's application note lays them out.

use std::ops::Range;

use guichet_protocol::export::{Failure, Reason, Rule};
use memchr::memmem;

use crate::export::failure;

const LOCAL: &[u8] = b"PK\x03\x04";
const CENTRAL: &[u8] = b"PK\x01\x02";
const END: &[u8] = b"PK\x05\x06";
const ZIP64_END: &[u8] = b"PK\x06\x06";

pub struct Directory<'a> {
    pub records: Vec<Record<'a>>,
    pub offset: usize,
    pub is_zip64: bool,
    pub comment: &'a [u8],
}

pub struct Record<'a> {
    pub header: Header<'a>,
    /// Where the local header is.
    pub offset: usize,
    /// An extra field or a comment.
    pub has_extras: bool,
    pub is_marked_as_directory: bool,
}

/// What the central record and the local header both state.
#[derive(PartialEq, Eq)]
pub struct Header<'a> {
    pub flags: u16,
    pub method: u16,
    pub crc: u32,
    packed_size: usize,
    pub size: usize,
    pub name: &'a [u8],
}

impl<'a> Directory<'a> {
    /// Z1, and the part of Z2 that is about layout.
    pub fn read(bytes: &'a [u8]) -> Result<Self, Failure> {
        let damaged = || failure(Rule::Z1, Reason::ZipDamaged);
        // Taking the last signature also refuses a comment that holds one.
        let end_offset = memmem::rfind(bytes, END).ok_or_else(damaged)?;
        let mut end = Reader(&bytes[end_offset + END.len()..]);
        let (layout, comment) = (|| {
            let layout = (end.u32()?, end.u16()?, end.u16()?, end.size()?, end.size()?);
            let comment_length = end.u16()?;
            Some((layout, end.take(comment_length.into())?))
        })()
        .ok_or_else(damaged)?;
        if !end.0.is_empty() {
            return Err(failure(Rule::Z1, Reason::ZipIrregular));
        }

        let irregular = || failure(Rule::Z2, Reason::ZipIrregular);
        let (disks, on_this_disk, total, size, offset) = layout;
        let Some(mut central) = bytes.get(offset..end_offset).map(Reader) else {
            let is_zip64 = memmem::find(bytes, ZIP64_END).is_some();
            return Err(if is_zip64 {
                failure(Rule::Z2, Reason::ZippedAgain)
            } else {
                irregular()
            });
        };
        let records = (0..total).map(|_| Record::read(&mut central)).collect::<Option<_>>();
        let is_zip64 = central.0.starts_with(ZIP64_END);
        let is_exact = central.0.is_empty() && offset + size == end_offset;
        match records {
            Some(records) if disks == 0 && on_this_disk == total && (is_exact || is_zip64) => {
                Ok(Self { records, offset, is_zip64, comment })
            }
            _ => Err(irregular()),
        }
    }
}

impl<'a> Record<'a> {
    fn read(reader: &mut Reader<'a>) -> Option<Self> {
        const UNIX: u16 = 3;
        const DOS_DIRECTORY: u32 = 0x10;
        const UNIX_DIRECTORY: u32 = 0x4000_0000;

        reader.signature(CENTRAL)?;
        let system = reader.u16()? >> 8;
        let mut header = Header::read(reader)?;
        let (name_length, extra_length, comment_length) =
            (reader.u16()?, reader.u16()?, reader.u16()?);
        let (disk, _internal_attributes, attributes) =
            (reader.u16()?, reader.u16()?, reader.u32()?);
        let offset = reader.size()?;
        header.name = reader.take(name_length.into())?;
        let extras = reader.take(usize::from(extra_length) + usize::from(comment_length))?;
        let directory_bits =
            if system == UNIX { DOS_DIRECTORY | UNIX_DIRECTORY } else { DOS_DIRECTORY };
        (disk == 0).then_some(Self {
            header,
            offset,
            has_extras: !extras.is_empty(),
            is_marked_as_directory: attributes & directory_bits != 0,
        })
    }

    /// Where the compressed bytes lie, if the local header agrees with this record.
    pub fn data(&self, bytes: &'a [u8]) -> Option<Range<usize>> {
        let mut reader = Reader(bytes.get(self.offset..)?);
        reader.signature(LOCAL)?;
        let mut local = Header::read(&mut reader)?;
        let (name_length, extra_length) = (reader.u16()?, reader.u16()?);
        local.name = reader.take(name_length.into())?;
        let start = bytes.len() - reader.0.len();
        reader.take(local.packed_size)?;
        (local == self.header && extra_length == 0).then_some(start..start + local.packed_size)
    }
}

impl Header<'_> {
    /// The fields that both kinds of record have in a row. The name comes later.
    fn read(reader: &mut Reader) -> Option<Self> {
        let (_version, flags, method, _date) =
            (reader.u16()?, reader.u16()?, reader.u16()?, reader.u32()?);
        let (crc, packed_size, size) = (reader.u32()?, reader.size()?, reader.size()?);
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

    fn u16(&mut self) -> Option<u16> {
        self.take(2)?.try_into().ok().map(u16::from_le_bytes)
    }

    fn u32(&mut self) -> Option<u32> {
        self.take(4)?.try_into().ok().map(u32::from_le_bytes)
    }

    fn size(&mut self) -> Option<usize> {
        self.u32()?.try_into().ok()
    }
}
