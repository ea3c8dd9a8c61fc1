//! The benchmarks that need no server: `vllm bench throughput` and `latency`, and SGLang's
//! `bench_one_batch`.

use anyhow::Result;
use serde_json::Value;

use super::{REQUESTS_PER_S, SGLANG, VLLM};
use crate::bundle::Measurement;
use crate::import::draft::{Draft, Instances, Quantity, TOKENS_PER_S};
use crate::import::formats::Found;
use crate::import::json::{number, spelled};
use crate::import::line::Line;
use crate::import::number::{Unit, figure};
use crate::import::text::Text;

/// A result's name, its unit, and its member in the JSON.
type Figure = (&'static str, Unit, &'static str);

const THROUGHPUT: [Figure; 3] = [
    ("offline_request_throughput", REQUESTS_PER_S, "requests_per_second"),
    ("offline_total_throughput", TOKENS_PER_S, "tokens_per_second"),
    ("offline_output_throughput", TOKENS_PER_S, "output_tokens_per_second"),
];
const LATENCY: [Figure; 1] = [("batch_latency", Unit::SECONDS, "avg_latency")];
const ONE_BATCH: [Figure; 3] = [
    ("batch_prefill", TOKENS_PER_S, "prefill_throughput"),
    ("batch_decode", TOKENS_PER_S, "median_decode_throughput"),
    ("batch_total", TOKENS_PER_S, "overall_throughput"),
];

pub fn read(text: &Text, found: Found) -> Result<()> {
    text.lines.iter().filter_map(read_vllm_line).try_for_each(&mut *found)?;
    text.runs(pattern!(r"^Warmup \.\.\.")).filter_map(read_one_batch).try_for_each(&mut *found)?;
    text.objects.iter().filter_map(|object| read_json(&object.value)).try_for_each(found)
}

pub fn is_ours(json: &Value) -> bool {
    kind(json).is_some()
}

fn kind(json: &Value) -> Option<(&'static str, &'static [Figure])> {
    let has = |names: [&str; 2]| names.iter().all(|name| json.get(name).is_some());
    if has(["requests_per_second", "total_num_tokens"]) {
        Some((VLLM, &THROUGHPUT))
    } else if has(["avg_latency", "percentiles"]) {
        Some((VLLM, &LATENCY))
    } else {
        has(["prefill_throughput", "overall_throughput"]).then_some((SGLANG, &ONE_BATCH))
    }
}

fn add(
    figures: &[Figure],
    values: impl IntoIterator<Item = Option<f64>>,
    case: &Measurement,
    draft: &mut Draft,
) {
    for (&(name, unit, _), value) in figures.iter().zip(values) {
        let quantity = Quantity::new(Measurement { name: name.into(), ..case.clone() }, unit);
        value.inspect(|value| draft.add(quantity.measured(*value)));
    }
}

fn read_json(json: &Value) -> Option<Draft> {
    let (tool, figures) = kind(json)?;
    let mut draft = Draft::new(tool);
    let mut case = Measurement::new(tool, "");
    for (param, name) in [("batch", "batch_size"), ("input", "input_len"), ("output", "output_len")]
    {
        case.params.extend(json.get(name).map(|it| (param.into(), spelled(it).as_str().into())));
    }
    json.get("num_requests").inspect(|count| draft.set_setting("requests", &spelled(count)));
    add(figures, figures.iter().map(|(.., name)| number(&json[name])), &case, &mut draft);
    Some(draft)
}

fn read_vllm_line(line: &Line) -> Option<Draft> {
    let throughput = pattern!(
        r"^Throughput: (\S+) requests/s, (\S+) (?:total )?tokens/s(?:, (\S+) output tokens/s)?"
    );
    let (figures, values): (&[Figure], _) = match line.fields::<3>(throughput) {
        Some(rates) => (&THROUGHPUT, rates),
        None => (&LATENCY, line.fields(pattern!(r"^Avg latency: (\S+) seconds"))?),
    };
    let mut draft = Draft::new(VLLM);
    add(figures, values.map(figure), &Measurement::new(VLLM, ""), &mut draft);
    Some(draft)
}

/// The batch between `Warmup ...` and `Benchmark ...` is not a result.
fn read_one_batch(lines: &[Line]) -> Option<Draft> {
    let mut is_warming_up = lines[0].is(pattern!(r"^Warmup \.\.\."));
    let phase = pattern!(
        r"^(Prefill|Decode|Total)\. (median )?latency: \S+ s, (?:median )?throughput: (\S+) token/s"
    );
    let mut draft = Draft::new(SGLANG);
    let mut instances = Instances::default();
    let mut case = Measurement::new(SGLANG, "");
    let mut rates = [None; 3];
    for line in lines {
        is_warming_up &= !line.is(pattern!(r"^Benchmark \.\.\."));
        if let Some([size]) = line.fields(pattern!(r"^Decode \d+\. Batch size: (\d+),")) {
            case = case.with_param("batch", size);
        }
        let Some([name, median, rate]) = line.fields(phase).filter(|_| !is_warming_up) else {
            continue;
        };
        match (name.to_lowercase().as_str(), median) {
            ("prefill", _) => rates = [figure(rate), None, None],
            ("decode", "") => {}
            ("decode", _) => rates[1] = figure(rate),
            _ => {
                rates[2] = figure(rate);
                add(
                    &ONE_BATCH,
                    std::mem::take(&mut rates),
                    &instances.number(case.clone()),
                    &mut draft,
                );
            }
        }
    }
    if draft.has_measurement() && rates[0].is_some() {
        draft.lacks("The last batch is cut off.".into());
    }
    draft.has_measurement().then_some(draft)
}
