//! What a worker prints, and the last lines of any output.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use itertools::Itertools;

use crate::bundle::secrets;
use crate::figures::{shortened, without_escapes};

/// Of a longer output, only the end is kept.
const MOST_BYTES: usize = 64 << 20;
/// How long the end may take to arrive. A process that was left running can hold the pipe open.
const GRACE: Duration = Duration::from_secs(1);
/// Separates the cause of a failure from what the process printed last.
pub const LAST_OUTPUT: &str = ". Last output: ";
const LAST_LINES: usize = 3;
/// They are looked for in this much of the end.
const END_BYTES: usize = 64 << 10;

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
        String::from_utf8_lossy(&self.0.recv_timeout(GRACE).unwrap_or_default()).into_owned()
    }
}

/// `message`, followed by the last lines of each output.
pub fn with_last_lines(message: &str, outputs: &[impl AsRef<str>]) -> String {
    let last = outputs.iter().map(AsRef::as_ref).flat_map(|output| {
        let end = without_escapes(&output.as_bytes()[output.len().saturating_sub(END_BYTES)..]);
        let end = secrets::mask_text(&String::from_utf8_lossy(&end));
        let lines = end.rsplit(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
        lines.take(LAST_LINES).map(shortened).collect_vec().into_iter().rev()
    });
    match last.collect_vec().join(" | ") {
        lines if lines.is_empty() => message.into(),
        lines => format!("{message}{LAST_OUTPUT}{lines}"),
    }
}
