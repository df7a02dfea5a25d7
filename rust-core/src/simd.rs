//! Vector kernels, compiled for the widest instructions that the processor has at run time.
//!
//! They are branch-free loops in a fixed order, so every processor gives the same bits.

/// Runs `work` with wide instructions enabled. Only inlined code benefits: mark the closure
/// `#[inline(always)]` and call the kernels of [`inline`] from it.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    vectorized(
        #[inline(always)]
        || inline::dot(a, b),
    )
}

pub fn sum(values: &[f64]) -> f64 {
    vectorized(
        #[inline(always)]
        || inline::sum_pairs(values, values, |value, _| value),
    )
}

/// `y += factor * x`.
pub fn axpy(factor: f64, x: &[f64], y: &mut [f64]) {
    vectorized(
        #[inline(always)]
        || inline::axpy(factor, x, y),
    );
}

/// See [`inline::exp`].
pub fn exp_in_place(values: &mut [f64]) {
    vectorized(
        #[inline(always)]
        || {
            for value in values {
                *value = inline::exp(*value)
            }
        },
    );
}

/// See [`inline::ln`].
pub fn ln_in_place(values: &mut [f64]) {
    vectorized(
        #[inline(always)]
        || {
            for value in values {
                *value = inline::ln(*value)
            }
        },
    );
}

/// `y += sum of factor * column`; every column is at least as long as `y`.
pub fn add_columns<'a>(terms: impl Iterator<Item = (f64, &'a [f64])>, y: &mut [f64]) {
    vectorized(
        #[inline(always)]
        || inline::add_columns(terms, y),
    );
}

/// The kernels without their dispatch, for use inside [`vectorized`].
pub mod inline {
    use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

    /// ln 2 in two parts; the first has trailing zero bits, so its multiples are exact.
    const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
    const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
    /// Adding 1.5 * 2^52 rounds to an integer, which lands in the low bits.
    const ROUNDER: f64 = 6_755_399_441_055_744.0;

    /// The sum of `term(a_i, b_i)`, over independent accumulators.
    #[inline(always)]
    pub fn sum_pairs(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
        let length = a.len().min(b.len());
        let ((a_quads, a_rest), (b_quads, b_rest)) =
            (a[..length].as_chunks::<4>(), b[..length].as_chunks::<4>());
        let ((a_blocks, a_quads), (b_blocks, b_quads)) =
            (a_quads.as_chunks::<4>(), b_quads.as_chunks::<4>());
        let mut lanes = [0.0; 4];
        if !a_blocks.is_empty() {
            let mut wide = [0.0; 16];
            for (a, b) in a_blocks.iter().zip(b_blocks) {
                let (a, b) = (a.as_flattened(), b.as_flattened());
                for lane in 0..16 {
                    wide[lane] += term(a[lane], b[lane]);
                }
            }
            // Without the barrier the compiler shapes the loop after this sum, in narrow vectors.
            let wide = std::hint::black_box(wide);
            lanes = std::array::from_fn(|i| (wide[i] + wide[i + 4]) + (wide[i + 8] + wide[i + 12]));
        }
        for (a, b) in a_quads.iter().zip(b_quads) {
            for lane in 0..4 {
                lanes[lane] += term(a[lane], b[lane]);
            }
        }
        let mut total = (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
        for (&a, &b) in a_rest.iter().zip(b_rest) {
            total += term(a, b);
        }
        total
    }

    #[inline(always)]
    pub fn dot(a: &[f64], b: &[f64]) -> f64 {
        sum_pairs(a, b, |a, b| a * b)
    }

    #[inline(always)]
    pub fn axpy(factor: f64, x: &[f64], y: &mut [f64]) {
        for (y, x) in y.iter_mut().zip(x) {
            *y += factor * x;
        }
    }

    /// Four columns at a time, which quarters the traffic on `y`.
    #[inline(always)]
    pub fn add_columns<'a>(terms: impl Iterator<Item = (f64, &'a [f64])>, y: &mut [f64]) {
        let mut held: [(f64, &[f64]); 4] = [(0.0, &[]); 4];
        let mut count = 0;
        for term in terms {
            held[count] = term;
            count += 1;
            if count == 4 {
                let [(f0, x0), (f1, x1), (f2, x2), (f3, x3)] = held;
                for ((((y, x0), x1), x2), x3) in y.iter_mut().zip(x0).zip(x1).zip(x2).zip(x3) {
                    *y += (f0 * x0 + f1 * x1) + (f2 * x2 + f3 * x3);
                }
                count = 0;
            }
        }
        for &(factor, x) in &held[..count] {
            axpy(factor, x, y);
        }
    }

    /// Horner's rule in x^2 on the even and the odd terms, which halves the dependency chain.
    #[inline(always)]
    fn polynomial<const N: usize>(x: f64, pairs: [[f64; 2]; N]) -> f64 {
        let square = x * x;
        let [mut even, mut odd] = pairs[N - 1];
        for i in (0..N - 1).rev() {
            even = even * square + pairs[i][0];
            odd = odd * square + pairs[i][1];
        }
        even + x * odd
    }

    /// e^x to a few units in the last place. It is 0 below -708 and saturates above 709.
    #[inline(always)]
    pub fn exp(x: f64) -> f64 {
        const TAYLOR: [[f64; 2]; 6] = [
            [1.0, 1.0 / 2.0],
            [1.0 / 6.0, 1.0 / 24.0],
            [1.0 / 120.0, 1.0 / 720.0],
            [1.0 / 5_040.0, 1.0 / 40_320.0],
            [1.0 / 362_880.0, 1.0 / 3_628_800.0],
            [1.0 / 39_916_800.0, 1.0 / 479_001_600.0],
        ];
        let clamped = x.clamp(-708.0, 709.0);
        let rounded = clamped * LOG2_E + ROUNDER;
        let power = rounded - ROUNDER;
        let rest = (clamped - power * LN_2_HIGH) - power * LN_2_LOW;
        let scale = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
        (1.0 + rest * polynomial(rest, TAYLOR)) * if x < -708.0 { 0.0 } else { scale }
    }

    /// ln x to a few units in the last place, for finite x of at least `f64::MIN_POSITIVE`.
    /// Zero gives about -709, so that `0 * ln 0` is 0.
    #[inline(always)]
    pub fn ln(x: f64) -> f64 {
        const ATANH: [[f64; 2]; 5] = [
            [2.0, 2.0 / 3.0],
            [2.0 / 5.0, 2.0 / 7.0],
            [2.0 / 9.0, 2.0 / 11.0],
            [2.0 / 13.0, 2.0 / 15.0],
            [2.0 / 17.0, 2.0 / 19.0],
        ];
        // x = 2^power * mantissa, with the mantissa between sqrt(1/2) and sqrt(2).
        let bits = x.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
        let power = f64::from_bits(ROUNDER.to_bits() + (bits >> 52)) - (ROUNDER + 1023.0);
        let mantissa = f64::from_bits((bits & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
        let ratio = (mantissa - 1.0) / (mantissa + 1.0);
        power * LN_2_HIGH + (ratio * polynomial(ratio * ratio, ATANH) + power * LN_2_LOW)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_and_ln_match_the_standard_library() {
        let inputs: Vec<f64> = (-7000..7000).map(|i| f64::from(i) * 0.1003).collect();
        let mut values = inputs.clone();
        exp_in_place(&mut values);
        for (x, value) in inputs.iter().zip(&values) {
            assert!((value / x.exp() - 1.0).abs() < 1e-15, "exp({x})");
        }
        let mut logs = values.clone();
        ln_in_place(&mut logs);
        for (x, log) in values.iter().zip(&logs) {
            assert!((log - x.ln()).abs() <= 1e-15 * x.ln().abs(), "ln({x})");
        }
        assert_eq!(inline::exp(f64::NEG_INFINITY), 0.0);
    }

    #[test]
    fn sums_cover_every_length() {
        for length in 0..70 {
            let a: Vec<f64> = (0..length).map(f64::from).collect();
            assert_eq!(dot(&a, &a), a.iter().map(|x| x * x).sum::<f64>());
            let mut y = vec![0.0; a.len()];
            add_columns((1..=6).map(|i| (f64::from(i), &a[..])), &mut y);
            assert_eq!(sum(&y), 21.0 * sum(&a));
        }
    }
}
