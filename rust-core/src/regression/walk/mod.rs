//! The walk down the penalties: screen the columns, fit, and check the KKT conditions of the rest.

mod starts;

use super::groups::{Groups, Point};
use super::lanes::LANES;
use super::loss::Loss;
use super::newton::{Newton, Tolerance};
use super::scaling::{PINNED, Scaling, is_unpenalised};
use super::selection::{Checkpoint, Selection};
use super::sweep_rows::Rows;
use super::{Family, Grid, Settings};
use crate::penalty::Term;
use crate::{Cancel, Result};

/// Penalties fitted between two checks of the unselected columns, which share one matrix product.
const BATCH: usize = 8;
/// The largest ratio of one fitted penalty to the next.
const WIDEST_GAP: f64 = 2.0;

/// The fit at one penalty, on the shifted data.
#[derive(Clone)]
pub struct Solution {
    /// The non-zero coefficients by `column * outputs + output`, ascending.
    pub entries: Vec<(usize, f64)>,
    pub loss: f64,
    pub converged: bool,
}

/// One fit of a path, to one weighting of the rows.
pub struct Walk<'a, L> {
    loss: L,
    settings: &'a Settings<'a>,
    cancel: &'a Cancel,
    newton: Newton,
    pub scaling: Scaling,
    sweep_rows: Rows,
    /// A number of sweeps that was not enough.
    too_few_sweeps: usize,
    selection: Selection,
    groups: Groups,
    point: Point,
    /// The fit without penalised columns, and the loss without any.
    start: Solution,
    pub null_loss: f64,
    /// The l1 strength at which the first column enters.
    entry: f64,
    /// The size of the gradient at the start, in comparable units.
    gradient_size: f64,
}

impl<'a, L: Loss> Walk<'a, L> {
    /// Fits the unpenalised columns.
    pub fn new(loss: L, settings: &'a Settings<'a>, cancel: &'a Cancel) -> Result<Self> {
        let scaling = Scaling::new(&loss.column_moments(), settings)?;
        let width = if loss.family() == Family::Gaussian { loss.outputs() } else { 1 };
        let mut walk = Self {
            groups: Groups { width, terms: Vec::new(), units: Vec::new() },
            start: Solution { entries: Vec::new(), loss: 0.0, converged: true },
            selection: Selection::new(scaling.terms.len()),
            sweep_rows: Rows::default(),
            too_few_sweeps: 0,
            newton: Newton::default(),
            point: Point::default(),
            null_loss: 0.0,
            entry: 0.0,
            gradient_size: 0.0,
            loss,
            settings,
            cancel,
            scaling,
        };
        walk.fit_start()?;
        Ok(walk)
    }

    fn fit_start(&mut self) -> Result<()> {
        let (outputs, total) = (self.loss.outputs(), self.selection.total());
        self.select((0..total).collect());
        if self.settings.intercept {
            for (b, mean) in self.point.coef.iter_mut().zip(self.loss.response_means()) {
                *b = self.settings.family.link(mean);
            }
        }
        self.set_terms(|_, _| PINNED);
        self.start = self.minimise(Tolerance { wanted: f64::INFINITY, required: f64::INFINITY })?;
        self.null_loss = self.start.loss;
        if self.scaling.terms[1..].iter().any(is_unpenalised) {
            let start = self.start.clone();
            self.select(
                (0..self.selection.total())
                    .filter(|&j| !L::SCREENS || j == 0 || is_unpenalised(&self.scaling.terms[j]))
                    .collect(),
            );
            self.load(&start);
            self.set_terms(|_, term| if is_unpenalised(&term) { term } else { PINNED });
            let size = self.residual_size();
            let start = self.minimise(Tolerance { wanted: 1e-11 * size, required: 1e-9 * size })?;
            self.select((0..total).collect());
            self.load(&start);
            self.point.gradient.resize(self.point.coef.len(), 0.0);
            self.loss.evaluate(&self.point.coef, &mut self.point.gradient);
            self.start = start;
        }
        let gradients = self.point.gradient.chunks(outputs);
        self.selection.scores = gradients
            .enumerate()
            .map(|(j, gradient)| self.scaling.score(j, gradient, self.groups.width))
            .collect();
        let rounding = 1e-12 * self.residual_size();
        for ((score, term), unit) in
            self.selection.scores.iter_mut().zip(&self.scaling.terms).zip(&self.scaling.units)
        {
            // A gradient that is only rounding error must not set the scale of the grid.
            if *score * term.l1 * unit <= rounding {
                *score = 0.0;
            }
            self.entry = self.entry.max(*score);
            self.gradient_size = self.gradient_size.max(*score * term.l1 * unit);
        }
        Ok(())
    }

    /// The penalties to fit, descending.
    pub fn grid(&self) -> Vec<f64> {
        let (count, ratio) = match self.settings.grid {
            Grid::Given(alphas) => return alphas.to_vec(),
            Grid::Automatic { count, ratio } => (count, ratio),
        };
        let top = if self.settings.l1_ratio > 0.0 {
            self.entry / self.settings.l1_ratio
        } else {
            self.scaling.largest_ridge()
        };
        let top = if top > 0.0 { top } else { 1.0 };
        (0..count).map(|i| top * ratio.powf(i as f64 / (count - 1).max(1) as f64)).collect()
    }

    /// Fits descending penalties. Wide gaps are bridged, since a near start is a cheap one.
    pub fn solve(&mut self, alphas: &[f64]) -> Result<Vec<Solution>> {
        self.solve_in_batches(alphas, BATCH)
    }

    /// Like [`Self::solve`], while a copy of this walk takes every other penalty.
    pub fn solve_in_turns(&mut self, alphas: &[f64]) -> Result<Vec<Solution>>
    where
        L: Clone,
    {
        let mut partner = Self {
            loss: self.loss.clone(),
            newton: Newton::default(),
            scaling: self.scaling.clone(),
            sweep_rows: Rows::default(),
            selection: self.selection.clone(),
            groups: self.groups.clone(),
            point: self.point.clone(),
            start: self.start.clone(),
            ..*self
        };
        let share = |walk: &mut Self, first| {
            let own: Vec<f64> = alphas.iter().copied().skip(first).step_by(2).collect();
            walk.solve_in_batches(&own, BATCH / 2).map(Vec::into_iter)
        };
        let (even, odd) = rayon::join(|| share(self, 0), || share(&mut partner, 1));
        let mut shares = [even?, odd?];
        Ok((0..alphas.len()).filter_map(|index| shares[index % 2].next()).collect())
    }

    fn solve_in_batches(&mut self, alphas: &[f64], batch: usize) -> Result<Vec<Solution>> {
        let (mut bridged, mut wanted) = (Vec::new(), Vec::new());
        let mut above = self.entry / self.settings.l1_ratio;
        for &alpha in alphas {
            let gap = above / alpha;
            let steps = if gap.is_finite() {
                (gap.ln() / WIDEST_GAP.ln()).ceil().clamp(1.0, 30.0)
            } else {
                1.0
            };
            bridged.extend(
                (0..steps as u32).rev().map(|step| alpha * gap.powf(f64::from(step) / steps)),
            );
            wanted.extend((0..steps as u32).rev().map(|step| step == 0));
            above = above.min(alpha);
        }
        let solutions = self.descend(&bridged, batch)?.into_iter().zip(wanted);
        Ok(solutions.filter_map(|(solution, wanted)| wanted.then_some(solution)).collect())
    }

    fn descend(&mut self, alphas: &[f64], batch: usize) -> Result<Vec<Solution>> {
        let mut solutions: Vec<Solution> = Vec::with_capacity(alphas.len());
        // The fits from the last failed check on: warm starts, and the columns not to lose.
        let mut rejected: Vec<Solution> = Vec::new();
        while solutions.len() < alphas.len() {
            let first = solutions.len();
            self.screen(alphas[first], rejected.first().or(solutions.last()), !rejected.is_empty());
            let complete = self.selection.is_complete();
            let end = if complete { alphas.len() } else { alphas.len().min(first + batch) };
            let (mut swept, mut sizes) = (Vec::new().into_iter(), None);
            for index in first..end {
                let retries = rejected.get(index - first..).unwrap_or_default();
                if (index - first).is_multiple_of(LANES) {
                    let ahead = &alphas[..end.min(index + LANES)];
                    swept = self.sweep(ahead, &solutions, retries)?.into_iter();
                    sizes = self.group_sizes(solutions.last().unwrap_or(&self.start));
                }
                let (l1, l2) = self.strengths(alphas[index]);
                self.set_terms(|_, term| Term { l1: l1 * term.l1, l2: l2 * term.l2, ..term });
                match (swept.next(), retries.first()) {
                    (Some(coef), _) => self.point.coef = coef,
                    (None, Some(solution)) if index == first => self.load(solution),
                    _ => self.extrapolate(&alphas[..=index], &solutions),
                }
                let tolerance = self.tolerance(alphas[index]);
                if let Some(sizes) = sizes.as_mut().filter(|_| l1 > 0.0) {
                    sizes.improve(&mut self.point.coef, &self.groups, tolerance, self.cancel)?;
                }
                solutions.push(self.minimise(tolerance)?);
                if !complete {
                    self.loss.checkpoint(index - first);
                }
            }
            let failure = if complete { None } else { self.check(&alphas[first..end]) };
            rejected = failure.map_or_else(Vec::new, |step| solutions.split_off(first + step));
        }
        Ok(solutions)
    }

    /// Refits each solution's non-zero coefficients without penalty.
    pub fn relax(&mut self, solutions: &[Solution]) -> Result<Vec<Solution>> {
        let (outputs, width) = (self.loss.outputs(), self.groups.width);
        let groups_of = |solution: &Solution| {
            solution.entries.iter().map(|entry| entry.0 / width).collect::<Vec<_>>()
        };
        let columns =
            solutions.iter().flat_map(|solution| &solution.entries).map(|entry| entry.0 / outputs);
        self.select(if L::SCREENS { columns.collect() } else { self.selection.columns.clone() });
        let mut refits: Vec<Solution> = Vec::with_capacity(solutions.len());
        for (index, solution) in solutions.iter().enumerate() {
            let support = groups_of(solution);
            if index > 0 && support == groups_of(&solutions[index - 1]) {
                refits.push(refits[index - 1].clone());
                continue;
            }
            self.set_terms(|group, term| {
                let kept = is_unpenalised(&term) || support.binary_search(&group).is_ok();
                if kept { Term { l1: 0.0, l2: 0.0, ..term } } else { PINNED }
            });
            self.load(solution);
            refits.push(self.minimise(self.tolerance(0.0))?);
        }
        Ok(refits)
    }

    /// The scale of the gradient's rounding error.
    fn residual_size(&self) -> f64 {
        if self.loss.family() == Family::Gaussian { self.null_loss.sqrt() } else { 1.0 }
    }

    fn strengths(&self, alpha: f64) -> (f64, f64) {
        (alpha * self.settings.l1_ratio, alpha * (1.0 - self.settings.l1_ratio))
    }

    /// More digits are wanted at small penalties, where the loss is flat, and where they are cheap.
    fn tolerance(&self, alpha: f64) -> Tolerance {
        let at = |strength: f64, margin: f64| {
            let size = (strength * self.scaling.penalty_size).min(0.5 * self.gradient_size);
            (margin * self.settings.tolerance * size).max(1e-11 * self.residual_size())
        };
        let strength = (1000.0 * alpha).clamp(1e-3 * self.entry, 0.5 * self.entry);
        let margin = if self.loss.is_cheap() { 1e-4 } else { 1.0 };
        Tolerance { wanted: at(strength, margin), required: at(0.5 * self.entry, 1.0) }
    }

    fn minimise(&mut self, tolerance: Tolerance) -> Result<Solution> {
        let converged = self.newton.minimise(
            &mut self.loss,
            &self.groups,
            &mut self.point,
            tolerance,
            self.cancel,
        )?;
        let outputs = self.loss.outputs();
        let mut entries = Vec::with_capacity(self.point.coef.iter().filter(|b| **b != 0.0).count());
        for (coef, j) in self.point.coef.chunks_exact(outputs).zip(&self.selection.columns) {
            entries.extend((j * outputs..).zip(coef.iter().copied()).filter(|(_, b)| *b != 0.0));
        }
        Ok(Solution { entries, loss: self.point.loss, converged })
    }

    /// Sets each group's penalty from its number among all columns' groups and its column's term.
    fn set_terms(&mut self, term_of: impl Fn(usize, Term) -> Term) {
        let per_column = self.loss.outputs() / self.groups.width;
        self.groups.terms.clear();
        for &j in &self.selection.columns {
            self.groups.terms.extend(
                (0..per_column).map(|k| term_of(j * per_column + k, self.scaling.terms[j])),
            );
        }
    }

    fn select(&mut self, columns: Vec<usize>) {
        let outputs = self.loss.outputs();
        self.selection.set(columns, &mut self.newton.exact.members, outputs);
        let (columns, per_column) = (&self.selection.columns, outputs / self.groups.width);
        self.loss.select(columns);
        self.groups.units = columns
            .iter()
            .flat_map(|&j| std::iter::repeat_n(self.scaling.units[j], per_column))
            .collect();
        self.point.coef = vec![0.0; columns.len() * outputs];
        self.set_terms(|_, term| term);
    }

    /// Selects the columns in the model and the likeliest to join them within a batch.
    fn screen(&mut self, alpha: f64, current: Option<&Solution>, retry: bool) {
        if !L::SCREENS || self.strengths(alpha).0 == 0.0 {
            return self.select((0..self.selection.total()).collect());
        }
        let (entries, outputs) = (&current.unwrap_or(&self.start).entries, self.loss.outputs());
        let mut columns: Vec<_> = entries.iter().map(|entry| entry.0 / outputs).collect();
        columns.dedup();
        let support = columns.len();
        // A retry keeps what it had, so that it cannot go round in circles.
        if retry {
            columns.clone_from(&self.selection.columns);
        }
        self.select(self.selection.widen(columns, support, &self.scaling));
    }

    /// The first of the fits just made that wrongly left out a column.
    fn check(&mut self, alphas: &[f64]) -> Option<usize> {
        let checkpoint = |&alpha: &f64| Checkpoint {
            strength: self.strengths(alpha).0,
            tolerance: self.tolerance(alpha).wanted,
        };
        let checkpoints: Vec<_> = alphas.iter().map(checkpoint).collect();
        self.selection.check(&self.loss, &self.scaling, self.groups.width, &checkpoints)
    }
}
