//! A policy in words, for the operator's commands.

use std::fmt;

use serde::Serialize;

use crate::{Arch, ArgumentTest, Grants, Policy};

/// The word that a policy file uses for a variant of one of these enums.
pub fn word(variant: impl Serialize) -> String {
    match serde_json::to_value(variant) {
        Ok(serde_json::Value::String(word)) => word,
        other => other.unwrap_or_default().to_string(),
    }
}

impl fmt::Display for ArgumentTest {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "argument {}", self.index)?;
        for (verb, constant) in [("is", &self.equals), ("has", &self.has), ("lacks", &self.lacks)] {
            if let Some(constant) = constant {
                write!(out, " {verb} {}", word(constant))?;
            }
        }
        Ok(())
    }
}

impl Policy {
    /// The names of the syscalls that the policy allows on this machine, without duplicates.
    pub fn allowed_syscalls(&self, grants: &Grants) -> Vec<&str> {
        let mut names = Vec::new();
        for rule in self.syscalls_in_effect(Arch::NATIVE, grants) {
            if rule.refuse.is_none() && !names.contains(&rule.name.as_str()) {
                names.push(rule.name.as_str());
            }
        }
        names
    }

    pub fn longest_reply(&self, grants: &Grants) -> usize {
        let admitted = self.replies.iter().filter(|reply| grants.admit(reply.when));
        admitted.map(|reply| reply.max_bytes).max().unwrap_or(0)
    }
}
