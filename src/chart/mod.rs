//! Numbers to SVG, with plotters.
