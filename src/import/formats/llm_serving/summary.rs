//! The table of `vllm bench serve`, and of SGLang's `bench_serving` and `bench_offline_throughput`.

use anyhow::Result;
use serde_json::Value;

use super::{REQUESTS_PER_S, SGLANG, VLLM};
use crate::bundle::{Measurement, Status};
use crate::import::draft::{Draft, Quantity, TOKENS_PER_S, without_figure};
use crate::import::formats::Found;
use crate::import::json::number;
use crate::import::line::Line;
use crate::import::number::{Unit, figure};
use crate::import::text::Text;

/// The rows of the table that are no latency, each with its member in the JSON.
const ROWS: [(&str, &str); 14] = [
    ("successful requests", "completed"),
    ("failed requests", "failed"),
    ("maximum request concurrency", "max_concurrency"),
    ("max request concurrency", "max_concurrency"),
    ("max reqeuest concurrency", "max_concurrency"),
    ("traffic request rate", "request_rate"),
    ("request rate configured (rps)", "request_rate"),
    ("benchmark duration (s)", "duration"),
    ("total input tokens", "total_input_tokens"),
    ("request throughput (req/s)", "request_throughput"),
    ("request goodput (req/s)", "request_goodput"),
    ("input token throughput (tok/s)", "input_throughput"),
    ("output token throughput (tok/s)", "output_throughput"),
    ("total token throughput (tok/s)", "total_throughput"),
];

pub fn read(text: &Text, found: Found) -> Result<()> {
    let mut table = Table::default();
    for line in &text.lines {
        let row = row(line);
        if table.ends_before(line, row.as_ref()) {
            std::mem::take(&mut table).finish().map(&mut *found).transpose()?;
        }
        table.add(line, row);
    }
    table.finish().map(&mut *found).transpose()?;
    text.objects_of(is_ours).try_for_each(|object| found(read_json(&object.value)))
}

pub fn is_ours(json: &Value) -> bool {
    json["request_throughput"].is_number() && json["total_input_tokens"].is_number()
}

fn is_title(line: &Line) -> bool {
    line.is(pattern!(r"^=* ?(?:Serving|Offline Throughput) Benchmark Result ?=*$"))
}

/// A row's name in the JSON, and its value unless that has lost digits.
type Row = (String, Option<f64>);

fn row(line: &Line) -> Option<Row> {
    let [label, value] = line.fields(pattern!(r"^([a-z][^:]*): ?(\d\S*)?$"))?;
    let label = label.to_lowercase();
    let latency = pattern!(r"^(mean|median|p[\d.]+) (ttft|tpot|itl|e2el|e2e latency) \(ms\)$");
    let name = match latency.captures(&label) {
        Some(found) => format!("{}_{}_ms", &found[1], found[2].replace(' ', "_")),
        None => ROWS.iter().find(|(known, _)| *known == label)?.1.into(),
    };
    let is_count = !label.ends_with(')');
    let is_whole = if is_count { !line.is_open } else { pattern!(r"[.,]\d\d$").is_match(value) };
    Some((name, figure(value).filter(|_| is_whole)))
}

/// The rows of one run. People often paste them without the title.
#[derive(Default)]
struct Table<'a> {
    title: Option<&'a Line>,
    is_sglang: bool,
    rows: Vec<(&'a Line, Row)>,
}

/// vLLM prints the load that it was asked for before it starts, and so above the title.
fn is_load(name: &str) -> bool {
    name == "max_concurrency" || name == "request_rate"
}

impl<'a> Table<'a> {
    fn ends_before(&self, line: &Line, row: Option<&Row>) -> bool {
        let mut names = self.rows.iter().map(|(_, (name, _))| name).filter(|name| !is_load(name));
        match row {
            // No table has so many rows, and the searches below must stay short.
            _ if self.rows.len() > 200 => true,
            Some((name, _)) if is_load(name) => names.any(|name| name.ends_with("throughput")),
            Some((name, _)) => names.any(|earlier| earlier == name),
            None => names.next().is_some() && (is_title(line) || is_backend(line)),
        }
    }

    fn add(&mut self, line: &'a Line, row: Option<Row>) {
        self.rows.extend(row.map(|row| (line, row)));
        self.is_sglang |= is_backend(line);
        if is_title(line) {
            self.title = Some(line);
        }
    }

    fn finish(self) -> Option<Draft> {
        let is_offline = self.title.is_some_and(|title| title.is(pattern!("Offline")));
        let mut draft = Draft::new(if self.is_sglang || is_offline { SGLANG } else { VLLM });
        let mut figures = Vec::new();
        for (line, (name, value)) in self.rows {
            match value {
                Some(value) => figures.push((name, value)),
                None => draft.leave_out(line),
            }
        }
        Summary { figures, is_offline }.add_to(&mut draft);
        (self.title.is_some() || draft.has_measurement()).then_some(draft)
    }
}

fn is_backend(line: &Line) -> bool {
    line.is(pattern!(r"^Backend: (?:sglang|engine|runtime|vllm|lmdeploy|trt)[\w-]*$"))
}

fn read_json(json: &Value) -> Draft {
    let is_sglang = json.get("input_throughput").is_some() && json.get("model_id").is_none();
    let mut draft = Draft::new(if is_sglang { SGLANG } else { VLLM });
    json["model_id"].as_str().inspect(|model| draft.set_setting("model", model));
    let members = json.as_object().into_iter().flatten();
    let figures = members.filter_map(|(name, value)| {
        let name = match name.as_str() {
            "total_token_throughput" => "total_throughput",
            "successful_requests" => "completed",
            name => name,
        };
        Some((name.into(), number(value)?))
    });
    let is_offline = json.get("successful_requests").is_some();
    Summary { figures: figures.collect(), is_offline }.add_to(&mut draft);
    draft
}

struct Summary {
    /// By their names in the JSON.
    figures: Vec<(String, f64)>,
    is_offline: bool,
}

impl Summary {
    fn get(&self, name: &str) -> Option<f64> {
        self.figures.iter().rev().find(|(known, _)| known == name).map(|(_, value)| *value)
    }

    fn add_to(&self, draft: &mut Draft) {
        let mut load = Measurement::new(draft.tool, "");
        for (param, name) in [("concurrency", "max_concurrency"), ("rate", "request_rate")] {
            load.params
                .extend(self.get(name).map(|it| (param.into(), it.to_string().as_str().into())));
        }
        let prefix = if self.is_offline { "offline_" } else { "" };
        let case = |name: &str| Measurement { name: format!("{prefix}{name}"), ..load.clone() };
        for (setting, name) in [("requests", "completed"), ("input_tokens", "total_input_tokens")] {
            self.get(name).inspect(|count| draft.set_setting(setting, &count.to_string()));
        }

        let rates = [
            ("output_throughput", TOKENS_PER_S, self.get("output_throughput")),
            ("input_throughput", TOKENS_PER_S, self.get("input_throughput")),
            ("total_throughput", TOKENS_PER_S, self.get("total_throughput")),
            ("request_throughput", REQUESTS_PER_S, self.request_throughput()),
            ("request_goodput", REQUESTS_PER_S, self.get("request_goodput")),
        ];
        for (name, unit, rate) in rates {
            rate.inspect(|rate| draft.add(Quantity::new(case(name), unit).measured(*rate)));
        }
        let latency = pattern!(r"^(mean|median|p[\d.]+)_(ttft|tpot|itl|e2e)(?:l|_latency)?_ms$");
        // An answer of one token has no time between tokens, which is printed as zero.
        for (name, time) in self.figures.iter().filter(|(_, time)| *time != 0.0) {
            if let Some(found) = latency.captures(name) {
                let quantity =
                    Quantity::new(case(&format!("{}_{}", &found[2], &found[1])), Unit::MS);
                draft.add(quantity.reduced_to(&found[1]).measured(*time));
            }
        }
        match self.get("failed").filter(|_| draft.has_measurement()) {
            Some(0.0) => draft.add(case("requests_succeed")),
            Some(count) => {
                let reason = format!("{count} of the requests failed");
                draft.add(without_figure(case("requests_succeed"), Status::Failed, &reason));
            }
            None => {}
        }
    }

    /// The table has two decimals, which are too few for a rate below one.
    fn request_throughput(&self) -> Option<f64> {
        let printed = self.get("request_throughput")?;
        let exact =
            self.get("completed").zip(self.get("duration")).map(|(count, time)| count / time);
        exact.filter(|_| printed < 1.0).or(Some(printed))
    }
}
