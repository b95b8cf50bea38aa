//! One query on its way through an engine.

use super::collector::{Admits, Candidate, Collector, Hit, Wanted};
use super::costs;
use super::points::Points;
use crate::error::Result;
use crate::metric::{Proxy, Space};
use crate::numeric::ordered_bits;
use crate::runtime::{Context, memory};
use crate::simd::{Backend, Gaps, Lanes, PANEL, Tile, set_bits};
use crate::table::Groups;

/// Cancellation is checked after about so many nanoseconds.
const COST_PER_CHECK: f64 = 100_000.0;

pub struct Query<'a> {
    /// The query's row in the user's table.
    pub row: usize,
    pub coordinates: &'a [f64],
    pub gaps: Gaps,
    pub proxy: Proxy,
    pub collector: Collector,
    pub wanted: Wanted,
}

impl Query<'_> {
    /// The exact kernel's keys for up to a panel of points, which are first copied to `panel`.
    pub fn gathered_keys(
        &self,
        (backend, points): (Backend, &Points),
        places: impl Iterator<Item = usize>,
        panel: &mut [Lanes],
    ) -> [f64; PANEL] {
        let mut tile = [Tile::<1>::EMPTY];
        points.pack(backend, places, panel);
        points.space.recipe().measure(backend, self.gaps, (self.coordinates.as_chunks().0, [0.0]), panel, &mut tile);
        tile[0].totals[0].map(Space::key_of_total)
    }
}

/// What one thread needs to answer queries.
pub struct Searcher<'a> {
    pub points: &'a Points,
    pub backend: Backend,
    pub context: &'a Context<'a>,
    /// For the collectors. It takes a point's place.
    pub admits: Option<Admits>,
    groups: &'a Groups,
    sink: &'a mut dyn FnMut(usize, &[Hit]) -> Result<()>,
    refines: bool,
    /// The work done so far, in the unit of [`costs`]. Screens add only their survivors.
    pub cost: f64,
    checked_at: f64,
    /// The cost of one exact key: in a panel, and of a point on its own.
    measured_cost: f64,
    gathered_cost: f64,
    survivors: Vec<Candidate>,
    point: Vec<f64>,
    panel: Vec<Lanes>,
    distances: Vec<f64>,
    hits: Vec<Hit>,
    spare: Vec<Collector>,
}

impl<'a> Searcher<'a> {
    /// `sink` gets each query's row and its neighbours, nearest first.
    pub fn new(
        points: &'a Points,
        groups: &'a Groups,
        context: &'a Context<'a>,
        sink: &'a mut dyn FnMut(usize, &[Hit]) -> Result<()>,
    ) -> Self {
        let backend = Backend::current();
        Self {
            points,
            backend,
            context,
            admits: None,
            groups,
            sink,
            refines: points.space.needs_refining(),
            cost: 0.0,
            checked_at: 0.0,
            measured_cost: costs::of_key_in_panel(backend, points),
            gathered_cost: costs::of_gathered_key(points),
            survivors: Vec::new(),
            point: vec![0.0; points.width()],
            panel: Vec::new(),
            distances: Vec::new(),
            hits: Vec::new(),
            spare: Vec::new(),
        }
    }

    pub fn start<'q>(&mut self, row: usize, coordinates: &'q [f64], wanted: Wanted) -> Query<'q> {
        let space = &self.points.space;
        let mut collector = self.spare.pop().unwrap_or_default();
        collector.admits.clone_from(&self.admits);
        collector.start_for(wanted, |distance| space.key_near(distance));
        Query { row, coordinates, gaps: space.gaps(coordinates), proxy: space.proxy(coordinates), collector, wanted }
    }

    /// Notes that the exact kernel measures so many points.
    #[inline(always)]
    pub fn spend(&mut self, points: usize) -> Result<()> {
        self.charge(points as f64 * self.measured_cost)
    }

    /// Adds to the work done, and now and then checks for cancellation.
    #[inline(always)]
    pub fn charge(&mut self, cost: f64) -> Result<()> {
        self.cost += cost;
        if self.cost - self.checked_at < COST_PER_CHECK {
            return Ok(());
        }
        self.checked_at = self.cost;
        self.context.check()
    }

    /// The gate for the exact kernel's totals.
    #[inline(always)]
    pub fn gate(&self, query: &Query) -> f64 {
        if self.refines { query.proxy.gate(query.collector.limit()) } else { query.collector.limit() }
    }

    /// Offers the rows of one panel that `passed` the exact kernel's gate.
    #[inline(always)]
    pub fn offer(&mut self, query: &mut Query, first: usize, totals: &[f64; PANEL], passed: u64) -> Result<()> {
        for lane in set_bits(passed) {
            debug_assert!(first.is_multiple_of(PANEL) && first + lane < self.points.count());
            let key = match totals[lane] {
                total if !self.refines => Space::key_of_total(total),
                total if total > self.gate(query) => continue,
                _ => self.refined_key(query, first + lane),
            };
            query.collector.offer(Candidate::exact(key, (first + lane) as u32))?;
        }
        Ok(())
    }

    fn refined_key(&mut self, query: &Query, point: usize) -> f64 {
        self.points.coordinates(point, &mut self.point);
        self.points.space.key(query.coordinates, &self.point, query.collector.limit())
    }

    /// Replaces the bounds that a screen left with exact keys.
    pub fn measure_survivors(&mut self, query: &mut Query) -> Result<()> {
        if query.collector.tidy().iter().all(Candidate::is_exact) {
            return Ok(());
        }
        let mut survivors = std::mem::take(&mut self.survivors);
        query.collector.start_over(&mut survivors);
        for measured in survivors.extract_if(.., |survivor| survivor.is_exact()) {
            query.collector.offer(measured)?;
        }
        self.measure(query, &mut survivors)?;
        self.survivors = survivors;
        Ok(())
    }

    /// Offers the exact keys of some points that the collector does not hold, and empties their list.
    pub fn measure(&mut self, query: &mut Query, survivors: &mut Vec<Candidate>) -> Result<()> {
        // The likeliest come first, so that their exact keys can rule out the rest.
        survivors.sort_unstable_by(|a, b| a.least.total_cmp(&b.least));
        for chunk in survivors.chunks(PANEL) {
            let chunk = &chunk[..chunk.partition_point(|survivor| survivor.least <= query.collector.limit())];
            if chunk.is_empty() {
                break;
            }
            self.charge(chunk.len() as f64 * self.gathered_cost)?;
            for (survivor, key) in chunk.iter().zip(self.keys(query, chunk)?) {
                debug_assert!((survivor.least..=survivor.greatest).contains(&key), "{key} is outside {survivor:?}");
                query.collector.offer(Candidate::exact(key, survivor.point))?;
            }
        }
        survivors.clear();
        Ok(())
    }

    /// The keys of up to a panel of points, wherever they lie.
    fn keys(&mut self, query: &Query, survivors: &[Candidate]) -> Result<[f64; PANEL]> {
        let points = survivors.iter().map(|survivor| survivor.point as usize);
        points.clone().for_each(|point| self.points.prefetch(point));
        if self.refines {
            let mut totals = [0.0; PANEL];
            totals.iter_mut().zip(points).for_each(|(total, point)| *total = self.refined_key(query, point));
            return Ok(totals.map(Space::key_of_total));
        }
        if self.panel.is_empty() {
            self.panel = memory::zeroed(self.points.width())?;
        }
        Ok(query.gathered_keys((self.backend, self.points), points, &mut self.panel))
    }

    /// Takes back the memory of a query that will not be finished.
    pub fn abandon(&mut self, query: Query) {
        self.spare.push(query.collector);
    }

    /// Hands on the neighbours of a query whose candidates all have exact keys.
    pub fn finish(&mut self, mut query: Query) -> Result<()> {
        let candidates = query.collector.tidy();
        debug_assert!(candidates.iter().all(Candidate::is_exact), "keys are exact");
        self.distances.clear();
        self.hits.clear();
        memory::reserve(&mut self.distances, candidates.len())?;
        memory::reserve(&mut self.hits, candidates.len())?;
        self.distances.extend(candidates.iter().map(|candidate| candidate.least));
        self.points.space.finish(&mut self.distances);
        let hits = self.distances.iter().zip(&*candidates);
        self.hits
            .extend(hits.map(|(&distance, candidate)| Hit { distance, point: self.points.number(candidate.point) }));
        self.hits.sort_unstable_by_key(|hit| ordered_bits(hit.distance));
        debug_assert!(self.hits.iter().all(|hit| self.points.space.can_give(hit.distance)));
        debug_assert!(self.hits.is_sorted_by_key(|hit| hit.distance));

        let rows = |hit: &Hit| if self.admits.is_some() { 1 } else { self.groups.size(hit.point as usize) };
        let farthest = query.wanted.farthest(self.hits.iter().map(|hit| (hit.distance, rows(hit))));
        // An overflowed sum under a root may belong to a distance within even a finite radius.
        if self.points.space.key_near(farthest).is_infinite() {
            self.refuse_overflow(&query)?;
        }
        let within = self.hits.iter().rposition(|hit| hit.distance <= farthest).map_or(0, |last| last + 1);
        (self.sink)(query.row, &self.hits[..within])?;
        self.abandon(query);
        self.context.advance(1);
        Ok(())
    }

    fn refuse_overflow(&mut self, query: &Query) -> Result<()> {
        for hit in self.hits.iter().filter(|hit| hit.distance.is_infinite()) {
            self.points.coordinates(self.points.place(hit.point), &mut self.point);
            let stored = self.groups.rows(hit.point as usize)[0];
            let other = ("stored row", Some(stored as usize));
            self.points.space.overflow(query.coordinates, &self.point, query.row, other).map_or(Ok(()), Err)?;
        }
        Ok(())
    }
}
