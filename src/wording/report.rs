//! What a report says first, and how to measure it again.

use itertools::Itertools;

use super::findings::Finding;
use super::{Answer, comparison, label};
use crate::analysis::compare::alternate;
use crate::analysis::outline::Outline;
use crate::analysis::reproduce;
use crate::bundle::Bundle;
use crate::store::series;

impl Outline<'_> {
    /// The finding, in a few sentences. A failed check comes before any figure.
    pub fn answer(&self, findings: fn(&Bundle) -> Vec<Finding>) -> Answer {
        let Some(diff) = self.diff() else {
            let run = self.first();
            let finding = || findings(run).into_iter().min_by_key(|found| !found.is_concern);
            let text = comparison::failure(run).or_else(|| Some(finding()?.text));
            let alone =
                || format!("This run has {}, and is compared with no other.", label::outcome(run));
            return Answer::of(text.unwrap_or_else(alone));
        };
        super::series::answer(&self.runs.iter().collect_vec(), &self.series, diff)
    }

    /// Where two runs lie among the builds that `bisect` searched, if they are its last pair.
    pub fn bisection(&self) -> Option<String> {
        let [first, second] = self.runs else { return None };
        let place = |run: &Bundle| run.experiment.as_ref()?.bisect;
        let (a, b) =
            place(first).zip(place(second)).filter(|_| series::alternated(first, second))?;
        let skipped = a.position.abs_diff(b.position).checked_sub(1)?;
        let mut text = format!(
            "A bisection of {} led to these two, at places {} and {} of its list.",
            label::count(a.builds, "build"),
            a.position,
            b.position
        );
        if skipped > 0 {
            let builds = label::count(skipped, "build");
            text += &format!(" {builds} between them could not be judged, and may be the cause.");
        }
        Some(text)
    }

    /// The commands that measure it again, and a sentence on any placeholders in them.
    pub fn commands(&self) -> (Vec<String>, Option<String>) {
        let alternating = self.alternating_commands();
        if alternating.is_empty() {
            return (reproduce::commands(self.runs), None);
        }
        let name = |run: &Bundle| label::runtime(&run.runtime).unwrap_or(run.id.clone());
        let legends =
            alternating.iter().zip(1..).filter(|((_, line), _)| alternate::has_placeholders(line));
        let mut legends = legends.map(|((runs, _), number)| {
            let [old, new] = runs.map(name);
            let opening = if alternating.len() > 1 {
                format!("In command {number}, ")
            } else {
                String::new()
            };
            format!("{opening}OLD is the folder of {old}, and NEW that of {new}.")
        });
        let legend = Some(legends.join(" ")).filter(|text| !text.is_empty());
        (alternating.into_iter().map(|(_, line)| line).collect(), legend)
    }
}
