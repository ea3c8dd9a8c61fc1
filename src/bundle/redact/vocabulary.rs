//! The words that a report uses in their ordinary sense. A host may have one of them as its name.

use std::collections::HashSet;

use crate::bundle::Bundle;
use crate::catalog;

/// Names that point to nobody.
const ANONYMOUS: &str = "root user admin git localhost host node gpu cpu device hipsight run rocm \
    hip cuda none unknown";

/// Words of hipsight's flags and messages that the catalog does not have.
const OWN_WORDS: &str = "quick smoke trace suite filter size rounds label wrap vary simulator \
    timeout budget precision env nightly test cores memory kernel runtime driver";

/// The facts whose values no user chooses, by the start of their keys.
const VENDOR_FACTS: [&str; 4] = ["cpu.", "link.", "memory.", "os.pcie"];

#[derive(Default)]
pub struct Vocabulary {
    own: HashSet<String>,
    /// From the names of all results, a user's own included.
    of_results: HashSet<String>,
}

impl Vocabulary {
    /// The words of the built-in results' ids and titles, and of the facts that hipsight collects.
    pub fn of<'a>(bundles: impl Iterator<Item = &'a Bundle>) -> Self {
        let mut vocabulary = Self::default();
        vocabulary.add(OWN_WORDS);
        for metric in catalog::suites().flat_map(|suite| suite.metrics) {
            [metric.suite, metric.name, metric.title].iter().for_each(|text| vocabulary.add(text));
        }
        for bundle in bundles {
            let names = bundle.results.iter().flat_map(|result| [&result.suite, &result.name]);
            // The name of a command's result may hold a login or a path.
            let plain = names
                .flat_map(|name| name.split(' '))
                .filter(|word| !word.contains('@') && !word.starts_with('/'));
            vocabulary.of_results.extend(plain.flat_map(words));
            let results = bundle.results.iter();
            let built_in = results.filter(|result| catalog::suite(&result.suite).is_some());
            for (key, value) in built_in.flat_map(|result| &result.params) {
                vocabulary.add(key);
                // A launcher's label is a host's name.
                if key != "rank" {
                    vocabulary.add(value.as_str());
                }
            }
            for (key, value) in bundle.environment.iter().filter(|(key, _)| is_collected(key)) {
                vocabulary.add(key);
                if VENDOR_FACTS.iter().any(|start| key.starts_with(start)) {
                    vocabulary.add(value);
                }
            }
        }
        vocabulary
    }

    fn add(&mut self, text: &str) {
        self.own.extend(words(text));
    }

    pub fn has(&self, word: &str) -> bool {
        self.own.contains(word)
    }

    pub fn is_in_a_result_name(&self, word: &str) -> bool {
        self.of_results.contains(word) && word.chars().all(char::is_alphabetic)
    }
}

/// A longer word with a digit in it, such as `node7`, is no ordinary word.
fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words
        .filter(|word| word.chars().all(char::is_alphabetic) || word.len() <= 3)
        .map(str::to_lowercase)
}

pub fn is_anonymous(name: &str) -> bool {
    ANONYMOUS.split_whitespace().any(|anonymous| anonymous == name)
}

/// Whether hipsight chose the words of an environment's key, as in `os.kernel`.
fn is_collected(key: &str) -> bool {
    let groups = ["cpu", "driver", "gpu", "link", "memory", "os", "reading", "run", "runtime"];
    key.split_once('.').is_some_and(|(group, rest)| {
        groups.contains(&group) && rest.chars().all(|c| c.is_ascii_lowercase() || c == '_')
    })
}
