//! Outcomes on seeded data, beside those that plain Rust works out from the same records.

use fastrand::Rng;
use serde_json::{Value, json};

use super::findings;
use crate::support::Lab;

const NAMES: [&str; 8] = ["ana", "émile", "özil", "ωμέγα", "bo, jr", "o\"neil", "x;y", "zed"];

struct User {
    name: &'static str,
    is_admin: bool,
    mfa: Option<bool>,
    /// A day of February 2026.
    seen: u8,
    tenths: u16,
}

fn users(random: &mut Rng) -> Vec<User> {
    let user = |random: &mut Rng| User {
        name: random.choice(NAMES).unwrap(),
        is_admin: random.bool(),
        mfa: random.choice([Some(true), Some(true), Some(true), Some(false), None]).unwrap(),
        seen: random.u8(1..=28),
        tenths: random.u16(..120),
    };
    (0..random.usize(..6)).map(|_| user(random)).collect()
}

fn spelled(user: &User, random: &mut Rng) -> Vec<String> {
    let User { seen, tenths, .. } = user;
    let words =
        random.choice([["no", "yes"], ["0", "1"], ["faux", "vrai"], ["off", "on"]]).unwrap();
    let dates = [
        format!("2026-02-{seen:02}"),
        format!("{seen} feb 2026"),
        format!("2026-02-{seen:02}T12:00:00Z"),
    ];
    vec![
        user.name.into(),
        if user.is_admin { "admin" } else { "member" }.into(),
        user.mfa.map_or("", |mfa| words[usize::from(mfa)]).into(),
        random.choice(dates).unwrap(),
        format!("{}.{}", tenths / 10, tenths % 10),
    ]
}

/// Writes `rows` in a format, letter case and layout of chance. Returns the file's name.
fn save(
    lab: &Lab,
    stem: &str,
    header: &[&str],
    rows: Vec<Vec<String>>,
    random: &mut Rng,
) -> String {
    let (is_json, delimiter) = (random.u8(..3) == 0, random.choice([",", ";", "\t", "|"]).unwrap());
    let title = random.choice(["", "A title\n\n"]).unwrap();
    let mut vary = |cell: &str| match random.u8(..3) {
        0 => cell.to_uppercase(),
        1 => format!(" {cell} "),
        _ => cell.into(),
    };
    let (extension, text) = if is_json {
        let object = |row: Vec<String>| {
            Value::from_iter(header.iter().zip(row).map(|(key, cell)| (vary(key), vary(&cell))))
        };
        ("json", Value::from_iter(rows.into_iter().map(object)).to_string())
    } else {
        let line = |row: Vec<String>| {
            Vec::from_iter(row.iter().map(|it| format!("\"{}\"", vary(it).replace('"', "\"\""))))
                .join(delimiter)
                + "\r\n"
        };
        let header = Vec::from_iter(header.iter().map(|name| name.to_string()));
        ("csv", title.to_owned() + &String::from_iter([header].into_iter().chain(rows).map(line)))
    };
    lab.put(&format!("{stem}.{extension}"), text);
    format!("{stem}.{extension}")
}

/// From whether the rule holds for each examined row.
fn expected(holds: impl Iterator<Item = bool>) -> Value {
    let holds = Vec::from_iter(holds);
    let failing = holds.iter().filter(|holds| !**holds).count();
    let outcome = match (holds.len(), failing) {
        (0, _) => "empty",
        (_, 0) => "pass",
        _ => "fail",
    };
    json!([outcome, holds.len(), failing])
}

#[test]
fn outcomes_agree_with_an_independent_reckoning() {
    let (lab, mut outcomes) = (Lab::new(), std::collections::BTreeSet::new());
    for seed in 0..120 {
        let random = &mut Rng::with_seed(seed);
        let users = users(random);
        let leavers = Vec::from_iter(NAMES.into_iter().filter(|_| random.u8(..4) == 0));
        let rows = users.iter().map(|user| spelled(user, random)).collect();
        let users_file =
            save(&lab, "users", &["name", "role", "mfa", "seen", "score"], rows, random);
        let rows = leavers.iter().map(|name| vec![name.to_string()]).collect();
        let leavers_file = save(&lab, "leavers", &["name"], rows, random);
        let sources = format!(
            "sources.leavers = {{ file = '{leavers_file}', columns.name = 'text' }}
            [sources.users]
            file = '{users_file}'
            columns = {{ name = 'text', role = 'text', mfa = {{ type = 'boolean', optional = true }}, seen = 'date', score = 'number' }}"
        );
        let accounts_of = |name: &str| users.iter().filter(|user| user.name == name).count();
        let (all, admins) = (users.iter(), users.iter().filter(|user| user.is_admin));
        let cases = [
            (
                "select * from users where role = 'Admin'",
                "mfa",
                expected(admins.map(|it| it.mfa == Some(true))),
            ),
            (
                "select * from users",
                "age_days(seen) <= 25",
                expected(all.clone().map(|it| 32 - it.seen <= 25)),
            ),
            ("select * from users", "score < 9.5", expected(all.clone().map(|it| it.tenths < 95))),
            (
                "select * from leavers",
                "name not in (select name from users)",
                expected(leavers.iter().map(|name| accounts_of(name) == 0)),
            ),
            (
                "select * from users",
                "(select count(*) from users u where u.name = each.name) = 1",
                expected(all.clone().map(|it| accounts_of(it.name) == 1)),
            ),
            (
                "select users.* from users join leavers using (name)",
                "role != 'ADMIN'",
                expected(all.filter(|it| leavers.contains(&it.name)).map(|it| !it.is_admin)),
            ),
        ];
        let found =
            findings(&lab, &sources, &Vec::from_iter(cases.iter().map(|case| (case.0, case.1))));
        for (case, found) in cases.iter().zip(found) {
            let seen = json!([found["outcome"], found["examined"], found["failing"]]);
            assert_eq!(seen, case.2, "seed {seed}: {case:?}: {found}");
            outcomes.insert(found["outcome"].to_string());
        }
    }
    assert_eq!(outcomes.len(), 3);
}
