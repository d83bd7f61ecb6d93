//! Runs a command at a real pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Command;

/// Returns the exit code and all that the screen got. `answer` is typed each time
/// that the screen ends with `prompt`.
pub fn at_terminal(mut command: Command, prompt: &str, answer: &str) -> (i32, String) {
    let pair = nix::pty::openpty(None, None).unwrap();
    // Copies are closed on exec, unlike the originals, which other tests' children would keep.
    let (mut screen, line) =
        (File::from(pair.master.try_clone().unwrap()), pair.slave.try_clone().unwrap());
    drop(pair);
    command.stdin(line.try_clone().unwrap()).stdout(line.try_clone().unwrap()).stderr(line);
    let mut child = command.spawn().unwrap();
    drop(command);

    let (mut seen, mut chunk) = (Vec::new(), [0; 4096]);
    while let Ok(length @ 1..) = screen.read(&mut chunk) {
        seen.extend(&chunk[..length]);
        if !prompt.is_empty() && seen.ends_with(prompt.as_bytes()) {
            writeln!(screen, "{answer}").unwrap();
        }
    }
    (child.wait().unwrap().code().unwrap_or(-1), String::from_utf8_lossy(&seen).into())
}
