//! Putting one column in order, once.

use crate::error::Result;
use crate::runtime::{Context, memory};

/// The key of a gap.
pub const MISSING: u32 = u32::MAX;

/// A row in a sorted column. Keys ascend with the values; a category's key is its code.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(8))]
pub struct Record {
    pub row: u32,
    pub key: u32,
}

/// An integer that orders as the float does, with -0 equal to 0.
#[inline(always)]
fn narrow_key(value: f64) -> u32 {
    let bits = (value as f32 + 0.0).to_bits();
    if value.is_nan() { MISSING } else { bits ^ ((bits as i32 >> 31) as u32 | 1 << 31) }
}

/// Records in the order of the values, with gaps last. Keys are equal where the values are.
pub fn sort_numbers(values: &[f64], spare: &mut Vec<Record>, context: &Context) -> Result<Vec<Record>> {
    if values.iter().fold(true, |exact, &value| exact & (value.is_nan() | (f64::from(value as f32) == value))) {
        return sort_by_key(values, narrow_key, spare, context);
    }
    // Float32 keys do most of the ordering. Centring keeps them apart under a large offset, such as that of times.
    let centre = values[values.len() / 2..].iter().copied().find(|value| !value.is_nan()).unwrap_or(0.0);
    let mut records = sort_by_key(values, |value| narrow_key(value - centre), spare, context)?;
    let value = |record: &Record| values[record.row as usize];
    let mut rank = 0;
    for run in records.chunk_by_mut(|a, b| a.key == b.key).filter(|run| run[0].key != MISSING) {
        if run.len() > 1 {
            run.sort_unstable_by(|a, b| value(a).total_cmp(&value(b)));
            for at in 0..run.len() - 1 {
                run[at].key = rank;
                rank += u32::from(value(&run[at]) != value(&run[at + 1]));
            }
        }
        run[run.len() - 1].key = rank;
        rank += 1;
    }
    Ok(records)
}

pub fn code_key(code: &f64) -> u32 {
    if code.is_nan() { MISSING } else { *code as u32 }
}

/// Records whose keys are the categories' codes.
pub fn sort_codes(values: &[f64], spare: &mut Vec<Record>, context: &Context) -> Result<Vec<Record>> {
    sort_by_key(values, |code| code_key(&code), spare, context)
}

fn sort_by_key(
    values: &[f64],
    key: impl Fn(f64) -> u32,
    spare: &mut Vec<Record>,
    context: &Context,
) -> Result<Vec<Record>> {
    const BITS: usize = 11;
    let mut records =
        memory::collect(values.iter().enumerate().map(|(row, &value)| Record { key: key(value), row: row as u32 }))?;
    if records.len() < 1024 {
        records.sort_unstable_by_key(|record| record.key);
        return Ok(records);
    }
    let digit = |record: &Record, place: usize| (record.key as usize >> (place * BITS)) % (1 << BITS);
    let mut starts = [[0u32; 1 << BITS]; 3];
    for record in &records {
        (0..3).for_each(|place| starts[place][digit(record, place)] += 1);
    }
    if spare.len() != records.len() {
        *spare = memory::zeroed(records.len())?;
    }
    for (place, starts) in starts.iter_mut().enumerate() {
        if starts[digit(&records[0], place)] as usize == records.len() {
            continue;
        }
        context.check()?;
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for record in &records {
            let next = &mut starts[digit(record, place)];
            spare[*next as usize] = *record;
            *next += 1;
        }
        std::mem::swap(&mut records, spare);
    }
    Ok(records)
}

/// Each value's bin and each bin's value, ascending with NaN last.
pub type Bins = (Vec<u8>, Vec<f64>);

/// The bins of a column with at most 256 distinct values. Some may be empty.
pub fn bin(values: &[f64]) -> Result<Option<Bins>> {
    // Adding this leaves a small whole number in the lowest bits.
    const SHIFT: f64 = (1u64 << 52) as f64;
    let byte = |value: f64| (value + SHIFT).to_bits() as u8;
    let is_byte = |value: f64| (value + SHIFT - SHIFT == value) & ((value - 127.5).abs() <= 127.5);
    if values.chunks(256).all(|chunk| chunk.iter().fold(true, |all, &value| all & is_byte(value))) {
        return Ok(Some((
            memory::collect(values.iter().map(|&value| byte(value)))?,
            (0..=255).map(f64::from).collect(),
        )));
    }
    bin_densely(values)
}

/// The same without empty bins, so that a bin is a rank.
pub fn bin_densely(values: &[f64]) -> Result<Option<Bins>> {
    const SLOTS: usize = 1024;
    let mut slots = [0u16; SLOTS];
    let mut seen: Vec<f64> = Vec::new();
    let mut bins = memory::with_capacity(values.len())?;
    for &value in values {
        let bits = if value.is_nan() { f64::NAN.abs().to_bits() } else { (value + 0.0).to_bits() };
        let mut slot = ((bits ^ bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 54) as usize;
        while slots[slot] != 0 && seen[usize::from(slots[slot]) - 1].to_bits() != bits {
            slot = (slot + 1) % SLOTS;
        }
        if slots[slot] == 0 {
            if seen.len() == 256 {
                return Ok(None);
            }
            seen.push(f64::from_bits(bits));
            slots[slot] = seen.len() as u16;
        }
        bins.push((slots[slot] - 1) as u8);
    }
    let mut order: Vec<usize> = (0..seen.len()).collect();
    order.sort_unstable_by(|&a, &b| seen[a].total_cmp(&seen[b]));
    let mut ranks = [0; 256];
    order.iter().enumerate().for_each(|(rank, &first_seen)| ranks[first_seen] = rank as u8);
    bins.iter_mut().for_each(|bin| *bin = ranks[usize::from(*bin)]);
    Ok(Some((bins, order.into_iter().map(|first_seen| seen[first_seen]).collect())))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn keys_order_as_the_values_do(
            steps in prop::collection::vec(-300..300i32, 1..3000),
            (offset, unit) in prop::sample::select(&[(0.0, 1.0), (1.7e9, 1e-6), (0.0, 1e-300), (0.0, 5e305)][..]),
        ) {
            let values: Vec<f64> = steps.iter().map(|&step| if step == 7 { f64::NAN } else { offset + f64::from(step) * unit }).collect();
            let records = sort_numbers(&values, &mut Vec::new(), &Context::new(1, None)).unwrap();
            for pair in records.windows(2) {
                let (a, b) = (values[pair[0].row as usize], values[pair[1].row as usize]);
                prop_assert_eq!(pair[1].key == MISSING, b.is_nan());
                prop_assert!(b.is_nan() || (a <= b && a.partial_cmp(&b) == Some(pair[0].key.cmp(&pair[1].key))));
            }
        }
    }
}
