//! What `ollama run --verbose` prints after each answer, and the same figures in a reply of its API.

use anyhow::Result;
use serde_json::Value;

use super::Found;
use crate::bundle::Measurement;
use crate::catalog::Tool;
use crate::import::draft::{Draft, Quantity, TOKENS_PER_S};
use crate::import::json::number;
use crate::import::number::figure;
use crate::import::text::Text;

const TOOL: &str = "ollama";

inventory::submit!(Tool { suite: TOOL, name: TOOL });

/// One server gives all the answers of a session, so they are the samples of one round.
pub fn read(text: &Text, found: Found) -> Result<()> {
    let mut draft = Draft::new(TOOL);
    let mut add = |name: &str, model: Option<&str>, rate: f64| {
        let mut case = Measurement::new(TOOL, name);
        case.params.extend(model.map(|model| ("model".into(), model.into())));
        draft.add_sample(Quantity::new(case, TOKENS_PER_S).measured(rate));
    };
    let rate_line = pattern!(r"^(prompt )?eval rate: (\S+) tokens/s");
    for [prompt, rate] in text.lines.iter().filter_map(|line| line.fields(rate_line)) {
        let name = if prompt.is_empty() { "eval" } else { "prompt_eval" };
        add(name, None, figure(rate).unwrap_or(f64::NAN));
    }
    for reply in text.objects_of(is_ours).map(|object| &object.value) {
        for name in ["prompt_eval", "eval"] {
            let member = |ending: &str| number(&reply[format!("{name}_{ending}")]);
            if let Some((tokens, nanoseconds)) = member("count").zip(member("duration")) {
                add(name, reply["model"].as_str(), tokens * 1e9 / nanoseconds);
            }
        }
    }
    if draft.bundle.results.is_empty() { Ok(()) } else { found(draft) }
}

pub fn is_ours(json: &Value) -> bool {
    json["eval_count"].is_number() && json["eval_duration"].is_number()
}
