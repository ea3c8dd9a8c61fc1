//! Converting between two spellings of one unit, such as `ops/s` and `kops/s`.

/// The longest come last, and are tried first.
const PREFIXES: [(&str, f64); 14] = [
    ("", 1.0),
    ("n", 1e-9),
    ("u", 1e-6),
    ("µ", 1e-6),
    ("m", 1e-3),
    ("k", 1e3),
    ("K", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("Ki", 1024.0),
    ("Mi", 1_048_576.0),
    ("Gi", 1_073_741_824.0),
    ("Ti", 1_099_511_627_776.0),
];

/// The factor that turns a value in `from` into one in `to`, if they differ only by a prefix.
pub fn conversion(from: Option<&str>, to: Option<&str>) -> Option<f64> {
    if from == to {
        return Some(1.0);
    }
    let to = to?;
    readings(from?).find_map(|(base, scale)| {
        let (_, other_scale) = readings(to).find(|(other, _)| *other == base)?;
        Some(scale / other_scale)
    })
}

/// Each way to read `unit` as a prefix and a base.
fn readings(unit: &str) -> impl Iterator<Item = (&str, f64)> {
    let all = PREFIXES
        .iter()
        .rev()
        .filter_map(|&(prefix, scale)| Some((unit.strip_prefix(prefix)?, scale)));
    // Only seconds are divided, so that `min` is no thousandth of `in`.
    all.filter(|&(base, scale)| {
        !base.is_empty() && (scale >= 1.0 || base == "s" || base.starts_with("s/"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_convert_only_by_their_prefixes() {
        let factor = |from, to| conversion(Some(from), Some(to));
        assert_eq!(factor("ops/s", "kops/s"), Some(1e-3));
        assert_eq!(factor("GiB/s", "MiB/s"), Some(1024.0));
        assert_eq!(factor("s/op", "ms/op"), Some(1e3));
        assert_eq!([factor("min", "in"), factor("GB/s", "Gb/s"), factor("K", "M")], [None; 3]);
    }
}
