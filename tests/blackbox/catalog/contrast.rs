//! `check_contrast`.

use serde_json::{Value, json};

use super::{Shelf, pick};

fn check(shelf: &mut Shelf, foreground: &str, background: &str) -> Value {
    shelf.ask("check_contrast", json!({ "foreground": foreground, "background": background }))
}

#[test]
fn verdicts_use_the_unrounded_ratio() {
    let mut shelf = Shelf::acme();
    let both = |aa, aaa| json!({ "aa": aa, "aaa": aaa });
    assert_eq!(
        pick(&check(&mut shelf, "#777", "white")["wcag"], "ratio normalText largeText nonText"),
        json!([4.47, both(false, false), both(true, false), { "aa": true }])
    );
    // Just under 4.5, this must not show as 4.5.
    let close = check(&mut shelf, "rgb(118.68 118.68 118.68)", "#fff");
    assert_eq!(pick(&close["wcag"], "ratio normalText"), json!([4.49, both(false, false)]));
    assert_eq!(check(&mut shelf, "#959595", "#fff")["wcag"]["nonText"]["aa"], false);
}

#[test]
fn any_absolute_css_colour_is_read() {
    let mut shelf = Shelf::acme();
    for red in [
        "RED",
        "#F00f",
        "rgba(255, 0, 0, 1)",
        "hsl(1turn 100% 50%)",
        "hwb(0 0% 0%)",
        "lab(54.29 80.8 69.89)",
        "oklch(62.8% 0.2577 29.23)",
        "color(srgb-linear 1 0 0)",
    ] {
        let result = check(&mut shelf, red, "white");
        assert_eq!(
            json!([result["foreground"]["hex"], result["wcag"]["ratio"]]),
            json!(["#ff0000", 3.99]),
            "{red}"
        );
    }
    let vivid = check(&mut shelf, "color(display-p3 0 1 0)", "black");
    assert_eq!(pick(&vivid["foreground"], "hex clipped"), json!(["#00ff00", true]));
    for (foreground, code) in [
        ("#12345", "color.unreadable"),
        ("rgb(1e99 nan)", "color.unreadable"),
        ("space.2", "token.not-color"),
        ("color.txt", "token.unknown"),
    ] {
        let error =
            shelf.miss("check_contrast", json!({ "foreground": foreground, "background": "#fff" }));
        assert_eq!(pick(&error, "error input"), json!([code, foreground]));
    }
}

#[test]
fn alpha_is_composited() {
    let mut shelf = Shelf::acme();
    let faded = check(&mut shelf, "rgb(0 0 0 / 60%)", "white");
    assert_eq!(
        json!([faded["foreground"]["composited"], faded["wcag"]["ratio"]]),
        json!(["#666666", 5.74])
    );

    let on =
        |backdrop| json!({ "foreground": "white", "background": "#0009", "backdrop": backdrop });
    assert_eq!(
        pick(&shelf.ask("check_contrast", on("black"))["wcag"], "ratio worstCase"),
        json!([21.0, null])
    );
    assert_eq!(shelf.miss("check_contrast", on("#fff8"))["error"], "color.backdrop-translucent");
    assert_eq!(
        pick(&check(&mut shelf, "white", "#0009")["wcag"], "ratio worstCase"),
        json!([5.74, true])
    );
    assert_eq!(check(&mut shelf, "gray", "transparent")["wcag"]["ratio"], 1.0);
}

#[test]
fn a_failure_suggests_the_nearest_token_that_passes() {
    let mut shelf = Shelf::acme();
    let failing = check(&mut shelf, "color.text.faint", "--ac-color-surface");
    assert_eq!(json!([failing["wcag"]["ratio"], failing["passes"]]), json!([2.84, false]));
    assert_eq!(pick(&failing["suggestion"], "name ratio"), json!(["--ac-color-text-muted", 5.74]));
    let mut arguments =
        json!({ "foreground": "color.text.faint", "background": "color.surface", "minimum": 7 });
    assert_eq!(
        shelf.ask("check_contrast", arguments.clone())["suggestion"]["name"],
        "--ac-color-text"
    );
    arguments["theme"] = "dark".into();
    assert_eq!(
        pick(&shelf.ask("check_contrast", arguments), "passes suggestion"),
        json!([true, null])
    );
}
