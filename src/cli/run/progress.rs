//! Shows what the runner does: a bar with the time left on a terminal, and plain lines elsewhere.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

use crate::cli::output::say;
use crate::render::text::plain;
use crate::runner::{Notice, Observer, Stage};
use crate::wording::label::count;

/// The bar's length for one variant's turn in a round.
const TURN_LENGTH: u64 = 10_000;
const LONG_WAIT: Duration = Duration::from_secs(10);

pub struct Progress(RefCell<State>);

struct State {
    start: Instant,
    bar: ProgressBar,
    /// Of the present stage.
    began: Instant,
    turns: u64,
    turns_begun: u64,
    /// How far the bar moves for each case of this turn.
    case_length: u64,
    /// Variants are mostly announced alike, and once is enough.
    last_announcement: String,
    last_failure: String,
    /// Each side, and each step of a bisection, may have the same to say.
    warnings: HashSet<String>,
}

impl Default for Progress {
    fn default() -> Self {
        Self(RefCell::new(State {
            start: Instant::now(),
            bar: ProgressBar::hidden(),
            began: Instant::now(),
            turns: 0,
            turns_begun: 0,
            case_length: 0,
            last_announcement: String::new(),
            last_failure: String::new(),
            warnings: HashSet::new(),
        }))
    }
}

impl Observer for Progress {
    fn notice(&self, notice: Notice) {
        let state = &mut *self.0.borrow_mut();
        match notice {
            Notice::Remark(text) => state.say(&text),
            Notice::Warning(text) => {
                if state.warnings.insert(text.clone()) {
                    state.say(&format!("warning: {text}"));
                }
            }
            Notice::Ready { cases, gpu } => {
                let place = gpu.map_or("the host".into(), |(at, name)| format!("GPU {at}, {name}"));
                let what = cases.map_or("the command".into(), |cases| count(cases, "case"));
                let line = format!("Measuring {what} on {place}.");
                if line != state.last_announcement {
                    state.say(&line);
                }
                state.last_announcement = line;
            }
            Notice::RoundsBegan { turns } => {
                state.bar = bar(turns);
                (state.began, state.turns, state.turns_begun) = (Instant::now(), turns as u64, 0);
            }
            Notice::TurnBegan { stage, round, rounds, variant, cases } => {
                let kind = if stage == Stage::Confirming { "Confirming round" } else { "Round" };
                // Further rounds may be decided one at a time, and then their number is not known.
                let title = match stage == Stage::Further && rounds == round + 1 {
                    true => format!("Round {rounds}, of the cases that need it"),
                    false => format!("{kind} {} of {rounds}", round + 1),
                };
                state.begin_turn(title, variant, cases);
            }
            Notice::CaseBegan(id) => state.bar.set_message(plain(id)),
            Notice::CaseEnded => state.bar.inc(state.case_length),
            // One cause often fails dozens of cases in a row. The summary lists them all.
            Notice::CaseFailed { reason, .. } if reason == state.last_failure => {}
            Notice::CaseFailed { id, reason } => {
                state.say(&format!("failed: {id}: {reason}"));
                state.last_failure = reason.into();
            }
            Notice::RoundsEnded => state.bar = ProgressBar::hidden(),
        }
    }
}

impl State {
    fn begin_turn(&mut self, title: String, variant: &str, cases: usize) {
        if self.bar.is_hidden() {
            let variant = if variant.is_empty() { String::new() } else { format!(": {variant}") };
            let left = self.time_left().map(|left| format!(", up to {} left", HumanDuration(left)));
            let seconds = self.start.elapsed().as_secs();
            self.say(&format!("[{seconds:3} s] {title}{variant}{}", left.unwrap_or_default()));
        }
        self.bar.set_prefix(title);
        self.bar.set_position(self.turns_begun * TURN_LENGTH);
        self.turns_begun += 1;
        self.case_length = TURN_LENGTH / cases.max(1) as u64;
    }

    /// Of this stage, where that is long enough to wonder about.
    fn time_left(&self) -> Option<Duration> {
        let turn = self.began.elapsed().checked_div(self.turns_begun as u32)?;
        Some(turn * self.turns.saturating_sub(self.turns_begun) as u32)
            .filter(|left| *left >= LONG_WAIT)
    }

    fn say(&self, text: &str) {
        self.bar.suspend(|| say(text));
    }
}

fn bar(turns: usize) -> ProgressBar {
    match ProgressStyle::with_template("{prefix} {bar:24} {eta:>3} left  {wide_msg}") {
        Ok(style) if std::io::stderr().is_terminal() => {
            let bar = ProgressBar::new(turns as u64 * TURN_LENGTH).with_style(style);
            bar.enable_steady_tick(Duration::from_millis(500));
            bar.with_finish(ProgressFinish::AndClear)
        }
        _ => ProgressBar::hidden(),
    }
}
