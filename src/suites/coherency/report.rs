//! Does every reader see every write?

use super::metrics::SUITE;
use crate::analysis::findings::Finding;
use crate::analysis::label;
use crate::bundle::{Bundle, Status};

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
