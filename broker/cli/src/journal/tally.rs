//! The sums of a journal and of its ledger.

use std::collections::BTreeMap;
use std::time::SystemTime;

use guichet_core::ledger::{Budget, Entry, Time};
use serde::Deserialize;
use serde_json::{Value, json};

/// The outcomes of a call that is no refusal.
const ANSWERS: &[&str] =
    &["ok", "valid", "invalid", "revoked", "comparable", "not_comparable", "accepted", "cancelled"];
/// The lines that come before a call's last.
const INTERIM: &[&str] = &["requested", "begun"];
/// These tools all repeat the one reply of their server's start.
const EXPORT_TOOLS: &str = "blackproof_";
const UNRECORDED: &str = "unrecorded";

type Sums = BTreeMap<String, u64>;

#[derive(Default)]
pub struct Tally {
    pub by_day: Sums,
    pub by_tool: Sums,
    pub by_subject: Sums,
    /// The part of those sums that comes from calls made before there was a ledger.
    pub bits_before_ledger: u64,
    /// Whether any line is of that time.
    pub has_earlier_lines: bool,
    pub starts: u64,
    pub calls: u64,
    /// By code. A start that failed is `refused`.
    pub refusals: Sums,
    pub denials: u64,
    /// By tool.
    pub content_calls: Sums,
    /// What the agent asked in its own words, and when.
    pub questions: Vec<Value>,
    /// That of the latest start.
    pub budget: Option<Budget>,
    /// The highest that the journal refers to.
    pub last_ledger_line: u64,
    charges: Vec<(SystemTime, u32)>,
    /// By process: the bits of its export reply that are summed already.
    export_bits: BTreeMap<u32, u32>,
}

#[derive(Deserialize)]
struct Line {
    time: Time,
    #[serde(default)]
    pid: u32,
    #[serde(default)]
    event: String,
    tool: Option<String>,
    #[serde(default)]
    outcome: String,
    bits: Option<u32>,
    disclosure: Option<String>,
    #[serde(default)]
    denied: u64,
    budget: Option<Budget>,
    #[serde(default)]
    ledger_line: u64,
    asked: Option<Value>,
}

fn add(sums: &mut Sums, key: &str, amount: u64) {
    *sums.entry(key.into()).or_default() += amount;
}

impl Tally {
    pub fn bits_charged(&self) -> u64 {
        self.by_day.values().sum()
    }

    pub fn bits_left(&self, budget: Budget) -> u64 {
        budget.bits.saturating_sub(budget.spent(&self.charges))
    }

    /// Returns whether the line is a ledger's.
    pub fn add_ledger_line(&mut self, text: &[u8]) -> bool {
        match serde_json::from_slice(text) {
            Ok(Entry::Charge { time, tool, subject, bits }) => {
                self.charges.push((time.0, bits));
                self.add_bits(time, &tool, &subject, bits);
                true
            }
            Ok(Entry::Answer { .. }) => true,
            Err(_) => false,
        }
    }

    /// Returns whether the line is a journal's.
    pub fn add_journal_line(&mut self, text: &[u8]) -> bool {
        let Ok(line) = serde_json::from_slice::<Line>(text) else { return false };
        match (line.event.as_str(), line.outcome.as_str()) {
            ("start", "started") => {
                self.starts += 1;
                self.budget = line.budget;
                self.export_bits.remove(&line.pid);
            }
            ("start", refused) => add(&mut self.refusals, refused, 1),
            ("call", outcome) if !INTERIM.contains(&outcome) => self.add_call(&line),
            _ => {}
        }
        true
    }

    fn add_call(&mut self, line: &Line) {
        let tool = line.tool.as_deref().unwrap_or("unknown");
        self.calls += 1;
        self.denials += line.denied;
        if let Some(asked) = &line.asked {
            let time = humantime::format_rfc3339_seconds(line.time.0).to_string();
            let mut question = json!({ "time": time, "outcome": line.outcome });
            guichet_core::merge(&mut question, asked.clone());
            self.questions.push(question);
        }
        self.last_ledger_line = self.last_ledger_line.max(line.ledger_line);
        if !ANSWERS.contains(&line.outcome.as_str()) {
            add(&mut self.refusals, &line.outcome, 1);
        }
        match (line.bits, &line.disclosure) {
            (None, _) => add(&mut self.content_calls, tool, 1),
            // Its charge is in the ledger.
            (Some(_), Some(_)) => {}
            (Some(bits), None) => self.add_earlier_call(line, tool, bits),
        }
    }

    /// Such a line does not say which file it is about, so each is taken to be about a new one.
    fn add_earlier_call(&mut self, line: &Line, tool: &str, mut bits: u32) {
        self.has_earlier_lines = true;
        if tool.starts_with(EXPORT_TOOLS) {
            let summed = self.export_bits.entry(line.pid).or_default();
            bits = bits.saturating_sub(*summed);
            *summed += bits;
        }
        if bits > 0 {
            self.bits_before_ledger += u64::from(bits);
            self.add_bits(line.time, tool, UNRECORDED, bits);
        }
    }

    fn add_bits(&mut self, Time(time): Time, tool: &str, subject: &str, bits: u32) {
        let time = humantime::format_rfc3339(time).to_string();
        add(&mut self.by_day, &time[..10], bits.into());
        add(&mut self.by_tool, tool, bits.into());
        add(&mut self.by_subject, subject, bits.into());
    }
}
