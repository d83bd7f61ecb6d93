//! Paths and requests, as the operator writes them in a list.

use std::fmt;

use guichet_protocol::browser::driver::only_reads;

use crate::origin::{Origin, Reason};

/// A web server may treat these as path separators, and so reach a different path than it appears.
const HIDDEN_SEPARATORS: [&str; 3] = ["%2f", "%5c", ";"];

/// A path in which `*` stands for any characters. It matches any query, unless it has one itself.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PathPattern(String);

/// As `POST https://app.example.com/api/search`.
#[derive(Debug, Clone, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", description = "")]
pub struct RequestPattern {
    method: String,
    origin: Origin,
    path: PathPattern,
}

impl PathPattern {
    pub fn parse(text: &str) -> Result<Self, Reason> {
        let is_plain = text.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'#');
        if text.starts_with('/') && is_plain { Ok(Self(text.into())) } else { Err("bad_path") }
    }

    /// `sent` is a path with its query, as the browser sends it. A last slash does not count.
    pub fn matches(&self, sent: &str) -> bool {
        let ((wanted_path, wanted_query), (path, query)) =
            (split_query(&self.0), split_query(sent));
        let lowered = path.to_ascii_lowercase();
        let may_hide_steps = wanted_path.contains('*')
            && HIDDEN_SEPARATORS.iter().any(|separator| lowered.contains(separator));
        let is_the_path = fits(wanted_path, path)
            || fits(wanted_path.trim_end_matches('/'), path.trim_end_matches('/'));
        sent.starts_with('/')
            && is_the_path
            && !may_hide_steps
            && wanted_query.is_none_or(|wanted| fits(wanted, query.unwrap_or_default()))
    }
}

pub fn split_query(path: &str) -> (&str, Option<&str>) {
    path.split_once('?').map_or((path, None), |(path, query)| (path, Some(query)))
}

fn fits(pattern: &str, text: &str) -> bool {
    let Some((first, others)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = others.rsplit_once('*').unwrap_or(("", others));
    let between = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    let after = |rest, part| str::split_once(rest, part).map(|(_, after)| after);
    between.and_then(|between| middle.split('*').try_fold(between, after)).is_some()
}

impl RequestPattern {
    pub fn parse(text: &str) -> Result<Self, Reason> {
        let (method, address) = text.trim().split_once(' ').ok_or("no_method")?;
        let method = method.to_ascii_uppercase();
        if !method.bytes().all(|byte| byte.is_ascii_uppercase()) {
            return Err("no_method");
        } else if only_reads(&method) {
            return Err("not_a_write");
        }
        let (origin, path) = Origin::split(address.trim_start())?;
        Ok(Self { method, origin, path: PathPattern::parse(path)? })
    }

    pub fn matches(&self, method: &str, origin: &Origin, path: &str) -> bool {
        self.method == method && self.origin == *origin && self.path.matches(path)
    }
}

impl TryFrom<String> for RequestPattern {
    type Error = Reason;

    fn try_from(text: String) -> Result<Self, Reason> {
        Self::parse(&text)
    }
}

impl fmt::Display for PathPattern {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl fmt::Display for RequestPattern {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}{}", self.method, self.origin, self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stays_in_its_part_of_the_address() {
        for (pattern, sent, is_matched) in [
            ("/api/search", "/api/search?q=a", true),
            ("/api/search", "/api/search/", true),
            ("/api/search", "/api/search/delete", false),
            ("/api/search", "/api/searches", false),
            ("/api/*/search", "/api/v1/users/search", true),
            ("/api/*/search", "/api/delete?next=/search", false),
            ("/api/*/search", "/api/search", false),
            ("/a*b*c", "/a-c-b", false),
            ("/search/*", "/search/..%2Fdelete", false),
            ("/search/*", "/search/..;/delete", false),
            ("/?action=refresh&_=*", "/?action=refresh&_=17", true),
            ("/?action=refresh", "/?action=delete", false),
            ("/?action=refresh", "/", false),
            ("/*", "", false),
        ] {
            let pattern = PathPattern::parse(pattern).unwrap();
            assert_eq!(pattern.matches(sent), is_matched, "{pattern} {sent}");
        }
    }

    #[test]
    fn a_request_has_a_method_an_exact_origin_and_a_path() {
        for (written, meant) in [
            ("post  HTTPS://A.test:443/b/*", Ok("POST https://a.test/b/*")),
            ("https://a.test/b", Err("no_method")),
            ("* https://a.test/b", Err("no_method")),
            ("GET https://a.test/b", Err("not_a_write")),
            ("POST https://a.test", Err("bad_path")),
            ("POST https://*.a.test/b", Err("wildcard")),
        ] {
            let parsed = RequestPattern::parse(written).map(|it| it.to_string());
            assert_eq!(parsed, meant.map(Into::into), "{written}");
        }
    }
}
