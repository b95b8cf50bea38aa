//! Searching a box tree, for many queries at once.
//!
//! Each query takes its own leaf, and then the other side of each split above it, from the lowest up. So near leaves come
//! first, and the queries below a split take its other side together, while that side's heads are in the cache.

use std::ops::Range;

use fearless_simd::Simd;

use super::basis::Shape;
use super::leaf_scan::Panels;
use super::tree::{BoxTree, Node};
use super::walk::{BOXED, Walk};
use crate::error::Result;
use crate::neighbors::collector::Candidate;
use crate::neighbors::costs::{self, ScanCosts};
use crate::neighbors::planner::{self, PACKET};
use crate::neighbors::points::Points;
use crate::neighbors::query::{Query, Searcher};
use crate::runtime::memory;
use crate::simd::words::sum_to_box;
use crate::simd::{Backend, Geometry, with_simd};

impl BoxTree {
    /// What a query's survivors may cost before a scan is the better way on, as it is for a query far from all points.
    pub fn allowance(&self, points: &Points, queries: usize, k: usize) -> f64 {
        let Shape { columns, heads, byte_row, .. } = self.basis.shape;
        let scan = if k == 0 {
            // A radius with so many survivors would flood the screens too.
            points.count() as f64 * costs::of_key_in_panel(Backend::current(), points)
        } else {
            let together = queries.min(planner::GIVEN_UP_TOGETHER);
            ScanCosts::new(points).at_best(byte_row, together, k) / together as f64
        };
        planner::ALLOWED_SCANS * scan + costs::of_best_box_query(points, columns, heads.total(), k)
    }

    /// Gives exact keys to the neighbours of the queries, and returns the positions of those queries, with near ones
    /// together. The others must start again: the tree gives a query up once its survivors have cost the `allowance`.
    pub fn search(&self, searcher: &mut Searcher, queries: &mut [Query], allowance: f64) -> Result<Vec<u32>> {
        match self.basis.lattice.geometry {
            Geometry::Euclidean => Walk::<true>::new(self, searcher, queries, allowance)?.run(),
            Geometry::Manhattan => Walk::<false>::new(self, searcher, queries, allowance)?.run(),
        }
    }
}

impl<const EUCLIDEAN: bool> Walk<'_, '_, '_, EUCLIDEAN> {
    fn run(mut self) -> Result<Vec<u32>> {
        let mut members = memory::collect((0..self.queries.len() as u32).filter(|&at| self.is_open(at)))?;
        let mut mates = Vec::new();
        for &at in &members {
            self.measure_mates(at as usize, &mut mates)?;
            self.tighten(at as usize);
        }
        self.start_below(0, &mut members)?;
        members.retain(|&at| self.is_open(at));
        for &at in &members {
            let (query, unmeasured) = (&mut self.queries[at as usize], &mut self.progress[at as usize].unmeasured);
            unmeasured.extend(self.tree.strays.iter().map(|&point| Candidate::at_least(0.0, point)));
            self.searcher.measure(query, unmeasured)?;
            self.searcher.measure_survivors(query)?;
        }
        Ok(members)
    }

    /// Takes the queries whose own leaves are below a node through all of that node, and orders them by leaf.
    fn start_below(&mut self, node: usize, members: &mut [u32]) -> Result<()> {
        let (plane, upper) = match self.tree.nodes[node] {
            Node::Leaf(leaf) => return self.start_in(leaf as usize, members),
            Node::Split { plane, upper } => (&self.tree.planes[plane as usize], upper as usize),
        };
        let mut middle = 0;
        with_simd!(self.searcher.backend, simd => for at in 0..members.len() {
            let is_below = plane.has_below(simd, &self.scouts[members[at] as usize].boxed);
            members.swap(at, middle);
            middle += usize::from(is_below);
        });
        let (below, above) = members.split_at_mut(middle);
        for (own, other, members) in [(node + 1, upper, below), (upper, node + 1, above)] {
            if !members.is_empty() {
                self.start_below(own, members)?;
                self.enter(other, members)?;
            }
        }
        Ok(())
    }

    /// Takes some queries through their own leaf.
    fn start_in(&mut self, leaf: usize, members: &[u32]) -> Result<()> {
        for members in members.chunks(PACKET) {
            let packet = self.pack(members);
            for panels in [Panels::Nearest, Panels::Others] {
                self.scan(leaf, packet.clone(), panels)?;
                // Gates are of no use until the first survivors have keys.
                members.iter().try_for_each(|&at| self.measure_waiting(at as usize))?;
            }
        }
        Ok(())
    }

    /// Takes some queries through all of a node.
    fn enter(&mut self, node: usize, members: &[u32]) -> Result<()> {
        for members in members.chunks(PACKET) {
            let packet = self.pack(members);
            let (packet, _) = with_simd!(self.searcher.backend, simd => self.narrow(simd, node, packet));
            self.visit(node, packet)?;
        }
        Ok(())
    }

    /// Makes these queries the only packet on the stack.
    fn pack(&mut self, members: &[u32]) -> Range<usize> {
        self.packets.clear();
        self.packets.extend(members.iter().map(|&at| (at, 0)));
        0..members.len()
    }

    /// Pushes the part of a packet that is near enough to a node's box. Also returns the total of all sums to that box.
    #[inline(always)]
    fn narrow<S: Simd>(&mut self, simd: S, node: usize, packet: Range<usize>) -> (Range<usize>, i64) {
        let (extents, scouts, first) = (self.tree.boxes[node], &self.scouts[..], self.packets.len());
        self.packets.resize(first + packet.len(), (0, 0));
        let (earlier, kept) = self.packets.split_at_mut(first);
        let (mut count, mut total) = (0, 0);
        for &(at, _) in &earlier[packet] {
            let scout = &scouts[at as usize];
            let sum = sum_to_box::<S, EUCLIDEAN>(simd, &scout.boxed, &extents);
            kept[count] = (at, sum);
            count += usize::from(sum <= scout.gates[BOXED]);
            total += i64::from(sum);
        }
        self.packets.truncate(first + count);
        (first..first + count, total)
    }

    fn visit(&mut self, node: usize, packet: Range<usize>) -> Result<()> {
        match self.tree.nodes[node] {
            _ if packet.is_empty() => Ok(()),
            Node::Leaf(leaf) => self.scan(leaf as usize, packet, Panels::All),
            Node::Split { upper, .. } => {
                self.searcher.charge(2.0 * packet.len() as f64 * costs::BOX)?;
                let (sides, height) = ([node + 1, upper as usize], self.packets.len());
                let narrowed = with_simd!(self.searcher.backend, simd => {
                    [self.narrow(simd, sides[0], packet.clone()), self.narrow(simd, sides[1], packet)]
                });
                let nearer = usize::from(narrowed[1].1 < narrowed[0].1);
                for side in [nearer, 1 - nearer] {
                    self.visit(sides[side], narrowed[side].0.clone())?;
                }
                self.packets.truncate(height);
                Ok(())
            }
        }
    }
}
