//! Turning the survivors of the last stage into candidates.

use super::basis::{Basis, Shape};
use super::lattice::Fidelity;
use super::walk::{LONG, SHUT, Survivor, WHOLE, Walk};
use crate::error::Result;
use crate::neighbors::collector::Candidate;
use crate::neighbors::{costs, planner};
use crate::runtime::memory;
use crate::simd::PANEL;

impl<const EUCLIDEAN: bool> Walk<'_, '_, '_, EUCLIDEAN> {
    /// Gives a query the exact keys of its listed mates. `mates` is scratch space.
    pub fn measure_mates(&mut self, at: usize, mates: &mut Vec<Candidate>) -> Result<()> {
        mates.clear();
        for slot in self.progress[at].codes.listed() {
            memory::push(mates, Candidate::at_least(0.0, self.tree.points[slot as usize]))?;
        }
        self.scouts[at].spend((mates.len() as f64 * costs::of_gathered_key(self.searcher.points)) as f32);
        if !mates.is_empty() && self.is_open(at as u32) {
            self.searcher.measure(&mut self.queries[at], mates)?;
        }
        Ok(())
    }

    /// Offers one query its survivors of the last stage.
    pub fn offer(&mut self, survivors: &mut [Survivor]) -> Result<()> {
        let (at, k) = (survivors[0].query as usize, self.queries[survivors[0].query as usize].wanted.k());
        if k == 0 || survivors.len() <= 2 * k {
            return self.collect(at, survivors);
        }
        // The nearest bring the gates down, and few of the others then pass.
        survivors.select_nth_unstable_by_key(k, |survivor| survivor.sum);
        let (nearest, others) = survivors.split_at(k);
        self.collect(at, nearest)?;
        self.measure_waiting(at)?;
        self.collect(at, others)
    }

    fn collect(&mut self, at: usize, survivors: &[Survivor]) -> Result<()> {
        let (tree, query, progress) = (self.tree, &mut self.queries[at], &mut self.progress[at]);
        let Basis { lattice, shape: Shape { keeps_rows, .. }, .. } = &*tree.basis;
        let gate = self.scouts[at].gates[if *keeps_rows { WHOLE } else { LONG }];
        let residuals = progress.placement.residual + tree.residual;
        let greatest_sum = query.proxy.gate(query.collector.limit());
        let own_fidelity = if *keeps_rows { progress.placement.fidelity } else { Fidelity::Clipped };
        for &Survivor { slot, sum, .. } in survivors.iter().filter(|survivor| survivor.sum <= gate) {
            let Some(mismatch) = progress.codes.mismatch(slot).filter(|mismatch| *mismatch <= greatest_sum) else {
                self.searcher.charge(costs::CODES)?;
                self.scouts[at].spend(costs::CODES as f32);
                continue;
            };
            let sum_of_terms = |distance: f64| Self::GEOMETRY.power(distance.max(0.0)) / lattice.scale + mismatch;
            self.searcher.charge(costs::OFFER)?;
            self.scouts[at].spend(costs::OFFER as f32);
            let (point, fidelity) = (tree.points[slot as usize], own_fidelity.min(tree.fidelity[slot as usize]));
            if fidelity == Fidelity::Exact {
                debug_assert_eq!(mismatch, 0.0, "only a table without categories has exact words");
                query.collector.offer(Candidate::exact(f64::from(sum) / lattice.scale, point))?;
                continue;
            }
            let apart = if *keeps_rows { Self::GEOMETRY.root(f64::from(sum)) } else { 0.0 };
            let least = query.proxy.least_key(sum_of_terms(apart - residuals));
            // A radius never moves, so it gains nothing from upper bounds.
            if fidelity == Fidelity::Rounded && query.wanted.k() > 0 {
                let greatest = query.proxy.greatest_key(sum_of_terms(apart + residuals));
                query.collector.offer(Candidate { least, greatest, point })?;
            } else {
                memory::push(&mut progress.unmeasured, Candidate::at_least(least, point))?;
                self.scouts[at].spend(costs::of_gathered_key(self.searcher.points) as f32);
            }
        }
        if progress.unmeasured.len() >= PANEL {
            self.searcher.measure(query, &mut progress.unmeasured)?;
        }
        if query.wanted.k() > 0 && query.collector.held() >= progress.crowd {
            self.searcher.measure_survivors(query)?;
            let tied = query.collector.tidy().len();
            progress.crowd = planner::crowd(query.wanted.k(), tied);
            if planner::has_too_many_ties(query.wanted.k(), tied) {
                self.scouts[at].gates = SHUT;
            }
        }
        self.tighten(at);
        Ok(())
    }

    pub fn measure_waiting(&mut self, at: usize) -> Result<()> {
        if !self.progress[at].unmeasured.is_empty() {
            self.searcher.measure(&mut self.queries[at], &mut self.progress[at].unmeasured)?;
            self.tighten(at);
        }
        Ok(())
    }
}
