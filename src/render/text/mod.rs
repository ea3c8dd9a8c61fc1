//! The formats other than HTML: one module each.
