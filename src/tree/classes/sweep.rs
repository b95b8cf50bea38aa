//! The best threshold of a sorted column.

use super::measure::{Measure, Side, Sides};
use super::scope::Scope;
use crate::tree::candidate::{Candidate, Cut};
use crate::tree::sorting::{MISSING, Record};

pub fn search<M: Measure>(
    scope: &Scope<M>,
    records: &[Record],
    class_of: impl Fn(u32) -> usize + Copy,
    on_left: &mut [u64],
    best: &mut Candidate,
) {
    if records[0].key == records[records.len() - 1].key {
        return;
    }
    let has_gaps = records[records.len() - 1].key == MISSING;
    let (present, gaps) = records.split_at(if has_gaps {
        records.partition_point(|record| record.key != MISSING)
    } else {
        records.len()
    });
    let sweep = |on_left: &mut [u64], left_rows, missing_left, best: &mut Candidate| {
        let sweep = Sweep { scope, present, left_rows, missing_left };
        match *on_left {
            [first, second] => sweep.two_classes([first, second], best),
            _ => sweep.many_classes(Sides::new(scope.measure, &scope.totals, on_left), class_of, best),
        }
    };
    on_left.fill(0);
    sweep(on_left, 0, has_gaps.then_some(false), best);
    if has_gaps {
        on_left.fill(0);
        gaps.iter().for_each(|record| on_left[class_of(record.row)] += scope.weight_of(record.row));
        let sides = Sides::new(scope.measure, &scope.totals, on_left);
        if scope.limit.allows(gaps.len()) {
            best.offer(sides.score(), sides.right.1, || Cut::Present);
        }
        sweep(on_left, gaps.len(), Some(true), best);
    }
    best.span = [present[0], present[present.len() - 1]];
}

/// The cuts among some consecutive records of a column without gaps, in a node of two classes. `on_left` and `left_rows`
/// are what comes before them.
pub fn search_part<M: Measure>(
    scope: &Scope<M>,
    present: &[Record],
    (on_left, left_rows): ([u64; 2], usize),
    best: &mut Candidate,
) {
    Sweep { scope, present, left_rows, missing_left: None }.two_classes(on_left, best);
}

struct Sweep<'a, M> {
    scope: &'a Scope<'a, M>,
    present: &'a [Record],
    /// The rows that are on the left from the start.
    left_rows: usize,
    missing_left: Option<bool>,
}

impl<M: Measure> Sweep<'_, M> {
    /// Considers the cut after `present[at]`.
    #[inline(always)]
    fn consider(&self, at: usize, left: Side<M>, right: Side<M>, best: &mut Candidate) {
        let (low, high) = (self.present[at], self.present[at + 1]);
        // Few cuts beat the best, so that test comes first: it is the one that the CPU can predict.
        let is_open = || low.key != high.key && self.scope.limit.allows(self.left_rows + at + 1);
        if (!M::WEIGHTED || is_open()) && self.scope.measure.may_beat(left, right, best.score) && is_open() {
            best.offer(self.scope.measure.score(left, right), left.1, || Cut::Between {
                low,
                high,
                missing_left: self.missing_left,
            });
        }
    }

    fn many_classes(&self, mut sides: Sides<M>, class_of: impl Fn(u32) -> usize, best: &mut Candidate) {
        for (at, record) in self.present[..self.present.len() - 1].iter().enumerate() {
            sides.shift(class_of(record.row), self.scope.weight_of(record.row), true);
            self.consider(at, sides.left, sides.right, best);
        }
    }

    /// A block's cuts lie in a rectangle of class weights, and a convex score is greatest at one of its corners.
    fn two_classes(&self, mut on_left: [u64; 2], best: &mut Candidate) {
        let Scope { measure, tolerance, .. } = *self.scope;
        let totals = [self.scope.totals[0], self.scope.totals[1]];
        let second_class = self.scope.rows[self.scope.runs[1].start];
        let side = |[first, second]: [u64; 2]| (measure.term(first) + measure.term(second), first + second);
        let sides = |left: [u64; 2]| (side(left), side([totals[0] - left[0], totals[1] - left[1]]));
        let add = |[first, second]: [u64; 2], record: &Record| {
            let weight = self.scope.weight_of(record.row);
            let to_second = if record.row >= second_class { weight } else { 0 };
            [first + weight - to_second, second + to_second]
        };
        let movable = &self.present[..self.present.len() - 1];
        let size = (movable.len().isqrt() / 2).clamp(8, 256).next_power_of_two();
        for (index, block) in movable.chunks(size).enumerate() {
            if movable.len() > 24 {
                let end = if !M::COUNTS_ROWS {
                    block.iter().fold(on_left, add)
                } else {
                    let second =
                        u64::from(block.iter().map(|record| u32::from(record.row >= second_class)).sum::<u32>());
                    [on_left[0] + block.len() as u64 - second, on_left[1] + second]
                };
                let corners = [on_left, [end[0], on_left[1]], [on_left[0], end[1]], end].map(sides);
                if !corners
                    .into_iter()
                    .fold(false, |any, (left, right)| any | measure.may_beat(left, right, best.score - tolerance))
                {
                    on_left = end;
                    continue;
                }
            }
            for (at, record) in (index * size..).zip(block) {
                on_left = add(on_left, record);
                let (left, right) = sides(on_left);
                self.consider(at, left, right, best);
            }
        }
    }
}
