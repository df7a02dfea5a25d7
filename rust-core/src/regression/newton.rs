//! Proximal Newton's method: the one loop that minimises every family's objective.

use super::conjugate_step::{ConjugateStep, Request};
use super::exact_step::ExactStep;
use super::group_step;
use super::groups::{Groups, Point, length};
use super::loss::Smooth;
use crate::{Cancel, Result};

const MAX_STEPS: usize = 500;
/// Steps after which a solution need only meet the required tolerance.
const PATIENCE: usize = 15;
/// Steps in a row that may find no descent, each more damped than the last.
const MAX_FAILURES: usize = 6;
const MAX_HALVINGS: i32 = 50;
/// The most variables whose Hessian is stored and factored (two matrices of about 200 MB).
const MAX_EXACT: usize = 4096;
/// The products that a hard problem takes.
const HARD: usize = 150;
/// The share of the violation that an iterative step aims to leave.
const FORCING: f64 = 0.02;
/// A step aims to be the last if that leaves no less than this share.
const REACH: f64 = 1e-3;

/// Violations of the KKT conditions: the one to aim for, and the largest that is acceptable.
#[derive(Clone, Copy)]
pub struct Tolerance {
    pub wanted: f64,
    pub required: f64,
}

#[derive(Default)]
pub struct Newton {
    pub exact: ExactStep,
    conjugate: ConjugateStep,
    /// The products that the last iterative solve took, which says how hard the problem is.
    difficulty: usize,
    trial: Point,
    pulls: Vec<f64>,
    step: Vec<f64>,
    heading: Vec<f64>,
}

impl Newton {
    /// Improves `point`, whose coefficients are the start, and returns whether the KKT conditions
    /// hold as `tolerance` requires. The point is the one that `loss` evaluated last.
    pub fn minimise(
        &mut self,
        loss: &mut impl Smooth,
        groups: &Groups,
        point: &mut Point,
        tolerance: Tolerance,
        cancel: &Cancel,
    ) -> Result<bool> {
        point.gradient.resize(point.coef.len(), 0.0);
        point.loss = loss.evaluate(&point.coef, &mut point.gradient);
        let mut violation = groups.pulls(point, &mut self.pulls);
        self.conjugate.products = 0;
        let mut failures = 0;
        for steps in 0..MAX_STEPS {
            cancel.check()?;
            let enough = if steps < PATIENCE { tolerance.wanted } else { tolerance.required };
            if violation <= enough || failures == MAX_FAILURES {
                break;
            }
            let mut moving = groups.entering(&point.coef, &self.pulls);
            let support = point.coef.chunks_exact(groups.width).enumerate();
            moving.extend(support.filter(|(_, coef)| length(coef) > 0.0).map(|(group, _)| group));
            self.step.clear();
            self.step.resize(point.coef.len(), 0.0);
            let exact = self.prefers_exact(loss, groups, &moving);
            if exact && groups.width == 1 {
                self.exact.direction(loss, groups, point, &moving, &mut self.step);
            } else {
                // Iterating freezes the Hessian anew, which only least squares would not notice.
                if !loss.is_quadratic() {
                    self.exact.forget();
                }
                moving.sort_unstable();
                self.set_heading(groups, point);
                let (pulls, heading) = (&self.pulls, &self.heading);
                let target =
                    if REACH * violation <= enough { 0.5 * enough } else { FORCING * violation };
                let request = Request { groups, point, pulls, moving: &moving, heading, target };
                if exact {
                    group_step::direction(loss, &request, &mut self.step);
                } else {
                    self.conjugate.direction(loss, &request, &mut self.step, cancel)?;
                }
            }
            let share = self.search(loss, groups, point, !exact);
            failures = if share == 0.0 { failures + 1 } else { 0 };
            let before = std::mem::replace(&mut violation, groups.pulls(point, &mut self.pulls));
            if exact {
                self.exact.review(loss, if share < 1.0 { 1.0 } else { violation / before });
            } else {
                self.conjugate.review(share);
            }
        }
        if self.conjugate.products > 0 {
            self.difficulty = self.conjugate.products;
        }
        Ok(violation <= tolerance.required)
    }

    /// Whether factoring is likely to be cheaper, for one penalty, than iterating.
    fn prefers_exact(&self, loss: &impl Smooth, groups: &Groups, moving: &[usize]) -> bool {
        let products = self.difficulty.max(self.conjugate.products).max(8) as f64;
        (groups.width == 1 && moving.len() <= 64)
            || self.products_per_factoring(loss, groups, moving) <= products
    }

    /// What one penalty is likely to cost by the cheaper kind of step, in products with the Hessian.
    pub fn expected_products(&self, loss: &impl Smooth, groups: &Groups, moving: &[usize]) -> f64 {
        let iterating = self.difficulty.max(HARD);
        self.products_per_factoring(loss, groups, moving).min(iterating as f64)
    }

    /// The same by exact steps.
    fn products_per_factoring(&self, loss: &impl Smooth, groups: &Groups, moving: &[usize]) -> f64 {
        let variables = moving.len() * groups.width;
        let bounded = || moving.iter().any(|&group| !groups.terms[group].is_unbounded());
        if variables > MAX_EXACT || (groups.width > 1 && bounded()) {
            return f64::INFINITY;
        }
        let firsts: Vec<usize> = moving.iter().map(|group| group * groups.width).collect();
        let (size, [product, hessian]) = (variables as f64, loss.costs(&firsts));
        if groups.width > 1 {
            // Every step turns the headings, and so factors anew.
            let exact = 4.0 * (hessian + 40.0 * size * size + size.powi(3) / 15.0);
            return exact / (product * groups.width as f64);
        }
        // A ridge changes with the penalty and the Hessian of classes with the fit.
        let ridge = moving.iter().any(|&group| groups.terms[group].l2 > 0.0);
        let renewals = if loss.is_quadratic() { 0.03 } else { 0.25 };
        let factorings = if ridge { 1.0 } else { renewals };
        (15.0 * size * size + renewals * hessian + factorings * size.powi(3) / 15.0) / product
    }

    fn set_heading(&mut self, groups: &Groups, point: &Point) {
        self.heading.clone_from(&point.coef);
        for (heading, pulls) in
            self.heading.chunks_exact_mut(groups.width).zip(self.pulls.chunks_exact(groups.width))
        {
            if length(heading) == 0.0 {
                heading.copy_from_slice(pulls);
            }
        }
    }

    /// Halves the step until the objective falls, and returns the share of it that was taken.
    fn search(
        &mut self,
        loss: &mut impl Smooth,
        groups: &Groups,
        point: &mut Point,
        keep_heading: bool,
    ) -> f64 {
        let trial = &mut self.trial;
        trial.gradient.resize(point.coef.len(), 0.0);
        for share in (0..MAX_HALVINGS).map(|halvings| 0.5f64.powi(halvings)) {
            trial.coef.clear();
            trial.coef.extend(point.coef.iter().zip(&self.step).map(|(b, step)| b + share * step));
            groups.confine(&mut trial.coef, keep_heading.then_some(&self.heading));
            if trial.coef == point.coef {
                break;
            }
            trial.loss = loss.evaluate(&trial.coef, &mut trial.gradient);
            let mut change = trial.loss - point.loss;
            // Close to the optimum the difference is all rounding, but the gradients still tell.
            if loss.is_quadratic() || change.abs() <= 1e-10 * point.loss.max(1e-3) {
                let slopes = point.gradient.iter().zip(&trial.gradient).map(|(a, b)| 0.5 * (a + b));
                change = slopes
                    .zip(&point.coef)
                    .zip(&trial.coef)
                    .map(|((slope, from), to)| slope * (from - to))
                    .sum();
            }
            if change + groups.change(&point.coef, &trial.coef) <= 0.0 {
                std::mem::swap(point, trial);
                return share;
            }
        }
        loss.evaluate(&point.coef, &mut point.gradient);
        0.0
    }
}
