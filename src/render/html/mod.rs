//! HTML through askama: the site and the single-file report.
