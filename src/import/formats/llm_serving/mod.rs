//! The benchmarks of vLLM and SGLang. Each has a text and a JSON form, which give the same ids.

mod batch;
mod summary;

use anyhow::Result;
use serde_json::Value;

use super::Found;
use crate::bundle::Better;
use crate::catalog::Tool;
use crate::import::number::Unit;
use crate::import::text::Text;

const VLLM: &str = "vllm";
const SGLANG: &str = "sglang";
const REQUESTS_PER_S: Unit = Unit::new("requests/s", Better::Higher);

inventory::submit!(Tool { suite: VLLM, name: "vLLM" });
inventory::submit!(Tool { suite: SGLANG, name: "SGLang" });

pub fn read(text: &Text, found: Found) -> Result<()> {
    summary::read(text, found)?;
    batch::read(text, found)
}

pub fn is_ours(json: &Value) -> bool {
    summary::is_ours(json) || batch::is_ours(json)
}
