//! `guichet serve`: combines the toolsets that are on, and confines itself.

#![forbid(unsafe_code)]

mod barred;
mod checks;
mod config;
mod serve;
mod settings;

use std::process::ExitCode;

use clap::Parser;
use clap::error::{ContextKind, ErrorKind};

pub use serve::assume_user;
pub use settings::Settings;

/// Speak MCP on standard input and output
#[derive(Parser)]
#[command(name = "serve", bin_name = "guichet serve")]
struct Arguments {
    #[command(flatten)]
    settings: Settings,
}

/// For a process whose first argument is `serve`. Returns only if the server could not start.
pub fn main() -> ExitCode {
    let Err(message) = match Arguments::try_parse_from(std::env::args_os().skip(1)) {
        Ok(Arguments { settings }) => serve::serve(settings),
        Err(error) if error.use_stderr() => Err(without_values(&error)),
        Err(help) => help.exit(),
    };
    guichet_core::diagnostics::say(&message);
    ExitCode::FAILURE
}

/// Hosts store a server's stderr, and clap's own message would quote a path.
fn without_values(error: &clap::Error) -> String {
    let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
    let problem = match error.kind() {
        ErrorKind::UnknownArgument => "an argument is not one of the flags of `serve`".into(),
        ErrorKind::ArgumentConflict => format!("{flag} is given twice"),
        _ => format!("{flag} has no value, or one that it does not take"),
    };
    format!("{problem}; see `guichet serve --help`")
}
