//! A tree's nodes as JSON.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::table::Schema;
use crate::tree::classes::ClassTotals;
use crate::tree::{Node, Split, Tree};

#[derive(Clone, Serialize, Deserialize)]
pub struct ListedNode {
    rows: u32,
    pub totals: Vec<(u16, f64)>,
    split: Option<Split>,
}

impl ListedNode {
    pub fn all(tree: &Tree<ClassTotals>) -> Vec<Self> {
        let listed = |(node, totals): (&Node, &ClassTotals)| Self {
            rows: node.rows,
            totals: totals.0.clone(),
            split: node.split.clone(),
        };
        tree.shape().nodes().iter().zip(tree.outputs()).map(listed).collect()
    }

    pub fn into_tree(listed: Vec<Self>, schema: &Schema, class_count: usize) -> Result<Tree<ClassTotals>> {
        let (nodes, totals) =
            listed.into_iter().map(|Self { rows, totals, split }| (Node { rows, split }, ClassTotals(totals))).unzip();
        Tree::of_classes(nodes, totals, schema, class_count)
    }
}
