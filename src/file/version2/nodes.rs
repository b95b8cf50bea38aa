//! A tree as tensors. Nodes are in preorder, so a left child follows its parent.

use super::description;
use crate::error::{Result, ensure, invalid, named};
use crate::file::container::{Reader, Writer};
use crate::model::tree::{TreeClassifier, TreeRegressor};
use crate::runtime::memory;
use crate::table::Schema;
use crate::tree::classes::{ClassTotals, Probabilities};
use crate::tree::values::Mean;
use crate::tree::{Node, Shape, Split, Test, Tree};

pub const LEAF: u8 = 0;
pub const AT_MOST: u8 = 1;
pub const PRESENT: u8 = 2;
pub const AMONG: u8 = 3;

pub fn test_code(node: &Node) -> u8 {
    match node.split.as_ref().map(|split| &split.test) {
        None => LEAF,
        Some(Test::AtMost(_)) => AT_MOST,
        Some(Test::Present) => PRESENT,
        Some(Test::Among(_)) => AMONG,
    }
}

fn write_shape(writer: &mut Writer, shape: &Shape) -> Result<()> {
    let splits = || shape.nodes().iter().filter_map(|node| node.split.as_ref());
    writer.collect("nodes.test", shape.nodes().iter().map(test_code))?;
    writer.collect("nodes.rows", shape.nodes().iter().map(|node| node.rows))?;
    writer.collect("splits.column", splits().map(|split| split.column))?;
    writer.collect("splits.missing_left", splits().map(|split| u8::from(split.missing_left)))?;
    writer.collect("splits.right", splits().map(|split| split.children[1]))?;
    writer.collect(
        "splits.threshold",
        splits().filter_map(|split| if let Test::AtMost(at) = split.test { Some(at) } else { None }),
    )?;
    let sets = splits()
        .filter_map(|split| if let Test::Among(codes) = &split.test { Some(codes.iter().copied()) } else { None });
    writer.lists("splits.categories", sets)
}

/// The links are the tree's to check.
fn read_shape(reader: &Reader) -> Result<Vec<Node>> {
    let kinds = reader.array::<u8>("nodes.test")?;
    let count = |kind: u8| kinds.iter().filter(|own| **own == kind).count();
    let (rows, splits) = (reader.exactly::<u32>("nodes.rows", kinds.len())?, kinds.len() - count(LEAF));
    let mut thresholds = reader.exactly::<f64>("splits.threshold", count(AT_MOST))?.into_iter();
    let mut sets = reader.lists::<u32>("splits.categories", count(AMONG))?.into_iter();
    let mut links = (reader.exactly::<u32>("splits.column", splits)?.into_iter())
        .zip(reader.exactly::<u8>("splits.missing_left", splits)?)
        .zip(reader.exactly::<u32>("splits.right", splits)?);
    memory::try_collect(kinds.iter().zip(rows).enumerate().map(|(at, (&kind, rows))| {
        let test = match kind {
            LEAF => None,
            AT_MOST => thresholds.next().map(Test::AtMost),
            PRESENT => Some(Test::Present),
            AMONG => sets.next().map(Test::Among),
            _ => return Err(invalid!("node {at} has an unknown test")),
        };
        let split = test.and_then(|test| {
            let ((column, missing_left), right) = links.next()?;
            Some(Split { column, test, missing_left: missing_left != 0, children: [(at + 1) as u32, right] })
        });
        Ok(Node { rows, split })
    }))
}

/// Where the file does not say, any column may have had gaps.
fn read_gaps(had_gaps: Option<Vec<bool>>, schema: &Schema) -> Result<Vec<bool>> {
    let had_gaps = had_gaps.unwrap_or_else(|| vec![true; schema.width()]);
    ensure!(had_gaps.len() == schema.width(), "had_gaps does not have one entry a column");
    Ok(had_gaps)
}

pub fn write_class_tree<'a>(writer: &mut Writer<'a>, model: &'a TreeClassifier) -> Result<description::Tree> {
    let totals = model.tree.outputs();
    write_shape(writer, model.tree.shape())?;
    model.probabilities.kept().into_iter().for_each(|kept| writer.add("nodes.kept", kept));
    writer.lists("nodes.classes", totals.iter().map(|totals| totals.0.iter().map(|&(class, _)| class)))?;
    writer.collect("nodes.class_weights", totals.iter().flat_map(|totals| &totals.0).map(|&(_, total)| total))?;
    let smoothed = model.probabilities.kept().is_some();
    Ok(description::Tree {
        criterion: model.criterion.to_string(),
        had_gaps: Some(model.had_gaps.clone()),
        smoothed,
        rarer_class: model.rarer_class,
    })
}

pub fn read_class_tree(
    reader: &Reader,
    schema: &Schema,
    class_count: usize,
    described: description::Tree,
) -> Result<TreeClassifier> {
    let description::Tree { criterion, had_gaps, smoothed, rarer_class } = described;
    let nodes = read_shape(reader)?;
    let totals = reader.paired_lists("nodes.classes", "nodes.class_weights", nodes.len())?;
    ensure!(totals.iter().all(|totals| !totals.is_empty()), "a node has no class counts");
    let totals = memory::collect(totals.into_iter().map(|own| ClassTotals(own.into())))?;
    let kept = smoothed.then(|| reader.exactly("nodes.kept", nodes.len())).transpose()?;
    let (tree, probabilities) = Probabilities::of_nodes((nodes, totals), kept, schema, class_count)?;
    TreeClassifier::new(tree, probabilities, named(&criterion)?, read_gaps(had_gaps, schema)?, rarer_class)
}

pub fn write_value_tree(writer: &mut Writer, model: &TreeRegressor) -> Result<description::Tree> {
    let means = model.tree.outputs();
    write_shape(writer, model.tree.shape())?;
    writer.collect("nodes.weight", means.iter().map(|node| node.weight))?;
    writer.collect("nodes.mean", means.iter().map(|node| node.mean))?;
    writer.collect("nodes.deviation", means.iter().map(|node| node.deviation))?;
    writer.collect("nodes.value", means.iter().map(|node| node.value))?;
    Ok(description::Tree {
        criterion: model.criterion.to_string(),
        had_gaps: Some(model.had_gaps.clone()),
        smoothed: false,
        rarer_class: None,
    })
}

pub fn read_value_tree(reader: &Reader, schema: &Schema, described: description::Tree) -> Result<TreeRegressor> {
    let description::Tree { criterion, had_gaps, .. } = described;
    let nodes = read_shape(reader)?;
    let numbers = |name| reader.exactly::<f64>(name, nodes.len());
    let (weights, means) = (numbers("nodes.weight")?, numbers("nodes.mean")?);
    let (deviations, values) = (numbers("nodes.deviation")?, numbers("nodes.value")?);
    let node = |at: usize| Mean { weight: weights[at], mean: means[at], deviation: deviations[at], value: values[at] };
    let outputs = memory::collect((0..nodes.len()).map(node))?;
    TreeRegressor::new(Tree::of_values(nodes, outputs, schema)?, named(&criterion)?, read_gaps(had_gaps, schema)?)
}
