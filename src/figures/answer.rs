//! `--same`: what a command gives as its answer, and whether two answers agree.

use std::str::FromStr;

use anyhow::Result;
use regex::bytes::{Captures, Regex};
use xxhash_rust::xxh3::Xxh3;

use super::notation::parse_number;
use super::pattern::compile;
use super::scan::shortened;
use crate::bundle::{Answer, secrets};

/// So many parts of an answer are kept as text, if each is no longer than this. Others are hashed.
const MOST_PARTS: usize = 1000;
const LONGEST_PART: usize = 200;

#[derive(Clone)]
pub struct AnswerPattern(pub(super) Regex);

impl FromStr for AnswerPattern {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        compile(text).map(Self)
    }
}

/// The first group of each match so far.
#[derive(Default)]
pub(super) struct Parts {
    kept: Vec<String>,
    rest: Option<Xxh3>,
}

impl Parts {
    pub fn add(&mut self, found: &Captures) {
        let Some(part) = found.get(1) else { return };
        let part = String::from_utf8_lossy(part.as_bytes().trim_ascii());
        if self.kept.len() == MOST_PARTS {
            self.rest.get_or_insert_default().update(format!("{part}\n").as_bytes());
            return;
        }
        // A stored answer is masked, and must still agree with the next one.
        let masked = secrets::mask_text(&part);
        self.kept.push(match part.len() <= LONGEST_PART && masked == part {
            true => masked,
            false => {
                let hash = xxhash_rust::xxh3::xxh3_64(part.as_bytes());
                format!("{} (hash {hash:x})", shortened(&masked))
            }
        });
    }

    pub fn finish(self) -> Answer {
        Answer { parts: self.kept, rest: self.rest.map(|hash| format!("{:x}", hash.digest())) }
    }
}

/// How `answer` differs from `expected`, if it does. Two numbers agree if they are apart by no more
/// than `tolerance` times the expected one.
pub fn disagreement(expected: &Answer, answer: &Answer, tolerance: f64) -> Option<String> {
    let agree = |expected: &str, part: &str| {
        // Whole numbers, such as a checksum, may have more digits than a float holds.
        let is_exact =
            tolerance == 0.0 && part.bytes().all(|byte| byte.is_ascii_digit()) && part.len() > 15;
        expected == part
            || !is_exact
                && (parse_number(expected).zip(parse_number(part)))
                    .is_some_and(|(a, b)| (a - b).abs() <= tolerance * a.abs())
    };
    let mut pairs = expected.parts.iter().zip(&answer.parts);
    if let Some((expected, part)) = pairs.find(|(expected, part)| !agree(expected, part)) {
        return Some(format!("the answer is `{part}`, and not `{expected}`"));
    }
    let [count, expected_count] = [answer, expected].map(|answer| answer.parts.len());
    if count != expected_count {
        return Some(format!("the answer has {count} parts, and not {expected_count}"));
    }
    (answer.rest != expected.rest)
        .then(|| format!("the answer differs as text after its first {MOST_PARTS} parts"))
}
