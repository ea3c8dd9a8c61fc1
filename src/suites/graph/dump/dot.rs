//! The part of Graphviz's DOT language that graph dumps use: nodes, their attributes, and edges.

use std::iter::Peekable;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use indexmap::{IndexMap, IndexSet};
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
    dot: Dot<'a>,
}

impl<'a> Parser<'a> {
    /// Reads up to the brace that closes the graph.
    fn statements(&mut self) -> Result<()> {
        let mut depth = 1;
        while depth > 0 {
            match self.take()? {
                "{" => depth += 1,
                "}" => depth -= 1,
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
        let mut node = self.node(name)?;
        if self.peek() != Some("->") {
            self.dot.nodes[node] = self.attributes(self.dot.nodes[node])?;
            return Ok(());
        }
        while self.take_if("->") {
            let name = self.take_name()?;
            let next = self.node(name)?;
            self.dot.edges.insert((node, next));
            node = next;
        }
        self.attributes(Attributes::default())?;
        ensure_within_limits(self.dot.nodes.len(), self.dot.edges.len())
    }

    /// The index of a node, which is added if it is new. Skips a port after its name.
    fn node(&mut self, name: &'a str) -> Result<usize> {
        while self.take_if(":") {
            self.take_name()?;
        }
        let entry = self.dot.nodes.entry(name);
        let index = entry.index();
        entry.or_default();
        ensure_within_limits(self.dot.nodes.len(), self.dot.edges.len())?;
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
                while self.take_if(",") || self.take_if(";") {}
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
