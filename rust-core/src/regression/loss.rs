//! What the solvers need to know of a smooth loss.

use std::ops::Range;

use faer::Mat;

use super::Family;

/// A weighted mean loss of the selected columns' coefficients. Column 0 is the intercept, and is
/// always selected. Variable `slot * outputs + k` is the `slot`th selected column in output `k`.
pub trait Loss: Send + Sync {
    /// Whether it pays to select only the promising columns.
    const SCREENS: bool;

    fn family(&self) -> Family;

    fn outputs(&self) -> usize;

    /// Whether a Newton step costs next to nothing.
    fn is_cheap(&self) -> bool;

    /// The weighted mean and mean square of every column.
    fn column_moments(&self) -> Vec<[f64; 2]>;

    /// The weighted mean of each output.
    fn response_means(&self) -> Vec<f64>;

    /// Limits the other methods to these columns, given in ascending order.
    fn select(&mut self, _columns: &[usize]) {}

    /// The loss at `coef`; writes minus its gradient.
    fn evaluate(&mut self, coef: &[f64], gradient: &mut [f64]) -> f64;

    /// Takes the Hessian, until the next call, from the point last evaluated.
    fn freeze(&mut self) {}

    /// For each variable, its Hessian entries with its output's intercept and with itself.
    /// Comes before any [`Self::multiply`] on the same variables.
    fn prepare(&mut self, variables: &[usize]) -> Vec<[f64; 2]>;

    /// `out` = the Hessian of `variables` times `vector`.
    fn multiply(&mut self, variables: &[usize], vector: &[f64], out: &mut [f64]);

    /// The Hessian's columns for `variables[first..]`, with a row for each variable.
    fn hessian(&mut self, variables: &[usize], first: usize) -> Mat<f64>;

    /// The work of [`Self::multiply`] and of a whole [`Self::hessian`], in dense multiply-adds.
    fn costs(&self, variables: &[usize]) -> [f64; 2];

    /// Keeps the point last evaluated as number `index`, in place of any from there on.
    fn checkpoint(&mut self, _index: usize) {}

    /// Minus the gradient of any columns, selected or not, by column, checkpoint and output.
    fn gradients(&self, _columns: Range<usize>) -> Vec<f64> {
        Vec::new()
    }
}
