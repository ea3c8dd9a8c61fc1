//! How often another thread shared the processor's core while a run was timed.

use super::Finding;
use crate::analysis::cores::undisturbed_share;
use crate::bundle::{Bundle, FlagKind};
use crate::units::percent;
use crate::wording::label;

pub fn finding(run: &Bundle) -> Option<Finding> {
    let share = undisturbed_share(run)?;
    let mut text =
        format!("The timing thread had its core to itself in {} of its blocks.", percent(share));
    if share < 1.0 {
        text += " The others were taken again where time allowed.";
    }
    let flags = run.results.iter().flat_map(|result| &result.flags);
    let flagged = flags.filter(|flag| flag.kind == FlagKind::Disturbed).count();
    if flagged > 0 {
        let rounds = label::count(flagged, "round");
        text += &format!(" No such block was had in {rounds}, kept and flagged as disturbed.");
    }
    let weak = run.results.iter().filter(|result| result.is_mostly_disturbed()).count();
    if weak > 0 {
        text += &format!(" That leaves {} in doubt.", label::count(weak, "result"));
    }
    Some(Finding::new("host", text).concern_if(weak > 0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{run, time};
    use crate::bundle::{Flag, Measurement};
    use crate::wording::findings::testing::assert_says;

    #[test]
    fn disturbed_rounds_are_counted_and_a_result_without_others_is_a_concern() {
        let flagged = |name, rounds| {
            let flag = |round| Flag { round, kind: FlagKind::Disturbed, detail: String::new() };
            Measurement {
                rounds: vec![vec![1.0]; 5],
                clocks: vec![2.6; 5],
                flags: (0..rounds).map(flag).collect(),
                ..time(name, 1.0)
            }
        };
        let mut busy = run([flagged("a/b", 2), flagged("a/c", 3)]);
        assert_eq!(finding(&busy), None);
        busy.environment.insert("reading.undisturbed".into(), "0.41".into());
        let findings = Vec::from_iter(finding(&busy));
        assert_says(&findings, "! The timing thread had its core to itself in 41% of its blocks.");
        assert_says(
            &findings,
            "in 5 rounds, kept and flagged as disturbed. That leaves 1 result in",
        );
    }
}
