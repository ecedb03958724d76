//! The facts of a tensor in tensor memory.

use serde::Serialize;

use super::{InfoReport, agreed};
use crate::analysis::tmem::TmemPlaces;
use crate::atoms::Tensor;
use crate::source::Result;

#[derive(Serialize)]
pub(super) struct Usage {
    lanes: usize,
    first_column: i64,
    columns: i64,
    allocation_columns: i64,
}

impl InfoReport {
    pub(super) fn in_tmem(tensor: &Tensor, element_bits: Option<i64>) -> Result<InfoReport> {
        let pointer = tensor.require_tmem("counting lanes")?;
        agreed(element_bits, Some(pointer.element.bits()))?;
        let places = TmemPlaces::new(tensor)?;
        let data = vec![("data", tensor.engine.to_string())];
        let mut report = InfoReport::of_layout(&tensor.layout, None, None, data)?;
        // Most offsets between two lanes are no memory at all.
        report
            .rows
            .retain(|(label, _)| ["data", "layout", "shape", "size", "injective"].contains(label));
        report.rows.extend(crate::render::tmem::rows(&places));
        let columns = places.columns();
        let usage = Usage {
            lanes: places.lanes().len(),
            first_column: columns.start,
            columns: columns.end - columns.start,
            allocation_columns: places.allocation_columns(),
        };
        Ok(InfoReport { gaps: None, widest_vector: None, tensor_memory: Some(usage), ..report })
    }
}
