//! Finds the paths in a text, and the home folders among them, however a site nests those.

use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Match, Regex};

static PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:~[a-z][\w.-]*)?(?:/[\w.@-]*[\w@-]|/\.\.?/[\w.@-]*[\w@-])+")
        .expect("the pattern is valid")
});

/// Whether a path starts at the root, and is not the end of a relative path, a URL or an id.
fn is_absolute(text: &str, path: &Match) -> bool {
    let before = &text[..path.start()];
    let continues = before.ends_with(|c: char| c.is_alphanumeric() || "_./~-".contains(c));
    !continues || ["//", "-L", "-I"].iter().any(|start| before.ends_with(start))
}

/// The users after whom the folders in `text` are named.
pub fn users(text: &str) -> impl Iterator<Item = &str> {
    let paths = PATH.find_iter(text);
    paths.filter(|path| is_absolute(text, path) || path.as_str().contains("/home")).filter_map(
        |path| {
            let parts: Vec<&str> = path.as_str().split('/').collect();
            let place = home_part(&parts)
                .or_else(|| part_after_its_initial(&parts))
                .or_else(|| part_after_scratch(&parts))?;
            Some(parts[place].trim_start_matches('~'))
        },
    )
}

/// `text` with `~` for each home folder. `own_home` is one, wherever it lies.
pub fn replace_homes(text: &str, own_home: Option<&str>) -> String {
    let mut result = String::new();
    let mut copied = 0;
    for path in PATH.find_iter(text).filter(|path| is_absolute(text, path)) {
        let parts: Vec<&str> = path.as_str().split('/').collect();
        let own = own_home.filter(|home| Path::new(path.as_str()).starts_with(home));
        let length = own.map(|home| home.trim_end_matches('/').len().min(path.len()));
        let length = length.or_else(|| Some(parts[..=home_part(&parts)?].join("/").len()));
        if let Some(length) = length {
            result.extend([&text[copied..path.start()], "~"]);
            copied = text.floor_char_boundary(path.start() + length);
        }
    }
    result + &text[copied..]
}

/// Which part of a path is the name of a home folder.
fn home_part(parts: &[&str]) -> Option<usize> {
    if parts[0].starts_with('~') {
        return Some(0);
    }
    if parts[1] == "root" {
        return Some(1);
    }
    let is_parent = |place: &usize| match folder_word(parts[*place]).as_str() {
        "home" | "homes" | "users" => true,
        // Programs have folders of these names too.
        "user" | "u" => *place == 1 || part_after_its_initial(&parts[*place..]).is_some(),
        _ => false,
    };
    let first = (1..parts.len()).find(is_parent)? + 1;
    (first..parts.len()).find(|&place| {
        parts.get(place + 1).is_none_or(|next| !is_grouping_folder(parts[place], next))
    })
}

/// `Home2` as `home`.
fn folder_word(part: &str) -> String {
    part.trim_end_matches(|c: char| c.is_ascii_digit()).to_ascii_lowercase()
}

/// As in `/scratch/ada`.
fn part_after_scratch(parts: &[&str]) -> Option<usize> {
    const SHARED: [&str; 9] =
        ["build", "cache", "data", "local", "models", "project", "projects", "shared", "tmp"];
    let place = parts.iter().position(|part| folder_word(part) == "scratch")? + 1;
    let name = parts.get(place)?;
    (name.chars().all(char::is_alphanumeric)
        && name.starts_with(char::is_alphabetic)
        && !SHARED.contains(name))
    .then_some(place)
}

/// `text` with each part of each absolute path replaced by what `rename` makes of it. `rename` is
/// also told whether the part is the last.
pub fn rename_parts(text: &str, mut rename: impl FnMut(&str, bool) -> String) -> String {
    let renamed = PATH.replace_all(text, |found: &Captures| {
        let path = found.get_match();
        let before = &text[..path.start()];
        let is_in_url = before.ends_with(":/");
        if is_in_url || !is_absolute(text, &path) && !before.ends_with('~') {
            return path.as_str().to_owned();
        }
        let last = path.as_str().matches('/').count();
        path.as_str().split('/').enumerate().map(|(at, part)| rename(part, at == last)).join("/")
    });
    renamed.into_owned()
}

/// Large sites group homes by a number, an initial or a role: `/home/04711/ada`, `/homes/a/ada`.
fn is_grouping_folder(part: &str, next: &str) -> bool {
    const ROLES: [&str; 7] = ["home", "homes", "users", "staff", "students", "guests", "external"];
    let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_short_number = letters.len() == 1 && part.len() <= 3;
    letters.is_empty() || is_short_number || is_initial_of(part, next) || ROLES.contains(&letters)
}

/// Scratch space is often laid out as `/scratch/a/ada`.
fn part_after_its_initial(parts: &[&str]) -> Option<usize> {
    (2..parts.len()).find(|&place| is_initial_of(parts[place - 1], parts[place]))
}

fn is_initial_of(part: &str, next: &str) -> bool {
    part.len() <= 2
        && part.len() < next.len()
        && next.starts_with(part)
        && part.starts_with(char::is_alphabetic)
}
