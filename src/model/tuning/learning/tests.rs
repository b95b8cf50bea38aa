//! The gradient of the penalised loss, against its differences.

use std::sync::Arc;

use super::Learning;
use super::descent::Descent;
use crate::metric::{Metric, Preparation};
use crate::model::tuning::sample::{Sample, Source};
use crate::model::tuning::stages::LARGE;
use crate::runtime::{Context, Generator};
use crate::table::{Cells, Field, Kind, Matrix, Missing, Schema};
use crate::target::{Classes, Examples, Target};
use crate::transform::Scale;

const ROWS: usize = 90;
const WIDTH: usize = 3;
/// Long enough to stand out from the rounding of single precision.
const STEP: f64 = 1e-2;

fn uniform(generator: &mut Generator) -> f64 {
    generator.below(1000) as f64 / 1000.0
}

fn assert_gradient_is_right(metric: &Metric, target: Target) {
    let (context, mut generator) = (Context::new(1, None), Generator::new(1));
    let cell = |at: usize| uniform(&mut generator) + (at / WIDTH * (at % WIDTH)) as f64 / ROWS as f64;
    let rows = Matrix { cells: Cells::Wide((0..ROWS * WIDTH).map(cell).collect()), width: WIDTH };
    let schema =
        Arc::new(Schema::checked(vec![Field { name: None, kind: Kind::Number }; WIDTH], Missing::Impute).unwrap());
    let examples = Examples::new(target, Some((0..ROWS).map(|row| (1 + row % 3) as f64).collect()), None).unwrap();
    let order: Vec<u32> = (0..ROWS as u32).collect();
    let sample =
        Sample::draw(&Source { rows: &rows, examples: &examples, order: &order, groups: None }, LARGE, &context);
    let (sample, scale) = (sample.unwrap(), Some(Scale::Standard));
    let given = Preparation { metric: metric.clone(), weights: None, scale, drops_constants: true, vdm: false };
    let learning = Learning { is_required: true, metric: metric.clone(), views_numbers: true, views_categories: true };
    let views = learning.views(&given, (&schema, sample.task()), &sample.rows, &context).unwrap();

    let descent = Descent::new((&schema, metric), &views, &sample, &context).unwrap();
    let point: Vec<f64> = descent.prior.start().iter().map(|_| uniform(&mut generator) - 0.5).collect();
    let loss = descent.loss_near(&point, Generator::new(0), &context).unwrap();
    for (at, slope) in loss(&point, &context).unwrap().gradient.into_iter().enumerate() {
        let [below, above] = [-STEP, STEP].map(|step| {
            let mut moved = point.clone();
            moved[at] += step;
            loss(&moved, &context).unwrap().value
        });
        let difference = (above - below) / (2.0 * STEP);
        assert!((difference - slope).abs() < 0.01 * (1.0 + slope.abs()), "{at}: {slope}, but {difference}");
    }
}

#[test]
fn the_gradient_is_that_of_the_loss() {
    for metric in [Metric::Manhattan, Metric::Euclidean] {
        assert_gradient_is_right(&metric, Target::Values((0..ROWS).map(|row| (row * row) as f64).collect()));
        for count in [2, 3, 40] {
            let codes = (0..ROWS).map(|row| (row * count / ROWS) as u16).collect();
            assert_gradient_is_right(&metric, Target::Classes(Classes { codes, count }));
        }
    }
}
