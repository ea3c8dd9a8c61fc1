//! Finds the link of a from-to matrix that is clearly slower than the others of its kind.

use super::Finding;
use crate::analysis::group::group_by;
use crate::analysis::matrix::{Matrix, Standing, ends};
use crate::bundle::Bundle;
use crate::bundle::figure::Figure;
use crate::stats::thresholds::{FAULTY_LINK, FEWEST_LINKS};
use crate::wording::label;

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
    Some(Finding::new(suite, text).concern_if(standing.merit < FAULTY_LINK))
}

fn weak_links<'a>(links: &[Figure<'a>]) -> Vec<(Figure<'a>, Standing)> {
    let matrix = Matrix::of(links.iter().map(|link| (link.result, link.value)));
    let standing = |link: &Figure<'a>| Some((*link, matrix.standing(link.result, link.value)?));
    let mut crossing: Vec<_> = links.iter().filter_map(standing).collect();
    let is_enough = crossing.len() >= FEWEST_LINKS;
    crossing.retain(|(_, standing)| is_enough && standing.is_weak());
    crossing
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{rate, run};
    use crate::wording::findings::testing::lines;

    #[test]
    fn the_weakest_link_is_named_and_held_against_its_own_kind() {
        let matrix = |weak: f64| {
            let pairs = (0..3).flat_map(|from| (0..3).map(move |to| (from, to)));
            let gpus = pairs.map(move |(from, to)| {
                let value = match (from, to) {
                    (2, 0) => weak,
                    _ if from == to => 900.0,
                    _ => 48.0,
                };
                rate(&format!("fabric/copy from=gpu{from} to=gpu{to}"), value)
            });
            gpus.chain([rate("fabric/copy from=cpu0 to=gpu0", 12.0)])
        };
        assert_eq!(lines(&findings(&run(matrix(47.0)))), "");
        assert_eq!(
            lines(&findings(&run(matrix(21.0)))),
            "! The link from gpu2 to gpu0 is the weakest: copy gives 21.0 GB/s, against 48.0 GB/s for \
         most of its kind.\n"
        );
    }
}
