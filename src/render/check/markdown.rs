//! `check --format markdown`, which is short enough for a comment or a chat message.

use itertools::Itertools;

use crate::analysis::problems::{Assessment, Node, Obstacle, Problem};
use crate::render::text::ticket::{Align, Markdown, Markup};
use crate::wording::problems as words;

const MOST_ROWS: usize = 40;

pub fn render(assessment: &Assessment) -> String {
    let problem = |problem: &Problem| {
        let acceptance = problem.worst().acceptance.map(words::acceptance);
        vec![
            words::kind(problem.kind()),
            problem.worst().id().map(|id| Markdown.code(id)).unwrap_or_default(),
            Markdown.text(&words::problem(problem)),
            Markdown.text(&acceptance.unwrap_or_else(|| words::since(problem))),
        ]
    };
    let node = |node: &Node| {
        vec![
            Markdown.text(node.name()),
            words::outcome(node.outcome).into(),
            node.gpus.to_string(),
            words::tally(node.kinds()).join(", "),
        ]
    };
    let obstacle = |obstacle: &Obstacle| vec![Markdown.text(&obstacle.to_string())];
    let blocks = [
        Some(Markdown.strong(&Markdown.text(&words::answer(assessment).text()))),
        table(&["Open", "Result", "What is wrong", "When"], assessment.open.iter().map(problem)),
        table(&["Not judged"], assessment.obstacles.iter().map(obstacle)),
        table(
            &["Watched", "Result", "What may be wrong", "When"],
            assessment.watched.iter().map(problem),
        ),
        table(&["Node", "Verdict", "GPUs", "Problems"], assessment.nodes().iter().map(node)),
        table(&["Accepted", "Result", "What", "Why"], assessment.accepted.iter().map(problem)),
    ];
    blocks.into_iter().flatten().join("\n\n") + "\n"
}

fn table(titles: &[&str], rows: impl ExactSizeIterator<Item = Vec<String>>) -> Option<String> {
    let columns = titles.iter().map(|&title| (title, Align::Left)).collect_vec();
    let count = rows.len();
    let table = Markdown.table(&columns, &rows.take(MOST_ROWS).collect_vec());
    match count {
        0 => None,
        1..=MOST_ROWS => Some(table),
        _ => Some(format!("{table}\n\n{} more are left out; the JSON has all.", count - MOST_ROWS)),
    }
}
