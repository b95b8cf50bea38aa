//! Borrowing memory that Python owns, as Arrow arrays: through Arrow's PyCapsule interface, and from NumPy.

#![allow(unsafe_code, reason = "a foreign buffer is known only by its pointer")]

use std::ffi::CStr;
use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream};
use arrow_array::types::*;
use arrow_array::{ArrayReader, ArrayRef, ArrowPrimitiveType, PrimitiveArray, make_array};
use arrow_buffer::{Buffer, NullBuffer};
use arrow_schema::{ArrowError, DataType, Field, FieldRef};
use numpy::{Element, PyArray1, PyArrayDescrMethods, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::error::{Error, InputKind};
use crate::runtime::memory;

fn unreadable(error: ArrowError) -> Error {
    Error::input(InputKind::Type, None, None, format!("the Arrow data cannot be read: {error}"))
}

fn pointer<T>(capsule: &Bound<PyAny>, name: &CStr) -> PyResult<*mut T> {
    Ok(capsule.cast::<PyCapsule>()?.pointer_checked(Some(name))?.cast().as_ptr())
}

/// The field and all the arrays of an object that has `__arrow_c_stream__` or `__arrow_c_array__`.
pub fn import(object: &Bound<PyAny>) -> PyResult<(FieldRef, Vec<ArrayRef>)> {
    let py = object.py();
    let Some(export) = object.getattr_opt(intern!(py, "__arrow_c_stream__"))? else { return import_array(object) };
    let capsule = export.call0()?;
    // SAFETY: a capsule of this name holds a stream. Moving it out leaves a released one, for the capsule to free.
    let mut stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer(&capsule, c"arrow_array_stream")?) };
    let mut schema = FFI_ArrowSchema::empty();
    if let (Some(get_schema), Some(_)) = (stream.get_schema(), stream.release()) {
        // SAFETY: the stream is not released. Should this fail, so does the reader's own call, with the reason.
        unsafe { get_schema(&raw mut stream, &raw mut schema) };
    }
    let mut reader = ArrayStreamReader::try_new(stream).map_err(unreadable)?;
    let (field, mut arrays) = (with_dictionary_metadata(reader.field(), &schema), Vec::new());
    // The producer's own threads may need the GIL, as DuckDB's do to scan a frame.
    while let Some(array) = py.detach(|| reader.next()) {
        memory::push(&mut arrays, array.map_err(unreadable)?)?;
        py.check_signals()?;
    }
    py.detach(|| drop(reader));
    Ok((field, arrays))
}

fn import_array(object: &Bound<PyAny>) -> PyResult<(FieldRef, Vec<ArrayRef>)> {
    let capsules: (Bound<PyAny>, Bound<PyAny>) = object.call_method0("__arrow_c_array__")?.extract()?;
    let (schema, array) = (pointer(&capsules.0, c"arrow_schema")?, pointer(&capsules.1, c"arrow_array")?);
    // SAFETY: capsules of these names hold a schema and an array of that schema, and both capsules are still alive.
    let (schema, array) = unsafe { (FFI_ArrowSchema::from_raw(schema), FFI_ArrowArray::from_raw(array)) };
    let field = Field::try_from(&schema).map_err(unreadable)?;
    // SAFETY: as above.
    let data = unsafe { from_ffi(array, &schema) }.map_err(unreadable)?;
    Ok((with_dictionary_metadata(&field.into(), &schema), vec![make_array(data)]))
}

/// Gives a field, or a table's fields, the metadata of their dictionaries' values, which the `arrow` crates drop.
/// It says whether those are periods or intervals.
fn with_dictionary_metadata(field: &FieldRef, schema: &FFI_ArrowSchema) -> FieldRef {
    let changed = || (**field).clone();
    match field.data_type() {
        _ if schema.release().is_none() => field.clone(),
        DataType::Dictionary(..) => {
            let mut metadata = schema.dictionary().and_then(|values| values.metadata().ok()).unwrap_or_default();
            metadata.extend(field.metadata().iter().map(|(key, value)| (key.clone(), value.clone())));
            changed().with_metadata(metadata).into()
        }
        DataType::Struct(fields) => {
            let fields =
                fields.iter().zip(schema.children()).map(|(field, schema)| with_dictionary_metadata(field, schema));
            changed().with_data_type(DataType::Struct(fields.collect())).into()
        }
        _ => field.clone(),
    }
}

/// A contiguous NumPy array of integers or floats, without a copy.
pub fn borrow(array: &Bound<PyUntypedArray>, nulls: Option<NullBuffer>) -> PyResult<ArrayRef> {
    let dtype = array.dtype();
    match (dtype.kind(), dtype.itemsize()) {
        (b'f', 8) => borrow_as::<Float64Type>(array, nulls),
        (b'f', 4) => borrow_as::<Float32Type>(array, nulls),
        (b'i', 8) => borrow_as::<Int64Type>(array, nulls),
        (b'i', 4) => borrow_as::<Int32Type>(array, nulls),
        (b'i', 2) => borrow_as::<Int16Type>(array, nulls),
        (b'i', 1) => borrow_as::<Int8Type>(array, nulls),
        (b'u', 8) => borrow_as::<UInt64Type>(array, nulls),
        (b'u', 4) => borrow_as::<UInt32Type>(array, nulls),
        (b'u', 2) => borrow_as::<UInt16Type>(array, nulls),
        (b'u', 1) => borrow_as::<UInt8Type>(array, nulls),
        _ => Err(PyTypeError::new_err(format!("an array of {dtype} cannot be borrowed"))),
    }
}

fn borrow_as<T: ArrowPrimitiveType<Native: Element>>(
    array: &Bound<PyUntypedArray>,
    nulls: Option<NullBuffer>,
) -> PyResult<ArrayRef> {
    let readable = array.cast::<PyArray1<T::Native>>()?.try_readonly()?;
    let values = readable.as_slice()?;
    let owner = Arc::new(AssertUnwindSafe(array.clone().unbind()));
    // SAFETY: the buffer keeps the array alive, and NumPy does not move the memory of an array that is referred to.
    let buffer = unsafe { Buffer::from_custom_allocation(NonNull::from(values).cast(), size_of_val(values), owner) };
    Ok(Arc::new(PrimitiveArray::<T>::try_new(buffer.into(), nulls).map_err(unreadable)?))
}
