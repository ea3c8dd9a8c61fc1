//! One result of a run: what was measured, and every round's raw samples.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize};

use super::Param;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    pub suite: String,
    pub name: String,
    #[serde(default, deserialize_with = "or_absent", skip_serializing_if = "BTreeMap::is_empty")]
    pub params: BTreeMap<String, Param>,
    /// The nodes and edges of a user's graph, in the notation of `topology`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape: Option<String>,
    /// Absent, like `better` and `rounds`, on a pass-or-fail check.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub better: Option<Better>,
    /// Counts the changes to how it is measured. Figures of two revisions are not compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<u32>,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// It failed because it took longer than the timeout.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub timed_out: bool,
    /// The best value that physics allows: an upper bound on a rate, a lower bound on a time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ceiling: Option<f64>,
    /// The value that someone asked for, such as the 75 µs of ROCM-25757.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<f64>,
    /// What another tool had already reduced each sample to: `peak`, `mean`, `median` and so on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aggregate: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<Flag>,
    #[serde(default, deserialize_with = "or_absent", skip_serializing_if = "Vec::is_empty")]
    pub rounds: Vec<Vec<f64>>,
    /// Fresh rounds, taken after `rounds` because the result was a suspect. The variants of one
    /// experiment took them in turns, so rounds of the same index are a pair.
    #[serde(default, deserialize_with = "or_absent", skip_serializing_if = "Vec::is_empty")]
    pub confirming_rounds: Vec<Vec<f64>>,
    /// The processor's clock during each of `rounds`, in GHz. Only a result that the processor bounds
    /// has them.
    #[serde(default, deserialize_with = "or_absent", skip_serializing_if = "Vec::is_empty")]
    pub clocks: Vec<f64>,
    /// The same for `confirming_rounds`.
    #[serde(default, deserialize_with = "or_absent", skip_serializing_if = "Vec::is_empty")]
    pub confirming_clocks: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Better {
    Lower,
    Higher,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Ok,
    Failed,
    Skipped,
}

/// A doubt about one round. The round's samples are kept all the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flag {
    /// Counts from zero.
    pub round: usize,
    pub kind: FlagKind,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FlagKind {
    Throttled,
    /// Another process used the GPU.
    Shared,
    /// The runtime's timer gave impossible values, which were left out.
    RejectedSamples,
    /// An attempt at this round failed, and the round was taken again. `detail` is the reason.
    Retried,
    /// Another thread shared the processor's core, and no block could be timed without it.
    Disturbed,
    /// A kind that a later version knows.
    #[serde(other)]
    Other,
}

impl Measurement {
    /// A pass-or-fail check, until [`Self::with_unit`] makes it a quantity.
    pub fn new(suite: &str, name: &str) -> Self {
        Self { suite: suite.into(), name: name.into(), ..Self::default() }
    }

    pub fn with_param(mut self, key: &str, value: impl Into<Param>) -> Self {
        self.params.insert(key.into(), value.into());
        self
    }

    pub fn with_unit(mut self, unit: &str, better: Better) -> Self {
        self.unit = Some(unit.into());
        self.better = Some(better);
        self
    }

    /// `suite/name[k=v,...]`, unique in a bundle.
    pub fn id(&self) -> String {
        let mut id = String::with_capacity(64);
        push_encoded(&mut id, &self.suite);
        id.push('/');
        push_encoded(&mut id, &self.name);
        for (index, (key, value)) in self.params.iter().enumerate() {
            id.push(if index == 0 { '[' } else { ',' });
            push_encoded(&mut id, key);
            id.push('=');
            push_encoded(&mut id, value.as_str());
        }
        if !self.params.is_empty() {
            id.push(']');
        }
        id
    }

    pub fn is_check(&self) -> bool {
        self.unit.is_none()
    }

    /// The positions of the rounds in which another thread shared the processor's core.
    pub fn disturbed_rounds(&self) -> Vec<usize> {
        let flags = self.flags.iter().filter(|flag| flag.kind == FlagKind::Disturbed);
        let rounds = flags.map(|flag| flag.round).filter(|&round| round < self.rounds.len());
        rounds.sorted_unstable().dedup().collect()
    }

    /// Whether so many rounds were disturbed that its median may be one of them.
    pub fn is_mostly_disturbed(&self) -> bool {
        2 * self.disturbed_rounds().len() >= self.rounds.len().max(1)
    }

    /// The first flag that puts its figure in doubt. A few disturbed rounds do not.
    pub fn doubtful_flag(&self) -> Option<FlagKind> {
        let is_disturbed = self.is_mostly_disturbed();
        let mut kinds = self.flags.iter().map(|flag| flag.kind);
        let other = kinds.find(|&kind| kind != FlagKind::Disturbed);
        other.or(is_disturbed.then_some(FlagKind::Disturbed))
    }
}

/// Scripts write `null` for what they do not know.
pub(super) fn or_absent<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

fn push_encoded(id: &mut String, part: &str) {
    if !part.bytes().any(|byte| b"%[],=".contains(&byte)) {
        return id.push_str(part);
    }
    for character in part.chars() {
        match character {
            '%' => id.push_str("%25"),
            '[' => id.push_str("%5B"),
            ']' => id.push_str("%5D"),
            ',' => id.push_str("%2C"),
            '=' => id.push_str("%3D"),
            other => id.push(other),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_lists_params_in_key_order_and_encodes_its_separators() {
        assert_eq!(Measurement::new("mine", "launch").id(), "mine/launch");
        let odd = Measurement::new("s", "a[0]").with_param("z", 4096u32).with_param("k", "5%,x=y");
        assert_eq!(odd.id(), "s/a%5B0%5D[k=5%25%2Cx%3Dy,z=4096]");
    }
}
