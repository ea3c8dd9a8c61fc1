//! One of the few figures that sum a run up.

use crate::bundle::Better;
use crate::bundle::figure::Figure;
use crate::chart::plan::names;
use crate::chart::{SingleValue, Sparkline, Spread};
use crate::units::{self, Unit};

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
        let unit = Unit::suited_to(figure.value, result.unit.as_deref().unwrap_or_default());
        Self {
            name: names::title(result),
            value: unit.number(figure.value),
            unit: unit.symbol.into(),
            context,
            params: names::params(result),
            gauge: share.map(|share| (share.min(1.0) * 100.0).round() as u8),
            sparkline: None,
        }
    }

    pub(super) fn of_bar(bar: SingleValue) -> Self {
        let Spread { value, low, high } = bar.spread;
        let unit = Unit::suited_to(value, bar.unit);
        let rounds =
            (low < high).then(|| format!("rounds {}", units::range([low, high], value, bar.unit)));
        let limit =
            bar.limit.map(|it| format!("{} {}", it.label, units::quantity(it.value, bar.unit)));
        let share = bar.limit.map(|limit| value / limit.value).filter(|share| *share <= 1.0);
        Self {
            name: String::new(),
            value: unit.number(value),
            unit: unit.symbol.into(),
            context: rounds.into_iter().chain(limit).collect::<Vec<_>>().join(" · "),
            params: bar.label.into(),
            gauge: share.map(|share| (share * 100.0).round() as u8),
            sparkline: None,
        }
    }

    pub fn with_sparkline(self, sparkline: Sparkline) -> Self {
        Self { sparkline: Some(sparkline), ..self }
    }
}
