//! Least squares on relative error, with no negative cost.

/// The counts of one measurement, and what it took.
pub type Observation = (Vec<f64>, f64);

pub fn predict(weights: &[f64], counts: &[f64]) -> f64 {
    weights.iter().zip(counts).map(|(weight, count)| weight * count).sum()
}

pub fn worst_error(weights: &[f64], data: &[Observation]) -> f64 {
    data.iter().map(|(counts, total)| (predict(weights, counts) / total - 1.0).abs()).fold(0.0, f64::max)
}

/// The best weights. A model has few terms, so every subset of them is simply tried.
pub fn least_squares(data: &[Observation]) -> Vec<f64> {
    let terms = data.first().map_or(0, |(counts, _)| counts.len());
    let loss = |weights: &[f64]| {
        data.iter().map(|(counts, total)| (predict(weights, counts) / total - 1.0).powi(2)).sum::<f64>()
    };
    let mut best = vec![0.0; terms];
    for subset in 1..1_u32 << terms {
        let used: Vec<usize> = (0..terms).filter(|term| subset >> term & 1 == 1).collect();
        let mut weights = vec![0.0; terms];
        if let Some(solution) = solve(data, &used) {
            used.iter().zip(solution).for_each(|(term, weight)| weights[*term] = weight);
        }
        // Of two fits that are as good, the earlier has the simpler terms.
        if weights.iter().all(|weight| *weight >= 0.0) && loss(&weights) < loss(&best) - 1e-9 {
            best = weights;
        }
    }
    best
}

/// Gauss-Jordan elimination on the normal equations. None if the terms cannot be told apart.
fn solve(data: &[Observation], used: &[usize]) -> Option<Vec<f64>> {
    let n = used.len();
    let column = |(counts, total): &Observation, i: usize| if i == n { 1.0 } else { counts[used[i]] / total };
    let entry = |i, j| data.iter().map(|row| column(row, i) * column(row, j)).sum::<f64>();
    let mut rows: Vec<Vec<f64>> = (0..n).map(|i| (0..=n).map(|j| entry(i, j)).collect()).collect();
    for i in 0..n {
        if rows[i][i] <= 1e-10 * entry(i, i) {
            return None;
        }
        let pivot: Vec<f64> = rows[i].iter().map(|x| x / rows[i][i]).collect();
        for row in &mut rows {
            let factor = row[i];
            row.iter_mut().zip(&pivot).for_each(|(x, p)| *x -= factor * p);
        }
        rows[i] = pivot;
    }
    Some(rows.iter().map(|row| row[n]).collect())
}
