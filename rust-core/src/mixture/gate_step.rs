//! The softmax gate's proximal Newton step.
//!
//! Its Hessian may be rough, since the gate keeps only steps that raise the objective.

use faer::Mat;

use super::gate::GatePenalty;
use super::rows::{Entry, Gram, Rows, keep_above};
use crate::quadratic::{Problem, Solver};
use crate::simd;

/// A row's curvature is ignored under this multiple of the penalty per row.
const CURVATURE_CUTOFF: f64 = 1.0;
/// A block of the Hessian is estimated from about this many rows for each of its terms.
const ROWS_PER_TERM: usize = 60;

/// The quadratic model of the gate's objective, on the variables that may move.
#[derive(Default)]
pub struct NewtonStep {
    /// Added to the Hessian's diagonal; it grows when a full step fails.
    pub damping: f64,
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
    likely: Vec<Entry>,
    found: Vec<Entry>,
    sums: Gram,
    solver: Solver,
}

impl NewtonStep {
    pub fn plan(
        &mut self,
        rows: &Rows,
        coef: &Mat<f64>,
        gradient: &Mat<f64>,
        probabilities: &Mat<f64>,
        penalty: GatePenalty,
    ) {
        self.choose_variables(rows, coef, gradient, penalty);
        self.build_hessian(rows, probabilities, penalty.alpha);
        self.solve(gradient, penalty);
    }

    fn choose_variables(
        &mut self,
        rows: &Rows,
        coef: &Mat<f64>,
        gradient: &Mat<f64>,
        penalty: GatePenalty,
    ) {
        self.variables.clear();
        self.offsets.clear();
        for k in 0..coef.ncols() {
            self.offsets.push(self.variables.len());
            let moves = |&&a: &&usize| {
                a == 0 || coef[(a, k)] != 0.0 || gradient[(a, k)].abs() > 0.7 * penalty.on(a).l1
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
        let cutoff = (CURVATURE_CUTOFF * alpha / rows.count() as f64).clamp(1e-7, 1e-3);
        self.pair_rows(rows, probabilities, cutoff);

        self.hessian.clear();
        self.hessian.resize(size * size, 0.0);
        for (pair, entries) in self.pairs.iter_mut().enumerate().filter(|(_, e)| !e.is_empty()) {
            thin(entries, ROWS_PER_TERM * rows.terms());
            rows.gram(entries, &mut self.sums);
            let span = |k: usize| self.offsets[k]..self.offsets[k + 1];
            let (k, l) = (span(pair / components), span(pair % components));
            // The lower triangle only.
            for (lines, cells, sign) in [(&k, &k, 1.0), (&l, &l, 1.0), (&k, &l, -1.0)] {
                for u in lines.clone() {
                    let (a, cells) = (self.variables[u].0, cells.start..cells.end.min(u + 1));
                    let line = &mut self.hessian[u * size..][cells.clone()];
                    for (cell, &(b, _)) in line.iter_mut().zip(&self.variables[cells]) {
                        *cell += sign * self.sums.at(a, b);
                    }
                }
            }
        }
        for u in 1..size {
            (0..u).for_each(|v| self.hessian[v * size + u] = self.hessian[u * size + v]);
        }
        self.damping = self.damping.clamp(cutoff, 1e9);
        self.hessian.iter_mut().step_by(size + 1).for_each(|cell| *cell += self.damping);
    }

    /// Lists the rows of each pair (k, l < k) whose product of probabilities exceeds `cutoff`.
    fn pair_rows(&mut self, rows: &Rows, probabilities: &Mat<f64>, cutoff: f64) {
        let components = probabilities.ncols();
        self.pairs.resize_with(components * components, Vec::new);
        self.pairs.iter_mut().for_each(Vec::clear);
        self.likely.resize(rows.count(), (0, 0.0));
        self.found.resize(rows.count(), (0, 0.0));
        for k in 0..components {
            let own = probabilities.col_as_slice(k).iter().copied().enumerate();
            let count = keep_above(own, cutoff, &mut self.likely);
            for l in 0..k {
                let other = probabilities.col_as_slice(l);
                let products = self.likely[..count].iter().map(|&(i, own)| (i, own * other[i]));
                let kept = keep_above(products, cutoff, &mut self.found);
                let weighted = self.found[..kept].iter().map(|&(i, p)| (i, rows.weights[i] * p));
                self.pairs[k * components + l].extend(weighted);
            }
        }
    }

    fn solve(&mut self, gradient: &Mat<f64>, penalty: GatePenalty) {
        self.cross.clear();
        self.l1.clear();
        self.l2.clear();
        for (&place, line) in self.variables.iter().zip(self.hessian.chunks_exact(self.start.len()))
        {
            self.cross.push(gradient[place] + simd::dot(line, &self.start));
            let term = penalty.on(place.0);
            self.l1.push(term.l1);
            self.l2.push(term.l2);
        }
        self.target.clone_from(&self.start);
        self.solver.max_steps = Some(12 + self.start.len() / 8);
        let problem =
            Problem { l2: &self.l2, ..Problem::lasso(&self.hessian, &self.cross, &self.l1) };
        self.solver.solve(&problem, &mut self.target);
    }

    /// Moves `coef` this part of the way from where the step was planned.
    pub fn apply(&self, length: f64, coef: &mut Mat<f64>) {
        for ((&place, start), target) in self.variables.iter().zip(&self.start).zip(&self.target) {
            coef[place] = (1.0 - length) * start + length * target;
        }
    }
}

/// Keeps about `most` entries by systematic sampling in proportion to their weights.
fn thin(entries: &mut Vec<Entry>, most: usize) {
    if entries.len() > 2 * most {
        let quantum = entries.iter().map(|entry| entry.1).sum::<f64>() / most as f64;
        let mut pending = 0.0;
        entries.retain_mut(|(_, weight)| {
            if *weight >= quantum {
                return true;
            }
            pending += std::mem::replace(weight, quantum);
            let kept = pending > 0.0;
            pending -= if kept { quantum } else { 0.0 };
            kept
        });
    }
}
