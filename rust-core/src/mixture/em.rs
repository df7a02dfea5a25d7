//! The one EM loop.

use faer::Mat;

use crate::{Cancel, Result, simd};

/// The distributions that are mixed. `mass[(i, k)]` is row i's weight times its responsibility.
pub trait Components {
    /// Raises the expected penalised log-likelihood; `false` when a component has collapsed.
    fn update(&mut self, mass: &Mat<f64>) -> bool;
    /// Writes the log density of every row under every component.
    fn log_density(&self, out: &mut Mat<f64>);
    fn penalty(&self) -> f64 {
        0.0
    }
}

/// The mixing probabilities.
pub trait Gate {
    /// Raises the expected penalised log-likelihood.
    fn update(&mut self, mass: &Mat<f64>);
    fn add_log_prior(&self, out: &mut Mat<f64>);
    fn penalty(&self) -> f64 {
        0.0
    }
}

/// EM ends once the objective moves by less than `relative (|objective| + 1) + absolute`.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    pub max_steps: usize,
    pub relative: f64,
    pub absolute: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Converged,
    OutOfSteps,
    Collapsed,
}

/// Turns each row of `scores` into probabilities, and writes its log-sum-exp to `log_totals`.
pub fn softmax(scores: &mut Mat<f64>, log_totals: &mut [f64], scratch: &mut [f64]) {
    let peaks = scratch;
    simd::vectorized(
        #[inline(always)]
        || {
            peaks.copy_from_slice(scores.col_as_slice(0));
            for k in 1..scores.ncols() {
                for (peak, &score) in peaks.iter_mut().zip(scores.col_as_slice(k)) {
                    *peak = if score > *peak { score } else { *peak };
                }
            }
            log_totals.fill(0.0);
            for k in 0..scores.ncols() {
                let column = scores.col_as_slice_mut(k);
                // Products of these must not become subnormal, which is very slow.
                column.iter_mut().zip(&*peaks).for_each(|(s, peak)| *s = (*s - peak).max(-200.0));
                for score in &mut *column {
                    *score = simd::inline::exp(*score);
                }
                simd::inline::axpy(1.0, column, log_totals);
            }
            log_totals.iter_mut().for_each(|total| *total = total.recip());
            for k in 0..scores.ncols() {
                for (value, inverse) in scores.col_as_slice_mut(k).iter_mut().zip(&*log_totals) {
                    *value *= inverse;
                }
            }
            for (total, peak) in log_totals.iter_mut().zip(&*peaks) {
                *total = peak - simd::inline::ln(*total);
            }
        },
    );
}

/// A mixture on its way up the penalised likelihood.
pub struct Em<'a, C, G> {
    pub components: C,
    pub gate: G,
    pub mass: Mat<f64>,
    pub log_likelihood: f64,
    /// The objective after each step.
    pub trace: Vec<f64>,
    weights: &'a [f64],
    log_totals: Vec<f64>,
    scratch: Vec<f64>,
}

impl<'a, C: Components, G: Gate> Em<'a, C, G> {
    /// Starts from `mass`; to start from the parameters instead, call [`Em::expect`] next.
    pub fn new(components: C, gate: G, weights: &'a [f64], mass: Mat<f64>) -> Self {
        Self {
            components,
            gate,
            mass,
            log_likelihood: f64::NEG_INFINITY,
            trace: Vec::new(),
            weights,
            log_totals: vec![0.0; weights.len()],
            scratch: vec![0.0; weights.len()],
        }
    }

    pub fn objective(&self) -> f64 {
        self.log_likelihood - self.components.penalty() - self.gate.penalty()
    }

    /// The E-step.
    pub fn expect(&mut self) {
        self.components.log_density(&mut self.mass);
        self.gate.add_log_prior(&mut self.mass);
        softmax(&mut self.mass, &mut self.log_totals, &mut self.scratch);
        self.log_likelihood = simd::dot(self.weights, &self.log_totals);
        for k in 0..self.mass.ncols() {
            for (mass, weight) in self.mass.col_as_slice_mut(k).iter_mut().zip(self.weights) {
                *mass *= weight;
            }
        }
    }

    /// Alternates M-steps and E-steps.
    pub fn run(&mut self, stop: Stop, cancel: &Cancel) -> Result<Outcome> {
        for _ in 0..stop.max_steps {
            cancel.check()?;
            let before = self.objective();
            if !self.components.update(&self.mass) {
                return Ok(Outcome::Collapsed);
            }
            self.gate.update(&self.mass);
            self.expect();
            let after = self.objective();
            if !after.is_finite() {
                return Ok(Outcome::Collapsed);
            }
            self.trace.push(after);
            if (after - before).abs() < stop.relative * (after.abs() + 1.0) + stop.absolute {
                return Ok(Outcome::Converged);
            }
        }
        Ok(Outcome::OutOfSteps)
    }
}
