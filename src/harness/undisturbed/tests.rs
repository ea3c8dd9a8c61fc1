//! The watch on a made-up machine, whose time passes only as the test says.

use std::cell::Cell;

use super::*;

const CALL: Duration = Duration::from_micros(20);

struct Machine {
    now: Cell<Duration>,
    cpu: Cell<usize>,
    cpus: usize,
    /// Whether a core is shared at a time in milliseconds.
    is_shared: fn(usize, u128) -> bool,
    clock: f64,
}

impl Machine {
    fn new(cpus: usize, is_shared: fn(usize, u128) -> bool) -> Self {
        Self { now: Cell::default(), cpu: Cell::new(0), cpus, is_shared, clock: 2.5 }
    }

    /// Spends this time, or 1.6 times as much on a shared core, and returns that factor.
    fn spend(&self, time: Duration) -> f64 {
        let is_shared = (self.is_shared)(self.cpu.get(), self.now.get().as_millis());
        let factor = if is_shared { 1.6 } else { 1.0 };
        self.now.set(self.now.get() + time.mul_f64(factor));
        factor
    }

    fn sample(&self, watch: &mut Watch<&Self>, count: usize, least: usize) -> (Vec<f64>, CoreUse) {
        let quota = Quota { is_met: &|taken, _| taken >= count, least };
        let watched = watch.sample(quota, || Ok(self.spend(CALL))).unwrap();
        assert_eq!(watched.clock, self.clock);
        (watched.samples, watched.core)
    }
}

impl Core for &Machine {
    fn read(&mut self) -> Reading {
        Reading { clock: self.clock, cycles: 2.0 * self.spend(Duration::from_micros(15)) }
    }

    fn move_on(&mut self) -> bool {
        self.cpu.set((self.cpu.get() + 1) % self.cpus);
        self.cpus > 1
    }

    fn count(&self) -> usize {
        self.cpus
    }

    fn now(&self) -> Duration {
        self.now.get()
    }
}

#[test]
fn a_quiet_machine_loses_nothing() {
    let machine = Machine::new(4, |_, _| false);
    let (samples, used) = machine.sample(&mut Watch::new(&machine, None), 100, 1);
    assert_eq!((samples, used.lost), (vec![1.0; 100], Duration::ZERO));
}

#[test]
fn a_spell_is_waited_out_on_one_core_and_left_behind_on_several() {
    let machines = [
        Machine::new(1, |_, millis| (1..9).contains(&millis)),
        Machine::new(4, |cpu, millis| cpu != 2 && millis > 0),
    ];
    for machine in machines {
        let (samples, used) = machine.sample(&mut Watch::new(&machine, None), 200, 1);
        assert_eq!((samples, used.cycles), (vec![1.0; 200], 2.0));
        assert!(used.blocks.contains(&3.2), "the disturbed blocks are on record");
    }
}

#[test]
fn a_round_without_a_free_core_is_kept_whole_and_shows_it() {
    let machine = Machine::new(4, |_, _| true);
    let (samples, used) = machine.sample(&mut Watch::new(&machine, Some(2.0)), 100, 1);
    assert_eq!(samples, [1.6; 100]);
    assert!(!is_undisturbed(used.cycles, 2.0) && used.best == 3.2);
}

#[test]
fn key_cases_wait_out_a_longer_spell_and_share_one_allowance() {
    let machine = Machine::new(4, |_, millis| !(200..220).contains(&millis));
    let mut watch = Watch::new(&machine, Some(2.0));
    assert_eq!(machine.sample(&mut watch, 100, 1).0, [1.6; 100]);
    watch.is_on_key_case = true;
    assert_eq!(machine.sample(&mut watch, 100, 1).0, [1.0; 100]);
    let [rest, usual] = [(); 2].map(|()| machine.sample(&mut watch, 1000, 1000).1.lost);
    assert!((KEY_ALLOWANCE / 4..KEY_ALLOWANCE / 2).contains(&rest), "{rest:?}");
    assert!((CASE_ALLOWANCE / 2..2 * CASE_ALLOWANCE).contains(&usual), "{usual:?}");
}

#[test]
fn a_few_undisturbed_samples_stand_alone_unless_a_percentile_needs_more() {
    let kept = |least| {
        let machine = Machine::new(1, |_, millis| millis >= 2);
        machine.sample(&mut Watch::new(&machine, None), 1000, least).0
    };
    assert!(kept(1).len() < 100 && kept(1).iter().all(|&factor| factor == 1.0));
    assert!(kept(1000).len() >= 1000);
}

#[test]
fn a_machine_that_is_always_busy_costs_at_most_a_third_more() {
    let machine = Machine::new(4, |_, _| true);
    let mut watch = Watch::new(&machine, Some(2.0));
    for _ in 0..400 {
        machine.sample(&mut watch, 200, 1);
    }
    let needed = CALL.mul_f64(1.6 * 400.0 * 200.0);
    assert!(machine.now.get() < needed.mul_f64(1.4), "{:?} for {needed:?}", machine.now.get());
}
