//! One binary for both sides, so that the broker has no helper to locate.

#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    if std::env::args_os().skip(1).eq([guichet_protocol::WORKER_ARGUMENT]) {
        guichet_workers::main()
    }
    guichet_broker::main()
}
