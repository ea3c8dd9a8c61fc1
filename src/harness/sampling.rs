//! Taking samples, and the two clocks.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::undisturbed::{CoreUse, Quota, Watch, Watched};
use crate::gpu::{Event, Stream};

/// The time that a case may spend on its samples.
#[derive(Clone, Copy)]
pub struct Budget {
    /// It stops short of its minimum number after this, so that a slow card does not make a slow run.
    /// Long samples vary little, so few are needed.
    pub for_minimum: Duration,
    /// Once it has that number, it takes more until it has used this much.
    pub for_more: Duration,
}

impl Budget {
    pub const FULL: Self =
        Self { for_minimum: Duration::from_millis(400), for_more: Duration::from_millis(4) };
    /// Rounds differ by more than the samples within a round do, so a quick run's time is better spent
    /// on rounds.
    pub const QUICK: Self =
        Self { for_minimum: Duration::from_millis(20), for_more: Duration::from_millis(1) };
}

/// One round of a case.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Samples {
    pub values: Vec<f64>,
    /// How many were left out because the runtime's timer gave an impossible time.
    pub rejected: usize,
    /// The processor's mean clock meanwhile, in GHz. Absent where the samples do not follow it.
    pub clock: Option<f64>,
    /// Absent unless the core was watched.
    pub core: Option<CoreUse>,
}

impl Samples {
    pub fn one(value: f64) -> Self {
        Self { values: vec![value], ..Self::default() }
    }

    pub fn map(self, convert: impl Fn(f64) -> f64) -> Self {
        Self { values: self.values.into_iter().map(convert).collect(), ..self }
    }

    /// From microseconds to GB/s.
    pub fn moving(self, bytes: usize) -> Self {
        self.map(|micros| bytes as f64 / micros / 1e3)
    }

    /// From the time of `count` operations to the time of one.
    pub fn per(self, count: usize) -> Self {
        self.map(|micros| micros / count as f64)
    }

    /// For work that happens once, or that is no measurement. It does not watch the core.
    pub fn exactly<T: Into<Option<f64>>>(
        count: usize,
        mut take: impl FnMut() -> Result<T>,
    ) -> Result<Self> {
        let quota = Quota { is_met: &|taken, _| taken >= count, least: count };
        let [samples] = collect(None, quota, || Ok(take()?.into().map(|value| [value])))?;
        Ok(samples)
    }
}

/// The rule that takes as many samples as `count` allows within `budget`, and at least one.
pub fn within_budget(
    count: RangeInclusive<usize>,
    budget: Budget,
) -> impl Fn(usize, Duration) -> bool {
    move |taken, spent| {
        let with_another = spent.mul_f64(1.0 + 1.0 / taken as f64);
        let budget = if taken < *count.start() { budget.for_minimum } else { budget.for_more };
        taken >= *count.end() || with_another > budget
    }
}

/// Samples work that gives `N` figures at a time, or none if its timer cannot be believed.
pub fn collect<const N: usize>(
    watch: Option<&mut Watch>,
    quota: Quota,
    mut take: impl FnMut() -> Result<Option<[f64; N]>>,
) -> Result<[Samples; N]> {
    let mut accepted = 0;
    let mut rejected = 0;
    let mut take_valid = || loop {
        if let Some(figures) = take()? {
            accepted += 1;
            return Ok(figures);
        }
        rejected += 1;
        ensure!(
            rejected < accepted + 4,
            "the runtime's event timer gave {rejected} times that are negative or that the wall \
             clock contradicts"
        );
    };
    let (rows, clock, core) = match watch {
        Some(watch) => {
            let Watched { samples, clock, core } = watch.sample(quota, take_valid)?;
            (samples, Some(clock), Some(core))
        }
        None => {
            let mut rows = Vec::with_capacity(1024);
            let start = Instant::now();
            while rows.is_empty() || !(quota.is_met)(rows.len(), start.elapsed()) {
                rows.push(take_valid()?);
            }
            (rows, None, None)
        }
    };
    Ok(std::array::from_fn(|column| Samples {
        values: rows.iter().map(|row| row[column]).collect(),
        rejected,
        clock,
        core: core.clone(),
    }))
}

/// The microseconds that `work` takes on the host's clock.
pub fn wall_time(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    Ok(timed(work)?.1)
}

/// What `work` made, and the microseconds that it took. Dropping what it made is not timed.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    let made = work()?;
    Ok((made, micros(start.elapsed())))
}

/// Never zero, so that a rate or a ratio of it exists.
pub fn micros(time: Duration) -> f64 {
    time.max(Duration::from_nanos(1)).as_secs_f64() * 1e6
}

/// Times work between two events on the stream that does it.
pub struct EventTimer<'a> {
    stream: &'a Stream,
    start: Event,
    end: Event,
}

impl<'a> EventTimer<'a> {
    pub fn new(stream: &'a Stream) -> Result<Self> {
        Ok(Self { stream, start: Event::new(stream.gpu())?, end: Event::new(stream.gpu())? })
    }

    /// Microseconds, or `None` for a time that cannot be true.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Option<f64>> {
        self.stream.synchronize()?;
        let mut events = 0.0;
        let wall = wall_time(|| {
            self.stream.record(&self.start)?;
            work()?;
            self.stream.record(&self.end)?;
            events = self.end.micros_since(&self.start)?;
            Ok(())
        })?;
        Ok(is_plausible(events, wall).then_some(events))
    }
}

/// The wall time encloses the events. It may be far longer only by what a busy host adds.
fn is_plausible(events: f64, wall: f64) -> bool {
    const SCHEDULING: f64 = 100_000.0;
    events > 0.0 && events <= 1.05 * wall + 20.0 && wall <= 4.0 * events + SCHEDULING
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn event_times_are_held_against_the_wall_clock() {
        assert!(is_plausible(90.0, 100.0) && is_plausible(2.0, 5000.0));
        for (events, wall) in [(-3.0, 10.0), (0.0, 10.0), (f64::NAN, 1.0), (2e3, 1e3), (9.0, 1e6)] {
            assert!(!is_plausible(events, wall), "{events} in {wall}");
        }
    }

    #[test]
    fn slow_work_stops_at_the_budget_with_at_least_one_sample() {
        let slow = Budget::QUICK.for_minimum;
        assert!(within_budget(5..=10, Budget::QUICK)(1, slow));
        let ample = within_budget(2..=10, Budget::FULL);
        assert!(!ample(1, slow) && ample(2, 2 * slow));
    }

    #[test]
    fn rejected_samples_are_counted_and_made_up_for() {
        let mut times = [Some(1.0), None, Some(2.0)].into_iter();
        let samples = Samples::exactly(2, || Ok(times.next().unwrap())).unwrap();
        assert_eq!((samples.values, samples.rejected), (vec![1.0, 2.0], 1));
        assert!(Samples::exactly(2, || Ok(None)).is_err());
    }
}
