//! The part of Graphviz's DOT language that graph dumps use: nodes, their attributes, and edges.

use std::iter::Peekable;
use std::ops::Range;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use indexmap::{IndexMap, IndexSet};
use itertools::iproduct;
use regex::{Matches, Regex};

use crate::suites::graph::limits::ensure_within_limits;

static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u)\bdigraph\b\s*(?u:"[^"\n]*"|\w+)?\s*\{"#).expect("the pattern is valid")
});
/// A comment, a quoted string, a word, an arrow or any other character. A comment or a string that is
/// never closed takes the rest of the text.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)//[^\n]*|/\*.*?(?:\*/|\z)|"(?:[^"\\]|\\.)*"?|-?[\w.]+|->|\S"#)
        .expect("the pattern is valid")
});

/// Subgraphs are left out, because a runtime puts the graph of a node into the node's name.
#[derive(Default)]
pub struct Dot<'a> {
    /// By name, in the order of their first mention.
    pub nodes: IndexMap<&'a str, Attributes<'a>>,
    /// From and to, as indices into `nodes`.
    pub edges: IndexSet<(usize, usize)>,
}

/// An attribute that a node lacks is empty.
#[derive(Clone, Copy, Default)]
pub struct Attributes<'a> {
    pub shape: &'a str,
    pub label: &'a str,
}

/// Reads the one `digraph` of `text`, and ignores the text around it.
pub fn parse(text: &str) -> Result<Dot<'_>> {
    let header = HEADER.find(text).context(
        "it has no `digraph {`, so it is no dump of hipGraphDebugDotPrint or cudaGraphDebugDotPrint",
    )?;
    let mut parser = Parser {
        tokens: TOKEN.find_iter(&text[header.end()..]).peekable(),
        before: header.end(),
        position: 0,
        text,
        mentions: Vec::new(),
        edge_count: 0,
        dot: Dot::default(),
    };
    parser.statements()?;
    let rest = &text[parser.before + parser.position..];
    ensure!(!HEADER.is_match(rest), "it holds several graphs; give each in a file of its own");
    Ok(parser.dot)
}

struct Parser<'a> {
    text: &'a str,
    tokens: Peekable<Matches<'static, 'a>>,
    /// The length of the text before the first token.
    before: usize,
    /// The end of the last token that was taken, counted from the first token.
    position: usize,
    /// The index of each node, every time that it is named.
    mentions: Vec<usize>,
    /// An edge counts every time that it is given.
    edge_count: usize,
    dot: Dot<'a>,
}

impl<'a> Parser<'a> {
    /// Reads up to the brace that closes the graph.
    fn statements(&mut self) -> Result<()> {
        // For each open brace, where its nodes start in `mentions`.
        let mut braces = vec![0];
        while let Some(&start) = braces.last() {
            match self.take()? {
                "{" => braces.push(self.mentions.len()),
                "}" => {
                    braces.pop();
                    if !braces.is_empty() {
                        self.edges_from(start..self.mentions.len())?;
                    }
                }
                ";" | "," => {}
                word if word.eq_ignore_ascii_case("subgraph") => {
                    if self.peek() != Some("{") {
                        self.take_name()?;
                    }
                }
                word if ["graph", "node", "edge"].iter().any(|k| word.eq_ignore_ascii_case(k)) => {
                    self.attributes(Attributes::default())?;
                }
                _ if self.take_if("=") => drop(self.take_name()?),
                token => self.node_or_edges(self.name(token)?)?,
            }
        }
        Ok(())
    }

    fn node_or_edges(&mut self, name: &'a str) -> Result<()> {
        let start = self.mentions.len();
        let node = self.node(name)?;
        if self.peek() != Some("->") {
            self.dot.nodes[node] = self.attributes(self.dot.nodes[node])?;
        }
        self.edges_from(start..start + 1)
    }

    /// Reads any arrows that come next, each to a node or to a list of nodes in braces. `from` is a
    /// range of `mentions`.
    fn edges_from(&mut self, mut from: Range<usize>) -> Result<()> {
        while self.take_if("->") {
            let start = self.mentions.len();
            let is_list = self.take_if("{");
            loop {
                let name = self.take_name()?;
                self.node(name)?;
                self.skip_separators();
                if !is_list || self.take_if("}") {
                    break;
                }
            }
            let to = start..self.mentions.len();
            self.edge_count += from.len() * to.len();
            ensure_within_limits(self.dot.nodes.len(), self.edge_count)?;
            let ends = iproduct!(&self.mentions[from], &self.mentions[to.clone()]);
            self.dot.edges.extend(ends.map(|(&from, &to)| (from, to)));
            from = to;
        }
        self.attributes(Attributes::default()).map(drop)
    }

    fn skip_separators(&mut self) {
        while self.take_if(",") || self.take_if(";") {}
    }

    /// The index of a node, which is added if it is new. Skips a port after its name.
    fn node(&mut self, name: &'a str) -> Result<usize> {
        while self.take_if(":") {
            self.take_name()?;
        }
        let entry = self.dot.nodes.entry(name);
        let index = entry.index();
        entry.or_default();
        self.mentions.push(index);
        ensure_within_limits(self.dot.nodes.len(), self.edge_count)?;
        Ok(index)
    }

    /// Adds the attributes in any brackets that come next to `attributes`.
    fn attributes(&mut self, mut attributes: Attributes<'a>) -> Result<Attributes<'a>> {
        while self.take_if("[") {
            while !self.take_if("]") {
                let key = self.take_name()?;
                let value = if self.take_if("=") { self.take_name()? } else { "" };
                match key {
                    "shape" => attributes.shape = value,
                    "label" => attributes.label = value,
                    _ => {}
                }
                self.skip_separators();
            }
        }
        Ok(attributes)
    }

    fn peek(&mut self) -> Option<&'a str> {
        let is_comment = |token: &str| token.starts_with("//") || token.starts_with("/*");
        while self.tokens.next_if(|token| is_comment(token.as_str())).is_some() {}
        self.tokens.peek().map(|token| token.as_str())
    }

    fn take(&mut self) -> Result<&'a str> {
        self.peek();
        let token = self.tokens.next().context("it is cut off before the graph's closing brace")?;
        self.position = token.end();
        Ok(token.as_str())
    }

    fn take_if(&mut self, wanted: &str) -> bool {
        self.peek() == Some(wanted) && self.take().is_ok()
    }

    fn take_name(&mut self) -> Result<&'a str> {
        let token = self.take()?;
        self.name(token)
    }

    /// A word, or a string without its quotes.
    fn name(&self, token: &'a str) -> Result<&'a str> {
        if let Some(quoted) = token.strip_prefix('"') {
            return Ok(quoted.strip_suffix('"').unwrap_or(quoted));
        }
        if token.ends_with(|last: char| last.is_alphanumeric() || last == '_' || last == '.') {
            return Ok(token);
        }
        let line = self.text[..self.before + self.position].lines().count();
        bail!("line {line} has {token:?} where a name should be")
    }
}
