//! Ways of writing a design system, or code against one, that are easy to misread.

use serde_json::json;

use super::{Shelf, build, column, lab_with};

#[test]
fn an_import_counts_only_outside_comments_and_under_its_media_query() {
    let index = r#"@import "a.css"; @import url(b.css) (prefers-color-scheme: dark);
        @import "c.css" print; /* @import "d.css"; */"#;
    let mut shelf = Shelf::with(&[
        ("package.json", r#"{ "style": "index.css" }"#),
        ("index.css", index),
        ("a.css", ":root { --ink: #111 }"),
        ("b.css", ":root { --ink: #222 }"),
        ("c.css", ":root { --ink: #333 }"),
        ("d.css", ":root { --ink: #444 }"),
    ]);
    assert_eq!(shelf.token("--ink", "")["value"], "#111");
    assert_eq!(shelf.token("--ink", "dark")["value"], "#222");
}

#[test]
fn a_system_may_start_dark_and_an_attribute_may_have_one_value() {
    let sheet =
        ":root { --ink: #eee; --paper: #000 } [data-theme=light] { --ink: #111; --paper: #fff }
        [data-contrast=high] { --ink: #fff; --paper: #001 } .promo { --ink: red }";
    let mut shelf = Shelf::with(&[("theme.css", sheet)]);
    for (theme, ink) in [("", "#eee"), ("light", "#111"), ("high", "#fff")] {
        assert_eq!(shelf.token("--ink", theme)["value"], ink, "{theme}");
    }
    build(&shelf.lab, &[])
        .says("`--ink`: other values under a class or an attribute were left out");
}

#[test]
fn tokens_studios_expressions_become_css_or_are_reported() {
    let tokens = json!({
        "blue": { "value": "#0000ff", "type": "color" },
        "step": { "value": "4", "type": "spacing" },
        "double": { "value": "{step} * 2", "type": "spacing" },
        "faded": { "value": "rgba({blue}, 0.5)", "type": "color" },
        "pale": { "value": "{blue}", "type": "color", "$extensions": { "a": { "modify": { "type": "lighten" } } } },
        "green": { "vlaue": "#0f0", "type": "color" },
    });
    let mut shelf = Shelf::with(&[("tokens.json", &tokens.to_string())]);
    assert_eq!(shelf.token("double", "")["value"], "calc(4px * 2)");
    assert_eq!(shelf.token("faded", "")["hex"], "#0000ff80");
    assert_eq!(shelf.miss("get_tokens", json!({ "name": "pale" }))["error"], "token.unknown");
    build(&shelf.lab, &[])
        .says("pale: has a colour modifier")
        .says("green: has a `type` but no `value`");
}

#[test]
fn components_outside_the_usual_folders_are_reported_and_can_be_brought_in() {
    let button = ("src/Button.tsx", "export function Button(p: { a?: string }) { return <b /> }");
    let sheet = ("theme.css", ":root { --ink: #111 }");
    build(&lab_with(&[button, sheet]), &[]).says("`src/Button.tsx`: in no folder of components");
    let configured = build(&lab_with(&[button, ("catalog.toml", "components = ['src']")]), &[]);
    assert_eq!(configured.exits(0).says("1 component").stderr, "");
}

#[test]
fn a_packages_parts_and_props_are_judged_and_another_packages_are_not() {
    let index = "type Tone = Exclude<'calm' | 'loud' | 'old', 'old'>;
        export function Button(p: Factory<{ props: { tone?: Tone }; defaultRef: Node }>) { return <b /> }
        function Root() { return <i /> }
        export const Dialog = { Root };";
    let mut shelf = Shelf::with(&[
        ("package.json", r#"{ "name": "kit" }"#),
        ("src/index.tsx", index),
        ("kit.css", ".btn { top: 0 } .btn-primary { top: 0 }"),
    ]);
    assert_eq!(column(&shelf.component("button")["props"], "name"), json!(["tone"]));
    for (code, rules) in [
        ("import { Button } from 'kit'; <Button tone='old' />", "unknown-value"),
        ("import { Button } from '@other/kit'; <Button tone='old' />", ""),
        (
            "import { Dialog } from 'kit'; <Dialog.Root><Dialog.Header /></Dialog.Root>",
            "unknown-component",
        ),
        ("const same = <T,>(it: T) => it;", ""),
        ("$('.btn-primry'); <a className='btn-primry' />", "unknown-class"),
        ("<style>.btn-primry { top: 0 }</style><a className='btn-primry' />", ""),
    ] {
        shelf.finds("tsx", code, rules);
    }
}
