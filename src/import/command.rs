//! The shell commands in a pasted session or a job's log. Many tools do not print their own options,
//! so the command is all that tells two of their runs apart.

use std::collections::BTreeMap;

use super::limits;
use crate::bundle::secrets::mask_words;

/// A command's options and variables by name. Its other words are under [`PLAIN_WORDS`].
pub type Options = BTreeMap<String, String>;

pub const PLAIN_WORDS: &str = "command";

/// Follows a log from one command to the next.
#[derive(Default)]
pub struct Session {
    /// What stays in force for later commands.
    exported: Options,
}

impl Session {
    /// The options of the output that follows, if `line` is a command or a script's heading.
    pub fn command(&mut self, line: &str) -> Option<Options> {
        let line = line.trim().trim_start_matches(['#', ' ', '\t']);
        let heading = pattern!(r"^(?:Running|Testing)\s+on\s+(?:device|GPU):?\s*(\d+)\W*$");
        if let Some(found) = heading.captures(line) {
            self.exported.insert("device".into(), found[1].into());
            return Some(self.exported.clone());
        }
        // After a prompt, or as `set -x` prints it.
        let command = pattern!(
            r"^(?:\(\S+\)\s+)?(?:\S+@\S+[$#]|\S*\[\S+@[^\]]+\][$#]|\$|\++)\s+((?:\w+=\S*\s+)*[\w./~+-]+(?:\s.*)?)$"
        );
        let command = command.captures(line)?.get(1)?.as_str();
        // Where the output goes does not change it.
        let command = pattern!(r"\s(?:\||[12&]?>|&)").split(command).next()?;
        let words = mask_words(&shlex::split(command).unwrap_or_default());
        let mut options = self.exported.clone();
        match words.split_first() {
            Some((first, rest)) if first == "export" => {
                let has_room = self.exported.len() < limits::OPTIONS;
                self.exported.extend(parse(rest).into_iter().filter(|_| has_room));
            }
            Some((first, _))
                if ["cat", "head", "less", "more", "tail"].contains(&first.as_str()) => {}
            _ => options.extend(parse(&words)),
        }
        Some(options)
    }
}

fn parse(words: &[String]) -> Options {
    let is_flag = |word: &str| pattern!(r"^--?[a-z]").is_match(word);
    let is_output_file = |word: &str| pattern!(r"\.(?:csv|json|log|out|txt)$").is_match(word);
    let mut options = Options::new();
    let mut words = words.iter().take(2 * limits::OPTIONS).map(String::as_str).peekable();
    while let Some(word) = words.next() {
        let (name, value) = match word.split_once('=') {
            Some(assignment) => assignment,
            None if is_flag(word) => (word, words.next_if(|next| !is_flag(next)).unwrap_or("on")),
            None => (PLAIN_WORDS, word),
        };
        let name = if name.ends_with("_VISIBLE_DEVICES") {
            "device"
        } else {
            name.trim_start_matches('-')
        };
        if !is_output_file(value) {
            let values = options.entry(name.into()).or_default();
            values.extend([if values.is_empty() { "" } else { " " }, value]);
        }
    }
    options
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(session: &mut Session, line: &str) -> Option<String> {
        let options = session.command(line)?.into_iter();
        Some(options.map(|(name, value)| format!("{name}={value};")).collect())
    }

    #[test]
    fn a_command_is_found_after_any_prompt() {
        for prompt in ["$", "+", "ada@node7:~/x$", "(env) root@7f:/#", "[ada@node7 x]$"] {
            let line =
                format!("{prompt} HIP_VISIBLE_DEVICES=1 ./b -n 3 --fast --out=a.json | tee a");
            let expected = "command=./b;device=1;fast=on;n=3;";
            assert_eq!(options(&mut Session::default(), &line).as_deref(), Some(expected));
        }
        for line in ["$ cost,1,usd", "# Size 4", "ada@node7:~$"] {
            assert_eq!(Session::default().command(line), None);
        }
    }

    #[test]
    fn an_exported_variable_stays_and_a_secret_is_masked() {
        let mut session = Session::default();
        session.command("$ export A=1 HF_TOKEN=abc");
        assert_eq!(options(&mut session, "$ ./b").unwrap(), "A=1;HF_TOKEN=redacted;command=./b;");
    }
}
