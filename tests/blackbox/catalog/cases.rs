//! Small systems, each made to show one habit of published ones. They are in `tests/fixtures/catalog-cases`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{Shelf, build, column, lab_copying, lab_with, pick, put};
use crate::support::{Lab, read_json, repository};

fn lab(case: &str) -> Lab {
    lab_copying(&repository("tests/fixtures/catalog-cases").join(case))
}

fn shelf(case: &str) -> Shelf {
    Shelf::of(lab(case))
}

impl Shelf {
    pub(super) fn component(&mut self, slug: &str) -> Value {
        self.ask("get_component", json!({ "slug": slug }))
    }

    fn validated(&mut self, language: &str, code: &str) -> Value {
        self.ask("validate_snippet", json!({ "language": language, "code": code }))
    }

    /// Asserts the rules that the code breaks, with spaces between. With none, it must be valid.
    #[track_caller]
    pub(super) fn finds(&mut self, language: &str, code: &str, rules: &str) -> Value {
        let mut result = self.validated(language, code);
        assert_eq!(
            column(&result["violations"], "rule"),
            Value::from_iter(rules.split_whitespace()),
            "{code}"
        );
        assert_eq!(result["valid"], rules.is_empty(), "{result}");
        result["violations"].take()
    }

    fn slugs(&mut self) -> Value {
        column(&self.ask("list_components", json!({}))["components"], "slug")
    }

    fn contexts(&mut self) -> Value {
        column(&self.ask("get_tokens", json!({}))["modifiers"], "contexts")
    }
}

#[test]
fn classes_are_looked_up_and_a_misspelt_one_gets_its_near_names() {
    let mut shelf = shelf("m1-classes");
    assert_eq!(shelf.slugs(), json!(["btn", "field"]));
    for name in ["btn", "k-btn", ".k-btn--quiet"] {
        assert_eq!(shelf.component(name)["classes"], json!(["k-btn", "k-btn--quiet"]));
    }
    let code = r#"<button class="k-btn k-btn--quite k-feild mine">Go</button>"#;
    let found = shelf.finds("html", code, "unknown-class unknown-class");
    assert_eq!(
        [&found[0]["suggestions"][0], &found[1]["suggestions"][0]],
        ["k-btn--quiet", "k-field"]
    );
    shelf.finds("html", "<style>.k-own { top: 0 }</style><p class='k-own'>", "");
    assert_eq!(
        shelf.miss("get_component", json!({ "slug": "k-feild" }))["suggestions"][0],
        "k-field"
    );
}

#[test]
fn classes_without_a_prefix_are_reported_only_when_they_are_a_slip_away() {
    let css = ".btn { top: 0 } .btn-primary { --btn-bg: #00f; --btn-color: #fff } \
        .btn-danger { --btn-bg: #f00; --btn-color: #fff } .mb-3 { margin: 1rem !important }";
    let mut shelf = Shelf::with(&[("kit.css", css)]);
    assert_eq!(json!([shelf.slugs(), shelf.contexts()]), json!([["btn"], []]));
    shelf.finds("html", "<a class='btn btn-primry'>", "unknown-class");
    shelf.finds("html", "<a class='btn btn-checkout mb-3 hero' style='--btn-bg: inherit'>", "");
}

#[test]
fn props_come_from_typescript_and_examples_from_stories() {
    let mut shelf = shelf("m2-react-source");
    assert_eq!(shelf.slugs(), json!(["chip", "chip-row", "meter"]));
    let chip = shelf.component("chip");
    assert_eq!(
        pick(&chip, "status group use avoid examples"),
        json!([
            "deprecated",
            "labels",
            ["keep it short"],
            ["make it clickable"],
            ["<Chip tone=\"loud\" />"]
        ])
    );
    assert_eq!(
        chip["props"],
        json!([
            { "name": "tone", "type": "\"calm\" | \"loud\"", "fallback": "\"calm\"", "description": "How loud it is." },
            { "name": "bold", "type": "boolean", "description": "", "deprecated": "Use tone." },
        ])
    );
    assert_eq!(
        pick(&shelf.component("meter")["props"][0], "name type"),
        json!(["value", "number"])
    );
    // Only what a registry or a manifest lists must have a page.
    build(&shelf.lab, &["--check"]).exits(0);
}

#[test]
fn an_index_says_what_is_public_and_types_are_followed_across_files() {
    let button = r#"
        import type { Base } from "../types";
        const look = cva("a", { variants: { tone: { calm: "b", loud: "c" } }, defaultVariants: { tone: "calm" } });
        interface Props extends Omit<Base, "secret">, VariantProps<typeof look> {}
        /** Starts an action. */
        const Button = forwardRef<HTMLButtonElement, Props>(({ size = "s" }, ref) => <a />);
        export default memo(Button);"#;
    let stories = "export default { component: Button, args: { size: 's' } };\n\
        export const Big = { args: { size: 'm', busy: true, children: 'Go' } };";
    let lab = lab_with(&[
        ("package.json", r#"{ "name": "@kit/react" }"#),
        (
            "src/index.ts",
            "export { default as Button } from './parts/button.js'; export * as Menu from './parts/menu';",
        ),
        (
            "src/types.ts",
            "const SIZES = ['s', 'm'] as const; export type Base = { size?: (typeof SIZES)[number]; secret: 1 };",
        ),
        ("src/parts/button.tsx", button),
        ("src/parts/button.stories.tsx", stories),
        ("src/parts/menu.tsx", "export const Item = (p: { side: 'left' | 'right' }) => <a />;"),
        ("src/components/hidden.tsx", "export const Hidden = () => <a />;"),
    ]);
    let mut shelf = Shelf::of(lab);
    assert_eq!(shelf.slugs(), json!(["button", "menu"]));
    let button = shelf.component("button");
    assert_eq!(column(&button["props"], "type"), json!(["\"s\" | \"m\"", "\"calm\" | \"loud\""]));
    assert_eq!(column(&button["props"], "fallback"), json!(["\"s\"", "\"calm\""]));
    assert_eq!(button["snippet"], "<Button size=\"m\" busy={true}>Go</Button>");
    shelf.finds("tsx", "<Menu.Item side='left' /> <Button size={'m'} tone={mine} />", "");
    shelf.finds("tsx", "<Menu.Item side='top' /> <Menu.Itme />", "unknown-value unknown-component");
    shelf.finds("tsx", "import { Hidden } from '@kit/react';\n<Hidden />", "unknown-component");
    shelf.finds("tsx", "import { Hidden } from 'other';\n<Hidden />", "");
}

#[test]
fn source_that_cannot_be_read_is_named() {
    let deep = format!("export const A = {}", "(".repeat(5_000));
    let lab = lab_with(&[
        ("a.md", "# A"),
        ("ui/a.tsx", "\nexport const = ;"),
        ("ui/b.tsx", &deep),
        ("ui/c.vue", ""),
        ("d.scss", ""),
    ]);
    (build(&lab, &[]).exits(0))
        .says("ui/a.tsx: line 2: is not valid TypeScript")
        .says("ui/b.tsx: has more than 200 brackets")
        .says("`ui/c.vue`: Vue and Svelte files are not read")
        .says("`d.scss`: Sass and Less are not read");
}

#[test]
fn tokens_under_a_class_are_found_and_a_components_own_are_known_by_name() {
    let lab = lab("m3-scoped-tokens");
    build(&lab, &[]).exits(0).says("`--k-btn-pad`: set only on components").says("`[selectors]`");
    let mut shelf = Shelf::serving(lab, "pack");
    assert_eq!(shelf.contexts(), json!([["day", "night"]]));
    assert_eq!(
        ["day", "night"].map(|it| shelf.token("--k-text", it)["hex"].take()),
        ["#161616", "#f4f4f4"]
    );
    assert_eq!(shelf.token("--k-space-2", "")["value"], "8px");
    shelf.finds(
        "css",
        ".a{color:var(--k-text);gap:var(--k-space-2)} .k-btn.big{margin:var(--k-btn-pad)}",
        "",
    );
}

#[test]
fn the_configuration_says_what_a_selector_means_and_which_theme_is_the_default() {
    let lab = lab("m3-scoped-tokens");
    let config =
        "default_theme = 'night'\n[selectors]\n'.k-btn' = 'density=snug'\n'.kit-root' = 'none'";
    put(&lab, "catalog.toml", config);
    let mut shelf = Shelf::of(lab);
    assert_eq!(shelf.contexts(), json!([["night", "day"], ["default", "snug"]]));
    assert_eq!(shelf.token("--k-btn-pad", "snug")["value"], "12px");
    assert_eq!(
        shelf.miss("get_tokens", json!({ "name": "--k-space-2" }))["error"],
        "token.unknown"
    );
    put(
        &shelf.lab,
        "catalog.toml",
        "default_theme = 'dusk'\nentry = ['gone.css']\n[selectors]\n'a b' = 'c'",
    );
    build(&shelf.lab, &[])
        .exits(1)
        .says("`dusk` is no theme")
        .says("`gone.css` is no style")
        .says("`a b` is not one class");
}

#[test]
fn themes_combine_on_two_axes() {
    let mut shelf = shelf("m4-two-axes");
    for (theme, brand, page) in [
        ("", "#0000aa", "#ffffff"),
        ("moss", "#005500", "#ffffff"),
        ("dark", "#8888ff", "#222222"),
        ("dark,moss", "#88ff88", "#222222"),
        ("rust, dark", "#ffaa88", "#222222"),
    ] {
        assert_eq!(
            ["--k-brand", "--k-page"].map(|it| shelf.token(it, theme)["value"].take()),
            [brand, page]
        );
    }
    assert_eq!(shelf.miss("get_tokens", json!({ "theme": "moss,rust" }))["error"], "theme.unknown");
}

#[test]
fn attributes_make_more_themes_than_a_pack_could_list() {
    let rule = |name, n| format!("[data-{name}='{name}{n}'] {{ --{name}: {n}px }}");
    let axes: String =
        ["a", "b", "c"].iter().flat_map(|name| (1..=9).map(move |n| rule(name, n))).collect();
    let lab =
        lab_with(&[("kit.css", &format!("{axes} :root {{ --sum: calc(var(--a) + var(--c)) }}"))]);
    build(&lab, &[])
        .exits(0)
        .says("729 themes")
        .says("which `a` is the default, so `a1` is; set `default_theme`");
    let result = Shelf::serving(lab, "pack")
        .ask("get_tokens", json!({ "theme": "c=c7,a4", "value": "11px" }));
    assert_eq!(
        json!([result["theme"], column(&result["tokens"], "value")]),
        json!(["default,a4,b1,c7", ["calc(4px + 7px)"]])
    );
}

#[test]
fn tokens_in_the_older_form_take_their_themes_from_a_list_or_from_folders() {
    let lab = lab("m5-legacy-value");
    assert_eq!(build(&lab, &[]).exits(0).says("3 tokens, 2 themes").stderr, "");
    let mut shelf = Shelf::serving(lab, "pack");
    assert_eq!(
        ["Sea", "Moss"].map(|it| shelf.token("action", it)["hex"].take()),
        ["#006699", "#227722"]
    );

    let brand = |hex| json!({ "brand": { "value": hex } }).to_string();
    let shared =
        json!({ "link": { "value": "{brand.value}" }, "gap": { "value": "8", "type": "spacing" } });
    let mut shelf = Shelf::with(&[
        ("tokens/brands/a/color.json", &brand("#110000")),
        ("tokens/brands/b/color.json", &brand("#220000")),
        ("tokens/shared.json", &shared.to_string()),
    ]);
    assert_eq!(
        ["", "brands=b"].map(|it| shelf.token("link", it)["hex"].take()),
        ["#110000", "#220000"]
    );
    assert_eq!(shelf.token("gap", "")["value"], "8px");
}

#[test]
fn manifests_are_read_in_the_older_form_and_with_inheritance() {
    let mut shelf = shelf("m6-wca-manifest");
    let dial = shelf.component("k-dial");
    assert_eq!(
        ["props", "slots", "events"].map(|it| &dial[it][0]["name"]),
        ["angle", "label", "k-turn"]
    );
    shelf.finds("html", "<k-dail angel='3'></k-dail>", "unknown-component");

    let module = |name: &str| {
        let class = json!({ "name": "Item", "attributes": [{ "name": name }], "superclass": { "name": "Base", "module": "/base.js" } });
        let export = json!({ "kind": "custom-element-definition", "name": format!("k-{name}"), "declaration": { "name": "Item" } });
        json!({ "path": format!("{name}.js"), "declarations": [class], "exports": [export] })
    };
    let base = json!({ "path": "base.js", "declarations": [{ "name": "Base", "attributes": [{ "name": "busy" }] }] });
    let manifest = json!({ "modules": [module("menu"), module("tree"), base] });
    let mut shelf = Shelf::with(&[("custom-elements.json", &manifest.to_string())]);
    for name in ["menu", "tree"] {
        assert_eq!(column(&shelf.component(name)["props"], "name"), json!([name, "busy"]));
    }
}

#[test]
fn pages_are_found_in_other_layouts() {
    let mut shelf = shelf("m7-singular-folder");
    assert_eq!(shelf.slugs(), json!(["knob"]));
    assert_eq!(
        pick(&shelf.component("knob"), "title examples"),
        json!(["Molette", ["<input class=\"k-knob\" type=\"range\">"]])
    );
    let files =
        [("widgets/dial.md", "# Dial"), ("catalog.toml", "components = ['widgets', 'gone']")];
    let lab = lab_with(&files);
    build(&lab, &[]).exits(0).says("1 component").says("`gone` holds no page");
}

#[test]
fn computed_colours_have_a_contrast() {
    let mut shelf = shelf("m8-computed-colour");
    let mut on_white = |foreground: &str| {
        let result =
            shelf.ask("check_contrast", json!({ "foreground": foreground, "background": "#fff" }));
        json!([result["foreground"]["hex"], result["wcag"]["ratio"]])
    };
    assert_eq!(on_white("--k-a"), on_white("oklch(50% 0.15 260)"));
    assert_eq!(on_white("--k-b"), json!(["#666666", 5.74]));
    assert_eq!(on_white("rgba(var(--k-ink-rgb),.6)"), json!(["#00000099", 5.74]));
    assert_eq!(on_white("color-mix(in srgb, red 20%, blue 20%)")[0], "#80008066");
    assert_eq!(on_white("rgb(from #102030 b g calc(r * 4))")[0], "#302040");
    assert_eq!(on_white("#006ffb")[1], 4.49);
}

#[test]
fn the_usual_pairs_are_found_and_failing_ones_are_warned_of() {
    let lab = lab("m9-default-pairs");
    (build(&lab, &[]).exits(0))
        .says("--k-body-color on --k-body-bg has a contrast of 2.84")
        .says("--k-text-on-brand on --k-brand has a contrast of 2.39");
    assert_eq!(Shelf::serving(lab, "pack").ask("get_tokens", json!({}))["pairCount"], 2);
}

#[test]
fn files_that_disagree_are_settled_by_the_entry_point_or_reported() {
    let lab = lab("s1-last-file-wins");
    build(&lab, &[])
        .exits(0)
        .says("css/kit.css: disagrees with `css/kit.sun.css` on `--k-brand`, and wins");
    assert_eq!(Shelf::serving(lab, "pack").token("--k-brand", "")["value"], "#0066aa");

    let token = |value: &str| {
        json!({ "a": { "$type": "number", "$value": value }, value: { "$value": 0 } }).to_string()
    };
    let sheets = [("a.css", ":root { --x: 1 }"), ("b.css", ":root { --x: 2 }")];
    let lab =
        lab_with(&[sheets[0], sheets[1], ("a.tokens", &token("p")), ("b.tokens", &token("q"))]);
    build(&lab, &[])
        .exits(0)
        .says("b.css: disagrees with `a.css`")
        .says("b.tokens: disagrees with `a.tokens` on `a`");
    put(&lab, "catalog.toml", "entry = ['a.css']");
    assert_eq!(Shelf::of(lab).token("--x", "")["value"], "1");
}

#[test]
fn a_value_outside_a_props_list_and_an_unknown_component_are_found() {
    let mut shelf = shelf("s2-imported-and-props");
    let found = shelf.finds("tsx", r#"<Chip tone="angry" colour="red" />"#, "unknown-value");
    assert_eq!(found[0]["suggestions"], json!(["calm", "loud"]));
    shelf.finds("tsx", "<Chip><ChipBodyy /></Chip>", "unknown-component");
    shelf.finds(
        "tsx",
        "import { Chpi } from \"@/components/chip\";\n<Chpi />",
        "unknown-component",
    );
    shelf.finds(
        "tsx",
        "import { ChipGroup } from \"@/components/chip\";\n<ChipGroup><Chip tone='loud' />",
        "",
    );
}

#[test]
fn what_the_pack_cannot_judge_is_not_called_valid() {
    let mut shelf = Shelf::with(&[("a.css", ":root { --k-a: 1; --k-b: 2 }")]);
    for (language, code, reason) in [
        (
            "tsx",
            "<Button />",
            "Line 1: Button could not be checked, because the pack has no components",
        ),
        ("html", "<k-dial>", "no manifest"),
        ("html", "<a class='k-btn'>", "no classes"),
    ] {
        let result = shelf.validated(language, code);
        assert_eq!(pick(&result, "valid total"), json!([false, 0]));
        assert!(result["unchecked"][0].as_str().unwrap().contains(reason), "{result}");
    }
    shelf.finds("html", "<their-dial class='mine'>", "");
    let result = Shelf::with(&[("a.md", "# A")]).validated("css", "a { color: var(--ink) }");
    assert!(result["unchecked"][0].as_str().unwrap().contains("no tokens"));
}

#[test]
fn what_the_systems_own_examples_do_is_no_error_but_excuses_nothing_else() {
    let example = "<div class='k-bar k-bar__end' style='width: 40%'></div>";
    let page = format!("# Bar\n\n```html\n{example}\n<p style='color: #123'>\n```");
    let css = ":root { --k-a: 1; --k-b: 2 } .k-bar { top: 0 } .k-box { top: 0 }";
    let mut shelf = Shelf::with(&[("components/bar.md", &page), ("kit.css", css)]);
    shelf.finds("html", &example.replace("40", "70"), "");
    shelf.finds(
        "html",
        "<div class='k-box' style='width: 40%'><div class='k-bar' style='top: 0'>",
        "inline-style inline-style",
    );
    shelf.finds("html", "<p style='color: #123'>", "inline-style color-literal");
}

#[test]
fn tailwind_classes_are_checked_wherever_they_are_and_its_own_names_are_known() {
    let mut shelf = shelf("s3-tailwind-classes");
    let cva = r#"const look = cva("bg-red-500 p-[13px]", { variants: { tone: { loud: "text-blue-600" } } });"#;
    shelf.finds("tsx", cva, "tailwind-palette arbitrary-value tailwind-palette");
    let found =
        shelf.finds("tsx", r#"<p className="bg-brnad bg-brand/50 text-base" />"#, "unknown-class");
    assert_eq!(found[0]["suggestions"], json!(["bg-brand"]));
    shelf.finds("css", ".a{color:hsl(var(--brand))}", "color-form");
    assert_eq!(
        shelf.validated("tsx", r##"<Box sx={{color:"#f00"}} />"##)["violations"][0]["rule"],
        "color-literal"
    );
    shelf.finds("css", ".a{padding:calc(var(--spacing) * 4)}", "");
    shelf.finds(
        "tsx",
        r#"<p className="transition-[color,box-shadow] grid-cols-[1fr_auto]" />"#,
        "",
    );
}

#[test]
fn a_suggestion_has_the_right_role_and_a_near_value_or_is_left_out() {
    let mut shelf = shelf("s4-nearest");
    let lengths =
        shelf.finds("css", ".a{padding:16px;margin:8px}", "length-literal length-literal");
    let width = shelf.finds("tsx", r#"<p className="w-[180px]" />"#, "arbitrary-value");
    let colours =
        shelf.finds("css", ".a{background:#222;color:#f0f}", "color-literal color-literal");
    for found in [&lengths[0], &lengths[1], &width[0], &colours[1]] {
        assert_eq!(found.get("nearest"), None);
    }
    assert_ne!(colours[0]["nearest"]["name"], "--k-text-body");
    let pair = json!({ "foreground": "--k-text-muted", "background": "--k-page" });
    assert_eq!(shelf.ask("check_contrast", pair)["suggestion"]["name"], "--k-text-body");
    shelf.finds("css", ".a{color:var(--k-navy);fill:hsl(var(--k-navy))}", "color-form");
}

#[test]
fn front_matter_ends_at_a_fence_with_text_after_it_and_an_open_one_is_warned_of() {
    let mut shelf = shelf("s5-front-matter");
    assert_eq!(
        pick(&shelf.component("slab"), "title status summary group"),
        json!(["Slab", "deprecated", "", "components"])
    );
    build(&lab_with(&[("a.md", "---\ntitle: A\n\n# A")]), &[]).exits(0).says("no `---` closes it");
}

#[test]
fn a_second_page_is_named_and_each_prop_has_its_owner() {
    let picker = shelf("s6-variant-pages").component("picker");
    assert_eq!(
        pick(&picker, "snippet dependencies variants"),
        json!(["<Picker id=\"x\" />", [], [{ "page": "components/b/picker.md", "dependencies": ["lib-b"] }]])
    );
    assert_eq!(column(&picker["props"], "owner"), json!(["Picker", "PickerItem"]));
}

#[test]
fn a_status_in_a_code_block_is_not_the_records() {
    let decision = shelf("s7-adr-status-in-fence").ask("get_decision", json!({ "id": "1" }));
    assert_eq!(pick(&decision, "title status"), json!(["Show a status", null]));
}

#[test]
fn double_dashes_make_no_empty_step_and_a_namespace_is_no_role() {
    let mut shelf = shelf("s8-double-dash");
    for (role, paths) in [
        ("color", json!(["t.global.color.ink"])),
        ("t", json!(["t.global.color.ink", "t.global.spacer.md"])),
    ] {
        assert_eq!(
            column(&shelf.ask("get_tokens", json!({ "role": role }))["tokens"], "path"),
            paths
        );
    }
}

#[test]
fn exclude_takes_patterns_and_one_that_matches_nothing_is_warned_of() {
    let mut shelf = shelf("s9-exclude-glob");
    assert_eq!(shelf.token("--k-brand", "")["value"], "#0066aa");
    put(&shelf.lab, "catalog.toml", "exclude = ['css/kit.moon.css']");
    build(&shelf.lab, &[]).exits(0).says("`css/kit.moon.css` matches no file");
}

#[test]
fn a_style_attribute_may_set_the_systems_properties_and_an_empty_value_is_a_value() {
    let mut sets = shelf("s10-style-sets-token");
    sets.finds("html", r#"<div style="--k-fill: 40%"></div>"#, "");
    sets.finds("tsx", r#"<div style={{ "--k-fill": fill } as Style} />"#, "");
    sets.finds("html", r#"<div style="--k-fill: 40%; top: 0"></div>"#, "inline-style");
    let code = json!({ "language": "css", "code": ".a{filter:var(--k-filter)}", "theme": "light" });
    assert_eq!(shelf("s11-empty-value").ask("validate_snippet", code)["valid"], true);
}

#[test]
fn a_broken_token_file_stops_the_build() {
    for flags in [&[][..], &["--check"]] {
        build(&lab("s12-broken-json"), flags)
            .exits(1)
            .says("trailing-comma.tokens.json: is not valid JSON")
            .says("line 1");
    }
}

#[test]
fn an_export_has_a_file_for_each_item_and_nothing_outside_its_folder() {
    let lab = lab("r1-export-items");
    let file = |path| json!({ "path": path, "type": "registry:ui", "content": "x" });
    let files = ["../up.ts", "/top.ts", ".htaccess", "run.php", "registry.json"].map(file);
    let hostile = json!({ "items": [{ "name": "bad", "type": "registry:ui", "files": files }] });
    put(
        &lab,
        "more/registry.json",
        hostile.to_string().replace("registry.json", "./registry.json"),
    );
    build(&lab, &[]).exits(0);
    let ran = lab.run(&["catalog", "export", "pack", "out"]).exits(0);
    assert_eq!(ran.stderr.matches("cannot be a file of the registry").count(), 5);
    let written = "llms.txt r/registry.json r/theme.json r/bad.json r/chip.json r/ui/chip.tsx";
    assert_eq!(
        ran.stdout.replace("out/", "").split_whitespace().collect::<Vec<_>>().join(" "),
        written
    );
    let source = fs::read_to_string(lab.path("system/ui/chip.tsx")).unwrap();
    assert_eq!(read_json(Path::new(&lab.path("out/r/chip.json")))["files"][0]["content"], source);
}
