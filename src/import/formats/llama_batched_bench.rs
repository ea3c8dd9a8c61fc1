//! llama.cpp's llama-batched-bench, as its table and as JSON lines. Both give the same ids.

use anyhow::Result;
use serde_json::Value;

use super::Found;
use super::llama_bench::{is_banner, read_machine};
use crate::bundle::Measurement;
use crate::catalog::Tool;
use crate::import::draft::{Draft, Quantity, TOKENS_PER_S};
use crate::import::json::{number, spelled};
use crate::import::line::Line;
use crate::import::number::figure;
use crate::import::text::Text;

const TOOL: &str = "llama-batched-bench";

inventory::submit!(Tool { suite: TOOL, name: TOOL });

const SETTINGS: [&str; 7] =
    ["n_kv_max", "n_batch", "n_ubatch", "flash_attn", "is_pp_shared", "n_gpu_layers", "n_threads"];

pub fn read(text: &Text, found: Found) -> Result<()> {
    let starts = |line: &Line| is_banner(line) || is_settings(line) || is_header(line);
    text.runs_with(is_header, starts).map(read_table).try_for_each(&mut *found)?;
    text.objects_of(is_ours).try_for_each(|object| found(read_json(&object.value)))
}

pub fn is_ours(json: &Value) -> bool {
    json["speed_pp"].is_number() && json["pl"].is_number()
}

fn is_header(line: &Line) -> bool {
    line.is(pattern!(r"^PP TG B N_KV T_PP s S_PP t/s T_TG s S_TG t/s"))
}

fn is_settings(line: &Line) -> bool {
    line.is(pattern!(r"^\w+: n_kv_max = "))
}

fn read_table(lines: &[Line]) -> Draft {
    let mut draft = Draft::new(TOOL);
    read_machine(lines, &mut draft);
    for line in lines.iter().filter(|line| is_settings(line)) {
        for setting in pattern!(r"(\w+) = (-?\d+),").captures_iter(&line.flat) {
            if SETTINGS.contains(&&setting[1]) {
                draft.set_setting(&setting[1], &setting[2]);
            }
        }
    }
    let row = pattern!(r"^(\d+) (\d+) (\d+) \d+ \S+ (\S+) \S+ (\S+) \d");
    let table = lines.iter().skip_while(|line| !is_header(line));
    for line in table.filter(|line| line.is(pattern!(r"^\d+ \d+ \d+ \d+(?: \d+[.,]|$)"))) {
        match line.fields(row) {
            Some([prompt, generated, batch, prompt_rate, generation_rate]) => {
                let rates = [prompt_rate, generation_rate].map(figure);
                add_row([prompt, generated, batch], rates, &mut draft);
            }
            None => draft.leave_out(line),
        }
    }
    draft
}

fn read_json(json: &Value) -> Draft {
    let mut draft = Draft::new(TOOL);
    for name in SETTINGS.into_iter().filter(|name| json[name].is_number()) {
        draft.set_setting(name, &spelled(&json[name]));
    }
    let sizes = ["pp", "tg", "pl"].map(|name| spelled(&json[name]));
    let rates = ["speed_pp", "speed_tg"].map(|name| number(&json[name]));
    add_row(sizes.each_ref().map(String::as_str), rates, &mut draft);
    draft
}

/// A phase of no tokens has no rate.
fn add_row([prompt, generated, batch]: [&str; 3], rates: [Option<f64>; 2], draft: &mut Draft) {
    for ((name, tokens), rate) in
        [("prompt", prompt), ("generation", generated)].into_iter().zip(rates)
    {
        let case = Measurement::new(TOOL, name).with_param("batch", batch);
        let case = case.with_param("pp", prompt).with_param("tg", generated);
        if tokens != "0" {
            draft.add_sample(Quantity::new(case, TOKENS_PER_S).measured(rate.unwrap_or(f64::NAN)));
        }
    }
}
