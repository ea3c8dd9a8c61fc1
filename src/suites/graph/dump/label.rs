//! What a node of a dump does, from its label.
//!
//! A plain label has a line each for the node's number, its type and its size. A verbose label is a
//! record of named fields, which begins with the type. HIP and CUDA write nearly the same ones.

use super::dot::Attributes;
use crate::topology::{Replaced, Work};

pub enum Meaning {
    Work(Work),
    /// It launches the graph of this name.
    Child(String),
    /// It chooses among the graphs of these names.
    Conditional(Vec<String>),
}

/// The graph in a node's name, if a runtime gave the name: `graph_1` for `graph_1_node_7`.
pub fn graph_of(name: &str) -> Option<&str> {
    name.split_once("_node_").map(|(graph, _)| graph).filter(|graph| is_graph_name(graph))
}

/// The number in a node's name, if a runtime gave the name: 7 for `graph_1_node_7`.
pub fn number_of(name: &str) -> Option<u64> {
    name.strip_prefix(graph_of(name)?)?.strip_prefix("_node_")?.parse().ok()
}

/// A node that no runtime named is a kernel, unless its label begins with another type.
pub fn meaning(name: &str, Attributes { shape, label }: Attributes) -> Meaning {
    let is_dumped = graph_of(name).is_some();
    if label.contains("(Disabled)") {
        return Meaning::Work(Work::Replaced(Replaced::Disabled));
    }
    // A plain label gives a kernel's name in place of its type, and the name can be anything.
    if shape == "octagon" || label.contains(r"\<\<\<") {
        return Meaning::Work(Work::Kernel);
    }
    // Graphviz's own tools escape line breaks, and wrap long lines.
    let label = label.replace("\\\r\n", "").replace("\\\n", "").replace("\\n", "\n");
    // HIP's debug variables add lines after a record.
    let label = label.rsplit_once('}').map_or(&label[..], |(record, _)| record);
    let words: Vec<&str> = label
        .split(|character: char| !character.is_alphanumeric() && character != '_')
        .filter(|word| !word.is_empty())
        .collect();
    let mut graphs = words.iter().filter(|word| is_graph_name(word)).map(|name| name.to_string());
    let first = words.iter().find(|word| **word != "topoId" && word.parse::<u64>().is_err());
    Meaning::Work(match first.copied().unwrap_or_default() {
        "MEMCPY" => copy(label, &words),
        "MEMSET" => Work::Fill(filled_bytes(label, &words)),
        "EMPTY" => Work::Empty,
        "HOST" => Work::Replaced(Replaced::Host),
        "EVENT_RECORD" | "EVENT_WAIT" => Work::Replaced(Replaced::Event),
        "MEM_ALLOC" | "MEM_FREE" => Work::Replaced(Replaced::Allocation),
        "CONDITIONAL" => return Meaning::Conditional(graphs.collect()),
        word if is_dumped && (word == "GRAPH" || is_graph_name(word)) => {
            return Meaning::Child(graphs.next().unwrap_or_default());
        }
        "KERNEL" => Work::Kernel,
        // The runtimes draw every other type of node in one of these shapes.
        _ if is_dumped && ["rectangle", "record"].contains(&shape) => {
            Work::Replaced(Replaced::Other)
        }
        _ => Work::Kernel,
    })
}

fn is_graph_name(word: &str) -> bool {
    word.strip_prefix("graph_").is_some_and(|number| number.parse::<u64>().is_ok())
}

/// `MEMCPY (HtoD,1024)`, or a record with a `kind` and an `Extent`.
fn copy(label: &str, words: &[&str]) -> Work {
    let direction = words.iter().find_map(|word| {
        word.split_once("to").filter(|(from, to)| from.len() == 1 && to.len() == 1)
    });
    let extent: Vec<usize> = numbers_after(words, "Extent").take(3).collect();
    let (bytes, is_pitched) = if extent.is_empty() {
        // HIP's plain label has a size for a 1D copy, and none for a 3D or a driver-style one.
        let size = plain_size(label, "MEMCPY");
        (size.unwrap_or(0), size.is_none())
    } else {
        let has_pitch = numbers_after(words, "pitch").next().is_some_and(|pitch| pitch > 0);
        (product(&extent), has_pitch || product(&extent[1..]) > 1)
    };
    match direction {
        Some(("H", "H")) => Work::Replaced(Replaced::Other),
        Some(("H", _)) => Work::Upload(bytes),
        Some((_, "H")) => Work::Download(bytes),
        _ if is_pitched => Work::PitchedCopy(bytes),
        _ => Work::Copy(bytes),
    }
}

/// `MEMSET (VALUE,BYTES)`, or a record whose last fields are the element size and the extent.
fn filled_bytes(label: &str, words: &[&str]) -> usize {
    let fields = ["elementSize", "width", "height", "depth"];
    match fields.iter().filter(|field| words.contains(field)).count() {
        0 => plain_size(label, "MEMSET").unwrap_or(0),
        count => {
            let values: Vec<usize> = numbers_after(words, "elementSize").collect();
            product(&values[values.len().saturating_sub(count)..])
        }
    }
}

/// The last item between the parentheses that follow the type of a plain label.
fn plain_size(label: &str, kind: &str) -> Option<usize> {
    let (arguments, _) =
        label.split_once(kind)?.1.trim_start().strip_prefix('(')?.split_once(')')?;
    arguments.rsplit(',').next()?.trim().parse().ok()
}

fn numbers_after(words: &[&str], marker: &str) -> impl Iterator<Item = usize> {
    words.iter().skip_while(move |word| **word != marker).filter_map(|word| word.parse().ok())
}

/// A runtime may give 0 for a dimension that the node does not use.
fn product(dimensions: &[usize]) -> usize {
    dimensions.iter().fold(1, |product, &length| product.saturating_mul(length.max(1)))
}
