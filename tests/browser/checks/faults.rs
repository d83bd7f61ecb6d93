//! A page that cannot be read whole is an `error`, and never a pass or `empty`.

use super::{findings, of_people, people};
use crate::support::browser::Desk;
use crate::support::browser::site::LOGIN;

/// Each page would pass if its fault were overlooked. A case is a name, a page, and what the operator is told.
fn each_is_an_error(mut desk: Desk, cases: &[(&str, String, &str)]) {
    for (name, html, _) in cases.iter().filter(|(_, html, _)| !html.is_empty()) {
        desk.site.page(&format!("/{name}"), html);
    }
    desk.site.page("/sound", &people(0..5));
    let checks = cases.iter().map(|(name, ..)| of_people(name, "seconds = 1\nmax_pages = 2"));
    desk.write_checks(&(String::from_iter(checks) + &of_people("sound", "")));
    let findings = findings(&desk);
    for ((name, _, says), finding) in cases.iter().zip(&findings) {
        assert!(
            finding.starts_with(&format!("{name} error 0 ")) && finding.contains(says),
            "{finding}"
        );
    }
    desk.serve_checks(&[]);
    assert_eq!(desk.outcomes(), [vec!["error"; cases.len()], vec!["pass"]].concat());
}

#[test]
fn a_sign_in_page_an_error_page_and_a_changed_table_are_errors() {
    let desk = Desk::counted();
    desk.site.page("/login", LOGIN);
    desk.site.route("/expired", "302 Found\r\nLocation: /login?next=/expired", "");
    desk.site.route("/moved", "302 Found\r\nLocation: /sound", "");
    desk.site.route(
        "/away",
        &format!("302 Found\r\nLocation: {}/sound", desk.site.named("other.test")),
        "",
    );
    desk.site.route("/forbidden", "403 Forbidden\r\nContent-Type: text/html", people(0..5));
    let sound = || people(0..5);
    each_is_an_error(
        desk,
        &[
            ("expired", String::new(), "not signed in"),
            ("covered", sound() + LOGIN, "not signed in"),
            ("moved", String::new(), "it led to"),
            ("away", String::new(), "other.test"),
            ("forbidden", String::new(), "HTTP status 403"),
            (
                "renamed",
                sound().replace("MFA", "Second factor"),
                r#"one has "Name", "Second factor""#,
            ),
            ("twice", sound() + &people(5..9), "several tables"),
            (
                "short",
                sound().replace("</tbody>", "<tr><td>x</td></tr>"),
                "the header has 2 cells, and it has 1",
            ),
            ("emptied", people(0..0), "may_be_empty"),
            ("alerting", sound() + "<script>alert(1)</script>", "dialog"),
        ],
    );
}

#[test]
fn rows_that_are_left_unread_are_an_error() {
    let desk = Desk::counted();
    desk.site.route(
        "/broken",
        "500 Internal Server Error\r\nContent-Type: text/html",
        people(5..9),
    );
    desk.site.page("/second", &(people(5..9) + r#"<a href="/sound">Next</a>"#));
    let with = |more: &str| people(0..5) + more;
    each_is_an_error(
        desk,
        &[
            ("failed", with(r#"<a href="/broken">Next</a>"#), "page 2: "),
            (
                "unanswered",
                with(r#"<button onclick="fetch('/broken')">Next</button>"#),
                "/broken failed",
            ),
            ("stuck", with("<button>Next</button>"), "rows of an earlier page"),
            ("long", with(r#"<a href="/second">Next</a>"#), "raise `max_pages`"),
            (
                "unknown",
                with(r#"<p class=pager><a href="/second">3</a></p>"#),
                "name that control in `next`",
            ),
            ("ranged", with("<p>1–5 of 250"), "only 5 could be read"),
            ("skipped", with("<p class=pagination><b class=active>4</b>"), "address of the first page"),
            ("distant", with(r#"<p style="margin-top: 400px"><button onclick="did('clicked')">Next</button>"#), "name that control in `next`"),
            ("folded", with("").replace("</tbody>", "<tr aria-expanded=false><td colspan=2>Administrators</td></tr>"), "folded away"),
            ("shifted", "<table><tr><th aria-hidden=true>Active<th>MFA<th>Name<tr><td>yes<td>no<td>Ada</table>".into(), "beneath its own header"),
(
                "stated",
                with("").replace("<table>", "<table aria-rowcount=900>"),
                "only 5 could be read",
            ),
            (
                "undrawn",
                format!(
                    r#"<div style="height: 500px; overflow: auto"><div style="height: 9000px">{}</div></div>"#,
                    with("")
                ),
                "still loading",
            ),
        ],
    );
}

#[test]
fn a_table_that_never_finishes_loading_is_an_error() {
    let desk = Desk::counted();
    desk.site.route("/never", "", "");
    let with = |more: &str| people(0..5) + more;
    each_is_an_error(
        desk,
        &[
            ("waiting", with("<script>fetch('/never')</script>"), "/never did not end"),
            (
                "writing",
                with("<script>fetch('/graphql', { method: 'POST' })</script>"),
                "harmless_requests",
            ),
            ("busy", with("").replace("<table>", "<table aria-busy=true>"), "still loading"),
            (
                "spinning",
                with(r#"<div class="my-spinner" style="height: 20px"></div>"#),
                "still loading",
            ),
            (
                "saying",
                people(0..0).replace("</tbody>", "<tr><td colspan=2>Loading…</td></tr>"),
                "still loading",
            ),
        ],
    );
}

#[test]
fn the_operator_can_say_what_does_not_matter() {
    let mut desk = Desk::counted();
    desk.configure(
        "harmless_requests",
        serde_json::json!([format!("POST {}/graphql", desk.site.origin())]),
    );
    desk.site.route("/never", "", "");
    desk.site.page("/polling", &(people(0..5) + "<script>fetch('/never?a'); fetch('/graphql', { method: 'POST' }).then(it => it.text())</script>"));
    desk.site
        .page("/none", &people(0..0).replace("</tbody>", "<tr><td colspan=2>No people</td></tr>"));
    desk.write_checks(
        &(of_people("polling", "ignore_requests = ['/never']")
            + &of_people("none", "may_be_empty = true")),
    );
    assert_eq!(findings(&desk), ["polling pass 5", "none empty 0"]);
}

#[test]
fn a_checks_file_that_mixes_or_misplaces_its_keys_is_refused() {
    let desk = Desk::counted();
    let files = "[sources.local]\nfile = 'a.md'\n[[checks]]\nid = 'a'\neach = 'select * from local'\nmust = 'true'\n";
    for (checks, says) in [
        (of_people("a", "") + files, "mixes local files"),
        (files.into(), "--browser excludes"),
        (of_people("a", "file = 'a.csv'"), "exactly one of"),
        (of_people("a", "format = 'csv'"), "write `download`"),
        (of_people("a", "max_pages = 0"), "from 1 to 1,000"),
        (of_people("a", "").replace("SITE", "file://"), "https://"),
        (of_people("a", "").replace("page =", "download ="), "needs a `format`"),
        (of_people("a", "").replace("SITE", "https://unlisted.test"), "unlisted.test"),
    ] {
        desk.write_checks(&checks);
        desk.run_checks(&[]).exits(2).says(says);
    }
    desk.lab.run(&["checks", "run", "checks.toml"]).exits(2).says("need --browser");
    assert!(desk.lab.refusal(&["--checks", "checks.toml"]).contains("need --browser"));
}
