//! The vector kernels on data that stays in cache, at every level that the CPU has. Throughput counts terms.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use nearwood::simd::{
    Axis, Backend, ByteGate, ByteLanes, ByteScan, FLOAT_QUERIES, FLOAT_ROWS, FloatLanes, FloatScan, Gaps, Geometry,
    Lanes, Level, PANEL, Recipe, Term, Tile,
};

const ROWS: usize = 256;
const WIDTHS: [usize; 2] = [16, 128];

fn cells<const N: usize>(seed: usize) -> [f64; N] {
    std::array::from_fn(|at| ((seed * N + at) as f64).sin())
}

fn cases() -> impl Iterator<Item = (Backend, usize)> {
    Level::available().flat_map(|level| WIDTHS.map(|width| (Backend::at_most(level), width)))
}

fn exact(criterion: &mut Criterion) {
    for (term, gaps) in [(Term::Square, Gaps::Absent), (Term::Absolute, Gaps::Absent), (Term::Ranged, Gaps::Possible)] {
        let mut group = criterion.benchmark_group(format!("exact/{term:?}"));
        for (backend, width) in cases() {
            let recipe = Recipe::new(term, vec![Axis::PLAIN; width]);
            let queries: Vec<[f64; 4]> = (0..width).map(cells).collect();
            let panels: Vec<Lanes> = (0..ROWS / PANEL * width).map(cells).map(Lanes).collect();
            let mut tiles = [Tile::EMPTY; ROWS / PANEL];
            group.throughput(Throughput::Elements((4 * ROWS * width) as u64));
            group.bench_function(BenchmarkId::new(backend.level.name(), width), |bencher| {
                bencher.iter(|| recipe.measure(backend, gaps, (&queries, [0.0; 4]), &panels, black_box(&mut tiles)));
            });
        }
    }
}

fn float_screen(criterion: &mut Criterion) {
    for geometry in [Geometry::Euclidean, Geometry::Manhattan] {
        let mut group = criterion.benchmark_group(format!("float_screen/{geometry:?}"));
        for (backend, width) in cases() {
            let scan = FloatScan { backend, geometry, mismatch_costs: &[] };
            let queries: Vec<[f32; FLOAT_QUERIES]> = (0..width).map(|at| cells(at).map(|cell| cell as f32)).collect();
            let panels: Vec<FloatLanes> =
                (0..ROWS / FLOAT_ROWS * (width + 1)).map(|at| FloatLanes(cells(at).map(|cell| cell as f32))).collect();
            group.throughput(Throughput::Elements((FLOAT_QUERIES * ROWS * width) as u64));
            group.bench_function(BenchmarkId::new(backend.level.name(), width), |bencher| {
                bencher.iter(|| {
                    scan.run(&queries, &mut [-1e9; FLOAT_QUERIES], black_box(&panels), &mut |_, _, gate| gate)
                });
            });
        }
    }
}

fn byte_screen(criterion: &mut Criterion) {
    for geometry in [Geometry::Euclidean, Geometry::Manhattan] {
        let mut group = criterion.benchmark_group(format!("byte_screen/{geometry:?}"));
        for (backend, width) in cases() {
            let queries = vec![[0x0102_0304_0506_0708; 6]; width / geometry.group_columns()];
            let panels =
                vec![ByteLanes(cells(1).map(|cell| (cell * 255.0) as u8)); ROWS * width / size_of::<ByteLanes>()];
            let ones = &[1.0; ROWS];
            let scan = ByteScan { backend, geometry, panels: &panels, bases: ones, steps: ones, residuals: ones };
            group.throughput(Throughput::Elements((6 * ROWS * width) as u64));
            group.bench_function(BenchmarkId::new(backend.level.name(), width), |bencher| {
                bencher.iter(|| black_box(scan).run(&queries, &mut [ByteGate::SHUT; 6], &mut |_, _, _, _| {}));
            });
        }
    }
}

criterion_group!(kernels, exact, float_screen, byte_screen);
criterion_main!(kernels);
