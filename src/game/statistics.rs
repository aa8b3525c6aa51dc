//! The mean of results drawn at random, and how far it can be trusted.

use std::ops::AddAssign;

use super::solve::BEST_SCORE;

/// The intervals hold the true mean with this chance.
pub const CONFIDENCE: f64 = 0.95;
/// A normal variable lies within this many standard deviations of its mean with that chance.
const DEVIATIONS: f64 = 1.959_964;
/// The mean of fewer results is too far from normal.
const FEWEST_UNBOUNDED: u64 = 30;

/// The sums are exact, so they do not depend on the order in which results come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sample {
    pub count: u64,
    pub sum: u64,
    pub squares: u128,
}

impl Sample {
    pub fn of(result: u64) -> Self {
        Self { count: 1, sum: result, squares: u128::from(result).pow(2) }
    }

    pub fn mean(self) -> f64 {
        self.sum as f64 / self.count as f64
    }

    /// The confidence interval of the mean, if there are enough results to tell.
    pub fn interval(self) -> Option<[f64; 2]> {
        (self.count >= FEWEST_UNBOUNDED)
            .then(|| normal_interval(self.count as f64, self.sum as f64, self.squares as f64))
    }

    /// The same for goal values, however few. As in the interval of Agresti and Coull, about two results are added at
    /// each end of the scale, so that a run of wins does not pass for certainty.
    pub fn goal_interval(self) -> [f64; 2] {
        let (added, best) = (DEVIATIONS * DEVIATIONS / 2.0, f64::from(BEST_SCORE));
        let (sum, squares) = (self.sum as f64 + added * best, self.squares as f64 + added * best * best);
        normal_interval(self.count as f64 + 2.0 * added, sum, squares).map(|end| end.min(best))
    }
}

fn normal_interval(count: f64, sum: f64, squares: f64) -> [f64; 2] {
    let mean = sum / count;
    let margin = DEVIATIONS * ((squares / count - mean * mean).max(0.0) / count).sqrt();
    [(mean - margin).max(0.0), mean + margin]
}

impl AddAssign for Sample {
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.sum += other.sum;
        self.squares += other.squares;
    }
}
