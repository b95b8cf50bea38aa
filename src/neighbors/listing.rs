//! Neighbours as lists of rows, ordered by (distance, row number).

use super::collector::{Hit, Wanted};
use super::index::Index;
use super::planner::RADIUS_NEIGHBORS;
use super::queries::Queries;
use crate::error::{Result, ensure};
use crate::runtime::{Context, memory, ranges};

/// The neighbours of all queries, one query after another.
#[derive(Debug, Default)]
pub struct Neighborhoods {
    pub distances: Vec<f64>,
    pub rows: Vec<i64>,
    /// How many neighbours each query has.
    pub counts: Vec<i64>,
}

impl Index {
    /// Calls `take` with the first `most` rows of `hits`, but never with `own_row`.
    #[inline]
    fn list(
        &self,
        hits: &[Hit],
        own_row: Option<usize>,
        mut most: usize,
        mut take: impl FnMut(f64, u32),
    ) -> Result<()> {
        let mut merged = Vec::new();
        for tied in hits.chunk_by(|a, b| a.distance == b.distance) {
            let mut rows = self.groups().rows(tied[0].point as usize);
            if tied.len() > 1 {
                merged.clear();
                for rows in tied.iter().map(|hit| self.groups().rows(hit.point as usize)) {
                    let rows = &rows[..rows.len().min(most.saturating_add(1))];
                    memory::reserve(&mut merged, rows.len())?;
                    merged.extend_from_slice(rows);
                }
                merged.sort_unstable();
                rows = &merged;
            }
            for &row in rows.iter().filter(|&&row| Some(row as usize) != own_row).take(most) {
                take(tied[0].distance, row);
                most -= 1;
            }
        }
        Ok(())
    }

    /// `own` queries are the stored rows, which are not their own neighbours.
    pub fn check_k(&self, k: usize, own: bool) -> Result<()> {
        let available = self.groups().total_rows() - usize::from(own);
        let other = if own { " other" } else { "" };
        ensure!(k >= 1, "the number of neighbours must be at least 1");
        ensure!(k <= available, "{k} neighbours were asked for, but there are only {available}{other} rows");
        Ok(())
    }

    /// Writes `k` distances and rows for each query.
    pub fn nearest(
        &self,
        queries: &Queries,
        k: usize,
        distances: &mut [f64],
        rows: &mut [i64],
        context: &Context,
    ) -> Result<()> {
        self.check_k(k, matches!(queries, Queries::Stored(_)))?;
        self.prepare(queries.count(), k, context)?;
        let step = self.batch_size(queries.count(), k, context);
        context.expect(queries.count());
        let write = |hits: &[Hit], own_row, distances: &mut [f64], rows: &mut [i64]| {
            let mut at = 0;
            self.list(hits, own_row, k, |distance, row| {
                (distances[at], rows[at]) = (distance, row.into());
                at += 1;
            })
        };
        let Queries::Stored(points) = queries else {
            let outputs = distances.chunks_mut(step * k).zip(rows.chunks_mut(step * k));
            return context.for_each(ranges(queries.count(), step).zip(outputs), |(batch, (distances, rows))| {
                self.search(queries, batch.clone(), &|_| Wanted::Nearest(k), context, &mut |query, hits| {
                    let first = (query - batch.start) * k;
                    write(hits, None, &mut distances[first..], &mut rows[first..])
                })
            });
        };
        // The rows of a batch then have most of their neighbours in common, which stay in the cache.
        let order = self.rows_by_leaf()?;
        let queries = Queries::Stored(memory::gather(points, &order)?);
        let mut outputs = memory::collect(distances.chunks_mut(k).zip(rows.chunks_mut(k)))?;
        let mut outputs = memory::collect(order.iter().map(|&row| std::mem::take(&mut outputs[row as usize])))?;
        let searched = context.for_each(ranges(order.len(), step).zip(outputs.chunks_mut(step)), |(batch, outputs)| {
            self.search(&queries, batch.clone(), &|_| Wanted::Nearest(k + 1), context, &mut |query, hits| {
                let (distances, rows) = &mut outputs[query - batch.start];
                write(hits, Some(order[query] as usize), distances, rows)
            })
        });
        searched.map_err(|error| error.renumbered(|query| order[query] as usize))
    }

    /// `radii` holds one radius for all queries, or one for each.
    pub fn within(&self, queries: &Queries, radii: &[f64], context: &Context) -> Result<Neighborhoods> {
        let count = queries.count();
        ensure!(radii.len() == 1 || radii.len() == count, "{} radii were given for {count} queries", radii.len());
        let least = if self.space().can_be_negative() { f64::NEG_INFINITY } else { 0.0 };
        ensure!(radii.iter().all(|radius| *radius >= least), "a radius must be 0 or more");
        let own = matches!(queries, Queries::Stored(_));
        let wanted = |query: usize| Wanted::Within(radii[query % radii.len()]);
        self.prepare(count, RADIUS_NEIGHBORS, context)?;
        context.expect(count);
        let batches = context.map(ranges(count, self.batch_size(count, RADIUS_NEIGHBORS, context)), |batch| {
            let mut lists: Vec<Vec<(f64, u32)>> = memory::filled(Vec::new(), batch.len())?;
            self.search(queries, batch.clone(), &wanted, context, &mut |query, hits| {
                let list = &mut lists[query - batch.start];
                memory::reserve(list, hits.iter().map(|hit| self.groups().size(hit.point as usize)).sum())?;
                self.list(hits, own.then_some(query), usize::MAX, |distance, row| list.push((distance, row)))
            })?;
            Ok(lists)
        })?;
        let total = batches.iter().flatten().map(Vec::len).sum();
        let mut all = Neighborhoods {
            distances: memory::with_capacity(total)?,
            rows: memory::with_capacity(total)?,
            counts: memory::with_capacity(count)?,
        };
        for list in batches.into_iter().flatten() {
            context.check()?;
            all.distances.extend(list.iter().map(|(distance, _)| distance));
            all.rows.extend(list.iter().map(|&(_, row)| i64::from(row)));
            all.counts.push(list.len() as i64);
        }
        Ok(all)
    }
}
