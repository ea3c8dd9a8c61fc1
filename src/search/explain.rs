//! Takes the profiles that explain a command's slowdown, and then the built-in case that may show it
//! without the command. Both come after the run's own rounds, and leave its results as they are.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::analysis::compare::{Diff, Verdict, compare};
use crate::analysis::explain::{case_for, explain, is_memory};
use crate::bundle::Bundle;
use crate::gpu::install;
use crate::runner::{Finished, Notice, Observer, Program, Request, Runner, Selection, interrupt};
use crate::stats::thresholds::explain::{CASE_ROUNDS, PROFILES};
use crate::wording::explanation as wording;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum When {
    Never,
    /// For each side that has a regressed figure.
    IfSlower,
    Always,
}

/// Where the runs were measured, and how they are judged.
pub struct Setup<'a> {
    /// Its variants are the sides of the runs, in their order.
    pub request: &'a Request,
    pub device: usize,
    pub observer: &'a dyn Observer,
    pub smallest_change: f64,
}

impl Setup<'_> {
    /// Adds profiles to the runs of a command. What goes wrong here costs only the explanation, and
    /// becomes a note of the runs.
    pub fn explain(&self, runs: &mut [Finished], when: When) {
        let Some(program) = self.request.program.as_ref() else { return };
        if runs.len() != self.request.variants.len() || interrupt::is_requested() {
            return;
        }
        let sides: Vec<usize> = match when {
            When::Never => return,
            When::Always => (0..runs.len()).collect(),
            When::IfSlower => {
                let is_slower = |&side: &usize| self.is_slower(&runs[0].bundle, &runs[side].bundle);
                let slower: Vec<usize> = (1..runs.len()).filter(is_slower).collect();
                // Without a GPU there is nothing that a profiler could see.
                if slower.is_empty() || runs[0].bundle.is_without_gpu() {
                    return;
                }
                [vec![0], slower].concat()
            }
        };
        let outcome =
            self.take_profiles(runs, &sides, program).map_err(|error| wording::no_profiles(&error));
        let outcome = outcome.and_then(|()| {
            let mut candidates = sides[1..].iter();
            let outcome = candidates.try_for_each(|&side| self.measure_case(runs, side));
            outcome.map_err(|error| wording::no_case(&error))
        });
        if let Some(note) = outcome.err().filter(|_| !interrupt::is_requested()) {
            sides.iter().for_each(|&side| runs[side].bundle.notes.push(note.clone()));
            self.observer.notice(Notice::Remark(note));
        }
    }

    fn is_slower(&self, baseline: &Bundle, candidate: &Bundle) -> bool {
        let rows = compare(baseline, candidate, self.smallest_change).rows;
        let counts = |id: &str| self.request.selection.matches_filters(id) && !is_memory(id);
        rows.iter().any(|row| row.verdict == Verdict::Regressed && counts(&row.id))
    }

    fn take_profiles(
        &self,
        runs: &mut [Finished],
        sides: &[usize],
        program: &Program,
    ) -> Result<()> {
        self.observer.notice(Notice::Remark(wording::profiling(PROFILES)));
        let mut program = program.clone();
        program.is_profiled = true;
        let request =
            Request { program: Some(program), rounds: PROFILES, ..self.request_for(sides) };
        let profiled = self.measure(&request)?;
        for run in &profiled {
            let reason = run.results.iter().find_map(|result| result.reason.as_deref());
            ensure!(!run.profiles.is_empty(), "{}", reason.unwrap_or("it left no profile"));
        }
        for (&side, run) in sides.iter().zip(profiled) {
            runs[side].bundle.profiles = run.profiles;
        }
        Ok(())
    }

    /// The baseline keeps the case of the first side that needs one, since rounds are compared in
    /// the pairs in which they were taken.
    fn measure_case(&self, runs: &mut [Finished], side: usize) -> Result<()> {
        let [baseline, candidate] = [&runs[0].bundle, &runs[side].bundle];
        let comparison = &compare(baseline, candidate, self.smallest_change);
        let explanation = explain(Diff { baseline, candidate, comparison });
        let filter = explanation.as_ref().and_then(case_for);
        let Some(filter) = filter.filter(|_| baseline.call_cases.is_empty()) else { return Ok(()) };
        self.observer.notice(Notice::Remark(wording::measuring_case(filter)));
        let mut request = Request {
            program: None,
            selection: Selection::new(&[], &[filter.into()]),
            rounds: CASE_ROUNDS,
            // The user's timeout is for a start of the command.
            timeout: None,
            ..self.request_for(&[0, side])
        };
        // The command may have had its runtime from the wheels of its environment.
        for variant in request.variants.iter_mut().filter(|variant| variant.rocm.is_none()) {
            let env = variant.side().env.map(PathBuf::from);
            variant.rocm = env.filter(|env| install::hip_under(env).is_ok());
        }
        for (side, run) in [0, side].into_iter().zip(self.measure(&request)?) {
            runs[side].bundle.call_cases = run.results;
        }
        Ok(())
    }

    fn request_for(&self, sides: &[usize]) -> Request {
        let variants = sides.iter().map(|&side| self.request.variants[side].clone()).collect();
        Request { variants, ..self.request.clone() }
    }

    fn measure(&self, request: &Request) -> Result<Vec<Bundle>> {
        let mut runner = Runner::new(request, self.device, self.observer)?;
        runner.take_first_rounds()?;
        Ok(runner.bundles())
    }
}
