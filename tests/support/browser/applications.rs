//! Other people's applications, offline and on loopback. `tests/run` installs them.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::programs::Group;
use crate::support::{Lab, PATIENCE, Ran, eventually, repository};

pub const ADMINISTRATORS_PASSWORD: &str = "Corr3ct-horse-77";

/// One of the scripts in `tests/applications`, which serves, and prints the application's own state.
pub struct Application {
    pub origin: String,
    command: Box<dyn Fn() -> Command>,
    _server: Group,
}

impl Application {
    /// `name` is `gitea` or `django`.
    pub fn start(name: &str, lab: &Lab) -> Self {
        let installed =
            PathBuf::from(std::env::var_os("GUICHET_APPLICATIONS").expect("set by tests/run"));
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let (script, folder) =
            (repository(&format!("tests/applications/run_{name}.py")), lab.folder(name));
        let command = Box::new(move || {
            let mut command = Command::new(installed.join("bin/python"));
            command.arg("-B").arg(&script).args([&folder, &port.to_string()]);
            command
        });
        Ran::from(command().args(["prepare", ADMINISTRATORS_PASSWORD])).exits(0);
        let server = Group::spawn(command().arg("serve").stdout(Stdio::null()));
        eventually(PATIENCE, name, || TcpStream::connect(("127.0.0.1", port)).ok());
        Ran::from(command().args(["seed", ADMINISTRATORS_PASSWORD])).exits(0);
        Self { origin: format!("http://127.0.0.1:{port}"), command, _server: server }
    }

    /// Gives Gitea 120 users, and its administrator a second factor, whose seed this returns.
    pub fn populate(&self) -> String {
        Ran::from((self.command)().args(["populate", ADMINISTRATORS_PASSWORD]))
            .exits(0)
            .stdout
            .trim()
            .into()
    }

    /// What matters of its database.
    pub fn state(&self) -> Value {
        Ran::from((self.command)().arg("state")).exits(0).json()
    }
}
