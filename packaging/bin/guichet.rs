//! The server and the operator's commands. It links no document parser.

#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    guichet_helpers::usher::serve_if_asked();
    match std::env::args_os().nth(1) {
        Some(command) if command == "serve" => guichet_server::main(),
        _ => guichet_cli::main(),
    }
}
