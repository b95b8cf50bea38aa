//! An imputer as tensors.

use super::description::{self, ImputerDescription, Schema, finish};
use super::distance::{read_columns, write_columns};
use crate::error::{Result, named};
use crate::file::container::{Reader, Writer};
use crate::file::rows::{read_rows, write_rows};
use crate::model::imputer::{Imputer, ImputerOptions};
use crate::runtime::Context;

pub fn write_imputer(imputer: &Imputer, estimator: &str) -> Result<Vec<u8>> {
    let mut writer = Writer::default();
    write_rows(&mut writer, imputer.rows())?;
    write_columns(&mut writer, &imputer.measured)?;
    writer.collect("fallbacks", imputer.fallbacks()?)?;
    writer.add("estimator", estimator.as_bytes());
    let ImputerOptions { n_neighbors, weighting, scale } = imputer.options;
    let (weighting, scale) = (weighting.to_string(), scale.map(|scale| scale.to_string()));
    let options = description::Imputer { n_neighbors, weighting, scale };
    finish(writer, &ImputerDescription { schema: Schema::of(imputer.schema()), imputer: options })
}

pub fn read_imputer(reader: &Reader, context: &Context) -> Result<Imputer> {
    let ImputerDescription { schema, imputer } = reader.json("description")?;
    let options = ImputerOptions {
        n_neighbors: imputer.n_neighbors,
        weighting: named(&imputer.weighting)?,
        scale: imputer.scale.as_deref().map(named).transpose()?,
    };
    let schema = schema.restore()?;
    let (rows, fallbacks) = (read_rows(reader, &schema)?, reader.exactly("fallbacks", schema.width())?);
    Imputer::restore(schema.into(), rows, (options, read_columns(reader)?), fallbacks, context)
}
