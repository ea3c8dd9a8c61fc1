//! `hipsight report`.

use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Result, ensure};
use askama::Template;
use itertools::Itertools;

use super::output::{emit, is_same_file, refuse_input, warn, write};
use super::scope::Scope;
use super::select::{RUN_HELP, Run, Selector, unpack};
use super::{Exit, ResultsDir};
use crate::analysis::outline::Outline;
use crate::bundle::{self, Author, Document, Redactor};
use crate::config::Config;
use crate::render::ReportHeader;
use crate::render::html::report::{Attachment, Report, png};
use crate::render::text::plain;
use crate::render::text::ticket::{self, Jira, Markdown, Markup};
use crate::wording::warnings::warnings;

const EXAMPLES: &str = "\
Examples:
  hipsight report latest -o report.html --reproducer slow_launch.hip
  hipsight report latest~1 latest -o report.html --ticket ROCM-25757 --chart chart.png
  hipsight report rocm=7.0 rocm=7.1 rocm=7.2 -o graph.html --filter 'graph/*' --redact";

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
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<String>,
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
    let selector =
        Selector::new(&args.results.path, &config).with_patterns(&args.scope.figures.patterns);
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
    let mut header = args.header(&config);
    let mut attachments = attachments(&runs);
    if args.redact {
        redact(&mut runs, &mut header, &mut attachments)?;
    }

    let (bundles, sources) = unpack(runs);
    let shown = args.scope.narrow(&bundles)?;
    let outline = Outline::new(&bundles, args.scope.smallest_change(&config)).about(&shown);
    let report = Report::new(&outline, &header, &sources, &attachments);
    let html = report.render()?;
    if html.len() > bundle::MAX_BYTES {
        warn("the report is too large for `diff` and `import` to read back: name fewer runs");
    }
    write(&args.output, html.as_bytes())?;
    outline.diff().into_iter().flat_map(warnings).for_each(warn);

    let markup: &dyn Markup = match args.summary {
        Summary::Markdown => &Markdown,
        Summary::Jira => &Jira,
    };
    let reproducer = args.reproducer.as_ref().map(|path| (path, report.reproducer_source()));
    let has_reproducer = matches!(reproducer, Some((_, Some(_))));
    emit(&ticket::summary(&outline, &header, has_reproducer, markup), None)?;
    if let Some(path) = &args.chart {
        write(path, &png(report.picture().context("the runs have no figure to chart")?)?)?;
    }
    if let Some((path, source)) = reproducer {
        write(
            path,
            source
                .with_context(|| format!("cannot write {}: {NO_REPRODUCER}", path.display()))?
                .as_bytes(),
        )?;
    }
    Ok(Exit::Done)
}

impl Args {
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

fn redact(
    runs: &mut [Run],
    header: &mut ReportHeader,
    attachments: &mut [Attachment],
) -> Result<()> {
    let words =
        [&mut header.title, &mut header.note, &mut header.file_name, &mut header.reproducer_name];
    let words = words.into_iter().flatten();
    let names = attachments.iter().map(|file| &file.name);
    let logs = names.chain(attachments.iter().map(|file| &file.text));
    let words: Vec<&mut String> = words.chain(&mut header.filter).collect();
    let texts = words.iter().map(|text| text.as_str()).chain(logs.map(String::as_str));

    let documents: Vec<&Document> = runs.iter().map(|run| &run.document).collect();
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
    redactor.review_note().into_iter().for_each(warn);
    Ok(())
}
