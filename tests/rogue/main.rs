//! The real broker, joined to a worker that a hostile file has taken over.
//!
//! The worker misbehaves as the name of its first file says.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::process::ExitCode;

use guichet_policy::{Grants, Policy, os};
use guichet_protocol::evidence::{
    self, Digest, Encoding, ImageFormat, Parsed, Picture, Pictures, Source, TextFacts,
};
use guichet_protocol::export::{
    Checks, Counts, Details, Findings, Judgement, Provenance, RevocationState, SignatureState,
    Verdict,
};
use guichet_protocol::{Job, Opening, Task, WORKER_ARGUMENT, frame};
use guichet_sandbox::confine::Confinement;

fn main() -> ExitCode {
    if !std::env::args_os().skip(1).eq([WORKER_ARGUMENT]) {
        return guichet_broker::main();
    }
    let mut header = frame::Header::default();
    io::stdin().read_exact(&mut header).unwrap();
    let mut job = vec![0; frame::body_length(header, frame::MAX_JOB_BYTES).unwrap()];
    io::stdin().read_exact(&mut job).unwrap();
    match frame::decode::<Job>(&job).unwrap().task {
        Task::Export(task) => export(str::from_utf8(&task.files[0].1.name).unwrap()),
        Task::Evidence(task) => evidence(&task),
        _ => unimplemented!("the other jobs are tested on the real binary"),
    }
    os::exit_now(0)
}

fn export(conduct: &str) {
    let mut judgement = plausible();
    seal(conduct, "export");
    misbehave_in_general(conduct);
    match conduct {
        "counts-out-of-range" => {
            judgement.current.counts.as_mut().unwrap().evidence_references = 16_384
        }
        "valid-with-a-failed-check" => judgement.current.checks.links = false,
        "more-reservations-than-questions" => {
            judgement.current.counts.as_mut().unwrap().reservations = 9
        }
        "trusted-without-a-signature" => judgement.provenance.signature = SignatureState::Trusted,
        "operators-reply" => {
            let files =
                vec![Details { fingerprint: Some("CANARY-7f3a".into()), ..Details::default() }];
            return send(&Findings {
                judgement,
                files,
                changes: None,
                report_check: None,
                report: None,
                signing_key: None,
            });
        }
        _ => {}
    }
    send(&judgement);
    match conduct {
        "surplus-byte" => write(b"x"),
        "answers-twice" => send(&judgement),
        "answers-then-fails" => os::exit_now(1),
        "answers-then-hangs" => hang(),
        _ => {}
    }
}

/// Each file has the digest of its name, and a random number of lines, so that a
/// fresh answer shows.
fn evidence(task: &evidence::Task) {
    let Source::File(file) = &task.source else { unimplemented!("only files are private") };
    let (conduct, random) = (str::from_utf8(&file.name).unwrap(), RandomState::new().hash_one(0));
    let sha256 = guichet_protocol::sha256_hex(conduct).as_bytes()[..32].try_into().unwrap();
    seal(conduct, task.kind.policy());
    send(&Digest { sha256 });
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
    let lines = match conduct {
        "counts-out-of-range" => 1_000_001,
        "nothing-to-cite" => 0,
        _ => 1 + u32::try_from(random % 999_999).unwrap(),
    };
    send(&Parsed::Facts(TextFacts { lines, encoding: Encoding::Utf8, has_nul_bytes: false }));
}

/// Confines itself for real, and sends the opening frame.
fn seal(conduct: &str, policy: &str) {
    let (policy, grants) = (Policy::embedded(policy), Grants::default());
    let confinement = Confinement::begin(&policy, &grants, &[]).unwrap();
    // The real filter allows no way to sleep, and the broker must not count on that.
    if !conduct.contains("hangs") {
        confinement.seal().unwrap();
    }
    send(&Opening::Ok(()));
}

fn misbehave_in_general(conduct: &str) {
    match conduct {
        "silent" => os::exit_now(0),
        "crashes" => std::process::abort(),
        "panics" => panic!("CANARY-7f3a"),
        "hangs" => hang(),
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

fn plausible() -> Judgement {
    let checks =
        Checks { schema: true, fingerprint: true, links: true, invariants: true, archive: None };
    let counts = Some(Counts { questions: 3, evidence_references: 2, reservations: 1 });
    Judgement {
        current: Verdict { checks, reasons: BTreeSet::new(), warnings: BTreeSet::new(), counts },
        provenance: Provenance {
            signature: SignatureState::Absent,
            revocation: RevocationState::Absent,
            unusable_trust_key: false,
        },
        comparison: None,
    }
}

fn send(message: &impl serde::Serialize) {
    write(&frame::encode(message).unwrap());
}

fn write(bytes: &[u8]) {
    io::stdout()
        .write_all(bytes)
        .and_then(|()| io::stdout().flush())
        .unwrap_or_else(|_| os::exit_now(1));
}

/// With a syscall that the broker's own wall lets its workers have.
fn hang() {
    let _ = nix::poll::poll(&mut [], nix::poll::PollTimeout::NONE);
}
