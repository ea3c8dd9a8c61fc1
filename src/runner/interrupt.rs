//! Ctrl-C, and the signals that a scheduler or a closed terminal sends.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

static REQUESTED: AtomicBool = AtomicBool::new(false);
static HAS_UNSTORED_WORK: AtomicBool = AtomicBool::new(true);

/// From now on a signal only asks the run to stop, so that what has finished can be stored.
pub fn catch() -> anyhow::Result<()> {
    Ok(ctrlc::set_handler(|| {
        request();
        if !HAS_UNSTORED_WORK.load(SeqCst) {
            std::process::exit(130);
        }
    })?)
}

/// From now on a signal ends the process at once.
pub fn release() {
    HAS_UNSTORED_WORK.store(false, SeqCst);
}

pub fn request() {
    REQUESTED.store(true, SeqCst);
}

pub fn is_requested() -> bool {
    REQUESTED.load(SeqCst)
}
