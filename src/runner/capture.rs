//! What a process prints.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use itertools::Itertools;

use crate::bundle;

/// Of a longer output, only the end is kept.
const MOST_BYTES: usize = 64 << 20;
/// How long the end may take to arrive. A process that was left running can hold the pipe open.
const GRACE: Duration = Duration::from_secs(1);
/// Separates the cause of a failure from what the process printed last.
pub const LAST_OUTPUT: &str = ". Last output: ";
const LAST_LINES: usize = 3;
const LONGEST_LINE: usize = 200;

/// Reads a pipe in the background, so that its writer never blocks.
pub struct Capture(Receiver<Vec<u8>>);

impl Capture {
    pub fn of(mut pipe: impl Read + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            let mut kept = VecDeque::new();
            let mut block = [0; 1 << 16];
            while let Ok(length @ 1..) = pipe.read(&mut block) {
                kept.drain(..(kept.len() + length).saturating_sub(MOST_BYTES));
                kept.extend(&block[..length]);
            }
            sender.send(kept.into())
        });
        Self(receiver)
    }

    pub fn text(self) -> String {
        bundle::decode(&self.0.recv_timeout(GRACE).unwrap_or_default()).into_owned()
    }
}

/// `message`, followed by the last lines of each output.
pub fn with_last_lines(message: &str, outputs: &[&str]) -> String {
    let last = outputs.iter().flat_map(|output| {
        let lines = output.rsplit(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
        lines.take(LAST_LINES).collect_vec().into_iter().rev()
    });
    match last.map(shortened).join(" | ") {
        lines if lines.is_empty() => message.into(),
        lines => format!("{message}{LAST_OUTPUT}{lines}"),
    }
}

/// Cuts between words where it can, since half of a secret would no longer be recognised.
fn shortened(line: &str) -> String {
    let line = anstream::adapter::strip_str(line).to_string();
    let Some((end, _)) = line.char_indices().nth(LONGEST_LINE) else { return line };
    format!("{}...", &line[..line[..end].rfind(' ').unwrap_or(end)])
}
