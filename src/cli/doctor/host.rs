//! The part of `doctor` that says how busy the host is.

use super::Diagnosis;
use crate::harness::undisturbed::{NO_LOOP, OwnCore, Watch};
use crate::stats::thresholds::BUSY_BELOW;
use crate::units::percent;

impl Diagnosis {
    pub(super) fn host(&mut self) {
        self.heading("Host");
        let Some(core) = OwnCore::new() else { return self.lines.push(format!("  {NO_LOOP}")) };
        let share = Watch::new(core, None).free_share();
        let is_busy = share < BUSY_BELOW;
        self.lines.push(format!(
            "  {}: a thread had its core to itself in {} of the looks at each core in turn",
            if is_busy { "busy" } else { "quiet" },
            percent(share)
        ));
        if is_busy {
            self.lines.push("  runs wait for a free core, and take up to a third longer".into());
        }
    }
}
