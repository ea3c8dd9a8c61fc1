//! Which builds to compare next, given what the comparisons so far have shown. It measures nothing.

use serde::{Deserialize, Serialize};

/// How often the builds of a pair that did not differ after all are tested again.
const RETRIES: usize = 2;

/// The builds are known by their positions in the user's list.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Search {
    marks: Vec<Option<Mark>>,
    /// The first and the last build that run, once they are known to differ.
    ends: Option<[usize; 2]>,
    failed_confirmations: usize,
    conclusion: Option<Conclusion>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mark {
    Good,
    Bad,
    /// It does not run.
    Skipped,
    /// The user's command says that it cannot be tested, which is not a failure to run.
    Untestable,
}

impl Mark {
    fn is_unjudged(self) -> bool {
        matches!(self, Self::Skipped | Self::Untestable)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Find out whether the second of these is worse than the first.
    CompareEnds([usize; 2]),
    /// Find out whether the second of these is as good as the first, which is the good end.
    Test([usize; 2]),
    /// Find out whether the last good build and the first bad one really differ.
    Confirm([usize; 2]),
    Conclude(Conclusion),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Conclusion {
    /// The last good build and the first bad one. Any between them were skipped.
    Found([usize; 2]),
    /// The last of these ends is not shown to be worse than the first.
    EndsAlike([usize; 2]),
    /// The ends differ, but the search led to this pair, which does not.
    Unconfirmed([usize; 2]),
    /// Nothing is worse up to the first of these builds, and none runs from the second on.
    StopsRunning([usize; 2]),
    TooFewRun,
    /// The command does not use the builds.
    NoEffect,
}

impl Search {
    pub fn new(builds: usize) -> Self {
        Self { marks: vec![None; builds], ends: None, failed_confirmations: 0, conclusion: None }
    }

    pub fn next(&self) -> Action {
        if let Some(conclusion) = self.conclusion {
            return Action::Conclude(conclusion);
        }
        let Some(ends @ [reference, last]) = self.ends else {
            let mut running = (0..self.marks.len()).filter(|&at| self.marks[at].is_none());
            return match (running.next(), running.next_back()) {
                (Some(first), Some(last)) => Action::CompareEnds([first, last]),
                (only, _) => Action::Conclude(
                    only.and_then(|only| self.stops_after(only)).unwrap_or(Conclusion::TooFewRun),
                ),
            };
        };
        match &self.untested()[..] {
            // Ends that are neighbours have just been compared. Any other pair is compared last, so
            // that it is the newest run and `report latest` finds it.
            [] if last == reference + 1 => Action::Conclude(Conclusion::Found(ends)),
            [] => Action::Confirm(self.bounds()),
            untested => Action::Test([reference, untested[(untested.len() - 1) / 2]]),
        }
    }

    pub fn mark(&mut self, build: usize, mark: Mark) {
        self.marks[build] = Some(mark);
        // Without one of its ends the search has nothing to go by, so it finds new ones.
        if self.ends.is_some_and(|ends| ends.contains(&build)) {
            self.forget_ends();
        }
    }

    /// Goes back to comparing the ends, and keeps only what it knows of builds that do not run.
    pub fn forget_ends(&mut self) {
        self.ends = None;
        self.marks.iter_mut().for_each(|mark| *mark = mark.filter(|it| it.is_unjudged()));
    }

    pub fn give_up(&mut self) {
        self.conclusion = Some(Conclusion::NoEffect);
    }

    /// If builds follow the last one that runs, what is bad about the last build is that it does not.
    fn stops_after(&self, last: usize) -> Option<Conclusion> {
        let first =
            (last + 1..self.marks.len()).find(|&at| self.marks[at] == Some(Mark::Skipped))?;
        Some(Conclusion::StopsRunning([last, first]))
    }

    pub fn ends_compared(&mut self, ends @ [first, last]: [usize; 2], differ: bool) {
        if differ {
            self.mark(first, Mark::Good);
            self.mark(last, Mark::Bad);
            self.ends = Some(ends);
        } else {
            self.conclusion = self.stops_after(last).or(Some(Conclusion::EndsAlike(ends)));
        }
    }

    /// If the pair does not differ, one of its marks is likely wrong, so both are taken back.
    pub fn pair_compared(&mut self, pair: [usize; 2], differ: bool) {
        if differ {
            self.conclusion = Some(Conclusion::Found(pair));
        } else if self.failed_confirmations == RETRIES {
            self.conclusion = Some(Conclusion::Unconfirmed(pair));
        } else {
            self.failed_confirmations += 1;
            let is_end = |build: &usize| self.ends.is_some_and(|ends| ends.contains(build));
            for build in pair.into_iter().filter(|build| !is_end(build)) {
                self.marks[build] = None;
            }
        }
    }

    pub fn skipped(&self) -> Vec<usize> {
        (0..self.marks.len()).filter(|&at| self.marks[at].is_some_and(Mark::is_unjudged)).collect()
    }

    /// The builds between the last good one and the first bad one that have no mark.
    pub fn untested(&self) -> Vec<usize> {
        let [good, bad] = self.bounds();
        (good..bad).filter(|&at| self.marks[at].is_none()).collect()
    }

    fn bounds(&self) -> [usize; 2] {
        let bad = self.marks.iter().position(|mark| *mark == Some(Mark::Bad));
        let bad = bad.unwrap_or(self.marks.len());
        let good = self.marks[..bad].iter().rposition(|mark| *mark == Some(Mark::Good));
        [good.unwrap_or(0), bad]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Searches builds that are written `g` (good), `b` (bad), `x` (does not run) or `u`
    /// (untestable). The test with the number `wrong_test` gives the wrong answer. Also returns how
    /// many comparisons it took.
    fn search(builds: &str, wrong_test: Option<usize>) -> (Conclusion, usize) {
        let builds = builds.as_bytes();
        let mut search = Search::new(builds.len());
        let mut tests = 0;
        for comparisons in 0..100 {
            let action = search.next();
            let pair = match action {
                Action::Conclude(conclusion) => return (conclusion, comparisons),
                Action::CompareEnds(pair) | Action::Test(pair) | Action::Confirm(pair) => pair,
            };
            if let Some(&at) = pair.iter().find(|&&at| b"xu".contains(&builds[at])) {
                search.mark(at, if builds[at] == b'x' { Mark::Skipped } else { Mark::Untestable });
                continue;
            }
            let differ = pair.map(|at| builds[at]) == *b"gb";
            match action {
                Action::CompareEnds(_) => search.ends_compared(pair, differ),
                Action::Confirm(_) => search.pair_compared(pair, differ),
                _ => {
                    let is_bad = differ != (wrong_test == Some(tests));
                    search.mark(pair[1], if is_bad { Mark::Bad } else { Mark::Good });
                    tests += 1;
                }
            }
        }
        panic!("the search does not end");
    }

    fn builds(count: usize, first_bad: usize) -> String {
        "g".repeat(first_bad) + &"b".repeat(count - first_bad)
    }

    #[test]
    fn any_first_bad_build_is_found_in_a_logarithmic_number_of_comparisons() {
        for count in 2..=40 {
            for first_bad in 1..count {
                let (conclusion, comparisons) = search(&builds(count, first_bad), None);
                assert_eq!(conclusion, Conclusion::Found([first_bad - 1, first_bad]));
                assert!(comparisons <= 2 + (count - 1).next_power_of_two().ilog2() as usize);
            }
        }
        assert_eq!(search("gb", None).1, 1, "the ends are the pair already");
    }

    #[test]
    fn one_wrong_test_is_undone() {
        for first_bad in 1..12 {
            for wrong_test in 0..4 {
                let (conclusion, _) = search(&builds(12, first_bad), Some(wrong_test));
                assert_eq!(conclusion, Conclusion::Found([first_bad - 1, first_bad]));
            }
        }
    }

    #[test]
    fn builds_that_do_not_run_are_passed_over() {
        assert_eq!(search("gggxggbb", None).0, Conclusion::Found([5, 6]));
        assert_eq!(search("ggxxbb", None).0, Conclusion::Found([1, 4]));
        assert_eq!(search("xggbxx", None).0, Conclusion::Found([2, 3]));
        assert_eq!(search("gggx", None).0, Conclusion::StopsRunning([2, 3]));
        assert_eq!(search("xgxx", None).0, Conclusion::StopsRunning([1, 2]));
        assert_eq!(search("xxx", None).0, Conclusion::TooFewRun);
    }

    #[test]
    fn a_build_that_cannot_be_tested_is_never_named() {
        assert_eq!(search("gu", None).0, Conclusion::TooFewRun);
        assert_eq!(search("gggu", None).0, Conclusion::EndsAlike([0, 2]));
        assert_eq!(search("ggux", None).0, Conclusion::StopsRunning([1, 3]));
        assert_eq!(search("gub", None), (Conclusion::Found([0, 2]), 3), "the pair comes last");
    }

    #[test]
    fn no_build_is_named_unless_its_pair_differs() {
        assert_eq!(search("gggg", None), (Conclusion::EndsAlike([0, 3]), 1));
        assert_eq!(search("bbgg", None).0, Conclusion::EndsAlike([0, 3]));
        // `m` lies midway: it differs from neither neighbour.
        assert_eq!(search("gmb", None).0, Conclusion::Unconfirmed([1, 2]));
    }

    #[test]
    fn an_end_that_stops_running_is_replaced() {
        let mut search = Search::new(5);
        search.ends_compared([0, 4], true);
        search.mark(0, Mark::Skipped);
        assert_eq!(search.next(), Action::CompareEnds([1, 4]));
    }
}
