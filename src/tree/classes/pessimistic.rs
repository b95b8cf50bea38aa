//! Pruning by error counts, with no held-out rows.

use super::totals::ClassTotals;
use crate::error::Result;
use crate::numeric::fsum;
use crate::runtime::memory;
use crate::tree::complexity::collapse_alphas;
use crate::tree::nodes::Tree;
use crate::tree::objective::Output;

/// The chance that a leaf's true error rate is above its bound, and the normal deviate that goes with it.
const RISK: f64 = 0.25;
const DEVIATE: f64 = 0.674_489_750_196_081_7;
/// A subtree must beat the leaf by this many rows.
const MARGIN: f64 = 0.1;
/// Each leaf must save as many errors as the whole tree makes on this many rows.
const ROWS_PER_LEAF: f64 = 30.0;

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

/// The weight that a node would get wrong as a leaf.
fn errors(totals: &ClassTotals) -> f64 {
    totals.weight() - totals.0.iter().map(|&(_, total)| total).fold(0.0, f64::max)
}

/// A subtree stays only if it beats one leaf on an upper confidence bound of the errors.
pub fn prune_pessimistically(tree: Tree<ClassTotals>) -> Result<Tree<ClassTotals>> {
    let (nodes, totals) = (tree.shape().nodes(), tree.outputs());
    let mut bounds = memory::zeroed::<f64>(nodes.len())?;
    let mut is_pruned = memory::zeroed::<bool>(nodes.len())?;
    for (at, node) in nodes.iter().enumerate().rev() {
        // Weights decide the error rate, and rows the confidence in it.
        let row_weight = totals[at].weight() / f64::from(node.rows);
        bounds[at] = error_bound(node.rows.into(), errors(&totals[at]) / row_weight) * row_weight;
        if let Some([left, right]) = node.children() {
            is_pruned[at] = bounds[at] <= bounds[left] + bounds[right] + MARGIN * row_weight;
            if !is_pruned[at] {
                bounds[at] = bounds[left] + bounds[right];
            }
        }
    }
    tree.pruned(|at| is_pruned[at])
}

/// Removes the branches whose savings are small beside the noise that the tree's own error rate shows.
pub fn prune_noise(tree: Tree<ClassTotals>) -> Result<Tree<ClassTotals>> {
    let (shape, totals) = (tree.shape(), tree.outputs());
    let root_weight = totals[0].weight();
    let error_rate = fsum(shape.leaves().map(|leaf| errors(&totals[leaf]))) / root_weight;
    // On a small table those rows would be most of it, and no split could pay.
    let rows = f64::from(shape.nodes()[0].rows);
    let alpha = error_rate * (ROWS_PER_LEAF / rows).min(0.2);
    let alphas = collapse_alphas(shape, &memory::collect(totals.iter().map(|totals| errors(totals) / root_weight))?)?;
    // Savings that equal alpha are common, and rounding must not decide them.
    tree.pruned(|at| alphas[at] <= alpha * (1.0 + 1e-9))
}
