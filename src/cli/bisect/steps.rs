//! Carries out the comparisons that the search asks for. Each is an alternating run of two builds.

use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;

use super::answer::build_name;
use super::builds::flags_for;
use super::journal::{Evidence, State};
use super::search::{Action, Mark};
use super::symptoms::{Symptoms, regressions, undecided};
use crate::analysis::compare::confirm::{Batch, next_step_for_known_change};
use crate::analysis::compare::{Comparison, Verdict, compare};
use crate::bundle::{BisectPlace, Bundle, Status};
use crate::cli::output::warn;
use crate::cli::run::cases::repeated;
use crate::cli::run::options::Options;
use crate::cli::run::progress::Progress;
use crate::cli::run::{keep, stages};
use crate::render::text::plain;
use crate::runner::{Doubt, Request, Runner, Selection, VariantFailed, interrupt};
use crate::wording::label::count;

/// A test of one build begins with this many rounds, and adds a pair at a time up to the most.
const FEWEST_TEST_ROUNDS: usize = 4;
const MOST_TEST_ROUNDS: usize = 60;
/// How a command says that a build cannot be tested, as under `git bisect run`.
const ASKS_FOR_SKIP: &str = "the command failed (exit status: 125)";

pub struct Steps<'a> {
    pub options: &'a Options,
    /// For all builds, which are its variants.
    pub request: Request,
    pub device: usize,
    pub smallest_change: f64,
    pub progress: Progress,
}

impl Steps<'_> {
    pub fn compare_ends(&self, ends: [usize; 2], state: &mut State) -> Result<()> {
        let [first, last] = self.names(ends);
        say(&format!("Step {}: is {last} worse than {first}?", state.steps));
        let Some(mut comparison) = self.compare(ends, &[], state)? else { return Ok(()) };
        // The user says that the ends differ, and one unlucky run would end the search.
        let undecided = undecided(&comparison);
        if regressions(&comparison).is_empty() && !undecided.is_empty() {
            say(&format!(
                "Measuring {} again that looked worse.",
                count(undecided.len(), "result")
            ));
            let Some(again) = self.compare(ends, &undecided, state)? else { return Ok(()) };
            comparison = again;
        }
        let worse = regressions(&comparison);
        state.search.ends_compared(ends, !worse.is_empty());
        state.symptoms = Symptoms::new(&worse);
        if !worse.is_empty() {
            say(&format!("The ends differ in {}.", count(state.symptoms.ids.len(), "result")));
        }
        Ok(())
    }

    pub fn test(&self, pair: [usize; 2], state: &mut State) -> Result<()> {
        let [good, build] = self.names(pair);
        let left = count(state.search.untested().len(), "build");
        say(&format!("Step {}: testing {build} against {good}, with {left} left.", state.steps));
        let symptoms = state.symptoms.clone();
        let request = self.request_for(pair, &symptoms.followed(), FEWEST_TEST_ROUNDS);
        let take_rounds = |runner: &mut Runner| {
            let deadline = Instant::now().checked_add(self.options.budget());
            for _ in (FEWEST_TEST_ROUNDS..MOST_TEST_ROUNDS).step_by(2) {
                let runs = runner.bundles();
                if symptoms.judge(&runs[0], &runs[1], false).is_some()
                    || runner.take_further_rounds(2, &|_, _| true, deadline)? < 2
                {
                    break;
                }
            }
            Ok(())
        };
        let Some([good_run, run]) = self.measure(&request, pair, state, take_rounds)? else {
            return Ok(());
        };
        let is_sure = symptoms.judge(&good_run, &run, false).is_some();
        match symptoms.judge(&good_run, &run, true) {
            Some(mark @ (Mark::Good | Mark::Bad)) => {
                let word = if mark == Mark::Good { "good" } else { "bad" };
                say(&format!("{build} is {}{word}.", if is_sure { "" } else { "probably " }));
                state.search.mark(pair[1], mark);
            }
            _ => self.skip(pair[1], &failure(&run), state),
        }
        Ok(())
    }

    pub fn confirm(&self, pair: [usize; 2], state: &mut State) -> Result<()> {
        let [good, bad] = self.names(pair);
        say(&format!("Step {}: confirming that {bad} is worse than {good}.", state.steps));
        let ids = state.symptoms.ids.clone();
        let Some(comparison) = self.compare(pair, &ids, state)? else { return Ok(()) };
        let differ = state.symptoms.are_in(&comparison);
        if differ {
            state.warnings.extend(state.symptoms.partial_step(&comparison));
        } else {
            say("They are not shown to differ.");
        }
        state.search.pair_compared(pair, differ);
        // The bad end may have failed only by chance, and its failure hid its figures.
        if !differ && state.symptoms.has_failure() {
            state.search.forget_ends();
        }
        Ok(())
    }

    /// Compares two builds as `run` and `diff` would, on these `ids` if there are any.
    fn compare(
        &self,
        pair: [usize; 2],
        ids: &[String],
        state: &mut State,
    ) -> Result<Option<Comparison>> {
        let request = self.request_for(pair, ids, self.request.rounds);
        let take_rounds = |runner: &mut Runner| {
            let next = |runs: &[Bundle]| self.next_confirming_step(runs);
            stages::confirm(runner, next, Instant::now().checked_add(self.options.budget()))
        };
        let Some([first, second]) = self.measure(&request, pair, state, take_rounds)? else {
            return Ok(None);
        };
        let comparison = self.comparison(&first, &second);
        if state.warnings.is_empty() {
            state.warnings =
                [&first.notes, &second.notes].into_iter().flatten().unique().cloned().collect();
        }
        state.evidence = Some(Evidence {
            headline: crate::wording::comparison::headline(crate::analysis::compare::Diff {
                baseline: &first,
                candidate: &second,
                comparison: &comparison,
            })
            .to_string(),
            worse: regressions(&comparison).iter().map(|row| row.id.clone()).collect(),
            has_improvement: comparison
                .rows
                .iter()
                .any(|row| matches!(row.verdict, Verdict::Improved | Verdict::Fixed)),
            runs: vec![first.id, second.id],
        });
        Ok(Some(comparison))
    }

    fn next_confirming_step(&self, runs: &[Bundle]) -> Option<Batch> {
        // Each round costs a whole start of a command, and one result that is worse is enough.
        if self.request.program.is_some()
            && !regressions(&self.comparison(&runs[0], &runs[1])).is_empty()
        {
            return None;
        }
        let mut step = next_step_for_known_change(runs, self.smallest_change)?;
        step.ids.retain(|id| self.request.selection.matches_filters(id));
        (!step.ids.is_empty()).then_some(step)
    }

    /// A command's wall time is always measured, but it counts only if `--filter` allows.
    fn comparison(&self, good: &Bundle, other: &Bundle) -> Comparison {
        let mut comparison = compare(good, other, self.smallest_change);
        comparison.narrow(good, other, |id| self.request.selection.matches_filters(id));
        comparison
    }

    /// Takes the first rounds and then `more`, and stores the runs. There are none if the user
    /// interrupts, or if a build turns out not to run and is skipped.
    fn measure(
        &self,
        request: &Request,
        pair: [usize; 2],
        state: &mut State,
        more: impl FnOnce(&mut Runner) -> Result<()>,
    ) -> Result<Option<[Bundle; 2]>> {
        let measured = Runner::new(request, self.device, &self.progress).and_then(|mut runner| {
            runner.take_first_rounds()?;
            more(&mut runner)?;
            Ok(runner.finish(false))
        });
        let mut runs = match measured {
            Ok(runs) => runs,
            Err(error) if error.is::<Doubt>() => {
                state.warnings = vec![format!("{error}.")];
                state.search.give_up();
                return Ok(None);
            }
            Err(error) => {
                let Some(failed) = error.downcast_ref::<VariantFailed>() else { return Err(error) };
                let causes: Vec<String> = error.chain().skip(1).map(ToString::to_string).collect();
                self.skip(pair[failed.index], &causes.join(": "), state);
                return Ok(None);
            }
        };
        if let [good, bad] = &mut runs[..]
            && state.search.next() == Action::Confirm(pair)
            && state.symptoms.are_in(&self.comparison(&good.bundle, &bad.bundle))
        {
            self.record_place(&mut good.bundle, pair[0]);
            self.record_place(&mut bad.bundle, pair[1]);
        }
        for run in &mut runs {
            keep::keep(&self.options.results.path, run)?;
        }
        let runs: Vec<Bundle> = runs.into_iter().map(|run| run.bundle).collect();
        let runs = <[Bundle; 2]>::try_from(runs).ok().filter(|_| !interrupt::is_requested());
        match runs {
            Some([first, _]) if !has_working_case(&first) => {
                self.skip(pair[0], &failure(&first), state);
                Ok(None)
            }
            Some([_, second]) if failure(&second).contains(ASKS_FOR_SKIP) => {
                self.skip(pair[1], &failure(&second), state);
                Ok(None)
            }
            runs => Ok(runs),
        }
    }

    /// Lets a report say that a bisection found this build.
    fn record_place(&self, run: &mut Bundle, build: usize) {
        if let Some(experiment) = &mut run.experiment {
            let builds = self.request.variants.len();
            experiment.bisect = Some(BisectPlace { position: build + 1, builds });
        }
    }

    fn request_for(&self, pair: [usize; 2], ids: &[String], rounds: usize) -> Request {
        // A command gives all its figures at once, so there is nothing to save by leaving some out.
        let ids = if self.request.program.is_some() { &[] } else { ids };
        let pair = pair.map(|at| &self.request.variants[at]);
        let flags = [
            self.options.cases.flags(ids),
            repeated(
                "--rounds",
                self.options.rounds.or(self.options.cases.is_smoke().then_some(rounds)),
            ),
            self.options.method_flags(),
            flags_for(pair),
        ];
        Request {
            selection: if ids.is_empty() {
                self.request.selection.clone()
            } else {
                Selection::new(&[], ids)
            },
            needs_chosen_runtime: pair[0].rocm != pair[1].rocm
                || pair[0].overlay != pair[1].overlay,
            variants: pair.map(Clone::clone).into(),
            rounds,
            flags: flags.concat(),
            ..self.request.clone()
        }
    }

    fn skip(&self, build: usize, reason: &str, state: &mut State) {
        warn(format_args!("skipping {}: {reason}", build_name(&self.request.variants, build)));
        let mark = if reason.contains(ASKS_FOR_SKIP) { Mark::Untestable } else { Mark::Skipped };
        state.search.mark(build, mark);
        state.skip_reasons.insert(build, reason.into());
    }

    fn names(&self, pair: [usize; 2]) -> [String; 2] {
        pair.map(|at| build_name(&self.request.variants, at))
    }
}

/// The control works on any build, so it counts only where it is all that was measured.
fn has_working_case(run: &Bundle) -> bool {
    let is_control = |suite: &str| crate::catalog::is_control(suite);
    let only_control = run.results.iter().all(|result| is_control(&result.suite));
    let mut counted =
        run.results.iter().filter(|result| only_control || !is_control(&result.suite));
    counted.any(|result| result.status == Status::Ok)
}

fn failure(run: &Bundle) -> String {
    let reason = run.results.iter().find_map(|result| Some((result.id(), result.reason.as_ref()?)));
    reason.map_or("it gives no figure to compare".into(), |(id, reason)| format!("{id}: {reason}"))
}

pub fn say(text: &str) {
    anstream::eprintln!("{}", plain(text));
}
