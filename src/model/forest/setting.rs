//! What may differ between a forest's trees, and which of it tuning may choose.

use std::num::NonZeroUsize;

use crate::tree::{ColumnDraw, Growth, Thresholds};

/// Some of the columns, or of the rows.
#[derive(Clone, Copy, Debug)]
pub enum Amount {
    Count(usize),
    Share(f64),
    Sqrt,
    Log2,
}

impl Amount {
    /// As scikit-learn rounds it, and at least 1.
    pub fn of(self, all: usize) -> usize {
        let count = match self {
            Self::Count(count) => count,
            Self::Share(share) => (share * all as f64) as usize,
            Self::Sqrt => all.isqrt(),
            Self::Log2 => all.max(1).ilog2() as usize,
        };
        count.max(1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setting<Columns = usize> {
    pub thresholds: Thresholds,
    pub max_features: Columns,
    pub min_samples_split: usize,
    pub min_samples_leaf: usize,
}

impl Setting<Amount> {
    pub fn among(self, columns: usize) -> Setting {
        let Self { thresholds, max_features, min_samples_split, min_samples_leaf } = self;
        let max_features = max_features.of(columns).min(columns.max(1));
        Setting { thresholds, max_features, min_samples_split, min_samples_leaf }
    }
}

impl Setting {
    /// The growth of one tree, within the `limits` of all.
    pub fn growth(self, limits: &Growth, seed: u64) -> Growth {
        let Self { thresholds, max_features, min_samples_split, min_samples_leaf } = self;
        let per_split = NonZeroUsize::new(max_features).unwrap_or(NonZeroUsize::MIN);
        let column_draw = Some(ColumnDraw { per_split, thresholds, seed });
        Growth { min_samples_split, min_samples_leaf, column_draw, ..*limits }
    }
}

/// What tuning may change. Only a forest of one setting has any of the first three.
#[derive(Clone, Copy, Debug)]
pub struct Free {
    pub thresholds: bool,
    pub max_features: bool,
    /// `min_samples_split` and `min_samples_leaf`, which go together.
    pub node_size: bool,
    pub trees: bool,
    pub boosting: bool,
}

/// All that decides a forest's trees, but for the seed and the limits.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// The trees take turns with these.
    pub settings: Vec<Setting>,
    pub trees: usize,
    /// The size of each bootstrap sample. Without one, each tree has every row once.
    pub draws: Option<usize>,
    /// Whether the second half of the trees learns what the first gets wrong out of bag.
    pub boosts: bool,
}
