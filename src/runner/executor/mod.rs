//! The ways to run one round.

mod interface;
mod suites;

use anyhow::{Context, Result};

pub use self::interface::Executor;
use self::suites::SuiteExecutor;
use super::observer::Observer;
use super::request::Request;

/// An executor for each of the request's variants, ready for its first round.
pub fn prepare<'a>(
    request: &'a Request,
    device: usize,
    observer: &'a dyn Observer,
) -> Result<Vec<Box<dyn Executor + 'a>>> {
    let needs = suites::Needs::of(request, observer)?;
    let prepare = |variant| -> Result<Box<dyn Executor>> {
        Ok(Box::new(SuiteExecutor::prepare(request, variant, device, &needs, observer)?))
    };
    let executors = request.variants.iter().map(|variant| match request.variants.len() {
        1 => prepare(variant),
        _ => prepare(variant).with_context(|| variant.name.clone()),
    });
    executors.collect()
}
