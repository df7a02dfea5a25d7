//! The walk down the penalties: screen the columns, fit, and check the KKT conditions of the rest.

use rayon::prelude::*;

use super::groups::{Groups, Point, largest};
use super::loss::Loss;
use super::newton::{Newton, Tolerance};
use super::scaling::{PINNED, Scaling, is_unpenalised};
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
    selected: Vec<usize>,
    /// Each selected column's place in `selected`.
    slots: Vec<usize>,
    groups: Groups,
    point: Point,
    /// The fit without penalised columns, and the loss without any.
    start: Solution,
    pub null_loss: f64,
    /// The l1 strength at which each column would enter, as of the last check.
    scores: Vec<f64>,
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
            slots: vec![0; scaling.terms.len()],
            newton: Newton::default(),
            point: Point::default(),
            selected: Vec::new(),
            scores: Vec::new(),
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
        let (outputs, total) = (self.loss.outputs(), self.slots.len());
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
                (0..self.slots.len())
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
        self.scores = gradients
            .enumerate()
            .map(|(j, gradient)| self.scaling.score(j, gradient, self.groups.width))
            .collect();
        let rounding = 1e-12 * self.residual_size();
        for ((score, term), unit) in
            self.scores.iter_mut().zip(&self.scaling.terms).zip(&self.scaling.units)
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
        let solutions = self.descend(&bridged)?.into_iter().zip(wanted);
        Ok(solutions.filter_map(|(solution, wanted)| wanted.then_some(solution)).collect())
    }

    fn descend(&mut self, alphas: &[f64]) -> Result<Vec<Solution>> {
        let mut solutions: Vec<Solution> = Vec::with_capacity(alphas.len());
        // The fit that last failed the check: a warm start, and the columns not to lose.
        let mut rejected: Option<Solution> = None;
        while solutions.len() < alphas.len() {
            let first = solutions.len();
            self.screen(alphas[first], rejected.as_ref().or(solutions.last()), rejected.is_some());
            let complete = self.selected.len() == self.slots.len();
            let end = if complete { alphas.len() } else { alphas.len().min(first + BATCH) };
            for index in first..end {
                let (l1, l2) = self.strengths(alphas[index]);
                self.set_terms(|_, term| Term { l1: l1 * term.l1, l2: l2 * term.l2, ..term });
                match rejected.take() {
                    Some(solution) => self.load(&solution),
                    None => self.extrapolate(&alphas[..=index], &solutions),
                }
                solutions.push(self.minimise(self.tolerance(alphas[index]))?);
                if !complete {
                    self.loss.checkpoint(index - first);
                }
            }
            if !complete && let Some(failure) = self.check(&alphas[first..end]) {
                rejected = solutions.drain(first + failure..).next();
            }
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
        self.select(if L::SCREENS { columns.collect() } else { self.selected.clone() });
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
        for (coef, j) in self.point.coef.chunks_exact(outputs).zip(&self.selected) {
            entries.extend((j * outputs..).zip(coef.iter().copied()).filter(|(_, b)| *b != 0.0));
        }
        Ok(Solution { entries, loss: self.point.loss, converged })
    }

    /// Sets each group's penalty from its number among all columns' groups and its column's term.
    fn set_terms(&mut self, term_of: impl Fn(usize, Term) -> Term) {
        let per_column = self.loss.outputs() / self.groups.width;
        self.groups.terms.clear();
        for &j in &self.selected {
            self.groups.terms.extend(
                (0..per_column).map(|k| term_of(j * per_column + k, self.scaling.terms[j])),
            );
        }
    }

    fn select(&mut self, mut columns: Vec<usize>) {
        let outputs = self.loss.outputs();
        let members = &mut self.newton.exact.members;
        columns.push(0);
        columns.extend(members.iter().map(|variable| self.selected[variable / outputs]));
        columns.sort_unstable();
        columns.dedup();
        columns.iter().enumerate().for_each(|(slot, &j)| self.slots[j] = slot);
        for variable in members {
            *variable =
                self.slots[self.selected[*variable / outputs]] * outputs + *variable % outputs;
        }
        self.loss.select(&columns);
        let per_column = outputs / self.groups.width;
        self.groups.units = columns
            .iter()
            .flat_map(|&j| std::iter::repeat_n(self.scaling.units[j], per_column))
            .collect();
        self.point.coef = vec![0.0; columns.len() * outputs];
        self.selected = columns;
    }

    /// Selects the columns in the model and the likeliest to join them within a batch.
    fn screen(&mut self, alpha: f64, current: Option<&Solution>, retry: bool) {
        let (outputs, total) = (self.loss.outputs(), self.slots.len());
        let mut columns: Vec<_> =
            current.unwrap_or(&self.start).entries.iter().map(|entry| entry.0 / outputs).collect();
        columns.dedup();
        let spare = 64 + columns.len() / 2 + total / 64;
        // A retry keeps what it had, so that it cannot go round in circles.
        if retry {
            columns.clone_from(&self.selected);
        }
        if !L::SCREENS || self.strengths(alpha).0 == 0.0 || 4 * (columns.len() + spare) > 3 * total
        {
            return self.select((0..total).collect());
        }
        let mut candidates: Vec<(f64, usize)> = self.scores.iter().copied().zip(0..).collect();
        columns.iter().for_each(|&j| candidates[j].0 = -1.0);
        columns.extend(largest(candidates, spare));
        columns.extend((0..total).filter(|&j| is_unpenalised(&self.scaling.terms[j])));
        self.select(columns);
    }

    /// Scores every column at the checkpoints, and finds the first at which one was wrongly left out.
    fn check(&mut self, alphas: &[f64]) -> Option<usize> {
        let outputs = self.loss.outputs();
        let strengths: Vec<f64> = alphas.iter().map(|&alpha| self.strengths(alpha).0).collect();
        let tolerances: Vec<f64> =
            alphas.iter().map(|&alpha| self.tolerance(alpha).wanted).collect();
        let (last, width_root) = (alphas.len() - 1, (self.groups.width as f64).sqrt());
        let mut scores = std::mem::take(&mut self.scores);
        let chunk = (scores.len() / 8).clamp(32, 2048);
        let check_chunk = |(index, scores): (usize, &mut [f64])| {
            let columns: Vec<usize> = (index * chunk..).take(scores.len()).collect();
            let gradients = self.loss.gradients(&columns);
            let mut failure = usize::MAX;
            for ((j, gradients), out) in
                columns.into_iter().zip(gradients.chunks(alphas.len() * outputs)).zip(scores)
            {
                let (selected, size) = (
                    self.selected.get(self.slots[j]) == Some(&j),
                    self.scaling.terms[j].l1 * self.scaling.units[j],
                );
                let mut worst = 0.0f64;
                // Most columns are too far from entering to need a look at every checkpoint.
                let distant = gradients
                    .iter()
                    .all(|g| g.abs() * width_root < self.scaling.terms[j].l1 * strengths[last]);
                for (step, gradient) in
                    gradients.chunks(outputs).enumerate().skip(if distant { last } else { 0 })
                {
                    *out = self.scaling.score(j, gradient, self.groups.width);
                    if !selected && (*out - strengths[step]) * size > tolerances[step] {
                        failure = failure.min(step);
                        worst = worst.max(*out + strengths[0]);
                    }
                }
                // A violator outranks every column that is merely close.
                *out = out.max(worst);
            }
            failure
        };
        let failure = scores.par_chunks_mut(chunk).enumerate().map(check_chunk).min();
        self.scores = scores;
        failure.filter(|&step| step < alphas.len())
    }

    fn load(&mut self, solution: &Solution) {
        self.point.coef.fill(0.0);
        self.add(solution, 1.0, false);
    }

    fn add(&mut self, solution: &Solution, factor: f64, only_support: bool) {
        let outputs = self.loss.outputs();
        let complete = self.selected.len() == self.slots.len();
        for &(index, value) in &solution.entries {
            let (j, k) = if outputs == 1 { (index, 0) } else { (index / outputs, index % outputs) };
            if complete || self.selected.get(self.slots[j]) == Some(&j) {
                let b = &mut self.point.coef[self.slots[j] * outputs + k];
                if !only_support || *b != 0.0 {
                    *b += factor * value;
                }
            }
        }
    }

    /// Starts the fit at the last of `alphas` on the line through the two solutions before it.
    fn extrapolate(&mut self, alphas: &[f64], solutions: &[Solution]) {
        let ([.., a, b, c], [.., older, last]) = (alphas, solutions) else {
            return self.load(&solutions.last().unwrap_or(&self.start).clone());
        };
        self.load(last);
        // The lasso is piecewise linear in the penalty; logits grow with its logarithm.
        let ratio = match self.loss.family() {
            Family::Gaussian => (c - b) / (b - a),
            _ => (c / b).ln() / (b / a).ln(),
        };
        if ratio.abs() <= 2.0 {
            let heading = self.point.coef.clone();
            self.point.coef.iter_mut().for_each(|b| *b *= 1.0 + ratio);
            self.add(older, -ratio, true);
            self.groups.confine(&mut self.point.coef, Some(&heading));
        }
    }
}
