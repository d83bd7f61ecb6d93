//! The disclosure bound: the most that a worker under an attacker's control can say.
//!
//! Each field contributes the base-2 logarithm of the number of its values, and
//! one bit more if it is optional. No credit is taken for combinations that the
//! broker refuses, so the true figure is lower.

use guichet_protocol::Fault;

use crate::{Field, Grants, Policy, Range, ReplyRule};

/// The bound for one job and its retries in whole bits, or `None` if content may cross.
pub fn bound(policy: &Policy, grants: &Grants) -> Option<u32> {
    let mut ahead = 0.0;
    let mut endings = vec![(Fault::ALL.len() as f64).log2()];
    for reply in
        policy.replies.iter().filter(|reply| grants.admit(reply.when) && !reply.ledger_only)
    {
        let bits = reply_bits(policy, reply, grants).filter(|_| !reply.repeats)?;
        if reply.precedes {
            ahead += bits;
        } else {
            endings.push(bits);
        }
    }
    // A job ends in exactly one reply or fault, so their numbers of possible values add up. In
    // floating point a large term swallows the small ones. Rounding down and then adding one bit
    // keeps them counted.
    let largest = endings.iter().copied().fold(0.0, f64::max);
    let sum: f64 = endings.iter().map(|bits| (bits - largest).exp2()).sum();
    let bits = retry_bits(policy) + ahead + largest + sum.log2();
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "saturates")]
    Some((bits.floor() + 1.0) as u32)
}

/// The bits that a worker can leak by choosing how often it fails before its last run, and how.
fn retry_bits(policy: &Policy) -> f64 {
    let ways = Fault::ALL.iter().filter(|fault| fault.may_pass()).count() as f64;
    let histories = (0..=policy.retry_count()).map(|failures| ways.powi(failures.into()));
    histories.sum::<f64>().log2()
}

fn reply_bits(policy: &Policy, reply: &ReplyRule, grants: &Grants) -> Option<f64> {
    reply.fields.iter().map(|field| field_bits(policy, reply, field, grants)).sum()
}

/// What `field` adds to the bound, or `None` if it is content.
pub fn field_bits(
    policy: &Policy,
    reply: &ReplyRule,
    field: &Field,
    grants: &Grants,
) -> Option<f64> {
    if !is_granted(reply, field, grants) {
        return Some(0.0);
    }
    let value = match field.range() {
        Range::Flag => 1.0,
        Range::Number { max } => (max as f64 + 1.0).log2(),
        Range::OneOf { values } => (values.len().max(1) as f64).log2(),
        Range::SetOf { values } => values.len() as f64,
        Range::Digest => 256.0,
        Range::Group => 0.0,
        Range::Like { reply } => match policy.reply(reply, grants) {
            Some(reply) => reply_bits(policy, reply, grants)?,
            None => 0.0,
        },
        Range::Text { .. } => return None,
    };
    let own = match field.list {
        Some(most) => value * most as f64 + (most as f64 + 1.0).log2(),
        None => value,
    };
    let repeats: f64 =
        enclosing(reply, field).filter_map(|group| group.list).map(|n| n as f64).product();
    Some((own + f64::from(u8::from(field.optional))) * repeats)
}

/// Whether `field`, and every group around it, is in effect.
pub fn is_granted(reply: &ReplyRule, field: &Field, grants: &Grants) -> bool {
    enclosing(reply, field).chain([field]).all(|field| grants.admit(field.when))
}

fn enclosing<'a>(reply: &'a ReplyRule, field: &'a Field) -> impl Iterator<Item = &'a Field> {
    reply.fields.iter().filter(|group| {
        field.path.strip_prefix(&group.path).is_some_and(|rest| rest.starts_with('.'))
    })
}
