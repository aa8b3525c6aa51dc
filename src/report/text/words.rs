//! Numbers and stock phrases, as people read them.

use crate::control::Cutoff;

/// With commas between thousands, or as a power of ten where the digits would say nothing.
pub fn count(number: impl Into<u128>) -> String {
    let number = number.into();
    if number == u128::MAX {
        return "more than 10^38".to_owned();
    }
    if number >= 10u128.pow(15) {
        return format!("{:.1e}", number as f64).replace('e', "·10^");
    }
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

pub fn duration(seconds: f64) -> String {
    const DAY: f64 = 86_400.0;
    match seconds {
        ..0.001 => "<1 ms".to_owned(),
        ..1.0 => format!("{:.0} ms", seconds * 1000.0),
        ..100.0 => format!("{seconds:.1} s"),
        ..6000.0 => format!("{:.0} min", seconds / 60.0),
        ..172_800.0 => format!("{:.1} h", seconds / 3600.0),
        _ if seconds < 730.0 * DAY => format!("{:.0} days", seconds / DAY),
        _ => format!("{} years", count((seconds / (365.25 * DAY)) as u128)),
    }
}

pub fn bytes(bytes: u64) -> String {
    indicatif::HumanBytes(bytes).to_string()
}

/// Why work ended early, as a clause.
pub fn cutoff(cutoff: &Cutoff) -> &str {
    match cutoff {
        Cutoff::Interrupted => "it was interrupted",
        Cutoff::Timeout => "the time ran out (--timeout)",
        Cutoff::MaxStates => "there are more states than --max-states",
        Cutoff::Memory => "it needs more memory than --memory",
        Cutoff::Other(why) => why,
    }
}
