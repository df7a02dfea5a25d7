//! An exact Newton step for several responses, for columns too collinear to iterate on.
//!
//! In a frame whose first axis is a group's heading, its length is linear along that axis and, to
//! second order, a ridge across it. The quadratic solver then finds which groups stop at zero.

use super::conjugate_step::Request;
use super::groups::{inner, length};
use super::loss::Smooth;
use crate::quadratic::{Problem, Solver};

/// A symmetric orthogonal matrix whose first row points along `heading`: a Householder reflection.
fn frame(heading: &[f64]) -> Vec<f64> {
    let (size, sign) = (length(heading), heading[0].signum());
    let mut normal: Vec<f64> = heading.iter().map(|value| value / size).collect();
    normal[0] += sign;
    let (width, scale) = (normal.len(), 2.0 / inner(&normal, &normal));
    let entry = |i: usize, j: usize| sign * (scale * normal[i] * normal[j] - f64::from(i == j));
    (0..width * width).map(|index| entry(index / width, index % width)).collect()
}

/// Writes the step. The moving groups must have no bounds.
pub fn direction(loss: &mut impl Smooth, request: &Request, step: &mut [f64]) {
    let Request { groups, point, moving, heading, .. } = *request;
    let (width, size) = (groups.width, groups.width * moving.len());
    let own = |group: usize| group * width..(group + 1) * width;
    let axes: Vec<f64> = moving.iter().flat_map(|&group| frame(&heading[own(group)])).collect();
    let axis = |variable: usize| &axes[variable * width..][..width];
    let products = loss.hessian(&moving.iter().map(|group| group * width).collect::<Vec<_>>(), 0);
    let mut gram = Vec::with_capacity(size * size);
    for j in 0..size {
        for (slot, product) in products.col_as_slice(j / width).iter().enumerate() {
            gram.extend(own(slot).map(|i| product * inner(axis(i), axis(j))));
        }
    }

    let [mut start, mut gradient, mut l1, mut l2] = [(); 4].map(|()| vec![0.0; size]);
    let (mut lower, mut upper) = (vec![f64::NEG_INFINITY; size], vec![f64::INFINITY; size]);
    for (slot, &group) in moving.iter().enumerate() {
        let (term, radial, reach) =
            (groups.terms[group], slot * width, length(&point.coef[own(group)]));
        for variable in own(slot) {
            gradient[variable] = inner(axis(variable), &point.gradient[own(group)]);
            l2[variable] = term.l2 + if reach > 0.0 { term.l1 / reach } else { 0.0 };
        }
        (start[radial], l1[radial], l2[radial]) = (reach, term.l1, term.l2);
        if term.l1 > 0.0 {
            lower[radial] = 0.0;
        }
    }

    // A group at zero cannot turn, so hold its heading and solve again until no more get there.
    let (mut solver, mut end, mut solved) = (Solver::new(), start.clone(), false);
    loop {
        for radial in (0..size).step_by(width) {
            let across = radial + 1..radial + width;
            if l1[radial] > 0.0 && end[radial] == 0.0 && upper[across.start] > 0.0 {
                lower[across.clone()].fill(0.0);
                upper[across].fill(0.0);
                solved = false;
            }
        }
        if solved {
            break;
        }
        end.clone_from(&start);
        let problem = Problem {
            gram: &gram,
            cross: &gradient,
            l1: &l1,
            l2: &l2,
            lower: &lower,
            upper: &upper,
        };
        solver.resume_from_gradient(&problem, &mut end);
        solved = true;
    }

    for (slot, &group) in moving.iter().enumerate() {
        for (k, variable) in own(group).enumerate() {
            step[variable] = if length(&end[own(slot)]) == 0.0 {
                -point.coef[variable]
            } else {
                own(slot).map(|i| (end[i] - start[i]) * axis(i)[k]).sum()
            };
        }
    }
}
