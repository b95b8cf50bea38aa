//! The nodes that growth has finished, until they are put in order.

use super::nodes::{Node, Tree};
use crate::error::Result;
use crate::runtime::memory;

/// Small blocks fill the holes that the last tree left in the heap. One growing list would leave copies of itself.
const BLOCK_NODES: usize = 512;

/// Nodes in any order, each with the id by which its parent knows it.
#[derive(Default)]
pub struct Grown<T> {
    blocks: Vec<Vec<(u32, Node, T)>>,
}

impl<T: Default> Grown<T> {
    #[inline]
    pub fn push(&mut self, id: u32, node: Node, output: T) -> Result<()> {
        if self.blocks.last().is_none_or(|block| block.len() == BLOCK_NODES) {
            // The first block starts empty, since many trees are tiny.
            let room = if self.blocks.is_empty() { 0 } else { BLOCK_NODES };
            memory::push(&mut self.blocks, memory::with_capacity(room)?)?;
        }
        let last = self.blocks.len() - 1;
        memory::push(&mut self.blocks[last], (id, node, output))
    }

    /// The tree of all `parts`, whose ids count up from the root's 0.
    pub fn join(parts: Vec<Self>) -> Result<Tree<T>> {
        let mut blocks = memory::collect(parts.into_iter().flat_map(|part| part.blocks))?;
        let mut places = memory::zeroed::<[u32; 2]>(blocks.iter().map(Vec::len).sum())?;
        for (block, nodes) in (0..).zip(&blocks) {
            for (at, (id, ..)) in (0..).zip(nodes) {
                places[*id as usize] = [block, at];
            }
        }
        Tree::in_preorder(places.len(), |id| {
            let [block, at] = places[id];
            let (_, node, output) = std::mem::take(&mut blocks[block as usize][at as usize]);
            (node, output)
        })
    }
}
