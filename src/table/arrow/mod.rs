//! Columns in Arrow's layout, read where they lie.

mod booleans;
mod chunk;
mod coding;
mod column;
mod dictionary;
mod distinct;
mod meaning;
mod periods;
mod text;

pub use column::ArrowColumn;
pub use dictionary::copy_codes;
pub use meaning::Meaning;
pub use text::utf8;
