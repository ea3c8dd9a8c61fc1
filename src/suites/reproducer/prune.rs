//! Removes from C++ source the top-level definitions that `main` does not need.
//!
//! It relies on our sources' format: a definition starts and ends on a line that is not indented. One
//! whose name is not recognised is kept.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

static STRING_OR_COMMENT: LazyLock<Regex> = LazyLock::new(|| regex(r#""(?:[^"\\]|\\.)*"|//.*"#));
static WORD: LazyLock<Regex> = LazyLock::new(|| regex(r"(?-u:\w)+"));
/// The parts of a definition's start that could be taken for its name.
static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"template <.*>| __attribute__\(\(.*\)\)|(?:alignas|__[a-z_]+__)\([^()]*\)")
});
/// A macro, a struct, a function, or a variable that is alone in its statement.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"(?-u)^\s*(?:#define (\w+)|struct\s+(\w+)|typedef [\w ]+ (\w+);",
        r"|[\w\s:<>*&]+[\s*&](\w+)(?:\(|(?:\[\])? = (?:\{|[\w\s.*/+-]+;)))"
    ))
});

/// With the comment above it, and the blank line above that.
#[derive(Default)]
struct Definition {
    text: String,
    /// Without strings and comments.
    code: String,
}

pub fn unused_definitions(source: &str) -> String {
    let definitions = definitions(source);
    // C++ defines a name before its use, so one pass from the end finds all that is needed.
    let mut needed = HashSet::from(["main"]);
    let mut kept = Vec::new();
    let mut lacks_blank_line = false;
    for definition in definitions.iter().rev() {
        if name(&definition.code).is_none_or(|name| needed.contains(&*name)) {
            needed.extend(WORD.find_iter(&definition.code).map(|word| word.as_str()));
            kept.push(&*definition.text);
            lacks_blank_line = !definition.text.starts_with('\n');
        } else if lacks_blank_line && definition.text.starts_with('\n') {
            kept.push("\n");
            lacks_blank_line = false;
        }
    }
    kept.into_iter().rev().collect()
}

/// A comment that a blank line follows describes its own file, and is left out.
fn definitions(source: &str) -> Vec<Definition> {
    let mut definitions = Vec::new();
    let mut open = Definition::default();
    for line in source.lines() {
        let is_between = open.code.trim().is_empty();
        if line.is_empty() && is_between {
            open.text.clear();
        }
        let code = STRING_OR_COMMENT.replace_all(line, "");
        let code = code.trim_end();
        open.text.extend([line, "\n"]);
        open.code.extend([code, "\n"]);
        let is_directive = is_between && code.starts_with('#') && !code.ends_with('\\');
        if is_directive || !code.starts_with(' ') && code.ends_with([';', '}']) {
            definitions.push(std::mem::take(&mut open));
        }
    }
    definitions
}

fn name(code: &str) -> Option<String> {
    let code = DECORATION.replace_all(code, "");
    let name = NAME.captures(&code)?.iter().skip(1).flatten().next()?;
    Some(name.as_str().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_main_reaches_is_kept() {
        let source = "// About this file.\n\n#include <a>\n\nconst int unused = 1;\nconst int used = 2;\n\n\
            // Not this.\ntemplate <class T>\nvoid other(T t) {\n#if A\n  unused;\n#endif\n\n}\n\n\
            // This.\n__global__ void __launch_bounds__(64)\n    kernel() {\n  used;\n}\n\n\
            int main() {\n  kernel(\"other\");  // unused\n}\n";
        assert_eq!(
            unused_definitions(source),
            "\n#include <a>\n\nconst int used = 2;\n\n\
             // This.\n__global__ void __launch_bounds__(64)\n    kernel() {\n  used;\n}\n\n\
             int main() {\n  kernel(\"other\");  // unused\n}\n"
        );
    }
}
