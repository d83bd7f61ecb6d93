//! `guichet policy`: the embedded files, as they are and in plain words.

mod deployment;
mod diff;
mod disclosed;
mod explain;

use std::path::PathBuf;

use guichet_policy::PolicyName;

pub use deployment::Deployment;
pub use disclosed::Disclosed;

use super::{Status, terminal};
use guichet_server::Settings;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Say what each kind of process may do; with flags of `serve`, in that deployment
    Explain {
        /// One policy, instead of all
        name: Option<String>,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        settings: Box<Settings>,
    },
    /// Print an embedded policy file
    Show {
        /// The policy
        name: String,
    },
    /// List the changes of authority between two sets; exit 1 if any widens
    Diff {
        /// A folder of policy files, or the word `embedded`
        old: PathBuf,
        /// Likewise
        #[arg(default_value = diff::EMBEDDED_SET)]
        new: PathBuf,
    },
}

pub fn run(command: Command) -> Result<Status, String> {
    match command {
        Command::Explain { name, json, settings } => {
            let files = match name {
                Some(name) => vec![embedded(&name)?],
                None => PolicyName::ALL.to_vec(),
            };
            explain::run(&files, *settings, json)?;
        }
        Command::Show { name } => terminal::print(guichet_policy::text(embedded(&name)?)),
        Command::Diff { old, new } => return diff::run(&old, &new),
    }
    Ok(Status::Yes)
}

fn embedded(name: &str) -> Result<PolicyName, String> {
    PolicyName::ALL.iter().copied().find(|known| known.code() == name).ok_or_else(|| {
        let names: Vec<_> = PolicyName::ALL.iter().map(|name| name.code()).collect();
        format!("there is no such policy; the policies are {}", names.join(", "))
    })
}
