//! The operator's commands. Their output may name paths and places.

#![forbid(unsafe_code)]

#[macro_use]
mod terminal;
mod approve;
mod audit;
mod catalog;
mod checks;
mod compare;
mod dedicated;
mod demo;
mod doctor;
mod evidence;
mod findings;
mod folder;
mod host_config;
mod journal;
mod new_file;
mod page;
mod policy;
mod scratch;
pub mod setup;
mod signing;
mod verify;

use std::process::ExitCode;
use std::rc::Rc;

use clap::{CommandFactory, Parser, Subcommand};
use guichet_core::{Gate, Permit};
use guichet_server::Settings;

/// Lets an AI agent work with private material without being handed it
#[derive(Parser)]
#[command(name = "guichet", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show what an agent sees, on fictitious exports and evidence
    Demo,
    /// Speak MCP on standard input and output
    Serve(Settings),
    /// Verify exports, a folder of them, or a change report
    Verify(verify::Arguments),
    /// Say which questions changed between two exports
    Compare(compare::Arguments),
    /// Give the hashes and the counts of files, or say what has changed in a folder
    Evidence(evidence::Arguments),
    /// Run checks on a folder of evidence, or draft them
    #[command(subcommand)]
    Checks(checks::Command),
    /// Seal a design system into a pack, or export one
    #[command(subcommand)]
    Catalog(catalog::Command),
    /// Check the kernel, the account and the files for these flags of `serve`
    Doctor(Settings),
    /// Answer a question of the browser toolset at this terminal
    Approve(approve::Arguments),
    /// Print the configuration that makes a host start the server
    HostConfig(host_config::Arguments),
    /// Show what each kind of process may touch and say
    #[command(subcommand)]
    Policy(policy::Command),
    /// Attempt forbidden things under each policy; with flags of `serve`, in that deployment
    Audit(audit::Arguments),
    /// Check a server's journal, or sum up what left it
    #[command(subcommand)]
    Journal(journal::Command),
    /// Hand an export, a folder of evidence or a checks file to the dedicated account
    Select(dedicated::select::Arguments),
    /// Get an export, or a change report, back from the dedicated account
    Retrieve(dedicated::retrieve::Arguments),
    /// Keep several suppliers' exports under one configuration of the dedicated account
    #[command(subcommand)]
    Supplier(dedicated::supplier::Command),
    /// Print the sudoers rules for one configuration of the dedicated account
    Sudoers {
        /// The configuration /etc/guichet/NAME.toml
        name: dedicated::Name,
        /// The configuration serves the browser toolset, not exports or checks
        #[arg(long)]
        browser: bool,
    },
}

/// The exit status of every command but `serve`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Yes = 0,
    No = 1,
    /// Bad usage, or something that could not be read or run.
    DriverError = 2,
}

impl From<bool> for Status {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

/// The grammar, for manual pages and shell completions.
pub fn command() -> clap::Command {
    Arguments::command()
}

/// What a host runs to start the dedicated account's server with the named configuration.
fn dedicated_host_command(name: &str) -> Vec<String> {
    name.parse().map(|name: dedicated::Name| name.host_command()).unwrap_or_default()
}

/// For every command but `serve`, which is in the grammar for its help alone.
pub fn main() -> ExitCode {
    let status = run(Arguments::parse().command).unwrap_or_else(|message| {
        terminal::complain(&message);
        Status::DriverError
    });
    ExitCode::from(status as u8)
}

/// Runs `work` with the operator's gate, on which no reply is charged.
fn as_operator<T>(work: impl AsyncFnOnce(Rc<Gate>, Permit) -> T) -> Result<T, String> {
    let (gate, permit) = Gate::for_operator()?;
    guichet_core::block_on(work(gate, permit))
}

fn run(command: Command) -> Result<Status, String> {
    guichet_sandbox::os::reset_signals()
        .map_err(|error| format!("cannot set up signals: {error}"))?;
    match command {
        Command::Demo => demo::run(),
        Command::Serve(_) => Err("`serve` must be the first argument".into()),
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Compare(arguments) => compare::run(&arguments),
        Command::Evidence(arguments) => evidence::run(&arguments),
        Command::Checks(command) => checks::run(&command),
        Command::Catalog(command) => catalog::run(&command),
        Command::Doctor(settings) => doctor::run(settings),
        Command::Approve(arguments) => approve::run(&arguments),
        Command::HostConfig(arguments) => host_config::run(&arguments),
        Command::Policy(command) => policy::run(command),
        Command::Audit(arguments) => audit::run(arguments),
        Command::Journal(command) => journal::run(&command),
        Command::Select(arguments) => dedicated::select::run(&arguments),
        Command::Retrieve(arguments) => dedicated::retrieve::run(&arguments),
        Command::Supplier(command) => dedicated::supplier::run(&command),
        Command::Sudoers { name, browser } => {
            terminal::print(&dedicated::sudoers(&name, browser));
            Ok(Status::Yes)
        }
    }
}
