//! Checks a worker's reply against the ranges in its policy.

use guichet_protocol::Reply;
use serde_json::Value;

use crate::{Field, Grants, Policy, Range, ReplyRule};

/// Whether the policy names each of the reply's fields, and each is in range.
pub fn is_admitted<R: Reply>(reply: &R, policy: &Policy, grants: &Grants) -> bool {
    let checked = policy.reply(R::NAME, grants).zip(serde_json::to_value(reply).ok());
    checked.is_some_and(|(rule, value)| Checker { policy, grants, rule }.group("", &value))
}

#[derive(Clone, Copy)]
struct Checker<'a> {
    policy: &'a Policy,
    grants: &'a Grants,
    rule: &'a ReplyRule,
}

impl Checker<'_> {
    fn group(self, prefix: &str, value: &Value) -> bool {
        value.as_object().is_some_and(|members| {
            members.iter().all(|(name, value)| self.member(&format!("{prefix}{name}"), value))
        })
    }

    fn member(self, path: &str, value: &Value) -> bool {
        let Some(field) = self.rule.fields.iter().find(|field| field.path == path) else {
            // A group that is always present carries no information, and needs no rule.
            return self.group(&format!("{path}."), value);
        };
        if value.is_null() {
            return field.optional;
        }
        self.grants.admit(field.when)
            && match field.list {
                None => self.in_range(field, value),
                Some(most) => value.as_array().is_some_and(|items| {
                    items.len() <= most && items.iter().all(|item| self.in_range(field, item))
                }),
            }
    }

    fn in_range(self, field: &Field, value: &Value) -> bool {
        let listed = |values: &[String], value: &Value| values.iter().any(|known| value == known);
        match field.range() {
            Range::Flag => value.is_boolean(),
            Range::Number { max } => value.as_u64().is_some_and(|number| number <= max),
            Range::OneOf { values } => listed(values, value),
            // The items must be in the policy's order, or their order could carry information.
            Range::SetOf { values } => value.as_array().is_some_and(|items| {
                let mut remaining = values.iter();
                items.iter().all(|item| remaining.any(|known| item == known))
            }),
            Range::Digest => value.as_array().is_some_and(|bytes| {
                bytes.len() == 32
                    && bytes.iter().all(|byte| byte.as_u64().is_some_and(|byte| byte <= 255))
            }),
            Range::Group => self.group(&format!("{}.", field.path), value),
            Range::Like { reply } => (self.policy.reply(reply, self.grants))
                .is_some_and(|rule| Checker { rule, ..self }.group("", value)),
            Range::Text { max_bytes } => value.as_str().is_some_and(|text| text.len() <= max_bytes),
        }
    }
}
