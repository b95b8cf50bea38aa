//! Growth on samples of prepared data, which no estimator's options reach in full.

use proptest::prelude::*;

use super::classes::ClassTotals;
use super::values::Mean;
use super::{Growth, Orders, Sample, Tree, TreeData, classes, values};
use crate::error::Result;
use crate::runtime::{Context, Generator, memory};
use crate::table::{ColumnRef, Encoder, Inference, Missing, Schema, Table};
use crate::target::{Classes, Examples, Target};

/// A fine number with gaps, a coarse one, categories of both sizes with gaps, and a constant.
const WIDTH: usize = 5;
const CATEGORICAL: [ColumnRef; 2] = [ColumnRef::Position(2), ColumnRef::Position(3)];
const UNLIMITED: Growth = Growth {
    max_depth: None,
    max_leaf_nodes: None,
    min_samples_leaf: 1,
    min_samples_split: 2,
    min_impurity_decrease: 0.0,
    column_draw: None,
};

struct Case {
    rows: Vec<[f64; WIDTH]>,
    examples: Examples,
    schema: Schema,
}

#[derive(Debug, PartialEq)]
enum Grown {
    Classes(Tree<ClassTotals>),
    Values(Tree<Mean>),
}

impl Case {
    fn new(count: usize, seed: u64, is_regression: bool, is_weighted: bool) -> Result<Self> {
        let mut generator = Generator::new(seed);
        let mut draw = |levels: usize| generator.below(levels) as f64;
        let gapped = |value: f64| if value % 11.0 == 3.0 { f64::NAN } else { value };
        let rows: Vec<_> =
            (0..count).map(|_| [gapped(draw(2000)), draw(6), gapped(draw(5)), gapped(draw(400)), 1.0]).collect();
        let scores: Vec<f64> = rows.iter().map(|row| row[1] + draw(4)).collect();
        let codes = scores.iter().map(|&score| score as u16 / 3).collect();
        let target = if is_regression { Target::Values(scores) } else { Target::Classes(Classes { count: 3, codes }) };
        let weights = is_weighted.then(|| (0..count).map(|_| 0.1 + draw(3)).collect());
        let inference = Inference { categorical: CATEGORICAL.to_vec(), ..Inference::plain(Missing::Impute) };
        let (schema, _) = inference.schema(&table_of(&rows)?, &Context::new(1, None))?;
        Ok(Self { rows, examples: Examples::new(target, weights, None)?, schema })
    }

    fn repeated(&self, counts: &[u8]) -> Result<Self> {
        let numbers: Vec<u32> =
            (0..).zip(counts).flat_map(|(row, &count)| std::iter::repeat_n(row, count.into())).collect();
        Ok(Self {
            rows: memory::gather(&self.rows, &numbers)?,
            examples: self.examples.take(&numbers)?,
            schema: self.schema.clone(),
        })
    }

    fn grow(
        &self,
        growth: &Growth,
        threads: usize,
        sample: impl Fn(&TreeData, Sample, &Context) -> Result<Sample>,
    ) -> Result<Grown> {
        let (context, table) = (Context::new(threads, None), table_of(&self.rows)?);
        let encoder = Encoder::new(&self.schema, &table, &context)?;
        let (data, all) = TreeData::prepare(&encoder, &self.examples, &context)?;
        let sample = sample(&data, all, &context)?;
        Ok(match self.examples.target {
            Target::Classes(_) => {
                Grown::Classes(classes::grow(&data, sample, classes::Criterion::Auto, growth, &context)?)
            }
            Target::Values(_) => {
                Grown::Values(values::grow(&data, sample, values::Criterion::SquaredError, growth, &context)?)
            }
        })
    }
}

fn table_of(rows: &[[f64; WIDTH]]) -> Result<Table<'_>> {
    Table::dense(rows.as_flattened(), (rows.len(), WIDTH), true, None)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn a_row_s_count_is_as_good_as_its_copies(count in 20..900usize, seed: u64, is_regression: bool, is_weighted: bool, least in 1..4usize) {
        let case = Case::new(count, seed, is_regression, is_weighted)?;
        let (mut generator, growth) = (Generator::new(seed).branch(1), Growth { min_samples_leaf: least, ..UNLIMITED });
        let counts: Vec<u8> = (0..count).map(|row| generator.below(4) as u8 + u8::from(row == 0)).collect();
        let counted = case.grow(&growth, 1, |data, all, context| Orders::new(data, all, context)?.sample(&counts, context))?;
        prop_assert_eq!(counted, case.repeated(&counts)?.grow(&growth, 1, |_, all, _| Ok(all))?);
    }

    #[test]
    fn orders_give_all_rows_back(count in 1..900usize, seed: u64, is_regression: bool) {
        let case = Case::new(count, seed, is_regression, false)?;
        let restored = case.grow(&UNLIMITED, 1, |data, all, context| Orders::new(data, all, context)?.into_all(context))?;
        prop_assert_eq!(restored, case.grow(&UNLIMITED, 1, |_, all, _| Ok(all))?);
    }
}
