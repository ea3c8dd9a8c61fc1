//! The report of each problem. It is the one file that `report --problem` writes.

use anyhow::Result;
use askama::Template;

use crate::analysis::problems::Problem;
use crate::bundle;
use crate::render::ReportHeader;
use crate::render::html::report::ProblemReport;
use crate::render::html::site::model::Site;
use crate::render::problem::{ProblemFindings, runs_of};

/// Larger runs are left out, which keeps a page under 2 MB.
const MOST_EMBEDDED_BYTES: usize = 1_700_000;

/// One upgrade can open hundreds of problems, so only some reports are `with_runs` inside.
pub fn render(site: &Site, problem: &Problem, with_runs: bool) -> Result<String> {
    let findings = ProblemFindings::new(site.archive, site.assessment, problem);
    let header = ReportHeader::on_site(&problem.id);
    let runs = runs_of(problem);
    let read =
        runs.iter().filter(|_| with_runs).map(|run| bundle::read_text(&site.run(run).stored.path));
    let mut sources = read.collect::<Result<Vec<_>>>()?;
    if sources.iter().map(String::len).sum::<usize>() > MOST_EMBEDDED_BYTES {
        sources.clear();
    }
    Ok(ProblemReport::new(&findings, &header, &runs, &sources).render()?)
}
