//! From the user's table to rows of floats: schema, vocabularies and encoding.
//!
//! An encoded cell is a number, a category's code, [`UNSEEN`], or NaN where it is missing.

mod by_column;
mod encoding;
mod groups;
mod inference;
mod input;
mod matrix;
mod numbers;
mod schema;
mod value;
mod vocabulary;

pub use by_column::map_columns;
pub use encoding::{Encoder, Unseen};
pub use groups::Groups;
pub use inference::{ColumnRef, Inference};
pub use input::{Coded, Column, MAX_COLUMNS, MAX_ROWS, Table};
pub use matrix::{Cells, Grid, Matrix, Rows, compare_cells};
pub use numbers::{Float, Numbers, Strided};
pub use schema::{Field, Kind, Missing, Schema, UNSEEN};
pub use value::{Cell, Value};
pub use vocabulary::Vocabulary;
