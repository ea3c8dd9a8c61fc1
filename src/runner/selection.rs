//! Which cases were asked for.

use wildmatch::WildMatch;

use crate::bundle::Measurement;

/// An empty list allows everything.
#[derive(Clone, Default)]
pub struct Selection {
    suites: Vec<String>,
    filters: Vec<WildMatch>,
}

impl Selection {
    pub fn new(suites: &[String], filters: &[String]) -> Self {
        Self {
            suites: suites.to_vec(),
            filters: filters.iter().map(|f| WildMatch::new(f)).collect(),
        }
    }

    pub fn includes(&self, result: &Measurement) -> bool {
        (self.suites.is_empty() || self.suites.contains(&result.suite))
            && self.matches_filters(&result.id())
    }

    pub fn matches_filters(&self, id: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| filter.matches(id))
    }

    /// The filters that match none of `chosen`, and so are likely mistyped.
    pub fn unmatched_filters<'a>(
        &self,
        chosen: impl Iterator<Item = &'a Measurement>,
    ) -> Vec<String> {
        let ids: Vec<String> = chosen.map(Measurement::id).collect();
        let unmatched =
            self.filters.iter().filter(|filter| !ids.iter().any(|id| filter.matches(id)));
        unmatched.map(WildMatch::to_string).collect()
    }

    pub fn filters(&self) -> Vec<String> {
        self.filters.iter().map(WildMatch::to_string).collect()
    }

    pub fn is_narrowed(&self) -> bool {
        !self.suites.is_empty() || !self.filters.is_empty()
    }
}
