//! The Debian package, installed in a throw-away root.

mod as_root {
    use std::io::{BufRead, BufReader};
    use std::process::{Child, Command, Stdio};

    use serde_json::json;

    use crate::support::browser::{code_of, envelope, site::Site};
    use crate::support::documents::{file, request};
    use crate::support::terminal::{at_terminal, converse};
    use crate::support::{CANARY, COMPARE, Ran, Server, VERIFY, children, fixture};

    const PASSWORD: &str = "correct horse";

    /// This machine's files under an overlay, in namespaces that end with the test.
    struct Root {
        keeper: Child,
        init: u32,
        _layers: tempfile::TempDir,
    }

    impl Root {
        fn with_package() -> Self {
            let layers = tempfile::tempdir().unwrap();
            let script = r#"set -e; mount -t tmpfs layers "$0"; cd "$0"; mkdir upper work root
                mount -t overlay -o lowerdir=/,upperdir=upper,workdir=work overlay root
                mount -t proc proc root/proc; mount --rbind /dev root/dev; cp "$1" root/guichet.deb
                mount --rbind /sys root/sys; cd root; pivot_root . mnt; umount -l /mnt; echo ready; exec cat"#;
            let mut keeper = Command::new("unshare");
            keeper
                .args(["--mount", "--pid", "--kill-child", "sh", "-c", script])
                .arg(layers.path())
                .arg(package());
            let mut keeper = keeper.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            assert_eq!(
                BufReader::new(keeper.stdout.take().unwrap()).lines().next().unwrap().unwrap(),
                "ready"
            );
            let this = Self { init: children(keeper.id())[0], keeper, _layers: layers };
            // Container images tell dpkg to leave the manual pages out.
            this.run("root", "dpkg --path-include='*' --install /guichet.deb").exits(0);
            let users = format!(
                "useradd -m -G guichet-users member; useradd -m outsider; echo 'member:{PASSWORD}' | chpasswd"
            );
            this.run("root", &users).exits(0);
            this
        }

        /// `session` is `--ctty` for a command at a terminal.
        fn shell(&self, user: &str, script: &str, session: &[&str]) -> Command {
            let mut command = Command::new("nsenter");
            command.args([
                "--target",
                &self.init.to_string(),
                "--mount",
                "--pid",
                "--root",
                "--wd",
                "setsid",
                "--wait",
            ]);
            command.args(session).args([
                "setpriv",
                "--reuid",
                user,
                "--regid",
                user,
                "--init-groups",
                "bash",
                "-c",
            ]);
            command
                .arg(format!("cd ~{user}; {script}"))
                .env_clear()
                .env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin");
            command
        }

        fn run(&self, user: &str, script: &str) -> Ran {
            Ran::from(&mut self.shell(user, script, &[]))
        }

        /// As the operator at their terminal: the exit code, the screen, and how often they typed their password.
        fn operate(&self, script: &str) -> (i32, String, usize) {
            let prompt = "password for member: ";
            let (code, screen) =
                at_terminal(self.shell("member", script, &["--ctty"]), prompt, PASSWORD);
            let asked = screen.matches(prompt).count();
            (code, screen, asked)
        }

        /// Puts sudo-rs in the place of the original sudo, as Ubuntu does.
        fn with_sudo_rs(self) -> Self {
            for (name, place) in [("sudo", "usr/bin"), ("visudo", "usr/sbin")] {
                let path = format!("/proc/{}/root/{place}/{name}", self.init);
                let mut install = Command::new("install");
                Ran::from(install.args(["-m", "4755"]).arg(sudo_rs().join(name)).arg(path))
                    .exits(0);
            }
            self.run("root", "sudo --version").says("sudo-rs");
            self
        }

        fn give(&self, name: &str, bytes: &[u8]) {
            let path = format!("/proc/{}/root/home/member/{name}", self.init);
            std::fs::write(&path, bytes).unwrap();
            self.run(
                "root",
                &format!("chown member /home/member/{name}; chmod 600 /home/member/{name}"),
            )
            .exits(0);
        }

        /// Started as the printed host configuration says.
        fn server(&self, user: &str) -> Server {
            self.server_of(user, "default")
        }

        fn server_of(&self, user: &str, name: &str) -> Server {
            let config = self
                .run(user, &format!("guichet host-config claude-code --dedicated {name}"))
                .exits(0)
                .json();
            let entry = &config["mcpServers"]["guichet"];
            let words = [&entry["command"]].into_iter().chain(entry["args"].as_array().unwrap());
            let line = words.map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ");
            Server::start(&mut self.shell(
                user,
                &format!("TERM=planted LANG=planted exec {line}"),
                &[],
            ))
        }
    }

    impl Drop for Root {
        fn drop(&mut self) {
            drop(self.keeper.stdin.take());
            let _ = self.keeper.wait();
        }
    }

    fn package() -> std::ffi::OsString {
        std::env::var_os("GUICHET_PACKAGE")
            .expect("GUICHET_PACKAGE names the output of packaging/build-deb")
    }

    fn sudo_rs() -> std::path::PathBuf {
        std::env::var_os("GUICHET_SUDO_RS")
            .expect("GUICHET_SUDO_RS names the folder of sudo-rs's programs")
            .into()
    }

    const DOCTOR: &str = "guichet doctor --config /etc/guichet/default.toml --user guichet";

    fn with_an_export(root: Root) -> Root {
        root.give("first", &fixture("valid/v5-basic.json"));
        root.run("root", "guichet select default /home/member/first").exits(0);
        root
    }

    #[test]
    #[ignore = "needs root"]
    fn both_sudos_accept_the_rules_and_never_remember_the_password() {
        for (root, prompt) in [
            (Root::with_package(), "for member: "),
            (Root::with_package().with_sudo_rs(), "Password: "),
        ] {
            let root = with_an_export(root);
            root.run(
                "root",
                "for rules in /etc/sudoers.d/guichet-*; do visudo -c -f $rules || exit; done",
            )
            .exits(0);
            root.run("root", DOCTOR).exits(0).says("no rule was found to be dropped");
            let agents_shell = "guichet verify --dedicated default \
                && ! sudo -n -u guichet /usr/bin/guichet verify --dedicated default \
                && ! sudo -n -u guichet /usr/bin/guichet approve --dedicated browser";
            let (code, screen) =
                at_terminal(root.shell("member", agents_shell, &["--ctty"]), prompt, PASSWORD);
            assert!(code == 0 && screen.matches("is required").count() == 2, "{screen}");
            assert_eq!(root.server("member").initialized().result(VERIFY)["valid"], true);
        }
    }

    #[test]
    #[ignore = "needs root"]
    fn doctor_finds_the_rules_that_are_not_in_effect_and_its_commands_mend_them() {
        let rules = "/etc/sudoers.d/guichet-default";
        let add =
            |line: &str| format!("echo '{line}' | install -m 440 /dev/stdin /etc/sudoers.d/later");
        let either = [
            (format!("sed -i /timestamp_timeout/d {rules}"), "remembers the password"),
            (format!("rm {rules}"), "does not let member start the server"),
            (add("member ALL = (guichet) NOPASSWD: ALL"), "without typing a password"),
        ];
        let original = (add("Defaults log_output"), "copies the results");
        let in_rust =
            (format!("sed -i 's/timestamp_timeout=0/&, !log_input/' {rules}"), "drops a line");
        for (root, own) in
            [(Root::with_package(), original), (Root::with_package().with_sudo_rs(), in_rust)]
        {
            let root = with_an_export(root);
            for (damage, finding) in either.iter().chain([&own]) {
                root.run("root", damage).exits(0);
                let said = root.run("root", DOCTOR).exits(1).says(finding).stdout;
                let mend = said.lines().find(|line| line.contains("| sudo install"));
                root.run("root", mend.unwrap_or("rm /etc/sudoers.d/later")).exits(0);
                root.run("root", &format!("visudo -c && {DOCTOR}")).exits(0);
            }
        }
    }

    #[test]
    #[ignore = "needs root"]
    fn a_second_user_gets_a_verdict_and_nothing_else() {
        let root = Root::with_package();
        root.run("root", "visudo -c && stat -c '%U %a' /var/lib/guichet /etc/guichet/default.toml")
            .exits(0)
            .says("guichet 700 root 644");
        let shipped = "ls /usr/share/man/man1/guichet-serve.1.gz /usr/share/bash-completion/completions/guichet";
        root.run("member", &format!("{shipped} && guichet policy diff /usr/share/guichet/policy"))
            .exits(0)
            .says("No change");

        root.give("first", &fixture("compare/real-exports.previous.zip"));
        root.give("second", &fixture("compare/real-exports.current.zip"));
        assert_eq!(root.operate("guichet select default first").0, 0);
        assert_eq!(
            root.server("member").initialized().result(COMPARE)["reasons"],
            json!(["previous_missing"])
        );
        let day = "guichet select default second && guichet select default second && rm second \
                   && guichet verify --dedicated default && guichet compare --dedicated default";
        let (code, screen, asked) = root.operate(day);
        assert!(
            code == 0
                && asked == 4
                && screen.contains("2 added, 1 removed")
                && !screen.contains(CANARY),
            "{screen}"
        );

        let mut server = root.server("member").initialized();
        assert_eq!(server.result(VERIFY)["counts"]["questions"], 6);
        assert_eq!(server.result(COMPARE)["counts"]["added"], 2);
        assert_eq!(root.server("outsider").try_next(), None);

        let serve = "/usr/bin/guichet serve --config /etc/guichet/default.toml";
        let pid = "$(pgrep -u guichet -x guichet)";
        for (attempt, denial) in [
            ("cat /var/lib/guichet/default/current >/dev/null".into(), "Permission denied"),
            ("ls /var/lib/guichet".into(), "Permission denied"),
            (": >>/etc/guichet/default.toml".into(), "Permission denied"),
            (format!("cat /proc/{pid}/maps"), "Permission denied"),
            (format!("kill -0 {pid}"), "not permitted"),
            (format!("timeout 1 strace -p {pid}; [ $? = 124 ]"), "not permitted"),
            ("guichet verify --dedicated default".into(), "password is required"),
            ("sudo -n -u guichet /usr/bin/guichet serve".into(), "password is required"),
            (format!("sudo -n -u guichet {serve} --user guichet"), "password is required"),
            (format!("sudo -n -u guichet RUST_LOG=x {serve}"), "not allowed to set"),
            ("guichet select default /home/member/first".into(), "password is required"),
        ] {
            root.run("member", &attempt).exits_otherwise_than(0).says(denial);
            root.run("root", &attempt).exits(0);
        }
        root.run("member", &format!("setpriv --no-new-privs sudo -n -u guichet {serve}"))
            .exits(1)
            .says("no new privileges");
        assert!(
            !root
                .run("root", &format!("cat /proc/{pid}/environ"))
                .exits(0)
                .stdout
                .contains("planted")
        );
        server.close_input();
        assert_eq!(server.wait(), 0);

        root.run("root", "guichet journal verify /var/lib/guichet/journal").exits(0);
        root.run("root", "guichet doctor --config /etc/guichet/default.toml --user guichet")
            .exits(0);
        root.run(
            "root",
            "dpkg --purge guichet && ls /var/lib/guichet/default && ! ls /etc/sudoers.d/guichet*",
        )
        .exits(0);
    }

    #[test]
    #[ignore = "needs root"]
    fn the_operator_runs_the_browser_as_the_account_and_the_agents_shell_cannot_approve() {
        let (root, site) = (Root::with_package(), Site::start());
        let url = site.page("/", r#"<button onclick="did('deleted')">Delete</button>"#);
        let operate = |command: &str, script: &[(&str, &str)]| {
            let script = [&[("password for member", PASSWORD)], script].concat();
            converse(root.shell("member", command, &["--ctty"]), &script).exits(0)
        };
        let vault = [
            ("Password", "vault"),
            ("Repeat", "vault"),
            ("Password", "vault"),
            ("First site", &url),
            ("act on it", ""),
        ];
        operate("sudo -u guichet guichet-setup start", &vault)
            .says("jailed")
            .says("/etc/guichet/browser.toml");

        let mut server = root.server_of("member", "browser").initialized();
        let call = |tool, arguments| json!({ "name": tool, "arguments": arguments });
        let tab = envelope(&server.request("tools/call", call("open_tab", json!({ "url": url }))))
            ["server"]["tab_id"]
            .take();
        let seen =
            envelope(&server.request("tools/call", call("observe", json!({ "tab_id": tab }))));
        server.ask(
            "tools/call",
            call(
                "click",
                json!({ "tab_id": tab, "snapshot_id": seen["server"]["snapshot_id"], "mark": 1 }),
            ),
        );
        for (attempt, denial) in [
            (
                "sudo -n -u guichet /usr/bin/guichet approve --dedicated browser",
                "password is required",
            ),
            ("sudo -n -u guichet guichet-setup site add", "password is required"),
            ("ls /var/lib/guichet/Vaults/Guichet/open/guichet/run", "Permission denied"),
            (
                "socat - UNIX-CONNECT:/var/lib/guichet/.config/guichet/browser.sock",
                "Permission denied",
            ),
        ] {
            root.run("member", attempt).exits_otherwise_than(0).says(denial);
        }
        operate("guichet approve --dedicated browser", &[("Type yes", "yes")]).says("Approved");
        assert_eq!((code_of(&envelope(&server.next())), site.deeds().len()), ("ok", 1));
        drop(server);

        site.page(
            "/people",
            "<table><tr><th>Name<th>Team<th>MFA<tr><td>Ada<td>Sales<td>no</table>",
        );
        let drafted =
            format!("guichet checks init --dedicated pages {}/people >review.toml", site.origin());
        operate(&drafted, &[]);
        operate("sed -i 's/\"true\"/\"mfa\"/' review.toml && guichet select pages review.toml --as checks", &[]).says("Selected 1 check");
        let answer = root.server_of("member", "pages").initialized().result("run_checks");
        assert_eq!(answer["results"][0]["outcome"], "fail");
        operate("guichet checks run --dedicated pages --report report; ls report", &[])
            .says("Ada")
            .says("people-1.png");
        root.run("member", "guichet checks run --dedicated pages")
            .exits(2)
            .says("password is required");
        root.give("files.toml", b"version = 1\nsources.all = { file = '**', format = 'files' }");
        root.run("root", "guichet select pages /home/member/files.toml --as checks")
            .exits(2)
            .says("local files");
        operate("sudo -u guichet guichet-setup close", &[]).says("The vault is closed");
        root.run("member", "ls /usr/share/man/man1/guichet-setup-start.1.gz").exits(0);
    }

    #[test]
    #[ignore = "needs root"]
    fn the_operator_hands_over_a_folder_and_gets_a_report_without_root() {
        let root = Root::with_package();
        let source = "sources.users = { file = 'idp/*.csv', ask = true, columns.mfa = 'boolean' }";
        let check = "checks = [{ id = 'mfa', each = 'select * from users', must = 'mfa' }]";
        let file = format!("version = 1\nfolder = '/etc'\nask.budget = 9\n{source}\n{check}");
        root.give("review.toml", file.as_bytes());
        let quarter = |mfa| format!("mkdir -p q/idp && printf 'mfa\\n{mfa}\\n' >q/idp/{mfa}.csv");
        let day = format!(
            "{} && guichet select checks review.toml --as checks && guichet select checks q --as evidence \
             && rm -r q && guichet checks run --dedicated checks mfa --report report",
            quarter("no")
        );
        let (code, screen, asked) = root.operate(&day);
        assert!(code == 1 && asked == 3 && screen.contains("idp/no.csv, row 2"), "{screen}");
        root.run("member", "cat report/mfa.csv").exits(0).says("idp/no.csv");

        let outcome = || {
            root.server_of("member", "checks").initialized().result("run_checks")["results"][0]["outcome"].take()
        };
        assert_eq!(outcome(), "fail");
        root.run("root", "guichet doctor --config /etc/guichet/checks.toml --user guichet")
            .exits(0);
        for (attempt, denial) in [
            ("cat /var/lib/guichet/checks/evidence/idp/no.csv", "Permission denied"),
            ("guichet checks run --dedicated checks", "password is required"),
            ("guichet select checks /home/member/review.toml --as checks", "password is required"),
        ] {
            root.run("member", attempt).exits_otherwise_than(0).says(denial);
            assert!(!root.run("root", attempt).stdout.is_empty());
        }

        // No bad selection costs the folder that is there, and a good one leaves none of it.
        let select = |script: &str| {
            root.run("root", &format!("{script} guichet select checks q --as evidence"))
        };
        let item = |path| {
            format!(
                r#"{{"File":{{"path":"{path}","bytes":0,"modified":{{"secs_since_epoch":0,"nanos_since_epoch":0}}}}}}"#
            )
        };
        for (sent, problem) in [(item("a"), "cut short"), (item("../a"), "leads out")] {
            let script =
                format!("echo '{sent}' | sudo -u guichet guichet select checks - --as evidence");
            root.run("root", &script).exits(2).says(problem);
        }
        select("mkdir q;").exits(2).says("empty");
        select("ln -s /etc/passwd q/link;").exits(2).says("q/link");
        root.run("root", "guichet select checks /etc/passwd --as checks").exits(2).says("line 1");
        assert_eq!(outcome(), "fail");
        select(&format!("rm q/link; {};", quarter("yes"))).exits(0).says("Selected 1 file");
        assert_eq!(outcome(), "pass");
    }

    #[test]
    #[ignore = "needs root"]
    fn the_operator_keeps_two_suppliers_and_gets_their_files_back_without_root() {
        let root = Root::with_package();
        root.give("first", &fixture("compare/real-exports.previous.zip"));
        root.give("second", &fixture("compare/real-exports.current.zip"));
        root.give("other", &fixture("valid/v5-basic.json"));
        let questions =
            || root.server("member").initialized().result(VERIFY)["counts"]["questions"].take();
        let day = |script: &str, expected| {
            let (code, screen, _) = root.operate(script);
            assert_eq!(code, expected, "{screen}");
            screen
        };
        day("guichet select default first && guichet select default second", 0);
        day("guichet supplier add default acme && guichet select default other", 0);
        assert_eq!(questions(), 4);
        assert!(
            day("guichet retrieve default back --as previous", 2)
                .contains("no file has been selected")
        );
        day("guichet supplier add default acme", 2);
        day("guichet supplier use default unknown", 2);
        assert!(
            day("guichet supplier use default default", 0).contains("default (in use)\r\nacme")
        );
        assert_eq!(questions(), 6);

        day("guichet retrieve default back && guichet retrieve default older --as previous", 0);
        day("guichet compare --dedicated default --report report", 0);
        day("guichet retrieve default first", 2);
        root.run(
            "member",
            "cmp back second && cmp older first && stat -c %a back && guichet verify report",
        )
        .exits(0)
        .says("600")
        .says("2 added, 1 removed");
        for attempt in ["guichet retrieve default stolen", "guichet supplier use default acme"] {
            root.run("member", attempt).exits_otherwise_than(0).says("password is required");
            root.run("root", attempt).exits(0);
        }
        root.run("member", "ls stolen").exits(2);
    }

    #[test]
    #[ignore = "needs root"]
    fn the_operator_grants_an_evidence_root_without_root() {
        let root = Root::with_package();
        let (code, screen, _) = root.operate(
            "mkdir -p q/logs && seq 3 >q/logs/a && guichet select evidence q --as root && rm -r q",
        );
        assert_eq!(code, 0, "{screen}");
        let mut item = file("logs/a", "text");
        item["filesystem"]["rootId"] = "evidence".into();
        let reviewed = root
            .server_of("member", "evidence")
            .initialized()
            .call("review_evidence", request(json!([item])));
        assert_eq!(reviewed["structuredContent"]["normalizedEvidence"][0]["counts"]["lines"], 3);
        let attempt = "cat /var/lib/guichet/evidence/root/logs/a";
        root.run("member", attempt).exits(1).says("Permission denied");
        root.run("root", attempt).exits(0);
        root.run("root", "guichet doctor --config /etc/guichet/evidence.toml --user guichet")
            .exits(0);
    }

    #[test]
    #[ignore = "needs root"]
    fn the_bill_of_materials_lists_what_the_server_links_and_no_test_library() {
        let root = Root::with_package();
        let bill = root.run("outsider", "cat /usr/share/guichet/guichet.cdx.json").exits(0).json();
        let components = bill["components"].as_array().unwrap();
        let is_listed = |name: &str| components.iter().any(|it| it["name"] == name);
        let linked = include_str!("../../broker/server/crates.txt").lines();
        assert!(linked.filter(|line| !line.starts_with('#')).all(is_listed));
        assert!(bill["bomFormat"] == "CycloneDX" && is_listed("sqlite") && !is_listed("rmcp"));
    }

    #[test]
    #[ignore = "needs root"]
    fn the_installed_binary_serves_evidence_and_a_catalog() {
        let root = Root::with_package();
        let script = "mkdir system; echo ':root { --ink: #111 }' >system/theme.css
            guichet catalog build system -o pack >/dev/null && exec guichet serve --catalog pack --root lab=$PWD/system";
        let mut server = Server::start(&mut root.shell("outsider", script, &[])).initialized();
        assert_eq!(server.result("get_tokens")["total"], 1);
        let reviewed = server.call("review_evidence", request(json!([file("theme.css", "text")])));
        assert_eq!(reviewed["structuredContent"]["ok"], true);
        server.finish();
    }

    #[test]
    #[ignore = "needs root"]
    fn detached_files_follow_their_export_and_a_bad_selection_loses_nothing() {
        let root = Root::with_package();
        for name in ["delivery.zip", "signature-valid.json", "revocation-valid.json"] {
            root.give(name, &fixture(&format!("detached/{name}")));
        }
        root.give("next", &fixture("valid/v5-basic.json"));
        let select = |rest: &str| {
            root.run("root", &format!("cd /home/member; guichet select default {rest}"))
        };
        let states = || {
            let verdict = root.server("member").initialized().result(VERIFY);
            json!([verdict["valid"], verdict["signature"], verdict["revocation"]])
        };
        select("delivery.zip").exits(0);
        select("signature-valid.json --as signature").exits(0);
        select("revocation-valid.json --as revocation").exits(0);
        let misplaced = [
            "signature-valid.json",
            "next --as revocation",
            "signature-valid.json --as revocation-signature",
        ];
        for bad in ["/dev/null", "/dev/zero", "/home", "absent"].iter().chain(&misplaced) {
            select(bad).exits(2);
        }
        assert_eq!(states(), json!([true, "untrusted", "unsigned"]));
        select("next").exits(0);
        assert_eq!(states(), json!([true, "absent", "absent"]));
    }
}
