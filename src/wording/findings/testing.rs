//! Short ways to test findings.

use super::Finding;

/// The findings as lines, with `!` before each concern.
pub fn lines(findings: &[Finding]) -> String {
    let line = |finding: &Finding| {
        format!("{}{}\n", if finding.is_concern { "! " } else { "" }, finding.text)
    };
    findings.iter().map(line).collect()
}

#[track_caller]
pub fn assert_says(findings: &[Finding], expected: &str) {
    let text = lines(findings);
    assert!(text.contains(expected), "{text}");
}
