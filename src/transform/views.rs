//! The ways in which a learned distance can look at a column. Each *view* gets a weight of its own.

use super::target_encoding::{MOST_VDM_CLASSES, encode_by_target};
use super::{Curve, FittedColumn, Scaler};
use crate::error::Result;
use crate::runtime::Context;
use crate::table::{Matrix, Missing, Schema};
use crate::target::{Examples, Task};

/// Curves make a column a class, and are left out where that would make more than this many of one column, or of all.
const MOST_CURVE_CLASSES: usize = 8;
const MOST_CURVES: usize = 256;
/// A rank view keeps at most this many values. That is exact to a thousandth, and its table stays in the cache and
/// adds little to a file.
const MOST_RANKED_VALUES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum View {
    /// A number, shifted and stretched or as it is.
    Scaled,
    Rank,
    /// What the rows near a number say of the target.
    Curve,
    /// Whether a number is missing.
    Gap,
    /// Whether categories are equal.
    Overlap,
    /// What the rows of a category say of the target.
    Vdm,
}

impl View {
    pub fn of(column: &FittedColumn) -> Self {
        match column.scaler {
            _ if column.axis.categorical => Self::Overlap,
            Scaler::Linear { .. } | Scaler::Flat => Self::Scaled,
            Scaler::Rank(_) => Self::Rank,
            Scaler::Curve(_) => Self::Curve,
            Scaler::IsGap | Scaler::IsBlank { .. } => Self::Gap,
            Scaler::ByCode(_) => Self::Vdm,
        }
    }

    pub fn sees_target(self) -> bool {
        matches!(self, Self::Curve | Self::Vdm)
    }
}

/// The views of a table, as far as they follow from its cells alone.
pub struct Views {
    fixed: Vec<FittedColumn>,
    /// Category columns and flat curves, which [`Self::columns`] turns into what they say of the target.
    to_encode: Vec<FittedColumn>,
}

impl Views {
    /// One view a column: as it is `fitted`, with categories under VDM if `vdm`.
    pub fn single(fitted: Vec<FittedColumn>, vdm: bool) -> Self {
        let (to_encode, fixed) =
            fitted.into_iter().map(with_few_ranks).partition(|column| vdm && column.axis.categorical);
        Self { fixed, to_encode }
    }

    /// Adds VDM beside each overlap.
    pub fn add_vdm(&mut self, task: Task) {
        if task.class_count().unwrap_or(0) <= MOST_VDM_CLASSES {
            self.to_encode.extend(self.fixed.iter().filter(|column| column.axis.categorical).cloned());
        }
    }

    /// Adds the ranks and the curve of each number with over two values. `ranked` are the columns, fitted for ranks.
    pub fn add_ranks_and_curves(&mut self, ranked: Vec<FittedColumn>, task: Task) {
        let curve_of = |column: &FittedColumn| match &column.scaler {
            Scaler::Rank(ranks) if ranks.knots.len() > 2 => Some(FittedColumn {
                scaler: Scaler::Curve(Curve::flat(&ranks.knots, &ranks.last_positions)),
                ..column.clone()
            }),
            _ => None,
        };
        let (curves, ranks): (Vec<_>, Vec<_>) =
            ranked.into_iter().filter_map(|column| Some((curve_of(&column)?, with_few_ranks(column)))).unzip();
        let per_column = coordinates_per_encoding(task);
        if per_column <= MOST_CURVE_CLASSES && per_column * curves.len() <= MOST_CURVES {
            self.to_encode.extend(curves);
        }
        self.fixed.extend(ranks);
    }

    /// Adds a flag for each column of numbers in which gaps are filled.
    pub fn add_gap_flags(&mut self, schema: &Schema, rows: &Matrix) {
        let plain = (0..schema.width()).map(|source| FittedColumn::plain(schema, source, 1.0));
        let is_filled = |column: &FittedColumn| {
            let is_number = schema.fields[column.source].is_read() && !column.axis.categorical;
            is_number && schema.missing == Missing::Impute && rows.has_gaps_in([column.source].into_iter())
        };
        self.fixed.extend(plain.filter(is_filled).map(|column| FittedColumn { scaler: Scaler::IsGap, ..column }));
    }

    /// How many coordinates they have.
    pub fn width(&self, task: Task) -> usize {
        self.fixed.len() + self.to_encode.len() * coordinates_per_encoding(task)
    }

    pub fn see_target(&self) -> bool {
        !self.to_encode.is_empty()
    }

    /// The coordinates of all views, by source and view. Only the targets of the `used` rows shape them.
    pub fn columns(
        &self,
        schema: &Schema,
        table: (&Matrix, &Examples),
        used: &[u32],
        context: &Context,
    ) -> Result<Vec<FittedColumn>> {
        let encoded = encode_by_target(&self.to_encode, schema, table, used, context)?;
        let mut columns: Vec<FittedColumn> = self.fixed.iter().cloned().chain(encoded).collect();
        columns.sort_by_key(FittedColumn::view);
        Ok(columns)
    }
}

fn with_few_ranks(column: FittedColumn) -> FittedColumn {
    match &column.scaler {
        Scaler::Rank(ranks) if ranks.knots.len() > MOST_RANKED_VALUES => {
            FittedColumn { scaler: Scaler::Rank(ranks.thinned(MOST_RANKED_VALUES).into()), ..column }
        }
        _ => column,
    }
}

/// One a class, but one in all for two classes or a value.
fn coordinates_per_encoding(task: Task) -> usize {
    task.class_count().ok().filter(|&count| count > 2).unwrap_or(1)
}

impl FittedColumn {
    /// The source and the view that this is a coordinate of.
    pub fn view(&self) -> (usize, View) {
        (self.source, View::of(self))
    }
}
