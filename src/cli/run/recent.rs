//! The stored runs against which a run without variants is held.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use crate::analysis::compare::recent::RECENT_RUNS;
use crate::bundle::{self, Bundle};
use crate::config::Config;
use crate::store::series::{self, SeriesKey};

pub struct RecentRuns<'a> {
    results: &'a Path,
    config: &'a Config,
    /// Each stored run without its results, oldest first. They are read when first needed.
    heads: OnceCell<Vec<(Bundle, PathBuf)>>,
}

impl<'a> RecentRuns<'a> {
    pub fn new(results: &'a Path, config: &'a Config) -> Self {
        Self { results, config, heads: OnceCell::new() }
    }

    /// The newest runs of its series that measured as `run` did, oldest first.
    pub fn before(&self, run: &Bundle) -> Vec<Bundle> {
        let Some(series) = SeriesKey::of(run) else { return Vec::new() };
        // A case can have another figure alone than after other cases, so the filters must agree.
        let is_comparable = |other: &Bundle| {
            let has_same_cases = match run.run.filtered {
                true => other.run.settings.has_same_cases(&run.run.settings),
                false => !other.run.filtered,
            };
            has_same_cases
                && other.run.mode == run.run.mode
                && !other.run.partial
                && series::chronological(other, run).is_lt()
                && SeriesKey::of(other).as_ref() == Some(&series)
        };
        let heads = self.heads.get_or_init(|| self.load()).iter().rev();
        let comparable = heads.filter(|(head, _)| is_comparable(head));
        let mut runs: Vec<Bundle> =
            comparable.filter_map(|(_, path)| bundle::read(path).ok()).take(RECENT_RUNS).collect();
        runs.reverse();
        runs
    }

    /// A file that cannot be read is for `site` and `check` to report.
    fn load(&self) -> Vec<(Bundle, PathBuf)> {
        let head = |path: &Path, run| (Bundle { results: Vec::new(), ..run }, path.to_owned());
        let mut heads = crate::store::load_bundles(self.results, head).runs;
        for exclusion in &self.config.exclusions {
            if let Some(position) = series::named(heads.iter().map(|(run, _)| run), &exclusion.run)
            {
                heads.remove(position);
            }
        }
        heads.sort_by(|(a, _), (b, _)| series::chronological(a, b));
        heads
    }
}
