//! The exact solver for a penalised quadratic, on which every model rests.
//!
//! It is a primal active-set method. The free variables keep their signs, so the objective is a
//! smooth quadratic in them and one Cholesky solve minimises it. A step stops where a variable
//! reaches zero or a bound, so no step raises the objective. A variable that depends linearly on
//! the free ones trades places with one of them, which is how singular designs are solved.

mod cholesky;
#[cfg(test)]
mod tests;

use crate::penalty::Term;
use crate::simd;
use cholesky::{Cholesky, DEPENDENT};

/// A variable with a smaller share of its diagonal left as pivot enters only when it is the worst
/// violator. This is pivoting: it keeps the factor as well conditioned as the solution allows.
const DISTINCT: f64 = 1e-4;

/// Minimise b'Gb/2 - c'b + sum l1_j |b_j| + sum l2_j b_j^2 / 2 over lower <= b <= upper.
#[derive(Debug, Clone, Copy, Default)]
pub struct Problem<'a> {
    /// G: symmetric, positive semidefinite, both triangles filled. Its columns may be padded:
    /// column j starts at `j * gram.len() / cross.len()`.
    pub gram: &'a [f64],
    /// c.
    pub cross: &'a [f64],
    /// Zero leaves a variable unpenalised.
    pub l1: &'a [f64],
    /// Empty means no ridge.
    pub l2: &'a [f64],
    /// At most zero; empty means unbounded.
    pub lower: &'a [f64],
    /// At least zero; empty means unbounded.
    pub upper: &'a [f64],
}

impl<'a> Problem<'a> {
    /// A problem without ridge or bounds. Add those by `Problem { l2, ..Problem::lasso(..) }`.
    pub fn lasso(gram: &'a [f64], cross: &'a [f64], l1: &'a [f64]) -> Self {
        Self { gram, cross, l1, ..Self::default() }
    }

    pub fn objective(&self, coef: &[f64]) -> f64 {
        let share = |(j, &b): (usize, &f64)| {
            b * (0.5 * simd::dot(self.column(j), coef) - self.cross[j]) + self.term(j).value(b)
        };
        coef.iter().enumerate().filter(|(_, b)| **b != 0.0).map(share).sum()
    }

    #[inline]
    fn column(&self, j: usize) -> &'a [f64] {
        &self.gram[j * (self.gram.len() / self.cross.len())..][..self.cross.len()]
    }

    #[inline]
    fn term(&self, j: usize) -> Term {
        Term {
            l1: self.l1[j],
            l2: self.l2.get(j).copied().unwrap_or(0.0),
            lower: self.lower.get(j).copied().unwrap_or(f64::NEG_INFINITY),
            upper: self.upper.get(j).copied().unwrap_or(f64::INFINITY),
        }
    }
}

/// A variable in the factor, with the interval on which its penalty is smooth.
#[derive(Clone, Copy)]
struct Free {
    index: usize,
    low: f64,
    high: f64,
    /// The l2 that the factor holds for it.
    ridge: f64,
}

impl Free {
    /// Variable `index` at `value`, about to move the way of `direction`.
    fn new(index: usize, term: Term, value: f64, direction: f64) -> Self {
        let (low, high) = term.smooth_interval(value, direction);
        Self { index, low, high, ridge: term.l2 }
    }

    /// Minus the objective's derivative, given minus that of its unpenalised part.
    fn pull(&self, problem: &Problem, gradient: &[f64], coef: &[f64]) -> f64 {
        let (j, sign) = (self.index, if self.high > 0.0 { 1.0 } else { -1.0 });
        gradient[j] - self.ridge * coef[j] - sign * problem.l1[j]
    }

    /// The end of the interval that lies in `direction`.
    fn edge(&self, direction: f64) -> f64 {
        if direction > 0.0 { self.high } else { self.low }
    }
}

/// Scratch space and the current factor. Once it has met its largest problem it never allocates.
#[derive(Default)]
pub struct Solver {
    /// Caps the steps of one solve (each costs O(p^2)). `None` solves exactly.
    pub max_steps: Option<usize>,
    factor: Cholesky,
    free: Vec<Free>,
    /// Free, or excused from the optimality conditions for the rest of this solve.
    is_settled: Vec<bool>,
    /// The point at which the gradient is `problem.cross`.
    origin: Vec<f64>,
    /// c - Gb.
    gradient: Vec<f64>,
    /// sqrt(G_jj + l2_j): dividing by it makes every test independent of units.
    norms: Vec<f64>,
    pulls: Vec<f64>,
    direction: Vec<f64>,
    violators: Vec<(f64, usize)>,
    /// The rounding error of a gradient entry, per unit of `norms`.
    rounding: f64,
    steps_left: usize,
}

impl Solver {
    pub fn new() -> Self {
        Self::default()
    }

    /// Improves `coef` in place, from any start within the bounds, and returns whether it is
    /// optimal to rounding error. A start with the right signs costs one factorisation.
    pub fn solve(&mut self, problem: &Problem, coef: &mut [f64]) -> bool {
        self.forget();
        self.resume(problem, coef)
    }

    /// Drops the factor, because the Gram matrix has changed.
    pub fn forget(&mut self) {
        self.free.clear();
        self.factor.clear();
    }

    /// Like [`Self::solve`], but reuses the factor: the Gram matrix must be that of the last call,
    /// or have only gained variables at its end.
    pub fn resume(&mut self, problem: &Problem, coef: &mut [f64]) -> bool {
        self.origin.clear();
        self.origin.resize(coef.len(), 0.0);
        self.descend(problem, coef)
    }

    /// Like [`Self::resume`], where `problem.cross` is not c but c - Gb at the start.
    pub fn resume_from_gradient(&mut self, problem: &Problem, coef: &mut [f64]) -> bool {
        coef.clone_into(&mut self.origin);
        self.descend(problem, coef)
    }

    fn descend(&mut self, problem: &Problem, coef: &mut [f64]) -> bool {
        let size = coef.len();
        self.steps_left = self.max_steps.unwrap_or(100 + 50 * size);
        self.norms.clear();
        self.norms
            .extend((0..size).map(|j| (problem.column(j)[j] + problem.term(j).l2).max(0.0).sqrt()));
        self.adopt_support(problem, coef);
        let scale = (problem.cross.iter().zip(&self.norms))
            .filter(|(_, norm)| **norm > 0.0)
            .fold(0.0, |largest: f64, (c, norm)| largest.max(c.abs() / norm));
        loop {
            self.update_gradient(problem, coef);
            let magnitude: f64 = coef.iter().zip(&self.norms).map(|(b, norm)| b.abs() * norm).sum();
            self.rounding = 2e-15 * (scale + magnitude);
            let tolerance = 1e-12 * scale + 2.0 * self.rounding;
            let stationary = self.free.iter().all(|free| {
                free.pull(problem, &self.gradient, coef).abs() <= tolerance * self.norms[free.index]
            });
            if stationary && !self.find_violators(problem, coef, tolerance) {
                return true;
            }
            if self.steps_left == 0 {
                return false;
            }
            if !stationary || self.admit_violators(problem, coef) {
                self.minimise_free(problem, coef);
            }
        }
    }

    /// c - Gb at the last solution.
    pub fn gradient(&self) -> &[f64] {
        &self.gradient
    }

    fn update_gradient(&mut self, problem: &Problem, coef: &[f64]) {
        self.gradient.clear();
        self.gradient.extend_from_slice(problem.cross);
        let moves = self.origin.iter().zip(coef).map(|(from, to)| from - to).enumerate();
        simd::add_columns(
            moves.filter(|(_, back)| *back != 0.0).map(|(j, back)| (back, problem.column(j))),
            &mut self.gradient,
        );
    }

    /// Makes the free set the variables at which the penalty is smooth, less dependent ones.
    fn adopt_support(&mut self, problem: &Problem, coef: &mut [f64]) {
        if self.free.iter().any(|free| free.ridge != problem.term(free.index).l2) {
            self.forget();
        }
        self.is_settled.clear();
        self.is_settled.resize(coef.len(), false);
        for position in (0..self.free.len()).rev() {
            let j = self.free[position].index;
            self.free[position] = Free::new(j, problem.term(j), coef[j], 0.0);
            self.is_settled[j] = true;
            if !problem.term(j).is_smooth_at(coef[j]) {
                self.release(position);
            }
        }
        for (j, b) in coef.iter_mut().enumerate() {
            // The loss ignores an empty column, so only the penalty has a say.
            if self.norms[j] == 0.0 && problem.l1[j] > 0.0 {
                *b = 0.0;
            }
        }
        let candidates = (0..coef.len())
            .filter(|&j| problem.term(j).is_smooth_at(coef[j]))
            .map(|j| Free::new(j, problem.term(j), coef[j], 0.0));
        if self.free.is_empty() {
            self.free.extend(candidates.clone().filter(|free| self.norms[free.index] > 0.0));
            let free = &self.free;
            let regular = self.factor.factor(free.len(), |position, out| {
                let column = problem.column(free[position].index);
                out.iter_mut().zip(&free[position..]).for_each(|(out, f)| *out = column[f.index]);
                out[0] += free[position].ridge;
            });
            if regular {
                return free.iter().for_each(|free| self.is_settled[free.index] = true);
            }
            self.free.clear();
        }
        for candidate in candidates {
            if !self.is_settled[candidate.index] {
                // A dependent variable stays put until it violates the optimality conditions.
                let _ = self.admit(problem, candidate, DISTINCT);
            }
        }
    }

    /// Frees a variable, or returns its pivot if that is under `share` of its diagonal.
    fn admit(&mut self, problem: &Problem, entering: Free, share: f64) -> Result<(), f64> {
        let column = problem.column(entering.index);
        self.direction.clear();
        self.direction.extend(self.free.iter().map(|free| column[free.index]));
        self.factor.push(&mut self.direction, column[entering.index] + entering.ridge, share)?;
        self.free.push(entering);
        self.is_settled[entering.index] = true;
        Ok(())
    }

    fn release(&mut self, position: usize) {
        self.factor.remove(position);
        self.is_settled[self.free.remove(position).index] = false;
    }

    /// Lists the held variables whose move would lower the objective, worst first.
    fn find_violators(&mut self, problem: &Problem, coef: &[f64], tolerance: f64) -> bool {
        self.violators.clear();
        for (j, &b) in coef.iter().enumerate() {
            if !self.is_settled[j] && self.norms[j] > 0.0 {
                let pull = problem.term(j).pull(b, self.gradient[j]);
                if pull.abs() > tolerance * self.norms[j] {
                    self.violators.push((pull / self.norms[j], j));
                }
            }
        }
        self.violators.sort_unstable_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
        !self.violators.is_empty()
    }

    /// Frees the worst violators. If the very worst is dependent, exchanges it and returns false.
    fn admit_violators(&mut self, problem: &Problem, coef: &mut [f64]) -> bool {
        // Correlated columns violate together though few will stay, so they enter in instalments.
        for rank in 0..self.violators.len().min(2 + self.free.len() / 4) {
            let (pull, j) = self.violators[rank];
            let entering = Free::new(j, problem.term(j), coef[j], pull);
            match self.admit(problem, entering, if rank == 0 { DEPENDENT } else { DISTINCT }) {
                Err(pivot) if rank == 0 => {
                    self.exchange(problem, coef, entering, pivot);
                    return false;
                }
                Err(_) => break,
                Ok(()) => {}
            }
        }
        true
    }

    /// Moves a dependent variable while the free ones make up for it, so that the fit stays the
    /// same and the penalty falls, until one of them reaches the end of its interval.
    fn exchange(&mut self, problem: &Problem, coef: &mut [f64], entering: Free, pivot: f64) {
        let j = entering.index;
        self.factor.backward(&mut self.direction);
        let own_pull = entering.pull(problem, &self.gradient, coef);
        let sign = own_pull.signum();
        let (mut pull, mut reach) = (own_pull.abs(), self.norms[j]);
        for (free, d) in self.free.iter().zip(&mut self.direction) {
            *d *= -sign;
            pull += *d * free.pull(problem, &self.gradient, coef);
            reach += d.abs() * self.norms[free.index];
        }
        if pull <= self.rounding * reach {
            // The violation only echoes the free variables' rounding error; following it diverges.
            self.is_settled[j] = true;
            return self.minimise_free(problem, coef);
        }
        self.steps_left -= 1;
        let curvature = pivot.max(f64::EPSILON * reach * reach);
        let room = (entering.edge(sign) - coef[j]).abs();
        let (length, blocker) = self.advance(coef, room.min(pull / curvature));
        coef[j] = if length == room { entering.edge(sign) } else { coef[j] + sign * length };
        if let Some(position) = blocker {
            self.release(position);
            if length < room {
                let _ = self.admit(problem, entering, DEPENDENT);
            }
        }
    }

    /// Newton steps on the free variables, dropping each one that blocks the way.
    fn minimise_free(&mut self, problem: &Problem, coef: &mut [f64]) {
        self.pulls.clear();
        self.pulls.extend(self.free.iter().map(|free| free.pull(problem, &self.gradient, coef)));
        self.steps_left -= 1;
        loop {
            self.direction.clone_from(&self.pulls);
            self.factor.forward(&mut self.direction);
            self.factor.backward(&mut self.direction);
            let (length, Some(position)) = self.advance(coef, 1.0) else { return };
            self.release(position);
            self.pulls.remove(position);
            self.pulls.iter_mut().for_each(|pull| *pull *= 1.0 - length);
            // Turning away a newcomer is no progress, so it must not use up a capped solve.
            if length > 0.0 {
                let Some(left) = self.steps_left.checked_sub(1) else { return };
                self.steps_left = left;
            }
        }
    }

    /// Moves along `direction` by at most `length`; returns how far, and who stopped the move.
    fn advance(&self, coef: &mut [f64], mut length: f64) -> (f64, Option<usize>) {
        let mut blocker = None;
        for (position, (free, &d)) in self.free.iter().zip(&self.direction).enumerate() {
            let room = (free.edge(d) - coef[free.index]).abs();
            if d != 0.0 && room <= length * d.abs() {
                (length, blocker) = (room / d.abs(), Some(position));
            }
        }
        for (free, d) in self.free.iter().zip(&self.direction) {
            coef[free.index] = (coef[free.index] + length * d).max(free.low).min(free.high);
        }
        if let Some(position) = blocker {
            coef[self.free[position].index] = self.free[position].edge(self.direction[position]);
        }
        (length, blocker)
    }
}
