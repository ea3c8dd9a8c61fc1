//! The timings that llama.cpp's programs print after each prompt: llama-cli, llama-server and others.

use anyhow::Result;

use super::Found;
use super::llama_bench::{is_banner, read_machine};
use crate::bundle::Measurement;
use crate::catalog::Tool;
use crate::import::draft::{Draft, Quantity, TOKENS_PER_S};
use crate::import::line::Line;
use crate::import::number::figure;
use crate::import::text::Text;

const SUITE: &str = "llama-cli";
const TOOL: &str = "llama.cpp";

inventory::submit!(Tool { suite: SUITE, name: TOOL });

pub fn read(text: &Text, found: Found) -> Result<()> {
    let starts_process =
        |line: &Line| is_banner(line) || line.is(pattern!(r"^(?:\w+: )?load time = "));
    for run in text.runs_with(|line| !rates(line).is_empty(), starts_process) {
        let mut draft = Draft::new(TOOL);
        read_machine(run, &mut draft);
        for (name, rate) in run.iter().flat_map(rates) {
            draft.add_sample(
                Quantity::new(Measurement::new(SUITE, name), TOKENS_PER_S).measured(rate),
            );
        }
        found(draft)?;
    }
    Ok(())
}

/// The rate of a single token, which is all that a cached prompt leaves, is no measurement.
fn rates(line: &Line) -> Vec<(&'static str, f64)> {
    let timing = pattern!(
        r"(?:^|: | )(prompt )?eval time = \S+ ms / (\d+) (?:tokens|runs) \(.*, (\S+) tokens per second"
    );
    let summary = pattern!(r"\[ Prompt: (\S+) t/s Generation: (\S+) t/s \]");
    let printed = match (line.fields(timing), line.fields(summary)) {
        (Some([_, "0" | "1", _]), _) => vec![],
        (Some(["", _, rate]), _) => vec![("eval", rate)],
        (Some([_, _, rate]), _) => vec![("prompt_eval", rate)],
        (_, Some([prompt, generation])) => vec![("prompt_eval", prompt), ("eval", generation)],
        _ => vec![],
    };
    printed.into_iter().filter_map(|(name, rate)| Some((name, figure(rate)?))).collect()
}
