//! Makes a HIP program that measures one result without hipsight.
//!
//! A suite's `reproducer.hip` defines `double measure()`, which takes one round. In it, `$name` is a
//! value that the suite gives, or a param that is a whole number. Lines between `//if CONDITION`,
//! `//else` and `//end` are kept or dropped; a condition lists alternatives with `|`, and each is the
//! result's name, `param=value`, or a flag that the suite sets.
//! The program is `helpers.hip`, the kernels, the suite's
//! source and `main.hip`, less the definitions that it does not use.

mod prune;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::bundle::{Better, Measurement, Status};
use crate::catalog;
use crate::gpu::Memory;
use crate::harness::{KernelSource, undisturbed};
use crate::wording::label;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$[a-z_]+").expect("the pattern is valid"));

const INSTRUCTIONS: &str = "\
// Made by hipsight, and needs only HIP. Saved as reproducer.hip, it is built and run with:
//
//   hipcc -O3 -std=c++17 reproducer.hip -o reproducer && ./reproducer [ROUNDS]
//
// HIP_VISIBLE_DEVICES chooses the GPU. On a machine with several NUMA nodes, start it on the GPU's
// node with numactl, as hipsight does.
";

pub struct Reproducer {
    source: &'static str,
    kernels: Vec<KernelSource>,
    values: HashMap<String, String>,
    flags: HashSet<String>,
    revision: Option<u32>,
}

impl Reproducer {
    pub fn new(source: &'static str) -> Self {
        Self {
            source,
            kernels: Vec::new(),
            values: HashMap::new(),
            flags: HashSet::new(),
            revision: None,
        }
    }

    pub fn with_kernels(mut self, kernels: KernelSource) -> Self {
        self.kernels.push(kernels);
        self
    }

    /// `code` goes into the program as it is, so it must hold no text from a bundle.
    pub fn with(mut self, name: &str, code: impl Display) -> Self {
        self.values.insert(name.into(), code.to_string());
        self
    }

    /// Gives `$name` the helper that allocates this kind of memory.
    pub fn with_allocator(self, name: &str, memory: Memory) -> Self {
        self.with(name, format!("{memory:?}_memory").to_lowercase())
    }

    pub fn with_flag(mut self, name: &str, is_set: bool) -> Self {
        self.flags.extend(is_set.then(|| name.into()));
        self
    }

    /// Has the program watch its core as hipsight does, if the host's processor bounds the result.
    pub fn with_watch(self, is_host_bound: bool) -> Self {
        self.with_flag("is_host_bound", is_host_bound)
            .with("tolerance", undisturbed::TOLERANCE)
            .with("block_micros", undisturbed::BLOCK.as_micros())
            .with("cold_block_micros", undisturbed::COLD_BLOCK.as_micros())
    }

    /// The revision of the method that the program has.
    pub fn with_revision(self, revision: Option<u32>) -> Self {
        Self { revision, ..self }
    }

    /// `None` if the source has no `measure` for the result, or needs a param that it lacks.
    pub fn program(mut self, result: &Measurement, expected: &[(String, f64)]) -> Option<String> {
        let metric = catalog::metric(&result.suite, &result.name)?;
        if metric.unit.map(|(unit, _)| unit) != result.unit.as_deref() {
            return None;
        }
        let mut header = INSTRUCTIONS.to_owned();
        if !expected.is_empty() && result.revision != self.revision {
            header +=
                "//\n// The figures to expect were not taken by this version of the method.\n";
        }
        for (key, value) in &result.params {
            self.flags.insert(format!("{key}={value}"));
            if let Ok(number) = value.as_str().parse::<u64>() {
                self.values.entry(key.clone()).or_insert(number.to_string());
            }
        }
        let filled = self.with_output(result, expected).filled()?;
        Some(header + &prune::unused_definitions(&filled))
    }

    /// Sets the values and flags of `main.hip`.
    fn with_output(self, result: &Measurement, expected: &[(String, f64)]) -> Self {
        let unit = literal(result.unit.as_deref().unwrap_or_default());
        let direction = match result.better {
            Some(Better::Lower) => ", lower is better",
            Some(Better::Higher) => ", higher is better",
            None => "",
        };
        let title = label::title(&result.suite, &result.name);
        let failure = result.reason.as_deref().filter(|_| result.status == Status::Failed);
        let expected = (expected.iter().filter(|(_, figure)| figure.is_finite()))
            .map(|(name, figure)| {
                let name = literal(name);
                format!(r#"printf("%12.3f %s  %s\n", {figure:.3}, {unit}, {name});"#)
            })
            .join("\n  ");
        self.with("title", literal(&format!("{title}: {}{direction}", result.id())))
            .with_flag(&result.name, true)
            .with_flag("is_check", result.is_check())
            .with_flag("has_failure", failure.is_some())
            .with("failure", literal(failure.unwrap_or_default()))
            .with_flag("has_expected", !expected.is_empty())
            .with("expected", expected)
            .with("unit", unit)
    }

    /// All the sources as one text, with their conditions and values resolved.
    fn filled(&self) -> Option<String> {
        let case = self.resolved(self.source).filter(|case| case.contains("double measure()"))?;
        let mut parts = vec![self.resolved(include_str!("helpers.hip"))?];
        // Only a program that looks a kernel up by name needs C linkage.
        parts
            .extend(self.kernels.iter().map(|kernels| kernels.0.text.replace("extern \"C\" ", "")));
        parts.extend([case, self.resolved(include_str!("main.hip"))?]);
        Some(parts.join("\n"))
    }

    fn resolved(&self, source: &str) -> Option<String> {
        let mut conditions: Vec<bool> = Vec::new();
        let mut text = String::new();
        for line in source.lines() {
            let directive = line.trim_start();
            if let Some(alternatives) = directive.strip_prefix("//if ") {
                conditions.push(alternatives.split('|').any(|flag| self.flags.contains(flag)));
            } else if directive == "//else" {
                *conditions.last_mut()? ^= true;
            } else if directive == "//end" {
                conditions.pop()?;
            } else if !conditions.contains(&false) {
                let mut placeholders = PLACEHOLDER.find_iter(line);
                for plain in PLACEHOLDER.split(line) {
                    text += plain;
                    if let Some(placeholder) = placeholders.next() {
                        text += self.values.get(&placeholder.as_str()[1..])?;
                    }
                }
                text.push('\n');
            }
        }
        Some(text)
    }
}

pub fn text<'a>(result: &'a Measurement, param: &str) -> Option<&'a str> {
    Some(result.params.get(param)?.as_str())
}

/// A param that is a whole number above zero.
pub fn number(result: &Measurement, param: &str) -> Option<usize> {
    text(result, param)?.parse().ok().filter(|&number| number > 0)
}

/// The items of an initializer, on lines of about 100 columns. The first line is not indented.
pub fn wrapped(items: impl Iterator<Item = String>, indent: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut().filter(|line| indent + line.len() + item.len() < 98) {
            Some(line) => *line += &format!(" {item},"),
            None => lines.push(item + ","),
        }
    }
    lines.join(&format!("\n{:indent$}", ""))
}

/// A C string that holds `text` on one line. All text from a bundle goes through this.
fn literal(text: &str) -> String {
    let escaped =
        text.replace(char::is_control, " ").into_bytes().into_iter().map(|byte| match byte {
            b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
            b' '..=b'~' => char::from(byte).into(),
            _ => format!("\\{byte:03o}"),
        });
    format!("\"{}\"", escaped.format(""))
}
