//! A quantised matrix, laid out for the best kernel that this CPU can run.

use std::sync::Arc;

use candle_core::quantized::{QMatMul, QTensor};
use candle_core::{Device, Module, Result, Tensor};

pub(crate) enum Matrix {
    /// For any CPU. On Arm, candle picks the vector instructions at run time.
    Candle { weights: QMatMul, width: usize },
    #[cfg(target_arch = "x86_64")]
    Avx2(crate::avx2::Tiles),
}

impl Matrix {
    pub(crate) fn new(weights: Arc<QTensor>) -> Result<Self> {
        #[cfg(target_arch = "x86_64")]
        if let Some(tiles) = crate::avx2::Tiles::new(&weights)? {
            return Ok(Self::Avx2(tiles));
        }
        Self::candle(weights)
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
