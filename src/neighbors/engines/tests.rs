//! Every engine gives the same neighbours however the points are cut into ranges, and whichever queries share a range.

use std::ops::Range;
use std::sync::Arc;

use proptest::prelude::*;

use super::bit_scan::BitScan;
use super::byte_screen::ByteScreen;
use super::exact_scan::ExactScan;
use super::float_screen::FloatScreen;
use super::gap_screen::GapScreen;
use super::scan::Engine;
use crate::metric::{Metric, Preparation, Space};
use crate::neighbors::collector::{Hit, Wanted};
use crate::neighbors::points::Points;
use crate::neighbors::query::{Query, Searcher};
use crate::runtime::Context;
use crate::simd::{Backend, Level};
use crate::table::{Cells, Field, Groups, Kind, Matrix, Missing, Schema};

/// Fewer than any query may be offered, so that no screen gives one up, yet several panels of each engine.
const POINTS: usize = 127;
const MOST_QUERIES: usize = 14;
const MOST_RANGES: usize = 6;

#[derive(Clone, Debug)]
struct Case {
    metric: Metric,
    level: Level,
    as_panels: bool,
    width: usize,
    points: usize,
    /// The points, and then the queries.
    cells: Vec<f64>,
    wanted: Wanted,
    /// Ranges that cover the points, each with a mask that divides the queries into two scans of it.
    ranges: Vec<(Range<usize>, u16)>,
}

fn cases() -> impl Strategy<Value = Case> {
    // The wider rows make blocks shorter than the table. Few distinct values make ties.
    let table = (prop::sample::select(&[8, 11, 130][..]), 1..=MOST_QUERIES).prop_flat_map(|(width, queries)| {
        let cell = (-3..4).prop_map(|step| f64::from(step) * 0.3);
        (Just(width), prop::collection::vec(cell, (POINTS + queries) * width))
    });
    let ranges = prop::collection::vec((0..=POINTS, any::<u16>()), 1..=MOST_RANGES).prop_map(|mut cuts| {
        cuts.sort_unstable();
        cuts[0].0 = 0;
        let ends = cuts.iter().skip(1).map(|cut| cut.0).chain([POINTS]);
        cuts.iter().zip(ends).map(|(&(start, mask), end)| (start..end, mask)).collect::<Vec<_>>()
    });
    let metric = prop::sample::select(vec![Metric::Euclidean, Metric::Manhattan, Metric::Cosine, Metric::Gower]);
    let level = prop::sample::select(Level::available().collect::<Vec<_>>());
    let wanted = prop_oneof![(1..60usize).prop_map(Wanted::Nearest), (0.0..10.0).prop_map(Wanted::Within)];
    (metric, level, any::<bool>(), table, wanted, ranges.prop_shuffle()).prop_map(
        |(metric, level, as_panels, (width, cells), wanted, ranges)| Case {
            metric,
            level,
            as_panels,
            width,
            points: POINTS,
            cells,
            wanted,
            ranges,
        },
    )
}

struct Search<'a> {
    case: &'a Case,
    points: Points,
    groups: Groups,
    queries: Vec<Vec<f64>>,
    context: Context<'a>,
}

impl<'a> Search<'a> {
    fn new(case: &'a Case) -> Self {
        let (width, context) = (case.width, Context::new(1, None));
        let (stored, queries) = case.cells.split_at(case.points * width);
        let rows = Matrix { cells: Cells::Wide(stored.to_vec()), width };
        let missing = if rows.has_gaps() { Missing::Ignore } else { Missing::Error };
        let schema = Schema::checked(vec![Field { name: None, kind: Kind::Number }; width], missing).unwrap();
        let preparation =
            Preparation { metric: case.metric.clone(), weights: None, scale: None, drops_constants: false, vdm: false };
        let space = Space::fit(Arc::new(schema), &preparation, &rows, &context).unwrap();
        let coordinates = |row: &[f64]| {
            let mut out = vec![0.0; width];
            space.coordinates(|column, out| out.copy_from_slice(&row[column..][..out.len()]), &mut out);
            out
        };
        let queries = queries.chunks(width).map(coordinates).collect();
        // Each point stands for one row, even where two are alike.
        let numbers = Matrix { cells: Cells::Wide((0..case.points).map(|row| row as f64).collect()), width: 1 };
        let groups = Groups::of(&numbers, &context).unwrap();
        let points = Points::new(space, rows);
        let points = if case.as_panels { points.with_panels(&context).unwrap() } else { points };
        Self { case, points, groups, queries, context }
    }

    /// Each query's neighbours, by point.
    fn neighbors(&self, engine: &dyn Engine, ranges: &[(Range<usize>, u16)]) -> Vec<Vec<Hit>> {
        let mut found = Vec::new();
        let mut sink = |_, hits: &[Hit]| {
            found.push(hits.to_vec());
            Ok(())
        };
        let mut searcher = Searcher::new(&self.points, &self.groups, &self.context, &mut sink);
        searcher.backend = Backend::at_most(self.case.level);
        let mut queries: Vec<Query> =
            self.queries.iter().enumerate().map(|(row, query)| searcher.start(row, query, self.case.wanted)).collect();
        let mut scan = engine.prepare(&searcher, &queries).unwrap();
        for (range, mask) in ranges {
            let (some, others): (Vec<usize>, _) = (0..queries.len()).partition(|at| mask >> at & 1 == 1);
            for chosen in [some, others] {
                scan.scan(&mut searcher, &mut queries, &chosen, range.clone()).unwrap();
            }
        }
        for (position, mut query) in queries.into_iter().enumerate() {
            assert!(scan.settle(&mut searcher, position, &mut query).unwrap(), "query {position} was given up");
            searcher.finish(query).unwrap();
        }
        found.iter_mut().for_each(|hits| hits.sort_unstable_by_key(|hit| hit.point));
        found
    }

    fn assert_ranges_add_up(&self, engine: &dyn Engine) {
        let whole = [(0..POINTS, 0)];
        let expected = self.neighbors(&ExactScan, &whole);
        assert!(expected.iter().all(|hits| hits.len() >= self.case.wanted.k()));
        assert_eq!(self.neighbors(engine, &whole), expected);
        assert_eq!(self.neighbors(engine, &self.case.ranges), expected);
    }

    /// Under cosine, a zero query has no bounds.
    fn can_be_screened(&self) -> bool {
        self.queries.iter().flatten().all(|value| value.is_finite())
    }
}

#[test]
fn only_a_large_batch_of_bits_gives_up_a_query_that_ties_with_thousands() {
    // Every row with two ones among 100 columns, and then, by turns, the empty query and the first of those rows.
    const WIDTH: usize = 100;
    let row = |(a, b)| (0..WIDTH).map(move |column| f64::from(column == a || column == b));
    let stored: Vec<(usize, usize)> = (0..WIDTH).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
    for (count, gives_up) in [(512, false), (514, true)] {
        let asked = [(WIDTH, WIDTH), stored[0]].into_iter().cycle().take(count);
        let case = Case {
            metric: Metric::Manhattan,
            level: Level::Portable,
            as_panels: false,
            width: WIDTH,
            points: stored.len(),
            cells: stored.iter().copied().chain(asked).flat_map(row).collect(),
            wanted: Wanted::Nearest(1),
            ranges: Vec::new(),
        };
        let (Search { points, groups, queries, context, .. }, mut sink) = (Search::new(&case), |_, _: &[Hit]| Ok(()));
        let engine = BitScan::new(&points, &context).unwrap().unwrap();
        let mut searcher = Searcher::new(&points, &groups, &context, &mut sink);
        let mut queries: Vec<Query> = queries.iter().map(|query| searcher.start(0, query, case.wanted)).collect();
        let mut scan = engine.prepare(&searcher, &queries).unwrap();
        scan.scan(&mut searcher, &mut queries, &Vec::from_iter(0..count), 0..case.points).unwrap();
        let answered = [0, 1].map(|at| scan.settle(&mut searcher, at, &mut queries[at]).unwrap());
        assert_eq!(answered, [!gives_up, true]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(96))]

    #[test]
    fn exact_scans_of_ranges_add_up(case in cases()) {
        Search::new(&case).assert_ranges_add_up(&ExactScan);
    }

    #[test]
    fn bit_scans_of_ranges_add_up(mut case in cases(), as_sets: bool) {
        // Narrower rows are not worth counting.
        prop_assume!(case.width > 64);
        case.metric = if as_sets { Metric::Jaccard } else { Metric::Euclidean };
        case.cells.iter_mut().for_each(|cell| *cell = f64::from(*cell > 0.0));
        let search = Search::new(&case);
        search.assert_ranges_add_up(&BitScan::new(&search.points, &search.context).unwrap().unwrap());
    }

    #[test]
    fn float_screens_of_ranges_add_up(case in cases()) {
        let search = Search::new(&case);
        prop_assume!(search.can_be_screened());
        let queries: Vec<&[f64]> = search.queries.iter().map(Vec::as_slice).collect();
        search.assert_ranges_add_up(&FloatScreen::new(&search.points, &queries).unwrap());
    }

    #[test]
    fn gap_screens_of_ranges_add_up(mut case in cases(), apart in 3..40usize) {
        prop_assume!(case.metric != Metric::Cosine);
        case.cells.iter_mut().skip(case.width).step_by(apart).for_each(|cell| *cell = f64::NAN);
        let search = Search::new(&case);
        search.assert_ranges_add_up(&GapScreen::new(&search.points, &search.context).unwrap().unwrap());
    }

    #[test]
    fn byte_screens_of_ranges_add_up(case in cases()) {
        let search = Search::new(&case);
        prop_assume!(search.can_be_screened());
        search.assert_ranges_add_up(&ByteScreen::new(&search.points, &search.context).unwrap().unwrap());
    }
}
