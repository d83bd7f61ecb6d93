//! Compiles a policy's `syscalls` into seccomp filters.

use std::collections::BTreeMap;

use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, TargetArch, sock_filter,
};

use crate::{Arch, ArgumentTest, Constant, Grants, Policy, SyscallRule};

/// The names that a policy may use. Their values are the same on both architectures.
const CONSTANTS: &[(&str, libc::c_int)] = &[
    ("CLONE_VFORK", libc::CLONE_VFORK),
    ("CLONE_VM", libc::CLONE_VM),
    ("ENOENT", libc::ENOENT),
    ("ENOSYS", libc::ENOSYS),
    ("F_GETFD", libc::F_GETFD),
    ("F_GETFL", libc::F_GETFL),
    ("F_SETFD", libc::F_SETFD),
    ("F_SETFL", libc::F_SETFL),
    ("MAP_ANONYMOUS", libc::MAP_ANONYMOUS),
    ("MAP_SHARED", libc::MAP_SHARED),
    ("O_CREAT", libc::O_CREAT),
    ("O_TRUNC", libc::O_TRUNC),
    ("PROT_EXEC", libc::PROT_EXEC),
    ("PR_SET_NO_NEW_PRIVS", libc::PR_SET_NO_NEW_PRIVS),
    ("SIGCHLD", libc::SIGCHLD),
    ("SIGKILL", libc::SIGKILL),
];

/// The filters, in the order in which they must be installed.
///
/// A filter has one action, so each `refuse` rule gets a filter of its own. The
/// kernel runs them all and takes the strictest answer.
pub fn compile(policy: &Policy, grants: &Grants, arch: Arch) -> Result<Vec<BpfProgram>, String> {
    let rules = policy.syscalls_in_effect(arch, grants);
    let mut filters = Vec::new();
    for rule in &rules {
        if let Some(errno) = &rule.refuse {
            let refusal = SeccompAction::Errno(value(errno)?);
            filters.push(filter(&[rule], refusal, SeccompAction::Allow, arch)?);
        }
    }
    filters.push(filter(&rules, SeccompAction::Allow, SeccompAction::KillProcess, arch)?);
    Ok(filters)
}

pub fn to_bytes(program: &BpfProgram) -> Vec<u8> {
    let bytes = |it: &sock_filter| {
        [&it.code.to_le_bytes()[..], &[it.jt, it.jf], &it.k.to_le_bytes()].concat()
    };
    program.iter().flat_map(bytes).collect()
}

pub fn from_bytes(bytes: &[u8]) -> BpfProgram {
    let instruction = |&[low, high, jt, jf, k @ ..]: &[u8; 8]| sock_filter {
        code: u16::from_le_bytes([low, high]),
        jt,
        jf,
        k: u32::from_le_bytes(k),
    };
    bytes.as_chunks().0.iter().map(instruction).collect()
}

fn filter(
    rules: &[&SyscallRule],
    on_match: SeccompAction,
    otherwise: SeccompAction,
    arch: Arch,
) -> Result<BpfProgram, String> {
    let mut alternatives: BTreeMap<i64, Vec<SeccompRule>> = BTreeMap::new();
    for rule in rules {
        let tested = alternatives.entry(number(&rule.name, arch)?).or_default();
        // seccompiler takes an empty list of alternatives to mean that any arguments match.
        if rules.iter().all(|other| other.name != rule.name || !other.args.is_empty()) {
            let conditions = rule.args.iter().map(condition).collect::<Result<_, _>>()?;
            tested.push(SeccompRule::new(conditions).map_err(|error| error.to_string())?);
        }
    }
    let target = match arch {
        Arch::X86_64 => TargetArch::x86_64,
        Arch::Aarch64 => TargetArch::aarch64,
    };
    SeccompFilter::new(alternatives, otherwise, on_match, target)
        .and_then(BpfProgram::try_from)
        .map_err(|error| error.to_string())
}

fn number(name: &str, arch: Arch) -> Result<i64, String> {
    let id = match arch {
        Arch::X86_64 => name.parse().map(|call: syscalls::x86_64::Sysno| call.id()),
        Arch::Aarch64 => name.parse().map(|call: syscalls::aarch64::Sysno| call.id()),
    };
    id.map(i64::from).map_err(|()| format!("{} has no syscall `{name}`", crate::word(arch)))
}

fn condition(test: &ArgumentTest) -> Result<SeccompCondition, String> {
    let (operator, operand) = match (&test.equals, &test.has, &test.lacks) {
        (Some(whole), None, None) => (SeccompCmpOp::Eq, value(whole)?),
        (None, Some(bits), None) => (SeccompCmpOp::MaskedEq(value(bits)?.into()), value(bits)?),
        (None, None, Some(bits)) => (SeccompCmpOp::MaskedEq(value(bits)?.into()), 0),
        _ => return Err("an argument test has exactly one of equals, has and lacks".into()),
    };
    // Comparing 32 bits is enough. For each argument that a policy tests, either the kernel ignores
    // the upper half or every tested bit is in the lower half.
    SeccompCondition::new(test.index, SeccompCmpArgLen::Dword, operator, operand.into())
        .map_err(|error| error.to_string())
}

fn value(constant: &Constant) -> Result<u32, String> {
    match constant {
        Constant::Number(number) => Ok(*number),
        Constant::Named(names) => names.split('|').try_fold(0, |bits, name| {
            let known = CONSTANTS.iter().find(|(known, _)| *known == name);
            let (_, value) = known.ok_or_else(|| format!("unknown constant `{name}`"))?;
            Ok(bits | value.cast_unsigned())
        }),
    }
}
