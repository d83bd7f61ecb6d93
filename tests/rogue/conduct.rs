//! What any worker can do wrong, whatever its job.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};

use guichet_protocol::{Digest, FileName, Guard, Opened, Opening, Proceed, Refusal};
use guichet_sandbox::input::{self, Digested, Input};
use guichet_sandbox::life::{self, Unsealed};
use guichet_sandbox::os;

/// It must be drawn before the worker is sealed.
pub fn random() -> u64 {
    RandomState::new().hash_one(0)
}

/// Takes an honest worker's steps up to the parser. One that `hangs` leaves out the filter, which
/// allows no way to sleep: the broker must not count on that.
pub fn open(worker: Unsealed, file: &FileName, owes_digest: bool) -> Result<Vec<u8>, Refusal> {
    let file = FileName { guard: Guard::Ordinary, ..file.clone() };
    let read = |directories: &[_]| input::read(directories, &file, 1 << 20).unwrap();
    if !file.name.ends_with(b"hangs") {
        return Ok(worker
            .read_and_seal(|directories| Ok(vec![read(directories)]))?
            .remove(0)
            .bytes);
    }
    worker.open_and_seal(|directories| {
        if owes_digest {
            let digest: Digest = Input::digest(&read(directories));
            life::send(&Opened::Ok(vec![digest]));
            let _: Option<Proceed> = life::read_frame();
        }
        life::send(&Opening::Ok(()));
        if file.name == b"answers-then-hangs" {
            life::send(&crate::export::plausible());
        }
        // With a syscall that the broker's own sandbox lets its workers have.
        let _ = nix::poll::poll(&mut [], nix::poll::PollTimeout::NONE);
        os::exit_now(1)
    })
}

pub fn misbehave_in_general(conduct: &str) {
    match conduct {
        "silent" => os::exit_now(0),
        "crashes" => std::process::abort(),
        "panics" => panic!("CANARY-7f3a"),
        "spins" => loop {
            std::hint::spin_loop();
        },
        "floods" => loop {
            write(b"CANARY-7f3a");
        },
        "garbage" => write(b"\x0b\0\0\0CANARY-7f3a"),
        "opens-a-file" => drop(std::fs::File::open("/proc/self/exe")),
        "writes-to-stderr" => eprintln!("CANARY-7f3a"),
        "eats-memory" => loop {
            std::hint::black_box(vec![1u8; 32 << 20]).leak();
        },
        _ => {}
    }
}

pub fn write(bytes: &[u8]) {
    io::stdout()
        .write_all(bytes)
        .and_then(|()| io::stdout().flush())
        .unwrap_or_else(|_| os::exit_now(1));
}
