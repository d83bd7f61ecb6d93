//! PDFs and images: what is counted, and what is refused.

use image::ImageFormat::{Gif, Jpeg, Png, Tiff, WebP};
use serde_json::json;

use super::formats::noise_in_colour;
use super::{Desk, codes};
use crate::support::documents::{SOME_TEXT, docx, noise, pdf, pdf_objects, pdf_of, stream};

/// A PDF of one page, after `change` to its catalog, tree, page and contents.
fn pdf_with(change: impl FnOnce(&mut Vec<Vec<u8>>)) -> Vec<u8> {
    let mut objects = pdf_objects(&[SOME_TEXT]);
    change(&mut objects);
    pdf_of(&objects)
}

fn replacing(object: usize, from: &str, to: &str) -> Vec<u8> {
    pdf_with(|objects| {
        let at = memchr::memmem::find(&objects[object], from.as_bytes()).unwrap();
        objects[object].splice(at..at + from.len(), to.bytes());
    })
}

/// A page that draws object 5.
fn drawing(object: Vec<u8>) -> Vec<u8> {
    pdf_with(|objects| {
        objects[2] = String::from_utf8_lossy(&objects[2])
            .replace("/Font <<", "/XObject << /X 5 0 R >> /Font <<")
            .into();
        objects[3] = stream("", b"/X Do");
        objects.push(object);
    })
}

fn in_ascii85(text: &str) -> Vec<u8> {
    let entries = format!("/Filter [/ASCII85Decode /FlateDecode] /Length {}", text.len());
    pdf_with(|objects| objects[3] = format!("<< {entries} >>\nstream\n{text}\nendstream").into())
}

const FORM: &str = "/Type /XObject /Subtype /Form /BBox [0 0 612 792]";

#[test]
fn pages_without_text_are_named_and_scans_told_from_blanks() {
    let mut desk = Desk::new();
    let entry = desk.examine(
        "pdf",
        pdf(&[
            SOME_TEXT,
            "",
            "0 0 9 9 re f",
            "BT /F 12 Tf 9 9 Td ( ) Tj ET",
            &format!("3 Tr {SOME_TEXT}"),
        ]),
    );
    assert_eq!(
        json!([entry["counts"], entry["extraction"]["partial"]]),
        json!([{ "pages": 5, "pagesWithoutText": 3 }, true])
    );
    assert_eq!(entry["references"][3], json!({ "kind": "pdf", "pageNumber": 4, "pageCount": 5 }));
    assert_eq!(codes(&entry), ["PDF_PAGE_TEXT_UNAVAILABLE"; 3]);
    assert_eq!(entry["warnings"][0]["message"], "Page 2 has no text: it is blank.");
    assert!(entry["warnings"][1]["message"].as_str().unwrap().contains("scan"));
    assert_eq!(
        desk.examine("pdf", drawing(stream(FORM, SOME_TEXT.as_bytes())))["counts"]["pagesWithoutText"],
        0
    );
}

#[test]
fn a_page_with_annotations_or_with_what_cannot_be_drawn_is_not_called_blank() {
    let mut desk = Desk::new();
    let annotated = pdf_with(|objects| {
        let field =
            "/Annots [<< /Subtype /Widget /FT /Tx /V (signed) /Rect [0 0 9 9] >>] /Contents";
        objects[2] = String::from_utf8_lossy(&objects[2]).replace("/Contents", field).into();
        objects[3] = stream("", b"");
    });
    for (bytes, words) in
        [(annotated, "annotations or form fields"), (pdf(&["/Absent sh"]), "could not be read")]
    {
        let warning = desk.examine("pdf", bytes)["warnings"][0].to_string();
        assert!(warning.contains(words) && !warning.contains("blank"), "{warning}");
    }
}

#[test]
fn a_pdf_that_can_be_read_only_in_part_gives_no_counts() {
    let mut desk = Desk::new();
    let (sound, nested) = (pdf(&[SOME_TEXT; 3]), "[".repeat(50_000) + &"]".repeat(50_000));
    let cases = [
        sound[..sound.len() / 2].to_vec(),
        [&sound[..], b"9 0 obj\n<< /Type"].concat(),
        replacing(1, "[3 0 R]", "[3 0 R 2 0 R]"),
        replacing(1, "[3 0 R] /Count 1", "[3 0 R 9 0 R] /Count 2"),
        replacing(1, "/Count 1", "/Count 2000000000"),
        replacing(2, "/Contents 4", "/Contents 9"),
        replacing(2, "/Contents", &format!("/Deep {nested} /Contents")),
        replacing(3, "/Length ", "/Length 99999999"),
        pdf_with(|objects| {
            objects[3] =
                b"<< /Filter /FlateDecode /Length 6 >>\nstream\nx\x9cKLJN\nendstream".to_vec()
        }),
        pdf(&[&format!("{nested} {SOME_TEXT}")]),
        drawing(stream(FORM, b"/X Do")),
        pdf(&[&format!("/F /x m {SOME_TEXT}")]),
        in_ascii85(r#"GapQd0MntV~>"#),
    ];
    for (position, bytes) in cases.into_iter().enumerate() {
        assert_eq!(desk.refusal("pdf", bytes), "INVALID_REQUEST damaged", "case {position}");
    }
    assert_eq!(
        desk.examine("pdf", in_ascii85(r#"GapQd0MntV_P1"`1]S$K!jD~>"#))["counts"]["pages"],
        1
    );
    assert_eq!(desk.refusal("pdf", "a text"), "INVALID_REQUEST not_declared_type");
}

#[test]
fn a_pdf_past_a_limit_is_refused_and_the_next_call_works() {
    let mut desk = Desk::new();
    let huge_image =
        "/Subtype /Image /Width 60000 /Height 60000 /ColorSpace /DeviceGray /BitsPerComponent 8";
    for (bytes, reason) in [
        (pdf(&[""; 10_001]), "page_limit"),
        (pdf(&[]), "page_limit"),
        (replacing(2, "612 792", "999999999 999999999"), "pixel_limit"),
        (drawing(stream(huge_image, b"a")), "pixel_limit"),
        (pdf(&[&" ".repeat(64_000_001)]), "expansion_limit"),
        (pdf(&[" ".repeat(60_000_000).as_str(); 5]), "expansion_limit"),
    ] {
        assert_eq!(desk.refusal("pdf", bytes), format!("LIMIT_EXCEEDED {reason}"));
    }
}

#[test]
fn a_pdf_that_cannot_be_decrypted_gives_no_counts() {
    let mut desk = Desk::new();
    let key = "ab".repeat(32);
    for (handler, expected) in [
        (
            format!("/Standard /V 1 /R 2 /P -4 /O <{key}> /U <{key}>"),
            "INVALID_REQUEST needs_password",
        ),
        (
            "/Adobe.PubSec /V 4 /SubFilter /adbe.pkcs7.s5".into(),
            "UNSUPPORTED_FORMAT unsupported_format",
        ),
    ] {
        let mut bytes = pdf(&[SOME_TEXT]);
        let at = memchr::memmem::find(&bytes, b"/Root").unwrap();
        bytes.splice(
            at..at,
            format!("/Encrypt << /Filter {handler} >> /ID [<{key}> <{key}>] ").into_bytes(),
        );
        assert_eq!(desk.refusal("pdf", bytes), expected);
    }
}

#[test]
fn an_image_is_decoded_to_its_end() {
    let mut desk = Desk::new();
    for format in [Png, Jpeg] {
        let sound = noise(300, 200, format);
        assert_eq!(desk.examine("image", &sound)["counts"], json!({ "width": 300, "height": 200 }));
        let half = &sound[..sound.len() / 2];
        assert_eq!(desk.refusal("image", half), "INVALID_REQUEST damaged");
        assert_eq!(
            desk.refusal("image", [half, &sound[sound.len() - 12..]].concat()),
            "INVALID_REQUEST damaged",
            "{format:?}"
        );
    }
    let sound = noise(300, 200, Jpeg);
    let padded = [&sound[..2], &[0, 0xFF], &sound[2..]].concat();
    assert_eq!(desk.examine("image", &padded)["counts"]["width"], 300);
    assert_eq!(
        desk.refusal("image", [&padded[..padded.len() / 2], b"\xFF\xD9"].concat()),
        "INVALID_REQUEST damaged"
    );
    assert_eq!(desk.refusal("screenshot", "GIFs of cats"), "INVALID_REQUEST not_declared_type");
}

#[test]
fn a_jpegs_header_decides_before_any_pixel_is_decoded() {
    let mut desk = Desk::new();
    let sound = noise(16, 8, Jpeg);
    let frame = memchr::memmem::find(&sound, b"\xFF\xC0").unwrap();
    let edited = |at: usize, new: &[u8]| {
        [&sound[..frame + at], new, &sound[frame + at + new.len()..]].concat()
    };
    assert_eq!(desk.refusal("image", edited(5, &[0xFF; 4])), "LIMIT_EXCEEDED pixel_limit");
    let arithmetic = desk.examine("image", edited(1, &[0xC9]));
    assert_eq!(
        (codes(&arithmetic), &arithmetic["counts"]["width"]),
        (vec!["IMAGE_NOT_DECODED"], &json!(16))
    );
}

#[test]
fn random_damage_never_gives_an_internal_error() {
    let mut desk = Desk::new();
    let mut random = fastrand::Rng::with_seed(6);
    let book =
        std::fs::read(crate::support::repository("tests/fixtures/tables/infozip-zip64.xlsx"))
            .unwrap();
    for (kind, sound) in [
        ("pdf", pdf(&[SOME_TEXT; 2])),
        ("image", noise(20, 20, Png)),
        ("image", noise(20, 20, Jpeg)),
        ("image", noise_in_colour(Gif)),
        ("image", noise_in_colour(WebP)),
        ("image", noise_in_colour(Tiff)),
        ("document", docx("<p><t>a b</t></p>")),
        ("table", book),
    ] {
        for _ in 0..60 {
            let mut bytes = sound.clone();
            (0..3).for_each(|_| bytes[random.usize(..sound.len())] = random.u8(..));
            let answer = desk.examine(kind, bytes);
            assert!(
                !answer["reason"].as_str().unwrap_or_default().starts_with("worker"),
                "{kind}: {answer}"
            );
        }
    }
}

#[test]
fn a_scan_that_cannot_be_decoded_is_not_shown_as_a_white_page() {
    let entries = "/Subtype /Image /Width 9 /Height 9 /ColorSpace /DeviceGray /BitsPerComponent 8 /Filter /DCTDecode";
    let scan = drawing(format!("<< {entries} /Length 4 >>\nstream\njunk\nendstream").into());
    let mut showing = Desk::of(crate::support::Lab::new(), &["--show-pixels", "lab"]);
    assert_eq!(showing.refusal("pdf", scan), "INVALID_REQUEST damaged");
}
