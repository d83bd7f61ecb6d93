//! Seeded damage to files and snippets. A panic here would cost a user a build or an answer.

use guichet_protocol::catalog::{Answered, Language, MAX_RESULT_BYTES, Question, ValidateSnippet};
use serde_json::Value;

use super::build::{Folder, run};
use super::{BUILTIN, pack, tools};

const FILES: [(&str, &str); 7] = [
    ("a.resolver.json", include_str!("../../../tests/fixtures/catalog/acme.resolver.json")),
    (
        "tokens/base.tokens.json",
        include_str!("../../../tests/fixtures/catalog/tokens/base.tokens.json"),
    ),
    (
        "tokens/dark.tokens.json",
        include_str!("../../../tests/fixtures/catalog/tokens/dark.tokens.json"),
    ),
    ("theme.css", include_str!("../../../tests/fixtures/catalog/theme.css")),
    (
        "components/button.md",
        include_str!("../../../tests/fixtures/catalog/components/actions/button.md"),
    ),
    ("adr/0001-a.md", include_str!("../../../tests/fixtures/catalog/docs/adr/0001-use-sass.md")),
    ("custom-elements.json", include_str!("../../../tests/fixtures/catalog/custom-elements.json")),
];

const FRAGMENTS: &str = "< > </ /> <ac-button <Button <style> </style> <!-- --> /* */ // { } {{ }} ( ) [ ] \" ' ` \\ = : ; , \
    \n \n```css\n \n```\n \n---\n # | class= style= :style= className={ css` var( --ac- --ac-space-2 color: #fff \
    rgb( 12px @apply @media bg-[ p-( -red-500 é É İ 漢 😀 \u{A0} \u{2003} \u{FE0F} $ref $value ../ light-dark( :root";

fn fragment(random: &mut fastrand::Rng) -> &'static str {
    random.choice(FRAGMENTS.split(' ').chain([" "; 8]).collect::<Vec<_>>()).unwrap()
}

#[test]
fn the_builtin_catalog_builds_without_a_remark() {
    let built = run(Folder::of(BUILTIN));
    assert_eq!((built.errors, built.warnings, built.pageless), Default::default());
    assert!(built.pack.is_some());
}

#[test]
fn a_damaged_file_gives_a_sound_pack_or_an_error() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..600 {
        let (mut files, at) = (FILES, random.usize(..FILES.len()));
        let mut text = files[at].1.to_owned();
        for _ in 0..random.usize(1..4) {
            let start = text.floor_char_boundary(random.usize(..text.len()));
            let end = text.floor_char_boundary(start + random.usize(..6));
            text.replace_range(start..end, fragment(&mut random));
        }
        files[at].1 = &text;
        let built = run(Folder::of(&files));
        assert_eq!(built.pack.is_some(), built.errors.is_empty(), "{text}");
        assert!(built.pack.is_none_or(|pack| pack::verify(&pack).is_ok()), "{text}");
    }
}

#[test]
fn any_snippet_gets_a_result_whose_places_are_in_it() {
    let pack = run(Folder::of(&FILES)).pack.unwrap();
    let (mut random, mut violations) = (fastrand::Rng::with_seed(7), 0);
    for _ in 0..4_000 {
        let code: String = (0..random.usize(1..30)).map(|_| fragment(&mut random)).collect();
        let language = *random.choice(Language::ALL).unwrap();
        let arguments = ValidateSnippet { language, code: code.clone(), theme: None, offset: None };
        let Answered::Result(text) =
            tools::answer(&pack, &Question::ValidateSnippet(arguments), MAX_RESULT_BYTES)
        else {
            panic!("{language:?} {code:?}")
        };
        let result: Value = serde_json::from_str(&text).unwrap();
        for violation in result["violations"].as_array().unwrap() {
            let [line, column] = ["line", "column"].map(|key| violation[key].as_u64().unwrap());
            let text = code.split('\n').nth(usize::try_from(line - 1).unwrap()).unwrap();
            assert!(column <= text.chars().count() as u64, "{language:?} {code:?}");
            violations += 1;
        }
    }
    assert!(violations > 150, "{violations}");
}
