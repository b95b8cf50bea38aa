//! Neighbours as lists of rows, ordered by (distance, row number).

use super::index::LivingIndex;
use super::neighborhoods::{Neighbor, Neighborhoods};
use super::search::Match;
use crate::error::{Result, ensure};
use crate::neighbors::collector::Wanted;
use crate::neighbors::planner::RADIUS_NEIGHBORS;
use crate::neighbors::queries::Queries;
use crate::runtime::{Context, memory, ranges};
use crate::table::Rows;

/// Whose neighbours are listed.
#[derive(Clone, Copy)]
pub enum Asking<'a> {
    Rows(&'a dyn Rows),
    /// The rows of the index, which are not their own neighbours.
    Own,
    /// Likewise the rows of an index from which this one's were chosen.
    RowsOf(&'a LivingIndex),
}

/// Stored rows as queries, in the order that is fastest.
struct OwnQueries<'a> {
    queries: Queries<'a>,
    /// Each one's place in the order of the numbers, and its number.
    positions: Vec<u32>,
    numbers: Vec<u32>,
}

impl LivingIndex {
    /// Calls `take` with the first `most` rows of `matches`, but never with the one whose number is `own`.
    #[inline]
    fn list(
        &self,
        matches: &[Match],
        own: Option<u32>,
        mut most: usize,
        mut take: impl FnMut(f64, u32) -> Result<()>,
    ) -> Result<()> {
        let numbers = |found: &Match| {
            let segment = &self.segments[found.segment as usize];
            segment.rows_at(found.point).map(|row| segment.number(row)).filter(move |&number| Some(number) != own)
        };
        let mut merged = Vec::new();
        for tied in matches.chunk_by(|a, b| a.distance == b.distance) {
            if let [only] = tied
                && let Some(number) = self.segments[only.segment as usize].only_number_at(only.point)
            {
                if most > 0 && Some(number) != own {
                    take(only.distance, number)?;
                    most -= 1;
                }
                continue;
            }
            merged.clear();
            tied.iter()
                .flat_map(|found| numbers(found).take(most))
                .try_for_each(|number| memory::push(&mut merged, number))?;
            if most < merged.len() {
                merged.select_nth_unstable(most);
                merged.truncate(most);
            }
            merged.sort_unstable();
            merged.iter().try_for_each(|&number| take(tied[0].distance, number))?;
            most -= merged.len();
        }
        Ok(())
    }

    /// `own` queries are stored rows, which are not their own neighbours. The rows may have been `chosen` by `among`.
    pub fn check_k(&self, k: usize, own: bool, chosen: bool) -> Result<()> {
        let available = self.count().saturating_sub(usize::from(own));
        let other = if own { " other" } else { "" };
        let cause = if chosen { "the choice in `among` leaves" } else { "there are" };
        ensure!(k >= 1, "the number of neighbours must be at least 1");
        ensure!(k <= available, "{k} neighbours were asked for, but {cause} only {available}{other} rows");
        Ok(())
    }

    pub fn query_count(&self, asking: Asking) -> usize {
        match asking {
            Asking::Rows(rows) => rows.rows(),
            Asking::Own => self.count(),
            Asking::RowsOf(whole) => whole.count(),
        }
    }

    /// Gives each query's slot to `fill`, with its neighbours and its own number if it is a stored row. The `slots` and
    /// `wanted` go by the queries' positions.
    fn answer_each<Slot: Send>(
        &self,
        (asking, slots): (Asking, &mut [Slot]),
        (wanted, k): (&(dyn Fn(usize) -> Wanted + Sync), usize),
        context: &Context,
        fill: impl Fn(&mut Slot, &[Match], Option<u32>) -> Result<()> + Sync,
    ) -> Result<()> {
        self.prepare(slots.len(), k, context)?;
        let step = self.batch_size(slots.len(), k, context);
        context.expect(slots.len());
        let rows;
        let OwnQueries { queries, positions, numbers } = match (asking, &self.segments[..]) {
            (Asking::Rows(rows), _) => {
                return context.for_each(ranges(slots.len(), step).zip(slots.chunks_mut(step)), |(batch, slots)| {
                    self.search((&Queries::Rows(rows), batch.clone()), wanted, context, &mut |query, matches| {
                        fill(&mut slots[query - batch.start], matches, None)
                    })
                });
            }
            (Asking::Own, [only]) if only.kept.is_none() => {
                // The rows of a batch then have most of their neighbours in common, which stay in the cache.
                let positions = only.index().rows_by_leaf()?;
                let numbers = memory::collect(positions.iter().map(|&row| only.number(row)))?;
                OwnQueries { queries: Queries::Stored(only.points(&positions, context)?), positions, numbers }
            }
            (asking, _) => {
                let whole = if let Asking::RowsOf(whole) = asking { whole } else { self };
                rows = whole.rows(context)?;
                let positions = memory::collect(0..slots.len() as u32)?;
                OwnQueries { queries: Queries::Rows(&rows), positions, numbers: whole.numbers()? }
            }
        };
        let mut by_position = memory::collect(slots.iter_mut().map(Some))?;
        let mut slots = memory::collect(positions.iter().filter_map(|&at| by_position[at as usize].take()))?;
        let wanted = |query: usize| wanted(positions[query] as usize);
        let searched = context.for_each(ranges(slots.len(), step).zip(slots.chunks_mut(step)), |(batch, slots)| {
            self.search((&queries, batch.clone()), &wanted, context, &mut |query, matches| {
                fill(slots[query - batch.start], matches, Some(numbers[query]))
            })
        });
        searched.map_err(|error| error.renumbered(|query| numbers[query] as usize))
    }

    /// Writes `k` distances and row numbers for each query.
    pub fn nearest(
        &self,
        asking: Asking,
        k: usize,
        (distances, rows): (&mut [f64], &mut [i64]),
        context: &Context,
    ) -> Result<()> {
        let is_own = !matches!(asking, Asking::Rows(_));
        self.check_k(k, is_own, matches!(asking, Asking::RowsOf(_)))?;
        let mut slots = memory::collect(distances.chunks_mut(k).zip(rows.chunks_mut(k)))?;
        let wanted = |_| Wanted::Nearest(k + usize::from(is_own));
        self.answer_each((asking, &mut slots), (&wanted, k), context, |(distances, rows), matches, own| {
            let mut at = 0;
            self.list(matches, own, k, |distance, number| {
                (distances[at], rows[at]) = (distance, number.into());
                at += 1;
                Ok(())
            })
        })
    }

    /// `radii` holds one radius for all queries, or one for each.
    pub fn within(&self, asking: Asking, radii: &[f64], context: &Context) -> Result<Neighborhoods> {
        let count = self.query_count(asking);
        ensure!(radii.len() == 1 || radii.len() == count, "{} radii were given for {count} queries", radii.len());
        let least = if self.metric.can_be_negative() { f64::NEG_INFINITY } else { 0.0 };
        ensure!(radii.iter().all(|radius| *radius >= least), "a radius must be 0 or more");
        let wanted = |query: usize| Wanted::Within(radii[query % radii.len()]);
        let mut lists: Vec<Vec<Neighbor>> = memory::filled(Vec::new(), count)?;
        self.answer_each((asking, &mut lists), (&wanted, RADIUS_NEIGHBORS), context, |list, matches, own| {
            memory::reserve(list, matches.len())?;
            self.list(matches, own, usize::MAX, |distance, number| memory::push(list, Neighbor { distance, number }))
        })?;
        Neighborhoods::joined(lists, context)
    }
}
