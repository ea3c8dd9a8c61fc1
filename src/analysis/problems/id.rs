//! A problem's id, by which a tracker or a script knows it from one night to the next.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_64;

use super::model::{Evidence, Occurrence, Problem};
use crate::analysis::history::fleet::Cause;

/// Names each of `problems`. Where two would get one id, as when a result is open on one host and
/// accepted on another, the later gets a number after it.
pub fn assign<'a: 'b, 'b>(problems: impl IntoIterator<Item = &'b mut Problem<'a>>) {
    let mut uses: HashMap<String, usize> = HashMap::new();
    for problem in problems {
        let id = of(problem.worst());
        let count = uses.entry(id.clone()).or_default();
        *count += 1;
        problem.id = if *count == 1 { id } else { format!("{id}-{count}") };
    }
}

/// The hosts, the size and the first run are left out, since each may change with the next run.
fn of(occurrence: &Occurrence) -> String {
    let cause = match &occurrence.evidence {
        Evidence::Slow { causes, .. } => causes.first(),
        _ => None,
    };
    let cause = match cause {
        Some(Cause::Fact { key, value, .. }) => format!("{key}={value}"),
        Some(Cause::Variable { name, value, .. }) => format!("{name}={value}"),
        // A GPU may throttle in one run and not in the next, and be as slow in both.
        Some(Cause::Flag(_)) | None => String::new(),
    };
    let key = format!("{} {cause}", occurrence.id().unwrap_or_default());
    format!("{}-{:08x}", occurrence.kind().as_str(), xxh3_64(key.as_bytes()) >> 32)
}
