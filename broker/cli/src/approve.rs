//! `guichet approve`: the operator answers the browser toolset at their own terminal.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::sys::termios::{FlushArg, tcflush};

use super::terminal::{self, inert};
use super::{Status, dedicated};
use guichet_protocol::browser::usher::{Answer, Question};
use guichet_vault::question::Posted;
use guichet_vault::{BrowserError, Profile, Vault};

const POLL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Arguments {
    /// The server's profile [default: ~/.config/guichet/profile.json]
    #[arg(value_name = "PROFILE")]
    profile: Option<PathBuf>,

    /// Answer the dedicated account's server, whose grants are in /etc/guichet/NAME.toml
    #[arg(long, value_name = "NAME", conflicts_with = "profile")]
    dedicated: Option<dedicated::Name>,

    /// Stay for further questions
    #[arg(long)]
    watch: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status, String> {
    if !io::stdin().is_terminal() {
        return Err("a person answers at a terminal, and standard input is not one".into());
    }
    let path = match (&arguments.dedicated, &arguments.profile) {
        (Some(name), _) if !dedicated::is_account() => {
            return dedicated::run_as_account(&name.approval(arguments.watch), None);
        }
        (Some(name), _) => {
            name.settings()?.browser.browser.ok_or("that configuration has no `browser`")?
        }
        (None, Some(path)) => guichet_sandbox::paths::resolved(path),
        (None, None) => {
            Profile::standard_path().ok_or("there is no home folder; name the profile")?
        }
    };
    loop {
        let status = answer_one(&path).map_err(|failure| failure.message)?;
        match status {
            Some(status) if !arguments.watch => return Ok(status),
            Some(_) => say!(),
            None => return Ok(Status::No),
        }
    }
}

/// `None` at the end of the input.
fn answer_one(path: &Path) -> Result<Option<Status>, BrowserError> {
    let profile = Profile::read(path)?;
    let vault = Vault::at(&profile.secrets_dir);
    let next =
        || Ok::<_, BrowserError>(Posted::waiting(&vault.open(&profile)?)?.into_iter().next());
    let mut found = next()?;
    if found.is_none() {
        say!("Waiting for a question. Press Ctrl-C to leave.");
    }
    let posted = loop {
        match found {
            Some(posted) => break posted,
            None => std::thread::sleep(POLL),
        }
        found = next()?;
    };
    let Some(answer) = ask(&posted.question.as_shown()) else { return Ok(None) };
    // Before the answer, after which the server looks whether the origin was saved.
    if let (Answer::Add, Some(origin)) = (answer, &posted.question.new_origin) {
        Profile::add_origin(path, origin)
            .unwrap_or_else(|failure| terminal::complain(&failure.message));
    }
    let is_heard = posted.reply(&vault.open(&profile)?, answer)?;
    say!(
        "{}",
        match (is_heard, answer) {
            (false, _) => "Too late: the question has expired, or was answered elsewhere.",
            (true, Answer::No) => "Refused.",
            (true, _) => "Approved.",
        }
    );
    Ok(Some((is_heard && answer != Answer::No).into()))
}

fn ask(question: &Question) -> Option<Answer> {
    // What was typed before the question was shown does not answer it.
    let _ = tcflush(io::stdin(), FlushArg::TCIFLUSH);
    question.lines.iter().for_each(|line| say!("{}", inert(line)));
    terminal::print(match question.new_origin {
        Some(_) => {
            "Type yes to admit it until the server stops, add to list it, or anything else to refuse: "
        }
        None if question.is_repeatable => {
            "Type yes to send it, always to allow this method and path until the server stops, or anything else to refuse: "
        }
        None => "Type yes to approve, or anything else to refuse: ",
    });
    let mut typed = String::new();
    io::stdin().read_line(&mut typed).ok().filter(|read| *read > 0)?;
    Some(match typed.trim().to_lowercase().as_str() {
        "yes" => Answer::Yes,
        "add" if question.new_origin.is_some() => Answer::Add,
        "always" if question.is_repeatable => Answer::Always,
        _ => Answer::No,
    })
}
