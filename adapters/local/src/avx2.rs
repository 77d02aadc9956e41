//! A tiled Q8_0 product for CPUs with AVX2.
//!
//! candle has one only for VNNI. That one holds a second copy of the weights and rounds its inputs to 8 bits, so a
//! request would get different replies on different x86 machines.
//!
//! Here inputs are rounded to 16 bits, so one `madd` multiplies two of them with the weights of eight outputs, and
//! nothing has to be summed across a vector.
#![expect(clippy::indexing_slicing, reason = "indices are bounded by the constants that size the arrays")]

use std::arch::x86_64::{__m256, __m256i, _MM_HINT_T0};
use std::io;

use half::f16;
use pulp::cast;
use pulp::x86::V3;
use rayon::prelude::*;

use crate::vector::ROUNDER;

/// The numbers that share a scale in Q8_0, which stores the scale as an `f16` and then a byte for each.
const BLOCK: usize = 32;
const BLOCK_BYTES: usize = 2 + BLOCK;
/// The outputs of a tile: two vectors.
const TILE: usize = 16;
/// The tokens that share each load of weights. Their sums fill half of the registers.
const GROUP: usize = 4;
/// How many blocks ahead the weights are fetched for a single token, which waits for memory and not for arithmetic.
const AHEAD: usize = 4;

/// One block of each of a tile's outputs.
#[derive(Clone, Copy, Default)]
struct WeightBlock {
    scales: [[f32; 8]; 2],
    /// By pair of inputs, vector and output.
    pairs: [[[[u8; 2]; 8]; 2]; BLOCK / 2],
}

/// One block of one token's inputs.
#[derive(Clone, Copy, Default)]
struct InputBlock {
    scale: f32,
    pairs: [i32; BLOCK / 2],
}

pub(crate) struct Tiles {
    simd: V3,
    tiles: Vec<Vec<WeightBlock>>,
    width: usize,
}

impl Tiles {
    /// `None` if the CPU or the matrix does not suit this kernel. It is read a tile at a time, so that loading touches
    /// no memory but what it keeps.
    pub(crate) fn new(
        (outputs, width): (usize, usize),
        read: impl Fn(usize, &mut [u8]) -> io::Result<()> + Sync,
    ) -> io::Result<Option<Self>> {
        let fits = |size: usize, unit| (1..1 << 24).contains(&size) && size.is_multiple_of(unit);
        let Some(simd) = V3::try_new().filter(|_| fits(outputs, TILE) && fits(width, BLOCK)) else { return Ok(None) };
        let tiles = (0..outputs / TILE).into_par_iter().map_init(
            || vec![0; TILE * width / BLOCK * BLOCK_BYTES],
            |bytes, index| read(index * bytes.len(), bytes).map(|()| interleave(bytes.as_chunks().0)),
        );
        Ok(Some(Self { simd, tiles: tiles.collect::<io::Result<_>>()?, width }))
    }

    pub(crate) fn apply(&self, batch: &[f32]) -> Vec<f32> {
        if batch.len() == self.width { self.multiply::<1>(batch) } else { self.multiply::<GROUP>(batch) }
    }

    fn multiply<const N: usize>(&self, batch: &[f32]) -> Vec<f32> {
        let (simd, tokens) = (self.simd, batch.len() / self.width);
        let groups: Vec<Vec<[InputBlock; N]>> = batch.par_chunks(N * self.width).map(|rows| self.group(rows)).collect();
        let mut by_tile = vec![[[0.0; TILE]; N]; self.tiles.len() * groups.len()];
        by_tile.par_chunks_mut(groups.len()).zip(&self.tiles).for_each(|(products, tile)| {
            for (product, group) in products.iter_mut().zip(&groups) {
                *product = simd.vectorize(
                    #[inline(always)]
                    || multiply_tile(simd, tile, group),
                );
            }
        });
        let mut by_token = vec![[0.0; TILE]; tokens * self.tiles.len()];
        by_token.par_chunks_mut(self.tiles.len()).enumerate().for_each(|(token, row)| {
            let tiles = by_tile.chunks_exact(groups.len());
            row.iter_mut().zip(tiles).for_each(|(outputs, products)| *outputs = products[token / N][token % N]);
        });
        by_token.into_flattened()
    }

    /// Rounds up to `N` tokens' inputs, and puts them side by side.
    fn group<const N: usize>(&self, rows: &[f32]) -> Vec<[InputBlock; N]> {
        let mut group = vec![[InputBlock::default(); N]; self.width / BLOCK];
        for (token, row) in rows.chunks_exact(self.width).enumerate() {
            for (side_by_side, block) in group.iter_mut().zip(row.as_chunks().0) {
                side_by_side[token] = self.simd.vectorize(
                    #[inline(always)]
                    || round(block),
                );
            }
        }
        group
    }
}

fn interleave(blocks: &[[u8; BLOCK_BYTES]]) -> Vec<WeightBlock> {
    let mut tile = vec![WeightBlock::default(); blocks.len() / TILE];
    for (output, row) in blocks.chunks_exact(tile.len()).enumerate() {
        let (vector, lane) = (output / 8, output % 8);
        for (weights, [low, high, numbers @ ..]) in tile.iter_mut().zip(row) {
            weights.scales[vector][lane] = f16::from_le_bytes([*low, *high]).to_f32_const();
            weights.pairs.iter_mut().zip(numbers.as_chunks().0).for_each(|(pairs, pair)| pairs[vector][lane] = *pair);
        }
    }
    tile
}

#[inline(always)]
fn round(block: &[f32; BLOCK]) -> InputBlock {
    // Positive floats are ordered like their bits, and a maximum of integers vectorises.
    let most = f32::from_bits(block.iter().fold(0, |most, number| most.max(number.abs().to_bits())));
    let scale = (most / f32::from(i16::MAX)).max(f32::MIN_POSITIVE);
    let mut rounded = [0; BLOCK];
    for index in 0..BLOCK {
        rounded[index] = (block[index] / scale + ROUNDER).to_bits() as i16;
    }
    InputBlock { scale, pairs: cast(rounded) }
}

#[inline(always)]
fn multiply_tile<const N: usize>(simd: V3, tile: &[WeightBlock], group: &[[InputBlock; N]]) -> [[f32; TILE]; N] {
    let V3 { sse, avx, avx2, fma, .. } = simd;
    let mut totals: [[__m256; 2]; N] = [[avx._mm256_setzero_ps(); 2]; N];
    for (weights, inputs) in tile.iter().zip(group) {
        if N == 1 {
            let ahead: *const i8 = std::ptr::from_ref(weights).wrapping_add(AHEAD).cast();
            for line in 0..size_of::<WeightBlock>() / 64 {
                sse._mm_prefetch::<_MM_HINT_T0>(ahead.wrapping_add(line * 64));
            }
        }
        // At most 32 * 2^7 * 2^15, so they cannot overflow.
        let mut sums: [[__m256i; 2]; N] = [[avx._mm256_setzero_si256(); 2]; N];
        for (pair, [low, high]) in weights.pairs.iter().enumerate() {
            let wide = [avx2._mm256_cvtepi8_epi16(cast(*low)), avx2._mm256_cvtepi8_epi16(cast(*high))];
            for token in 0..N {
                let input = avx._mm256_set1_epi32(inputs[token].pairs[pair]);
                for (sum, wide) in sums[token].iter_mut().zip(&wide) {
                    *sum = avx2._mm256_add_epi32(*sum, avx2._mm256_madd_epi16(*wide, input));
                }
            }
        }
        for token in 0..N {
            for vector in 0..2 {
                let scale = avx._mm256_mul_ps(cast(weights.scales[vector]), avx._mm256_set1_ps(inputs[token].scale));
                let sum = avx._mm256_cvtepi32_ps(sums[token][vector]);
                totals[token][vector] = fma._mm256_fmadd_ps(sum, scale, totals[token][vector]);
            }
        }
    }
    totals.map(cast)
}
