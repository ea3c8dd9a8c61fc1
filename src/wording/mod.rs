//! What `analysis` decided, as English. The terminal, the pages, the feed and the ticket all take
//! their sentences from here, so they say the same.

pub mod findings;
pub mod label;
