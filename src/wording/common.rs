//! What the results that regressed have in common.

use std::collections::HashSet;

use itertools::Itertools;

use super::label;
use super::related::Related;
use crate::analysis::compare::{Comparison, Row, Statistic, Verdict};
use crate::bundle::Measurement;
use crate::bundle::summary::result_of;
use crate::units;

/// The results that fit a description, which grows more exact trait by trait.
struct Description {
    fitting: Vec<Measurement>,
    traits: Vec<String>,
}

/// `Every result of the graph suite is worse, by 8 to 17%, and no other is found to be.` There is
/// none where naming their metric says as much.
pub fn sentence(comparison: &Comparison) -> Option<String> {
    let is_counted =
        |row: &&Row| row.statistic == Statistic::Median && row.is_judged() && !row.is_control();
    let all = comparison.rows.iter().filter(is_counted).collect_vec();
    let rows = all.iter().copied().filter(|row| row.verdict == Verdict::Regressed).collect_vec();
    let worse = rows.iter().map(|row| result_of(&row.id)).collect_vec();
    let [first, _, ..] = &worse[..] else { return None };
    // One range over times and amounts of memory would describe neither.
    let is_one_kind = rows
        .iter()
        .all(|row| units::conversion(row.unit.as_deref(), rows[0].unit.as_deref()).is_some());
    let sizes = Related { rows }.sizes().filter(|_| is_one_kind);
    let by = sizes.map(|sizes| format!(", by {sizes}")).unwrap_or_default();

    let fitting = all.iter().map(|row| result_of(&row.id)).collect();
    let mut description = Description { fitting, traits: Vec::new() };
    let is_one_metric = worse.iter().map(|it| (&it.suite, &it.name)).all_equal();
    if is_one_metric {
        let words = format!("of “{}”", label::title(&first.suite, &first.name));
        description.narrow(&worse, words, |it| it.suite == first.suite && it.name == first.name);
    } else {
        description
            .narrow(&worse, format!("of the {} suite", first.suite), |it| it.suite == first.suite);
    }
    let named_so_far = description.traits.len();
    description.narrow_by_params(&worse);
    if is_one_metric && description.traits.len() == named_so_far {
        return None;
    }

    // A broken case, a slower tail or a row that a filter hides may lie outside the description.
    let described: HashSet<String> = description.fitting.iter().map(Measurement::id).collect();
    let mut others = comparison.rows.iter().filter(|row| row.fails_gate() && !row.is_control());
    if !comparison.hidden.is_empty() || others.any(|row| !described.contains(&row.id)) {
        return None;
    }

    let [count, fitting] = [worse.len(), description.fitting.len()];
    let traits = description.traits.join(" ");
    Some(match (count == fitting, traits.is_empty()) {
        (true, true) => format!("Every result is worse{by}."),
        (true, false) => {
            format!("Every result {traits} is worse{by}, and no other is found to be.")
        }
        (false, true) => {
            format!("In all, {count} of {} are worse{by}.", label::count(fitting, "result"))
        }
        (false, false) => {
            format!("Only results {traits} are found to be worse: {count} of those {fitting}{by}.")
        }
    })
}

impl Description {
    /// Adds a trait if all of `worse` have it and some other result does not.
    fn narrow(&mut self, worse: &[Measurement], words: String, has: impl Fn(&Measurement) -> bool) {
        if worse.iter().all(&has) && !self.fitting.iter().all(&has) {
            self.fitting.retain(has);
            self.traits.push(words);
        }
    }

    fn narrow_by_params(&mut self, worse: &[Measurement]) {
        for (key, value) in worse[0].params.iter().filter(|(_, value)| value.as_number().is_none())
        {
            let words = format!("({})", label::param(key, value));
            self.narrow(worse, words, |it| it.params.get(key) == Some(value));
        }
        let size = |result: &Measurement| result.params.get("bytes")?.as_number();
        if let Some((least, most)) = worse.iter().filter_map(size).minmax().into_option() {
            let [from, to] = [least, most].map(units::size);
            self.narrow(worse, format!("from {from}"), |it| size(it).is_some_and(|it| it >= least));
            self.narrow(worse, format!("up to {to}"), |it| size(it).is_some_and(|it| it <= most));
        }
    }
}
