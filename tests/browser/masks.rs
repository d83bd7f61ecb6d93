//! Masks, checked on the pixels against what the browser really painted.

use serde_json::{Value, json};

use crate::support::Lab;
use crate::support::browser::{Desk, PASSWORD, USERNAME, painted, picture};

const GREEN: [u8; 3] = [0, 255, 0];
const MASK: [u8; 3] = [40, 40, 40];
const MARK: [u8; 3] = [220, 0, 120];
const STYLE: &str = "<style>.g { background: #0f0; border: 0; outline: 0; }</style>";

/// Where the page's green is with no server in between: the control.
fn green_unmasked(desk: &Desk) -> [u32; 4] {
    let shot = desk.browser.command("/page", "Page.captureScreenshot", json!({}));
    painted(&picture(shot["data"].as_str().unwrap()), GREEN).expect("the page shows green")
}

#[track_caller]
fn assert_no_green(seen: &Value) {
    assert_eq!(seen["server"]["capture"], "ok", "{}", seen["server"]);
    assert!(picture(seen["png"].as_str().unwrap()).pixels().all(|pixel| pixel.0 != GREEN));
}

fn a_mask_fits_its_field(desk: &mut Desk) {
    const LARGE: &str = "width: 1500px; height: 2000px";
    // Of the last three, the view is stretched or scrolled for the vault, so the mask is elsewhere.
    for (body, scroll, place) in [
        ("", "0, 0", "left: 41.3px; top: 57.6px"),
        (LARGE, "0, 0", "left: 41.3px; top: 57.6px"),
        (LARGE, "700, 900", "left: 803px; top: 1011px"),
        (LARGE, "0, 0", "position: fixed; right: 0; bottom: 0"),
    ] {
        let field = format!(
            r#"<input class="g" type="password" style="position: absolute; width: 131px; height: 23px; {place}">"#
        );
        let seen = desk.show(&format!(
            r#"{STYLE}<body style="{body}">{field}<script>scrollTo({scroll})</script>"#
        ));
        assert_no_green(&seen);
        let image = picture(seen["png"].as_str().unwrap());
        assert!(
            image.width() <= 1_600
                && image.height() <= 2_000
                && image.pixels().any(|pixel| pixel.0 == MARK)
        );
        let saved = desk.ok("save_evidence", json!({ "label": "../a b" }));
        assert_eq!(saved["evidence_file"], "manual-_a_b.png");
        let evidence = desk.vault_picture(saved["evidence_path"].as_str().unwrap());
        assert!(evidence.pixels().all(|pixel| ![GREEN, MARK].contains(&pixel.0)));
        let (field, mask) = (green_unmasked(desk), painted(&evidence, MASK).unwrap());
        let fits = field.iter().zip(mask).all(|(field, mask)| field.abs_diff(mask) <= 2);
        assert!(fits || body == LARGE, "{field:?} {mask:?}");
    }
}

#[test]
fn a_mask_fits_its_field_at_each_screen_scale() {
    for scale in ["1", "1.5", "2"] {
        let flags = [&format!("--force-device-scale-factor={scale}"), "--window-size=900,1300"];
        a_mask_fits_its_field(&mut Desk::with(Lab::new(), &flags));
    }
}

#[test]
fn a_mask_fits_its_field_at_each_page_zoom() {
    for zoom in [1.25_f64, 1.5, 2.0] {
        let lab = Lab::new();
        lab.folder("browser");
        lab.folder("browser/Default");
        let preferences =
            json!({ "partition": { "default_zoom_level": { "x": zoom.ln() / 1.2_f64.ln() } } });
        lab.put("browser/Default/Preferences", preferences.to_string());
        let mut desk = Desk::with(lab, &[]);
        a_mask_fits_its_field(&mut desk);
        assert!((desk.seen["server"]["image"]["scale"].as_f64().unwrap() - zoom).abs() < 0.01);
    }
}

#[test]
fn a_field_that_moves_gives_no_image_and_no_locked_action() {
    let mut desk = Desk::new();
    let seen = desk.show(
        r#"<button>Delete</button><input id="f" type="password" style="position: absolute; top: 90px">
        <script>let x = 0; setInterval(() => f.style.left = (x += 0.05) + "px", 1)</script>"#,
    );
    assert_eq!((&seen["server"]["capture"], seen.get("png")), (&json!("unavailable"), None));
    assert!(
        desk.tree().contains("Delete")
            && seen["server"]["notices"].to_string().contains("withheld")
    );
    desk.fails("capture_unavailable", "save_evidence", json!({ "label": "x" }));
    desk.fails("capture_unavailable", "click", desk.on("Delete", json!({})));
}

#[test]
fn frames_give_no_text_and_are_covered() {
    let mut desk = Desk::new();
    desk.site
        .page("/inner", r#"<body style="background: #0f0"><p>FRAMED</p><button>Inside</button>"#);
    let other = desk.site.named("other.test");
    let seen = desk.show(&format!(
        r#"<iframe src="/inner"></iframe><iframe src="{other}/inner" aria-hidden="true"></iframe>
        <iframe src="{other}/inner?heard"></iframe>        <object data="/inner"></object><embed src="/inner" type="text/html">"#
    ));
    green_unmasked(&desk);
    assert_no_green(&seen);
    assert_eq!(seen["server"]["counters"]["frames_masked"], 4);
    assert_eq!(desk.site.count("/inner?heard"), 1);
    assert!(
        !seen["page_content"].to_string().contains("FRAMED")
            && seen["page_content"]["elements"] == json!([])
    );
}

#[test]
fn a_secret_that_the_page_echoes_is_covered() {
    let mut desk = Desk::new();
    desk.plant_credential();
    let (front, back) = USERNAME.split_at(7);
    let password = PASSWORD.replace('&', "&amp;").replace('"', "&quot;");
    for echo in [
        format!(r#"<span class="g">Hello {USERNAME}</span>"#),
        format!(r#"<b class="g">{front}</b><i class="g">{back}</i>"#),
        format!(r#"<input class="g" name="note" value="{password}">"#),
        format!(r#"<select class="g"><option>{USERNAME}</select>"#),
        format!(r#"<style>p::after {{ content: "{USERNAME}"; background: #0f0 }}</style><p>"#),
        r#"<input type="password" value="typed-by-hand"><span class="g" aria-hidden="true">typed-by-hand</span>"#.into(),
        r#"<input class="g" autocomplete="cc-number" value="typed-by-hand">"#.into(),
        r#"<input class="g" autocomplete="one-time-code" value="typed-by-hand">"#.into(),
        r#"<input class="g" id="f" type="password" value="typed-by-hand"><script>f.type = "text"</script>"#.into(),
        r#"<div class="g" contenteditable aria-label="API key">typed-by-hand</div>"#.into(),
    ] {
        let seen = desk.show(&format!("{STYLE}<h1>Profile</h1>{echo}"));
        green_unmasked(&desk);
        assert_no_green(&seen);
        assert!(["casey", "anted", "CANARY", "by-hand"].iter().all(|part| !seen["page_content"].to_string().contains(part)), "{echo}");
        let saved = desk.ok("save_evidence", json!({ "label": "echo" }));
        assert_eq!(painted(&desk.vault_picture(saved["evidence_path"].as_str().unwrap()), GREEN), None);
    }
}

#[test]
fn an_image_of_noise_stays_within_its_cap() {
    let mut desk = Desk::with(Lab::new(), &["--window-size=1600,1600"]);
    let seen = desk.show(
        r#"<canvas id="c" width="1500" height="1400"></canvas><script>const noise = new ImageData(1500, 1400);
        noise.data.forEach((_, at) => noise.data[at] = at % 4 == 3 ? 255 : Math.random() * 256);
        c.getContext("2d").putImageData(noise, 0, 0)</script>"#,
    );
    let unmasked = desk.browser.command("/page", "Page.captureScreenshot", json!({}));
    let length = |base64: &Value| base64.as_str().unwrap().len();
    assert!(length(&seen["png"]) <= 3_000_000 && length(&unmasked["data"]) > 3_000_000);
}
