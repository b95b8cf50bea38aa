//! One column of any Arrow type, in any number of chunks.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, Field};

use super::chunk::{copy_numbers, has_64_bit_ticks, is_numeric};
use super::dictionary::unwrapped;
use super::meaning::Meaning;
use super::text::{is_text, visit};
use crate::error::Result;
use crate::runtime::memory;
use crate::table::{Dtype, Float, Numbers, Strided};

#[derive(Clone, Debug)]
pub(super) struct Chunk {
    pub(super) rows: Range<usize>,
    pub(super) values: ArrayRef,
    /// Each row's position in `values`, where it is not the row's own.
    pub(super) keys: Option<ArrayRef>,
}

#[derive(Debug)]
pub struct ArrowColumn {
    pub(super) chunks: Vec<Chunk>,
    /// The type of the rows' values, unless they have keys.
    direct_type: Option<DataType>,
    pub(super) meaning: Meaning,
    pub dtype: Dtype,
}

impl ArrowColumn {
    pub fn new(field: &Field, arrays: Vec<ArrayRef>) -> Result<Self> {
        // Polars flags an enum as ordered, but people use one for any fixed set of categories.
        let is_enum = || field.metadata().keys().any(|key| key.starts_with("_PL_ENUM"));
        let (values, dtype) = match field.data_type() {
            DataType::Dictionary(_, values) if field.dict_is_ordered() == Some(true) && !is_enum() => {
                (&**values, Dtype::Ordered)
            }
            DataType::Dictionary(_, values) => (&**values, Dtype::Categorical),
            DataType::RunEndEncoded(_, values) => (values.data_type(), Dtype::Plain),
            other => (other, Dtype::Plain),
        };
        let mut chunks: Vec<Chunk> = memory::with_capacity(arrays.len())?;
        for array in arrays {
            let (first, rows) = (chunks.last().map_or(0, |chunk| chunk.rows.end), array.len());
            let (values, keys) = unwrapped(array)?;
            chunks.push(Chunk { rows: first..first + rows, values, keys });
        }
        let direct_type = (values == field.data_type()).then(|| values.clone());
        Ok(Self { chunks, direct_type, meaning: Meaning::of(field, values), dtype })
    }

    pub fn of_array(values: ArrayRef, meaning: Meaning) -> Self {
        let direct_type = Some(values.data_type().clone());
        let chunks = vec![Chunk { rows: 0..values.len(), values, keys: None }];
        Self { chunks, direct_type, meaning, dtype: Dtype::Plain }
    }

    /// The column whose rows are positions in this one, which has one chunk and no keys.
    pub fn indexed_by(&self, keys: ArrayRef, dtype: Dtype) -> Option<Self> {
        let [Chunk { values, keys: None, .. }] = &self.chunks[..] else { return None };
        let chunks = vec![Chunk { rows: 0..keys.len(), values: values.clone(), keys: Some(keys) }];
        Some(Self { chunks, direct_type: None, meaning: self.meaning, dtype })
    }

    /// Timestamps or durations as their exact counts, with the counts a second and whether they are times.
    pub fn ticks(&self) -> Option<(Self, i64, bool)> {
        let Meaning::Ticks { per_second, is_time } = self.meaning else { return None };
        let counts =
            Self { chunks: self.chunks.clone(), direct_type: None, meaning: Meaning::Themselves, dtype: self.dtype };
        self.chunks
            .iter()
            .all(|chunk| has_64_bit_ticks(chunk.values.data_type()))
            .then_some((counts, per_second, is_time))
    }

    pub fn rows(&self) -> usize {
        self.chunks.last().map_or(0, |chunk| chunk.rows.end)
    }

    /// Whether [`Self::copy_numbers`] applies.
    pub fn is_numeric(&self) -> bool {
        self.direct_type.as_ref().is_some_and(|own| is_numeric(own, self.meaning))
    }

    /// Whether [`Self::for_each_text`] applies.
    pub fn is_text(&self) -> bool {
        self.direct_type.as_ref().is_some_and(is_text)
    }

    pub fn is_time(&self) -> bool {
        self.meaning.is_time()
    }

    /// Whether it holds times or durations.
    pub fn has_unit(&self) -> bool {
        !matches!(self.meaning, Meaning::Themselves)
    }

    pub fn is_binary(&self) -> bool {
        self.direct_type.as_ref().is_some_and(DataType::is_binary)
    }

    /// Whether its floats may have lost digits that its cells have.
    pub fn has_wide_integers(&self) -> bool {
        use DataType::{Decimal64, Decimal128, Decimal256, Int64, UInt64};
        !self.has_unit()
            && matches!(self.direct_type, Some(Int64 | UInt64 | Decimal64(..) | Decimal128(..) | Decimal256(..)))
    }

    /// Whether float32 holds every number of its type.
    pub fn is_narrow(&self) -> bool {
        use DataType::{Float16, Float32, Int8, Int16, UInt8, UInt16};
        matches!(self.direct_type, Some(Float16 | Float32 | Int8 | Int16 | UInt8 | UInt16))
    }

    /// The chunks that hold some rows, each with its own numbers of those rows.
    pub(super) fn pieces(&self, rows: Range<usize>) -> impl Iterator<Item = (&Chunk, Range<usize>)> {
        let later = &self.chunks[self.chunks.partition_point(|chunk| chunk.rows.end <= rows.start)..];
        later.iter().take_while(move |chunk| chunk.rows.start < rows.end).map(move |chunk| {
            let first = chunk.rows.start;
            (chunk, rows.start.max(first) - first..rows.end.min(chunk.rows.end) - first)
        })
    }

    /// Copies the numbers, or the seconds, from row `first` on, with NaN for a null.
    pub fn copy_numbers(&self, first: usize, out: &mut [f64]) {
        for (chunk, own) in self.pieces(first..first + out.len()) {
            let out = &mut out[chunk.rows.start + own.start - first..][..own.len()];
            copy_numbers(&chunk.values, self.meaning, own.start, out);
        }
    }

    /// The floats themselves, where they lie in one piece without nulls.
    pub fn in_place(&self) -> Option<Numbers<'_>> {
        fn numbers<T: Float>(values: &[T]) -> Numbers<'_> {
            T::numbers(Strided { data: values.into(), stride: 1 })
        }
        let [Chunk { values, keys: None, .. }] = &self.chunks[..] else { return None };
        let wide = values.as_primitive_opt::<Float64Type>().map(|array| numbers(array.values()));
        let narrow = || values.as_primitive_opt::<Float32Type>().map(|array| numbers(array.values()));
        wide.or_else(narrow).filter(|_| values.null_count() == 0)
    }

    /// Calls `take` with the number and the bytes of each of the `rows` that is not null.
    #[inline]
    pub fn for_each_text(&self, rows: Range<usize>, mut take: impl FnMut(usize, &[u8]) -> Result<()>) -> Result<()> {
        self.pieces(rows).try_for_each(|(chunk, own)| {
            let first = chunk.rows.start;
            let mut take = |row: usize, bytes: &[u8]| take(first + row, bytes);
            visit(&chunk.values, own, &mut take)
        })
    }
}
