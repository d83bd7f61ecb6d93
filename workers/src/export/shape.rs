//! Describes the shape of a JSON document as data, and checks a value against it.

use guichet_protocol::export::{Place, Reason, Rule, Violation};

use super::canonical::FINGERPRINT_PREFIX;
use super::json::{Value, shown_name};
use super::text::fits_utf16;
use super::{count, failure, time};

pub const UNBOUNDED: usize = usize::MAX;
pub const PRODUCT: Shape = Shape::OneOf(&["BLACKPROOF"]);
pub const FINGERPRINT: Shape = Shape::Hex { prefix: FINGERPRINT_PREFIX, digits: 64 };
pub const STRICT_TIME: Shape = Shape::Passing(Rule::S6, time::is_strict);

pub const fn identifier(prefix: &'static str) -> Shape {
    Shape::Hex { prefix, digits: 32 }
}

pub enum Shape {
    True,
    Integer {
        max: u32,
    },
    OneOf(&'static [&'static str]),
    Hex {
        prefix: &'static str,
        digits: usize,
    },
    /// From 1 to this many code points.
    Chars(usize),
    /// Not blank, and at most this many UTF-16 units.
    Prose(usize),
    /// A string that passes the test, or else breaks the rule.
    Passing(Rule, fn(&str) -> bool),
    /// These strings, in this order.
    Exactly(&'static [&'static str]),
    List {
        of: &'static Shape,
        min: usize,
        max: usize,
    },
    /// These members and no other.
    Object(&'static [(&'static str, Shape)]),
    /// A member that may be left out. `null` does not leave it out.
    Optional(&'static Shape),
}

/// Where a value departs from its shape, and which of rules S2 to S6 it breaks.
pub struct Mismatch {
    pub rule: Rule,
    /// From the innermost step outwards.
    path: Vec<Step>,
}

enum Step {
    Member(String),
    Item(usize),
}

impl Shape {
    pub fn check(&self, value: &Value) -> Result<(), Mismatch> {
        let require =
            |holds, rule| if holds { Ok(()) } else { Err(Mismatch { rule, path: Vec::new() }) };
        match (self, value) {
            (Self::Optional(shape), _) => shape.check(value),
            (Self::True, _) => require(*value == Value::Bool(true), Rule::S3),
            (Self::Integer { max }, _) => {
                require(value.integer().is_some_and(|n| n <= *max), Rule::S3)
            }
            (Self::OneOf(words), Value::Text(text)) => {
                require(words.contains(&text.as_str()), Rule::S3)
            }
            (Self::Hex { prefix, digits }, Value::Text(text)) => {
                let is_hex =
                    |rest: &str| rest.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
                let rest = text.as_str().strip_prefix(prefix);
                require(rest.is_some_and(|rest| rest.len() == *digits && is_hex(rest)), Rule::S4)
            }
            (Self::Chars(max), Value::Text(text)) => {
                let text = text.as_str();
                let fits = text.len() <= *max || text.chars().count() <= *max;
                require(!text.is_empty() && fits, Rule::S5)
            }
            (Self::Prose(max), Value::Text(text)) => {
                require(!text.is_blank() && fits_utf16(text.as_str(), *max), Rule::S5)
            }
            (Self::Passing(rule, test), Value::Text(text)) => require(test(text.as_str()), *rule),
            (Self::Exactly(words), Value::List(items)) => {
                require(items.iter().map(Value::as_str).eq(words.iter().copied()), Rule::S3)
            }
            (Self::List { of, min, max }, Value::List(items)) => {
                require((*min..=*max).contains(&items.len()), Rule::S5)?;
                items.iter().enumerate().try_for_each(|(position, item)| {
                    of.check(item).map_err(|mismatch| mismatch.within(Step::Item(position)))
                })
            }
            (Self::Object(members), Value::Object(_)) => check_object(members, value),
            _ => require(false, Rule::S3),
        }
    }
}

fn check_object(members: &[(&str, Shape)], object: &Value) -> Result<(), Mismatch> {
    let at = |name: String| Mismatch { rule: Rule::S2, path: vec![Step::Member(name)] };
    for (name, shape) in members {
        match object.get(name) {
            Some(value) => {
                shape.check(value).map_err(|found| found.within(Step::Member((*name).into())))?
            }
            None if matches!(shape, Shape::Optional(_)) => {}
            None => return Err(at((*name).into())),
        }
    }
    let mut names = object.members().iter().map(|(name, _)| name);
    match names.find(|name| members.iter().all(|(known, _)| *known != name.as_str())) {
        Some(stranger) => Err(at(shown_name(stranger))),
        None => Ok(()),
    }
}

impl Mismatch {
    fn within(mut self, step: Step) -> Self {
        self.path.push(step);
        self
    }

    pub fn is_under(&self, member: &str) -> bool {
        matches!(self.path.last(), Some(Step::Member(name)) if name == member)
    }

    /// Items are numbered from 1, as people count questions.
    pub fn failure(&self, rule: Rule, reason: Reason) -> Violation {
        let (steps, question) = match self.path.as_slice() {
            [steps @ .., Step::Item(position), _] if self.is_under("questions") => {
                (steps, Some(count(position + 1)))
            }
            steps => (steps, None),
        };
        let mut member = String::new();
        for step in steps.iter().rev() {
            match step {
                Step::Member(name) if member.is_empty() => member.push_str(name),
                Step::Member(name) => member.push_str(&format!(".{name}")),
                Step::Item(position) => member.push_str(&format!("[{}]", position + 1)),
            }
        }
        let place =
            Place { question, member: (!steps.is_empty()).then_some(member), ..Place::default() };
        Violation { place, ..failure(rule, reason) }
    }
}
