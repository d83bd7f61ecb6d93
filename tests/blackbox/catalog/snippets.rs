//! `validate_snippet`.

use serde_json::{Value, json};

use super::{Shelf, acme_lab, pick};

fn violations(shelf: &mut Shelf, language: &str, code: &str) -> Vec<Value> {
    shelf.all("validate_snippet", json!({ "language": language, "code": code }), "violations")
}

/// Each case is a language, a snippet, and its violations as `rule line:column`.
#[track_caller]
fn expect(shelf: &mut Shelf, cases: &[(&str, &str, &str)]) {
    for (language, code, expected) in cases {
        let place = |it: &Value| {
            format!("{} {}:{}", it["rule"].as_str().unwrap(), it["line"], it["column"])
        };
        let found: Vec<_> = violations(shelf, language, code).iter().map(place).collect();
        assert_eq!(found.join(", "), *expected, "{language}: {code}");
    }
}

#[test]
#[rustfmt::skip]
fn every_language_gives_lines_and_columns() {
    expect(&mut Shelf::acme(), &[
        ("css", "a {\r\n  /* é */ color: #333;\r\n  padding: 0 15px }", "color-literal 2:18, length-literal 3:14"),
        ("css", "border: 1px solid Navy", "color-literal 1:19"),
        ("scss", "// color: red\n$a: #fff;\n.a { &-#{$b}:hover { color: rgb(1 2 3); } }", "color-literal 2:5, color-literal 3:29"),
        ("html", "<p\n STYLE='color:red'><style>b{gap:1rem}</style>", "inline-style 2:2, color-literal 2:15, length-literal 2:33"),
        ("jsx", "<a style={{ marginTop: 15, color: '#333' }} />", "inline-style 1:4, length-literal 1:24, color-literal 1:36"),
        ("tsx", "<a className={cn('p-[3px]', on && \"md:!bg-red-500/50\")} i={<Buton />} />", "arbitrary-value 1:19, tailwind-palette 1:36, unknown-component 1:61"),
        ("tsx", "const A = styled.a`\n  color: red;\n`", "color-literal 2:10"),
        ("vue", "<a :class=\"{ 'text-sky-50': a > b }\" />\n<style lang=\"scss\">a { color: red }</style>", "tailwind-palette 1:15, color-literal 2:31"),
        ("astro", "---\nconst a = 1\n---\n<a class:list={['[color:red]']} />", "arbitrary-value 4:18"),
        ("md", "Not `<p style>` or #fff.\n\n```css\na { color: #fff }\n```\n<p style=\"\">", "color-literal 4:12, inline-style 6:4"),
    ]);
}

#[test]
#[rustfmt::skip]
fn sound_code_has_no_violation() {
    expect(&mut Shelf::acme(), &[
        ("css", "#fad { color: var(--ac-color-text); background: transparent url(#abc); content: '#fff'; fill: currentColor }", ""),
        ("css", "a { font-family: Tan; margin: 0px; width: 300px; --ac-own: 1; top: var(--ac-own, var(--theirs)) }", ""),
        ("css", "a { color: hsl(from var(--ac-color-text) h s l / 50%); gap: var(--ac-button-gap); box-shadow: 0 0 1px }", ""),
        ("css", "a { min-height: var(--ac-space-thumb) }", ""),
        ("scss", "a { color: $red; background: rgba($blue, .5) }", ""),
        ("html", "<!-- <p style=''> --><other-thing a><script>'<p style=1>'</script><p title='<b style=1>'>", ""),
        ("tsx", "import {\n Link } from 'x'\nconst [a] = useState<Foo>()\n// <Old />\n<Link><Card.Header /><Card /></Link>", ""),
        ("jsx", "<AcButton fullWidth onClick={() => a > b} {...rest} className='data-[a=b]:p-2 bg-(--ac-color-surface)' />", ""),
        ("vue", "<ac-button :variant='v' @ac-press='go' v-if='a' aria-label='b' slot='c' />", ""),
    ]);
}

#[test]
fn a_violation_names_what_to_use_instead() {
    let mut shelf = Shelf::acme();
    for (code, rule, key, advice) in [
        ("<style>a { color: #343434 }", "color-literal", "nearest", json!("--ac-color-text")),
        (
            "<style>a { background: #fefefe }",
            "color-literal",
            "nearest",
            json!("--ac-color-surface"),
        ),
        ("<style>a { padding: 9px }", "length-literal", "nearest", json!("--ac-space-2")),
        (
            "<style>a { border-radius: 0.5rem }",
            "length-literal",
            "nearest",
            json!("--ac-radius-card"),
        ),
        ("<a class='px-[15px]'>", "arbitrary-value", "nearest", json!("--ac-space-4")),
        ("var(--ac-colr-surface)", "unknown-token", "suggestions", json!(["--ac-color-surface"])),
        ("var(--ac-color-link)", "deprecated-token", "reason", json!("Use color.text.")),
        ("<ac-buton>", "unknown-component", "suggestions", json!(["ac-button"])),
        ("<ac-marquee>", "deprecated-component", "reason", json!("Use plain text.")),
        ("<ac-button varient=a>", "unknown-attribute", "suggestions", json!(["variant"])),
        ("<ac-button kind=a>", "deprecated-attribute", "reason", json!("Use variant.")),
    ] {
        let [found] = &violations(&mut shelf, "html", code)[..] else { panic!("{code}") };
        assert_eq!(
            json!([found["rule"], found[key].get("name").unwrap_or(&found[key])]),
            json!([rule, advice])
        );
    }
}

#[test]
#[rustfmt::skip]
fn rules_of_taste_wait_for_the_configuration() {
    let cases = [
        ("css", "a { background: linear-gradient(var(--a), var(--b)) }", "gradient 1:17"),
        ("css", "a { -webkit-box-shadow: 0 0 1px; text-shadow: none; filter: blur(1px) }", "shadow 1:5, blur 1:61"),
        ("css", "a { text-transform: uppercase; letter-spacing: .1em } b { text-transform: uppercase }", "spaced-caps 1:21"),
        ("css", "@keyframes glitch {} a { margin-left: 0; float: right; margin-inline: 0 }", "retro-effect 1:1, physical-property 1:26, physical-property 1:42"),
        ("html", "<a class='shadow-md shadow-none -ml-2 rounded-lg bg-linear-45 backdrop-blur'>", "shadow 1:11, physical-property 1:33, gradient 1:50, blur 1:63"),
        ("html", "<a class='uppercase tracking-wider'><img width=1>", "spaced-caps 1:11, image-dimensions 1:38"),
        ("md", "© 1 🚀 Seamless ❤\u{FE0F}", "emoji 1:5, generic-phrase 1:7, emoji 1:16"),
    ];
    expect(&mut Shelf::acme(), &cases.map(|(language, code, _)| (language, code, "")));

    let taste = "gradient shadow blur spaced-caps retro-effect physical-property image-dimensions emoji generic-phrase";
    let rules: String = taste.split(' ').map(|rule| format!("{rule} = 'warning'\n")).collect();
    let mut shelf = Shelf::of(acme_lab(&[("catalog.toml", &format!("[rules]\n{rules}inline-style = 'off'"))]));
    expect(&mut shelf, &cases);
    let found = violations(&mut shelf, "html", "<img style=''>");
    assert_eq!((found.len(), pick(&found[0], "rule severity")), (1, json!(["image-dimensions", "warning"])));
}

#[test]
fn the_worst_snippets_are_answered_and_paged() {
    let mut shelf = Shelf::acme();
    assert_eq!(violations(&mut shelf, "css", &"color:red;".repeat(120)).len(), 120);
    for unit in [
        "{",
        "(",
        "<a b={",
        "<A ",
        "<!--",
        "var(--ac-a)",
        "> ",
        "```\n",
        "a:",
        "<a style={a:'",
        "/* ",
        "`",
        "cn(",
    ] {
        for language in ["scss", "tsx", "md"] {
            let code = unit.repeat(100_000 / unit.len());
            let result =
                shelf.ask("validate_snippet", json!({ "language": language, "code": code }));
            assert_eq!(result["valid"], result["total"] == 0 && result.get("unchecked").is_none());
        }
    }
}
