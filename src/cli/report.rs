//! `hipsight report`.

use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Result, ensure};
use askama::Template;

use super::output::{emit, warn, write};
use super::scope::Scope;
use super::select::{RUN_HELP, Run, Selector, unpack};
use super::{Exit, ResultsDir};
use crate::analysis::outline::Outline;
use crate::bundle::{self, Author, Document, Redactor};
use crate::config::Config;
use crate::render::ReportHeader;
use crate::render::html::report::{Attachment, Report, headline_chart, png};
use crate::render::text::plain;
use crate::render::text::ticket::{self, Jira, Markdown, Markup};
use crate::suites;

const EXAMPLES: &str = "\
Examples:
  hipsight report latest~1 latest -o report.html --ticket ROCM-25757 --chart chart.png
  hipsight report rocm=7.0 rocm=7.1 rocm=7.2 -o graph.html --filter 'graph/*' --redact";

/// Of an attachment. A browser chokes on more, and a report must stay small enough to read back.
const MOST_ATTACHED_BYTES: usize = 4 << 20;

/// Writes one self-contained HTML file for a ticket, and prints a summary to paste
#[derive(clap::Args)]
#[command(after_help = format!("{RUN_HELP}\n\n{EXAMPLES}"))]
pub struct Args {
    /// One run, a baseline and a candidate, or a series in order
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<String>,
    /// The HTML file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The ticket that it is for; a link if hipsight.toml has a `ticket_link`
    #[arg(long, value_name = "ID")]
    ticket: Option<String>,
    /// A title in place of the runs' names
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    title: Option<String>,
    /// Your own words, shown above the finding
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    /// Remove host names, user names, home folders, serial numbers and UUIDs, from the embedded
    /// bundles too
    #[arg(long)]
    redact: bool,
    /// The markup of the printed summary
    #[arg(long, visible_alias = "format", value_enum, default_value_t = Summary::Markdown)]
    summary: Summary,
    /// Also write the headline chart
    #[arg(long, value_name = "FILE.png", value_parser = png_path)]
    chart: Option<PathBuf>,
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
    ensure!(args.output != Path::new("-"), "-o takes a file: the summary goes to standard output");
    let is_report = |chart: &PathBuf| absolute(chart).ok() == absolute(&args.output).ok();
    ensure!(!args.chart.as_ref().is_some_and(is_report), "-o and --chart name the same file");
    let selector = Selector::new(&args.results.path, &config);
    let mut runs = Vec::new();
    for name in &args.runs {
        runs.extend(selector.all(name)?);
    }
    let mut header = args.header(&config);
    let mut attachments = attachments(&runs);
    if args.redact {
        redact(&mut runs, &mut header, &mut attachments)?;
    }

    let (bundles, sources) = unpack(runs);
    let shown = args.scope.narrow(&bundles)?;
    let outline =
        Outline::new(&bundles, args.scope.smallest_change(&config), suites::findings).about(&shown);
    let html = Report::new(&outline, &header, &sources, &attachments).render()?;
    if html.len() > bundle::MAX_BYTES {
        warn("the report is too large for `diff` and `import` to read back: name fewer runs");
    }
    write(&args.output, html.as_bytes())?;
    outline.comparison.iter().flat_map(|comparison| &comparison.warnings).for_each(warn);

    let markup: &dyn Markup = match args.summary {
        Summary::Markdown => &Markdown,
        Summary::Jira => &Jira,
    };
    emit(&ticket::summary(&outline, &header, markup), None)?;
    if let Some(path) = &args.chart {
        let chart = headline_chart(&outline).context("the runs have no figure to chart")?;
        write(path, &png(&chart)?)?;
    }
    Ok(Exit::Done)
}

impl Args {
    fn header(&self, config: &Config) -> ReportHeader {
        let ticket = self.ticket.as_deref().map(plain).filter(|ticket| !ticket.is_empty());
        ReportHeader {
            title: self.title.as_deref().map(plain).filter(|title| !title.is_empty()),
            ticket_link: ticket.as_ref().and_then(|ticket| config.ticket_url(ticket)),
            ticket,
            note: self.note.clone().filter(|note| !note.is_empty()),
            file_name: self.output.file_name().map(|name| name.to_string_lossy().into()),
            filter: self.scope.filter.clone(),
            is_redacted: self.redact,
        }
    }
}

fn png_path(text: &str) -> Result<PathBuf> {
    ensure!(text.to_lowercase().ends_with(".png"), "the chart is a PNG, so end its name in .png");
    Ok(text.into())
}

/// Those of every run. One that cannot be had costs a warning, not the report.
pub fn attachments(runs: &[Run]) -> Vec<Attachment> {
    let read = |run: &Run, name: &str| -> Result<Attachment> {
        let beside = run.path.as_deref().context("it did not come with the bundle")?;
        let text = bundle::read_text(&bundle::attachment_path(beside, name)?)?;
        let mut text = anstream::adapter::strip_str(&text).to_string();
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
    let author = Author {
        host: rustix::system::uname().nodename().to_str().ok().map(String::from),
        user: std::env::var("USER").or_else(|_| std::env::var("LOGNAME")).ok(),
        home: std::env::var("HOME").ok(),
    };
    let words = [&mut header.title, &mut header.note, &mut header.file_name].into_iter().flatten();
    let attached = attachments.iter_mut().flat_map(|file| [&mut file.name, &mut file.text]);
    let texts: Vec<&mut String> = words.chain(&mut header.filter).chain(attached).collect();

    let documents: Vec<&Document> = runs.iter().map(|run| &run.document).collect();
    let redactor = Redactor::new(
        &documents,
        &texts.iter().map(|text| text.as_str()).collect::<Vec<_>>(),
        author,
    )?;
    for text in texts {
        *text = redactor.text(text);
    }
    for run in runs {
        run.document = redactor.document(&run.document)?;
    }
    Ok(())
}
