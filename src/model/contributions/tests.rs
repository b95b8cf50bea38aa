//! Means of several random trees.

use super::*;
use crate::runtime::Generator;
use crate::simd::Level;
use crate::table::{Cells, Field, Kind, Matrix, Missing, Schema};
use crate::tree::values::Mean;
use crate::tree::{Node, Shape, Split, Test};

const WIDTH: usize = 5;

struct Forest {
    trees: Vec<Summand<'static>>,
    task: Task,
}

impl Forest {
    /// Each leaf has one output or two. A tree may be one leaf.
    fn new(count: usize, task: Task, generator: &mut Generator) -> Self {
        let tree = |_| {
            let shape = random_shape(generator.below(40), generator);
            let covers = shape.leaves().map(|_| 1.0 + generator.below(50) as f64).collect();
            let mut terms = Vec::new();
            for leaf in shape.leaves().flat_map(|leaf| [leaf].repeat(1 + leaf % 2)) {
                let output = if task.output_count() > 2 { generator.below(task.output_count()) } else { 0 };
                terms.push(Term { node: leaf as u32, output: output as u32, value: generator.below(4) as f64 / 7.0 });
            }
            Summand { shape: Cow::Owned(shape), covers, terms }
        };
        Self { trees: (0..count).map(tree).collect(), task }
    }

    fn explain(&self, cells: &[f64], threads: usize, level: Level) -> (Vec<f64>, Vec<f64>) {
        let rows = Matrix { width: WIDTH, cells: Cells::Wide(cells.to_vec()) };
        let tree = |at: usize| Ok(self.trees[at].clone());
        let mean = MeanOfTrees { count: self.trees.len(), tree, task: self.task, backend: Backend::at_most(level) };
        let mut values = vec![0.0; cells.len() * self.task.output_count()];
        (mean.explain(&rows, &mut values, &Context::new(threads, None)).unwrap(), values)
    }

    /// One output's mean for a row of which the columns in the bit set `known` are known.
    fn worth(&self, row: &[f64], known: usize, output: usize) -> f64 {
        if self.task.output_count() == 2 && output == 0 {
            return 1.0 - self.worth(row, known, 1);
        }
        let of_tree = |tree: &Summand| {
            let is_own = |term: &&Term| self.task.output_count() == 2 || term.output as usize == output;
            let leaf = |at: usize| {
                let cover = tree.covers[tree.shape.leaves().position(|leaf| leaf == at).unwrap()];
                let terms = tree.terms.iter().filter(is_own).filter(|term| term.node as usize == at);
                (cover, terms.map(|term| term.value).sum())
            };
            cover_and_mean(&tree.shape, 0, &leaf, row, known).1
        };
        self.trees.iter().map(of_tree).sum::<f64>() / self.trees.len() as f64
    }
}

fn cover_and_mean(
    shape: &Shape,
    at: usize,
    leaf: &dyn Fn(usize) -> (f64, f64),
    row: &[f64],
    known: usize,
) -> (f64, f64) {
    let Some(split) = &shape.nodes()[at].split else { return leaf(at) };
    let [left, right] = split.children.map(|child| cover_and_mean(shape, child as usize, leaf, row, known));
    let (cover, own) = (left.0 + right.0, if split.goes_left(row[split.column as usize]) { left } else { right });
    (cover, if known >> split.column & 1 == 1 { own.1 } else { (left.0 * left.1 + right.0 * right.1) / cover })
}

fn random_shape(splits: usize, generator: &mut Generator) -> Shape {
    let mut nodes = vec![Node::default()];
    while nodes.len() <= 2 * splits {
        let (at, left) = (generator.below(nodes.len()), nodes.len() as u32);
        if nodes[at].split.is_none() {
            let (column, test) = (generator.below(WIDTH) as u32, Test::AtMost(generator.below(7) as f64));
            nodes[at].split = Some(Split { column, test, missing_left: at % 2 == 0, children: [left, left + 1] });
            nodes.resize(nodes.len() + 2, Node::default());
        }
    }
    let schema = Schema::checked(vec![Field { name: None, kind: Kind::Number }; WIDTH], Missing::Impute).unwrap();
    let means = vec![Mean { weight: 1.0, ..Mean::default() }; nodes.len()];
    Tree::of_values(nodes, means, &schema).unwrap().shape().clone()
}

fn random_rows(count: usize, generator: &mut Generator) -> Vec<f64> {
    (0..count * WIDTH).map(|_| generator.below(9)).map(|cell| if cell == 8 { f64::NAN } else { cell as f64 }).collect()
}

const TASKS: [Task; 3] =
    [Task::Regression, Task::Classification { class_count: 2 }, Task::Classification { class_count: 6 }];

#[test]
fn a_mean_of_trees_agrees_with_every_subset() {
    let mut generator = Generator::new(1);
    let factorial = |n: usize| (1..=n).product::<usize>() as f64;
    for task in TASKS {
        let (forest, cells) = (Forest::new(7, task, &mut generator), random_rows(3, &mut generator));
        let (baseline, values) = forest.explain(&cells, 2, Level::Avx512);
        for (row, values) in cells.chunks(WIDTH).zip(values.chunks(WIDTH * baseline.len())) {
            for (output, own_baseline) in baseline.iter().enumerate() {
                let worths: Vec<f64> = (0..1 << WIDTH).map(|known| forest.worth(row, known, output)).collect();
                assert!((own_baseline - worths[0]).abs() < 1e-14);
                for column in 0..WIDTH {
                    let gain = |known: usize| {
                        let size = known.count_ones() as usize;
                        factorial(size) * factorial(WIDTH - 1 - size) * (worths[known | 1 << column] - worths[known])
                    };
                    let sum: f64 = (0..1 << WIDTH).filter(|known| known >> column & 1 == 0).map(gain).sum();
                    assert!((values[column * baseline.len() + output] - sum / factorial(WIDTH)).abs() < 1e-14);
                }
            }
        }
    }
}

#[test]
fn threads_batches_and_levels_change_no_bit() {
    let mut generator = Generator::new(2);
    let bits = |values: &[f64]| values.iter().map(|value| value.to_bits()).collect::<Vec<_>>();
    for task in TASKS {
        let (forest, cells) = (Forest::new(5, task, &mut generator), random_rows(1100, &mut generator));
        let (baseline, values) = forest.explain(&cells, 1, Level::Portable);
        for (level, threads) in Level::available().flat_map(|level| [2, 5, 8].map(|threads| (level, threads))) {
            for rows in [0..0, 7..8, 30..67, 0..1100] {
                let own = forest.explain(&cells[rows.start * WIDTH..rows.end * WIDTH], threads, level);
                let row_values = WIDTH * baseline.len();
                assert_eq!(bits(&own.0), bits(&baseline));
                assert_eq!(bits(&own.1), bits(&values[rows.start * row_values..rows.end * row_values]));
            }
        }
    }
}
