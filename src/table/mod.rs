//! From the user's table to rows of floats: schema, vocabularies and encoding.
//!
//! An encoded cell is a number, a category's code, [`UNSEEN`], or NaN where it is missing.

mod by_column;
mod content_order;
mod encoding;
mod groups;
mod inference;
mod input;
mod labels;
mod matrix;
mod schema;
mod value;
mod vocabulary;

pub use by_column::map_columns;
pub use content_order::{compare_cells, scrambled};
pub use encoding::{Encoder, Unseen};
pub use groups::Groups;
pub use inference::{ColumnRef, Inference};
pub use input::{Coded, Column, Numbers, Strided, Table};
pub use labels::{ClassWeight, Labels};
pub use matrix::{Cells, Float, Matrix, Rows};
pub use schema::{Field, Kind, Missing, Schema};
pub use value::{Cell, Value};
pub use vocabulary::Vocabulary;

/// The code of a category that training never saw.
pub const UNSEEN: f64 = -1.0;

pub const MAX_ROWS: usize = u32::MAX as usize;
pub const MAX_COLUMNS: usize = 1_000_000;
pub const MAX_CLASSES: usize = u16::MAX as usize;
