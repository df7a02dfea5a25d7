//! A Newton step by the exact quadratic solver, on a Hessian that is built lazily and reused.

use super::groups::{Groups, Point};
use super::loss::Smooth;
use crate::quadratic::{Problem, Solver};

/// The share of the violation that a step on a fresh Hessian typically leaves.
const FRESH_CONTRACTION: f64 = 1e-3;

#[derive(Default)]
pub struct ExactStep {
    /// The variables that the Hessian covers, in its order.
    pub members: Vec<usize>,
    hessian: Vec<f64>,
    stride: usize,
    solver: Solver,
    /// How many steps a fresh Hessian would have saved so far.
    wasted_steps: f64,
    is_member: Vec<bool>,
    /// The members' coefficients, gradient, l1, l2, and lower and upper bounds.
    vectors: [Vec<f64>; 6],
}

impl ExactStep {
    pub fn forget(&mut self) {
        self.members.clear();
        self.solver.forget();
        self.wasted_steps = 0.0;
    }

    /// Notes what share of the violation the last step left, and drops a Hessian whose age has
    /// cost as much as a new one would.
    pub fn review(&mut self, loss: &impl Smooth, contraction: f64) {
        if loss.is_quadratic() {
            return;
        }
        self.wasted_steps += (1.0 - contraction.ln() / FRESH_CONTRACTION.ln()).max(0.0);
        let ([product, hessian], size) = (loss.costs(&self.members), self.members.len() as f64);
        let (step, renewal) = (1.5 * product + 4.0 * size * size, hessian + size.powi(3) / 15.0);
        if contraction > 0.7 || self.wasted_steps * step > renewal {
            self.forget();
        }
    }

    /// Writes the step to the minimum of the quadratic model over the `moving` variables.
    pub fn direction(
        &mut self,
        loss: &mut impl Smooth,
        groups: &Groups,
        point: &Point,
        moving: &[usize],
        step: &mut [f64],
    ) {
        if self.members.len() > 2 * moving.len() + 32 {
            self.forget();
        }
        self.cover(loss, moving, step.len());
        self.vectors.iter_mut().for_each(Vec::clear);
        for &variable in &self.members {
            let term = groups.terms[variable];
            let values = [
                point.coef[variable],
                point.gradient[variable],
                term.l1,
                term.l2,
                term.lower,
                term.upper,
            ];
            self.vectors.iter_mut().zip(values).for_each(|(vector, value)| vector.push(value));
        }
        let [coef, cross, l1, l2, lower, upper] = &mut self.vectors;
        let gram = &self.hessian[..self.stride * coef.len()];
        self.solver.resume_from_gradient(&Problem { gram, cross, l1, l2, lower, upper }, coef);
        for (&variable, b) in self.members.iter().zip(coef) {
            step[variable] = *b - point.coef[variable];
        }
    }

    /// Extends the Hessian to the `moving` variables.
    fn cover(&mut self, loss: &mut impl Smooth, moving: &[usize], variables: usize) {
        let first = self.members.len();
        self.is_member.clear();
        self.is_member.resize(variables, false);
        self.members.iter().for_each(|&variable| self.is_member[variable] = true);
        self.members.extend(moving.iter().filter(|&&variable| !self.is_member[variable]));
        let size = self.members.len();
        if size == first {
            return;
        }
        if first == 0 {
            loss.freeze();
        }
        if size > self.stride {
            let stride = (size + size / 4).next_multiple_of(8) + 4;
            let mut hessian = vec![0.0; stride * stride];
            for j in 0..first {
                hessian[j * stride..][..first]
                    .copy_from_slice(&self.hessian[j * self.stride..][..first]);
            }
            (self.hessian, self.stride) = (hessian, stride);
        }
        let columns = loss.hessian(&self.members, first);
        for j in first..size {
            let column = columns.col_as_slice(j - first);
            self.hessian[j * self.stride..][..size].copy_from_slice(column);
            (0..first).for_each(|i| self.hessian[i * self.stride + j] = column[i]);
        }
    }
}
