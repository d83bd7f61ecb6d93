//! What a query means, and what it cannot do.

use serde_json::{Value, json};

use super::findings;
use crate::support::Lab;

const SOURCES: &str = "
    [sources.users]
    file = 'users.csv'
    [sources.users.columns]
    name = 'text'
    code = { type = 'text', exact = true }
    mfa = { type = 'boolean', optional = true }
    seen = 'date'
    [sources.leavers]
    file = 'leavers.csv'
    columns.name = 'text'";
const USERS: &str = "select * from users";

fn on_users(queries: &[(&str, &str)]) -> Vec<Value> {
    let lab = Lab::new();
    lab.put("users.csv", "name,code,mfa,seen\nÉMILE,Ab,yes,2026-03-01\nStraße,ab,,2025-03-04\n");
    lab.put("leavers.csv", "name\némile\nSTRASSE\n");
    findings(&lab, SOURCES, queries)
}

/// Each case is `each`, `must`, the outcome, and the number of failing rows.
#[track_caller]
fn expect(cases: &[(&str, &str, &str, u8)]) {
    let found = on_users(&Vec::from_iter(cases.iter().map(|case| (case.0, case.1))));
    for (case, found) in cases.iter().zip(found) {
        assert_eq!(
            json!([found["outcome"], found["failing"]]),
            json!([case.2, case.3]),
            "{case:?}: {found}"
        );
    }
}

#[test]
fn only_a_rule_that_is_true_of_some_rows_and_all_of_them_passes() {
    expect(&[
        (USERS, "name is not null", "pass", 0),
        (USERS, "mfa", "fail", 1),
        (USERS, "not mfa", "fail", 2),
        ("select * from users where name = 'nobody'", "true", "empty", 0),
        ("select count(*) as n from users; -- all", "n = 2 -- both", "pass", 0),
        (
            "with it as (select name from users) select * from it order by 1 limit 1",
            "name = 'émile'",
            "pass",
            0,
        ),
    ]);
}

#[test]
fn text_compares_without_case_everywhere_unless_it_is_exact() {
    expect(&[
        (USERS, "name not in (select name from leavers)", "fail", 2),
        (USERS, "not exists (select 1 from leavers where leavers.name = each.name)", "fail", 2),
        (USERS, "not exists (select 1 from leavers where leavers.name = users.name)", "fail", 2),
        ("select u.name from users u join leavers l on l.name = u.name", "false", "fail", 2),
        (USERS, "name not in ('émile', 'strasse')", "fail", 2),
        (USERS, "coalesce(name, '') != 'émile'", "fail", 1),
        (USERS, "substr(name, 1, 2) != 'ém'", "fail", 1),
        (USERS, "name not like 'ém%'", "fail", 1),
        (USERS, "name not regexp '^émile$'", "fail", 1),
        (
            "select name from (select name from users union all select name from leavers) group by name",
            "false",
            "fail",
            2,
        ),
        (USERS, "'a\u{A0}ｂ' != 'A B'", "fail", 2),
        (USERS, "code = 'ab'", "fail", 1),
        (USERS, "trim(code) = 'ab' or trim(name) != 'émile'", "fail", 1),
    ]);
}

#[test]
fn ascii_sources_meet_other_letters_without_case_too() {
    let lab = Lab::new();
    lab.put("it.csv", "name,escaped\nSTRASSE,[\"\\u00c9\"]\n");
    let source = "sources.it = { file = 'it.csv', columns = { name = 'text', escaped = 'text' } }";
    for must in ["name = 'straße'", "char(201) = char(233)", "escaped ->> 0 = lower(escaped ->> 0)"]
    {
        assert_eq!(
            findings(&lab, source, &[("select * from it", must)])[0]["outcome"],
            "pass",
            "{must}"
        );
    }
}

/// Without an index, each of these would take more steps than a check may.
#[test]
fn a_subquery_does_not_read_its_table_again_for_each_row() {
    let lab = Lab::new();
    lab.put(
        "it.csv",
        format!("name,team\n{}", String::from_iter((0..20_000).map(|n| format!("n{n},é\n")))),
    );
    let source = "sources.it = { file = 'it.csv', columns = { name = 'text', team = 'text' } }";
    for condition in [
        "other.name = each.name",
        "it.team = other.team and it.name = other.name",
        "lower(name) = lower(each.name)",
        "name = '' || each.name",
    ] {
        let must = format!("(select count(*) from it as other where {condition}) = 1");
        let found = findings(&lab, source, &[("select * from it", &must)]).remove(0);
        assert_eq!(found["outcome"], "pass", "{condition}: {found}");
    }
}

#[test]
fn the_added_functions_give_their_values() {
    let token = format!("secret_kind('key: ghp_{}') = 'github_token'", "a1B2".repeat(9));
    let coloured = token.replace("key: ", "\u{1B}[1m");
    let truths = [
        &coloured,
        "age_days(seen) in (3, 365)",
        "age_days('2026-03-05') = -1",
        "cast(regexp_extract('at least 6', '\\d+') as numeric) < 12",
        "name between 'a' and name and code is not name and coalesce(seen, 'never') != 'never'",
        "not name like 'x%' and (select count(*) as name from users) = 2",
        "regexp_extract('v12.5', '(\\d+)\\.') = '12'",
        "to_date('4 mars 2026') = '2026-03-04' and to_date('soon') is null",
        "to_date('04/03/2026', '%d/%m/%Y') = '2026-03-04'",
        "date(seen, '+1 day') > seen",
        "(select sum(value) from json_each('[1,2]')) = 3",
        &token,
        "secret_kind('https://me:hunter2@example.com') = 'url_password'",
        "secret_kind('4111 1111 1111 1111') is not null and secret_kind('4111 1111 1111 1112') is null",
        "secret_kind('GB82 WEST 1234 5698 7654 32') is not null and secret_kind('GB83 WEST 1234 5698 7654 32') is null",
        "secret_kind('Passwords are changed each year.') is null",
    ];
    expect(&truths.map(|must| (USERS, must, "pass", 0)));
}

#[test]
fn a_query_can_only_read_and_a_mistake_is_never_a_pass() {
    let endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select * from n";
    let cases = [
        ("attach ':memory:' as other", "true", "must be a SELECT"),
        ("pragma database_list", "true", "must be a SELECT"),
        ("with x as (select 1) delete from users returning *", "true", "can only read"),
        ("select * from users; drop table users", "true", "more than one statement"),
        ("select * from pragma_database_list", "true", "`each`"),
        ("select * from sqlite_schema", "true", "can only read"),
        (USERS, "load_extension('x')", "`must`"),
        (USERS, "random() != 0", "chance"),
        (USERS, "seen < date('now')", "clock"),
        (USERS, "seen < date('n' || 'ow')", "clock"),
        (USERS, "seen < current_date", "clock"),
        (USERS, "false) or (true", "brackets"),
        (USERS, "\"nmae\" != 'x'", "no such column"),
        (USERS, "mfa != 'no'", "is a boolean"),
        (USERS, "seen > '03/04/2026'", "is a date"),
        (USERS, "seen", "gives text"),
        (USERS, "'no' != mfa", "is a boolean"),
        (USERS, "coalesce(mfa, 'no') not like 'no'", "is a boolean"),
        ("select users.mfa as has from users", "lower(has) != 'false'", "is a boolean"),
        (USERS, "regexp_extract(name, '\\d+') >= 12", "use cast"),
        (USERS, "name ->> 'length' >= 12", "use cast"),
        (USERS, "age_days(seen) <= '90'", "without quotes"),
        (USERS, "not name or mfa", "neither true nor false"),
        (USERS, "name != true", "never true or false"),
        (USERS, "seen - 7 < seen", "cannot be added"),
        (USERS, "exists (select 1 from leavers l where l.name = name)", "with itself"),
        (USERS, "code in (select code from leavers)", "does not have"),
        ("select * from users, leavers", "name != ''", "ambiguous"),
        ("select * from users, leavers", "leavers.name != ''", "name of its own"),
        (USERS, "max(mfa)", "aggregate"),
        (USERS, "age_days(name) < 9", "takes a date"),
        (USERS, "to_date('03/04/2026') is null", "`format`"),
        (USERS, "name not regexp '('", "regex"),
        (endless, "true", "too many steps"),
    ];
    let mut queries = Vec::from_iter(cases.map(|(each, must, _)| (each, must)));
    queries.push((USERS, "(select count(*) from users) = 2"));
    let mut found = on_users(&queries);
    assert_eq!(found.pop().unwrap()["outcome"], "pass");
    for (case, found) in cases.iter().zip(found) {
        let message = found["message"].as_str().unwrap_or_default();
        assert!(found["outcome"] == "error" && message.contains(case.2), "{case:?}: {found}");
    }
}
