//! `guichet host-config`: the snippet that makes a host start the server.

mod hosts;

use std::ffi::OsString;
use std::path::Path;

use clap::{Args, FromArgMatches};

use super::{Status, dedicated, terminal};
use guichet_sandbox::paths::resolved;
use guichet_server::Settings;
use hosts::{Entry, Host};

#[derive(clap::Args)]
pub struct Arguments {
    /// The program that will start the server
    host: Host,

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

pub fn run(Arguments { host, dedicated, name, flags }: &Arguments) -> Result<Status, String> {
    let mut words = match dedicated {
        Some(name) => name.host_command(),
        None => direct_command(flags)?,
    };
    if let Some(start) =
        host.placeholders().iter().find(|it| words.iter().any(|word| word.contains(**it)))
    {
        return Err(format!("a path holds `{start}`, which hosts would interpret; rename it"));
    } else if words.iter().any(|word| word.contains(char::is_control)) {
        return Err(
            "a path holds a control character, which hosts would interpret; rename it".into()
        );
    }
    let has = |flag| words.iter().any(|word| word == flag);
    // sudo passes the dedicated account no display.
    let may_open_windows = dedicated.is_none() && (has("--browser") || has("--config"));
    match host.max_result_bytes() {
        Some(bytes) if has("--config") => terminal::complain(&format!(
            "this host cuts long results, so put `max-result-bytes = {bytes}` in the server's configuration file"
        )),
        Some(bytes) if !has("--max-result-bytes") => {
            words.extend(["--max-result-bytes".into(), bytes.to_string()])
        }
        _ => {}
    }
    say!("{}", host.snippet(&Entry { name: &name.0, words: &words, may_open_windows }));
    terminal::complain(&format!("merge this into {}", host.file()));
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
