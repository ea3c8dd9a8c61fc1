//! Reads all figures, and the answer, from the texts of one round.

use std::collections::BTreeMap;
use std::io::{self, Read};

use anyhow::Result;
use itertools::Itertools;

use super::answer::{AnswerPattern, Parts};
use super::notation::Notation;
use super::pattern::{Matches, Pattern};
use super::scan::scan;
use crate::bundle::{Answer, Measurement};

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

    /// A result for each pattern, with its samples as one round or with why it failed. One that
    /// matched nothing has neither.
    pub fn finish(mut self) -> Result<(Vec<Measurement>, Answer, Notations)> {
        let results: Vec<Measurement> =
            self.matches.iter_mut().map(Matches::finish).try_collect()?;
        let names = results.iter().map(|result| result.name.clone());
        let notations = names.zip(self.matches.into_iter().map(|it| it.notation)).collect();
        Ok((results, self.answer.finish(), notations))
    }
}
