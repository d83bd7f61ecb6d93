//! Words a policy for a reader who knows no Rust. All of it comes from the file.

use guichet_checks::ChecksFile;
use guichet_policy::{
    Arch, Field, Grant, Grants, Place, Policy, PolicyName, Range, ReplyRule, Resource, Right, Role,
    SyscallRule, disclosure, seccomp, word,
};
use guichet_protocol::sha256_hex;
use serde_json::{Value, json};

use super::Deployment;
use super::disclosed::{Disclosed, condition};
use crate::terminal::{counted, paragraph};
use guichet_server::Settings;

pub fn run(names: &[PolicyName], settings: Settings, as_json: bool) -> Result<(), String> {
    let is_deployment = settings != Settings::default();
    let settings = settings.resolve().map_err(|unusable| unusable.to_string())?;
    let grants = settings.grants();
    let deployment = Deployment::of(&settings);
    if let Some(Err(message)) = &deployment.checks {
        return Err(message.clone());
    }
    let mut policies = Vec::new();
    if is_deployment && !as_json {
        say!("This deployment");
        deployment.rows().iter().for_each(|(name, text)| paragraph(&format!("  {name:<16}"), text));
        say!();
    }
    for name in names.iter().copied() {
        let (policy, text) = (guichet_policy::parsed(name), guichet_policy::text(name));
        let listed = match (is_deployment, settings.overlaps_start()) {
            (false, _) => Grants::all(),
            (true, false) => grants.clone(),
            (true, true) => grants.clone().and(Grant::Starting),
        };
        let runs = is_deployment.then(|| deployment.runs(name));
        let checks = deployment.checks_file().filter(|_| name == PolicyName::Query);
        let (sha256, exact_bits) = (sha256_hex(text), checks.map(ChecksFile::bits));
        let view = View { policy: &policy, sha256, grants: &grants, listed, runs, exact_bits };
        if as_json {
            policies.push(view.json());
        } else {
            view.print();
        }
    }
    if as_json {
        let mut whole = json!({ "policies": policies, "sha256": guichet_policy::SHA256 });
        whole["grants"] = json!(grants.iter().collect::<Vec<_>>());
        if is_deployment {
            let row = |(name, text)| json!({ "name": name, "value": text });
            whole["deployment"] = deployment.rows().into_iter().map(row).collect();
        }
        if let Some(file) = deployment.checks_file() {
            let costs = file.checks.iter().map(|it| json!({ "id": it.id, "bits": it.bits() }));
            whole["checks"] = json!({
                "bits": file.bits(),
                "costs": Vec::from_iter(costs),
                "ask_budget": file.ask.as_ref().map(|ask| ask.budget),
            });
        }
        say!("{whole:#}");
    }
    Ok(())
}

struct View<'a> {
    policy: &'a Policy,
    sha256: String,
    /// Those of the deployment, or of a server with no flag.
    grants: &'a Grants,
    /// Those whose rules are shown.
    listed: Grants,
    /// Whether the deployment starts such a process.
    runs: Option<bool>,
    /// What a checks file allows, which is far less than the policy does.
    exact_bits: Option<u32>,
}

impl View<'_> {
    fn json(&self) -> Value {
        let policy = self.policy;
        let shown = |when| self.listed.admit(when);
        let compiles = |arch: &Arch| seccomp::compile(policy, &Grants::all(), *arch).is_ok();
        let mut explained = json!({
            "name": policy.name,
            "sha256": self.sha256,
            "role": policy.role,
            "purpose": policy.purpose,
            "syscalls": policy.allowed_syscalls(self.grants),
            "disclosure_bits": self.disclosed().bits,
            "content_grants": self.disclosed().content_grants,
            "retries": policy.retry_count(),
            "compiles_for": Arch::ALL.into_iter().filter(compiles).collect::<Vec<_>>(),
            "descriptors": policy.descriptors.iter().filter(|rule| shown(rule.when)).collect::<Vec<_>>(),
            "filesystem": policy.filesystem.iter().filter(|rule| shown(rule.when)).collect::<Vec<_>>(),
            "syscall_rules": policy.syscalls.iter().filter(|rule| shown(rule.when)).collect::<Vec<_>>(),
            "limits": self.limits().collect::<Vec<_>>(),
            "replies": policy.replies.iter().filter(|rule| shown(rule.when)).collect::<Vec<_>>(),
        });
        if !policy.devtools.is_empty() {
            explained["devtools"] = json!(policy.devtools);
        }
        if let Some(runs) = self.runs {
            explained["runs"] = runs.into();
        }
        explained
    }

    fn print(&self) {
        let policy = self.policy;
        say!("{0} (policy/{0}.toml, sha256 {1})", policy.name, self.sha256);
        if self.runs == Some(false) {
            return say!("  This deployment never starts it.\n");
        }
        paragraph("  ", &policy.purpose);

        say!("\n  Descriptors that it holds");
        for rule in policy.descriptors.iter().filter(|rule| self.listed.admit(rule.when)) {
            let kind = if rule.count == 1 {
                rule.kind.clone()
            } else {
                format!("{}, up to {}", rule.kind, rule.count)
            };
            self.item(&kind, rule.when, &rule.reason);
        }

        if policy.role == Role::Helper {
            return say!("\n  Nothing confines it: it has the rights of the server's account.\n");
        }

        say!("\n  Filesystem rights (Landlock denies all others)");
        let rules: Vec<_> =
            policy.filesystem.iter().filter(|rule| self.listed.admit(rule.when)).collect();
        for rule in &rules {
            let rights: Vec<_> = rule.rights.iter().map(|it| right(*it)).collect();
            let paths = if rule.paths.is_empty() {
                String::new()
            } else {
                format!(" in {}", rule.paths.join(", "))
            };
            self.item(
                place(rule.beneath),
                rule.when,
                &format!(
                    "May {}{paths}. {}",
                    rights.join(if rights.len() > 2 { ", " } else { " and " }),
                    rule.reason
                ),
            );
        }
        if rules.is_empty() {
            say!("    none");
        }

        if policy.role == Role::Jail {
            return say!("\n  No syscall is filtered, and no limit is set.\n");
        }

        let phase = if policy.role == Role::Worker { "while parsing" } else { "while serving" };
        say!(
            "\n  Syscalls {phase}: {} (seccomp kills it on any other)",
            policy.allowed_syscalls(self.grants).len()
        );
        for rule in policy.syscalls_in_effect(Arch::NATIVE, &self.listed) {
            self.item(&rule.name, rule.when, &syscall(rule));
        }

        if !policy.devtools.is_empty() {
            say!("\n  DevTools methods and scripts (a rule of our code, not of the kernel)");
        }
        for rule in &policy.devtools {
            paragraph(&format!("    {:<38} ", rule.send), &rule.reason);
        }

        say!("\n  Limits");
        for rule in self.limits() {
            let lifted = rule
                .unless
                .filter(|_| self.runs.is_none())
                .map(|by| format!(" Lifted {}.", condition(by)));
            self.item(
                &limit(rule.on, rule.value),
                rule.when,
                &(rule.reason.clone() + &lifted.unwrap_or_default()),
            );
        }

        if let Some(retries) = &policy.retries {
            self.item(&format!("retries: {}", retries.count), None, &retries.reason);
        }

        policy
            .replies
            .iter()
            .filter(|rule| self.listed.admit(rule.when))
            .for_each(|reply| self.print_reply(reply));
        say!();
        paragraph("  Disclosure bound: ", &self.disclosed().sentence());
        say!();
    }

    fn print_reply(&self, reply: &ReplyRule) {
        say!("\n  Reply `{}`, at most {}", reply.name, counted(reply.max_bytes, "byte"));
        paragraph("    ", &self.with_condition(reply.when, &reply.reason));
        for field in
            reply.fields.iter().filter(|field| disclosure::is_granted(reply, field, &self.listed))
        {
            let bits = match disclosure::field_bits(self.policy, reply, field, &self.listed) {
                Some(1.0) => "1 bit".into(),
                Some(bits) => format!("{} bits", (bits * 10.0).ceil() / 10.0),
                None => "content".into(),
            };
            let text = format!("{} ({bits}). {}", range(field), field.reason);
            paragraph(&format!("    {:<36} ", field.path), &self.with_condition(field.when, &text));
        }
    }

    fn item(&self, name: &str, when: Option<Grant>, text: &str) {
        paragraph(&format!("    {name:<24} "), &self.with_condition(when, text));
    }

    fn with_condition(&self, when: Option<Grant>, text: &str) -> String {
        when.map_or(text.into(), |grant| format!("{text} Only {}.", condition(grant)))
    }

    fn limits(&self) -> impl Iterator<Item = &guichet_policy::Limit> {
        self.policy.limits.iter().filter(|rule| self.runs.is_none() || rule.applies(self.grants))
    }

    fn disclosed(&self) -> Disclosed {
        let mut disclosed = Disclosed::of(self.policy, self.grants, &self.listed);
        disclosed.bits = self.exact_bits.or(disclosed.bits);
        disclosed
    }
}

fn place(place: Place) -> &'static str {
    match place {
        Place::HandedDirectories => "the handed folders",
        Place::EvidenceRoots => "the evidence roots",
        Place::WalkedRoots => "the roots named by `--index` or `--list-root`",
        Place::ChecksFolder => "the checks' folder",
        Place::OwnProgram => "the worker, its loader",
        Place::Libraries => "its libraries",
        Place::NullDevice => "/dev/null",
        Place::ProfileFolder => "the profile's folder",
        Place::BrowserProfile => "the browser's profile",
        Place::Downloads => "the downloads",
        Place::Scratch => "its scratch folder",
        Place::Display => "the display",
        Place::System => "the system's files",
        Place::Vault => "the mounted vault",
        Place::VaultParent => "the vault's parent",
    }
}

fn right(right: Right) -> &'static str {
    match right {
        Right::ReadFile => "read files",
        Right::ReadDir => "list folders",
        Right::WriteFile => "write to files",
        Right::Execute => "execute",
        Right::MakeLink => "make links",
        Right::MakeSocket => "make sockets",
        Right::Truncate => "truncate files",
        Right::Move => "move files",
        Right::Connect => "connect to sockets",
        Right::MakeFile => "make files",
        Right::MakeDir => "make folders",
        Right::RemoveFile => "remove files",
        Right::RemoveDir => "remove folders",
    }
}

fn limit(resource: Resource, value: u64) -> String {
    match resource {
        Resource::MemoryMib => format!("memory: {value} MiB"),
        Resource::CpuSeconds => format!("processor time: {value} s"),
        Resource::WallSeconds => format!("lifetime: {value} s"),
        Resource::FileBytes => format!("file size: {value} bytes"),
        Resource::Processes => format!("new processes: {value}"),
    }
}

fn syscall(rule: &SyscallRule) -> String {
    let mut text = rule.reason.clone();
    if let Some(error) = &rule.refuse {
        text += &format!(" Never runs: it fails with {}.", word(error));
    }
    if !rule.args.is_empty() {
        let tests: Vec<_> = rule.args.iter().map(ToString::to_string).collect();
        text += &format!(" Only if {}.", tests.join(" and "));
    }
    if let Some(needed_by) = &rule.needed_by {
        text += &format!(" Needed by {needed_by}.");
    }
    text
}

fn range(field: &Field) -> String {
    let value = match field.range() {
        Range::Flag => "true or false".into(),
        Range::Number { max } => format!("0 to {max}"),
        Range::OneOf { values } => format!("one of {}", values.join(", ")),
        Range::SetOf { values } => format!("any of {}", values.join(", ")),
        Range::Digest => "32 bytes".into(),
        Range::Group => "the fields below".into(),
        Range::Like { reply } => format!("as `{reply}`"),
        Range::Text { max_bytes } => format!("text of up to {max_bytes} bytes"),
    };
    let value = field.list.map_or(value.clone(), |most| format!("up to {most} times {value}"));
    if field.optional { format!("{value}, or absent") } else { value }
}
