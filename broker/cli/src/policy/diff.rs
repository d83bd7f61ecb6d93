//! Compares two sets of policies by what they allow, under every set of grants.

use std::collections::BTreeMap;
use std::path::Path;

use guichet_policy::{
    Arch, Grant, Grants, Policy, PolicyName, Range, Resource, Role, SyscallRule, disclosure,
    seccomp, word,
};
use guichet_protocol::{Cause, Guard};

use crate::Status;
use crate::terminal::{inert, shown};
use guichet_sandbox::paths;

pub const EMBEDDED_SET: &str = "embedded";
const MAX_POLICY_BYTES: usize = 1 << 20;

struct Change {
    text: String,
    widens: bool,
}

pub fn run(old: &Path, new: &Path) -> Result<Status, String> {
    let (old, new) = (load(old)?, load(new)?);
    let mut names: Vec<_> = old.keys().chain(new.keys()).collect();
    names.sort();
    names.dedup();
    let (mut changed, mut widened) = (false, false);
    for name in names {
        let changes = match (old.get(name), new.get(name)) {
            (Some(old), Some(new)) => under_every_grant(old, new),
            (None, _) => vec![Change { text: "+a new kind of process".into(), widens: true }],
            (_, None) => vec![Change { text: "-this kind of process".into(), widens: false }],
        };
        if !changes.is_empty() {
            let texts: Vec<_> = changes.iter().map(|change| change.text.as_str()).collect();
            say!("{}", inert(&format!("{name}: {}", texts.join(", "))));
        }
        changed |= !changes.is_empty();
        widened |= changes.iter().any(|change| change.widens);
    }
    say!(
        "{}",
        match (changed, widened) {
            (false, _) => "No change of authority.",
            (true, false) => "Authority only narrowed.",
            (true, true) => "Authority WIDENED.",
        }
    );
    Ok((!widened).into())
}

fn load(folder: &Path) -> Result<BTreeMap<String, Policy>, String> {
    if folder == Path::new(EMBEDDED_SET) {
        return Ok(PolicyName::ALL
            .iter()
            .map(|name| (name.code().into(), guichet_policy::parsed(*name)))
            .collect());
    }
    let mut policies = BTreeMap::new();
    for entry in folder.read_dir().map_err(|error| format!("{}: {error}", shown(folder)))? {
        let path = entry.map_err(|error| format!("{}: {error}", shown(folder)))?.path();
        // In the source tree, the folder is also a crate.
        if path.extension().is_some_and(|extension| extension == "toml")
            && !path.ends_with("Cargo.toml")
        {
            let policy = read(&path).map_err(|problem| {
                format!(
                    "{}: {}",
                    shown(&path),
                    problem.lines().map(inert).collect::<Vec<_>>().join("\n")
                )
            })?;
            policies.insert(policy.name.clone(), policy);
        }
    }
    if policies.is_empty() {
        Err(format!("{}: it holds no policy file", shown(folder)))
    } else {
        Ok(policies)
    }
}

fn read(path: &Path) -> Result<Policy, String> {
    let bytes =
        paths::read(path, Guard::Ordinary, MAX_POLICY_BYTES).map_err(|fault| {
            match fault.cause() {
                Cause::TooLarge => format!("larger than {MAX_POLICY_BYTES} bytes"),
                _ => "not a readable file".into(),
            }
        })?;
    let policy = Policy::parse(str::from_utf8(&bytes).map_err(|_| "not UTF-8")?)?;
    // A binary finds a policy by its file's name, so that is what must be compared.
    if path.file_stem().is_none_or(|stem| stem != policy.name.as_str()) {
        return Err("its `name` is not that of the file".into());
    }
    seccomp::compile(&policy, &Grants::all(), Arch::NATIVE)?;
    Ok(policy)
}

/// Each change once, with the smallest set of grants under which it shows.
fn under_every_grant(old: &Policy, new: &Policy) -> Vec<Change> {
    // There are thousands of sets to try.
    if serde_json::json!(old) == serde_json::json!(new) {
        return Vec::new();
    }
    let usual = guichet_server::Settings::default().grants();
    let subset = |bits: u32| -> Grants {
        Grant::ALL
            .iter()
            .zip(0..)
            .filter(|(_, bit)| bits >> bit & 1 == 1)
            .map(|(grant, _)| *grant)
            .collect()
    };
    let mut sets: Vec<_> = (0..1 << Grant::ALL.len()).map(subset).collect();
    sets.sort_by_key(|grants| (*grants != usual, grants.iter().count()));

    let (mut seen, mut changes) = (Vec::new(), Vec::new());
    for grants in sets {
        let found =
            syscall_changes(old, new, &grants).into_iter().chain(amount_changes(old, new, &grants));
        for Change { text, widens } in found.chain(bound_change(old, new, &grants)) {
            if !seen.contains(&text) {
                seen.push(text.clone());
                let names: Vec<_> = grants.iter().map(word).collect();
                let text = match names.as_slice() {
                    _ if grants == usual => text,
                    [] => format!("{text} (with no grant)"),
                    names => format!("{text} (with {})", names.join(" and ")),
                };
                changes.push(Change { text, widens });
            }
        }
    }
    changes
}

fn syscall_changes(old: &Policy, new: &Policy, grants: &Grants) -> Vec<Change> {
    let mut changes = Vec::new();
    for arch in Arch::ALL {
        let [old, new] = [old, new].map(|policy| policy.syscalls_in_effect(arch, grants));
        for (sign, these, those) in [('+', &new, &old), ('-', &old, &new)] {
            for rule in these.iter().filter(|rule| allows_more(rule, these, those)) {
                let tests: Vec<_> = rule.args.iter().map(ToString::to_string).collect();
                let is_new_name = those.iter().all(|other| other.name != rule.name);
                let text = match tests.as_slice() {
                    [] if is_new_name => format!("{sign}{}", rule.name),
                    [] => format!("{sign}{} with any arguments", rule.name),
                    tests => format!("{sign}{} if {}", rule.name, tests.join(" and ")),
                };
                changes.push(Change { text, widens: sign == '+' });
            }
        }
    }
    changes
}

/// Whether `rule`, one of `these`, may let a call run that `those` do not.
fn allows_more(rule: &SyscallRule, these: &[&SyscallRule], those: &[&SyscallRule]) -> bool {
    let covers = |wide: &SyscallRule, narrow: &SyscallRule| {
        wide.name == narrow.name && wide.args.iter().all(|test| narrow.args.contains(test))
    };
    let is_refused_here =
        |call| these.iter().any(|other| other.refuse.is_some() && covers(other, call));
    let was_allowed = those.iter().any(|other| other.refuse.is_none() && covers(other, rule));
    let lost_a_refusal = (those.iter())
        .any(|other| other.refuse.is_some() && other.name == rule.name && !is_refused_here(other));
    !is_refused_here(rule) && (!was_allowed || lost_a_refusal)
}

fn amount_changes(old: &Policy, new: &Policy, grants: &Grants) -> Vec<Change> {
    let [old, new] = [old, new].map(|policy| amounts(policy, grants));
    let amount =
        |value: u64| if value == u64::MAX { "unlimited".into() } else { value.to_string() };
    let mut changes = Vec::new();
    for (name, after) in &new {
        match old.get(name) {
            None => changes.push(Change { text: format!("+{name}"), widens: true }),
            Some(before) if before != after => {
                let text = format!("{name} {} -> {}", amount(*before), amount(*after));
                changes.push(Change { text, widens: after > before });
            }
            Some(_) => {}
        }
    }
    let gone = old.keys().filter(|name| !new.contains_key(*name));
    changes.extend(gone.map(|name| Change { text: format!("-{name}"), widens: false }));
    changes
}

/// Everything but syscalls, as named amounts of which more is wider.
fn amounts(policy: &Policy, grants: &Grants) -> BTreeMap<String, u64> {
    let mut amounts = BTreeMap::from([(format!("role {}", word(policy.role)), 1)]);
    // Where a name repeats, the widest stands.
    let mut allow = |name: String, amount: u64| {
        amounts.entry(name).and_modify(|known| *known = amount.max(*known)).or_insert(amount);
    };
    for rule in policy.descriptors.iter().filter(|rule| grants.admit(rule.when)) {
        allow(
            format!("descriptor {}", rule.kind),
            policy.descriptor_count(&rule.kind, grants) as u64,
        );
    }
    for rule in policy.filesystem.iter().filter(|rule| grants.admit(rule.when)) {
        let named = rule.paths.is_empty().then(|| word(rule.beneath));
        for place in named.iter().chain(&rule.paths) {
            rule.rights
                .iter()
                .for_each(|right| allow(format!("{} beneath {place}", word(right)), 1));
        }
    }
    for rule in &policy.devtools {
        allow(format!("devtools {}", rule.send), 1);
    }
    allow("retries".into(), policy.retry_count().into());
    for resource in Resource::ALL {
        allow(word(resource), policy.limit(resource, grants).unwrap_or(u64::MAX));
    }
    for reply in policy.replies.iter().filter(|rule| grants.admit(rule.when)) {
        allow(format!("reply {}", reply.name), reply.max_bytes as u64);
        for field in
            reply.fields.iter().filter(|field| disclosure::is_granted(reply, field, grants))
        {
            let path = format!("{}.{}", reply.name, field.path);
            match field.range() {
                Range::Flag => allow(format!("flag {path}"), 1),
                Range::Digest => allow(format!("digest {path}"), 1),
                Range::Group => allow(format!("group {path}"), 1),
                Range::Number { max } => allow(format!("number {path}"), max),
                Range::Text { max_bytes } => allow(format!("text {path}"), max_bytes as u64),
                Range::Like { reply } => allow(format!("{path} like {reply}"), 1),
                Range::OneOf { values } => {
                    values.iter().for_each(|value| allow(format!("{path} = {value}"), 1))
                }
                Range::SetOf { values } => {
                    values.iter().for_each(|value| allow(format!("{path} has {value}"), 1))
                }
            }
            if let Some(most) = field.list {
                allow(format!("list {path}"), most as u64);
            }
            if field.optional {
                allow(format!("absence of {path}"), 1);
            }
        }
    }
    amounts
}

fn bound_change(old: &Policy, new: &Policy, grants: &Grants) -> Option<Change> {
    let (text, widens) = match [old, new].map(|policy| disclosure::bound(policy, grants)) {
        [before, after] if before == after || new.role == Role::Broker => return None,
        [Some(before), Some(after)] => {
            (format!("{:+} bits", i64::from(after) - i64::from(before)), after > before)
        }
        [_, None] => ("+content".into(), true),
        [None, _] => ("-content".into(), false),
    };
    Some(Change { text, widens })
}
