//! A stored model's file, read a tensor at a time.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use candle_core::quantized::QTensor;
use candle_core::quantized::gguf_file::Content;
use candle_core::{Device, Error, Result, bail};

use crate::matrix::Matrix;

pub(crate) struct GgufFile {
    file: Mutex<File>,
    content: Content,
}

impl GgufFile {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        Ok(Self { content: Content::read(&mut BufReader::new(&file))?, file: Mutex::new(file) })
    }

    pub(crate) fn text(&self, key: &str) -> Result<&String> {
        self.content.metadata.get(key).ok_or_else(|| Error::msg("it is no model"))?.to_string()
    }

    pub(crate) fn tensor(&self, name: &str) -> Result<QTensor> {
        self.content.tensor(&mut *self.file(), name, &Device::Cpu)
    }

    /// A matrix, for the best kernel that this CPU can run.
    pub(crate) fn matrix(&self, name: &str) -> Result<Matrix> {
        let Some(info) = self.content.tensor_infos.get(name) else { bail!("it has no tensor {name}") };
        let start = self.content.tensor_data_offset.saturating_add(info.offset);
        let read = |offset: usize, bytes: &mut [u8]| -> io::Result<()> {
            let mut file = self.file();
            file.seek(SeekFrom::Start(start.saturating_add(offset as u64)))?;
            file.read_exact(bytes)
        };
        match Matrix::tiled(info.ggml_dtype, info.shape.dims2()?, read)? {
            Some(matrix) => Ok(matrix),
            None => Matrix::candle(Arc::new(self.tensor(name)?)),
        }
    }

    fn file(&self) -> MutexGuard<'_, File> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
