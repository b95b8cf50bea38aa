//! One column of any Arrow type, in any number of chunks.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, Field};

use super::chunk::{copy_numbers, is_numeric, value_at};
use super::dictionary::{copy_codes, unwrapped};
use super::meaning::Meaning;
use super::text::{Coder, Distinct, is_text, utf8, visit};
use crate::error::Result;
use crate::runtime::{Context, items_per_task, memory, ranges};
use crate::table::{Coded, Dtype, Float, LARGEST_EXACT_INTEGER, Numbers, Strided, Value};

/// Looking a text up costs about as much as this many cell operations.
const CELLS_PER_TEXT: usize = 8;

#[derive(Debug)]
struct Chunk {
    rows: Range<usize>,
    values: ArrayRef,
    /// Each row's position in `values`, where it is not the row's own.
    keys: Option<ArrayRef>,
}

#[derive(Debug)]
pub struct ArrowColumn {
    chunks: Vec<Chunk>,
    /// The type of the rows' values, unless they have keys.
    direct_type: Option<DataType>,
    meaning: Meaning,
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
    fn pieces(&self, rows: Range<usize>) -> impl Iterator<Item = (&Chunk, Range<usize>)> {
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

    pub fn coded(&self, context: &Context) -> Result<Coded> {
        if self.is_numeric() {
            return self.coded_numbers(context);
        }
        // Code 0 is a gap.
        let (values, codes) = (vec![Value::Missing], memory::zeroed(self.rows())?);
        let mut coded = Coded { values, codes, dtype: self.dtype, level_lists: Vec::new() };
        if self.is_text() {
            self.code_texts(&mut coded, context)?;
        } else {
            self.chunks.iter().try_for_each(|chunk| self.code_chunk(chunk, &mut coded, context))?;
        }
        Ok(coded)
    }

    fn coded_numbers(&self, context: &Context) -> Result<Coded> {
        let exact = |row: usize, number: f64| {
            let (chunk, own) = self.pieces(row..row + 1).next().expect("the row is in a chunk");
            let may_be_rounded = self.has_wide_integers() && number.abs() >= LARGEST_EXACT_INTEGER;
            Ok((value_at(&chunk.values, self.meaning, own.start)?, !may_be_rounded))
        };
        Coded::of_numbers(self.rows(), |first, out| self.copy_numbers(first, out), exact, context)
    }

    /// Each thread numbers the texts of its own rows, and then all take up the numbers of the first.
    fn code_texts(&self, coded: &mut Coded, context: &Context) -> Result<()> {
        let step = items_per_task(CELLS_PER_TEXT);
        let share = self.rows().div_ceil(context.threads()).max(step);
        let parts = context.map(ranges(self.rows(), share).zip(coded.codes.chunks_mut(share)), |(rows, codes)| {
            let mut distinct = Distinct::default();
            for (chunk, own) in rows.clone().step_by(step).flat_map(|at| self.pieces(at..rows.end.min(at + step))) {
                context.check()?;
                let codes = &mut codes[chunk.rows.start + own.start - rows.start..];
                visit(&chunk.values, own.clone(), &mut Coder { distinct: &mut distinct, first: own.start, codes })?;
            }
            Ok(distinct)
        })?;
        let mut parts = parts.into_iter();
        let mut all = parts.next().unwrap_or_default();
        for (part, codes) in parts.zip(coded.codes.chunks_mut(share).skip(1)) {
            let known = part.texts.into_iter().enumerate();
            let known = known.map(|(at, text)| context.check_now_and_then(at).and_then(|()| all.code(text)));
            let renumbered = memory::try_collect([Ok(0)].into_iter().chain(known))?;
            context.for_each(codes.chunks_mut(items_per_task(1)), |codes| {
                codes.iter_mut().for_each(|code| *code = renumbered[*code as usize]);
                Ok(())
            })?;
        }
        memory::reserve(&mut coded.values, all.texts.len())?;
        for (code, bytes) in (1..).zip(all.texts) {
            context.check_now_and_then(code as usize)?;
            let first_row = |_| coded.first_row(|own| own == code).unwrap_or(0);
            let text = utf8(bytes, 0).map_err(|error| error.renumbered(first_row))?;
            coded.values.push(Value::Text(text.to_owned()));
        }
        Ok(())
    }

    fn code_chunk(&self, chunk: &Chunk, coded: &mut Coded, context: &Context) -> Result<()> {
        let Coded { values, codes, level_lists, .. } = coded;
        let (codes, count, first_code) = (&mut codes[chunk.rows.clone()], chunk.values.len(), values.len());
        let value = |at: usize, row: usize| {
            value_at(&chunk.values, self.meaning, at).map_err(|error| error.renumbered(|_| chunk.rows.start + row))
        };
        if let (Some(flags), None) = (chunk.values.as_boolean_opt(), &chunk.keys) {
            values.extend([false, true].map(Value::Bool));
            let code = |flag: Option<bool>| flag.map_or(0, |flag| first_code as u32 + u32::from(flag));
            codes.iter_mut().zip(flags).for_each(|(out, flag)| *out = code(flag));
            return Ok(());
        }
        match &chunk.keys {
            Some(keys) if count <= codes.len() || self.dtype == Dtype::Ordered => {
                copy_codes(keys, count, first_code as u32, codes, context)?;
                for at in 0..count {
                    let first_row = |_| codes.iter().position(|&code| code as usize == first_code + at).unwrap_or(0);
                    let value = value_at(&chunk.values, self.meaning, at);
                    memory::push(
                        values,
                        value.map_err(|error| error.renumbered(|at| chunk.rows.start + first_row(at)))?,
                    )?;
                }
                level_lists.extend((self.dtype == Dtype::Ordered).then_some(first_code..values.len()));
                return Ok(());
            }
            // A few rows cut from a large frame still carry its whole dictionary, so only theirs are read.
            Some(keys) => copy_codes(keys, count, 1, codes, context)?,
            None => codes.iter_mut().zip(1..).for_each(|(code, own)| *code = own),
        }
        for (row, code) in codes.iter_mut().enumerate().filter(|(_, code)| **code > 0) {
            context.check_now_and_then(row + 1)?;
            *code = match value(*code as usize - 1, row)? {
                Value::Missing => 0,
                value => memory::push(values, value).map(|()| values.len() as u32 - 1)?,
            };
        }
        Ok(())
    }
}
