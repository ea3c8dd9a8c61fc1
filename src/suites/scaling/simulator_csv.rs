//! The simulator's scaling, as the CSV that rocjitsu's own scaling program prints.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use crate::bundle::Bundle;
use crate::bundle::figure::Figure;

const HEADER: &str = "threads,vector_add,matmul_tiled,matmul_mfma\n";
/// Our names for the kernels of the header.
const KERNELS: [&str; 3] = ["vector_add", "matmul_tiled", "matmul_matrix"];

/// Medians in milliseconds. A case that failed is an empty cell, where that program prints -1.
pub fn scaling(run: &Bundle) -> Result<String> {
    let mut lines: BTreeMap<u64, [String; 3]> = BTreeMap::new();
    for result in run.results.iter().filter(|result| result.suite == "scaling") {
        let threads =
            result.params.get("sim_threads").and_then(|param| param.as_str().parse().ok());
        let column = KERNELS.iter().position(|kernel| *kernel == result.name);
        if let (Some(threads), Some(column)) = (threads, column) {
            let cell = Figure::of(result).map(|time| milliseconds(time.value));
            lines.entry(threads).or_default()[column] = cell.unwrap_or_default();
        }
    }
    ensure!(
        !lines.is_empty(),
        "{} has no results by simulator threads: `hipsight run --suite scaling --simulator \
         CONFIG.json` measures them",
        run.id.escape_debug()
    );
    let lines = lines.iter().map(|(threads, cells)| format!("{threads},{}\n", cells.join(",")));
    Ok(HEADER.to_owned() + &lines.collect::<String>())
}

/// To the nanosecond, which keeps binary fractions out of the text.
fn milliseconds(microseconds: f64) -> String {
    ((microseconds * 1e3).round() / 1e6).to_string()
}
