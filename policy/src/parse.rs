//! Reads a policy file, and refuses a faulty one. This happens at build time, never in a server.

use crate::{Grants, Place, Policy, Range, ReplyRule, Resource, Role};

const FORMAT_VERSION: u32 = 1;

impl Policy {
    /// Parses a policy, and checks for the mistakes that enforcing it would not reveal.
    pub fn parse(text: &str) -> Result<Self, String> {
        let policy: Self = toml::from_str(text).map_err(|error| error.to_string())?;
        if policy.version != FORMAT_VERSION {
            return Err(format!("version {} is not {FORMAT_VERSION}", policy.version));
        }
        if policy.reasons().any(|reason| reason.trim().is_empty()) {
            return Err("a rule has no reason".into());
        }
        if policy.role == Role::Worker
            && policy.limit(Resource::WallSeconds, &Grants::default()).is_none()
        {
            return Err("a worker needs a limit on wall_seconds".into());
        }
        if policy
            .filesystem
            .iter()
            .any(|rule| (rule.beneath == Place::System) == rule.paths.is_empty())
        {
            return Err("`paths` goes with `beneath = \"system\"`, and with no other place".into());
        }
        if matches!(policy.role, Role::Jail | Role::Helper) && !policy.syscalls.is_empty() {
            return Err("a jail or a helper filters no syscall".into());
        }
        let mut fields = policy.replies.iter().flat_map(|reply| &reply.fields);
        if let Some(field) = fields.find(|field| field.stated_range().is_none()) {
            return Err(format!(
                "`{}` lacks the key that its `is` takes, or has another",
                field.path
            ));
        }
        policy.check_likes()?;
        Ok(policy)
    }

    fn reasons(&self) -> impl Iterator<Item = &String> {
        let fields = self.replies.iter().flat_map(|reply| &reply.fields);
        (self.descriptors.iter().map(|rule| &rule.reason))
            .chain(self.filesystem.iter().map(|rule| &rule.reason))
            .chain(self.syscalls.iter().map(|rule| &rule.reason))
            .chain(self.limits.iter().map(|rule| &rule.reason))
            .chain(self.retries.iter().map(|rule| &rule.reason))
            .chain(self.replies.iter().map(|rule| &rule.reason))
            .chain(self.devtools.iter().map(|rule| &rule.reason))
            .chain(fields.map(|rule| &rule.reason))
    }

    /// A `like` field must refer to a reply with no `like` field, so that references cannot loop.
    fn check_likes(&self) -> Result<(), String> {
        fn likes(reply: &ReplyRule) -> impl Iterator<Item = &str> {
            reply.fields.iter().filter_map(|field| match field.range() {
                Range::Like { reply } => Some(reply),
                _ => None,
            })
        }
        for name in self.replies.iter().flat_map(likes) {
            let target = self.reply(name, &Grants::all());
            if target.is_none_or(|target| likes(target).next().is_some()) {
                return Err(format!("`{name}` must be a reply with no `like` field"));
            }
        }
        Ok(())
    }
}
