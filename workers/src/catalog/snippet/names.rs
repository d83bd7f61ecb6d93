//! The names that a snippet imports or defines.

use std::collections::{HashMap, HashSet};

use super::{is_among, is_name_character, name_length};

pub fn properties(code: &str) -> HashSet<&str> {
    let starts = code.match_indices("--").map(|(at, _)| at);
    let declared = |at: usize| {
        let (before, rest) = code.split_at(at);
        let (name, after) = rest.split_at(name_length(rest));
        let is_assigned = after.trim_start_matches(['"', '\'', ' ']).starts_with(':');
        (is_assigned || before.trim_end().ends_with("@property")).then_some(name)
    };
    starts.filter(|at| !code[..*at].ends_with(is_name_character)).filter_map(declared).collect()
}

/// Those in a selector, which is what stands before a `{`.
pub fn classes(code: &str) -> HashSet<&str> {
    let heads = code.split_inclusive('{').filter(|text| text.ends_with('{'));
    let selectors = heads.filter_map(|head| head.rsplit([';', '}', '<']).next());
    selectors.flat_map(|it| it.split('.').skip(1)).map(|rest| &rest[..name_length(rest)]).collect()
}

/// The words after a keyword such as `import`, up to the next string, tag or statement.
pub fn bound(code: &str) -> HashSet<&str> {
    let statements =
        code.split([';', '"', '\'', '<', '>']).map(|text| text.split(|c| !is_name_character(c)));
    statements
        .flat_map(|words| {
            words.skip_while(|word| !is_among("import const let function class", word))
        })
        .collect()
}

/// `Chip` with `./chip`, for `import { Chip } from "./chip"`. A name that `as` gives is left out.
pub fn imported(code: &str) -> HashMap<&str, &str> {
    let mut all = HashMap::new();
    for statement in code.split("import ").skip(1) {
        let mut parts = statement.split(['"', '\'']);
        let (Some(clause), Some(path)) = (parts.next(), parts.next()) else { continue };
        let names = clause.split(['{', '}']).nth(1).unwrap_or_default().split(',').map(str::trim);
        all.extend(names.map(|name| (name, path)));
    }
    all
}
