//! What a page or a command says first.

use std::fmt;

/// The first sentence is the finding, and the others qualify it.
#[derive(Clone, Default)]
pub struct Answer {
    pub sentences: Vec<String>,
    /// The alternating run that would confirm what is not sure, as a line for a shell.
    pub command: Option<String>,
}

impl Answer {
    /// Stands before the command.
    pub const LEAD_IN: &str = "To settle it:";

    pub fn of(sentence: impl Into<String>) -> Self {
        Self { sentences: vec![sentence.into()], command: None }
    }

    /// The same with another sentence in front.
    pub fn after(mut self, sentence: impl Into<String>) -> Self {
        self.sentences.insert(0, sentence.into());
        self
    }

    pub fn first(&self) -> &str {
        self.sentences.first().map_or("", String::as_str)
    }

    /// The sentences after the first. Several are set as a list.
    pub fn rest(&self) -> &[String] {
        self.sentences.get(1..).unwrap_or_default()
    }

    /// The sentences, without the command.
    pub fn text(&self) -> String {
        self.sentences.join(" ")
    }
}

/// The command comes last, so that it can be pasted.
impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text())?;
        self.command.iter().try_for_each(|command| write!(f, " {} {command}", Self::LEAD_IN))
    }
}
