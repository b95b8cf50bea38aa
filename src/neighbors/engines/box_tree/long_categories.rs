//! Category columns with too many codes to be one-hot. The lattice leaves them out, and a survivor's codes add their
//! mismatches.
//!
//! A query's *mates* are the points that share such a code with it. With few of them, its neighbours are a mismatch away,
//! and the lattice alone would rule out little. So it measures those mates first, and takes the mismatch off its gates.

use std::cmp::Reverse;

use crate::error::Result;
use crate::neighbors::planner;
use crate::neighbors::points::Points;
use crate::runtime::{Context, memory};

struct Column {
    axis: usize,
    mismatch: f64,
    /// By slot.
    codes: Vec<i32>,
    /// Each code and slot, ascending.
    members: Vec<(i32, u32)>,
}

pub struct LongCategories(Vec<Column>);

impl LongCategories {
    /// `slotted` has the point of each slot.
    pub fn new(points: &Points, slotted: &[u32], context: &Context) -> Result<Self> {
        let (recipe, mut row) = (points.space.recipe(), vec![0.0; points.width()]);
        let mut columns = memory::try_collect(planner::long_categories(points).map(|axis| {
            let (mismatch, codes) = (recipe.term.mismatch(&recipe.axes[axis]), memory::zeroed(slotted.len())?);
            Ok(Column { axis, mismatch, codes, members: Vec::new() })
        }))?;
        if !columns.is_empty() {
            for (slot, &point) in slotted.iter().enumerate() {
                context.check_now_and_then(slot)?;
                points.coordinates(point as usize, &mut row);
                columns.iter_mut().for_each(|column| column.codes[slot] = row[column.axis] as i32);
            }
        }
        for column in &mut columns {
            column.members = memory::collect(column.codes.iter().copied().zip(0..))?;
            context.sort(&mut column.members, Ord::cmp)?;
        }
        Ok(Self(columns))
    }

    /// For a query that wants `k` neighbours.
    #[inline]
    pub fn codes_of(&self, query: &[f64], k: usize) -> QueryCodes<'_> {
        let mut codes: Vec<QueryCode> = self.0.iter().map(|column| QueryCode::of(column, query)).collect();
        // The tree finds the mates of the commonest codes, for as long as enough points can be expected to have them all.
        codes.sort_unstable_by_key(|own| Reverse(own.mates.len()));
        let (mut share, mut least_mismatch) = (1.0, 0.0);
        for own in &mut codes {
            let (mates, points) = (own.mates.len(), own.column.codes.len());
            own.is_listed = planner::measures_mates(mates, points, share, k);
            if own.is_listed {
                least_mismatch += own.column.mismatch;
            } else {
                share *= mates as f64 / points as f64;
            }
        }
        QueryCodes { codes, least_mismatch }
    }
}

struct QueryCode<'a> {
    column: &'a Column,
    code: i32,
    mates: &'a [(i32, u32)],
    /// Whether they are measured first. Otherwise they are found in the tree, like any other point.
    is_listed: bool,
}

impl<'a> QueryCode<'a> {
    fn of(column: &'a Column, query: &[f64]) -> Self {
        let code = query[column.axis] as i32;
        let from_code = &column.members[column.members.partition_point(|member| member.0 < code)..];
        let mates = &from_code[..from_code.partition_point(|member| member.0 == code)];
        Self { column, code, mates, is_listed: false }
    }

    #[inline(always)]
    fn is_at(&self, slot: u32) -> bool {
        self.column.codes[slot as usize] == self.code
    }

    fn lists(&self, slot: u32) -> bool {
        self.is_listed && self.is_at(slot)
    }
}

/// What one query has in those columns.
pub struct QueryCodes<'a> {
    codes: Vec<QueryCode<'a>>,
    /// They add at least this to the sum of terms of a point that is not [listed](Self::listed).
    pub least_mismatch: f64,
}

impl QueryCodes<'_> {
    /// The slots of the mates to measure, each once.
    pub fn listed(&self) -> impl Iterator<Item = u32> {
        self.codes.iter().enumerate().filter(|(_, own)| own.is_listed).flat_map(move |(at, own)| {
            let slots = own.mates.iter().map(|member| member.1);
            slots.filter(move |&slot| !self.codes[..at].iter().any(|earlier| earlier.lists(slot)))
        })
    }

    /// What they add to the sum of terms of the point in a slot. `None` if it is listed.
    #[inline(always)]
    pub fn mismatch(&self, slot: u32) -> Option<f64> {
        self.codes.iter().try_fold(0.0, |sum, own| match own.is_at(slot) {
            true => (!own.is_listed).then_some(sum),
            false => Some(sum + own.column.mismatch),
        })
    }
}
