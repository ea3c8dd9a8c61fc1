//! Other tools’ output as bundles: one module a format.
