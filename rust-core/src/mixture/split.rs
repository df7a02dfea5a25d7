//! Growing a mixture by one component.
//!
//! Each component is tried as a two-component mixture of its own rows, from varied starts. That
//! costs a small part of a full EM step, so only the most promising splits meet the whole data.

use faer::Mat;

use super::regression::{self, Fit, Parameters, Settings, labelled_mass, with_copy_of_column};
use super::rows::{Entry, Rows};
use super::starts::two_way_labels;
use crate::{Cancel, Result};

/// Steps that every local start gets, and that the best of them gets on top.
const LOCAL_STEPS: (usize, usize) = (4, 12);
/// How many splits are tried in the whole mixture, and for how many steps.
const FINALISTS: usize = 2;
const FINALIST_STEPS: usize = 2;
/// A row belongs to a component's local problem above this responsibility.
const MEMBERSHIP: f64 = 0.05;

#[derive(Clone)]
pub(super) struct Split {
    gain: f64,
    /// The component's rows and their mass, when the split was found.
    members: Vec<Entry>,
    /// The two children's experts, and the first child's part of each member.
    children: Option<(Parameters, Vec<f64>)>,
}

impl Split {
    fn is_current(&self, mass: &[f64]) -> bool {
        let size: f64 = self.members.iter().map(|member| member.1).sum();
        let shared: f64 = self.members.iter().map(|&(i, then)| then.min(mass[i])).sum();
        shared > 0.85 * size.max(mass.iter().sum())
    }
}

/// The best mixture found with one more component than `parent`; `None` if every try collapsed.
pub fn grow(
    rows: &Rows,
    parent: &Fit,
    settings: Settings,
    starts: usize,
    seed: u64,
    cancel: &Cancel,
) -> Result<Option<Fit>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut splits = Vec::new();
    for (k, known) in parent.splits.iter().enumerate() {
        splits.push(match known {
            Some(split) if split.is_current(parent.mass.col_as_slice(k)) => split.clone(),
            _ => find_split(rows, parent, k, settings, starts, &mut random, cancel)?,
        });
    }
    let mut order: Vec<usize> = (0..splits.len()).collect();
    order.sort_by(|&a, &b| splits[b].gain.total_cmp(&splits[a].gain));

    let mut finalists: Vec<Fit> = Vec::new();
    for &k in order.iter().take(FINALISTS + 2) {
        let hopeless = !finalists.is_empty() && splits[k].gain < 0.5 * splits[order[0]].gain;
        if finalists.len() == FINALISTS || hopeless {
            break;
        }
        let Some((start, mass)) = apply(rows, parent, k, &splits[k]) else { continue };
        let brief = settings.with_steps(FINALIST_STEPS);
        if let Some(mut fit) = regression::fit(rows, start, Some(mass), brief, cancel)? {
            for (other, split) in splits.iter().enumerate().filter(|(other, _)| *other != k) {
                fit.splits[other] = Some(split.clone());
            }
            finalists.push(fit);
        }
    }
    for finalist in &best_first(finalists) {
        if let Some(fit) = regression::refine(rows, finalist, settings, cancel)? {
            return Ok(Some(fit));
        }
    }
    Ok(None)
}

fn best_first(mut fits: Vec<Fit>) -> Vec<Fit> {
    fits.sort_by(|a, b| b.objective.total_cmp(&a.objective));
    fits
}

fn find_split(
    rows: &Rows,
    parent: &Fit,
    k: usize,
    settings: Settings,
    starts: usize,
    random: &mut fastrand::Rng,
    cancel: &Cancel,
) -> Result<Split> {
    let mass = parent.mass.col_as_slice(k).iter().copied().enumerate();
    let members: Vec<Entry> =
        mass.filter(|&(i, mass)| mass > MEMBERSHIP * rows.weights[i]).collect();
    let local = rows.subset(&members);
    let copies = |count| Parameters {
        coef: Mat::from_fn(rows.terms(), count, |a, _| parent.parameters.coef[(a, k)]),
        ..Parameters::blank(rows, count, parent.parameters.sigma[k])
    };
    let mut split = Split { gain: f64::NEG_INFINITY, members, children: None };
    if local.weights.iter().sum::<f64>() < 2.0 * settings.experts.min_size {
        return Ok(split);
    }
    let Some(whole) = regression::fit(&local, copies(1), None, settings.with_steps(1), cancel)?
    else {
        return Ok(split);
    };

    let mut tries = Vec::new();
    for labels in two_way_labels(&local, &whole.parameters.coef, starts, random) {
        let mass = labelled_mass(&local, &labels, 2, 1.0);
        let brief = settings.with_steps(LOCAL_STEPS.0);
        tries.extend(regression::fit(&local, copies(2), Some(mass), brief, cancel)?);
    }
    let Some(leader) = best_first(tries).into_iter().next() else { return Ok(split) };
    if let Some(fit) =
        regression::refine(&local, &leader, settings.with_steps(LOCAL_STEPS.1), cancel)?
    {
        let parts =
            fit.mass.col_as_slice(0).iter().zip(&local.weights).map(|(m, w)| m / w).collect();
        split.gain = fit.objective - whole.objective;
        split.children = Some((fit.parameters, parts));
    }
    Ok(split)
}

/// The start in which component `k` is its first child, and the second child comes last.
fn apply(rows: &Rows, parent: &Fit, k: usize, split: &Split) -> Option<(Parameters, Mat<f64>)> {
    let (children, parts) = split.children.as_ref()?;
    let last = parent.parameters.sigma.len();
    let mut start = parent.parameters.with_copy_of(k);
    let mut mass = with_copy_of_column(&parent.mass, k);
    for (child, place) in [k, last].into_iter().enumerate() {
        start.coef.col_mut(place).copy_from(children.coef.col(child));
        start.sigma[place] = children.sigma[child];
        mass.col_mut(place).fill(0.0);
    }
    for (&(i, _), part) in split.members.iter().zip(parts) {
        mass[(i, k)] = part * parent.mass[(i, k)];
        mass[(i, last)] = (1.0 - part) * parent.mass[(i, k)];
    }
    // The gate's gradient needs each row's mass to add up to its weight.
    for (i, weight) in rows.weights.iter().enumerate() {
        let scale = weight / mass.row(i).sum();
        mass.row_mut(i).iter_mut().for_each(|value| *value *= scale);
    }
    Some((start, mass))
}
