//! Captures of whole pages, and the report that shows them.

use serde_json::{Value, json};

use super::{of_people, people};
use crate::support::browser::{Desk, painted};

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

fn last_proof(desk: &Desk) -> Value {
    desk.journal().into_iter().rfind(|line| line["event"] == "evidence").unwrap()["changes"].take()
}

#[test]
fn a_long_page_is_saved_whole_with_its_address_its_time_and_its_digest() {
    let mut desk = Desk::new();
    let seen = desk.show_fixture("13-long-page-evidence");
    let saved = desk.ok("save_evidence", json!({ "label": "long" }));
    let (path, proof) = (saved["evidence_path"].as_str().unwrap(), last_proof(&desk));
    let viewport = &seen["server"]["viewport"];
    assert_eq!(desk.vault_picture(path).height(), viewport["content_height"]);
    desk.in_vault(&format!("sha256sum {path}")).says(proof["sha256"].as_str().unwrap());
    assert_eq!(
        [&proof["sha256"], &proof["time"], &proof["whole"]],
        [&saved["evidence_sha256"], &saved["evidence_time"], &json!(true)]
    );
    assert_eq!(proof["address"], format!("{}/page", desk.site.origin()));
    assert_eq!(desk.observe(json!({}))["server"]["viewport"], *viewport);

    // A counted page could write to the model in its digest.
    desk.list_site_in("counted_origins");
    assert_eq!(
        desk.ok("save_evidence", json!({ "label": "long" }))["evidence_sha256"],
        Value::Null
    );
    assert_eq!(last_proof(&desk)["sha256"], proof["sha256"]);
}

#[test]
fn panes_and_frames_are_saved_to_their_end_with_their_masks_and_are_left_as_they_were() {
    let mut desk = Desk::new();
    desk.configure("read_frames", json!(true));
    let end = |colour: &str| {
        format!(
            r#"<div style="height: 1500px"></div><input type=password value=x style="background: red; border: 0"><p style="height: 20px; background: {colour}">"#
        )
    };
    desk.site.page("/inner", &end("blue"));
    for html in [
        format!(
            r#"<div id=pane style="height: 300px; overflow: auto">{}</div><iframe src=/inner height=300></iframe>"#,
            end("lime")
        ),
        format!(
            r#"<body style="margin: 0"><div id=pane style="height: 100vh; overflow: auto">{}{}</div>"#,
            end("blue"),
            end("lime")
        ),
        format!(
            r#"<div id=pane style="height: 300px; overflow: auto">{}</div><div style="height: 20000px"></div>{}"#,
            end("lime"),
            end("blue")
        ),
    ] {
        desk.show(&(html.clone() + "<script>pane.scrollTop = 77</script>"));
        let saved = desk.ok("save_evidence", json!({ "label": "panes" }));
        let files = desk
            .in_vault(&format!("ls evidence/*/{}/*", saved["operation_id"].as_str().unwrap()))
            .stdout;
        let pictures = Vec::from_iter(files.lines().map(|file| desk.vault_picture(file)));
        let shown = [GREEN, BLUE, RED]
            .map(|colour| pictures.iter().any(|it| painted(it, colour).is_some()));
        assert_eq!(
            (shown, &last_proof(&desk)["whole"]),
            ([true, true, false], &json!(true)),
            "{html}"
        );
        assert_eq!(desk.browser.evaluate("/page", "`${pane.scrollTop} ${scrollY}`"), "77 0");
    }
}

#[test]
fn a_report_signs_its_captures_and_tells_what_has_changed_since_the_last() {
    let desk = Desk::counted();
    desk.site.page("/people", &people(0..20));
    desk.write_checks(&of_people("people", ""));
    desk.lab
        .shell("ssh-keygen -q -t ed25519 -N '' -f key && echo \"me $(cat key.pub)\" > signers")
        .exits(0);
    desk.run_checks(&["--report", "spring", "--sign", "key"]).exits(1);
    desk.lab.shell(r#"ssh-keygen -Y verify -n guichet -f signers -I me -s spring/results.json.sig < spring/results.json &&
        jq -r '.predicate.files[] | "\(.digest.sha256)  spring/\(.name)"' spring/results.json | sha256sum -c"#).exits(0).says("spring/people-1.png: OK");
    let (statement, proof) = (desk.lab.shell("cat spring/results.json").json(), last_proof(&desk));
    let capture = &statement["predicate"]["sources"][0]["captures"][0];
    assert_eq!(
        ["address", "time", "sha256"].map(|key| &capture[key]),
        ["address", "time", "sha256"].map(|key| &proof[key])
    );
    desk.lab
        .shell("cat spring/report.html")
        .says(r#"<img src="people-1.png""#)
        .says(proof["sha256"].as_str().unwrap());

    desk.site.page("/people", &people(0..10));
    desk.run_checks(&["--since", "spring"])
        .exits(0)
        .says("Was fail, and is now pass")
        .says("no longer failing false CANARY-13");
}
