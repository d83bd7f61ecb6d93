//! A private folder, and an unprivileged user who runs the binary in it.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, lchown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use guichet_policy::{Arch, Policy, PolicyName, compiled};
use serde_json::Value;

use super::Server;

pub const WORKER: &str = "guichet-worker";
pub const NOBODY: u32 = 65534;

pub struct Lab {
    folder: tempfile::TempDir,
    /// A path that the unprivileged user can execute, wherever the checkout is.
    pub binary: String,
}

pub fn is_root() -> bool {
    nix::unistd::geteuid().is_root()
}

/// `tests/run` points this at the release binary.
pub fn shipped_binary() -> PathBuf {
    std::env::var_os("GUICHET_BINARY").map_or(env!("CARGO_BIN_EXE_guichet").into(), PathBuf::from)
}

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_BIN_EXE_guichet")).with_file_name("examples").join(name)
}

impl Lab {
    pub fn new() -> Self {
        Self::with_worker(&shipped_binary().with_file_name(WORKER))
    }

    /// With the real broker, and the worker of `tests/rogue`.
    pub fn rogue() -> Self {
        Self::with_worker(&example("rogue"))
    }

    /// With copies of both executables, in which one compiled policy has been edited.
    pub fn patched(name: PolicyName, edit: impl FnOnce(&mut Policy)) -> Self {
        let mut policy = guichet_policy::parsed(name);
        edit(&mut policy);
        // Prose makes room for longer filters.
        policy.purpose.clear();
        policy.limits.iter_mut().for_each(|limit| limit.reason.clear());
        let [shipped, edited] = [guichet_policy::parsed(name), policy]
            .map(|policy| compiled::encode(policy, Arch::NATIVE).unwrap());
        assert!(edited.len() <= shipped.len());

        let lab = Self::new();
        for program in ["guichet", WORKER] {
            let mut bytes = fs::read(lab.path(program)).unwrap();
            let at = memchr::memmem::find(&bytes, &shipped).expect("the policy is embedded");
            bytes[at..at + edited.len()].copy_from_slice(&edited);
            lab.replace_program(program, &bytes);
        }
        lab
    }

    /// As a package manager does it: the old file is unlinked, and not written to.
    pub fn replace_program(&self, name: &str, bytes: &[u8]) {
        // Written by another process: a descriptor of ours could leak into a fork,
        // and make the file busy.
        let mut install = Command::new("install");
        let mut install =
            install.args(["/dev/stdin", &self.path(name)]).stdin(Stdio::piped()).spawn().unwrap();
        install.stdin.take().unwrap().write_all(bytes).unwrap();
        assert!(install.wait().unwrap().success());
    }

    fn with_worker(worker: &Path) -> Self {
        let folder = tempfile::Builder::new().prefix("guichet-lab-").tempdir_in("/tmp").unwrap();
        let mut lab = Self { folder, binary: String::new() };
        lab.own(lab.folder.path(), 0o700);
        lab.binary = lab.install(&shipped_binary(), "guichet");
        lab.install(worker, WORKER);
        lab
    }

    /// A copy of one of the workspace's examples.
    pub fn example(&self, name: &str) -> String {
        self.install(&example(name), name)
    }

    fn install(&self, binary: &Path, name: &str) -> String {
        let path = self.path(name);
        let is_public =
            fs::metadata(binary).expect("run `cargo build --examples`").permissions().mode()
                & 0o005
                == 0o005;
        if !(Path::new(&path).exists() || is_public && fs::hard_link(binary, &path).is_ok()) {
            assert!(Command::new("install").arg(binary).arg(&path).status().unwrap().success());
        }
        path
    }

    /// A copy of another binary of the package, beside the first.
    pub fn sibling(&self, name: &str) -> String {
        self.install(&shipped_binary().with_file_name(name), name)
    }

    pub fn root(&self) -> &str {
        self.folder.path().to_str().unwrap()
    }

    pub fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.root())
    }

    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        fs::write(&path, bytes).unwrap();
        self.own(&path, 0o600);
        path
    }

    pub fn folder(&self, name: &str) -> String {
        let path = self.path(name);
        fs::create_dir(&path).unwrap();
        self.own(&path, 0o700);
        path
    }

    pub fn own(&self, path: impl AsRef<Path>, mode: u32) {
        if is_root() {
            lchown(&path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }

    /// Any program, as the unprivileged user.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).env_clear().env("PATH", "/usr/bin:/bin");
        if is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    pub fn guichet(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(&self.binary);
        command.args(arguments);
        command
    }

    /// The binary, on one of the lesser kernels of `tests/kernel`.
    pub fn on_kernel(&self, variant: &str, arguments: &[&str]) -> Command {
        let mut command = self.program(self.kernel_tool());
        command.args([variant, &self.binary]).args(arguments);
        command
    }

    pub fn kernel_tool(&self) -> String {
        self.example("kernel")
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::from(&mut self.guichet(arguments))
    }

    pub fn shell(&self, script: &str) -> Ran {
        Ran::from(self.program("bash").args(["-c", script]))
    }

    /// A server that has done its handshake.
    pub fn serve(&self, flags: &[&str]) -> Server {
        Server::start(self.guichet(&["serve"]).args(flags)).initialized()
    }

    pub fn serve_export(&self, current: &str, flags: &[&str]) -> Server {
        self.serve(&[&["--local-only", "--current", current], flags].concat())
    }

    /// The stderr of a server that must refuse to start.
    #[track_caller]
    pub fn refusal(&self, flags: &[&str]) -> String {
        let ran = Ran::from(self.guichet(&["serve"]).args(flags));
        assert_eq!((ran.code, ran.stdout.as_str()), (1, ""), "{flags:?}: {}", ran.stderr);
        assert!(
            !ran.stderr.contains("guichet-lab") && !ran.stderr.contains(super::CANARY),
            "{}",
            ran.stderr
        );
        ran.stderr
    }

    /// What `blackproof_verify_selected` says of these bytes.
    pub fn verdict(&self, bytes: impl AsRef<[u8]>) -> Value {
        let mut server = self.serve_export(&self.put("export", bytes), &[]);
        let verdict = server.result(super::VERIFY);
        server.finish();
        verdict
    }

    /// What `blackproof_compare_selected` says of these two.
    pub fn comparison(&self, previous: impl AsRef<[u8]>, current: impl AsRef<[u8]>) -> Value {
        let previous = self.put("previous", previous);
        let mut server =
            self.serve_export(&self.put("current", current), &["--previous", &previous]);
        let comparison = server.result(super::COMPARE);
        server.finish();
        comparison
    }
}

#[derive(Debug)]
pub struct Ran {
    /// -1 after a signal.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<&mut Command> for Ran {
    fn from(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn exits_otherwise_than(self, code: i32) -> Self {
        assert_ne!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Whether stdout or stderr holds `words`, however they were folded.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let all = format!("{} {}", self.stdout, self.stderr)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        assert!(all.contains(words), "no {words:?} in:\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
