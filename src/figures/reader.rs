//! Reads all figures, and the answer, from the texts of one round.

use std::collections::BTreeMap;
use std::io::{self, Read};

use anyhow::Result;
use itertools::Itertools;

use super::answer::{AnswerPattern, Parts};
use super::notation::Notation;
use super::pattern::{Matches, Pattern};
use super::scan::scan;
use crate::bundle::{Answer, Measurement, Status};

/// How each figure's numbers have been written so far in a run, by its name.
pub type Notations = BTreeMap<String, Notation>;

pub struct Reader<'a> {
    patterns: &'a [Pattern],
    matches: Vec<Matches<'a>>,
    same: Option<&'a AnswerPattern>,
    answer: Parts,
}

impl<'a> Reader<'a> {
    /// A figure that is not in `known` starts with the notation `fresh`.
    pub fn new(
        patterns: &'a [Pattern],
        same: Option<&'a AnswerPattern>,
        known: &Notations,
        fresh: &Notation,
        seed: u64,
    ) -> Self {
        let matches = patterns.iter().map(|pattern| {
            Matches::new(pattern, known.get(&pattern.stored.name).unwrap_or(fresh).clone(), seed)
        });
        Self { patterns, matches: matches.collect(), same, answer: Parts::default() }
    }

    pub fn read(&mut self, source: impl Read) -> io::Result<()> {
        let figures = self.patterns.iter().map(|pattern| &pattern.regex);
        let all = figures.chain(self.same.map(|same| &same.0)).collect_vec();
        if all.is_empty() {
            return Ok(());
        }
        scan(source, &all, |index, text, found| match self.matches.get_mut(index) {
            Some(matches) => matches.add(text, found),
            None => self.answer.add(found),
        })
    }

    /// A result for each pattern, with its samples as one round, or why it has none. `nothing` makes
    /// a reason of the sentence that a pattern matched nothing.
    pub fn finish(
        mut self,
        nothing: impl Fn(String) -> String,
    ) -> Result<(Vec<Measurement>, Answer, Notations)> {
        let mut results = Vec::new();
        let mut notations = Notations::new();
        for (pattern, matches) in self.patterns.iter().zip(&mut self.matches) {
            let mut result = matches.finish()?;
            if result.status == Status::Ok && result.rounds.is_empty() {
                result.status = Status::Failed;
                let sentence =
                    format!("`{}` matches nothing in the output", pattern.stored.pattern);
                result.reason = Some(nothing(sentence));
            }
            notations.insert(result.name.clone(), matches.notation.clone());
            results.push(result);
        }
        Ok((results, self.answer.finish(), notations))
    }
}

/// The same for one text, which always gives the same samples.
pub fn read_text(patterns: &[Pattern], text: &str) -> Result<Vec<Measurement>> {
    let mut reader = Reader::new(patterns, None, &Notations::new(), &Notation::printed(true), 0);
    reader.read(text.as_bytes())?;
    Ok(reader.finish(|sentence| sentence)?.0)
}
