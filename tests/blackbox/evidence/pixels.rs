//! Pictures, which cross only for a root named by `--show-pixels`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use image::ImageFormat::{Jpeg, Png};
use image::{GenericImageView, GrayImage, RgbaImage};
use serde_json::{Value, json};

use super::{Desk, codes};
use crate::support::documents::{SOME_TEXT, encoded, file, noise, pdf, pdf_of, request, stream};
use crate::support::server::payload;
use crate::support::{CANARY, Lab};

fn showing() -> Desk {
    Desk::of(Lab::new(), &["--show-pixels", "lab"])
}

fn pictures(result: &Value) -> Vec<Vec<u8>> {
    let items = &result["content"].as_array().unwrap()[1..];
    assert!(items.iter().all(|item| item["type"] == "image"));
    items.iter().map(|item| STANDARD.decode(item["data"].as_str().unwrap()).unwrap()).collect()
}

/// Dark on the left as stored, so dark at the top once turned. Its EXIF holds the marker.
fn rotated_photo() -> Vec<u8> {
    let plain =
        encoded(GrayImage::from_fn(64, 32, |x, _| [if x < 32 { 0 } else { 255 }].into()), Jpeg);
    let exif = [
        b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0",
        CANARY.as_bytes(),
    ]
    .concat();
    [&plain[..2], b"\xFF\xE1\0", &[u8::try_from(exif.len() + 2).unwrap()], &exif, &plain[2..]]
        .concat()
}

#[test]
fn without_the_grant_no_pixel_comes_back() {
    let lab = Lab::new();
    let other = format!("other={}", lab.folder("other"));
    let mut desk = Desk::of(lab, &["--root", &other, "--show-pixels", "other"]);
    desk.lab.put("root/photo", rotated_photo());
    desk.lab.put("root/scan", pdf(&["0 0 9 9 re f"]));
    let result = desk.call(request(json!([file("photo", "image"), file("scan", "pdf")])));
    assert!(pictures(&result).is_empty() && !result.to_string().contains("visualPayload"));
    let expected = json!({ "kind": "image", "width": 64, "height": 32, "mimeType": "image/jpeg", "exifOrientation": 6, "displayWidth": 32, "displayHeight": 64 });
    assert_eq!(payload(&result)["normalizedEvidence"][0]["references"][0], expected);
}

#[test]
fn an_image_comes_back_upright_without_its_metadata_or_hidden_pixels() {
    let mut desk = showing();
    desk.lab.put("root/photo", rotated_photo());
    desk.lab.put("root/hidden", encoded(RgbaImage::from_pixel(2, 2, [9, 9, 9, 0].into()), Png));
    let result = desk.call(request(json!([file("photo", "image"), file("hidden", "image")])));
    let [photo, hidden] = &pictures(&result)[..] else { panic!() };
    assert!(
        [CANARY, "Exif", "eXIf"]
            .iter()
            .all(|trace| memchr::memmem::find(photo, trace.as_bytes()).is_none())
    );
    let upright = image::load_from_memory(photo).unwrap();
    assert!(
        upright.dimensions() == (32, 64)
            && upright.get_pixel(16, 8)[0] < 50
            && upright.get_pixel(16, 56)[0] > 200
    );
    assert_eq!(image::load_from_memory(hidden).unwrap().get_pixel(0, 0).0, [255; 4]);
    let visual = &payload(&result)["normalizedEvidence"][0]["visualPayload"];
    assert_eq!(
        json!([visual["sha256"], visual["contentIndex"]]),
        json!([guichet_protocol::sha256_hex(photo), 1])
    );
}

#[test]
fn a_large_image_is_scaled_to_2000_pixels_and_a_megabyte() {
    let mut desk = showing();
    for (width, height) in [(6_000, 1), (2_400, 900)] {
        desk.lab.put("root/large", noise(width, height, Png));
        let picture = pictures(&desk.call(request(json!([file("large", "image")])))).remove(0);
        assert!(
            picture.len() <= 750_000
                && (500..=2_000).contains(&image::load_from_memory(&picture).unwrap().width())
        );
    }
}

#[test]
fn a_page_is_drawn_with_what_it_inherits_from_the_nodes_above_it() {
    let page = |contents| format!("<< /Type /Page /Contents {contents} 0 R >>");
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>".into(),
        "<< /Type /Pages /Kids [3 0 R 4 0 R] /Count 3 /MediaBox [0 0 72 144] >>".into(),
        page(7),
        "<< /Type /Pages /Kids [5 0 R 6 0 R] /Count 2 /Rotate 90 >>".into(),
        page(8),
        page(7),
    ];
    let contents = [stream("", b""), stream("", b"0 0 72 144 re f")];
    let mut desk = showing();
    desk.lab.put("root/scan", pdf_of(&[&objects.map(String::into_bytes)[..], &contents].concat()));
    let seen =
        pictures(&desk.call(request(json!([file("scan", "pdf")])))).into_iter().map(|picture| {
            let page = image::load_from_memory(&picture).unwrap();
            (page.width() > page.height(), page.get_pixel(50, 50)[0])
        });
    assert_eq!(Vec::from_iter(seen), [(false, 255), (true, 0), (true, 255)]);
}

#[test]
fn only_pages_without_text_are_rendered_and_only_four_in_a_call() {
    let mut desk = showing();
    desk.lab.put("root/scan", pdf(&[&[SOME_TEXT][..], &["0 396 306 396 re f"; 5]].concat()));
    desk.lab.put("root/photo", rotated_photo());
    let result = desk.call(request(json!([file("scan", "pdf"), file("photo", "image")])));
    let (pages, entries) = (pictures(&result), payload(&result)["normalizedEvidence"].take());
    let numbers: Vec<_> = entries[0]["visualPayloads"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["pageNumber"].clone())
        .collect();
    assert_eq!((pages.len(), json!(numbers)), (4, json!([2, 3, 4, 5])));
    assert!(
        [0, 1].iter().all(|entry| codes(&entries[entry]).contains(&"IMAGE_VISUAL_PAYLOAD_LIMIT"))
    );
    let page = image::load_from_memory(&pages[0]).unwrap();
    assert!(
        page.height().abs_diff(1_650) <= 1
            && page.get_pixel(100, 100)[0] == 0
            && page.get_pixel(1_200, 100)[0] == 255
    );
}
