//! From the positions of classes to their labels. NumPy would first widen every code, which takes longer than a tree does.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use crate::runtime::memory;

/// `out[i] = labels[codes[i]]`, on the labels' bytes.
#[pyfunction]
pub fn take_labels(
    labels: &[u8],
    size: usize,
    codes: PyReadonlyArray1<u16>,
    mut out: PyReadwriteArray1<u8>,
) -> PyResult<()> {
    fn take<const SIZE: usize>(labels: &[u8], codes: &[u16], out: &mut [u8]) {
        let labels = labels.as_chunks::<SIZE>().0;
        out.as_chunks_mut().0.iter_mut().zip(codes).for_each(|(out, &code)| *out = labels[usize::from(code)]);
    }
    let (codes, out) = (codes.as_slice()?, out.as_slice_mut()?);
    match size {
        1 => take::<1>(labels, codes, out),
        4 => take::<4>(labels, codes, out),
        8 => take::<8>(labels, codes, out),
        _ => out
            .chunks_exact_mut(size)
            .zip(codes)
            .for_each(|(out, &code)| out.copy_from_slice(&labels[usize::from(code) * size..][..size])),
    }
    Ok(())
}

#[pyfunction]
pub fn take_objects<'py>(
    py: Python<'py>,
    labels: Vec<Py<PyAny>>,
    codes: PyReadonlyArray1<u16>,
) -> PyResult<Bound<'py, PyArray1<Py<PyAny>>>> {
    let taken = codes.as_slice()?.iter().map(|&code| labels[usize::from(code)].clone_ref(py));
    Ok(memory::collect(taken)?.into_pyarray(py))
}
