//! The `healthcheck` preset: a verdict for each test, and the bandwidth of each GPU or link that
//! misses its limit. With `VERBOSE=1` it prints the bandwidth of all of them.

use std::collections::HashSet;

use itertools::Itertools;

use super::{case, device, rate};
use crate::bundle::{Measurement, Status};
use crate::import::draft::{Draft, without_figure};
use crate::import::line::Line;
use crate::import::number::figure;

pub fn read(lines: &[Line], draft: &mut Draft) {
    let title = pattern!(
        r"^Testing ((?:HBM|(?:uni|bi)directional|all-to-all) [^.]*?) ?(?:\.+ ?\w*(?: \(.*)?|PASS|FAIL.*)?$"
    );
    for section in lines.chunk_by(|_, next| !next.is(title)) {
        if let Some([words]) = section[0].fields(title) {
            let words = words.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            read_test(&words.map(str::to_lowercase).join("_"), section, draft);
        }
    }
}

fn read_test(test: &str, section: &[Line], draft: &mut Draft) {
    let verdict = pattern!(r"(?:^|[. ])(?-i:(PASS|FAIL))(?: \((\d+) test.*| \(\d*[ tes]*)?$");
    let check = case("healthcheck", &[("test", test)]);
    match section.iter().find_map(|line| line.fields(verdict)) {
        Some(["PASS", _]) => draft.add(check),
        Some([_, count]) => {
            let count = if count.is_empty() { "some" } else { count };
            let reason = format!("{count} of its transfers missed their limit");
            draft.add(without_figure(check, Status::Failed, &reason));
        }
        None => draft.lacks(format!("The test at line {} has no verdict.", section[0].number)),
    }
    // A verbose run lists a failing transfer twice.
    let mut seen = HashSet::new();
    let transfers = section.iter().filter_map(|line| read_transfer(test, line));
    transfers.filter(|result| seen.insert(result.id())).for_each(|result| draft.add(result));
}

fn read_transfer(test: &str, line: &Line) -> Option<Measurement> {
    let row = pattern!(
        r"^(GPU \d+)(?: to (GPU \d+))?[: ]+(?:Measured:? )?(\S+) (?:GB/s Criteria:|Limit)(?: (\d+[.,]\d\d))?"
    );
    let [from, to, measured, limit] = line.fields(row)?;
    let case = case("healthcheck_bandwidth", &[("test", test)]);
    let case = match to {
        "" => case.with_param("gpu", device(from)),
        to => case.with_param("from", device(from)).with_param("to", device(to)),
    };
    Some(Measurement { target: figure(limit), ..rate(case, figure(measured)?) })
}
