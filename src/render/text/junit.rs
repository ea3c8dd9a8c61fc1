//! JUnit XML, for a CI server's test view. Exactly the rows that fail the gate are failures.

use askama::Template;

use super::cells::{Cells, standing};
use super::plain::plain;
use crate::analysis::compare::{Diff, Row, Verdict};
use crate::wording::comparison::headline;
use crate::wording::warnings::warnings;

#[derive(Template)]
#[template(path = "junit.xml")]
struct Document {
    properties: Vec<(String, String)>,
    cases: Vec<Case>,
    failures: usize,
    skipped: usize,
    output: Vec<String>,
}

struct Case {
    suite: String,
    name: String,
    verdict: Verdict,
    outcome: Outcome,
    message: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Passed,
    Failed,
    Skipped,
}

pub fn comparison(diff: Diff) -> askama::Result<String> {
    let elsewhere = diff.comparison.failing_elsewhere.iter().flat_map(|other| {
        other
            .rows
            .iter()
            .map(|row| case(&Row { id: format!("{} in {}", row.id, other.run.id), ..row.clone() }))
    });
    let cases: Vec<Case> =
        elsewhere.chain(diff.comparison.ranked().into_iter().map(case)).collect();
    let count = |outcome| cases.iter().filter(|case| case.outcome == outcome).count();
    let sides = diff.sides().map(|(side, run)| (side.to_lowercase(), plain(&run)));
    let differences = diff.comparison.environment.iter().map(|difference| {
        let [a, b] = difference.values();
        (plain(&difference.key), plain(&format!("{a} → {b}")))
    });
    let output = [headline(diff).to_string()].into_iter().chain(warnings(diff));
    let document = Document {
        properties: sides.into_iter().chain(differences).collect(),
        failures: count(Outcome::Failed),
        skipped: count(Outcome::Skipped),
        cases,
        output: output.map(|line| plain(&line)).collect(),
    };
    Ok(document.render()? + "\n")
}

fn case(row: &Row) -> Case {
    let outcome = match row.verdict {
        _ if row.fails_gate() => Outcome::Failed,
        Verdict::Fixed | Verdict::Improved | Verdict::Unchanged => Outcome::Passed,
        _ => Outcome::Skipped,
    };
    let Cells { baseline, candidate, change, interval, remark } = Cells::of(row);
    let values = if change.is_empty() {
        format!("{baseline} {candidate}").trim().into()
    } else {
        format!("{baseline} → {candidate}")
    };
    let parts = [standing(row), values, change, interval, remark];
    let parts: Vec<String> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    Case {
        suite: plain(row.suite()),
        name: plain(&row.name()),
        verdict: row.verdict,
        outcome,
        message: plain(&parts.join(", ")),
    }
}
