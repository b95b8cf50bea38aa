//! Pruning by error counts, with no held-out rows.

use super::totals::ClassTotals;
use crate::error::Result;
use crate::runtime::memory;
use crate::tree::nodes::Tree;
use crate::tree::objective::Output;

/// The chance that a leaf's true error rate is above its bound, and the normal deviate that goes with it.
const RISK: f64 = 0.25;
const DEVIATE: f64 = 0.674_489_750_196_081_7;
/// A subtree must beat the leaf by this many rows.
const MARGIN: f64 = 0.1;

/// The errors that a leaf with `errors` among `rows` may be expected to make, at worst.
fn error_bound(rows: f64, errors: f64) -> f64 {
    // Wilson's upper limit, with a continuity correction.
    let wilson = |errors: f64| {
        let (share, z) = (((errors + 0.5) / rows).min(1.0), DEVIATE);
        let spread = z * (share * (1.0 - share) / rows + z * z / (4.0 * rows * rows)).sqrt();
        rows * (share + z * z / (2.0 * rows) + spread) / (1.0 + z * z / rows)
    };
    if errors >= 1.0 {
        return wilson(errors);
    }
    // That approximation is poor without errors, where the binomial limit has a closed form.
    let flawless = rows * (1.0 - libm::pow(RISK, 1.0 / rows));
    flawless + errors * (wilson(1.0) - flawless)
}

/// A subtree stays only if it beats one leaf on an upper confidence bound of the errors.
pub fn prune_pessimistically(tree: Tree<ClassTotals>) -> Result<Tree<ClassTotals>> {
    let (nodes, totals) = (tree.shape().nodes(), tree.outputs());
    let mut bounds = memory::zeroed::<f64>(nodes.len())?;
    let mut is_pruned = memory::zeroed::<bool>(nodes.len())?;
    for (at, node) in nodes.iter().enumerate().rev() {
        // Weights decide the error rate, and rows the confidence in it.
        let row_weight = totals[at].weight() / f64::from(node.rows);
        bounds[at] = error_bound(node.rows.into(), totals[at].errors() / row_weight) * row_weight;
        if let Some([left, right]) = node.children() {
            is_pruned[at] = bounds[at] <= bounds[left] + bounds[right] + MARGIN * row_weight;
            if !is_pruned[at] {
                bounds[at] = bounds[left] + bounds[right];
            }
        }
    }
    tree.pruned(|at| is_pruned[at])
}
