//! Choosing a forest's settings and size from small pilot forests, out of bag.
//!
//! A pilot is judged by the loss that endless trees would have. Its own loss exceeds that by the noise of a few trees,
//! and the loss of half its trees by twice as much, so the difference takes the noise out.
//!
//! The search climbs the node sizes, tries each way to split at the best size, and climbs again. Tables rarely show
//! one setting to be the best, so the forest mixes the few that are within noise of it.

use super::grove::Nursery;
use super::judge::{Judge, Truth};
use super::setting::{Free, Recipe, Setting};
use super::stages::{Review, Stages};
use crate::error::Result;
use crate::runtime::{Context, Generator, memory};
use crate::tree::Thresholds;

/// The sizes of `min_samples_split` start here, and go up or down by a factor.
const FIRST_NODE_SIZE: usize = 32;
const SIZE_FACTOR: usize = 4;
const LEAST_SIZE: usize = 2;
/// A leaf has at least this part of the rows that a split needs.
const SIZE_PER_LEAF_ROW: usize = 32;
/// A node draws at most this many columns, or this many times the root of all, which keeps a wide table affordable.
const MOST_COLUMNS: usize = 64;
const MOST_ROOTS: usize = 4;

/// On the tables of `make accuracy`, six were no better.
const MOST_MIXED: usize = 4;
/// A setting is mixed in unless it is worse than the best by this many standard errors.
const MIXED_WITHIN: f64 = 2.0;

/// In the budgets below, a row of a wider table counts once for so many of its columns.
const USUAL_COLUMNS: usize = 16;
/// A pilot's trees times the table's rows are about this: few rows need many trees to be judged as surely.
const PILOT_ROWS: usize = 1 << 18;
const MOST_PILOT_TREES: usize = 128;
/// With fewer trees that have not seen a row, the noise of small nodes is not all taken out, and large ones win.
const FEWEST_VOTERS: f64 = 10.5;
/// On a larger table a pilot draws half so many rows, or a share of all if that is more, with nodes that are smaller in
/// step. The smallest nodes leave no room for that.
const PILOT_DRAWS: usize = 1 << 14;
const LEAST_PILOT_SHARE: f64 = 0.25;
const LEAST_SCALED_SIZE: usize = 8;
/// The rows times classes on which pilots are judged, and the limits of those rows.
const JUDGED_CELLS: usize = 1 << 17;
const JUDGED_ROWS: [usize; 2] = [256, 1 << 15];
/// Enough for a pilot's two exponents.
const CALIBRATED_ROWS: usize = 3000;

/// Trees are added until their noise is this share of the loss, and this share of what the forest gains on a constant.
/// A regression tree costs several times as much, and so does the last bit of its noise.
const NOISE_PER_BRIER_SCORE: f64 = 0.002;
const NOISE_PER_SQUARED_ERROR: f64 = 0.005;
const NOISE_PER_GAIN: f64 = 0.01;
/// A loss below this share of a constant's is not worth more trees.
const NEGLIGIBLE_LOSS: f64 = 0.01;
/// The forest's trees times the table's rows stay within this, if the trees stay within these limits.
const FOREST_ROWS: usize = 1 << 22;
const FOREST_TREES: [usize; 2] = [40, 500];
const USUAL_TREES: usize = 100;
/// Fewer trees, in two stages, would learn mostly each other's noise.
const FEWEST_BOOSTED_TREES: usize = 32;

pub struct Pilots<'a> {
    nursery: &'a Nursery<'a>,
    judge: Judge,
    /// The bootstrap of the forest, or the one that it would have.
    draws: usize,
    seed: Generator,
    context: &'a Context<'a>,
    flown: Vec<Pilot>,
}

struct Pilot {
    settings: Vec<Setting>,
    boosts: bool,
    /// Of each of the judge's rows, or NaN.
    losses: Vec<f32>,
    loss: f64,
    /// What a forest of one tree would add to the loss.
    noise: f64,
}

impl<'a> Pilots<'a> {
    /// The `given` recipe, with whatever is `free` chosen.
    pub fn choose(
        nursery: &'a Nursery<'a>,
        (given, free): (Recipe, Free),
        seed: Generator,
        context: &'a Context<'a>,
    ) -> Result<Recipe> {
        let Free { thresholds, max_features, node_size, trees, boosting } = free;
        let may_boost =
            boosting && nursery.can_boost && given.draws.is_some() && (trees || given.trees >= FEWEST_BOOSTED_TREES);
        if !(thresholds || max_features || node_size || trees || may_boost) || !nursery.can_be_judged() {
            return Ok(given);
        }
        let most_rows = (JUDGED_CELLS / nursery.averaging.outputs).clamp(JUDGED_ROWS[0], JUDGED_ROWS[1]);
        let (judge, draws) = (Judge::new(nursery, most_rows)?, given.draws.unwrap_or(nursery.units.count()));
        let mut pilots = Self { nursery, judge, draws, seed, context, flown: Vec::new() };
        let (mut settings, mut best) = match given.settings[..] {
            [only] => pilots.mixture(only, free, given.boosts)?,
            _ => (given.settings.clone(), pilots.fly(&given.settings, given.boosts)?),
        };
        if may_boost {
            let boosted = pilots.climb(settings.clone(), true, node_size.then_some(LEAST_SIZE))?;
            if pilots.flown[boosted].loss < pilots.flown[best].loss {
                (settings, best) = (pilots.flown[boosted].settings.clone(), boosted);
            }
        }
        let best = &pilots.flown[best];
        let trees = if trees { pilots.enough_trees(best) } else { given.trees };
        Ok(Recipe { settings, trees, boosts: best.boosts, ..given })
    }

    /// The settings to mix, and the pilot of the best.
    fn mixture(&mut self, given: Setting, free: Free, boosts: bool) -> Result<(Vec<Setting>, usize)> {
        let ways = self.ways_to_split(given, free);
        let first_size =
            if FIRST_NODE_SIZE <= self.greatest_node_size() { FIRST_NODE_SIZE } else { FIRST_NODE_SIZE / SIZE_FACTOR };
        let first = if free.node_size { with_node_size(ways[0], first_size) } else { ways[0] };
        // A pilot of the smallest nodes must draw all rows, which on a large table only the best way to split is worth.
        let first_least = if self.draws > PILOT_DRAWS { LEAST_SCALED_SIZE } else { LEAST_SIZE };
        let mut best = self.climb(vec![first], boosts, free.node_size.then_some(first_least))?;
        let sized = self.flown[best].settings[0];
        for Setting { thresholds, max_features, .. } in ways {
            let other = self.fly(&[Setting { thresholds, max_features, ..sized }], boosts)?;
            best = if self.flown[other].loss < self.flown[best].loss { other } else { best };
        }
        best = self.climb(self.flown[best].settings.clone(), boosts, free.node_size.then_some(LEAST_SIZE))?;

        let mut near: Vec<&Pilot> = self.flown.iter().filter(|own| self.is_near(own, &self.flown[best])).collect();
        near.sort_by(|a, b| a.loss.total_cmp(&b.loss));
        let mut mixed: Vec<Setting> = near.iter().take(MOST_MIXED).map(|pilot| pilot.settings[0]).collect();
        if mixed.is_empty() {
            mixed.push(given);
        }
        Ok((mixed, best))
    }

    /// The thresholds and the columns that are worth a try, the safest first.
    fn ways_to_split(&self, given: Setting, free: Free) -> Vec<Setting> {
        let columns = self.nursery.data.column_count().max(1);
        let root = (columns as f64).sqrt().round() as usize;
        let all = columns.min(MOST_COLUMNS.max(MOST_ROOTS * root));
        let (few, many) =
            (root.div_ceil(2), (((root * columns) as f64).sqrt().round() as usize).max(root + 1).min(all));
        let (best, random) = (Thresholds::Best, Thresholds::Random);
        let ways = match self.judge.truth {
            Truth::Classes { .. } => {
                vec![(best, root), (random, many), (random, root), (best, many), (best, few), (random, all)]
            }
            Truth::Values { .. } => vec![(best, many), (random, many), (best, root), (random, all), (best, all)],
        };
        let allowed = |(thresholds, max_features)| Setting {
            thresholds: if free.thresholds { thresholds } else { given.thresholds },
            max_features: if free.max_features { max_features } else { given.max_features },
            ..given
        };
        ways.into_iter().map(allowed).collect()
    }

    /// The best pilot of these settings: with larger nodes for as long as that helps, or else with smaller ones down
    /// to a `least_size`. Without one, the nodes stay as they are.
    fn climb(&mut self, settings: Vec<Setting>, boosts: bool, least_size: Option<usize>) -> Result<usize> {
        let mut best = self.fly(&settings, boosts)?;
        let (Some(least), greatest) = (least_size, self.greatest_node_size()) else { return Ok(best) };
        let larger = |size: usize| if size * SIZE_FACTOR <= greatest { size * SIZE_FACTOR } else { size };
        let smaller = |size: usize| (size / SIZE_FACTOR).max(least);
        let directions: [&dyn Fn(usize) -> usize; 2] = [&larger, &smaller];
        for resize in directions {
            loop {
                let resized = |own: &Setting| with_node_size(*own, resize(own.min_samples_split));
                let next = self.fly(&self.flown[best].settings.iter().map(resized).collect::<Vec<_>>(), boosts)?;
                if self.flown[next].loss.partial_cmp(&self.flown[best].loss).is_none_or(|order| order.is_ge()) {
                    break;
                }
                best = next;
            }
        }
        Ok(best)
    }

    /// The position of a pilot, which is grown unless it has been.
    fn fly(&mut self, settings: &[Setting], boosts: bool) -> Result<usize> {
        if let Some(at) = self.flown.iter().position(|own| own.settings == settings && own.boosts == boosts) {
            return Ok(at);
        }
        let (nursery, judge) = (self.nursery, &self.judge);
        let recipe = self.recipe(settings, boosts);
        let review = Review { judge, calibrated_rows: Some(CALIBRATED_ROWS), with_halves: true };
        // All pilots draw the same rows, so that their differences are less a matter of luck.
        let grove = nursery.empty_grove(self.seed.clone());
        let answers = Stages::grow_first(nursery, grove, &recipe, self.context)?.finish(review)?.answers;
        let halves = |at: usize| answers[1].row(at).zip(answers[2].row(at));
        let loss_of = |at: usize| {
            let own = answers[0].row(at).map_or(f64::NAN, |answer| judge.loss(at, answer));
            halves(at).map_or(own, |(a, b)| 2.0 * own - (judge.loss(at, a) + judge.loss(at, b)) / 2.0) as f32
        };
        let losses = memory::collect((0..judge.rows.len()).map(loss_of))?;
        let voters = recipe.trees as f64 * self.unseen_share(recipe.draws.unwrap_or(self.draws));
        let noise = judge.mean(|at| halves(at).map(|(a, b)| judge.distance(a, b))) / 4.0 * voters;
        let loss = judge.mean(|at| known(losses[at]));
        self.flown.push(Pilot { settings: settings.to_vec(), boosts, losses, loss, noise });
        Ok(self.flown.len() - 1)
    }

    /// The pilot that stands for a forest of these settings.
    fn recipe(&self, settings: &[Setting], boosts: bool) -> Recipe {
        let may_scale = settings.iter().all(|own| own.min_samples_split >= LEAST_SCALED_SIZE);
        let fewer_draws = (PILOT_DRAWS / 2).max((self.draws as f64 * LEAST_PILOT_SHARE) as usize);
        let draws = if may_scale && self.draws > PILOT_DRAWS { fewer_draws } else { self.draws };
        let seen = (1.0 - self.unseen_share(draws)) / (1.0 - self.unseen_share(self.draws));
        let scaled = |rows: usize| ((rows as f64 * seen).round() as usize).max(1);
        let scale = |own: &Setting| Setting {
            min_samples_split: scaled(own.min_samples_split),
            min_samples_leaf: scaled(own.min_samples_leaf),
            ..*own
        };
        let fewest = ((FEWEST_VOTERS / self.unseen_share(draws)).ceil() as usize).min(MOST_PILOT_TREES);
        let trees = self.affordable_trees(PILOT_ROWS, [fewest, MOST_PILOT_TREES]);
        let trees = trees.next_multiple_of(2 * settings.len()) * if boosts { 2 } else { 1 };
        Recipe { settings: settings.iter().map(scale).collect(), trees, draws: Some(draws), boosts }
    }

    /// With larger nodes, a tree could hardly split.
    fn greatest_node_size(&self) -> usize {
        let seen = (1.0 - self.unseen_share(self.draws)) * self.nursery.examples().rows() as f64;
        seen as usize / 2
    }

    fn affordable_trees(&self, budget: usize, [fewest, most]: [usize; 2]) -> usize {
        let cells = self.nursery.examples().rows() * self.nursery.data.column_count().max(USUAL_COLUMNS);
        (budget * USUAL_COLUMNS / cells).clamp(fewest, most)
    }

    fn unseen_share(&self, draws: usize) -> f64 {
        libm::exp(-(draws as f64) / self.nursery.units.count() as f64)
    }

    fn is_near(&self, pilot: &Pilot, best: &Pilot) -> bool {
        let (judge, gap) = (&self.judge, pilot.loss - best.loss);
        let square = |at: usize| Some(judge.weights[at] * (known(pilot.losses[at] - best.losses[at])? - gap).powi(2));
        gap <= MIXED_WITHIN * (judge.mean(square) / judge.rows.len() as f64).sqrt()
    }

    fn enough_trees(&self, best: &Pilot) -> usize {
        let baseline = self.judge.baseline_loss();
        let (loss, gain) =
            (best.loss.max(NEGLIGIBLE_LOSS * baseline), (baseline - best.loss).max(NEGLIGIBLE_LOSS * baseline));
        let noise_per_loss = match self.judge.truth {
            Truth::Classes { .. } => NOISE_PER_BRIER_SCORE,
            Truth::Values { .. } => NOISE_PER_SQUARED_ERROR,
        };
        let wanted = best.noise / (noise_per_loss * loss).min(NOISE_PER_GAIN * gain);
        let most = self.affordable_trees(FOREST_ROWS, FOREST_TREES);
        (wanted as usize).clamp(USUAL_TREES.min(most), most)
    }
}

fn known(loss: f32) -> Option<f64> {
    (!loss.is_nan()).then_some(loss.into())
}

fn with_node_size(setting: Setting, size: usize) -> Setting {
    Setting { min_samples_split: size, min_samples_leaf: size.div_ceil(SIZE_PER_LEAF_ROW), ..setting }
}
