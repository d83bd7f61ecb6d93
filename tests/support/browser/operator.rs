//! The operator, at a real terminal.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use serde_json::Value;

use super::Desk;
use crate::support::terminal::at_terminal;
use crate::support::{PATIENCE, Ran, eventually};

const PROMPT: &str = "to refuse: ";
const AWAITS_AN_ANSWER: &str = r#"cd vaults/main/guichet/run && for file in *.request; do
    [ ! -e "${file%request}answer" ] && [ -e "$file" ] && exit 0; done; exit 1"#;

impl Desk {
    fn approve(&self) -> Command {
        self.lab.guichet(&["approve", &self.profile_path()])
    }

    /// The thread gives the exit code and the screen.
    pub fn operator_types(&self, answer: &'static str) -> JoinHandle<(i32, String)> {
        let approve = self.approve();
        std::thread::spawn(move || at_terminal(approve, PROMPT, answer))
    }

    /// Makes a call that the operator refuses, and returns the question.
    #[track_caller]
    pub fn asks(&mut self, tool: &str, arguments: Value) -> String {
        let operator = self.operator_types("no");
        self.fails("confirmation_denied", tool, arguments);
        operator.join().unwrap().1
    }

    /// Makes a call, and gives one answer to all its questions. Returns its envelope, and the questions.
    #[track_caller]
    pub fn answering(
        &mut self,
        answer: &str,
        tool: &str,
        arguments: Value,
    ) -> (Value, Vec<String>) {
        let mut look = self.lab.program("sh");
        look.args(["-c", AWAITS_AN_ANSWER]);
        let approvals: Vec<_> = std::iter::repeat_with(|| self.approve()).take(20).collect();
        let is_over = AtomicBool::new(false);
        std::thread::scope(|scope| {
            let operator = scope.spawn(|| {
                let mut has_question = || loop {
                    match Ran::from(&mut look).code {
                        0 => return true,
                        _ if is_over.load(Ordering::SeqCst) => return false,
                        _ => std::thread::sleep(Duration::from_millis(50)),
                    }
                };
                let asked = approvals.into_iter().take_while(|_| has_question());
                asked.map(|approve| at_terminal(approve, PROMPT, answer).1).collect()
            });
            // The operator must be let go even if the call panics.
            let call = std::panic::AssertUnwindSafe(|| self.call(tool, arguments));
            let envelope = std::panic::catch_unwind(call);
            is_over.store(true, Ordering::SeqCst);
            (envelope.unwrap(), operator.join().unwrap())
        })
    }

    /// Starts a call, and returns once its question is waiting.
    pub fn start_asking(&mut self, tool: &str, arguments: Value) -> u64 {
        let id = self.server.ask("tools/call", self.params(tool, arguments));
        eventually(PATIENCE, "a question", || self.is_asking().then_some(()));
        id
    }

    pub fn is_asking(&self) -> bool {
        self.in_vault("ls run/*.request").code == 0
    }
}
