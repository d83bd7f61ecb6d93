//! Asking the operator.

use std::io::stdin;

use crate::terminal::print;
use nix::sys::termios::{LocalFlags, SetArg, tcgetattr, tcsetattr};

use guichet_helpers::error::{Result, refuse};

fn read_line() -> Result<String> {
    let mut line = String::new();
    match stdin().read_line(&mut line)? {
        0 => Err(refuse("cancelled", "The input ended, and nothing more was changed.")),
        _ => Ok(line.trim_end_matches(['\r', '\n']).into()),
    }
}

/// An empty answer gives `default`.
pub fn ask(question: &str, default: &str) -> Result<String> {
    print(&if default.is_empty() {
        format!("{question}: ")
    } else {
        format!("{question} [{default}]: ")
    });
    let answer = read_line()?;
    Ok(if answer.trim().is_empty() { default } else { answer.trim() }.into())
}

pub fn given_or_asked(given: Option<String>, question: &str, default: &str) -> Result<String> {
    given.map_or_else(|| ask(question, default), Ok)
}

pub fn agrees(question: &str, default: &str) -> Result<bool> {
    Ok(["y", "yes"].contains(&ask(question, default)?.to_lowercase().as_str()))
}

/// Without echo, and with its spaces kept.
pub fn ask_secret(question: &str) -> Result<String> {
    let usual = tcgetattr(stdin())?;
    let mut silent = usual.clone();
    silent.local_flags.remove(LocalFlags::ECHO);
    silent.local_flags.insert(LocalFlags::ECHONL);
    tcsetattr(stdin(), SetArg::TCSAFLUSH, &silent)?;
    print(&format!("{question} (not shown): "));
    let answer = read_line();
    tcsetattr(stdin(), SetArg::TCSANOW, &usual)?;
    answer
}
