//! The runs that a name such as `latest` stands for besides the one that it finds: the other
//! variants of an experiment, the other GPUs of one command, and the rest of the same job.

use itertools::Itertools;

use super::series::{self, SeriesKey, chronological};
use super::{Index, answers};
use crate::bundle::{Bundle, SourceKind};
use crate::stats::thresholds::LONGEST_JOB;

impl Index {
    /// Each other run that was measured with `candidate` and that `name` stands for as well, after
    /// its own baseline.
    pub fn companions(
        &self,
        name: &str,
        baseline: &Bundle,
        candidate: &Bundle,
    ) -> Vec<(Option<&Bundle>, &Bundle)> {
        let baselines = self.together(baseline);
        let is_query = answers(candidate, name);
        let is_within_experiment = series::alternated(baseline, candidate);
        let is_meant = |run: &&Bundle| {
            let is_first_variant =
                is_within_experiment && run.experiment.as_ref().is_some_and(|own| own.index == 0);
            ![&baseline.id, &candidate.id].contains(&&run.id)
                && !is_first_variant
                && !series::is_trial(run)
                && (!is_query || answers(run, name))
        };
        let own_baseline = |run: &Bundle| {
            let is_counterpart = |other: &&Bundle| {
                other.id != run.id
                    && (gpu(other), other.run.identity()) == (gpu(run), run.run.identity())
                    && !series::alternated(other, run)
            };
            let named =
                baselines.iter().copied().find(is_counterpart).filter(|_| !is_within_experiment);
            named.or_else(|| self.before(run))
        };
        let is_named = |run: &&Bundle| {
            name == "latest" || run.label.as_deref() == Some(name) || answers(run, name)
        };
        let has_own_baseline = self.before(candidate).is_some_and(|run| run.id == baseline.id);
        // A command that is tried for the first time is no part of a job that repeats.
        let job = self
            .rest_of_job(candidate)
            .into_iter()
            .filter(|run| has_own_baseline && is_named(run) && self.before(run).is_some());
        let all = self.together(candidate).into_iter().chain(job);
        all.filter(is_meant).map(|run| (own_baseline(run), run)).collect()
    }

    /// A run that was measured with `baseline`, on a GPU that the command of `candidate` left out.
    pub fn lost_gpu(&self, name: &str, baseline: &Bundle, candidate: &Bundle) -> Option<&Bundle> {
        candidate.run.invocation.as_ref()?;
        let measured = self.together(candidate);
        let is_meant = |run: &Bundle| !answers(candidate, name) || answers(run, name);
        self.together(baseline)
            .into_iter()
            .find(|run| is_meant(run) && measured.iter().all(|other| gpu(other) != gpu(run)))
    }

    /// The runs of the command that measured `run`, with `run` itself if it is stored.
    fn together(&self, run: &Bundle) -> Vec<&Bundle> {
        let is_together = |other: &&Bundle| match run.run.invocation {
            Some(_) => other.run.invocation == run.run.invocation,
            None => other.id == run.id || series::alternated(run, other),
        };
        self.included().filter(is_together).collect()
    }

    /// What its host measured shortly before `run`, and since the same was last measured: the newest
    /// run of each other command and GPU. For a variant, those are experiments with the same sides.
    fn rest_of_job(&self, run: &Bundle) -> Vec<&Bundle> {
        let sides = |run: &Bundle| {
            let variants = self.variants_of(run).into_iter();
            variants.filter_map(|it| Some(it.experiment.as_ref()?.variant.clone())).collect_vec()
        };
        let is_recent = |other: &&Bundle| {
            run.started.zip(other.started).is_some_and(|(now, then)| now - then <= LONGEST_JOB)
        };
        let earlier = self.included().rev().filter(|other| {
            other.host == run.host
                && other.source.kind == SourceKind::Measured
                && chronological(other, run).is_lt()
                && !series::alternated(other, run)
        });
        let own = SeriesKey::subject_of(run);
        let since = earlier
            .take_while(is_recent)
            .filter(|other| other.run.mode == run.run.mode && sides(other) == sides(run))
            .take_while(|other| SeriesKey::subject_of(other) != own);
        let newest = since.unique_by(|other| SeriesKey::subject_of(other));
        newest.flat_map(|other| self.together(other)).collect()
    }
}

fn gpu(run: &Bundle) -> (&Option<String>, &Option<String>) {
    (&run.host, &run.device.pci_address)
}
