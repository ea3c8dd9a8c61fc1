//! Queries such as `host=node7,rocm=7.2`.

use crate::bundle::Bundle;
use crate::bundle::facts::facts;
use crate::wording::label;

/// Whether `query` is `KEY=VALUE,...` and `run` meets every term of it.
pub fn answers(run: &Bundle, query: &str) -> bool {
    query.split(',').all(|term| {
        term.split_once('=').is_some_and(|(key, value)| meets(run, key.trim(), value.trim()))
    })
}

fn meets(run: &Bundle, key: &str, wanted: &str) -> bool {
    let is = |fact: &Option<String>| fact.as_deref() == Some(wanted);
    // `7.2` is any 7.2.x, and not 7.20.
    let has_version = || {
        let rest = run.runtime.version.as_deref().and_then(|version| version.strip_prefix(wanted));
        is(&run.runtime.build)
            || rest.is_some_and(|rest| !rest.starts_with(|next: char| next.is_ascii_digit()))
    };
    let is_named = |name: &String| name.to_lowercase().contains(&wanted.to_lowercase());
    match key {
        "label" => is(&run.label),
        "arch" => is(&run.device.arch),
        "platform" => is(&run.runtime.platform),
        "device" => run.device.name.as_ref().is_some_and(is_named) || is(&run.device.arch),
        "rocm" | "cuda" => run.runtime.platform.as_deref() == Some(key) && has_version(),
        "version" => has_version(),
        "source" => label::source(run.source.kind) == wanted,
        "variant" => run.experiment.as_ref().is_some_and(|own| own.variant == wanted),
        "build" => is(&run.runtime.build),
        _ => {
            is(&facts(run).remove(key)) || is(&run.environment.get(&format!("meta.{key}")).cloned())
        }
    }
}
