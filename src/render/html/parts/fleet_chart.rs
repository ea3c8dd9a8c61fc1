//! One figure across the GPUs of a fleet.

use crate::analysis::history::fleet::{Fleet, Member};
use crate::chart::plan::names;
use crate::chart::{Chart, Palette, Plot, Ridge, Ridges};
use crate::wording::label;

/// The sound GPUs as a histogram, or as marks where they are few, above the outliers.
pub fn fleet_chart(fleet: &Fleet, index: usize) -> Chart {
    let figure = &fleet.figures[index];
    let (outliers, sound): (Vec<&Member>, Vec<&Member>) =
        fleet.members.iter().partition(|m| m.misses(index));
    let values = |members: &[&Member]| {
        members.iter().filter_map(|member| member.values[index]).collect::<Vec<_>>()
    };
    let [outliers, sound] = [outliers, sound].map(|members| values(&members));
    let mut ridges = vec![Ridge {
        label: label::count(sound.len(), "GPU"),
        colour: Palette::Series(0),
        marks: if sound.len() < Ridge::FEWEST_FOR_HISTOGRAM { sound.clone() } else { Vec::new() },
        samples: sound,
        figures: vec![("median", figure.median)],
    }];
    if !outliers.is_empty() {
        let label = label::count(outliers.len(), "outlier");
        ridges.push(Ridge {
            label,
            colour: Palette::Bad,
            samples: Vec::new(),
            marks: outliers,
            figures: Vec::new(),
        });
    }
    let about = &figure.metric.about;
    Chart {
        title: label::result(about),
        note: names::direction(about).into(),
        plot: Plot::Ridges(Ridges { unit: names::unit(about), ridges }),
    }
}
