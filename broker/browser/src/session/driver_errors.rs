//! What the agent is told of each error of the driver.

use guichet_protocol::browser::driver::DriverError;
use guichet_vault::{BrowserError, Code};
use serde_json::json;

use super::scrubber::Scrubber;

/// A tag, or the browser's name for an error. A page chooses its tags.
fn label(text: &str, scrubber: &Scrubber) -> Option<String> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b":_-".contains(&byte));
    Some(scrubber.clean(text, 64)).filter(|_| is_plain && !text.is_empty())
}

pub fn load_failure(named: &str, scrubber: &Scrubber) -> BrowserError {
    let label = label(named, scrubber);
    let named = label.as_deref().unwrap_or_default();
    let cause = if named.contains("_CERT_") || named.contains("_SSL_") {
        "The site's certificate or secure connection was not accepted. Tell the user, who can trust a private authority with `guichet-setup certificate add`."
    } else if named.contains("_AUTH_") {
        "The site asks for HTTP authentication (401), and refused the stored credential, or there is not exactly one for it with a user name and a password. Tell the user, who runs `guichet-setup credential add`."
    } else if named.contains("_HTTP_RESPONSE_CODE_") {
        "The site answered with an error status and no page. The origin is allowed: it may be tried again."
    } else {
        "The origin is allowed: check the address, or try again later."
    };
    Code::NavigationFailed.adding(format!("{named} {cause}").trim_start()).with("reason", label)
}

pub fn explain(error: DriverError, detail: &str, scrubber: &Scrubber) -> BrowserError {
    let label = |text| label(text, scrubber);
    match error {
        DriverError::Lost => Code::BrowserUnreachable.into(),
        DriverError::NotLoopback => Code::DebugEndpointNotLoopback.into(),
        DriverError::Taken => Code::BrowserUnreachable.saying("Another server is using the browser, which serves one at a time. Wait for it to close its tabs."),
        DriverError::Silent => Code::BrowserUnreachable.saying("The browser or the page did not answer within 30 seconds. A frozen tab can still be closed."),
        DriverError::Refused => Code::InternalError.adding("The browser refused a command."),
        DriverError::NoTab => Code::TabNotOwned.into(),
        DriverError::TooManyTabs => Code::LimitReached.saying("This server has 32 tabs open. Close one first."),
        DriverError::Dialog => BrowserError::dialog_open(),
        DriverError::Changed => Code::PageChangedDuringCapture.into(),
        DriverError::TooLarge => Code::CaptureUnavailable.saying("The page is too large to be read: its capture exceeds 30 MiB."),
        DriverError::Network => load_failure(detail, scrubber),
        DriverError::NoNode => Code::ElementStale.into(),
        DriverError::Obscured => {
            let (tag, pseudo) = detail.split_once("::").unwrap_or((detail, ""));
            Code::ElementObscured.with("touched", json!({ "tag": label(tag), "pseudo": label(pseudo) }))
        }
        DriverError::Unsupported => Code::UnsupportedElement.into(),
        DriverError::TooLong => Code::UnsupportedElement.saying("The text is longer than this field takes. Nothing was typed."),
        DriverError::NotANumber => Code::UnsupportedElement.saying("This field takes only a number, written as 12.5 or -3, with no comma, space or unit. Nothing was typed."),
        DriverError::WrongFormat => {
            let form = match detail {
                "date" => "a date, as 2026-12-31",
                "time" => "a time, as 23:59",
                "datetime-local" => "a date and time, as 2026-12-31T23:59",
                "month" => "a month, as 2026-12",
                "week" => "a week, as 2026-W52",
                "color" => "a colour, as #1a2b3c",
                _ => "a number that is one of its steps",
            };
            Code::UnsupportedElement.saying(format!("This field takes only {form}, within its bounds. It was not changed."))
        }
        DriverError::NoEarlierPage => Code::NavigationFailed.saying("This tab has no earlier page."),
        DriverError::NoOption => Code::OptionNotFound.into(),
    }
}
