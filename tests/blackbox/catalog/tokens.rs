//! `get_tokens`, over DTCG files and style sheets.

use serde_json::{Value, json};

use super::{Shelf, acme_lab, build, column, lab_with, pick};

#[test]
fn a_token_is_found_by_any_of_its_names() {
    let mut shelf = Shelf::acme();
    for name in [
        "--ac-color-text",
        "var(--ac-color-text)",
        "color.text",
        "{color.text.$root}",
        "Color.Text",
    ] {
        assert_eq!(
            pick(&shelf.token(name, ""), "name path role type hex aliasOf source"),
            json!([
                "--ac-color-text",
                "color.text.$root",
                "color",
                "color",
                "#333333",
                "palette.ink",
                "tokens/base.tokens.json"
            ])
        );
    }
    assert_eq!(shelf.token("color.link", "")["deprecated"], "Use color.text.");
    let error = shelf.miss("get_tokens", json!({ "name": "color.surfce" }));
    assert_eq!(pick(&error, "error suggestions"), json!(["token.unknown", ["color.surface"]]));
}

#[test]
fn filters_combine() {
    let mut shelf = Shelf::acme();
    for (arguments, paths) in [
        (json!({ "role": "space" }), json!(["space.2", "space.4"])),
        (json!({ "type": "dimension", "value": "8px" }), json!(["space.2", "radius.card"])),
        (json!({ "value": "WHITE" }), json!(["palette.white", "color.surface"])),
        (json!({ "query": "LEGENDES text" }), json!(["color.text.$root"])),
        (json!({ "role": "space", "type": "color" }), json!([])),
    ] {
        assert_eq!(column(&shelf.ask("get_tokens", arguments)["tokens"], "path"), paths);
    }
    let error = shelf.miss("get_tokens", json!({ "role": "spcae" }));
    assert_eq!(
        json!([error["error"], error["suggestions"][0]]),
        json!(["token.role-unknown", "space"])
    );
    assert_eq!(shelf.miss("get_tokens", json!({ "type": "x" }))["error"], "token.type-unknown");
}

#[test]
fn a_theme_names_one_context_of_each_modifier_and_the_rest_are_defaults() {
    let mut shelf = Shelf::acme();
    for (theme, text, space) in [
        ("", "#333333", "16px"),
        ("dark", "#ffffcc", "16px"),
        ("mobile", "#333333", "12px"),
        ("dark,mobile", "#ffffcc", "12px"),
        ("Mobile, scheme=DARK", "#ffffcc", "12px"),
    ] {
        assert_eq!(shelf.token("color.text", theme)["hex"], text);
        assert_eq!(shelf.token("space.4", theme)["value"], space);
    }
    let first = shelf.ask("get_tokens", json!({}));
    assert_eq!(first["theme"], "light,desktop");
    assert_eq!(
        column(&first["modifiers"], "contexts"),
        json!([["light", "dark"], ["desktop", "mobile"]])
    );
    for theme in ["night", "light,dark"] {
        assert_eq!(shelf.miss("get_tokens", json!({ "theme": theme }))["error"], "theme.unknown");
    }
    assert_eq!(
        pick(&shelf.miss("get_tokens", json!({ "name": "space.thumb" })), "error suggestions"),
        json!(["token.not-in-theme", ["light,mobile", "dark,mobile"]])
    );
    // A style sheet beside them follows the same themes, and may use their tokens.
    assert_eq!(shelf.token("focus.ring", "dark")["value"], "0 0 0 2px #ffffcc");
    assert_eq!(shelf.token("overlay.scrim", "dark")["value"], "rgb(0 0 0 / 70%)");
}

#[test]
fn groups_extend_and_pointers_reach_into_values() {
    let px = |value: u8| json!({ "value": value, "unit": "px" });
    let tokens = json!({
        "danger": { "$extends": "{plain}", "gap": { "$value": px(9) } },
        "plain": { "$extends": "{core}", "edge": { "$value": px(1), "$deprecated": false } },
        "core": { "$type": "dimension", "$deprecated": "Old.", "gap": { "$value": px(4) }, "pad": { "$value": px(6) } },
        "a/b": { "$type": "color", "$value": { "colorSpace": "display-p3", "components": [0.25, 0.5, 0.5], "alpha": 0.5 } },
        "red": { "$type": "number", "$value": { "$ref": "#/a~1b/$value/components/0" } },
        "line": { "$type": "border", "$value": { "width": "{danger.edge}", "style": "solid", "color": "{a/b}" } },
        "bold": { "$type": "fontWeight", "$value": "semi-bold" },
        "ease": { "$type": "transition", "$value": {
            "duration": { "value": 0.2, "unit": "s" }, "delay": { "value": 0, "unit": "ms" }, "timingFunction": [0, 0, 0.5, 1] } },
    });
    let mut shelf = Shelf::with(&[("t.tokens", &tokens.to_string())]);
    for (name, expected) in [
        ("danger.gap", json!(["dimension", "9px", "Old."])),
        ("danger.pad", json!(["dimension", "6px", "Old."])),
        ("danger.edge", json!(["dimension", "1px", null])),
        ("red", json!(["number", "0.25", null])),
        ("line", json!(["border", "1px solid color(display-p3 0.25 0.5 0.5 / 0.5)", null])),
        ("bold", json!(["fontWeight", "600", null])),
        ("ease", json!(["transition", "0.2s cubic-bezier(0, 0, 0.5, 1) 0ms", null])),
    ] {
        assert_eq!(pick(&shelf.token(name, ""), "type value deprecated"), expected, "{name}");
    }
}

#[test]
fn style_sheets_give_themes_aliases_and_types() {
    let css = r#"
        @import "tailwindcss";
        @theme inline { --color-*: initial; --color-brand: var(--primary); }
        .dark { --primary: 210 40% 98%; }
        :root, :host { --primary: red; --primary: 0 0% 0% !important; --primary-foreground: #444;
          /* --gone: 1px; */ --quote: "a;b}"; --fast: var(--unset, 80ms); }
        html[data-theme="sepia"] { --primary: #704214 }
        @media (prefers-color-scheme: dark) { :root:not(.light) { --fast: 0s } }
        @media (min-width: 40rem) { :root { --fast: 9s } }
        .dark .card, .button { --local: 1px }
        @property --angle { syntax: "<number>"; inherits: false; initial-value: 3 }"#;
    let mut shelf = Shelf::with(&[("app.css", css)]);
    let first = shelf.ask("get_tokens", json!({}));
    assert_eq!(first["modifiers"][0]["contexts"], json!(["light", "dark", "sepia"]));
    assert_eq!(
        column(&first["tokens"], "value"),
        json!(["0 0% 0%", "0 0% 0%", "#444", "\"a;b}\"", "80ms", "3"])
    );
    assert_eq!(
        column(&first["tokens"], "type"),
        json!(["color", "color", "color", "string", "duration", "number"])
    );
    assert_eq!(
        pick(&first["pairs"][0], "foreground background ratio passes"),
        json!(["--primary-foreground", "--primary", 2.15, false])
    );
    assert_eq!(
        pick(&shelf.token("color.brand", "dark"), "aliasOf hex"),
        json!(["primary", "#f8fafc"])
    );
    assert_eq!(shelf.token("--color-brand", "sepia")["hex"], "#704214");
    assert_eq!(shelf.token("fast", "dark")["value"], "0s");
}

#[test]
fn file_names_and_registries_give_themes_too() {
    let token = |hex| json!({ "page": { "$type": "color", "$value": hex } }).to_string();
    let variables = json!({ "light": { "page": "#fff" }, "dark": { "page": "#000" } });
    let registry =
        json!({ "items": [{ "name": "t", "type": "registry:theme", "cssVars": variables }] });
    for files in [
        &[("theme-dark.json", &*token("#000")), ("theme-light.json", &token("#fff"))][..],
        &[
            ("themes/dark.css", ":root { --page: #000 }"),
            ("themes/base.css", ":root { --page: #fff }"),
        ],
        &[("dark-mode.css", ":root { --page: #fff } .dark { --page: #000 }")],
        &[("registry.json", &registry.to_string())],
    ] {
        let mut shelf = Shelf::with(files);
        assert_eq!(
            ["", "dark"].map(|theme| shelf.token("page", theme)["value"].take()),
            ["#fff", "#000"]
        );
    }
}

#[test]
fn the_configuration_sets_the_prefix_and_the_pairs() {
    let config = r#"
        prefix = "acme"
        exclude = ["theme.css"]
        pairs = [{ foreground = "color.text", background = "color.surface", min = 7, norm = "1.4.6" },
                 { foreground = "--acme-color-text-muted", background = "color.surface" }]"#;
    let lab = acme_lab(&[("catalog.toml", config)]);
    build(&lab, &[]).exits(0).says("pair 2: has a contrast of 3.65 in `dark,desktop`, under 4.5");
    let mut shelf = Shelf::serving(lab, "pack");
    let pairs = &shelf.ask("get_tokens", json!({ "theme": "dark" }))["pairs"];
    assert_eq!(
        pick(&pairs[0], "foreground ratio min passes"),
        json!(["--acme-color-text-muted", 3.65, 4.5, false])
    );
    assert_eq!(pick(&pairs[1], "norm passes"), json!(["1.4.6", true]));
    assert_eq!(shelf.ask("get_tokens", json!({ "role": "space" }))["pairs"], json!([]));
}

#[test]
fn pages_cover_every_token_once_however_large_each_is() {
    let token = |n: usize| {
        (
            format!("t{n}"),
            json!({ "$type": "number", "$value": n, "$description": "\"".repeat(n * 9) }),
        )
    };
    let mut shelf =
        Shelf::with(&[("t.tokens", &Value::from_iter((0..300).map(token)).to_string())]);
    let tokens = shelf.all("get_tokens", json!({ "limit": 200 }), "tokens");
    assert_eq!(column(&json!(tokens), "value"), Value::from_iter((0..300).map(|n| n.to_string())));
    assert_eq!(shelf.ask("get_tokens", json!({ "offset": 999 }))["count"], 0);
}

#[test]
fn beside_many_tokens_a_components_class_is_no_wrapper_and_a_utility_is_no_theme() {
    let declared =
        |word: &str, count| (0..count).map(|n| format!("--{word}-{n}: red;")).collect::<String>();
    let sheet = format!(
        ":root {{ {} }} .m1a2b {{ {} }} .bg-a {{ --ink-0: #111; --ink-1: #222 }} .bg-b {{ --ink-0: #333; --ink-1: #444 }}",
        declared("ink", 200),
        declared("chip", 30)
    );
    build(&lab_with(&[("theme.css", &sheet)]), &[]).exits(0).says("200 tokens, 1 theme");
}

#[test]
fn a_token_file_that_overrules_a_style_sheet_is_reported() {
    let tokens = r##"{ "ink": { "$type": "color", "$value": "#ffffff" }, "gap": { "$type": "dimension", "$value": "2px" } }"##;
    let lab =
        lab_with(&[("a.tokens.json", tokens), ("theme.css", ":root { --ink: #FFF; --gap: 3px }")]);
    build(&lab, &[]).exits(0).says("disagrees with the JSON token files on `--gap`, and they win");
}

#[test]
fn in_an_older_token_file_a_value_without_a_type_is_kept() {
    let tokens =
        r##"{ "sea": { "value": "#006699" }, "moss": { "value": "#227722", "type": "color" } }"##;
    assert_eq!(Shelf::with(&[("hues.json", tokens)]).token("sea", "")["type"], "color");
}
