//! Which of a file's runs belong together, going by their headings.

use std::collections::HashMap;

use itertools::Itertools;

use super::draft::Draft;
use super::heading::Headings;
use crate::bundle::Measurement;

/// A heading starts another part if it names another side, or if what it heads measures a case again.
/// Any other heading is that of a further benchmark of the same run.
pub struct Parts {
    /// For each draft, its place in `names`.
    pub of_draft: Vec<usize>,
    pub names: Vec<Option<String>>,
}

impl Parts {
    pub fn of(drafts: &[Draft]) -> Self {
        let mut firsts: Vec<&Headings> = Vec::new();
        let mut known: HashMap<&Headings, usize> = HashMap::new();
        let mut cases: HashMap<(&str, &str), &Measurement> = HashMap::new();
        let mut of_draft = Vec::new();
        for section in drafts.chunk_by(|a, b| a.headings == b.headings) {
            let headings = &section[0].headings;
            let results = section.iter().flat_map(|draft| &draft.bundle.results);
            let repeats = results.clone().any(|result| {
                cases.get(&(&result.suite, &result.name)).is_some_and(|first| agree(first, result))
            });
            let is_new = firsts.last().is_none_or(|first| first.side != headings.side) || repeats;
            if section.iter().any(Draft::has_measurement) && !known.contains_key(headings) {
                if is_new {
                    firsts.push(headings);
                    cases.clear();
                }
                known.insert(headings, firsts.len() - 1);
                for result in results {
                    cases.entry((&result.suite, &result.name)).or_insert(result);
                }
            }
            let part = known.get(headings).copied().unwrap_or(firsts.len().saturating_sub(1));
            of_draft.extend(section.iter().map(|_| part));
        }
        let of_side = firsts.iter().counts_by(|first| &first.side);
        let name = |first: &&Headings| {
            let topic = first.topic.iter().filter(|_| of_side[&first.side] > 1);
            Some(first.side.iter().chain(topic).join(", ")).filter(|name| !name.is_empty())
        };
        Self { of_draft, names: firsts.iter().map(name).collect() }
    }
}

/// Whether no param has two values. One build of a tool may print a param that another does not.
fn agree(a: &Measurement, b: &Measurement) -> bool {
    a.params.iter().all(|(key, value)| b.params.get(key).is_none_or(|other| other == value))
}
