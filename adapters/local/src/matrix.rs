//! A quantised matrix, laid out for the best kernel that this CPU can run.

use std::io::{self, Read};
use std::sync::Arc;

use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
use candle_core::{Device, Module, Result, Tensor};

pub(crate) enum Matrix {
    /// For any CPU. On Arm, candle picks the vector instructions at run time.
    Candle { weights: QMatMul, width: usize },
    #[cfg(target_arch = "x86_64")]
    Avx2(crate::avx2::Tiles),
}

impl Matrix {
    /// `None` unless Bactrian has a kernel of its own for it. `read` gives the stored bytes from an offset on.
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "only x86-64 has such a kernel"))]
    pub(crate) fn tiled(
        format: GgmlDType,
        shape: (usize, usize),
        read: impl Fn(usize, &mut [u8]) -> io::Result<()> + Sync,
    ) -> io::Result<Option<Self>> {
        #[cfg(target_arch = "x86_64")]
        if format == GgmlDType::Q8_0 {
            return Ok(crate::avx2::Tiles::new(shape, read)?.map(Self::Avx2));
        }
        Ok(None)
    }

    pub(crate) fn of(weights: Arc<QTensor>) -> Result<Self> {
        let stored = weights.data()?;
        let read = |offset, bytes: &mut [u8]| stored.get(offset..).unwrap_or_default().read_exact(bytes);
        Self::tiled(weights.dtype(), weights.shape().dims2()?, read)?.map_or_else(|| Self::candle(weights.clone()), Ok)
    }

    pub(crate) fn candle(weights: Arc<QTensor>) -> Result<Self> {
        Ok(Self::Candle { width: weights.shape().dims2()?.1, weights: QMatMul::from_arc(weights)? })
    }

    /// The product with each row of `batch`.
    pub(crate) fn apply(&self, batch: &[f32]) -> Result<Vec<f32>> {
        match self {
            Self::Candle { weights, width } => {
                weights.forward(&Tensor::from_slice(batch, ((), *width), &Device::Cpu)?)?.flatten_all()?.to_vec1()
            }
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(tiles) => Ok(tiles.apply(batch)),
        }
    }
}
