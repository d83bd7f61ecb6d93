//! Twenty checks, beside DuckDB from Python on the same files and queries. Each is a whole process.

use std::process::Command;
use std::time::Duration;

use serde_json::json;

use crate::support::{Lab, Ran};
use crate::{Plot, medians, milliseconds, peak_mib_of, timed};

/// The number of accounts, their domain, and how many times faster than DuckDB the checks must be.
/// An accent makes every comparison take the longer way.
const SIZES: [(usize, &str, Option<f64>); 4] = [
    (2_000, "example.com", Some(10.0)),
    (20_000, "example.com", None),
    (200_000, "example.com", Some(1.0 / 1.5)),
    (200_000, "exämple.com", None),
];
const MAX_GROWTH: f64 = 12.0;
const AS_OF: &str = "2026-12-31";

const SOURCES: &str = r#"version = 1
    [sources.users]
    file = "users.csv"
    [sources.users.columns]
    email = "text"
    manager = "text"
    role = "text"
    team = "text"
    mfa = "boolean"
    active = "boolean"
    last_login = "date"
    tokens = "number"
    [sources.leavers]
    file = "leavers.csv"
    columns = { email = "text", last_day = "date" }
"#;
const DUCKDB_TABLES: [&str; 3] = [
    "create table users as select email, manager, role, team, mfa, active, last_login, tokens from 'users.csv'",
    "create table leavers as select email, last_day from 'leavers.csv'",
    "create macro age_days(day) as date '2026-12-31' - day",
];
const DUCKDB: &str =
    "import duckdb, sys\nfor sql in sys.argv[1:]: print(*duckdb.execute(sql).fetchall())";

const USERS: &str = "select * from users";
const ADMINS: &str = "select * from users where role = 'admin'";
const LEAVERS: &str = "select * from leavers";
#[rustfmt::skip]
const CHECKS: [(&str, &str); 20] = [
    (ADMINS, "mfa"),
    (ADMINS, "age_days(last_login) <= 90"),
    (ADMINS, "team in ('security', 'platform')"),
    (ADMINS, "manager in (select email from users)"),
    ("select * from users where active", "mfa"),
    ("select * from users where active", "age_days(last_login) <= 300"),
    ("select * from users where not active", "tokens = 0"),
    ("select * from users where role = 'guest'", "tokens < 2"),
    ("select * from users where team = 'finance'", "role != 'guest'"),
    (USERS, "email like '%@%.com'"),
    (USERS, "manager != email"),
    (USERS, "tokens between 0 and 8"),
    (USERS, "last_login <= '2026-12-31'"),
    ("select team, count(*) as admins from users where role = 'admin' group by team", "admins <= 50"),
    ("select count(*) as rows_, count(distinct email) as people from users", "rows_ = people"),
    (LEAVERS, "email not in (select email from users where active)"),
    (LEAVERS, "not exists (select 1 from users where users.email = \"each\".email and users.last_login > \"each\".last_day)"),
    (LEAVERS, "(select count(*) from users where users.manager = \"each\".email) = 0"),
    ("select users.* from leavers join users on users.email = leavers.email", "role != 'admin'"),
    ("select * from leavers where age_days(last_day) > 30", "email not in (select email from users where tokens > 0)"),
];

fn stage(accounts: usize, domain: &str) -> Lab {
    let (lab, mut random) = (Lab::new(), fastrand::Rng::with_seed(14));
    let address = |number: usize| {
        format!("{:08x}.{number}@{domain}", number.wrapping_mul(2_654_435_761) % (1 << 32))
    };
    let day = |random: &mut fastrand::Rng| {
        format!("2026-{:02}-{:02}", random.u8(1..=12), random.u8(1..=28))
    };
    let mut users =
        String::from("id,email,name,manager,role,team,mfa,active,last_login,tokens,groups,note\n");
    let mut leavers = String::from("email,last_day\n");
    for number in 0..accounts {
        let role = if random.u8(..20) == 0 {
            "admin"
        } else {
            random.choice(["member", "member", "guest"]).unwrap()
        };
        let team = random.choice(["security", "platform", "finance", "sales", "support"]).unwrap();
        let (email, manager) = (address(number), address(random.usize(..accounts)));
        let (mfa, active, tokens) = (random.u8(..50) > 0, random.u8(..10) > 0, random.u8(..9));
        users += &format!(
            "{:032x},{email},Account {number},{manager},{role},{team},{mfa},{active},{},{tokens},\
             \"everyone,{team},office-{}\",Provisioned from the directory on request\n",
            random.u128(..),
            day(&mut random),
            random.u8(..)
        );
        if number % 10 == 0 {
            leavers += &format!("{},{}\n", address(random.usize(..2 * accounts)), day(&mut random));
        }
    }
    let check = |(id, (each, must))| {
        format!("[[checks]]\nid = '{id}'\neach = {}\nmust = {}\n", json!(each), json!(must))
    };
    lab.put("checks.toml", SOURCES.to_owned() + &String::from_iter((0..).zip(CHECKS).map(check)));
    lab.put("users.csv", users);
    lab.put("leavers.csv", leavers);
    lab
}

fn guichet(lab: &Lab) -> Command {
    lab.guichet(&["checks", "run", "checks.toml", "--as-of", AS_OF])
}

fn duckdb(lab: &Lab) -> Command {
    let mut python =
        Command::new(std::env::var_os("GUICHET_PYTHON").expect("tests/bench/run sets it"));
    let count = |(each, must)| {
        format!(
            "select count(*), count(*) filter (where ({must}) is not true) from ({each}) \"each\""
        )
    };
    python.current_dir(lab.root()).args(["-c", DUCKDB]).args(DUCKDB_TABLES).args(CHECKS.map(count));
    python
}

fn assert_same_counts(lab: &Lab) {
    let ours = Ran::from(guichet(lab).arg("--json")).exits(1).json_lines();
    let ours =
        Vec::from_iter(ours.iter().map(|it| format!("({}, {})", it["examined"], it["failing"])));
    let theirs = Ran::from(&mut duckdb(lab)).exits(0).stdout;
    assert_eq!(ours, Vec::from_iter(theirs.lines().skip(DUCKDB_TABLES.len())));
}

pub fn run(plot: &mut Plot) -> bool {
    println!(
        "\n| Accounts | Guichet | DuckDB | Of its time | Growth | Memory | DuckDB's | Target |\n|---|---|---|---|---|---|---|---|"
    );
    plot.heading("Twenty checks, against DuckDB");
    let (mut all_met, mut before) = (true, None);
    for (accounts, domain, target) in SIZES {
        let lab = stage(accounts, domain);
        assert_same_counts(&lab);
        let mut jobs: [Box<dyn FnMut() -> Duration>; 2] = [
            Box::new(|| timed(|| Ran::from(&mut guichet(&lab)).exits(1))),
            Box::new(|| timed(|| Ran::from(&mut duckdb(&lab)).exits(0))),
        ];
        let times = medians(&mut jobs);
        let [ours, theirs] = [guichet(&lab), duckdb(&lab)].map(|it| peak_mib_of(&it, "/dev/null"));
        let speed = times[1].div_duration_f64(times[0]);
        let growth = before.replace(times[0]).map(|before| times[0].div_duration_f64(before));
        let is_met = target.is_none_or(|target| speed >= target)
            && growth.is_none_or(|growth| growth <= MAX_GROWTH)
            && ours < theirs;
        println!(
            "| {accounts} at {domain}: {:.1} MB | {} | {} | {:.2} | {} | {ours:.0} MiB | {theirs:.0} MiB | {}{} |",
            std::fs::metadata(lab.path("users.csv")).unwrap().len() as f64 / 1e6,
            milliseconds(times[0]),
            milliseconds(times[1]),
            1.0 / speed,
            growth.map_or(String::new(), |growth| format!("{growth:.1}")),
            target.map_or(String::new(), |target| format!("{:.1}: ", 1.0 / target)),
            if is_met { "met" } else { "MISSED" },
        );
        let accents = if domain.is_ascii() { "" } else { ", accents" };
        plot.bar(&format!("{accounts} rows{accents}"), speed, target);
        all_met &= is_met;
    }
    all_met
}
