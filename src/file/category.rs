//! A category as JSON, in every version so far.

use serde::{Deserialize, Serialize};

use crate::table::Value;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    Bool(bool),
    Int(i128),
    Real(f64),
    /// UTC seconds.
    Time(f64),
    Text(String),
}

impl Category {
    /// A gap is no category.
    pub fn of(value: &Value) -> Option<Self> {
        Some(match value.clone() {
            Value::Missing => return None,
            Value::Bool(flag) => Self::Bool(flag),
            Value::Int(number) => Self::Int(number),
            Value::Real(number) => Self::Real(number),
            Value::Time(time) => Self::Time(time),
            Value::Text(text) => Self::Text(text),
        })
    }

    pub fn into_value(self) -> Value {
        match self {
            Self::Bool(flag) => Value::Bool(flag),
            Self::Int(number) => Value::Int(number),
            Self::Real(number) => Value::Real(number),
            Self::Time(time) => Value::Time(time),
            Self::Text(text) => Value::Text(text),
        }
    }
}
