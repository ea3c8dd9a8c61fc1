//! Says what a file with no measurement looks like, and what would be read instead.

use regex::Regex;

use super::draft::Draft;
use super::formats::NAMES;
use super::line::excerpt;

const ANY_TEXT: &str = "To take a figure from any text, give a pattern such as \
    --metric 'step:ms:lower=took ([0-9.]+) ms'.";

pub fn explain(file: &str, drafts: &[Draft]) -> String {
    let what = match drafts.first() {
        Some(draft) => without_figures(draft),
        None => format!("it {}.", appearance(file)),
    };
    format!("no measurement found: {what}\n  {ANY_TEXT}\n  The formats read are {NAMES}.")
}

fn without_figures(draft: &Draft) -> String {
    let reasons = draft.bundle.results.iter().filter_map(|result| {
        Some(excerpt(&format!("{}: {}.", result.id(), result.reason.as_ref()?)))
    });
    let details = draft.bundle.notes.iter().cloned().chain(reasons).take(4);
    let details: String = details.flat_map(|detail| [" ".into(), detail]).collect();
    format!("it looks like the output of {}, but has no figures.{details}", draft.tool)
}

fn appearance(file: &str) -> String {
    let signs: [(&Regex, &str); 17] = [
        (pattern!(r"\A\s*\z"), "is empty"),
        (pattern!(r"\APK\x03\x04"), "looks like a zip archive or a workbook; save it as CSV"),
        (pattern!(r"\A\x1f|[\x01-\x06]"), "looks like a binary or compressed file"),
        (pattern!(r"<!doctype html|<html"), "looks like a web page; save its text"),
        (
            pattern!(r"(?m)^[\d:. ]+GT/s|Lnk(?:Sta|Cap):"),
            "looks like the state of a PCIe link, from sysfs or lspci",
        ),
        (pattern!(r"invalid array size"), "looks like BabelStream refusing an invalid array size"),
        (pattern!(r#""nvbandwidth""#), "looks like nvbandwidth's JSON, cut off or damaged"),
        (
            pattern!(r#""real_time"|"num_cpus""#),
            "looks like Google Benchmark's JSON, cut off or damaged",
        ),
        (pattern!(r#""sm_version""#), "looks like nvbench's JSON, cut off or damaged"),
        (pattern!(r#""machine_info""#), "looks like pytest-benchmark's JSON, cut off or damaged"),
        (
            pattern!(r"Time \(mean . .\):"),
            "looks like hyperfine's text; run it with --export-json FILE",
        ),
        (
            pattern!(r"Name \(time in \w+\)"),
            "looks like pytest-benchmark's table; run it with --benchmark-json FILE",
        ),
        (
            pattern!(r#""schema": ?\d+\s*[,}]"#),
            "looks like a hipsight bundle that is cut off or damaged",
        ),
        (
            pattern!(r"time\s+cpu\s+iterations|iterations,real_time"),
            "looks like Google Benchmark's table; run it with --benchmark_format=json",
        ),
        (pattern!(r"(?:rocm|amd|nvidia)[- ]smi|HSA Agents"), "looks like a listing of GPUs"),
        (pattern!(r#"\A\s*[\[{]\s*["{]"#), "looks like JSON of another kind"),
        (
            pattern!(r"(?m)\A[^,;\n]+[,;].*\n[^,;\n]*[,;]"),
            "looks like CSV without the columns name, value and unit",
        ),
    ];
    match signs.iter().find(|(sign, _)| sign.is_match(file)) {
        Some((_, appearance)) => appearance.to_string(),
        None => {
            let start = file.trim_start().lines().next().unwrap_or_default();
            format!("looks like text of another kind, starting {:?}", excerpt(start))
        }
    }
}
