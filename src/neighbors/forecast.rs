//! Finding out whether a tree would repay its building, by trying it on ever larger samples of the points.
//!
//! The work of a few probes is counted, not timed, so the same table and queries always get the same engine.

use std::sync::Arc;

use super::collector::Wanted;
use super::costs;
use super::engines::{Basis, Shape, kd_build};
use super::layout::{Built, Layout};
use super::planner::{self, FIRST_SHARE, FURTHER_SHARE, SAMPLE_GROWTH, TRIAL_PROBES};
use super::points::Points;
use super::query::{Query, Searcher};
use crate::error::Result;
use crate::runtime::{Context, memory};
use crate::simd::Backend;
use crate::table::Groups;

/// A tree that some points may be given. Costs are in the unit of [`costs`].
#[derive(Clone, Copy, Debug)]
pub enum TreeKind {
    KdTree,
    BoxTree(Shape),
}

impl TreeKind {
    pub fn all(points: &Points) -> Vec<Self> {
        let shape = planner::tries_box_tree(points).then(|| Shape::of(points)).flatten();
        let has_kd_tree = kd_build::suits(points) && planner::tries_kd_tree(points, shape.is_some());
        has_kd_tree.then_some(Self::KdTree).into_iter().chain(shape.map(Self::BoxTree)).collect()
    }

    pub fn building_cost(self, points: &Points) -> f64 {
        match self {
            Self::KdTree => costs::of_kd_build(points),
            Self::BoxTree(Shape { columns, heads, sample, .. }) => {
                costs::of_basis(columns, heads.short.max(heads.long), sample)
                    + costs::of_box_build(Backend::current(), points, columns, heads.total())
            }
        }
    }

    /// Whether the tree could be the best so far, if it pruned all but the neighbours, and whether what
    /// any trial of it takes is little beside the scans.
    pub fn is_worth_a_trial(self, points: &Points, demand: Demand) -> bool {
        let (learning, per_query) = match self {
            Self::KdTree => (0.0, 0.0),
            Self::BoxTree(Shape { columns, heads, sample, .. }) => (
                costs::of_basis(columns, heads.short.max(heads.long), sample),
                costs::of_best_box_query(points, columns, heads.total(), demand.k),
            ),
        };
        let probing = 2.0 * TRIAL_PROBES as f64 * per_query;
        demand.with_tree(self.building_cost(points), per_query) < demand.to_beat
            && learning + probing <= FIRST_SHARE * demand.to_beat
    }
}

/// What scans have cost so far, with the queries at hand.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    pub k: usize,
    pub spent: f64,
    /// What a scan of one of the queries at hand costs.
    pub per_query: f64,
    /// What was spent, or would have been with the best tree that has been tried.
    pub to_beat: f64,
}

impl Demand {
    /// What would have been spent with a tree.
    fn with_tree(self, building: f64, per_query: f64) -> f64 {
        building + self.spent * per_query / self.per_query
    }
}

/// A kind of tree under trial.
pub struct Trial<'a> {
    points: &'a Arc<Points>,
    groups: &'a Groups,
    /// Without one, it is the kd-tree.
    basis: Option<Arc<Basis>>,
    building: f64,
    /// The whole tree, if the trial went so far.
    built: Option<Layout>,
    /// What the demand is expected to cost with the tree, and its building.
    pub total: f64,
}

impl<'a> Trial<'a> {
    /// `None` where the points can have no such tree.
    pub fn run(
        kind: TreeKind,
        (points, groups): (&'a Arc<Points>, &'a Groups),
        demand: Demand,
        context: &Context,
    ) -> Result<Option<Self>> {
        let basis = match kind {
            TreeKind::KdTree => None,
            TreeKind::BoxTree(_) => match Basis::fit(points, context)? {
                None => return Ok(None),
                basis => basis,
            },
        };
        let building = kind.building_cost(points);
        let mut trial = Self { points, groups, basis, building, built: None, total: f64::INFINITY };
        if planner::kd_tree_is_sure(points) {
            trial.total = demand.with_tree(building, costs::of_sure_kd_query(points, demand.k));
            return Ok(Some(trial));
        }
        Ok(trial.forecast(demand, context)?.map(|total| Self { total, ..trial }))
    }

    /// Stops as soon as the samples settle the matter, or the next would cost too much.
    fn forecast(&mut self, demand: Demand, context: &Context) -> Result<Option<f64>> {
        let (mut step, mut previous) = (planner::first_sample_step(self.points, demand.k), None);
        let mut expected = f64::INFINITY;
        let building = self.building;
        // A sample has few of the points that share a probe's long category, so its queries may be the harder ones.
        let may_lack_mates = self.basis.is_some() && planner::long_categories(self.points).next().is_some();
        let affords = |step: usize, has_forecast: bool| {
            building / step as f64 <= demand.to_beat * if has_forecast { FURTHER_SHARE } else { FIRST_SHARE }
        };
        while affords(step, expected.is_finite()) {
            let Some(layout) = self.build(step, context)? else { return Ok(None) };
            let cost = self.probe(&layout, demand, step, context)?;
            if step == 1 {
                self.built = Some(layout);
                // The building is paid for by now.
                return Ok(Some(demand.with_tree(0.0, cost)));
            }
            if let Some(previous) = previous {
                let [best, middle, worst] = GROWTH_EXPONENTS
                    .map(|exponent| demand.with_tree(self.building, extrapolate((previous, cost), step, exponent)));
                expected = middle;
                if worst < demand.to_beat || (best > demand.to_beat && !may_lack_mates) {
                    break;
                }
            }
            (step, previous) = (step / SAMPLE_GROWTH, Some(cost));
        }
        Ok(Some(expected))
    }

    /// What scans must have cost before the tree has paid for itself. Infinite where it never would.
    pub fn break_even(&self, demand: Demand) -> f64 {
        let building = if self.built.is_some() { 0.0 } else { self.building };
        let saved_share = 1.0 - (self.total - building) / demand.spent;
        if saved_share > 0.0 { self.building / saved_share } else { f64::INFINITY }
    }

    /// The tree of all the points.
    pub fn finish(mut self, context: &Context) -> Result<Option<Layout>> {
        self.built.take().map_or_else(|| self.build(1, context), |layout| Ok(Some(layout)))
    }

    /// The tree of every `step`-th point.
    fn build(&self, step: usize, context: &Context) -> Result<Option<Layout>> {
        let (points, as_panels) = (self.points, planner::kd_tree_keeps_panels(self.points));
        match &self.basis {
            Some(basis) => Layout::with_box_tree(points, basis.clone(), step, context),
            None if step == 1 => Layout::with_kd_tree(points, as_panels, context),
            None => {
                let sample = Points::new(points.space.clone(), points.rows(&points.every(step)?)?);
                Layout::with_kd_tree(&sample, as_panels, context)
            }
        }
    }

    /// The mean cost of some stored points as queries. They lie between those of any sample.
    fn probe(&self, layout: &Layout, demand: Demand, step: usize, context: &Context) -> Result<f64> {
        let (points, width) = (self.points, self.points.width());
        let probes = points.spread(TRIAL_PROBES).map(|point| (point | 1).min(points.count() - 1));
        let mut coordinates = memory::zeroed_grid(probes.len(), width)?;
        probes.zip(coordinates.chunks_exact_mut(width)).for_each(|(point, out)| points.coordinates(point, out));
        let mut unused = |_, _: &[_]| Ok(());
        let mut searcher = Searcher::new(&layout.points, self.groups, context, &mut unused);
        // In the whole tree, each probe finds itself.
        let wanted = Wanted::Nearest(demand.k + usize::from(step == 1));
        let mut queries: Vec<Query> =
            coordinates.chunks_exact(width).map(|probe| searcher.start(0, probe, wanted)).collect();
        let answered = match &layout.built {
            Built::BoxTree(tree) => tree.search(&mut searcher, &mut queries, f64::INFINITY)?.len(),
            Built::KdTree(tree) => {
                queries.iter_mut().try_for_each(|query| tree.search(&mut searcher, query))?;
                queries.len()
            }
            Built::Nothing | Built::Bytes(_) | Built::Bits(_) => 0,
        };
        let given_up = (queries.len() - answered) as f64 * demand.per_query / step as f64;
        Ok((searcher.cost + given_up) / queries.len() as f64)
    }
}

/// The part of a query's cost that is not fixed grows as a power of the points: the least that is likely where the
/// matter is in doubt, a middling one, and that of a scan.
const GROWTH_EXPONENTS: [f64; 3] = [0.5, 0.8, 1.0];

/// The cost among all points, from those in two samples, of which the larger has every `step`-th.
fn extrapolate((smaller, larger): (f64, f64), step: usize, exponent: f64) -> f64 {
    let growing = (larger - smaller).max(0.0) / (1.0 - (SAMPLE_GROWTH as f64).powf(-exponent));
    larger + growing * ((step as f64).powf(exponent) - 1.0)
}
