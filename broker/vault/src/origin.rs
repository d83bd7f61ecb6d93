//! Origins, and the list entries that match them.
//!
//! The grammar is narrower than a browser's. Whatever two parsers could read
//! differently is refused, and the browser is only ever sent an origin as printed here.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use guichet_text::words::is_plain_letter;
use url::Host;

const MAX_HOST_BYTES: usize = 253;
const MAX_LABEL_BYTES: usize = 63;

/// Why an origin was refused: the `reason` of an error.
pub type Reason = &'static str;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Origin {
    is_secure: bool,
    /// In lower-case ASCII; IPv6 in brackets.
    host: String,
    port: u16,
}

/// An exact origin, or `scheme://*.domain[:port]` for the subdomains of one.
#[derive(Debug, Clone, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", description = "")]
pub struct Pattern {
    origin: Origin,
    pub is_wildcard: bool,
}

impl Origin {
    /// The origin of an address, and all that follows it.
    pub fn split(url: &str) -> Result<(Self, &str), Reason> {
        if url.contains(char::is_control) {
            return Err("control_character");
        }
        let (scheme, rest) = url.split_once(':').ok_or("malformed")?;
        let is_secure = scheme.eq_ignore_ascii_case("https");
        if !is_secure && !scheme.eq_ignore_ascii_case("http") {
            return Err("forbidden_scheme");
        }
        let rest = rest.strip_prefix("//").ok_or("malformed")?;
        let (authority, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let refusals =
            [(' ', "malformed"), ('\\', "malformed"), ('@', "userinfo"), ('*', "wildcard")];
        if let Some((_, reason)) = refusals.iter().find(|(c, _)| authority.contains(*c)) {
            return Err(reason);
        }
        let (host, port) = match authority.rsplit_once(':').filter(|(_, port)| !port.contains(']'))
        {
            None => (authority, if is_secure { 443 } else { 80 }),
            Some((host, port)) => {
                let number =
                    port.parse().ok().filter(|number| *number > 0 && !port.starts_with('+'));
                (host, number.ok_or("invalid_port")?)
            }
        };
        if host.is_empty() {
            return Err("empty_host");
        }
        Ok((Self { is_secure, host: canonical(host).ok_or("invalid_host")?, port }, rest))
    }

    /// With nothing after it, not even a slash.
    pub fn parse(text: &str) -> Result<Self, Reason> {
        match Self::split(text)? {
            (origin, "") => Ok(origin),
            _ => Err("trailing_data"),
        }
    }

    fn address(&self) -> Option<IpAddr> {
        self.host.trim_matches(['[', ']']).parse().ok()
    }

    pub fn is_loopback(&self) -> bool {
        let is_named_so = self.host.rsplit('.').next() == Some("localhost");
        is_named_so || self.address().is_some_and(|address| address.is_loopback())
    }

    /// Whether its name or address is meant for the whole internet.
    pub fn is_public(&self) -> bool {
        const LOCAL: &[&str] = &[
            "localhost",
            "local",
            "localdomain",
            "internal",
            "intranet",
            "lan",
            "home",
            "corp",
            "private",
            "arpa",
        ];
        match self.address() {
            Some(IpAddr::V4(address)) => is_global(address),
            Some(IpAddr::V6(address)) => match address.segments() {
                // Protocol assignments, documentation and 6to4.
                [0x2001, ..0x200 | 0xDB8, ..] | [0x2002 | 0x3FFF, ..] => false,
                [first, ..] => (0x2000..0x4000).contains(&first),
            },
            None => self.host.rsplit_once('.').is_some_and(|(_, last)| !LOCAL.contains(&last)),
        }
    }
}

fn is_global(address: Ipv4Addr) -> bool {
    let is_special = matches!(
        address.octets(),
        [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
    );
    !(is_special
        || address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || address.is_documentation())
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}://{}", if self.is_secure { "https" } else { "http" }, self.host)?;
        match (self.is_secure, self.port) {
            (true, 443) | (false, 80) => Ok(()),
            (_, port) => write!(out, ":{port}"),
        }
    }
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, Reason> {
        let Some((scheme, domain)) = text.split_once("://*.") else {
            return Ok(Self { origin: Origin::parse(text)?, is_wildcard: false });
        };
        let origin = Origin::parse(&format!("{scheme}://{domain}"))?;
        let is_domain = origin.host.contains('.') && origin.address().is_none();
        if is_domain { Ok(Self { origin, is_wildcard: true }) } else { Err("wildcard") }
    }

    /// Whether it matches all that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        self == other || (self.matches(&other.origin) && (self.is_wildcard || !other.is_wildcard))
    }

    pub fn matches(&self, other: &Origin) -> bool {
        let Origin { is_secure, host, port } = &self.origin;
        let front = other.host.strip_suffix(host.as_str());
        (*is_secure, *port) == (other.is_secure, other.port)
            && front.is_some_and(|front| {
                if self.is_wildcard { front.ends_with('.') } else { front.is_empty() }
            })
    }
}

impl TryFrom<String> for Pattern {
    type Error = Reason;

    fn try_from(text: String) -> Result<Self, Reason> {
        Self::parse(&text)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.origin.to_string().replacen(
            "://",
            if self.is_wildcard { "://*." } else { "://" },
            1,
        ))
    }
}

fn canonical(host: &str) -> Option<String> {
    if let Some(inside) = host.strip_prefix('[') {
        return Some(format!("[{}]", inside.strip_suffix(']')?.parse::<Ipv6Addr>().ok()?));
    }
    let host = host.strip_suffix('.').unwrap_or(host);
    if host.len() > 4 * MAX_HOST_BYTES || !host.split('.').all(is_plain_label) {
        return None;
    }
    match Host::parse(host).ok()? {
        Host::Domain(ascii) => {
            let fits = ascii.len() <= MAX_HOST_BYTES
                && ascii.split('.').all(|label| label.len() <= MAX_LABEL_BYTES);
            fits.then_some(ascii)
        }
        // A browser also accepts octal, hex or fewer than four parts. Those forms are refused here.
        Host::Ipv4(_) | Host::Ipv6(_) => Some(host.parse::<Ipv4Addr>().ok()?.to_string()),
    }
}

fn is_plain_label(label: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c) || is_plain_letter(c);
    // IDNA 2003 and 2008 disagree on these, and on the joiners, which are no letters.
    !label.is_empty()
        && !label.contains(['ß', 'ẞ', 'ς'])
        && label.chars().flat_map(char::to_lowercase).all(is_plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn origins_are_compared_as_parsed() {
        for (written, meant) in [
            ("HTTPS://Example.COM.:443", Ok("https://example.com")),
            ("http://example.com:443", Ok("http://example.com:443")),
            ("https://Bücher.example", Ok("https://xn--bcher-kva.example")),
            ("https://пример.испытание", Ok("https://xn--e1afmkfd.xn--80akhbyknj4f")),
            ("https://例え.テスト", Ok("https://xn--r8jz45g.xn--zckzah")),
            ("http://[0:0::1]:8080", Ok("http://[::1]:8080")),
            ("https://*.a.test:8443", Ok("https://*.a.test:8443")),
            ("ftp://a.test", Err("forbidden_scheme")),
            ("https://me@a.test", Err("userinfo")),
            ("https://:1", Err("empty_host")),
            ("https://a.test:0", Err("invalid_port")),
            ("https://a.test:", Err("invalid_port")),
            ("https://a\n.test", Err("control_character")),
            ("https://a.test\\.b.test", Err("malformed")),
            ("a.test", Err("malformed")),
            ("https://a.test/", Err("trailing_data")),
            ("https://*.test", Err("wildcard")),
            ("https://a.*.test", Err("wildcard")),
            ("https://*.1.2.3.4", Err("wildcard")),
        ] {
            assert_eq!(
                Pattern::parse(written).map(|it| it.to_string()),
                meant.map(Into::into),
                "{written}"
            );
        }
        for host in [
            "faß.test",
            "a\u{200D}.test",
            "ａ.test",
            "0x7f.1",
            "2130706433",
            "127.1",
            "010.0.0.1",
            "[fe80::1%25e]",
            "a..b",
            "%61.test",
        ] {
            assert_eq!(Origin::parse(&format!("http://{host}")), Err("invalid_host"), "{host}");
        }
    }

    #[test]
    fn a_wildcard_covers_subdomains_on_its_scheme_and_port_only() {
        let pattern = Pattern::parse("https://*.a.test").unwrap();
        let matches = |origin| pattern.matches(&Origin::parse(origin).unwrap());
        assert!(["https://x.a.test", "https://y.x.a.test"].into_iter().all(matches));
        assert!(
            !["https://a.test", "https://xa.test", "http://x.a.test", "https://x.a.test:1"]
                .into_iter()
                .any(matches)
        );
    }

    #[test]
    fn local_names_and_addresses_are_not_public() {
        let is_public = |host| Origin::parse(&format!("http://{host}")).unwrap().is_public();
        assert!(["example.com", "8.8.8.8", "[2606:4700::1]"].into_iter().all(is_public));
        let names = ["localhost", "a.localhost", "nas.local", "wiki", "db.internal", "a.home.arpa"];
        let addresses = [
            "127.0.0.1",
            "0.0.0.0",
            "10.1.1.1",
            "169.254.1.1",
            "100.64.0.1",
            "[::1]",
            "[fd00::1]",
            "[::ffff:10.0.0.1]",
        ];
        assert!(!names.into_iter().chain(addresses).any(is_public));
    }
}
