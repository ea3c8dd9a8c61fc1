//! `check --format junit`: a test case for each node.

use askama::Template;
use itertools::Itertools;

use crate::analysis::problems::{Assessment, Node, Occurrence, Outcome};
use crate::render::text::plain;
use crate::wording::problems as words;

#[derive(Template)]
#[template(path = "check/junit.xml")]
struct Document {
    cases: Vec<Case>,
    failures: usize,
    errors: usize,
    answer: String,
}

struct Case {
    name: String,
    outcome: Outcome,
    message: String,
    lines: Vec<String>,
}

pub fn render(assessment: &Assessment) -> askama::Result<String> {
    let answer = plain(&words::answer(assessment).text());
    let mut cases = assessment.nodes().iter().map(case).collect_vec();
    // A CI server shows a report without cases as green.
    if cases.is_empty() || !assessment.obstacles.is_empty() {
        cases.push(Case {
            name: "every run can be judged".into(),
            outcome: Outcome::CannotJudge,
            message: assessment
                .obstacles
                .first()
                .map_or(answer.clone(), |first| plain(&first.to_string())),
            lines: assessment
                .obstacles
                .iter()
                .map(|obstacle| plain(&obstacle.to_string()))
                .collect(),
        });
    }
    let count = |outcome| cases.iter().filter(|case| case.outcome == outcome).count();
    let document = Document {
        failures: count(Outcome::Problems),
        errors: count(Outcome::CannotJudge),
        cases,
        answer,
    };
    Ok(document.render()? + "\n")
}

fn case(node: &Node) -> Case {
    let line = |occurrence: &&Occurrence| {
        let subject = [occurrence.kind().as_str()].into_iter().chain(occurrence.id()).join(" ");
        plain(&format!("{subject}: {}", words::occurrence(occurrence)))
    };
    let first = node.problems.first().map(|occurrence| words::occurrence(occurrence));
    Case {
        name: plain(node.name()),
        outcome: node.outcome,
        message: plain(&first.unwrap_or("not every run could be judged".into())),
        lines: node.problems.iter().map(line).collect(),
    }
}
