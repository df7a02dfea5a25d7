//! Binomial components: the coins of the textbook example.

use faer::Mat;

use super::em::{Components, Em, Outcome, Stop};
use super::gate::ConstantGate;
use crate::{Cancel, Result, simd};

struct Coins<'a> {
    successes: &'a [f64],
    trials: &'a [f64],
    probabilities: Vec<f64>,
}

impl Components for Coins<'_> {
    fn update(&mut self, mass: &Mat<f64>) -> bool {
        for (k, probability) in self.probabilities.iter_mut().enumerate() {
            let mass = mass.col_as_slice(k);
            *probability = simd::dot(mass, self.successes) / simd::dot(mass, self.trials);
        }
        self.probabilities.iter().all(|probability| probability.is_finite())
    }

    /// Without the binomial coefficient, which no parameter touches.
    fn log_density(&self, out: &mut Mat<f64>) {
        let term = |count: f64, chance: f64| if count > 0.0 { count * chance.ln() } else { 0.0 };
        for (k, &probability) in self.probabilities.iter().enumerate() {
            for (i, out) in out.col_as_slice_mut(k).iter_mut().enumerate() {
                let failures = self.trials[i] - self.successes[i];
                *out = term(self.successes[i], probability) + term(failures, 1.0 - probability);
            }
        }
    }
}

/// The parameters at the start and after each step.
pub struct BinomialTrace {
    pub probabilities: Vec<Vec<f64>>,
    pub shares: Vec<Vec<f64>>,
    pub outcome: Outcome,
}

/// Runs EM from `probabilities` and equal shares, which stay equal when `fixed_shares` is set.
/// Each run of trials was seen `counts` times.
pub fn fit(
    successes: &[f64],
    trials: &[f64],
    counts: &[f64],
    probabilities: Vec<f64>,
    fixed_shares: bool,
    stop: Stop,
    cancel: &Cancel,
) -> Result<BinomialTrace> {
    let mass = Mat::zeros(trials.len(), probabilities.len());
    let gate = ConstantGate::equal(probabilities.len(), fixed_shares);
    let mut em = Em::new(Coins { successes, trials, probabilities }, gate, counts, mass);
    em.expect();
    let mut trace = BinomialTrace {
        probabilities: vec![em.components.probabilities.clone()],
        shares: vec![em.gate.shares.clone()],
        outcome: Outcome::OutOfSteps,
    };
    while trace.outcome == Outcome::OutOfSteps && trace.shares.len() <= stop.max_steps {
        trace.outcome = em.run(Stop { max_steps: 1, ..stop }, cancel)?;
        trace.probabilities.push(em.components.probabilities.clone());
        trace.shares.push(em.gate.shares.clone());
    }
    Ok(trace)
}
