//! Among three or more runs, the first at which each metric changed.

use std::collections::HashSet;

use super::compare::{Row, compare};
use super::label;
use crate::bundle::Bundle;

pub struct Onset<'a> {
    pub run: &'a Bundle,
    /// What tells the run from the others.
    pub name: String,
    /// The rows that differ from the first run's here, and that way in no run before. Worst first.
    pub rows: Vec<Row>,
    /// Its figures had too few rounds for any verdict, so an empty `rows` says nothing.
    lacks_rounds: bool,
}

impl Onset<'_> {
    pub fn sentence(&self) -> String {
        let run = &self.name;
        match self.rows.len() {
            0 if self.lacks_rounds => format!("There are too few rounds for a verdict on {run}."),
            0 => format!("Nothing first changes at {run}."),
            1 => format!("1 metric first changes at {run}."),
            count => format!("{count} metrics first change at {run}."),
        }
    }
}

/// One [`Onset`] for each run but the first, which is the baseline of all.
pub fn onsets<'a>(
    runs: impl IntoIterator<Item = &'a Bundle>,
    smallest_change: f64,
) -> Vec<Onset<'a>> {
    let runs: Vec<&Bundle> = runs.into_iter().collect();
    let names = label::run_names(&runs);
    let mut seen = HashSet::new();
    let onset = |(run, name)| {
        let comparison = compare(runs[0], run, smallest_change);
        let changes = comparison.changes().into_iter().filter(|row| seen.insert(row.identity()));
        Onset {
            run,
            name,
            rows: changes.cloned().collect(),
            lacks_rounds: comparison.lacks_rounds(),
        }
    };
    runs.iter().copied().zip(names).skip(1).map(onset).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{run, time};

    #[test]
    fn each_metric_is_named_once_at_its_first_change() {
        let runs = [(1.0, 1.0), (1.0, 1.0), (2.0, 1.0), (2.0, 3.0)]
            .map(|(a, b)| run([time("s/a", a), time("s/b", b)]));
        let ids = |onset: &Onset| onset.rows.iter().map(Row::name).collect::<Vec<_>>().join(" ");
        assert_eq!(onsets(&runs, 0.02).iter().map(ids).collect::<Vec<_>>(), ["", "s/a", "s/b"]);
    }

    #[test]
    fn single_rounds_do_not_pass_for_no_change() {
        let mut runs = [1.0, 2.0].map(|value| run([time("s/a", value)]));
        runs[1].results[0].rounds.truncate(1);
        let sentence = onsets(&runs, 0.02)[0].sentence();
        assert_eq!(sentence, "There are too few rounds for a verdict on run 2.");
    }
}
