//! One of the few figures that sum a run up.

use crate::analysis::figure::Figure;
use crate::bundle::Better;
use crate::chart::Sparkline;
use crate::chart::plan::names;
use crate::units;

pub struct KeyFigure {
    pub name: String,
    pub value: String,
    pub unit: String,
    /// How it stands against its limit, or else which way is better.
    pub context: String,
    pub params: String,
    /// The percentage of its ceiling that a rate reaches.
    pub gauge: Option<u8>,
    pub sparkline: Option<Sparkline>,
}

impl KeyFigure {
    pub fn new(figure: Figure) -> Self {
        let result = figure.result;
        let share = figure.share_of_ceiling().filter(|_| result.better == Some(Better::Higher));
        let context = match (result.target.zip(figure.meets_target()), share) {
            (Some((target, true)), _) => format!("meets its {} target", figure.in_unit(target)),
            (Some((target, false)), _) => {
                format!("misses its {} target", figure.in_unit(target))
            }
            (_, Some(share)) => {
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
            gauge: share.map(|share| (share.min(1.0) * 100.0).round() as u8),
            sparkline: None,
        }
    }

    pub fn with_sparkline(self, sparkline: Sparkline) -> Self {
        Self { sparkline: Some(sparkline), ..self }
    }
}
