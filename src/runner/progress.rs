//! A bar with the time left on a terminal, and plain lines anywhere else.

use std::cell::RefCell;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::render::text::plain;

pub struct Progress {
    bar: ProgressBar,
    start: Instant,
    last_failure: RefCell<String>,
}

impl Progress {
    /// For this many cases, over all rounds and variants.
    pub fn new(cases: usize) -> Self {
        let style = ProgressStyle::with_template("{prefix} {bar:24} {eta:>3} left  {wide_msg}");
        let bar = match style {
            Ok(style) if std::io::stderr().is_terminal() => ProgressBar::new(cases as u64)
                .with_style(style)
                .with_finish(ProgressFinish::AndClear),
            _ => ProgressBar::hidden(),
        };
        bar.enable_steady_tick(Duration::from_millis(500));
        Self { bar, start: Instant::now(), last_failure: RefCell::default() }
    }

    pub fn round(&self, round: usize, rounds: usize, variant: &str) {
        let title = format!("Round {} of {rounds}", round + 1);
        if self.bar.is_hidden() {
            let variant = if variant.is_empty() { String::new() } else { format!(": {variant}") };
            self.say(&format!("[{:3} s] {title}{variant}", self.start.elapsed().as_secs()));
        }
        self.bar.set_prefix(title);
    }

    pub fn begin(&self, id: String) {
        self.bar.set_message(id);
    }

    pub fn advance(&self, cases: usize) {
        self.bar.inc(cases as u64);
    }

    /// One cause often fails dozens of cases in a row. The summary lists them all.
    pub fn fail(&self, id: &str, reason: &str) {
        if self.last_failure.replace(reason.into()) != reason {
            self.say(&format!("failed: {id}: {reason}"));
        }
    }

    pub fn say(&self, text: &str) {
        self.bar.suspend(|| anstream::eprintln!("{}", plain(text)));
    }
}
