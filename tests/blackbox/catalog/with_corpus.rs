//! Two published token sets, against the values that other tools resolved.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::{Shelf, lab_copying};
use crate::support::{corpus, read_json};

/// Every number as a float, so that `1` equals `1.0`.
fn normal(value: &Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64().map(|it| (it * 1e12).round())),
        Value::Array(items) => items.iter().map(normal).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, it)| (key.clone(), normal(it))).collect()
        }
        other => other.clone(),
    }
}

fn check_contrasts(shelf: &mut Shelf, pairs: &Value, theme: &str) {
    for pair in pairs.as_array().into_iter().flatten() {
        let arguments = json!({ "foreground": pair["foreground"], "background": pair["background"], "theme": theme });
        let result = shelf.ask("check_contrast", arguments);
        let wcag = &result["wcag"];
        let gap = wcag["ratio"].as_f64().unwrap() - pair["ratio"].as_f64().unwrap();
        // Ours is rounded down to two decimals, and theirs to the nearest four.
        assert!((-0.010_05..=0.000_05).contains(&gap), "{pair} {wcag}");
        let (normal, large) = (&wcag["normalText"], &wcag["largeText"]);
        assert_eq!(
            json!([
                result["foreground"]["hex"],
                result["background"]["hex"],
                normal["aa"],
                normal["aaa"],
                large["aa"],
                large["aaa"]
            ]),
            super::pick(pair, "foregroundHex backgroundHex aaNormal aaaNormal aaLarge aaaLarge")
        );
    }
}

/// `system` is put before each theme's name.
fn check_set(shelf: &mut Shelf, set: &Value, system: &str) {
    let resolutions = set["resolutions"].as_array().unwrap();
    for resolution in resolutions {
        let contexts =
            resolution["input"].as_object().unwrap().values().map(|it| it.as_str().unwrap());
        let theme = system.to_owned() + &contexts.collect::<Vec<_>>().join(",");
        let tokens = shelf.all(
            "get_tokens",
            json!({ "theme": theme, "detail": true, "limit": 200 }),
            "tokens",
        );
        let (mut by_type, mut found) = (BTreeMap::<_, usize>::new(), Map::new());
        for token in &tokens {
            *by_type.entry(token["type"].as_str().unwrap()).or_default() += 1;
            found.insert(
                token["path"].as_str().unwrap().into(),
                json!([token["type"], token["aliasOf"], token["dtcg"]["$value"]]),
            );
        }
        let aliases = tokens.iter().filter(|token| token["aliasOf"].is_string()).count();
        assert_eq!(
            json!([tokens.len(), aliases, by_type]),
            super::pick(resolution, "tokenCount aliasCount countByType")
        );

        if let Some(changed) = resolution.get("tokens").or(resolution.get("changedTokens")) {
            let mut expected = resolutions[0]["tokens"].as_object().unwrap().clone();
            expected.extend(changed.as_object().unwrap().clone());
            assert_eq!(expected.len(), found.len());
            for (path, token) in expected {
                assert_eq!(
                    normal(&found[&path]),
                    normal(&super::pick(&token, "type aliasOf value")),
                    "{theme} {path}"
                );
            }
        }
        check_contrasts(shelf, &resolution["contrast"], &theme);
    }
}

#[test]
#[ignore = "needs GUICHET_CORPUS"]
fn each_set_gives_the_expected_tokens_and_contrasts() {
    let expected = read_json(&corpus("catalog/expected.json"));
    for (set, other) in [(0, "github-primer"), (1, "figma-sds")] {
        let lab = lab_copying(&corpus("catalog"));
        std::fs::remove_dir_all(lab.path(&format!("system/{other}"))).unwrap();
        std::fs::remove_file(lab.path(&format!("system/{other}.resolver.json"))).unwrap();
        let mut shelf = Shelf::of(lab);
        check_set(&mut shelf, &expected["sets"][set], "");
        check_contrasts(&mut shelf, &expected["literalContrast"], "light");
    }
}

#[test]
#[ignore = "needs GUICHET_CORPUS"]
fn a_set_with_flat_names_and_no_defaults_gives_the_expected_tokens_and_contrasts() {
    let expected = read_json(&corpus("catalog-spectrum/expected.json"));
    let mut shelf = Shelf::of(lab_copying(&corpus("catalog-spectrum")));
    check_set(&mut shelf, &expected["sets"][0], "");
}

#[test]
#[ignore = "needs GUICHET_CORPUS"]
fn both_sets_in_one_folder_stay_apart() {
    let expected = read_json(&corpus("catalog/expected.json"));
    let mut shelf = Shelf::of(lab_copying(&corpus("catalog")));
    check_set(&mut shelf, &expected["sets"][0], "figma-sds,");
    check_set(&mut shelf, &expected["sets"][1], "github-primer,");
}
