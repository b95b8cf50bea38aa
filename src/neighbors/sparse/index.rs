//! An index of sparse rows.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use super::postings::Postings;
use super::scan::Scan;
use crate::error::Result;
use crate::metric::{SparseCell, SparseSpace};
use crate::neighbors::collector::{Candidate, Collector, Hit, Wanted};
use crate::neighbors::planner::{self, Appetite};
use crate::neighbors::queries::Queries;
use crate::neighbors::row_set::RowSet;
use crate::numeric::ordered_bits;
use crate::runtime::{Context, memory};
use crate::table::{Groups, Matrix, Rows, SparseRows};

pub struct SparseIndex {
    pub space: Arc<SparseSpace>,
    pub groups: Arc<Groups>,
    /// The encoded row of each point.
    points: Matrix,
    postings: Postings,
}

fn sparse(rows: &dyn Rows) -> &SparseRows {
    rows.sparse().expect("a sparse schema reads sparse rows")
}

impl SparseIndex {
    pub fn new(space: Arc<SparseSpace>, mut rows: Matrix, context: &Context) -> Result<Self> {
        let groups = Groups::merging(&mut rows, context)?;
        let postings = Postings::new(&space, sparse(&rows), context)
            .map_err(|error| error.renumbered(|point| groups.rows(point)[0] as usize))?;
        Ok(Self { space, groups: groups.into(), points: rows, postings })
    }

    pub fn rows_of(&self, points: &[u32]) -> Result<Matrix> {
        self.points.take(points, &Context::new(1, None))
    }

    pub fn batch_size(&self, queries: usize, context: &Context) -> usize {
        planner::batch_size(Appetite::of_sparse_scan(self.postings.count()), queries, context)
    }

    pub fn coordinates(&self, queries: &Queries, query: usize, out: &mut Vec<SparseCell>) -> Result<()> {
        match queries {
            Queries::Rows(rows) => self.space.coordinates(sparse(*rows).row(query), query, out),
            Queries::Stored(points) => self.coordinates_of(points[query], out),
        }
    }

    pub fn coordinates_of(&self, point: u32, out: &mut Vec<SparseCell>) -> Result<()> {
        self.space.coordinates(sparse(&self.points).row(point as usize), point as usize, out)
    }

    /// As [`crate::neighbors::Index::search_among`].
    pub fn search(
        &self,
        (queries, range): (&Queries, Range<usize>),
        (wanted, among): (&dyn Fn(usize) -> Wanted, Option<&Arc<RowSet>>),
        context: &Context,
        sink: &mut dyn FnMut(usize, &[Hit]) -> Result<()>,
    ) -> Result<()> {
        let (mut scan, mut collector) = (Scan::new(&self.space, &self.postings)?, Collector::default());
        collector.admits = among.cloned().map(|among| {
            let groups = self.groups.clone();
            Rc::new(move |point: u32| among.has_any(groups.rows(point as usize))) as _
        });
        let (mut query, mut point, mut survivors, mut hits) = Default::default();
        for row in range {
            context.check()?;
            let wanted = wanted(row);
            self.coordinates(queries, row, &mut query)?;
            collector.start_for(wanted, |distance| self.space.key_near(distance));
            scan.offer(&query, wanted.k(), &mut collector)?;
            collector.start_over(&mut survivors);
            for survivor in &survivors {
                let mut key = survivor.least;
                if !survivor.is_exact() {
                    self.coordinates_of(survivor.point, &mut point)?;
                    key = self.space.key(&query, &point);
                    debug_assert!((survivor.least..=survivor.greatest).contains(&key), "{key} is outside {survivor:?}");
                }
                collector.offer(Candidate::exact(key, survivor.point))?;
            }
            self.list(collector.tidy(), &mut hits)?;
            let rows = |hit: &Hit| if among.is_some() { 1 } else { self.groups.size(hit.point as usize) };
            let farthest = wanted.farthest(hits.iter().map(|hit| (hit.distance, rows(hit))));
            if let Some(hit) =
                hits.last().filter(|hit| hit.distance.is_infinite() && self.space.key_near(farthest).is_infinite())
            {
                self.coordinates_of(hit.point, &mut point)?;
                let stored = self.groups.rows(hit.point as usize)[0] as usize;
                return Err(self.space.overflow(&query, &point, row, ("stored row", stored)));
            }
            sink(row, &hits[..hits.partition_point(|hit| hit.distance <= farthest)])?;
            context.advance(1);
        }
        Ok(())
    }

    /// Replaces the `hits`, nearest first.
    fn list(&self, candidates: &[Candidate], hits: &mut Vec<Hit>) -> Result<()> {
        hits.clear();
        memory::reserve(hits, candidates.len())?;
        hits.extend(candidates.iter().map(|candidate| {
            let mut distance = [candidate.least];
            self.space.finish(&mut distance);
            Hit { distance: distance[0], point: candidate.point }
        }));
        hits.sort_unstable_by_key(|hit| ordered_bits(hit.distance));
        Ok(())
    }
}
