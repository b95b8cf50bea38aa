//! The names that people and libraries give to a column of ids or row numbers.

/// Whole names, without their punctuation.
const ROW_NUMBERS: [&str; 6] = ["index", "idx", "indexcol", "row", "rowname", "rownames"];
const IDS: [&str; 12] = ["no", "nr", "uid", "pk", "sn", "sno", "srno", "slno", "rn", "pid", "fid", "oid"];
/// What a table may have one row of. Any word would not do: `paid` and `price_index` are no ids.
const THINGS: [&str; 45] = [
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
    "respondent",
    "resp",
    "participant",
    "subj",
    "cust",
    "emp",
    "loan",
    "invoice",
    "ticket",
    "claim",
    "policy",
    "contract",
    "application",
    "trip",
    "movie",
    "store",
    "event",
    "encounter",
    "document",
    "image",
    "listing",
];
const COUNTERS: [&str; 8] = ["id", "index", "idx", "number", "num", "no", "nr", "nbr"];

/// What a name says, from the surest sign of an id down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdName {
    /// pandas or Dask made it up for an index.
    StoredIndex,
    RowNumber,
    Id,
    /// R, Spark or DuckDB made it up for a first column that had none, which is often an index.
    Placeholder,
}

impl IdName {
    pub fn of(name: &str) -> Option<Self> {
        let name = name.trim();
        let words = words(&name.replace('#', " no "));
        let joined = words.concat();
        let is_numbered =
            |stem, end| name.strip_prefix(stem).and_then(|rest| rest.strip_suffix(end)).is_some_and(is_digits);
        let counts = |thing| joined.strip_prefix(thing).is_some_and(|rest| COUNTERS.contains(&rest));
        // NO2 is a gas.
        let is_among = |names: &[&str]| names.contains(&&*joined) && !name.contains(|c: char| c.is_ascii_digit());
        if name == "__null_dask_index__" || is_numbered("__index_level_", "__") {
            Some(Self::StoredIndex)
        } else if matches!(name, "" | "level_0")
            || is_numbered("...", "")
            || joined == "unnamed"
            || is_among(&ROW_NUMBERS)
            || counts("row")
        {
            Some(Self::RowNumber)
        } else if words.first().is_some_and(|word| word == "id")
            || words.last().is_some_and(|word| matches!(&**word, "id" | "identifier" | "uuid" | "guid"))
            || is_among(&IDS)
            || THINGS.into_iter().any(counts)
        {
            Some(Self::Id)
        } else {
            matches!(name, "X" | "_c0" | "column0" | "column00" | "column000").then_some(Self::Placeholder)
        }
    }
}

/// Whether a name says that its column is an id, so that leaving it out needs no word.
pub fn is_id_name(name: &str) -> bool {
    IdName::of(name).is_some_and(|kind| kind != IdName::Placeholder)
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
        let others = ["points", "year", "price_index", "paid", "humid", "idle", "0", "x", "rows", "NO2", "X"];
        assert_eq!(others.map(is_id_name), others.map(|_| false));
    }
}
