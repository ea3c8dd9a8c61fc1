//! A topology as one line of text, for a bundle, a command line and the hash in a graph's name.
//!
//! A node is a word: its type, its size in bytes if it has one, and after `^` how many places back
//! each node is that it waits for. `k k copy64^2,1` is two kernels and then a copy.

use anyhow::{Context, Result};
use itertools::Itertools;

use super::limits::ensure_within_limits;
use crate::topology::{Replaced, Topology, Work};

/// Ids are made from these names, so they must not change.
fn types(bytes: usize) -> [(&'static str, Work); 14] {
    [
        ("k", Work::Kernel),
        ("copy", Work::Copy(bytes)),
        ("pitched", Work::PitchedCopy(bytes)),
        ("upload", Work::Upload(bytes)),
        ("download", Work::Download(bytes)),
        ("memset", Work::Fill(bytes)),
        ("empty", Work::Empty),
        ("host", Work::Replaced(Replaced::Host)),
        ("event", Work::Replaced(Replaced::Event)),
        ("allocation", Work::Replaced(Replaced::Allocation)),
        ("child", Work::Replaced(Replaced::ChildGraph)),
        ("conditional", Work::Replaced(Replaced::Conditional)),
        ("disabled", Work::Replaced(Replaced::Disabled)),
        ("other", Work::Replaced(Replaced::Other)),
    ]
}

pub fn write(topology: &Topology) -> String {
    let mut words = topology.0.iter().enumerate().map(|(index, node)| {
        let bytes = node.work.bytes();
        let name = types(bytes.unwrap_or(0)).into_iter().find(|(_, work)| *work == node.work);
        let mut word = name.map_or("other", |(name, _)| name).to_owned();
        word.extend(bytes.map(|bytes| bytes.to_string()));
        if !node.after.is_empty() {
            word += &format!("^{}", node.after.iter().map(|before| index - before).join(","));
        }
        word
    });
    words.join(" ")
}

/// The text may come from anybody's bundle, so it is checked.
pub fn read(text: &str) -> Result<Topology> {
    let mut topology = Topology::default();
    let mut edges = 0;
    for (index, word) in text.split(' ').enumerate() {
        edges += word.matches(['^', ',']).count();
        ensure_within_limits(index + 1, edges)?;
        let (work, after) =
            node(index, word).with_context(|| format!("node {index} of the graph is damaged"))?;
        topology.add(work, &after);
    }
    Ok(topology)
}

fn node(index: usize, word: &str) -> Option<(Work, Vec<usize>)> {
    let (sized, distances) = word.split_once('^').unwrap_or((word, ""));
    let name = sized.trim_end_matches(|character: char| character.is_ascii_digit());
    let bytes = sized[name.len()..].parse().unwrap_or(0);
    let (_, work) = types(bytes).into_iter().find(|(known, _)| *known == name)?;
    let before = |distance: &str| index.checked_sub(distance.parse().ok()?).filter(|&n| n < index);
    Some((work, distances.split_terminator(',').map(before).collect::<Option<_>>()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_of_node_is_read_as_it_was_written() {
        let mut topology = Topology::default();
        let last = topology.chain(&types(4096).map(|(_, work)| work));
        topology.fan_out(2, &[0, last]);
        assert_eq!(read(&write(&topology)).unwrap(), topology);
    }

    #[test]
    fn a_node_can_wait_only_for_earlier_ones() {
        assert_eq!(read("k k copy64^2,1").unwrap().0[2].after, [0, 1]);
        for damaged in ["k^1", "k k^0", "k k^2", "k k^-1", "k what", ""] {
            assert!(read(damaged).is_err(), "{damaged}");
        }
    }
}
