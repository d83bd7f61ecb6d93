//! Each cell is read in one way, or is an error that names its place and the key that mends it.

use serde_json::{Value, json};

use super::{is_refused, read};

/// One column, beside another that keeps each row from being blank.
fn column(declaration: &str, cells: &[&str]) -> Result<Value, String> {
    let rows = String::from_iter(cells.iter().map(|cell| format!("x;{cell}\n")));
    let loaded =
        read("it.csv", format!("other;it\n{rows}"), &format!("columns.it = {declaration}"))?;
    Ok(loaded.as_array().unwrap().iter().map(|row| row[0].clone()).collect())
}

#[test]
fn booleans_take_the_usual_words_of_four_languages_or_the_operators() {
    let pairs = [
        ["TRUE", "False"],
        ["yes", "No"],
        ["y", "N"],
        ["1", "0"],
        ["on", "off"],
        ["Enabled", "disabled"],
        ["oui", "non"],
        ["VRAI", "FAUX"],
        ["ACTIVÉ", "désactivé"],
        ["ja", "nein"],
        ["Sí", "falso"],
    ];
    let expected = Value::from([true, false].repeat(pairs.len()));
    assert_eq!(column("'boolean'", pairs.as_flattened()), Ok(expected));
    let own = "{ type = 'boolean', true_values = ['set'], false_values = ['unset'] }";
    assert_eq!(column(own, &["Set", "unset"]), Ok(json!([true, false])));
    is_refused(column(own, &["yes"]), &["it.csv, row 2", "`true_values`"]);
    is_refused(column("'boolean'", &["yes", "pending"]), &["row 3", "pending", "`true_values`"]);
}

#[test]
fn a_date_that_can_be_read_in_two_ways_needs_a_format() {
    let plain =
        ["2026-04-03", "2026-04-02T23:00:00-05:00", "3 April 2026", "3 avril 2026", "46115"];
    assert_eq!(column("'date'", &plain), Ok(json!(vec!["2026-04-03"; 5])));
    is_refused(column("'date'", &["03/04/2026"]), &["03/04/2026", "`format"]);
    let day_first = "{ type = 'date', format = '%d/%m/%Y' }";
    assert_eq!(column(day_first, &["03/04/2026"]), Ok(json!(["2026-04-03"])));
    is_refused(column(day_first, &["03/04/2026", "04/25/2026"]), &["row 3", "`format"]);
    is_refused(column("'date'", &["2026-02-30"]), &["is not a date"]);
}

#[test]
fn a_number_with_a_comma_needs_a_decimal() {
    assert_eq!(column("'number'", &["7", "-1.5"]), Ok(json!([7, -1.5])));
    is_refused(column("'number'", &["1,234"]), &["1,234", "`decimal"]);
    assert_eq!(column("{ type = 'number', decimal = '.' }", &["1,234"]), Ok(json!([1234])));
    assert_eq!(column("{ type = 'number', decimal = ',' }", &["1,234"]), Ok(json!([1.234])));
    is_refused(column("'number'", &["high"]), &["is not a number"]);
}

#[test]
fn an_empty_cell_needs_optional_and_a_listed_column_takes_only_its_values() {
    for kind in ["'text'", "'number'", "'boolean'", "'date'"] {
        is_refused(column(kind, &[" "]), &["row 2", "`optional = true`"]);
    }
    let optional = "{ type = 'date', optional = true, missing = ['never'] }";
    assert_eq!(column(optional, &["", "Never"]), Ok(json!([null, null])));
    let listed = "{ type = 'text', values = ['admin', 'member'] }";
    assert_eq!(column(listed, &[" ADMIN\u{A0}"]), Ok(json!(["admin"])));
    is_refused(column(listed, &["admin", "owner"]), &["row 3", "owner", "`values`"]);
}
