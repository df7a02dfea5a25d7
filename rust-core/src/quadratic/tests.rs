use super::*;

/// The Gram matrix and cross products of correlated columns, some of them copies or sums.
fn moments(rng: &mut fastrand::Rng, rows: usize, size: usize) -> (Vec<f64>, Vec<f64>) {
    let shared: Vec<f64> = (0..rows).map(|_| rng.f64() - 0.5).collect();
    let mut columns: Vec<Vec<f64>> = Vec::new();
    for j in 0..size {
        let column = match rng.usize(..8) {
            0 if j > 0 => columns[j - 1].clone(),
            1 if j > 1 => (0..rows).map(|i| columns[j - 1][i] - 2.0 * columns[j - 2][i]).collect(),
            2 if j == 3 => vec![0.0; rows],
            _ => shared.iter().map(|s| 2.0 * s + rng.f64() - 0.5).collect(),
        };
        columns.push(column);
    }
    let y: Vec<f64> = (0..rows).map(|i| columns[0][i] + rng.f64()).collect();
    let gram = columns.iter().flat_map(|a| columns.iter().map(|b| simd::dot(a, b))).collect();
    (gram, columns.iter().map(|x| simd::dot(x, &y)).collect())
}

/// The largest move of a proximal gradient step, which is zero only at the optimum.
fn optimality_gap(problem: &Problem, coef: &[f64]) -> f64 {
    let gap = |j: usize| {
        let term = problem.term(j);
        let z = coef[j] + problem.cross[j] - simd::dot(problem.column(j), coef) - term.l2 * coef[j];
        ((z.abs() - term.l1).max(0.0).copysign(z).clamp(term.lower, term.upper) - coef[j]).abs()
    };
    (0..coef.len()).map(gap).fold(0.0, f64::max)
}

#[test]
fn paths_are_optimal_on_singular_wide_and_bounded_problems() {
    let mut solver = Solver::new();
    for seed in 0..1000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (rows, size) = (rng.usize(2..60), rng.usize(1..50));
        let (gram, cross) = moments(&mut rng, rows, size);
        let factors: Vec<f64> = (0..size).map(|_| f64::from(rng.u8(..8).min(1))).collect();
        let bound = if seed % 3 == 0 { size } else { 0 };
        let (lower, upper) = (vec![-0.1 * (seed % 2) as f64; bound], vec![0.3; bound]);
        let mut coef = vec![0.0; size];
        solver.forget();
        for alpha in [3.0, 1.0, 0.3, 0.1, 1e-2, 1e-4, 0.0] {
            let l1: Vec<f64> = factors.iter().map(|f| f * alpha).collect();
            let l2 = if seed % 4 == 0 { &l1[..] } else { &[] };
            let problem =
                Problem { gram: &gram, cross: &cross, l1: &l1, l2, lower: &lower, upper: &upper };
            assert!(solver.resume(&problem, &mut coef), "seed {seed}, alpha {alpha}");
            let gap = optimality_gap(&problem, &coef);
            // Rounding error grows with the coefficients, which are large on a near-singular support.
            let magnitude: f64 = coef.iter().map(|b| b.abs()).sum();
            assert!(gap < 1e-10 * (10.0 + magnitude), "seed {seed}, alpha {alpha}: {gap}");
        }
    }
}

#[test]
fn capped_solves_never_raise_the_objective_and_add_up_to_the_optimum() {
    let mut solver = Solver { max_steps: Some(3), ..Solver::new() };
    for seed in 0..200 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (gram, cross) = moments(&mut rng, 15, 20);
        let problem = Problem::lasso(&gram, &cross, &[0.05; 20]);
        let mut coef: Vec<f64> = (0..20).map(|_| rng.f64() - 0.5).collect();
        let converged = (0..200).any(|_| {
            let before = problem.objective(&coef);
            let converged = solver.solve(&problem, &mut coef);
            assert!(problem.objective(&coef) <= before + 1e-11, "seed {seed}");
            converged
        });
        assert!(converged && optimality_gap(&problem, &coef) < 1e-8, "seed {seed}");
    }
}
