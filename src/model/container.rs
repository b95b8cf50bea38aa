//! The outside of a model file: named arrays in the safetensors layout, a format version and a checksum.

use bytemuck::Pod;
use safetensors::tensor::{Metadata, TensorInfo};
use safetensors::{Dtype, SafeTensors};

use crate::error::{Error, Result, ensure, invalid};
use crate::runtime::memory;

const FORMAT_KEY: &str = "nearwood";
const FORMAT: u32 = 1;
const CHECKSUM: &str = "~checksum";

const _: () = assert!(cfg!(target_endian = "little"), "arrays are copied to and from the file as they lie in memory");

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    invalid!("the model file is damaged: {cause}")
}

pub trait Element: Pod {
    const DTYPE: Dtype;
}

macro_rules! elements {
    ($($element:ty: $dtype:ident),*) => { $(impl Element for $element { const DTYPE: Dtype = Dtype::$dtype; })* };
}
elements!(u8: U8, u16: U16, u32: U32, f32: F32, f64: F64);

#[derive(Default)]
pub struct Writer<'a> {
    tensors: Vec<(&'static str, Dtype, usize, &'a [u8])>,
}

impl<'a> Writer<'a> {
    pub fn add<T: Element>(&mut self, name: &'static str, cells: &'a [T]) {
        self.tensors.push((name, T::DTYPE, cells.len(), bytemuck::cast_slice(cells)));
    }

    /// The library's own writer cannot report a failed allocation, so only its header is used.
    pub fn finish(mut self) -> Result<Vec<u8>> {
        self.add(CHECKSUM, &[0u8; 4]);
        // The widest elements come first, which keeps all aligned, and the checksum stays last.
        self.tensors.sort_by_key(|&(_, dtype, ..)| std::cmp::Reverse(dtype));
        let mut end = 0;
        let infos = self.tensors.iter().map(|&(name, dtype, len, bytes)| {
            end += bytes.len();
            (name.to_owned(), TensorInfo { dtype, shape: vec![len], data_offsets: (end - bytes.len(), end) })
        });
        let metadata = Metadata::new(Some([(FORMAT_KEY.to_owned(), FORMAT.to_string())].into()), infos.collect());
        let mut header = serde_json::to_vec(&metadata.map_err(damaged)?).map_err(damaged)?;
        header.resize(header.len().next_multiple_of(8), b' ');

        let mut file = memory::with_capacity(8 + header.len() + end)?;
        file.extend((header.len() as u64).to_le_bytes());
        file.extend(header);
        self.tensors.iter().for_each(|(.., bytes)| file.extend_from_slice(bytes));
        file.truncate(file.len() - 4);
        file.extend(crc32fast::hash(&file).to_le_bytes());
        Ok(file)
    }
}

pub struct Reader<'a>(SafeTensors<'a>);

impl<'a> Reader<'a> {
    pub fn new(file: &'a [u8]) -> Result<Self> {
        let foreign = || invalid!("this is not a nearwood model file, or its start is damaged");
        if file.split_last_chunk().is_none_or(|(content, sum)| crc32fast::hash(content).to_le_bytes() != *sum) {
            // Either name shows that the file is ours, so one damaged byte cannot hide that.
            let start = String::from_utf8_lossy(&file[..file.len().min(1024)]);
            let is_ours = [FORMAT_KEY, CHECKSUM].iter().any(|name| start.contains(&format!("\"{name}\":")));
            return Err(if is_ours {
                damaged("its checksum is wrong, so it was changed or cut short")
            } else {
                foreign()
            });
        }
        let (_, header) = SafeTensors::read_metadata(file).map_err(damaged)?;
        let format = header.metadata().as_ref().and_then(|metadata| metadata.get(FORMAT_KEY)).ok_or_else(foreign)?;
        let format: std::num::NonZeroU64 = format.parse().map_err(|_| damaged("its format version is not a number"))?;
        ensure!(
            format.get() <= FORMAT.into(),
            "the model file is too new: its format is {format}, and this nearwood reads up to {FORMAT}. Upgrade nearwood"
        );
        Ok(Self(SafeTensors::deserialize(file).map_err(damaged)?))
    }

    pub fn has<T: Element>(&self, name: &str) -> bool {
        self.0.tensor(name).is_ok_and(|tensor| tensor.dtype() == T::DTYPE)
    }

    pub fn bytes<T: Element>(&self, name: &str) -> Result<&'a [u8]> {
        let tensor = self.0.tensor(name).ok().filter(|tensor| tensor.dtype() == T::DTYPE);
        Ok(tensor.ok_or_else(|| invalid!("it has no {name} of type {}", T::DTYPE))?.data())
    }

    pub fn array<T: Element>(&self, name: &str) -> Result<Vec<T>> {
        memory::from_bytes(self.bytes::<T>(name)?)
    }

    pub fn optional_array<T: Element>(&self, name: &str) -> Result<Option<Vec<T>>> {
        self.0.tensor(name).is_ok().then(|| self.array(name)).transpose()
    }
}
