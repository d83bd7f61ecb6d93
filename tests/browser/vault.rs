//! No journal, no action.

use serde_json::json;

use crate::support::browser::Desk;

#[test]
fn with_the_vault_closed_only_status_works_and_nothing_is_written() {
    let mut desk = Desk::new();
    desk.show(r#"<button onclick="did(1)">Go</button>"#);
    desk.volume.close();
    for (tool, arguments) in [
        ("click", desk.on("Go", json!({}))),
        ("observe", json!({})),
        ("list_tabs", json!({})),
        ("open_tab", json!({})),
    ] {
        assert_eq!(
            desk.fails("encrypted_dir_closed", tool, arguments)["error"]["action_expected"],
            "operator_opens_directory"
        );
    }
    let status = desk.ok("status", json!({}));
    assert_eq!(
        json!([
            status["encrypted_directory"]["state"],
            status["operations_not_journaled"],
            status["browser"]["attached"]
        ]),
        json!(["closed", 4, true])
    );
    assert_eq!(desk.lab.shell("ls -A vaults/main").stdout, "");
    // A folder in clear that looks like ours is not the vault.
    desk.lab.folder("vaults/main/guichet");
    for (crypt_dir, state) in
        [(json!(desk.lab.root()), "never_initialized"), (json!(null), "closed_or_absent")]
    {
        desk.configure("secrets_crypt_dir", crypt_dir);
        desk.fails("encrypted_dir_undetermined", "observe", json!({}));
        assert_eq!(desk.ok("status", json!({}))["encrypted_directory"]["state"], state);
    }
    desk.lab.shell("rmdir vaults/main/guichet").exits(0);
    desk.volume.open();
    assert_eq!(desk.site.deeds(), [""; 0]);
    desk.click("Go");

    for (damage, repair, code, reason) in [
        ("chmod 750 journal", "chmod 700 journal", "volume_path_refused", json!("dir_not_private")),
        (
            "mv journal j && ln -s j journal",
            "rm journal && mv j journal",
            "volume_path_refused",
            json!("symlink"),
        ),
        (
            "chmod 644 journal/op*",
            "chmod 600 journal/op*",
            "volume_path_refused",
            json!("bad_mode"),
        ),
        ("mv ../guichet ../g", "mv ../g ../guichet", "project_root_missing", json!(null)),
    ] {
        desk.in_vault(damage).exits(0);
        assert_eq!(desk.fails(code, "click", desk.on("Go", json!({})))["mount_reason"], reason);
        desk.lab.shell(&format!("cd vaults/main/g* && {repair}")).exits(0);
    }
    assert_eq!(desk.site.deeds(), ["1"]);

    desk.configure("secrets_dir", json!("/proc"));
    desk.fails("not_configured", "list_tabs", json!({}));
    desk.restart(&mut desk.serve_command());
    desk.fails("mount_not_gocryptfs", "list_tabs", json!({}));
}

#[test]
fn every_call_has_its_line_and_a_full_journal_is_set_aside() {
    let mut desk = Desk::new();
    let opened =
        desk.ok("open_tab", json!({ "url": desk.site.origin(), "intent": "é\u{1b}[2J\nlook" }));
    desk.fails("invalid_arguments", "list_tabs", json!({ "extra": "CANARY-7f3a" }));
    let lines = desk.journal();
    let keys = lines[1].as_object().unwrap().keys().map(String::as_str).skip(3).take(11);
    assert!(keys.eq([
        "ts",
        "operation_id",
        "tool",
        "origin",
        "result",
        "mutating",
        "intent",
        "gates",
        "client",
        "host",
        "user"
    ]));
    assert_eq!(
        json!([lines[1]["operation_id"], lines[1]["origin"], lines[1]["intent"]]),
        json!([opened["operation_id"], desk.site.origin(), "é[2J look"])
    );
    assert_eq!(
        Vec::from_iter(lines.iter().map(|line| &line["result"])),
        ["begun", "ok", "invalid_arguments"]
    );
    assert!(desk.in_vault("cat journal/operations.jsonl").stdout.is_ascii());

    desk.in_vault("cd journal && tail -1 op* > last && truncate -s 64M op* && (echo; cat last) >> operations.jsonl").exits(0);
    desk.ok("status", json!({}));
    let first = &desk.journal()[0];
    assert_eq!(
        (&first["event"], &first["changes"]["head"]),
        (&json!("rotated"), &lines[2]["hash"])
    );
    desk.in_vault(&format!("test -s journal/{}", first["changes"]["file"].as_str().unwrap()))
        .exits(0);
    desk.server.finish();
}

#[test]
fn a_journal_that_is_cut_short_or_removed_under_the_server_stops_it() {
    let mut desk = Desk::new();
    for damage in [": >", "sed -i '$d'", "rm"] {
        desk.ok("list_tabs", json!({}));
        desk.ok("list_tabs", json!({}));
        desk.in_vault(&format!("{damage} journal/operations.jsonl")).exits(0);
        for _ in 0..2 {
            let refused = desk.fails("journal_unavailable", "open_tab", json!({}));
            assert!(
                refused["error"]["message"].as_str().unwrap().contains("cut short"),
                "{damage}"
            );
        }
        desk.restart(&mut desk.serve_command());
    }
}

#[test]
fn a_held_lock_in_the_vault_stalls_no_other_message() {
    let mut desk = Desk::new();
    desk.ok("list_tabs", json!({}));
    let mut holder = desk.lab.program("flock");
    holder.args(["vaults/main/guichet/run/lock", "sh", "-c", "touch held; sleep 60"]);
    let _holder = crate::support::browser::programs::Group::spawn(&mut holder);
    crate::support::eventually(crate::support::PATIENCE, "the lock", || {
        std::fs::metadata(desk.lab.path("held")).ok()
    });
    desk.server.ask("tools/call", desk.params("list_tabs", json!({})));
    std::thread::sleep(std::time::Duration::from_millis(200));
    desk.server.still_answers();
    let refused = crate::support::browser::envelope(&desk.server.next());
    assert_eq!(crate::support::browser::code_of(&refused), "journal_unavailable");
}

/// Only the rule on the parent outlasts a remount, so a remount shows which rule the server has.
#[test]
fn a_parent_that_holds_the_profile_or_is_the_home_folder_is_not_granted() {
    let mut desk = Desk::new();
    let (usual, parent) = (desk.profile_path(), desk.lab.path("vaults"));
    desk.lab.folder("vaults/config");
    let [beside, below] = ["vaults/profile.json", "vaults/config/profile.json"]
        .map(|name| desk.lab.put(name, desk.profile.to_string()));
    for (profile, home, is_wide) in [
        (&usual, "/nonexistent", false),
        (&beside, "/nonexistent", true),
        (&below, "/nonexistent", true),
        (&usual, &parent, true),
    ] {
        let command = |desk: &Desk, verb| {
            let mut command = desk.lab.guichet(&[verb, "--browser", profile]);
            command.env("HOME", home);
            command
        };
        let advice = crate::support::Ran::from(&mut command(&desk, "doctor")).exits(0).stdout;
        assert_eq!(advice.contains("reconnect"), is_wide, "{advice}");
        desk.restart(&mut command(&desk, "serve"));
        desk.ok("list_tabs", json!({}));
        desk.volume.close();
        desk.fails("encrypted_dir_closed", "list_tabs", json!({}));
        desk.volume.open();
        if is_wide {
            let refused = desk.fails("not_configured", "list_tabs", json!({}));
            assert!(refused["error"]["message"].as_str().unwrap().contains("reconnecting"));
            desk.restart(&mut command(&desk, "serve"));
        }
        desk.ok("list_tabs", json!({}));
    }
}
