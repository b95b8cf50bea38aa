//! Arrays whose rows are positions in another array: dictionaries and runs.

use std::iter::repeat_n;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, UInt32Array, downcast_integer_array, downcast_run_array};
use arrow_buffer::ArrowNativeType;

use crate::error::Result;
use crate::runtime::{Context, items_per_task, memory, ranges};

/// An array's values, and the positions among them that its rows have, unless those are the values' own.
pub(super) fn unwrapped(array: ArrayRef) -> Result<(ArrayRef, Option<ArrayRef>)> {
    if let Some(dictionary) = array.as_any_dictionary_opt() {
        return Ok((dictionary.values().clone(), Some(dictionary.keys().slice(0, array.len()))));
    }
    let runs = &*array;
    downcast_run_array!(
        runs => {
            let (mut keys, offset) = (memory::with_capacity(runs.len())?, runs.run_ends().offset());
            for (run, end) in runs.run_ends().values().iter().enumerate() {
                let end = end.as_usize().saturating_sub(offset).clamp(keys.len(), runs.len());
                keys.extend(repeat_n(run as u32, end - keys.len()));
            }
            Ok((runs.values().clone(), Some(Arc::new(UInt32Array::from(keys)) as ArrayRef)))
        },
        _ => Ok((array.clone(), None))
    )
}

/// Writes `first_code` plus each of the integer `keys`. A key that is null, or not among `count`, is a gap: code 0.
pub fn copy_codes(keys: &dyn Array, count: usize, first_code: u32, out: &mut [u32], context: &Context) -> Result<()> {
    let step = items_per_task(1);
    context.for_each(ranges(out.len(), step).zip(out.chunks_mut(step)), |(rows, out)| {
        downcast_integer_array!(
            keys => for (out, &key) in out.iter_mut().zip(&keys.values()[rows.clone()]) {
                *out = if key.as_usize() < count { first_code + key.as_usize() as u32 } else { 0 };
            },
            other => unreachable!("{other} is not a type of key")
        );
        if let Some(nulls) = keys.nulls().filter(|nulls| nulls.null_count() > 0) {
            out.iter_mut().zip(rows).for_each(|(out, row)| *out *= u32::from(nulls.is_valid(row)));
        }
        Ok(())
    })
}
