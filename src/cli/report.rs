//! `hipsight report`.

use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Result, ensure};
use askama::Template;
use itertools::Itertools;

use super::output::{emit, is_same_file, refuse_input, warn, write};
use super::scope::Scope;
use super::select::{RUN_HELP, Run, Selector, index, unpack};
use super::{Exit, ResultsDir};
use crate::analysis::history::Archive;
use crate::analysis::outline::Outline;
use crate::analysis::problems::{Assessment, Criteria};
use crate::bundle::{self, Author, Document, Redactor};
use crate::chart::Chart;
use crate::config::Config;
use crate::render::ReportHeader;
use crate::render::html::report::{Attachment, ProblemReport, Report, png};
use crate::render::problem::{ProblemFindings, runs_of};
use crate::render::text::plain;
use crate::render::text::ticket::{self, Jira, Markdown, Markup};
use crate::store::{Catalogue, Record};
use crate::wording::warnings::warnings;

const EXAMPLES: &str = "\
Examples:
  hipsight report latest -o report.html --reproducer slow_launch.hip
  hipsight report latest~1 latest -o report.html --ticket ROCM-25757 --chart chart.png
  hipsight report rocm=7.0 rocm=7.1 rocm=7.2 -o graph.html --filter 'graph/*' --redact
  hipsight report --problem regressed-3f9a1c02 -o report.html";

const NO_REPRODUCER: &str = "only the cases of hipsight's GPU suites, and commands measured with \
    `run --`, have a reproducer, and this report is about none of those";

/// Of an attachment. More would slow a browser down, and make the report too large to read back.
const MOST_ATTACHED_BYTES: usize = 4 << 20;

/// Writes one self-contained HTML file for a ticket, and prints a summary to paste
#[derive(clap::Args)]
#[command(after_help = format!("{RUN_HELP}\n\n{EXAMPLES}"))]
pub struct Args {
    /// One run, a baseline and a candidate, or a series in order. An experiment's id, or `latest`
    /// after an alternating run, stands for all its variants
    #[arg(value_name = "RUN", required_unless_present = "problem")]
    runs: Vec<String>,
    /// In place of runs: the problem with this id, which `check` gives
    #[arg(long, value_name = "ID", conflicts_with_all = ["runs", "filter", "smallest_change", "patterns"])]
    problem: Option<String>,
    /// The HTML file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The ticket that it is for; a link if hipsight.toml has a `ticket_link`
    #[arg(long, value_name = "ID")]
    ticket: Option<String>,
    /// A title in place of the one that names the finding
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    title: Option<String>,
    /// Your own words, shown above the finding
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    /// Remove the names of hosts, people and folders, from the embedded bundles too, and list every
    /// word that is kept and may be one
    #[arg(long)]
    redact: bool,
    /// The markup of the printed summary
    #[arg(long, visible_alias = "format", value_enum, default_value_t = Summary::Markdown)]
    summary: Summary,
    /// Also write the headline chart
    #[arg(long, value_name = "FILE.png", value_parser = png_path)]
    chart: Option<PathBuf>,
    /// Also write one HIP source file that measures the worst change without hipsight. For a
    /// command of your own, it is the two command lines
    #[arg(long, value_name = "FILE")]
    reproducer: Option<PathBuf>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    results: ResultsDir,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Summary {
    Markdown,
    Jira,
}

pub fn execute(args: Args) -> Result<Exit> {
    let config = Config::load(&args.results.path)?;
    args.check_outputs()?;
    match &args.problem {
        Some(id) => of_problem(&args, id, &config)?,
        None => of_runs(&args, &config)?,
    }
    Ok(Exit::Done)
}

fn of_runs(args: &Args, config: &Config) -> Result<()> {
    let selector =
        Selector::new(&args.results.path, config).with_patterns(&args.scope.figures.patterns);
    let mut runs = match &args.runs[..] {
        [only] => selector.comparison(only)?,
        names => names.iter().map(|name| selector.all(name)).flatten_ok().try_collect()?,
    };
    if let ([name], [only]) = (&args.runs[..], &runs[..])
        && name == "latest"
        && selector.baseline_of(only.bundle()).is_ok()
    {
        warn(
            "this is the report of one run: name `latest~1 latest` to compare it with the one before",
        );
    }
    let mut header = args.header(config);
    let mut attachments = attachments(&runs);
    if args.redact {
        redact(&mut runs, header.texts_mut(), &mut attachments, &[])?;
    }

    let (bundles, sources) = unpack(runs);
    let shown = args.scope.narrow(&bundles)?;
    let outline = Outline::new(&bundles, args.scope.smallest_change(config)).about(&shown);
    let report = Report::new(&outline, &header, &sources, &attachments);
    let html = report.render()?;
    if html.len() > bundle::MAX_BYTES {
        warn("the report is too large for `diff` and `import` to read back: name fewer runs");
    }
    write(&args.output, html.as_bytes())?;
    outline.diff().into_iter().flat_map(warnings).for_each(warn);

    let has_reproducer = args.reproducer.is_some() && report.reproducer_source().is_some();
    emit(&ticket::summary(&outline, &header, has_reproducer, args.markup()), None)?;
    args.write_extras(report.picture().as_ref(), report.reproducer_source())
}

fn of_problem(args: &Args, id: &str, config: &Config) -> Result<()> {
    let stored = index(&args.results.path, config);
    let archive = Archive::new(&stored, config);
    let assessment = Assessment::new(&archive, Vec::new(), Criteria::default(), |_| true);
    let problem = assessment.problems().find(|problem| problem.id == id).with_context(|| {
        format!(
            "{} has no problem `{}`. It may be over, or be one that only a flag of `check` finds. \
             `hipsight check --format json` gives the ids",
            args.results.path.display(),
            id.escape_debug()
        )
    })?;
    let mut findings = ProblemFindings::new(&archive, &assessment, problem);
    let mut header = args.header(config);
    let open = |run: &&Record| Run::open(stored.path(&run.head));
    let mut runs: Vec<Run> = runs_of(problem).iter().map(open).try_collect()?;
    if args.redact {
        // The report also names hosts whose runs it does not hold, and the redactor must know them.
        let heads =
            assessment.series.iter().map(|series| Document::new(series.latest.head.clone()));
        let named: Vec<Document> = heads.try_collect()?;
        findings.acceptance = None;
        let texts = header.texts_mut().into_iter().chain(findings.texts_mut()).collect();
        redact(&mut runs, texts, &mut [], &named)?;
    }
    let (bundles, sources) = unpack(runs);
    let catalogue = Catalogue::default();
    let records = bundles.into_iter().map(|run| Record::new(run, &catalogue)).collect_vec();
    let report = ProblemReport::new(&findings, &header, &records.iter().collect_vec(), &sources);
    write(&args.output, report.render()?.as_bytes())?;
    emit(&report.summary(args.markup()), None)?;
    args.write_extras(report.picture(), report.reproducer_source())
}

impl Args {
    fn markup(&self) -> &'static dyn Markup {
        match self.summary {
            Summary::Markdown => &Markdown,
            Summary::Jira => &Jira,
        }
    }

    /// The files of `--chart` and `--reproducer`.
    fn write_extras(&self, picture: Option<&Chart>, reproducer: Option<&str>) -> Result<()> {
        if let Some(path) = &self.chart {
            write(path, &png(picture.context("the runs have no figure to chart")?)?)?;
        }
        if let Some(path) = &self.reproducer {
            let missing = || format!("cannot write {}: {NO_REPRODUCER}", path.display());
            write(path, reproducer.with_context(missing)?.as_bytes())?;
        }
        Ok(())
    }

    fn check_outputs(&self) -> Result<()> {
        let outputs = [
            ("-o", Some(&self.output)),
            ("--chart", self.chart.as_ref()),
            ("--reproducer", self.reproducer.as_ref()),
        ];
        let outputs =
            outputs.into_iter().filter_map(|(flag, path)| Some((flag, path?))).collect_vec();
        for (index, &(flag, path)) in outputs.iter().enumerate() {
            refuse_input(Some(path), &self.runs, &self.results.path)?;
            ensure!(
                path != Path::new("-"),
                "{flag} takes a file: the summary goes to standard output"
            );
            for (earlier, other) in &outputs[..index] {
                let is_same = absolute(path)? == absolute(other)? || is_same_file(path, other);
                ensure!(!is_same, "{earlier} and {flag} name the same file");
            }
        }
        Ok(())
    }

    fn header(&self, config: &Config) -> ReportHeader {
        let ticket = self.ticket.as_deref().map(plain).filter(|ticket| !ticket.is_empty());
        ReportHeader {
            title: self.title.as_deref().map(plain).filter(|title| !title.is_empty()),
            ticket_link: ticket.as_ref().and_then(|ticket| config.ticket_url(ticket)),
            ticket,
            note: self.note.clone().filter(|note| !note.is_empty()),
            file_name: file_name(&self.output),
            reproducer_name: self.reproducer.as_deref().and_then(file_name),
            filter: self.scope.filter.clone(),
            is_redacted: self.redact,
            is_on_site: false,
        }
    }
}

fn file_name(path: &Path) -> Option<String> {
    Some(path.file_name()?.to_string_lossy().into())
}

fn png_path(text: &str) -> Result<PathBuf> {
    ensure!(text.to_lowercase().ends_with(".png"), "the chart is a PNG, so end its name in .png");
    Ok(text.into())
}

/// The attachments of every run. One that cannot be read is left out with a warning.
pub fn attachments(runs: &[Run]) -> Vec<Attachment> {
    let read = |run: &Run, name: &str| -> Result<Attachment> {
        let beside = run.path.as_deref().context("it did not come with the bundle")?;
        let text = bundle::read_text(&bundle::attachment_path(beside, name)?)?;
        let text = anstream::adapter::strip_str(&text).to_string();
        let mut text = bundle::secrets::mask_attachment(&text, &run.document.json);
        if text.len() > MOST_ATTACHED_BYTES {
            warn(format_args!("only the start of {name} is in the report"));
            text.truncate(text.floor_char_boundary(MOST_ATTACHED_BYTES));
            text.push_str("\n[The rest is left out.]");
        }
        Ok(Attachment { name: name.into(), text })
    };
    let named =
        runs.iter().flat_map(|run| run.bundle().attachments.iter().map(move |name| (run, name)));
    let attached = named.filter_map(|(run, name)| {
        read(run, name)
            .inspect_err(|error| warn(format_args!("{name} is left out: {error:#}")))
            .ok()
    });
    attached.collect()
}

/// `named` are further runs whose names the `words` may hold.
fn redact(
    runs: &mut [Run],
    words: Vec<&mut String>,
    attachments: &mut [Attachment],
    named: &[Document],
) -> Result<()> {
    let names = attachments.iter().map(|file| &file.name);
    let logs = names.chain(attachments.iter().map(|file| &file.text));
    let texts = words.iter().map(|text| text.as_str()).chain(logs.map(String::as_str));

    let documents: Vec<&Document> = runs.iter().map(|run| &run.document).chain(named).collect();
    let redactor = Redactor::new(&documents, &texts.collect_vec(), Author::of_this_process())?;
    for text in words {
        *text = redactor.text(text);
    }
    for file in attachments {
        file.name = redactor.text(&file.name);
        file.text = redactor.output(&file.text);
    }
    for run in runs {
        run.document = redactor.document(&run.document)?;
    }
    redactor.review_notes().into_iter().for_each(warn);
    Ok(())
}
