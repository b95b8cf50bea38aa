//! How many observations the rows of a node amount to.

use super::totals::ClassTotals;
use crate::error::Result;
use crate::runtime::memory;
use crate::tree::nodes::Tree;

impl Tree<ClassTotals> {
    /// What each node keeps of its own shares.
    pub fn kept(&self, strength: f64) -> Result<Vec<f64>> {
        let part = |rows: f64| rows / (rows + strength);
        let nodes = self.shape.nodes().iter().enumerate();
        memory::collect(nodes.map(|(at, node)| if at == 0 { 1.0 } else { part(node.rows.into()) }))
    }
}
