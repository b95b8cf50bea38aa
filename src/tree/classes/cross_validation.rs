//! Choosing the alpha of cost-complexity pruning by the errors on held-out rows.

use super::objective::grow;
use super::totals::{ClassTotals, Criterion};
use crate::error::Result;
use crate::numeric::Shift;
use crate::runtime::{Context, memory};
use crate::target::{Examples, scrambled, sorted_by_content};
use crate::tree::complexity::{collapse_alphas, pruning_path};
use crate::tree::data::{Sample, TreeData};
use crate::tree::folds::{Folds, for_each_fold};
use crate::tree::growth::Growth;
use crate::tree::nodes::Tree;
use crate::tree::weights::NODE_WEIGHT_EXPONENT;

const FOLDS: Folds = Folds { count: 5, enough_rows: usize::MAX };

/// The unpruned tree of `all` rows; and the alpha, among one for each of its subtrees, that errs least on held-out
/// rows, or on a tie the largest.
pub fn grow_and_choose_alpha(
    (data, all): (&TreeData, Sample),
    examples: &Examples,
    criterion: Criterion,
    growth: &Growth,
    context: &Context,
) -> Result<(Tree<ClassTotals>, f64)> {
    let classes = examples.target.classes()?;
    // Errors are integers, so that their sums do not depend on the order of the rows, and whole weights tie exactly.
    let shift = Shift::to_exponent(examples.total_weight(), NODE_WEIGHT_EXPONENT);
    let weight = |row: usize| shift.apply(examples.weight(row)) as i64;
    let order = scrambled(sorted_by_content(data.encoder(), examples, context)?, &examples.target);

    // Each alpha at which the held-out errors change, and by how much.
    let mut changes: Vec<(f64, i64)> = Vec::new();
    let all = for_each_fold(data, all, (&order, FOLDS), context, |training, held_out| {
        let trial = grow(data, training, criterion, growth, context)?;
        let (shape, winners) = (trial.shape(), trial.winners()?);
        let mut errors = memory::zeroed::<i64>(winners.len())?;
        held_out.walk(shape, context, |row, at| {
            errors[at] += if winners[at] == classes.codes[row] { 0 } else { weight(row) }
        })?;
        // A node is a leaf from its own alpha up to its parent's.
        let alphas = collapse_alphas(shape, &trial.risks(criterion)?)?;
        for (at, node) in shape.nodes().iter().enumerate() {
            let below: i64 = node.children().into_iter().flatten().map(|child| errors[child]).sum();
            if errors[at] != below {
                memory::push(&mut changes, (alphas[at], errors[at] - below))?;
            }
        }
        Ok(())
    })?;

    let tree = grow(data, all, criterion, growth, context)?;
    let alphas = one_alpha_a_subtree(&tree, criterion)?;
    changes.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut changes, mut errors) = (changes.into_iter().peekable(), 0i128);
    let scored = alphas.into_iter().map(|alpha| {
        while let Some((_, change)) = changes.next_if(|(from, _)| *from <= alpha) {
            errors += i128::from(change);
        }
        (errors, alpha)
    });
    let best = scored.min_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    Ok((tree, best.map_or(0.0, |(_, alpha)| alpha)))
}

/// The geometric mean of each subtree's range of alphas, ascending.
fn one_alpha_a_subtree(tree: &Tree<ClassTotals>, criterion: Criterion) -> Result<Vec<f64>> {
    let path = pruning_path(tree.shape(), &tree.risks(criterion)?)?;
    let mut steps = memory::collect(path.into_iter().map(|(alpha, _)| alpha))?;
    steps.dedup();
    let between = steps.windows(2).map(|pair| (pair[0].sqrt() * pair[1].sqrt()).max(f64::MIN_POSITIVE));
    memory::collect(between.chain([2.0 * steps[steps.len() - 1]]))
}
