//! Building nothing before queries have paid for it.
//!
//! An index counts what its scans cost, those of the call at hand included. It builds a structure once that would have
//! saved as much as it takes. One large call so gets at once the engine that is fastest for it, and a stream of small
//! ones pays about twice the least that it could have.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use arc_swap::ArcSwap;

use super::costs::ScanCosts;
use super::engines::ByteScreen;
use super::forecast::{Demand, TreeKind, Trial};
use super::layout::{Algorithm, Layout};
use super::planner::{self, ByteRow};
use super::points::Points;
use super::waste::Waste;
use crate::error::{Error, Result};
use crate::runtime::{Context, Turns};
use crate::table::Groups;

const NEVER: u64 = u64::MAX;

/// Amounts are in the unit of `costs`.
pub struct Account {
    kinds: Vec<TreeKind>,
    is_sure: bool,
    /// A row of the byte screen, if the points can have one.
    bytes: Option<ByteRow>,
    /// What scans have cost, or would have in their best form, and at how much a tree is next tried.
    spent: AtomicU64,
    next_trial: AtomicU64,
    /// What that form would have saved, and whether it is still to be made.
    waste: Waste,
    awaits_form: AtomicBool,
    builders: Turns,
}

impl Account {
    pub fn new(layout: &Layout, algorithm: Algorithm) -> Self {
        let points = &layout.points;
        let kinds = if algorithm == Algorithm::Auto && !layout.is_final() { TreeKind::all(points) } else { Vec::new() };
        let cheapest = kinds.iter().map(|kind| kind.building_cost(points) as u64).min();
        let bytes = ByteScreen::row_for(points);
        Self {
            is_sure: planner::kd_tree_is_sure(points),
            kinds,
            bytes,
            spent: 0.into(),
            next_trial: cheapest.unwrap_or(NEVER).into(),
            waste: Waste::default(),
            awaits_form: true.into(),
            builders: Turns::default(),
        }
    }

    pub fn awaits_kd_tree(&self) -> bool {
        self.is_sure && self.next_trial.load(Relaxed) != NEVER
    }

    /// Charges a call's queries, and replaces the layout if they have paid for a better one.
    pub fn settle(
        &self,
        (slot, groups): (&ArcSwap<Layout>, &Groups),
        (queries, k): (usize, usize),
        context: &Context,
    ) -> Result<()> {
        let layout = slot.load();
        if layout.is_final() || queries == 0 {
            return Ok(());
        }
        let batch = planner::batch_size(layout.appetite(k), queries, context).min(queries);
        // A build uses every thread, so a scan that leaves some idle costs their time too.
        let batches = (queries as f64 / batch as f64).max(context.threads() as f64);
        let scans = ScanCosts::new(&layout.points);
        let (plain, best) = (batches * scans.without_bytes(batch, k), batches * scans.at_best(self.bytes, batch, k));
        let spent = self.spent.fetch_add(best as u64, Relaxed).saturating_add(best as u64);
        let tries_tree = spent >= self.next_trial.load(Relaxed);
        let makes_form =
            self.awaits_form.load(Relaxed) && self.waste.reaches(scans.of_best_form(self.bytes), plain - best);
        // Another call that is building goes on alone, and this one scans meanwhile.
        let Some(_turn) = (tries_tree || makes_form).then(|| self.builders.try_take()).flatten() else { return Ok(()) };
        let layout = slot.load_full();
        let upgrade = || {
            let demand = Demand { k, spent: spent as f64, per_query: best / queries as f64, to_beat: spent as f64 };
            match tries_tree.then(|| self.tree((&layout.points, groups), demand, context)).transpose()?.flatten() {
                None if makes_form => layout.for_scans(context).inspect(|_| self.awaits_form.store(false, Relaxed)),
                tree => Ok(tree),
            }
        };
        match if layout.is_final() { Ok(None) } else { upgrade() } {
            Ok(better) => better.into_iter().for_each(|better| slot.store(Arc::new(better))),
            // The queries can still be answered as they would have been.
            Err(Error::OutOfMemory { .. }) => {
                self.next_trial.store(NEVER, Relaxed);
                self.awaits_form.store(false, Relaxed);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// The tree that would have saved most, if any has paid for itself.
    fn tree(&self, table: (&Arc<Points>, &Groups), mut demand: Demand, context: &Context) -> Result<Option<Layout>> {
        let (mut best, mut next_trial) = (None, f64::INFINITY);
        for &kind in &self.kinds {
            if !kind.is_worth_a_trial(table.0, demand) {
                next_trial = next_trial.min(planner::next_trial(demand.spent, demand.spent));
            } else if let Some(trial) = Trial::run(kind, table, demand, context)? {
                next_trial = next_trial.min(planner::next_trial(demand.spent, trial.break_even(demand)));
                if trial.total < demand.to_beat {
                    (demand.to_beat, best) = (trial.total, Some(trial));
                }
            }
        }
        let Some(best) = best else {
            self.next_trial.store(next_trial as u64, Relaxed);
            return Ok(None);
        };
        let tree = best.finish(context)?;
        // Where that is none, some point that no sample had can have no place in a tree.
        self.next_trial.store(NEVER, Relaxed);
        Ok(tree)
    }
}
