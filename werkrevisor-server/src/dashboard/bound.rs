//! How high a rate of faults can be, given how many a sample had.

/// The one-sided 95% bound of Clopper and Pearson: above it, so few faults would be a rare luck.
fn upper_bound(faults: u64, sample: u64) -> f64 {
    let chance_of_so_few = |rate: f64| {
        // As logarithms, since a single term of a large sample is too small for a float.
        let mut term = sample as f64 * (1.0 - rate).ln();
        let mut sum = term.exp();
        for count in 0..faults {
            term += ((sample - count) as f64 / (count + 1) as f64 * rate / (1.0 - rate)).ln();
            sum += term.exp();
        }
        sum
    };
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..24 {
        let middle = f64::midpoint(low, high);
        *if chance_of_so_few(middle) > 0.05 { &mut low } else { &mut high } = middle;
    }
    high
}

/// The bound in percent, rounded up.
pub(super) fn at_most(faults: &u64, sample: &u64) -> String {
    match upper_bound(*faults.min(sample), *sample) * 100.0 {
        percent @ ..0.99 => format!("{:.2}%", (percent * 100.0).ceil() / 100.0),
        percent @ ..9.9 => format!("{:.1}%", (percent * 10.0).ceil() / 10.0),
        percent => format!("{}%", percent.ceil()),
    }
}

#[cfg(test)]
mod tests {
    use super::at_most;

    #[test]
    fn it_is_that_of_the_published_tables() {
        let samples =
            [(0, 60), (0, 300), (0, 671), (1, 10), (5, 100), (3, 3), (0, 0), (1000, 100_000)];
        let bounds = samples.map(|(faults, sample)| at_most(&faults, &sample));
        assert_eq!(bounds, ["4.9%", "1.0%", "0.45%", "40%", "11%", "100%", "100%", "1.1%"]);
    }
}
