//! `guichet demo`: plays the host against the real server.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use guichet_sandbox::confine::NOBODY;
use nix::unistd::{User, geteuid};
use serde_json::{Value, json};

use super::Status;
use super::scratch::Scratch;
use super::terminal::paragraph;

const PREVIOUS: &str = include_str!("../demo/previous.json");
const CURRENT: &str = include_str!("../demo/current.json");
const TAMPERING: (&str, &str) = ("took 31 hours", "took 3 hours");

pub fn run() -> Result<Status, String> {
    // Everything is gathered first, so that a closed pipe leaves no folder behind.
    let [sound, compared, tampered] =
        gather(&Scratch::new()?).map_err(|error| format!("the demo failed: {error}"))?;
    let (before, after) = TAMPERING;

    paragraph(
        "",
        "Two fictitious exports of a supplier questionnaire were put in a private temporary folder, and \
         the real server was started on them. Below is all that an agent gets from it over MCP.",
    );
    show("1. \"Is the export that I selected intact?\"", "blackproof_verify_selected", &sound);
    show("2. \"What changed since the last one?\"", "blackproof_compare_selected", &compared);
    let edit =
        format!("3. Someone edits an answer, from \"{before}\" to \"{after}\". \"Is it intact?\"");
    show(&edit, "blackproof_verify_selected", &tampered);
    say!();
    paragraph(
        "",
        "No question, answer, title or path came back. The temporary folder has been removed. For an \
         export of your own, try `guichet verify FILE`.",
    );
    Ok((sound["valid"] == true && compared["comparable"] == true && tampered["valid"] == false)
        .into())
}

fn gather(scratch: &Scratch) -> io::Result<[Value; 3]> {
    let write = |name: &str, text: &str| -> io::Result<PathBuf> {
        let path = scratch.path().join(name);
        std::fs::File::options()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&path)?
            .write_all(text.as_bytes())?;
        Ok(path)
    };
    let (previous, current) = (write("previous.json", PREVIOUS)?, write("current.json", CURRENT)?);
    let tampered = write("tampered.json", &CURRENT.replace(TAMPERING.0, TAMPERING.1))?;
    if geteuid().is_root() {
        for path in [&previous, &current, &tampered, scratch.path()] {
            std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY))?;
        }
    }
    let [sound, compared] =
        ask(&current, &previous, ["blackproof_verify_selected", "blackproof_compare_selected"])?;
    let [tampered] = ask(&tampered, &previous, ["blackproof_verify_selected"])?;
    Ok([sound, compared, tampered])
}

/// One session with the server: the result of each tool.
fn ask<const N: usize>(
    current: &Path,
    previous: &Path,
    tools: [&str; N],
) -> io::Result<[Value; N]> {
    let mut command = Command::new("/proc/self/exe");
    command
        .arg0("guichet")
        .args(["serve", "--local-only", "--current"])
        .arg(current)
        .arg("--previous")
        .arg(previous);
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
    for ((id, tool), result) in (1..).zip(tools).zip(&mut results) {
        let reply = send(json!({ "id": id, "method": "tools/call", "params": { "name": tool } }))?;
        *result = serde_json::from_str(reply["content"][0]["text"].as_str().unwrap_or_default())?;
    }
    drop(send);
    server.wait()?;
    Ok(results)
}

fn show(question: &str, tool: &str, result: &Value) {
    say!("\n{question}\n\n   {tool}");
    for (name, value) in result.as_object().into_iter().flatten() {
        paragraph(
            &format!("     {:<14}", format!("{name:?}:")),
            &value.to_string().replace("\":", "\": ").replace(",\"", ", \""),
        );
    }
}
