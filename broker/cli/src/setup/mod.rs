//! `guichet-setup`: from nothing to a jailed, signed-in browser.
//!
//! The operator runs it at their own terminal. It never sees the vault's password,
//! which gocryptfs asks for itself.

mod browser;
mod certificate;
mod check;
mod credential;
mod exception;
mod machine;
mod site;
mod start;
mod terminal;
mod volume;

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use guichet_vault::Profile;
use nix::sys::stat::{Mode, umask};

use guichet_helpers::error::{Result, refuse};
use guichet_helpers::{jail, keeper};

/// Sets up the vault, the profile and the browser that `guichet serve --browser` needs
#[derive(Parser)]
#[command(name = "guichet-setup", version)]
struct Arguments {
    /// The profile, in a folder of its own [default: ~/.config/guichet/profile.json]
    #[arg(long, value_name = "FILE", global = true)]
    profile: Option<PathBuf>,

    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Do whatever remains of create, open and browser, and print the host's configuration
    Start {
        #[command(flatten)]
        volume: volume::Options,
        #[command(flatten)]
        browser: browser::Options,
    },
    /// Say what is there, what is missing, and what to do next; changes nothing [default]
    Check {
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Make or adopt a gocryptfs vault, and write a strict profile with no site
    Create(volume::Options),
    /// Mount the vault
    Open,
    /// Start the browser, jailed and with no debugging port
    Browser(browser::Options),
    /// Stop the browser, then unmount the vault
    Close,
    /// Change the sites that the agent may use
    #[command(subcommand)]
    Site(site::Command),
    /// Change the credentials that the agent may have typed for it
    #[command(subcommand)]
    Credential(credential::Command),
    /// Change the requests that are sent without a question, such as searches
    #[command(subcommand)]
    Exception(exception::Command),
    /// Change the private certificate authorities that this browser trusts
    #[command(subcommand)]
    Certificate(certificate::Command),
}

/// The grammar, for manual pages and shell completions.
pub fn command() -> clap::Command {
    Arguments::command()
}

pub fn main() -> ExitCode {
    umask(Mode::S_IRWXG | Mode::S_IRWXO);
    keeper::serve_if_asked();
    jail::enter_if_asked();
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(refusal) => {
            let _ = writeln!(std::io::stderr(), "refused {}: {}", refusal.code, refusal.message);
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Result<()> {
    let profile = arguments
        .profile
        .as_deref()
        .map(guichet_sandbox::paths::resolved)
        .or_else(Profile::standard_path);
    let profile = profile
        .ok_or_else(|| refuse("path_invalid", "There is no home folder. Give --profile."))?;
    let command = arguments.command.unwrap_or(Command::Check { json: false });
    if !matches!(command, Command::Check { .. }) {
        if nix::unistd::geteuid().is_root() {
            return Err(refuse("root", "Run this as the user who runs the server, never as root."));
        } else if !std::io::stdin().is_terminal() {
            return Err(refuse(
                "no_terminal",
                "A person must run this command at a terminal. Only `check` works without one.",
            ));
        }
        guichet_sandbox::confine::hide_memory()?;
    }
    match command {
        Command::Start { volume, browser } => start::run(&profile, &volume, browser),
        Command::Check { json } => check::run(&profile, json),
        Command::Create(options) => volume::create(&profile, &options),
        Command::Open => volume::open(&Profile::read(&profile)?),
        Command::Browser(options) => browser::start(&profile, options),
        Command::Close => {
            let profile = Profile::read(&profile)?;
            browser::stop(&profile)?;
            volume::close(&profile)
        }
        Command::Site(command) => site::run(&profile, command),
        Command::Credential(command) => credential::run(&profile, command),
        Command::Exception(command) => exception::run(&profile, command),
        Command::Certificate(command) => certificate::run(&Profile::read(&profile)?, command),
    }
}
