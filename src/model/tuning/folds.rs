//! The rows of a sample that are held out together.

use std::collections::HashMap;

/// No fold holds out more than one row in this many, unless groups are larger.
pub const FOLDS: usize = 5;

/// Which fold each row is held out in.
pub struct Folds {
    pub count: usize,
    /// Nothing for a row that is never held out.
    of_row: Vec<Option<usize>>,
    /// Whether each holds whole groups. Then the rows of a fold do not vote for each other either.
    pub are_groups: bool,
}

impl Folds {
    /// Deals the scored rows like cards, so that no fold has more than one row in `parts`.
    pub fn of_queries(queries: &[u32], rows: usize, parts: usize) -> Self {
        // With one fold, all of a rare class could be held out at once.
        let count = (parts * queries.len()).div_ceil(rows).max(2);
        let mut of_row = vec![None; rows];
        queries.iter().enumerate().for_each(|(at, &row)| of_row[row as usize] = Some(at % count));
        Self { count, of_row, are_groups: false }
    }

    /// Each group in turn joins the fold with the fewest rows. Rows come class by class, which spreads the classes.
    pub fn of_groups(groups: &[u32]) -> Self {
        let mut sizes: HashMap<u32, usize> = HashMap::new();
        groups.iter().for_each(|&group| *sizes.entry(group).or_default() += 1);
        let (mut fold_sizes, mut dealt) = ([0; FOLDS], HashMap::new());
        let mut deal = |group: u32| {
            let fold = (0..FOLDS).min_by_key(|&fold| fold_sizes[fold]).unwrap_or(0);
            fold_sizes[fold] += sizes[&group];
            fold
        };
        let of_row = groups.iter().map(|&group| Some(*dealt.entry(group).or_insert_with(|| deal(group)))).collect();
        Self { count: FOLDS.min(sizes.len()), of_row, are_groups: true }
    }

    pub fn holds(&self, fold: usize, row: u32) -> bool {
        self.of_row[row as usize] == Some(fold)
    }

    /// The rows whose targets may be learnt from while those of `fold` are scored.
    pub fn outside(&self, fold: usize) -> Vec<u32> {
        (0..self.of_row.len() as u32).filter(|&row| !self.holds(fold, row)).collect()
    }

    /// How many rows may vote for a held-out one, at the least.
    pub fn fewest_voters(&self) -> usize {
        if self.are_groups {
            (0..self.count).map(|fold| self.outside(fold).len()).min().unwrap_or(0)
        } else {
            self.of_row.len() - 1
        }
    }
}
