//! Is one link of a matrix weaker than the others?

use super::Finding;
use crate::analysis::figure::Figure;
use crate::analysis::group::group_by;
use crate::analysis::label;
use crate::analysis::matrix::{Matrix, Standing, ends};
use crate::bundle::Bundle;

/// Among fewer, nobody can say which link is the odd one.
const FEWEST_LINKS: usize = 4;
/// A far socket costs less than this. A link that has lost half its lanes does not.
const FAULTY: f64 = 0.55;

/// The weakest link of each suite that has a weak one.
pub fn findings(run: &Bundle) -> Vec<Finding> {
    let links = run.results.iter().filter(|result| ends(result).is_some()).filter_map(Figure::of);
    let suites = group_by(links, |link| link.result.suite.as_str());
    suites.into_iter().filter_map(|(suite, links)| finding(suite, links)).collect()
}

fn finding(suite: &str, links: Vec<Figure>) -> Option<Finding> {
    let matrices = group_by(links, |Figure { result, .. }| {
        let others =
            result.params.iter().filter(|(key, _)| !["from", "to"].contains(&key.as_str()));
        (&result.name, &result.unit, others.collect::<Vec<_>>())
    });
    let weak: Vec<_> = matrices.iter().flat_map(|(_, links)| weak_links(links)).collect();
    let (link, standing) = weak.iter().min_by(|a, b| a.1.merit.total_cmp(&b.1.merit))?;
    let [from, to] = ends(link.result)?;
    let mut text = format!(
        "The link from {from} to {to} is the weakest: {} gives {}, against {} for most of its kind.",
        link.result.name,
        link.quantity(),
        link.in_unit(standing.typical)
    );
    if weak.len() > 1 {
        text += &format!(" In all, {} stand out.", label::count(weak.len(), "figure"));
    }
    Some(Finding::new(suite, text).concern_if(standing.merit < FAULTY))
}

fn weak_links<'a>(links: &[Figure<'a>]) -> Vec<(Figure<'a>, Standing)> {
    let matrix = Matrix::of(links.iter().map(|link| (link.result, link.value)));
    let standing = |link: &Figure<'a>| Some((*link, matrix.standing(link.result, link.value)?));
    let mut crossing: Vec<_> = links.iter().filter_map(standing).collect();
    let is_enough = crossing.len() >= FEWEST_LINKS;
    crossing.retain(|(_, standing)| is_enough && standing.is_weak());
    crossing
}
