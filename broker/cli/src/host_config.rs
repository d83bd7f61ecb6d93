//! `guichet host-config`: the snippet that makes a host start the server.

use std::ffi::OsString;
use std::path::Path;

use clap::{Args, FromArgMatches, ValueEnum};
use serde_json::json;

use super::{Status, dedicated, terminal};
use guichet_sandbox::paths::resolved;
use guichet_server::Settings;

#[derive(clap::Args)]
pub struct Arguments {
    /// The program that will start the server
    host: HostName,

    /// Start it as the dedicated account, with the grants in /etc/guichet/NAME.toml
    #[arg(long, value_name = "NAME", conflicts_with = "flags")]
    dedicated: Option<dedicated::Name>,

    /// The entry's name, for a second server in one host
    #[arg(long, value_name = "NAME", default_value = "guichet")]
    name: dedicated::Name,

    /// The flags of `serve`; relative paths are made absolute
    #[arg(last = true)]
    flags: Vec<OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
enum HostName {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    Vscode,
    Codex,
}

pub fn run(arguments: &Arguments) -> Result<Status, String> {
    let words = match &arguments.dedicated {
        Some(name) => name.host_command(),
        None => direct_command(&arguments.flags)?,
    };
    if words.iter().any(|word| word.contains("${") || word.contains(char::is_control)) {
        return Err(
            "a path holds `${` or a control character, which hosts would interpret; rename it"
                .into(),
        );
    }
    let (command, args) = (&words[0], &words[1..]);
    let name = &arguments.name.0;
    let for_most_hosts = json!({ "mcpServers": { name: { "command": command, "args": args } } });
    let (file, snippet) = match arguments.host {
        HostName::ClaudeCode => (".mcp.json in the project", format!("{for_most_hosts:#}")),
        HostName::ClaudeDesktop => ("claude_desktop_config.json", format!("{for_most_hosts:#}")),
        HostName::Cursor => {
            (".cursor/mcp.json or ~/.cursor/mcp.json", format!("{for_most_hosts:#}"))
        }
        HostName::Vscode => {
            let server = json!({ "type": "stdio", "command": command, "args": args });
            (".vscode/mcp.json", format!("{:#}", json!({ "servers": { name: server } })))
        }
        // Without control characters, a JSON string or list of strings is TOML too.
        HostName::Codex => (
            "~/.codex/config.toml",
            format!("[mcp_servers.{name}]\ncommand = {}\nargs = {}", json!(command), json!(args)),
        ),
    };
    say!("{snippet}");
    terminal::complain(&format!("merge this into {file}"));
    Ok(Status::Yes)
}

/// `flags` as they were given, checked, and with their paths made absolute.
fn direct_command(flags: &[OsString]) -> Result<Vec<String>, String> {
    let grammar = Settings::augment_args(clap::Command::new("guichet serve").no_binary_name(true));
    let matches = grammar.clone().try_get_matches_from(flags).unwrap_or_else(|error| error.exit());
    let settings = Settings::from_arg_matches(&matches).map_err(|error| error.to_string())?;
    if settings.config.is_none() {
        settings.resolve().map_err(|unusable| unusable.to_string())?;
    }
    let binary =
        std::env::current_exe().map_err(|error| format!("cannot find this binary: {error}"))?;
    let mut words = vec![binary.into_os_string(), "serve".into()];
    for flag in grammar.get_arguments() {
        let id = flag.get_id().as_str();
        if matches.value_source(id) != Some(clap::parser::ValueSource::CommandLine) {
            continue;
        }
        for value in matches.get_raw(id).into_iter().flatten() {
            words.push(format!("--{}", flag.get_long().unwrap_or(id)).into());
            match flag.get_value_names().and_then(<[_]>::first).map(clap::builder::Str::as_str) {
                _ if !flag.get_action().takes_values() => {}
                Some("PACK") if guichet_catalog::is_builtin(value) => words.push(value.into()),
                Some("PATH" | "FILE" | "DIR" | "PACK" | "PROFILE") => {
                    words.push(resolved(Path::new(value)).into())
                }
                Some("ID=PATH" | "ID=FILE") => {
                    let (id, path) = value
                        .to_str()
                        .and_then(|entry| entry.split_once('='))
                        .ok_or("--root takes ID=PATH, and --index takes ID=FILE")?;
                    words.push(
                        [format!("{id}=").into(), resolved(Path::new(path)).into_os_string()]
                            .into_iter()
                            .collect(),
                    );
                }
                _ => words.push(value.into()),
            }
        }
    }
    let as_text = |word: OsString| {
        word.into_string().map_err(|_| "a path is not UTF-8; rename it".to_owned())
    };
    words.into_iter().map(as_text).collect()
}
