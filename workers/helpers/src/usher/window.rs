//! The operator's window, in kdialog or zenity. Enter and Escape both refuse.
//!
//! Only a word that the program prints can approve. An exit status cannot: zenity 4 exits with 0,
//! having printed nothing, when the user logs out.

use std::os::fd::{AsFd, BorrowedFd};
use std::process::{Command, Stdio};

use guichet_protocol::browser::usher::{Answer, Question};
use guichet_sandbox::os;
use guichet_vault::desktop::window_program;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::unistd::Pid;

const TITLE: &str = "Guichet";
const ADD: &str = "Add to the list";
const ALWAYS: &str = "Allow this method and path until the server stops";
/// In case the usher is killed first. The broker closes the window long before.
const BACKSTOP_SECONDS: &str = "660";
const ZENITY_TIMED_OUT: i32 = 5;
/// zenity takes its exit statuses from variables whose names begin like this.
const STATUS_VARIABLES: [&[u8]; 2] = [b"ZENITY_", b"DIALOG_"];

/// Anything on `broker`, its end included, closes the window.
pub fn ask(question: &Question, broker: BorrowedFd) -> Answer {
    let Some(program) = window_program() else { return Answer::Unavailable };
    let is_kdialog = program.ends_with("kdialog");
    let yes =
        if question.new_origin.is_some() { "Admit until the server stops" } else { "Approve" };
    let further = match question.new_origin {
        Some(_) => Some((ADD, Answer::Add)),
        None => question.is_repeatable.then_some((ALWAYS, Answer::Always)),
    };
    let mut window = Command::new(program);
    if is_kdialog {
        // Its yes-or-no box takes Enter for yes, and it reads markup and backslashes.
        let escape =
            |c: char| if "<>&\\".contains(c) { format!("&#{};", u32::from(c)) } else { c.into() };
        let lines: Vec<String> =
            question.lines.iter().map(|line| line.chars().map(escape).collect()).collect();
        window.args(["--title", TITLE, "--radiolist", &format!("<qt>{}</qt>", lines.join("<br>"))]);
        window.args(["no", "Refuse", "on", yes, yes, "off"]);
        window.args(further.into_iter().flat_map(|(label, _)| [label, label, "off"]));
    } else {
        // The default button refuses. An extra button prints its label.
        window.args(["--warning", "--no-markup", "--width=520", "--title", TITLE]);
        window.args(["--timeout", BACKSTOP_SECONDS, "--ok-label=Refuse", "--extra-button", yes]);
        window.arg(format!("--text={}", question.lines.join("\n")));
        window.args(further.into_iter().flat_map(|(label, _)| ["--extra-button", label]));
    }
    for (name, _) in std::env::vars_os() {
        if STATUS_VARIABLES.iter().any(|start| name.as_encoded_bytes().starts_with(start)) {
            window.env_remove(name);
        }
    }
    // In another locale, zenity refuses any argument that is not ASCII.
    window
        .env("LC_ALL", "C.UTF-8")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let Ok(mut child) = window.spawn() else { return Answer::Unavailable };

    let has_ended = os::pidfd_open(Pid::from_raw(child.id().cast_signed())).is_ok_and(|ended| {
        let mut watched = [broker, ended.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        poll(&mut watched, PollTimeout::NONE).is_ok() && watched[0].any() == Some(false)
    });
    if !has_ended {
        let _ = child.kill().and_then(|()| child.wait());
        return Answer::Silence;
    }
    let Ok(output) = child.wait_with_output() else { return Answer::No };
    // A display that has gone, as under tmux, gives the same status as a refusal.
    let complaint = String::from_utf8_lossy(&output.stderr);
    if ["open display", "connect to display"].iter().any(|words| complaint.contains(words)) {
        return Answer::Unavailable;
    }
    let status_of_a_choice = if is_kdialog { 0 } else { 1 };
    let has_chosen = output.status.code() == Some(status_of_a_choice);
    match (String::from_utf8_lossy(&output.stdout).trim(), further) {
        (word, _) if has_chosen && word == yes => Answer::Yes,
        (word, Some((label, answer))) if has_chosen && word == label => answer,
        _ if output.status.code() == Some(ZENITY_TIMED_OUT) => Answer::Silence,
        _ => Answer::No,
    }
}
