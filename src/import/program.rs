//! The results in the output of one start of a user's program, for `hipsight run -- COMMAND`.

use anyhow::Result;

use super::draft::Instances;
use super::{merge, read_streams, text};
use crate::bundle::Measurement;

/// What any importer finds in `output`, with each id once and its samples as one round. It is empty
/// if no format is recognised. The same program gives the same ids every time that it starts.
pub fn results(output: &str) -> Result<Vec<Measurement>> {
    let mut streams = text::streams(output)?;
    // Ray labels lines with a process id, which changes with every start.
    if pattern!(r"\(\w+ pid=\d+").is_match(output) {
        let labels = streams.iter_mut().filter_map(|stream| stream.rank.as_mut());
        labels.enumerate().for_each(|(index, label)| *label = index.to_string());
    }
    let drafts = read_streams(&streams)?;
    // A script may run one case on several devices, or under several settings.
    let mut instances = Instances::default();
    let results = merge::by_machine(drafts)?.into_iter().flat_map(|bundle| bundle.results);
    let as_one_round = |mut result: Measurement| {
        if result.rounds.len() > 1 {
            result.rounds = vec![result.rounds.concat()];
        }
        result
    };
    Ok(results.map(as_one_round).map(|result| instances.number(result)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    const BABELSTREAM: &str = include_str!("../../tests/import/fixtures/babelstream.txt");

    fn triads(output: &str) -> Vec<(String, Vec<Vec<f64>>)> {
        let triads = results(output).unwrap().into_iter().filter(|result| result.name == "triad");
        let params = |result: &Measurement| result.id().replace("bytes=268435456,", "");
        triads.map(|result| (params(&result), result.rounds)).collect()
    }

    #[test]
    fn other_text_gives_no_results() {
        assert_eq!(results("step 1 took 3 s\n").unwrap(), []);
    }

    #[test]
    fn repeats_are_samples_of_one_round_and_another_device_is_another_result() {
        let faster = BABELSTREAM.replace("1400000", "1500000");
        let other = BABELSTREAM.replace("Example GPU", "Other GPU");
        assert_eq!(
            triads(&format!("{BABELSTREAM}{faster}{other}")),
            [
                (
                    "babelstream/triad[precision=double]".into(),
                    vec![vec![1400.000125, 1500.000125]]
                ),
                ("babelstream/triad[instance=2,precision=double]".into(), vec![vec![1400.000125]]),
            ]
        );
    }

    #[test]
    fn process_ids_do_not_enter_an_id() {
        let output = |pid: u32| -> String {
            let twice = |line| format!("(a pid={pid}) {line}\n(a pid={}) {line}\n", pid + 1);
            BABELSTREAM.lines().map(twice).collect()
        };
        assert_eq!(triads(&output(41)).len(), 2);
        assert_eq!(triads(&output(41)), triads(&output(977)));
    }
}
