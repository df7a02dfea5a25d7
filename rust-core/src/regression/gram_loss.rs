//! Least squares from moments, at a cost that does not depend on the number of rows.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};

use super::Family;
use super::loss::Loss;
use crate::simd;

pub struct GramLoss<'a> {
    /// Sums of products of [1, X, Y].
    sums: &'a Mat<f64>,
    outputs: usize,
    /// One over the total weight.
    scale: f64,
    /// The sums among the columns last prepared, and where each variable sits among them.
    compact: Mat<f64>,
    places: Vec<usize>,
    scratch: Vec<f64>,
}

impl<'a> GramLoss<'a> {
    pub fn new(sums: &'a Mat<f64>, outputs: usize) -> Self {
        let scale = sums[(0, 0)].recip();
        Self { sums, outputs, scale, compact: Mat::new(), places: Vec::new(), scratch: Vec::new() }
    }

    fn columns(&self) -> usize {
        self.sums.nrows() - self.outputs
    }

    fn with_intercept_and_itself(&self, j: usize) -> [f64; 2] {
        [self.sums[(j, 0)] * self.scale, self.sums[(j, j)] * self.scale]
    }
}

impl Loss for GramLoss<'_> {
    const SCREENS: bool = false;

    fn family(&self) -> Family {
        Family::Gaussian
    }

    fn outputs(&self) -> usize {
        self.outputs
    }

    fn is_cheap(&self) -> bool {
        self.outputs == 1 || self.columns() * self.outputs <= 100
    }

    fn column_moments(&self) -> Vec<[f64; 2]> {
        (0..self.columns()).map(|j| self.with_intercept_and_itself(j)).collect()
    }

    fn response_means(&self) -> Vec<f64> {
        self.sums.col_as_slice(0)[self.columns()..].iter().map(|sum| sum * self.scale).collect()
    }

    fn evaluate(&mut self, coef: &[f64], gradient: &mut [f64]) -> f64 {
        let (columns, outputs) = (self.columns(), self.outputs);
        let mut squares = 0.0;
        for k in 0..outputs {
            // The products of the residual with every column, its own response included.
            let products = &mut self.scratch;
            products.clear();
            products.extend_from_slice(self.sums.col_as_slice(columns + k));
            let support =
                (0..columns).map(|j| (j, coef[j * outputs + k])).filter(|(_, b)| *b != 0.0);
            simd::add_columns(support.map(|(j, b)| (-b, self.sums.col_as_slice(j))), products);
            squares += products[columns + k];
            for (j, product) in products[..columns].iter().enumerate() {
                squares -= coef[j * outputs + k] * product;
                gradient[j * outputs + k] = product * self.scale;
            }
        }
        0.5 * squares.max(0.0) * self.scale
    }

    fn prepare(&mut self, variables: &[usize]) -> Vec<[f64; 2]> {
        let mut columns = Vec::new();
        self.places.clear();
        for &variable in variables {
            if columns.last() != Some(&(variable / self.outputs)) {
                columns.push(variable / self.outputs);
            }
            self.places.push((columns.len() - 1) * self.outputs + variable % self.outputs);
        }
        self.compact.truncate(0, 0);
        self.compact
            .resize_with(columns.len(), columns.len(), |i, j| self.sums[(columns[i], columns[j])]);
        variables
            .iter()
            .map(|variable| self.with_intercept_and_itself(variable / self.outputs))
            .collect()
    }

    fn multiply(&mut self, _: &[usize], vector: &[f64], out: &mut [f64]) {
        let (size, outputs) = (self.compact.nrows(), self.outputs);
        self.scratch.clear();
        self.scratch.resize(2 * size * outputs, 0.0);
        let (spread, product) = self.scratch.split_at_mut(size * outputs);
        self.places.iter().zip(vector).for_each(|(&place, &value)| spread[place] = value);
        let spread = MatRef::from_row_major_slice(spread, size, outputs);
        matmul(
            MatMut::from_row_major_slice_mut(product, size, outputs),
            Accum::Replace,
            &self.compact,
            spread,
            self.scale,
            Par::Seq,
        );
        self.places.iter().zip(out).for_each(|(&place, out)| *out = product[place]);
    }

    fn hessian(&mut self, variables: &[usize], first: usize) -> Mat<f64> {
        Mat::from_fn(variables.len(), variables.len() - first, |i, j| {
            let (a, b, outputs) = (variables[i], variables[first + j], self.outputs);
            if a % outputs == b % outputs {
                self.sums[(a / outputs, b / outputs)] * self.scale
            } else {
                0.0
            }
        })
    }

    fn costs(&self, variables: &[usize]) -> [f64; 2] {
        [variables.len().pow(2) as f64; 2]
    }
}
