//! One row's predictive distribution: a mixture of normals.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

/// A component lighter than this changes no score.
const NEGLIGIBLE: f64 = 1e-6;

#[derive(Default)]
pub struct NormalMixture {
    /// The share, mean and sigma of each component.
    parts: Vec<(f64, f64, f64)>,
}

fn normal_cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z * FRAC_1_SQRT_2)
}

fn normal_density(z: f64) -> f64 {
    (-0.5 * z * z).exp() / TAU.sqrt()
}

/// E|X| for X normal.
fn mean_distance(mean: f64, sigma: f64) -> f64 {
    let z = mean / sigma;
    if z.abs() > 6.0 {
        return mean.abs();
    }
    mean * (2.0 * normal_cdf(z) - 1.0) + 2.0 * sigma * normal_density(z)
}

impl NormalMixture {
    /// Becomes the mixture whose shares are the softmax of `scores`.
    pub fn set(&mut self, scores: &[f64], means: &[f64], sigma: &[f64]) {
        let peak = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let all = scores.iter().zip(means).zip(sigma);
        self.parts.clear();
        self.parts.extend(all.map(|((score, &mean), &sigma)| ((score - peak).exp(), mean, sigma)));
        let scale = self.parts.iter().map(|part| part.0).sum::<f64>().recip();
        self.parts.iter_mut().for_each(|part| part.0 *= scale);
    }

    /// The components heavier than `cutoff`.
    fn parts(&self, cutoff: f64) -> impl Iterator<Item = (f64, f64, f64)> {
        self.parts.iter().copied().filter(move |part| part.0 > cutoff)
    }

    pub fn mean(&self) -> f64 {
        self.parts.iter().map(|(share, mean, _)| share * mean).sum()
    }

    pub fn density(&self, y: f64) -> f64 {
        let part = |(share, mean, sigma): (f64, f64, f64)| {
            share * normal_density((y - mean) / sigma) / sigma
        };
        self.parts(NEGLIGIBLE).map(part).sum()
    }

    /// The continuous ranked probability score of `y`: E|Y - y| - E|Y - Y'| / 2.
    pub fn crps(&self, y: f64) -> f64 {
        let mut score = 0.0;
        for (position, (share, mean, sigma)) in self.parts(NEGLIGIBLE).enumerate() {
            score += share * (mean_distance(mean - y, sigma) - share * sigma * (2.0 / TAU).sqrt());
            for (other_share, other_mean, other_sigma) in self.parts(NEGLIGIBLE).take(position) {
                if share * other_share < NEGLIGIBLE {
                    continue;
                }
                let spread = (sigma * sigma + other_sigma * other_sigma).sqrt();
                score -= share * other_share * mean_distance(mean - other_mean, spread);
            }
        }
        score
    }

    /// The y whose distribution function equals that of a standard normal at `z`.
    pub fn quantile(&self, z: f64) -> f64 {
        // Mirrored so that the tail in question is the lower one, where precision lasts.
        let sign = if z > 0.0 { -1.0 } else { 1.0 };
        let (z, target) = (sign * z, normal_cdf(sign * z));
        let parts =
            || self.parts(1e-12 * target).map(|(share, mean, sigma)| (share, sign * mean, sigma));
        // The root lies between the components' own quantiles, mostly near the heaviest one's.
        let (mut low, mut high, mut y, mut heaviest) = (f64::INFINITY, f64::NEG_INFINITY, 0.0, 0.0);
        for (share, mean, sigma) in parts() {
            let own = mean + sigma * z;
            (low, high) = (low.min(own), high.max(own));
            if share > heaviest {
                (y, heaviest) = (own, share);
            }
        }
        for _ in 0..200 {
            let (mut excess, mut density) = (-target, 0.0);
            for (share, mean, sigma) in parts() {
                let score = (y - mean) / sigma;
                excess += share * normal_cdf(score);
                density += share * normal_density(score) / sigma;
            }
            *(if excess > 0.0 { &mut high } else { &mut low }) = y;
            let newton = y - excess / density;
            let next = if low < newton && newton < high { newton } else { low.midpoint(high) };
            if excess.abs() <= 1e-11 * target || next == y {
                break;
            }
            y = next;
        }
        sign * y
    }
}
