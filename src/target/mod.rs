//! What a model learns to predict, what each row weighs, and the samples and folds that are drawn from the rows.

mod bootstrap;
mod content_order;
mod content_sort;
mod examples;
mod group_order;
mod kinds;
mod observations;
mod strata;

pub use bootstrap::{Cases, Units};
pub use content_order::{scrambled, without_copies};
pub use content_sort::sorted_by_content;
pub use examples::{ClassWeight, Examples, MAX_TOTAL_WEIGHT};
pub use group_order::groups_by_content;
pub use kinds::{Classes, MAX_CLASSES, Target, Task};
pub use observations::observations;
pub use strata::stratified;
