//! `guichet catalog build`, on sound, bent and hostile folders.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::{Shelf, acme_lab, build, lab_with, put};
use crate::support::{CANARY, Lab};

fn pack(lab: &Lab) -> String {
    fs::read_to_string(lab.path("pack")).unwrap()
}

/// The build must fail with these words, and leave no pack.
#[track_caller]
fn refuses(files: &[(&str, &str)], words: &str) {
    let lab = lab_with(files);
    lab.put(
        "outside.json",
        json!({ "secret": { "$type": "string", "$value": CANARY } }).to_string(),
    );
    let ran = build(&lab, &[]).exits(1).says(words).says("no pack was made");
    assert!(!ran.stderr.contains(CANARY) && !fs::exists(lab.path("pack")).unwrap());
}

fn resolver(source: &str) -> String {
    json!({ "version": "2025.10", "resolutionOrder": [{ "sources": [{ "$ref": source }] }] })
        .to_string()
}

#[test]
fn the_same_files_give_the_same_pack_anywhere() {
    let labs =
        [acme_lab(&[]), acme_lab(&[("node_modules/x/README.md", "# X"), (".git/a.md", "# A")])];
    for lab in &labs {
        let ran = build(lab, &[]).exits(0);
        assert_eq!(ran.stderr.lines().count(), 1, "only a component's own property is left out");
        ran.says("pack: 14 tokens, 4 themes, 3 components, 17 sections, 3 decisions");
    }
    assert!(pack(&labs[0]).starts_with("guichet-catalog 2 ") && pack(&labs[0]) == pack(&labs[1]));
}

#[test]
fn check_fails_on_a_stale_pack_or_a_component_without_a_page() {
    let lab = acme_lab(&[("components/card.md", "# Card")]);
    build(&lab, &["--check"]).exits(1).says("MISSING");
    build(&lab, &[]).exits(0);
    build(&lab, &["--check"]).exits(1).says("up to date").says("marquee: NO PAGE");
    put(&lab, "docs/marquee.md", "# Marquee");
    let before = pack(&lab);
    build(&lab, &["--check"]).exits(1).says("STALE");
    assert_eq!(pack(&lab), before);
    build(&lab, &[]).exits(0);
    build(&lab, &["--check"]).exits(0);
}

#[test]
fn a_cycle_is_an_error_that_shows_its_path() {
    let aliases = json!({ "a": { "$value": "{b}" }, "b": { "$value": { "$ref": "#/a/$value" } } })
        .to_string();
    refuses(&[("t.tokens", &aliases)], "error: t.tokens: a: alias cycle: a -> b -> a");
    refuses(
        &[("t.css", ":root {\n--a: var(--b);\n--b: calc(var(--a) * 2) }")],
        "t.css: line 2: alias cycle: --a -> --b -> --a",
    );
    refuses(
        &[("t.tokens", r#"{ "a": { "$extends": "{b}" }, "b": { "$extends": "{a}" } }"#)],
        "`$extends` forms a cycle: b -> a -> b",
    );
    let to_itself = json!([{ "$ref": "#/sets/a" }, { "$ref": "#/sets/a" }]);
    let sets = json!({ "sets": { "a": { "sources": to_itself } }, "resolutionOrder": to_itself });
    refuses(&[("a.resolver.json", &sets.to_string())], "its sets refer to each other in a cycle");
}

#[test]
fn a_reference_that_leaves_the_folder_is_an_error() {
    for target in [
        "../outside.json",
        "a/../../outside.json",
        "..\\outside.json",
        "/outside.json",
        "https://acme.example/t.json",
    ] {
        let words = format!("the reference `{target}` leaves the folder");
        refuses(&[("a.resolver.json", &resolver(target))], &words);
        refuses(&[("registry.json", &json!({ "include": [target] }).to_string())], &words);
        refuses(&[("package.json", &json!({ "customElements": target }).to_string())], &words);
        refuses(&[("t.tokens", &json!({ "a": { "$ref": target } }).to_string())], &words);
    }
    refuses(
        &[("a.resolver.json", &resolver("gone.json"))],
        "`gone.json` names no file that was read",
    );
    refuses(
        &[("a.resolver.json", &resolver("t.json")), ("t.json", "{\n,")],
        "t.json: is not valid JSON (key must be a string at line 2",
    );
}

#[test]
fn links_pipes_and_huge_files_are_left_out_with_a_warning() {
    let lab = lab_with(&[("a.md", "# A"), ("huge.json", &" ".repeat((8 << 20) + 1))]);
    symlink(lab.put("secret.md", CANARY), lab.path("system/link.md")).unwrap();
    symlink(lab.root(), lab.path("system/up")).unwrap();
    lab.shell("mkfifo system/pipe.css && ln secret.md system/hard.md").exits(0);
    (build(&lab, &[]).exits(0))
        .says("link.md: is a symbolic link")
        .says("up: is a symbolic link")
        .says("hard.md: has another hard link")
        .says("pipe.css: is not a regular file")
        .says("huge.json: is larger than 8 MiB");
    assert!(!pack(&lab).contains(CANARY));
}

#[test]
fn departures_from_the_standard_are_told_with_their_place_and_the_rest_is_kept() {
    let tokens = json!({
        "old": { "$type": "color", "$value": "#0a7" },
        "wide": { "$type": "dimension", "$value": { "value": 2, "unit": "em" } },
        "ring": { "$type": "string", "$value": "0 0 {wide}", "$extensions": { "x": { "$value": 1 } } },
        "lost": { "$value": "{nowhere}" },
        "hollow": { "$type": "color" },
        "esc\u{1b}[2J": { "$value": 1 },
    });
    let lab = lab_with(&[
        ("t.tokens.json", &tokens.to_string()),
        ("package.json", r#"{ "customElements": "dist/elements.json" }"#),
        ("schema.json", r#"{ "properties": { "resolutionOrder": {} } }"#),
        ("a.css", ":root {\n--a: 1px\n--b: 2px;\n--c: var(--c) }"),
        ("registry.json", r#"{ "items": [{ "title": "Nameless" }] }"#),
    ]);
    let ran = (build(&lab, &[]).exits(0))
        .says("warning: t.tokens.json: old: is not written as `{ colorSpace, components }`")
        .says("wide: has the unit `em`")
        .says("ring: has an alias inside a longer string")
        .says("lost: refers to `nowhere`, which is no token; left out")
        .says("hollow: has a `$type` but no `$value`")
        .says("a.css: line 2: runs into the next declaration")
        .says("a.css: line 4: refers only to itself")
        .says("registry.json: item 1: lacks a `name` or a `type`")
        .says("package.json: customElements: `dist/elements.json` was not found")
        .says("4 tokens");
    assert!(!ran.stderr.contains('\u{1b}'));
    let mut shelf = Shelf::serving(lab, "pack");
    assert_eq!(shelf.token("old", "")["hex"], "#00aa77");
    assert_eq!(shelf.token("ring", "")["value"], "0 0 2em");
}

#[test]
fn aliases_and_themes_cannot_multiply_without_bound() {
    let doubled =
        |n: usize| (format!("t{}", n + 1), json!({ "$value": vec![format!("{{t{n}}}"); 2] }));
    let mut tokens: Value = (0..60).map(doubled).collect();
    tokens["t0"] = json!({ "$type": "number", "$value": 1 });
    let css: String = (0..60).map(|n| format!("--v{}: var(--v{n}) var(--v{n});", n + 1)).collect();
    let deep = format!(":root {{ {css} }} a {}", "{(".repeat(50_000));
    let lab = lab_with(&[("t.tokens", &tokens.to_string()), ("a.css", &deep)]);
    build(&lab, &["--verbose"])
        .exits(0)
        .says("t60: has over 4,000 bytes")
        .says("a.css: line 1: has over");

    let modifier = |n| json!({ "name": format!("m{n}"), "contexts": { "a": [], "b": [] } });
    let order = json!({ "resolutionOrder": Value::from_iter((0..40).map(modifier)) });
    refuses(&[("a.resolver.json", &order.to_string())], "more than 128 combinations");
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let page = "---\ntitle: Été\n---\n## Props\n\n| Name |\n|---|\n| size |\n";
    let windows = format!("\u{FEFF}{}", page.replace('\n', "\r\n").replace("# ", "#\u{A0}"));
    let lab = lab_with(&[("components/plain.md", page), ("components/DatePicker.MD", &windows)]);
    put(
        &lab,
        "components/wide.md",
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    put(&lab, "latin.md", b"# A\n\xC9t\xE9");
    build(&lab, &[]).exits(0).says("latin.md: line 2: is not UTF-8");
    let mut shelf = Shelf::serving(lab, "pack");
    for slug in ["plain", "date-picker", "wide"] {
        let component = shelf.ask("get_component", json!({ "slug": slug }));
        assert_eq!(
            json!([component["title"], component["props"][0]["name"]]),
            json!(["Été", "size"])
        );
    }
}

#[test]
fn front_matter_is_yaml_or_toml_and_a_mistake_in_it_is_said() {
    let pages = [
        ("escaped", "---\ntags: [a, {title: no}]\nTitle: \"\\u00C9t\\u00E9\" # why\n---\n", "Été"),
        ("folded", "---\nmeta:\n  title: no\ntitle: >\n  Two\n  lines\n---\n", "Two lines"),
        ("number", "---\ntitle: 007\n---\n", "007"),
        ("toml", "+++\ntitle = '''Top'''\n[extra]\ntitle = 'no'\n+++\n", "Top"),
        ("broken", "---\ntitle: Kept\ndescription: Use: never\n---\n", "Kept"),
    ];
    let lab = lab_with(&[]);
    for (slug, page, _) in pages {
        put(&lab, &format!("components/{slug}.md"), page);
    }
    build(&lab, &[]).exits(0).says("broken.md: front matter: is not valid YAML");
    let mut shelf = Shelf::serving(lab, "pack");
    for (slug, _, title) in pages {
        assert_eq!(shelf.ask("get_component", json!({ "slug": slug }))["title"], title);
    }
}

#[test]
fn a_mistake_in_the_configuration_is_an_error() {
    for (config, words) in [
        ("\nprefx = 'a'", "catalog.toml: line 2: unknown field `prefx`"),
        ("version = 2", "version: this release reads only 1"),
        ("[rules]\nshadows = 'error'", "line 2: unknown variant `shadows`"),
        (
            "pairs = [{ foreground = '--a', background = '--b' }]",
            "pair 1: `--b` is not a colour token",
        ),
    ] {
        refuses(&[("catalog.toml", config), ("a.css", ":root { --a: red }")], words);
    }
    refuses(&[("catalog.toml", "exclude = ['old/']"), ("old/a.md", "# A")], "found no token");
}

#[test]
fn a_bad_folder_or_output_is_named() {
    let lab = lab_with(&[("a.md", "# A")]);
    lab.run(&["catalog", "build", "gone", "-o", "pack"]).exits(2).says("gone: No such file");
    lab.run(&["catalog", "build", "system/a.md", "-o", "pack"]).exits(2).says("Not a directory");
    lab.run(&["catalog", "build", "system", "-o", "system"]).exits(2).says("is not a regular file");
}

#[test]
fn a_prefix_that_no_property_has_is_warned_of() {
    let lab = lab_with(&[("a.css", ":root { --ac-ink: #111 }"), ("catalog.toml", "prefix = 'AC'")]);
    build(&lab, &[]).exits(0).says("no custom property begins with `--AC-`");
}
