//! Arithmetic that the compiler can turn into vector instructions.

/// The width of the vectors that attention works on, and so the tokens in a page.
pub(crate) const LANES: usize = 32;

/// Adding this to a small number leaves the nearest integer in its low bits. Unlike a cast, that vectorises.
pub(crate) const ROUNDER: f32 = 12_582_912.0;

/// Runs `work`, compiled for AVX2 if the CPU has it. Other architectures have their vectors on by default.
pub(crate) fn vectorised(work: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V3::try_new() {
        return simd.vectorize(work);
    }
    work();
}

/// e to the power of `x`, to about six digits. `x` is clamped to ±50, which keeps out infinity, and the subnormal
/// numbers that some CPUs multiply very slowly.
#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    // ln 2 in two parts, of which the first is short enough to be multiplied exactly.
    const LN_2: [f32; 2] = [355.0 / 512.0, (std::f64::consts::LN_2 - 355.0 / 512.0) as f32];
    let x = x.clamp(-50.0, 50.0);
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * LN_2[0] - (rounded - ROUNDER) * LN_2[1];
    let terms = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let series = terms.into_iter().fold(1.0 / 720.0, |sum, term| sum * rest + term);
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}
