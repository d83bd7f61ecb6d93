//! What the catalog reads: a design system's sources, a pack, and an agent's snippet.

use std::path::Path;
use std::sync::LazyLock;

use guichet_protocol::catalog::{Answered, Language, MAX_RESULT_BYTES};
use guichet_protocol::sha256_hex;
use guichet_workers::internals::{Folder, answer, build_pack, export_catalog, verify_pack};
use serde_json::{Value, json};

use super::{assert_believed, files_in, fixtures};

/// Between the files of a folder that is written as one text. Each begins with a line that names it.
const SEPARATOR: &str = "\0";
const SNIPPET: &str =
    r#"<ac-button size="x" class="p-[9px]" style="color: #123; gap: var(--ac-space-2)">"#;

static PACK: LazyLock<String> = LazyLock::new(|| built(&as_text("catalog".as_ref())).unwrap());

fn as_text(folder: &Path) -> String {
    let top = fixtures().join(folder);
    let file = |path: &Path| {
        let name = path.strip_prefix(&top).unwrap().display();
        format!("{name}\n{}", String::from_utf8_lossy(&std::fs::read(path).unwrap()))
    };
    Vec::from_iter(files_in(folder).iter().map(|path| file(path))).join(SEPARATOR)
}

fn built(folder: &str) -> Option<String> {
    let files = folder.split(SEPARATOR).filter_map(|file| file.split_once('\n'));
    let built = build_pack(Folder::of(&Vec::from_iter(files)));
    assert_believed("catalog-build", &built);
    assert_eq!(built.pack.is_some(), built.errors.is_empty());
    built.pack
}

/// Whether the tool gave a result.
fn is_answered(pack: &str, question: Value) -> bool {
    let answered = answer(pack, &serde_json::from_value(question).unwrap(), MAX_RESULT_BYTES);
    assert_believed("catalog", &answered);
    let Answered::Result(text) = answered else { return false };
    assert!(serde_json::from_str::<Value>(&text).unwrap().is_object());
    true
}

pub fn system_seeds() -> Vec<Vec<u8>> {
    let cases = fixtures().join("catalog-cases").read_dir().unwrap();
    let mut folders = Vec::from_iter(cases.map(|case| case.unwrap().path()));
    folders.sort();
    folders.iter().map(|folder| as_text(folder).into()).collect()
}

/// A build fails with an error, or gives a pack that a server opens.
pub fn systems(bytes: &[u8]) -> bool {
    let pack = built(&String::from_utf8_lossy(bytes));
    pack.inspect(|pack| assert!(verify_pack(pack).is_ok())).is_some()
}

/// Without the header, which [`packs`] writes, so that damage gets past the digest.
pub fn pack_seeds() -> Vec<Vec<u8>> {
    vec![PACK.split_once('\n').unwrap().1.into()]
}

/// A pack that passes its check, whoever sealed it, answers every tool.
pub fn packs(bytes: &[u8]) -> bool {
    let body = String::from_utf8_lossy(bytes);
    let pack = format!("guichet-catalog 2 {}\n{body}", sha256_hex(body.as_bytes()));
    let Ok(catalog) = verify_pack(&pack) else { return false };
    assert_believed("catalog-build", &export_catalog(&catalog));
    for question in [
        json!({ "list_components": {} }),
        json!({ "get_component": { "slug": "button" } }),
        json!({ "get_tokens": { "detail": true } }),
        json!({ "get_tokens": { "query": "color", "theme": "dark" } }),
        json!({ "check_contrast": { "foreground": "#777", "background": "color.bg" } }),
        json!({ "check_contrast": { "foreground": "#777", "background": "gray" } }),
        json!({ "validate_snippet": { "language": "html", "code": SNIPPET } }),
        json!({ "search_docs": { "query": "use" } }),
        json!({ "get_decision": { "id": "1" } }),
        json!({ "get_decision": { "query": "sass" } }),
    ] {
        is_answered(&pack, question);
    }
    true
}

/// The first byte chooses the language.
pub fn snippet_seeds() -> Vec<Vec<u8>> {
    let codes = [
        SNIPPET,
        "<style>/* é */ a { color: rgb(1 2 3 / 50%); --x: calc(1px * 2) }</style><!-- b -->",
        "import { Button } from 'a';\nconst b = cva(`p-2 ${c}`);\n<Button size={'x'} style={{ gap: 3 }} />",
        "# A\n\n```css\n@apply p-2; b { margin: 3px }\n```\n`#fff`",
    ];
    let seed = |language, code: &str| [&[language], code.as_bytes()].concat();
    (0..8).flat_map(|language| codes.map(|code| seed(language, code))).collect()
}

/// Any text gets a result, in any language.
pub fn snippets(bytes: &[u8]) -> bool {
    let Some((at, code)) = bytes.split_first() else { return false };
    let Ok(code) = str::from_utf8(code) else { return false };
    let language = Language::ALL[usize::from(*at) % Language::ALL.len()];
    assert!(is_answered(
        &PACK,
        json!({ "validate_snippet": { "language": language, "code": code } })
    ));
    true
}
