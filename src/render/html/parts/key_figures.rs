//! One of the few figures that sum a run up.

use crate::analysis::figure::Figure;
use crate::bundle::Better;
use crate::chart::plan::names;
use crate::units;

pub struct KeyFigure {
    pub name: String,
    pub value: String,
    pub unit: String,
    /// How it stands against its limit, or else which way is better.
    pub context: String,
    pub params: String,
}

impl KeyFigure {
    pub fn new(figure: Figure) -> Self {
        let result = figure.result;
        let context = match (result.target.zip(figure.meets_target()), figure.share_of_ceiling()) {
            (Some((target, true)), _) => format!("meets its target of {}", figure.in_unit(target)),
            (Some((target, false)), _) => {
                format!("misses its target of {}", figure.in_unit(target))
            }
            (_, Some(share)) if result.better == Some(Better::Higher) => {
                format!("{} of its ceiling", units::percent(share))
            }
            _ => names::direction(result).into(),
        };
        Self {
            name: names::title(result),
            value: units::significant(figure.value),
            unit: names::unit(result),
            context,
            params: names::params(result),
        }
    }
}
