//! What loggers, launchers and Markdown write before each line of a tool's output.

use std::collections::HashSet;

use regex::Regex;

/// Stacked prefixes are a handful at most. The bound keeps a hostile line linear.
const MAX_DEPTH: usize = 8;

/// Time stamps, log levels and quote marks, none of which starts a line of any format.
fn decoration() -> &'static Regex {
    pattern!(
        r"(?x)^\x20*(?:
            >\x20? | //(?:\x20|$)
          | (?:[^\t]+\t[^\t]+\t)?                                 # GitHub's job and step
            \d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z(?:\x20|$)
          | \d{4}-\d\d-\d\dT[\d:.]+Z\t
          | (?:\d{4}[-/]\d\d[-/]\d\d[T\x20] | \d\d[./]\d\d[./]\d{4}\x20 | [a-z]{3}\x20+\d\d?\x20)?
            \d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|\x20?[+-]\d\d:?\d\d|\x20UTC)?
            (?:\x20\d\d[OE]\+? | \x20[\w.-]+\x20[\w.-]+\[\d+\])?  # GitLab's stream, syslog's unit
            (?::|\x20[-|])?(?:\x20|$)
          | \[[^\[\]]*\d\d:\d\d:\d\d[^\[\]]*\]:?\x20?
          | \[\x20*\d+\.\d+s?\]\x20 | \#\d+\x20\d+\.\d+\x20       # dmesg, docker build
          | [a-z]{3}\x20[a-z]{3}\x20+\d\d?\x20[\d:]{8}\x20\d{4}    # mpirun --timestamp-output
          | 1\d{9}\.\d{3,9}(?:\x20|$)                             # seconds since 1970
          | I\d{4}\x20[\d:.]{15}\x20+\d+\x20\S+\]\x20?            # glog
          | std(?:out|err)\x20[FP](?:\x20|$)                      # Kubernetes
          | :?\s*\[Step\x20\d+/\d+\]\x20?                         # TeamCity
          | (?:[\w.]+\x20-\x20)(?-i:INFO|DEBUG)\x20-(?:\x20|$)    # Python, with the logger's name
          | \[(?:info|debug|stdout|[\w.]+:\d+)\x20*\]:?\x20?
          | (?-i:INFO|DEBUG)(?::root:|:\x20|\x20[-|]\x20|\x20)
        )"
    )
}

/// The labels of Open MPI, MPICH, torchrun, Ray and `srun --label`.
fn rank() -> &'static Regex {
    pattern!(
        r"(?x)^\x20*(?:
            \[[\w.@-]+,(\d+)\]<std(?:out|err)>:\x20?
          | \(\w+\x20pid=(\d+)[^()]*\)(?:\x20|$)
          | (?:\#\x20)?\[(?:rank[\x20:=]?|default)?(\d+)\](?::\x20?|\s|$)
          | (?:rank\x20?)?(\d+):(?:\x20|$)
        )"
    )
}

/// A host or a container, as pdsh, clush, docker compose and kubectl name it.
fn host() -> &'static Regex {
    pattern!(
        r"^(?:([a-z][\w.-]*\d[\w.-]*(?::\d+)?)(?:: ?| +\|(?: |$))|\[([a-z][\w./-]*)\]:?(?: |$))"
    )
}

/// A logger's or a file's name with its colon, if nearly every line starts with the same one.
fn common_tag(lines: &[&str]) -> Option<String> {
    let tag = pattern!(r"^[a-z][\w./-]*:").find(lines.get(lines.len() / 2)?)?.as_str();
    let count = lines.iter().filter(|line| line.starts_with(tag)).count();
    // The coherency test starts its own lines so.
    (count >= 4 && count * 10 >= lines.len() * 9 && tag != "test:").then(|| tag.into())
}

/// The prefixes that one file uses. Some could be text, and count only if most lines have them.
pub struct Prefixes {
    has_hosts: bool,
    tag: Option<String>,
    /// No label comes twice, so they number lines and not processes.
    is_numbered: bool,
    /// The field separators in the line before, if it had no prefix.
    separators_above: usize,
}

impl Prefixes {
    pub fn of<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        let trial = Self { has_hosts: true, tag: None, is_numbered: false, separators_above: 0 };
        let (labels, texts): (Vec<_>, Vec<_>) = lines.map(|line| trial.split(line)).unzip();
        let is_host = |label: &&&str| label.starts_with(char::is_alphabetic);
        let has_hosts = labels.iter().flatten().filter(is_host).count() * 2 > labels.len();
        let mut seen = HashSet::new();
        let is_numbered = labels.iter().flatten().all(|label| seen.insert(label));
        Self { has_hosts: has_hosts && !is_numbered, tag: common_tag(&texts), is_numbered, ..trial }
    }

    /// The rank or host that wrote `line`, and the line as it was printed.
    ///
    /// A CSV row may start with anything, so it stays whole under a header that had no prefix.
    pub fn strip<'a>(&mut self, line: &'a str) -> (Option<&'a str>, &'a str) {
        let separators = line.matches([',', ';', '\t']).count();
        let is_row = separators >= 2 && separators == self.separators_above;
        let (label, text) = if is_row { (None, line) } else { self.split(line) };
        self.separators_above = if text.len() == line.len() { separators } else { 0 };
        (label, text)
    }

    fn split<'a>(&self, mut line: &'a str) -> (Option<&'a str>, &'a str) {
        let mut label = None;
        for _ in 0..MAX_DEPTH {
            if let Some(found) = decoration().find(line) {
                line = &line[found.end()..];
                continue;
            }
            // hipblaslt-bench numbers each solution's header in the same way.
            if pattern!(r"^\x20*\[\d+\]:\w+\W.*-Gflops").is_match(line) {
                break;
            }
            let as_host = || self.has_hosts.then(|| host().captures(line)).flatten();
            let Some(found) = rank().captures(line).or_else(as_host) else { break };
            label = label.or(found.iter().skip(1).flatten().next().map(|name| name.as_str()));
            line = &line[found.get_match().end()..];
        }
        let untagged = self.tag.as_ref().and_then(|tag| line.strip_prefix(tag));
        (label.filter(|_| !self.is_numbered), untagged.unwrap_or(line))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stripped(line: &str) -> (Option<&str>, &str) {
        Prefixes::of([line, line].into_iter()).strip(line)
    }

    #[test]
    fn decorations_go() {
        for prefix in [
            "> > ",
            "2026-03-01T10:15:00.1234567Z ",
            "bench\tRun it\t2026-03-01T10:15:00.1234567Z ",
            "2026-03-01T10:15:00.123456Z 01O ",
            "[2026-03-01T10:15:00.123Z] ",
            "2026-03-01 10:15:00,123 - INFO - ",
            "[2026-03-01 10:15:00,123 node7:41][run.py:12][INFO] ",
            "Mar  1 10:15:00 node7 bench[41]: ",
            "10:15:00 ",
            "[   12.345678] ",
            "2026-03-01 10:15:00,123 - bench.gpu - INFO - ",
            "2026-03-01T10:15:00.123456789Z stdout F ",
            "2026-03-01T10:15:00.123Z\t",
            "03/01/2026 10:15:00 ",
            "1772360100.123 ",
            "I0301 10:15:00.123456   41 run.py:12] ",
            "[10:15:00] :\t [Step 1/2] ",
            "// ",
        ] {
            assert_eq!(stripped(&format!("{prefix}0 12.50")), (None, "0 12.50"), "{prefix}");
        }
    }

    #[test]
    fn a_launcher_names_the_process() {
        for prefix in [
            "[1,3]<stdout>:",
            "[3] ",
            " 3: ",
            "[rank3]:",
            "10:15:00 3: ",
            "[prterun-node7-41@1,3]<stdout>: ",
            "Sun Mar  1 10:15:00 2026[1,3]<stdout>:",
            "(bench pid=3) ",
        ] {
            assert_eq!(stripped(&format!("{prefix}0 12.50")), (Some("3"), "0 12.50"), "{prefix}");
        }
        assert_eq!(stripped("node7: Copy"), (Some("node7"), "Copy"));
        assert_eq!(stripped("node7:0 12.50"), (Some("node7"), "0 12.50"));
        assert_eq!(stripped("node7:3: Copy"), (Some("node7:3"), "Copy"));
        assert_eq!(stripped("[pod/a/b] Copy"), (Some("pod/a/b"), "Copy"));
    }

    #[test]
    fn a_word_with_a_colon_goes_only_if_nearly_every_line_has_it() {
        let first = |lines: [&'static str; 5]| Prefixes::of(lines.into_iter()).strip(lines[0]).1;
        assert_eq!(first(["run.log:Copy"; 5]), "Copy");
        assert_eq!(first(["Device: 0", "Device: 1", "Device: 2", "Device: 3", "D/D"]), "Device: 0");
        assert_eq!(first(["test: passed"; 5]), "test: passed");
    }

    #[test]
    fn a_row_under_a_bare_header_keeps_its_start() {
        let lines = ["name,value,unit", "1: small,2,us", "> 1 MiB,3,us", "DEBUG build,4,us"];
        let mut prefixes = Prefixes::of(lines.into_iter());
        assert_eq!(lines.map(|line| prefixes.strip(line)), lines.map(|line| (None, line)));
    }

    #[test]
    fn a_column_of_times_is_not_a_prefix() {
        for row in ["2026-03-01 10:15:00,copy,1.5,us", "10:15:00\tcopy\t1.5\tus"] {
            assert_eq!(stripped(row), (None, row));
        }
    }
}
