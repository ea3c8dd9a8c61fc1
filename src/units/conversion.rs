//! What a unit measures, whatever its spelling and prefix: `tok/s`, `tokens per second`, `ktok/s`.

const SECOND: &str = "s";
const BYTE: &str = "B";
const BIT: &str = "bit";

/// Words in lower case and singular, with what they measure and how much of it.
const WORDS: [(&[&str], &str, f64); 14] = [
    (&["ns", "nsec", "nanosecond"], SECOND, 1e-9),
    (&["us", "µs", "μs", "usec", "microsecond"], SECOND, 1e-6),
    (&["ms", "msec", "millisecond"], SECOND, 1e-3),
    (&["s", "sec", "second"], SECOND, 1.0),
    (&["min", "minute"], SECOND, 60.0),
    (&["h", "hr", "hour"], SECOND, 3600.0),
    (&["b", "byte"], BYTE, 1.0),
    (&["bit"], BIT, 1.0),
    (&["t", "tok", "token"], "token", 1.0),
    (&["it", "iter", "iteration"], "iteration", 1.0),
    (&["img", "image"], "image", 1.0),
    (&["req", "request"], "request", 1.0),
    (&["op", "operation"], "operation", 1.0),
    (&["msg", "message"], "message", 1.0),
];

/// Rates that are written without a stroke, in lower case.
const RATES: [(&str, &str); 6] = [
    ("flops", "flop"),
    ("fps", "frame"),
    ("qps", "query"),
    ("rps", "request"),
    ("tps", "token"),
    ("hz", "cycle"),
];

/// The longer ones are tried first.
const PREFIXES: [(&str, f64); 10] = [
    ("Ki", 1024.0),
    ("Mi", 1_048_576.0),
    ("Gi", 1_073_741_824.0),
    ("Ti", 1_099_511_627_776.0),
    ("k", 1e3),
    ("K", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
];

/// A unit as `scale` of `amount` in each `per`.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Dimension {
    pub amount: String,
    pub per: Option<String>,
    pub scale: f64,
}

/// What one side of a unit's stroke measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Time,
    Bytes,
    Bits,
    /// Of tokens, steps or anything else.
    Count,
}

impl Dimension {
    pub fn of(unit: &str) -> Self {
        let unit = unit.trim();
        if let Some((amount, per)) = unit.split_once('/').or(unit.split_once(" per ")) {
            let [(amount, scale), (per, per_scale)] = [amount, per].map(term);
            return Self { amount, per: Some(per), scale: scale / per_scale };
        }
        let rate = RATES.iter().find_map(|(word, amount)| {
            let (prefix, rest) = unit.split_at_checked(unit.len().checked_sub(word.len())?)?;
            Some((*amount, prefix_scale(prefix).filter(|_| rest.eq_ignore_ascii_case(word))?))
        });
        match rate {
            Some((amount, scale)) => {
                Self { amount: amount.into(), per: Some(SECOND.into()), scale }
            }
            None => {
                let (amount, scale) = term(unit);
                Self { amount, per: None, scale }
            }
        }
    }

    /// Above and below the stroke. A plain time is a time for each of something.
    pub fn kinds(&self) -> [Kind; 2] {
        [Some(&self.amount), self.per.as_ref()].map(|base| match base.map(String::as_str) {
            Some(SECOND) => Kind::Time,
            Some(BYTE) => Kind::Bytes,
            Some(BIT) => Kind::Bits,
            _ => Kind::Count,
        })
    }
}

/// The factor that turns a value in `from` into one in `to`, if they measure the same thing.
pub fn conversion(from: Option<&str>, to: Option<&str>) -> Option<f64> {
    if from == to {
        return Some(1.0);
    }
    let [from, to] = [from?, to?].map(Dimension::of);
    (from.amount == to.amount && from.per == to.per).then(|| from.scale / to.scale)
}

/// Whether it is a time or a rate. A count or a difference may be zero or less, but these cannot.
pub fn is_positive(unit: &str) -> bool {
    Dimension::of(unit).kinds().contains(&Kind::Time)
}

/// A word as what it measures, and how much of that.
fn term(word: &str) -> (String, f64) {
    let word = word.trim();
    let known = known_word(word).map(|(base, scale)| (base.into(), scale));
    let prefixed = || {
        let mut splits = [2, 1].into_iter().filter_map(|length| word.split_at_checked(length));
        splits.find_map(|(prefix, rest)| {
            let scale = prefix_scale(prefix)?;
            let has_true_case = PREFIXES.iter().any(|(known, _)| *known == prefix);
            match known_word(rest) {
                // `Gb` counts bits, but `gb` is only `GB` in lower case.
                Some((BYTE, _)) if rest == "b" && prefix != prefix.to_lowercase() => {
                    Some((BIT.into(), scale))
                }
                Some((SECOND, _)) => None,
                Some((base, _)) if has_true_case || base == BYTE => Some((base.into(), scale)),
                _ => (has_true_case && !rest.is_empty()).then(|| (singular(rest), scale)),
            }
        })
    };
    known.or_else(prefixed).unwrap_or_else(|| (singular(word), 1.0))
}

fn known_word(word: &str) -> Option<(&'static str, f64)> {
    let forms = [word.to_lowercase(), singular(word)];
    let is_it = |words: &[&str]| forms.iter().any(|form| words.contains(&form.as_str()));
    WORDS.iter().find(|(words, ..)| is_it(words)).map(|&(_, base, scale)| (base, scale))
}

fn singular(word: &str) -> String {
    let word = word.to_lowercase();
    match word.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None => word.strip_suffix('s').filter(|stem| stem.len() > 1).unwrap_or(&word).into(),
    }
}

/// In any letter case.
fn prefix_scale(prefix: &str) -> Option<f64> {
    let known = PREFIXES.iter().find(|(known, _)| known.eq_ignore_ascii_case(prefix));
    known.map(|&(_, scale)| scale).or(prefix.is_empty().then_some(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn factor(from: &str, to: &str) -> Option<f64> {
        conversion(Some(from), Some(to))
    }

    #[test]
    fn units_convert_by_their_prefixes() {
        assert_eq!(factor("ops/s", "kops/s"), Some(1e-3));
        assert_eq!(factor("GiB/s", "MiB/s"), Some(1024.0));
        assert_eq!(factor("s/op", "ms/op"), Some(1e3));
        assert_eq!(factor("Glups", "Mlups"), Some(1e3));
        assert_eq!(factor("TFLOPS", "GFLOP/s"), Some(1e3));
        assert_eq!(factor("min", "s"), Some(60.0));
    }

    #[test]
    fn spellings_of_one_unit_are_the_same() {
        let units = [
            &["tok/s", "tokens/s", "t/s", "Tokens/sec", "tokens per second", "TPS"][..],
            &["us", "µs", "usecs", "microseconds"],
            &["MB/s", "MBytes/sec", "mb/s"],
            &["queries/s", "qps"],
            &["samples/s", "sample/second"],
        ];
        for spellings in units {
            assert!(
                spellings.iter().all(|it| factor(it, spellings[0]) == Some(1.0)),
                "{spellings:?}"
            );
        }
    }

    #[test]
    fn other_units_do_not_convert() {
        let pairs =
            [("min", "in"), ("GB/s", "Gb/s"), ("K", "M"), ("it/s", "tok/s"), ("it/s", "s/it")];
        assert_eq!(pairs.map(|(from, to)| factor(from, to)), [None; 5]);
    }

    #[test]
    fn times_and_rates_are_positive() {
        assert!(["ms", "tok/s", "s/it", "fps", "GHz", "req/min"].into_iter().all(is_positive));
        assert!(!["", "%", "MiB", "errors", "steps", "ms2"].into_iter().any(is_positive));
    }
}
