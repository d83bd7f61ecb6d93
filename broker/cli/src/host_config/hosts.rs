//! What each host wants to be told, as its own documentation has it.

use clap::ValueEnum;
use serde_json::{Map, Value, json};

/// What an approval window needs. Some hosts start a server with almost no environment.
const DISPLAY_VARIABLES: [&str; 5] =
    ["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"];
/// A profile may let an approval wait for 600 seconds, and checks on pages can take as long.
const CALL_SECONDS: u32 = 660;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Host {
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    Gemini,
    Goose,
    LmStudio,
    Opencode,
    Vscode,
    Zed,
}

pub struct Entry<'a> {
    pub name: &'a str,
    /// The program, and then its arguments.
    pub words: &'a [String],
    pub may_open_windows: bool,
}

impl Host {
    pub fn file(self) -> &'static str {
        match self {
            Self::ClaudeCode => ".mcp.json in the project",
            Self::ClaudeDesktop => "claude_desktop_config.json",
            Self::Codex => "~/.codex/config.toml",
            Self::Cursor => ".cursor/mcp.json or ~/.cursor/mcp.json",
            Self::Gemini => ".gemini/settings.json or ~/.gemini/settings.json",
            Self::Goose => "~/.config/goose/config.yaml",
            Self::LmStudio => "mcp.json (Program > Install > Edit mcp.json)",
            Self::Opencode => "opencode.json in the project, or ~/.config/opencode/opencode.json",
            Self::Vscode => ".vscode/mcp.json",
            Self::Zed => "~/.config/zed/settings.json",
        }
    }

    /// A little under the size at which the host cuts a result, or moves it to a file.
    pub fn max_result_bytes(self) -> Option<usize> {
        match self {
            Self::Codex => Some(10_000),
            Self::Gemini => Some(36_000),
            Self::ClaudeCode | Self::Opencode => Some(48_000),
            Self::ClaudeDesktop
            | Self::Cursor
            | Self::Goose
            | Self::LmStudio
            | Self::Vscode
            | Self::Zed => None,
        }
    }

    /// What begins a variable that the host would replace inside a string.
    pub fn placeholders(self) -> &'static [&'static str] {
        match self {
            Self::Gemini => &["$"],
            Self::Opencode => &["${", "{env:", "{file:"],
            _ => &["${"],
        }
    }

    pub fn snippet(self, Entry { name, words, may_open_windows }: &Entry) -> String {
        let (command, args) = (&words[0], &words[1..]);
        let usual = |more| {
            let mut server = json!({ "command": command, "args": args });
            guichet_core::merge(&mut server, more);
            server
        };
        let under = |key: &str, server: Value| format!("{:#}", json!({ key: { *name: server } }));
        match self {
            Self::ClaudeCode | Self::Gemini => under("mcpServers", usual(Value::Null)),
            Self::ClaudeDesktop | Self::Cursor | Self::LmStudio => {
                let more = may_open_windows.then(|| json!({ "env": present_display() }));
                under("mcpServers", usual(more.unwrap_or_default()))
            }
            Self::Vscode => {
                under("servers", json!({ "type": "stdio", "command": command, "args": args }))
            }
            Self::Zed => under("context_servers", usual(json!({ "env": {} }))),
            Self::Opencode => under(
                "mcp",
                json!({ "type": "local", "command": words, "timeout": CALL_SECONDS * 1_000 }),
            ),
            // Without control characters, a JSON string or list of strings is TOML and YAML too.
            Self::Codex => {
                let mut lines = vec![
                    format!("[mcp_servers.{name}]"),
                    format!("command = {}", json!(command)),
                    format!("args = {}", json!(args)),
                    format!("tool_timeout_sec = {CALL_SECONDS}"),
                ];
                lines.extend(
                    may_open_windows.then(|| format!("env_vars = {}", json!(DISPLAY_VARIABLES))),
                );
                lines.join("\n")
            }
            Self::Goose => {
                let server = json!({
                    "name": name, "type": "stdio", "enabled": true, "cmd": command, "args": args, "timeout": CALL_SECONDS,
                });
                let members = server.as_object().into_iter().flatten();
                let lines: String =
                    members.map(|(key, value)| format!("\n    {key}: {value}")).collect();
                format!("extensions:\n  {}:{lines}", json!(name))
            }
        }
    }
}

/// For a host that can only be given values, and not the names of variables to pass on.
fn present_display() -> Map<String, Value> {
    let value = |name: &str| Some((name.to_owned(), std::env::var(name).ok()?.into()));
    DISPLAY_VARIABLES.into_iter().filter_map(value).collect()
}
