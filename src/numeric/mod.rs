//! Arithmetic that gives the same bits on every machine, whatever the order of its terms.

pub mod collinearity;
pub mod covariance;
mod exact_sum;
pub mod linear_algebra;
mod minimise;
mod moments;
mod ordering;
mod quadrature;
mod rounding;
mod statistics;
mod units;

pub use exact_sum::{ExactSum, OrderedSum, Summation, fsum, fsum_of};
pub use minimise::{Slope, add_multiple, minimise};
pub use moments::{Moments, Units};
pub use ordering::{from_ordered_bits, ordered_bits};
pub use quadrature::gauss_legendre;
pub use rounding::{LARGEST_EXACT_INTEGER, is_constant, precision};
pub use statistics::{extremes, mean_and_deviation, mean_and_deviation_with_zeros, median, quantile, quartile_bounds};
pub use units::{Shift, power_of_two, unit_for};
