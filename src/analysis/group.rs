//! Grouping that keeps the order in which things came.

use std::collections::HashMap;
use std::hash::Hash;

/// `items` by `key`, with the groups in the order of their first items.
pub fn group_by<T, K: Eq + Hash + Clone>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    let mut positions = HashMap::new();
    for item in items {
        let position = *positions.entry(key(&item)).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[position].1.push(item);
    }
    groups
}
