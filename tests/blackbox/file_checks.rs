//! What the server asks of a selected file, and of the machine.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Lab, Ran, VERIFY, fixture};

/// A lab with a sound export at `outer/private/export`, after `script` has run in it.
pub fn after(script: &str) -> (Lab, String) {
    let lab = Lab::new();
    lab.folder("outer");
    lab.folder("outer/private");
    let file = lab.put("outer/private/export", fixture("valid/v5-basic.json"));
    lab.shell(&format!("set -e; F={file}; D=${{F%/*}}; {script}")).exits(0);
    (lab, file)
}

/// Each fault, with the words that name it and its remedy.
pub const FAULTS: &[(&str, &str, &str)] = &[
    ("chmod 640 $F", "the file has permissions", "chmod 600"),
    ("chmod 601 $F", "the file has permissions", "chmod 600"),
    ("chmod 200 $F", "the file cannot be opened", "chmod 600"),
    ("chmod 710 $D", "the file's folder has permissions", "chmod 700"),
    ("chmod 770 outer", "2 levels above it is writable", "chmod go-w"),
    ("setfacl -m u:daemon:w outer", "2 levels above it is writable", "chmod go-w"),
    ("setfacl -m u:daemon:r $F", "the file has an ACL", "setfacl -b"),
    ("setfacl -m g:daemon:r $F; chmod 600 $F", "the file has an ACL", "setfacl -b"),
    ("setfacl -m u:daemon:x $D; chmod 700 $D", "the file's folder has an ACL", "setfacl -b"),
    ("ln $F other-name", "more than one hard link", "cp"),
];

#[test]
fn a_failed_check_names_the_flag_the_cause_and_the_remedy_and_changes_nothing() {
    let not_mended_by_a_command = [
        ("chmod 1777 outer", "2 levels above it is writable", "chmod go-w"),
        ("rm $F", "the file does not exist", "check the path"),
        ("rm -r $D", "the file's folder does not exist", "check the path"),
        ("mv $F $D/real; ln -s real $F", "the file is a symbolic link", "realpath"),
        ("mv $D real; ln -s ../real $D", "the file's folder is a symbolic link", "realpath"),
        ("mv outer real; ln -s real outer", "2 levels above it is a symbolic link", "realpath"),
        ("rm $F; mkfifo -m 600 $F", "not a regular file", "pipe"),
        ("rm $F; mkdir -m 700 $F", "not a regular file", "folder"),
    ];
    for (script, cause, remedy) in FAULTS.iter().chain(&not_mended_by_a_command) {
        let (lab, file) = after(script);
        let sound = lab.put("sound", "{}");
        let mode = || fs::symlink_metadata(&file).map(|found| found.permissions().mode()).ok();
        let before = mode();
        for (flag, other) in
            [("--current", "--previous"), ("--previous", "--current"), ("--signature", "--current")]
        {
            let stderr = lab.refusal(&["--local-only", flag, &file, other, &sound]);
            let says_it_all = [flag, cause, remedy].iter().all(|words| stderr.contains(*words));
            assert!(
                says_it_all && !stderr.contains('/') && stderr.lines().count() == 1,
                "{script}: {stderr}"
            );
        }
        assert_eq!(mode(), before);
    }
}

#[test]
fn stricter_or_harmless_permissions_pass() {
    for script in [
        "true",
        "chmod 400 $F; chmod 500 $D",
        "chmod 700 $F",
        "chmod 755 outer",
        "chmod 100 outer",
        "setfacl -m u:daemon:- $F",
    ] {
        let (lab, file) = after(script);
        assert_eq!(lab.serve_export(&file, &[]).result(VERIFY)["valid"], true, "{script}");
        lab.shell("chmod -R u+rwx outer").exits(0);
    }
}

#[test]
fn a_path_must_be_absolute_and_normalized() {
    let (lab, file) = after("true");
    let spelled = |from, to| file.replace(from, to);
    for path in [
        "outer/private/export".into(),
        spelled("/private", "/./private"),
        spelled("/private", "/../outer/private"),
        spelled("/private", "//private"),
        format!("{file}/"),
    ] {
        assert!(
            lab.refusal(&["--local-only", "--current", &path])
                .contains("--current: the path must be absolute")
        );
    }
}

#[test]
fn names_with_spaces_and_accents_work() {
    let lab = Lab::new();
    lab.folder("Mes dossiers");
    let file = lab.put("Mes dossiers/re\u{301}ponse été.json", fixture("valid/v5-basic.json"));
    assert_eq!(lab.serve_export(&file, &[]).result(VERIFY)["valid"], true);
    assert!(
        lab.refusal(&["--local-only", "--current", &file.replace("e\u{301}", "é")])
            .contains("does not exist")
    );
}

#[test]
fn without_landlock_or_seccomp_no_file_is_read() {
    let (lab, file) = after("true");
    // Reading a file moves an access time that is older than its last change.
    let was_read = || {
        let was_read = fs::metadata(&file).unwrap().accessed().unwrap() != std::time::UNIX_EPOCH;
        lab.shell(&format!("touch -a -d @0 {file}")).exits(0);
        was_read
    };
    was_read();
    for (variant, cause, diagnosis, remedy) in [
        ("no-landlock", "Landlock is not available", "Landlock is missing", "lsm="),
        (
            "landlock-forbidden",
            "Landlock is not available",
            "Landlock is forbidden",
            "allow the three",
        ),
        ("landlock-denied", "Landlock is not available", "EPERM", "allow the three"),
        (
            "no-seccomp",
            "seccomp filters are not",
            "seccomp filters are not",
            "CONFIG_SECCOMP_FILTER",
        ),
    ] {
        for (arguments, code) in [
            (&["serve", "--local-only", "--current", &file][..], 1),
            (&["verify", &file], 2),
            (&["compare", &file, &file], 2),
            (&["evidence", "--type", "text", &file], 2),
            (&["catalog", "build", ".", "-o", "pack"], 2),
            (&["doctor", "--local-only", "--current", &file], 1),
        ] {
            let cause = if arguments[0] == "doctor" { diagnosis } else { cause };
            Ran::from(&mut lab.on_kernel(variant, arguments)).exits(code).says(cause).says(remedy);
            assert!(!was_read());
        }
        let audit = if variant == "landlock-denied" {
            "could not start, make its target, or confine itself"
        } else {
            cause
        };
        Ran::from(&mut lab.on_kernel(variant, &["audit"])).exits(1).says(audit);
    }
    Ran::from(&mut lab.on_kernel("no-user-namespaces", &["verify", &file])).exits(0);
    assert!(was_read(), "the control shows no read: is /tmp mounted with noatime?");
}

mod as_root {
    use std::os::unix::fs::chown;
    use std::process::Command;

    use super::*;
    use crate::support::{Server, status_field};

    #[test]
    #[ignore = "needs root"]
    fn what_belongs_to_another_user_is_refused() {
        for (name, mode, subject) in [
            ("outer/private/export", 0o600, "the file"),
            ("outer/private", 0o700, "the file's folder"),
            ("outer", 0o755, "above it"),
        ] {
            let (lab, file) = after("true");
            lab.own(lab.path(name), mode);
            chown(lab.path(name), Some(1), None).unwrap();
            let stderr = lab.refusal(&["--local-only", "--current", &file]);
            assert!(stderr.contains(&format!("{subject} belongs to another user")), "{stderr}");
        }
    }

    #[test]
    #[ignore = "needs root"]
    fn root_is_refused_unless_it_is_given_up_first() {
        let (lab, file) = after("true");
        let as_root = |flags: &[&str]| {
            let mut command = Command::new(&lab.binary);
            command.arg("serve").args(flags);
            command
        };
        Ran::from(&mut as_root(&[])).exits(1).says("does not run as root").says("--user NAME");
        Ran::from(&mut as_root(&["--user", "root"])).exits(1).says("does not run as root");
        Ran::from(&mut as_root(&["--user", "no-such-user"])).exits(1).says("no such user");
        Ran::from(&mut as_root(&["--user", "daemon", "--local-only", "--current", &file])).exits(1);

        let mut server =
            Server::start(&mut as_root(&["--user", "nobody", "--local-only", "--current", &file]));
        assert_eq!(server.result(VERIFY)["valid"], true);
        let held = ["Uid", "Gid", "Groups", "CapPrm"]
            .map(|field| status_field(server.pid(), field).unwrap());
        assert_eq!(
            held,
            ["65534\t65534\t65534\t65534", "65534\t65534\t65534\t65534", "", "0000000000000000"]
        );
    }

    #[test]
    #[ignore = "needs root"]
    fn root_can_verify_and_run_the_demo() {
        let (lab, file) = after("true");
        Ran::from(Command::new(&lab.binary).args(["verify", &file])).exits(0);
        Ran::from(Command::new(&lab.binary).arg("demo").env("TMPDIR", "/root")).exits(0);
    }
}
