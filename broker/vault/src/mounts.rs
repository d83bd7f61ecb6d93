//! This process's mount table.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use nix::sys::stat::makedev;

pub struct MountTable(Option<File>);

#[derive(Debug, PartialEq)]
pub struct Mount {
    pub device: u64,
    /// It is gocryptfs, and this user alone can enter it.
    pub is_private_gocryptfs: bool,
}

/// The table is unreadable, empty or malformed.
#[derive(Debug, PartialEq)]
pub struct Unreadable;

impl MountTable {
    /// Keeping the table open keeps no mount busy, and the server then needs no right beneath
    /// /proc.
    pub fn open() -> Self {
        Self(File::open("/proc/self/mountinfo").ok())
    }

    /// The topmost mount at `point`, which must contain no symbolic link.
    pub fn at(&self, point: &Path) -> Result<Option<Mount>, Unreadable> {
        let (mut file, mut table) = (self.0.as_ref().ok_or(Unreadable)?, Vec::new());
        file.rewind()
            .and_then(|()| file.take(u64::MAX).read_to_end(&mut table))
            .map_err(|_| Unreadable)?;
        find(&table, point, nix::unistd::geteuid().as_raw())
    }
}

fn find(table: &[u8], point: &Path, user: u32) -> Result<Option<Mount>, Unreadable> {
    let escape = |byte: &u8| match byte {
        b' ' | b'\t' | b'\n' | b'\\' => format!("\\{byte:03o}").into_bytes(),
        _ => vec![*byte],
    };
    let point: Vec<u8> = point.as_os_str().as_bytes().iter().flat_map(escape).collect();
    let mut found = None;
    for line in table.strip_suffix(b"\n").ok_or(Unreadable)?.split(|byte| *byte == b'\n') {
        let fields: Vec<_> = line.split(|byte| *byte == b' ').collect();
        let [_, _, device, _, place, _, .., b"-", kind, _, options] = fields.as_slice() else {
            return Err(Unreadable);
        };
        let numbers = str::from_utf8(device).ok().and_then(|device| device.split_once(':'));
        let numbers = numbers.and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
        let (major, minor) = numbers.ok_or(Unreadable)?;
        if *place == point {
            let has = |wanted: &str| {
                options.split(|byte| *byte == b',').any(|option| option == wanted.as_bytes())
            };
            let is_private_gocryptfs = *kind == b"fuse.gocryptfs"
                && has(&format!("user_id={user}"))
                && !has("allow_other");
            found = Some(Mount { device: makedev(major, minor), is_private_gocryptfs });
        }
    }
    Ok(found)
}

#[test]
fn the_last_entry_counts_and_a_malformed_line_refuses() {
    let line = |kind, options| format!("9 1 0:7 / /a\\040b rw shared:1 - {kind} /c rw,{options}\n");
    let is_sound = |table: String| {
        find(table.as_bytes(), Path::new("/a b"), 5)
            .map(|found| found.unwrap().is_private_gocryptfs)
    };
    let sound = line("fuse.gocryptfs", "user_id=5");
    assert_eq!(is_sound(line("tmpfs", "") + &sound), Ok(true));
    for other in [
        line("tmpfs", "user_id=5"),
        line("fuse.gocryptfs", "user_id=55"),
        line("fuse.gocryptfs", "user_id=5,allow_other"),
    ] {
        assert_eq!(is_sound(sound.clone() + &other), Ok(false));
    }
    for table in [String::new(), sound.clone() + "9 1 0:7 /\n", sound.replace("0:7", "x")] {
        assert_eq!(is_sound(table), Err(Unreadable));
    }
}
