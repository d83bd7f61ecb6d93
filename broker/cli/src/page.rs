//! What every printable page shares: no script, and nothing to fetch from elsewhere.

use maud::{DOCTYPE, Markup, PreEscaped, html};

const STYLE: &str = include_str!("../../../packaging/report.css");

pub fn whole(title: &str, body: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src 'self' file:";
            title { (title) }
            style { (PreEscaped(STYLE)) }
            h1 { (title) }
            (body)
        }
    };
    page.into_string() + "\n"
}
