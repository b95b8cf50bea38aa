//! A neighbour index as tensors.

use super::description::{IndexDescription, Schema, finish};
use super::distance::{read_columns, read_metric, write_columns, write_metric};
use crate::error::{Result, named};
use crate::file::container::{Reader, Writer};
use crate::file::rows::{read_rows, write_rows};
use crate::model::FittedIndex;
use crate::runtime::Context;

pub fn write_index(FittedIndex { index, metric, columns }: &FittedIndex) -> Result<Vec<u8>> {
    let (rows, mut writer) = (index.rows()?, Writer::default());
    write_rows(&mut writer, &rows)?;
    write_columns(&mut writer, columns)?;
    let metric = write_metric(&mut writer, &index.space().settled(metric))?;
    finish(
        writer,
        &IndexDescription {
            schema: Schema::of(index.space().schema()),
            metric,
            algorithm: index.requested.to_string(),
        },
    )
}

pub fn read_index(reader: &Reader, context: &Context) -> Result<FittedIndex> {
    let IndexDescription { schema, metric, algorithm } = reader.json("description")?;
    let (schema, metric, columns) = (schema.restore()?, read_metric(reader, metric)?, read_columns(reader)?);
    metric.check_fitted(&schema, &columns)?;
    let rows = read_rows(reader, &schema)?;
    FittedIndex::new(metric, columns, schema.into(), rows, named(&algorithm)?, context)
}
