//! What happens to each column before distances are taken: imputing, scaling, encoding categories, and weighing.
//!
//! Each step is learnt once, into [`FittedColumn`]s. A model file stores those, so loading learns nothing again.

mod apply;
mod category_encoding;
mod column;
mod fitting;
mod information;
mod levelling;
mod scaling;

pub use apply::Transform;
pub use category_encoding::encode_categories;
pub use column::{FittedColumn, MISSING_CATEGORY};
pub use fitting::ColumnRules;
pub use information::information_weights;
pub use levelling::levelled;
pub use scaling::{Ranks, Scale, Scaler};
