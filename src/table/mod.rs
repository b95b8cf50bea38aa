//! From the user's table to rows of floats: the grammar of text, the schema, vocabularies and encoding.
//!
//! An encoded cell is a number, a category's code, [`UNSEEN`], or NaN where it is missing.

pub mod arrow;
mod bit_rows;
mod by_column;
mod cell_reader;
mod census;
mod coded;
mod doubts;
mod encoding;
mod flags;
pub mod grammar;
mod groups;
mod growth;
mod ids;
mod inference;
mod input;
mod joining;
mod levels;
mod limits;
mod matrix;
mod notes;
mod numbers;
mod rows;
mod scan;
mod schema;
mod source;
mod sparse;
mod sparse_columns;
mod two_valued;
mod value;
mod vocabulary;

pub use bit_rows::BitRows;
pub use by_column::map_columns;
pub use cell_reader::CellReader;
pub use coded::{Coded, Dtype};
pub use encoding::Encoder;
pub use flags::{FlagType, Flags};
pub use groups::Groups;
pub use growth::Recoding;
pub use inference::{Ignored, Inference};
pub use input::{Column, ColumnRef, Table};
pub use levels::Levels;
pub use limits::{MAX_COLUMNS, MAX_DENSIFIED_CELLS, MAX_ROWS, MAX_SPARSE_COLUMNS};
pub use matrix::{Cells, Matrix};
pub use notes::{Note, Topic, Unseen};
pub use numbers::{Float, Numbers, Strided, compare_cells};
pub use rows::{Grid, Rows};
pub use schema::{Field, Kind, Missing, Schema, UNSEEN};
pub use sparse::{Entry, SparseRows, aligned};
pub use sparse_columns::{SparseColumn, SparseColumns};
pub use two_valued::TwoValued;
pub use value::{Cell, Value};
pub use vocabulary::Vocabulary;
