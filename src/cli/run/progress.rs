//! Shows what the runner does: a bar with the time left on a terminal, and plain lines elsewhere.

use std::cell::RefCell;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::cli::output::say;
use crate::render::text::plain;
use crate::runner::{Notice, Observer, Stage};
use crate::wording::label::count;

/// The bar's length for one variant's turn in a round.
const TURN_LENGTH: u64 = 10_000;

pub struct Progress(RefCell<State>);

struct State {
    start: Instant,
    bar: ProgressBar,
    turns_begun: u64,
    /// How far the bar moves for each case of this turn.
    case_length: u64,
    /// Variants are mostly announced alike, and once is enough.
    last_announcement: String,
    last_failure: String,
}

impl Default for Progress {
    fn default() -> Self {
        Self(RefCell::new(State {
            start: Instant::now(),
            bar: ProgressBar::hidden(),
            turns_begun: 0,
            case_length: 0,
            last_announcement: String::new(),
            last_failure: String::new(),
        }))
    }
}

impl Observer for Progress {
    fn notice(&self, notice: Notice) {
        let state = &mut *self.0.borrow_mut();
        match notice {
            Notice::Remark(text) => state.say(&text),
            Notice::Warning(text) => state.say(&format!("warning: {text}")),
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
                state.turns_begun = 0;
            }
            Notice::TurnBegan { stage, round, rounds, variant, cases } => {
                let kind = if stage == Stage::Confirming { "Confirming round" } else { "Round" };
                state.begin_turn(format!("{kind} {} of {rounds}", round + 1), variant, cases);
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
            self.say(&format!("[{:3} s] {title}{variant}", self.start.elapsed().as_secs()));
        }
        self.bar.set_prefix(title);
        self.bar.set_position(self.turns_begun * TURN_LENGTH);
        self.turns_begun += 1;
        self.case_length = TURN_LENGTH / cases.max(1) as u64;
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
