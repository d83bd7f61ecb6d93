//! `guichet doctor`.

use crate::file_checks::{FAULTS, after};
use crate::support::{Lab, Ran, VERIFY};

fn commands(ran: &Ran) -> Vec<&str> {
    let is_command = |line: &&str| {
        ["chmod ", "setfacl ", "cp ", "mkdir "].iter().any(|word| line.starts_with(word))
    };
    ran.stdout.lines().map(str::trim).filter(is_command).collect()
}

#[test]
fn the_commands_that_it_prints_mend_the_faults() {
    let all_at_once = "chmod 777 outer; chmod 755 $D; chmod 644 $F; setfacl -m u:daemon:r $F; ln $F other-name; mkdir -m 755 journal";
    for script in FAULTS.iter().map(|(script, ..)| *script).chain([all_at_once]) {
        let (lab, file) = after(script);
        let doctor = [
            "doctor",
            "--local-only",
            "--current",
            &file,
            "--previous",
            &file,
            "--journal",
            &lab.path("journal"),
        ];
        let ran = lab.run(&doctor).exits(1);
        lab.shell(&commands(&ran).join(" && ")).exits(0);
        lab.run(&doctor).exits(0).says("Landlock ABI").says("the export is valid");
        assert_eq!(lab.serve(&doctor[1..]).result(VERIFY)["valid"], true);
    }
}

#[test]
fn a_name_stays_text_in_a_command() {
    for name in ["it's $(touch pwned) é", "line\n\u{1b}[1m; touch pwned"] {
        let (lab, _) = after("true");
        let file = lab.put(name, "{}");
        lab.own(&file, 0o644);
        let ran = lab.run(&["doctor", "--local-only", "--current", &file]).exits(1);
        lab.shell(commands(&ran)[0]).exits(0);
        lab.run(&["doctor", "--local-only", "--current", &file]).exits(0).says("not valid");
        assert!(!std::fs::exists(lab.path("pwned")).unwrap() && !ran.stdout.contains('\u{1b}'));
    }
}

#[test]
fn it_changes_nothing_and_names_what_no_command_mends() {
    let (lab, file) = after("ln -s $F link");
    lab.run(&["doctor", "--journal", &lab.path("journal")]).exits(0);
    assert!(!std::fs::exists(lab.path("journal")).unwrap());
    lab.run(&["doctor", "--current", &file]).exits(1).says("--current needs --local-only");
    for path in ["outer/private/export", &lab.path("link")] {
        lab.run(&["doctor", "--local-only", "--current", path])
            .exits(1)
            .says(&format!("give --current {file}"));
    }
}

#[test]
fn it_never_advises_taking_over_a_shared_folder() {
    let (lab, file) = after("chmod 1777 $D");
    let ran = lab
        .run(&["doctor", "--local-only", "--current", &file])
        .exits(1)
        .says("install -d -m 700 ~/guichet");
    assert!(!ran.stdout.contains("chmod") && !ran.stdout.contains("chown"), "{}", ran.stdout);
}

#[test]
fn a_relative_journal_is_one_fault_whose_remedy_can_be_pasted() {
    let lab = Lab::new();
    let journal = lab.path("a-journal-with-a-name-that-is-long-enough-to-wrap");
    lab.serve(&["--journal", &journal]).finish();
    let said =
        lab.run(&["doctor", "--journal", journal.rsplit('/').next().unwrap()]).exits(1).stdout;
    assert!(said.matches("FAULT").count() == 1 && said.contains(&journal), "{said}");
}
