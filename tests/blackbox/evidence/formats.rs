//! Documents, the rarer images, and the files that are only hashed.

use guichet_protocol::sha256_hex;
use image::ImageFormat::{self, Gif, Png, Tiff, WebP};
use image::codecs::gif::GifEncoder;
use serde_json::json;

use super::{Desk, why};
use crate::support::documents::{SOME_TEXT, docx, encoded, noise, pdf, utf16};
use crate::support::repository;
use crate::support::zip::Zip;

/// 30 by 20 pixels.
pub fn noise_in_colour(format: ImageFormat) -> Vec<u8> {
    encoded(image::load_from_memory(&noise(30, 20, Png)).unwrap().into_rgba8(), format)
}

fn made_elsewhere(name: &str) -> Vec<u8> {
    std::fs::read(repository("tests/fixtures/documents").join(name)).unwrap()
}

#[test]
fn any_file_has_a_hash_a_size_and_perhaps_a_format() {
    let mut desk = Desk::new();
    for (bytes, format) in [
        (Vec::new(), json!(null)),
        (b"\x7FELF\x02\x01".into(), json!(null)),
        (Zip::of([("a", "b")]).to_bytes(), json!("zip")),
        (docx(""), json!("docx")),
        (b"\x1F\x8B\x08\0\0\0\0\0".into(), json!("gz")),
        (pdf(&[SOME_TEXT]), json!("pdf")),
    ] {
        let entry = desk.examine("file", &bytes);
        assert_eq!(
            json!([entry["contentHash"], entry["counts"], entry["format"], entry["references"]]),
            json!([sha256_hex(&bytes), { "bytes": bytes.len() }, format, []])
        );
    }
}

#[test]
fn a_file_that_cannot_be_counted_still_has_its_hash_and_its_format() {
    let mut desk = Desk::new();
    let locked = [b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1".to_vec(), utf16("EncryptedPackage")].concat();
    for (kind, bytes, reason, format, advice) in [
        ("pdf", b"%PDF-1.4".to_vec(), "damaged", "pdf", "damaged"),
        ("document", locked, "needs_password", "ole", "password"),
        ("text", docx("<p/>"), "not_declared_type", "docx", "`document`"),
        ("table", pdf(&[SOME_TEXT]), "not_declared_type", "pdf", "`pdf`"),
        ("pdf", noise_in_colour(WebP), "not_declared_type", "webp", "`image`"),
        ("document", Zip::of([("a", "b")]).to_bytes(), "not_declared_type", "zip", "`file`"),
    ] {
        let error = desk.examine(kind, &bytes);
        assert_eq!(
            json!([error["reason"], error["contentHash"], error["format"], error["id"]]),
            json!([reason, sha256_hex(&bytes), format, format!("{kind} item")])
        );
        assert!(error["advice"].as_str().unwrap().contains(advice), "{error}");
    }
}

#[test]
fn one_text_has_the_same_counts_as_docx_and_as_odt() {
    let mut desk = Desk::new();
    for format in ["docx", "odt"] {
        let entry = desk.examine("document", made_elsewhere(&format!("policy.{format}")));
        assert_eq!(
            json!([entry["format"], entry["counts"], entry["references"]]),
            json!([
                format,
                { "paragraphs": 9, "words": 24, "tables": 1, "images": 1 },
                [{ "kind": "document", "startParagraph": 1, "endParagraph": 9 }],
            ])
        );
    }
}

#[test]
fn words_are_those_that_a_reader_sees() {
    let mut desk = Desk::new();
    let body = "<p><r><t>Acc</t></r><r><t>ess is</t><tab/><t>reviewed</t></r>\
        <del><r><delText>never</delText></r></del><r><instrText>PAGE</instrText></r></p><p/>";
    assert_eq!(
        desk.examine("document", docx(body))["counts"],
        json!({ "paragraphs": 1, "words": 3, "tables": 0, "images": 0 })
    );
    assert_eq!(desk.refusal("document", docx("<p>")), "INVALID_REQUEST damaged");
    assert_eq!(
        desk.refusal("document", docx("<altChunk/>")),
        "UNSUPPORTED_FORMAT unsupported_format"
    );

    let frame =
        "<draw:frame><draw:image/><draw:image/><svg:title>Our logo</svg:title></draw:frame>";
    let content = format!(
        "<text><text:p><text:title>Access policy</text:title>{frame}{frame}</text:p></text>"
    );
    let odt = Zip::of([
        ("mimetype", "application/vnd.oasis.opendocument.text"),
        ("content.xml", &content),
    ]);
    assert_eq!(
        desk.examine("document", odt.to_bytes())["counts"],
        json!({ "paragraphs": 1, "words": 2, "tables": 0, "images": 2 })
    );
    let with_old_body = Zip::of([
        ("_rels/.rels", r#"<Relationship Type="/officeDocument" Target="/word/document2.xml"/>"#),
        ("word/document.xml", "<p><t>an older text</t></p>"),
        ("word/document2.xml", "<p><t>new</t></p>"),
    ]);
    assert_eq!(desk.examine("document", with_old_body.to_bytes())["counts"]["words"], 1);
}

#[test]
fn a_scanners_tiff_has_its_pages_in_each_of_its_forms() {
    let mut desk = Desk::new();
    for (name, is_partial) in
        [("fax.tiff", false), ("fax-big.tiff", false), ("fax-reversed.tiff", true)]
    {
        let entry = desk.examine("image", made_elsewhere(name));
        assert_eq!(
            json!([entry["counts"], entry["extraction"]["partial"]]),
            json!([{ "width": 64, "height": 48, "frames": 2 }, is_partial]),
            "{name}"
        );
    }
}

#[test]
fn gif_webp_and_tiff_are_decoded_to_their_end() {
    let mut desk = Desk::new();
    for format in [Gif, WebP, Tiff] {
        let sound = noise_in_colour(format);
        let entry = desk.examine("image", &sound);
        assert_eq!(
            json!([entry["counts"], entry["references"][0]["mimeType"]]),
            json!([{ "width": 30, "height": 20 }, format.to_mime_type()])
        );
        let cut = desk.examine("image", &sound[..sound.len() / 2]);
        assert_eq!(why(&cut), "INVALID_REQUEST damaged", "{format:?}");
    }
    let (mut animation, frame) = (Vec::new(), image::Frame::new(image::RgbaImage::new(4, 4)));
    GifEncoder::new(&mut animation).encode_frames(vec![frame; 3]).unwrap();
    assert_eq!(desk.examine("image", animation)["counts"]["frames"], 3);
}
