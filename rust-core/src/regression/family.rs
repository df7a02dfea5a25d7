//! The loss of each row, as a function of its linear predictors.
//!
//! Arrays hold one output (response or class) after another, each as long as `weights`.

use super::lanes::Lanes;
use crate::simd::{self, inline};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    /// Least squares. With several responses a column enters for all of them or for none.
    Gaussian,
    Binomial,
    Multinomial,
}

/// Keeps the Hessian regular where the classes are separated.
const SMALLEST_VARIANCE: f64 = 1e-12;

impl Family {
    /// The intercept of the model without predictors, given the mean of its output.
    pub(super) fn link(self, mean: f64) -> f64 {
        let share = mean.clamp(SMALLEST_VARIANCE, 1.0 - SMALLEST_VARIANCE);
        match self {
            Self::Gaussian => mean,
            Self::Binomial => (share / (1.0 - share)).ln(),
            Self::Multinomial => share.ln(),
        }
    }

    /// Turns the linear predictors in `fitted` into means, writes the weighted residuals, and
    /// returns the weighted loss. `scratch` holds two values per row.
    pub(super) fn evaluate(
        self,
        y: &[f64],
        weights: &[f64],
        fitted: &mut [f64],
        residuals: &mut [f64],
        scratch: &mut [f64],
    ) -> f64 {
        let rows = weights.len();
        let (losses, totals) = scratch.split_at_mut(rows);
        simd::vectorized(
            #[inline(always)]
            || {
                match self {
                    Self::Gaussian => {}
                    Self::Binomial => logistic(y, fitted, losses, totals),
                    Self::Multinomial => softmax(y, fitted, losses, totals, &mut residuals[..rows]),
                }
                let mut squares = 0.0;
                for ((residuals, y), fitted) in
                    residuals.chunks_mut(rows).zip(y.chunks(rows)).zip(fitted.chunks(rows))
                {
                    for (((residual, y), mean), weight) in
                        residuals.iter_mut().zip(y).zip(fitted).zip(weights)
                    {
                        *residual = weight * (y - mean);
                    }
                    if self == Self::Gaussian {
                        losses
                            .iter_mut()
                            .zip(y)
                            .zip(fitted)
                            .for_each(|((error, y), mean)| *error = y - mean);
                        squares += inline::dot(losses, residuals);
                    }
                }
                if self == Self::Gaussian { 0.5 * squares } else { inline::dot(losses, weights) }
            },
        )
    }

    /// The means of a family with one output.
    #[inline(always)]
    pub(super) fn means(self, links: Lanes) -> Lanes {
        if self == Self::Gaussian {
            return links;
        }
        let mut odds = links;
        for odds in &mut odds.0 {
            *odds = inline::exp(-*odds);
        }
        (odds + 1.0).map(f64::recip)
    }

    /// The second derivative of a row's loss in one linear predictor.
    #[inline(always)]
    pub(super) fn variance(self, mean: f64) -> f64 {
        if self == Self::Gaussian { 1.0 } else { mean * (1.0 - mean) + SMALLEST_VARIANCE }
    }

    /// Multiplies each row's change of linear predictors by its weighted Hessian at `means`.
    pub(super) fn curve(
        self,
        weights: &[f64],
        means: &[f64],
        changes: &mut [f64],
        scratch: &mut [f64],
    ) {
        let rows = weights.len();
        let average = &mut scratch[..rows];
        simd::vectorized(
            #[inline(always)]
            || {
                if self == Self::Multinomial {
                    average.fill(0.0);
                    for (changes, means) in changes.chunks(rows).zip(means.chunks(rows)) {
                        average
                            .iter_mut()
                            .zip(changes)
                            .zip(means)
                            .for_each(|((sum, change), mean)| *sum += mean * change);
                    }
                }
                for (changes, means) in changes.chunks_mut(rows).zip(means.chunks(rows)) {
                    for (((change, &mean), weight), average) in
                        changes.iter_mut().zip(means).zip(weights).zip(&*average)
                    {
                        *change = weight
                            * match self {
                                Self::Multinomial => {
                                    mean * (*change - average) + SMALLEST_VARIANCE * *change
                                }
                                _ => self.variance(mean) * *change,
                            };
                    }
                }
            },
        );
    }
}

// Each exp and ln has a loop of its own: in a longer loop the processor cannot overlap the rows.

#[inline(always)]
fn logistic(y: &[f64], fitted: &mut [f64], losses: &mut [f64], odds: &mut [f64]) {
    for (odds, eta) in odds.iter_mut().zip(&*fitted) {
        *odds = inline::exp(-eta.abs());
    }
    for (loss, odds) in losses.iter_mut().zip(&*odds) {
        *loss = inline::ln(1.0 + odds);
    }
    for (((fitted, loss), y), &odds) in fitted.iter_mut().zip(losses).zip(y).zip(&*odds) {
        let (numerator, positive_part) = if *fitted > 0.0 { (1.0, *fitted) } else { (odds, 0.0) };
        *loss += positive_part - y * *fitted;
        *fitted = numerator / (1.0 + odds);
    }
}

#[inline(always)]
fn softmax(
    y: &[f64],
    fitted: &mut [f64],
    losses: &mut [f64],
    totals: &mut [f64],
    largest: &mut [f64],
) {
    let rows = losses.len();
    largest.copy_from_slice(&fitted[..rows]);
    for etas in fitted.chunks(rows).skip(1) {
        for (largest, &eta) in largest.iter_mut().zip(etas) {
            *largest = largest.max(eta);
        }
    }
    losses.fill(0.0);
    totals.fill(0.0);
    for (etas, y) in fitted.chunks_mut(rows).zip(y.chunks(rows)) {
        for (((eta, y), largest), loss) in etas.iter_mut().zip(y).zip(&*largest).zip(&mut *losses) {
            *eta -= largest;
            *loss -= y * *eta;
        }
        for eta in &mut *etas {
            *eta = inline::exp(*eta);
        }
        inline::axpy(1.0, etas, totals);
    }
    for (loss, total) in losses.iter_mut().zip(&mut *totals) {
        *loss += inline::ln(*total);
        *total = total.recip();
    }
    for odds in fitted.chunks_mut(rows) {
        odds.iter_mut().zip(&*totals).for_each(|(odds, reciprocal)| *odds *= reciprocal);
    }
}
