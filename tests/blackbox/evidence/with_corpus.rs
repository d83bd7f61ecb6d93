//! Real files from public projects, against the facts that other tools found in them.

use serde_json::{Value, json};

use super::{Desk, codes, why};
use crate::support::documents::{file, request};
use crate::support::{Lab, corpus, read_json};

fn each(section: &str, mut check: impl FnMut(&mut Desk, &Value, &[u8])) {
    let mut desk = Desk::new();
    let expected = read_json(&corpus("evidence/expected.json"));
    assert!(expected[section][0].is_object());
    for facts in expected[section].as_array().unwrap() {
        check(
            &mut desk,
            facts,
            &std::fs::read(corpus("evidence").join(facts["file"].as_str().unwrap())).unwrap(),
        );
    }
}

#[test]
#[ignore = "needs GUICHET_CORPUS"]
fn every_pdf_has_its_pages() {
    each("pdf", |desk, facts, bytes| {
        let entry = desk.examine("pdf", bytes);
        if facts["needsPassword"] == true {
            return assert_eq!(why(&entry), "INVALID_REQUEST needs_password");
        }
        let number =
            |warning: &Value| warning["message"].as_str()?.split(' ').nth(1)?.parse::<u32>().ok();
        let without_text: Vec<_> =
            entry["warnings"].as_array().unwrap().iter().map(number).collect();
        let found = json!([entry["contentHash"], entry["counts"]["pages"], without_text]);
        assert_eq!(
            found,
            json!([facts["sha256"], facts["pageCount"], facts["pagesWithoutText"]]),
            "{}",
            facts["file"]
        );
    });
}

#[test]
#[ignore = "needs GUICHET_CORPUS"]
fn every_image_has_its_size_or_is_refused() {
    each("image", |desk, facts, bytes| {
        let entry = desk.examine("image", bytes);
        if facts["valid"] == false {
            return assert_eq!(entry["code"], "INVALID_REQUEST", "{facts}");
        }
        assert_eq!(entry["contentHash"], facts["sha256"]);
        for field in ["width", "height", "mimeType", "exifOrientation"]
            .into_iter()
            .filter(|field| facts.get(field).is_some())
        {
            assert_eq!(entry["references"][0][field], facts[field], "{facts}");
        }
        let is_exotic =
            facts["bitsPerSample"] == 12 || facts["process"].to_string().contains("arithmetic");
        assert_eq!(codes(&entry) == ["IMAGE_NOT_DECODED"], is_exotic, "{facts}");
    });
}

#[test]
#[ignore = "needs GUICHET_CORPUS"]
fn every_table_has_its_cells_and_lines() {
    each("table", |desk, facts, bytes| {
        let (table, text) = (desk.examine("table", bytes), desk.examine("text", bytes));
        let last = &table["references"].as_array().unwrap().last().unwrap()["cell"];
        let found = json!([
            table["contentHash"],
            table["counts"]["rows"],
            table["counts"]["cells"],
            last,
            table["warnings"],
            text["counts"]["lines"]
        ]);
        let expected =
            ["sha256", "rowCount", "cellCount", "lastCell", "formulaLikeCells", "textLines"]
                .map(|field| &facts[field]);
        assert_eq!(found, json!(expected));
    });
}

#[test]
#[ignore = "needs GUICHET_CORPUS"]
fn every_scan_and_decodable_image_gives_a_picture() {
    let mut showing = Desk::of(Lab::new(), &["--show-pixels", "lab"]);
    for kind in ["pdf", "image"] {
        each(kind, |desk, facts, bytes| {
            let entry = desk.examine(kind, bytes);
            let decoded = u64::from(entry["extraction"]["partial"] == false);
            let expected =
                entry["counts"]["pagesWithoutText"].as_u64().map_or(decoded, |pages| pages.min(4));
            showing.lab.put("root/item", bytes);
            let result = showing.call(request(json!([file("item", kind)])));
            assert_eq!(
                result["content"].as_array().unwrap().len() as u64,
                1 + expected,
                "{}",
                facts["file"]
            );
        });
    }
}
