//! The names that people and libraries give to a column of ids or row numbers.

/// Whole names, without their digits and punctuation.
const NAMES: [&str; 15] = [
    "index", "idx", "row", "rowname", "rownames", "no", "nr", "uid", "pk", "sno", "srno", "slno", "unnamed", "uuid",
    "guid",
];
/// What a table may have one row of. Any word would not do: `paid` and `price_index` are no ids.
const THINGS: [&str; 25] = [
    "row",
    "record",
    "line",
    "serial",
    "obs",
    "observation",
    "case",
    "sample",
    "subject",
    "object",
    "item",
    "person",
    "user",
    "customer",
    "client",
    "member",
    "patient",
    "passenger",
    "student",
    "employee",
    "account",
    "order",
    "product",
    "session",
    "transaction",
];
const COUNTERS: [&str; 7] = ["id", "index", "idx", "number", "num", "no", "nr"];

/// The names under which pandas and Dask store an index that has none.
pub fn is_index_name(name: &str) -> bool {
    let level = name.strip_prefix("__index_level_").and_then(|rest| rest.strip_suffix("__"));
    name == "__null_dask_index__" || level.is_some_and(is_digits)
}

pub fn is_id_name(name: &str) -> bool {
    let (name, words) = (name.trim(), words(name));
    let joined = words.concat();
    let is_numbered = |stem| name.strip_prefix(stem).is_some_and(is_digits);
    let is_counter = |thing| joined.strip_prefix(thing).is_some_and(|rest| COUNTERS.contains(&rest));
    matches!(name, "" | "#" | "level_0")
        || is_numbered("...")
        || is_index_name(name)
        || words.first().is_some_and(|word| word == "id")
        || words.last().is_some_and(|word| matches!(&**word, "id" | "uuid" | "guid"))
        || NAMES.contains(&&*joined)
        || THINGS.into_iter().any(is_counter)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// In lower case. A capital starts a word after a small letter, and before one (`HTTPId`).
fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for run in name.split(|character: char| !character.is_alphabetic()) {
        let letters: Vec<char> = run.chars().collect();
        let is_small = |at: usize| letters.get(at).is_some_and(|letter| letter.is_lowercase());
        for (at, letter) in letters.iter().enumerate() {
            match words.last_mut() {
                Some(word) if at > 0 && !(letter.is_uppercase() && (is_small(at - 1) || is_small(at + 1))) => {
                    word.extend(letter.to_lowercase());
                }
                _ => words.push(letter.to_lowercase().collect()),
            }
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_told_from_measurements() {
        let ids =
            ["ID", "id_client", "PassengerId", "SKUId", "userid", "row.names", "Unnamed: 0", "Sr. No.", "...1", ""];
        assert_eq!(ids.map(is_id_name), ids.map(|_| true));
        let others = ["points", "year", "price_index", "paid", "humid", "idle", "0", "x", "rows", "level_1"];
        assert_eq!(others.map(is_id_name), others.map(|_| false));
    }
}
