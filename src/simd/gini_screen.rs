//! The Gini gains of many cuts between two classes, in vector lanes. They only choose the cuts that are scored exactly.
//!
//! With class weights `a` and `b` on the left, of `A` and `B` in all, a cut gains `2 (bA - aB)² / (W L R)`, where `L`
//! and `R` are the weights of its sides and `W` their sum.

use super::level::Backend;
use super::ranking::MOST_RANKED;

/// A small node's *mark* holds the first class's weight, the second's, and the rows, each in a field of this many bits.
pub const SMALL_FIELD_BITS: u32 = 12;

/// The cut after each row of a small node.
pub struct SmallCuts {
    /// The sum of the marks of the rows whose key is at most this row's.
    pub left: [i32; MOST_RANKED],
    /// -1 where a side has too few rows.
    pub gains: [f32; MOST_RANKED],
}

impl Default for SmallCuts {
    fn default() -> Self {
        Self { left: [0; MOST_RANKED], gains: [0.0; MOST_RANKED] }
    }
}

impl SmallCuts {
    /// Returns a bit for each cut that gains `floor`, and as much as the best, less `slack`. The `keys` are padded with
    /// the greatest.
    #[inline]
    pub fn weigh(
        &mut self,
        backend: Backend,
        (keys, marks): (&[i32; MOST_RANKED], &[i32]),
        (totals, least_rows): ([f32; 2], usize),
        (floor, slack): (f32, f32),
    ) -> u64 {
        let limits = (totals, least_rows as i32, floor, slack);
        backend.vectorize(
            #[inline(always)]
            || match marks.len() {
                0..=8 => self.weigh_lanes::<8>(keys, marks, limits),
                9..=16 => self.weigh_lanes::<16>(keys, marks, limits),
                17..=24 => self.weigh_lanes::<24>(keys, marks, limits),
                25..=32 => self.weigh_lanes::<32>(keys, marks, limits),
                33..=48 => self.weigh_lanes::<48>(keys, marks, limits),
                _ => self.weigh_lanes::<MOST_RANKED>(keys, marks, limits),
            },
        )
    }

    #[inline(always)]
    fn weigh_lanes<const LANES: usize>(
        &mut self,
        keys: &[i32; MOST_RANKED],
        marks: &[i32],
        ([first, second], least_rows, floor, slack): ([f32; 2], i32, f32, f32),
    ) -> u64 {
        const FIELD: i32 = (1 << SMALL_FIELD_BITS) - 1;
        let mut left = [0; LANES];
        for (&key, &mark) in keys.iter().zip(marks) {
            for lane in 0..LANES {
                left[lane] += if key > keys[lane] { 0 } else { mark };
            }
        }
        let (total, most_rows, mut greatest) = (first + second, marks.len() as i32 - least_rows, -1);
        for lane in 0..LANES {
            let (a, b) = ((left[lane] & FIELD) as f32, (left[lane] >> SMALL_FIELD_BITS & FIELD) as f32);
            let (rows, contrast) = (left[lane] >> (2 * SMALL_FIELD_BITS), b * first - a * second);
            let gain = contrast * contrast / ((a + b) * (total - a - b) * (total / 2.0));
            self.left[lane] = left[lane];
            self.gains[lane] = if (rows >= least_rows) & (rows <= most_rows) { gain } else { -1.0 };
            // Floats that are not negative order as their bits do, and a maximum of integers takes any order.
            greatest = greatest.max(self.gains[lane].to_bits().cast_signed());
        }
        if greatest < 0 || f32::from_bits(greatest as u32) + slack < floor {
            return 0;
        }
        let floor = (f32::from_bits(greatest as u32) - slack).max(0.0);
        let mut near = 0;
        for lane in 0..LANES {
            near |= u64::from(self.gains[lane] >= floor) << lane;
        }
        near
    }
}

/// The cuts between buckets of keys: what lies before each bucket, and before the end.
pub struct BucketEdges<'a> {
    pub first: &'a [i32],
    pub second: &'a [i32],
    pub rows: &'a [i32],
}

impl BucketEdges<'_> {
    /// Flags each bucket that may hold or touch a cut that gains `floor`, and as much as the best edge, less `slack`.
    ///
    /// A bucket's cuts lie in a rectangle of class weights, and the gain is convex, so its corners bound them.
    #[inline]
    pub fn flag(&self, backend: Backend, least_rows: usize, (floor, slack): (f64, f64), flags: &mut [u8]) {
        let count = flags.len();
        let (first, second, rows) = (&self.first[..=count], &self.second[..=count], &self.rows[..=count]);
        let (all_first, all_second) = (f64::from(first[count]), f64::from(second[count]));
        let (total, allowed) = (all_first + all_second, [least_rows as i32, rows[count] - least_rows as i32]);
        backend.vectorize(
            #[inline(always)]
            || {
                let fraction = |a: i32, b: i32| {
                    let (a, b) = (f64::from(a), f64::from(b));
                    let (contrast, sides) = (b * all_first - a * all_second, (a + b) * (total - a - b));
                    (contrast * contrast, if sides > 1.0 { sides } else { 1.0 })
                };
                let mut greatest = 0;
                for at in 0..count {
                    let (above, below) = fraction(first[at], second[at]);
                    let is_allowed = (rows[at] >= allowed[0]) & (rows[at] <= allowed[1]);
                    greatest = greatest.max(if is_allowed { (above / below).to_bits().cast_signed() } else { 0 });
                }
                let floor = f64::from_bits(greatest as u64).max(floor * total / 2.0) - slack * total / 2.0;
                let reaches = |a: i32, b: i32| {
                    let (above, below) = fraction(a, b);
                    above >= floor * below
                };
                for at in 0..count {
                    let ([a, next_a], [b, next_b]) = ([first[at], first[at + 1]], [second[at], second[at + 1]]);
                    flags[at] =
                        u8::from(reaches(a, b) | reaches(next_a, b) | reaches(a, next_b) | reaches(next_a, next_b));
                }
            },
        );
    }
}
