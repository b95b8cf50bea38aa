//! The targets of one segment's rows, ready to be counted.

use std::sync::Arc;

use super::ballots::Ballots;
use super::totals::Totals;
use super::votes::{class_marks, span, value_marks};
use crate::error::Result;
use crate::neighbors::Segment;
use crate::runtime::{Context, items_per_task, memory, ranges};
use crate::target::{Examples, Target};
use crate::transform::Trend;

/// Memory: the points whose rows one thread copies at a time, however few columns the trend reads.
const MOST_COPIED_ROWS: usize = 1024;

/// A copy is cheap.
#[derive(Clone)]
pub struct Electorate {
    counted: Arc<Counted>,
    /// Today's code of each class that it was made with, where classes have come since.
    classes: Option<Vec<u16>>,
}

struct Counted {
    examples: Examples,
    ballots: Ballots,
    /// The least and the greatest value of each point. Empty for classes.
    extremes: Vec<(f64, f64)>,
    /// Where each point lies on the trend. Empty without one.
    levels: Vec<f64>,
}

impl Electorate {
    /// `examples` are those of the segment's rows, and `totals` those of all segments.
    pub fn new(
        (segment, examples): (&Segment, Examples),
        totals: &Totals,
        trend: Option<&Trend>,
        context: &Context,
    ) -> Result<Self> {
        let groups = segment.index().groups();
        let (ballots, extremes) = match &examples.target {
            Target::Classes(classes) => (
                Ballots::new(groups, |row| class_marks(classes.codes[row], examples.weight(row)), context)?,
                Vec::new(),
            ),
            Target::Values(values) => {
                let units = totals.units();
                let marks = |row| value_marks(units.values.apply(values[row]), units.weight(examples.weight(row)));
                let own = |point| groups.rows(point).iter().map(|&row| (values[row as usize], values[row as usize]));
                (Ballots::new(groups, marks, context)?, memory::collect((0..groups.count()).map(own).map(span))?)
            }
        };
        let levels = trend.map_or(Ok(Vec::new()), |trend| levels_of_points(segment, trend, context))?;
        Ok(Self { counted: Counted { examples, ballots, extremes, levels }.into(), classes: None })
    }

    /// After the class that had the code `c` has got `codes[c]`.
    pub fn with_classes(&self, codes: &[u16]) -> Self {
        let classes = match &self.classes {
            Some(before) => before.iter().map(|&class| codes[usize::from(class)]).collect(),
            None => codes.to_vec(),
        };
        Self { counted: self.counted.clone(), classes: Some(classes) }
    }

    #[inline]
    fn head(&self, own: u16) -> u16 {
        self.classes.as_ref().map_or(own, |classes| classes[usize::from(own)])
    }

    #[inline]
    pub fn ballots(&self, point: u32) -> impl Iterator<Item = (u16, f64)> {
        self.counted.ballots.of(point as usize).map(|(head, amount)| (self.head(head), amount))
    }

    pub fn extremes(&self, point: u32) -> (f64, f64) {
        self.counted.extremes[point as usize]
    }

    pub fn levels(&self, point: u32, level_count: usize) -> &[f64] {
        &self.counted.levels[point as usize * level_count..][..level_count]
    }

    pub fn rows(&self) -> usize {
        self.counted.examples.rows()
    }

    pub fn weight(&self, row: u32) -> f64 {
        self.counted.examples.weight(row as usize)
    }

    /// A row's value, or the position of its class.
    pub fn target(&self, row: u32) -> f64 {
        match &self.counted.examples.target {
            Target::Classes(classes) => self.head(classes.codes[row as usize]).into(),
            Target::Values(values) => values[row as usize],
        }
    }
}

fn levels_of_points(segment: &Segment, trend: &Trend, context: &Context) -> Result<Vec<f64>> {
    let (points, step) = (segment.index().groups().count(), items_per_task(trend.slopes.len()).min(MOST_COPIED_ROWS));
    let mut levels = memory::zeroed_grid(points, trend.level_count)?;
    context.for_each(ranges(points, step).zip(levels.chunks_mut(step * trend.level_count)), |(points, out)| {
        let rows = segment.index().rows_of(&memory::collect(points.clone().map(|point| point as u32))?)?;
        out.copy_from_slice(&trend.levels(&rows, 0..points.len())?);
        Ok(())
    })?;
    Ok(levels)
}
