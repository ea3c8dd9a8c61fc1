//! The ways to run one round.

mod interface;
mod program;
mod software;
mod suites;

use std::rc::Rc;

use anyhow::Result;

pub use self::interface::Executor;
use self::program::ProgramExecutor;
use self::suites::{Needs, SuiteExecutor};
use super::observer::Observer;
use super::request::Request;
use super::stack::BuildFailed;
use super::variant::Variant;

/// The context of an error that one of several variants caused.
#[derive(Debug, thiserror::Error)]
#[error("{name}")]
pub struct VariantFailed {
    pub index: usize,
    /// It will never run, however often it is tried, and that says nothing of its speed.
    pub is_untestable: bool,
    name: String,
}

impl VariantFailed {
    pub fn mark(request: &Request, index: usize, error: anyhow::Error) -> anyhow::Error {
        match &request.variants[..] {
            [_] => error,
            variants => {
                let is_untestable = error.is::<BuildFailed>();
                error.context(Self { index, is_untestable, name: variants[index].name.clone() })
            }
        }
    }
}

/// An executor for each of the request's variants, ready for its first round.
pub fn prepare<'a>(
    request: &'a Request,
    device: usize,
    observer: &'a dyn Observer,
) -> Result<Vec<Box<dyn Executor + 'a>>> {
    match &request.program {
        Some(program) => {
            let common = Rc::default();
            for_each_variant(request, observer, |variant| {
                ProgramExecutor::prepare(request, program, variant, device, Rc::clone(&common))
            })
        }
        None => {
            let needs = Needs::of(request, observer)?;
            for_each_variant(request, observer, |variant| {
                SuiteExecutor::prepare(request, variant, device, &needs, observer)
            })
        }
    }
}

fn for_each_variant<'a, E: Executor + 'a>(
    request: &'a Request,
    observer: &dyn Observer,
    prepare: impl Fn(&'a Variant) -> Result<E>,
) -> Result<Vec<Box<dyn Executor + 'a>>> {
    let executors = request.variants.iter().enumerate().map(|(index, variant)| {
        let mark = |error| VariantFailed::mark(request, index, error);
        // A full disk or a refused request says nothing of the variant, so `bisect` must not blame it.
        let ready = variant
            .ready(request, observer)
            .map_err(|error| if error.is::<BuildFailed>() { mark(error) } else { error })?;
        let executor = prepare(ready).map_err(mark)?;
        Ok(Box::new(executor) as Box<dyn Executor>)
    });
    executors.collect()
}
