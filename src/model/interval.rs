//! Arithmetic on the bounds of integers.

use super::BinaryOp;

/// The least and the greatest value.
pub type Interval = (i128, i128);

/// Bounds of the result of `+`, `-`, `⋅`, `/` or `%` on 64-bit operands, for a divisor that is not 0.
pub fn result_bounds(op: BinaryOp, (a, b): Interval, (c, d): Interval) -> Option<Interval> {
    let hull = |corners: [i128; 4]| corners.into_iter().min().zip(corners.into_iter().max());
    match op {
        BinaryOp::Add => Some((a + c, b + d)),
        BinaryOp::Subtract => Some((a - d, b - c)),
        BinaryOp::Multiply => hull([a * c, a * d, b * c, b * d]),
        BinaryOp::Divide if c > 0 || d < 0 => hull([a / c, a / d, b / c, b / d]),
        BinaryOp::Divide if c == 0 => hull([a, b, 0, 0]),
        BinaryOp::Divide => hull([a, b, -a, -b]),
        BinaryOp::Remainder => {
            let most = (c.abs().max(d.abs()) - 1).max(0);
            Some((a.clamp(-most, 0), b.clamp(0, most)))
        }
        _ => None,
    }
}
