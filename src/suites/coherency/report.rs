//! The finding that says which coherency checks failed.

use super::metrics::SUITE;
use crate::bundle::{Bundle, Status};
use crate::wording::findings::Finding;
use crate::wording::label;

pub fn findings(run: &Bundle) -> Vec<Finding> {
    finding(run).into_iter().collect()
}

fn finding(run: &Bundle) -> Option<Finding> {
    let named = |status| {
        let checks =
            run.results.iter().filter(|check| check.suite == SUITE && check.status == status);
        checks.map(|check| check.name.as_str()).collect::<Vec<_>>()
    };
    let [passed, failed, skipped] = [Status::Ok, Status::Failed, Status::Skipped].map(named);
    let checks = label::count(passed.len() + failed.len(), "check");
    let mut text = match (passed.len(), failed.len()) {
        (0, 0) => return None,
        (_, 0) => format!("Every write was seen: {checks} passed."),
        (_, count) => format!("{count} of {checks} failed: {}.", label::list(&failed)),
    };
    if !skipped.is_empty() {
        text += &format!(" Skipped: {}.", label::list(&skipped));
    }
    Some(Finding::new(SUITE, text).concern_if(!failed.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{check, run, stopped};
    use crate::wording::findings::testing::assert_says;

    #[test]
    fn a_failed_check_is_named() {
        let skipped = stopped("coherency/peer_copy", Status::Skipped, "one GPU");
        assert_says(
            &findings(&run([check("coherency/same_stream"), skipped])),
            "1 check passed. Skipped: peer_copy.",
        );
        let failed = stopped("coherency/zero_copy", Status::Failed, "index 3");
        assert_says(
            &findings(&run([check("coherency/same_stream"), failed])),
            "! 1 of 2 checks failed: zero_copy.",
        );
    }
}
