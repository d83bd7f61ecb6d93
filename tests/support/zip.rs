//! Takes a plain ZIP apart, and writes one.

use std::io::{Read, Write};

use flate2::{Compression, read::DeflateDecoder, write::DeflateEncoder};

#[derive(Clone, Default)]
pub struct Zip {
    pub entries: Vec<(String, Vec<u8>)>,
    pub comment: Vec<u8>,
}

impl Zip {
    pub fn of<'a, T: AsRef<[u8]>>(entries: impl IntoIterator<Item = (&'a str, T)>) -> Self {
        let entries =
            entries.into_iter().map(|(name, bytes)| (name.to_owned(), bytes.as_ref().to_vec()));
        Self { entries: entries.collect(), comment: Vec::new() }
    }

    /// For deflated entries without extra fields.
    pub fn read(mut bytes: &[u8]) -> Self {
        let mut zip = Self::default();
        while bytes.starts_with(b"PK\x03\x04") {
            let packed = u32::from_le_bytes(bytes[18..22].try_into().unwrap()) as usize;
            let start = 30 + usize::from(bytes[26]);
            let mut data = Vec::new();
            DeflateDecoder::new(&bytes[start..start + packed]).read_to_end(&mut data).unwrap();
            zip.entries.push((String::from_utf8(bytes[30..start].to_vec()).unwrap(), data));
            bytes = &bytes[start + packed..];
        }
        zip
    }

    pub fn entry(&mut self, name: &str) -> &mut Vec<u8> {
        &mut self.entries.iter_mut().find(|(known, _)| known == name).unwrap().1
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let short = |number: usize| u16::try_from(number).unwrap().to_le_bytes();
        let long = |number: usize| u32::try_from(number).unwrap().to_le_bytes();
        let (mut bytes, mut directory) = (Vec::new(), Vec::new());
        for (name, data) in &self.entries {
            let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(data).unwrap();
            let packed = encoder.finish().unwrap();
            let crc = crc32fast::hash(data).to_le_bytes();
            let sizes = [long(packed.len()), long(data.len())].concat();
            let header =
                [&[20, 0, 0, 0, 8, 0, 0, 0, 33, 0][..], &crc, &sizes, &short(name.len()), &[0, 0]]
                    .concat();
            directory.extend(
                [&b"PK\x01\x02\x14\0"[..], &header, &[0; 10], &long(bytes.len()), name.as_bytes()]
                    .concat(),
            );
            bytes.extend([&b"PK\x03\x04"[..], &header, name.as_bytes(), &packed].concat());
        }
        let count = short(self.entries.len());
        let end = [
            &b"PK\x05\x06\0\0\0\0"[..],
            &count,
            &count,
            &long(directory.len()),
            &long(bytes.len()),
        ]
        .concat();
        [bytes, directory, end, short(self.comment.len()).to_vec(), self.comment.clone()].concat()
    }
}
