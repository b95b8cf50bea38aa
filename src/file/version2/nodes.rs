//! A tree as tensors. Nodes are in preorder, so a left child follows its parent.

use crate::error::{Result, ensure, invalid};
use crate::file::container::{Reader, Writer};
use crate::runtime::memory;
use crate::table::Schema;
use crate::tree::classes::ClassTotals;
use crate::tree::values::Mean;
use crate::tree::{Node, Shape, Split, Test, Tree};

const LEAF: u8 = 0;
const AT_MOST: u8 = 1;
const PRESENT: u8 = 2;
const AMONG: u8 = 3;

fn write_shape(writer: &mut Writer, shape: &Shape) -> Result<()> {
    let kind = |node: &Node| match node.split.as_ref().map(|split| &split.test) {
        None => LEAF,
        Some(Test::AtMost(_)) => AT_MOST,
        Some(Test::Present) => PRESENT,
        Some(Test::Among(_)) => AMONG,
    };
    let splits = || shape.nodes().iter().filter_map(|node| node.split.as_ref());
    writer.collect("nodes.test", shape.nodes().iter().map(kind))?;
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

pub fn write_class_tree(writer: &mut Writer, tree: &Tree<ClassTotals>) -> Result<()> {
    write_shape(writer, tree.shape())?;
    writer.lists("nodes.classes", tree.outputs().iter().map(|totals| totals.0.iter().map(|&(class, _)| class)))?;
    writer.collect("nodes.class_weights", tree.outputs().iter().flat_map(|totals| &totals.0).map(|&(_, total)| total))
}

pub fn read_class_tree(reader: &Reader, schema: &Schema, class_count: usize) -> Result<Tree<ClassTotals>> {
    let nodes = read_shape(reader)?;
    let totals = reader.paired_lists("nodes.classes", "nodes.class_weights", nodes.len())?;
    ensure!(totals.iter().all(|totals| !totals.is_empty()), "a node has no class counts");
    Tree::of_classes(nodes, memory::collect(totals.into_iter().map(ClassTotals))?, schema, class_count)
}

pub fn write_value_tree(writer: &mut Writer, tree: &Tree<Mean>) -> Result<()> {
    write_shape(writer, tree.shape())?;
    writer.collect("nodes.weight", tree.outputs().iter().map(|node| node.weight))?;
    writer.collect("nodes.mean", tree.outputs().iter().map(|node| node.mean))?;
    writer.collect("nodes.deviation", tree.outputs().iter().map(|node| node.deviation))?;
    writer.collect("nodes.value", tree.outputs().iter().map(|node| node.value))
}

pub fn read_value_tree(reader: &Reader, schema: &Schema) -> Result<Tree<Mean>> {
    let nodes = read_shape(reader)?;
    let numbers = |name| reader.exactly::<f64>(name, nodes.len());
    let (weights, means) = (numbers("nodes.weight")?, numbers("nodes.mean")?);
    let (deviations, values) = (numbers("nodes.deviation")?, numbers("nodes.value")?);
    let node = |at: usize| Mean { weight: weights[at], mean: means[at], deviation: deviations[at], value: values[at] };
    let outputs = memory::collect((0..nodes.len()).map(node))?;
    Tree::of_values(nodes, outputs, schema)
}
