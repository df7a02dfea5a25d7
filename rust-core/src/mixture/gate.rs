//! Mixing probabilities: constant shares, or an l1-penalised softmax of the predictors.

use faer::Mat;

use super::em::{Gate, softmax};
use super::rows::{Entry, Gram, Rows};
use crate::quadratic::{Problem, Solver};
use crate::simd;

/// The gate's ridge as a share of its l1 penalty; it makes the solution unique.
pub const RIDGE: f64 = 0.02;

pub struct ConstantGate {
    pub shares: Vec<f64>,
    fixed: bool,
}

impl ConstantGate {
    pub fn equal(components: usize, fixed: bool) -> Self {
        Self { shares: vec![1.0 / components as f64; components], fixed }
    }
}

impl Gate for ConstantGate {
    fn update(&mut self, mass: &Mat<f64>) {
        if !self.fixed {
            let total = mass.sum();
            for (k, share) in self.shares.iter_mut().enumerate() {
                *share = simd::sum(mass.col_as_slice(k)) / total;
            }
        }
    }

    fn add_log_prior(&self, out: &mut Mat<f64>) {
        for (k, share) in self.shares.iter().enumerate() {
            let log_share = share.ln();
            out.col_as_slice_mut(k).iter_mut().for_each(|value| *value += log_share);
        }
    }
}

/// Each update is one proximal Newton step, shortened until the objective rises.
pub struct SoftmaxGate<'a> {
    /// One column per component.
    pub coef: Mat<f64>,
    rows: &'a Rows,
    /// The penalty on the summed log-likelihood.
    alpha: f64,
    scores: Mat<f64>,
    probabilities: Mat<f64>,
    log_totals: Vec<f64>,
    scratch: Vec<f64>,
    residuals: Mat<f64>,
    gradient: Mat<f64>,
    step: NewtonStep,
}

impl<'a> SoftmaxGate<'a> {
    pub fn new(rows: &'a Rows, alpha: f64, coef: Mat<f64>) -> Self {
        let (count, components) = (rows.count(), coef.ncols());
        let mut gate = Self {
            coef,
            rows,
            alpha,
            scores: Mat::zeros(count, components),
            probabilities: Mat::zeros(count, components),
            log_totals: vec![0.0; count],
            scratch: vec![0.0; count],
            residuals: Mat::zeros(count, components),
            gradient: Mat::zeros(rows.terms(), components),
            step: NewtonStep::default(),
        };
        gate.evaluate();
        gate
    }

    fn evaluate(&mut self) {
        self.rows.predict(&self.coef, &mut self.scores);
        self.probabilities.copy_from(&self.scores);
        softmax(&mut self.probabilities, &mut self.log_totals, &mut self.scratch);
    }

    /// The gate's part of the expected penalised log-likelihood.
    fn value(&self, mass: &Mat<f64>) -> f64 {
        let linear = |k| simd::dot(mass.col_as_slice(k), self.scores.col_as_slice(k));
        (0..mass.ncols()).map(linear).sum::<f64>()
            - simd::dot(&self.rows.weights, &self.log_totals)
            - self.penalty()
    }

    /// Takes one step and returns its gain.
    pub fn improve(&mut self, mass: &Mat<f64>) -> f64 {
        for k in 0..mass.ncols() {
            let expected = self.probabilities.col_as_slice(k).iter().zip(&self.rows.weights);
            let residuals = self.residuals.col_as_slice_mut(k).iter_mut().zip(mass.col_as_slice(k));
            for ((residual, mass), (probability, weight)) in residuals.zip(expected) {
                *residual = mass - weight * probability;
            }
        }
        self.rows.weighted_sums(&self.residuals, &mut self.gradient);
        self.step.choose_variables(self.rows, &self.coef, &self.gradient, self.alpha);
        self.step.build_hessian(self.rows, &self.probabilities, self.alpha);
        self.step.solve(&self.gradient, self.alpha);

        let before = self.value(mass);
        for length in [1.0, 0.4, 0.1, 0.02, 0.002] {
            self.step.apply(length, &mut self.coef);
            self.evaluate();
            let gain = self.value(mass) - before;
            if gain >= 0.0 {
                self.step.damping *= if length == 1.0 { 0.3 } else { 1.0 / length };
                return gain;
            }
        }
        self.step.damping *= 1e3;
        self.step.apply(0.0, &mut self.coef);
        self.evaluate();
        0.0
    }
}

impl Gate for SoftmaxGate<'_> {
    fn update(&mut self, mass: &Mat<f64>) {
        if mass.ncols() > 1 {
            self.improve(mass);
        }
    }

    fn add_log_prior(&self, out: &mut Mat<f64>) {
        for k in 0..out.ncols() {
            let priors = self.scores.col_as_slice(k).iter().zip(&self.log_totals);
            for (value, (score, total)) in out.col_as_slice_mut(k).iter_mut().zip(priors) {
                *value += score - total;
            }
        }
    }

    fn penalty(&self) -> f64 {
        let slopes = self.coef.get(1.., ..);
        self.alpha * (slopes.norm_l1() + 0.5 * RIDGE * slopes.squared_norm_l2())
    }
}

/// The quadratic model of the gate's objective, on the variables that may move.
#[derive(Default)]
struct NewtonStep {
    /// Added to the Hessian's diagonal; it grows when a full step fails.
    damping: f64,
    /// The (term, component) of each variable, component by component.
    variables: Vec<(usize, usize)>,
    /// Where each component's variables begin, and where the last one's end.
    offsets: Vec<usize>,
    start: Vec<f64>,
    target: Vec<f64>,
    hessian: Vec<f64>,
    cross: Vec<f64>,
    l1: Vec<f64>,
    l2: Vec<f64>,
    pairs: Vec<Vec<Entry>>,
    sums: Gram,
    solver: Solver,
}

impl NewtonStep {
    fn choose_variables(&mut self, rows: &Rows, coef: &Mat<f64>, gradient: &Mat<f64>, alpha: f64) {
        self.variables.clear();
        self.offsets.clear();
        for k in 0..coef.ncols() {
            self.offsets.push(self.variables.len());
            let moves = |&&a: &&usize| {
                a == 0 || coef[(a, k)] != 0.0 || gradient[(a, k)].abs() > 0.7 * alpha
            };
            self.variables.extend(rows.gate_terms.iter().filter(moves).map(|&a| (a, k)));
        }
        self.offsets.push(self.variables.len());
        self.start.clear();
        self.start.extend(self.variables.iter().map(|&place| coef[place]));
    }

    /// The Hessian is a sum over pairs of components, and a row counts only for the few pairs
    /// between which the gate hesitates.
    fn build_hessian(&mut self, rows: &Rows, probabilities: &Mat<f64>, alpha: f64) {
        let (components, size) = (probabilities.ncols(), self.variables.len());
        let cutoff = (0.1 * alpha / rows.count() as f64).clamp(1e-7, 1e-3);
        self.pairs.resize_with(components * components, Vec::new);
        self.pairs.iter_mut().for_each(Vec::clear);
        let mut likely = vec![(0, 0.0); components + 1];
        for (i, weight) in rows.weights.iter().enumerate() {
            let mut count = 0;
            for (k, &probability) in probabilities.row(i).iter().enumerate() {
                likely[count] = (k, probability);
                count += usize::from(probability > cutoff);
            }
            for (position, &(k, first)) in likely[..count].iter().enumerate() {
                for &(l, second) in &likely[..position] {
                    if first * second > cutoff {
                        self.pairs[k * components + l].push((i, weight * first * second));
                    }
                }
            }
        }

        self.hessian.clear();
        self.hessian.resize(size * size, 0.0);
        for (pair, entries) in self.pairs.iter().enumerate().filter(|(_, e)| !e.is_empty()) {
            rows.gram(entries, &mut self.sums);
            let (k, l) = (pair / components, pair % components);
            for (first, second, sign) in [(k, k, 1.0), (l, l, 1.0), (k, l, -1.0), (l, k, -1.0)] {
                let span = self.offsets[second]..self.offsets[second + 1];
                for u in self.offsets[first]..self.offsets[first + 1] {
                    let line = &mut self.hessian[u * size..][span.clone()];
                    for (cell, &(b, _)) in line.iter_mut().zip(&self.variables[span.clone()]) {
                        *cell += sign * self.sums.at(self.variables[u].0, b);
                    }
                }
            }
        }
        self.damping = self.damping.clamp(10.0 * cutoff, 1e9);
        self.hessian.iter_mut().step_by(size + 1).for_each(|cell| *cell += self.damping);
    }

    fn solve(&mut self, gradient: &Mat<f64>, alpha: f64) {
        self.cross.clear();
        self.l1.clear();
        self.l2.clear();
        for (&place, line) in self.variables.iter().zip(self.hessian.chunks_exact(self.start.len()))
        {
            self.cross.push(gradient[place] + simd::dot(line, &self.start));
            let strength = if place.0 == 0 { 0.0 } else { alpha };
            self.l1.push(strength);
            self.l2.push(strength * RIDGE);
        }
        self.target.clone_from(&self.start);
        self.solver.max_steps = Some(12 + self.start.len() / 8);
        let problem =
            Problem { l2: &self.l2, ..Problem::lasso(&self.hessian, &self.cross, &self.l1) };
        self.solver.solve(&problem, &mut self.target);
    }

    fn apply(&self, length: f64, coef: &mut Mat<f64>) {
        for ((&place, start), target) in self.variables.iter().zip(&self.start).zip(&self.target) {
            coef[place] = (1.0 - length) * start + length * target;
        }
    }
}
