//! How a run that has just been measured stands against the runs before it.

use itertools::Itertools;

use super::comparison::offer_to_confirm;
use super::related::Related;
use super::{Answer, label};
use crate::analysis::changes::single_run::Suspects;
use crate::bundle::Bundle;

/// What to tell of its slow results, with the command that finds their cause.
pub fn note(run: &Bundle, suspects: &Suspects) -> Option<Answer> {
    suspects.rows.first()?;
    let earlier = match suspects.earlier_runs {
        1 => "the run before".into(),
        count => format!("the last {count} runs"),
    };
    let again = |row| Suspects::is_slow_again(row, run);
    let lasting = suspects.rows.iter().filter(|row| again(row) != Some(false)).collect_vec();
    let groups = Related::groups(lasting.iter().copied());
    let Some(worst) = groups.first() else {
        let results = label::count(suspects.rows.len(), "result");
        return Some(Answer::of(format!(
            "{results} looked slower than in {earlier}, but not in fresh rounds."
        )));
    };
    let is_confirmed = worst.rows.iter().any(|row| again(row).is_some());
    let ending = if is_confirmed { ", and did so again in fresh rounds" } else { "" };
    let mut note = Answer::of(format!(
        "{} looks {} than in {earlier}{ending}.",
        worst.subject(),
        worst.amount()?
    ));
    if let more @ 1.. = lasting.len() - worst.rows.len() {
        note.sentences.push(format!("The same holds for {}.", label::count(more, "more result")));
    }
    note.sentences
        .push("A single run cannot tell whether the machine or the runtime moved.".into());
    offer_to_confirm(&mut note, [&suspects.previous, run], &lasting);
    Some(note)
}
