//! A program of its own: no part of the server depends on it.

#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    guichet_cli::setup::main()
}
