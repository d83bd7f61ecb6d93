//! Every row is read, however a page hands them out.

use serde_json::json;

use super::{findings, of_people, people, rows};
use crate::support::browser::Desk;

/// Draws only the rows near its view, in elements that it keeps in no order.
fn virtual_list(overflow: &str, delay_ms: u32) -> String {
    format!(
        r#"<style>span {{ display: inline-block; width: 100px }}</style><div role=grid><div role=row><span role=columnheader>Name</span><span role=columnheader>MFA</span></div>
        <div id=pane style="height: 300px; overflow: {overflow}"><div id=room style="height: 1800px; position: relative"></div></div></div>
        <script>const draw = () => {{ const first = Math.floor(pane.scrollTop / 30), all = [];
            for (let n = first; n < Math.min(60, first + 11); n++) all.unshift(`<div role=row style="position: absolute; height: 30px; top: ${{30 * n}}px">
                <span role=gridcell>P${{n}}</span><span role=gridcell>${{n == 59 ? 'no' : 'yes'}}</span></div>`);
            room.innerHTML = all.join('') }};
        pane.onscroll = () => setTimeout(draw, {delay_ms}); draw()</script>"#
    )
}

#[test]
fn pagers_are_followed_to_their_end_with_or_without_their_name() {
    let desk = Desk::counted();
    let page = |path: &str, html: String| desk.site.page(path, &html);
    page("/named", people(0..10) + r#"<a href="/last">Onward!</a>"#);
    page("/renamed", people(0..10) + r#"<a href="/last" rel=next>Further</a>"#);
    page("/numbered", people(0..10) + r#"<p class=paginator><b>1</b> <a href="/last">2</a></p>"#);
    page(
        "/last",
        people(10..20)
            + r#"<ul class=pagination><li><a href="/named">1</a><li class=disabled><a href="/named">Next</a></ul>"#,
    );
    desk.site.route("/rows", "200 OK", rows(10..20));
    let fetching = |change: &str| {
        format!(
            "fetch('/rows').then(it => it.text()).then(rows => {{ list.innerHTML {change} rows; this.disabled = true }})"
        )
    };
    page(
        "/scripted",
        people(0..10)
            + &format!(
                r#"<button aria-label="Go to next page" onclick="{}">›</button>"#,
                fetching("=")
            ),
    );
    page(
        "/growing",
        people(0..10) + &format!(r#"<button onclick="{}">Load more</button>"#, fetching("+=")),
    );
    page(
        "/jumping",
        people(0..10)
            + r#"<ul class=pagination><li class=jump-next title="Next 5 Pages"><a href="/named">•••</a><li class=next><a href="/last">.</a></ul>"#,
    );
    let turning = |to: u32| {
        format!(
            "const turn = to => {{ list.innerHTML = [`{}`, `{}`][to]; [...pager.children].forEach((it, at) => it.className = at == to ? 'active' : '') }}; turn({to})",
            rows(0..10),
            rows(10..20)
        )
    };
    page(
        "/resumed",
        people(0..0)
            + &format!(
                "<p class=pagination id=pager><button onclick=turn(0)>1</button><button onclick=turn(1)>2</button></p><script>{}</script>",
                turning(1)
            ),
    );
    page("/worded", people(0..10) + r#"<a href="/last">Show 10 more people</a>"#);
    page("/ignored", people(0..10) + r#"<a href="/last">Next</a>"#);
    let sources = [
        ("named", "next = 'onward'"),
        ("renamed", "next = 'Next'"),
        ("numbered", ""),
        ("scripted", ""),
        ("growing", ""),
        ("ignored", "next = ''"),
    ];
    desk.write_checks(&String::from_iter(sources.map(|(name, keys)| of_people(name, keys))));
    assert_eq!(
        findings(&desk),
        [
            "named fail 20",
            "renamed fail 20",
            "numbered fail 20",
            "scripted fail 20",
            "growing fail 20",
            "ignored pass 10"
        ]
    );
    desk.write_checks(&String::from_iter(
        ["named", "jumping", "worded", "resumed"].map(|name| of_people(name, "next = 'onward'")),
    ));
    assert_eq!(
        findings(&desk),
        ["named fail 20", "jumping fail 20", "worded fail 20", "resumed fail 20"]
    );
    desk.run_checks(&["named"]).exits(1).says("/named, page 2, row 4");
}

#[test]
fn lists_that_scroll_are_read_to_their_end_and_so_are_frames() {
    let mut desk = Desk::counted();
    let other = desk.site.named("other.test");
    desk.configure("allowed_origins", json!([other]));
    desk.site.page("/virtual", &virtual_list("auto", 0));
    desk.site.page("/slow", &virtual_list("hidden", 150));
    desk.site.route("/rows", "200 OK", rows(100..130));
    desk.site.page("/endless", &format!(
        "<style>td {{ height: 40px }}</style>{}<p id=end>End<script>new IntersectionObserver(([it], all) => it.isIntersecting && (all.disconnect(),
         fetch('/rows').then(it => it.text()).then(rows => list.innerHTML += rows))).observe(end)</script>", people(0..100)));
    desk.site.page(
        "/late",
        &format!(
            "{}<script>setTimeout(() => list.innerHTML = `{}`, 1200)</script>",
            people(0..0),
            rows(0..20)
        ),
    );
    desk.site.page("/listening", &format!(
        "<style>td {{ height: 200px }}</style>{}<script>const batches = [`{}`, `{}`];
         onscroll = () => {{ if (scrollY + innerHeight > document.body.offsetHeight - 9) list.innerHTML += batches.shift() ?? '' }}</script>",
        people(0..6), rows(6..12), rows(12..18)));
    desk.site.page("/inner", &people(0..40));
    desk.site.page("/framed", &format!(r#"<iframe src="{other}/inner" height=400></iframe>"#));
    desk.write_checks(&String::from_iter(
        ["virtual", "slow", "endless", "late", "listening", "framed"]
            .map(|name| of_people(name, "")),
    ));
    assert_eq!(
        findings(&desk),
        [
            "virtual fail 60",
            "slow fail 60",
            "endless fail 130",
            "late fail 20",
            "listening fail 18",
            "framed fail 40"
        ]
    );
}

#[test]
fn cells_settings_and_text_are_read_as_a_person_reads_them() {
    let desk = Desk::counted();
    desk.site.page("/cells", r#"<table><tr><th colspan=2>People</th></tr><tr><th>  NAME: </th><th>M.F.A.</th></tr></table>
        <table><tr><th>  NAME: </th><th>M.F.A.</th></tr>
        <tr><td colspan=2>Administrators</td></tr>
        <tr><td>a</td><td><input type=checkbox checked disabled aria-label="Has MFA"></td></tr>
        <tr><td>b</td><td><span role=switch aria-checked=false style="display: block; width: 9px; height: 9px"></span></td></tr>
        <tr><td>c</td><td><svg class="fa fa-check fa-2x overflow-x-auto" aria-hidden=true width=9 height=9></svg></td></tr>
        <tr><td>d</td><td><img alt=False width=9 height=9 src="data:,"></td></tr>
        <tr><td></td><td></td></tr>
        <tr><td>e</td><td><select><option>Yes<option selected>No</select></td></tr>
        <tr hidden><td>filtered</td><td>no</td></tr>
        <tfoot><tr><td>Total</td><td>5</td></tr></tfoot></table>"#);
    desk.site.page("/settings", r#"<h2>Sessions</h2><dl><dt>Lifetime:<dd>8 hours<dt>Secure<dd><i class="fa fa-times" style="display: block; height: 9px"></i></dl>
        <label>Least length <input value=12></label> <label><input type=checkbox checked> Require 2FA</label>
        <fieldset><legend>Sign-up</legend><label><input type=radio name=s> Open</label><label><input type=radio name=s checked> By invitation</label></fieldset>
        <h2>Mail</h2><table><tr><th>Host</th><td>mail.test</td></tr></table><label>Password <input type=password value=CANARY-mail></label><button>Save</button>
        <p>Last <b>reviewed</b>: 2026-01-05<br>By the board</p>"#);
    desk.write_checks(
        &(of_people("cells", "")
            + r#"
        [sources.settings]
        page = "SITE/settings"
        format = "fields"
        [sources.words]
        page = "SITE/settings"
        format = "document"
        [[checks]]
        id = "settings"
        each = "select section || '/' || label || '=' || value as it from settings"
        must = "false"
        [[checks]]
        id = "words"
        each = "select text as it from words where text like '%reviewed%' or text like 'host%'"
        must = "false"
    "#),
    );
    let results = desk.run_checks(&["--json"]).exits(1).json_lines();
    let failing = |at: usize, column: &str| {
        let rows = results[at]["rows"].as_array().unwrap().iter();
        Vec::from_iter(rows.map(|row| row["values"][column].as_str().unwrap()))
    };
    assert_eq!((failing(0, "name"), &results[0]["examined"]), (vec!["b", "d", "e"], &json!(5)));
    assert_eq!(
        failing(1, "it"),
        [
            "Sessions/Lifetime=8 hours",
            "Sessions/Secure=false",
            "Sessions/Least length=12",
            "Sessions/Require 2FA=true",
            "Sign-up/Sign-up=By invitation",
            "Mail/Host=mail.test",
            "Mail/Password=<redacted>",
        ]
    );
    assert_eq!(failing(2, "it"), ["Host mail.test", "Last reviewed: 2026-01-05"]);

    let draft = desk.lab.run(&[
        "checks",
        "init",
        "--browser",
        &desk.profile_path(),
        &format!("{}/settings", desk.site.origin()),
    ]);
    desk.lab.put("checks.toml", draft.exits(0).says("# Require 2FA").stdout);
    assert_eq!(findings(&desk), ["settings-settings-can-be-read pass 7"]);
}

#[test]
fn downloads_join_with_pages_whether_the_browser_saves_or_shows_them() {
    let desk = Desk::counted();
    desk.site.page("/owners", &people(12..15));
    desk.site.route(
        "/export.csv",
        "200 OK\r\nContent-Type: text/csv\r\nContent-Disposition: attachment",
        "Staff\nNAME;team\ncanary-12;a\ncanary-14;b\n",
    );
    desk.site.route(
        "/api/staff",
        "200 OK\r\nContent-Type: application/json",
        r#"[{"name": "CANARY-12"}]"#,
    );
    desk.site.route("/gone.csv", "404 Not Found\r\nContent-Type: text/plain", "name\nCANARY-12\n");
    desk.site.page("/page.csv", "name");
    let joining = |name: &str, path: &str, keys: &str| {
        format!(
            "[sources.{name}]\ndownload = 'SITE{path}'\n{keys}\ncolumns = {{ name = 'text' }}\n\
         [[checks]]\nid = '{name}'\neach = 'select * from owners'\nmust = 'name in (select name from {name})'\n"
        )
    };
    desk.write_checks(
        &[
            of_people("owners", ""),
            joining("saved", "/export.csv", ""),
            joining("shown", "/api/staff", "format = 'json'"),
            joining("gone", "/gone.csv", ""),
            joining("page", "/page.csv", ""),
        ]
        .concat(),
    );
    let results = desk.run_checks(&["--json"]).exits(2).json_lines();
    assert_eq!([&results[1]["failing"], &results[2]["failing"]], [1, 2], "{results:?}");
    assert!(results[3]["message"].as_str().unwrap().contains("HTTP status 404"), "{results:?}");
    assert!(
        results[4]["message"].as_str().unwrap().contains("a page instead of a file"),
        "{results:?}"
    );
}
