//! The least that an MCP host does.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use guichet_sandbox::confine::NOBODY;
use nix::unistd::{User, geteuid};
use serde_json::{Value, json};

/// One session with the server: the result of each call.
pub fn ask<const N: usize>(flags: &[&OsStr], calls: [(&str, Value); N]) -> io::Result<[Value; N]> {
    let mut command = Command::new("/proc/self/exe");
    command.arg0("guichet").arg("serve").args(flags);
    // The server gives up root itself, once it holds a worker that may lie in root's own folder.
    if geteuid().is_root() {
        let nobody = User::from_uid(NOBODY.into())?
            .ok_or_else(|| io::Error::other("run it as an ordinary user"))?;
        command.args(["--user", &nobody.name]);
    }
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, output) =
        server.stdin.take().zip(server.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    let mut lines = BufReader::new(output).lines();
    let mut send = move |mut message: Value| -> io::Result<Value> {
        message["jsonrpc"] = "2.0".into();
        let sent = writeln!(input, "{message}");
        if message.get("id").is_none() {
            return sent.map(|()| Value::Null);
        }
        let line = lines.next().ok_or_else(|| io::Error::other("the server did not start"))?;
        Ok(serde_json::from_str::<Value>(&line?)?["result"].take())
    };

    let client = json!({ "name": "guichet-demo", "version": env!("CARGO_PKG_VERSION") });
    let hello =
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
    send(json!({ "id": 0, "method": "initialize", "params": hello }))?;
    send(json!({ "method": "notifications/initialized" }))?;
    let mut results = [const { Value::Null }; N];
    for ((id, (tool, arguments)), result) in (1..).zip(calls).zip(&mut results) {
        let call = json!({ "name": tool, "arguments": arguments });
        let reply = send(json!({ "id": id, "method": "tools/call", "params": call }))?;
        *result = serde_json::from_str(reply["content"][0]["text"].as_str().unwrap_or_default())?;
    }
    drop(send);
    server.wait()?;
    Ok(results)
}
