//! What changed with the method by which a result is measured.

use super::change::row;
use super::{Change, Timeline, Track};
use crate::analysis::compare::{Row, Verdict};
use crate::stats::thresholds::NEW_METHOD_SLOWDOWN;
use crate::store::Definition;
use crate::units;

impl<'a> Timeline<'a> {
    /// The results that are grossly worse by their present method than by the one before. None is
    /// sure, since nobody can say whether the method is all that changed.
    pub fn slowdowns_by_new_methods(&self) -> Vec<(&'a Definition, Change)> {
        let tracks = self.method_changes().into_iter().flat_map(|(_, tracks)| tracks);
        tracks.filter_map(|track| Some((track.definition, self.slowdown(track)?))).collect()
    }

    fn slowdown(&self, track: &Track) -> Option<Change> {
        let own = track.definition;
        let (&(at, first), &(_, last)) = track.values.first().zip(track.values.last())?;
        let (old, reading) = self.runs[at.checked_sub(1)?].find(&own.id)?;
        let before = reading.value?
            * units::conversion(old.about.unit.as_deref(), own.about.unit.as_deref())?;
        let is_slow = |value| own.worsening(before, value) > NEW_METHOD_SLOWDOWN.ln_1p();
        let (present, _) = self.runs.iter().rev().find_map(|run| run.find(&own.id))?;
        (is_slow(first) && is_slow(last) && own.factor_to(present).is_some()).then(|| {
            let row = Row {
                baseline: Some(before),
                candidate: Some(first),
                change: Some(first / before - 1.0),
                ..row(own, Verdict::Regressed)
            };
            let mut change = Change::new(own, row, at - 1, at);
            change.make_unsure();
            change
        })
    }
}
